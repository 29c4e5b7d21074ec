//! The host library's estimators, one call at a time.

use std::sync::Mutex;

use anyhow::{Result, ensure};
use microbayes::changepoint::segment_model;
use microbayes::snapshot::Model;
use microbayes_host::input::Row;
use microbayes_host::stepwise::{self, Stepwise};
use microbayes_host::text::counted;
use microbayes_host::{Estimate, Innovation, Literal, Precision, SnapshotFile};
use pyo3::prelude::*;

use crate::commands::Outcome;
use crate::forecasts::numbers_of;
use crate::values::{Number, Numbers, OrRaise, Snapshot, locked};

/// What became of one reading.
#[pyclass(frozen, module = "microbayes")]
pub(crate) struct Step {
    innovation: Option<Innovation>,
    /// Whether it was taken for a glitch, and not learned.
    #[pyo3(get)]
    refused: bool,
    /// The first reading and the probability of a change that it confirmed, for a detector.
    #[pyo3(get, name = "_change")]
    change: Option<(u64, f64)>,
}

#[pymethods]
impl Step {
    /// The reading less its forecast; NaN if there was none.
    #[getter]
    fn error(&self) -> f64 {
        self.innovation.map_or(f64::NAN, |it| it.error)
    }

    /// The forecast's sd, or the scale of its Student's t.
    #[getter]
    fn scale(&self) -> f64 {
        self.innovation.map_or(f64::NAN, |it| it.scale)
    }

    /// The log of the density or probability that the forecast gave the reading.
    #[getter]
    fn ln_density(&self) -> f64 {
        self.innovation.map_or(f64::NAN, |it| it.ln_density())
    }

    fn __repr__(&self) -> String {
        let refused = if self.refused { "True" } else { "False" };
        format!("Step(error={:?}, scale={:?}, refused={refused})", self.error(), self.scale())
    }
}

struct Running {
    estimator: Box<dyn Stepwise>,
    /// Kept, so that a call allocates none.
    row: Row,
}

/// An estimator of any kind, size and float.
#[pyclass(frozen, module = "microbayes._native")]
pub(crate) struct Estimator {
    running: Mutex<Running>,
    /// The features that come with each reading.
    #[pyo3(get)]
    inputs: Vec<String>,
    /// Whether a reading may come with its trials, exposure or censoring.
    takes_amount: bool,
    /// The float of a detector's probabilities.
    detects_in: Option<Precision>,
}

impl Estimator {
    fn fill(&self, row: &mut Row, reading: f64, inputs: &[f64]) -> Result<()> {
        let (wanted, given) = (self.inputs.len(), inputs.len());
        ensure!(
            given == wanted || (self.takes_amount && given == 1),
            "a reading comes with {} {:?}, not {given}",
            counted(wanted as u64, "feature"),
            self.inputs
        );
        row.cells.clear();
        row.cells.push(reading.into());
        row.cells.extend(inputs.iter().copied().map(Literal::from));
        Ok(())
    }

    /// Offers the row that `fill` makes, unless a value in it is missing.
    fn offer(
        &self,
        weight: Option<f64>,
        fill: impl FnOnce(&mut Row) -> Result<()>,
    ) -> PyResult<Option<Step>> {
        let Running { estimator, row } = &mut *locked(&self.running);
        fill(row).or_raise()?;
        if row.cells.iter().any(|cell| cell.double.is_nan()) {
            return Ok(None);
        }
        let step = estimator.take(row, weight).or_raise()?;
        let change = self.detects_in.zip(step.returned).map(|(float, [start, bits])| match float {
            Precision::F32 => (start, f32::from_bits(bits as u32).into()),
            _ => (start, f64::from_bits(bits)),
        });
        Ok(Some(Step { innovation: step.innovation, refused: step.is_refused, change }))
    }
}

#[pymethods]
impl Estimator {
    #[new]
    fn new(snapshot: Snapshot, names: Vec<String>) -> PyResult<Self> {
        let Snapshot(file) = snapshot;
        let estimator = stepwise::open(&file, &names).or_raise()?;
        let segment = segment_model(file.bytes()).ok();
        let amounts = [Model::BERNOULLI, Model::POISSON, Model::EXPONENTIAL];
        Ok(Self {
            inputs: estimator.input_names(),
            takes_amount: amounts.contains(&segment.unwrap_or(file.layout().model)),
            detects_in: segment.map(|_| file.precision()),
            running: Mutex::new(Running { estimator, row: Row::default() }),
        })
    }

    fn observe(
        &self,
        reading: Number,
        inputs: Numbers,
        weight: Option<f64>,
    ) -> PyResult<Option<Step>> {
        self.offer(weight, |row| self.fill(row, reading.0, &inputs.0))
    }

    fn observe_vector(&self, entries: Numbers, weight: Option<f64>) -> PyResult<Option<Step>> {
        self.offer(weight, |row| {
            row.cells = entries.0.into_iter().map(Literal::from).collect();
            Ok(())
        })
    }

    fn observe_label(&self, label: String, weight: Option<f64>) -> PyResult<Option<Step>> {
        self.offer(weight, |row| {
            row.label = label;
            self.fill(row, 0.0, &[])
        })
    }

    fn forecast(&self, inputs: Numbers) -> PyResult<[f64; 4]> {
        let Running { estimator, row } = &mut *locked(&self.running);
        self.fill(row, 0.0, &inputs.0).or_raise()?;
        Ok(numbers_of(estimator.expect(row)))
    }

    fn advance(&self, elapsed: f64) -> PyResult<()> {
        locked(&self.running).estimator.advance(elapsed).or_raise()
    }

    fn restart(&self) -> PyResult<()> {
        locked(&self.running).estimator.restart().or_raise()
    }

    fn settle(&self) {
        locked(&self.running).estimator.settle_now();
    }

    /// It merges into a copy, so that a refusal changes nothing.
    fn merge(&self, other: Snapshot) -> PyResult<Outcome> {
        let (estimator, mut messages) = (&mut locked(&self.running).estimator, Vec::new());
        let merged = estimator.save().and_then(|bytes| {
            let mut copy = stepwise::open(&SnapshotFile::new("the estimator", &bytes)?, &[])?;
            copy.merge(&other.0, &mut messages).map(|()| copy)
        });
        *estimator = merged.or_raise()?;
        Ok(Outcome::default().telling(messages))
    }

    fn count(&self) -> u64 {
        locked(&self.running).estimator.count()
    }

    /// Each parameter's name, and its mean, sd and interval.
    fn estimates(&self) -> Vec<(String, [Option<f64>; 4])> {
        let row = |it: Estimate| (it.name, [it.mean, it.sd, it.lower95, it.upper95]);
        locked(&self.running).estimator.estimates().into_iter().map(row).collect()
    }

    fn covariance(&self) -> Option<Numbers> {
        locked(&self.running).estimator.covariance().map(Numbers)
    }

    fn ln_evidence(&self) -> Option<f64> {
        locked(&self.running).estimator.describe().ln_evidence
    }

    fn indicators(&self) -> Vec<(&'static str, f64)> {
        locked(&self.running).estimator.figures()
    }

    fn snapshot(&self) -> PyResult<Vec<u8>> {
        locked(&self.running).estimator.save().or_raise()
    }
}
