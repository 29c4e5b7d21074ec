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

pub(crate) mod check;
mod interval;
mod normal;
mod student;

pub use interval::Interval;
pub use microbayes_math::special::Tails;
pub use normal::Normal;
use rand_core::Rng;
pub use student::StudentT;

use crate::{Real, Result};

/// A distribution with a density, or for counts and categories a probability.
pub trait Density<T: Real> {
    /// What it is a distribution of.
    type Value: Copy;

    /// The natural logarithm of the density or probability. It is -∞ outside the support.
    fn ln_density(&self, value: Self::Value) -> T;
}

/// A distribution that can be drawn from.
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
pub trait Quantiles<T: Real>: Density<T> {
    /// The probabilities of at most `value`, and of more. The smaller keeps all its digits.
    fn tails(&self, value: Self::Value) -> Tails<T>;

    /// The smallest value whose [`cdf`](Self::cdf) reaches `probability`. It is infinite where
    /// that lies beyond the float's range.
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

/// The tails at `score` of a distribution that is symmetric about zero.
fn symmetric_tails<T: Real>(score: T, cdf: impl FnOnce(T) -> T) -> Tails<T> {
    let tails = Tails::from_lower(cdf(-score.abs()));
    if score > T::ZERO { tails.swapped() } else { tails }
}

/// A draw that overflowed becomes the largest float of its sign.
fn within_range<T: Real>(draw: T) -> T {
    draw.lesser(T::MAX).greater(-T::MAX)
}
