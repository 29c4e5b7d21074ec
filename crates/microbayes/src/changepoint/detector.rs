//! The detector, and what can be asked of it.

use super::{Change, ChangePoints, Hypothesis, Segment, Settings, Shared, Weighs};
use crate::conjugate::Family;
use crate::distribution::Averaged;
use crate::estimator::{Estimator, Online, Scores};
use crate::{Error, Real, Result};

/// A change point detector with room for `K` hypotheses; 16 is plenty. See [the module](super).
///
/// `S` is the model of a segment: for a sensor's readings, [`Signal`](super::Signal). Any other is a
/// prior that says what a *new segment* may be like, so it must be proper, and as wide as the
/// changes that are to be found. A call that fails leaves the detector bit for bit as it was.
///
/// Where a reading comes with an input, as a regression's does, use [`Online::update`] and
/// [`Online::predict`] in place of [`observe`](Self::observe) and [`predictive`](Self::predictive).
#[doc(alias = "BOCPD")]
pub type Detector<S, const K: usize> = Online<ChangePoints<S, K>>;

const NO_READINGS: Error = Error::NotKnownYet { what: "the current segment" };

impl<T: Real, S: Segment<Scalar = T>, const K: usize> Detector<S, K> {
    /// A detector with the [default settings](Settings::DEFAULT).
    ///
    /// # Errors
    /// If the prior is flat, or has an impossible value.
    pub fn new(prior: S) -> Result<Self> {
        Self::with_settings(prior, Settings::DEFAULT)
    }

    /// A detector with these settings.
    ///
    /// # Errors
    /// If the prior is flat, or it or a setting has an impossible value.
    pub fn with_settings(prior: S, settings: Settings<T>) -> Result<Self> {
        Self::with_capacity(prior, settings, K)
    }

    /// A detector for a number of hypotheses that is chosen at run time. It gives the same bits and
    /// the same snapshots as one of exactly that size.
    ///
    /// # Errors
    /// As [`with_settings`](Self::with_settings), and unless `capacity` is from 3 to `K`.
    pub fn with_capacity(prior: S, settings: Settings<T>, capacity: usize) -> Result<Self> {
        let mut detector = Self::deferred(prior, settings);
        detector.config.capacity = capacity;
        detector.restart().map(|()| detector)
    }

    /// A detector for a `static`. What [`with_settings`](Self::with_settings) would refuse, every
    /// reading is refused for.
    pub const fn deferred(prior: S, settings: Settings<T>) -> Self {
        const { assert!(K >= 3 && K <= u16::MAX as usize, "K must be from 3 to 65,535") };
        Self::unchecked(ChangePoints { prior, settings, capacity: K, is_robust: false })
    }

    /// Allows for counts that clump, faults that come in bursts, or a regression's correlated noise,
    /// by learning their [`dispersion`](Self::dispersion). It does nothing for other models.
    #[must_use]
    #[doc(alias = "overdispersion", alias = "quasi-likelihood")]
    pub const fn robust(mut self) -> Self {
        self.config.is_robust = true;
        self
    }

    /// If it is [`robust`](Self::robust), how many readings count as one independent reading from the
    /// model. A segment's posterior variance is too small by this factor.
    pub fn dispersion(&self) -> Option<T> {
        self.config.is_robust.then(|| self.state.dispersion.factor())
    }

    /// The prior of each segment.
    pub const fn prior(&self) -> &S {
        &self.config.prior
    }

    /// The settings.
    pub const fn settings(&self) -> &Settings<T> {
        &self.config.settings
    }

    /// The most hypotheses that are kept.
    pub const fn capacity(&self) -> usize {
        self.config.capacity
    }

    /// Goes back to before the first reading.
    pub fn reset(&mut self) {
        // Impossible settings have let no reading in, so there is then nothing to undo.
        _ = self.restart();
    }

