//! `microbayes completions`.

use anyhow::Result;

use crate::output;

/// Print a script that lets a shell complete commands and flags
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  microbayes completions bash > ~/.local/share/bash-completion/completions/microbayes")]
pub(crate) struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub(crate) fn main(args: &Args, mut command: clap::Command) -> Result<()> {
    // The generator panics if it cannot write, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "microbayes", &mut script);
    output::print(String::from_utf8(script)?)
}
