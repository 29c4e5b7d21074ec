//! `cargo xtask replay`, whose flags are those of the command that it runs.

use std::ffi::OsString;
use std::fmt;

use anyhow::{Result, anyhow};
use clap::Parser;
use microbayes_cli::Replayed;
use microbayes_cli::output::Show;
use microbayes_host::Report;
use runner::Board;
use runner::replay::Replay;

#[derive(Parser)]
#[command(bin_name = "cargo xtask replay --command", disable_help_subcommand = true)]
struct Flags {
    /// The board to run on, beside the host
    #[arg(long, global = true, default_value = "cortex-m4f")]
    board: Board,
    /// The streaming command of microbayes to run, and whose flags to take
    #[arg(long = "command", id = "name", global = true, default_value = "regress")]
    _name: String,
    #[command(subcommand)]
    command: Replayed,
}

/// What the command found, and how the board compares.
#[derive(serde::Serialize)]
struct Outcome {
    #[serde(flatten)]
    report: Report,
    #[serde(flatten)]
    replay: Replay,
}

impl Show for Outcome {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Replay { board, values, mismatches, instructions_per_update, worst_update, .. } =
            self.replay;
        self.report.show(f)?;
        writeln!(f, "\nOn {board}, {mismatches} of {values} values differ from the host's.")?;
        writeln!(
            f,
            "An update took {instructions_per_update} instructions, and {worst_update} at most."
        )
    }
}

pub(crate) fn run(words: Vec<OsString>) -> Result<()> {
    // Which flags there are depends on `--command`, so it is put first, as a subcommand.
    let name = words.iter().enumerate().find_map(|(place, word)| match word.to_str()? {
        "--command" => words.get(place + 1).cloned(),
        word => word.strip_prefix("--command=").map(OsString::from),
    });
    let first = ["replay".into(), name.unwrap_or_else(|| "regress".into())];
    let Flags { board, command, .. } = Flags::parse_from(first.into_iter().chain(words));
    let ((report, format), replay) = runner::replay::run(board, |board| command.run(board))?;
    let outcome = Outcome { report, replay };
    format.print(&outcome)?;
    outcome.replay.failure.map_or(Ok(()), |failure| Err(anyhow!(failure)))
}
