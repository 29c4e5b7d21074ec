//! Where rows come from: a log file, or arrays in memory.

mod arrays;
mod log;
mod read_ahead;
mod table;

use anyhow::Result;
use microbayes::Real;

pub use self::arrays::{Array, Arrays};
pub use self::log::LogFile;
pub(crate) use self::table::Limits;
pub use self::table::Table;
use crate::Literal;

/// A column to read, by name or by number from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Column {
    /// A column of numbers.
    Number(String),
    /// A column of numbers in which words such as true and false stand for 1 and 0.
    Flag(String),
    /// A column of labels. It must be the first that is chosen.
    Text(String),
}

/// The chosen cells of one row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    /// The line on which the row starts, from 1.
    pub line: u64,
    /// The row's place among the data rows, from 0. Skipped rows have a place too.
    pub index: u64,
    /// A number for each chosen column; 0 for one of labels.
    pub cells: Vec<Literal>,
    /// The text in the column of labels, if there is one.
    pub label: String,
}

impl Row {
    /// The number in a chosen column.
    #[inline]
    pub fn number<T: Real>(&self, column: usize) -> T {
        self.cells[column].get()
    }

    /// Whether the first chosen column has a value.
    #[inline]
    pub(crate) fn has_reading(&self) -> bool {
        self.cells.first().is_none_or(|reading| !reading.double.is_nan())
    }
}

/// A table of readings.
pub trait Input {
    /// Starts at the top, on these columns. With `again`, it will be opened once more.
    ///
    /// # Errors
    /// If it cannot be read, or lacks one of the columns.
    fn open(&self, columns: &[Column], again: bool) -> Result<Box<dyn Rows + '_>>;

    /// Whether the user has named values that stand for "no reading".
    fn has_missing_codes(&self) -> bool {
        false
    }

    /// Takes what the user left open from the way in which an `earlier` log was read.
    fn inherit(&self, _earlier: microbayes_io::Options) {}

    /// What to call, from any thread, at each iteration of a search over rows that are already read.
    fn progress(&self) -> &(dyn Fn() + Sync) {
        &|| ()
    }
}

/// One pass over an [`Input`].
pub trait Rows {
    /// Stores the next row that has a value in every chosen column, or returns `false` at the end.
    ///
    /// # Errors
    /// At a broken row.
    fn read(&mut self, row: &mut Row) -> Result<bool>;

    /// The same, but the row may lack its reading, which is then NaN.
    ///
    /// # Errors
    /// At a broken row.
    fn read_inputs(&mut self, row: &mut Row) -> Result<bool> {
        self.read(row)
    }

    /// Whether more rows may be long in coming.
    ///
    /// # Errors
    /// If the input cannot be read.
    fn is_slow(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// How the input was read, if it is a log, with the origin of any times.
    fn options(&self) -> Option<microbayes_io::Options> {
        None
    }

    /// What messages call the input.
    fn source(&self) -> &str;

    /// The input's own name for a chosen column.
    fn name(&self, column: usize) -> String;

    /// Where a chosen column is in the input, from 0.
    fn position(&self, column: usize) -> usize;

    /// How many data rows have been passed over so far.
    fn skipped(&self) -> u64;

    /// What the user should know of how the input was read.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// An error about a chosen column on some line.
    fn error_at(&self, line: u64, column: usize, cause: &str) -> microbayes_io::Error {
        let error = microbayes_io::Error::new(self.source(), cause).at_line(line);
        error.in_column(self.position(column), &self.name(column))
    }
}
