//! Integer arithmetic with a binary exponent, in which the sums are solved.

use core::ops::{Add, Mul, Neg, Sub};

use microbayes_math::givens::stay_rolled;
use microbayes_math::packed::Element;

use crate::check::require;
use crate::{Real, Result};

/// Whether the chip lacks a 32 × 32 → 64 bit multiplication, as the Cortex-M0 and M0+ do.
pub(super) const HAS_SHORT_MULTIPLY: bool =
    cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));

/// An answer of the integer solve: a 62-bit whole number times a power of two.
///
/// Read it in the fixed point of your choice with [`to_fixed`](Self::to_fixed), which links no float
/// routine, or as a float with [`to_float`](Self::to_float).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Number {
    /// Zero, or from 2⁶¹ to 2⁶² in size.
    mantissa: i64,
    exponent: i32,
}

impl Element for Number {
    /// Its exponent is below any other, so that a sum is never aligned to it.
    const ZERO: Self = Self { mantissa: 0, exponent: -(1 << 24) };
}

impl Number {
    pub(super) const ONE: Self = Self { mantissa: 1 << 61, exponent: -61 };

    /// `whole` × 2^`exponent`.
    #[inline(never)]
    pub(super) fn new(whole: i64, mut exponent: i32) -> Self {
        if whole == 0 {
            return Self::ZERO;
        }
        // Most results need a doubling or two at most, which is cheaper than counting their bits
        // on a chip with no instruction for that.
        if !is_under(whole, 62) {
            return Self { mantissa: whole >> 1, exponent: exponent.wrapping_add(1) };
        }
        let mut mantissa = whole;
        for step in [16, 4, 1] {
            while is_under(mantissa, 62 - step) {
                (mantissa, exponent) = (mantissa << step, exponent.wrapping_sub(step));
            }
        }
        Self { mantissa, exponent }
    }

    /// The nearest whole number to this times 2^`fraction_bits`. With 16, that is Q16.
    ///
    /// # Errors
    /// [`OutOfRange`](crate::Error::OutOfRange) if that is 2⁶¹ or more in size.
    pub fn to_fixed(self, fraction_bits: u8) -> Result<i64> {
        let scaled = self.scaled(fraction_bits.into());
        require(scaled.exponent < 0, "a fixed-point answer", "under 2^61")
            .map(|()| scaled.rounded())
    }

    /// The nearest float, which is infinite or zero outside the range of normal ones.
    #[inline(never)]
    pub fn to_float<T: Real>(self) -> T {
        let (fraction_bits, bias) = if T::BITS == 32 { (23, 127) } else { (52, 1023) };
        let biased = self.exponent.saturating_add(61 + bias).clamp(0, 2 * bias + 1);
        let power = T::from_bits(u64::from(biased.cast_unsigned()) << fraction_bits);
        let size = T::from_u64(self.mantissa.unsigned_abs()) * T::of(1.0 / (1_u64 << 61) as f64);
        if self.mantissa < 0 { -size * power } else { size * power }
    }

    pub(super) fn is_zero(self) -> bool {
        self.mantissa == 0
    }

    /// ⌊log₂⌋ of its size.
    pub(super) fn log2(self) -> i32 {
        self.exponent.wrapping_add(61)
    }

    /// This times `whole`, as a whole number of 2^(the second result). It is within 7 of those.
    #[inline(always)]
    pub(super) fn times_whole(self, whole: i64) -> (i64, i32) {
        (high_product(self.mantissa << 1, whole), self.exponent.wrapping_add(63))
    }

    /// The same for a number.
    #[inline(always)]
    fn times(self, other: Self) -> (i64, i32) {
        let (whole, exponent) = self.times_whole(other.mantissa << 1);
        (whole, exponent.wrapping_add(other.exponent).wrapping_sub(1))
    }

    /// This less Σ aᵢbᵢ. Only the result is normalised, which halves the cost of a term.
    #[inline(never)]
    pub(super) fn less_products(self, a: &[Self], b: &[Self]) -> Self {
        let (mut sum, mut exponent) = (self.mantissa, self.exponent);
        for (a, b) in a.iter().zip(b) {
            stay_rolled();
            let (mut term, power) = a.times(*b);
            let gap = power.wrapping_sub(exponent);
            if gap > 0 {
                (sum, exponent) = (shifted(sum, -gap), exponent.wrapping_add(gap));
            } else {
                term = shifted(term, gap);
            }
            sum = sum.wrapping_sub(term);
            if !is_under(sum, 62) {
                (sum, exponent) = (sum >> 1, exponent.wrapping_add(1));
            }
        }
        Self::new(sum, exponent)
    }

