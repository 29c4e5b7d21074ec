//! A fitted mixture: its report, its snapshot and its Rust.

use anyhow::{Result, ensure};
use microbayes::Real;
use microbayes::markov::MarkovMixture;
use microbayes::mixture::{Score, component_len};
use microbayes::snapshot::{Model, Snapshot};
use microbayes_em::markov::{Filter, MOST_CHOSEN, MarkovFit};
use microbayes_em::mixture::{MixtureFit, Scorer, Threshold, components_of, rounded};
use microbayes_math::packed::MAX_SIZE;
use serde::{Deserialize, Serialize};

use super::markov::{self, Follower};
use super::readings::explain;
use super::{Options, Readings};
use crate::export::rust::{array, item, literal};
use crate::{Learner, Precision, SnapshotFile, snapshot_file};

/// What is known of a fit beside the mixture itself. A device's snapshot has none of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    /// The columns' names, or else their numbers.
    pub columns: Vec<String>,
    /// The rows that were fitted.
    pub rows: Option<u64>,
    /// The rows that lacked a value, or were broken.
    pub skipped: Option<u64>,
    /// The log likelihood of the fit.
    pub ln_likelihood: Option<f64>,
    /// The variational bound on the log evidence, if that chose the number of components.
    pub elbo: Option<f64>,
    /// The Bayesian information criterion of a hidden Markov model. Lower is better.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bic: Option<f64>,
    /// Whether EM had stopped improving.
    pub converged: Option<bool>,
    /// How many iterations it took from the best start.
    pub iterations: Option<usize>,
    /// The share of healthy readings that are expected below the threshold.
    pub false_alarm_rate: Option<f64>,
    /// The share of the log's own rows that are below it.
    pub alarm_share: Option<f64>,
    /// The reasons to doubt the fit.
    pub warnings: Vec<String>,
}

impl Notes {
    pub(super) fn new(
        readings: &Readings,
        fit: &MixtureFit,
        options: &Options,
        threshold: Threshold,
    ) -> Self {
        Self {
            columns: readings.names.clone(),
            rows: Some(readings.weights.len() as u64),
            skipped: Some(readings.skipped),
            ln_likelihood: Some(fit.ln_likelihood),
            elbo: (options.components.is_none() && !options.markov).then_some(fit.bound),
            bic: None,
            converged: Some(fit.converged),
            iterations: Some(fit.trace.len() - 1),
            false_alarm_rate: Some(options.false_alarm),
            alarm_share: Some(threshold.share_of_rows),
            warnings: doubts(fit, threshold),
        }
    }

    pub(super) fn add_markov(&mut self, fit: &MarkovFit, options: &Options) {
        self.bic = Some(fit.bic);
        if options.components.is_none() && fit.states.components.len() == MOST_CHOSEN {
            self.warnings.push(format!(
                "the search stops at {MOST_CHOSEN} states. Readings that drift or are filtered look \
                 like many: give --components for the number that the machine has"
            ));
        }
    }
}

fn doubts(fit: &MixtureFit, threshold: Threshold) -> Vec<String> {
    let mut doubts = Vec::new();
    for (index, support) in fit.support.iter().enumerate() {
        if support.degenerate {
            doubts.push(format!(
                "component {index} rests on only {:.1} of the rows. If they are glitches, take \
                 them out of the log; otherwise use fewer components",
                support.rows
            ));
        } else if support.on_floor {
            doubts.push(format!(
                "in component {index} a column, or a mix of columns, hardly varies. Its width \
                 there comes from the columns' resolution, and not from its rows"
            ));
        }
    }
    if threshold.strays > 0 {
        doubts.push(format!(
            "far from every component, and stretching the nearest: {} of the rows. If they are \
             glitches, take them out of the log or name their value with --missing",
            threshold.strays
        ));
    }
    if !fit.converged {
        let advice = "raise --max-iterations, or use fewer components";
        doubts.push(format!("the fit was still improving when it was stopped: {advice}"));
    }
    doubts
}

/// A mixture's components and threshold, with its notes.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// How it was found.
    #[serde(flatten)]
    pub notes: Notes,
    /// Each component's share of the readings.
    pub weights: Vec<f64>,
    /// Each component's mean.
    pub means: Vec<Vec<f64>>,
    /// Each component's covariance, by rows.
    pub covariances: Vec<Vec<Vec<f64>>>,
    /// The log density below which a reading is an anomaly.
    pub threshold: f64,
    /// In a hidden Markov model, each state's probabilities for the next row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transitions: Option<Vec<Vec<f64>>>,
}

/// A mixture as firmware scores it, with its notes.
pub struct Mixture {
    pub(super) scorer: AnyScorer,
    notes: Notes,
}

pub(super) enum AnyScorer {
    F32(Scoring<f32>),
    F64(Scoring<f64>),
}

pub(super) enum Scoring<T: Real> {
    Alone(Scorer<T>),
    Markov(Box<Filter<T>>),
}

