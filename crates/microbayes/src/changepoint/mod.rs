//! Notices when a level, a spread or a rate has changed.
//!
//! This is Bayesian online change point detection (Adams and MacKay 2007, arXiv:0710.3742) over a
//! sensor's [`Signal`], any conjugate model or a regression.
//! Readings fall into [*segments*](Segment), each with parameters
//! drawn afresh from the prior. A [`Hypothesis`] says where the current segment started. With the
//! hazard h = 1 / [`mean_run`](Settings::mean_run), a reading x changes their probabilities so:
//!
//! ```text
//! P(started at s)  ∝  (1 - h) P(started at s) p(x | the readings since s)
//! P(starts at x)   ∝  h p(x | the prior)
//! ```
//!
//! The exact algorithm gains a hypothesis with each reading. A [`Detector`] keeps the best `K`.
//!
//! ```
//! use microbayes::changepoint::{Detector, Signal};
//!
//! let mut detector = Detector::<Signal<f32>, 16>::default();
//! let mut starts = Vec::new();
//! for i in 0..200 {
//!     let level = if i < 120 { 20.0 } else { 21.0 };
//!     if let Some(change) = detector.observe(level + [0.1, -0.1, 0.0][i % 3])? {
//!         starts.push(change.start);
//!     }
//! }
//! assert_eq!(starts, [120]);
//! assert_eq!(detector.run_length()?, 80);
//! # Ok::<(), microbayes::Error>(())
//! ```

mod detector;
mod dispersion;
mod hypotheses;
mod recursion;
mod segment;
mod settings;
mod signal;
#[cfg(feature = "serde")]
mod snapshot;

pub use detector::Detector;
pub use hypotheses::{Change, Hypothesis};
pub use recursion::{ChangePoints, RunLengths};
pub use segment::{Opening, Rules, Segment, Shared, Weighs};
pub use settings::{Settings, level_prior};
pub use signal::{Bank, Signal, Steps, Trend};
#[cfg(feature = "snapshot")]
pub use snapshot::segment_model;
