//! `microbayes inspect`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use microbayes::snapshot::Model;

use super::{Status, changepoints, estimate, mixture, regress};
use crate::flags::Format;
use crate::saved::Saved;

/// Show what a snapshot holds, whether a device or this command saved it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  microbayes inspect unit-17.snap --json")]
pub(crate) struct Args {
    /// A snapshot or a dump of flash that starts with one, or - for standard input
    snapshot: PathBuf,
    #[command(flatten)]
    format: Format,
}

pub(super) fn main(args: &Args) -> Result<Status> {
    let saved = Saved::read(&args.snapshot)?;
    match saved.layout().model {
        Model::REGRESSION => regress::inspect(&saved, args.format),
        model if is_conjugate(model) => estimate::inspect(&saved, args.format),
        Model::CHANGE_POINTS => changepoints::inspect(&saved, args.format),
        Model::MIXTURE => mixture::inspect(&saved, args.format),
        _ => args.format.print(&Outline::of(&saved)?),
    }?;
    Ok(Status::Done)
}

/// Whether `estimate` is the command that knows this model.
pub(super) fn is_conjugate(model: Model) -> bool {
    (Model::NORMAL_MEAN.0..=Model::EXPONENTIAL.0).contains(&model.0)
}

/// All that can be said of a sampler's state, which means nothing without its density.
#[derive(serde::Serialize)]
struct Outline {
    model: String,
    precision: String,
    size: u16,
}

impl Outline {
    fn of(saved: &Saved) -> Result<Self> {
        let layout = saved.layout();
        if layout.model == Model::NOTES {
            bail!("{}: it holds only notes, and no estimator", saved.name());
        }
        let precision = format!("f{}", layout.float_bits);
        Ok(Self { model: layout.model.to_string(), precision, size: layout.size })
    }
}

impl std::fmt::Display for Outline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { model, precision, size } = self;
        writeln!(f, "The snapshot is intact, and holds {model} ({precision}, size {size}).")
    }
}
