//! The forward filter, over log likelihoods from any source.

use core::borrow::Borrow;

use microbayes_math::Compensated;
use microbayes_math::special::{quick_ln, share_from_ln};

use super::Transitions;
use super::transitions::{normalised, sum};
use crate::entries::{at, build};
use crate::estimator::{Advances, Estimator, Evidence, Learns, Online, Scores};
use crate::{Error, Real, Result, check};

/// The forward filter of a hidden Markov model with `K` states. See [the module](super).
///
/// A call that fails leaves it bit for bit as it was.
#[doc(alias = "HMM", alias = "hidden Markov model")]
pub type Filter<T, const K: usize, C = Transitions<T, K>> = Online<Transitions<T, K>, C>;

/// The changing part of a filter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forward<T, const K: usize> {
    pub(super) probabilities: [T; K],
    pub(super) ln_evidence: Compensated<T>,
    /// No time passes before the first reading, to which the starting weights belong.
    pub(super) has_reading: bool,
}

/// The least probability of a state that is possible. Where some transitions are impossible, one
/// that underflowed to zero could never come back, whatever the readings said.
#[inline(always)]
fn floor<T: Real>() -> T {
    T::of(if T::BITS == 32 { 1e-18 } else { 1e-150 })
}

impl<T: Real, const K: usize> Forward<T, K> {
    pub(super) const BLANK: Self =
        Self { probabilities: [T::ZERO; K], ln_evidence: Compensated::ZERO, has_reading: false };

    /// The index of the most probable state; the first, in a tie.
    #[inline(always)]
    pub(super) fn likeliest(&self) -> usize {
        let states = self.probabilities.iter().enumerate();
        states
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .map_or(0, |best| best.0)
    }
}

impl<T: Real, const K: usize> Transitions<T, K> {
    #[inline(always)]
    fn predicted(&self, forward: &Forward<T, K>, elapsed: T) -> [T; K] {
        let now = forward.probabilities;
        if forward.has_reading { self.evolve(now, elapsed) } else { now }
    }

    /// Takes a reading at `elapsed` after the last, and gives its log predictive density.
    #[inline(always)]
    pub(super) fn step(
        &self,
        forward: &mut Forward<T, K>,
        elapsed: T,
        ln_likelihoods: &[T; K],
    ) -> Result<T> {
        let predicted = self.predicted(forward, check::non_negative(elapsed, "the elapsed time")?);
        let mut highest = -T::INFINITY;
        for (&probability, &ln_likelihood) in predicted.iter().zip(ln_likelihoods) {
            if !(ln_likelihood <= T::MAX) {
                return Err(Error::NotFinite { what: "a log likelihood" });
            }
            if probability > T::ZERO {
                highest = highest.greater(ln_likelihood);
            }
        }
        check::require(highest >= -T::MAX, "the reading", "possible in some state")?;

        let mut joint = [T::ZERO; K];
        for ((joint, &prior), &ln_likelihood) in
            joint.iter_mut().zip(&predicted).zip(ln_likelihoods)
        {
            if prior > T::ZERO && ln_likelihood >= -T::MAX {
                let weight = prior.greater(floor()).times(share_from_ln(ln_likelihood - highest));
                *joint = weight.greater(floor::<T>().squared());
            }
        }
        let total = sum(&joint);
        let ln_density = highest + quick_ln(total);
        let mut ln_evidence = forward.ln_evidence;
        ln_evidence.add(ln_density);
        check::representable(ln_evidence.low)?;

        let per_total = T::ONE / total;
        let probabilities = build(|state| at(&joint, state).times(per_total));
        *forward = Forward { probabilities, ln_evidence, has_reading: true };
        Ok(ln_density)
    }
}

impl<T: Real, const K: usize> Estimator for Transitions<T, K> {
    type Scalar = T;
    type State = Forward<T, K>;
    type Input = ();
    /// Each state's probability at the next reading, one unit of time on.
    type Predictive = [T; K];
    const BLANK: Self::State = Forward::BLANK;

    #[cold]
    fn check(&self) -> Result<()> {
        Self::check(self)
    }

    fn start(&self, forward: &mut Self::State) {
        *forward = Forward { probabilities: self.initial(), ..Forward::BLANK };
    }

    fn predictive(&self, forward: &Self::State, (): &()) -> Result<[T; K]> {
        Ok(normalised(self.predicted(forward, T::ONE)))
    }
}

/// The reading is the log likelihood in each state, one unit of time after the last.
impl<T: Real, const K: usize> Learns<[T; K]> for Transitions<T, K> {
    /// Its log predictive density.
    type Outcome = T;

    #[inline(always)]
    fn update(&self, forward: &mut Self::State, (): &(), ln_likelihoods: [T; K]) -> Result<T> {
        self.step(forward, T::ONE, &ln_likelihoods)
    }
}

impl<T: Real, const K: usize> Scores<[T; K]> for Transitions<T, K> {
    fn ln_predictive(&self, forward: &Self::State, (): &(), ln_likelihoods: [T; K]) -> Result<T> {
        self.update(&mut { *forward }, &(), ln_likelihoods)
    }
}

impl<T: Real, const K: usize> Advances for Transitions<T, K> {
    type Elapsed = T;

    fn advance(&self, forward: &mut Self::State, elapsed: T) -> Result<()> {
        let elapsed = check::non_negative(elapsed, "the elapsed time")?;
        forward.probabilities = normalised(self.evolve(forward.probabilities, elapsed));
        Ok(())
    }
}

impl<T: Real, const K: usize> Evidence for Transitions<T, K> {
    fn ln_evidence(&self, forward: &Self::State, _: u64) -> Result<T> {
        Ok(forward.ln_evidence.value())
    }
}

impl<T: Real, const K: usize> Filter<T, K> {
    /// A filter that has seen no reading.
    ///
    /// # Errors
    /// If the transitions are impossible.
    pub fn new(transitions: Transitions<T, K>) -> Result<Self> {
        Self::start(transitions)
    }
}

impl<T: Real, const K: usize, C: Borrow<Transitions<T, K>>> Filter<T, K, C> {
    /// A filter for a `static`, from the transitions or a reference to them in flash. If they are
    /// impossible, every use fails.
    pub const fn deferred(transitions: C) -> Self {
        Self::unchecked(transitions)
    }

    /// Takes a reading's log likelihood in each state, one unit of time after the last reading. It
    /// is -∞ in a state that rules the reading out.
    ///
    /// Returns the reading's log predictive density, which is low if the reading is unusual.
    ///
    /// # Errors
    /// For a NaN or +∞, or a reading that every possible state rules out.
    #[inline]
    pub fn observe(&mut self, ln_likelihoods: [T; K]) -> Result<T> {
        self.update(&(), ln_likelihoods)
    }

    /// [`observe`](Self::observe), at this time after the last reading or [`advance`](Self::advance).
    ///
    /// # Errors
    /// As that, and for a time that is negative or not finite.
    pub fn observe_after(&mut self, elapsed: T, ln_likelihoods: [T; K]) -> Result<T> {
        self.learn(|transitions, forward| transitions.step(forward, elapsed, &ln_likelihoods))
    }

    /// Each state's probability now.
    ///
    /// # Errors
    /// If the transitions are impossible.
    pub fn probabilities(&self) -> Result<[T; K]> {
        self.ask(|_, forward| Ok(forward.probabilities))
    }

    /// The most probable state now, from 0.
    ///
    /// # Errors
    /// If the transitions are impossible.
    pub fn likeliest(&self) -> Result<usize> {
        self.ask(|_, forward| Ok(forward.likeliest()))
    }
}
