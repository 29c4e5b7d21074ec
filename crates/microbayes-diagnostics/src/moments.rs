//! Means and variances that stay accurate at any offset and in any unit.

use crate::Undefined;

/// Independent partial results, which let the compiler use vector instructions.
const LANES: usize = 8;

#[inline(always)]
fn reduce(
    values: &[f64],
    term: impl Fn(f64) -> f64,
    combine: impl Fn(f64, f64) -> f64 + Copy,
) -> f64 {
    let (blocks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for block in blocks {
        for (lane, &value) in lanes.iter_mut().zip(block) {
            *lane = combine(*lane, term(value));
        }
    }
    lanes.into_iter().chain(rest.iter().map(|&value| term(value))).fold(0.0, combine)
}

/// The sum of `term` over `values`.
#[inline(always)]
pub(crate) fn sum_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    reduce(values, term, |a, b| a + b)
}

/// The sample variance of a few values of ordinary size; zero for a single one.
pub(crate) fn variance(values: &[f64]) -> f64 {
    let count = values.len() as f64;
    let mean = sum_of(values, |value| value) / count;
    sum_of(values, |value| (value - mean).powi(2)) / (count - 1.0).max(1.0)
}

/// The centre and spread of all draws, in a unit that keeps their fourth powers in range.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    /// A power of two near the largest magnitude, so that changing to it is exact.
    pub(crate) unit: f64,
    per_unit: f64,
    centre: f64,
    /// The mean squared [`deviation`](Self::deviation).
    pub(crate) mean_square: f64,
}

impl Moments {
    /// Takes chains that are not empty, and refuses a draw that is not finite.
    pub(crate) fn of(chains: &[&[f64]]) -> Result<Self, Undefined> {
        const EXPONENT_BITS: u64 = 0x7ff << 52;
        let larger = |a: f64, b: f64| if b > a { b } else { a };
        let largest = chains.iter().map(|chain| reduce(chain, f64::abs, larger)).fold(0.0, larger);
        let unit = f64::from_bits(largest.to_bits() & EXPONENT_BITS).max(f64::MIN_POSITIVE);
        let per_unit = unit.recip();
        let count = chains.iter().map(|chain| chain.len()).sum::<usize>() as f64;

        // Sums about one of the draws lose nothing to an offset, and are exact for a constant.
        let origin = chains[0][0] * per_unit;
        let excess: f64 = chains.iter().map(|chain| sum_of(chain, |x| x * per_unit - origin)).sum();
        if !excess.is_finite() {
            return Err(first_not_finite(chains));
        }
        let mut moments =
            Self { unit, per_unit, centre: origin + excess / count, mean_square: 0.0 };
        let squares = chains.iter().map(|chain| sum_of(chain, |x| moments.deviation(x).powi(2)));
        moments.mean_square = squares.sum::<f64>() / count;
        Ok(moments)
    }

    pub(crate) fn mean(&self) -> f64 {
        self.centre * self.unit
    }

    /// How far a draw is from the mean, in [`unit`](Self::unit)s.
    #[inline(always)]
    pub(crate) fn deviation(&self, draw: f64) -> f64 {
        draw * self.per_unit - self.centre
    }
}

fn first_not_finite(chains: &[&[f64]]) -> Undefined {
    let found = chains.iter().enumerate().find_map(|(chain, draws)| {
        Some(Undefined::NotFinite { chain, draw: draws.iter().position(|x| !x.is_finite())? })
    });
    found.expect("a sum of finite terms, each below 4 in size, is finite")
}
