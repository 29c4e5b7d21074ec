//! `microbayes export`.

use anyhow::{Result, bail};

use super::Status;

/// Print a snapshot as source code for firmware
#[derive(clap::Args)]
#[command(after_help = "Example:\n  microbayes export")]
pub(crate) struct Args {}

pub(super) fn main(_args: &Args) -> Result<Status> {
    bail!("this command is not built yet")
}
