//! Aligned tables for a person to read.

use std::fmt;

use microbayes_host::Estimate;
use microbayes_host::text::{printable, significant, to_precision_of};
use unicode_width::UnicodeWidthStr;

/// A table whose first column is aligned left, and the others right.
pub(crate) struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with these headings.
    pub(crate) fn new(headings: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut table = Self { rows: Vec::new() };
        table.row(headings);
        table
    }

    /// Adds a row. Its cells may be a user's text.
    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.rows.push(cells.into_iter().map(|cell| printable(cell.as_ref())).collect());
    }

    /// A table of estimates, each to the digits that its uncertainty warrants.
    pub(crate) fn of_estimates(heading: &str, estimates: &[Estimate]) -> Self {
        let mut table = Self::new([heading, "mean", "sd", "95% from", "to"]);
        for estimate in estimates {
            let [mean, sd, lower, upper] =
                [estimate.mean, estimate.sd, estimate.lower95, estimate.upper95]
                    .map(|value| value.unwrap_or(f64::NAN));
            let mut spread = sd.min((upper - lower) / 2.0);
            if spread.is_nan() && estimates.iter().any(|other| other.sd.is_some()) {
                // A plain figure beside uncertain ones must not look surer than they are.
                spread = mean.abs();
            }
            let [mean, lower, upper] = [mean, lower, upper].map(|x| to_precision_of(x, spread));
            table.row([&estimate.name, &mean, &significant(sd, 3), &lower, &upper]);
        }
        table
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let widest = |column: usize| {
            self.rows
                .iter()
                .filter_map(|row| row.get(column))
                .map(|cell: &String| cell.width())
                .max()
        };
        let widths: Vec<usize> = (0..columns).filter_map(widest).collect();
        for row in &self.rows {
            let mut line = String::new();
            for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
                let padding = " ".repeat(width - cell.width());
                line.extend(if column == 0 {
                    [cell, &*padding, ""]
                } else {
                    ["  ", &padding, cell]
                });
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
