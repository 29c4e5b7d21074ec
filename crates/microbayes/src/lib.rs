//! Bayesian inference for firmware: estimates with honest error bars, in fixed memory and bounded
//! time, with the same bits on every chip. Nothing here allocates or panics, and a refused input
//! changes nothing.
//!
//! | To learn | Use |
//! |---|---|
//! | how a reading depends on features | [`regression`], with [`basis`] |
//! | a level, a spread, a fault rate or an event rate | [`conjugate`] |
//! | a regression, a level or a count in an interrupt, or with no FPU | [`sums`] |
//! | a quantity that moves, by a Kalman filter | [`state_space`] |
//! | any of those from a real sensor, with its glitches, steps and filtered noise | [`robust`] |
//! | whether one of those has changed | [`changepoint`] |
//! | the parameters of any other model | [`mcmc`] and [`map`] |
//! | whether a reading is unlike those of a healthy machine | [`mixture`] |
//! | which state a machine is in now | [`markov`] |
//!
//! [`estimator`] has what the online ones share, and is where one of your own starts.
//!
//! In your own features and densities, call [`math::exp`] and its like, not `x.exp()`: the method
//! gives other bits on the host than on a chip.
//!
//! | Feature | Adds |
//! |---|---|
//! | `snapshot`, on by default | saving to and restoring from bytes |
//! | `format-1`, on by default | restoring what the first release saved |
//! | `serde` | the same fields in any serde format |
//! | `no-messages` | nothing: it saves flash by leaving most errors' `what` and `must_be` empty |
//! | `defmt` | `defmt::Format` for errors and results |
#![no_std]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

pub mod basis;
pub mod changepoint;
mod check;
pub mod conjugate;
pub mod distribution;
mod entries;
mod error;
pub mod estimator;
mod forgetting;
pub mod map;
pub mod markov;
pub mod mcmc;
pub mod mixture;
pub mod regression;
pub mod robust;
pub mod self_test;
#[cfg(feature = "serde")]
pub mod snapshot;
pub mod state_space;
pub mod sums;
mod triangle;

/// The traits, and the few types, that most programs need.
pub mod prelude {
    pub use crate::Forgetting;
    pub use crate::distribution::{Density, Draw, Joint, Moments, Quantiles};
    pub use crate::robust::Robust;
    #[cfg(feature = "serde")]
    pub use crate::snapshot::{FromSnapshot, Snapshot};
}

pub use error::{Error, Result};
pub use forgetting::Forgetting;
pub use microbayes_math::packed::{Size, Supported};
pub use microbayes_math::{Real, math};
pub use rand_pcg::Pcg32;
pub use {nalgebra, rand_core};
