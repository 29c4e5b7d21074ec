//! `microbayes mixture`: fit a machine's operating states, and a threshold for anomalies.

pub(crate) mod figure;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use microbayes_em::Em;
use microbayes_em::mixture::{Covariance, LOWEST_RATE, MAX_COMPONENTS};
use microbayes_host::mixture::{self, Mixture, Search, State};
use microbayes_host::{Observer, Options, Precision, Report};

use crate::flags::parse::{self, named};
use crate::flags::{Format, LogArgs};
use crate::output::{self, OutputFile, Outputs, Progress};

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
    /// The number of states, or auto to choose it from the log
    #[arg(long, value_name = "K|auto", value_parser = Components::parse, default_value = "auto")]
    components: Components,
    /// Let states last from row to row: fit a hidden Markov model
    #[arg(long, conflicts_with = "weights")]
    markov: bool,
    /// Write each row's state: as a device would have it, and given the whole log
    #[arg(long, value_name = "FILE.csv", requires = "markov")]
    states: Option<PathBuf>,
    /// The shape of each state's covariance
    #[arg(long, value_name = "SHAPE", default_value = "full", value_parser = parse::choice([
        (named("full", "Each state has its own"), Covariance::Full),
        (named("diagonal", "Each has variances, and no correlations").alias("diag"), Covariance::Diagonal),
        (named("tied", "All share one"), Covariance::Tied),
        (named("spherical", "Each has one variance, for columns of one unit"), Covariance::Spherical),
    ]))]
    covariance: Covariance,
    /// A column that says how many times each row counts
    #[arg(long, value_name = "COL")]
    weights: Option<String>,
    /// The share of healthy readings that may be called anomalies
    #[arg(long, value_name = "RATE", value_parser = rate)]
    #[arg(default_value_t = mixture::Options::default().false_alarm)]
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
    #[arg(long, default_value = "f64", value_parser = parse::precision())]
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

/// A number of components, or `None` to have it chosen.
#[derive(Clone, Copy)]
struct Components(Option<usize>);

impl Components {
    fn parse(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(count @ 1..=MAX_COMPONENTS) => Ok(Self(Some(count))),
            _ if text == "auto" => Ok(Self(None)),
            _ => Err(format!("it must be auto, or from 1 to {MAX_COMPONENTS}")),
        }
    }
}

fn rate(text: &str) -> Result<f64, String> {
    let rate = text.parse().ok().filter(|rate| (LOWEST_RATE..=0.5).contains(rate));
    rate.ok_or_else(|| format!("it must be from {LOWEST_RATE:e} to 0.5"))
}

pub(crate) fn main(args: &Args) -> Result<()> {
    let (Search { mixture, .. }, save) = fit(args)?;
    output::print_then_save(|| args.format.print(&mixture.report()), save, || mixture.save())
}

/// Fits the model, and then has a `board` follow its filter through the log.
pub(crate) fn replay(args: &Args, board: &mut dyn Observer) -> Result<(Report, Format)> {
    ensure!(args.markov, "only a mixture with --markov follows a log");
    let (search, save) = fit(args)?;
    let options = Options { skip_broken: args.log.skip_broken, ..Options::default() };
    let followed = microbayes_host::fit(
        &search.mixture,
        &options,
        &args.log.input(),
        &mut [board],
        &mut Vec::new(),
    )?;
    save.map(|file| file.replace_with(&search.mixture.save()?)).transpose()?;
    Ok((followed.report(), args.format))
}

/// Fits the model, and writes the files that the flags name. That of `--save` is left to the
/// caller, who writes it last, so that a run that fails leaves the old state.
fn fit(args: &Args) -> Result<(Search, Option<OutputFile>)> {
    if args.save.is_some() {
        Mixture::check_savable(args.columns.len())?;
    }
    let mut outputs = Outputs::beside(&[&args.log.path]);
    let save = outputs.create_if(args.save.as_deref())?;
    let plot = outputs.create_if(args.plot.as_deref())?;
    let states_file = outputs.create_if(args.states.as_deref())?;
    let search = output::telling(|messages| {
        // How many starts the search for the number of components takes is not known beforehand.
        let bar = match args.components {
            Components(None) => Progress::spinner("choosing"),
            Components(Some(_)) => Progress::new("fitting", args.restarts as u64),
        };
        let progress = |is_new_start: bool| bar.advance(is_new_start.into());
        mixture::fit(&args.options(), &args.log.input(), &progress, messages)
    })?;
    let is_wanted = plot.is_some() || states_file.is_some();
    let states = if is_wanted { search.states()?.unwrap_or_default() } else { Vec::new() };
    states_file.map(|file| write_states(file, &states)).transpose()?;
    plot.map(|file| file.replace_with(figure::svg(&search, &states)?.as_bytes())).transpose()?;
    Ok((search, save))
}

fn write_states(file: OutputFile, states: &[State]) -> Result<()> {
    let mut writer = csv::Writer::from_writer(file);
    writer.write_record(["row", "filtered", "path", "probability"])?;
    for (row, State { filtered, path, probability }) in states.iter().enumerate() {
        writer.serialize((row, filtered, path, *probability as f32))?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)?.commit()
}

impl Args {
    pub(crate) fn options(&self) -> mixture::Options {
        mixture::Options {
            columns: self.columns.clone(),
            components: self.components.0,
            markov: self.markov,
            covariance: self.covariance,
            weights: self.weights.clone(),
            false_alarm: self.false_alarm,
            map: self.map,
            seed: self.seed,
            restarts: self.restarts,
            max_iterations: self.max_iterations,
            precision: self.precision,
        }
    }
}
