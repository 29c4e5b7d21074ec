//! A log for a model of your own matrices.

use microbayes::estimator::Estimator;
use microbayes::state_space::{Belief, Model, Mover, Own, Part, Transition};
use microbayes::{Size, Supported};

use super::dynamics::Entries;
use super::{Dynamics, Log};
use crate::Result;
use crate::error::require;

/// The dynamics of [`Log::own`].
#[derive(Clone, Copy, Debug)]
pub struct OwnMatrices<const N: usize> {
    start: Model<f64, N>,
    drifts: [f64; N],
}

impl<const N: usize> OwnMatrices<N> {
    fn scaled(&self, step: &Transition<f64, N>) -> microbayes::Result<Scaled<N>> {
        Ok(Scaled(Transition { noise: step.noise.scaled(&self.drifts)?, ..*step }))
    }
}

/// A step with its noise at the size that is being tried.
struct Scaled<const N: usize>(Transition<f64, N>);

impl<const N: usize> Part<f64> for Scaled<N> {
    fn states(&self) -> usize {
        N
    }

    fn advance(&self, _elapsed: f64, mover: &mut impl Mover<f64>) -> microbayes::Result<()> {
        mover.step(&self.0);
        Ok(())
    }
}

impl<const N: usize> Dynamics<N> for OwnMatrices<N>
where
    Size<N>: Supported,
{
    type Step = Transition<f64, N>;

    fn states(&self) -> usize {
        N
    }

    fn drifts(&self) -> Vec<f64> {
        self.drifts.into()
    }

    fn with_drifts(&self, drifts: &[f64]) -> Self {
        Self { drifts: std::array::from_fn(|i| drifts[i]), ..*self }
    }

    fn guess(&self, _steps: &[Self::Step], _seen: &[f64], _noise_sd: f64) -> Option<Vec<f64>> {
        None
    }

    fn start(&self) -> microbayes::Result<Belief<f64, N>> {
        let mut belief = Model::<f64, N>::BLANK;
        self.start.start(&mut belief);
        Ok(belief)
    }

    fn advance(&self, belief: &mut Belief<f64, N>, step: &Self::Step) -> microbayes::Result<()> {
        belief.advance(&self.scaled(step)?, 0.0)
    }

    fn write_out(
        &self,
        step: Option<&Self::Step>,
        entries: &mut Entries,
    ) -> microbayes::Result<()> {
        if let Some(Scaled(step)) = step.map(|step| self.scaled(step)).transpose()? {
            entries.shift(0, &step);
            for (drift, (variance, direction)) in step.noise.disturbances().enumerate() {
                entries.disturb(drift, variance, 0, &direction);
            }
        }
        Ok(())
    }
}

impl<const N: usize> Log<N, OwnMatrices<N>>
where
    Size<N>: Supported,
{
    /// An empty log for your own matrices, from each state's `mean` and `sd`, which may be infinite.
    /// There is a guess at the noise's sd for each of the sensors.
    ///
    /// The drifts are factors by which each step's noise is [scaled](microbayes::state_space::Covariance::scaled).
    /// So under a Q of the time elapsed times I, they are the states' sds after one unit of time.
    ///
    /// # Errors
    /// If the start or a guess is impossible.
    pub fn own(mean: [f64; N], sd: [f64; N], sensors: &[f64]) -> Result<Self> {
        require(!sensors.is_empty(), "the number of sensors", "at least 1")?;
        let start = Model::new(Own, 1.0).starting_at(mean, sd);
        sensors.iter().try_for_each(|&noise_sd| Model { noise_sd, ..start }.check())?;
        Ok(Self::empty(OwnMatrices { start, drifts: [1.0; N] }, sensors.into()))
    }

    /// Starts a row with this step.
    ///
    /// # Errors
    /// For an entry that is not finite.
    pub fn advance_by(&mut self, step: &Transition<f64, N>) -> Result<()> {
        step.check()?;
        self.add_step(*step);
        Ok(())
    }

    /// Adds to the latest row a reading of the combination `row` of the states, by a sensor from 0.
    ///
    /// # Errors
    /// Before the first step, for a sensor that has no guess, and for a value that is not finite.
    pub fn observe_from(&mut self, sensor: usize, row: &[f64; N], reading: f64) -> Result<()> {
        require(
            self.len() > 0,
            "a reading",
            "after a step, which may be one that changes nothing",
        )?;
        require(sensor < self.given().sensors.len(), "the sensor", "one of those with a guess")?;
        self.add_reading(sensor, row, reading)
    }
}
