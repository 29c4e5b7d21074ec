//! `microbayes completions`.

use anyhow::Result;
use clap::CommandFactory;

use super::Status;
use crate::{Cli, output};

/// Print a script that lets a shell complete commands and flags
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  microbayes completions bash > ~/.local/share/bash-completion/completions/microbayes")]
pub(crate) struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub(super) fn main(args: &Args) -> Result<Status> {
    // The generator panics if it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "microbayes", &mut script);
    output::print(String::from_utf8(script)?)?;
    Ok(Status::Done)
}
