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

/// An `f64` mantissa is rounded to one of this many points, from [`FIRST_POINT`] to twice that.
const POINTS: u64 = 128;
const POINT_SHIFT: u32 = f64::MANTISSA_DIGITS - 1 - POINTS.trailing_zeros();
const FIRST_POINT: f64 = 0.75;

/// ½ ln c at each point c.
static POINT_TABLE: [f64; POINTS as usize] = {
    let mut table = [0.0; POINTS as usize];
    let mut index = 0;
    while index < POINTS {
        let point = f64::from_bits(FIRST_POINT.to_bits() + (index << POINT_SHIFT));
        // ½ ln c = artanh r = r + r³/3 + r⁵/5 + ...
        let r = (point - 1.0) / (point + 1.0);
        let (mut rest, mut power) = (0.0, 31.0);
        while power > 1.0 {
            rest = (rest + 1.0 / power) * r * r;
            power -= 2.0;
        }
        table[index as usize] = r + r * rest;
        index += 1;
    }
    table
};

/// ln x to about 2 ε, inlined. Logarithms are most of the cost of a predictive density, and this
/// takes half the time of `libm`'s, which is accurate to the last bit.
#[inline(always)]
pub fn quick_ln<T: Real>(x: T) -> T {
    if is_within(x, T::MIN_POSITIVE) { T::TWO * half_ln(x) } else { fallback_ln(x) }
}

/// Whether x is finite and at least `least`. The bits are a cheaper test than the value.
#[inline(always)]
pub(super) fn is_within<T: Real>(x: T, least: T) -> bool {
    x.to_bits().wrapping_sub(least.to_bits()) < T::INFINITY.to_bits() - least.to_bits()
}

/// Half of [`quick_ln`], for an x that is known to be positive, finite and not subnormal.
#[inline(always)]
pub(super) fn half_ln<T: Real>(x: T) -> T {
    let (bits, least) = (x.to_bits(), T::MIN_POSITIVE.to_bits());
    // x = 2ᵏm, with m from `start` to twice that.
    let start = if T::BITS == 32 {
        T::of(FRAC_1_SQRT_2).to_bits()
    } else {
        FIRST_POINT.to_bits() - (1 << (POINT_SHIFT - 1))
    };
    let above = bits.wrapping_sub(start);
    let k = above.cast_signed() >> least.trailing_zeros();
    let m = T::from_bits(start + (above & (least - 1)));
    let whole = T::from_i32(k as i32) * T::of(0.5 * LN_2);
    if T::BITS == 32 {
        let r = (m - T::ONE) / (m + T::ONE);
        let s = r * r;
        return (whole + r) + r * s * artanh_rest(s);
    }
    // An `f64` would need a long series, so it goes through the nearest point.
    let index = (above >> POINT_SHIFT) % POINTS;
    let point = T::from_bits(FIRST_POINT.to_bits() + (index << POINT_SHIFT));
    let at_point = POINT_TABLE.get(index as usize).copied().unwrap_or_default();
    let r = (m - point) / (m + point);
    let s = r * r;
    (whole + T::of(at_point) + r) + r * s * polynomial!(s; 1. / 3., 1. / 5.)
}

#[cold]
#[inline(never)]
fn fallback_ln<T: Real>(x: T) -> T {
    x.ln()
}

/// ln(1 + a / b) for a ≥ 0 and b > 0, inlined and to a few ε. Their sum must not overflow.
#[inline(always)]
pub fn ln_1p_quotient<T: Real>(a: T, b: T) -> T {
    if !(a < T::of(if T::BITS == 32 { 1. / 16. } else { 1. / 24. }) * b) {
        let (quotient, sum) = (a / b, a + b);
        return if quotient <= T::MAX {
            // What rounding 1 + q drops is put back, where the series stops early.
            let rounded = T::ONE + quotient;
            let ln = quick_ln(rounded);
            if T::BITS == 32 { ln } else { ln + (quotient - (rounded - T::ONE)) / rounded }
        } else {
            fallback_ln(sum) - fallback_ln(b)
        };
    }
    // ln(1 + q) = 2 artanh r, with r = q / (2 + q). For `f64`, a least-squares fit saves a term.
    let twice = a / (b + T::HALF * a);
    let s = twice * twice;
    let rest = if T::BITS == 32 {
        polynomial!(s; 1. / 12., 1. / 80.)
    } else {
        polynomial!(s; 0.083_333_333_333_709_89, 0.012_499_998_643_945_713, 0.002_233_538_019_064_247_8)
    };
    twice + twice * s * rest
}

/// ln(a / b), also where the quotient is too large or too small for the float.
#[inline(always)]
pub fn ln_quotient<T: Real>(a: T, b: T) -> T {
    let quotient = a / b;
    if is_within(quotient, T::MIN_POSITIVE) {
        T::TWO * half_ln(quotient)
    } else {
        fallback_ln(a) - fallback_ln(b)
    }
}

/// The logarithm of a product of positive factors: one logarithm, unless the product leaves the
/// float's range.
#[inline(always)]
pub fn ln_product<T: Real, const N: usize>(factors: [T; N]) -> T {
    let (mut product, mut least) = (T::ONE, T::ONE);
    for factor in factors {
        product *= factor;
        least = least.lesser(product);
    }
    if least >= T::MIN_POSITIVE && product <= T::MAX {
        return T::TWO * half_ln(product);
    }
    factors.into_iter().fold(T::ZERO, |sum, factor| sum + fallback_ln(factor))
}

/// k ln(k / m) + m - k, for a count k and its expected value m (Loader 2000).
///
/// The caller gives `excess` = m - k, which it often knows better than the subtraction would.
#[inline(always)]
pub fn deviance<T: Real>(count: T, expected: T, excess: T) -> T {
    let r = excess / (count + count + excess);
    let s = r * r;
    if !(s < T::of(ARTANH_REACH * ARTANH_REACH) && count < T::of(0.25) * T::MAX) {
        return far_deviance(count, expected, excess);
    }
    // ln(m / k) = 2 artanh r, whose first term joins the excess without cancelling. Huge counts
    // leave an r so small that two more terms do.
    let is_tiny = T::BITS == 64 && s < T::of(1e-7);
    let rest = if is_tiny { polynomial!(s; 1. / 3., 1. / 5.) } else { artanh_rest(s) };
    r * (excess - (count + count) * s * rest)
}

#[inline(never)]
fn far_deviance<T: Real>(count: T, expected: T, excess: T) -> T {
    if count == T::ZERO { excess } else { excess - count * ln_quotient(expected, count) }
}
