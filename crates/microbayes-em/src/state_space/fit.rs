//! A log as a [`LatentModel`]: where a fit starts, and its M step.

use microbayes::{Size, Supported};
use microbayes_math::variate;

use super::disturbances::Source;
use super::search::Curvature;
use super::{Dynamics, Log, Sums};
use crate::{ColumnFault, Em, Error, Fit, LatentModel, Objective, Pcg32, Result, Step};

/// The most that the logarithm of a variance moves in one iteration.
const LONGEST_STEP: f64 = 4.0;
/// A step is doubled while the slope along it keeps this share (Wolfe's condition).
const STILL_STEEP: f64 = 0.9;
/// How often a step that loses is quartered.
const RETREATS: usize = 5;
/// A sensor's sd stays above this share of its largest reading, under which all is rounding.
const FINEST: f64 = 64.0 * f64::EPSILON;
/// A drift that the log would rather have smaller is tried at zero, once it pins down less than this.
const FADED: f64 = 0.05;
/// The sd of the logarithms of the factors by which a restart's drifts differ from the guess.
const SCATTER: f64 = 2.0;

/// How far the states drift, and how noisy the sensors are.
#[derive(Clone)]
pub struct Noise {
    /// Each drift, in the order of the states. A trend has two, and a cycle one.
    pub drifts: Vec<f64>,
    /// The sd of each sensor's noise. Ready-made parts have one sensor.
    pub sensors: Vec<f64>,
    curvature: Curvature,
    /// The E step that the search has already made, and the sds at which it made it.
    tried: Option<(Vec<f64>, Sums)>,
}

impl std::fmt::Debug for Noise {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { drifts, sensors, .. } = self;
        f.debug_struct("Noise")
            .field("drifts", drifts)
            .field("sensors", sensors)
            .finish_non_exhaustive()
    }
}

impl PartialEq for Noise {
    fn eq(&self, other: &Self) -> bool {
        (&self.drifts, &self.sensors) == (&other.drifts, &other.sensors)
    }
}

impl Noise {
    /// These drifts and sds.
    pub fn new(drifts: Vec<f64>, sensors: Vec<f64>) -> Self {
        Self { drifts, sensors, curvature: Curvature::default(), tried: None }
    }

    fn sds(&self) -> Vec<f64> {
        [&self.drifts[..], &self.sensors[..]].concat()
    }

    /// Each sd replaced by `new` of its place among all of them, and itself.
    fn map(&self, mut new: impl FnMut(usize, f64) -> f64) -> Self {
        let mut drifts: Vec<f64> = (0..).zip(self.sds()).map(|(i, sd)| new(i, sd)).collect();
        let sensors = drifts.split_off(self.drifts.len());
        Self::new(drifts, sensors)
    }
}

