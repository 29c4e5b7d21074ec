//! The commands, on a [`Table`] and with their flags as keywords.

use std::io::Cursor;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use microbayes::snapshot::Model;
use microbayes_cli::embedded::{self, Stream};
use microbayes_cli::output::Show;
use microbayes_host::state_space::Smoothed;
use microbayes_host::{Contents, Fit, Message, Report, SnapshotFile};
use microbayes_io::draws::{Draws, Parameter, Transitions};
use microbayes_io::{Options, Source};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use serde::Serialize;

use crate::forecasts::{Columns, FORECAST, OneStep, numbers_of};
use crate::table::Table;
use crate::values::{Numbers, OrRaise, Snapshot};
use crate::worker;

type Keywords = Vec<(String, Vec<String>)>;

/// All that a command would print and write. Python gets it as a dict.
#[derive(Default, IntoPyObject)]
pub(crate) struct Outcome {
    json: String,
    text: String,
    snapshot: Vec<u8>,
    /// SVG or HTML, if that was asked for.
    figure: Option<String>,
    /// Arrays with an entry for each row.
    arrays: Vec<(String, Numbers)>,
    notes: Vec<String>,
    warnings: Vec<String>,
}

impl Outcome {
    fn of(report: &(impl Serialize + Show)) -> Result<Self> {
        let text = std::fmt::from_fn(|f| report.show(f)).to_string();
        Ok(Self { json: serde_json::to_string(report)?, text, ..Self::default() })
    }

    fn of_fit(fit: &Fit, report: &Report) -> Result<Self> {
        let warnings = Vec::from_iter(report.description.why_unknown.clone());
        Ok(Self { snapshot: fit.save()?, warnings, ..Self::of(report)? })
    }

    pub(crate) fn telling(mut self, messages: Vec<Message>) -> Self {
        for message in messages {
            match message {
                Message::Note(text) => self.notes.push(text),
                Message::Warning(text) => self.warnings.push(text),
            }
        }
        self
    }
}

/// Each keyword of a command: its name, whether it is a switch, and its help.
#[pyfunction]
pub(crate) fn keywords(command: &str) -> PyResult<Vec<(String, bool, String)>> {
    let all = embedded::keywords(command).or_raise()?;
    Ok(all.into_iter().map(|it| (it.name, it.is_switch, it.help)).collect())
}

/// Runs a streaming command. What is `wanted` beside the fit is `plot`, `predictions` or `smooth`.
#[pyfunction]
pub(crate) fn stream(
    py: Python<'_>,
    command: String,
    mut keywords: Keywords,
    table: Table,
    start: Option<Snapshot>,
    wanted: Option<String>,
) -> PyResult<Outcome> {
    let wants = |name: &str| wanted.as_deref() == Some(name);
    let (draws, shows_gaps) = (wants("plot"), wants("predictions"));
    keywords.extend(wants("smooth").then(|| ("smooth".to_owned(), vec!["-".to_owned()])));
    worker::run(py, move |interrupt| {
        let (mut messages, mut rows) = (Vec::new(), OneStep::new(table.rows(), shows_gaps));
        let start = start.map(|start| start.0);
        let stream = Stream { command: &command, keywords: &keywords, start, shows_gaps, draws };
        let (fit, report, figure) =
            table.read(interrupt, |input| stream.run(input, &mut rows, &mut messages))?;
        let smoothed = fit.estimator().smoothed()?.map(|states| columns(table.rows(), &states));
        let arrays = smoothed.unwrap_or(rows.columns).arrays;
        Ok(Outcome { figure, arrays, ..Outcome::of_fit(&fit, &report)? }.telling(messages))
    })
}

/// Each state, and then its sd.
fn columns(length: usize, Smoothed { names, rows, values }: &Smoothed) -> Columns {
    let headings = names.iter().flat_map(|name| [name.clone(), format!("{name}_sd")]);
    let mut columns = Columns::new(length, headings);
    for (&row, values) in rows.iter().zip(values.chunks(2 * names.len())) {
        columns.set(row, 0, values.iter().copied());
    }
    columns
}

