//! Differences of log-gamma functions, through Stirling's series so that nothing large cancels.

use super::ln_1p_quotient;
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
#[inline(always)]
pub fn stirling_error<T: Real>(a: T) -> T {
    let u = T::ONE / a;
    if !(a >= T::of(20.0)) {
        return small_stirling_error(a);
    }
    let square = u * u;
    if T::BITS == 32 || a > T::of(2000.0) {
        u * polynomial!(square; 1. / 12., -1. / 360.)
    } else {
        u * polynomial!(square; 1. / 12., -1. / 360., 1. / 1260., -1. / 1680., 1. / 1188.)
    }
}

/// `libm`'s log-gamma would cancel here, and bring 4 KB of `f64` arithmetic to an `f32` program.
#[inline(never)]
fn small_stirling_error<T: Real>(mut a: T) -> T {
    let mut step = T::ZERO;
    if a < T::ONE {
        // Γ(a + 1) = aΓ(a).
        step = (a + T::HALF) * ln_1p_quotient(T::ONE, a) - T::ONE;
        a += T::ONE;
    }
    step + scaled_stirling_error(a) / a
}

/// a × [`stirling_error`], for a from 1 to 256. A minimax fit, to the float's precision.
#[inline(always)]
fn scaled_stirling_error<T: Real>(a: T) -> T {
    if T::BITS == 32 {
        let above = polynomial!(a; -0.001_253_367_39, 0.028_287_156_7, 0.048_606_267_4,
            0.083_333_337_9);
        let below = polynomial!(a; 0.005_190_782_72, 0.372_675_003, 0.583_280_57, 1.0);
        above / below
    } else {
        let above = polynomial!(a; -4.305_267_852_147_823e-6, 0.021_928_095_458_081_73,
            0.372_981_018_521_266_8, 1.315_789_977_148_947_9, 2.256_856_058_226_279,
            2.187_065_851_472_325_6, 1.303_781_593_581_016_6, 0.444_001_693_721_686_35,
            0.083_333_333_333_333_37);
        let below = polynomial!(a; 0.013_505_298_636_098_591, 0.603_627_098_894_825_1,
            5.253_430_063_623_955, 16.619_483_766_729_25, 27.595_372_600_679_51,
            26.422_390_896_345_295, 15.678_712_456_283_979, 5.328_020_324_660_421, 1.0);
        above / below
    }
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
pub fn ln_gamma_ratio<T: Real>(a: T, b: T) -> T {
    if a < series_start() && b >= a.lesser(T::ONE) {
        return (a + b).ln_gamma() - a.ln_gamma();
    }
    ln_gamma_short_step(a, b)
}

/// [`ln_gamma_ratio`] for a large a, or a b below 1.
#[inline(never)]
pub(super) fn ln_gamma_short_step<T: Real>(mut a: T, b: T) -> T {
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
#[inline(never)]
pub fn ln_gamma_half_step<T: Real>(a: T) -> T {
    // Γ(a + 1) = aΓ(a) moves a up to the series, in at most two steps.
    let (mut raised, mut ratio) = (a, T::ONE);
    for _ in 0..3 {
        if let Some(series) = half_step_series(raised) {
            return if raised == a { series } else { series - (ratio * (a / raised).sqrt()).ln() };
        }
        ratio *= (raised + T::HALF) / raised;
        raised += T::ONE;
    }
    // Only a NaN gets here.
    a
}

/// [`ln_gamma_half_step`] from 1.5 on: three terms of the asymptotic series where they are exact,
/// and otherwise a minimax fit to the float's precision.
#[inline(always)]
pub(super) fn half_step_series<T: Real>(a: T) -> Option<T> {
    let u = T::ONE / a;
    let s = u * u;
    if a > T::of(100.0) {
        Some(u * polynomial!(s; -1. / 8., 1. / 192., -1. / 640.))
    } else if !(a >= T::of(1.5)) {
        None
    } else if T::BITS == 32 {
        let above = polynomial!(s; 0.124_999_997, 0.145_812_97, 0.014_283_417_4);
        Some(-u * above / polynomial!(s; 1.0, 1.208_167_39, 0.152_182_575))
    } else {
        let above = polynomial!(s; 0.124_999_999_999_999_96, 1.817_758_720_740_089_8,
            8.319_035_342_688_24, 14.611_943_833_634_408, 9.593_471_524_036_381,
            1.904_558_800_543_263_7, 0.054_536_647_732_425_87);
        let below = polynomial!(s; 1.0, 14.583_736_432_587, 67.147_438_426_291_46,
            119.520_550_495_998_58, 81.013_347_953_785_63, 17.589_455_409_714_304,
            0.732_073_974_159_574_5);
        Some(-u * above / below)
    }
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
