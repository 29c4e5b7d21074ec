//! One step of the recursion over run lengths, and the prediction that it makes.

use core::array;
use core::num::NonZeroU64;

use heapless::Vec;
use microbayes_math::special::{ln_sum_exp, quick_ln};

use super::hypotheses::Hypotheses;
use super::settings::Rates;
use super::{Change, Hypothesis, Segment, Settings};
use crate::conjugate::{Comparison, Fade};
use crate::distribution::Averaged;
use crate::estimator::{Estimator, Learns, Scores};
use crate::{Error, Real, Result, check};

/// The fixed part of a [`Detector`](super::Detector) with room for `K` hypotheses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChangePoints<S: Segment, const K: usize> {
    pub(super) prior: S,
    pub(super) settings: Settings<S::Scalar>,
    pub(super) capacity: usize,
}

#[cfg(feature = "defmt")]
impl<S: Segment + defmt::Format, const K: usize> defmt::Format for ChangePoints<S, K> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "ChangePoints({})", self.prior);
    }
}

/// The changing part of a [`Detector`](super::Detector): the posterior of the run length.
#[derive(Clone, Debug, PartialEq)]
pub struct RunLengths<S: Segment, const K: usize> {
    pub(super) hypotheses: Hypotheses<S, K>,
    /// The number of the next reading.
    pub(super) now: u64,
    rates: Rates<S::Scalar>,
}

impl<T: Real, S: Segment<Scalar = T>, const K: usize> ChangePoints<S, K> {
    /// The state of a segment that has no reading yet.
    #[inline(always)]
    pub(super) fn new_segment(&self) -> S::State {
        let mut state = S::BLANK;
        self.prior.start(&mut state);
        state
    }

    /// Adds a reading to a segment, and says whether the segment could hold it.
    #[inline(always)]
    fn grow<R>(&self, state: &mut S::State, input: &S::Input, reading: R, fade: Fade<T>) -> bool
    where
        S: Learns<R>,
    {
        (fade.lost == T::ZERO || self.prior.fade(state, fade).is_ok())
            && self.prior.update(state, input, reading).is_ok()
    }

    fn confirm(&self, runs: &mut RunLengths<S, K>) -> Option<Change<T>> {
        let (delay, hypotheses) = (u64::from(self.settings.delay), &mut runs.hypotheses);
        let change = hypotheses.suspected(runs.now).filter(|change| change.delay >= delay)?;
        // Summed directly, because 1 - `change.probability` has no digits left at long odds.
        if hypotheses.total(|hypothesis| hypothesis.unconfirmed.is_none()) > runs.rates.doubt {
            return None;
        }
        hypotheses.confirm(change.start.saturating_add(delay));
        Some(change)
    }

    /// The states that the next reading will be weighed under, each with its probability.
    fn outlook(&self, runs: &RunLengths<S, K>) -> impl Iterator<Item = (T, S::State)> {
        let kept = &runs.hypotheses.kept;
        let readings = if kept.is_empty() { 1 } else { self.settings.mean_run };
        let hazard = T::ONE / T::from_u32(readings);
        let is_full = kept.len() >= self.capacity;
        let handover = runs.hypotheses.cheapest_handover(runs.now).filter(|_| is_full);
        let kept = kept.iter().enumerate().filter_map(move |(place, hypothesis)| {
            let gained = match handover {
                Some(handover) if handover.from == place => return None,
                Some(handover) if handover.to == place => handover.probability,
                _ => T::ZERO,
            };
            Some(((hypothesis.probability + gained) * (T::ONE - hazard), hypothesis.state))
        });
        kept.chain([(hazard, self.new_segment())])
    }
}

impl<T: Real, S: Segment<Scalar = T>, const K: usize> Estimator for ChangePoints<S, K> {
    type Scalar = T;
    type State = RunLengths<S, K>;
    type Input = S::Input;
    type Predictive = Averaged<T, S::Predictive, K>;
    const BLANK: Self::State =
        RunLengths { hypotheses: Hypotheses::NONE, now: 0, rates: Rates::ZERO };

