//! Bayesian inference for firmware.
#![no_std]

pub mod basis;
pub mod changepoint;
pub mod conjugate;
pub mod distribution;
mod error;
mod forgetting;
pub mod map;
pub mod mcmc;
pub mod mixture;
pub mod regression;
pub mod self_test;
#[cfg(feature = "serde")]
pub mod snapshot;

/// The traits, and the few types, that most programs need.
pub mod prelude {
    pub use crate::Forgetting;
    pub use crate::distribution::{Density, Draw, Moments, Quantiles};
    #[cfg(feature = "serde")]
    pub use crate::snapshot::{FromSnapshot, Snapshot};
}

pub use error::{Error, Result};
pub use forgetting::Forgetting;
pub use microbayes_math::Real;
pub use microbayes_math::packed::{Size, Supported};
pub use rand_pcg::Pcg32;
pub use {nalgebra, rand_core};
