//! The steps and readings in memory, and the filter's pass over them.

use std::ops::Range;

use microbayes::state_space::{Belief, Correction, Model, Parts};
use microbayes::{Size, Supported};

use super::{Dynamics, Noise};
use crate::Result;
use crate::error::require;

/// The rows of a log, for a model with room for `N` states. A row is a step, and then any readings.
///
/// For n states it takes 8 (n + 4) bytes a row with ready-made parts, and a fit as much again for each
/// thread. With your own matrices it keeps each step's too.
pub struct Log<const N: usize, D: Dynamics<N> = Model<f64, N, Parts<f64, N>>>
where
    Size<N>: Supported,
{
    /// Drifts, by their place in [`Noise::drifts`], that a fit is to leave as they were given.
    pub held_drifts: Vec<usize>,
    /// The same for the sensors' noises.
    pub held_sensors: Vec<usize>,
    /// Whether an iteration takes a quasi-Newton step. Without it each is the textbook's EM, which needs
    /// thousands where a drift is near zero.
    pub is_accelerated: bool,
    pub(super) dynamics: D,
    pub(super) size: usize,
    sensors: Vec<f64>,
    pub(super) steps: Vec<D::Step>,
    /// How many readings come before each row.
    starts: Vec<usize>,
    /// Each one's sensor and value.
    readings: Vec<(usize, f64)>,
    /// What each reading sees of the states, one after another.
    seen: Vec<f64>,
}

/// A reading in a log.
pub(super) struct Reading<'a> {
    pub(super) sensor: usize,
    pub(super) row: &'a [f64],
    pub(super) value: f64,
}

#[expect(clippy::len_without_is_empty, reason = "an empty log is of no use")]
impl<const N: usize, D: Dynamics<N>> Log<N, D>
where
    Size<N>: Supported,
{
    pub(super) fn empty(dynamics: D, sensors: Vec<f64>) -> Self {
        Self {
            held_drifts: Vec::new(),
            held_sensors: Vec::new(),
            is_accelerated: true,
            size: dynamics.states(),
            dynamics,
            sensors,
            steps: Vec::new(),
            starts: Vec::new(),
            readings: Vec::new(),
            seen: Vec::new(),
        }
    }

    pub(super) fn add_step(&mut self, step: D::Step) {
        self.steps.push(step);
        self.starts.push(self.readings.len());
    }

    /// Takes back a step that has no reading.
    pub(super) fn drop_step(&mut self) {
        self.steps.pop();
        self.starts.pop();
    }

    pub(super) fn add_reading(&mut self, sensor: usize, row: &[f64; N], value: f64) -> Result<()> {
        require(value.is_finite(), "each reading", "finite")?;
        require(row.iter().all(|entry| entry.is_finite()), "each feature", "finite")?;
        self.readings.push((sensor, value));
        self.seen.extend(&row[..self.size]);
        Ok(())
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// The number of readings.
    pub fn count(&self) -> usize {
        self.readings.len()
    }

    /// The drifts and the noises as they were given.
    pub fn given(&self) -> Noise {
        Noise::new(self.dynamics.drifts(), self.sensors.clone())
    }

    /// The numbers of a row's readings.
    pub(super) fn readings_of(&self, row: usize) -> Range<usize> {
        self.starts[row]..self.starts.get(row + 1).copied().unwrap_or(self.readings.len())
    }

    pub(super) fn reading(&self, number: usize) -> Reading<'_> {
        let (sensor, value) = self.readings[number];
        Reading { sensor, row: &self.seen[number * self.size..][..self.size], value }
    }

    /// The dynamics under this noise.
    pub(super) fn under(&self, noise: &Noise) -> Result<D> {
        let given = self.given();
        let is_whole =
            (noise.drifts.len(), noise.sensors.len()) == (given.drifts.len(), given.sensors.len());
        require(is_whole, "the drifts and the sensors' noises", "as many as the model has")?;
        let is_possible = noise.sensors.iter().all(|&sd| sd > 0.0 && (sd * sd).is_normal());
        require(is_possible, "each sensor's noise", "finite, and above zero")?;
        Ok(self.dynamics.with_drifts(&noise.drifts))
    }

    /// Takes the filter through one row, and shows `each` what each reading did.
    #[inline]
    pub(super) fn filter_row(
        &self,
        (dynamics, noise): (&D, &Noise),
        belief: &mut Belief<f64, N>,
        row: usize,
        mut each: impl FnMut(&Correction<f64, N>),
    ) -> Result<()> {
        dynamics.advance(belief, &self.steps[row])?;
        for reading in self.readings_of(row).map(|number| self.reading(number)) {
            let variance = noise.sensors[reading.sensor].powi(2);
            each(&observe(belief, reading.row, variance, reading.value)?);
        }
        Ok(())
    }

    /// Takes the filter through the whole log, which must leave no state flat.
    pub(super) fn filter(
        &self,
        noise: &Noise,
        mut each: impl FnMut(&Correction<f64, N>),
    ) -> Result<f64> {
        let (dynamics, mut ln_likelihood) =
            (self.under(noise)?, microbayes_math::Compensated::ZERO);
        let mut belief = dynamics.start()?;
        for row in 0..self.len() {
            self.filter_row((&dynamics, noise), &mut belief, row, |correction| {
                ln_likelihood.add(correction.ln_evidence());
                each(correction);
            })?;
        }
        belief.require_known(self.size, 0..self.size)?;
        Ok(ln_likelihood.value())
    }

    /// The log density of the readings under this noise: the filter's evidence.
    ///
    /// # Errors
    /// If the noise is impossible, a value overflows, or the log leaves a state flat.
    pub fn ln_likelihood(&self, noise: &Noise) -> Result<f64> {
        self.filter(noise, |_| ())
    }
}

/// [`Belief::observe`], compiled once for all the passes.
#[inline(never)]
pub(super) fn observe<const N: usize>(
    belief: &mut Belief<f64, N>,
    row: &[f64],
    variance: f64,
    reading: f64,
) -> microbayes::Result<Correction<f64, N>>
where
    Size<N>: Supported,
{
    belief.observe(row, variance, reading)
}
