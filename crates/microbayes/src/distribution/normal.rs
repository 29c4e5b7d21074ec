//! The normal distribution.

use microbayes_math::special::{LN_SQRT_TAU, normal_cdf, normal_quantile, quick_ln};
use microbayes_math::variate;
use rand_core::Rng;

use super::interval::tail_outside;
use super::{Density, Draw, Interval, Moments, Quantiles, Tails};
use super::{symmetric_tails, within_range};
use crate::{Real, Result, check};

/// The normal, or Gaussian, distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias = "Gaussian")]
pub struct Normal<T> {
    mean: T,
    sd: T,
}

impl<T: Real> Normal<T> {
    /// The normal with this mean and standard deviation.
    ///
    /// # Errors
    /// Unless both are finite and `sd` is above zero.
    #[inline]
    pub fn new(mean: T, sd: T) -> Result<Self> {
        Ok(Self { mean: check::finite(mean, "the mean")?, sd: check::positive(sd, "the sd")? })
    }
}

impl<T: Real> Density<T> for Normal<T> {
    type Value = T;

    #[inline]
    fn ln_density(&self, value: T) -> T {
        -T::HALF * ((value - self.mean) / self.sd).squared()
            - quick_ln(self.sd)
            - T::of(LN_SQRT_TAU)
    }
}

impl<T: Real> Draw<T> for Normal<T> {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        within_range(self.mean + self.sd * variate::normal(rng))
    }
}

impl<T: Real> Moments<T> for Normal<T> {
    type Moment = T;

    fn mean(&self) -> T {
        self.mean
    }

    fn sd(&self) -> T {
        self.sd
    }

    fn variance(&self) -> T {
        self.sd.squared()
    }
}

impl<T: Real> Quantiles<T> for Normal<T> {
    fn tails(&self, value: T) -> Tails<T> {
        symmetric_tails((value - self.mean) / self.sd, normal_cdf)
    }

    fn quantile(&self, probability: T) -> Result<T> {
        Ok(self.mean + self.sd * normal_quantile(check::probability(probability)?))
    }

    fn interval(&self, probability: T) -> Result<Interval<T>> {
        Ok(Interval::around(self.mean, -self.sd * normal_quantile(tail_outside(probability)?)))
    }
}
