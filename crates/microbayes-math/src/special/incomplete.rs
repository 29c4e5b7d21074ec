//! The regularised incomplete gamma and beta functions.
//!
//! Both are a *kernel*, the density over ln x or over the log odds, times a modest ratio. The
//! kernel is written with [`deviance`] and [`stirling_error`], so that huge shapes do not cancel.
//! The ratio is a continued fraction, which would need ever more terms near the mean as the shapes
//! grow. There an expansion about the normal distribution takes over.

use super::gamma::ln_gamma_short_step;
use super::{LN_SQRT_TAU, deviance, normal_cdf, normal_quantile, stirling_error};
use crate::Real;
use crate::packed::dot;

/// The expansion serves shapes from this size...
const LARGE_SHAPE: f64 = 50.0;
/// ...within three standard deviations of the mean.
const CENTRAL_DEVIANCE: f64 = 4.5;
const EXPANSION_TERMS: usize = 20;
/// Twice what the slowest continued fraction needs in `f64`.
const MAX_FRACTION_TERMS: u32 = 200;

/// The probability on each side of a point. The smaller keeps its digits however small it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tails<T> {
    /// The probability up to the point.
    pub lower: T,
    /// The probability beyond it.
    pub upper: T,
}

impl<T: Real> Tails<T> {
    /// The tails, given the lower.
    pub fn from_lower(lower: T) -> Self {
        Self { lower, upper: T::ONE - lower }
    }

    /// The logarithm of the lower tail, accurate also when that is near 1.
    pub fn ln_lower(self) -> T {
        if self.lower < T::HALF { self.lower.ln() } else { (-self.upper).ln_1p() }
    }

    /// The point at which a standard normal has these tails.
    pub fn normal_score(self) -> T {
        let z = normal_quantile(self.lower.lesser(self.upper));
        if self.lower < self.upper { z } else { -z }
    }

    /// The tails of the mirror image.
    #[must_use]
    pub fn swapped(self) -> Self {
        Self { lower: self.upper, upper: self.lower }
    }
}

/// The tail that was computed directly: exp(`ln_kernel`) × `ratio`.
#[derive(Clone, Copy)]
pub(super) struct Tail<T> {
    pub(super) is_lower: bool,
    pub(super) ln_kernel: T,
    pub(super) ratio: T,
    /// The derivative of `ln_kernel` over ln x or the log odds.
    pub(super) slope: T,
}

impl<T: Real> Tail<T> {
    pub(super) fn probability(self) -> T {
        // The ratio can be large enough to bring a kernel back from underflow.
        let root = (T::HALF * self.ln_kernel).exp();
        (root * self.ratio * root).lesser(T::ONE)
    }

    fn both(self) -> Tails<T> {
        let tails = Tails::from_lower(self.probability());
        if self.is_lower { tails } else { tails.swapped() }
    }
}

/// The distribution function of Gamma(shape, 1), and its inverse.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "gammainc", alias = "incomplete gamma")]
pub struct GammaIntegral<T> {
    pub(super) shape: T,
    pub(super) ln_peak: T,
}

impl<T: Real> GammaIntegral<T> {
    /// The integral for one shape a.
    pub fn new(shape: T) -> Self {
        Self { shape, ln_peak: T::HALF * shape.ln() - T::of(LN_SQRT_TAU) - stirling_error(shape) }
    }

    /// ln(xᵃ e⁻ˣ / Γ(a)), which is ln x plus the log density.
    pub fn ln_kernel(self, x: T) -> T {
        self.ln_peak - deviance(self.shape, x, x - self.shape)
    }

    /// P(a, x) and Q(a, x).
    pub fn tails(self, x: T) -> Tails<T> {
        if x <= T::ZERO {
            Tails::from_lower(T::ZERO)
        } else if x > T::MAX {
            Tails::from_lower(T::ONE)
        } else {
            self.tail(x).both()
        }
    }

    pub(super) fn tail(self, x: T) -> Tail<T> {
        let a = self.shape;
        let slope = a - x;
        let deviance = deviance(a, x, -slope);
        let ln_kernel = self.ln_peak - deviance;
        let (is_lower, ratio) = if is_central(a, deviance) {
            (slope > T::ZERO, central_ratio(deviance, slope, a, T::ONE, T::ZERO))
        } else if slope > -T::ONE {
            near_zero(a, T::INFINITY, x, slope, ln_kernel)
        } else {
            let first = T::ONE - slope;
            (false, T::ONE / continued_fraction(first, |m| (m * (a - m), first + m + m)))
        };
        Tail { is_lower, ln_kernel, ratio, slope }
    }
}

