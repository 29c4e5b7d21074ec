//! Quantiles by bisection, for distributions whose tails have no inverse of their own.

use super::{Interval, Moments, Quantiles, Tails, central_tails};
use crate::{Error, Real, Result};

/// A scalar whose values can be numbered in order, so that bisection ends within 64 steps.
pub trait Ordinal: Copy {
    /// Whether the values stand for a continuum, so that an interval must round outward.
    const IS_ROUNDED: bool;

    /// The value's place in the order.
    fn rank(self) -> u64;

    /// The value at this place.
    fn from_rank(rank: u64) -> Self;
}

impl Ordinal for bool {
    const IS_ROUNDED: bool = false;

    fn rank(self) -> u64 {
        self.into()
    }

    fn from_rank(rank: u64) -> Self {
        rank > 0
    }
}

impl Ordinal for u32 {
    const IS_ROUNDED: bool = false;

    fn rank(self) -> u64 {
        self.into()
    }

    fn from_rank(rank: u64) -> Self {
        rank.try_into().unwrap_or(Self::MAX)
    }
}

macro_rules! rank_floats {
    ($($float:ty),*) => {$(
        impl Ordinal for $float {
            const IS_ROUNDED: bool = true;

            fn rank(self) -> u64 {
                let (zero, steps) = (Real::to_bits(Self::INFINITY), Real::to_bits(self.abs()));
                if self < 0.0 { zero.saturating_sub(steps) } else { zero + steps }
            }

            fn from_rank(rank: u64) -> Self {
                let zero = Real::to_bits(Self::INFINITY);
                let size = <Self as Real>::from_bits(rank.abs_diff(zero));
                if rank < zero { -size } else { size }
            }
        }
    )*};
}

rank_floats!(f32, f64);

/// Whether a point with `tails` is at or past `target`, judged by the tail that has the digits.
pub(super) fn reaches<T: Real>(tails: Tails<T>, target: Tails<T>) -> bool {
    if target.lower <= T::HALF { tails.lower >= target.lower } else { tails.upper <= target.upper }
}

/// The first rank from `low` to `high` that reaches `target`, or `high` if none before it does.
pub(crate) fn bisect<T: Real, V: Ordinal>(
    distribution: &impl Quantiles<T, Value = V>,
    target: Tails<T>,
    (mut low, mut high): (u64, u64),
) -> u64 {
    while low < high {
        let middle = low + (high - low) / 2;
        if reaches(distribution.tails(V::from_rank(middle)), target) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    high
}

/// The smallest count that reaches `target`.
pub(super) fn count<T: Real>(
    distribution: &(impl Quantiles<T, Value = u32> + Moments<T, Moment = T>),
    target: Tails<T>,
) -> Result<u32> {
    // By Chebyshev's inequality a tail of p lies within sd / √p of the mean.
    let mean = distribution.mean();
    let reach = |tail: T| distribution.sd() / tail.sqrt() + T::of(8.0) * T::EPSILON * mean + T::ONE;
    let too_many = u64::from(u32::MAX) + 1;
    let ends = [mean - reach(target.lower), mean + reach(target.upper)];
    let [low, high] = ends.map(|end| end.to_u64().min(too_many));
    bisect(distribution, target, (low, high)).try_into().map_err(|_| Error::Overflow)
}

/// The central interval of counts. It holds at least `probability`.
pub(super) fn counts<T: Real>(
    distribution: &(impl Quantiles<T, Value = u32> + Moments<T, Moment = T>),
    probability: T,
) -> Result<Interval<u32>> {
    let [lower, upper] = central_tails(probability)?;
    Ok(Interval { lower: count(distribution, lower)?, upper: count(distribution, upper)? })
}