    /// This times 2^`power`.
    #[inline(always)]
    pub(super) fn scaled(self, power: i32) -> Self {
        Self { exponent: self.exponent.wrapping_add(power), ..self }
    }

    /// The whole number at or below this one, which must fit.
    #[inline(always)]
    pub(super) fn floor(self) -> i64 {
        shifted(self.mantissa, self.exponent)
    }

    /// The nearest whole number to this one, which must be under 2⁶¹.
    pub(super) fn rounded(self) -> i64 {
        self.scaled(1).floor().wrapping_add(1) >> 1
    }

    /// 1 over a positive number. A 32-bit division gives 15 bits, and each Newton step doubles them.
    #[inline(never)]
    pub(super) fn recip(self) -> Self {
        let leading = (self.mantissa >> 46) as u32 | 1;
        // The mantissa as a fraction of 2⁶² has a reciprocal from 1 to 2, here in Q61.
        let mut recip = i64::from(u32::MAX / leading) << 45;
        for _ in 0..2 {
            stay_rolled();
            let excess = high_product(self.mantissa << 1, recip).wrapping_sub(1 << 60);
            recip = recip.wrapping_sub(high_product(recip, excess << 4));
        }
        Self::new(recip, (-123_i32).wrapping_sub(self.exponent))
    }

    /// The square root of a number that is not negative, to 30 bits. It is found bit by bit, since
    /// `isqrt` would link a table and a 64-bit division.
    #[inline(never)]
    pub(super) fn sqrt(self) -> Self {
        let (mut rest, mut root) = (self.mantissa.cast_unsigned() << (self.exponent & 1), 0);
        let mut bit = 1_u64 << 62;
        while bit != 0 {
            stay_rolled();
            let trial = root | bit;
            root >>= 1;
            if rest >= trial {
                (rest, root) = (rest - trial, root | bit);
            }
            bit >>= 2;
        }
        Self::new(root.cast_signed(), self.exponent >> 1)
    }
}

impl From<u32> for Number {
    fn from(whole: u32) -> Self {
        Self::new(whole.into(), 0)
    }
}

impl Add for Number {
    type Output = Self;

    #[inline(never)]
    fn add(self, other: Self) -> Self {
        let (large, small) =
            if self.exponent < other.exponent { (other, self) } else { (self, other) };
        let aligned = shifted(small.mantissa, small.exponent.wrapping_sub(large.exponent));
        Self::new(large.mantissa.wrapping_add(aligned), large.exponent)
    }
}

impl Neg for Number {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        if self.mantissa == -(1 << 62) {
            return Self { mantissa: 1 << 61, ..self }.scaled(1);
        }
        Self { mantissa: self.mantissa.wrapping_neg(), ..self }
    }
}

impl Sub for Number {
    type Output = Self;

    #[inline(never)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Number {
    type Output = Self;

    #[inline(never)]
    fn mul(self, other: Self) -> Self {
        let (whole, exponent) = self.times(other);
        Self::new(whole, exponent)
    }
}

/// Whether `whole` takes at most this many `bits` without its sign, for 32 or more.
#[inline(always)]
fn is_under(whole: i64, bits: i32) -> bool {
    matches!((whole >> bits) as i32, -1 | 0)
}

/// `whole` × 2^`power`, rounded down.
#[inline(never)]
pub(super) fn shifted(whole: i64, power: i32) -> i64 {
    if power < 0 { whole >> power.unsigned_abs().min(63) } else { whole << (power & 63) }
}

/// ab/2⁶⁴, less under 7. Of the 16 products of 16-bit parts, it leaves out the 6 smallest.
#[inline(never)]
pub(super) fn high_product(a: i64, b: i64) -> i64 {
    let cross = |high: i32, low: u32| {
        let middle = ((high >> 16) * (low & 0xffff).cast_signed()) >> 16;
        let other_middle = ((high.cast_unsigned() & 0xffff) * (low >> 16)) >> 16;
        i64::from((high >> 16) * (low >> 16).cast_signed() + middle + other_middle.cast_signed())
    };
    let (a_high, b_high) = ((a >> 32) as i32, (b >> 32) as i32);
    wide_product(a_high, b_high) + cross(a_high, b as u32) + cross(b_high, a as u32)
}

/// `sum` - `a` × `b`, wrapped. The compiler's own routine takes twice as long on a Cortex-M0.
#[inline(never)]
pub(super) fn less_product(sum: i64, a: i64, b: i32) -> i64 {
    let low = a as i32;
    let high = (a.wrapping_sub(low.into()) >> 32) as i32;
    sum.wrapping_sub(wide_product(low, b)).wrapping_sub(i64::from(high.wrapping_mul(b)) << 32)
}

