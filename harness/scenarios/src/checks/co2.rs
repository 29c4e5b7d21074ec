//! The demo: learn the Mauna Loa log a week at a time, forecasting each reading before it comes.

use microbayes::Real;
use microbayes::prelude::*;

use crate::shared::co2;
use crate::{Outcome, Report};

/// Forecasts are scored once the model has seen this many readings.
const SETTLING: u64 = 50;

/// Runs the scenario.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let mut model = co2::model::<T>()?;
    let (mut scored, mut inside, mut squared_errors) = (0, 0, T::ZERO);
    for week in co2::weeks::<T>() {
        report.next_step();
        let Some(ppm) = week.ppm else {
            model.forget(1)?;
            continue;
        };
        if model.count() >= SETTLING {
            let forecast = model.predictive(&week.features)?;
            let (expected, range) = (forecast.location(), forecast.interval(T::of(0.95))?);
            report.floats("forecast", &[expected, range.lower, range.upper]);
            scored += 1;
            inside += u32::from(range.contains(ppm));
            squared_errors += (ppm - expected).squared();
            if scored % 300 == 1 {
                report.note(format_args!(
                    "{}  forecast {expected:.2} ppm, 95% within {:.2} to {:.2}; measured {ppm:.1}",
                    week.date, range.lower, range.upper
                ));
            }
        }
        model.observe(&week.features, ppm)?;
    }
    let trend = model.posterior()?.coefficient(1)?;
    report.note(format_args!(
        "at the end, a rise of {:.2} +- {:.2} ppm a year",
        trend.location(),
        trend.scale()
    ));
    report.floats("coefficients", model.map()?.as_slice());
    report.integer("forecasts", scored);
    report.float("rmse", (squared_errors / T::from_u32(scored)).sqrt());
    report.float("coverage", T::from_u32(inside) / T::from_u32(scored));
    Ok(())
}
