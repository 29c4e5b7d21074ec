//! The first lines of a log, as one separator would split them.

use std::cmp::Reverse;

use crate::lines::{Enough, Lines};
use crate::number::{is_missing_word, split_unit};
use crate::records::comment_text;
use crate::{Entry, Error, MAX_LINE_BYTES, Records, Result, parse_number};

/// The table must start within about this many lines, not counting comments and blank ones.
const SAMPLE_LINES: usize = 1000;
/// Long lines end the sample sooner, once there are a few.
const SAMPLE_BYTES: usize = 256 << 10;
/// The shape of the data is that of this many rows at the sample's end, well below any notes.
const BODY_ROWS: usize = 15;
/// A slow source is taken to be past its preamble after this many lines that differ only in their
/// numbers, or after this many of any kind.
const STEADY_LINES: usize = 5;
const SLOW_LINES: usize = 100;

/// The text from which the layout is found.
pub(super) fn first_lines(lines: &mut Lines) -> Result<Vec<u8>> {
    let (mut rows, mut row_bytes, mut all_bytes) = (0, 0, 0);
    let (mut shape, mut steady) = (Vec::new(), 0);
    lines.look_ahead(|line| {
        all_bytes += line.len() + 1;
        if comment_text(line).is_none() && !line.trim_ascii().is_empty() {
            rows += 1;
            row_bytes += line.len();
            let own: Vec<u8> =
                line.iter().copied().filter(|b| !b"0123456789.- ".contains(b)).collect();
            steady = if own == shape && own.len() < line.len() { steady + 1 } else { 1 };
            shape = own;
        }
        if rows >= SAMPLE_LINES
            || (rows >= 4 && row_bytes >= SAMPLE_BYTES)
            || all_bytes > 2 * MAX_LINE_BYTES
        {
            Enough::Yes
        } else if steady >= STEADY_LINES || rows >= SLOW_LINES {
            Enough::IfSlow
        } else {
            Enough::No
        }
    })
}

/// A row, or a comment split as if it were one.
pub(super) struct SampleRow {
    pub(super) line: u64,
    pub(super) next_line: u64,
    pub(super) is_comment: bool,
    pub(super) cells: Vec<String>,
    /// The number of cells up to the last that is not empty.
    pub(super) filled: usize,
}

impl SampleRow {
    pub(super) fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", String::as_str)
    }

    fn starts_with_word(&self) -> bool {
        let first = self.cell(0);
        first.starts_with(char::is_alphabetic)
            && !is_number(first)
            && !is_missing_word(first.as_bytes())
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    parse_number(cell.as_bytes()).is_some()
}

/// The first rows under one separator, and the shape of the data among them.
pub(super) struct Sample {
    pub(super) rows: Vec<SampleRow>,
    /// What cut the sample short.
    pub(super) error: Option<Error>,
    /// The usual number of cells in a row of data.
    pub(super) width: usize,
    /// That number without the trailing columns that are always empty.
    pub(super) filled: usize,
    /// The columns that mostly hold numbers.
    pub(super) numeric: Vec<usize>,
    /// How many columns look as if another separator should have split them.
    pub(super) unsplit: usize,
    /// The unit that follows the numbers of each column, if any. The rows are without it.
    pub(super) units: Vec<Option<String>>,
    /// Whether any row of data starts with a word.
    starts_with_words: bool,
}

impl Sample {
    pub(super) fn new(records: Records, missing: &[String]) -> Self {
        let (mut rows, error) = split(records);
        let units = take_units(&mut rows, missing);
        let data: Vec<&SampleRow> = rows.iter().filter(|row| !row.is_comment).collect();
        let body = &data[data.len() - data.len().div_ceil(2).min(BODY_ROWS)..];
        let of_width = |width| body.iter().filter(move |row| row.cells.len() == width);
        // A tie goes to the longer rows: it is a cut that makes a row short.
        let widths = body.iter().map(|row| row.cells.len());
        let width = widths.min_by_key(|&width| Reverse((of_width(width).count(), width)));
        let width = width.unwrap_or(0);
        let typical = data.iter().filter(|row| row.cells.len() == width);
        let filled = typical.map(|row| row.filled).max().unwrap_or(0);
        let mostly_numbers = |&column: &usize| {
            let cells = of_width(width).map(|row| row.cell(column));
            let present = cells.filter(|cell| !is_absent(cell, missing));
            let (numbers, others): (Vec<_>, Vec<_>) = present.partition(|cell| is_number(cell));
            !numbers.is_empty() && numbers.len() >= others.len()
        };
        let numeric = (0..width).filter(mostly_numbers).collect();
        let mostly_unsplit = |&column: &usize| {
            let unsplit = of_width(width).filter(|row| is_unsplit(row.cell(column)));
            2 * unsplit.count() > of_width(width).count()
        };
        let unsplit = (0..width).filter(mostly_unsplit).count();
        let starts_with_words = of_width(width).any(|row| row.starts_with_word());
        Self { rows, error, width, filled, numeric, unsplit, units, starts_with_words }
    }

