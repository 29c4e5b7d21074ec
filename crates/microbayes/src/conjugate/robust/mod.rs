//! The conjugate models in the robust form.

mod amounts;
mod levels;
mod padded;

use core::borrow::Borrow;

use microbayes_math::packed::{Array, Element};

use super::{CategoricalPrior, Conjugate, Family, Likelihood, Memory, Model};
use crate::entries::at;
use crate::estimator::Scores;
use crate::robust::{
    Direction, Guarded, Innovation, Kind, NoiseLevel, Robust, Row, Screened, Spread, Unpacks,
};
use crate::{Real, Result};

/// A family that has a [robust](crate::robust) form. A reading is unpacked as its entries, and its
/// [extent](Likelihood::extent) as the one feature.
#[expect(clippy::missing_errors_doc, reason = "those of the family's own methods")]
pub trait Watched: Family<State: Send + Sync> + Send + Sync + 'static {
    /// As [`Screened::PerEntry`].
    type PerEntry<X: Element>: Array<X>;
    /// As [`Screened::Audited`].
    type Audited<X: Element>: Array<X>;
    /// As [`Screened::KIND`].
    const KIND: Kind;
    /// As [`Screened::STEP`].
    const STEP: f64 = 0.0;

    /// The entries in use.
    fn entries(&self) -> usize {
        Self::PerEntry::<Self::Real>::LEN
    }

    /// An entry's error against the readings so far, the row's weight, and those readings' weight. The
    /// error's variance is in proportion to the row's weight.
    fn error(
        &self,
        sums: &Self::State,
        row: &Row<Conjugate<Self>>,
        entry: usize,
    ) -> [Self::Real; 3];

    /// As [`Screened::noise`].
    fn noise(&self, sums: &Self::State, entry: usize) -> NoiseLevel<Self::Real>;

    /// As [`Screened::learn`].
    fn learn(
        model: &Conjugate<Self>,
        memory: &mut Memory<Self>,
        row: &Row<Conjugate<Self>>,
    ) -> Result<()>;

    /// The posterior as a prior, widened by each entry's spread.
    fn widened(&self, sums: &Self::State, spread: Spreads<'_, Self>) -> Result<Self>;

    /// A prior whose prediction allows for each entry's spread.
    fn forecaster(&self, sums: &Self::State, spread: Spreads<'_, Self>) -> Result<Self>;
}

/// A family that can unpack readings of type `R`.
pub trait Entries<R>: Watched {
    /// The reading as a row.
    ///
    /// # Errors
    /// For one that is not possible.
    fn unpack(&self, reading: R) -> Result<Row<Conjugate<Self>>>;
}

type Spreads<'a, F> = &'a dyn Fn(usize) -> Spread<Conjugate<F>>;

/// The factor on the variance of an estimate whose distribution has no degrees of freedom to lower.
fn inflation<F: Watched>(prior: &F, spread: Spreads<'_, F>) -> F::Real {
    let each = (0..prior.entries()).map(spread).map(|spread| spread.dispersion * spread.factors[0]);
    each.fold(F::Real::ONE, Real::greater).lesser(F::Real::MAX.sqrt())
}

impl<T: Real, F: Watched<Real = T>> Screened for Conjugate<F> {
    type PerFeature<X: Element> = [X; 1];
    type PerEntry<X: Element> = F::PerEntry<X>;
    type Audited<X: Element> = F::Audited<X>;
    type FirstRows<X: Element> = [X; 15];
    const KIND: Kind = F::KIND;
    const STEP: f64 = F::STEP;

    #[inline(always)]
    fn entries(&self) -> usize {
        self.prior.entries()
    }

    #[inline(always)]
    fn rate(&self, memory: &Memory<F>) -> T {
        memory.rate
    }

    fn noise(&self, memory: &Memory<F>, entry: usize) -> NoiseLevel<T> {
        self.ask(memory, |prior, sums| prior.noise(sums, entry))
    }

    /// The prior is left out, so that a wrong one cannot make good readings look like glitches.
    #[inline(always)]
    fn innovation(
        &self,
        memory: &Memory<F>,
        row: &Row<Self>,
        entry: usize,
        directions: &mut [Direction<T>],
    ) -> Innovation<T> {
        let [error, weight, so_far] = self.prior.error(&memory.sums, row, entry);
        let reading = at(row.entries.as_ref(), entry);
        if !(so_far > T::ZERO && weight > T::ZERO) {
            return Innovation { reading, error: T::ZERO, leverage: T::INFINITY, drifts: false };
        }
        let (root, per_pivot) =
            (if weight == T::ONE { weight } else { weight.sqrt() }, T::ONE / so_far);
        directions.fill(Direction { residual: root, per_pivot });
        Innovation { reading, error: error / root, leverage: weight * per_pivot, drifts: false }
    }

    #[inline(always)]
    fn learn(&self, memory: &mut Memory<F>, row: &Row<Self>) -> Result<()> {
        F::learn(self, memory, row)
    }

    fn robust_predictive(
        &self,
        memory: &Memory<F>,
        (): &(),
        spread: Spreads<'_, F>,
    ) -> Result<F::Predictive> {
        self.ask(memory, |prior, sums| prior.forecaster(sums, spread))?.predictive(&F::EMPTY)
    }
}

impl<T: Real, F: Entries<R, Real = T> + Likelihood<R>, R: Copy> Unpacks<R> for Conjugate<F> {
    #[inline(always)]
    fn unpack(&self, (): &(), reading: R) -> Result<Row<Self>> {
        self.prior.unpack(reading)
    }

    fn robust_ln_predictive(
        &self,
        memory: &Memory<F>,
        (): &(),
        reading: R,
        spread: Spreads<'_, F>,
    ) -> Result<T> {
        let forecaster = self.ask(memory, |prior, sums| prior.forecaster(sums, spread))?;
        Likelihood::ln_predictive(&forecaster, &F::EMPTY, reading)
    }
}

/// These fail as the methods of [`Model`] with the same names do.
#[expect(clippy::missing_errors_doc, reason = "stated once above")]
impl<T: Real, F: Watched<Real = T>, C: Borrow<Guarded<Conjugate<F>>>> Robust<Conjugate<F>, C> {
    /// Learns from one reading, unless it is refused with [`Outlier`](crate::Error::Outlier).
    #[inline]
    pub fn observe<R: Copy>(&mut self, reading: R) -> Result<()>
    where
        F: Entries<R> + Likelihood<R>,
    {
        self.update(&(), reading)
    }

    fn prior_by(&self, method: fn(&F, &F::State, Spreads<'_, F>) -> Result<F>) -> Result<F> {
        self.ask(|config, state| {
            let (memory, spread) = state.parts(&config.exact);
            config.exact.ask(memory, |prior, sums| method(prior, sums, &spread))
        })
    }

    /// What is known of the parameters.
    pub fn posterior(&self) -> Result<F::Posterior> {
        self.next_prior()?.posterior(&F::EMPTY)
    }

    /// The posterior as a prior, to start another model from.
    pub fn next_prior(&self) -> Result<F> {
        self.prior_by(F::widened)
    }

    /// The most probable parameters, which are those of the exact model.
    pub fn map(&self) -> Result<F::Parameters> {
        self.ask(|config, state| config.exact.ask(state.parts(&config.exact).0, F::map))
    }

    /// What is expected of the next reading, unless it is a glitch.
    pub fn predictive(&self) -> Result<F::Predictive> {
        self.predict(&())
    }

    /// The log of that density, for a reading of any kind that the model can observe.
    pub fn ln_predictive<R: Copy>(&self, reading: R) -> Result<T>
    where
        F: Entries<R> + Likelihood<R>,
    {
        self.ask(|config, state| config.ln_predictive(state, &(), reading))
    }

    /// A model that makes the same predictions, for its methods such as
    /// [`predictive_over`](super::PoissonModel::predictive_over).
    pub fn forecaster(&self) -> Result<Model<F>> {
        Model::new(self.prior_by(F::forecaster)?)
    }
}

impl<T: Real, const K: usize> Robust<Conjugate<CategoricalPrior<T, K>>> {
    /// As [`CategoricalModel::rearranged`](super::CategoricalModel::rearranged), and fails as it does.
    #[expect(clippy::missing_errors_doc, reason = "stated above")]
    pub fn rearranged(&self, sources: &[Option<usize>], shape: T) -> Result<Self> {
        self.with_entries(&self.exact()?.into_owned().rearranged(sources, shape)?, sources)
    }
}
