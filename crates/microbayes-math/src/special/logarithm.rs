//! Combinations of logarithms that cancel or overflow when written plainly.

use crate::Real;

/// ln(1 + x) - x, accurate near zero.
pub fn ln_1p_minus_x<T: Real>(x: T) -> T {
    if !(x.abs() < T::HALF) {
        return x.ln_1p() - x;
    }
    // ln(1 + x) = 2 artanh r = 2(r + r³/3 + r⁵/5 + ...), and 2r - x = -rx.
    let r = x / (T::TWO + x);
    let s = r * r;
    let series = if T::BITS == 32 {
        polynomial!(s; 1. / 3., 1. / 5., 1. / 7., 1. / 9., 1. / 11., 1. / 13., 1. / 15.)
    } else {
        polynomial!(s; 1. / 3., 1. / 5., 1. / 7., 1. / 9., 1. / 11., 1. / 13., 1. / 15., 1. / 17.,
            1. / 19., 1. / 21., 1. / 23., 1. / 25., 1. / 27., 1. / 29., 1. / 31., 1. / 33.)
    };
    r * (T::TWO * s * series - x)
}

/// ln(a / b), also where the quotient is too large or too small for the float.
#[inline]
pub fn ln_quotient<T: Real>(a: T, b: T) -> T {
    let quotient = a / b;
    if quotient >= T::MIN_POSITIVE && quotient <= T::MAX { quotient.ln() } else { a.ln() - b.ln() }
}

/// The logarithm of a product of positive factors: one logarithm, unless the product leaves the
/// float's range.
#[inline(always)]
pub fn ln_product<T: Real>(factors: impl Iterator<Item = T> + Clone) -> T {
    let (product, least) = factors.clone().fold((T::ONE, T::ONE), |(product, least), factor| {
        (product * factor, least.lesser(product * factor))
    });
    if least >= T::MIN_POSITIVE && product <= T::MAX {
        return product.ln();
    }
    factors.fold(T::ZERO, |sum, factor| sum + factor.ln())
}

/// k ln(k / m) + m - k, for a count k and its expected value m (Loader 2000).
///
/// The caller gives `excess` = m - k, which it often knows better than the subtraction would.
pub fn deviance<T: Real>(count: T, expected: T, excess: T) -> T {
    if excess.abs() < T::HALF * count {
        -count * ln_1p_minus_x(excess / count)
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
