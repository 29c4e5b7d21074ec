//! The normal distribution that has a posterior's peak and curvature.

use core::array;

use microbayes_math::packed::{self, Size, Supported};
use microbayes_math::special::LN_SQRT_TAU;
use microbayes_math::variate;
use nalgebra::SMatrix;
use rand_core::Rng;

use super::whitening::Whitening;
use crate::distribution::{Joint, Normal, StudentT};
use crate::mcmc::{Adaptive, AdaptiveChain, Chain};
use crate::{Real, Result};

/// The Laplace approximation: N(MAP, H⁻¹), where H is minus the second derivatives of the log
/// density at its peak. It is good once the readings are many, and blind to skew and other peaks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Laplace<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    pub(super) whitening: Whitening<T, D>,
    pub(super) ln_peak: T,
}

impl<T: Real, const D: usize> Laplace<T, D>
where
    Size<D>: Supported,
{
    /// The peak, which is also the approximation's mean.
    pub const fn map(&self) -> [T; D] {
        self.whitening.centre
    }

    /// Each parameter's standard deviation.
    pub fn sd(&self) -> [T; D] {
        array::from_fn(|i| length(packed::row(self.whitening.factor.as_ref(), i)))
    }

    /// The covariance, H⁻¹.
    pub fn covariance(&self) -> SMatrix<T, D, D> {
        self.whitening.covariance()
    }

    /// The distribution of Σ weightᵢ · parameterᵢ. With a prediction's derivatives as the weights,
    /// its sd is the error bar that the parameters give that prediction.
    ///
    /// # Errors
    /// If the weights are all zero, or not finite.
    pub fn combination(&self, weights: &[T; D]) -> Result<Normal<T>> {
        let whitened: [T; D] = array::from_fn(|column| {
            let terms =
                weights.iter().enumerate().map(|(row, &w)| w * self.whitening.entry(row, column));
            terms.fold(T::ZERO, |sum, term| sum + term)
        });
        Normal::new(packed::dot(weights, &self.whitening.centre), length(&whitened))
    }

    /// ln ∫ p, as ln p(MAP) + ½ D ln 2π - ½ ln det H. It is the model's evidence only if the log
    /// density has a proper prior and keeps all its constants.
    pub fn ln_evidence(&self) -> T {
        let ln_volume = packed::ln_determinant(self.whitening.factor.as_ref(), D);
        self.ln_peak + T::from_u32(D as u32) * T::of(LN_SQRT_TAU) + ln_volume
    }

    /// A draw, such as a start for one of several chains.
    pub fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> [T; D] {
        self.whitening.point(&array::from_fn(|_| variate::normal(rng)))
    }

    /// The default sampler, with this as its first guess. Warm-up then only has to correct it.
    pub fn kernel(&self) -> Adaptive<T, D> {
        Adaptive::with_whitening(self.whitening)
    }

    /// A chain of [`kernel`](Self::kernel) that starts at the peak.
    ///
    /// # Errors
    /// If this density is zero, NaN or infinite there.
    pub fn chain(&self, ln_density: impl FnOnce(&[T; D]) -> T) -> Result<AdaptiveChain<T, D>> {
        Chain::new(ln_density, self.map(), self.kernel())
    }
}

/// The Euclidean length, also where the squares would overflow or vanish.
fn length<T: Real>(vector: &[T]) -> T {
    let largest = vector.iter().fold(T::MIN_POSITIVE, |most, x| most.greater(x.abs()));
    largest * vector.iter().fold(T::ZERO, |sum, &x| sum + (x / largest).squared()).sqrt()
}

impl<T: Real, const D: usize> Joint<T, D> for Laplace<T, D>
where
    Size<D>: Supported,
{
    fn centre(&self) -> Result<[T; D]> {
        Ok(self.map())
    }

    fn combination(&self, weights: &[T; D]) -> Result<StudentT<T>> {
        Self::combination(self, weights).map(Into::into)
    }
}

#[cfg(feature = "defmt")]
impl<T: Real + defmt::Format, const D: usize> defmt::Format for Laplace<T, D>
where
    Size<D>: Supported,
{
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{} +- {}", self.map(), self.sd());
    }
}
