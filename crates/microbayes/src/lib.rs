//! Bayesian inference for firmware.
#![no_std]

pub mod changepoint;
pub mod conjugate;
pub mod distribution;
mod error;
mod forgetting;
pub mod map;
pub mod mcmc;
pub mod mixture;
#[cfg(feature = "serde")]
pub mod snapshot;

pub use error::{Error, Result};
pub use forgetting::Forgetting;
pub use microbayes_math::Real;
pub use microbayes_math::packed::{Size, Supported};
pub use rand_pcg::Pcg32;
pub use {nalgebra, rand_core};
