//! The commands, run as a user runs them.
#![cfg(feature = "command")]

mod error_bars;
mod export;
mod files;
mod frame;
mod logs;
mod mixture;
mod predict;
mod regress;
mod snapshots;
mod stored;
mod sums;
mod support;
mod track;
mod tracking;
mod vectors;
mod whole_way;
