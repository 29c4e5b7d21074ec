//! Finding the table in a file: its separator, its header and where its data start.
//!
//! The first lines are split by each separator in turn, and the split that makes the most sense of
//! them wins. The names that the user asked for are the best evidence of where the header is.

mod labelled;
mod sample;

use std::cmp::Reverse;

use self::sample::{Sample, SampleRow, is_number};
use crate::labelled::fields;
use crate::lines::Lines;
use crate::number::proven_mark;
use crate::{Column, DecimalMark, Error, Options, Records, Result, Separator};

/// The most rows of units or settings between a header and its data.
const MAX_ROWS_UNDER_HEADER: usize = 50;

/// How a table is laid out in its file.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    /// What stands between cells.
    pub(crate) separator: Separator,
    /// Whether the lines name their own fields, and are no table.
    pub(crate) is_labelled: bool,
    /// What stands before decimals, if the options or the first lines settle it.
    pub(crate) decimal_mark: Option<DecimalMark>,
    /// The cells of the header, or none if there is no header.
    pub(crate) names: Vec<String>,
    /// The line of the header, from 1.
    pub(crate) header_line: Option<u64>,
    /// The line from which on everything is data, comments or empty.
    pub(crate) data_line: u64,
    /// The number of columns, without empty ones at the end.
    pub(crate) columns: usize,
    /// The fewest cells in a whole row. Some instruments name more columns than they fill.
    pub(crate) fewest_cells: usize,
    /// The number of cells in a row, with empty ones at the end.
    pub(crate) width: usize,
    /// Whether a row that is labelled as a total is one. In some logs that is a channel's name.
    pub(crate) may_have_totals: bool,
    /// The unit that follows the numbers of each column, if any.
    units: Vec<Option<String>>,
    /// The cells of the first rows of data. Those that have no value are empty.
    first_rows: Vec<Vec<String>>,
    /// What the user should know about the choices that were made.
    pub(crate) notes: Vec<String>,
}

impl Layout {
    /// Looks ahead in `lines`, and moves only past those that the options skip.
    pub(crate) fn find(lines: &mut Lines, wanted: &[Column], options: &Options) -> Result<Self> {
        lines.skip_to(options.skip_lines.unwrap_or(0).saturating_add(1))?;
        let text = sample::first_lines(lines)?;
        let table = Self::of_table(lines, &text, wanted, options);
        // Between spaces, the line `raw = 12` has a cell that looks like a column's name.
        let is_header = |names: &[String]| {
            let pairs = fields(names.join(" ").as_bytes());
            !pairs
                .iter()
                .any(|pair| wanted.iter().any(|column| column.labels(&pair.label).is_some()))
        };
        let is_table = table.as_ref().is_ok_and(|table| {
            wanted.iter().all(|column| column.locate(&table.names, table.columns).is_ok())
                && is_header(&table.names)
        });
        if is_table || wanted.is_empty() {
            return table;
        }
        labelled::layout(lines, &text, wanted, options)?.map_or(table, Ok)
    }

    fn of_table(lines: &Lines, text: &[u8], wanted: &[Column], options: &Options) -> Result<Self> {
        let separators =
            options.separator.as_ref().map_or(&Separator::ALL[..], std::slice::from_ref);
        let mut best: Option<(Score, Self)> = None;
        let mut first_error = None;
        for &separator in separators {
            let mut sample =
                Sample::new(Records::new(lines.preview(text), separator), &options.missing);
            let error = sample.error.take();
            if let Some(candidate) =
                (Finder { sample: &sample, separator, wanted, options }).layout()
            {
                if best.as_ref().is_none_or(|(score, _)| candidate.0 > *score) {
                    best = Some(candidate);
                }
            } else {
                first_error = first_error.or(error);
            }
        }
        match (best, first_error) {
            (Some((score, layout)), error) if error.is_none() || score.makes_sense() => Ok(layout),
            (_, Some(error)) => Err(error),
            _ => Err(Error::new(lines.name(), "there is no table: the file has no rows")),
        }
    }

    /// The unit that follows the numbers of a column.
    pub(crate) fn unit(&self, index: usize) -> Option<&str> {
        self.units.get(index)?.as_deref()
    }

