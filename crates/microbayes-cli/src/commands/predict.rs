//! `microbayes predict`.

use std::path::PathBuf;

use anyhow::Result;
use microbayes_host::mixture::Scored;
use microbayes_host::{Contents, Literal, Precision, SnapshotFile, regression};

use crate::flags::LogArgs;
use crate::{live, output};

/// Apply a saved model to a log, and learn nothing from it
///
/// It prints CSV: each data row's number from 0, and the mean, sd and 95% interval of its forecast.
/// For a mixture it prints the row's component, its probability, the log density, and whether the
/// row is an anomaly. The log needs only the model's inputs.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  microbayes predict unit.snap field.csv > calibrated.csv")]
pub(crate) struct Args {
    /// The model, as --save or a device wrote it
    #[arg(value_name = "SNAPSHOT")]
    snapshot: PathBuf,
    /// The inputs of a regression or a mixture, in order [default: those that the snapshot names]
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
    let (file, input) = (SnapshotFile::read(&args.snapshot)?, args.log.input());
    let mut csv = Csv::new(file.precision(), live::is_live(&args.log.path));
    output::telling(|messages| {
        if let Contents::Mixture(mixture) = microbayes_host::open(&file)? {
            csv.text += "row,component,probability,ln_density,anomalous\n";
            return mixture.score(&args.x, &input, messages, &mut |row, scored| {
                let Scored { component, probability, ln_density, anomalous } = scored;
                csv.whole(row.index).whole(component.into());
                csv.float(Some(probability)).float(Some(ln_density));
                csv.whole(anomalous.into()).end_row()
            });
        }
        csv.text += "row,mean,sd,lower95,upper95\n";
        microbayes_host::predict(&file, &args.features(), &input, messages, |row, forecast| {
            csv.whole(row.index);
            let numbers =
                forecast.map(|it| [Some(it.mean), it.sd, Some(it.lower95), Some(it.upper95)]);
            numbers.unwrap_or_default().into_iter().fold(&mut csv, Csv::float).end_row()
        })
    })?;
    output::print(csv.text)
}

impl Args {
    pub(crate) fn features(&self) -> regression::Options {
        let Self { degree, period, harmonics, no_intercept, .. } = *self;
        let x = self.x.clone();
        regression::Options { x, degree, period, harmonics, no_intercept, ..Default::default() }
    }
}

/// Rows of numbers, which are printed in batches unless the log is live.
struct Csv {
    text: String,
    precision: Precision,
    batch_bytes: usize,
}

impl Csv {
    fn new(precision: Precision, is_live: bool) -> Self {
        Self { text: String::new(), precision, batch_bytes: if is_live { 0 } else { 1 << 16 } }
    }

    fn cell(&mut self, digits: &str) -> &mut Self {
        self.text += digits;
        self.text.push(',');
        self
    }

    fn whole(&mut self, number: u64) -> &mut Self {
        self.cell(itoa::Buffer::new().format(number))
    }

    fn float(&mut self, number: Option<f64>) -> &mut Self {
        let mut digits = zmij::Buffer::new();
        self.cell(match (number, self.precision) {
            (None, _) => "",
            (Some(number), Precision::F64 | Precision::Int) => digits.format(number),
            (Some(number), Precision::F32) => digits.format(number as f32),
        })
    }

    fn end_row(&mut self) -> Result<()> {
        self.text.pop();
        self.text.push('\n');
        if self.text.len() <= self.batch_bytes {
            return Ok(());
        }
        output::print(std::mem::take(&mut self.text))
    }
}
