//! The subcommands. Each module has its `Args`, with its help and an example, and a `main`.

mod changepoints;
mod completions;
mod diagnose;
mod estimate;
mod export;
mod inspect;
mod merge;
mod mixture;
pub mod regress;

use anyhow::Result;

/// How a command ended, if its input was good.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Done,
    CheckFailed,
}

#[derive(clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
pub(crate) enum Command {
    Regress(regress::Args),
    Estimate(estimate::Args),
    Changepoints(changepoints::Args),
    Mixture(mixture::Args),
    Diagnose(diagnose::Args),
    Inspect(inspect::Args),
    Merge(merge::Args),
    Export(export::Args),
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(&self) -> Result<Status> {
        match self {
            Self::Regress(args) => regress::main(args),
            Self::Estimate(args) => estimate::main(args),
            Self::Changepoints(args) => changepoints::main(args),
            Self::Mixture(args) => mixture::main(args),
            Self::Diagnose(args) => diagnose::main(args),
            Self::Inspect(args) => inspect::main(args),
            Self::Merge(args) => merge::main(args),
            Self::Export(args) => export::main(args),
            Self::Completions(args) => completions::main(args),
        }
    }
}
