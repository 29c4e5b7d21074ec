//! Lifetimes: at a known failure rate, and at an uncertain one.

use microbayes_math::variate;
use rand_core::Rng;

use super::{Density, Draw, Gamma, Interval, Moments, Quantiles, Tails};
use super::{quantile_tails, within_positive_range};
use crate::{Real, Result, check};

/// The tails of a lifetime, given -ln of the probability of surviving.
fn tails_at<T: Real>(hazard: T) -> Tails<T> {
    let ln_survival = -hazard.greater(T::ZERO);
    Tails { lower: -ln_survival.exp_m1(), upper: ln_survival.exp() }
}

/// The time to an event that comes at a known rate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Exponential<T> {
    rate: T,
}

impl<T: Real> Exponential<T> {
    /// The exponential with mean 1 / `rate`.
    ///
    /// # Errors
    /// Unless `rate` is finite and above zero.
    pub fn new(rate: T) -> Result<Self> {
        Ok(Self { rate: check::normal(check::positive(rate, "the rate")?)? })
    }

    /// The rate.
    pub fn rate(&self) -> T {
        self.rate
    }

    fn inverse(&self, tails: Tails<T>) -> T {
        -tails.swapped().ln_lower() / self.rate
    }
}

impl<T: Real> Density<T> for Exponential<T> {
    type Value = T;

    fn ln_density(&self, value: T) -> T {
        if value < T::ZERO { -T::INFINITY } else { self.rate.ln() - self.rate * value }
    }
}

impl<T: Real> Draw<T> for Exponential<T> {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        within_positive_range(variate::exponential::<T, R>(rng) / self.rate)
    }
}

impl<T: Real> Moments<T> for Exponential<T> {
    type Moment = T;

    fn mean(&self) -> T {
        T::ONE / self.rate
    }

    fn sd(&self) -> T {
        self.mean()
    }

    fn variance(&self) -> T {
        self.sd().squared()
    }
}

impl<T: Real> Quantiles<T> for Exponential<T> {
    fn tails(&self, value: T) -> Tails<T> {
        tails_at(self.rate * value)
    }

    fn quantile(&self, probability: T) -> Result<T> {
        Ok(self.inverse(quantile_tails(probability)?))
    }

    fn interval(&self, probability: T) -> Result<Interval<T>> {
        Interval::positive(probability, |tails| self.inverse(tails))
    }
}

/// The time to an event whose rate is gamma. It outlasts x with probability (1 + x/scale)^-shape.
///
/// The mean exists for a shape above 1, and the variance for a shape above 2.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias = "Pareto")]
pub struct Lomax<T> {
    shape: T,
    scale: T,
}

impl<T: Real> Lomax<T> {
    /// The lifetime under this uncertain `rate`, whose own shape and rate become shape and scale.
    pub fn new(rate: Gamma<T>) -> Self {
        Self { shape: rate.shape(), scale: rate.rate() }
    }

    /// The logarithm of [`survival`](Quantiles::survival), which does not underflow.
    pub fn ln_survival(&self, value: T) -> T {
        -self.shape * self.ln_stretch(value.greater(T::ZERO))
    }

    /// ln(1 + value / scale).
    fn ln_stretch(&self, value: T) -> T {
        let ratio = value / self.scale;
        if ratio <= T::MAX { ratio.ln_1p() } else { value.ln() - self.scale.ln() }
    }

    fn after(&self, hazard: T) -> T {
        self.scale * (hazard / self.shape).exp_m1()
    }

    fn inverse(&self, tails: Tails<T>) -> T {
        self.after(-tails.swapped().ln_lower())
    }
}

impl<T: Real> Density<T> for Lomax<T> {
    type Value = T;

    fn ln_density(&self, value: T) -> T {
        if value < T::ZERO {
            return -T::INFINITY;
        }
        (self.shape / self.scale).ln() - (self.shape + T::ONE) * self.ln_stretch(value)
    }
}

impl<T: Real> Draw<T> for Lomax<T> {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        within_positive_range(self.after(variate::exponential(rng)))
    }
}

impl<T: Real> Moments<T> for Lomax<T> {
    type Moment = Option<T>;

    fn mean(&self) -> Option<T> {
        (self.shape > T::ONE).then(|| self.scale / (self.shape - T::ONE))
    }

    fn sd(&self) -> Option<T> {
        let mean = self.mean().filter(|_| self.shape > T::TWO)?;
        Some(mean * (self.shape / (self.shape - T::TWO)).sqrt())
    }

    fn variance(&self) -> Option<T> {
        self.sd().map(T::squared)
    }
}

impl<T: Real> Quantiles<T> for Lomax<T> {
    fn tails(&self, value: T) -> Tails<T> {
        tails_at(-self.ln_survival(value))
    }

    fn quantile(&self, probability: T) -> Result<T> {
        Ok(self.inverse(quantile_tails(probability)?))
    }

    fn interval(&self, probability: T) -> Result<Interval<T>> {
        Interval::positive(probability, |tails| self.inverse(tails))
    }
}
