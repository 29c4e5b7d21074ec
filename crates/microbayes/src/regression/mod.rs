//! Bayesian linear regression, one reading at a time.
//!
//! A reading y is a weighted sum of features x plus Gaussian noise, and the weights are what the
//! estimator learns: a sensor's offset and gain, say. With a prior N(m, S) and noise sd σ, the
//! posterior after readings y at the rows of X is Gaussian:
//!
//! ```text
//! covariance⁻¹ = S⁻¹ + XᵀX/σ²        mean = covariance (S⁻¹m + Xᵀy/σ²)
//! ```
//!
//! σ can be learned too. The update is recursive least squares (RLS), by the Givens rotations of
//! [`microbayes_math::givens`].
//!
//! ```
//! use microbayes::prelude::*;
//! use microbayes::regression::{Noise, Prior, Regression};
//!
//! // Degrees = offset + gain x counts. Neither is well known, and the noise is about 0.2 degrees.
//! let prior = Prior::diagonal([0.0, 0.0], [100.0, 1.0], Noise::learned(0.2, 1.0));
//! let mut model = Regression::<f32, 2>::with_forgetting(prior, Forgetting::window(500))?;
//! for (counts, degrees) in [(1210.0, 20.4), (1388.0, 29.5), (1602.0, 40.2), (1795.0, 49.6)] {
//!     model.observe(&[1.0, counts], degrees)?;
//! }
//! let reading = model.predictive(&[1.0, 1500.0])?;
//! assert!(reading.interval(0.95)?.contains(35.0));
//! # Ok::<(), microbayes::Error>(())
//! ```

mod block;
mod config;
mod dynamic;
mod estimator;
mod evidence;
mod fading;
mod fixed;
mod identified;
mod merge;
mod posterior;
mod predictive;
mod prior;
mod robust;
#[cfg(feature = "serde")]
mod snapshot;
mod state;
mod trial;
mod update;

pub(crate) use block::Block;
pub use config::{Config, ConfigView};
pub use dynamic::{DynamicConfig, DynamicRegression};
pub use fixed::{HasPosterior, Posterior, PosteriorDraw, Regression};
pub use posterior::PosteriorView;
pub use predictive::Pivot;
pub use prior::{Noise, Prior};
pub use robust::RobustRegression;
#[cfg(feature = "format-1")]
pub(crate) use state::ViewMut;
pub use state::{State, View};
pub use update::Surprise;

pub use crate::robust::Gate;
