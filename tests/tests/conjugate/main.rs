//! The conjugate models, their distributions, and the special functions under them.

mod accuracy;
mod cases;
mod comparison;
mod distributions;
mod failures;
mod nist;
mod run_time;
mod shortcuts;
mod snapshots;
mod suite;
mod support;
mod sure_priors;
