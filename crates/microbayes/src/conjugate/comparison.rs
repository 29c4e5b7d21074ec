//! Which of several models the readings favour, and the prediction that allows for them all.

use microbayes_math::Compensated;
use microbayes_math::special::ln_sum_exp;

use crate::distribution::Averaged;
use crate::entries::at;
use crate::{Real, Result, check};

/// The posterior probabilities of `N` models of the same readings: prior × evidence, normalised.
///
/// Any estimator with an `ln_evidence` can take part, regressions too. That method refuses a flat
/// or reference prior, under which there is no evidence to compare.
///
/// It takes one model to be right for good. If the truth can switch, use a
/// [Markov filter](crate::markov).
///
/// ```
/// use microbayes::conjugate::{BernoulliPrior, Comparison, Model, Trials};
/// use microbayes::prelude::*;
///
/// let mut healthy = Model::new(BernoulliPrior::about(0.01_f32, 200.0))?;
/// let mut worn = Model::new(BernoulliPrior::about(0.1_f32, 20.0))?;
/// for model in [&mut healthy, &mut worn] {
///     model.observe(Trials { successes: 9, trials: 100 })?;
/// }
/// let evidence = [healthy.ln_evidence()?, worn.ln_evidence()?];
/// let comparison = Comparison::with_priors(evidence, [0.9, 0.1])?;
/// assert_eq!(comparison.best(), 1);
///
/// let next = comparison.average([healthy.predictive()?, worn.predictive()?]);
/// assert!(next.mean().is_some_and(|fault| fault > 0.08));
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Comparison<T, const N: usize> {
    /// ln(prior × evidence), less about the largest of them so that the digits go to the gaps.
    pub(super) ln_weights: [Compensated<T>; N],
}

impl<T: Real, const N: usize> Comparison<T, N> {
    /// No readings yet, and the models equally likely.
    pub const EVEN: Self = {
        assert!(N > 0, "a comparison needs a model");
        Self { ln_weights: [Compensated::ZERO; N] }
    };

    /// Compares models that were equally likely beforehand.
    ///
    /// # Errors
    /// Unless each log evidence is finite.
    pub fn new(ln_evidence: [T; N]) -> Result<Self> {
        let mut comparison = Self::EVEN;
        comparison.observe(ln_evidence).map(|()| comparison)
    }

    /// Compares models whose probabilities beforehand were in proportion to `priors`.
    ///
    /// # Errors
    /// Unless each log evidence is finite, and each prior is finite and above zero.
    pub fn with_priors(ln_evidence: [T; N], priors: [T; N]) -> Result<Self> {
        for prior in priors {
            check::positive(prior, "a model's prior probability")?;
        }
        let mut comparison = Self::new(ln_evidence)?;
        comparison.observe(priors.map(T::ln)).map(|()| comparison)
    }

    /// Adds each model's log predictive density of one reading, taken before it saw the reading.
    ///
    /// This serves models that forget. It also keeps the gaps between models exact over runs so
    /// long that their total evidence, in `f32`, is rounded by more than the gaps.
    ///
    /// # Errors
    /// Unless each is finite.
    pub fn observe(&mut self, ln_predictives: [T; N]) -> Result<()> {
        let terms = check::all_finite(ln_predictives, "a log evidence")?;
        let mut next = *self;
        let largest = terms.into_iter().fold(-T::MAX, T::greater);
        for (sum, term) in next.ln_weights.iter_mut().zip(terms) {
            sum.merge(Compensated::new(term - largest));
        }
        let lead = at(&next.ln_weights.map(Compensated::value), next.best());
        for sum in &mut next.ln_weights {
            sum.merge(Compensated::new(-lead));
            check::representable(sum.high)?;
        }
        *self = next;
        Ok(())
    }

    /// The log of each model's probability, which tells apart those too small for the float.
    pub fn ln_probabilities(&self) -> [T; N] {
        let ln_weights = self.ln_weights.map(Compensated::value);
        let ln_total = ln_sum_exp(ln_weights.into_iter());
        ln_weights.map(|ln_weight| ln_weight - ln_total)
    }

    /// Each model's probability.
    pub fn probabilities(&self) -> [T; N] {
        self.ln_probabilities().map(T::exp)
    }

    /// The index of the most probable model; the first, in a tie.
    pub fn best(&self) -> usize {
        let models = self.ln_weights.iter().enumerate();
        models
            .reduce(|best, next| if next.1.high > best.1.high { next } else { best })
            .map_or(0, |(index, _)| index)
    }

    /// The models' predictions, each weighted by its model's probability.
    ///
    /// They must be of one type. A `Normal` converts to a `StudentT`, and any scalar distributions
    /// can be given as `&dyn Quantiles`.
    pub fn average<D>(&self, predictions: [D; N]) -> Averaged<T, D, N> {
        Averaged::new(self.ln_probabilities(), predictions)
    }
}
