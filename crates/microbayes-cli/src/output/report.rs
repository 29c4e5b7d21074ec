//! The report of a streaming estimator, for a person.

use std::fmt::{self, Formatter};

use microbayes_host::changepoint::{Changes, Suspected};
use microbayes_host::score::OneStep;
use microbayes_host::text::{counted, printable, significant, to_precision_of};
use microbayes_host::{Description, Noise, Outline, Report, RoundingError};

use super::table::Table;
use super::terminal::{Show, paragraph};

/// The table of segments stops after this many.
const MAX_SEGMENTS: usize = 100;

impl Show for Report {
    fn show(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let model = &self.description;
        write_heading(f, self)?;
        if let Some(changes) = &model.changes {
            write_changes(f, self, changes)?;
        } else {
            write!(f, "\n{}", Table::of_estimates(model.noun, &model.estimates))?;
        }
        let facts = facts(model);
        if !facts.is_empty() {
            writeln!(f, "\n{}", facts.join("\n"))?;
        }
        write_forecasts(f, self)?;
        if let Some(RoundingError { coefficient_sds, forecast_sds }) = self.from_f64 {
            let words = |sds: Option<f64>| {
                sds.map_or_else(|| "an unknown number of".to_owned(), |sds| significant(sds, 2))
            };
            let worst = words(coefficient_sds);
            let mut distance =
                format!("Against f64, the estimates are within {worst} posterior sd");
            if !model.has_labels {
                let typical = words(forecast_sds);
                distance =
                    format!("{distance}, and the forecasts differ by {typical} predictive sd");
            }
            writeln!(f, "\n{}.", paragraph(&distance))?;
        }
        let what = if model.changes.is_some() { "detector" } else { "prior" };
        let constants = model.prior_rust.as_ref().or(model.prior_c.as_ref());
        constants.iter().try_for_each(|source| write!(f, "\nThe {what}, for firmware:\n{source}"))
    }
}

fn write_heading(f: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    let Description { subject, column, rows, precision, changes, .. } = &report.description;
    let name = column.as_deref().map_or_else(|| "A device".to_owned(), printable);
    let rows = counted(*rows, "row");
    match changes.as_ref().filter(|_| column.is_some()).map(|found| found.changepoints.len()) {
        Some(0) => write!(f, "{name}: no change in {rows}, in {precision}"),
        Some(count) => {
            write!(f, "{name}: {} in {rows}, in {precision}", counted(count as u64, "change"))
        }
        None => write!(f, "{name}: {subject}, from {rows} in {precision}"),
    }?;
    for (count, fate) in [(report.skipped, "skipped"), (report.refused, "refused")] {
        if count > 0 {
            write!(f, "; {count} {fate}")?;
        }
    }
    writeln!(f)
}

fn facts(model: &Description) -> Vec<String> {
    let noise = match (model.noise_sd.map(|sd| significant(sd, 4)), model.assumptions.noise) {
        (Some(sd), Noise::Known) => Some(format!("Noise sd {sd}, taken as known")),
        (Some(sd), _) => Some(format!("Noise sd {sd}")),
        (None, _) => model.assumptions.is_linear.then(|| "The noise is not known yet.".to_owned()),
    };
    let worth = model.effective_rows.filter(|&rows| rows < 0.99 * model.rows as f64);
    let worth = worth.map(|rows| format!("Effective rows {rows:.0}"));
    let evidence = model.ln_evidence.map(|ln_evidence| format!("ln evidence {ln_evidence:.2}"));
    [noise, worth, evidence].into_iter().flatten().chain(model.remarks.iter().cloned()).collect()
}

fn write_changes(f: &mut Formatter<'_>, report: &Report, changes: &Changes) -> fmt::Result {
    let model = &report.description;
    if model.column.is_some() {
        let mut table = Table::new(["from row", "to", "mean", "confirmed at"]);
        let steps = changes.means.windows(2).filter_map(|pair| Some((pair[1]? - pair[0]?).abs()));
        let current = model.estimates.first().and_then(|parameter| parameter.sd);
        // The digits must show the smallest step, unless that is lost in the current segment's doubt.
        let [least, most] = [f64::min, f64::max].map(|pick| steps.clone().reduce(pick));
        let spread =
            least.zip(most).map(|(least, most)| least.max(current.unwrap_or(0.0).min(most)));
        let spread = spread.or(current).unwrap_or(f64::NAN) / 10.0;
        let confirmed =
            [String::new()].into_iter().chain(changes.confirmed_at.iter().map(u64::to_string));
        let segments = changes.segments(report.data_rows()).zip(confirmed);
        for ((rows, mean), confirmed) in segments.take(MAX_SEGMENTS) {
            let [from, to] = [rows.start, rows.end.saturating_sub(1)].map(|row| row.to_string());
            table.row([from, to, to_precision_of(mean.unwrap_or(f64::NAN), spread), confirmed]);
        }
        write!(f, "\n{table}")?;
        if let more @ 1.. = changes.means.len().saturating_sub(MAX_SEGMENTS) {
            writeln!(f, "There are {more} more segments, which --json lists.")?;
        }
    }
    if let Some(Suspected { row, probability }) = changes.suspected {
        writeln!(
            f,
            "\nA change at row {row} is not confirmed yet: its probability is {probability:.3}."
        )?;
    }
    let Some(readings) = changes.run_length else { return Ok(()) };
    let table = Table::of_estimates(model.noun, &model.estimates);
    write!(f, "\nThe current segment, most probably of {readings} readings:\n{table}")
}

fn write_forecasts(f: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    let OneStep { forecasts, after_rows, conclusion, .. } = &report.one_step;
    let OneStep { rmse, rmse_all, median_error, ln_score, coverage95, .. } = report.one_step;
    let Some(coverage) = coverage95 else { return Ok(()) };
    let span = match after_rows {
        0 => format!("over {}", counted(*forecasts, "forecast")),
        rows => format!("after {rows} rows"),
    };
    let with_refused = rmse_all.filter(|_| report.refused > 0 && rmse_all != rmse);
    let scores = [
        rmse.map(|rmse| format!("RMSE {}", significant(rmse, 3))),
        with_refused.map(|rmse| format!("or {} with the refused rows", significant(rmse, 3))),
        median_error.map(|error| format!("median error {}", significant(error, 3))),
        ln_score.map(|score| format!("log score {} a row", significant(score, 4))),
        Some(format!("{:.1}% inside the 95% interval", 100.0 * coverage)),
    ];
    let scores: Vec<String> = scores.into_iter().flatten().collect();
    let scores = format!("One step ahead, {span}: {}.", scores.join(", "));
    writeln!(f, "\n{}\n{}", paragraph(&scores), paragraph(conclusion))
}

impl Show for Outline {
    fn show(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { model, precision, size } = self;
        writeln!(f, "The snapshot is intact, and holds {model} ({precision}, size {size}).")
    }
}
