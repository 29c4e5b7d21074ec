//! The noise's long-run variance, in one pass: what averaging correlated readings is really worth.
//!
//! This is a heteroskedasticity and autocorrelation consistent (HAC) estimate, as of Newey and West
//! (1987), with an exponential kernel whose width is a third of each parameter's memory. For a row with
//! the error e and the leverage h, a direction has the residual u, the pivot δ, and the gain k, which is
//! the share of the new pivot that the row brings:
//!
//! ```text
//! m ← (1 - 3k) m + u e/(1 + h)        a leaky sum of scores
//! v ← v + k (7 m²/δ - v)              the long-run variance, as that direction sees it
//! ```
//!
//! On independent noise of variance σ², m² settles at σ²δ/7. Each direction has its own v, since a
//! feature that moves quickly averages a slow noise away, and the level does not.

use microbayes_math::Compensated;
use microbayes_math::packed::Element;

use super::resolution::STUCK;
use super::{Direction, Innovation};
use crate::Real;

/// The sums leak this many times as fast as the estimator's own memory.
const LEAK: f64 = 3.0;
/// The errors' trace keeps this share at each reading, so it covers about 8.
pub(crate) const TRACE_KEPT: f64 = 7.0 / 8.0;
/// The count of readings stops here, so that a step of a mean is never lost to rounding.
pub(super) const MOST_READINGS: f64 = 65_536.0;
/// The errors' variance must pass the model's by this many standard errors before it is believed.
const PROOF: f64 = 2.5;
/// Their covariance is skewed, so independent noise passes the first of these many standard errors as
/// seldom: in 0.6% of short logs. Belief then grows evenly up to the second, as in firm shrinkage (Gao
/// and Bruce 1997), so that a log which passes by chance is hardly widened.
const PROOF_OF_COVARIANCE: (f64, f64) = (3.0, 4.0);
/// A long-run variance of this many times the plain one is proof by itself.
const PROOF_RATIO: f64 = 3.0;
/// No test is made on fewer readings.
const FEWEST_READINGS: f64 = 8.0;
/// A long-run variance is worth about this many degrees of freedom, however long the log is.
const LONG_RUN_DOF: f64 = 8.0;
/// The square of Student's 97.5% point at that, over the normal's, less 1.
const LONG_RUN_DOUBT: f64 = 0.384;
/// In a log of few correlation times the long-run variance comes out low, by about this many
/// correlation times over the log's length.
const SHORT_LOG_BIAS: f64 = 20.0;

/// What `dof` degrees of freedom are worth if the long-run variance is `ratio` times the plain one, and
/// the factor on each variance that makes up for the doubt in that ratio, at this `belief` in it.
pub(crate) fn long_run_dof<T: Real>(dof: T, ratio: T, belief: T) -> (T, T) {
    let least = T::of(LONG_RUN_DOF);
    let dof = (dof / ratio).greater(least).lesser(dof);
    (dof, T::ONE + belief * T::of(LONG_RUN_DOUBT) * (T::ONE - least / dof).greater(T::ZERO))
}

/// The factor on a direction's variance at that `ratio`, after `learned` rows with `readings` in memory.
pub(crate) fn variance_factor<T: Real>(ratio: T, belief: T, learned: T, readings: T) -> T {
    let ratio = ratio * (T::ONE + belief * T::of(SHORT_LOG_BIAS) * ratio / learned.greater(T::ONE));
    ratio.lesser(readings).greater(T::ONE)
}

/// One direction's sums.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Score<T> {
    /// m.
    pub sum: T,
    /// v. Its steps shrink as 1/n, so it is compensated.
    pub variance: Compensated<T>,
}

impl<T: Real> Element for Score<T> {
    const ZERO: Self = Self { sum: T::ZERO, variance: Compensated::ZERO };
}

/// Adds a row to the `scores`. The errors of a stuck sensor die away, though nothing more is known, so
/// they can only raise a variance. [`Spells`] has their part in the level's, which is the first.
#[inline(always)]
pub(crate) fn add_scores<T: Real>(
    scores: &mut [Score<T>],
    directions: &[Direction<T>],
    seen: &Innovation<T>,
    is_stuck: bool,
) {
    let (error, mut explained) = (seen.error / (T::ONE + seen.leverage), T::ONE);
    let pairs = scores.iter_mut().zip(directions).enumerate();
    for (index, (score, &Direction { residual, per_pivot })) in pairs {
        let leverage = residual.times(per_pivot).times(residual);
        explained += leverage;
        if is_stuck && index == 0 {
            continue;
        }
        let gain = leverage / explained;
        let leak = T::of(LEAK).times(gain).lesser(T::ONE);
        score.sum += residual.times(error).less_product(leak, score.sum);
        let square = score.sum.times(per_pivot.less_product(gain, per_pivot)).times(score.sum);
        let step = (-score.variance.high).plus_product(T::of(2.0 * LEAK + 1.0), square);
        if !is_stuck || step > T::ZERO {
            score.variance.add(gain.times(step));
        }
    }
}

