//! A rate, from counts of events.

use microbayes_math::special::{ln_occam_factor, negative_binomial_ln_probability};

use super::rate::RatePrior;
use super::{EventSums, Fade, Family, Likelihood, Model};
use crate::distribution::{Density, Gamma, Moments, NegativeBinomial, Poisson};
use crate::{Real, Result, check};

/// Learns a rate from counts. See [`PoissonPrior`].
pub type PoissonModel<T> = Model<PoissonPrior<T>>;

/// A count with its own exposure. A plain `u32` has an exposure of 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Events<T> {
    /// How many events there were.
    pub count: u32,
    /// The time, distance or volume that they were counted over. Above zero.
    pub exposure: T,
}

/// A gamma prior on the rate of events that come at random.
///
/// With the prior Gamma(a, b), after k events in a total exposure t the posterior is
/// Gamma(a + k, b + t). The next count is negative binomial.
/// See Gelman et al., *Bayesian Data Analysis*, 3rd edition, section 2.6.
///
/// ```
/// use microbayes::conjugate::{Events, Model, PoissonPrior};
/// use microbayes::prelude::*;
///
/// // The background is about 0.4 clicks a second, a guess that is worth 10 seconds.
/// let mut geiger = Model::new(PoissonPrior::about(0.4_f32, 10.0))?;
/// geiger.observe(1)?;
/// geiger.observe(Events { count: 25, exposure: 49.0 })?;
/// assert_eq!(geiger.posterior()?.mean(), 0.5);
///
/// let alarm_above = geiger.predictive_over(60.0)?.quantile(0.9999)?;
/// assert_eq!(alarm_above, 65);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct PoissonPrior<T>(pub(super) RatePrior<T>);

impl<T: Real> PoissonPrior<T> {
    /// About this `rate`, worth watching for this `exposure`.
    pub const fn about(rate: T, exposure: T) -> Self {
        Self(RatePrior::new(rate, T::ONE, exposure))
    }

    /// Worth this many `events` in this `exposure`: a gamma with that shape and rate.
    pub const fn new(events: T, exposure: T) -> Self {
        Self(RatePrior::new(events, exposure, T::ONE))
    }

    /// The density is ∝ 1/√rate. It gives an interval from the first reading, even with no event.
    pub const fn jeffreys() -> Self {
        Self::new(T::HALF, T::ZERO)
    }

    /// Worth nothing. The mean is the events over the exposure, once there has been an event.
    pub const fn reference() -> Self {
        Self::new(T::ZERO, T::ZERO)
    }

    /// The events that the prior is worth, and their exposure.
    pub fn shape_and_rate(&self) -> [T; 2] {
        [self.0.get().events, self.0.get().exposure]
    }
}

impl<T: Real> PoissonModel<T> {
    /// What is expected of the count over this `exposure`.
    ///
    /// # Errors
    /// As [`posterior`](Self::posterior), and unless `exposure` is above zero.
    pub fn predictive_over(&self, exposure: T) -> Result<NegativeBinomial<T>> {
        NegativeBinomial::new(self.posterior()?, exposure)
    }
}

impl<T: Real> Family for PoissonPrior<T> {
    type Real = T;
    type State = EventSums<T>;
    type Parameters = T;
    type Posterior = Gamma<T>;
    type Predictive = NegativeBinomial<T>;
    type PlugIn = Poisson<T>;

    fn check(&self) -> Result<()> {
        self.0.check()
    }

    fn is_proper(&self) -> bool {
        self.0.get().is_proper()
    }

    fn at_most(&self, exposure: T) -> Option<Self> {
        self.0.weakened(exposure / self.0.get().exposure).map(Self)
    }

    fn fade(&self, state: &mut Self::State, fade: Fade<T>) -> Result<()> {
        state.seen.fade(fade);
        fade.apply(&mut state.ln_likelihood);
        Ok(())
    }

    #[inline(always)]
    fn posterior(&self, state: &Self::State) -> Result<Gamma<T>> {
        self.0.get().posterior(state.seen.values())
    }

    /// The count over an exposure of 1.
    #[inline(always)]
    fn predictive(&self, state: &Self::State) -> Result<Self::Predictive> {
        NegativeBinomial::new(self.posterior(state)?, T::ONE)
    }

    fn map(&self, state: &Self::State) -> Result<T> {
        Ok(self.posterior(state)?.mode())
    }

    fn plug_in(&self, state: &Self::State) -> Result<Poisson<T>> {
        Poisson::new(self.map(state)?)
    }

    fn ln_evidence(&self, state: &Self::State) -> Result<T> {
        let (prior, [events, exposure]) = (self.0.get(), state.seen.values());
        Ok(state.ln_likelihood_at(self.posterior(state)?.mean()).value()
            + ln_occam_factor(prior.events, prior.exposure, events, exposure))
    }

    fn next_prior(&self, state: &Self::State) -> Result<Self> {
        self.0.after(state.seen.values()).map(Self)
    }
}

impl<T: Real> Likelihood<u32> for PoissonPrior<T> {
    fn pearson_residual(&self, state: &Self::State, count: u32) -> Option<T> {
        self.pearson_residual(state, Events { count, exposure: T::ONE })
    }

    #[inline(always)]
    fn update(&self, state: &mut Self::State, count: u32) -> Result<()> {
        if state.add_usual(count) { Ok(()) } else { self.update_weighted(state, count, T::ONE) }
    }

    #[inline(always)]
    fn update_again(&self, state: &mut Self::State, count: u32) -> bool {
        state.add_usual(count)
    }

    fn update_weighted(&self, state: &mut Self::State, count: u32, weight: T) -> Result<()> {
        state.add(Events { count, exposure: T::ONE }, weight)
    }

    #[inline(always)]
    fn ln_predictive(&self, state: &Self::State, count: u32) -> Result<T> {
        let (prior, [events, exposure]) = (self.0.get(), state.seen.values());
        let (shape, rate) = (prior.events + events, prior.exposure + exposure);
        // Well inside the float's range, none of the predictive's checks can fail.
        if shape.lesser(rate) > T::EPSILON && shape + rate < T::of(1e18) {
            return Ok(negative_binomial_ln_probability(count, shape, rate, T::ONE));
        }
        self.ln_predictive(state, Events { count, exposure: T::ONE })
    }
}

impl<T: Real> Likelihood<Events<T>> for PoissonPrior<T> {
    fn update_weighted(&self, state: &mut Self::State, events: Events<T>, weight: T) -> Result<()> {
        state.add(events, weight)
    }

    fn pearson_residual(&self, state: &Self::State, events: Events<T>) -> Option<T> {
        let (prior, [seen, exposure]) = (self.0.get(), state.seen.values());
        let share = events.exposure / (prior.exposure + exposure);
        let mean = share * (prior.events + seen);
        Some((T::from_u32(events.count) - mean) / (mean * (T::ONE + share)).sqrt())
    }

    fn extent(events: Events<T>) -> T {
        events.exposure
    }

    #[inline(never)]
    fn ln_predictive(&self, state: &Self::State, events: Events<T>) -> Result<T> {
        check::moderate(events.exposure, "the exposure")?;
        Ok(NegativeBinomial::new(self.posterior(state)?, events.exposure)?.ln_density(events.count))
    }
}
