//! An estimator whose kind, size and float are chosen at run time.

use anyhow::{Result, bail};
use microbayes::Real;
use microbayes::distribution::{Moments, Quantiles, StudentT};
use serde::Serialize;

use crate::input::Row;
use crate::{Description, Message, SnapshotFile};

/// One of the core's estimators, with the names of what it reads.
#[expect(clippy::missing_errors_doc, reason = "each says when it fails, in words for the user")]
pub trait Estimator {
    /// The number of rows that have been accepted.
    fn count(&self) -> u64;

    /// What is known of each parameter.
    fn estimates(&self) -> Vec<Estimate>;

    /// What a report says of the estimator.
    fn describe(&self) -> Description;

    /// The bytes that firmware restores.
    fn snapshot(&self) -> Result<Vec<u8>>;

    /// A JSON object of what else it takes to carry on, such as the columns' names.
    fn notes(&self) -> Result<serde_json::Value>;

    /// Learns what the estimator in another snapshot has learned.
    fn merge(&mut self, other: &SnapshotFile, _messages: &mut Vec<Message>) -> Result<()> {
        bail!("{} cannot be merged", other.layout().model)
    }

    /// The names of the inputs that firmware gives it with each reading, in order.
    fn input_names(&self) -> Vec<String> {
        Vec::new()
    }

    /// Each row's states given the whole log, if the run was asked to keep its rows for that.
    fn smoothed(&self) -> Result<Option<crate::state_space::Smoothed>> {
        Ok(None)
    }

    /// The Rust items that describe the posterior, for [`export`](crate::export).
    fn rust_items(&self, _messages: &mut Vec<Message>) -> Vec<String> {
        Vec::new()
    }
}

/// An estimator that can learn from the rows of a table.
#[expect(clippy::missing_errors_doc, reason = "each says when it fails, in words for the user")]
pub trait Learner: Estimator {
    /// Offers a row. A [`microbayes::Error`] means that the model cannot take it, and is as it was.
    fn observe(&mut self, row: &Row) -> Result<Step>;

    /// What is expected of a row's reading, if that is a number and anything is known of it yet.
    fn forecast(&self, row: &Row) -> Option<Forecast>;

    /// Further figures that change from row to row, such as a detector's run length.
    fn indicators(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// Whether it may take a row for a glitch.
    fn has_gate(&self) -> bool {
        false
    }

    /// Finishes a robust estimator's check of its first rows, as its report does.
    fn settle(&mut self) {}

    /// Ends a run. It fails if the rows have given no answer worth keeping.
    fn finish(&mut self, messages: &mut Vec<Message>) -> Result<()>;

    /// The same estimator, for a board.
    fn firmware(&self) -> Firmware;

    /// The words from which [`Firmware::source`] makes the input of a row that was just observed.
    fn firmware_input(&self, row: &Row) -> Result<Vec<u64>>;
}

/// An estimator as a board runs it.
#[derive(Clone, Debug)]
pub struct Firmware {
    /// Rust source with the types `Estimator` and `Input`, the constant `WORDS`, and the functions
    /// `new`, `saved`, `input` and `observe`, as the harness's `replay` program calls them.
    pub source: String,
    /// The fields of its state, a word each.
    pub state: Vec<u64>,
}

/// What became of one row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Step {
    /// The reading as the estimator got it; NaN for a label.
    pub reading: f64,
    /// Whether it was taken for a glitch, and not learned.
    pub is_refused: bool,
    /// How it compares with its forecast, if there was one.
    pub innovation: Option<Innovation>,
    /// The bits of what the core's call returned, if anything, for a board to be compared with.
    pub returned: Option<[u64; 2]>,
}

/// A reading beside the forecast that was made from the rows before it.
#[derive(Clone, Copy, Debug)]
pub struct Innovation {
    /// The reading less its forecast; NaN for a label or a censored lifetime.
    pub error: f64,
    /// The forecast's sd, or the scale of its Student's t; NaN if it has neither.
    pub scale: f64,
    pub(crate) law: Law,
}

/// The distribution of a forecast, as far as scoring needs it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Law {
    /// Student's t, or a Gaussian if `dof` is infinite.
    Student { dof: f64 },
    /// Any other, by its probabilities of a smaller reading and of one at most as large.
    Evaluated { below: f64, at_most: f64, ln_density: f64 },
}

impl Innovation {
    pub(crate) fn student<T: Real>(error: T, scale: T, dof: T) -> Self {
        let law = Law::Student { dof: dof.to_f64() };
        Self { error: error.to_f64(), scale: scale.to_f64(), law }
    }

    pub(crate) fn of_student<T: Real>(forecast: &StudentT<T>, reading: T) -> Self {
        Self::student(reading - forecast.location(), forecast.scale(), forecast.dof())
    }

    /// The log of the density or probability that the forecast gave the reading.
    pub fn ln_density(&self) -> f64 {
        match self.law {
            Law::Student { dof } => {
                microbayes_math::special::student_ln_density(self.error, self.scale, dof)
            }
            Law::Evaluated { ln_density, .. } => ln_density,
        }
    }
}

/// What was expected of a reading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forecast {
    /// The predictive mean, or the centre where there is no mean.
    pub mean: f64,
    /// The predictive sd, if it exists.
    pub sd: Option<f64>,
    /// The lower end of the central 95% interval.
    pub lower95: f64,
    /// Its upper end.
    pub upper95: f64,
}

impl Forecast {
    pub(crate) fn of_student<T: Real>(student: &StudentT<T>) -> Option<Self> {
        Estimate::of_student(student).as_forecast()
    }
}

/// What is known of one parameter. Whatever does not exist, or is not known yet, is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Estimate {
    /// The parameter.
    pub name: String,
    /// The posterior mean.
    pub mean: Option<f64>,
    /// The posterior sd.
    pub sd: Option<f64>,
    /// The lower end of the central 95% interval.
    pub lower95: Option<f64>,
    /// Its upper end.
    pub upper95: Option<f64>,
}

impl Estimate {
    /// The summary of a marginal posterior, with no name yet.
    pub(crate) fn of<T: Real>(marginal: &(impl Quantiles<T, Value = T> + Moments<T>)) -> Self {
        let interval = marginal.interval(T::of(0.95)).ok();
        Self {
            name: String::new(),
            mean: marginal.mean().into().map(T::to_f64),
            sd: marginal.sd().into().map(T::to_f64),
            lower95: interval.map(|interval| interval.lower.to_f64()),
            upper95: interval.map(|interval| interval.upper.to_f64()),
        }
    }

    /// Two readings give a t with no mean, but its centre is still their average.
    pub(crate) fn of_student<T: Real>(marginal: &StudentT<T>) -> Self {
        Self { mean: Some(marginal.location().to_f64()), ..Self::of(marginal) }
    }

    /// The same figures, if the mean and the interval are known.
    pub fn as_forecast(&self) -> Option<Forecast> {
        let Self { mean, sd, lower95, upper95, .. } = *self;
        Some(Forecast { mean: mean?, sd, lower95: lower95?, upper95: upper95? })
    }
}
