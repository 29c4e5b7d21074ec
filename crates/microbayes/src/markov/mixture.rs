//! A hidden Markov model whose states are the components of a Gaussian mixture.

use core::borrow::Borrow;

use super::{Forward, Transitions};
use crate::estimator::{Advances, Estimator, Evidence, Learns, Online, Scores};
use crate::mixture::{Mixture, MixtureView, Score};
use crate::{Real, Result, Size, Supported, check};

/// A mixture that gives each of up to `K` states a Gaussian: a [`Mixture`] or a [`MixtureView`].
pub trait Emissions<T, const K: usize> {
    /// One value for each column.
    type Reading: ?Sized;

    /// The number of components.
    fn states(&self) -> usize;

    /// The reading's log likelihood in each state, and whether the mixture calls it anomalous.
    ///
    /// # Errors
    /// As [`Mixture::score`].
    fn weigh(&self, reading: &Self::Reading) -> Result<([T; K], bool)>;
}

impl<T: Real, const D: usize, const K: usize> Emissions<T, K> for Mixture<T, D, K>
where
    Size<D>: Supported,
{
    type Reading = [T; D];

    fn states(&self) -> usize {
        K
    }

    #[inline(always)]
    fn weigh(&self, reading: &[T; D]) -> Result<([T; K], bool)> {
        self.likelihoods(reading)
    }
}

impl<T: Real, S: AsRef<[T]>, const K: usize> Emissions<T, K> for MixtureView<T, S> {
    type Reading = [T];

    fn states(&self) -> usize {
        self.component_count()
    }

    fn weigh(&self, reading: &[T]) -> Result<([T; K], bool)> {
        self.likelihoods(reading)
    }
}

/// The fixed part of a [`MixtureFilter`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias = "GaussianHMM")]
pub struct MarkovMixture<T, M, const K: usize> {
    /// A Gaussian for each state. Its weights and its threshold only say what is anomalous.
    pub mixture: M,
    /// How the states follow each other.
    pub transitions: Transitions<T, K>,
}

/// The forward filter over the components of the mixture `M`: a mixture with memory.
pub type MixtureFilter<T, M, const K: usize, C = MarkovMixture<T, M, K>> =
    Online<MarkovMixture<T, M, K>, C>;

impl<T: Real, M: Emissions<T, K>, const K: usize> MarkovMixture<T, M, K> {
    #[inline(always)]
    fn step(
        &self,
        forward: &mut Forward<T, K>,
        elapsed: T,
        reading: &M::Reading,
    ) -> Result<Score<T, [T; K]>> {
        let (ln_likelihoods, anomalous) = self.mixture.weigh(reading)?;
        let ln_density = self.transitions.step(forward, elapsed, &ln_likelihoods)?;
        let (responsibilities, component) = (forward.probabilities, forward.likeliest() as u8);
        Ok(Score { ln_density, responsibilities, component, anomalous })
    }
}

impl<T: Real, M: Emissions<T, K>, const K: usize> Estimator for MarkovMixture<T, M, K> {
    type Scalar = T;
    type State = Forward<T, K>;
    type Input = ();
    /// Each state's probability at the next reading, one unit of time on.
    type Predictive = [T; K];
    const BLANK: Self::State = Forward::BLANK;

    #[cold]
    fn check(&self) -> Result<()> {
        let fits = self.mixture.states() == self.transitions.states();
        check::require(fits, "the components", "as many as the states")?;
        self.transitions.check()
    }

    fn start(&self, forward: &mut Self::State) {
        self.transitions.start(forward);
    }

    fn predictive(&self, forward: &Self::State, (): &()) -> Result<[T; K]> {
        self.transitions.predictive(forward, &())
    }
}

impl<T: Real, M: Emissions<T, K>, const K: usize> Learns<&M::Reading> for MarkovMixture<T, M, K> {
    type Outcome = Score<T, [T; K]>;

    #[inline(always)]
    fn update(&self, forward: &mut Self::State, (): &(), x: &M::Reading) -> Result<Self::Outcome> {
        self.step(forward, T::ONE, x)
    }
}

impl<T: Real, M: Emissions<T, K>, const K: usize> Scores<&M::Reading> for MarkovMixture<T, M, K> {
    fn ln_predictive(&self, forward: &Self::State, (): &(), reading: &M::Reading) -> Result<T> {
        Ok(self.update(&mut { *forward }, &(), reading)?.ln_density)
    }
}

impl<T: Real, M: Emissions<T, K>, const K: usize> Advances for MarkovMixture<T, M, K> {
    type Elapsed = T;

    fn advance(&self, forward: &mut Self::State, elapsed: T) -> Result<()> {
        self.transitions.advance(forward, elapsed)
    }
}

impl<T: Real, M: Emissions<T, K>, const K: usize> Evidence for MarkovMixture<T, M, K> {
    fn ln_evidence(&self, forward: &Self::State, count: u64) -> Result<T> {
        self.transitions.ln_evidence(forward, count)
    }
}

impl<T: Real, M: Emissions<T, K>, const K: usize, C> MixtureFilter<T, M, K, C>
where
    C: Borrow<MarkovMixture<T, M, K>>,
{
    /// A filter for a `static`, from the model or a reference to it in flash. If the model is
    /// impossible, every use fails; [`start`](Self::start) checks it at once.
    pub const fn deferred(model: C) -> Self {
        Self::unchecked(model)
    }

    /// Takes a reading, one unit of time after the last.
    ///
    /// The score's density, responsibilities and component allow for the earlier readings. It is
    /// `anomalous` if the reading is unlike every state, so a change of state is no anomaly.
    ///
    /// # Errors
    /// As [`Mixture::score`].
    #[inline]
    pub fn observe(&mut self, reading: &M::Reading) -> Result<Score<T, [T; K]>> {
        self.update(&(), reading)
    }

    /// [`observe`](Self::observe), at this time after the last reading or [`advance`](Self::advance).
    ///
    /// # Errors
    /// As that, and for a time that is negative or not finite.
    pub fn observe_after(&mut self, elapsed: T, reading: &M::Reading) -> Result<Score<T, [T; K]>> {
        self.learn(|model, forward| model.step(forward, elapsed, reading))
    }

    /// Each state's probability now.
    ///
    /// # Errors
    /// If the model is impossible.
    pub fn probabilities(&self) -> Result<[T; K]> {
        self.ask(|_, forward| Ok(forward.probabilities))
    }

    /// The most probable state now, from 0.
    ///
    /// # Errors
    /// If the model is impossible.
    pub fn likeliest(&self) -> Result<usize> {
        self.ask(|_, forward| Ok(forward.likeliest()))
    }
}
