//! `exp`, `ln`, `sin` and the like, with the same bits on the host and on every chip.
//!
//! Write `exp(x)`, not `x.exp()`. Wherever `std` is linked, even into a `no_std` crate, the method
//! is the platform's own, and its last bit differs from a chip's on some inputs.

use crate::Real;
use crate::real::functions;

functions!(export);

/// The square root, correctly rounded.
#[inline(always)]
pub fn sqrt<T: Real>(x: T) -> T {
    x.sqrt()
}

/// x².
#[inline(always)]
pub fn squared<T: Real>(x: T) -> T {
    x.squared()
}

/// `base` to the power `exponent`.
#[doc(alias = "pow", alias = "powi")]
#[inline(always)]
pub fn powf<T: Real>(base: T, exponent: T) -> T {
    base.powf(exponent)
}

/// The angle of the point (`x`, `y`) in radians, from -π to π.
#[inline(always)]
pub fn atan2<T: Real>(y: T, x: T) -> T {
    y.atan2(x)
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;

    /// With `std` linked, as here, the methods are the platform's: an independent implementation.
    #[test]
    fn each_function_is_within_a_few_ulp_of_the_platforms() {
        type Function = fn(f64) -> f64;
        let pairs: [(Function, Function); 17] = [
            (exp, f64::exp),
            (exp_m1, f64::exp_m1),
            (ln, f64::ln),
            (ln_1p, f64::ln_1p),
            (log2, f64::log2),
            (log10, f64::log10),
            (sin, f64::sin),
            (cos, f64::cos),
            (tan, f64::tan),
            (asin, f64::asin),
            (acos, f64::acos),
            (atan, f64::atan),
            (tanh, f64::tanh),
            (cbrt, f64::cbrt),
            (sqrt, f64::sqrt),
            (|x| powf(x, 2.5), |x| x.powf(2.5)),
            (|y| atan2(y, -0.3), |y| y.atan2(-0.3)),
        ];
        for (index, (ours, theirs)) in pairs.into_iter().enumerate() {
            for x in (1..100).map(|step| f64::from(step) / 100.0) {
                assert!((ours(x) / theirs(x) - 1.0).abs() <= 4.0 * f64::EPSILON, "{index} at {x}");
            }
        }
    }

    #[test]
    fn a_plain_float_gets_libms_bits_though_std_is_linked() {
        for x in (0..1000_u16).map(|step| f32::from(step) / 97.0) {
            assert_eq!(exp(x).to_bits(), libm::expf(x).to_bits());
        }
    }
}
