//! An estimator that is given its readings one call at a time, as firmware gives them.
//!
//! There is no log and no basis here: the caller makes the features, the intercept's 1 among them.
//!
//! ```
//! use microbayes::Forgetting;
//! use microbayes::conjugate::{Conjugate, NormalPrior};
//! use microbayes_host::input::Row;
//! use microbayes_host::{SnapshotFile, stepwise};
//!
//! let model = Conjugate { prior: NormalPrior::<f32>::reference(), forgetting: Forgetting::None };
//! let file = SnapshotFile::new("new", &stepwise::unstarted(&model, true, None)?)?;
//! let mut level = stepwise::open(&file, &[])?;
//! for reading in [1.0, 2.0, 6.0] {
//!     level.take(&Row { cells: vec![reading.into()], ..Row::default() }, None)?;
//! }
//! assert_eq!(level.estimates()[0].mean, Some(3.0));
//! # Ok::<(), anyhow::Error>(())
//! ```

use anyhow::{Result, bail, ensure};
use microbayes::estimator::{Evidence, Loadable};
use microbayes::robust::Screened;
use microbayes::snapshot::Model as Id;
use microbayes::{Error, Real};

use crate::form::Form;
use crate::input::Row;
use crate::{Estimator, Forecast, SnapshotFile, Step, snapshot_file};
use crate::{changepoint, conjugate, regression, state_space};

/// The calls that firmware makes. One that fails changes nothing.
///
/// A row's cells are the reading, and then one feature for each of [`Estimator::input_names`] or any
/// trials, exposure or censoring. For a model of vectors they are the entries.
#[expect(clippy::missing_errors_doc, reason = "those of the core's own methods")]
pub trait Stepwise: Estimator + Send {
    /// Offers a row. A `weight` counts repeats for a conjugate model, and is a regression's precision.
    fn take(&mut self, row: &Row, weight: Option<f64>) -> Result<Step>;

    /// What is expected of a row's reading, if that is a number and anything is known of it yet.
    fn expect(&self, row: &Row) -> Option<Forecast>;

    /// Lets a filter's time pass, or forgets as much as this many readings would have.
    fn advance(&mut self, _elapsed: f64) -> Result<()> {
        bail!("time passes for this estimator only with its readings")
    }

    /// Goes back to before the first reading.
    fn restart(&mut self) -> Result<()>;

    /// Finishes a robust estimator's check of its first rows, as its report does.
    fn settle_now(&mut self) {}

    /// The covariance of its [`estimates`](Estimator::estimates), by rows, if that is known.
    fn covariance(&self) -> Option<Vec<f64>> {
        None
    }

    /// As [`Learner::indicators`](crate::Learner::indicators).
    fn figures(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// Its snapshot, followed by notes with its names.
    fn save(&self) -> Result<Vec<u8>> {
        snapshot_file::with_notes(&self.snapshot()?, &self.notes()?)
    }
}

/// The snapshot of an estimator that has seen no reading. A robust one refuses readings beyond
/// `sds`, if not the library's default.
///
/// # Errors
/// If the configuration is impossible.
pub fn unstarted<T: Real, E: Screened<Scalar = T> + Loadable + Evidence>(
    config: &E,
    is_exact: bool,
    sds: Option<T>,
) -> Result<Vec<u8>> {
    Form::new(config, is_exact, sds)?.snapshot()
}

/// The estimator in a snapshot. Any `names` are those of its features or categories from now on.
///
/// # Errors
/// If the state is impossible, or of a model that has no such calls.
pub fn open(file: &SnapshotFile, names: &[String]) -> Result<Box<dyn Stepwise>> {
    let layout = file.layout();
    ensure!(
        names.is_empty() || names.len() == usize::from(layout.size),
        "{layout} cannot have {} names",
        names.len()
    );
    match layout.model {
        Id::REGRESSION => regression::stepwise::open(file, names),
        Id::KALMAN => state_space::stepwise::open(file),
        Id::CHANGE_POINTS => changepoint::stepwise::open(file, names),
        id if conjugate::MODELS.contains(&id) => conjugate::stepwise::open(file, names),
        id => bail!("{} holds {id}, which takes no readings here", file.name()),
    }
}

/// Why a weight is refused.
pub(crate) const UNWEIGHTED: &str = "only an exact regression or conjugate model takes weights";

/// A number of readings to forget.
pub(crate) fn steps(elapsed: f64) -> microbayes::Result<u32> {
    let whole = Some(elapsed as u32).filter(|&whole| f64::from(whole) == elapsed);
    whole.ok_or(Error::OutOfRange { what: "the steps", must_be: "a whole number, zero or more" })
}
