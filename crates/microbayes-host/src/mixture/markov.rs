//! A mixture with memory: its fit, the states of a log, and its filter as a [`Learner`].

use anyhow::{Context, Result, ensure};
use microbayes::Real;
use microbayes::markov::Transitions;
use microbayes_em::Em;
use microbayes_em::markov::{Filter, HiddenMarkov, MAX_STATES, MarkovFit, Sequence};

use super::{Mixture, Options, Readings};
use crate::export::rust::{array, item, lines};
use crate::input::{Column, Row};
use crate::{
    Description, Estimate, Estimator, Firmware, Forecast, Learner, Message, Model, Precision,
    Setup, Started, Step, snapshot_file,
};

/// A fitted hidden Markov model, with the sequence that it was fitted to.
pub(super) struct Markov {
    pub(super) sequence: Sequence,
    pub(super) fit: MarkovFit,
}

/// The hidden state at one row of the log, which may be a missing one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct State {
    /// The most probable state given the rows so far, as a device has it.
    pub filtered: u8,
    /// The state on the most probable path through the whole log.
    pub path: u8,
    /// The probability of that state, given the whole log.
    pub probability: f64,
}

impl Markov {
    pub(super) fn new(
        readings: &Readings,
        options: &Options,
        em: &Em,
    ) -> microbayes_em::Result<Self> {
        let size = readings.names.len();
        let mut values = vec![f64::NAN; readings.data_rows() * size];
        for (&index, row) in readings.indices.iter().zip(readings.rows()) {
            values[index as usize * size..][..size].copy_from_slice(row);
        }
        let sequence = Sequence::new(&values, size)?;
        let fit = match options.components {
            None => HiddenMarkov::choose(&sequence, options.covariance, em),
            Some(states) => HiddenMarkov::new(&sequence, states, options.covariance)?.fit(em),
        }?;
        Ok(Self { sequence, fit })
    }

    /// The state at each row, of which `filtered` has the first guess.
    pub(super) fn states(&self, filtered: Vec<u8>) -> Result<Vec<State>> {
        let (path, smoothed) = (self.fit.path(&self.sequence)?, self.fit.smooth(&self.sequence)?);
        let state = |(row, (filtered, path)): (usize, (u8, u8))| State {
            filtered,
            path,
            probability: smoothed[(row, path.into())],
        };
        Ok(filtered.into_iter().zip(path).enumerate().map(state).collect())
    }
}

/// The filter's most probable state at each row.
pub(super) fn filtered<T: Real>(filter: &Filter<T>, readings: &Readings) -> Result<Vec<u8>> {
    let (mut filter, mut present) =
        (filter.clone(), readings.indices.iter().zip(readings.rows()).peekable());
    let state = |row: u64| {
        if let Some((_, values)) = present.next_if(|&(&index, _)| index == row) {
            let reading: Vec<T> = values.iter().map(|&value| T::of(value)).collect();
            return Ok(filter.observe(&reading)?.component);
        }
        filter.advance(T::ONE)?;
        Ok(filter.likeliest()? as u8)
    };
    (0..readings.data_rows() as u64).map(state).collect()
}

/// The transitions from one row to the next, by rows.
pub(super) fn matrix<T: Real>(transitions: &Transitions<T, MAX_STATES>) -> Vec<Vec<f64>> {
    let states = transitions.states();
    let rows = transitions.over(T::ONE).into_iter().flatten().take(states);
    rows.map(|row| row[..states].iter().map(|entry| entry.to_f64()).collect()).collect()
}

pub(super) fn cast<T: Real>(from: &Transitions<f64, MAX_STATES>) -> Transitions<T, MAX_STATES> {
    let matrix = from.matrix().map(|row| row.map(T::of));
    let transitions = if from.has_dwell_times() {
        Transitions::dwell_times_and_jumps(std::array::from_fn(|i| matrix[i][i]), matrix)
    } else {
        Transitions::per_reading(matrix)
    };
    transitions.starting(from.starting_weights().map(T::of)).truncated(from.states())
}

/// The Rust items that follow `MIXTURE`.
pub(super) fn rust_items<T: Real>(filter: &Filter<T>) -> Vec<String> {
    let (transitions, size) = (&filter.config().transitions, filter.config().mixture.size());
    let (states, float) = (transitions.states(), Precision::of::<T>());
    let rows = lines(&transitions.matrix()[..states], 1, 4, |row| array(&row[..states], 4));
    let constructor = if transitions.has_dwell_times() {
        let times: Vec<T> = (0..states).map(|state| transitions.matrix()[state][state]).collect();
        format!("dwell_times_and_jumps({}, [\n{rows}])", array(&times, 0))
    } else {
        format!("per_reading([\n{rows}])")
    };
    let weights = array(&transitions.starting_weights()[..states], 0);
    let model = format!("MarkovMixture<{float}, Mixture<{float}, {size}, {states}>, {states}>");
    vec![
        "use microbayes::markov::{MarkovMixture, Transitions};\n".to_owned(),
        item(
            "How the states follow each other.",
            &format!(
                "const TRANSITIONS: Transitions<{float}, {states}> = Transitions::{constructor}\n.starting({weights})"
            ),
        ),
        item(
            "The hidden Markov model.",
            &format!(
                "static MODEL: {model} =\n    MarkovMixture {{ mixture: MIXTURE, transitions: TRANSITIONS }}"
            ),
        ),
        item(
            "Its filter: `Filter::deferred(&MODEL)`.",
            &format!(
                "type Filter = microbayes::estimator::Online<\n    {model},\n    &'static {model},\n>"
            ),
        ),
    ]
}

