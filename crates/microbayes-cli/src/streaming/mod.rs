//! What the commands that stream a log through an estimator share: flags, files and the figure.

mod figure;
mod predictions;
mod smoothed;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use microbayes_host::input::Input;
use microbayes_host::{
    Fit, Literal, Message, Model, Observer, Options, Precision, Report, SnapshotFile, Start,
    ValidRange,
};

pub(crate) use self::figure::Figure;
use self::predictions::Predictions;
use crate::flags::{Format, Language, LogArgs, parse};
use crate::live::{self, Announcer};
use crate::output::{self, Outputs};

const ESTIMATOR: &str = "The estimator";

/// The flags of every command that runs a firmware estimator.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct StreamArgs {
    /// Use the textbook model of independent readings, and learn every row
    #[arg(long, help_heading = ESTIMATOR)]
    exact: bool,
    /// The float to compute in; f32 gives a device's bits, and int a regression's integer sums
    /// [default: f64, or that of the snapshot]
    #[arg(long, value_parser = parse::precision_or_int(), help_heading = ESTIMATOR)]
    precision: Option<Precision>,
    /// Let old rows fade by this factor at each row; 0.99 remembers about 100 rows, and auto picks
    /// the factor with the best forecasts
    #[arg(long, value_name = "LAMBDA", value_parser = forget, help_heading = ESTIMATOR)]
    forget: Option<Forget>,
    /// Refuse rows in which this column is outside this range; either end may be left out
    #[arg(long, value_name = "COL=LOW..HIGH", value_parser = parse::range)]
    #[arg(help_heading = ESTIMATOR)]
    valid: Vec<ValidRange>,
    /// Save the final state
    #[arg(long, value_name = "SNAPSHOT", help_heading = ESTIMATOR)]
    save: Option<PathBuf>,
    /// Carry on from a saved state, under its settings
    #[arg(long, value_name = "SNAPSHOT", help_heading = ESTIMATOR)]
    resume: Option<PathBuf>,
    /// Start anew, with the posterior of a saved state as the prior
    #[arg(long, value_name = "SNAPSHOT", conflicts_with = "resume", help_heading = ESTIMATOR)]
    prior: Option<PathBuf>,
    /// A snapshot in memory, which stands in for the file of either.
    #[arg(skip)]
    pub(crate) held: Option<SnapshotFile>,
    #[command(flatten)]
    log: LogArgs,
    /// Draw the forecasts, their errors and calibration, and what was learned over time
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    /// Write each row's forecast, made before the row was learned
    #[arg(long, value_name = "FILE.csv")]
    predictions: Option<PathBuf>,
    /// The language of the constants for firmware; the JSON has both
    #[arg(long, value_name = "LANGUAGE", default_value = "rust")]
    constants: Language,
    #[command(flatten)]
    pub(crate) format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Forget {
    Auto,
    Factor(Literal),
}

fn forget(text: &str) -> Result<Forget, &'static str> {
    if text == "auto" { Ok(Forget::Auto) } else { parse::share(text).map(Forget::Factor) }
}

impl StreamArgs {
    /// The snapshot of `--resume`.
    pub(crate) fn resumed(&self) -> Result<Option<SnapshotFile>> {
        self.resume.as_deref().map(|path| self.snapshot(path)).transpose()
    }

    fn snapshot(&self, path: &Path) -> Result<SnapshotFile> {
        self.held.clone().map_or_else(|| SnapshotFile::read(path), Ok)
    }

    /// Fits `model` to the log and writes the files. It prints the report, unless for a `board`.
    pub(crate) fn run(
        &self,
        model: &dyn Model,
        smooth: Option<&Path>,
        board: Option<&mut dyn Observer>,
    ) -> Result<Report> {
        // The files are opened before the work, so that a bad path costs no time. `--save` may name
        // the file of `--resume`, since the new state holds all that the old one did.
        let inputs: Vec<&Path> =
            [&self.log.path].into_iter().chain(&self.prior).map(|p| &**p).collect();
        let mut outputs = Outputs::beside(&inputs);
        let save = outputs.create_if(self.save.as_deref())?;
        outputs.guard(self.resume.as_slice());
        let mut figure = outputs.create_if(self.plot.as_deref())?.map(|file| (file, Figure::new()));
        let mut predictions = outputs.create_if(self.predictions.as_deref())?.map(Predictions::new);
        let smooth = outputs.create_if(smooth)?;

        let input = self.log.input();
        let options = Options {
            fixed_sizes: board.is_some(),
            shows_gaps: predictions.is_some(),
            ..self.options()?
        };
        let is_for_board = board.is_some();
        let mut announcer = live::is_live(&self.log.path).then(Announcer::new);
        let mut observers: Vec<&mut dyn Observer> = Vec::new();
        observers.extend(announcer.as_mut().map(|announcer| announcer as &mut dyn Observer));
        observers.extend(figure.as_mut().map(|(_, figure)| figure as &mut dyn Observer));
        observers.extend(predictions.as_mut().map(|file| file as &mut dyn Observer));
        observers.extend(board.map(|board| board as &mut dyn Observer));
        let (fit, mut report) =
            output::telling(|messages| self.fit(model, options, &input, &mut observers, messages))?;
        smooth
            .zip(fit.estimator().smoothed()?)
            .map(|(file, states)| smoothed::save(file, &states))
            .transpose()?;
        predictions.map(Predictions::commit).transpose()?;
        figure
            .map(|(file, figure)| file.replace_with(figure.svg(&fit, &report)?.as_bytes()))
            .transpose()?;
        if self.constants == Language::C && !self.format.json {
            let model = &mut report.description;
            if model.prior_rust.take().is_some() && model.prior_c.is_none() {
                output::note(
                    "these settings have no C constants: --save the state, and export that",
                );
            }
        }
        let print = || if is_for_board { Ok(()) } else { self.format.print_report(&report) };
        output::print_then_save(print, save, || fit.save())?;
        Ok(report)
    }

    /// Picks the forgetting if that is asked for, and fits `model` to the `input`.
    pub(crate) fn fit(
        &self,
        model: &dyn Model,
        mut options: Options,
        input: &dyn Input,
        observers: &mut [&mut dyn Observer],
        messages: &mut Vec<Message>,
    ) -> Result<(Fit, Report)> {
        if self.forget == Some(Forget::Auto) {
            ensure!(
                self.resume.is_none(),
                "a resumed run keeps its forgetting: leave --forget out"
            );
            options.forget = Some(microbayes_host::best_forgetting(model, &options, input)?);
        }
        let fit = microbayes_host::fit(model, &options, input, observers, messages)?;
        let mut report = fit.report();
        if let (Some(Forget::Auto), Some(Literal { double, .. })) = (self.forget, options.forget) {
            report.description.fields["forget"] = double.into();
            report
                .description
                .remarks
                .push(format!("The best forecasts come with --forget {double}"));
        }
        Ok((fit, report))
    }

    pub(crate) fn options(&self) -> Result<Options> {
        Ok(Options {
            precision: self.precision,
            forget: match self.forget {
                Some(Forget::Factor(factor)) => Some(factor),
                _ => None,
            },
            start: match (&self.resume, &self.prior) {
                (Some(path), _) => Start::Resume(self.snapshot(path)?),
                (_, Some(path)) => Start::Prior(self.snapshot(path)?),
                _ => Start::Fresh,
            },
            exact: self.exact,
            valid: self.valid.clone(),
            skip_broken: self.log.skip_broken,
            ..Options::default()
        })
    }
}