/// The columns from which a saved model forecasts.
#[pyfunction]
pub(crate) fn columns_of(snapshot: Snapshot) -> PyResult<Vec<String>> {
    microbayes_host::columns_of(&snapshot.0).or_raise()
}

/// Applies a saved model to each row, under the keywords of `predict`.
#[pyfunction]
pub(crate) fn forecast(
    py: Python<'_>,
    snapshot: Snapshot,
    keywords: Keywords,
    table: Table,
) -> PyResult<Outcome> {
    worker::run(py, move |interrupt| {
        let (features, mut messages) = (embedded::features(&keywords)?, Vec::new());
        let columns = table.read(interrupt, |input| {
            if let Contents::Mixture(mixture) = microbayes_host::open(&snapshot.0)? {
                let names = ["component", "probability", "ln_density", "anomalous"];
                let mut columns = Columns::new(table.rows(), names);
                let scored = mixture.score(&features.x, input, &mut messages, &mut |row, it| {
                    let values =
                        [it.component.into(), it.probability, it.ln_density, it.anomalous.into()];
                    columns.set(row.index, 0, values);
                    Ok(())
                });
                return scored.map(|()| columns);
            }
            let mut columns = Columns::new(table.rows(), FORECAST);
            microbayes_host::predict(&snapshot.0, &features, input, &mut messages, |row, it| {
                columns.set(row.index, 0, numbers_of(it));
                Ok(())
            })?;
            Ok(columns)
        })?;
        Ok(Outcome { arrays: columns.arrays, ..Outcome::default() }.telling(messages))
    })
}

/// Fits a mixture. The arrays are the states of a hidden Markov model.
#[pyfunction]
pub(crate) fn mixture(
    py: Python<'_>,
    keywords: Keywords,
    table: Table,
    draws: bool,
) -> PyResult<Outcome> {
    worker::run(py, move |interrupt| {
        let (options, mut messages) = (embedded::mixture_options(&keywords)?, Vec::new());
        let search = table.read(interrupt, |input| {
            microbayes_host::mixture::fit(&options, input, &|_| interrupt.check(), &mut messages)
        })?;
        let states = search.states()?.unwrap_or_default();
        let mut columns = Columns::new(states.len(), ["filtered", "path", "probability"]);
        for (state, row) in states.iter().zip(0..) {
            columns.set(row, 0, [state.filtered.into(), state.path.into(), state.probability]);
        }
        let is_savable = microbayes_host::mixture::Mixture::check_savable(options.columns.len());
        let outcome = Outcome {
            snapshot: if is_savable.is_ok() { search.mixture.save()? } else { Vec::new() },
            figure: draws.then(|| embedded::mixture_figure(&search, &states)).transpose()?,
            arrays: columns.arrays,
            ..Outcome::of(&search.mixture.report())?
        };
        Ok(outcome.telling(messages))
    })
}

/// Draws as each parameter's chains, with the sampler's own doubts; or as CSV files.
#[derive(FromPyObject)]
pub(crate) enum GivenDraws {
    Arrays(Vec<(String, Vec<Numbers>)>, Vec<String>),
    Files(Vec<String>),
}

impl GivenDraws {
    fn read(self) -> Result<Draws> {
        match self {
            Self::Files(files) => {
                let source = |(text, nth)| Source::new(format!("table {nth}"), Cursor::new(text));
                let options = Options { header: Some(true), ..Options::default() };
                Ok(Draws::read(files.into_iter().zip(1_u32..).map(source).collect(), &options)?)
            }
            Self::Arrays(parameters, doubts) => {
                let mut draws = Draws::default();
                for (name, chains) in parameters {
                    draws.transitions.resize(chains.len(), Transitions::default());
                    let chains = chains.into_iter().map(|chain| chain.0).collect();
                    draws.parameters.push(Parameter { name, chains });
                }
                ensure!(!draws.transitions.is_empty(), "there are no draws");
                draws.warnings = doubts;
                Ok(draws)
            }
        }
    }
}

/// Checks a sampler's draws.
#[pyfunction]
pub(crate) fn diagnose(py: Python<'_>, keywords: Keywords, draws: GivenDraws) -> PyResult<Outcome> {
    worker::run(py, move |_| {
        let (findings, figure) = embedded::diagnose(&keywords, draws.read()?)?;
        let outcome = Outcome::of(&findings)?;
        Ok(Outcome { figure, notes: findings.notes, warnings: findings.warnings, ..outcome })
    })
}

