//! The conjugate models of one column: a level, a probability, a rate or the shares of labels.

mod labels;
mod learner;
mod options;
mod parameters;
mod readings;
pub(crate) mod stepwise;
mod weak_prior;

use anyhow::{Context, Result, ensure};
use microbayes::conjugate::{Cast, Conjugate};
use microbayes::snapshot::Model as Id;
use microbayes::{Forgetting, Real};
use microbayes_math::packed::MAX_SIZE;

use self::labels::Labels;
use self::learner::ConjugateModel;
pub(crate) use self::learner::{Notes, load};
pub(crate) use self::options::Columns;
pub use self::options::{Kind, Options};
use self::parameters::Belief;
pub(crate) use self::parameters::{Parameters, Segment, estimates, rust_prior};
pub(crate) use self::readings::{Readings, firmware_source};
pub(crate) use self::weak_prior::Guess;
use crate::form::Form;
use crate::input::{Row, Table};
use crate::options::with_float;
use crate::{Estimator, Learner, Message, Setup, SnapshotFile, Start, Started};

/// The most categories that a model can have here.
pub const MAX_CATEGORIES: usize = 256;

/// The models that this module opens.
pub(crate) const MODELS: [Id; 9] = [
    Id::NORMAL,
    Id::NORMAL_MEAN,
    Id::NORMAL_VARIANCE,
    Id::MULTIVARIATE,
    Id::MULTIVARIATE_MEAN,
    Id::BERNOULLI,
    Id::CATEGORICAL,
    Id::POISSON,
    Id::EXPONENTIAL,
];

/// Evaluates `$body` with `$family` as the prior's type for a model in the float `T`: one of a
/// number, or one that is listed after it.
macro_rules! with_family {
    ($model:expr, $family:ident => $body:expr $(, $id:ident: $prior:ty)*) => {
        with_family!(@each $model, $family => $body,
            NORMAL: microbayes::conjugate::NormalPrior<T>,
            NORMAL_MEAN: microbayes::conjugate::NormalMeanPrior<T>,
            NORMAL_VARIANCE: microbayes::conjugate::NormalVariancePrior<T>,
            BERNOULLI: microbayes::conjugate::BernoulliPrior<T>,
            POISSON: microbayes::conjugate::PoissonPrior<T>,
            EXPONENTIAL: microbayes::conjugate::ExponentialPrior<T>
            $(, $id: $prior)*
        )
    };
    (@each $model:expr, $family:ident => $body:expr $(, $id:ident: $prior:ty)*) => {
        match $model {
            $(microbayes::snapshot::Model::$id => {
                type $family = $prior;
                $body
            })*
            other => Err(anyhow::anyhow!("{other} is not a model that can be used here")),
        }
    };
}

pub(crate) use with_family;

/// A conjugate model in either form.
type Model<F> = Form<Conjugate<F>>;

/// Categories, and vectors of up to `D` entries, in numbers that are chosen at run time.
pub(crate) type Categories<T> = microbayes::conjugate::CategoricalPrior<T, MAX_CATEGORIES>;
pub(crate) type Vector<T, const D: usize> =
    microbayes::conjugate::Padded<microbayes::conjugate::MultivariatePrior<T, D>>;
pub(crate) type VectorMean<T, const D: usize> =
    microbayes::conjugate::Padded<microbayes::conjugate::MultivariateMeanPrior<T, D>>;

pub(crate) fn open(file: &SnapshotFile) -> Result<Box<dyn Estimator>> {
    fn open_as<F: Parameters>(file: &SnapshotFile, notes: Notes) -> Result<Box<dyn Estimator>> {
        Ok(Box::new(ConjugateModel::<F> { model: Model::open(file)?, notes, guess: None }))
    }
    let (notes, name, size) = (Notes::of(file)?, file.name(), usize::from(file.layout().size));
    ensure!(
        size <= MAX_SIZE || file.layout().model == Id::CATEGORICAL,
        "{name} is intact, but has {size} dimensions, and the limit is {MAX_SIZE}"
    );
    with_float!(file.precision(), T => with_family!(
        file.layout().model,
        F => open_as::<F>(file, notes),
        CATEGORICAL: Categories<T>,
        MULTIVARIATE: Vector<T, MAX_SIZE>,
        MULTIVARIATE_MEAN: VectorMean<T, MAX_SIZE>
    ))
}

