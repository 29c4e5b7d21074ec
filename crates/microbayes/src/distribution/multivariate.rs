//! The normal and t distributions of a vector.

use core::array;

use microbayes_math::special::{
    LN_SQRT_TAU, ln_1p_quotient, ln_product, quick_ln, student_ln_peak,
};
use microbayes_math::variate;
use nalgebra::{SMatrix, SVector};
use rand_core::Rng;

use super::DivisionFree;
use super::{Density, Draw, Factor, Moments, Normal, StudentT, within_range};
use crate::entries::{at, build, matrix, vector};
use crate::{Real, Result, check};

/// The normal distribution of `D` correlated values.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MultivariateNormal<T, const D: usize> {
    mean: [T; D],
    pub(super) covariance: Factor<T, D>,
}

impl<T: Real, const D: usize> MultivariateNormal<T, D> {
    /// The normal with this mean and covariance.
    ///
    /// # Errors
    /// Unless all is finite, and `covariance` is symmetric and positive definite.
    pub fn new(mean: [T; D], covariance: &[[T; D]; D]) -> Result<Self> {
        let mean = check::all_finite(mean, "the mean")?;
        Ok(Self { mean, covariance: Factor::checked(covariance, "the covariance")? })
    }

    #[inline(always)]
    pub(crate) fn factored(mean: [T; D], covariance: Factor<T, D>) -> Self {
        Self { mean, covariance }
    }

    /// The mean.
    pub fn mean(&self) -> SVector<T, D> {
        vector(self.mean)
    }

    /// The covariance.
    pub fn covariance(&self) -> SMatrix<T, D, D> {
        matrix(self.covariance.expand(T::ONE))
    }

    /// One entry's own distribution, with its exact intervals.
    ///
    /// # Errors
    /// Unless `index` is below `D`.
    pub fn marginal(&self, index: usize) -> Result<Normal<T>> {
        let index = check::dimension(index, D)?;
        Normal::new(at(&self.mean, index), self.covariance.diagonal(index).sqrt())
    }

    /// The squared Mahalanobis distance of `value` from the mean.
    #[inline(always)]
    pub fn squared_distance(&self, value: [T; D]) -> T {
        let deviation = build(|i| at(&value, i) - at(&self.mean, i));
        let distance = self.covariance.squared_distance(deviation, 0);
        // Entries that overflow can meet as ∞ - ∞.
        if distance.is_nan() && !value.iter().any(|x| x.is_nan()) { T::INFINITY } else { distance }
    }

    /// The mean, plus `stretch` times a draw about it.
    fn stretched_draw<R: Rng + ?Sized>(&self, rng: &mut R, stretch: T) -> [T; D] {
        let noise = self.covariance.sds().map(|sd| sd * variate::normal(rng));
        let noise = self.covariance.correlate(&noise);
        array::from_fn(|i| within_range(at(&self.mean, i) + stretch * at(&noise, i)))
    }
}

impl<T: Real, const D: usize> Density<T> for MultivariateNormal<T, D> {
    type Value = [T; D];

    #[inline]
    fn ln_density(&self, value: [T; D]) -> T {
        let ln_precision = ln_product(self.covariance.precisions);
        T::HALF * (ln_precision - self.squared_distance(value))
            - T::from_u32(D as u32) * T::of(LN_SQRT_TAU)
    }
}

impl<T: Real, const D: usize> Draw<T> for MultivariateNormal<T, D> {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> [T; D] {
        self.stretched_draw(rng, T::ONE)
    }
}

/// Student's t for `D` correlated values: a normal whose covariance is itself uncertain.
///
/// The mean exists above 1 degree of freedom, and the covariance above 2.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MultivariateT<T, const D: usize> {
    /// The location, and the scale matrix times `sharpness`.
    pub(super) shape: MultivariateNormal<T, D>,
    pub(super) sharpness: T,
    dof: T,
}

impl<T: Real, const D: usize> MultivariateT<T, D> {
    /// The t with this centre, scale matrix and degrees of freedom. The scale matrix is what the
    /// covariance approaches as the degrees of freedom grow.
    ///
    /// # Errors
    /// Unless all is finite, `scale` is symmetric and positive definite, and `dof` is above zero.
    pub fn new(location: [T; D], scale: &[[T; D]; D], dof: T) -> Result<Self> {
        let dof = check::shape(dof, "the degrees of freedom")?;
        Ok(Self { shape: MultivariateNormal::new(location, scale)?, sharpness: T::ONE, dof })
    }

