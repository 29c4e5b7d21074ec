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

/// A column with more values than this is a measurement, whatever its histogram.
const MOST_SET_POINTS: usize = 8;

/// A value with a smaller share of the rows is a flicker of the last digit, or a rare flag.
const RARE_SHARE: f64 = 0.05;

/// The resolution of set points, as a share of the smallest gap between them.
const SET_POINT: f64 = 1.0 / 32.0;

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
        let gap = gaps.min_by(f64::total_cmp).ok_or(ColumnFault::Constant)?;
        let step = if are_set_points(&sorted, cells.clone(), gap) { gap * SET_POINT } else { gap };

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

/// Whether a column holds a few levels exactly, such as a heater's 0 and 1,500 W. The smallest `gap`
/// is then the distance between two states, and says nothing of the sensor's resolution.
///
/// Rounded noise and counts show themselves by a tail: a rare value next to another, or three
/// values in a row of which an outer one has under half the rows of the middle one.
fn are_set_points(sorted: &[f64], cells: impl Iterator<Item = (f64, f64)>, gap: f64) -> bool {
    let values = sorted.chunk_by(|a, b| a == b).map(|equal| (equal[0], 0.0));
    let mut levels: Vec<(f64, f64)> = values.take(MOST_SET_POINTS + 1).collect();
    if levels.len() > MOST_SET_POINTS || sorted.len() < 4 * levels.len() {
        return false;
    }
    for (value, share) in cells {
        let place = levels.partition_point(|level| level.0 < value);
        levels[place].1 += share;
    }
    let mut neighbours = levels.chunk_by(|a, b| b.0 - a.0 < 1.5 * gap);
    !neighbours.any(|run| {
        let has_rare = run.array_windows().any(|[a, b]| a.1.min(b.1) < RARE_SHARE);
        has_rare || run.array_windows().any(|[a, b, c]| 2.0 * a.1.min(c.1) < b.1)
    })
}

/// The entropy of a histogram whose bins hold equal shares, and no density above 1 / `step`.
fn entropy(sorted: &[f64], step: f64) -> f64 {
    let bins = sorted.len().isqrt().min(QUANTILES);
    let edge = |bin: usize| sorted[bin * (sorted.len() - 1) / bins];
    let ln_width = |bin| ((edge(bin + 1) - edge(bin)) * bins as f64).max(step).ln();
    (0..bins).map(ln_width).sum::<f64>() / bins as f64
}
