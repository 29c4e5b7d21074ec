//! The one shape of every online estimator.
//!
//! What is fixed, such as a prior, implements [`Estimator`]. What changes is its
//! [`State`](Estimator::State), which it does not own. So a configuration can stay in flash, and one
//! can serve many states, as it does in a change point detector.
//!
//! [`Online`] joins a configuration to one state, and adds what all estimators need: the count of
//! readings, checks that a `const fn` has to put off, merging and snapshots.
//! [`Model`](crate::conjugate::Model), [`Regression`](crate::regression::Regression) and
//! [`Detector`](crate::changepoint::Detector) are each an `Online`.
//!
//! ```
//! use microbayes::estimator::{Estimator, Learns, Online};
//! use microbayes::{Error, Result};
//!
//! /// The largest reading so far, of those up to a limit. Nothing here needs a float.
//! struct Peak {
//!     limit: u16,
//! }
//!
//! impl Estimator for Peak {
//!     type Scalar = u16;
//!     type State = u16;
//!     type Input = ();
//!     type Predictive = u16;
//!     const BLANK: u16 = 0;
//!
//!     fn check(&self) -> Result<()> {
//!         Ok(())
//!     }
//!
//!     fn predictive(&self, peak: &u16, (): &()) -> Result<u16> {
//!         Ok(*peak)
//!     }
//! }
//!
//! impl Learns<u16> for Peak {
//!     type Outcome = ();
//!
//!     fn update(&self, peak: &mut u16, (): &(), reading: u16) -> Result<()> {
//!         (reading <= self.limit).then(|| *peak = reading.max(*peak)).ok_or(Error::Outlier)
//!     }
//! }
//!
//! let mut peak = Online::<Peak>::start(Peak { limit: 4095 })?;
//! for reading in [1210, 65_535, 1388] {
//!     _ = peak.update(&(), reading);
//! }
//! assert_eq!((peak.predict(&())?, peak.count()), (1388, 2));
//! # Ok::<(), Error>(())
//! ```
#![expect(clippy::missing_errors_doc, reason = "each trait states its errors once")]

mod online;
#[cfg(feature = "serde")]
mod snapshot;

pub use online::Online;
#[cfg(feature = "serde")]
pub use snapshot::{Loadable, Persistent};

use crate::Result;

/// The fixed part of an estimator, and the rules by which its state changes.
///
/// Every method but [`check`](Self::check) may assume a configuration that has passed that check, and
/// a state that has been [started](Self::start). **A method that fails leaves the state bit for bit as
/// it was**, here and in the traits that build on this one.
pub trait Estimator {
    /// The number that it works in: `f32`, `f64` or an integer.
    type Scalar;
    /// All that changes as it learns.
    type State;
    /// What comes with each reading: the features of a regression, or `()`.
    type Input: ?Sized;
    /// The distribution of the next reading.
    type Predictive;

    /// What a `static` holds until its first use. Zeros keep it out of flash.
    const BLANK: Self::State;

    /// Refuses a configuration with impossible values.
    fn check(&self) -> Result<()>;

    /// Puts the state before any reading in place, whatever was there.
    fn start(&self, state: &mut Self::State) {
        *state = Self::BLANK;
    }

    /// What is expected of the next reading.
    fn predictive(&self, state: &Self::State, input: &Self::Input) -> Result<Self::Predictive>;
}

/// An estimator that learns from readings of type `R`. It fails for one that is not finite, not
/// possible, or too large for the state.
pub trait Learns<R>: Estimator {
    /// What it can tell of a reading at no extra cost, such as its innovation.
    type Outcome;

    /// Learns from one reading.
    fn update(
        &self,
        state: &mut Self::State,
        input: &Self::Input,
        reading: R,
    ) -> Result<Self::Outcome>;
}

/// An estimator that gives readings of type `R` a density. It fails while it has no prediction.
pub trait Scores<R>: Estimator {
    /// The log predictive density of a reading that has not been learned.
    fn ln_predictive(
        &self,
        state: &Self::State,
        input: &Self::Input,
        reading: R,
    ) -> Result<Self::Scalar>;

    /// The reading less its prediction, over the prediction's sd, if the model offers that.
    #[doc(alias = "Pearson residual")]
    fn residual(
        &self,
        _state: &Self::State,
        _input: &Self::Input,
        _reading: R,
    ) -> Option<Self::Scalar> {
        None
    }
}

/// An estimator for which time passes between readings: it forgets, drifts or changes state. It fails
/// for a time that is not possible.
pub trait Advances: Estimator {
    /// A time: a number of readings, or a duration.
    type Elapsed;

    /// Lets time pass with no reading.
    fn advance(&self, state: &mut Self::State, elapsed: Self::Elapsed) -> Result<()>;
}

/// An estimator whose weights count repeats. It fails as [`Learns`] does, and for a weight that is
/// negative or not finite.
pub trait Repeats<R>: Learns<R> {
    /// Learns from a reading as if it had come this many `times`.
    fn update_repeated(
        &self,
        state: &mut Self::State,
        input: &Self::Input,
        reading: R,
        times: Self::Scalar,
    ) -> Result<Self::Outcome>;
}

/// An estimator whose weights are precisions. It fails as [`Learns`] does, and unless the precision
/// is finite and above zero.
pub trait Precisions<R>: Learns<R> {
    /// Learns from one reading whose noise variance is the usual one over `precision`.
    fn update_with_precision(
        &self,
        state: &mut Self::State,
        input: &Self::Input,
        reading: R,
        precision: Self::Scalar,
    ) -> Result<Self::Outcome>;
}

/// An estimator whose states can be joined. It fails if the priors differ, if either estimator
/// forgets, or if the state would overflow.
pub trait Merges: Estimator {
    /// Adds the readings of `theirs`, which `other` has learned. The prior counts once.
    fn merge(&self, state: &mut Self::State, other: &Self, theirs: &Self::State) -> Result<()>;
}

/// An estimator with a marginal likelihood. It fails under an improper prior, or forgetting.
#[doc(alias = "marginal likelihood")]
pub trait Evidence: Estimator {
    /// The log density of all the `count` readings, with the parameters integrated out.
    fn ln_evidence(&self, state: &Self::State, count: u64) -> Result<Self::Scalar>;
}
