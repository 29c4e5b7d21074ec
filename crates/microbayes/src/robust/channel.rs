//! All that is watched on one entry of a reading, and the error bars that follow from it.

use microbayes_math::givens::stay_rolled;
use microbayes_math::packed::{Array, Element};

use super::gate::{Screen, Verdict};
use super::long_run::{Score, ShortRun, Spells, add_scores, long_run_dof, variance_factor};
use super::{Direction, Innovation, Kind, NoiseLevel, Screened};
use crate::Real;
use crate::entries::first;
use crate::estimator::Estimator;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Channel<E: Screened> {
    pub screen: Screen<E::Scalar>,
    pub short_run: ShortRun<E::Scalar>,
    pub spells: Spells<E::Scalar>,
    pub scores: E::PerFeature<Score<E::Scalar>>,
}

impl<E: Screened> Element for Channel<E> {
    const ZERO: Self = Self {
        screen: Screen::NEW,
        short_run: ShortRun::NONE,
        spells: Spells::NONE,
        scores: Array::ZEROS,
    };
}

/// The [`NoiseSpread`] of one of an estimator's entries.
pub type Spread<E> =
    NoiseSpread<<E as Estimator>::Scalar, <E as Screened>::PerFeature<<E as Estimator>::Scalar>>;

/// How far an entry's noise departs from the model's. On readings that fit the model, the variance and
/// its degrees of freedom are the model's own, and every factor is 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoiseSpread<T, Factors> {
    /// The noise's variance.
    pub variance: T,
    /// That over the model's own.
    pub dispersion: T,
    /// The variance that a coarse sensor's rounding adds, and which is the least that it has; or zero.
    pub rounding: T,
    /// The readings that the variance is worth.
    pub dof: T,
    /// The same, if they are not independent. It is for the parameters' error bars.
    pub long_run_dof: T,
    /// For each feature, the factor on the variance along its direction.
    pub factors: Factors,
    /// The readings in memory.
    pub readings: T,
    /// The independent readings that would pin the level as well.
    pub effective_readings: T,
}

impl<T: Real, E: Screened<Scalar = T>> Channel<E> {
    /// Takes in a row that the estimator has learned, and says whether it told of the noise.
    #[inline(always)]
    pub(super) fn accept(
        &mut self,
        seen: &Innovation<T>,
        verdict: Verdict,
        directions: &[Direction<T>],
        rate: T,
    ) -> bool {
        self.screen.accept(seen, verdict, E::KIND == Kind::Measurement);
        if !seen.is_telling() {
            return false;
        }
        let is_stuck = E::KIND == Kind::Measurement && self.screen.steps.is_stuck();
        if (is_stuck || self.spells.present.to_bits() | self.spells.past.to_bits() != 0)
            && let Some(level) = directions.first()
        {
            self.spells.add(level.residual * level.per_pivot * level.residual, is_stuck);
        }
        add_scores(self.scores.as_mut(), directions, seen, is_stuck);
        if !is_stuck {
            self.short_run.add(seen, rate);
        }
        !is_stuck
    }

    /// The spread after this many rows have been `learned`, of which each forgot the share `rate`.
    #[inline(never)]
    pub(super) fn spread(
        &self,
        (model, explained): (NoiseLevel<T>, impl FnOnce() -> T),
        features: usize,
        learned: T,
        rate: T,
    ) -> Spread<E> {
        let (own, steps) = (&self.short_run, &self.screen.steps);
        let scores = first(self.scores.as_ref(), features);
        let readings = learned.lesser(T::ONE / rate).greater(T::ONE);
        let belief = own.belief_in_correlation(scores);
        let (mut variance, mut dof) = (model.variance, model.dof);
        if own.exceeds(variance, model.events) {
            (variance, dof) = (own.variance, dof.lesser(own.readings));
        }
        // The rounding of a coarse sensor, and the noise of a stuck reading, are the same in every row.
        let is_coarse = E::KIND == Kind::Measurement && steps.is_coarse();
        let rounding = if is_coarse { steps.rounding() } else { T::ZERO };
        variance = variance.greater(rounding);
        // A sensor that has never moved has shown nothing of its noise: there is only the prior's guess.
        if E::KIND == Kind::Measurement
            && steps.has_never_moved()
            && own.readings > T::ZERO
            && dof.is_finite()
        {
            variance = variance.greater(self.screen.variance);
            dof = if variance > steps.last_places() { dof } else { T::ZERO };
        }
        let (mut common, mut on_slopes) = (readings * self.spells.variance(), T::ZERO);
        if rounding > T::ZERO {
            let on_level = readings * (rounding / variance);
            // Rounding is a sawtooth in the true value. The more of its teeth the readings span, the
            // less it can tilt a line.
            (common, on_slopes) =
                (common + on_level, on_level * rounding / (rounding + explained()));
        }

        let mut spread = NoiseSpread {
            variance,
            dispersion: if variance > model.variance { variance / model.variance } else { T::ONE },
            rounding,
            dof,
            long_run_dof: dof,
            factors: E::PerFeature::ZEROS,
            readings,
            effective_readings: readings,
        };
        let mut doubt = T::ONE;
        for (index, (factor, score)) in spread.factors.as_mut().iter_mut().zip(scores).enumerate() {
            stay_rolled();
            let ratio = own.ratio(score, belief);
            if index == 0 {
                spread.effective_readings =
                    (readings / (ratio.greater(T::ONE) + common)).greater(T::ONE);
            }
            *factor = T::ONE;
            if belief > T::ZERO {
                if index == 0 {
                    (spread.long_run_dof, doubt) = long_run_dof(dof, ratio, belief);
                }
                *factor = doubt * variance_factor(ratio, belief, learned, readings);
            }
            *factor += core::mem::replace(&mut common, on_slopes);
        }
        spread
    }

    /// Adds what another device has seen, which has this `share` of all the readings.
    pub(super) fn merge(&mut self, other: &Self, share: T) {
        let blend = |ours: &mut T, theirs: T| *ours += share * (theirs - *ours);
        let (own, steps) = (&mut self.short_run, &mut self.screen.steps);
        blend(&mut own.variance, other.short_run.variance);
        blend(&mut own.covariance, other.short_run.covariance);
        own.readings += other.short_run.readings;
        blend(&mut steps.mean_square, other.screen.steps.mean_square);
        steps.inherit(&other.screen.steps);
        blend(&mut self.screen.variance, other.screen.variance);
        self.screen.readings = self.screen.readings.greater(other.screen.readings);
        let past = (T::ONE - share).squared() * self.spells.variance();
        self.spells =
            Spells { present: T::ZERO, past: past + share.squared() * other.spells.variance() };
        for (ours, theirs) in self.scores.as_mut().iter_mut().zip(other.scores.as_ref()) {
            ours.sum += theirs.sum;
            ours.variance.add(share * (theirs.variance.value() - ours.variance.value()));
        }
    }
}
