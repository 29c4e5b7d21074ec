//! `microbayes diagnose`.

mod figure;
pub(crate) mod page;
mod table;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use microbayes_diagnostics::short_list;
use microbayes_host::Literal;
use microbayes_host::diagnosis::Findings;
use microbayes_io::draws::{Draws, Parameter};
use microbayes_io::{Source, excerpt};

use crate::flags::{Format, LayoutArgs, parse};
use crate::output::{self, Outputs, Progress};

/// Check whether a sampler's draws can be trusted
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  microbayes diagnose chain-1.csv chain-2.csv chain-3.csv chain-4.csv --report chains.html")]
pub(crate) struct Args {
    /// CmdStan's CSV files or plain tables: one for each chain, or one with a `chain` column
    #[arg(value_name = "DRAWS", required = true)]
    paths: Vec<PathBuf>,
    /// Exit with status 1 if there is a warning
    #[arg(long)]
    strict: bool,
    /// Write the verdict, the table and plots as one self-contained page
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Draw the trace, density, ranks and autocorrelation of the parameter that mixed worst
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Say how many more draws bring the error of every mean down to this share of its sd
    #[arg(long, value_name = "SHARE", default_value = "0.05", value_parser = parse::positive)]
    mcse: Literal,
    /// Check only this parameter, or all elements of this array; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Leave out this parameter, or all elements of this array; may be repeated
    #[arg(long, value_name = "NAME")]
    exclude: Vec<String>,
    /// Drop this many draws from the start of each chain, besides the warm-up that Stan marks
    #[arg(long, value_name = "DRAWS", default_value_t = 0)]
    warmup: usize,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    layout: LayoutArgs,
}

/// Gives whether the check passed, as it always does without `--strict`.
pub(crate) fn main(args: &Args) -> Result<bool> {
    let mut outputs = Outputs::beside(&args.paths);
    let report = outputs.create_if(args.report.as_deref())?;
    let plot = outputs.create_if(args.plot.as_deref())?;
    let from_input = args.paths.iter().filter(|path| path.as_os_str() == "-").count();
    ensure!(from_input <= 1, "standard input can be read only once");
    let sources = args.paths.iter().map(|path| Source::open(path).map(Progress::of_reading));
    let mut draws = Draws::read(sources.collect::<Result<_, _>>()?, &args.layout.options())?;
    let findings = args.check(&mut draws)?;
    if let Some(file) = plot {
        file.replace_with(worst_figure(&findings, &draws)?.as_bytes())?;
    }
    if let Some(file) = report {
        file.replace_with(page::html(&findings, &draws.parameters)?.as_bytes())?;
    }
    findings.notes.iter().for_each(output::note);
    let printed = args.format.print(&findings);
    findings.warnings.iter().for_each(output::warn);
    // A reader that has left, as `head` does, must not turn a failed check into a pass.
    if args.strict && !findings.warnings.is_empty() {
        return Ok(false);
    }
    printed.map(|()| true)
}

/// The figure of `--plot`.
pub(crate) fn worst_figure(findings: &Findings, draws: &Draws) -> Result<String> {
    let draw = |index| figure::svg(&findings.summary, &draws.parameters, index).transpose();
    let worst = findings.summary.worst_first().into_iter().find_map(draw);
    worst.context("no parameter has finite draws to plot")?
}

impl Args {
    /// Leaves in `draws` what the flags choose, and checks that.
    pub(crate) fn check(&self, draws: &mut Draws) -> Result<Findings> {
        self.choose(&mut draws.parameters)?;
        draws.drop_first(self.warmup);
        let is_left = draws.parameters[0].chains.iter().all(|chain| !chain.is_empty());
        ensure!(is_left, "--warmup {} leaves a chain without draws", self.warmup);
        Ok(Findings::of(draws, self.mcse.get()))
    }

    /// Applies `--only` and `--exclude`.
    fn choose(&self, parameters: &mut Vec<Parameter>) -> Result<()> {
        let covers = |given: &String, parameter: &Parameter| {
            let rest = parameter.name.strip_prefix(given);
            rest.is_some_and(|rest| {
                matches!(rest, "" | ".real" | ".imag") || rest.starts_with(['[', ':'])
            })
        };
        for given in self.only.iter().chain(&self.exclude) {
            let names =
                || parameters.iter().map(|parameter| parameter.name.as_str()).collect::<Vec<_>>();
            ensure!(
                parameters.iter().any(|parameter| covers(given, parameter)),
                "there is no parameter {}. There are: {}",
                excerpt(given.as_bytes()),
                short_list(&names())
            );
        }
        parameters.retain(|parameter| {
            let is_among = |names: &[String]| names.iter().any(|given| covers(given, parameter));
            (self.only.is_empty() || is_among(&self.only)) && !is_among(&self.exclude)
        });
        ensure!(!parameters.is_empty(), "--exclude leaves no parameter to check");
        Ok(())
    }
}
