//! The kinds of value that can be summed, and their exact products.

use core::fmt::Debug;

use super::number::HAS_SHORT_MULTIPLY;
use crate::Error;

/// A kind of value that [`Sums`](super::Sums) takes: `i16`, an `i32` of 24 bits, or an `f32` that is
/// rounded to a stated step.
pub trait Sample: Copy + Debug + PartialEq + sealed::Whole {}

pub(super) mod sealed {
    use super::{Debug, Error};

    /// A value as a whole number of steps.
    pub trait Whole: Sized {
        /// What a column states of its values: nothing, or a step.
        type Step: Copy + Debug + PartialEq;
        /// A whole number is at most 2 to this power in size.
        const BITS: u32;

        /// The whole number, if it is in range.
        fn whole(self, step: Self::Step) -> Option<i32>;

        /// Why a value has no whole number.
        fn refusal(self) -> Error {
            Error::OutOfRange { what: "a value", must_be: "within 24 bits" }
        }

        /// The base-2 logarithm of a step, if that is a whole number.
        fn power(_: Self::Step) -> Option<i32> {
            Some(0)
        }

        /// The reverse of [`power`](Self::power).
        fn step(power: i8) -> Self::Step;
    }
}

impl Sample for i16 {}
impl Sample for i32 {}
impl Sample for f32 {}

impl sealed::Whole for i16 {
    type Step = ();
    const BITS: u32 = 15;

    #[inline(always)]
    fn whole(self, (): ()) -> Option<i32> {
        Some(self.into())
    }

    fn step(_: i8) {}
}

impl sealed::Whole for i32 {
    type Step = ();
    const BITS: u32 = 23;

    #[inline(always)]
    fn whole(self, (): ()) -> Option<i32> {
        (self << 8 >> 8 == self).then_some(self)
    }

    fn step(_: i8) {}
}

/// Dividing by a power of two is a shift of the mantissa, so no float routine is called.
impl sealed::Whole for f32 {
    type Step = f32;
    const BITS: u32 = 23;

    #[inline(always)]
    fn whole(self, step: f32) -> Option<i32> {
        let bits = self.to_bits();
        // NaN and infinity have the largest exponent, and are refused with what is too large.
        let shift = ((step.to_bits() >> 23) + 30).wrapping_sub(bits << 1 >> 24).cast_signed();
        if shift < 8 {
            return None;
        }
        let half_steps = (bits << 8 | 1 << 31).unbounded_shr(shift.cast_unsigned());
        let (size, sign) = (((half_steps + 1) >> 1).cast_signed(), bits.cast_signed() >> 31);
        Some((size ^ sign) - sign)
    }

    fn refusal(self) -> Error {
        if self.is_finite() {
            Error::OutOfRange { what: "a value", must_be: "under 2^23 of its steps" }
        } else {
            Error::NotFinite { what: "a value" }
        }
    }

    fn power(step: f32) -> Option<i32> {
        (step.to_bits() << 9 == 0).then(|| (step.to_bits() >> 23).cast_signed() - 127)
    }

    fn step(power: i8) -> f32 {
        f32::from_bits((i32::from(power) + 127).cast_unsigned() << 23)
    }
}

/// The product of two whole numbers of this kind.
#[inline(always)]
pub(super) fn product<V: Sample>(a: i32, b: i32) -> i64 {
    match V::BITS {
        ..16 if cfg!(target_arch = "riscv32") || HAS_SHORT_MULTIPLY => a.wrapping_mul(b).into(),
        _ if HAS_SHORT_MULTIPLY => product_of_24_bits(a, b),
        _ => i64::from(a) * i64::from(b),
    }
}

/// Two short multiplications. That of the leading 16 bits is within 2³¹ of the product, so the
/// product's low word tells the rest.
#[inline(always)]
fn product_of_24_bits(a: i32, b: i32) -> i64 {
    let leading = |whole: i32| whole.wrapping_add(128) >> 8;
    let (low, rough) = (a.wrapping_mul(b), leading(a).wrapping_mul(leading(b)));
    let high = rough.wrapping_add(low.wrapping_sub(rough << 16) >> 16) >> 16;
    i64::from(high) << 32 | i64::from(low.cast_unsigned())
}

#[cfg(test)]
mod tests {
    use rand_core::Rng;

    use super::product_of_24_bits;
    use super::sealed::Whole;
    use crate::Pcg32;

    #[test]
    fn a_product_of_24_bits_is_exact_up_to_the_ends_of_the_range() {
        let most = 1 << 23;
        let values = || (0..300).flat_map(|less| [less, -less, most - less, less - most]);
        for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
            assert_eq!(product_of_24_bits(a, b), i64::from(a) * i64::from(b), "{a} x {b}");
        }
    }

    #[test]
    fn a_float_rounds_to_the_nearest_step_or_is_refused() {
        let mut rng = Pcg32::new(1, 1);
        let special = [0.0, -0.0, 0.5, -1.5, 8_388_607.5, 8_388_608.0, f32::INFINITY, f32::NAN];
        let random = core::iter::repeat_with(|| f32::from_bits(rng.next_u32())).take(100_000);
        for value in special.into_iter().chain(random) {
            for step in [-32, -7, 0, 16].map(f32::step) {
                let steps = f64::from(value) / f64::from(step);
                let nearest =
                    (steps.abs() < 8_388_608.0).then(|| (steps + 0.5_f64.copysign(steps)) as i32);
                assert_eq!(value.whole(step), nearest, "{value} in steps of {step}");
            }
        }
    }
}
