//! `microbayes estimate`.

use microbayes_host::conjugate;

use crate::flags::ModelArgs;
use crate::streaming::StreamArgs;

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
    pub(crate) stream: StreamArgs,
}

impl Args {
    pub(crate) fn model(&self) -> conjugate::Options {
        conjugate::Options { categories: self.categories.clone(), ..self.model.options() }
    }
}
