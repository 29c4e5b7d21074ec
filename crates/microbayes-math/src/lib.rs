//! The numerics under `microbayes`: no heap, no panic, and the same bits on every chip.
#![no_std]

mod compensated;
pub mod packed;
mod real;
pub mod special;
pub mod variate;

pub use compensated::Compensated;
pub use real::Real;
