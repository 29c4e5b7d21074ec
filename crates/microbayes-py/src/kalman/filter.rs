//! The core's filter in one float, with room for `N` states.

use anyhow::{Context, Result, ensure};
use microbayes::distribution::{Moments, Quantiles};
use microbayes::state_space::{
    AnyPart, Covariance, Kalman, Model, Mover, Part, Parts, Sensor, Transition,
};
use microbayes::{Real, Size, Supported};

use super::{Sensors, Step};
use crate::values::{Numbers, padded, padded_matrix};

/// A filter of any float and room. A call that fails changes nothing.
pub(super) trait AnyFilter: Send {
    fn advance(&mut self, push: Option<&[f64]>, step: Option<Step>) -> Result<()>;
    /// Gives each reading's innovation, which is NaN if it is missing or had no prediction.
    fn observe(&mut self, readings: &[f64], sensors: Option<Sensors>) -> Result<Numbers>;
    fn forecast(&self, weights: &[f64], noise_sd: Option<f64>) -> Result<[f64; 4]>;
    fn moments(&self) -> Result<(Numbers, Numbers)>;
    /// Adds each state's mean and sd, which are NaN while it is flat.
    fn append_states(&self, means: &mut Vec<f64>, sds: &mut Vec<f64>);
    fn start(&self) -> (Numbers, Numbers);
    fn totals(&self) -> (u64, Option<f64>);
    fn restart(&mut self) -> Result<()>;
    fn snapshot(&self) -> Result<Vec<u8>>;
    fn boxed_clone(&self) -> Box<dyn AnyFilter>;
}

#[derive(Clone)]
pub(super) struct Padded<T: Real, const N: usize>
where
    Size<N>: Supported,
{
    filter: Kalman<T, N, Parts<T, N>>,
    states: usize,
    step: Option<Transition<T, N>>,
    sensors: Option<Vec<Sensor<T, N>>>,
}

/// The step of these matrices, which leaves the states after the first `states` at zero.
pub(super) fn transition<T: Real, const N: usize>(
    (matrix, noise): &Step,
    states: usize,
) -> Result<Transition<T, N>> {
    let noise = Covariance::new(&padded_matrix(&noise.0, states))?;
    let step = Transition::new(padded_matrix(&matrix.0, states), noise);
    Ok(step.check().map(|()| step)?)
}

fn sensors_of<T: Real, const N: usize>(
    (rows, sds): Sensors,
    states: usize,
) -> Result<Vec<Sensor<T, N>>> {
    let sensor = |(row, sd)| Ok(Sensor::new(padded(row), T::of(sd))?);
    rows.0.chunks(states).zip(sds.0).map(sensor).collect()
}

/// A step of the whole room, where the filter's own `advance_by` would want every state in use.
struct Whole<'a, T, const N: usize>(&'a Transition<T, N>);

impl<T: Real, const N: usize> Part<T> for Whole<'_, T, N> {
    fn states(&self) -> usize {
        N
    }

    fn advance(&self, _elapsed: T, mover: &mut impl Mover<T>) -> microbayes::Result<()> {
        mover.step(self.0);
        Ok(())
    }
}

impl<T: Real, const N: usize> Padded<T, N>
where
    Size<N>: Supported,
{
    pub(super) fn unstarted(mean: &[f64], sd: &[f64]) -> Result<Vec<u8>> {
        let size = mean.len() as u8;
        let parts = Parts::<T, N>::of(&AnyPart::Own { states: size, features: size })?;
        let model = Model::<T, N, _>::new(parts, T::ONE).starting_at(padded(mean), padded(sd));
        microbayes_host::bytes_of(&Kalman::<T, N, _>::start(model)?)
    }

    pub(super) fn open(
        bytes: &[u8],
        step: Option<Step>,
        sensors: Option<Sensors>,
    ) -> Result<Box<dyn AnyFilter>> {
        let filter = Kalman::<T, N, Parts<T, N>>::open(bytes)?;
        let states = filter.config().parts.states();
        let step = step.map(|step| transition(&step, states)).transpose()?;
        let sensors = sensors.map(|sensors| sensors_of(sensors, states)).transpose()?;
        Ok(Box::new(Self { filter, states, step, sensors }))
    }

    fn in_use(&self, entries: [T; N]) -> impl Iterator<Item = T> {
        entries.into_iter().take(self.states)
    }

    fn vector(&self, entries: &[f64]) -> Result<[T; N]> {
        let (states, given) = (self.states, entries.len());
        ensure!(given == states, "give a number for each of the {states} states, not {given}");
        Ok(padded(entries))
    }
}

