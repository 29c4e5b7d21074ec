//! One step of the recursion over run lengths, and the prediction that it makes.

use core::array;
use core::num::NonZeroU64;

use heapless::Vec;
use microbayes_math::special::{ln_sum_exp, quick_ln};

use super::dispersion::Dispersion;
use super::hypotheses::Hypotheses;
use super::settings::Rates;
use super::{Change, Hypothesis, Segment, Settings, Shared, Weighs};
use crate::conjugate::Comparison;
use crate::distribution::Averaged;
use crate::entries::first_mut;
use crate::estimator::{Estimator, Learns, Scores};
use crate::{Error, Real, Result, check};

/// The fixed part of a [`Detector`](super::Detector) with room for `K` hypotheses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChangePoints<S: Segment, const K: usize> {
    pub(super) prior: S,
    pub(super) settings: Settings<S::Scalar>,
    pub(super) capacity: usize,
    pub(super) is_robust: bool,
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
    pub(super) shared: S::Shared,
    pub(super) dispersion: Dispersion<S::Scalar>,
    rates: Rates<S::Scalar>,
}

impl<S: Segment, const K: usize> RunLengths<S, K> {
    /// The most probable segment.
    #[inline(always)]
    fn current(&self) -> Option<&S::State> {
        self.hypotheses.best().map(Hypothesis::state)
    }
}

impl<T: Real, S: Segment<Scalar = T>, const K: usize> ChangePoints<S, K> {
    /// The prior that reaches the current segment, if the one that was given does not.
    #[inline(always)]
    pub(super) fn widened(&self, runs: &RunLengths<S, K>) -> Option<S> {
        self.prior.reaching(runs.current()?)
    }

    fn confirm(&self, runs: &mut RunLengths<S, K>) -> Option<Change<T>> {
        let (delay, hypotheses) = (u64::from(self.settings.delay), &mut runs.hypotheses);
        let change = hypotheses.suspected(runs.now).filter(|change| change.delay >= delay)?;
        if hypotheses.doubt() > runs.rates.doubt {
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
        kept.chain([(hazard, self.prior.next(&runs.shared, runs.current()))])
    }
}

impl<T: Real, S: Segment<Scalar = T>, const K: usize> Estimator for ChangePoints<S, K> {
    type Scalar = T;
    type State = RunLengths<S, K>;
    type Input = S::Input;
    type Predictive = Averaged<T, S::Predictive, K>;
    const BLANK: Self::State = RunLengths {
        hypotheses: Hypotheses::NONE,
        now: 0,
        shared: Shared::NEW,
        dispersion: Dispersion::NONE,
        rates: Rates::ZERO,
    };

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
        (runs.shared, runs.dispersion) = (Shared::NEW, Dispersion::NONE);
        (runs.now, runs.rates) = (0, self.settings.rates());
    }

    fn predictive(&self, runs: &Self::State, input: &S::Input) -> Result<Self::Predictive> {
        let widened = self.widened(runs);
        let prior = widened.as_ref().unwrap_or(&self.prior);
        // Places that no hypothesis fills get a new segment's prediction, and no weight.
        let unfilled = prior.predictive(&prior.next(&runs.shared, runs.current()), input)?;
        let (mut ln_weights, mut parts) =
            ([-T::MAX.sqrt(); K], array::from_fn(|_| unfilled.clone()));
        let places = ln_weights.iter_mut().zip(&mut parts);
        for ((ln_weight, part), (probability, state)) in places.zip(self.outlook(runs)) {
            (*ln_weight, *part) = (quick_ln(probability), prior.predictive(&state, input)?);
        }
        Ok(Comparison::new(ln_weights)?.average(parts))
    }
}

impl<T: Real, S, R: Copy, const K: usize> Learns<R> for ChangePoints<S, K>
where
    S: Segment<Scalar = T> + Weighs<R> + Scores<R>,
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
        let widened = self.widened(runs);
        let prior = widened.as_ref().unwrap_or(&self.prior);
        let (hypotheses, now, rates) = (&mut runs.hypotheses, runs.now, runs.rates);
        let current = hypotheses.best().map(Hypothesis::state);
        let opening = prior.open(&mut runs.shared, current, (input, reading))?;
        // Nothing below can fail: the new hypothesis explains whatever the others cannot.
        let ln_as_glitch = opening.ln_density + rates.rules.ln_glitch;
        // A segment that learns nothing from the readings would make them look ever more dispersed.
        let is_learned = |state: &&S::State| {
            prior.ln_predictive(state, input, reading).is_ok_and(|ln| ln >= ln_as_glitch)
        };
        let learner = current.filter(|_| self.is_robust).filter(is_learned);
        let residual = learner.and_then(|state| prior.residual(state, input, reading));

        // A change here follows the most probable segmentation of the readings so far.
        let is_kept =
            || S::MOST_DOUBT_KEPT >= 1.0 || hypotheses.doubt() < T::of(S::MOST_DOUBT_KEPT);
        let earlier = hypotheses.best().and_then(|best| best.unconfirmed).filter(|_| is_kept());
        let unconfirmed = earlier.or(NonZeroU64::new(now)).filter(|_| opening.is_change);
        if hypotheses.kept.len() >= self.capacity
            && let Some(handover) = hypotheses.cheapest_handover(now)
        {
            hypotheses.hand_over(handover);
        }

        // The place after the last hypothesis is left for the new one.
        let mut places = [opening.ln_density; K];
        let ln_likelihoods = first_mut(&mut places, hypotheses.kept.len() + 1);
        prior.extend(&mut hypotheses.kept, (input, reading), &opening, rates.rules, ln_likelihoods);
        if self.is_robust {
            runs.dispersion.temper(residual, ln_likelihoods);
        }
        let (state, probability) = (opening.state, rates.change_odds);
        let _ = hypotheses.kept.push(Hypothesis { state, probability, start: now, unconfirmed });
        hypotheses.weigh(ln_likelihoods);
        runs.now = now.wrapping_add(1);
        Ok(self.confirm(runs))
    }
}

impl<T: Real, S, R: Copy, const K: usize> Scores<R> for ChangePoints<S, K>
where
    S: Segment<Scalar = T> + Scores<R>,
{
    fn ln_predictive(&self, runs: &Self::State, input: &S::Input, reading: R) -> Result<T> {
        let (mut terms, widened) = (Vec::<T, K>::new(), self.widened(runs));
        let prior = widened.as_ref().unwrap_or(&self.prior);
        for (probability, state) in self.outlook(runs) {
            let ln_density = prior.ln_predictive(&state, input, reading)?;
            let _ = terms.push(quick_ln(probability) + ln_density);
        }
        Ok(ln_sum_exp(terms.iter().copied()))
    }
}
