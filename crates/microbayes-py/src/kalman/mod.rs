//! The Kalman filter on the user's own matrices.
//!
//! A transition's size is a constant in the core, so the matrices are padded with states that are zero
//! and stay so. Those change no bit of the others, and are no part of a snapshot.

mod filter;
mod learning;

use std::sync::Mutex;

use microbayes::state_space::{AnyPart, Parts};
use microbayes::{Real, state_space};
use microbayes_host::{Precision, SnapshotFile};
use microbayes_math::packed::MAX_SIZE;
use pyo3::prelude::*;

use self::filter::{AnyFilter, Padded};
pub(crate) use self::learning::{kalman_fit, kalman_smooth};
use crate::values::{Float, Numbers, OrRaise, Snapshot, locked};
use crate::worker;

/// F and Q, each by rows.
type Step = (Numbers, Numbers);
/// The rows of H, and the sd of each sensor's noise.
type Sensors = (Numbers, Numbers);

/// Evaluates `$body` with `$room` as the constant for a number of states. A small room is far quicker.
macro_rules! with_room {
    ($states:expr, $room:ident => $body:expr) => {
        match $states {
            1..=4 => {
                const $room: usize = 4;
                $body
            }
            5..=9 => {
                const $room: usize = 9;
                $body
            }
            10..=32 => {
                const $room: usize = 32;
                $body
            }
            states => Err(anyhow::anyhow!("a filter has from 1 to 32 states, not {states}")),
        }
    };
}

use with_room;

/// Whether a filter's snapshot is of one whose matrices come with each call.
pub(crate) fn has_own_matrices(file: &SnapshotFile) -> bool {
    fn is_own<T: Real>(bytes: &[u8]) -> bool {
        state_space::Kalman::<T, MAX_SIZE, Parts<T, MAX_SIZE>>::open(bytes)
            .is_ok_and(|filter| matches!(filter.config().parts.as_slice(), [AnyPart::Own { .. }]))
    }
    !file.is_robust() && (is_own::<f32>(file.bytes()) || is_own::<f64>(file.bytes()))
}

/// A filter, and the matrices that it uses unless a call gives others.
#[pyclass(frozen, module = "microbayes._native")]
pub(crate) struct Kalman(Mutex<Box<dyn AnyFilter>>);

#[pymethods]
impl Kalman {
    #[new]
    fn new(snapshot: Snapshot, step: Option<Step>, sensors: Option<Sensors>) -> PyResult<Self> {
        let Snapshot(file) = snapshot;
        let opened = with_room!(file.layout().size, N => match file.precision() {
            Precision::F32 => Padded::<f32, N>::open(file.bytes(), step, sensors),
            _ => Padded::<f64, N>::open(file.bytes(), step, sensors),
        });
        Ok(Self(Mutex::new(opened.or_raise()?)))
    }

    /// The snapshot of a new filter, from each state's mean and sd.
    #[staticmethod]
    fn unstarted(mean: Numbers, sd: Numbers, precision: Float) -> PyResult<Vec<u8>> {
        let (Numbers(mean), Numbers(sd)) = (mean, sd);
        with_room!(mean.len(), N => match precision.0 {
            Precision::F32 => Padded::<f32, N>::unstarted(&mean, &sd),
            _ => Padded::<f64, N>::unstarted(&mean, &sd),
        })
        .or_raise()
    }

    fn advance(&self, push: Option<Numbers>, step: Option<Step>) -> PyResult<()> {
        locked(&self.0).advance(push.map(|it| it.0).as_deref(), step).or_raise()
    }

    fn observe(&self, readings: Numbers, sensors: Option<Sensors>) -> PyResult<Numbers> {
        locked(&self.0).observe(&readings.0, sensors).or_raise()
    }

    /// The mean, sd and interval of the sum of each state times its weight, plus any noise.
    fn forecast(&self, weights: Numbers, noise_sd: Option<f64>) -> PyResult<[f64; 4]> {
        locked(&self.0).forecast(&weights.0, noise_sd).or_raise()
    }

    /// The means, and the covariance by rows.
    fn moments(&self) -> PyResult<(Numbers, Numbers)> {
        locked(&self.0).moments().or_raise()
    }

    /// Each state's mean and sd at the start.
    fn start(&self) -> (Numbers, Numbers) {
        locked(&self.0).start()
    }

    /// The count of readings, and the log of their density if it is kept.
    fn totals(&self) -> (u64, Option<f64>) {
        locked(&self.0).totals()
    }

    fn restart(&self) -> PyResult<()> {
        locked(&self.0).restart().or_raise()
    }

    fn snapshot(&self) -> PyResult<Vec<u8>> {
        locked(&self.0).snapshot().or_raise()
    }

    /// Each row's means and sds, from a copy of the filter that goes back to its start.
    fn filter(&self, py: Python<'_>, log: learning::Rows) -> PyResult<(Numbers, Numbers)> {
        let mut filter = locked(&self.0).boxed_clone();
        worker::run(py, move |interrupt| {
            filter.restart()?;
            let (mut means, mut sds) = (Vec::new(), Vec::new());
            for (row, (readings, push)) in log.each().enumerate() {
                interrupt.check();
                let taken =
                    filter.advance(push, None).and_then(|()| filter.observe(readings, None));
                taken.map_err(|cause| cause.context(format!("row {row}")))?;
                filter.append_states(&mut means, &mut sds);
            }
            Ok((Numbers(means), Numbers(sds)))
        })
    }
}
