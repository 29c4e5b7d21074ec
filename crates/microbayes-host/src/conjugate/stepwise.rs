//! The conjugate models as [`Stepwise`], those of vectors too.

use anyhow::{Result, bail, ensure};
use microbayes::conjugate::{Conjugate, Entries, Likelihood, Padded, Vectors, Watched};
use microbayes::snapshot::Model as Id;
use microbayes::{Error, Real, robust};
use microbayes_math::packed::MAX_SIZE;

use super::labels::Labels;
use super::learner::ConjugateModel;
use super::{Categories, Model, Notes, Parameters, Readings, Vector, VectorMean, with_family};
use crate::form::{Form, either};
use crate::input::Row;
use crate::options::with_float;
use crate::stepwise::{Stepwise, UNWEIGHTED, steps};
use crate::{Estimator, Forecast, Learner, SnapshotFile, Step};

pub(crate) fn open(file: &SnapshotFile, names: &[String]) -> Result<Box<dyn Stepwise>> {
    fn open_as<F: Takes>(file: &SnapshotFile, notes: Notes) -> Result<Box<dyn Stepwise>> {
        Ok(Box::new(ConjugateModel::<F> { model: Model::open(file)?, notes, guess: None }))
    }
    let (mut notes, model) = (Notes::of(file)?, file.layout().model);
    if model == Id::CATEGORICAL && !names.is_empty() {
        notes.labels = Labels::fixed(names.to_vec())?;
    }
    with_float!(file.precision(), T => with_family!(
        model,
        F => open_as::<F>(file, notes),
        CATEGORICAL: Categories<T>,
        MULTIVARIATE: Vector<T, MAX_SIZE>,
        MULTIVARIATE_MEAN: VectorMean<T, MAX_SIZE>
    ))
}

/// A family that can be given a row: one of [`Readings`], or one of vectors.
trait Takes: Parameters {
    fn take(model: &mut ConjugateModel<Self>, row: &Row, weight: Option<f64>) -> Result<Step>;

    fn expect(_model: &ConjugateModel<Self>, _row: &Row) -> Option<Forecast> {
        None
    }
}

fn observe_weighted<F: Parameters + Likelihood<R>, R: Copy>(
    model: &mut Model<F>,
    reading: R,
    weight: f64,
) -> Result<Step> {
    let Form::Exact(model) = model else { bail!(UNWEIGHTED) };
    model.observe_weighted(reading, Real::of(weight))?;
    Ok(Step::default())
}

impl<F: Readings> Takes for F {
    fn take(model: &mut ConjugateModel<F>, row: &Row, weight: Option<f64>) -> Result<Step> {
        let Some(weight) = weight else { return model.observe(row) };
        let category = model.notes.labels.position(&row.label);
        ensure!(
            category.is_some() || F::MODEL != Id::CATEGORICAL,
            "{:?} is not one of the categories",
            row.label
        );
        observe_weighted(&mut model.model, F::reading(row, category.unwrap_or(0))?, weight)
    }

    fn expect(model: &ConjugateModel<F>, row: &Row) -> Option<Forecast> {
        model.forecast(row)
    }
}

/// A vector with zeros after its entries, which change no sum.
#[derive(Clone, Copy)]
struct Filled<T>([T; MAX_SIZE]);

impl<T: Real, P: Vectors<Real = T> + Likelihood<[T; MAX_SIZE]>> Likelihood<Filled<T>>
    for Padded<P>
{
    fn update_weighted(
        &self,
        sums: &mut P::State,
        row: Filled<T>,
        by: T,
    ) -> microbayes::Result<()> {
        self.inner().update_weighted(sums, row.0, by)
    }

    fn update(&self, sums: &mut P::State, row: Filled<T>) -> microbayes::Result<()> {
        Likelihood::update(self.inner(), sums, row.0)
    }

    fn ln_predictive(&self, _: &P::State, _: Filled<T>) -> microbayes::Result<T> {
        Err(Error::NotKnownYet { what: "the density of a padded reading" })
    }
}

impl<T: Real, P> Entries<Filled<T>> for Padded<P>
where
    Self: Watched<Real = T, PerEntry<T> = [T; MAX_SIZE]>,
{
    fn unpack(&self, row: Filled<T>) -> microbayes::Result<robust::Row<Conjugate<Self>>> {
        Ok(robust::Row { features: [T::ONE], entries: row.0 })
    }
}

fn take_vector<T: Real, F>(model: &mut Model<F>, row: &Row, weight: Option<f64>) -> Result<Step>
where
    F: Parameters<Real = T> + Likelihood<Filled<T>> + Entries<Filled<T>>,
{
    let (size, given) = (model.config().prior.size(), row.cells.len());
    ensure!(size == given, "a reading has {size} entries, not {given}");
    let reading = Filled(std::array::from_fn(|i| row.cells.get(i).map_or(T::ZERO, |x| x.get())));
    if let Some(weight) = weight {
        return observe_weighted(model, reading, weight);
    }
    match either!(model, model => model.observe(reading)) {
        Err(Error::Outlier) => Ok(Step { is_refused: true, ..Step::default() }),
        outcome => Ok(outcome.map(|()| Step::default())?),
    }
}

impl<T: Real> Takes for Vector<T, MAX_SIZE> {
    fn take(model: &mut ConjugateModel<Self>, row: &Row, weight: Option<f64>) -> Result<Step> {
        take_vector(&mut model.model, row, weight)
    }
}

impl<T: Real> Takes for VectorMean<T, MAX_SIZE> {
    fn take(model: &mut ConjugateModel<Self>, row: &Row, weight: Option<f64>) -> Result<Step> {
        take_vector(&mut model.model, row, weight)
    }
}

impl<F: Takes> Stepwise for ConjugateModel<F> {
    fn take(&mut self, row: &Row, weight: Option<f64>) -> Result<Step> {
        <F as Takes>::take(self, row, weight)
    }

    fn expect(&self, row: &Row) -> Option<Forecast> {
        <F as Takes>::expect(self, row)
    }

    fn advance(&mut self, elapsed: f64) -> Result<()> {
        Ok(either!(&mut self.model, model => model.forget(steps(elapsed)?))?)
    }

    fn restart(&mut self) -> Result<()> {
        Ok(either!(&mut self.model, model => model.restart())?)
    }

    fn settle_now(&mut self) {
        self.model = self.model.settled().into_owned();
    }

    /// A level and its variance are uncorrelated. Categories and the entries of a vector are not.
    fn covariance(&self) -> Option<Vec<f64>> {
        let estimates = (self.model.config().prior.size() == 1).then(|| self.estimates())?;
        let size = estimates.len();
        let entry = |at: usize| match (at / size, at % size) {
            (row, column) if row == column => estimates[row].sd.map(|sd| sd * sd),
            _ => Some(0.0),
        };
        (0..size * size).map(entry).collect()
    }
}
