//! Learns a Kalman filter's noise and drifts from a log, and smooths the log.
//!
//! A [`Log`] holds the steps and the readings that a [filter](microbayes::state_space) would be given.
//! It is a [`LatentModel`](crate::LatentModel) whose hidden variables are the disturbances: each
//! reading's noise, and each step's drift.
//!
//! ```
//! use microbayes::state_space::{Kalman, Level, Model};
//! use microbayes_em::{Em, state_space::Log};
//!
//! // The values of the drift and the noise do not matter here, unless they are zero or held.
//! let mut log = Log::new(&Model::<f64, 1, _>::new(Level::new(1.0), 1.0))?;
//! for reading in [20.1, 19.8, 20.0, 20.6, 20.4, 21.0, 20.7, 21.1, 21.6, 21.3, 21.4, 21.9] {
//!     log.push(1.0, &[], Some(reading))?;
//! }
//! let found = log.fit(&Em::default())?.parameters;
//! let smoothed = log.smooth(&found)?;
//! assert!((smoothed.mean(0)[0] - 20.0).abs() < smoothed.sd(0)[0]);
//!
//! // These two constants are all that firmware needs.
//! let firmware = Kalman::level(found.drifts[0] as f32, found.sensors[0] as f32)?;
//! # Ok::<(), microbayes_em::Error>(())
//! ```

mod disturbances;
mod dynamics;
mod fit;
mod log;
mod own;
mod parts;
mod search;
mod smoother;

pub use disturbances::Sums;
pub use dynamics::Dynamics;
pub use fit::Noise;
pub use log::Log;
pub use own::OwnMatrices;
pub use smoother::Smoothed;
