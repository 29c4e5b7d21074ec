//! Each column's centre, spread and resolution, so that no start or variance floor depends on
//! units.

use std::f64::consts::{E, TAU};

use crate::ColumnFault;

/// The limits of a floor, against the column's variance. Below the first, covariances would be
/// too ill-conditioned to factor. The second keeps the floor under a rare flag's own variance.
const FLOOR_LIMITS: (f64, f64) = (1e-12, 0.5);

/// The sds whose squares a float holds, with room for the floor.
const SD_LIMITS: (f64, f64) = (1e-140, 1e140);

/// The most quantiles that a column's entropy is estimated from.
const QUANTILES: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    pub(super) centre: f64,
    pub(super) sd: f64,
    /// The standardised variance of rounding to the column's smallest step: step² / 12.
    pub(super) floor: f64,
    /// The sd over that of a Gaussian with the same entropy: 1 for a Gaussian column, and more
    /// for one that falls into separate clusters.
    pub(super) non_gaussianity: f64,
}

impl Scale {
    /// From at least two finite values, each with its share of the total weight.
    pub(super) fn of(cells: impl Iterator<Item = (f64, f64)> + Clone) -> Result<Self, ColumnFault> {
        let mut sorted: Vec<f64> = cells.clone().map(|(value, _)| value).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0);
        let step = gaps.min_by(f64::total_cmp).ok_or(ColumnFault::Constant)?;

        let median = sorted[sorted.len() / 2];
        let centre = median + cells.clone().map(|(x, share)| share * (x - median)).sum::<f64>();
        let sd = cells.map(|(x, share)| share * (x - centre).powi(2)).sum::<f64>().sqrt();
        if !(sd > SD_LIMITS.0 && sd < SD_LIMITS.1) {
            return Err(ColumnFault::Unrepresentable);
        }
        let floor = ((step / sd).powi(2) / 12.0).clamp(FLOOR_LIMITS.0, FLOOR_LIMITS.1);
        let entropy = entropy(&sorted, sd * (12.0 * floor).sqrt());
        let non_gaussianity = (sd * (TAU * E).sqrt() / entropy.exp()).max(1.0);
        Ok(Self { centre, sd, floor, non_gaussianity })
    }

    pub(super) fn standardise(&self, value: f64) -> f64 {
        (value - self.centre) / self.sd
    }
}

/// The entropy of a histogram whose bins hold equal shares, and no density above 1 / `step`.
fn entropy(sorted: &[f64], step: f64) -> f64 {
    let bins = sorted.len().isqrt().min(QUANTILES);
    let edge = |bin: usize| sorted[bin * (sorted.len() - 1) / bins];
    let ln_width = |bin| ((edge(bin + 1) - edge(bin)) * bins as f64).max(step).ln();
    (0..bins).map(ln_width).sum::<f64>() / bins as f64
}
