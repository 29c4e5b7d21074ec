//! Chain diagnostics for draws from any sampler.
