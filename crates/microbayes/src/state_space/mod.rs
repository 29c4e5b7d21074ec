//! Things that move: a Kalman filter that stays right in `f32`.
//!
//! The states x change as time passes, and each reading y sees a combination of them:
//!
//! ```text
//! x ← F x + push + w,   w ~ N(0, Q)        a Transition
//! y = h·x + v,          v ~ N(0, noise²)   a Sensor
//! ```
//!
//! A [`Kalman`] filter keeps the exact posterior of x (Kalman 1960). Build one from ready-made
//! [`Part`]s, which know their matrices for any time step, or [give it your own](Kalman::starting_at).
//! For a model that is not linear, use the [extended form](Kalman::advance_extended). For a real
//! sensor, with its glitches, use the [robust form](RobustKalman).
//!
//! ```
//! use microbayes::prelude::*;
//! use microbayes::state_space::Kalman;
//!
//! // A pressure that wanders by 0.2 Pa in a second, read with a noise of 3 Pa.
//! let mut pressure = Kalman::level(0.2_f32, 3.0)?;
//! for (seconds, reading) in [(0.1, 101_327.0), (0.1, 101_322.5), (0.4, 101_325.2)] {
//!     pressure.advance(seconds)?;
//!     pressure.observe(reading)?;
//! }
//! assert!(pressure.state(0)?.interval(0.95)?.contains(101_325.0));
//! # Ok::<(), microbayes::Error>(())
//! ```
//!
//! `docs/kalman.md` has more, with how to learn the noise and the drifts from a log.
#![doc(alias("Kalman filter", "EKF"))]

mod belief;
mod extended;
mod filter;
mod list;
mod model;
mod part;
mod ready_made;
mod robust;
#[cfg(feature = "serde")]
mod snapshot;
mod transition;

pub use belief::{Belief, Correction, Innovation};
pub use extended::Jacobian;
pub use filter::{Kalman, Sensor};
pub use list::{AnyPart, Parts};
pub use model::Model;
pub use part::{Mover, Own, Part};
pub use ready_made::{Coefficient, Correlated, Cycle, Level, Trend};
pub use robust::RobustKalman;
pub use transition::{Covariance, Transition};
