//! The most probable parameters of any log density.
