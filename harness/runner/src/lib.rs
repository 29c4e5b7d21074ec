//! Builds firmware, runs it under QEMU, decodes its defmt frames, and compares it with the host.
#![allow(clippy::missing_errors_doc, reason = "any error ends the task, with its cause")]

mod bad_input;
pub mod bench;
mod board;
pub mod c_library;
pub mod calibration;
pub mod costs;
pub mod cross_check;
pub mod demo;
pub mod embassy;
pub mod firmware;
mod markdown;
pub mod newcomer;
pub mod no_panic;
pub mod process;
pub mod python;
pub mod qemu;
mod record;
pub mod replay;
pub mod setup;
mod sources;
mod sysroot;
mod unpacked;

pub use bad_input::BadInput;
pub use board::{BOARDS, Board};
pub use record::{Measurement, Number, Record, Value};
pub use sources::{Sources, root};