/// The distribution function of Beta(a, b), and its inverse.
///
/// A point is given as both x and y = 1 - x, because only the smaller holds all the digits.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "betainc", alias = "incomplete beta")]
pub struct BetaIntegral<T> {
    pub(super) a: T,
    pub(super) b: T,
    pub(super) ln_peak: T,
}

impl<T: Real> BetaIntegral<T> {
    /// The integral for one pair of shapes.
    pub fn new(a: T, b: T) -> Self {
        let errors = stirling_error(a + b) - stirling_error(a) - stirling_error(b);
        Self { a, b, ln_peak: T::HALF * curvature(a, b).ln() - T::of(LN_SQRT_TAU) + errors }
    }

    /// ln(xᵃ yᵇ / B(a, b)), which is ln xy plus the log density.
    pub fn ln_kernel(self, x: T, y: T) -> T {
        self.ln_peak - self.deviance_and_slope(x, y).0
    }

    /// Iₓ(a, b) and its complement.
    pub fn tails(self, x: T, y: T) -> Tails<T> {
        if x <= T::ZERO {
            Tails::from_lower(T::ZERO)
        } else if y <= T::ZERO {
            Tails::from_lower(T::ONE)
        } else {
            self.tail(x, y).both()
        }
    }

    #[inline(always)]
    fn deviance_and_slope(self, x: T, y: T) -> (T, T) {
        let Self { a, b, .. } = self;
        let slope = a * y - b * x;
        (deviance(a, (a + b) * x, -slope) + deviance(b, (a + b) * y, slope), slope)
    }

    pub(super) fn tail(self, x: T, y: T) -> Tail<T> {
        let Self { a, b, .. } = self;
        let (deviance, slope) = self.deviance_and_slope(x, y);
        let ln_kernel = self.ln_peak - deviance;
        let (is_lower, ratio) = if is_central(a.lesser(b), deviance) {
            let (skew, bend) = ((b - a) / (a + b), T::ONE / (a + b));
            (slope > T::ZERO, central_ratio(deviance, slope, curvature(a, b), skew, bend))
        } else if slope > x - y {
            near_zero(a, b, x, slope, ln_kernel)
        } else {
            let (is_upper, ratio) = near_zero(b, a, y, -slope, ln_kernel);
            (!is_upper, ratio)
        };
        Tail { is_lower, ln_kernel, ratio, slope }
    }
}

/// ab / (a + b): the curvature of the log kernel at its peak.
pub(super) fn curvature<T: Real>(a: T, b: T) -> T {
    a.lesser(b) * (a.greater(b) / (a + b))
}

fn is_central<T: Real>(smaller_shape: T, deviance: T) -> bool {
    smaller_shape >= T::of(LARGE_SHAPE) && deviance < T::of(CENTRAL_DEVIANCE)
}

/// b₀ + a₁/(b₁ + a₂/(b₂ + ...)), where `term(m)` is (aₘ, bₘ), summed by Steed's method.
fn continued_fraction<T: Real>(first: T, term: impl Fn(T) -> (T, T)) -> T {
    let (above, below) = term(T::ONE);
    let mut reciprocal = T::ONE / below;
    let mut step = above * reciprocal;
    let mut rest = step;
    for m in 2..MAX_FRACTION_TERMS {
        if !(step.abs() > T::of(0.125) * T::EPSILON * (first + rest)) {
            break;
        }
        let (above, below) = term(T::from_u32(m));
        let carried = above * reciprocal;
        reciprocal = T::ONE / (below + carried);
        step *= -carried * reciprocal;
        rest += step;
    }
    first + rest
}

