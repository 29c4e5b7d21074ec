//! The chosen columns of an input, in memory: EM passes over them many times.

use anyhow::{Result, anyhow, ensure};
use microbayes_em::Error;

use super::Options;
use crate::Message;
use crate::input::{Column, Input, Row, Table};

/// The rows that a mixture is fitted to.
#[derive(Default)]
pub struct Readings {
    /// What messages call the input.
    pub source: String,
    /// The columns.
    pub names: Vec<String>,
    /// Row after row.
    pub values: Vec<f64>,
    /// How many times each row counts.
    pub weights: Vec<f64>,
    /// Each row's place in the input, where skipped rows count too.
    pub indices: Vec<u64>,
    pub(super) skipped: u64,
}

impl Readings {
    pub(super) fn read(
        input: &dyn Input,
        options: &Options,
        messages: &mut Vec<Message>,
    ) -> Result<Self> {
        let size = options.columns.len();
        let chosen = options.columns.iter().chain(&options.weights).cloned().map(Column::Number);
        let mut table = Table::new(input.open(&chosen.collect::<Vec<_>>(), false)?, size);
        let (mut readings, mut row) = (Self::default(), Row::default());
        while table.read(&mut row)? {
            let weight = row.cells.get(size).map_or(1.0, |cell| cell.double);
            ensure!(
                weight >= 0.0,
                table.rows.error_at(row.line, size, "a weight cannot be negative")
            );
            readings.values.extend(row.cells[..size].iter().map(|cell| cell.double));
            readings.weights.push(weight);
            readings.indices.push(row.index);
        }
        table.finish(messages)?;
        let (source, skipped) = (table.rows.source().to_owned(), table.rows.skipped());
        Ok(Self { source, names: table.names, skipped, ..readings })
    }

    /// The rows of the input, with those that were skipped.
    pub(super) fn data_rows(&self) -> usize {
        let after_last = self.indices.last().map_or(0, |last| last + 1);
        after_last.max(self.indices.len() as u64 + self.skipped) as usize
    }

    /// Each row's values.
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.values.chunks_exact(self.names.len())
    }
}

/// Puts `file` on an error, and its column's name.
pub(super) fn explain<V>(
    file: &str,
    names: &[String],
    result: microbayes_em::Result<V>,
) -> Result<V> {
    result.map_err(|error| match error {
        Error::Column { column, fault } => anyhow!("{file}: column {:?} {fault}", names[column]),
        Error::TooFewRows { .. } => anyhow!("{file}: {error}: give more rows, or fewer components"),
        _ => anyhow!("{file}: {error}"),
    })
}
