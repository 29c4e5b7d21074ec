//! The plot of `estimate`: the readings with their forecasts, and each parameter over time.

use anyhow::Result;
use microbayes::conjugate::Model;
use microbayes::snapshot;

use crate::conjugate::Streamed;
use crate::output::{Estimate, Forecast, OutputFile};
use crate::plot::{self, Forecasts, Panel, Thinned};

/// Beyond this many categories, only the commonest are drawn.
const MAX_PANELS: usize = 6;

/// A row, and the model as it was before it.
struct Moment<F: Streamed> {
    row: u64,
    reading: F::Reading,
    model: Model<F>,
}

pub(super) struct Figure<F: Streamed> {
    file: OutputFile,
    forecasts: Forecasts,
    moments: Thinned<Moment<F>>,
}

impl<F: Streamed> Figure<F> {
    pub(super) fn new(file: OutputFile) -> Self {
        Self { file, forecasts: Forecasts::default(), moments: Thinned::new(plot::POINTS_ACROSS) }
    }

    pub(super) fn add(&mut self, row: u64, reading: F::Reading, before: &Model<F>) {
        self.forecasts.push(row, F::totals(reading)[0], None);
        self.moments.offer(|| Moment { row, reading, model: *before });
    }

    /// `last` has the parameters in the order that they had during the run.
    pub(super) fn save(mut self, column: &str, file: &str, last: &[Estimate]) -> Result<()> {
        let mut shown: Vec<usize> = (0..last.len()).collect();
        let is_categorical = F::MODEL == snapshot::Model::CATEGORICAL;
        if is_categorical {
            let mean = |index: usize| last[index].mean.unwrap_or_default();
            shown.sort_by(|&a, &b| mean(b).total_cmp(&mean(a)));
            shown.truncate(MAX_PANELS);
        }
        let mut histories = vec![Forecasts::default(); shown.len()];
        for Moment { row, reading, model } in &self.moments.items {
            self.forecasts.push(*row, f64::NAN, model.prior().forecast(model.state(), *reading));
            let marginals = model.prior().marginals(model.state()).unwrap_or_default();
            for (history, &index) in histories.iter_mut().zip(&shown) {
                history.push(*row, f64::NAN, marginals.get(index).and_then(as_band));
            }
        }
        let panel = |(history, &index): (&Forecasts, &usize)| {
            history.estimate_panel(&format!("{}, with its 95% interval", last[index].name))
        };
        let panels: Vec<Panel> = histories.iter().zip(&shown).map(panel).collect();
        let mut rows: Vec<Vec<Panel>> = panels.chunks(2).map(<[Panel]>::to_vec).collect();
        if !is_categorical {
            rows.insert(0, vec![self.forecasts.panel("One step ahead", column)]);
        }
        plot::save(self.file, &plot::title(column, file), &rows)
    }
}

fn as_band(estimate: &Estimate) -> Option<Forecast> {
    let Estimate { mean, sd, lower95, upper95, .. } = *estimate;
    Some(Forecast { mean: mean?, sd, lower95: lower95?, upper95: upper95? })
}
