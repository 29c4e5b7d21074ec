//! The Kalman filter, its smoother and its fit.

mod batch;
mod matrices;
mod refusals;
mod single_precision;