#[inline(always)]
fn wide_product(a: i32, b: i32) -> i64 {
    if HAS_SHORT_MULTIPLY { product_by_halves(a, b) } else { i64::from(a) * i64::from(b) }
}

/// Four short multiplications, where the compiler would call a routine for 64 × 64 bits.
#[inline(always)]
fn product_by_halves(a: i32, b: i32) -> i64 {
    let ((a_high, a_low), (b_high, b_low)) = ((a >> 16, a & 0xffff), (b >> 16, b & 0xffff));
    let first =
        a_high * b_low + ((a_low.cast_unsigned() * b_low.cast_unsigned()) >> 16).cast_signed();
    let second = a_low * b_high + (first & 0xffff);
    let high = a_high * b_high + (first >> 16) + (second >> 16);
    i64::from(high) << 32 | i64::from(a.wrapping_mul(b).cast_unsigned())
}

#[cfg(test)]
mod tests {
    use rand_core::Rng;

    use super::{Element, Number, high_product, product_by_halves};
    use crate::Pcg32;

    #[test]
    fn a_product_by_halves_is_the_product() {
        let edges = [i32::MIN, -65_537, -65_536, -1, 0, 1, 65_535, 65_536, i32::MAX];
        let mut rng = Pcg32::new(1, 1);
        let values = || edges.into_iter();
        let random = core::iter::repeat_with(|| rng.next_u32().cast_signed()).take(10_000);
        for a in values().chain(random) {
            for b in values().chain([a.rotate_left(11)]) {
                assert_eq!(product_by_halves(a, b), i64::from(a) * i64::from(b));
            }
        }
    }

    #[test]
    fn a_high_product_is_less_than_7_short() {
        let edges = [i64::MIN, i64::MIN + 0xffff_ffff, -1, 0, 1, i64::MAX];
        let mut rng = Pcg32::new(3, 1);
        let random = core::iter::repeat_with(|| rng.next_u64().cast_signed()).take(10_000);
        for a in edges.into_iter().chain(random) {
            for b in edges.into_iter().chain([a.rotate_left(23)]) {
                let short = i128::from(a) * i128::from(b) - (i128::from(high_product(a, b)) << 64);
                assert!((0..7 << 64).contains(&short), "{a} x {b}");
            }
        }
    }

    #[test]
    fn arithmetic_agrees_with_wider_integers() {
        let mut rng = Pcg32::new(2, 1);
        for turn in 0..10_000 {
            let [a, b] =
                [turn % 61, turn % 59].map(|cut| rng.next_u64().cast_signed() >> (3 + cut));
            let [x, y] = [a, b].map(|whole| Number::new(whole, 0));
            assert_eq!(((x + y).floor(), (x - y).floor()), (a + b, a - b));
            let rest = x.less_products(&[y, x], &[Number::from(2), -Number::ONE]);
            assert!((rest.floor() - 2 * (a - b)).abs() <= 1 + (a.abs().max(b.abs()) >> 54));
            let (exact, product) = (i128::from(a) * i128::from(b), x * y);
            if exact != 0 {
                let aligned = match product.exponent {
                    power @ 0.. => exact >> power,
                    power => exact << -power,
                };
                // A product's error of 7 may be doubled twice.
                assert!((aligned - i128::from(product.mantissa)).abs() <= 28, "{a} x {b}");
                let size = Number::new(a.abs(), 0);
                assert!((size * size.recip() - Number::ONE).log2() <= -56, "1/{a}");
                assert!((size.sqrt() * size.sqrt() - size).log2() <= size.log2() - 28, "root {a}");
            }
        }
    }

    #[test]
    fn answers_round_to_the_nearest_and_say_when_they_do_not_fit() {
        let third = Number::from(3).recip();
        assert_eq!((third.to_fixed(4), (-third).to_fixed(5)), (Ok(5), Ok(-11)));
        assert_eq!((third.to_float::<f32>(), (-third).to_float::<f64>()), (1.0 / 3.0, -1.0 / 3.0));
        assert!(Number::ONE.to_fixed(60) == Ok(1 << 60) && Number::ONE.to_fixed(61).is_err());
        assert_eq!((Number::ZERO.to_fixed(255), Number::ZERO.to_float::<f32>()), (Ok(0), 0.0));
        assert_eq!(Number::ONE.scaled(128).to_float::<f32>(), f32::INFINITY);
    }
}
