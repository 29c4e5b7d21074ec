//! The same fit in `f64`, beside one in `f32`.

use microbayes::Real;
use microbayes::regression::{DynamicRegression, View};
use microbayes_io::Row;
use serde::Serialize;

use super::design::Design;
use super::settings::Settings;

/// How far a fit in `f32` is from the same fit in `f64`, on the log's numbers at their full length.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rounding {
    /// The largest difference in a coefficient, in its posterior sds.
    pub coefficient_sds: Option<f64>,
    /// The root mean square of the differences in the one-step forecasts, in predictive sds.
    pub forecast_sds: Option<f64>,
}

impl Rounding {
    /// Whether the difference is a fair part of the uncertainty that the model reports.
    pub(super) fn matters(&self) -> bool {
        [self.coefficient_sds, self.forecast_sds].into_iter().flatten().any(|sds| sds > 0.5)
    }
}

pub(super) struct Twin {
    model: DynamicRegression<f64>,
    features: Vec<f64>,
    squared_sds: f64,
    forecasts: u64,
}

impl Twin {
    pub(super) fn new(settings: &Settings) -> anyhow::Result<Self> {
        Ok(Self {
            model: settings.estimator()?,
            features: vec![0.0; settings.mean.len()],
            squared_sds: 0.0,
            forecasts: 0,
        })
    }

    /// Learns a row that the `f32` estimator accepted, and had this `forecast` for.
    pub(super) fn follow(
        &mut self,
        design: &Design,
        row: &Row,
        forecast: Option<f64>,
    ) -> microbayes::Result<()> {
        // With few readings behind it the scale can be far too small.
        const SETTLED_DOF: f64 = 10.0;
        design.fill(row, &mut self.features)?;
        let reading = row.number(0);
        let surprise = self.model.observe(&self.features, reading)?;
        if let Some((theirs, ours)) = forecast.zip(surprise.filter(|s| s.dof >= SETTLED_DOF)) {
            self.squared_sds += ((theirs - (reading - ours.error)) / ours.scale).powi(2);
            self.forecasts += 1;
        }
        Ok(())
    }

    pub(super) fn is_identified(&self) -> bool {
        self.model.view().posterior().is_ok()
    }

    pub(super) fn distance_to<T: Real>(&self, single: View<'_, T>) -> Rounding {
        let coefficient_sds = || -> microbayes::Result<f64> {
            let size = single.config().features();
            let (mut theirs, mut ours, mut sd) =
                (vec![T::ZERO; size], vec![0.0; size], vec![0.0; size]);
            let double = self.model.view().posterior()?;
            single.posterior()?.mean(&mut theirs)?;
            double.mean(&mut ours)?;
            double.sd(&mut sd)?;
            let distances = (0..size).map(|i| (theirs[i].to_f64() - ours[i]).abs() / sd[i]);
            Ok(distances.fold(0.0, f64::max))
        };
        let forecast_sds = (self.squared_sds / self.forecasts as f64).sqrt();
        Rounding {
            coefficient_sds: coefficient_sds().ok().filter(|sds| sds.is_finite()),
            forecast_sds: forecast_sds.is_finite().then_some(forecast_sds),
        }
    }
}