impl<const N: usize, D: Dynamics<N>> Log<N, D>
where
    Size<N>: Supported,
{
    /// The most likely noise and drifts. A drift that the log shows no sign of comes out as zero.
    ///
    /// # Errors
    /// If the readings are too few or all the same, leave a state flat, or overflow.
    pub fn fit(&self, em: &Em<'_>) -> Result<Fit<Noise, Sums>> {
        let mut fit = em.fit(self)?;
        // The search's own state belongs to this log, and the result may be tried on another.
        fit.parameters = fit.parameters.map(|_, sd| sd);
        let (free, sources) = (self.free(), &fit.expectations.sources);
        let has_faded = |i: usize| {
            let Source { found, expected, .. } = sources[i];
            i < fit.parameters.drifts.len() && free[i] && found <= expected && expected < FADED
        };
        let plain = fit.parameters.map(|i, sd| if has_faded(i) { 0.0 } else { sd });
        let sums = (plain != fit.parameters).then(|| self.sums(&plain)).transpose()?;
        if let Some(sums) = sums.filter(|sums| sums.ln_likelihood >= fit.bound) {
            fit.trace.push(Step { bound: sums.ln_likelihood, reseeded: false });
            (fit.bound, fit.parameters, fit.expectations) = (sums.ln_likelihood, plain, sums);
        }
        Ok(fit)
    }

    /// Whether each drift, and then each sensor's noise, is to be learned.
    fn free(&self) -> Vec<bool> {
        let Noise { drifts, sensors, .. } = self.given();
        let drifts = (0..).zip(drifts).map(|(i, sd)| sd > 0.0 && !self.held_drifts.contains(&i));
        drifts.chain((0..sensors.len()).map(|i| !self.held_sensors.contains(&i))).collect()
    }

    /// A guess from the readings themselves, so that the fit is the same in any unit. A few
    /// glitches do not move it.
    ///
    /// # Errors
    /// If the readings are too few, or all the same.
    pub fn guess(&self) -> Result<Noise> {
        let (given, free, count) = (self.given(), self.free(), self.count());
        let needed = self.size + free.iter().filter(|&&is_free| is_free).count();
        if count < needed {
            return Err(Error::TooFewRows { found: count, needed });
        }
        let root_mean_square = |term: &dyn Fn(usize) -> f64| {
            ((1..count).map(|i| term(i).powi(2)).sum::<f64>() / count as f64).sqrt()
        };
        let seen = (0..self.size).map(|state| root_mean_square(&|i| self.reading(i).row[state]));
        let jumps = (1..count).map(|i| (self.reading(i).value - self.reading(i - 1).value).abs());
        let mut jumps: Vec<f64> = jumps.filter(|&jump| jump > 0.0).collect();
        jumps.sort_unstable_by(f64::total_cmp);
        let jump = jumps.get(jumps.len() / 2).copied().unwrap_or(0.0);
        let Some(drifts) = self.dynamics.guess(&self.steps, &seen.collect::<Vec<_>>(), jump) else {
            return Ok(given);
        };
        if jump == 0.0 && free.contains(&true) {
            return Err(ColumnFault::Constant.at(0));
        }
        let guess = Noise::new(drifts, vec![jump]).sds();
        Ok(given.map(|i, sd| if free[i] { guess[i] } else { sd }))
    }

    /// The least sd of each drift, and then of each sensor. Without one, a model that fits exactly would
    /// have no peak.
    fn floors(&self, noise: &Noise) -> Vec<f64> {
        let mut floors = vec![0.0_f64; noise.sds().len()];
        for reading in (0..self.count()).map(|number| self.reading(number)) {
            let floor = &mut floors[noise.drifts.len() + reading.sensor];
            *floor = floor.max(FINEST * reading.value.abs());
        }
        floors
    }

    /// The best point that is found along `direction`, if it gains.
    fn line_search(&self, from: &Noise, sums: &Sums, direction: &[f64]) -> Option<Noise> {
        let slope = |sums: &Sums| -> f64 {
            sums.sources.iter().zip(direction).map(|(source, step)| source.slope() * step).sum()
        };
        let longest = LONGEST_STEP / direction.iter().fold(0.0, |most, step| step.abs().max(most));
        let floors = self.floors(from);
        let beyond = |length: f64, bound: f64| {
            let to =
                from.map(|i, sd| (sd * (0.5 * length * direction[i]).exp()).max(floors[i].min(sd)));
            let there = self.sums(&to).ok().filter(|there| there.ln_likelihood > bound)?;
            Some((length, to, there))
        };
        let lengths = std::iter::successors(Some(longest.min(1.0)), |length| Some(length / 4.0));
        // A gain that is lost in the bound's rounding is not worth a pass.
        let rounding = f64::EPSILON * (sums.ln_likelihood.abs() + self.rows());
        let mut lengths = lengths.take(RETREATS).filter(|length| length * slope(sums) > rounding);
        let mut best = lengths.find_map(|length| beyond(length, sums.ln_likelihood))?;
        while 2.0 * best.0 <= longest
            && slope(&best.2) > STILL_STEEP * slope(sums)
            && let Some(further) = beyond(2.0 * best.0, best.2.ln_likelihood)
        {
            best = further;
        }
        let (length, to, there) = best;
        let step = direction.iter().map(|step| length * step).collect();
        let curvature = from.curvature.after(step, &sums.sources, &there.sources);
        Some(Noise { curvature, tried: Some((to.sds(), there)), ..to })
    }
}

impl<const N: usize, D: Dynamics<N>> LatentModel for Log<N, D>
where
    Size<N>: Supported,
{
    type Parameters = Noise;
    type Expectations = Sums;

    fn rows(&self) -> f64 {
        self.count() as f64
    }

    fn start(&self, restart: usize, rng: &mut Pcg32) -> Result<Noise> {
        let (guess, free) = (self.guess()?, self.free());
        Ok(guess.map(|i, sd| match restart {
            _ if !free[i] || i >= guess.drifts.len() => sd,
            0 => sd,
            // States that barely move are the other usual peak.
            1 => sd * (-2.0 * SCATTER).exp(),
            _ => sd * (SCATTER * variate::normal::<f64, _>(rng)).exp(),
        }))
    }

    fn e_step(&self, noise: &Noise) -> Result<Sums> {
        match &noise.tried {
            Some((sds, sums)) if *sds == noise.sds() => Ok(sums.clone()),
            _ => self.sums(noise),
        }
    }

    /// An accelerated step raises the likelihood itself, as in ECME (Liu and Rubin 1994).
    fn m_step(&self, noise: &Noise, sums: &Sums, _objective: Objective) -> Result<Noise> {
        let free = self.free();
        if self.is_accelerated {
            let afresh = noise.map(|_, sd| sd);
            let found = [noise, &afresh].into_iter().find_map(|from| {
                self.line_search(from, sums, &from.curvature.direction(&sums.sources, &free))
            });
            return Ok(found.unwrap_or(afresh));
        }
        let floors = self.floors(noise);
        Ok(noise.map(|i, sd| {
            let Source { found, expected, count } = sums.sources[i];
            let factor =
                if free[i] && count > 0.0 { 1.0 + (found - expected) / count } else { 1.0 };
            (sd * factor.max(0.0).sqrt()).max(floors[i].min(sd))
        }))
    }

    fn bound(&self, _noise: &Noise, sums: &Sums) -> f64 {
        sums.ln_likelihood
    }
}
