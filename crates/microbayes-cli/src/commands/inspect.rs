//! `microbayes inspect`.

use std::path::PathBuf;

use anyhow::Result;
use microbayes_host::{Contents, SnapshotFile};

use crate::flags::Format;

/// Show what a snapshot holds, whether a device or this command saved it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  microbayes inspect unit-17.snap --json")]
pub(crate) struct Args {
    /// A snapshot or a dump of flash that starts with one, or - for standard input
    snapshot: PathBuf,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn main(args: &Args) -> Result<()> {
    match microbayes_host::open(&SnapshotFile::read(&args.snapshot)?)? {
        Contents::Streaming(fit) => args.format.print_report(&fit.report()),
        Contents::Mixture(mixture) => args.format.print(&mixture.report()),
        Contents::Opaque(outline) => args.format.print(&outline),
    }
}