    /// The first values in a column.
    pub(crate) fn first_cells(&self, index: usize) -> Vec<&str> {
        let cells = self.first_rows.iter().filter_map(|row| row.get(index));
        cells.map(String::as_str).filter(|cell| !cell.is_empty()).collect()
    }

    /// The name of a column, which is empty if it has none.
    pub(crate) fn name(&self, index: usize) -> &str {
        self.names.get(index).map_or("", String::as_str)
    }
}

/// How much sense a separator makes of the first lines. Earlier fields count for more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[expect(clippy::struct_excessive_bools, reason = "a sort key")]
struct Score {
    has_wanted_columns: bool,
    named_header_fits: bool,
    unsplit_columns: Reverse<usize>,
    has_numbers: bool,
    has_wide_header: bool,
}

impl Score {
    fn makes_sense(self) -> bool {
        self.has_wanted_columns && self.has_numbers
    }
}

/// Finds the header and the data under one separator.
struct Finder<'a> {
    sample: &'a Sample,
    separator: Separator,
    wanted: &'a [Column],
    options: &'a Options,
}

impl Finder<'_> {
    fn layout(&self) -> Option<(Score, Layout)> {
        let (sample, rows, separator) = (self.sample, &self.sample.rows, self.separator);
        let first = rows.iter().position(|row| !row.is_comment)?;
        let named = self.header_with_names().filter(|_| self.options.header.is_none());
        let (header, mut start) = match (self.options.header, named) {
            (Some(true), _) => (Some(first), first + 1),
            (Some(false), _) => (None, first),
            (None, Some(header)) => (Some(header), header + 1),
            (None, None) => self.header_by_content(first),
        };

        let mut notes = notes_above(&rows[..header.unwrap_or(start)]);
        let header = header.map(|index| &rows[index]);
        let mut data_line = header.map_or_else(|| rows[start].line, |row| row.next_line);
        let names = header.map(|row| row.cells.clone()).unwrap_or_default();
        let (columns, width) =
            header.map_or((sample.filled, sample.width), |row| (row.filled, row.cells.len()));
        let located: Vec<usize> =
            self.wanted.iter().filter_map(|column| column.locate(&names, columns).ok()).collect();
        // In a chosen column a word is an error, and must not be passed over.
        let may_have_settings = named.is_none()
            && !located.is_empty()
            && !located.contains(&0)
            && rows.last().is_some_and(|row| !row.cell(0).is_empty());
        for row in rows[start..].iter().take(MAX_ROWS_UNDER_HEADER) {
            let what = if header.is_some() && self.is_units(row) {
                "units"
            } else if may_have_settings && !row.is_comment && sample.is_setting(row) {
                "a setting"
            } else {
                break;
            };
            notes.push(format!("line {} is taken for {what}, and is not read", row.line));
            (start, data_line) = (start + 1, row.next_line);
        }
        let has_spare_names = header.is_some_and(|row| self.has_spare_names(row));
        let is_split_in_words = separator == Separator::Space && columns > sample.width;
        if header.is_none() && separator == Separator::Comma && self.could_be_decimals(start) {
            notes.push(
                "read as two columns of whole numbers. If the commas are decimal commas, give \
                 --separator semicolon"
                    .to_owned(),
            );
        }
        let score = Score {
            has_wanted_columns: !is_split_in_words
                && (named.is_some() || located.len() == self.wanted.len()),
            named_header_fits: named.is_some_and(|index| sample.fits(&rows[index])),
            unsplit_columns: Reverse(sample.unsplit),
            has_numbers: !sample.numeric.is_empty(),
            has_wide_header: header.is_some_and(|row| row.filled > 1 && sample.fits(row)),
        };
        let decimal_mark = self.options.decimal_mark.or_else(|| self.decimal_mark(start, &located));
        let header_line = header.map(|row| row.line);
        let layout = Layout {
            separator,
            is_labelled: false,
            decimal_mark,
            names,
            header_line,
            data_line,
            columns,
            fewest_cells: if has_spare_names { sample.width } else { columns },
            width,
            units: sample.units.clone(),
            first_rows: sample.cells_from(start, &self.options.missing),
            may_have_totals: columns > 1 && self.totals_come_last(start),
            notes,
        };
        Some((score, layout))
    }

    /// Whether a header names more columns than the data fill. Between spaces, a name of two words
    /// would look the same, and would shift the columns after it.
    fn has_spare_names(&self, header: &SampleRow) -> bool {
        self.separator != Separator::Space && (2..header.filled).contains(&self.sample.width)
    }

    fn names_asked_for(&self) -> impl Iterator<Item = &Column> {
        self.wanted.iter().filter(|column| column.position().is_none())
    }

    /// The row that has every name that was asked for, and looks most like a header.
    fn header_with_names(&self) -> Option<usize> {
        self.names_asked_for().next()?;
        let (sample, rows) = (self.sample, &self.sample.rows);
        let has_names = |row: &SampleRow| {
            self.names_asked_for().all(|name| !name.matches(&row.cells).is_empty())
        };
        let candidates = rows.iter().enumerate().filter(|(_, row)| has_names(row));
        let best = candidates
            .filter(|(index, row)| {
                !row.is_comment || (sample.fits(row) && self.heads_data(index + 1))
            })
            .min_by_key(|&(index, row)| {
                let is_title = rows.get(index + 1).is_some_and(has_names);
                (
                    !sample.fits(row) && !self.has_spare_names(row),
                    sample.has_number(row),
                    row.is_comment,
                    is_title,
                )
            });
        best.map(|(index, _)| index)
    }

    /// Whether data come next, from the row at `index` on.
    fn heads_data(&self, index: usize) -> bool {
        let next = self.sample.rows[index..].iter().find(|row| !row.is_comment);
        next.is_some_and(|row| self.sample.has_number(row) || self.sample.numeric.is_empty())
    }

    /// The header, if any, and the first row of data, told apart by where they have numbers.
    fn header_by_content(&self, first: usize) -> (Option<usize>, usize) {
        let (sample, rows) = (self.sample, &self.sample.rows);
        let fits = |row: &SampleRow| !row.is_comment && sample.fits(row);
        if sample.numeric.is_empty() {
            let top = rows.iter().position(fits).unwrap_or(first);
            let all_by_number = !self.wanted.is_empty() && self.names_asked_for().next().is_none();
            return if all_by_number { (None, top) } else { (Some(top), top + 1) };
        }
        let is_data = |row: &SampleRow| fits(row) && sample.has_number(row);
        let is_clean =
            |row: &SampleRow| is_data(row) && sample.is_clean(row, &self.options.missing);
        let mut start = rows
            .iter()
            .position(|row| is_clean(row) && !sample.is_setting(row))
            .or_else(|| rows.iter().position(is_clean))
            .unwrap_or(first);
        // Rows with a gap or a broken cell are data too, and are dealt with as such.
        let is_gap = |row: &SampleRow| fits(row) && sample.is_clean(row, &self.options.missing);
        while start > 0 && (is_data(&rows[start - 1]) || is_gap(&rows[start - 1])) {
            start -= 1;
        }
        let is_header = |row: &SampleRow| {
            let names = &row.cells[..row.cells.len().min(sample.filled)];
            (fits(row) || (!row.is_comment && self.has_spare_names(row)))
                && !names.iter().any(|cell| is_number(cell))
                // A serial monitor's arrow is no name.
                && row.cell(1) != "->"
        };
        let is_over_units = |index: usize| {
            let (row, units) = (&rows[index], &rows[index + 1]);
            is_header(row)
                && row.next_line == units.line
                && self.is_units(units)
                && units.cells.iter().take(sample.filled).all(|cell| looks_like_unit(cell))
        };
        let over_units = (0..start.saturating_sub(1)).rev().take_while(|&row| is_over_units(row));
        if let Some(header) = over_units.filter(|&row| rows[row].filled >= sample.filled).last() {
            return (Some(header), header + 1);
        }
        let mut above = (0..start).rev().filter(|&index| !rows[index].is_comment);
        match (above.next(), above.next()) {
            (Some(header), _) if is_header(&rows[header]) => (Some(header), header + 1),
            (Some(cut), Some(header))
                if is_header(&rows[header]) && sample.has_number(&rows[cut]) =>
            {
                (Some(header), cut)
            }
            (Some(cut), None) if is_cut_short(&rows[cut], sample) => (None, cut),
            _ => (None, start),
        }
    }

    /// Whether the row under a header could hold the columns' units.
    fn is_units(&self, row: &SampleRow) -> bool {
        let is_value = |cell: &String| {
            cell.starts_with(|c: char| c.is_ascii_digit()) && !looks_like_unit(cell)
        };
        let lacks_time = row.cell(0).is_empty()
            && self
                .sample
                .rows
                .last()
                .is_some_and(|last| last.cell(0).starts_with(|c: char| c.is_ascii_digit()));
        let is_alone = self.sample.numeric.len() == 1;
        let mut under_numbers = self.sample.numeric.iter().map(|&column| row.cell(column));
        !row.is_comment
            && !self.sample.numeric.is_empty()
            // One word in the only column of numbers is a broken cell, unless the others differ too.
            && (!is_alone || (self.sample.numeric != [0] && (self.sample.is_setting(row) || lacks_time)))
            && !self.sample.has_number(row)
            && !self.sample.is_clean(row, &self.options.missing)
            && !row.cells.iter().take(self.sample.filled).any(is_value)
            && under_numbers.all(|cell| !cell.starts_with('#'))
    }

    /// Whether rows such as `12,5` were split in two, when only one column was asked for.
    fn could_be_decimals(&self, start: usize) -> bool {
        let is_digits = |cell: &str| cell.bytes().all(|byte| byte.is_ascii_digit());
        let mut data = self.sample.rows[start..].iter().filter(|row| !row.is_comment);
        self.options.separator.is_none()
            && self.sample.width == 2
            && matches!(self.wanted, [only] if only.position() == Some(1))
            && data
                .all(|row| is_digits(row.cell(0).trim_start_matches('-')) && is_digits(row.cell(1)))
    }

    /// Whether any rows that are labelled as totals stand below all the others.
    fn totals_come_last(&self, start: usize) -> bool {
        let data = self.sample.rows[start..].iter().filter(|row| !row.is_comment);
        let totals: Vec<bool> = data.map(|row| labels_total(row.cell(0).as_bytes())).collect();
        totals.is_sorted() && totals.first() != Some(&true)
    }

    /// The mark that the chosen columns prove, or failing that the others.
    fn decimal_mark(&self, start: usize, chosen: &[usize]) -> Option<DecimalMark> {
        let proven_by = |columns: &[usize]| {
            let data = self.sample.rows[start..].iter().filter(|row| !row.is_comment);
            let cells = data.flat_map(|row| columns.iter().map(|&column| row.cell(column)));
            cells.into_iter().find_map(|cell| proven_mark(cell.as_bytes()))
        };
        proven_by(chosen).or_else(|| proven_by(&self.sample.numeric))
    }
}