/// Whether the lower tail is the one computed, and its ratio, on the side of the peak toward zero.
/// An infinite b stands for a gamma.
fn near_zero<T: Real>(a: T, b: T, x: T, slope: T, ln_kernel: T) -> (bool, T) {
    let is_gamma = b > T::MAX;
    let (own_x, bx) = if is_gamma { (T::ZERO, x) } else { (x, b * x) };
    if a < T::of(0.25) {
        // Under a tiny shape even this tail is nearly 1, and the other needs its logarithm.
        let (mut term, mut series) = (T::ONE, T::ZERO);
        for n in (1..MAX_FRACTION_TERMS).map(T::from_u32) {
            term *= own_x - bx / n;
            series += term / (a + n);
            if !(term.abs() > T::of(0.125) * T::EPSILON) {
                break;
            }
        }
        let ln_scale = if is_gamma { T::ZERO } else { ln_gamma_short_step(b, a) };
        let ln_lower =
            a * x.ln() + ln_scale - ln_gamma_short_step(T::ONE, a) + (a * series).ln_1p();
        if ln_lower > -T::HALF {
            return (false, -ln_lower.exp_m1() * (-ln_kernel).exp());
        }
    }
    (true, lower_ratio(a, own_x, bx, slope))
}

/// The lower tail of a beta over its kernel (DiDonato and Morris 1992). With x = 0 and `bx` held
/// it is that of a gamma. The slope stands in for the differences that would cancel.
pub(super) fn lower_ratio<T: Real>(a: T, x: T, bx: T, slope: T) -> T {
    let lead = slope + T::ONE;
    let fraction = continued_fraction(a / (a + T::ONE) * lead, |m| {
        let (rising, span) = (a + (m - T::ONE), a + (m + m - T::ONE));
        let falling = m * ((bx - m * x) / span);
        let above = rising / span * (rising * x + bx) * falling;
        (above, m + falling + (a + m) / (span + T::TWO) * (lead + m * (T::TWO - x)))
    });
    T::ONE / fraction
}

/// The smaller tail over its kernel near the mean of large shapes, in the manner of Temme (1979).
///
/// Let z²/2 be the deviance and s the distance from the mean in standard deviations. The tail is
/// then an integral of φ(z) z/s, and s s′ = z (1 + αs - βs²) gives the power series of z/s.
fn central_ratio<T: Real>(deviance: T, slope: T, curvature: T, skew: T, beta: T) -> T {
    let z = (T::TWO * deviance).sqrt();
    let width = T::ONE / curvature.sqrt();
    let alpha = if slope > T::ZERO { -skew * width } else { skew * width };

    // The coefficients of s/z after its leading 1. Those of s/z and z/s are also kept newest
    // first, which makes each convolution a dot product.
    let mut stretch = [T::ZERO; EXPANSION_TERMS];
    let (mut stretch_reversed, mut inverse_reversed) = (stretch, stretch);
    // The last two coefficients of (s/z)², and the last two of ∫ tᵏ φ(t) dt / φ(z) from z on.
    let mut squares = (T::ZERO, T::ONE);
    let mills_ratio = normal_cdf(-z) * (deviance + T::of(LN_SQRT_TAU)).exp();
    let mut moments = (mills_ratio, T::ONE);
    let (mut newest, mut inverse, mut power, mut k) = (T::ONE, T::ONE, T::ONE, T::ZERO);
    let (mut correction, mut last_term) = (T::ZERO, T::ONE);
    let terms = if T::BITS == 32 { EXPANSION_TERMS / 2 } else { EXPANSION_TERMS };
    for index in 0..terms {
        k += T::ONE;
        let square = T::TWO * (alpha * newest - beta * squares.0) / (k + T::TWO);
        let start = EXPANSION_TERMS - index;
        newest = T::HALF * (square - dot(&stretch, from(&stretch_reversed, start)));
        set(&mut stretch, index, newest);
        set(&mut stretch_reversed, start - 1, newest);
        set(&mut inverse_reversed, start - 1, inverse);
        inverse = -dot(&stretch, from(&inverse_reversed, start - 1));
        let term = inverse * moments.1;
        correction += term;
        // The larger the shapes, the fewer terms. Without skew every second one is zero.
        if term.abs() + last_term.abs() < T::EPSILON * mills_ratio {
            break;
        }
        last_term = term;
        power *= z;
        squares = (squares.1, square);
        moments = (moments.1, power + k * moments.0);
    }
    (mills_ratio + correction) * width
}

fn from<T>(values: &[T], start: usize) -> &[T] {
    values.get(start..).unwrap_or_default()
}

fn set<T>(values: &mut [T], index: usize, value: T) {
    if let Some(entry) = values.get_mut(index) {
        *entry = value;
    }
}
