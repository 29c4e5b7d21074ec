//! The `microbayes` command: check a model on a log before it goes into firmware.
//!
//! It holds flags, tables and plots, and leaves the statistics to `microbayes-host`. [`Streaming`]
//! is public so that `cargo xtask replay` can take the same flags, and [`embedded`] so that Python can.

mod commands;
pub mod embedded;
mod flags;
mod live;
pub mod output;
mod plot;
mod streaming;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use microbayes_host::{Observer, Report};

use crate::commands::{
    changepoints, completions, diagnose, estimate, export, inspect, merge, mixture, predict,
    regress, track,
};
pub use crate::flags::Format;

/// Bayesian inference for firmware: check a model on a log, and read a device's state back.
#[derive(Parser)]
#[command(
    name = "microbayes",
    version,
    max_term_width = 100,
    after_help = "\
Example:
  microbayes regress bench.csv --y reference --x raw,temperature --plot fit.svg

Exit status: 0 done, 1 a check failed, 2 bad input or usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
enum Command {
    #[command(flatten)]
    Streaming(Streaming),
    Mixture(mixture::Args),
    Diagnose(diagnose::Args),
    Predict(predict::Args),
    Inspect(inspect::Args),
    Merge(merge::Args),
    Export(export::Args),
    Completions(completions::Args),
}

impl Command {
    /// Gives whether any check that it made passed.
    fn run(&self) -> Result<bool> {
        match self {
            Self::Streaming(command) => command.run(None).map(drop),
            Self::Mixture(args) => mixture::main(args),
            Self::Diagnose(args) => return diagnose::main(args),
            Self::Predict(args) => predict::main(args),
            Self::Inspect(args) => inspect::main(args),
            Self::Merge(args) => merge::main(args),
            Self::Export(args) => export::main(args),
            Self::Completions(args) => completions::main(args, Cli::command()),
        }
        .map(|()| true)
    }
}

/// The commands that stream a log through an estimator.
#[derive(clap::Subcommand)]
#[allow(missing_docs, private_interfaces, reason = "the help and the flags are those of `Args`")]
pub enum Streaming {
    Regress(regress::Args),
    Estimate(estimate::Args),
    Track(track::Args),
    Changepoints(changepoints::Args),
}

impl Streaming {
    /// Fits the log and writes the files that the flags name. It prints notes and warnings, and
    /// the report unless it is for a `board`.
    ///
    /// # Errors
    /// For bad input or usage, and those of the observer that records the run for a `board`.
    pub fn run(&self, board: Option<&mut dyn Observer>) -> Result<(Report, Format)> {
        let (stream, model) = self.parts()?;
        let smooth = match self {
            Self::Regress(regress::Args { motion, .. })
            | Self::Track(track::Args { motion, .. }) => motion.smooth.as_deref(),
            _ => None,
        };
        Ok((stream.run(&*model, smooth, board)?, stream.format))
    }

    fn parts(&self) -> Result<(&streaming::StreamArgs, Box<dyn microbayes_host::Model>)> {
        Ok(match self {
            Self::Regress(args) => (&args.stream, args.model()?),
            Self::Track(args) => (&args.stream, Box::new(args.model())),
            Self::Estimate(args) => (&args.stream, Box::new(args.model())),
            Self::Changepoints(args) => (&args.stream, Box::new(args.model())),
        })
    }
}

/// The commands whose estimator a board can run beside the host.
#[derive(clap::Subcommand)]
#[allow(missing_docs, private_interfaces, clippy::large_enum_variant, reason = "as `Streaming`")]
pub enum Replayed {
    #[command(flatten)]
    Streaming(Streaming),
    Mixture(mixture::Args),
}

impl Replayed {
    /// As [`Streaming::run`].
    ///
    /// # Errors
    /// As that.
    pub fn run(&self, board: &mut dyn Observer) -> Result<(Report, Format)> {
        match self {
            Self::Streaming(command) => command.run(Some(board)),
            Self::Mixture(args) => mixture::replay(args, board),
        }
    }
}

/// Runs the command on the process's arguments.
pub fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::tell("error", format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}
