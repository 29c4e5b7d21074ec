//! The median of a stream, from a histogram whose bins are spaced as floats are.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A bin holds the floats that agree in all but these last bits. That gives 64 bins to a factor of
/// two, so the median is within 1.6%, and on a long log much closer.
const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - 1 - 6;

/// The counts of some values that are zero or more, by bin.
/// A snapshot's notes hold only the bins that are in use.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "BTreeMap<u32, u64>", into = "BTreeMap<u32, u64>")]
pub(super) struct Histogram(Vec<u64>);

impl Default for Histogram {
    fn default() -> Self {
        Self(vec![0; 1 << (63 - DROPPED_BITS)])
    }
}

impl From<BTreeMap<u32, u64>> for Histogram {
    fn from(bins: BTreeMap<u32, u64>) -> Self {
        let mut histogram = Self::default();
        for (bin, count) in bins {
            histogram.count(bin, count);
        }
        histogram
    }
}

impl From<Histogram> for BTreeMap<u32, u64> {
    fn from(histogram: Histogram) -> Self {
        histogram.in_use().collect()
    }
}

impl Histogram {
    #[inline]
    pub(super) fn add(&mut self, value: f64) {
        self.count((value.to_bits() >> DROPPED_BITS) as u32, 1);
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.in_use().for_each(|(bin, count)| self.count(bin, count));
    }

    #[inline]
    fn count(&mut self, bin: u32, more: u64) {
        if let Some(count) = self.0.get_mut(bin as usize) {
            *count = count.saturating_add(more);
        }
    }

    fn in_use(&self) -> impl Iterator<Item = (u32, u64)> {
        (0..).zip(self.0.iter().copied()).filter(|&(_, count)| count > 0)
    }

    pub(super) fn median(&self) -> Option<f64> {
        let total: f64 = self.in_use().map(|(_, count)| count as f64).sum();
        let lower_middle = ((total - 1.0) / 2.0).floor();
        Some(f64::midpoint(self.at_rank(lower_middle)?, self.at_rank((total / 2.0).floor())?))
    }

    /// The value with `rank` others below it, if those in each bin were evenly spread.
    fn at_rank(&self, mut rank: f64) -> Option<f64> {
        let edge = |bin: u64| f64::from_bits(bin << DROPPED_BITS);
        for (bin, count) in self.in_use().map(|(bin, count)| (u64::from(bin), count as f64)) {
            if rank < count {
                let width = if bin == 0 { 0.0 } else { edge(bin + 1) - edge(bin) };
                return Some(edge(bin) + width * (rank + 0.5) / count);
            }
            rank -= count;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
        let mut histogram = Histogram::default();
        values.into_iter().for_each(|value| histogram.add(value));
        histogram.median()
    }

    #[test]
    fn the_median_is_within_a_bin_at_any_scale() {
        for unit in [1e-200, 1.0, 3e150] {
            let found = median([1.0, 2.0, 4.0, 1e9].map(|value| value * unit)).unwrap();
            assert!((found / (3.0 * unit) - 1.0).abs() < 1.0 / 64.0, "{found}");
        }
        let found = median((0..=10_000).map(f64::from)).unwrap();
        assert!((found - 5000.0).abs() <= 1.0, "{found}");
        assert_eq!((median([0.0, 0.0, 7.0]), median([])), (Some(0.0), None));
    }
}
