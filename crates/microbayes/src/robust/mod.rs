//! Error bars that hold on real sensors: one wrapper over any estimator, with no setting and no unit.
//!
//! The exact estimators assume independent readings from their model. A real sensor is filtered, has a
//! coarse step, sticks and glitches. [`Robust`] watches an estimator's *innovations*, the readings less
//! their predictions, and from them
//!
//! - refuses glitches in the reading or a feature, with [`Error::Outlier`](crate::Error::Outlier), yet
//!   lets in a shift that lasts;
//! - takes back a glitch among the first readings, which had nothing to be judged by;
//! - widens the error bars where the noise is correlated, or larger than the model allows;
//! - keeps them from shrinking below the sensor's step, or while it is stuck.
//!
//! On readings that fit the model it gives the exact estimator's answer.
//!
//! ```
//! use microbayes::conjugate::{Model, NormalPrior};
//! use microbayes::prelude::*;
//!
//! let mut level = Robust::new(Model::new(NormalPrior::<f32>::reference())?);
//! for row in 0..500 {
//!     // The sensor has a new value at every tenth reading, and one error code.
//!     let fresh = [20.1, 19.8, 19.9, 20.3, 20.2, 20.0, 19.7][row / 10 * 3 % 7];
//!     _ = level.observe(if row == 200 { 65_535.0 } else { fresh });
//! }
//! assert_eq!(level.refused(), 1);
//! assert!(level.posterior()?.mean().interval(0.95)?.contains(20.0));
//! assert!(level.effective_readings() < 250.0);
//! # Ok::<(), microbayes::Error>(())
//! ```

mod channel;
mod estimator;
mod fit;
mod gate;
pub(crate) mod long_run;
mod power_on;
mod resolution;
mod screened;
#[cfg(feature = "serde")]
mod snapshot;

pub use channel::Spread;
pub use estimator::{Guarded, GuardedState, Robust, ValidRange};
pub use gate::Gate;
pub use screened::{Direction, Innovation, Kind, NoiseLevel, Row, Screened, Unpacks};
#[cfg(feature = "snapshot")]
pub use snapshot::inner_model;
