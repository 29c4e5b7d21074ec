//! A normal approximation, by least squares on the log density at every jump's candidate.
//!
//! The sample moments of n draws have an error of 1/√n. The error of a quadratic fitted to log
//! densities is also in proportion to the error of the previous fit. So on a near-normal posterior
//! two short windows do better than any long one.

use microbayes_math::packed::{self, Array, Size, Supported, Triangle};

use super::limited;
use super::proposal::{CORE_MOMENTS, TAIL_START};
use crate::Real;
use crate::entries::add_multiple;
use crate::triangle::{divide, entry, inverse_factor, triangle};

/// The share of the residual variance that a quadratic must explain for the posterior to count as
/// normal.
const LEAST_EXPLAINED: f64 = 0.6;
/// The [`QuadraticFit::noise`] under which a fit is worth having, and under which it can be the
/// last.
const MOST_NOISE: f64 = 0.4;
const FINAL_NOISE: f64 = 0.04;
/// The variance of a jump's whitened coordinate, and of its square.
const VARIANCE: f64 = CORE_MOMENTS.0;
const SQUARE_VARIANCE: f64 = CORE_MOMENTS.1 - VARIANCE * VARIANCE;

/// Sums for regressing the residual r = ln p(z) + |z|²/2 on each zᵢ and zᵢzⱼ. A jump's coordinates
/// are independent, so each coefficient is one covariance.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct QuadraticFit<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    pub(super) count: u32,
    pub(super) mean: T,
    pub(super) squares: T,
    pub(super) linear: [T; D],
    pub(super) quadratic: Triangle<T, D>,
}

impl<T: Real, const D: usize> QuadraticFit<T, D>
where
    Size<D>: Supported,
{
    pub(super) const EMPTY: Self = Self {
        count: 0,
        mean: T::ZERO,
        squares: T::ZERO,
        linear: [T::ZERO; D],
        quadratic: Array::ZEROS,
    };
    const COEFFICIENTS: u32 = (D * (D + 3) / 2) as u32;

    /// Takes the log density at the whitened end of a jump.
    pub(super) fn observe(&mut self, z: &[T; D], ln_density: T) {
        if !z.iter().all(|z| z.abs() < T::of(TAIL_START)) {
            return;
        }
        let residual = limited(ln_density + T::HALF * packed::dot(z, z), -1e14, 1e14);
        if self.count == 0 {
            self.mean = residual;
        }
        self.count = self.count.saturating_add(1);
        let deviation = residual - self.mean;
        self.mean += deviation / T::from_u32(self.count);
        self.squares += deviation * (residual - self.mean);
        add_multiple(&mut self.linear, deviation, z);
        for (sums, &this) in packed::rows_mut(self.quadratic.as_mut(), D).zip(z) {
            if let Some((square, products)) = sums.split_last_mut() {
                add_multiple(products, deviation * this, z);
                *square += deviation * (this * this - T::of(VARIANCE));
            }
        }
    }

    /// The fit's mean and Cholesky factor, if the posterior is close to normal.
    pub(super) fn fit(&self) -> Option<([T; D], Triangle<T, D>)> {
        let count = T::from_u32(self.count);
        let slope = self.linear.map(|sum| sum / (count * T::of(VARIANCE)));
        let mut explained = T::of(VARIANCE) * packed::dot(&slope, &slope);
        let mut precision = triangle::<T, D>(|row, column| {
            let covariance = entry(self.quadratic.as_ref(), row, column) / count;
            let spread = T::of(if row == column { SQUARE_VARIANCE } else { VARIANCE * VARIANCE });
            let coefficient = covariance / spread;
            explained += coefficient * covariance;
            if row == column { T::ONE - T::TWO * coefficient } else { -coefficient }
        });
        let noise = self.noise();
        let normal = explained - noise > T::of(LEAST_EXPLAINED) * self.squares / count;
        if !(normal && noise < T::of(MOST_NOISE) && self.count >= 2 * Self::COEFFICIENTS + 100) {
            return None;
        }
        packed::cholesky(precision.as_mut(), D).ok()?;
        Some((divide(&precision, slope), inverse_factor::<T, D>(&precision)?))
    }

    /// Whether a [`fit`](Self::fit) would be as good as the sampler can use.
    pub(super) fn is_final(&self) -> bool {
        self.noise() < T::of(FINAL_NOISE) && self.count >= 500
    }

    /// The residual variance that sampling error in the coefficients would leave after a fit.
    fn noise(&self) -> T {
        self.squares / T::from_u32(self.count).squared() * T::from_u32(Self::COEFFICIENTS)
    }
}

#[cfg(test)]
mod tests {

    use rand_core::Rng;
    use rand_pcg::Pcg32;

    use super::super::proposal;
    use super::*;

    const JUMPS: u32 = 10_000;

    fn fitted(ln_density: impl Fn(f64) -> f64) -> Option<([f64; 1], [f64; 1])> {
        let (mut fit, mut rng) = (QuadraticFit::<f64, 1>::EMPTY, Pcg32::new(1, 1));
        for _ in 0..JUMPS {
            let (z, _) = proposal::draw(rng.next_u32() as u8, &mut rng);
            fit.observe(&z, ln_density(z[0]));
        }
        fit.fit()
    }

    #[test]
    fn a_normal_is_found_more_closely_than_by_as_many_independent_draws() {
        let ([mean], [sd]) = fitted(|z| -0.5 * ((z - 0.05) / 1.05).squared()).unwrap();
        let standard_error = 1.05 / Real::sqrt(f64::from(JUMPS));
        assert!((mean - 0.05).abs() < standard_error && (sd - 1.05).abs() < standard_error);
    }

    #[test]
    fn a_rippled_density_is_not_taken_for_normal() {
        assert_eq!(fitted(|z| -0.5 * z * z + Real::sin(10.0 * z)), None);
    }
}
