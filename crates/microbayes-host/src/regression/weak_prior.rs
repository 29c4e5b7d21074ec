//! A weak prior from the scales of a log's first rows.
//!
//! It is stated for each input's distance from its centre, in units of its spread, and then carried
//! over to the features as they are. So the forecasts depend on no column's unit or offset.

use anyhow::Result;
use microbayes::regression::Noise;
use microbayes_math::packed::dot;

use super::features::Features;
use super::settings::Settings;
use crate::input::{Row, Table};
use crate::text::counted;
use crate::{Literal, Message};

/// The scales come from this many rows, or from more while a column has not moved, up to a limit.
const FIRST_ROWS: usize = 200;
const MOST_ROWS: usize = 10_000;
/// At the widest, a typical swing of one feature moves the reading by 0 ± this many of its own sds.
const WIDTH: f64 = 10.0;
/// The guess of the noise never fades, so it must count for little beside the shortest window.
const GUESS_WORTH: f64 = 0.1;
/// The sd of a Gaussian over its median absolute deviation.
const SD_PER_MAD: f64 = 1.4826;

/// Reads the rows that the scales come from.
pub(super) fn first_rows<'t>(
    table: &'t mut Table,
    messages: &mut Vec<Message>,
) -> Result<Vec<&'t Row>> {
    // The columns that have not moved, and their values.
    let (mut still, mut rows): (Vec<(usize, Literal)>, _) = (Vec::new(), 0);
    table.first_rows(messages, |row| {
        rows += 1;
        match rows {
            1 => still.extend(row.cells.iter().copied().enumerate()),
            _ => still.retain(|&(column, first)| row.cells[column] == first),
        }
        (rows >= FIRST_ROWS && still.is_empty()) || rows == MOST_ROWS
    })
}

/// Where a column is, and how far it swings.
#[derive(Clone, Copy)]
struct Scale {
    centre: f64,
    spread: f64,
    is_guessed: bool,
}

/// A fit to the first rows without their glitches, in units of each column's spread.
struct Pilot {
    coefficients: Vec<f64>,
    /// The sd of what the fit leaves of the readings, drift and all.
    unexplained: f64,
    /// The same from the steps between them, which leave out the drift that forgetting follows.
    noise: f64,
}

/// What the first rows say of the sizes of things.
pub(super) struct Scales<'a> {
    basis: &'a Features,
    rows: &'a [&'a Row],
    reading: Scale,
    inputs: Vec<Scale>,
    /// `None` if there are too few rows.
    pilot: Option<Pilot>,
}

