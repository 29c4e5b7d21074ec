//! `microbayes predict`.

use std::path::PathBuf;

use anyhow::Result;
use microbayes_host::{Literal, Precision, SnapshotFile, regression};

use crate::flags::LogArgs;
use crate::{live, output};

/// Apply a saved model to a log, and learn nothing from it
///
/// It prints CSV: each data row's number from 0, and the mean, sd and 95% interval of its forecast.
/// The log needs only the model's inputs.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  microbayes predict unit.snap field.csv > calibrated.csv")]
pub(crate) struct Args {
    /// The model, as --save or a device wrote it
    #[arg(value_name = "SNAPSHOT")]
    snapshot: PathBuf,
    /// The inputs of a regression, in order [default: those that the snapshot names]
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    x: Vec<String>,
    /// The highest power of each input, for a device's snapshot
    #[arg(long, value_name = "N")]
    degree: Option<u8>,
    /// The length of the cycle in the first input, for a device's snapshot
    #[arg(long, value_name = "P")]
    period: Option<Literal>,
    /// The harmonics of that cycle, for a device's snapshot
    #[arg(long, value_name = "N", requires = "period")]
    harmonics: Option<u8>,
    /// There is no constant feature, for a device's snapshot
    #[arg(long)]
    no_intercept: bool,
    #[command(flatten)]
    log: LogArgs,
}

pub(crate) fn main(args: &Args) -> Result<()> {
    const BATCH_BYTES: usize = 1 << 16;
    let file = SnapshotFile::read(&args.snapshot)?;
    let Args { degree, period, harmonics, no_intercept, .. } = *args;
    let features = regression::Options {
        x: args.x.clone(),
        degree,
        period,
        harmonics,
        no_intercept,
        ..Default::default()
    };
    let batch = if live::is_live(&args.log.path) { 0 } else { BATCH_BYTES };
    let mut text = String::from("row,mean,sd,lower95,upper95\n");
    let mut digits = zmij::Buffer::new();
    output::telling(|messages| {
        microbayes_host::predict(&file, &features, &args.log.input(), messages, |row, forecast| {
            text += itoa::Buffer::new().format(row.index);
            let numbers =
                forecast.map(|it| [Some(it.mean), it.sd, Some(it.lower95), Some(it.upper95)]);
            for number in numbers.unwrap_or_default() {
                text.push(',');
                text += match (number, file.precision()) {
                    (None, _) => "",
                    (Some(number), Precision::F64 | Precision::Int) => digits.format(number),
                    (Some(number), Precision::F32) => digits.format(number as f32),
                };
            }
            text.push('\n');
            if text.len() > batch { output::print(std::mem::take(&mut text)) } else { Ok(()) }
        })
    })?;
    output::print(text)
}
