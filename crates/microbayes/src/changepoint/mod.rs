//! Notices when a level, a spread or a rate has changed.
//!
//! This is Bayesian online change point detection (Adams and MacKay 2007, arXiv:0710.3742) over any
//! conjugate model or regression. Readings fall into [*segments*](Segment), each with parameters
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
//! use microbayes::changepoint::{Detector, level_prior};
//!
//! // A level somewhere near 20, read with a noise of about 0.1.
//! let mut detector = Detector::<_, 16>::new(level_prior(20.0_f32, 0.1))?;
//! let mut starts = Vec::new();
//! for i in 0..200 {
//!     let level = if i < 120 { 20.0 } else { 20.6 };
//!     if let Some(change) = detector.observe(level + [0.1, -0.1, 0.0][i % 3])? {
//!         starts.push(change.start);
//!     }
//! }
//! assert_eq!(starts, [120]);
//! assert_eq!(detector.run_length()?, 80);
//! # Ok::<(), microbayes::Error>(())
//! ```

mod detector;
mod hypotheses;
mod recursion;
mod segment;
mod settings;
#[cfg(feature = "serde")]
mod snapshot;

pub use detector::Detector;
pub use hypotheses::{Change, Hypothesis};
pub use recursion::{ChangePoints, RunLengths};
pub use segment::Segment;
pub use settings::{Settings, level_prior};
#[cfg(feature = "snapshot")]
pub use snapshot::segment_model;
