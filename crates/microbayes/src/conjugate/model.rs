//! The way in to every family: one type, with the methods that the manual shows.

use super::{Conjugate, Family, Likelihood};
use crate::estimator::{Estimator as _, Online, Repeats as _, Scores as _};
use crate::{Forgetting, Real, Result};

/// A prior, and what readings have added to it.
///
/// A call that fails leaves the model bit for bit as it was. [`Online`] adds `count`, `forget`,
/// `merge` and `ln_evidence`.
///
/// ```
/// use microbayes::conjugate::{Model, NormalPrior};
/// use microbayes::prelude::*;
///
/// // About 21 °C with a noise of 0.5, a guess that is worth two readings.
/// let mut temperature = Model::new(NormalPrior::about(21.0_f32, 0.5, 2.0))?;
/// temperature.observe_all(&[21.9, 22.3, 22.1, 21.8])?;
/// assert!(temperature.observe(f32::NAN).is_err());
///
/// let level = temperature.posterior()?.mean().interval(0.95)?;
/// let next = temperature.predictive()?.interval(0.95)?;
/// assert!(level.contains(22.0) && level.width() < next.width());
/// # Ok::<(), microbayes::Error>(())
/// ```
pub type Model<F> = Online<Conjugate<F>>;

impl<T: Real, F: Family<Real = T>> Model<F> {
    /// A model that remembers every reading.
    ///
    /// # Errors
    /// If the prior has an impossible value.
    pub fn new(prior: F) -> Result<Self> {
        Self::with_forgetting(prior, Forgetting::None)
    }

    /// A model in which old readings fade.
    ///
    /// # Errors
    /// If the prior or the forgetting has an impossible value, or a model that forgets has a flat
    /// or reference prior.
    pub fn with_forgetting(prior: F, forgetting: Forgetting<T>) -> Result<Self> {
        Self::start(Conjugate { prior, forgetting })
    }

    /// A model for a `static`. What [`with_forgetting`](Self::with_forgetting) would refuse, every
    /// use of this one refuses.
    pub const fn deferred(prior: F, forgetting: Forgetting<T>) -> Self {
        Self::unchecked(Conjugate { prior, forgetting })
    }

    /// The prior.
    pub const fn prior(&self) -> &F {
        &self.config.prior
    }

    /// How fast old readings fade.
    pub const fn forgetting(&self) -> Forgetting<T> {
        self.config.forgetting
    }

    /// The running sums, which are the readings' sufficient statistics.
    pub const fn state(&self) -> &F::State {
        &self.state.sums
    }

    /// Goes back to the prior.
    pub fn reset(&mut self) {
        // Impossible settings have let no reading in, so there is then nothing to undo.
        _ = self.restart();
    }

    /// Asks something of the family, by one of its methods.
    #[inline(always)]
    fn ask_family<V>(&self, question: impl FnOnce(&F, &F::State) -> Result<V>) -> Result<V> {
        self.checked()?.ask(&self.state, question)
    }

    /// Learns from one reading.
    ///
    /// # Errors
    /// For a reading that is NaN, infinite, impossible for the model, or so large that its square
    /// or the state would overflow.
    #[inline(always)]
    pub fn observe<R: Copy>(&mut self, reading: R) -> Result<()>
    where
        F: Likelihood<R>,
    {
        if self.state.is_plain && self.config.prior.update_again(&mut self.state.sums, reading) {
            self.count = self.count.wrapping_add(1);
            return Ok(());
        }
        self.observe_in_full(reading)
    }

    #[inline(never)]
    fn observe_in_full<R: Copy>(&mut self, reading: R) -> Result<()>
    where
        F: Likelihood<R>,
    {
        self.update(&(), reading)
    }

    /// Learns from a reading as if it had come `weight` times, in one step of forgetting.
    ///
    /// # Errors
    /// As [`observe`](Self::observe), and for a weight that is negative or not finite.
    pub fn observe_weighted<R: Copy>(&mut self, reading: R, weight: T) -> Result<()>
    where
        F: Likelihood<R>,
    {
        self.learn(|config, memory| config.update_repeated(memory, &(), reading, weight))
    }

    /// Learns from all the readings, with the same bits as one at a time.
    ///
    /// # Errors
    /// As [`observe`](Self::observe). None of them is then learned.
    pub fn observe_all<R: Copy>(&mut self, readings: &[R]) -> Result<()>
    where
        F: Likelihood<R>,
    {
        let mut next = *self;
        next.checked()?;
        readings.iter().try_for_each(|&reading| next.observe(reading))?;
        *self = next;
        Ok(())
    }

    /// What is known of the parameters. Draw from it for Thompson sampling or simulation.
    ///
    /// # Errors
    /// [`NotKnownYet`](crate::Error::NotKnownYet) while a flat or reference prior has too few readings, and
    /// an overflow or underflow if the float cannot hold the answer.
    #[inline]
    pub fn posterior(&self) -> Result<F::Posterior> {
        self.ask_family(F::posterior)
    }

    /// What is expected of the next reading, allowing for what is not known of the parameters.
    ///
    /// # Errors
    /// As [`posterior`](Self::posterior).
    #[inline(always)]
    pub fn predictive(&self) -> Result<F::Predictive> {
        self.checked()?.predictive(&self.state, &())
    }

    /// The log predictive density of a reading of any kind that the model can observe. Summed over
    /// readings, each before it is observed, this is the log evidence, also under forgetting.
    ///
    /// # Errors
    /// As [`posterior`](Self::posterior), and for a reading that is not finite or not possible.
    #[inline(always)]
    pub fn ln_predictive<R: Copy>(&self, reading: R) -> Result<T>
    where
        F: Likelihood<R>,
    {
        self.checked()?.ln_predictive(&self.state, &(), reading)
    }

    /// The most probable parameters: the peak of the [`posterior`](Self::posterior).
    ///
    /// # Errors
    /// As [`posterior`](Self::posterior), and if it has no single peak yet.
    pub fn map(&self) -> Result<F::Parameters> {
        self.ask_family(F::map)
    }

    /// The prediction that takes the [`map`](Self::map) estimate as certain. It is surer than the
    /// readings justify; the [`predictive`](Self::predictive) is not.
    ///
    /// # Errors
    /// As [`map`](Self::map).
    pub fn plug_in(&self) -> Result<F::PlugIn> {
        self.ask_family(F::plug_in)
    }

    /// The posterior as a prior, to start another model from.
    ///
    /// # Errors
    /// As [`posterior`](Self::posterior).
    pub fn next_prior(&self) -> Result<F> {
        let prior = self.ask_family(F::next_prior)?;
        Family::check(&prior).map(|()| prior)
    }
}