impl<T: Real, const N: usize> AnyFilter for Padded<T, N>
where
    Size<N>: Supported,
{
    fn advance(&mut self, push: Option<&[f64]>, step: Option<Step>) -> Result<()> {
        let mut step = match step {
            Some(step) => transition(&step, self.states)?,
            None => {
                self.step.context("give transition and process_noise: a snapshot has neither")?
            }
        };
        if let Some(push) = push {
            step = step.pushed(self.vector(push)?);
            step.check()?;
        }
        Ok(self.filter.change(|_, belief| belief.advance(&Whole(&step), T::ZERO))?)
    }

    fn observe(&mut self, readings: &[f64], sensors: Option<Sensors>) -> Result<Numbers> {
        let given = sensors.map(|sensors| sensors_of(sensors, self.states)).transpose()?;
        let sensors = given.as_ref().or(self.sensors.as_ref());
        let sensors = sensors.context("give sensors and sensor_sd: a snapshot has neither")?;
        let (wanted, given) = (sensors.len(), readings.len());
        ensure!(given == wanted, "give a reading for each of the {wanted} sensors, not {given}");
        let (mut next, mut errors) = (self.filter, vec![f64::NAN; wanted]);
        for ((sensor, &reading), error) in sensors.iter().zip(readings).zip(&mut errors) {
            if !reading.is_nan()
                && let Some(innovation) = next.observe_from(sensor, T::of(reading))?
            {
                *error = innovation.error.to_f64();
            }
        }
        self.filter = next;
        Ok(Numbers(errors))
    }

    fn forecast(&self, weights: &[f64], noise_sd: Option<f64>) -> Result<[f64; 4]> {
        let weights = self.vector(weights)?;
        let normal = match noise_sd {
            Some(sd) => self.filter.predictive_from(&Sensor::new(weights, T::of(sd))?),
            None => self.filter.combination(&weights),
        };
        let known = normal.and_then(|it| Ok((it, it.interval(T::of(0.95))?)));
        Ok(known.map_or([f64::NAN; 4], |(normal, interval)| {
            [normal.mean(), normal.sd(), interval.lower, interval.upper].map(T::to_f64)
        }))
    }

    fn moments(&self) -> Result<(Numbers, Numbers)> {
        let rows = self.filter.covariance()?.into_iter().take(self.states);
        Ok((
            self.in_use(self.filter.mean()?).collect(),
            rows.flat_map(|row| self.in_use(row)).collect(),
        ))
    }

    fn append_states(&self, means: &mut Vec<f64>, sds: &mut Vec<f64>) {
        for state in (0..self.states).map(|index| self.filter.state(index)) {
            means.push(state.map_or(f64::NAN, |it| it.mean().to_f64()));
            sds.push(state.map_or(f64::NAN, |it| it.sd().to_f64()));
        }
    }

    fn start(&self) -> (Numbers, Numbers) {
        let (mean, sd) = self.filter.config().start.unwrap_or(([T::ZERO; N], [T::INFINITY; N]));
        (self.in_use(mean).collect(), self.in_use(sd).collect())
    }

    fn totals(&self) -> (u64, Option<f64>) {
        (self.filter.count(), self.filter.ln_evidence().ok().map(T::to_f64))
    }

    fn restart(&mut self) -> Result<()> {
        Ok(self.filter.restart()?)
    }

    fn snapshot(&self) -> Result<Vec<u8>> {
        microbayes_host::bytes_of(&self.filter)
    }

    fn boxed_clone(&self) -> Box<dyn AnyFilter> {
        Box::new(self.clone())
    }
}
