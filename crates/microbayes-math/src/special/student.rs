//! Student's t distribution, at location 0 and scale 1. Infinite degrees of freedom are allowed.

use super::gamma::half_step;
use super::logarithm::half_ln;
use super::{BetaIntegral, LN_SQRT_TAU, Tails, normal_cdf, normal_quantile};
use super::{ln_1p_quotient, ln_gamma_half_step, quick_ln};
use crate::Real;

/// The log density at the centre, for a t with this `scale`.
#[inline]
pub fn student_ln_peak<T: Real>(scale: T, dof: T) -> T {
    ln_gamma_half_step(T::HALF * dof) - T::of(LN_SQRT_TAU) - quick_ln(scale)
}

/// The log density at `deviation` from the centre, for a t with this `scale`.
#[inline]
pub fn student_ln_density<T: Real>(deviation: T, scale: T, dof: T) -> T {
    student_ln_density_by_squares(deviation * deviation, dof * scale * scale, dof)
        .unwrap_or_else(|| extreme_ln_density(deviation, scale, dof))
}

/// The same from the squared deviation and `spread` = ν × scale², with no square root.
///
/// It is `None` where the squares come near the ends of the float's range.
#[inline(always)]
pub fn student_ln_density_by_squares<T: Real>(square: T, spread: T, dof: T) -> Option<T> {
    let (series, divisor) = half_step(T::HALF * dof);
    let volume = spread * (T::PI * divisor);
    let least = T::MIN_POSITIVE / T::EPSILON;
    if !(spread.lesser(volume) >= least && square + spread + volume <= T::MAX) {
        return None;
    }
    let ln_peak = series - half_ln(volume);
    Some(ln_peak - (T::HALF * dof + T::HALF) * ln_1p_quotient(square, spread))
}

#[inline(never)]
fn extreme_ln_density<T: Real>(deviation: T, scale: T, dof: T) -> T {
    let t = deviation / scale;
    let odds = t * t / dof;
    let decay = if dof > T::MAX {
        t * t
    } else if odds <= T::MAX {
        (dof + T::ONE) * odds.ln_1p()
    } else {
        (dof + T::ONE) * (T::TWO * (deviation.abs().ln() - scale.ln()) - dof.ln())
    };
    student_ln_peak(scale, dof) - T::HALF * decay
}

/// Beyond this many degrees of freedom no float tells a t from a normal.
fn is_normal<T: Real>(dof: T) -> bool {
    dof * T::EPSILON > T::of(1e6)
}

/// Whether the tail at `t` is a power law to the float's precision. Further out, t² overflows.
fn is_power_law<T: Real>(t: T, dof: T) -> bool {
    t * t * T::EPSILON > dof * (dof + T::ONE)
}

/// The c in that power law, c (|t| / √ν)^-ν, as a logarithm.
fn ln_power_law<T: Real>(dof: T) -> T {
    student_ln_peak(dof.sqrt(), dof)
}

/// The probability of at most `t`. Accurate in the lower tail.
pub fn student_cdf<T: Real>(t: T, dof: T) -> T {
    if is_normal(dof) {
        return normal_cdf(t);
    }
    let tail = if is_power_law(t, dof) {
        (ln_power_law(dof) - dof * (t.abs().ln() - T::HALF * dof.ln())).exp()
    } else {
        let total = t * t + dof;
        T::HALF * BetaIntegral::new(T::HALF, T::HALF * dof).tails(t * t / total, dof / total).upper
    };
    if t < T::ZERO { tail } else { T::ONE - tail }
}

/// The t at which [`student_cdf`] is `probability`.
///
/// With many degrees of freedom (from about 30 in `f32`, for a 95% interval) a series is exact to
/// the float's precision, and there is no iteration.
#[inline]
pub fn student_quantile<T: Real>(probability: T, dof: T) -> T {
    let z = normal_quantile(probability);
    if is_normal(dof) || z == T::ZERO || !z.is_finite() {
        return z;
    }
    // Fisher's expansion in 1/ν. The first term left out is below z ((z² + 4) / ν)⁵ / 13,000.
    let (s, u) = (z * z, T::ONE / dof);
    let first = polynomial!(s; 1. / 4., 1. / 4.);
    let second = polynomial!(s; 3. / 96., 16. / 96., 5. / 96.);
    let third = polynomial!(s; -15. / 384., 17. / 384., 19. / 384., 3. / 384.);
    let fourth = polynomial!(s; -945., -1920., 1482., 776., 79.) * T::of(1. / 92_160.);
    let series = z + z * u * (first + u * (second + u * (third + u * fourth)));
    let smallness = (s + T::of(4.0)) * u;
    if smallness < T::of(if T::BITS == 32 { 0.25 } else { 0.004 }) {
        return series;
    }
    let guess = (smallness < T::of(3.0)).then_some(series);
    let t = upper_quantile(probability.lesser(T::ONE - probability), dof, guess);
    if z < T::ZERO { -t } else { t }
}

/// The positive t that has `tail` beyond it.
fn upper_quantile<T: Real>(tail: T, dof: T, guess: Option<T>) -> T {
    let guess = guess.unwrap_or_else(|| dof.sqrt() * ((ln_power_law(dof) - tail.ln()) / dof).exp());
    if is_power_law(guess, dof) {
        return guess;
    }
    let tails = Tails::from_lower(tail + tail).swapped();
    (dof * BetaIntegral::new(T::HALF, T::HALF * dof).refine_odds(tails, guess * guess / dof)).sqrt()
}
