//! `microbayes mixture`: fit a machine's operating states, and a threshold for anomalies.

mod figure;
mod report;
mod rows;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use microbayes::Real;
use microbayes::mixture::component_len;
use microbayes::snapshot::{Model, Snapshot};
use microbayes_em::mixture::{
    Covariance, Data, GaussianMixture, LOWEST_RATE, MAX_COLUMNS, MAX_COMPONENTS, MixtureFit,
    Scorer, VariationalMixture,
};
use microbayes_em::{Em, Objective};
use microbayes_math::packed::MAX_SIZE;

pub(super) use self::report::Notes;
use self::report::Report;
use self::rows::Rows;
pub(super) use self::rows::explain;
use super::Status;
use crate::flags::{Format, LogArgs, Precision};
use crate::output::{self, Outputs, Progress};
use crate::saved::{self, Saved};

/// Find a machine's operating states in a log, and a threshold for readings unlike any of them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    microbayes mixture pump.csv --columns current,vibration --components auto --save pump.snap")]
pub(crate) struct Args {
    #[command(flatten)]
    log: LogArgs,
    /// The columns that make up a reading
    #[arg(long, value_name = "COL,...", value_delimiter = ',', required = true)]
    columns: Vec<String>,
    /// The number of states, or auto to choose it by the variational bound on the evidence
    #[arg(long, value_name = "K|auto", value_parser = Components::parse, default_value = "auto")]
    components: Components,
    /// The shape of each state's covariance
    #[arg(long, value_name = "SHAPE", default_value = "full")]
    covariance: Shape,
    /// A column that says how many times each row counts
    #[arg(long, value_name = "COL")]
    weights: Option<String>,
    /// The share of healthy readings that may be called anomalies
    #[arg(long, value_name = "RATE", value_parser = rate, default_value_t = 0.001)]
    false_alarm: f64,
    /// Maximise the posterior under a weak prior, not the likelihood: steadier on few rows
    #[arg(long, help_heading = SEARCH)]
    map: bool,
    /// The same seed gives the same fit
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = SEARCH)]
    seed: u64,
    /// The number of starts to try
    #[arg(long, value_name = "N", default_value_t = Em::default().restarts, help_heading = SEARCH)]
    restarts: usize,
    /// The most iterations from one start
    #[arg(long, value_name = "N", help_heading = SEARCH)]
    #[arg(default_value_t = Em::default().max_iterations)]
    max_iterations: usize,
    /// The float of the mixture that is saved and shown; the fit is always in f64
    #[arg(long, default_value = "f64")]
    precision: Precision,
    /// Save the mixture, for `export` or for firmware to restore
    #[arg(long, value_name = "SNAPSHOT")]
    save: Option<PathBuf>,
    /// Draw the states, each row's density and the bound
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

const SEARCH: &str = "The search";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Components {
    Auto,
    Exactly(usize),
}

impl Components {
    fn parse(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(count @ 1..=MAX_COMPONENTS) => Ok(Self::Exactly(count)),
            _ if text == "auto" => Ok(Self::Auto),
            _ => Err(format!("it must be auto, or from 1 to {MAX_COMPONENTS}")),
        }
    }
}

fn rate(text: &str) -> Result<f64, String> {
    let rate = text.parse().ok().filter(|rate| (LOWEST_RATE..=0.5).contains(rate));
    rate.ok_or_else(|| format!("it must be from {LOWEST_RATE:e} to 0.5"))
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// Each state has its own
    Full,
    /// Each has its own variances, and no correlations
    #[value(alias = "diag")]
    Diagonal,
    /// All share one
    Tied,
    /// Each has one variance, for columns that share a unit
    Spherical,
}

impl From<Shape> for Covariance {
    fn from(shape: Shape) -> Self {
        match shape {
            Shape::Full => Self::Full,
            Shape::Diagonal => Self::Diagonal,
            Shape::Tied => Self::Tied,
            Shape::Spherical => Self::Spherical,
        }
    }
}

