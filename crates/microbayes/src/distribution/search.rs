//! Quantiles by search, for distributions whose tails have no inverse of their own.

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

    /// The value as a float.
    fn to_real<T: Real>(self) -> T;

    /// The first value that is about as large as `real`.
    fn from_real<T: Real>(real: T) -> Self;
}

impl Ordinal for bool {
    const IS_ROUNDED: bool = false;

    fn rank(self) -> u64 {
        self.into()
    }

    fn from_rank(rank: u64) -> Self {
        rank > 0
    }

    fn to_real<T: Real>(self) -> T {
        T::from_u32(self.into())
    }

    fn from_real<T: Real>(real: T) -> Self {
        real > T::ZERO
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

    fn to_real<T: Real>(self) -> T {
        T::from_u32(self)
    }

    fn from_real<T: Real>(real: T) -> Self {
        Self::from_rank((real + T::ONE).to_u64())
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

            fn to_real<T: Real>(self) -> T {
                T::of(self.to_f64())
            }

            fn from_real<T: Real>(real: T) -> Self {
                Self::of(real.to_f64())
            }
        }
    )*};
}

rank_floats!(f32, f64);

/// Whether a point with `tails` is at or past `target`, judged by the tail that has the digits.
pub(super) fn reaches<T: Real>(tails: Tails<T>, target: Tails<T>) -> bool {
    if target.lower <= T::HALF { tails.lower >= target.lower } else { tails.upper <= target.upper }
}

/// After this many guesses a search only bisects, which bounds it.
const MOST_GUESSES: u32 = 12;

/// A guess at the value that has each normal score: `value` at `score`, and `slope` from there.
#[derive(Clone, Copy)]
pub(super) struct Secant<T> {
    value: T,
    score: T,
    slope: T,
}

impl<T: Real> Secant<T> {
    /// The exact line for a normal distribution.
    pub(super) fn normal(mean: T, sd: T) -> Self {
        Self { value: mean, score: T::ZERO, slope: sd }
    }

    /// The secant to a new point. It keeps its slope where rounding would decide the new one.
    fn through(self, value: T, score: T) -> Self {
        let (rise, run) = (value - self.value, score - self.score);
        let is_sound = run.squared() > T::EPSILON && (rise / run).is_positive_finite();
        Self { value, score, slope: if is_sound { rise / run } else { self.slope } }
    }
}

/// The first rank from `low` to `high` that reaches `target`, or `high` if none before it does.
/// For a float, it is any whose tails are the target's to within their rounding.
///
/// Against the normal score of their tails the values are nearly a line, so secants take a few
/// steps where bisection would take dozens.
pub(super) fn find<T: Real, V: Ordinal>(
    tails_at: &dyn Fn(V) -> Tails<T>,
    target: Tails<T>,
    (mut low, mut high): (u64, u64),
    mut secant: Secant<T>,
) -> u64 {
    let wanted = target.normal_score();
    let mut guesses = 0..MOST_GUESSES;
    while low < high {
        let guess = secant.value + secant.slope * (wanted - secant.score);
        let guessed = V::from_real(guess).rank();
        let is_usable = guess.is_finite() && (low.saturating_sub(1)..=high).contains(&guessed);
        let rank = if is_usable && guesses.next().is_some() {
            guessed.max(low).min(high - 1)
        } else {
            low + (high - low) / 2
        };
        let value = V::from_rank(rank);
        let tails = tails_at(value);
        secant = secant.through(value.to_real(), tails.normal_score());
        if V::IS_ROUNDED && (secant.score - wanted).abs() <= T::EPSILON * (T::ONE + wanted.abs()) {
            return rank;
        } else if reaches(tails, target) {
            high = rank;
        } else {
            low = rank + 1;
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
    let (mean, sd) = (distribution.mean(), distribution.sd());
    let reach = |tail: T| sd / tail.sqrt() + T::of(8.0) * T::EPSILON * mean + T::ONE;
    let too_many = u64::from(u32::MAX) + 1;
    let ends = [mean - reach(target.lower), mean + reach(target.upper)];
    let [low, high] = ends.map(|end| end.to_u64().min(too_many));
    // The continuity correction: a count stands for the normal curve up to half a step above it.
    let secant = Secant::normal(mean - T::HALF, sd);
    let rank = find(&|count| distribution.tails(count), target, (low, high), secant);
    rank.try_into().map_err(|_| Error::Overflow)
}

/// The central interval of counts. It holds at least `probability`.
pub(super) fn counts<T: Real>(
    distribution: &(impl Quantiles<T, Value = u32> + Moments<T, Moment = T>),
    probability: T,
) -> Result<Interval<u32>> {
    let [lower, upper] = central_tails(probability)?;
    Ok(Interval { lower: count(distribution, lower)?, upper: count(distribution, upper)? })
}

#[cfg(test)]
mod tests {

    use core::cell::Cell;

    use super::*;

    #[test]
    fn floats_are_ranked_in_order_with_no_gaps() {
        for x in [f32::NEG_INFINITY, -1.0, -f32::from_bits(1), 0.0, 1.0, f32::MAX] {
            assert_eq!(x.next_up().rank(), x.rank() + 1);
            assert_eq!(f32::from_rank(x.rank()), x);
        }
    }

    #[test]
    fn a_search_finds_the_first_count_in_bounded_steps_from_any_guess() {
        for (mean, sd) in [(500.0, 290.0), (-1e9, 1e-9), (f64::NAN, 1.0)] {
            let calls = Cell::new(0);
            let uniform = |count: u32| {
                calls.set(calls.get() + 1);
                Tails::from_lower(f64::from(count + 1) / 1024.0)
            };
            let found =
                find(&uniform, Tails::from_lower(0.25), (0, 1023), Secant::normal(mean, sd));
            assert_eq!(found, 255);
            assert!(calls.get() <= MOST_GUESSES + 10);
        }
    }
}
