//! Credible intervals.

use super::check;
use crate::{Real, Result};

/// The values from `lower` to `upper`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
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

    /// `centre` ± `reach`, moved outward by the rounding in each. It still covers when the reach is
    /// less than the spacing of floats at the centre.
    #[inline]
    pub(super) fn around(centre: T, reach: T) -> Self {
        let reach = reach * (T::ONE + margin());
        Self { lower: (centre - reach).next_down(), upper: (centre + reach).next_up() }
    }
}

/// The relative error that an interval allows for in a quantile.
fn margin<T: Real>() -> T {
    T::of(16.0) * T::EPSILON
}

/// What a central interval that holds `probability` leaves on each side.
#[inline]
pub(super) fn tail_outside<T: Real>(probability: T) -> Result<T> {
    Ok(T::HALF * (T::ONE - check::probability(probability)?))
}