    /// The t whose scale matrix is `spread` / `sharpness`.
    #[inline(always)]
    pub(crate) fn factored(location: [T; D], spread: Factor<T, D>, sharpness: T, dof: T) -> Self {
        Self { shape: MultivariateNormal::factored(location, spread), sharpness, dof }
    }

    /// The centre: the mode, and the mean if there is one.
    pub fn location(&self) -> SVector<T, D> {
        self.shape.mean()
    }

    /// The scale matrix.
    pub fn scale(&self) -> SMatrix<T, D, D> {
        matrix(self.shape.covariance.expand(T::ONE / self.sharpness))
    }

    /// The degrees of freedom.
    pub fn dof(&self) -> T {
        self.dof
    }

    /// The mean.
    pub fn mean(&self) -> Option<SVector<T, D>> {
        (self.dof > T::ONE).then(|| self.location())
    }

    /// The covariance.
    pub fn covariance(&self) -> Option<SMatrix<T, D, D>> {
        let inflation = self.dof / (self.dof - T::TWO) / self.sharpness;
        (self.dof > T::TWO).then(|| matrix(self.shape.covariance.expand(inflation)))
    }

    /// One entry's own distribution, with its exact intervals.
    ///
    /// # Errors
    /// Unless `index` is below `D`.
    pub fn marginal(&self, index: usize) -> Result<StudentT<T>> {
        let normal = self.shape.marginal(index)?;
        StudentT::new(normal.mean(), normal.sd() / self.sharpness.sqrt(), self.dof)
    }

    /// The squared Mahalanobis distance of `value` from the centre, under the scale matrix.
    #[inline(always)]
    pub fn squared_distance(&self, value: [T; D]) -> T {
        self.shape.squared_distance(value) * self.sharpness
    }

    /// The log density at `deviation` from the centre, for the scale matrix `spread` / (`share` ×
    /// `dof`) with a share up to 1. It is quicker than factoring, but may decline.
    #[inline(always)]
    pub(crate) fn quick_ln_density(
        deviation: [T; D],
        spread: impl Fn(usize, usize) -> T,
        share: T,
        dof: T,
    ) -> Option<T> {
        let DivisionFree { distance: [distance, scale], determinant: [determinant, excess] } =
            DivisionFree::new(spread, deviation)?;
        let reach = T::of(DivisionFree::<T>::RANGE);
        if !(share * dof * reach > T::ONE && dof < reach) {
            return None;
        }
        let steps = (0..D).fold(T::ONE, |all, i| all * (share * (dof + Self::gamma_step(i))));
        let ln_tail = ln_1p_quotient(distance * share, scale);
        let ln_volume = quick_ln(determinant * (T::ONE / (excess * steps)));
        Some(Self::ln_density_from(-ln_volume, ln_tail, dof))
    }

    /// Γ((ν + D)/2) / Γ(ν/2) is a product of D/2 whole steps, after a half step if D is odd. Each
    /// whole step joins two of the precisions, as ν plus this, so that one logarithm serves all.
    #[inline(always)]
    fn gamma_step(row: usize) -> T {
        T::from_u32(row.saturating_sub((row + D) % 2) as u32)
    }

    /// The log density from the logarithms of that product and of 1 + squared distance / ν.
    #[inline(always)]
    fn ln_density_from(ln_precision: T, ln_tail: T, dof: T) -> T {
        let half_step = if D % 2 == 1 { student_ln_peak(T::ONE, dof) } else { T::ZERO };
        let constant = half_step - T::from_u32((D - D % 2) as u32) * T::of(LN_SQRT_TAU);
        constant + T::HALF * ln_precision - T::HALF * (dof + T::from_u32(D as u32)) * ln_tail
    }
}

impl<T: Real, const D: usize> Density<T> for MultivariateT<T, D> {
    type Value = [T; D];

    #[inline(always)]
    fn ln_density(&self, value: [T; D]) -> T {
        let (precisions, per_dof) = (self.shape.covariance.precisions, T::ONE / self.dof);
        let factors = build(|i| {
            at(&precisions, i) * (self.sharpness * (T::ONE + Self::gamma_step(i) * per_dof))
        });
        let ln_tail = ln_1p_quotient(self.squared_distance(value), self.dof);
        Self::ln_density_from(ln_product::<T, D>(factors), ln_tail, self.dof)
    }
}

impl<T: Real, const D: usize> Draw<T> for MultivariateT<T, D> {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> [T; D] {
        let shape = T::HALF * self.dof;
        let stretch = (shape / self.sharpness).sqrt() / variate::gamma(rng, shape).sqrt();
        self.shape.stretched_draw(rng, stretch.lesser(T::MAX))
    }
}