/// Whether a row's first cell is what a spreadsheet puts before its sums.
#[inline]
pub(crate) fn labels_total(cell: &[u8]) -> bool {
    const LABELS: [&str; 7] =
        ["total", "totals", "grand total", "subtotal", "sum", "average", "mean"];
    if !cell.first().is_some_and(u8::is_ascii_alphabetic) {
        return false;
    }
    let cell = cell.trim_ascii_end();
    let cell = cell.strip_suffix(b":").unwrap_or(cell);
    LABELS.iter().any(|label| cell.eq_ignore_ascii_case(label.as_bytes()))
}

/// Whether a capture could have begun in the middle of this row.
fn is_cut_short(row: &SampleRow, sample: &Sample) -> bool {
    row.cells.len() < sample.filled && row.cells.iter().any(|cell| is_number(cell))
}

/// Short like `m/s2`, or in brackets.
fn looks_like_unit(cell: &str) -> bool {
    cell.starts_with(['(', '['])
        || cell.to_lowercase().starts_with("deg ")
        || (cell.chars().count() <= 5 && !cell.contains(' ') && !is_number(cell))
}

fn notes_above(rows: &[SampleRow]) -> Vec<String> {
    let mut lines = rows.iter().filter(|row| !row.is_comment).map(|row| row.line);
    match (lines.next(), lines.next_back()) {
        (None, _) => Vec::new(),
        (Some(line), None) => vec![format!("line {line} is above the table, and is not read")],
        (Some(first), Some(last)) => {
            vec![format!("lines {first} to {last} are above the table, and are not read")]
        }
    }
}