    /// Starts anew in a segment of which `baseline` is known, such as the
    /// [`state`](crate::conjugate::Model::state) of a model that was fitted at the factory. The
    /// baseline stands as reading number 0.
    pub fn start_from(&mut self, baseline: S::State) {
        let known =
            Hypothesis { state: baseline, probability: T::ONE, start: 0, unconfirmed: None };
        if self.restart().is_ok() && self.state.hypotheses.kept.push(known).is_ok() {
            (self.count, self.state.now, self.state.shared) = (1, 1, Shared::after(&baseline));
        }
    }

    /// Learns from one reading, and gives the change that it confirms, if any.
    ///
    /// Each change is given once, and in order.
    ///
    /// # Errors
    /// For a reading that is NaN, infinite, impossible for the model, or too large for the float.
    pub fn observe<R: Copy>(&mut self, reading: R) -> Result<Option<Change<T>>>
    where
        S: Estimator<Input = ()> + Weighs<R> + Scores<R>,
    {
        self.update(&(), reading)
    }

    /// The change that the most probable segmentation has, but that is not confirmed yet.
    pub fn suspected(&self) -> Option<Change<T>> {
        self.state.hypotheses.suspected(self.count)
    }

    /// The hypotheses that are kept, oldest first. Their probabilities sum to 1.
    pub fn hypotheses(&self) -> &[Hypothesis<S>] {
        &self.state.hypotheses.kept
    }

    /// The most probable hypothesis.
    ///
    /// # Errors
    /// [`Error::NotKnownYet`] before the first reading.
    pub fn best(&self) -> Result<&Hypothesis<S>> {
        self.state.hypotheses.best().ok_or(NO_READINGS)
    }

    /// The most probable current segment, as an estimator that has seen its readings alone.
    ///
    /// # Errors
    /// As [`best`](Self::best).
    pub fn segment(&self) -> Result<Online<S, &S>> {
        let mut segment = Online::start(self.prior())?;
        (segment.state, segment.count) = (self.best()?.state, self.run_length()?);
        Ok(segment)
    }

    /// The most probable number of readings in the current segment, the latest included.
    ///
    /// It jumps about with the noise. For alarms, use what [`observe`](Self::observe) confirms.
    ///
    /// # Errors
    /// As [`best`](Self::best).
    pub fn run_length(&self) -> Result<u64> {
        Ok(self.count.wrapping_sub(self.best()?.start))
    }

    /// The probability that a new segment started within the last `readings`.
    pub fn change_probability(&self, readings: u64) -> T {
        let earliest = self.count.saturating_sub(readings).max(1);
        self.state.hypotheses.total(|hypothesis| hypothesis.start >= earliest)
    }

    /// What is expected of the next reading, unless it is a glitch: averaged over the run lengths,
    /// and allowing that it may start a new segment.
    ///
    /// # Errors
    /// If the float cannot hold the answer.
    pub fn predictive(&self) -> Result<Averaged<T, S::Predictive, K>>
    where
        S: Estimator<Input = ()>,
    {
        self.checked()?.predictive(&self.state, &())
    }

    /// The log of the [`predictive`](Self::predictive) density, for a reading of any kind that the
    /// model can observe. Summed over readings, each before it is observed, it is the log evidence.
    ///
    /// # Errors
    /// For a reading that is not finite or not possible.
    pub fn ln_predictive<R: Copy>(&self, reading: R) -> Result<T>
    where
        S: Estimator<Input = ()> + Scores<R>,
    {
        self.checked()?.ln_predictive(&self.state, &(), reading)
    }
}

impl<F: Family, const K: usize> Detector<F, K> {
    /// What is known of the current segment's parameters, at the most probable run length.
    ///
    /// # Errors
    /// As [`best`](Self::best), and if the float cannot hold the answer.
    pub fn posterior(&self) -> Result<F::Posterior> {
        self.config.widened(&self.state).unwrap_or(*self.prior()).posterior(&self.best()?.state)
    }
}
