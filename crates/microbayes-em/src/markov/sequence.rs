//! The rows of a log in their order, with the places of those that are missing.

use crate::error::require;
use crate::mixture::Data;
use crate::{ColumnFault, Error, Result};

/// Rows at even steps of time, to fit a hidden Markov model to. Time passes in a missing row.
#[derive(Clone, Debug)]
pub struct Sequence {
    pub(super) data: Data,
    /// The step of each row that is present, in rising order.
    pub(super) steps: Vec<usize>,
    pub(super) len: usize,
}

impl Sequence {
    /// From `values` that run row after row, with `columns` in each. A row with a NaN is missing.
    ///
    /// # Errors
    /// For fewer than two rows, an infinite value, or a constant column.
    pub fn new(values: &[f64], columns: usize) -> Result<Self> {
        let is_whole = columns > 0 && values.len().is_multiple_of(columns);
        require(is_whole, "the values", "whole rows of at least one column")?;
        let rows = values.chunks_exact(columns).enumerate();
        let present = rows.filter(|(_, row)| !row.iter().any(|value| value.is_nan()));
        let (steps, rows): (Vec<usize>, Vec<&[f64]>) = present.unzip();
        let data = Data::new(&rows.concat(), columns).map_err(|error| match error {
            Error::Column { column, fault: ColumnFault::NotFinite { row } } => {
                ColumnFault::NotFinite { row: steps[row] }.at(column)
            }
            other => other,
        })?;
        Ok(Self { data, steps, len: values.len() / columns })
    }

    /// The rows that are present.
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// The number of rows, with those that are missing.
    pub fn rows(&self) -> usize {
        self.len
    }
}
