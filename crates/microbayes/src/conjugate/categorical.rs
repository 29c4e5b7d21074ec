//! The probabilities of categories, from single sightings or batches of counts.

use super::counts::{peak, weakened};
use super::{Counts, Fade, Family, Likelihood, Model, Statistics};
use crate::distribution::categorical::split;
use crate::distribution::multinomial::ln_compound;
use crate::distribution::{
    Bernoulli, Categorical, Density, Dirichlet, DirichletMultinomial, total,
};
use crate::entries::at;
use crate::{Real, Result, check};

/// Learns the probabilities of up to `K` categories. See [`CategoricalPrior`].
pub type CategoricalModel<T, const K: usize> = Model<CategoricalPrior<T, K>>;

/// A Dirichlet prior on the probabilities of up to `K` categories, numbered from 0.
///
/// With the prior Dirichlet(a), after counts c the posterior is Dirichlet(a + c), and the next
/// category is chosen with its mean.
/// See Gelman et al., *Bayesian Data Analysis*, 3rd edition, section 3.4.
///
/// ```
/// use microbayes::conjugate::{CategoricalPrior, Model};
/// use microbayes::prelude::*;
///
/// // Why the device woke: timer, button or radio.
/// let mut wakes = Model::new(CategoricalPrior::about([0.8_f32, 0.1, 0.1], 10.0))?;
/// wakes.observe(2)?;
/// wakes.observe([40, 1, 48].as_slice())?;
/// assert_eq!(wakes.predictive()?.probabilities()[2], 0.5);
/// assert!(wakes.posterior()?.marginal(1)?.quantile(0.95)? < 0.05);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct CategoricalPrior<T, const K: usize> {
    /// The shapes, still to be multiplied by `worth`.
    shares: [T; K],
    worth: T,
    categories: usize,
    /// Whether the shares are probabilities, which must sum to 1.
    is_probability: bool,
}

impl<T: Real, const K: usize> CategoricalPrior<T, K> {
    /// About these probabilities, worth this many readings.
    pub const fn about(probabilities: [T; K], readings: T) -> Self {
        Self { shares: probabilities, worth: readings, categories: K, is_probability: true }
    }

    /// Worth `counts[i]` sightings of category i: Dirichlet(`counts`).
    pub const fn new(counts: [T; K]) -> Self {
        Self { shares: counts, worth: T::ONE, categories: K, is_probability: false }
    }

    /// Every set of probabilities is as likely as any other.
    pub const fn uniform() -> Self {
        Self::new([T::ONE; K])
    }

    /// Worth no readings. The means are the shares seen, once every category has been seen.
    pub const fn reference() -> Self {
        Self::new([T::ZERO; K])
    }

    /// [`new`](Self::new) for a number of categories that is chosen at run time. It gives the same
    /// bits and the same snapshots as a model of exactly that size.
    ///
    /// # Errors
    /// Unless there are from 2 to `K` counts.
    pub fn from_slice(counts: &[T]) -> Result<Self> {
        let mut prior =
            Self { categories: check::categories(counts.len(), K)?, ..Self::reference() };
        prior.shares.iter_mut().zip(counts).for_each(|(share, &count)| *share = count);
        Ok(prior)
    }

    /// The number of categories in use.
    pub const fn categories(&self) -> usize {
        self.categories
    }

    /// The sightings of each category that the prior is worth.
    pub fn shapes(&self) -> impl Iterator<Item = T> + Clone {
        self.shares.iter().take(self.categories).map(|&share| share * self.worth)
    }

    /// The posterior's shapes.
    fn after<'a>(&'a self, state: &'a Counts<T, K>) -> Result<impl Iterator<Item = T> + Clone> {
        const WHAT: &str = "the probability of a category that was never seen";
        let shapes = self.shapes().zip(state.seen.iter()).map(|(shape, seen)| shape + seen.value());
        shapes.clone().try_for_each(|shape| check::known(shape, WHAT).map(drop))?;
        Ok(shapes)
    }

    /// The same guess, worth this `share` as much.
    pub(super) fn scaled(self, share: T) -> Self {
        Self { worth: self.worth * share, ..self }
    }

    pub(super) fn check_batch(&self, counts: &[u32]) -> Result<()> {
        check::require(counts.len() == self.categories, "the counts", "one for each category")
    }
}

impl<T: Real, const K: usize> CategoricalModel<T, K> {
    /// What is expected of the counts in the next `trials`.
    ///
    /// # Errors
    /// As [`posterior`](Self::posterior).
    pub fn predictive_batch(&self, trials: u32) -> Result<DirichletMultinomial<T, K>> {
        Ok(DirichletMultinomial::new(self.posterior()?, trials))
    }

