//! A failure rate, from lifetimes that may be cut short.

use super::rate::RatePrior;
use super::{Fade, Family, Likelihood, Model, Sums};
use crate::distribution::{Density, Exponential, Gamma, Lomax};
use crate::{Real, Result, check};

/// Learns a rate from the times between events. See [`ExponentialPrior`].
pub type ExponentialModel<T> = Model<ExponentialPrior<T>>;

/// A lifetime that is only known to be longer than this: the part still works.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Censored<T>(pub T);

/// A gamma prior on the rate of failures that come at random.
///
/// With the prior Gamma(a, b), after d failures in a total time t, censored lifetimes included, the
/// posterior is Gamma(a + d, b + t). The next lifetime is Lomax.
/// See Gelman et al., *Bayesian Data Analysis*, 3rd edition, section 2.6.
///
/// ```
/// use microbayes::conjugate::{Censored, ExponentialPrior, Model};
/// use microbayes::prelude::*;
///
/// // Seals last about 2,000 hours, a guess that is worth one failure.
/// let mut seals = Model::new(ExponentialPrior::lifetime(2000.0_f32, 1.0))?;
/// seals.observe(1500.0)?;
/// seals.observe(Censored(2500.0))?;
/// let lasts_a_month = seals.predictive()?.survival(720.0);
/// assert!((lasts_a_month - 0.797).abs() < 1e-3);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ExponentialPrior<T>(pub(super) RatePrior<T>);

impl<T: Real> ExponentialPrior<T> {
    /// About this `rate` of failures, worth watching for this much `time`.
    pub const fn about(rate: T, time: T) -> Self {
        Self(RatePrior::new(rate, T::ONE, time))
    }

    /// About this `mean` lifetime, worth this many `failures`.
    pub const fn lifetime(mean: T, failures: T) -> Self {
        Self(RatePrior::new(T::ONE, mean, failures))
    }

    /// Worth this many `failures` in this much `time`: a gamma with that shape and rate.
    pub const fn new(failures: T, time: T) -> Self {
        Self(RatePrior::new(failures, time, T::ONE))
    }

    /// Nothing is known: the density is ∝ 1/rate. It needs one failure.
    pub const fn reference() -> Self {
        Self::new(T::ZERO, T::ZERO)
    }

    /// The failures that the prior is worth, and the time that they took.
    pub fn shape_and_rate(&self) -> [T; 2] {
        [self.0.get().events, self.0.get().exposure]
    }
}

impl<T: Real> Family for ExponentialPrior<T> {
    type Real = T;
    type State = Sums<T, 2>;
    type Parameters = T;
    type Posterior = Gamma<T>;
    type Predictive = Lomax<T>;
    type PlugIn = Exponential<T>;

    fn check(&self) -> Result<()> {
        self.0.check()
    }

    fn is_proper(&self) -> bool {
        self.0.get().is_proper()
    }

    fn at_most(&self, failures: T) -> Option<Self> {
        self.0.weakened(failures / self.0.get().events).map(Self)
    }

    fn fade(&self, state: &mut Self::State, fade: Fade<T>) -> Result<()> {
        state.fade(fade);
        Ok(())
    }

    #[inline]
    fn posterior(&self, state: &Self::State) -> Result<Gamma<T>> {
        self.0.get().posterior(state.values())
    }

    #[inline]
    fn predictive(&self, state: &Self::State) -> Result<Lomax<T>> {
        self.posterior(state).map(Lomax::new)
    }

    fn map(&self, state: &Self::State) -> Result<T> {
        Ok(self.posterior(state)?.mode())
    }

    fn plug_in(&self, state: &Self::State) -> Result<Exponential<T>> {
        Exponential::new(check::known(self.map(state)?, "a most probable rate above zero")?)
    }

    fn ln_evidence(&self, state: &Self::State) -> Result<T> {
        Ok(self.0.get().ln_evidence(state.values()))
    }

    fn next_prior(&self, state: &Self::State) -> Result<Self> {
        self.0.after(state.values()).map(Self)
    }
}

#[inline(always)]
fn checked<T: Real>(lifetime: T) -> Result<T> {
    check::amount(lifetime, "the lifetime")
}

impl<T: Real> Likelihood<T> for ExponentialPrior<T> {
    #[inline(always)]
    fn update_weighted(&self, state: &mut Self::State, lifetime: T, weight: T) -> Result<()> {
        state.add([weight, weight * checked(lifetime)?])
    }

    #[inline]
    fn ln_predictive(&self, state: &Self::State, lifetime: T) -> Result<T> {
        Ok(self.predictive(state)?.ln_density(checked(lifetime)?))
    }
}

impl<T: Real> Likelihood<Censored<T>> for ExponentialPrior<T> {
    #[inline(always)]
    fn update_weighted(&self, state: &mut Self::State, age: Censored<T>, weight: T) -> Result<()> {
        state.add([T::ZERO, weight * checked(age.0)?])
    }

    fn ln_predictive(&self, state: &Self::State, age: Censored<T>) -> Result<T> {
        Ok(self.predictive(state)?.ln_survival(checked(age.0)?))
    }
}
