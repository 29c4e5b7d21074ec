//! The distributions that the estimators return.
//!
//! What a distribution can do is split over four small traits: [`Density`], [`Draw`], [`Moments`]
//! and [`Quantiles`]. Distribution functions and quantiles are exact to about the float's
//! precision, and take a bounded number of steps.
//!
//! ```
//! use microbayes::distribution::{Moments, Quantiles, StudentT};
//!
//! let level = StudentT::new(20.0_f32, 0.5, 4.0)?;
//! assert_eq!(level.mean(), Some(20.0));
//! let interval = level.interval(0.95)?;
//! assert!(interval.contains(21.38) && !interval.contains(21.39));
//! # Ok::<(), microbayes::Error>(())
//! ```

mod averaged;
mod bernoulli;
mod beta;
mod binomial;
pub(crate) mod categorical;
mod dirichlet;
mod division_free;
mod exponential;
mod factor;
mod gamma;
mod interval;
mod inverse_gamma;
pub(crate) mod joint;
pub(crate) mod multinomial;
mod multivariate;
mod normal;
mod normal_inverse_gamma;
mod poisson;
mod search;
mod student;
mod wishart;

pub use averaged::Averaged;
pub use bernoulli::Bernoulli;
pub use beta::Beta;
pub use binomial::{BetaBinomial, Binomial};
pub use categorical::Categorical;
pub use dirichlet::Dirichlet;
pub(crate) use division_free::DivisionFree;
pub use exponential::{Exponential, Lomax};
pub(crate) use factor::Factor;
pub use gamma::Gamma;
pub use interval::Interval;
use interval::{central_tails, quantile_tails};
pub use inverse_gamma::{InverseChi, InverseGamma};
pub use joint::Joint;
use microbayes_math::Compensated;
pub use microbayes_math::special::Tails;
pub use multinomial::{DirichletMultinomial, Multinomial};
pub use multivariate::{MultivariateNormal, MultivariateT};
pub use normal::Normal;
pub use normal_inverse_gamma::{MeanAndVariance, NormalInverseGamma};
pub use poisson::{NegativeBinomial, Poisson};
use rand_core::Rng;
pub use search::Ordinal;
pub use student::StudentT;
pub use wishart::{InverseWishart, MeanAndCovariance, NormalInverseWishart};

use crate::{Real, Result};

/// A distribution with a density, or for counts and categories a probability.
#[doc(alias = "pdf", alias = "pmf", alias = "logpdf", alias = "ln_pdf", alias = "log_prob")]
pub trait Density<T: Real> {
    /// What it is a distribution of.
    type Value: Copy;

    /// The natural logarithm of the density or probability. It is -∞ outside the support.
    fn ln_density(&self, value: Self::Value) -> T;
}

/// A distribution that can be drawn from.
#[doc(alias = "sample", alias = "rvs")]
pub trait Draw<T: Real>: Density<T> {
    /// One random value, always inside the support.
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> Self::Value;
}

/// A scalar distribution's centre and spread.
pub trait Moments<T: Real> {
    /// `T` where the moments always exist, and `Option<T>` where heavy tails can undo them.
    type Moment: Into<Option<T>>;

    /// The mean.
    fn mean(&self) -> Self::Moment;

    /// The standard deviation.
    fn sd(&self) -> Self::Moment;

    /// The variance.
    fn variance(&self) -> Self::Moment;
}

/// A scalar distribution's exact tail probabilities, quantiles and credible intervals.
#[doc(alias = "ppf", alias = "inverse_cdf", alias = "percentile")]
pub trait Quantiles<T: Real>: Density<T> {
    /// The probabilities of at most `value`, and of more. The smaller keeps all its digits.
    fn tails(&self, value: Self::Value) -> Tails<T>;

    /// The smallest value whose [`cdf`](Self::cdf) reaches `probability`. It is infinite where
    /// that lies beyond the float's range; a count beyond `u32` is an overflow.
    ///
    /// # Errors
    /// [`OutOfRange`](crate::Error::OutOfRange) unless `probability` is above 0 and below 1.
    fn quantile(&self, probability: T) -> Result<Self::Value>;

    /// The central interval that holds `probability`, with equal tails and rounded outward.
    ///
    /// # Errors
    /// [`OutOfRange`](crate::Error::OutOfRange) unless `probability` is above 0 and below 1.
    fn interval(&self, probability: T) -> Result<Interval<Self::Value>>;

    /// The probability of at most `value`.
    fn cdf(&self, value: Self::Value) -> T {
        self.tails(value).lower
    }

    /// The probability of more than `value`.
    fn survival(&self, value: Self::Value) -> T {
        self.tails(value).upper
    }
}

impl<T: Real, D: Density<T> + ?Sized> Density<T> for &D {
    type Value = D::Value;

    fn ln_density(&self, value: D::Value) -> T {
        (**self).ln_density(value)
    }
}

impl<T: Real, D: Quantiles<T> + ?Sized> Quantiles<T> for &D {
    fn tails(&self, value: D::Value) -> Tails<T> {
        (**self).tails(value)
    }

    fn quantile(&self, probability: T) -> Result<D::Value> {
        (**self).quantile(probability)
    }

    fn interval(&self, probability: T) -> Result<Interval<D::Value>> {
        (**self).interval(probability)
    }
}

/// The tails at `score` of a distribution that is symmetric about zero.
fn symmetric_tails<T: Real>(score: T, cdf: impl FnOnce(T) -> T) -> Tails<T> {
    let tails = Tails::from_lower(cdf(-score.abs()));
    if score > T::ZERO { tails.swapped() } else { tails }
}

/// A draw that overflowed becomes the largest float of its sign.
fn within_range<T: Real>(draw: T) -> T {
    draw.lesser(T::MAX).greater(-T::MAX)
}

/// A positive draw that left the float's range comes back to its edge.
fn within_positive_range<T: Real>(draw: T) -> T {
    draw.lesser(T::MAX).greater(T::MIN_POSITIVE)
}

/// The log density at 0 of one that goes as `height` × x^(`shape` - 1) there.
fn ln_density_at_zero<T: Real>(shape: T, height: T) -> T {
    if shape == T::ONE { height.ln() } else { (T::ONE - shape) * T::INFINITY }
}

/// The sum of finite `terms`, in order and with compensation.
pub(crate) fn total<T: Real>(terms: impl IntoIterator<Item = T>) -> T {
    let mut sum = Compensated::ZERO;
    // Adding a zero could round anew, and unused categories must not change the bits.
    terms.into_iter().filter(|&term| term != T::ZERO).for_each(|term| sum.add(term));
    sum.value()
}
