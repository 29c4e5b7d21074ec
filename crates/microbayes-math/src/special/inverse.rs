//! The inverses of the incomplete gamma and beta functions.
//!
//! Over ln x, or the log odds, both densities are log-concave and so are their tails. Halley's
//! method on the log of the smaller tail then needs one to three steps from a fair start.

use super::incomplete::{Tail, curvature};
use super::{BetaIntegral, GammaIntegral, Tails};
use crate::Real;

/// Enough to bisect the whole range of an `f64`, should every Halley step fail.
const MAX_STEPS: u32 = 100;

impl<T: Real> GammaIntegral<T> {
    /// The x that has these tails.
    pub fn quantile(self, tails: Tails<T>) -> T {
        let a = self.shape;
        // P(a, x) < xᵃ / Γ(a + 1), closely so for small x.
        let floor = || (power_law_guess(tails, a, self.ln_peak) - T::ONE).exp();
        let z = tails.normal_score();
        let guess = cube_root_guess(z, a, T::INFINITY);
        let guess = if is_near_normal(z, a) { guess } else { guess.greater(floor()) };
        solve(tails, a * guess, a, &|x| self.tail(x))
    }
}

impl<T: Real> BetaIntegral<T> {
    /// The odds x / (1 - x) of the point that has these tails.
    pub fn quantile_odds(self, tails: Tails<T>) -> T {
        let Self { a, b, ln_peak } = self;
        let z = tails.normal_score();
        let mut guess = cube_root_guess(z, a, b);
        if !is_near_normal(z, a.lesser(b)) {
            // Each tail is below a power of the odds, closely so far out.
            let reach = |tails, own: T, other: T| {
                let ln_rest = (T::ONE + other / own) * (own / other).ln_1p();
                power_law_guess(tails, own, ln_peak) - ln_rest
            };
            let (floor, ceiling) =
                (reach(tails, a, b).exp(), (-reach(tails.swapped(), b, a)).exp());
            guess = guess.greater(floor).lesser(ceiling);
        }
        solve(tails, a / b * guess, curvature(a, b), &|odds| {
            self.tail(odds / (T::ONE + odds), T::ONE / (T::ONE + odds))
        })
    }
}

/// Whether the tails at the normal score `z` are far from the power laws that they end in.
fn is_near_normal<T: Real>(z: T, shape: T) -> bool {
    shape > T::TWO + z * z
}

/// The log of the point, as a multiple of the mean, where a power law with the kernel's peak gives
/// the lower tail.
fn power_law_guess<T: Real>(tails: Tails<T>, shape: T, ln_peak: T) -> T {
    (tails.ln_lower() + shape.ln() - ln_peak) / shape
}

/// The quantile of a ratio of two gammas of mean 1, taking the cube root of each as normal
/// (Paulson 1942). Where that has no solution it is 0 or ∞, on the side of `z`.
fn cube_root_guess<T: Real>(z: T, a: T, b: T) -> T {
    let (variance_a, variance_b) = (T::of(1. / 9.) / a, T::of(1. / 9.) / b);
    let (mean_a, mean_b) = (T::ONE - variance_a, T::ONE - variance_b);
    let leading_a = mean_a.squared() - z * z * variance_a;
    let leading_b = mean_b.squared() - z * z * variance_b;
    let spread = z * (variance_a * leading_b + variance_b * mean_a.squared()).sqrt();
    let root = if z < T::ZERO {
        leading_a / (mean_a * mean_b - spread)
    } else {
        (mean_a * mean_b + spread) / leading_b
    };
    if root > T::ZERO {
        root * root * root
    } else if z < T::ZERO || a < b {
        T::ZERO
    } else {
        T::INFINITY
    }
}

/// The positive x at which `tail_at` gives `target`. It is 0 or ∞ beyond the float's range.
fn solve<T: Real>(target: Tails<T>, guess: T, curvature: T, tail_at: &dyn Fn(T) -> Tail<T>) -> T {
    let is_lower = target.lower < target.upper;
    let ln_target = target.lower.lesser(target.upper).ln();
    if !ln_target.is_finite() {
        return if is_lower { T::ZERO } else { T::INFINITY };
    }
    let sharpness = curvature.sqrt();
    // Halley's method triples the digits, so a step this small is the last.
    let tolerance = T::of(if T::BITS == 32 { 3e-3 } else { 3e-6 });
    let mut reach = (T::TWO / sharpness).greater(T::EPSILON).lesser(T::of(4.0));
    let (mut below, mut above) = (T::ZERO, T::INFINITY);
    let mut x = T::MIN_POSITIVE.greater(guess).lesser(T::MAX);
    for _ in 0..MAX_STEPS {
        let tail = tail_at(x);
        let (ln_tail, hazard) = if tail.is_lower == is_lower {
            (tail.ln_kernel + tail.ratio.ln(), T::ONE / tail.ratio)
        } else {
            let ln_tail = (-tail.probability()).ln_1p();
            (ln_tail, (tail.ln_kernel - ln_tail).exp())
        };
        let gradient = if is_lower { hazard } else { -hazard };
        let is_short = (ln_tail < ln_target) == is_lower;
        if is_short {
            below = x;
        } else {
            above = x;
        }
        if above <= T::MIN_POSITIVE {
            return T::ZERO;
        } else if below >= T::MAX {
            return T::INFINITY;
        }

        let newton = (ln_target - ln_tail) / gradient;
        let bend = T::HALF * newton * (tail.slope - gradient);
        let mut step = if bend.abs() < T::HALF { newton / (T::ONE + bend) } else { newton };
        let scale = T::ONE + sharpness + (tail.slope - gradient).abs();
        if step.abs() * scale < tolerance || step.abs() < T::EPSILON {
            return x + x * step.exp_m1();
        }
        if !(step.abs() <= reach) {
            step = if is_short { reach } else { -reach };
            reach *= T::TWO;
        }
        x = (x * step.exp()).greater(T::MIN_POSITIVE).lesser(T::MAX);
        if !(below < x && x < above) {
            x = below.greater(T::MIN_POSITIVE).sqrt() * above.lesser(T::MAX).sqrt();
            if !(below < x && x < above) {
                break;
            }
        }
    }
    x
}
