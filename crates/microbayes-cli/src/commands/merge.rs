//! `microbayes merge`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use microbayes::snapshot::{Layout, Model};

use super::inspect::is_conjugate;
use super::{Status, estimate, regress};
use crate::flags::Format;
use crate::output::Outputs;
use crate::saved::Saved;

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

pub(super) fn main(args: &Args) -> Result<Status> {
    let out = Outputs::beside(&args.snapshots).create(&args.save)?;
    let mut seen = std::collections::HashSet::new();
    for path in &args.snapshots {
        let is_new = path.canonicalize().map_or(true, |path| seen.insert(path));
        ensure!(is_new, "{} is given twice, so its readings would count twice", path.display());
    }
    let saved = args.snapshots.iter().map(|path| Saved::read(path)).collect::<Result<Vec<_>>>()?;
    let (first, layout) = (saved[0].name(), saved[0].layout());
    // One log may have shown a label that another never did, and their labels are lined up later.
    let kind = |layout: Layout| match layout.model {
        Model::CATEGORICAL => Layout { size: 0, ..layout },
        _ => layout,
    };
    if let Some(odd) = saved.iter().find(|other| kind(other.layout()) != kind(layout)) {
        bail!("{} holds {}, but {first} holds {layout}", odd.name(), odd.layout());
    }
    match layout.model {
        Model::REGRESSION => regress::merge(&saved, out, args.format),
        model if is_conjugate(model) => estimate::merge(&saved, out, args.format),
        model => bail!("{first} holds {model}, which cannot be merged"),
    }?;
    Ok(Status::Done)
}
