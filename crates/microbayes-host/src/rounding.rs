//! How far a fit in `f32` is from the same fit in `f64`.

use serde::Serialize;

use crate::input::Row;
use crate::learner::Law;
use crate::{Learner, Step};

/// The distance of a fit in `f32` from one in `f64`, on the log's numbers at their full length.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct RoundingError {
    /// The largest difference in a coefficient or other parameter, in its posterior sds.
    pub coefficient_sds: Option<f64>,
    /// The root mean square of the differences in the one-step forecasts, in predictive sds.
    pub forecast_sds: Option<f64>,
}

impl RoundingError {
    /// Whether the difference is a fair part of the uncertainty that the model reports.
    pub(crate) fn matters(&self) -> bool {
        [self.coefficient_sds, self.forecast_sds].into_iter().flatten().any(|sds| sds > 0.5)
    }
}

/// The estimator in `f64` that runs beside one in `f32`.
pub(crate) struct Reference {
    pub(crate) learner: Box<dyn Learner>,
    squared_sds: f64,
    forecasts: u64,
}

impl Reference {
    pub(crate) fn new(learner: Box<dyn Learner>) -> Self {
        Self { learner, squared_sds: 0.0, forecasts: 0 }
    }

    /// Offers a row of which the `f32` estimator made `single`.
    pub(crate) fn observe(&mut self, row: &Row, single: &Step) -> anyhow::Result<()> {
        /// With few readings behind it, a forecast's scale can be far too small.
        const SETTLED_DOF: f64 = 10.0;
        let double = self.learner.observe(row)?;
        let Some((theirs, ours)) = single.innovation.zip(double.innovation) else { return Ok(()) };
        let difference = (single.reading - theirs.error) - (double.reading - ours.error);
        let squared_sds = (difference / ours.scale).powi(2);
        let is_unsettled = matches!(ours.law, Law::Student { dof } if dof < SETTLED_DOF);
        if !(is_unsettled || single.is_refused || squared_sds.is_nan()) {
            self.squared_sds += squared_sds;
            self.forecasts += 1;
        }
        Ok(())
    }

    pub(crate) fn distance_to(&self, single: &dyn Learner) -> RoundingError {
        let pairs = single.describe().estimates.into_iter().zip(self.learner.describe().estimates);
        let distances =
            pairs.filter_map(|(theirs, ours)| Some((theirs.mean? - ours.mean?).abs() / ours.sd?));
        let forecast_sds = (self.squared_sds / self.forecasts as f64).sqrt();
        RoundingError {
            coefficient_sds: distances.reduce(f64::max).filter(|sds| sds.is_finite()),
            forecast_sds: forecast_sds.is_finite().then_some(forecast_sds),
        }
    }
}