impl<'a> Scales<'a> {
    /// `rows` is not empty. No noise is finer than a float with this `epsilon` can tell.
    pub(super) fn new(
        basis: &'a Features,
        rows: &'a [&'a Row],
        epsilon: f64,
        messages: &mut Vec<Message>,
    ) -> Self {
        let mut scale_of = |column: usize, name: &str| {
            let values: Vec<f64> = rows.iter().map(|row| row.cells[column].double).collect();
            let centre = if basis.intercept { median(values.clone()) } else { 0.0 };
            let deviations: Vec<f64> = values.iter().map(|value| (value - centre).abs()).collect();
            // A glitch may only widen the prior: it inflates the reading's spread, not an input's.
            let spread = match SD_PER_MAD * median(deviations.clone()) {
                robust if column > 0 && robust > 0.0 => robust,
                _ => root_mean_square(&deviations),
            };
            if spread > 0.0 {
                return Scale { centre, spread, is_guessed: false };
            }
            messages.push(Message::Warning(format!(
                "{name} does not move in the first {}, so the prior can only guess its scale",
                counted(rows.len() as u64, "row")
            )));
            Scale {
                centre,
                spread: if centre == 0.0 { 1.0 } else { centre.abs() },
                is_guessed: true,
            }
        };
        let reading = scale_of(0, basis.reading_name());
        let inputs =
            (0..basis.inputs()).map(|input| scale_of(input + 1, basis.input_name(input))).collect();
        let scales = Self { basis, rows, reading, inputs, pilot: None };
        Self { pilot: scales.fit_pilot(epsilon), ..scales }
    }

    /// A guess of the noise.
    pub(super) fn noise(&self) -> Noise<f64> {
        let share = self.pilot.as_ref().map_or(1.0, |pilot| pilot.noise);
        Noise::learned(self.reading.spread * share, GUESS_WORTH)
    }

    /// The prior for a noise that does not have to be learned.
    pub(super) fn wide_prior(&self, noise: Noise<f64>) -> Settings {
        self.prior(WIDTH, noise)
    }

    /// The prior for learning the noise too, with a memory of `window` readings.
    ///
    /// The first D readings are fitted almost exactly, and so make the noise look small, unless
    /// the coefficients' squared distances from the prior, in its sds, add up to D. So the prior is
    /// about as wide as the pilot's coefficients are large. It is never worth more than a reading,
    /// and the guess of the noise makes up the shortfall, as far as a guess that never fades may.
    pub(super) fn realistic_prior(&self, window: f64) -> Settings {
        let Some(pilot) = &self.pilot else { return self.wide_prior(self.noise()) };
        // The level stays wide: it is stated where the log began, and from there a narrow prior
        // would hold a trend like a lever.
        let effects = &pilot.coefficients[self.basis.intercept.into()..];
        let size = (dot(effects, effects) / pilot.coefficients.len() as f64).sqrt();
        let is_blind = self.inputs.iter().chain([&self.reading]).any(|scale| scale.is_guessed);
        let width = if is_blind { WIDTH } else { size.max(pilot.unexplained).min(WIDTH) };
        let shortfall = pilot.coefficients.len() as f64 * (1.0 - (size / width).powi(2));
        let made_up = shortfall.clamp(0.0, window / 10.0);
        let worth = GUESS_WORTH + made_up / 2.0;
        // The prior's sds are stated at the guess, so they grow with it.
        let excess = ((GUESS_WORTH + made_up) / worth).sqrt();
        let noise = Noise::learned(excess * pilot.noise * self.reading.spread, worth);
        let mut prior = self.prior(excess * width, noise);
        if self.basis.intercept {
            prior.sd[0] = excess * WIDTH * self.reading.spread;
        }
        prior
    }

    /// Independent priors on the level at the centre, on each power of (input - centre), and on
    /// each wave. The binomial theorem couples the plain powers' coefficients to match.
    fn prior(&self, spreads: f64, noise: Noise<f64>) -> Settings {
        let basis = self.basis;
        let width = spreads * self.reading.spread;
        let mut prior = Settings::isotropic(basis.len(), width, noise);
        prior.mean[0] = self.reading.centre;
        for (input, scale) in self.inputs.iter().enumerate() {
            for power in 1..=basis.degree {
                let place = |power: u8| basis.place_of_power(input, power.into());
                prior.sd[place(power)] = width / scale.spread.powi(power.into());
                let mut term = 1.0;
                for lower in (0..power).rev().filter(|_| basis.intercept) {
                    term *= scale.centre * f64::from(lower + 1) / f64::from(power - lower);
                    prior.couple(if lower == 0 { 0 } else { place(lower) }, place(power), term);
                }
            }
        }
        prior
    }

    fn fit_pilot(&self, epsilon: f64) -> Option<Pilot> {
        const REFITS: usize = 3;
        const GLITCH_SDS: f64 = 5.0;
        let size = self.basis.len();
        let mut rows: Vec<(Vec<f64>, f64)> =
            self.rows.iter().map(|row| self.standardised(row)).collect::<Option<_>>()?;
        // An input's glitch pulls the fit to itself, and so would not show in the residuals.
        rows.retain(|(features, _)| features.iter().all(|x| x.abs() <= 1e3));
        if rows.len() < 2 * size + 4 {
            return None;
        }
        // Rounding is judged by the usual reading, since a glitch can be of any size.
        let swing = typical(rows.iter().map(|(_, reading)| reading.abs()).collect(), 0.0);
        let typical = |distances| typical(distances, swing * 1e-9);
        let least_noise = 4.0 * epsilon * if swing > 0.0 { swing } else { 1.0 };
        let mut is_glitch = vec![false; rows.len()];
        let (mut mean, mut residuals) = (vec![0.0; size], Vec::new());
        for _ in 0..REFITS {
            let mut pilot = Settings::isotropic(size, 1e6, Noise::known(1.0)).estimator().ok()?;
            for ((features, reading), _) in
                rows.iter().zip(&is_glitch).filter(|(_, glitch)| !**glitch)
            {
                pilot.observe(features, *reading).ok()?;
            }
            pilot.view().posterior().ok()?.mean(&mut mean).ok()?;
            residuals =
                rows.iter().map(|(features, reading)| reading - dot(features, &mean)).collect();
            let middle = median(residuals.clone());
            let distances: Vec<f64> = residuals.iter().map(|r| (r - middle).abs()).collect();
            let limit = GLITCH_SDS * typical(distances.clone());
            for (is_glitch, distance) in is_glitch.iter_mut().zip(distances) {
                *is_glitch |= distance > limit;
            }
        }
        let steps = residuals.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
        let noise = (typical(steps) / std::f64::consts::SQRT_2).max(least_noise);
        let unexplained = typical(residuals.iter().map(|residual| residual.abs()).collect());
        Some(Pilot { coefficients: mean, unexplained: unexplained.max(noise), noise })
    }

    /// A row's features and reading, with the powers taken of the standardised inputs.
    fn standardised(&self, row: &Row) -> Option<(Vec<f64>, f64)> {
        let standard =
            |scale: Scale, column: usize| (row.cells[column].double - scale.centre) / scale.spread;
        let mut features = vec![0.0; self.basis.len()];
        self.basis.fill(row, &mut features).ok()?;
        for (input, &scale) in self.inputs.iter().enumerate() {
            for power in 1..=self.basis.degree {
                let place = self.basis.place_of_power(input, power.into());
                features[place] = standard(scale, input + 1).powi(power.into());
            }
        }
        Some((features, standard(self.reading, 0)))
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

fn root_mean_square(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::hypot) / (values.len() as f64).sqrt()
}

/// The sd that these distances from a centre suggest, whatever a few of them do.
fn typical(distances: Vec<f64>, rounding: f64) -> f64 {
    let plain = root_mean_square(&distances);
    // Coarse counts can leave most distances at zero, give or take rounding.
    let robust = SD_PER_MAD * median(distances);
    if robust > rounding { robust } else { plain }
}
