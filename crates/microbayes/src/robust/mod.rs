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
//! use microbayes::Pcg32;
//! use microbayes::conjugate::{Model, NormalPrior};
//! use microbayes::distribution::Normal;
//! use microbayes::prelude::*;
//!
//! let mut level = Robust::new(Model::new(NormalPrior::<f32>::reference())?);
//! let (noise, mut rng, mut error) = (Normal::new(0.0, 0.1)?, Pcg32::new(1, 1), 0.0);
//! for row in 0..500 {
//!     // The sensor is filtered, and gives one error code.
//!     error = 0.9 * error + noise.draw(&mut rng);
//!     _ = level.observe(if row == 200 { 65_535.0 } else { 20.0 + error });
//! }
//! assert_eq!(level.refused(), 1);
//! let exact = level.exact()?.into_owned();
//! assert!(level.posterior()?.mean().scale() > 2.0 * exact.posterior()?.mean().scale());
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
mod stuck_feature;

pub use channel::{NoiseSpread, Spread};
pub use estimator::{Guarded, GuardedState, Robust, ValidRange};
pub(crate) use fit::Judged;
pub use gate::Gate;
pub use screened::{Direction, Innovation, Kind, NoiseLevel, Row, Screened, Unpacks};
#[cfg(feature = "snapshot")]
pub use snapshot::inner_model;
