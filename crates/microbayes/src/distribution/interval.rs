//! Credible intervals.

use super::Tails;
use crate::{Real, Result, check};

/// The values from `lower` to `upper`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias = "credible interval", alias = "error bar")]
pub struct Interval<V> {
    /// The smallest value inside.
    pub lower: V,
    /// The largest value inside.
    pub upper: V,
}

impl<V: PartialOrd + Copy> Interval<V> {
    /// Whether `value` is inside.
    pub fn contains(&self, value: V) -> bool {
        self.lower <= value && value <= self.upper
    }
}

impl<T: Real> Interval<T> {
    /// The distance from end to end.
    pub fn width(&self) -> T {
        self.upper - self.lower
    }

    /// `centre` ± `half_width`, moved outward by the rounding in each. It still covers when that is
    /// less than the spacing of floats at the centre.
    #[inline]
    pub(super) fn around(centre: T, half_width: T) -> Self {
        let half_width = half_width * (T::ONE + T::of(16.0) * T::EPSILON);
        Self { lower: (centre - half_width).next_down(), upper: (centre + half_width).next_up() }
    }

    /// The central interval of a positive quantity that has this `inverse`, moved outward.
    pub(super) fn positive(probability: T, inverse: impl Fn(Tails<T>) -> T) -> Result<Self> {
        let [lower, upper] = central_tails(probability)?.map(inverse);
        let slack = T::of(4.0) * T::EPSILON;
        Ok(Self {
            lower: if lower < T::MIN_POSITIVE {
                T::ZERO
            } else {
                lower.lesser(T::MAX) * (T::ONE - slack)
            },
            upper: upper.greater(T::MIN_POSITIVE) * (T::ONE + slack),
        })
    }
}

/// What a central interval that holds `probability` leaves on each side.
#[inline]
pub(super) fn tail_outside<T: Real>(probability: T) -> Result<T> {
    Ok(T::HALF * (T::ONE - check::probability(probability)?))
}

/// The tails at the two ends of that interval.
pub(super) fn central_tails<T: Real>(probability: T) -> Result<[Tails<T>; 2]> {
    let tails = Tails::from_lower(tail_outside(probability)?);
    Ok([tails, tails.swapped()])
}

/// The tails at a quantile.
pub(super) fn quantile_tails<T: Real>(probability: T) -> Result<Tails<T>> {
    check::probability(probability).map(Tails::from_lower)
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn an_interval_narrower_than_the_floats_still_has_a_float_on_each_side() {
        let Interval { lower, upper } = Interval::around(1e8_f32, 1e-3);
        assert_eq!([lower, upper], [1e8 - 8.0, 1e8 + 8.0]);
    }

    #[test]
    fn a_positive_interval_that_underflows_starts_at_zero_and_is_not_empty() {
        let interval = Interval::positive(0.95_f32, |_| 1e-42).unwrap();
        assert!(interval.lower == 0.0 && interval.upper >= f32::MIN_POSITIVE);
    }
}
