//! Differences of log-gamma functions, through Stirling's series so that nothing large cancels.

use super::{LN_SQRT_TAU, ln_quotient};
use crate::Real;

/// From here on Stirling's series is exact to the float's precision.
#[inline(always)]
fn series_start<T: Real>() -> T {
    T::of(if T::BITS == 32 { 4.0 } else { 10.0 })
}

/// The coefficients of a⁻¹, a⁻³, a⁻⁵, ... in Stirling's series, and how many the float needs.
#[inline(always)]
fn stirling_series<T: Real>() -> impl DoubleEndedIterator<Item = T> {
    let coefficients = [
        T::of(1. / 12.),
        T::of(-1. / 360.),
        T::of(1. / 1260.),
        T::of(-1. / 1680.),
        T::of(1. / 1188.),
        T::of(-691. / 360_360.),
        T::of(1. / 156.),
        T::of(-3617. / 122_400.),
    ];
    coefficients.into_iter().take(if T::BITS == 32 { 4 } else { 8 })
}

/// ln Γ(a) less Stirling's formula, (a - ½) ln a - a + ln √(2π). About 1/(12a) for large a.
#[inline]
pub fn stirling_error<T: Real>(a: T) -> T {
    if a > T::of(256.0) {
        let u = T::ONE / a;
        return u * polynomial!(u * u; 1. / 12., -1. / 360., 1. / 1260.);
    }
    modest_stirling_error(a)
}

fn modest_stirling_error<T: Real>(a: T) -> T {
    if a < series_start() {
        return a.ln_gamma() - (a - T::HALF) * a.ln() + a - T::of(LN_SQRT_TAU);
    }
    let u = T::ONE / a;
    let square = u * u;
    u * stirling_series::<T>().rfold(T::ZERO, |sum, coefficient| sum * square + coefficient)
}

/// `stirling_error(a + b) - stirling_error(a)` for large a, accurate even if b is tiny.
fn stirling_error_step<T: Real>(a: T, b: T) -> T {
    let (u, v) = (T::ONE / a, T::ONE / (a + b));
    // Horner's rule for the series in u², and beside it for its divided difference to v².
    let (mut series, mut slope) = (T::ZERO, T::ZERO);
    for coefficient in stirling_series::<T>().rev() {
        slope = slope * v * v + series;
        series = series * u * u + coefficient;
    }
    -(b * v) * u * (series + v * (u + v) * slope)
}

/// ln Γ(a + b) - ln Γ(a), for a > 0 and b ≥ 0.
///
/// ```
/// let ratio = microbayes_math::special::ln_gamma_ratio(16_777_216_f32, 0.5);
/// assert!((ratio - 8.317_766).abs() < 1e-5); // Subtracting two log-gammas is 24 off.
/// ```
pub fn ln_gamma_ratio<T: Real>(mut a: T, b: T) -> T {
    if a < series_start() && b >= a.lesser(T::ONE) {
        return (a + b).ln_gamma() - a.ln_gamma();
    }
    // Γ(a + 1) = aΓ(a) moves a up to the series; `growth` is Π(1 + b/a) - 1 over the steps.
    let mut growth = T::ZERO;
    for _ in 0..10 {
        if !(a < series_start()) {
            break;
        }
        growth += b / a * (T::ONE + growth);
        a += T::ONE;
    }
    (a - T::HALF) * (b / a).ln_1p() + b * ((a + b).ln() - T::ONE) + stirling_error_step(a, b)
        - growth.ln_1p()
}

/// ln(Γ(a + ½) / (Γ(a) √a)), which is about -1/(8a) for large a.
pub fn ln_gamma_half_step<T: Real>(a: T) -> T {
    if a < T::HALF {
        return (a + T::HALF).ln_gamma() - a.ln_gamma() - T::HALF * a.ln();
    }
    let (series, divisor) = half_step(a);
    if a < series_start() { series - T::HALF * (divisor * a).ln() } else { series }
}

/// ln(Γ(a + ½) / Γ(a)) as `series - ½ ln divisor`, for a caller that takes a logarithm anyway.
///
/// The divisor is about 1/a, and 1/(πa²) for small a, where it can overflow.
#[inline(always)]
pub(super) fn half_step<T: Real>(mut a: T) -> (T, T) {
    if a > T::of(100.0) {
        let u = T::ONE / a;
        return (u * polynomial!(u * u; -1. / 8., 1. / 192., -1. / 640.), u);
    }
    core::hint::cold_path();
    // Γ(a + 1) = aΓ(a) moves a up to the series.
    let (mut above, mut below) = (T::ONE, T::ONE);
    for _ in 0..10 {
        if !(a < series_start()) {
            break;
        }
        above *= a + T::HALF;
        below *= a;
        a += T::ONE;
    }
    let u = T::ONE / a;
    let s = u * u;
    let series = if T::BITS == 32 {
        polynomial!(s; -1. / 8., 1. / 192., -1. / 640., 17. / 14_336.)
    } else {
        // Two halves, which a processor can work on at once.
        let square = s * s;
        polynomial!(square; -1. / 8., -1. / 640., -31. / 18_432., -5461. / 425_984.)
            + s * polynomial!(square; 1. / 192., 17. / 14_336., 691. / 180_224.,
                929_569. / 15_728_640.)
    };
    (u * series, (above / below).squared() * u)
}

/// ln B(a, b) = ln Γ(a) + ln Γ(b) - ln Γ(a + b).
pub fn ln_beta<T: Real>(a: T, b: T) -> T {
    let (small, large) = (a.lesser(b), a.greater(b));
    if small < series_start() {
        return small.ln_gamma() - ln_gamma_ratio(large, small);
    }
    let errors = stirling_error(small) - stirling_error_step(large, small);
    T::of(LN_SQRT_TAU) - T::HALF * small.ln() + errors + small * ln_quotient(small, small + large)
        - (large - T::HALF) * (small / large).ln_1p()
}

/// ψ(a), the derivative of ln Γ(a), for a > 0.
pub fn digamma<T: Real>(mut a: T) -> T {
    // ψ(a + 1) = ψ(a) + 1/a moves a up to the series.
    let mut steps = T::ZERO;
    for _ in 0..10 {
        if !(a < series_start()) {
            break;
        }
        steps += T::ONE / a;
        a += T::ONE;
    }
    let s = T::ONE / (a * a);
    let series = polynomial!(s; 1. / 12., -1. / 120., 1. / 252., -1. / 240., 1. / 132.,
        -691. / 32_760., 1. / 12.);
    a.ln() - T::HALF / a - s * series - steps
}
