//! `microbayes changepoints`: streams a column through the detector that firmware runs.

mod figure;
mod report;
mod scan;
mod segments;
mod stored;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use microbayes::snapshot::Model;

use self::scan::Scan;
use self::stored::{MAX_HYPOTHESES, Notes};
pub(super) use self::stored::{check, inspect};
use super::Status;
use crate::conjugate::{ModelArgs, dispatch_stream};
use crate::feed::Feed;
use crate::flags::{EstimatorArgs, Format, LogArgs, Start};

const DETECTOR: &str = "The detector";

/// Find where a level, its noise, a probability or a rate changes
///
/// The prior of a new segment comes from the first 1,000 rows, unless flags give it. With --prior,
/// the log is taken to start in the segment that the snapshot describes.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  microbayes changepoints flow.csv --column volume --plot flow.svg
  microbayes changepoints faults.csv --column count --model poisson
  microbayes changepoints probe.csv --column ohms --glitch-every 200 --json")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// The readings expected between changes [default: 250]
    #[arg(long, value_name = "N", help_heading = DETECTOR)]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    mean_run: Option<u32>,
    /// Confirm a change at odds of this many to one [default: 200]
    #[arg(long, value_name = "N", help_heading = DETECTOR)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    odds: Option<u32>,
    /// Confirm no change before it has this many readings; closer ones count as one [default: 5]
    #[arg(long, value_name = "N", help_heading = DETECTOR)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    delay: Option<u32>,
    /// Expect one reading in this many to be a glitch, so that a lone spike is not a change
    #[arg(long, value_name = "N", help_heading = DETECTOR)]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    glitch_every: Option<u32>,
    /// How many hypotheses to keep: the K of firmware [default: 16]
    #[arg(long, value_name = "K", help_heading = DETECTOR)]
    #[arg(value_parser = clap::value_parser!(u16).range(3..=MAX_HYPOTHESES as i64))]
    hypotheses: Option<u16>,
    #[command(flatten)]
    estimator: EstimatorArgs,
    #[command(flatten)]
    log: LogArgs,
    /// Draw the readings, the changes and the run length
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Write each row's forecast if no change comes, and the run length after it
    #[arg(long, value_name = "FILE.csv")]
    predictions: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

pub(super) fn main(args: &Args) -> Result<Status> {
    let (plot, predictions) = (args.plot.as_deref(), args.predictions.as_deref());
    let files = args.estimator.files(&args.log, plot, predictions)?;
    let (start, precision) = args.estimator.start()?;
    let (started, mut notes) = match &start {
        Start::Fresh => (None, Notes::default()),
        Start::Resume(saved) => (Some((saved, stored::model_of(saved)?)), Notes::of(saved)?),
        Start::Prior(saved) => {
            let baseline = stored::baseline(saved)?;
            (Some((saved, baseline.model)), Notes { columns: baseline.columns, ..Notes::default() })
        }
    };
    let model = args.model.model(started)?;
    ensure!(
        model != Model::CATEGORICAL,
        "changepoints does not take labels: give a column of 0 and 1 and --model bernoulli"
    );
    let columns = args.model.columns(notes.columns.as_ref())?;
    let log = args.log.open(&columns.chosen(model))?;
    notes.columns = Some(columns.named_after(&log));
    let feed = Feed::new(log, args.log.skip_broken);
    let scan = Scan { args, start, notes, feed, files };
    args.format.print(&dispatch_stream(model, precision, scan)?)?;
    Ok(Status::Done)
}
