//! A number kept as two floats, so that it holds a large offset and small steps at once.

use crate::Real;
use crate::packed::Element;

/// The number `hi + lo`. Steps are added to `lo`, which [`fold`](Self::fold) keeps small.
///
/// Unlike a [`Compensated`](crate::Compensated) sum, a step costs one addition, and `hi` alone is
/// not the value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pair<T> {
    /// The part that stays as it is between folds.
    pub hi: T,
    /// The part that moves.
    pub lo: T,
}

impl<T: Real> Element for Pair<T> {
    const ZERO: Self = Self::new(T::ZERO);
}

impl<T: Real> Pair<T> {
    /// `value`, all in `hi`.
    pub const fn new(value: T) -> Self {
        Self { hi: value, lo: T::ZERO }
    }

    /// The number, rounded to one float.
    #[inline(always)]
    pub fn value(self) -> T {
        self.hi + self.lo
    }

    /// Moves into `hi` all of `lo` that it can hold.
    #[inline(always)]
    pub fn fold(&mut self) {
        let sum = self.value();
        self.lo += self.hi - sum;
        self.hi = sum;
    }

    /// Takes away the share `lost` of the number. A factor near 1 would be rounded; this is not.
    #[inline(always)]
    pub fn shrink(&mut self, lost: T) {
        self.lo = self.lo.less_product(lost, self.value());
    }

    /// `from` less this many `times` the number. If `hi` is an offset in `from`, it comes out exactly.
    #[inline(always)]
    pub fn take_from(self, from: T, times: T) -> T {
        from.less_product(times, self.hi).less_product(times, self.lo)
    }

    /// Adds `a` × `b` in twice the float's precision: the rounding of the product (Dekker 1971)
    /// and of the sum (Knuth's two-sum) both go to `lo`.
    #[inline(always)]
    pub fn add_product(&mut self, a: Self, b: Self) {
        let (product, [a1, a2], [b1, b2]) = (a.hi.times(b.hi), halves(a.hi), halves(b.hi));
        let product_error = (-product)
            .plus_product(a1, b1)
            .plus_product(a1, b2)
            .plus_product(a2, b1)
            .plus_product(a2, b2);
        let sum = self.hi + product;
        let added = sum - self.hi;
        let sum_error = (self.hi - (sum - added)) + (product - added);
        self.lo += (sum_error + product_error).plus_product(a.lo, b.hi).plus_product(a.hi, b.lo);
        self.hi = sum;
    }
}

/// A float's leading digits and the rest. The product of any two such halves is exact.
#[inline(always)]
fn halves<T: Real>(value: T) -> [T; 2] {
    let trailing_bits = if T::BITS == 32 { 12 } else { 27 };
    let leading = T::from_bits(value.to_bits() >> trailing_bits << trailing_bits);
    [leading, value - leading]
}

#[cfg(test)]
mod tests {
    use super::Pair;

    fn exact(pair: Pair<f32>) -> f64 {
        f64::from(pair.hi) + f64::from(pair.lo)
    }

    #[test]
    fn steps_far_below_the_last_place_add_up() {
        let mut sum = Pair::new(1e8_f32);
        for _ in 0..100_000 {
            sum.lo += 0.125;
            sum.fold();
        }
        assert_eq!(exact(sum), 1e8 + 12_500.0);
    }

    #[test]
    fn a_product_that_cancels_the_sum_keeps_its_digits() {
        let (a, b) = (101_325.3_f32, -0.020_000_1_f32);
        let mut sum = Pair::new(2026.5_f32);
        sum.add_product(Pair::new(a), Pair::new(b));
        // The product of two `f32`s is exact in `f64`. Plain `f32` is 1e-4 off.
        assert!((exact(sum) - (2026.5 + f64::from(a) * f64::from(b))).abs() < 1e-10);
    }
}
