//! The hypotheses that a detector keeps: which gives way to a new one, and when they agree on a
//! change.

use core::num::NonZeroU64;

use heapless::Vec;
use microbayes_math::special::share_from_ln;

use super::Segment;
use crate::Real;

/// That the current segment started at a certain reading.
#[derive(Debug, PartialEq)]
pub struct Hypothesis<S: Segment> {
    pub(super) state: S::State,
    pub(super) probability: S::Scalar,
    pub(super) start: u64,
    pub(super) unconfirmed: Option<NonZeroU64>,
}

// A derive would ask that the prior can be copied too.
impl<S: Segment> Clone for Hypothesis<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Segment> Copy for Hypothesis<S> {}

impl<S: Segment> Hypothesis<S> {
    /// The number of the segment's first reading, from 0.
    pub const fn start(&self) -> u64 {
        self.start
    }

    /// The posterior probability.
    pub const fn probability(&self) -> S::Scalar {
        self.probability
    }

    /// What the segment's readings have taught, for the methods of the detector's prior.
    pub const fn state(&self) -> &S::State {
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
pub(super) struct Hypotheses<S: Segment, const K: usize> {
    pub(super) kept: Vec<Hypothesis<S>, K>,
    /// The place of the most probable; the oldest, in a tie.
    best: usize,
}

/// The places of two neighbours, of which one is to hand its probability to the other.
#[derive(Clone, Copy)]
pub(super) struct Handover<T> {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) probability: T,
}

impl<T: Real, S: Segment<Scalar = T>, const K: usize> Hypotheses<S, K> {
    pub(super) const NONE: Self = Self { kept: Vec::new(), best: 0 };

    #[inline]
    pub(super) fn best(&self) -> Option<&Hypothesis<S>> {
        self.kept.get(self.best)
    }

    /// Finds the [`best`](Self::best) anew, after the probabilities or the places have changed.
    #[inline]
    pub(super) fn rank(&mut self) {
        let (mut best, mut highest) = (0, T::ZERO);
        for (place, hypothesis) in self.kept.iter().enumerate() {
            best = if hypothesis.probability > highest { place } else { best };
            highest = highest.greater(hypothesis.probability);
        }
        self.best = best;
    }

    /// The total probability of those that `count`.
    #[inline]
    pub(super) fn total(&self, counts: impl Fn(&Hypothesis<S>) -> bool) -> T {
        let terms = self.kept.iter().filter(|hypothesis| counts(hypothesis));
        terms.fold(T::ZERO, |sum, hypothesis| sum + hypothesis.probability).lesser(T::ONE)
    }

    /// The probability that there has been no change since the last that was confirmed. It is summed
    /// directly, because 1 less that of a change has no digits left at long odds.
    #[inline]
    pub(super) fn doubt(&self) -> T {
        self.total(|hypothesis| hypothesis.unconfirmed.is_none())
    }

    /// The handover that loses least, after `count` readings.
    ///
    /// The loss is the probability that moves, times the share of the longer run that the two do
    /// not have in common. By probability alone, the near copies that a gradual change leaves would
    /// keep their places for good, and no later hypothesis would live long enough to prove itself.
    #[inline]
    pub(super) fn cheapest_handover(&self, count: u64) -> Option<Handover<T>> {
        let run = |of: &Hypothesis<S>| count.wrapping_sub(of.start).min(u32::MAX.into()) as u32;
        let (first, rest) = self.kept.split_first()?;
        let (mut older_run, mut older_probability) = (run(first), first.probability);
        let (mut place, mut least) = (0, T::INFINITY);
        for (index, newer) in rest.iter().enumerate() {
            let apart = T::from_u32(older_run.wrapping_sub(run(newer))) / T::from_u32(older_run);
            let loss = older_probability.lesser(newer.probability) * apart;
            place = if loss < least { index } else { place };
            (least, older_run, older_probability) =
                (least.lesser(loss), run(newer), newer.probability);
        }
        let [older, newer] = self.kept.get(place..)?.first_chunk()?;
        let (from, to) = if older.probability < newer.probability {
            (place, place + 1)
        } else {
            (place + 1, place)
        };
        Some(Handover { from, to, probability: older.probability.lesser(newer.probability) })
    }

    #[inline]
    pub(super) fn hand_over(&mut self, Handover { from, to, probability }: Handover<T>) {
        if let Some(heir) = self.kept.get_mut(to) {
            heir.probability += probability;
        }
        // `Vec::remove`, which would keep a panic path.
        self.kept.iter_mut().skip(from).reduce(|hole, next| {
            *hole = *next;
            next
        });
        self.kept.pop();
    }

    /// Multiplies each probability by its likelihood, and drops those that all but vanish.
    #[inline]
    pub(super) fn weigh(&mut self, ln_likelihoods: &[T]) {
        let highest = ln_likelihoods.iter().copied().fold(-T::INFINITY, T::greater);
        let (mut total, mut least) = (T::ZERO, T::ONE);
        for (hypothesis, &ln_likelihood) in self.kept.iter_mut().zip(ln_likelihoods) {
            hypothesis.probability *= share_from_ln(ln_likelihood - highest);
            total += hypothesis.probability;
            least = least.lesser(hypothesis.probability);
        }
        let per_total = T::ONE / total;
        for hypothesis in &mut self.kept {
            hypothesis.probability *= per_total;
        }
        if !is_alive(least * per_total) {
            self.kept.retain(|hypothesis| is_alive(hypothesis.probability));
        }
        self.rank();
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
        for hypothesis in &mut self.kept {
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