    /// This model with its categories renumbered, for labels that turn up as a log is read.
    ///
    /// Category i of the result is category `sources[i]` of this one. For `None` it is new: never
    /// seen, and worth `shape` sightings in the prior.
    ///
    /// # Errors
    /// Unless each present category is named once, and the result fits and has a sound prior.
    pub fn rearranged(&self, sources: &[Option<usize>], shape: T) -> Result<Self> {
        let (old, categories) = (self.prior(), check::categories(sources.len(), K)?);
        let mut prior = CategoricalPrior { categories, ..CategoricalPrior::reference() };
        let mut state = Counts { ln_orders: self.state().ln_orders, ..Counts::EMPTY };
        let mut uses = [0_u16; K];
        for (category, (share, source)) in prior.shares.iter_mut().zip(sources).enumerate() {
            *share = shape;
            if let Some(source) = *source {
                check::category(source, old.categories)?;
                *share = at(&old.shares, source) * old.worth;
                state.seen.set(category, self.state().seen.get(source));
                if let Some(uses) = uses.get_mut(source) {
                    *uses += 1;
                }
            }
        }
        let is_complete = uses.iter().take(old.categories).all(|&uses| uses == 1);
        check::require(is_complete, "each category", "named once")?;
        let mut model = Self::with_forgetting(prior, self.forgetting())?;
        (model.state.sums, model.state.cap, model.count) = (state, self.state.cap, self.count);
        Ok(model)
    }
}

/// Priors with the same shapes are equal, however they were given.
impl<T: Real, const K: usize> PartialEq for CategoricalPrior<T, K> {
    fn eq(&self, other: &Self) -> bool {
        self.shapes().eq(other.shapes())
    }
}

impl<T: Real, const K: usize> Family for CategoricalPrior<T, K> {
    type Real = T;
    type State = Counts<T, K>;
    type Parameters = [T; K];
    type Posterior = Dirichlet<T, K>;
    type Predictive = Categorical<T, K>;
    type PlugIn = Categorical<T, K>;

    fn check(&self) -> Result<()> {
        const WHAT: &str = "the readings that the prior is worth";
        check::categories(self.categories, K)?;
        check::worth(self.worth, WHAT)?;
        if self.is_probability {
            let shares = self.shares.iter().take(self.categories);
            shares.clone().try_for_each(|&share| check::probability(share).map(drop))?;
            // Loose enough for thirds written as 0.33.
            let excess = total(shares.copied()) - T::ONE;
            check::require(excess.abs() < T::of(0.02), "the sum of the probabilities", "1")?;
        }
        self.shapes().try_for_each(|shape| check::worth(shape, WHAT).map(drop))
    }

    fn is_proper(&self) -> bool {
        self.shapes().all(|shape| shape > T::ZERO)
    }

    fn at_most(&self, readings: T) -> Option<Self> {
        let share = readings / total(self.shapes());
        let shares = || self.shares.map(|shape| weakened(shape * self.worth, share));
        (share < T::ONE).then(|| Self { categories: self.categories, ..Self::new(shares()) })
    }

    fn fade(&self, state: &mut Self::State, fade: Fade<T>) -> Result<()> {
        state.seen.fade(fade);
        Ok(())
    }

    fn posterior(&self, state: &Self::State) -> Result<Self::Posterior> {
        Dirichlet::new(self.next_prior(state)?.shares.get(..self.categories).unwrap_or_default())
    }

    fn predictive(&self, state: &Self::State) -> Result<Self::Predictive> {
        Categorical::new(self.next_prior(state)?.shares)
    }

    fn map(&self, state: &Self::State) -> Result<[T; K]> {
        Ok(*self.plug_in(state)?.probabilities())
    }

    fn plug_in(&self, state: &Self::State) -> Result<Self::PlugIn> {
        Categorical::new(peak(self.next_prior(state)?.shares)?)
    }

    fn ln_evidence(&self, state: &Self::State) -> Result<T> {
        Ok(state.ln_evidence(self.shapes()))
    }

    fn next_prior(&self, state: &Self::State) -> Result<Self> {
        let mut next = Self { categories: self.categories, ..Self::reference() };
        next.shares.iter_mut().zip(self.after(state)?).for_each(|(share, shape)| *share = shape);
        Ok(next)
    }
}

impl<T: Real, const K: usize> Likelihood<usize> for CategoricalPrior<T, K> {
    #[inline(always)]
    fn update_weighted(&self, state: &mut Self::State, category: usize, weight: T) -> Result<()> {
        state.add_one(check::category(category, self.categories)?, weight)
    }

    fn ln_predictive(&self, state: &Self::State, category: usize) -> Result<T> {
        let (own, others) = split(self.after(state)?, check::category(category, self.categories)?);
        Ok(Bernoulli::from_odds(own, others).ln_density(true))
    }
}

impl<T: Real, const K: usize> Likelihood<&[u32]> for CategoricalPrior<T, K> {
    fn update_weighted(&self, state: &mut Self::State, counts: &[u32], weight: T) -> Result<()> {
        self.check_batch(counts)?;
        state.add_batch(counts, weight)
    }

    fn extent(counts: &[u32]) -> T {
        total(counts.iter().map(|&count| T::from_u32(count)))
    }

    fn ln_predictive(&self, state: &Self::State, counts: &[u32]) -> Result<T> {
        self.check_batch(counts)?;
        Ok(ln_compound(counts.iter().copied().zip(self.after(state)?)))
    }
}
