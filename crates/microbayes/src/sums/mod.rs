//! Linear regression by exact integer sums, for an interrupt or a chip with no FPU.
//!
//! With z = (1, features, reading), the sufficient statistics of least squares are
//!
//! ```text
//! Sᵢⱼ = Σ zᵢzⱼ
//! ```
//!
//! For whole numbers an `i64` holds them exactly. So learning takes no rounding and no division,
//! costs the same at every call, and does not depend on the order of the readings.
//!
//! The work is put off until an answer is wanted. [`Sums::solve`] gives the coefficients, the noise
//! and their sds, in integers alone. [`Sums::drain_into`] hands the readings to a float
//! [`Regression`](crate::regression::Regression), which has priors, forgetting and intervals.
//!
//! ```
//! use microbayes::sums::Sums;
//!
//! // Hundredths of a degree = offset + gain x counts: two coefficients, and so one feature.
//! let mut sums = Sums::<i16, 2>::new();
//! for (counts, hundredths) in [(1210, 2040), (1388, 2950), (1602, 4020), (1795, 4960)] {
//!     sums.observe(&[counts], hundredths)?;
//! }
//! let fit = sums.solve()?;
//! let [offset, gain] = fit.coefficients();
//! assert_eq!((offset.to_fixed(0)?, gain.to_fixed(8)?), (-3989, 1278)); // 1278/256 = 4.99
//! # Ok::<(), microbayes::Error>(())
//! ```

mod buffered;
mod count;
mod estimator;
mod factor;
mod fit;
mod number;
mod sample;
#[cfg(feature = "serde")]
mod snapshot;

pub use buffered::Buffered;
pub use count::{Count, Counter};
pub use estimator::{Config, Level, State, Sums};
pub use fit::{Estimate, Fit};
pub use number::Number;
pub use sample::Sample;

use crate::Error;

/// The refusal of a reading for which the sums have no room.
const FULL: Error =
    Error::OutOfRange { what: "the sums", must_be: "drained or restarted before they overflow" };
