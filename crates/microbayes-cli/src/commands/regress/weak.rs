//! A weak prior from the scales of a log's first rows.
//!
//! It is stated for each input's distance from its centre, in units of its spread, and then carried
//! over to the features as they are. So the forecasts depend on no column's unit or offset.

use anyhow::Result;
use microbayes::regression::Noise;
use microbayes_io::{Log, Row};
use microbayes_math::packed::dot;

use super::design::Design;
use super::settings::Settings;
use crate::output;

/// The scales come from this many rows, or from more while a column has not moved, up to a limit.
const FIRST_ROWS: usize = 200;
const MOST_ROWS: usize = 10_000;
/// A typical swing of one feature moves the reading by 0 ± this many of the reading's own sds.
const WIDTH: f64 = 10.0;
/// The guess of the noise never fades, so it must count for little beside the shortest window.
const GUESS_WORTH: f64 = 0.1;
/// The sd of a Gaussian over its median absolute deviation.
const SD_PER_MAD: f64 = 1.4826;

/// Reads the rows that the scales come from.
pub(super) fn first_rows(log: &mut Log) -> Result<Vec<Row>> {
    let mut rows: Vec<Row> = Vec::new();
    let mut still: Vec<usize> = Vec::new();
    while (rows.len() < FIRST_ROWS || (!still.is_empty() && rows.len() < MOST_ROWS))
        && let Some(row) = log.next_row()?
    {
        match rows.first() {
            None => still.extend(0..row.numbers().len()),
            Some(first) => still.retain(|&column| row.numbers()[column] == first.numbers()[column]),
        }
        rows.push(row.clone());
    }
    Ok(rows)
}

/// Where a column is, and how far it swings.
#[derive(Clone, Copy)]
struct Scale {
    centre: f64,
    spread: f64,
}

/// What the first rows say of the sizes of things.
pub(super) struct Scales<'a> {
    design: &'a Design,
    rows: &'a [Row],
    reading: Scale,
    inputs: Vec<Scale>,
}

impl<'a> Scales<'a> {
    /// `rows` is not empty.
    pub(super) fn new(design: &'a Design, rows: &'a [Row]) -> Self {
        let scale_of = |column: usize, name: &str| {
            let values: Vec<f64> = rows.iter().map(|row| row.numbers()[column]).collect();
            let centre = if design.intercept { median(values.clone()) } else { 0.0 };
            let deviations: Vec<f64> = values.iter().map(|value| (value - centre).abs()).collect();
            // A glitch may only widen the prior: it inflates the reading's spread, not an input's.
            let spread =
                if column == 0 { root_mean_square(&deviations) } else { typical(deviations) };
            if spread > 0.0 {
                return Scale { centre, spread };
            }
            output::warn(format_args!(
                "{name} does not move in the first {}, so the prior can only guess its scale",
                output::counted(rows.len() as u64, "row")
            ));
            Scale { centre, spread: if centre == 0.0 { 1.0 } else { centre.abs() } }
        };
        let inputs =
            (0..design.inputs()).map(|input| scale_of(input + 1, design.input_name(input)));
        Self { design, rows, reading: scale_of(0, design.reading_name()), inputs: inputs.collect() }
    }

    /// Independent priors on the level at the centre, on each power of (input - centre), and on
    /// each wave. The binomial theorem couples the plain powers' coefficients to match.
    pub(super) fn prior(&self, noise: Noise<f64>) -> Settings {
        let design = self.design;
        let width = WIDTH * self.reading.spread;
        let mut prior = Settings::isotropic(design.features(), width, noise);
        prior.mean[0] = self.reading.centre;
        for (input, scale) in self.inputs.iter().enumerate() {
            for power in 1..=design.degree {
                let place = |power: u8| design.place_of_power(input, power.into());
                prior.sd[place(power)] = width / scale.spread.powi(power.into());
                let mut term = 1.0;
                for lower in (0..power).rev().filter(|_| design.intercept) {
                    term *= scale.centre * f64::from(lower + 1) / f64::from(power - lower);
                    prior.couple(if lower == 0 { 0 } else { place(lower) }, place(power), term);
                }
            }
        }
        prior
    }

    /// A guess of the noise, no finer than a float with this `epsilon` can tell.
    pub(super) fn noise(&self, epsilon: f64) -> Noise<f64> {
        // The steps between residuals leave out drift, which forgetting is there to follow.
        let step_size = |residuals: Vec<f64>| {
            typical(residuals.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect())
        };
        let share = self.residuals().map_or(1.0, |r| step_size(r) / std::f64::consts::SQRT_2);
        Noise::learned(self.reading.spread * share.max(4.0 * epsilon), GUESS_WORTH)
    }

    /// What a fit without glitches leaves of each reading, in units of the readings' spread. `None`
    /// if there are too few rows to tell.
    fn residuals(&self) -> Option<Vec<f64>> {
        const REFITS: usize = 3;
        const GLITCH_SDS: f64 = 5.0;
        let size = self.design.features();
        if self.rows.len() < 2 * size + 4 {
            return None;
        }
        let rows: Vec<(Vec<f64>, f64)> =
            self.rows.iter().map(|row| self.standardised(row)).collect::<Option<_>>()?;
        // An input's glitch pulls the fit to itself, and so would not show in the residuals.
        let is_remote = |features: &[f64]| features.iter().any(|x| x.abs() > 1e3);
        let mut is_glitch: Vec<bool> =
            rows.iter().map(|(features, _)| is_remote(features)).collect();
        let mut residuals = Vec::new();
        for _ in 0..REFITS {
            let mut pilot = Settings::isotropic(size, 1e6, Noise::known(1.0)).estimator().ok()?;
            for ((features, reading), _) in
                rows.iter().zip(&is_glitch).filter(|(_, glitch)| !**glitch)
            {
                pilot.view_mut().observe(features, *reading).ok()?;
            }
            let mut mean = vec![0.0; size];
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
        Some(residuals)
    }

    /// A row's features and reading, with the powers taken of the standardised inputs.
    fn standardised(&self, row: &Row) -> Option<(Vec<f64>, f64)> {
        let standard =
            |scale: Scale, column: usize| (row.numbers()[column] - scale.centre) / scale.spread;
        let mut features = Vec::new();
        self.design.fill(row, &mut features).ok()?;
        for (input, &scale) in self.inputs.iter().enumerate() {
            for power in 1..=self.design.degree {
                let place = self.design.place_of_power(input, power.into());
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
fn typical(distances: Vec<f64>) -> f64 {
    let plain = root_mean_square(&distances);
    // Coarse counts can leave most distances at zero, give or take rounding.
    let robust = SD_PER_MAD * median(distances);
    if robust > plain * 1e-9 { robust } else { plain }
}
