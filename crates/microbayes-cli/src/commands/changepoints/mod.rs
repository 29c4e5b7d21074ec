//! `microbayes changepoints`.

use anyhow::{Result, bail};

use super::Status;

/// Find where a level changes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  microbayes changepoints")]
pub(crate) struct Args {}

pub(super) fn main(_args: &Args) -> Result<Status> {
    bail!("this command is not built yet")
}

/// Prints what a snapshot holds, as the command that made it did.
pub(super) fn inspect(_saved: &crate::saved::Saved, _format: crate::flags::Format) -> Result<()> {
    bail!("this command is not built yet")
}
