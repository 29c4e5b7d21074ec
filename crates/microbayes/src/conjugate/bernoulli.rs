//! A probability, from single trials or batches of them.

use super::counts::{peak, weakened};
use super::{Counts, Fade, Family, Likelihood, Model};
use crate::distribution::{Bernoulli, Beta, BetaBinomial, Density, Moments};
use crate::{Error, Real, Result, check};

/// Learns a probability. See [`BernoulliPrior`].
pub type BernoulliModel<T> = Model<BernoulliPrior<T>>;

/// A batch of trials as one reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Trials {
    /// How many succeeded.
    pub successes: u32,
    /// How many there were.
    pub trials: u32,
}

impl Trials {
    pub(super) fn counts(self) -> Result<[u32; 2]> {
        let too_many = Error::OutOfRange { what: "the successes", must_be: "at most the trials" };
        Ok([self.successes, self.trials.checked_sub(self.successes).ok_or(too_many)?])
    }
}

/// A beta prior on the probability that a trial succeeds. "Success" is whatever you count.
///
/// With the prior Beta(a, b), after s successes and f failures the posterior is Beta(a + s, b + f),
/// and the next trial succeeds with its mean.
/// See Gelman et al., *Bayesian Data Analysis*, 3rd edition, section 2.4.
///
/// ```
/// use microbayes::conjugate::{BernoulliPrior, Model, Trials};
/// use microbayes::prelude::*;
///
/// // About 1% of packets are lost, a guess that is worth 50 packets.
/// let mut loss = Model::new(BernoulliPrior::about(0.01_f32, 50.0))?;
/// loss.observe(false)?;
/// loss.observe(Trials { successes: 31, trials: 400 })?;
/// assert!(loss.posterior()?.survival(0.05) > 0.95);
/// assert_eq!(loss.predictive_batch(100)?.quantile(0.99)?, 14);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct BernoulliPrior<T> {
    /// Either the probability and the readings that it is worth, or a and b.
    given: [T; 2],
    is_probability: bool,
}

impl<T: Real> BernoulliPrior<T> {
    /// About this probability, worth this many trials.
    pub const fn about(probability: T, readings: T) -> Self {
        Self { given: [probability, readings], is_probability: true }
    }

    /// Worth this many successes and failures: Beta(`successes`, `failures`).
    pub const fn new(successes: T, failures: T) -> Self {
        Self { given: [successes, failures], is_probability: false }
    }

    /// Every probability is as likely as any other: Beta(1, 1).
    pub const fn uniform() -> Self {
        Self::new(T::ONE, T::ONE)
    }

    /// Beta(½, ½), whose intervals come close to their stated rate for any probability.
    pub const fn jeffreys() -> Self {
        Self::new(T::HALF, T::HALF)
    }

    /// Worth no trials. The mean is the share of successes, once each outcome has been seen.
    pub const fn reference() -> Self {
        Self::new(T::ZERO, T::ZERO)
    }

    /// The successes and the failures that the prior is worth.
    #[inline]
    pub fn shapes(&self) -> [T; 2] {
        let [probability, readings] = self.given;
        if self.is_probability {
            [probability * readings, (T::ONE - probability) * readings]
        } else {
            self.given
        }
    }
}

impl<T: Real> BernoulliModel<T> {
    /// What is expected of the successes in the next `trials`.
    ///
    /// # Errors
    /// As [`posterior`](Self::posterior).
    pub fn predictive_batch(&self, trials: u32) -> Result<BetaBinomial<T>> {
        Ok(BetaBinomial::new(self.posterior()?, trials))
    }
}

/// Priors with the same shapes are equal, however they were given.
impl<T: Real> PartialEq for BernoulliPrior<T> {
    fn eq(&self, other: &Self) -> bool {
        self.shapes() == other.shapes()
    }
}

impl<T: Real> Family for BernoulliPrior<T> {
    type Real = T;
    type State = Counts<T, 2>;
    type Parameters = T;
    type Posterior = Beta<T>;
    type Predictive = Bernoulli<T>;
    type PlugIn = Bernoulli<T>;

