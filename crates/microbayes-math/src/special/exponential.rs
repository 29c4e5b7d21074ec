//! The exponentials of a softmax, and log-sum-exp.

use core::f64::consts::LN_2;

use super::quick_ln;
use crate::Real;

/// The table of powers of 2 has this many entries from 1 to 2.
const STEPS: usize = 64;

/// 2^(i / `STEPS`).
const POWERS: [f64; STEPS] = {
    let mut table = [1.0; STEPS];
    let mut index = 0;
    while index < STEPS {
        let mut order = 20.0;
        while order > 0.0 {
            table[index] = 1.0 + table[index] * (index as f64 * LN_2 / STEPS as f64) / order;
            order -= 1.0;
        }
        index += 1;
    }
    table
};

const POWERS_32: [u32; STEPS] = super::narrowed(POWERS);

/// eˣ for x ≤ 0, inlined and to about 2 ε: a weight's share of the largest, from their logarithms.
///
/// It is 0 where the float would be nearly subnormal, and for a NaN.
#[inline(always)]
pub fn share_from_ln<T: Real>(x: T) -> T {
    // ln 2 in two parts, of which the first is short enough for its multiples to be exact.
    const LN_2_PARTS: [f64; 2] = [0.693_359_375, -2.121_944_400_546_905_8e-4];
    if !(x > T::of(if T::BITS == 32 { -80.0 } else { -700.0 })) {
        return T::ZERO;
    }
    // x = k ln 2 / STEPS + r. Adding `rounder` leaves the whole number k in the lowest bits.
    let rounder = T::of(1.5) / T::EPSILON;
    let shifted = rounder.plus_product(x, T::of(STEPS as f64 / LN_2));
    let k = shifted - rounder;
    let r = x
        .less_product(k, T::of(LN_2_PARTS[0] / STEPS as f64))
        .less_product(k, T::of(LN_2_PARTS[1] / STEPS as f64));

    let (doublings, step) = (shifted.to_bits() / STEPS as u64, shifted.to_bits() as usize % STEPS);
    let power = if T::BITS == 32 { POWERS_32[step].into() } else { POWERS[step].to_bits() };
    let exponent = doublings << T::MIN_POSITIVE.to_bits().trailing_zeros();
    let scale = T::from_bits(power.wrapping_add(exponent));
    let rest = if T::BITS == 32 {
        T::HALF
    } else {
        polynomial!(r; 1. / 2., 1. / 6.) + r * r * polynomial!(r; 1. / 24., 1. / 120.)
    };
    scale.plus_product(scale, r.plus_product(r.squared(), rest))
}

/// ln Σ eˣ, without overflow. It is -∞ for no terms.
#[doc(alias = "logsumexp")]
pub fn ln_sum_exp<T: Real>(terms: impl Iterator<Item = T> + Clone) -> T {
    let largest = terms.clone().fold(-T::INFINITY, T::greater);
    if !largest.is_finite() {
        return largest;
    }
    largest + quick_ln(terms.fold(T::ZERO, |sum, term| sum + share_from_ln(term - largest)))
}
