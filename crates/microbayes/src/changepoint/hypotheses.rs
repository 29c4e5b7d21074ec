//! The hypotheses that a detector keeps: which gives way to a new one, and when they agree on a
//! change.

use core::num::NonZeroU64;

use heapless::Vec;

use crate::Real;
use crate::conjugate::Family;

/// That the current segment started at a certain reading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hypothesis<F: Family> {
    pub(super) state: F::State,
    pub(super) probability: F::Real,
    pub(super) start: u64,
    pub(super) unconfirmed: Option<NonZeroU64>,
}

impl<F: Family> Hypothesis<F> {
    /// The number of the segment's first reading, from 0.
    pub const fn start(&self) -> u64 {
        self.start
    }

    /// The posterior probability.
    pub const fn probability(&self) -> F::Real {
        self.probability
    }

    /// The sums of the segment's readings, for the methods of the prior's [`Family`].
    pub const fn state(&self) -> &F::State {
        &self.state
    }

    /// The first change not yet confirmed, in the most probable segmentation that ends this way.
    pub fn unconfirmed(&self) -> Option<u64> {
        self.unconfirmed.map(NonZeroU64::get)
    }
}

/// The start of a new segment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Change<T> {
    /// The number of its first reading, from 0. Refused readings have no number.
    pub start: u64,
    /// The readings taken from that one on.
    pub delay: u64,
    /// The probability that there has been a change since the last that was confirmed.
    pub probability: T,
}

/// Hypotheses in order of their starts, with probabilities that sum to 1.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Hypotheses<F: Family, const K: usize>(pub(super) Vec<Hypothesis<F>, K>);

/// Two neighbours in the order, of which one is to hand its probability to the other.
#[derive(Clone, Copy)]
pub(super) struct Handover<T> {
    pub(super) from: u64,
    pub(super) to: u64,
    pub(super) probability: T,
}

impl<T: Real, F: Family<Real = T>, const K: usize> Hypotheses<F, K> {
    /// The most probable; the oldest, in a tie.
    #[inline]
    pub(super) fn best(&self) -> Option<&Hypothesis<F>> {
        self.0
            .iter()
            .reduce(|best, next| if next.probability > best.probability { next } else { best })
    }

    /// The total probability of those that `count`.
    #[inline]
    pub(super) fn total(&self, counts: impl Fn(&Hypothesis<F>) -> bool) -> T {
        let terms = self.0.iter().filter(|hypothesis| counts(hypothesis));
        terms.fold(T::ZERO, |sum, hypothesis| sum + hypothesis.probability).lesser(T::ONE)
    }

    /// The handover that loses least, after `count` readings.
    ///
    /// The loss is the probability that moves, times the share of the longer run that the two do
    /// not have in common. By probability alone, the near copies that a gradual change leaves would
    /// keep their places for good, and no later hypothesis would live long enough to prove itself.
    #[inline]
    pub(super) fn cheapest_handover(&self, count: u64) -> Option<Handover<T>> {
        let span =
            |from: u64, to: u64| T::from_u32(to.wrapping_sub(from).min(u32::MAX.into()) as u32);
        let losses = self.0.iter().zip(self.0.iter().skip(1)).map(|(older, newer)| {
            let apart = span(older.start, newer.start) / span(older.start, count);
            (older.probability.lesser(newer.probability) * apart, older, newer)
        });
        let (_, older, newer) =
            losses.reduce(|least, next| if next.0 < least.0 { next } else { least })?;
        let (from, to) =
            if older.probability < newer.probability { (older, newer) } else { (newer, older) };
        Some(Handover { from: from.start, to: to.start, probability: from.probability })
    }

    #[inline]
    pub(super) fn hand_over(&mut self, handover: Handover<T>) {
        self.0.retain_mut(|hypothesis| {
            if hypothesis.start == handover.to {
                hypothesis.probability += handover.probability;
            }
            hypothesis.start != handover.from
        });
    }

    /// Multiplies each probability by its likelihood, and drops those that all but vanish.
    #[inline]
    pub(super) fn weigh(&mut self, ln_likelihoods: &[T]) {
        let highest = ln_likelihoods.iter().fold(-T::MAX, |highest, &next| highest.greater(next));
        let mut total = T::ZERO;
        for (hypothesis, &ln_likelihood) in self.0.iter_mut().zip(ln_likelihoods) {
            hypothesis.probability *= (ln_likelihood - highest).exp();
            total += hypothesis.probability;
        }
        let per_total = T::ONE / total;
        self.0.retain_mut(|hypothesis| {
            hypothesis.probability *= per_total;
            is_alive(hypothesis.probability)
        });
    }

    /// The first unconfirmed change of the most probable segmentation, after `count` readings.
    #[inline]
    pub(super) fn suspected(&self, count: u64) -> Option<Change<T>> {
        let start = self.best()?.unconfirmed()?;
        let probability = self.total(|hypothesis| hypothesis.unconfirmed.is_some());
        Some(Change { start, delay: count.wrapping_sub(start), probability })
    }

    /// Takes each segmentation's first unconfirmed change for the one just confirmed, wherever it
    /// puts it, so that a change is not reported again when its most probable place moves.
    /// A second change, from `next_start` on, is still to be confirmed.
    pub(super) fn confirm(&mut self, next_start: u64) {
        for hypothesis in &mut self.0 {
            let start = hypothesis.start;
            let has_second = hypothesis.unconfirmed().is_some_and(|first| first != start);
            hypothesis.unconfirmed =
                NonZeroU64::new(start).filter(|_| has_second && start >= next_start);
        }
    }
}

/// Whether a probability has room below it for the hazard and a likelihood ratio. Then no total of
/// weights can underflow.
#[inline(always)]
pub(super) fn is_alive<T: Real>(probability: T) -> bool {
    probability >= T::of(if T::BITS == 32 { 1e-20 } else { 1e-150 })
}
