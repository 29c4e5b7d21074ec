//! Learns from logs what firmware cannot: a machine's operating states, the prior and the noise
//! level for a regression, and which model to use.
//!
//! For any distribution q over a model's hidden variables z,
//! ln p(x) = ELBO(q) + KL(q ‖ p(z | x)). EM is coordinate ascent on that evidence lower bound: the
//! E step raises it over q, and the M step over the parameters (Neal and Hinton 1998).
//!
//! [`Em`] runs any [`LatentModel`]. The models here are in [`mixture`], [`markov`],
//! [`state_space`] and [`evidence`].

mod driver;
mod error;
pub mod evidence;
pub mod markov;
pub mod mixture;
mod model;
mod simd;
pub mod state_space;

pub use driver::{Em, Fit, Progress, Step};
pub use error::{ColumnFault, Error, Result};
pub use microbayes::{Pcg32, rand_core};
pub use model::{LatentModel, Objective};
pub use nalgebra;
