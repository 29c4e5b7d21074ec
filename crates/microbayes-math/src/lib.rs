//! The numerics under `microbayes`: no heap, no panic, and the same bits on every chip.
#![no_std]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod compensated;
pub mod givens;
pub mod math;
pub mod packed;
mod real;
pub mod special;
pub mod ud;
pub mod variate;

pub use compensated::Compensated;
pub use real::Real;
