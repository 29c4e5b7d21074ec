//! From a model's name at run time to its type.

use anyhow::{Result, bail};
use microbayes::Real;
use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, ExponentialPrior, MultivariateMeanPrior, MultivariatePrior,
    NormalMeanPrior, NormalPrior, NormalVariancePrior, PoissonPrior,
};
use microbayes::snapshot::Model;
use microbayes_math::packed::MAX_SIZE;

use super::padded::Padded;
use super::{Described, Streamed};
use crate::flags::Precision;
use crate::saved::Saved;

/// The most categories that the command takes.
pub(crate) const MAX_CATEGORIES: usize = 256;

/// The longest vectors that have types of their own. Each takes seconds to compile.
const MAX_UNPADDED: usize = 6;

/// Work on a snapshot of any model.
pub(crate) trait Job {
    type Output;

    fn run<F: Described>(saved: &Saved) -> Result<Self::Output>;
}

/// Work on a log, with any model of one column.
pub(crate) trait StreamJob {
    type Output;

    fn run<F: Streamed>(self) -> Result<Self::Output>;
}

/// Calls `$run` with the type of a model of one column, or evaluates `$otherwise`.
macro_rules! match_scalar {
    ($model:expr, $job:ident::run($argument:expr), $otherwise:expr) => {
        match $model {
            Model::NORMAL => $job::run::<NormalPrior<T>>($argument),
            Model::NORMAL_MEAN => $job::run::<NormalMeanPrior<T>>($argument),
            Model::NORMAL_VARIANCE => $job::run::<NormalVariancePrior<T>>($argument),
            Model::BERNOULLI => $job::run::<BernoulliPrior<T>>($argument),
            Model::POISSON => $job::run::<PoissonPrior<T>>($argument),
            Model::EXPONENTIAL => $job::run::<ExponentialPrior<T>>($argument),
            Model::CATEGORICAL => $job::run::<CategoricalPrior<T, MAX_CATEGORIES>>($argument),
            _ => $otherwise,
        }
    };
}

/// Does a job on a snapshot whose readings follow `model`.
pub(crate) fn dispatch<J: Job>(model: Model, saved: &Saved) -> Result<J::Output> {
    fn in_float<T: Real, J: Job>(model: Model, saved: &Saved) -> Result<J::Output> {
        match_scalar!(model, J::run(saved), vector::<T, J>(model, saved))
    }
    match saved.precision() {
        Precision::F32 => in_float::<f32, J>(model, saved),
        Precision::F64 => in_float::<f64, J>(model, saved),
    }
}

/// As [`dispatch`], for long vectors too. A detector of those would be too large for the stack.
pub(crate) fn dispatch_any_size<J: Job>(model: Model, saved: &Saved) -> Result<J::Output> {
    fn in_float<T: Real, J: Job>(model: Model, saved: &Saved) -> Result<J::Output> {
        let is_long = (MAX_UNPADDED + 1..=MAX_SIZE).contains(&saved.layout().size.into());
        match model {
            Model::MULTIVARIATE if is_long => {
                J::run::<Padded<MultivariatePrior<T, MAX_SIZE>>>(saved)
            }
            Model::MULTIVARIATE_MEAN if is_long => {
                J::run::<Padded<MultivariateMeanPrior<T, MAX_SIZE>>>(saved)
            }
            _ => dispatch::<J>(model, saved),
        }
    }
    match saved.precision() {
        Precision::F32 => in_float::<f32, J>(model, saved),
        Precision::F64 => in_float::<f64, J>(model, saved),
    }
}

fn vector<T: Real, J: Job>(model: Model, saved: &Saved) -> Result<J::Output> {
    let (name, size) = (saved.name(), saved.layout().size);
    macro_rules! sizes {
        ($($size:literal)*) => {
            match (model, size) {
                $((Model::MULTIVARIATE, $size) => J::run::<MultivariatePrior<T, $size>>(saved),
                (Model::MULTIVARIATE_MEAN, $size) => J::run::<MultivariateMeanPrior<T, $size>>(saved),)*
                (Model::MULTIVARIATE | Model::MULTIVARIATE_MEAN, _) => bail!(
                    "{name} is intact, but has {size} dimensions. This command opens models of up \
                     to {MAX_SIZE}, and detectors of up to {MAX_UNPADDED}"
                ),
                _ => bail!("{name} holds {model}, which is not a conjugate model"),
            }
        };
    }
    sizes!(1 2 3 4 5 6)
}

/// Does a job on a log.
pub(crate) fn dispatch_stream<J: StreamJob>(
    model: Model,
    precision: Precision,
    job: J,
) -> Result<J::Output> {
    fn in_float<T: Real, J: StreamJob>(model: Model, job: J) -> Result<J::Output> {
        match_scalar!(model, J::run(job), bail!("{model} cannot be learned from one column"))
    }
    match precision {
        Precision::F32 => in_float::<f32, J>(model, job),
        Precision::F64 => in_float::<f64, J>(model, job),
    }
}
