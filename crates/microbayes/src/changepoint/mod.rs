//! Online change point detection.
