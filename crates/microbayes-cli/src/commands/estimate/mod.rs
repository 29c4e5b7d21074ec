//! `microbayes estimate`.

use anyhow::{Result, bail};

use super::Status;

/// Estimate a level, a probability or a rate
#[derive(clap::Args)]
#[command(after_help = "Example:\n  microbayes estimate")]
pub(crate) struct Args {}

pub(super) fn main(_args: &Args) -> Result<Status> {
    bail!("this command is not built yet")
}

/// Prints what a snapshot holds, as the command that made it did.
pub(super) fn inspect(_saved: &crate::saved::Saved, _format: crate::flags::Format) -> Result<()> {
    bail!("this command is not built yet")
}

/// Merges snapshots of one layout, saves the result and prints it.
pub(super) fn merge(
    _saved: &[crate::saved::Saved],
    _out: crate::output::OutputFile,
    _format: crate::flags::Format,
) -> Result<()> {
    bail!("this command is not built yet")
}
