//! The report of a mixture, for a person.

use std::fmt;

use microbayes_host::mixture::Report;
use microbayes_host::text::{significant, to_precision_of};

use super::table::Table;
use super::terminal::Show;

fn table(report: &Report) -> Table {
    const Z_95: f64 = 1.959_963_984_540_054;
    let mut table = Table::new(["component", "weight", "column", "mean", "sd", "95% of readings"]);
    for (index, (mean, covariance)) in report.means.iter().zip(&report.covariances).enumerate() {
        let mut heading = [index.to_string(), significant(report.weights[index], 3)];
        for (column, (name, &mean)) in report.notes.columns.iter().zip(mean).enumerate() {
            let sd = covariance[column][column].sqrt();
            let [mean, lower, upper] =
                [0.0, -Z_95, Z_95].map(|sds| to_precision_of(mean + sds * sd, sd));
            let [index, weight] = std::mem::take(&mut heading);
            let range = format!("{lower} to {upper}");
            table.row([&index, &weight, name, &mean, &significant(sd, 3), &range]);
        }
    }
    table
}

fn transitions_table(transitions: &[Vec<f64>]) -> Table {
    let mut table = Table::new(["state", "lasts, in rows", "then goes to"]);
    for (state, row) in transitions.iter().enumerate() {
        let others = row.iter().enumerate().filter(|&(next, _)| next != state);
        let leaving: f64 = others.clone().map(|(_, probability)| probability).sum();
        let shares = others.map(|(next, probability)| (next, 100.0 * probability / leaving));
        let common = shares.filter(|&(_, percent)| percent >= 0.5);
        let next: Vec<_> =
            common.map(|(next, percent)| format!("{next} ({percent:.0}%)")).collect();
        table.row([state.to_string(), significant(leaving.recip(), 3), next.join(", ")]);
    }
    table
}

impl Show for Report {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let notes = &self.notes;
        if let (Some(rows), Some(skipped)) = (notes.rows, notes.skipped) {
            writeln!(f, "{rows} rows, {skipped} skipped\n")?;
        }
        writeln!(f, "{}", table(self))?;
        if let Some(transitions) = &self.transitions {
            writeln!(f, "{}", transitions_table(transitions))?;
        }
        if let Some(ln_likelihood) = notes.ln_likelihood {
            writeln!(f, "ln likelihood: {ln_likelihood:.2}")?;
        }
        if let Some(elbo) = notes.elbo {
            writeln!(f, "ln evidence: at least {elbo:.2}, which chose the number of components")?;
        }
        writeln!(f, "A reading is an anomaly if its ln density is below {:.3}.", self.threshold)?;
        if let (Some(rate), Some(share)) = (notes.false_alarm_rate, notes.alarm_share) {
            let [rate, share] = [rate, share].map(|share| significant(100.0 * share, 2));
            writeln!(
                f,
                "Expect that of {rate}% of healthy readings; it is so for {share}% of these."
            )?;
        }
        Ok(())
    }
}
