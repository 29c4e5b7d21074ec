//! `microbayes diagnose`.

use anyhow::{Result, bail};

use super::Status;

/// Check a sampler's draws
#[derive(clap::Args)]
#[command(after_help = "Example:\n  microbayes diagnose")]
pub(crate) struct Args {}

pub(super) fn main(_args: &Args) -> Result<Status> {
    bail!("this command is not built yet")
}