    fn check(&self) -> Result<()> {
        if self.is_probability {
            check::probability(self.given[0])?;
        }
        self.shapes().into_iter().try_for_each(|shape| {
            check::worth(shape, "the trials that the prior is worth").map(drop)
        })
    }

    fn is_proper(&self) -> bool {
        self.shapes().iter().all(|&shape| shape > T::ZERO)
    }

    fn at_most(&self, readings: T) -> Option<Self> {
        let [a, b] = self.shapes();
        let share = readings / (a + b);
        (share < T::ONE).then(|| Self::new(weakened(a, share), weakened(b, share)))
    }

    fn fade(&self, state: &mut Self::State, fade: Fade<T>) -> Result<()> {
        state.seen.fade(fade);
        Ok(())
    }

    #[inline]
    fn posterior(&self, state: &Self::State) -> Result<Beta<T>> {
        const WHAT: &str = "the probability of an outcome that was never seen";
        let ([a, b], [successes, failures]) = (self.shapes(), state.seen.values());
        Beta::new(check::known(a + successes, WHAT)?, check::known(b + failures, WHAT)?)
    }

    #[inline]
    fn predictive(&self, state: &Self::State) -> Result<Bernoulli<T>> {
        self.posterior(state).map(|known| Bernoulli::from_odds(known.a(), known.b()))
    }

    fn map(&self, state: &Self::State) -> Result<T> {
        Ok(self.plug_in(state)?.mean())
    }

    fn plug_in(&self, state: &Self::State) -> Result<Bernoulli<T>> {
        let [successes, failures] = peak(self.next_prior(state)?.given)?;
        Ok(Bernoulli::from_odds(successes, failures))
    }

    fn ln_evidence(&self, state: &Self::State) -> Result<T> {
        Ok(state.ln_evidence(self.shapes().into_iter()))
    }

    fn next_prior(&self, state: &Self::State) -> Result<Self> {
        self.posterior(state).map(|known| Self::new(known.a(), known.b()))
    }
}

impl<T: Real> Likelihood<bool> for BernoulliPrior<T> {
    fn pearson_residual(&self, state: &Self::State, success: bool) -> Option<T> {
        self.pearson_residual(state, Trials { successes: success.into(), trials: 1 })
    }

    #[inline(always)]
    fn update_weighted(&self, state: &mut Self::State, success: bool, weight: T) -> Result<()> {
        state.add_one((!success).into(), weight)
    }

    /// Adding 1 cannot overflow.
    #[inline(always)]
    fn update_again(&self, state: &mut Self::State, success: bool) -> bool {
        state.seen.add_small_to((!success).into(), T::ONE);
        true
    }

    #[inline]
    fn ln_predictive(&self, state: &Self::State, success: bool) -> Result<T> {
        Ok(self.predictive(state)?.ln_density(success))
    }
}

impl<T: Real> Likelihood<Trials> for BernoulliPrior<T> {
    fn update_weighted(&self, state: &mut Self::State, batch: Trials, weight: T) -> Result<()> {
        state.add_batch(&batch.counts()?, weight)
    }

    fn pearson_residual(&self, state: &Self::State, batch: Trials) -> Option<T> {
        let ([a, b], [successes, failures]) = (self.shapes(), state.seen.values());
        let (a, b, trials) = (a + successes, b + failures, T::from_u32(batch.trials));
        let mean = trials * (a / (a + b));
        let variance = mean * (b / (a + b)) * ((a + b + trials) / (a + b + T::ONE));
        Some((T::from_u32(batch.successes) - mean) / variance.sqrt())
    }

    fn extent(batch: Trials) -> T {
        T::from_u32(batch.trials)
    }

    fn ln_predictive(&self, state: &Self::State, batch: Trials) -> Result<T> {
        let [successes, _] = batch.counts()?;
        Ok(BetaBinomial::new(self.posterior(state)?, batch.trials).ln_density(successes))
    }
}
