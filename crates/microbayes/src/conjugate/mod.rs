//! A level, a spread, a fault rate or an event rate, with exact error bars.
//!
//! For these models a few running sums hold all that the readings have to say, so the posterior has
//! a closed form (the prior is *conjugate*). Each is a [`Model`], and the prior that it is given
//! chooses which:
//!
//! | To learn | Prior | A reading is |
//! |---|---|---|
//! | a level and its noise | [`NormalPrior`] | `T` |
//! | a level, with known noise | [`NormalMeanPrior`] | `T` |
//! | the noise about a known level | [`NormalVariancePrior`] | `T` |
//! | a vector and its covariance | [`MultivariatePrior`] | `[T; D]` |
//! | a vector, with known covariance | [`MultivariateMeanPrior`] | `[T; D]` |
//! | a probability | [`BernoulliPrior`] | `bool`, or [`Trials`] |
//! | the probabilities of categories | [`CategoricalPrior`] | `usize`, or counts as `&[u32]` |
//! | a rate, from counts | [`PoissonPrior`] | `u32`, or [`Events`] |
//! | a rate, from lifetimes | [`ExponentialPrior`] | `T`, or [`Censored`] |
//!
//! [`Comparison`] weighs several models against each other.

mod bernoulli;
mod cast;
mod categorical;
mod comparison;
mod counts;
mod estimator;
mod events;
mod exponential;
mod family;
mod model;
mod multivariate;
mod multivariate_mean;
mod normal;
mod normal_mean;
mod normal_variance;
mod padded;
mod poisson;
mod pooled;
mod rate;
mod robust;
mod scatter;
#[cfg(feature = "serde")]
mod snapshot;
mod sums;

pub use bernoulli::{BernoulliModel, BernoulliPrior, Trials};
pub use cast::Cast;
pub use categorical::{CategoricalModel, CategoricalPrior};
pub use comparison::Comparison;
pub use counts::Counts;
pub use estimator::{Conjugate, Memory};
pub use events::EventSums;
pub use exponential::{Censored, ExponentialModel, ExponentialPrior};
pub use family::{Family, Likelihood, Statistics};
pub use model::Model;
pub use multivariate::{MultivariateModel, MultivariatePrior};
pub use multivariate_mean::{MultivariateMeanModel, MultivariateMeanPrior};
pub use normal::{NormalModel, NormalPrior};
pub use normal_mean::{NormalMeanModel, NormalMeanPrior};
pub use normal_variance::{NormalVarianceModel, NormalVariancePrior};
pub use padded::{Padded, Vectors};
pub use poisson::{Events, PoissonModel, PoissonPrior};
pub use robust::{Entries, Watched};
pub use scatter::Scatter;
#[cfg(feature = "serde")]
pub use snapshot::{Fields, Saved};
pub use sums::Sums;

pub use crate::forgetting::Fade;