impl<T: Real> Scoring<T> {
    fn open(file: &SnapshotFile) -> Result<Self> {
        Ok(match file.layout().model {
            Model::MIXTURE => Self::Alone(load(file)?),
            _ => Self::Markov(Box::new(file.check(Filter::open(file.bytes()))?)),
        })
    }

    pub(super) fn scorer(&self) -> &Scorer<T> {
        match self {
            Self::Alone(scorer) => scorer,
            Self::Markov(filter) => &filter.config().mixture,
        }
    }

    pub(super) fn filter(&self) -> Option<&Filter<T>> {
        if let Self::Markov(filter) = self { Some(filter) } else { None }
    }

    fn observe_after(&mut self, elapsed: f64, reading: &[f64]) -> Result<Score<f64, Vec<f64>>> {
        let (size, count) = (self.scorer().size(), self.scorer().component_count());
        ensure!(reading.len() == size, "a reading has {size} values, not {}", reading.len());
        let reading: Vec<T> = reading.iter().map(|&value| T::of(value)).collect();
        Ok(match self {
            Self::Alone(scorer) => {
                in_f64(&scorer.score(&reading, &mut vec![T::ZERO; scorer.workspace_len()])?, count)
            }
            Self::Markov(filter) => in_f64(&filter.observe_after(T::of(elapsed), &reading)?, count),
        })
    }

    fn advance(&mut self, elapsed: f64) -> Result<()> {
        let Self::Markov(filter) = self else { return Ok(()) };
        Ok(filter.advance(T::of(elapsed))?)
    }

    fn probabilities(&self) -> Vec<f64> {
        let all = self.filter().into_iter().flat_map(Filter::probabilities).flatten();
        all.take(self.scorer().component_count()).map(T::to_f64).collect()
    }

    fn snapshot(&self) -> Result<Vec<u8>> {
        self.filter()
            .map_or_else(|| snapshot_file::bytes_of(self.scorer()), snapshot_file::bytes_of)
    }

    fn rust_items(&self) -> Vec<String> {
        [rust_items(self.scorer()), self.filter().map(markov::rust_items).unwrap_or_default()]
            .concat()
    }
}

/// A score among `count` components.
fn in_f64<T: Real>(score: &Score<T, impl AsRef<[T]>>, count: usize) -> Score<f64, Vec<f64>> {
    let shares = score.responsibilities.as_ref().iter().take(count);
    Score {
        ln_density: score.ln_density.to_f64(),
        responsibilities: shares.map(|share| share.to_f64()).collect(),
        component: score.component,
        anomalous: score.anomalous,
    }
}

/// Evaluates `$body` with the [`Scoring`] of a [`Mixture`], whatever its float.
macro_rules! with_scoring {
    ($mixture:expr, $scoring:ident => $body:expr) => {
        match &$mixture.scorer {
            AnyScorer::F32($scoring) => $body,
            AnyScorer::F64($scoring) => $body,
        }
    };
}

impl Mixture {
    pub(super) fn new(scorer: Scorer, notes: Notes) -> Self {
        Self { scorer: AnyScorer::F64(Scoring::Alone(scorer)), notes }
    }

    pub(super) fn with_memory(filter: Filter, notes: Notes) -> Self {
        Self { scorer: AnyScorer::F64(Scoring::Markov(Box::new(filter))), notes }
    }

    pub(crate) fn open(file: &SnapshotFile) -> Result<Self> {
        let scorer = match file.precision() {
            Precision::F32 => AnyScorer::F32(Scoring::open(file)?),
            Precision::F64 | Precision::Int => AnyScorer::F64(Scoring::open(file)?),
        };
        let size = usize::from(file.layout().size);
        let columns = (1..=size).map(|number| number.to_string()).collect();
        let notes = file.notes()?.unwrap_or(Notes { columns, ..Notes::default() });
        ensure!(notes.columns.len() == size, "{}: its notes are of another mixture", file.name());
        Ok(Self { scorer, notes })
    }

    /// An error is laid to `source`. A filter starts anew.
    pub(crate) fn round_to_f32(&mut self, source: &str) -> Result<()> {
        let AnyScorer::F64(scoring) = &self.scorer else { return Ok(()) };
        let mixture = explain(source, self.columns(), rounded(scoring.scorer()))?;
        self.scorer = AnyScorer::F32(match scoring.filter() {
            None => Scoring::Alone(mixture),
            Some(filter) => {
                let transitions = markov::cast(&filter.config().transitions);
                Scoring::Markov(Box::new(Filter::start(MarkovMixture { mixture, transitions })?))
            }
        });
        Ok(())
    }

    /// The filter's most probable state at each row; none without a filter.
    pub(super) fn filtered(&self, readings: &Readings) -> Result<Vec<u8>> {
        with_scoring!(self, it => it.filter().map_or(Ok(Vec::new()), |f| markov::filtered(f, readings)))
    }

    pub(super) fn learner(&self) -> Option<Box<dyn Learner>> {
        with_scoring!(self, it => Some(Follower::boxed(it.filter()?, it.rust_items())))
    }

