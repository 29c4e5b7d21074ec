//! An open input, whose first rows can be looked at before the estimator gets them.

use std::collections::VecDeque;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Row, Rows};
use crate::{Message, ValidRange};

/// A [`ValidRange`] whose column is known by its place among the chosen ones.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Limits {
    column: usize,
    lowest: f64,
    highest: f64,
}

/// The chosen columns of an input, in one pass.
pub struct Table<'a> {
    pub(crate) rows: Box<dyn Rows + 'a>,
    pub(crate) limits: Vec<Limits>,
    pub(crate) names: Vec<String>,
    ahead: VecDeque<Row>,
    rows_read: u64,
}

impl<'a> Table<'a> {
    pub(crate) fn new(rows: Box<dyn Rows + 'a>, columns: usize) -> Self {
        let names = (0..columns).map(|column| rows.name(column)).collect();
        Self { rows, limits: Vec::new(), names, ahead: VecDeque::new(), rows_read: 0 }
    }

    /// Adds a valid range, in place of any that its column had.
    pub(crate) fn limit(&mut self, range: &ValidRange) -> Result<()> {
        let asked = range.column.trim();
        let find = |is_match: &dyn Fn(usize) -> bool| (0..self.names.len()).find(|&c| is_match(c));
        let column = find(&|column| self.names[column] == asked)
            .or_else(|| find(&|column| self.names[column].to_lowercase() == asked.to_lowercase()))
            .or_else(|| find(&|column| asked.parse() == Ok(self.rows.position(column) + 1)))
            .with_context(|| {
                format!("{asked:?} has a valid range, but the model reads only {:?}", self.names)
            })?;
        ensure!(range.lowest <= range.highest, "the valid range of {asked:?} is empty");
        // They go into a snapshot's notes, whose JSON has no infinity.
        let [lowest, highest] = [range.lowest, range.highest].map(|x| x.clamp(f64::MIN, f64::MAX));
        self.limits.retain(|limits| limits.column != column);
        self.limits.push(Limits { column, lowest, highest });
        self.limits.sort_by_key(|limits| limits.column);
        Ok(())
    }

    /// Whether every value is in its column's valid range.
    #[inline]
    pub(crate) fn is_valid(&self, row: &Row) -> bool {
        self.limits.iter().all(|&Limits { column, lowest, highest }| {
            row.cells.get(column).is_none_or(|cell| (lowest..=highest).contains(&cell.double))
        })
    }

    /// The first valid rows, which [`read`](Self::read) will still give. There is at least one, and
    /// more until `is_enough`, which sees each in turn, says so.
    pub(crate) fn first_rows(
        &mut self,
        messages: &mut Vec<Message>,
        mut is_enough: impl FnMut(&Row) -> bool,
    ) -> Result<Vec<&Row>> {
        /// Invalid rows are held too, so their number needs a bound.
        const MOST_ROWS: usize = 200_000;
        let mut row = Row::default();
        while self.ahead.len() < MOST_ROWS && self.rows.read(&mut row)? {
            self.rows_read += 1;
            self.ahead.push_back(row.clone());
            if self.is_valid(&row) && is_enough(&row) {
                break;
            }
        }
        if self.ahead.is_empty() {
            self.finish(messages)?;
        }
        let valid: Vec<&Row> = self.ahead.iter().filter(|row| self.is_valid(row)).collect();
        let (source, rows) = (self.rows.source(), self.ahead.len());
        ensure!(
            !valid.is_empty(),
            "{source}: none of its first {rows} rows is in the valid ranges"
        );
        Ok(valid)
    }

    /// Stores the next row, or returns `false` at the end.
    #[inline]
    pub(crate) fn read(&mut self, row: &mut Row) -> Result<bool> {
        if let Some(next) = self.ahead.pop_front() {
            *row = next;
            return Ok(true);
        }
        let has_row = self.rows.read(row)?;
        self.rows_read += u64::from(has_row);
        Ok(has_row)
    }

    pub(crate) fn rows_read(&self) -> u64 {
        self.rows_read
    }

    /// At the end of the input, tells of the lines that were not used, and fails if none was.
    pub(crate) fn finish(&self, messages: &mut Vec<Message>) -> Result<()> {
        messages.extend(self.rows.notes().into_iter().map(Message::Note));
        let (source, skipped) = (self.rows.source(), self.rows.skipped());
        ensure!(self.rows_read + skipped > 0, "{source}: the table has no rows of data");
        ensure!(
            self.rows_read > 0,
            "{source}: none of its {skipped} rows has a value in every chosen column"
        );
        Ok(())
    }
}
