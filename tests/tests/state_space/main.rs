//! The Kalman filter, its smoother and its fit.

mod batch;
mod fit;
mod matrices;
mod refusals;
mod robust;
mod single_precision;
