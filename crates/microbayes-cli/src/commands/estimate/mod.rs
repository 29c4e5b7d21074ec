//! `microbayes estimate`: streams a column through the conjugate model that firmware runs.

mod figure;
mod fit;
mod labels;
mod report;
mod stored;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use microbayes::snapshot::Model;

use self::fit::Fit;
pub(super) use self::stored::{
    Notes, estimates, inspect, merge, posterior_as_rust, state_and_noise,
};
use super::Status;
use crate::conjugate::{ModelArgs, dispatch_stream};
use crate::feed::Feed;
use crate::flags::{EstimatorArgs, Format, LogArgs, Start};

/// Estimate a level, a probability or a rate, with error bars
///
/// With no prior the means are those of the log itself, and the intervals for a level are the
/// classical ones.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  microbayes estimate bench.csv --column volts --plot volts.svg
  microbayes estimate tests.csv --column failed --model bernoulli --about 0.01 --worth 10
  microbayes estimate today.csv --resume unit.snap --save unit.snap")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// categorical: every label, in a device's order [default: those in the log, sorted]
    #[arg(long, value_name = "LABEL,...", value_delimiter = ',', help_heading = "The model")]
    #[arg(conflicts_with_all = ["resume", "prior"])]
    categories: Vec<String>,
    #[command(flatten)]
    estimator: EstimatorArgs,
    #[command(flatten)]
    log: LogArgs,
    /// Draw the forecasts, and the parameters over time
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Write each row's forecast, made before the row was learned
    #[arg(long, value_name = "FILE.csv")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub(super) fn main(args: &Args) -> Result<Status> {
    let (plot, predictions) = (args.plot.as_deref(), args.predictions.as_deref());
    let files = args.estimator.files(&args.log, plot, predictions)?;
    let (start, precision) = args.estimator.start()?;
    let saved = match &start {
        Start::Fresh => None,
        Start::Resume(saved) | Start::Prior(saved) => Some(saved),
    };
    let model = args.model.model(saved.map(|saved| (saved, saved.layout().model)))?;
    let has_labels = model == Model::CATEGORICAL;
    ensure!(has_labels || args.categories.is_empty(), "--categories goes with --model categorical");

    let mut notes = saved.map(Notes::of).transpose()?.unwrap_or_default();
    if let Start::Prior(_) = start {
        notes.skipped = 0;
    }
    let columns = args.model.columns(notes.columns.as_ref())?;
    let log = args.log.open(&columns.chosen(model))?;
    notes.columns = Some(columns.named_after(&log));
    let feed = Feed::new(log, args.log.skip_broken);
    let fit = Fit { args, start, notes, feed, files };
    dispatch_stream(model, precision, fit)?.print(args.format)?;
    Ok(Status::Done)
}