impl crate::Model for Options {
    fn start<'a>(&self, setup: &mut Setup<'a, '_>) -> Result<Started<'a>> {
        let (shared, file) = (setup.options, setup.options.start.file());
        let id = self.family(file.map(|file| (file, file.layout().model)))?;
        let mut notes = file.map(Notes::of).transpose()?.unwrap_or_default();
        let columns = self.columns(notes.columns.as_ref())?;
        if id == Id::CATEGORICAL && file.is_none() {
            notes.labels = self.labels(setup, &columns)?;
        }
        let mut table = setup.open(&columns.chosen(id), false)?;
        notes.columns = Some(columns.named_after(&table));

        let forgets = shared.forgetting::<f64>() != Forgetting::None;
        let needs_rows = file.is_none() && self.needs_first_rows(forgets);
        let first = needs_rows.then(|| first_rows(id, &mut table, setup.messages)).transpose()?;
        let (learner, reference) = setup.learners(|precision, messages| {
            with_float!(precision, T => with_family!(
                id,
                F => self.learner::<F>(shared, first.as_deref(), notes.clone(), messages),
                CATEGORICAL: Categories<T>
            ))
        })?;
        Ok(Started { table, learner, reference })
    }
}

impl Options {
    /// The categories that are known before the first row.
    fn labels(&self, setup: &Setup, columns: &Columns) -> Result<Labels> {
        if !self.categories.is_empty() {
            return Labels::fixed(self.categories.clone());
        }
        let mut labels = Labels::open();
        if setup.options.fixed_sizes {
            let mut table = setup.open(&columns.chosen(Id::CATEGORICAL), true)?;
            let mut row = Row::default();
            while table.read(&mut row)? && labels.names.len() < MAX_CATEGORIES {
                labels.names = labels.with(&row.label);
            }
        }
        Ok(labels)
    }

    fn learner<F: Readings>(
        &self,
        shared: &crate::Options,
        first: Option<&[&Row]>,
        mut notes: Notes,
        messages: &mut Vec<Message>,
    ) -> Result<Box<dyn Learner>> {
        let (guess, forgetting) = (self.guess::<F::Real>(), shared.forgetting());
        let start = |prior: F| {
            let model = Model::new(&Conjugate { prior, forgetting }, shared.exact, None);
            model.with_context(|| format!("the prior, in f{}", F::Real::BITS))
        };
        let model = match &shared.start {
            Start::Resume(file) => {
                let model = Model::<F>::resume(file, shared.exact)?;
                file.agree(
                    "--forget",
                    shared.forget.map(|_| forgetting),
                    &model.config().forgetting,
                )?;
                model
            }
            Start::Prior(file) => start(with_float!(file.precision(), Own => {
                file.check(Model::<F::In<Own>>::open(file)?.settled().next_prior())?.cast()
            }))?,
            Start::Fresh => {
                let mut model = start(guess.prior(first, messages)?)?;
                notes.labels.start(&mut model)?;
                model
            }
        };
        if let Some(file) = shared.start.file() {
            file.agree(
                "--noise-sd",
                guess.noise_sd.map(Some),
                &model.config().prior.known_noise_sd(),
            )?;
        }
        Ok(Box::new(ConjugateModel { model, notes, guess: guess.about }))
    }
}

/// Reads the rows that a weak prior takes its scales from. Labels have no scale.
pub(crate) fn first_rows<'t>(
    model: Id,
    table: &'t mut Table,
    messages: &mut Vec<Message>,
) -> Result<Vec<&'t Row>> {
    if model == Id::CATEGORICAL { Ok(Vec::new()) } else { weak_prior::first_rows(table, messages) }
}
