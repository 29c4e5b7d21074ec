//! Runs the estimators of `microbayes` over logs and arrays, and judges their forecasts.
//!
//! Firmware fixes an estimator's kind, size and float at compile time. Here they are chosen at run
//! time: a [`Model`] starts a [`Learner`], and [`fit`] streams an [`Input`](input::Input) through it with the
//! bits that a device would get. Nothing is printed; notes and warnings come back as [`Message`]s.
//!
//! ```
//! use microbayes_host::input::{Array, Arrays};
//! use microbayes_host::{Options, fit, regression};
//!
//! let raw: Vec<f64> = (0..100).map(f64::from).collect();
//! let volts: Vec<f64> = raw.iter().map(|x| 1.0 + 0.5 * x + 0.01 * (x * x).sin()).collect();
//! let input = Arrays(vec![("raw", Array::Numbers(&raw)), ("volts", Array::Numbers(&volts))]);
//! let model = regression::Options {
//!     y: Some("volts".into()),
//!     x: vec!["raw".into()],
//!     ..Default::default()
//! };
//!
//! let mut messages = Vec::new();
//! let report = fit(&model, &Options::default(), &input, &mut [], &mut messages)?.report();
//! let gain = &report.description.estimates[1];
//! assert!(gain.lower95 < Some(0.5) && Some(0.5) < gain.upper95);
//! # Ok::<(), anyhow::Error>(())
//! ```
//!
//! A new estimator is a module with an `Options` that is a [`Model`], a [`Learner`], and a row in
//! `registry.rs`. It then has scores, verdicts, the `f32` comparison, snapshots, export and replay.

pub mod changepoint;
pub mod conjugate;
pub mod diagnosis;
pub mod export;
mod forgetting;
mod form;
pub mod input;
mod learner;
mod lineage;
mod message;
pub mod mixture;
mod notes;
mod options;
mod overlap;
mod predict;
mod registry;
pub mod regression;
mod report;
mod rounding;
pub mod sampling;
pub mod score;
mod setup;
mod snapshot_file;
pub mod state_space;
pub mod stepwise;
mod stream;
pub mod text;

pub use forgetting::best_forgetting;
pub use learner::{Estimate, Estimator, Firmware, Forecast, Innovation, Learner, Step};
pub use message::Message;
pub use options::{Literal, Options, Precision, Start, ValidRange};
pub use predict::{columns_of, predict};
pub use registry::{Contents, Outline, merge, open};
pub use report::{Assumptions, Description, Drift, Noise, Report};
pub use rounding::RoundingError;
pub use setup::{Model, Setup, Started};
pub use snapshot_file::{SnapshotFile, bytes_of};
pub use stream::{Fit, Observer, fit};
