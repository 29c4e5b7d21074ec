//! What a kind of model must supply. [`Model`](super::Model) builds everything else on it.

use core::fmt::Debug;

use super::Fade;
use crate::{Real, Result};

/// The running sums of a model: all that changes as it learns.
pub trait Statistics<T: Real>: Copy + Debug + PartialEq {
    /// The sums of no readings.
    const EMPTY: Self;

    /// Adds the readings of `other`.
    ///
    /// # Errors
    /// [`Overflow`](crate::Error::Overflow), which changes nothing.
    fn merge(&mut self, other: &Self) -> Result<()>;
}

/// A kind of conjugate model. The type that implements it is the prior.
///
/// The prior is kept apart from the [`State`](Self::State), so that many states can share it. Each
/// method but [`check`](Self::check) assumes a prior that has passed that check. They fail as the
/// methods of [`Model`](super::Model) with the same names do.
#[expect(clippy::missing_errors_doc, reason = "stated once above")]
pub trait Family: Copy + Debug + PartialEq {
    /// `f32` or `f64`.
    type Real: Real;
    /// The running sums.
    type State: Statistics<Self::Real>;
    /// The values that the model learns.
    type Parameters;
    /// The distribution of the parameters.
    type Posterior;
    /// The distribution of the next reading, with the parameters integrated out.
    type Predictive: Clone;
    /// The distribution of the next reading, at given parameters.
    type PlugIn;

    /// The state before any reading.
    const EMPTY: Self::State = Self::State::EMPTY;

    /// Refuses a prior with impossible values.
    fn check(&self) -> Result<()>;

    /// Whether the prior is a distribution, rather than flat.
    fn is_proper(&self) -> bool;

    /// The same guess, worth no more than this many `readings`; `None` if it is no more already.
    /// Forgetting uses it to let a sure prior fade as readings do.
    fn at_most(&self, _readings: Self::Real) -> Option<Self> {
        None
    }

    /// The same guess, made wide enough to reach the readings of `state`; `None` if it is already.
    /// A change point detector uses it, since a prior that is far off would hide every change.
    #[inline(always)]
    fn reaching(&self, _state: &Self::State) -> Option<Self> {
        None
    }

    /// Forgets a share of what the readings have taught, or fails and changes nothing. The prior must
    /// be proper.
    fn fade(&self, state: &mut Self::State, fade: Fade<Self::Real>) -> Result<()>;

    /// What is known of the parameters.
    fn posterior(&self, state: &Self::State) -> Result<Self::Posterior>;

    /// What is expected of the next reading.
    fn predictive(&self, state: &Self::State) -> Result<Self::Predictive>;

    /// The most probable parameters.
    fn map(&self, state: &Self::State) -> Result<Self::Parameters>;

    /// What would be expected of the next reading if the most probable parameters were certain.
    fn plug_in(&self, state: &Self::State) -> Result<Self::PlugIn>;

    /// The log density of the readings. The prior must be proper, and the state never faded.
    fn ln_evidence(&self, state: &Self::State) -> Result<Self::Real>;

    /// The posterior, as a prior.
    fn next_prior(&self, state: &Self::State) -> Result<Self>;
}

/// A family that can learn from readings of type `R`.
///
/// Each method fails for a reading that is not finite or not possible, and then changes nothing.
#[expect(clippy::missing_errors_doc, reason = "stated once above")]
pub trait Likelihood<R: Copy>: Family {
    /// Adds a reading that counts `weight` times. The weight must be finite, and zero or more.
    fn update_weighted(
        &self,
        state: &mut Self::State,
        reading: R,
        weight: Self::Real,
    ) -> Result<()>;

    /// The log of the reading's predictive density or probability.
    fn ln_predictive(&self, state: &Self::State, reading: R) -> Result<Self::Real>;

    /// The reading less its predictive mean, over the predictive's sd, for counts and trials.
    fn pearson_residual(&self, _state: &Self::State, _reading: R) -> Option<Self::Real> {
        None
    }

    /// How many plain readings this one stands for: the trials of a batch, or a count's exposure.
    #[inline(always)]
    fn extent(_reading: R) -> Self::Real {
        Self::Real::ONE
    }

    /// Adds a reading.
    #[inline(always)]
    fn update(&self, state: &mut Self::State, reading: R) -> Result<()> {
        self.update_weighted(state, reading, Self::Real::ONE)
    }

    /// [`update`](Self::update) with the same bits, for a state that has had one and never faded.
    /// It may decline any reading, with `false` and no change, and leave that one to `update`.
    #[inline(always)]
    fn update_again(&self, state: &mut Self::State, reading: R) -> bool {
        self.update(state, reading).is_ok()
    }
}
