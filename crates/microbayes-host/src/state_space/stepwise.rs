//! A Kalman filter of ready-made parts as [`Stepwise`]. Time passes only when the caller says so.

use anyhow::{Result, ensure};
use microbayes::Real;
use microbayes::distribution::Moments;
use microbayes_math::packed::MAX_SIZE;

use super::design;
use super::filter::Filter;
use super::learner::{Notes, Tracker};
use crate::form::either;
use crate::input::Row;
use crate::options::with_float;
use crate::stepwise::{Stepwise, UNWEIGHTED};
use crate::{Estimate, Forecast, SnapshotFile, Step};

pub(crate) fn open(file: &SnapshotFile) -> Result<Box<dyn Stepwise>> {
    let notes = Notes { last_time: None, ..Notes::of(file)? };
    with_float!(file.precision(), T => {
        Ok(Box::new(Tracker::new(super::load::<T>(file, &notes)?, notes, false)))
    })
}

fn features<T: Real>(row: &Row) -> Vec<T> {
    row.cells.iter().skip(1).map(|cell| cell.get()).collect()
}

impl<T: Real> Stepwise for Tracker<T> {
    fn take(&mut self, row: &Row, weight: Option<f64>) -> Result<Step> {
        ensure!(weight.is_none(), UNWEIGHTED);
        Ok(self.offer(None, &features(row), row.number(0))?)
    }

    fn expect(&self, row: &Row) -> Option<Forecast> {
        let predictive = either!(&self.filter, filter => filter.predict(&features(row)));
        Estimate::of(&predictive.ok()?).as_forecast()
    }

    fn advance(&mut self, elapsed: f64) -> Result<()> {
        Ok(either!(&mut self.filter, filter => filter.advance(T::of(elapsed)))?)
    }

    fn restart(&mut self) -> Result<()> {
        Ok(either!(&mut self.filter, filter => filter.restart())?)
    }

    fn covariance(&self) -> Option<Vec<f64>> {
        let parts = self.filter.config().parts.as_slice();
        let states = design::combinations(self.notes.design.as_ref(), parts);
        let pairs = states.iter().flat_map(|a| states.iter().map(move |b| (a, b)));
        pairs.map(|(a, b)| covariance(&self.filter, a, b)).collect()
    }
}

/// The covariance of two combinations of the states, as widened in the robust form: a quarter of
/// var(a + b) - var(a - b). Each is first scaled to an sd of 1, so that neither swamps the other.
fn covariance<T: Real>(filter: &Filter<T>, a: &[T; MAX_SIZE], b: &[T; MAX_SIZE]) -> Option<f64> {
    let sd = |weights: &[T; MAX_SIZE]| Some(filter.combination(weights).ok()?.sd());
    let (sd_a, sd_b) = (sd(a)?, sd(b)?);
    let variance = |sign: T| {
        Some(sd(&std::array::from_fn(|i| a[i] / sd_a + sign * b[i] / sd_b))?.to_f64().powi(2))
    };
    let correlation = if a == b { 1.0 } else { (variance(T::ONE)? - variance(-T::ONE)?) / 4.0 };
    Some(correlation * (sd_a.to_f64() * sd_b.to_f64()))
}