    /// The cells of the rows from `start` on, with those that have no value left empty.
    pub(super) fn cells_from(&self, start: usize, missing: &[String]) -> Vec<Vec<String>> {
        let present =
            |cell: &String| if is_absent(cell, missing) { String::new() } else { cell.clone() };
        let rows = self.rows[start..].iter().filter(|row| !row.is_comment);
        rows.map(|row| row.cells.iter().map(present).collect()).collect()
    }

    /// Whether a row starts with a word, as `Samples,5000` does, and the data do not.
    pub(super) fn is_setting(&self, row: &SampleRow) -> bool {
        !self.starts_with_words && row.starts_with_word()
    }

    /// Whether a row has as many cells as the data, give or take empty ones at the end.
    pub(super) fn fits(&self, row: &SampleRow) -> bool {
        row.filled <= self.width && row.cells.len() >= self.filled
    }

    /// Whether a row has a number where the data have them.
    pub(super) fn has_number(&self, row: &SampleRow) -> bool {
        self.numeric.iter().any(|&column| is_number(row.cell(column)))
    }

    /// Whether a row has nothing but numbers and gaps where the data have numbers.
    pub(super) fn is_clean(&self, row: &SampleRow, missing: &[String]) -> bool {
        let cells = self.numeric.iter().map(|&column| row.cell(column));
        cells.into_iter().all(|cell| is_number(cell) || is_absent(cell, missing))
    }
}

/// Finds the unit that most of each column's last cells have, and takes it off.
fn take_units(rows: &mut [SampleRow], missing: &[String]) -> Vec<Option<String>> {
    let data: Vec<&SampleRow> = rows.iter().filter(|row| !row.is_comment).collect();
    let body = &data[data.len() - data.len().div_ceil(2).min(BODY_ROWS)..];
    let unit_of = |column: usize| {
        let cells =
            body.iter().map(|row| row.cell(column)).filter(|cell| !is_absent(cell, missing));
        let mut units: Vec<_> = cells.map(|cell| Some(split_unit(cell.as_bytes())?.1)).collect();
        units.sort_unstable();
        let most = units.chunk_by(PartialEq::eq).find(|same| 2 * same.len() > units.len())?;
        most[0].as_deref().map(str::to_owned)
    };
    let width = body.iter().map(|row| row.filled).max().unwrap_or(0);
    let units: Vec<Option<String>> = (0..width).map(unit_of).collect();
    for (cell, unit) in rows.iter_mut().flat_map(|row| row.cells.iter_mut().zip(&units)) {
        if let Some(unit) = unit
            && let Some((digits, _)) = split_unit(cell.as_bytes()).filter(|(_, own)| own == unit)
        {
            cell.truncate(digits.len());
        }
    }
    units
}

fn split(mut records: Records) -> (Vec<SampleRow>, Option<Error>) {
    let mut rows: Vec<SampleRow> = Vec::new();
    loop {
        let is_comment = match records.advance() {
            Ok(None) => return (rows, None),
            Err(error) => return (rows, Some(error)),
            Ok(Some(Entry::EmptyRow)) => continue,
            Ok(Some(entry)) => entry == Entry::Comment,
        };
        if records.filled() == 0 || records.filled() > crate::MAX_COLUMNS {
            continue;
        }
        // Of a long block of comments, only the end can be a header.
        if is_comment && rows.len() >= SAMPLE_LINES {
            rows.pop_if(|row| row.is_comment);
        }
        let cells = records.cells().map(|cell| String::from_utf8_lossy(cell).trim().to_owned());
        rows.push(SampleRow {
            line: records.line(),
            next_line: records.next_line(),
            is_comment,
            cells: cells.collect(),
            filled: records.filled(),
        });
    }
}

fn is_absent(cell: &str, missing: &[String]) -> bool {
    let is_word = |value: &String| value.eq_ignore_ascii_case(cell) && !is_number(cell);
    cell.is_empty() || is_missing_word(cell.as_bytes()) || missing.iter().any(is_word)
}

fn is_unsplit(cell: &str) -> bool {
    let several_numbers = || cell.contains(' ') && cell.split_ascii_whitespace().all(is_number);
    !is_number(cell) && (cell.contains([',', ';', '\t']) || several_numbers())
}
