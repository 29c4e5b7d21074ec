//! Student's t distribution, at location 0 and scale 1. Infinite degrees of freedom are allowed.

use super::gamma::half_step_series;
use super::incomplete::lower_ratio;
use super::logarithm::{half_ln, is_within};
use super::{BetaIntegral, LN_SQRT_TAU, normal_cdf, normal_quantile};
use super::{ln_1p_quotient, ln_gamma_half_step, quick_ln};
use crate::Real;

/// Halley's method needs one or two steps, and a few more under one degree of freedom.
const MAX_STEPS: u32 = 20;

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
/// It is `None` below 3 degrees of freedom, and where the squares come near the ends of the float's
/// range.
#[inline(always)]
pub fn student_ln_density_by_squares<T: Real>(square: T, spread: T, dof: T) -> Option<T> {
    let a = T::HALF * dof;
    let volume = spread * (T::PI * (T::ONE / a));
    if !(is_within(volume, T::MIN_POSITIVE / T::EPSILON) && square + spread <= T::MAX) {
        return None;
    }
    let decay = (a + T::HALF) * ln_1p_quotient(square, spread);
    Some(half_step_series(a)? - half_ln(volume) - decay)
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
    ln_gamma_half_step(T::HALF * dof) - T::of(LN_SQRT_TAU) - T::HALF * dof.ln()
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
/// For a 95% interval, from 12 degrees of freedom in `f32` and 46 in `f64`, a series is exact to the
/// float's precision and there is no iteration.
#[inline]
pub fn student_quantile<T: Real>(probability: T, dof: T) -> T {
    let z = normal_quantile(probability);
    if is_normal(dof) || z == T::ZERO || !z.is_finite() {
        return z;
    }
    let (s, u) = (z * z, T::ONE / dof);
    if !((s + T::of(4.0)) * u < T::of(if T::BITS == 32 { 0.25 } else { 0.004 })) {
        let t = upper_quantile(probability.lesser(T::ONE - probability), z.abs(), dof);
        return if z < T::ZERO { -t } else { t };
    }
    // An expansion in 1/ν. The first term left out is below z ((z² + 4) / ν)⁵ / 13,000.
    let first = polynomial!(s; 1. / 4., 1. / 4.);
    let second = polynomial!(s; 3. / 96., 16. / 96., 5. / 96.);
    let third = polynomial!(s; -15. / 384., 17. / 384., 19. / 384., 3. / 384.);
    let fourth = polynomial!(s; -945., -1920., 1482., 776., 79.) * T::of(1. / 92_160.);
    z + z * u * (first + u * (second + u * (third + u * fourth)))
}

/// The t whose tail is that of the normal score `z`, by a series that reaches further.
///
/// With a = ν - ½ and w² = a ln(1 + t²/ν), the density of w is a normal's times √(y / sinh y), at
/// y = w²/2a. So w is z times a series in 1/a².
fn logarithmic_series<T: Real>(z: T, dof: T) -> T {
    let (s, per_a) = (z * z, T::ONE / (dof - T::HALF));
    let e = per_a * per_a;
    let first = polynomial!(s; 1. / 16., 1. / 48.);
    let second = polynomial!(s; 21. / 512., 1. / 64., 7. / 2560., 1. / 5760.);
    let mut third = polynomial!(s; 671. / 8192., 245. / 8192., 257. / 40_960., 2209. / 2_580_480.,
        407. / 5_806_080., 1. / 362_880.);
    if T::BITS == 64 {
        let fourth = polynomial!(s; 0.343_938_827_515, 0.120_686_848_958, 0.025_217_437_744_1,
            0.003_749_011_811_76, 0.000_417_628_616_252, 3.418_937_562e-5,
            1.862_271_963_18e-6, 5.166_997_354_5e-8);
        let fifth = polynomial!(s; 2.491_29, 0.855_497, 0.175_623, 0.025_887_4, 0.002_974_23,
            0.000_276_79, 2.086_6e-5, 1.219_24e-6, 4.937_57e-8, 1.043_84e-9);
        third -= e * (fourth - e * fifth);
    }
    let w = z - z * e * (first - e * (second - e * third));
    let v = w * w * per_a;
    // t²/ν = eᵛ - 1. Where this series is exact in `f32`, v is at most 1.1, and a few terms serve.
    let odds = if T::BITS == 32 {
        v * polynomial!(v; 1., 1. / 2., 1. / 6., 1. / 24., 1. / 120., 1. / 720., 1. / 5040.,
            1. / 40_320., 1. / 362_880., 1. / 3_628_800.)
    } else {
        v.exp_m1()
    };
    (dof * odds).sqrt()
}

/// The positive t that has `tail` beyond it, as the normal score `z` does.
#[inline(never)]
fn upper_quantile<T: Real>(tail: T, z: T, dof: T) -> T {
    let smallness = (z * z + T::of(8.0)) / dof;
    let guess = if smallness < T::of(4.0) {
        logarithmic_series(z, dof)
    } else {
        dof.sqrt() * ((ln_power_law(dof) - tail.ln()) / dof).exp()
    };
    let is_exact = smallness < T::of(if T::BITS == 32 { 1.05 } else { 0.26 });
    if is_exact || is_power_law(guess, dof) { guess } else { refined(guess, tail, z, dof) }
}

/// Halley's method in ln t, on the logarithm of the probability beyond ±t, or near the centre of
/// that within. The inverse of any beta would serve too, in four times the flash.
///
/// With x = ν/(ν + t²) and y = 1 - x, either probability is a continued fraction times the kernel
/// t f(t) = c ν xᵃ √y, where a = ν/2 and c is that of the power law.
fn refined<T: Real>(guess: T, tail: T, z: T, dof: T) -> T {
    // No t is nearer the centre than the normal score of its tail.
    let mut t = z.greater(guess);
    let (a, ln_c) = (T::HALF * dof, ln_power_law(dof));
    for _ in 0..MAX_STEPS {
        let total = dof + t * t;
        let (x, y) = (dof / total, t * t / total);
        // The kernel's logarithm falls at this rate in ln t².
        let fall = a * y - T::HALF * x;
        let (sign, target, ratio) = if fall > x - y {
            (T::ONE, tail + tail, lower_ratio(a, x, T::HALF * x, fall))
        } else {
            (-T::ONE, T::ONE - (tail + tail), lower_ratio(T::HALF, y, a * y, -fall))
        };
        let ln_excess = ln_c + a * x.ln() + (dof * y.sqrt() * ratio / target).ln();
        let newton = sign * ln_excess * ratio;
        let bend = T::HALF * newton * (sign / ratio - fall);
        let step = newton / (T::ONE + bend.greater(-T::HALF).lesser(T::ONE));
        t = z.greater(t * (T::HALF * step).exp());
        // Each step triples the digits, so one this small is the last.
        let tolerance = T::of(if T::BITS == 32 { 3e-3 } else { 3e-6 });
        if !(step.abs() * (T::ONE + a) > tolerance && t * t <= T::MAX) {
            break;
        }
    }
    t
}
