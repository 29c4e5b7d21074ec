//! The table that `diagnose` prints.

use std::fmt;

use microbayes_diagnostics::ParameterSummary;
use microbayes_host::diagnosis::Findings;
use microbayes_host::text::{significant, to_precision_of};

use crate::output::{Show, Table};

pub(super) const HEADINGS: [&str; 11] = [
    "parameter",
    "mean",
    "sd",
    "5%",
    "50%",
    "95%",
    "MCSE mean",
    "MCSE sd",
    "bulk ESS",
    "tail ESS",
    "R-hat",
];

/// A parameter's row under [`HEADINGS`].
pub(super) fn cells(parameter: &ParameterSummary) -> [String; 11] {
    let known = |value: Option<f64>| value.unwrap_or(f64::NAN);
    // With heavy tails the sd is far wider than the bulk, and would round the quantiles away.
    let width = known(parameter.q95) - known(parameter.q5);
    let spread = if width > 0.0 { known(parameter.sd).min(width) } else { known(parameter.sd) };
    let place = |value| to_precision_of(known(value), spread);
    let fixed =
        |value: Option<f64>, decimals| value.map_or("-".to_owned(), |x| format!("{x:.decimals$}"));
    [
        parameter.name.clone(),
        // A long run earns its mean more digits: as far as the first of its error.
        to_precision_of(known(parameter.mean), spread.min(100.0 * known(parameter.mcse_mean))),
        significant(known(parameter.sd), 3),
        place(parameter.q5),
        place(parameter.q50),
        place(parameter.q95),
        significant(known(parameter.mcse_mean), 2),
        significant(known(parameter.mcse_sd), 2),
        fixed(parameter.ess_bulk, 0),
        fixed(parameter.ess_tail, 0),
        fixed(parameter.rhat, 3),
    ]
}

impl Show for Findings {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(HEADINGS);
        for parameter in &self.summary.parameters {
            let mark = if parameter.concerns.is_empty() { "" } else { "!" };
            table.row(cells(parameter).iter().map(String::as_str).chain([mark]));
        }
        writeln!(f, "{}\n\n{table}\n{}", self.extent(), self.verdict())?;
        self.precision().map_or(Ok(()), |precision| writeln!(f, "{precision}"))
    }
}
