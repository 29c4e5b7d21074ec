//! The manual is true: its commands run and print what it shows, and its links lead somewhere.
//!
//! Its Rust examples are doc tests, which `build.rs` gathers.
#![cfg(all(unix, feature = "command"))]

mod commands;
mod links;
mod page;
