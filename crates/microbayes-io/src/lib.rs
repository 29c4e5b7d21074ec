//! Reads sensor logs and sampler draws.
