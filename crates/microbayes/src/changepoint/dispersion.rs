//! How much more the readings vary than their model allows, for counts that clump, faults that come
//! in bursts, and a regression's correlated noise.
//!
//! The dispersion φ is the long-run variance of the most probable segment's residuals, each in units
//! of its own predicted sd. As in quasi-likelihood (Wedderburn 1974), log likelihoods are divided by
//! it, so that φ readings count as one.

use crate::Real;

/// The residuals in memory. A real change adds a few large ones, which must not last.
const MEMORY: f64 = 500.0;
/// A residual counts as at most this many of the sds so far, since it may be a real change.
const FARTHEST: f64 = 5.0;
/// The residuals' trace keeps this share at each reading, so it covers about 8.
const TRACE_KEPT: f64 = 7.0 / 8.0;
/// The highest correlation of one residual with the next that is allowed for.
const MOST_CORRELATION: f64 = 0.98;
/// About what a new segment's free parameters cost it, in nats. Dividing by φ would lose that guard.
const OCCAM: f64 = 3.0;
/// One reading speaks for a new segment by at most this many nats, so that a long tail is no change.
const MOST_EVIDENCE: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Dispersion<T> {
    pub(super) readings: T,
    pub(super) variance: T,
    /// A leaky sum of the residuals.
    pub(super) trace: T,
    /// The mean product of a residual with the trace before it.
    pub(super) covariance: T,
}

impl<T: Real> Dispersion<T> {
    pub(super) const NONE: Self =
        Self { readings: T::ZERO, variance: T::ZERO, trace: T::ZERO, covariance: T::ZERO };

    /// φ, which is at least 1.
    pub(super) fn factor(&self) -> T {
        // Noise whose correlation falls as ρᵏ has this ratio at ρ / (1 - ρ TRACE_KEPT).
        let variance = self.variance.greater(T::ONE);
        let ratio = T::ZERO.greater(self.covariance / variance);
        let correlation = ratio / (T::ONE + T::of(TRACE_KEPT) * ratio);
        let correlation = T::of(MOST_CORRELATION).lesser(correlation);
        variance * (T::ONE + correlation) / (T::ONE - correlation)
    }

    /// Takes in a `residual`, and tempers its reading's log likelihoods, of which the last is that
    /// of a new segment.
    #[inline(never)]
    pub(super) fn temper(&mut self, residual: Option<T>, ln_likelihoods: &mut [T]) {
        if let Some(residual) = residual.filter(|residual| residual.squared() <= T::MAX.sqrt()) {
            self.readings = T::of(MEMORY).lesser(self.readings + T::ONE);
            let limit = T::of(FARTHEST) * self.variance.greater(T::ONE).sqrt();
            let (residual, share) =
                (residual.lesser(limit).greater(-limit), T::ONE / self.readings);
            self.variance += share * (residual.squared() - self.variance);
            self.covariance += share * (residual * self.trace - self.covariance);
            self.trace = residual + T::of(TRACE_KEPT) * self.trace;
        }
        let power = T::ONE / self.factor();
        let Some((new, older)) = ln_likelihoods.split_last_mut() else { return };
        let least = power * *new - T::of(MOST_EVIDENCE);
        for ln_likelihood in older.iter_mut().filter(|ln| ln.is_finite()) {
            *ln_likelihood = (power * *ln_likelihood).greater(least);
        }
        *new = power * *new - T::of(OCCAM) * (T::ONE - power);
    }
}