    /// The snapshots of a hidden Markov model's mixture and of its filter, which C keeps apart.
    pub(crate) fn parts(&self) -> Result<Option<[Vec<u8>; 2]>> {
        with_scoring!(self, it => {
            let Some(filter) = it.filter() else { return Ok(None) };
            let alone = microbayes::markov::Filter::new(filter.config().transitions)?;
            Ok(Some([snapshot_file::bytes_of(it.scorer())?, snapshot_file::bytes_of(&alone)?]))
        })
    }

    pub(crate) fn columns(&self) -> &[String] {
        &self.notes.columns
    }

    /// Scores a reading as firmware does. A hidden Markov model's filter takes it, `elapsed` rows
    /// after the last.
    ///
    /// # Errors
    /// For a reading of another length, or one that the float cannot hold.
    pub fn observe_after(&mut self, elapsed: f64, reading: &[f64]) -> Result<Score<f64, Vec<f64>>> {
        match &mut self.scorer {
            AnyScorer::F32(scoring) => scoring.observe_after(elapsed, reading),
            AnyScorer::F64(scoring) => scoring.observe_after(elapsed, reading),
        }
    }

    /// Lets time pass for its filter, if it has one.
    ///
    /// # Errors
    /// For a time that is negative or not finite.
    pub fn advance(&mut self, elapsed: f64) -> Result<()> {
        match &mut self.scorer {
            AnyScorer::F32(scoring) => scoring.advance(elapsed),
            AnyScorer::F64(scoring) => scoring.advance(elapsed),
        }
    }

    /// Each state's probability now; none without a filter.
    pub fn probabilities(&self) -> Vec<f64> {
        with_scoring!(self, it => it.probabilities())
    }

    /// What was found.
    pub fn report(&self) -> Report {
        let (components, threshold, transitions) = with_scoring!(self, it => (
            components_of(it.scorer()),
            it.scorer().threshold().to_f64(),
            it.filter().map(|filter| markov::matrix(&filter.config().transitions)),
        ));
        let rows_of =
            |entries: &[f64]| entries.chunks(self.columns().len()).map(<[f64]>::to_vec).collect();
        Report {
            notes: self.notes.clone(),
            weights: components.iter().map(|part| part.weight).collect(),
            means: components.iter().map(|part| part.mean.as_slice().to_vec()).collect(),
            covariances: components
                .iter()
                .map(|part| rows_of(part.covariance.as_slice()))
                .collect(),
            threshold,
            transitions,
        }
    }

    /// Its snapshot, followed by its notes.
    ///
    /// # Errors
    /// As [`check_savable`](Self::check_savable).
    pub fn save(&self) -> Result<Vec<u8>> {
        Self::check_savable(self.columns().len())?;
        let snapshot = with_scoring!(self, it => it.snapshot())?;
        snapshot_file::with_notes(&snapshot, &self.notes)
    }

    /// Checks, before the work of a fit, that its result can go to firmware.
    ///
    /// # Errors
    /// If it would have too many columns.
    pub fn check_savable(columns: usize) -> Result<()> {
        ensure!(
            columns <= MAX_SIZE,
            "firmware scores at most {MAX_SIZE} columns, so a mixture of {columns} cannot be saved"
        );
        Ok(())
    }

    pub(crate) fn rust_items(&self) -> Result<Vec<String>> {
        Self::check_savable(self.columns().len())?;
        Ok(with_scoring!(self, it => it.rust_items()))
    }
}

fn load<T: Real>(file: &SnapshotFile) -> Result<Scorer<T>> {
    let (size, count) = (usize::from(file.layout().size), usize::from(file.layout().parts));
    let floats = count.saturating_mul(component_len(size));
    ensure!(floats <= file.bytes().len(), "{}: it is too short for its sizes", file.name());
    let mut scorer = file.check(Scorer::new(size, count, vec![T::ZERO; floats], T::ZERO))?;
    file.check(scorer.restore(file.bytes()))?;
    Ok(scorer)
}

fn rust_items<T: Real>(scorer: &Scorer<T>) -> Vec<String> {
    let (size, count) = (scorer.size(), scorer.component_count());
    let component = |(ln_peak, mean, whitening): (T, &[T], &[T])| {
        let (ln_peak, mean, whitening) = (literal(ln_peak), array(mean, 12), array(whitening, 12));
        format!(
            "        Component {{
            ln_peak: {ln_peak},
            mean: {mean},
            whitening: {whitening},
        }},
"
        )
    };
    let components: String = scorer.components().map(component).collect();
    let declaration = format!(
        "static MIXTURE: Mixture<f{}, {size}, {count}> = Mixture::new(\n    [\n{components}    ],\n    {},\n)",
        T::BITS,
        literal(scorer.threshold()),
    );
    vec![
        "use microbayes::mixture::{Component, Mixture};\n".to_owned(),
        item("The components, and the threshold for an anomaly.", &declaration),
    ]
}
