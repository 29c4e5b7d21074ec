//! `f32` and `f64` behind one trait, with the same bits on every target.
//!
//! Every call into `libm` is here. The platform's own maths library is never used: it differs
//! from chip to chip in the last bit.

mod soft;
mod wide;

use core::fmt::{Display, LowerExp};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use libm::Libm;

use crate::packed::Element;

const IS_CHIP: bool = cfg!(target_os = "none");

/// Only ARMv6-M lacks atomics, and it never has an FPU.
const IS_CORTEX_M0: bool = cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));

#[inline(always)]
fn single<T: Real>(value: T) -> f32 {
    f32::from_bits(value.to_bits() as u32)
}

/// The one list of `libm`'s one-argument functions. It declares them in [`Real`], implements them,
/// or exports them as free functions.
macro_rules! functions {
    (declare $($name:ident $libm:ident $doc:literal,)+) => {
        $(#[doc = $doc] #[must_use] fn $name(self) -> Self;)*
    };
    (implement $($name:ident $libm:ident $doc:literal,)+) => {
        $(#[inline] fn $name(self) -> Self { Libm::<Self>::$libm(self) })*
    };
    (export $($name:ident $libm:ident $doc:literal,)+) => {
        $(#[doc = $doc] #[inline(always)] pub fn $name<T: Real>(x: T) -> T { x.$name() })*
    };
    ($action:ident) => {
        functions! { $action
            ln log "The natural logarithm.",
            ln_1p log1p "ln(1 + x), accurate near zero.",
            log10 log10 "The logarithm to base 10.",
            log2 log2 "The logarithm to base 2.",
            exp exp "eˣ.",
            exp_m1 expm1 "eˣ - 1, accurate near zero.",
            sin sin "The sine of an angle in radians.",
            cos cos "The cosine of an angle in radians.",
            tan tan "The tangent of an angle in radians.",
            asin asin "The arcsine, in radians.",
            acos acos "The arccosine, in radians.",
            atan atan "The arctangent, in radians.",
            tanh tanh "The hyperbolic tangent.",
            cbrt cbrt "The cube root.",
            floor floor "The largest whole number that is not above this one.",
            round round "The nearest whole number; halves go away from zero.",
            erf erf "The error function.",
            erfc erfc "1 - erf(x), accurate in the tail.",
            ln_gamma lgamma "ln |Γ(x)|.",
        }
    };
}

pub(crate) use functions;

/// A float that the estimators can run in: `f32` or `f64`.
///
/// Its methods are for generic code. On a plain `f32`, `x.exp()` becomes the platform's function
/// wherever `std` is linked, even with this trait in scope. Call [`math::exp`](crate::math::exp).
pub trait Real:
    sealed::Sealed
    + Element
    + Default
    + Display
    + LowerExp
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
    /// The width in bits: 32 or 64.
    const BITS: u32;
    /// 1.
    const ONE: Self;
    /// 2.
    const TWO: Self;
    /// ½.
    const HALF: Self;
    /// π.
    const PI: Self;
    /// The distance from 1 to the next larger float.
    const EPSILON: Self;
    /// The smallest positive float with full precision.
    const MIN_POSITIVE: Self;
    /// The largest finite float.
    const MAX: Self;
    /// +∞.
    const INFINITY: Self;

    /// The nearest float. With a literal, as in `T::of(0.25)`, the compiler converts it.
    fn of(value: f64) -> Self;
    /// The nearest float.
    fn from_u32(value: u32) -> Self;
    /// The nearest float.
    fn from_i32(value: i32) -> Self;
    /// The nearest float.
    fn from_u64(value: u64) -> Self;
    /// The float with the low [`BITS`](Self::BITS) of these bits.
    fn from_bits(bits: u64) -> Self;
    /// The same value, exactly.
    fn to_f64(self) -> f64;
    /// Rounded toward zero, and saturated.
    fn to_i32(self) -> i32;
    /// Rounded toward zero, and saturated.
    fn to_u64(self) -> u64;
    /// The bits, in the low [`BITS`](Self::BITS).
    fn to_bits(self) -> u64;

    /// Neither infinite nor NaN.
    fn is_finite(self) -> bool;
    /// Not a number.
    fn is_nan(self) -> bool;
    /// The magnitude.
    #[must_use]
    fn abs(self) -> Self;
    /// The next float toward +∞.
    #[must_use]
    fn next_up(self) -> Self;
    /// The next float toward -∞.
    #[must_use]
    fn next_down(self) -> Self;
    /// The square root, correctly rounded.
    #[must_use]
    fn sqrt(self) -> Self;
    /// This number to the power `exponent`.
    #[must_use]
    fn powf(self, exponent: Self) -> Self;
    /// The angle of the point (`x`, `self`) in radians, from -π to π.
    #[must_use]
    fn atan2(self, x: Self) -> Self;

    functions!(declare);

    /// `self * other`, to the bit. For hot loops: a Cortex-M0 needs a third fewer instructions.
    #[inline(always)]
    #[must_use]
    fn times(self, other: Self) -> Self {
        if IS_CORTEX_M0 && Self::BITS == 32 {
            return Self::from_bits(soft::product(single(self), single(other)).to_bits().into());
        }
        self * other
    }

    /// `self + a * b`, to the bit, so not fused. Cheaper as [`times`](Self::times) is.
    #[inline(always)]
    #[must_use]
    fn plus_product(self, a: Self, b: Self) -> Self {
        if IS_CORTEX_M0 && Self::BITS == 32 {
            let sum = soft::plus_product(single(self), single(a), single(b));
            return Self::from_bits(sum.to_bits().into());
        }
        self + a * b
    }

    /// `self - a * b`, likewise.
    #[inline(always)]
    #[must_use]
    fn less_product(self, a: Self, b: Self) -> Self {
        if IS_CORTEX_M0 { self.plus_product(-a, b) } else { self - a * b }
    }

    /// x².
    #[inline(always)]
    #[must_use]
    fn squared(self) -> Self {
        self.times(self)
    }

    /// Above zero and finite, as a spread must be.
    #[inline(always)]
    fn is_positive_finite(self) -> bool {
        self > Self::ZERO && self <= Self::MAX
    }

    /// The smaller of the two, or `self` if they tie or either is NaN.
    #[inline(always)]
    #[must_use]
    fn lesser(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    /// The larger of the two, or `self` if they tie or either is NaN.
    #[inline(always)]
    #[must_use]
    fn greater(self, other: Self) -> Self {
        if other > self { other } else { self }
    }
}

/// Implements conversions that are a cast, or methods that the float already has.
macro_rules! forward {
    (cast $($name:ident($from:ty) -> $to:ty),*) => {
        $(#[inline(always)] fn $name(value: $from) -> $to { value as $to })*
    };
    (cast_self $($name:ident -> $to:ty),*) => {
        $(#[inline(always)] fn $name(self) -> $to { self as $to })*
    };
    (inherent $($name:ident -> $to:ty),*) => {
        $(#[inline(always)] fn $name(self) -> $to { Self::$name(self) })*
    };
}

macro_rules! implement_real {
    ($float:ident, $bits:ident, $sqrt:path) => {
        impl sealed::Sealed for $float {}

        impl Element for $float {
            const ZERO: Self = 0.0;
        }

        #[allow(clippy::cast_lossless, reason = "one cast serves both widths")]
        impl Real for $float {
            const BITS: u32 = $bits::BITS;
            const ONE: Self = 1.0;
            const TWO: Self = 2.0;
            const HALF: Self = 0.5;
            const PI: Self = core::$float::consts::PI;
            const EPSILON: Self = $float::EPSILON;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;
            const MAX: Self = $float::MAX;
            const INFINITY: Self = $float::INFINITY;

            forward!(cast of(f64) -> Self, from_u32(u32) -> Self, from_i32(i32) -> Self);
            forward!(cast_self to_f64 -> f64, to_i32 -> i32);
            forward!(inherent is_finite -> bool, is_nan -> bool, abs -> Self);
            forward!(inherent next_up -> Self, next_down -> Self);
            functions!(implement);

            #[inline(always)]
            fn from_u64(value: u64) -> Self {
                if $bits::BITS == 32 && IS_CHIP { wide::to_f32(value) as Self } else { value as Self }
            }

            #[inline(always)]
            fn to_u64(self) -> u64 {
                if $bits::BITS == 32 && IS_CHIP { wide::from_f32(single(self)) } else { self as u64 }
            }

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                Self::from_bits(bits as $bits)
            }

            #[inline(always)]
            fn to_bits(self) -> u64 {
                Self::to_bits(self) as u64
            }

            #[inline]
            fn sqrt(self) -> Self {
                $sqrt(self)
            }

            #[inline]
            fn powf(self, exponent: Self) -> Self {
                Libm::<Self>::pow(self, exponent)
            }

            #[inline]
            fn atan2(self, x: Self) -> Self {
                Libm::<Self>::atan2(self, x)
            }
        }
    };
}

implement_real!(f32, u32, sqrtf);
implement_real!(f64, u64, libm::sqrt);

#[cfg(not(all(target_arch = "arm", has_fpu)))]
use libm::sqrtf;

/// `libm` computes the same correctly rounded root in ten times the instructions.
#[cfg(all(target_arch = "arm", has_fpu))]
#[expect(unsafe_code, reason = "a single instruction")]
#[inline(always)]
fn sqrtf(mut value: f32) -> f32 {
    // Stable Rust has no float operands on single-precision FPUs, so the value goes by way of s0.
    // `vsqrt` sets the exception flags in FPSCR, so `preserves_flags` would be untrue.
    // SAFETY: every Arm FPU has these instructions, and s0 is declared as clobbered.
    unsafe {
        core::arch::asm!(
            "vmov s0, {0}",
            "vsqrt.f32 s0, s0",
            "vmov {0}, s0",
            inout(reg) value,
            out("s0") _,
            options(pure, nomem, nostack),
        );
    }
    value
}

mod sealed {
    pub trait Sealed {}
}
