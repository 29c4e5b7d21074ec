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
    /// Whether the first rows are cut short when they come slowly, since the user awaits results.
    pub(crate) is_prompt: bool,
    /// Whether rows that have every input, but no reading, are read too.
    pub(crate) keeps_gaps: bool,
    ahead: VecDeque<Row>,
    rows_read: u64,
}

impl<'a> Table<'a> {
    pub(crate) fn new(rows: Box<dyn Rows + 'a>, columns: usize) -> Self {
        let names = (0..columns).map(|column| rows.name(column)).collect();
        Self {
            rows,
            limits: Vec::new(),
            names,
            is_prompt: false,
            keeps_gaps: false,
            ahead: VecDeque::new(),
            rows_read: 0,
        }
    }

    /// Adds a valid range, in place of any that its column had.
    pub(crate) fn limit(&mut self, range: &ValidRange) -> Result<()> {
        let asked = range.column.trim();
        let find = |is_match: &dyn Fn(usize) -> bool| (0..self.names.len()).find(|&c| is_match(c));
        let column = find(&|column| self.names[column] == asked)
            .or_else(|| {
                find(&|column| microbayes_io::Column::number(asked).is_named(&self.names[column]))
            })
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

    /// Drops the valid range of the reading, and keeps those of the inputs.
    pub(crate) fn unlimit_reading(&mut self) {
        self.limits.retain(|limits| limits.column > 0);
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
        const MOST_ROWS: u64 = 200_000;
        const PROMPT_ROWS: u64 = 20;
        let mut row = Row::default();
        while self.rows_read < MOST_ROWS && self.read_on(&mut row)? {
            self.ahead.push_back(row.clone());
            if row.has_reading() && self.is_valid(&row) && is_enough(&row) {
                break;
            }
            if self.is_prompt && self.rows_read >= PROMPT_ROWS && self.rows.is_slow()? {
                let (source, rows) = (self.rows.source(), self.rows_read);
                messages.push(Message::Note(format!(
                    "{source} is slow, so the prior is from its first {rows} rows"
                )));
                break;
            }
        }
        if self.rows_read == 0 {
            self.finish(messages)?;
        }
        let valid: Vec<&Row> =
            self.ahead.iter().filter(|row| row.has_reading() && self.is_valid(row)).collect();
        let (source, rows) = (self.rows.source(), self.rows_read);
        ensure!(
            !valid.is_empty(),
            "{source}: none of its first {rows} rows is in the valid ranges"
        );
        Ok(valid)
    }

    /// Stores the next row, or returns `false` at the end.
    #[inline]
    pub(crate) fn read(&mut self, row: &mut Row) -> Result<bool> {
        while self.read_with_gaps(row)? {
            if row.has_reading() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The same, but if the table keeps gaps, the row may have no reading.
    #[inline]
    pub(crate) fn read_with_gaps(&mut self, row: &mut Row) -> Result<bool> {
        if let Some(next) = self.ahead.pop_front() {
            *row = next;
            return Ok(true);
        }
        self.read_on(row)
    }

    #[inline]
    fn read_on(&mut self, row: &mut Row) -> Result<bool> {
        let has_row =
            if self.keeps_gaps { self.rows.read_inputs(row)? } else { self.rows.read(row)? };
        self.rows_read += u64::from(has_row && row.has_reading());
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
