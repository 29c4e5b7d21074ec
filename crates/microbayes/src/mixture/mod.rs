//! Scoring readings under a Gaussian mixture.
