//! EM, mixtures and evidence maximisation, and the core's mixture.

mod driver;
mod evidence;
mod failures;
mod gaussian;
mod long_logs;
mod markov;
mod scorer;
mod support;
mod threshold;
mod variational;
