//! Combinations of logarithms that cancel or overflow when written plainly.

use core::f64::consts::{FRAC_1_SQRT_2, LN_2};

use crate::Real;

/// (√2 - 1) / (√2 + 1), rounded up: the r at which (1 + r) / (1 - r) reaches √2.
const ARTANH_REACH: f64 = 0.172;

/// (artanh r - r) / r³ at s = r², for r within [`ARTANH_REACH`]. A Chebyshev fit.
#[inline(always)]
fn artanh_rest<T: Real>(s: T) -> T {
    if T::BITS == 32 {
        return polynomial!(s; 0.333_333_427, 0.199_943_332, 0.147_925_586);
    }
    // Two halves, which a processor can work on at once.
    let square = s * s;
    let even = polynomial!(square; 0.333_333_333_333_333_5, 0.142_857_143_136_872_62,
        0.090_914_528_409_802_87, 0.073_116_091_914_499_32);
    let odd = polynomial!(square; 0.199_999_999_999_482_06, 0.111_111_054_534_923_73,
        0.076_655_863_132_849_53);
    even + s * odd
}

/// ln x to about 2 ε, inlined. A predictive density is little more than two logarithms, and
/// `libm` spends a call and a third of its time on the last bit.
#[inline(always)]
pub fn quick_ln<T: Real>(x: T) -> T {
    let (bits, least) = (x.to_bits(), T::MIN_POSITIVE.to_bits());
    if bits.wrapping_sub(least) >= T::INFINITY.to_bits() - least {
        return rare_ln(x);
    }
    // x = 2ᵏm, with m from 1/√2 to √2.
    let above = bits.wrapping_sub(T::of(FRAC_1_SQRT_2).to_bits()).cast_signed();
    let k = above >> least.trailing_zeros();
    let m = T::from_bits(bits.wrapping_sub((k << least.trailing_zeros()).cast_unsigned()));
    let r = (m - T::ONE) / (m + T::ONE);
    let (twice, s) = (r + r, r * r);
    (T::from_i32(k as i32) * T::of(LN_2) + twice) + twice * s * artanh_rest(s)
}

#[cold]
#[inline(never)]
fn rare_ln<T: Real>(x: T) -> T {
    x.ln()
}

/// ln(1 + a / b) for a ≥ 0 and b > 0, inlined and to a few ε. Their sum must not overflow.
#[inline(always)]
pub fn ln_1p_quotient<T: Real>(a: T, b: T) -> T {
    if !(a < T::of(1. / 16.) * b) {
        let (quotient, sum) = (a / b, a + b);
        return if quotient <= T::MAX {
            quick_ln(T::ONE + quotient)
        } else {
            rare_ln(sum) - rare_ln(b)
        };
    }
    // ln(1 + q) = 2 artanh r, with r = q / (2 + q) below 1/33.
    let twice = a / (b + T::HALF * a);
    let s = twice * twice;
    let rest = if T::BITS == 32 {
        polynomial!(s; 1. / 12., 1. / 80.)
    } else {
        polynomial!(s; 1. / 12., 1. / 80., 1. / 448., 1. / 2304.)
    };
    twice + twice * s * rest
}

/// ln(a / b), also where the quotient is too large or too small for the float.
#[inline]
pub fn ln_quotient<T: Real>(a: T, b: T) -> T {
    let quotient = a / b;
    if quotient >= T::MIN_POSITIVE && quotient <= T::MAX {
        quick_ln(quotient)
    } else {
        a.ln() - b.ln()
    }
}

/// The logarithm of a product of positive factors: one logarithm, unless the product leaves the
/// float's range.
#[inline(always)]
pub fn ln_product<T: Real>(factors: impl Iterator<Item = T> + Clone) -> T {
    let (product, least) = factors.clone().fold((T::ONE, T::ONE), |(product, least), factor| {
        (product * factor, least.lesser(product * factor))
    });
    if least >= T::MIN_POSITIVE && product <= T::MAX {
        return quick_ln(product);
    }
    factors.fold(T::ZERO, |sum, factor| sum + rare_ln(factor))
}

/// k ln(k / m) + m - k, for a count k and its expected value m (Loader 2000).
///
/// The caller gives `excess` = m - k, which it often knows better than the subtraction would.
#[inline]
pub fn deviance<T: Real>(count: T, expected: T, excess: T) -> T {
    let r = excess / (count + count + excess);
    if r.abs() < T::of(ARTANH_REACH) && count < T::of(0.25) * T::MAX {
        // ln(m / k) = 2 artanh r, whose first term joins the excess without cancelling.
        r * (excess - (count + count) * (r * r) * artanh_rest(r * r))
    } else if count == T::ZERO {
        excess
    } else {
        excess - count * ln_quotient(expected, count)
    }
}

/// ln Σ eˣ, without overflow. It is -∞ for no terms.
pub fn ln_sum_exp<T: Real>(terms: impl Iterator<Item = T> + Clone) -> T {
    let largest = terms.clone().fold(-T::INFINITY, T::greater);
    if !largest.is_finite() {
        return largest;
    }
    largest + terms.fold(T::ZERO, |sum, term| sum + (term - largest).exp()).ln()
}
