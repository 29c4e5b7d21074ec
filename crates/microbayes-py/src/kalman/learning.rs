//! EM and the smoother, on the user's own matrices.

use anyhow::{Result, ensure};
use microbayes::state_space::Transition;
use microbayes::{Size, Supported};
use microbayes_em::Em;
use microbayes_em::state_space::{Log, OwnMatrices};
use pyo3::prelude::*;

use super::filter::transition;
use super::{Sensors, Step, with_room};
use crate::values::{Numbers, padded};
use crate::worker::{self, Interrupt};

/// A log keeps each row's matrices, in at most this many bytes.
const MOST_BYTES: usize = 1 << 30;

/// The number of rows, which is not zero; their readings; and what a control adds to the states in each.
#[derive(FromPyObject)]
pub(crate) struct Rows(usize, Numbers, Option<Numbers>);

impl Rows {
    pub(super) fn each(&self) -> impl Iterator<Item = (&[f64], Option<&[f64]>)> {
        let Self(rows, Numbers(readings), pushes) = self;
        let mut pushes = pushes.as_ref().map(|Numbers(pushes)| pushes.chunks(pushes.len() / rows));
        let readings = readings.chunks(readings.len() / rows);
        readings.map(move |readings| (readings, pushes.as_mut().and_then(Iterator::next)))
    }
}

/// Each state's mean and sd at the start, the step, and the sensors.
#[derive(FromPyObject)]
pub(crate) struct Model((Numbers, Numbers), Step, Sensors);

impl Model {
    fn states(&self) -> usize {
        let Self((Numbers(mean), _), ..) = self;
        mean.len()
    }

    fn log<const N: usize>(&self, rows: &Rows) -> Result<Log<N, OwnMatrices<N>>>
    where
        Size<N>: Supported,
    {
        let (Self((mean, sd), step, (seen, noise_sds)), states) = (self, self.states());
        let most = MOST_BYTES / size_of::<Transition<f64, N>>();
        ensure!(rows.0 <= most, "a log of {states} states has at most {most} rows");
        let step = transition::<f64, N>(step, states)?;
        let mut log = Log::own(padded(&mean.0), padded(&sd.0), &noise_sds.0)?;
        for (readings, push) in rows.each() {
            log.advance_by(&push.map_or(step, |push| step.pushed(padded(push))))?;
            for (sensor, (row, &reading)) in seen.0.chunks(states).zip(readings).enumerate() {
                if !reading.is_nan() {
                    log.observe_from(sensor, &padded(row), reading)?;
                }
            }
        }
        let still = step.noise.disturbances().enumerate().filter(|(_, it)| it.0 == 0.0);
        log.held_drifts.extend(still.map(|(drift, _)| drift));
        Ok(log)
    }

    fn fit<const N: usize>(
        &self,
        rows: &Rows,
        held: Vec<usize>,
        interrupt: &Interrupt,
    ) -> Result<Learned>
    where
        Size<N>: Supported,
    {
        let (mut log, states) = (self.log::<N>(rows)?, self.states());
        log.held_sensors = held;
        let fit = log.fit(&Em { progress: Some(&|_| interrupt.check()), ..Em::default() })?;
        let given = transition::<f64, N>(&self.1, states)?.noise;
        let noise = given.scaled(&padded(&fit.parameters.drifts))?;
        let entry = |i: usize, j: usize| -> f64 {
            noise.disturbances().map(|(variance, along)| variance * (along[i] * along[j])).sum()
        };
        let matrix = (0..states * states).map(|at| entry(at / states, at % states)).collect();
        Ok((matrix, Numbers(fit.parameters.sensors), fit.converged))
    }

    fn smooth<const N: usize>(&self, rows: &Rows) -> Result<(Numbers, Numbers)>
    where
        Size<N>: Supported,
    {
        let (log, states) = (self.log::<N>(rows)?, self.states());
        let smoothed = log.smooth(&log.given())?;
        let means = (0..rows.0).flat_map(|row| &smoothed.mean(row)[..states]).copied().collect();
        Ok((means, (0..rows.0).flat_map(|row| &smoothed.sd(row)[..states]).copied().collect()))
    }
}

/// Q by rows, the sd of each sensor's noise, and whether the search had settled.
type Learned = (Numbers, Numbers, bool);

/// The most likely noises, but for those of the sensors that are `held`.
#[pyfunction]
pub(crate) fn kalman_fit(
    py: Python<'_>,
    model: Model,
    rows: Rows,
    held: Vec<usize>,
) -> PyResult<Learned> {
    worker::run(
        py,
        move |interrupt| with_room!(model.states(), N => model.fit::<N>(&rows, held, interrupt)),
    )
}

/// Each row's means and sds, given the whole log.
#[pyfunction]
pub(crate) fn kalman_smooth(
    py: Python<'_>,
    model: Model,
    rows: Rows,
) -> PyResult<(Numbers, Numbers)> {
    worker::run(py, move |_| with_room!(model.states(), N => model.smooth::<N>(&rows)))
}
