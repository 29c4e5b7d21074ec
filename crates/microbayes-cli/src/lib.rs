//! The `microbayes` command.

use std::process::ExitCode;

/// Runs the command on the process's arguments.
pub fn main() -> ExitCode {
    ExitCode::from(2)
}