    #[cold]
    fn check(&self) -> Result<()> {
        let fits = (3..=K).contains(&self.capacity);
        check::require(fits, "the hypotheses", "from 3 to the room for them")?;
        self.prior.check()?;
        if !self.prior.is_proper() {
            return Err(Error::ImproperPrior { needed_for: "change point detection" });
        }
        let is_heeded = S::FADES || self.settings.forgetting == crate::Forgetting::None;
        check::require(
            is_heeded,
            "the detector's forgetting",
            "none: give it to the segments' model",
        )?;
        self.settings.check()
    }

    fn start(&self, runs: &mut Self::State) {
        runs.hypotheses.kept.clear();
        runs.hypotheses.rank();
        (runs.now, runs.rates) = (0, self.settings.rates());
    }

    fn predictive(&self, runs: &Self::State, input: &S::Input) -> Result<Self::Predictive> {
        // Places that no hypothesis fills get the prior's prediction, and no weight.
        let unfilled = self.prior.predictive(&self.new_segment(), input)?;
        let (mut ln_weights, mut parts) =
            ([-T::MAX.sqrt(); K], array::from_fn(|_| unfilled.clone()));
        let places = ln_weights.iter_mut().zip(&mut parts);
        for ((ln_weight, part), (probability, state)) in places.zip(self.outlook(runs)) {
            (*ln_weight, *part) = (quick_ln(probability), self.prior.predictive(&state, input)?);
        }
        Ok(Comparison::new(ln_weights)?.average(parts))
    }
}

impl<T: Real, S, R: Copy, const K: usize> Learns<R> for ChangePoints<S, K>
where
    S: Segment<Scalar = T> + Learns<R> + Scores<R>,
{
    /// The change that the reading confirms, if any.
    type Outcome = Option<Change<T>>;

    #[inline]
    fn update(
        &self,
        runs: &mut Self::State,
        input: &S::Input,
        reading: R,
    ) -> Result<Self::Outcome> {
        let mut state = self.new_segment();
        let ln_fresh = check::representable(self.prior.ln_predictive(&state, input, reading)?)?;
        self.prior.update(&mut state, input, reading)?;
        // Nothing below can fail: the new hypothesis explains whatever the others cannot.
        let (hypotheses, now, rates) = (&mut runs.hypotheses, runs.now, runs.rates);

        // A change here follows the most probable segmentation of the readings so far.
        let earlier = hypotheses.best().and_then(|best| best.unconfirmed);
        let unconfirmed = earlier.or(NonZeroU64::new(now));
        let fresh = Hypothesis { state, probability: rates.change_odds, start: now, unconfirmed };
        if hypotheses.kept.len() >= self.capacity
            && let Some(handover) = hypotheses.cheapest_handover(now)
        {
            hypotheses.hand_over(handover);
        }

        let ln_as_glitch = ln_fresh + rates.ln_glitch;
        // The place after the last hypothesis is left for the new one.
        let mut ln_likelihoods = [ln_fresh; K];
        // Apart from the updates, these long chains of arithmetic overlap in a host's processor.
        for (hypothesis, place) in hypotheses.kept.iter().zip(&mut ln_likelihoods) {
            let ln_likelihood = self.prior.ln_predictive(&hypothesis.state, input, reading);
            *place = ln_likelihood.unwrap_or(T::INFINITY);
        }
        let mut highest = ln_fresh;
        for (hypothesis, place) in hypotheses.kept.iter_mut().zip(&mut ln_likelihoods) {
            if *place < ln_as_glitch {
                *place = ln_as_glitch;
            } else if !(*place <= T::MAX
                && self.grow(&mut hypothesis.state, input, reading, rates.fade))
            {
                *place = -T::INFINITY;
            }
            highest = highest.greater(*place);
        }
        let _ = hypotheses.kept.push(fresh);
        hypotheses.weigh(&ln_likelihoods, highest);
        runs.now = now.wrapping_add(1);
        Ok(self.confirm(runs))
    }
}

impl<T: Real, S, R: Copy, const K: usize> Scores<R> for ChangePoints<S, K>
where
    S: Segment<Scalar = T> + Scores<R>,
{
    fn ln_predictive(&self, runs: &Self::State, input: &S::Input, reading: R) -> Result<T> {
        let mut terms = Vec::<T, K>::new();
        for (probability, state) in self.outlook(runs) {
            let ln_density = self.prior.ln_predictive(&state, input, reading)?;
            let _ = terms.push(quick_ln(probability) + ln_density);
        }
        Ok(ln_sum_exp(terms.iter().copied()))
    }
}
