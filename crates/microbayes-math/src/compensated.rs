//! A running sum that does not lose small steps against a large total.

use crate::Real;

/// A sum kept as two floats: the rounded total, and what rounding left out (Kahan 1965).
///
/// ```
/// let mut sum = microbayes_math::Compensated::new(1e8_f32);
/// for _ in 0..1000 {
///     sum.add(1.0); // A plain `f32` would stay at 1e8.
/// }
/// assert_eq!(sum.value(), 100_001_000.0);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias = "Kahan")]
pub struct Compensated<T> {
    /// The total, rounded.
    pub high: T,
    /// The exact total less `high`.
    pub low: T,
}

impl<T: Real> Compensated<T> {
    /// An empty sum.
    pub const ZERO: Self = Self::new(T::ZERO);

    /// A sum that starts at `value`.
    pub const fn new(value: T) -> Self {
        Self { high: value, low: T::ZERO }
    }

    /// The total, rounded.
    #[inline(always)]
    pub fn value(self) -> T {
        self.high
    }

    /// Adds one term.
    #[inline(always)]
    pub fn add(&mut self, term: T) {
        let step = term + self.low;
        let total = self.high + step;
        self.low = step - (total - self.high);
        self.high = total;
    }

    /// Adds another sum, with no loss even if that one is the larger.
    #[inline]
    pub fn merge(&mut self, other: Self) {
        let (mut larger, smaller) =
            if self.high.abs() < other.high.abs() { (other, *self) } else { (*self, other) };
        let lows = larger.low + smaller.low;
        larger.low = T::ZERO;
        larger.add(smaller.high);
        larger.add(lows);
        *self = larger;
    }
}
