//! `microbayes merge`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use microbayes_host::SnapshotFile;

use crate::flags::Format;
use crate::output::{self, Outputs};

/// Pool what several devices have learned into one posterior
///
/// The snapshots must be of one model and one prior, which counts once. Estimators that forget
/// cannot be merged.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  microbayes merge unit-*.snap --save fleet.snap")]
pub(crate) struct Args {
    /// The snapshots
    #[arg(required = true, value_name = "SNAPSHOT")]
    snapshots: Vec<PathBuf>,
    /// Where to save the merged state
    #[arg(long, value_name = "OUT")]
    save: PathBuf,
    #[command(flatten)]
    format: Format,
}

pub(crate) fn main(args: &Args) -> Result<()> {
    let out = Outputs::beside(&args.snapshots).create(&args.save)?;
    let mut seen = std::collections::HashSet::new();
    for path in &args.snapshots {
        let is_new = path.canonicalize().map_or(true, |path| seen.insert(path));
        ensure!(is_new, "{} is given twice, so its readings would count twice", path.display());
    }
    let files = args.snapshots.iter().map(|path| SnapshotFile::read(path));
    let files = files.collect::<Result<Vec<_>>>()?;
    // The shell turns `--save unit-*.snap` into the first of them as the output, and the rest.
    let existing = args.save.is_file().then(|| SnapshotFile::read(&args.save).ok()).flatten();
    let merged = output::telling(|messages| microbayes_host::merge(&files, messages))?;
    ensure!(
        existing.is_none_or(|existing| existing.is_merged()),
        "{} holds a state that no merge made, and will not be overwritten: give --save another name",
        args.save.display()
    );
    output::print_then_save(
        || args.format.print_report(&merged.report()),
        Some(out),
        || merged.save(),
    )
}