/// Streams a log through a fitted model's filter, in the float that the model has.
impl Model for Mixture {
    fn start<'a>(&self, setup: &mut Setup<'a, '_>) -> Result<Started<'a>> {
        let columns: Vec<_> = self.columns().iter().cloned().map(Column::Number).collect();
        let learner = self.learner().context("only a mixture with --markov follows a log")?;
        Ok(Started { table: setup.open(&columns, false)?, learner, reference: None })
    }
}

pub(super) struct Follower<T: Real> {
    filter: Filter<T>,
    /// The Rust items of the model.
    items: Vec<String>,
    /// The place of the last row in the input, and the rows since the one before it.
    last: Option<u64>,
    elapsed: T,
}

impl<T: Real> Follower<T> {
    pub(super) fn boxed(filter: &Filter<T>, items: Vec<String>) -> Box<dyn Learner> {
        Box::new(Self { filter: filter.clone(), items, last: None, elapsed: T::ONE })
    }

    fn reading(&self, row: &Row) -> Vec<T> {
        (0..self.filter.config().mixture.size()).map(|column| row.number(column)).collect()
    }
}

impl<T: Real> Estimator for Follower<T> {
    fn count(&self) -> u64 {
        self.filter.count()
    }

    fn estimates(&self) -> Vec<Estimate> {
        let states = self.filter.config().transitions.states();
        let probabilities = self.filter.probabilities().into_iter().flatten().take(states);
        let estimate = |(state, probability): (usize, T)| Estimate {
            name: format!("state {state}"),
            mean: Some(probability.to_f64()),
            ..Estimate::default()
        };
        probabilities.enumerate().map(estimate).collect()
    }

    fn describe(&self) -> Description {
        let estimates = self.estimates();
        Description {
            subject: microbayes::snapshot::Model::MARKOV_MIXTURE.to_string(),
            column: Some("The log".to_owned()),
            rows: self.count(),
            precision: Precision::of::<T>(),
            noun: "probability at the end",
            fields: serde_json::json!({ "states": estimates }),
            estimates,
            ln_evidence: self.filter.ln_evidence().ok().map(T::to_f64),
            ..Description::default()
        }
    }

    fn snapshot(&self) -> Result<Vec<u8>> {
        snapshot_file::bytes_of(&self.filter)
    }

    fn notes(&self) -> Result<serde_json::Value> {
        Ok(serde_json::json!({}))
    }
}

impl<T: Real> Learner for Follower<T> {
    fn observe(&mut self, row: &Row) -> Result<Step> {
        self.elapsed = self.last.map_or(T::ONE, |last| T::from_u64(row.index - last));
        let score = self.filter.observe_after(self.elapsed, &self.reading(row))?;
        self.last = Some(row.index);
        let returned = Some([score.component.into(), score.ln_density.to_bits()]);
        Ok(Step { reading: row.number::<T>(0).to_f64(), returned, ..Step::default() })
    }

    fn forecast(&self, _: &Row) -> Option<Forecast> {
        None
    }

    fn finish(&mut self, _: &mut Vec<Message>) -> Result<()> {
        ensure!(self.count() > 0, "there is no row to follow");
        Ok(())
    }

    fn firmware(&self) -> Firmware {
        let (float, size) = (Precision::of::<T>(), self.filter.config().mixture.size());
        let source = format!(
            "{items}
            pub type Estimator = Filter;
            pub type Input = ({float}, [{float}; {size}]);
            pub const WORDS: usize = {size} + 1;
            pub fn new() -> Estimator {{ Filter::deferred(&MODEL) }}
            pub fn saved(filter: &mut Estimator) -> &mut impl Snapshot {{ filter }}
            pub fn input([elapsed, reading @ ..]: [u64; WORDS]) -> Input {{
                (Real::from_bits(elapsed), reading.map(Real::from_bits))
            }}
            pub fn observe(filter: &mut Estimator, (elapsed, x): &Input) -> Result<impl Returned + use<>> {{
                filter.observe_after(*elapsed, x)
            }}",
            items = self.items.concat(),
        );
        Firmware { source, state: snapshot_file::state_words(&self.filter) }
    }

    fn firmware_input(&self, row: &Row) -> Result<Vec<u64>> {
        Ok([self.elapsed].into_iter().chain(self.reading(row)).map(T::to_bits).collect())
    }
}
