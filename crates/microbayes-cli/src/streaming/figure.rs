//! The figure of `--plot`: the forecasts, their errors and calibration, and the estimates over time.

use anyhow::Result;
use microbayes_diagnostics::Calibration;
use microbayes_host::input::Row;
use microbayes_host::score::{Autocorrelation, WARM_UP};
use microbayes_host::{Estimate, Fit, Forecast, Learner, Observer, Report, Step};

use crate::plot::{self, Forecasts, Ink, Mark, POINTS_ACROSS, Panel, Series, Thinned};

/// The estimates are kept at between half this many moments and this many.
const MOMENTS: usize = 256;
const PANELS_ACROSS: usize = 3;
/// Of more categories than this, only the commonest are drawn.
const MAX_CATEGORIES: usize = 6;

pub(crate) struct Figure {
    forecasts: Forecasts,
    /// Of all the rows, and of those after the warm-up, whose errors would dwarf the rest.
    errors: [Forecasts; 2],
    /// An interval takes far longer than an update, so it is renewed only as often as could show.
    renewals: Thinned<()>,
    latest: Option<Forecast>,
    moments: Thinned<(u64, Vec<Estimate>)>,
    /// The estimator's first indicator, such as a detector's run length.
    indicator: Option<(&'static str, Series)>,
    refused: Thinned<f64>,
    /// The data rows of this log so far.
    rows: u64,
}

impl Observer for Figure {
    fn start(&mut self, learner: &dyn Learner, _can_refuse: bool) -> Result<()> {
        self.indicator = learner.indicators().first().map(|&(name, _)| (name, Series::default()));
        Ok(())
    }

    fn before(&mut self, row: &Row, learner: &dyn Learner) {
        self.renewals.offer(|| self.latest = learner.forecast(row));
    }

    fn after(&mut self, row: &Row, step: Option<&Step>, learner: &dyn Learner) -> Result<()> {
        self.rows = row.index + 1;
        // Only the place of a refused reading is drawn: a glitch would flatten the rest.
        let Some(step) = step.filter(|step| !step.is_refused) else {
            self.refused.offer(|| row.index as f64);
            return Ok(());
        };
        let error = step.innovation.map_or(f64::NAN, |innovation| innovation.error);
        let around = |mean: f64| {
            let Forecast { mean: old, sd, lower95, upper95 } = self.latest?;
            Some(Forecast {
                mean,
                sd,
                lower95: lower95 - old + mean,
                upper95: upper95 - old + mean,
            })
        };
        self.forecasts.push(row.index, step.reading, around(step.reading - error));
        for errors in &mut self.errors[..=usize::from(learner.count() > WARM_UP)] {
            errors.push(row.index, error, around(0.0));
        }
        match &mut self.indicator {
            Some((_, series)) => series.push(row.index as f64, learner.indicators()[0].1),
            None => self.moments.offer(|| (row.index, learner.estimates())),
        }
        Ok(())
    }
}

impl Figure {
    pub(crate) fn new() -> Self {
        Self {
            forecasts: Forecasts::default(),
            errors: Default::default(),
            renewals: Thinned::new(4 * POINTS_ACROSS),
            latest: None,
            moments: Thinned::new(MOMENTS),
            indicator: None,
            refused: Thinned::new(POINTS_ACROSS),
            rows: 0,
        }
    }

    pub(crate) fn svg(&self, fit: &Fit, report: &Report) -> Result<String> {
        let model = &report.description;
        let column = model.column.as_deref().unwrap_or_default();
        let changes = self.changes(report);
        let legend = if changes.is_empty() { "" } else { "change" };
        let changes = Mark::Rules(changes);
        let mut checks = calibration_panels(&fit.score().calibration());
        let mut rows = if model.has_labels {
            vec![checks]
        } else {
            let forecasts = self.forecasts.panel("Forecasts, one step ahead", column);
            let label = if self.refused.items.is_empty() { "" } else { "refused" };
            let forecasts =
                forecasts.with(Mark::Rules(self.refused.items.clone()), Ink::Guide, label);
            let errors = &self.errors[usize::from(report.one_step.after_rows > 0)];
            checks.push(autocorrelation_panel(fit.score().autocorrelation()));
            vec![
                vec![forecasts.with(changes.clone(), Ink::Alert, legend)],
                vec![errors.panel("Errors of those forecasts", "reading - forecast")],
                checks,
            ]
        };
        if let Some((name, series)) = &self.indicator {
            let panel = Panel::new(&capitalised(&name.replace('_', " ")), "row", "");
            rows.push(vec![panel.with(series.line(), Ink::Model(0), "").with(
                changes,
                Ink::Alert,
                "",
            )]);
        } else {
            let mut panels = self.estimate_panels(report);
            let across = panels.len().clamp(1, PANELS_ACROSS);
            panels.resize_with(panels.len().next_multiple_of(across), Panel::default);
            rows.extend(panels.chunks(across).map(<[Panel]>::to_vec));
        }
        plot::svg(&plot::title(column, &fit.source), &rows)
    }

    /// The rows of this log at which a segment starts, but only one to a pixel.
    fn changes(&self, report: &Report) -> Vec<f64> {
        let earlier = report.data_rows().saturating_sub(self.rows);
        let all = report.description.changes.iter().flat_map(|changes| &changes.changepoints);
        let mut starts: Vec<u64> = all.filter_map(|start| start.checked_sub(earlier)).collect();
        starts.dedup_by_key(|start| *start / (self.rows / POINTS_ACROSS as u64 + 1));
        starts.into_iter().map(|start| start as f64).collect()
    }

    fn estimate_panels(&self, report: &Report) -> Vec<Panel> {
        let model = &report.description;
        let mut shown: Vec<&Estimate> = model.estimates.iter().collect();
        if model.has_labels {
            shown.sort_by(|a, b| b.mean.unwrap_or_default().total_cmp(&a.mean.unwrap_or_default()));
            shown.truncate(MAX_CATEGORIES);
        }
        let panel = |Estimate { name, .. }: &Estimate| {
            let mut path = Forecasts::default();
            // A category's place changes as labels turn up, so each is found by its name.
            for (row, estimates) in &self.moments.items {
                let then = estimates.iter().find(|estimate| estimate.name == *name);
                path.push(*row, f64::NAN, then.and_then(Estimate::as_forecast));
            }
            path.estimate_panel(&format!("{}: {name}", capitalised(model.noun)))
        };
        shown.into_iter().map(panel).collect()
    }
}

fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

fn autocorrelation_panel(errors: &Autocorrelation) -> Panel {
    let bars = errors.by_lag().into_iter().zip(1..).map(|(correlation, lag): (f64, u8)| {
        (f64::from(lag) - 0.4, f64::from(lag) + 0.4, correlation)
    });
    let bars: Vec<_> = bars.collect();
    // Independent errors stay inside this band at 95% of the lags.
    let chance = 1.96 / (errors.count() as f64).sqrt();
    let band = [0.0, bars.len() as f64 + 1.0].map(|lag| (lag, -chance, chance));
    Panel::new("Autocorrelation", "lag, in rows", "correlation")
        .with(Mark::Band(band.to_vec()), Ink::Guide, "if independent")
        .with(Mark::Bars(bars), Ink::Model(0), "")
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
