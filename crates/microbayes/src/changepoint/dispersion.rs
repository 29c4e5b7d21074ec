//! How much more the readings vary than their model allows, for counts that clump, faults that come
//! in bursts, and a regression's correlated noise.
//!
//! The dispersion φ is the long-run variance of the most probable segment's residuals, each in units
//! of its own predicted sd. As in quasi-likelihood (Wedderburn 1974), log likelihoods are divided by
//! it, so that φ readings count as one.

use crate::Real;
use crate::robust::long_run::{ShortRun, TRACE_KEPT};

/// The residuals in memory. A real change adds a few large ones, which must not last.
const MEMORY: f64 = 500.0;
/// A residual counts as at most this many of the sds so far, since it may be a real change.
const FARTHEST: f64 = 5.0;
/// The highest correlation of one residual with the next that is allowed for.
const MOST_CORRELATION: f64 = 0.98;
/// About what a new segment's free parameters cost it, in nats. Dividing by φ would lose that guard.
const OCCAM: f64 = 3.0;
/// One reading speaks for a new segment by at most this many nats, so that a long tail is no change.
const MOST_EVIDENCE: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Dispersion<T>(pub(super) ShortRun<T>);

impl<T: Real> Dispersion<T> {
    pub(super) const NONE: Self = Self(ShortRun::NONE);

    /// φ, which is at least 1.
    pub(super) fn factor(&self) -> T {
        // Noise whose correlation falls as ρᵏ has this ratio at ρ / (1 - ρ TRACE_KEPT).
        let variance = self.0.variance.greater(T::ONE);
        let ratio = T::ZERO.greater(self.0.covariance / variance);
        let correlation = ratio / (T::ONE + T::of(TRACE_KEPT) * ratio);
        let correlation = T::of(MOST_CORRELATION).lesser(correlation);
        variance * (T::ONE + correlation) / (T::ONE - correlation)
    }

    /// Takes in a `residual`, and tempers its reading's log likelihoods, of which the last is that
    /// of a new segment.
    #[inline(never)]
    pub(super) fn temper(&mut self, residual: Option<T>, ln_likelihoods: &mut [T]) {
        if let Some(residual) = residual.filter(|residual| residual.squared() <= T::MAX.sqrt()) {
            let residuals = &mut self.0;
            residuals.readings = T::of(MEMORY).lesser(residuals.readings + T::ONE);
            let limit = T::of(FARTHEST) * residuals.variance.greater(T::ONE).sqrt();
            let residual = residual.lesser(limit).greater(-limit);
            residuals.follow(residual, residual.squared(), T::ONE / residuals.readings);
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
