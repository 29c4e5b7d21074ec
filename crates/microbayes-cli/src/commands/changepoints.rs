//! `microbayes changepoints`.

use microbayes_host::changepoint::{self, MAX_HYPOTHESES};

use crate::flags::ModelArgs;
use crate::streaming::StreamArgs;

const DETECTOR: &str = "The detector";

/// Find where a signal, a probability, a rate or a regression changes
///
/// By default a segment is a level that may slope or wander, in noise that may be correlated, coarse
/// or spiky. With --exact, --noise-sd, --about, --worth or --forget it is a constant in white noise,
/// whose prior comes from the first 1,000 rows unless flags give it. With --prior, the log is taken
/// to start in the segment that the snapshot describes.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  microbayes changepoints flow.csv --column volume --plot flow.svg
  microbayes changepoints faults.csv --column count --model poisson
  microbayes changepoints probe.csv --column reference --x raw --json")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// Find changes in how the reading depends on these columns
    #[arg(long, value_name = "COL,...", value_delimiter = ',', help_heading = DETECTOR)]
    x: Vec<String>,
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
    /// Expect one reading in this many to be a glitch. The default segment needs no such flag
    #[arg(long, value_name = "N", help_heading = DETECTOR)]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    glitch_every: Option<u32>,
    /// How many hypotheses to keep: the K of firmware [default: 16]
    #[arg(long, value_name = "K", help_heading = DETECTOR)]
    #[arg(value_parser = clap::value_parser!(u16).range(3..=MAX_HYPOTHESES as i64))]
    hypotheses: Option<u16>,
    #[command(flatten)]
    pub(crate) stream: StreamArgs,
}

impl Args {
    pub(crate) fn model(&self) -> changepoint::Options {
        changepoint::Options {
            segment: self.model.options(),
            x: self.x.clone(),
            mean_run: self.mean_run,
            odds: self.odds,
            delay: self.delay,
            glitch_every: self.glitch_every,
            hypotheses: self.hypotheses.map(usize::from),
        }
    }
}