/// What a snapshot holds.
#[pyfunction]
pub(crate) fn inspect(py: Python<'_>, snapshot: Snapshot) -> PyResult<Outcome> {
    worker::run(py, move |_| match microbayes_host::open(&snapshot.0)? {
        Contents::Streaming(fit) => Outcome::of_fit(&fit, &fit.report()),
        Contents::Mixture(it) => Ok(Outcome { snapshot: it.save()?, ..Outcome::of(&it.report())? }),
        Contents::Opaque(outline) => {
            Ok(Outcome { snapshot: snapshot.0.bytes().to_vec(), ..Outcome::of(&outline)? })
        }
    })
}

/// Pools what several estimators have learned.
#[pyfunction]
pub(crate) fn merge(py: Python<'_>, snapshots: Vec<Vec<u8>>) -> PyResult<Outcome> {
    worker::run(py, move |_| {
        let open =
            |(nth, bytes): (_, &Vec<u8>)| SnapshotFile::new(&format!("snapshot {nth}"), bytes);
        let files = snapshots.iter().enumerate().map(open).collect::<Result<Vec<_>>>()?;
        let mut messages = Vec::new();
        let fit = microbayes_host::merge(&files, &mut messages)?;
        Ok(Outcome::of_fit(&fit, &fit.report())?.telling(messages))
    })
}

/// A snapshot as source for firmware, in the outcome's text.
#[pyfunction]
pub(crate) fn export(py: Python<'_>, snapshot: Snapshot, keywords: Keywords) -> PyResult<Outcome> {
    worker::run(py, move |_| {
        let mut messages = Vec::new();
        let text = embedded::export(&keywords, &snapshot.0, &mut messages)?;
        Ok(Outcome { text, ..Outcome::default() }.telling(messages))
    })
}

/// Replaces a file whole, unless it is of another kind.
#[pyfunction]
pub(crate) fn write(py: Python<'_>, path: PathBuf, contents: &[u8]) -> PyResult<()> {
    py.detach(move || embedded::write(&path, contents))
        .map_err(|cause| PyOSError::new_err(format!("{cause:#}")))
}

/// The estimator's own bytes.
#[pyfunction]
pub(crate) fn without_notes(snapshot: Snapshot) -> Vec<u8> {
    let Snapshot(file) = snapshot;
    file.bytes().to_vec()
}

/// What a snapshot's header and notes say. Python gets it as a dict.
#[derive(IntoPyObject)]
pub(crate) struct Outline {
    /// The class that opens it, if any does.
    kind: Option<&'static str>,
    subject: String,
    precision: String,
    missing: Vec<String>,
    time_origin: Option<String>,
}

/// Reads the header and the notes of a snapshot.
#[pyfunction]
pub(crate) fn outline(snapshot: Snapshot) -> PyResult<Outline> {
    let Snapshot(file) = snapshot;
    let kind = match file.layout().model {
        Model::REGRESSION => Some("Regression"),
        Model::NORMAL | Model::NORMAL_MEAN => Some("Normal"),
        Model::NORMAL_VARIANCE => Some("Variance"),
        Model::MULTIVARIATE | Model::MULTIVARIATE_MEAN => Some("Multivariate"),
        Model::BERNOULLI => Some("Bernoulli"),
        Model::POISSON => Some("Poisson"),
        Model::EXPONENTIAL => Some("Exponential"),
        Model::CATEGORICAL => Some("Categorical"),
        Model::CHANGE_POINTS => Some("Detector"),
        Model::KALMAN if crate::kalman::has_own_matrices(&file) => Some("Kalman"),
        Model::KALMAN => Some("Tracker"),
        Model::MARKOV => Some("MarkovFilter"),
        Model::MIXTURE | Model::MARKOV_MIXTURE => Some("Mixture"),
        _ => None,
    };
    let Options { missing, time_origin, .. } = file.reader().or_raise()?;
    let (subject, precision) = (file.layout().to_string(), file.precision().to_string());
    Ok(Outline { kind, subject, precision, missing, time_origin })
}
