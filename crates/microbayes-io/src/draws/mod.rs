//! Reads the draws of a sampler.
