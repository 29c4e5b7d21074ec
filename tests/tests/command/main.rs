//! `regress`, `inspect`, `merge`, and what all the commands share, run as a user runs them.
#![cfg(feature = "command")]

mod files;
mod frame;
mod regress;
mod snapshots;
mod support;
mod tracking;
