//! The regression as [`Stepwise`].

use anyhow::{Result, bail};
use microbayes::Real;
use microbayes_math::packed::MAX_SIZE;

use super::features::Features;
use super::learner::{Notes, Regressor, ask, load};
use super::settings::converted;
use crate::form::{Form, either};
use crate::input::Row;
use crate::options::with_float;
use crate::stepwise::{Stepwise, UNWEIGHTED, steps};
use crate::{Forecast, Innovation, Learner, SnapshotFile, Step};

pub(crate) fn open(file: &SnapshotFile, names: &[String]) -> Result<Box<dyn Stepwise>> {
    let saved = Notes::of(file)?.features;
    let features = Features::as_given(saved.as_ref(), names, file.layout().size.into())?;
    let notes = Notes { features: Some(features), ..Notes::default() };
    with_float!(file.precision(), T => {
        Ok(Box::new(Regressor { model: load::<T>(file)?, gate: None, notes }))
    })
}

impl<T: Real> Stepwise for Regressor<T> {
    fn take(&mut self, row: &Row, weight: Option<f64>) -> Result<Step> {
        let Some(weight) = weight else { return self.observe(row) };
        let mut room = [T::ZERO; MAX_SIZE];
        let (features, reading) = (self.features(row, &mut room)?, row.number::<T>(0));
        let Form::Exact(model) = &mut self.model else { bail!(UNWEIGHTED) };
        let surprise = model.observe_weighted(features, reading, T::of(weight))?;
        let innovation = surprise.map(|it| Innovation::student(it.error, it.scale, it.dof));
        Ok(Step { reading: reading.to_f64(), innovation, ..Step::default() })
    }

    fn expect(&self, row: &Row) -> Option<Forecast> {
        self.forecast(row)
    }

    fn advance(&mut self, elapsed: f64) -> Result<()> {
        Ok(either!(&mut self.model, model => model.forget(steps(elapsed)?))?)
    }

    fn restart(&mut self) -> Result<()> {
        Ok(either!(&mut self.model, model => model.restart())?)
    }

    fn settle_now(&mut self) {
        self.settle();
    }

    fn covariance(&self) -> Option<Vec<f64>> {
        let mut entries = vec![T::ZERO; self.model.config().view().features().pow(2)];
        ask(&self.model, |posterior| posterior.covariance(&mut entries)).ok()?;
        Some(converted(&entries))
    }
}
