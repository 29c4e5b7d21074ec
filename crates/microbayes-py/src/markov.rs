//! The hidden Markov filter on the user's own likelihoods, and a fitted mixture one reading at a time.

use std::sync::Mutex;

use anyhow::{Result, ensure};
use microbayes::Real;
use microbayes::markov::{Filter, MAX_STATES, Transitions};
use microbayes_host::{Contents, Precision, bytes_of, mixture};
use pyo3::prelude::*;

use crate::values::{Float, Numbers, OrRaise, Snapshot, locked, padded, padded_matrix};

/// A filter in either float.
trait AnyFilter: Send {
    /// Takes a reading, or lets the time pass if it is missing.
    fn take(&mut self, elapsed: f64, ln_likelihoods: Option<&[f64]>) -> Result<Option<f64>>;
    fn shares(&self) -> Result<Numbers>;
    fn totals(&self) -> Result<(u64, f64)>;
    fn reset(&mut self) -> Result<()>;
    fn bytes(&self) -> Result<Vec<u8>>;
}

impl<T: Real> AnyFilter for Filter<T, MAX_STATES> {
    fn take(&mut self, elapsed: f64, ln_likelihoods: Option<&[f64]>) -> Result<Option<f64>> {
        let states = self.config().states();
        let given = ln_likelihoods.map_or(states, <[f64]>::len);
        ensure!(given == states, "give a log likelihood for each of {states} states, not {given}");
        match ln_likelihoods.filter(|values| !values.iter().any(|value| value.is_nan())) {
            Some(values) => Ok(Some(self.observe_after(T::of(elapsed), padded(values))?.to_f64())),
            None => Ok(self.advance(T::of(elapsed)).map(|()| None)?),
        }
    }

    fn shares(&self) -> Result<Numbers> {
        Ok(self.probabilities()?.into_iter().take(self.config().states()).collect())
    }

    fn totals(&self) -> Result<(u64, f64)> {
        Ok((self.count(), self.ln_evidence()?.to_f64()))
    }

    fn reset(&mut self) -> Result<()> {
        Ok(self.restart()?)
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        bytes_of(self)
    }
}

fn unstarted<T: Real>(
    matrix: &[f64],
    dwell_times: Option<&[f64]>,
    start: Option<&[f64]>,
) -> Result<Vec<u8>> {
    let states = matrix.len().isqrt();
    ensure!(states <= MAX_STATES, "a filter has at most {MAX_STATES} states, not {states}");
    let matrix = padded_matrix::<T, MAX_STATES>(matrix, states);
    let transitions = match dwell_times {
        Some(times) => Transitions::dwell_times_and_jumps(padded(times), matrix),
        None => Transitions::per_reading(matrix),
    };
    let transitions = start.map_or(transitions, |weights| transitions.starting(padded(weights)));
    bytes_of(&Filter::new(transitions.truncated(states))?)
}

/// The forward filter.
#[pyclass(frozen, module = "microbayes._native")]
pub(crate) struct MarkovFilter(Mutex<Box<dyn AnyFilter>>);

#[pymethods]
impl MarkovFilter {
    #[new]
    fn new(snapshot: Snapshot) -> PyResult<Self> {
        let Snapshot(file) = snapshot;
        Ok(Self(Mutex::new(match file.precision() {
            Precision::F32 => Box::new(Filter::<f32, MAX_STATES>::open(file.bytes()).or_raise()?),
            _ => Box::new(Filter::<f64, MAX_STATES>::open(file.bytes()).or_raise()?),
        })))
    }

    /// The snapshot of a new filter. With dwell times, the square matrix has the weights of the jumps.
    #[staticmethod]
    fn unstarted(
        matrix: Numbers,
        dwell_times: Option<Numbers>,
        start: Option<Numbers>,
        precision: Float,
    ) -> PyResult<Vec<u8>> {
        let make = if precision.0 == Precision::F32 { unstarted::<f32> } else { unstarted::<f64> };
        let [dwell_times, start] = [dwell_times, start].map(|given| given.map(|it| it.0));
        make(&matrix.0, dwell_times.as_deref(), start.as_deref()).or_raise()
    }

    fn observe(&self, elapsed: f64, ln_likelihoods: Option<Numbers>) -> PyResult<Option<f64>> {
        locked(&self.0).take(elapsed, ln_likelihoods.map(|it| it.0).as_deref()).or_raise()
    }

    fn probabilities(&self) -> PyResult<Numbers> {
        locked(&self.0).shares().or_raise()
    }

    /// The count of readings, and the log of their density.
    fn totals(&self) -> PyResult<(u64, f64)> {
        locked(&self.0).totals().or_raise()
    }

    fn restart(&self) -> PyResult<()> {
        locked(&self.0).reset().or_raise()
    }

    fn snapshot(&self) -> PyResult<Vec<u8>> {
        locked(&self.0).bytes().or_raise()
    }
}

/// The log density, the component, whether it is an anomaly, and each component's probability.
type Score = (f64, u8, bool, Numbers);

/// A mixture, with its filter if it is a hidden Markov model.
#[pyclass(frozen, module = "microbayes._native")]
pub(crate) struct Mixture(Mutex<Box<mixture::Mixture>>);

#[pymethods]
impl Mixture {
    #[new]
    fn new(snapshot: Snapshot) -> PyResult<Self> {
        match microbayes_host::open(&snapshot.0).or_raise()? {
            Contents::Mixture(mixture) => Ok(Self(Mutex::new(mixture))),
            _ => Err("the snapshot holds no mixture").or_raise(),
        }
    }

    /// Scores a reading, or lets the time pass if it is missing.
    fn observe(&self, elapsed: f64, reading: Numbers) -> PyResult<Option<Score>> {
        if reading.0.iter().any(|value| value.is_nan()) {
            return self.advance(elapsed).map(|()| None);
        }
        let it = locked(&self.0).observe_after(elapsed, &reading.0).or_raise()?;
        Ok(Some((it.ln_density, it.component, it.anomalous, Numbers(it.responsibilities))))
    }

    fn advance(&self, elapsed: f64) -> PyResult<()> {
        locked(&self.0).advance(elapsed).or_raise()
    }

    fn probabilities(&self) -> Numbers {
        Numbers(locked(&self.0).probabilities())
    }

    fn snapshot(&self) -> PyResult<Vec<u8>> {
        locked(&self.0).save().or_raise()
    }
}
