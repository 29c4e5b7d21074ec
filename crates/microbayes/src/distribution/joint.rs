//! Error bars for a quantity that is worked out from the parameters.

use microbayes_math::packed::dot;

use super::{
    Beta, Dirichlet, Gamma, InverseGamma, Moments, MultivariateNormal, MultivariateT, Normal,
    NormalInverseGamma, NormalInverseWishart, StudentT, total,
};
use crate::entries::{at, build, set};
use crate::{Error, Real, Result, check};

/// A posterior of `D` parameters, which can give an error bar to any quantity that is derived from them.
///
/// ```
/// use microbayes::prelude::*;
/// use microbayes::regression::{Noise, Prior, Regression};
///
/// let mut model = Regression::<f32, 2>::new(Prior::flat(Noise::known(0.2)))?;
/// for (counts, degrees) in [(1210.0, 20.4), (1388.0, 29.5), (1602.0, 40.2), (1795.0, 49.6)] {
///     model.observe(&[1.0, counts], degrees)?;
/// }
/// // The counts at 0 degrees.
/// let zero = model.posterior()?.derived(|&[offset, gain]| -offset / gain)?;
/// assert!(zero.interval(0.95)?.contains(800.0) && zero.sd() < Some(10.0));
/// # Ok::<(), microbayes::Error>(())
/// ```
#[expect(clippy::missing_errors_doc, reason = "each fails while the posterior has no error bars")]
pub trait Joint<T: Real, const D: usize> {
    /// The parameters' best values.
    fn centre(&self) -> Result<[T; D]>;

    /// The distribution of Σ weightᵢ × parameterᵢ. It is exact for a normal or Student posterior. For
    /// any other it is the normal with the same mean and variance.
    fn combination(&self, weights: &[T; D]) -> Result<StudentT<T>>;

    /// The distribution of any smooth function of the parameters, by the delta method: the function is
    /// taken to be straight over the parameters' error bars. Its slopes come from 2 `D` + 1 calls.
    ///
    /// It also fails if the function is not finite there, or depends on no parameter.
    #[doc(alias = "delta method", alias = "error propagation")]
    fn derived(&self, mut function: impl FnMut(&[T; D]) -> T) -> Result<StudentT<T>> {
        const WHAT: &str = "the derived quantity";
        let (centre, mut slopes) = (self.centre()?, [T::ZERO; D]);
        let mut at_point = |point| check::finite(function(&point), WHAT);
        for (index, (slope, &value)) in slopes.iter_mut().zip(&centre).enumerate() {
            let scale = self.combination(&build(|i| T::from_u32((i == index).into())))?.scale();
            // About the cube root of ε balances rounding against curvature. More than an sd would
            // measure curvature that the parameters never meet.
            let balanced = T::of(if T::BITS == 32 { 5e-3 } else { 6e-6 }) * (value.abs() + scale);
            let step = balanced.lesser(scale).greater(T::of(64.0) * T::EPSILON * value.abs());
            let [below, above] = [value - step, value + step];
            let [mut lower, mut upper] = [centre; 2];
            set(&mut lower, index, below);
            set(&mut upper, index, above);
            *slope = (at_point(upper)? - at_point(lower)?) / (above - below);
        }
        check::require(slopes.iter().any(|&slope| slope != T::ZERO), WHAT, "one that varies")?;
        let straight = self.combination(&slopes)?;
        StudentT::new(at_point(centre)?, straight.scale(), straight.dof())
    }
}

/// The normal with this mean and variance.
pub(crate) fn by_moments<T: Real>(mean: T, variance: T) -> Result<StudentT<T>> {
    Normal::new(mean, variance.sqrt()).map(Into::into)
}

impl<T: Real> Joint<T, 1> for StudentT<T> {
    fn centre(&self) -> Result<[T; 1]> {
        Ok([self.location()])
    }

    fn combination(&self, &[weight]: &[T; 1]) -> Result<Self> {
        Self::new(weight * self.location(), weight.abs() * self.scale(), self.dof())
    }
}

/// Implements [`Joint`] for each type through another posterior, which stands for it.
macro_rules! through {
    ($($name:ident<$size:tt $(, const $generic:ident)?>: |$this:ident| $other:expr;)+) => {$(
        impl<T: Real $(, const $generic: usize)?> Joint<T, $size> for $name<T $(, $generic)?> {
            fn centre(&self) -> Result<[T; $size]> {
                let $this = self;
                $other.centre()
            }

            fn combination(&self, weights: &[T; $size]) -> Result<StudentT<T>> {
                let $this = self;
                $other.combination(weights)
            }
        }
    )+};
}

fn moments<T: Real>(scalar: &impl Moments<T>) -> Result<StudentT<T>> {
    let both = scalar.mean().into().zip(scalar.variance().into());
    both.ok_or(Error::NotKnownYet { what: "the spread" })
        .and_then(|(mean, variance)| by_moments(mean, variance))
}

through! {
    Normal<1>: |normal| StudentT::from(*normal);
    NormalInverseGamma<1>: |both| both.mean();
    NormalInverseWishart<D, const D>: |both| both.mean();
    Beta<1>: |beta| moments(beta)?;
    Gamma<1>: |gamma| moments(gamma)?;
    InverseGamma<1>: |variance| moments(variance)?;
}

impl<T: Real, const D: usize> Joint<T, D> for MultivariateNormal<T, D> {
    fn centre(&self) -> Result<[T; D]> {
        Ok(self.mean().data.0[0])
    }

    fn combination(&self, weights: &[T; D]) -> Result<StudentT<T>> {
        by_moments(dot(weights, &self.centre()?), self.covariance.quadratic(weights))
    }
}

impl<T: Real, const D: usize> Joint<T, D> for MultivariateT<T, D> {
    fn centre(&self) -> Result<[T; D]> {
        Ok(self.location().data.0[0])
    }

    fn combination(&self, weights: &[T; D]) -> Result<StudentT<T>> {
        let scale = (self.shape.covariance.quadratic(weights) / self.sharpness).sqrt();
        StudentT::new(dot(weights, &self.centre()?), scale, self.dof())
    }
}

impl<T: Real, const K: usize> Joint<T, K> for Dirichlet<T, K> {
    fn centre(&self) -> Result<[T; K]> {
        Ok(self.mean())
    }

    fn combination(&self, weights: &[T; K]) -> Result<StudentT<T>> {
        let (shares, whole) = (self.mean(), total(self.shapes().iter().copied()));
        let mean = dot(weights, &shares);
        let squares = total((0..K).map(|k| at(&shares, k) * (at(weights, k) - mean).squared()));
        by_moments(mean, squares / (whole + T::ONE))
    }
}