/// How much of a level has come from stuck spells. Each is one reading, however long it lasts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Spells<T> {
    /// The share of the present one.
    pub present: T,
    /// The sum of the squares of the earlier ones' shares.
    pub past: T,
}

impl<T: Real> Spells<T> {
    pub(super) const NONE: Self = Self { present: T::ZERO, past: T::ZERO };

    /// Adds a row with this `leverage` on the level.
    #[cold]
    #[inline(never)]
    pub(super) fn add(&mut self, leverage: T, is_stuck: bool) {
        // A spell is found only after some repeats, which are part of it.
        let rows =
            if is_stuck && self.present == T::ZERO { T::from_u32(STUCK.into()) } else { T::ONE };
        let (kept, gain) = (T::ONE / (T::ONE + leverage), (rows * leverage).lesser(T::ONE));
        self.past *= kept.squared();
        if is_stuck {
            self.present = kept * (self.present + gain).lesser(T::ONE + leverage);
        } else {
            let past = self.past + core::mem::take(&mut self.present).squared();
            self.past = if past > T::EPSILON.squared() { past } else { T::ZERO };
        }
    }

    /// The level's variance from them, over that of one reading.
    #[inline(always)]
    pub(super) fn variance(&self) -> T {
        self.past.plus_product(self.present, self.present)
    }
}

/// The errors' variance, and their covariance over the last few readings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ShortRun<T> {
    /// The readings in memory.
    pub readings: T,
    pub variance: T,
    /// A leaky sum of the errors.
    pub trace: T,
    /// The mean product of an error with the trace before it.
    pub covariance: T,
}

impl<T: Real> ShortRun<T> {
    pub(crate) const NONE: Self =
        Self { readings: T::ZERO, variance: T::ZERO, trace: T::ZERO, covariance: T::ZERO };

    #[inline(always)]
    pub(crate) fn add(&mut self, seen: &Innovation<T>, rate: T) {
        let readings = (self.readings + T::ONE).less_product(rate, self.readings);
        self.readings = readings.lesser(T::of(MOST_READINGS));
        self.follow(seen.error / (T::ONE + seen.leverage), seen.square(), T::ONE / readings);
    }

    /// Gives an error and its square this `share` in the means.
    #[inline(always)]
    pub(crate) fn follow(&mut self, error: T, square: T, share: T) {
        self.variance = self.variance.plus_product(share, square - self.variance);
        let step = (-self.covariance).plus_product(error, self.trace);
        self.covariance = self.covariance.plus_product(share, step);
        self.trace = error.plus_product(T::of(TRACE_KEPT), self.trace);
    }

    /// Whether the errors clearly vary more than a model's noise does.
    pub(crate) fn exceeds(&self, variance: T, events: T) -> bool {
        let margin = T::of(PROOF) * (T::TWO / self.readings + T::ONE / events).sqrt();
        self.readings >= T::of(FEWEST_READINGS) && self.variance > variance * (T::ONE + margin)
    }

    /// How far it is shown that the errors are correlated, over a few readings or over many: 0 to 1.
    pub(crate) fn belief_in_correlation(&self, scores: &[Score<T>]) -> T {
        if !(self.readings >= T::of(FEWEST_READINGS) && self.variance > T::ZERO) {
            return T::ZERO;
        }
        let most = T::of(PROOF_RATIO) * self.variance;
        if scores.iter().any(|score| score.variance.value() > most) {
            return T::ONE;
        }
        let standard_error =
            self.variance / (T::of(1.0 - TRACE_KEPT * TRACE_KEPT) * self.readings).sqrt();
        let (least, full) = PROOF_OF_COVARIANCE;
        let excess = self.covariance / standard_error - T::of(least);
        T::ZERO.greater(excess * T::of(1.0 / (full - least))).lesser(T::ONE)
    }

    /// A direction's long-run variance over the plain one, drawn toward 1 unless the `belief` is full.
    pub(crate) fn ratio(&self, score: &Score<T>, belief: T) -> T {
        let shown = if belief > T::ZERO { score.variance.value() / self.variance } else { T::ZERO };
        (T::ONE - belief).plus_product(belief, shown)
    }
}
