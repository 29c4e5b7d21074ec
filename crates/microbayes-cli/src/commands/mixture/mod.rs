//! `microbayes mixture`.

use anyhow::{Result, bail};

use super::Status;

/// Fit a mixture of Gaussians
#[derive(clap::Args)]
#[command(after_help = "Example:\n  microbayes mixture")]
pub(crate) struct Args {}

pub(super) fn main(_args: &Args) -> Result<Status> {
    bail!("this command is not built yet")
}

/// Prints what a snapshot holds, as the command that made it did.
pub(super) fn inspect(_saved: &crate::saved::Saved, _format: crate::flags::Format) -> Result<()> {
    bail!("this command is not built yet")
}
