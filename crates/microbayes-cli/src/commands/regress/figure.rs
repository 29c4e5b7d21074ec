//! The plot of a regression: its forecasts, their calibration, and the coefficients over time.

use anyhow::Result;
use microbayes::Real;
use microbayes::distribution::{Moments, Quantiles, StudentT};
use microbayes::regression::DynamicRegression;
use microbayes_diagnostics::Calibration;
use microbayes_math::special::student_quantile;

use super::design::Design;
use super::score::{Score, WARM_UP};
use crate::output::{Forecast, OutputFile};
use crate::plot::{self, Forecasts, Ink, Mark, Panel, Thinned};

/// The coefficients are kept at between half this many moments and this many.
const MOMENTS: usize = 256;
const PANELS_ACROSS: usize = 3;

/// A distribution's centre, sd and 95% interval.
pub(super) fn forecast_of<T: Real>(student: StudentT<T>) -> Option<Forecast> {
    let interval = student.interval(T::of(0.95)).ok()?;
    Some(Forecast {
        mean: student.location().to_f64(),
        sd: student.sd().map(T::to_f64),
        lower95: interval.lower.to_f64(),
        upper95: interval.upper.to_f64(),
    })
}

pub(super) struct Figure {
    file: OutputFile,
    forecasts: Forecasts,
    /// Of all the rows, and of those after the warm-up, whose errors would dwarf the rest.
    errors: [Forecasts; 2],
    /// Some degrees of freedom, and the 97.5% point of Student's t there.
    quantile: (f64, f64),
    moments: Thinned<(u64, Vec<Option<Forecast>>)>,
}

impl Figure {
    pub(super) fn new(file: OutputFile) -> Self {
        let (forecasts, errors) = Default::default();
        Self { file, forecasts, errors, quantile: (0.0, 0.0), moments: Thinned::new(MOMENTS) }
    }

    /// Adds a row, with what was expected of it and the estimator after it. A reading that
    /// the gate refused is NaN: a glitch would flatten the rest of the picture.
    pub(super) fn add<T: Real>(
        &mut self,
        row: u64,
        reading: f64,
        expected: Option<StudentT<T>>,
        model: &DynamicRegression<T>,
    ) {
        let around = |mean: f64, half_width: f64| Forecast {
            mean,
            sd: None,
            lower95: mean - half_width,
            upper95: mean + half_width,
        };
        let expected = expected.map(|student| {
            (
                student.location().to_f64(),
                student.scale().to_f64() * self.quantile(student.dof().to_f64()),
            )
        });
        self.forecasts.push(row, reading, expected.map(|(mean, half)| around(mean, half)));
        if let Some((mean, half_width)) = expected {
            for errors in &mut self.errors[..=usize::from(model.count() > WARM_UP)] {
                errors.push(row, reading - mean, Some(around(0.0, half_width)));
            }
        }

        let model = model.view();
        let coefficient = |index| forecast_of(model.posterior().ok()?.coefficient(index).ok()?);
        self.moments.offer(|| (row, (0..model.config().features()).map(coefficient).collect()));
    }

    /// The 97.5% point, worked out anew only when the change could show in a picture.
    fn quantile(&mut self, dof: f64) -> f64 {
        if (1.0 / dof - 1.0 / self.quantile.0).abs() > 1e-4 {
            self.quantile = (dof, student_quantile(0.975, dof));
        }
        self.quantile.1
    }

    pub(super) fn save(self, design: &Design, file: &str, score: &Score) -> Result<()> {
        let (record, after_rows) = score.judged();
        let errors = &self.errors[usize::from(after_rows > 0)];
        let reading = design.reading_name();
        let mut rows = vec![
            vec![self.forecasts.panel("Forecasts, one step ahead", reading)],
            vec![errors.panel("Errors of those forecasts", "reading - forecast")],
            calibration_panels(&record.calibration),
        ];
        let names = design.feature_names();
        let mut coefficients = names.iter().enumerate().map(|(index, name)| {
            let mut path = Forecasts::default();
            for (row, estimates) in &self.moments.items {
                path.push(*row, f64::NAN, estimates[index]);
            }
            path.estimate_panel(&format!("Coefficient: {name}"))
        });
        for _ in 0..names.len().div_ceil(PANELS_ACROSS) {
            let across = names.len().min(PANELS_ACROSS);
            rows.push((0..across).map(|_| coefficients.next().unwrap_or_default()).collect());
        }
        plot::save(self.file, &plot::title(reading, file), &rows)
    }
}

fn calibration_panels(calibration: &Calibration) -> Vec<Panel> {
    const BINS: u8 = 20;
    let percent = |step: u8| f64::from(step) * 100.0 / f64::from(BINS);
    let held = (0..=100).filter_map(|level| {
        Some((f64::from(level), 100.0 * calibration.coverage(f64::from(level) / 100.0)?))
    });
    let shares = calibration.histogram(BINS.into()).into_iter().zip(0..);
    let bars = shares.map(|(share, bin)| (percent(bin), percent(bin + 1), 100.0 * share));
    vec![
        Panel::new("Calibration", "interval, %", "readings inside, %")
            .with(Mark::Line(vec![(0.0, 0.0), (100.0, 100.0)]), Ink::Guide, "ideal")
            .with(Mark::Line(held.collect()), Ink::Model(0), "found"),
        Panel::new("Where the readings fell", "percentile of the forecast", "readings, %")
            .with(Mark::Bars(bars.collect()), Ink::Model(0), "")
            .with(Mark::Line(vec![(0.0, percent(1)), (100.0, percent(1))]), Ink::Guide, "ideal"),
    ]
}