pub(super) fn main(args: &Args) -> Result<Status> {
    args.check()?;
    let mut outputs = Outputs::beside(&[&args.log.path]);
    let save = outputs.create_if(args.save.as_deref())?;
    let plot = outputs.create_if(args.plot.as_deref())?;

    let rows = Rows::read(&args.log, &args.columns, args.weights.as_deref())?;
    let data = rows.explain(Data::weighted(&rows.values, rows.names.len(), &rows.weights))?;
    let fit = rows.explain(args.fit(&data))?;
    let threshold = rows.explain(fit.threshold(&data, args.false_alarm))?;
    let notes = Notes::new(&rows, &fit, args, threshold);
    let scorer = rows.explain(fit.scorer(threshold.ln_density))?;
    let (report, snapshot) = match args.precision {
        Precision::F64 => describe(&scorer, notes),
        Precision::F32 => describe(&rows.explain(fit.scorer::<f32>(threshold.ln_density))?, notes),
    };
    if let Some(file) = plot {
        figure::save(file, &rows, &fit, &scorer)?;
    }
    // The state is saved last, so that a run that fails leaves the old one.
    if let Some(file) = save {
        saved::save(file, &snapshot?, &report.notes)?;
    }
    report.warnings().iter().for_each(output::warn);
    args.format.print(&report)?;
    Ok(Status::Done)
}

impl Args {
    fn check(&self) -> Result<()> {
        ensure!(self.restarts > 0, "--restarts must be at least 1");
        let columns = self.columns.len();
        ensure!(
            columns <= MAX_COLUMNS,
            "a mixture has at most {MAX_COLUMNS} columns, not {columns}"
        );
        ensure!(
            columns <= MAX_SIZE || self.save.is_none(),
            "firmware scores at most {MAX_SIZE} columns, so a mixture of {columns} cannot be saved"
        );
        ensure!(
            self.components != Components::Auto || (self.covariance == Shape::Full && !self.map),
            "--components auto fits a Bayesian mixture with full covariances: give a number of \
             components to use --covariance or --map"
        );
        Ok(())
    }

    fn fit(&self, data: &Data) -> microbayes_em::Result<MixtureFit> {
        // How many starts the search for the number of components takes is not known beforehand.
        let bar = match self.components {
            Components::Auto => Progress::spinner("choosing"),
            Components::Exactly(_) => Progress::new("fitting", self.restarts as u64),
        };
        let em = Em {
            objective: if self.map { Objective::Map } else { Objective::MaximumLikelihood },
            restarts: self.restarts,
            max_iterations: self.max_iterations,
            seed: self.seed,
            progress: Some(&|at| bar.advance((at.iteration == 0).into())),
            ..Em::default()
        };
        match self.components {
            Components::Auto => VariationalMixture::new(data, MAX_COMPONENTS)?.choose(&em),
            Components::Exactly(count) => {
                GaussianMixture::new(data, count, self.covariance.into())?.fit(&em)
            }
        }
    }
}

/// The report on a mixture, and its snapshot if it can have one.
fn describe<T: Real>(scorer: &Scorer<T>, notes: Notes) -> (Report, Result<Vec<u8>>) {
    (Report::new(scorer, notes), saved::bytes_of(scorer))
}

/// The mixture in a snapshot whose float is `T`.
pub(super) fn load<T: Real>(saved: &Saved) -> Result<Scorer<T>> {
    saved.fields(Model::MIXTURE)?;
    let (size, count) = (usize::from(saved.layout().size), usize::from(saved.layout().parts));
    let floats = count.saturating_mul(component_len(size));
    ensure!(floats <= saved.bytes().len(), "{}: it is too short for its sizes", saved.name());
    let mut scorer = saved.check(Scorer::new(size, count, vec![T::ZERO; floats], T::ZERO))?;
    saved.check(scorer.restore(saved.bytes()))?;
    Ok(scorer)
}

/// Prints what a snapshot holds, as the command that made it did.
pub(super) fn inspect(saved: &Saved, format: Format) -> Result<()> {
    let notes = Notes::of(saved)?;
    format.print(&match saved.precision() {
        Precision::F64 => Report::new(&load::<f64>(saved)?, notes),
        Precision::F32 => Report::new(&load::<f32>(saved)?, notes),
    })
}
