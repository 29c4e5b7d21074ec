//! Streaming the chosen columns of a log.

use std::fmt::Display;

use crate::cells::{Cells, MISSING};
use crate::columns::Kind;
use crate::layout::labels_total;
use crate::lines::Lines;
use crate::tally::Tally;
use crate::time::Moment;
use crate::{Column, Entry, Error, Layout, Options, Records, Result, Row, Source, parse_number};

/// How many lines after a broken one are searched for a sound row, before advice is given.
const SEARCHED_LINES: usize = 1000;

/// A table that is read row by row, in constant memory.
pub struct Log {
    records: Records,
    layout: Layout,
    cells: Cells,
    skip_broken: bool,
    /// A row with too few fields, which is forgiven if it proves to be the last.
    short_row: Option<Error>,
    tally: Tally,
}

/// What a line turned out to hold.
enum Content {
    Readings,
    Gap,
    NoData,
    Broken(Box<Error>),
}

impl Log {
    /// Finds the table in `source`, and the `columns` in it.
    ///
    /// # Errors
    /// If the source cannot be read, holds no table, or lacks one of the columns.
    pub fn open(source: Source, columns: &[Column], options: &Options) -> Result<Self> {
        let mut lines = Lines::new(source, options)?;
        let layout = Layout::find(&mut lines, columns, options)?;
        let error = |cause| Error::new(lines.name(), cause);
        let locate = |(place, column): (usize, &Column)| {
            let index = if layout.is_labelled {
                Ok(place)
            } else {
                column.locate(&layout.names, layout.columns)
            };
            Ok((
                index.map_err(|cause| Error { line: layout.header_line, ..error(cause) })?,
                column.kind,
            ))
        };
        let chosen = columns.iter().enumerate().map(locate).collect::<Result<Vec<_>>>()?;
        let origin = options.time_origin.as_deref().map(|text| {
            Moment::from_iso(text)
                .ok_or_else(|| error(format!("the origin {text:?} is not an ISO time")))
        });
        let cells = Cells::new(chosen.clone(), &layout, options, origin.transpose()?).map_err(
            |(place, cause)| error(cause).in_column(chosen[place].0, layout.name(chosen[place].0)),
        )?;
        lines.skip_to(layout.data_line)?;
        let records = if layout.is_labelled {
            Records::labelled(lines, columns)
        } else {
            Records::new(lines, layout.separator)
        };
        let (skip_broken, tally) = (options.skip_broken, Tally::default());
        Ok(Self { records, layout, cells, skip_broken, short_row: None, tally })
    }

    /// The next row that has a value in every chosen column.
    ///
    /// # Errors
    /// At a row that is broken or ambiguous, with its line, its column and the cause.
    pub fn next_row(&mut self) -> Result<Option<&Row>> {
        self.next(false)
    }

    /// The next row that has a value in every chosen column after the first. If it lacks the first,
    /// that is NaN, and the row still counts as skipped.
    ///
    /// # Errors
    /// As [`next_row`](Self::next_row).
    pub fn next_row_of_inputs(&mut self) -> Result<Option<&Row>> {
        self.next(true)
    }

    #[inline]
    fn next(&mut self, may_lack_first: bool) -> Result<Option<&Row>> {
        loop {
            let Some(entry) = self.records.advance()? else {
                if let Some(last) = self.short_row.take() {
                    self.tally.cut_short.add(last.line.unwrap_or_default());
                }
                return Ok(None);
            };
            let content = self.read_entry(entry)?;
            self.cells.row.line = self.records.line();
            self.cells.row.index = self.tally.used + self.tally.skipped();
            match content {
                Content::Readings => {
                    self.tally.used += 1;
                    break;
                }
                Content::Gap => {
                    if self.layout.is_labelled {
                        self.tally.unlabelled.add(self.records.line());
                    } else {
                        self.tally.missing += 1;
                    }
                    let inputs = self.cells.row.numbers().get(1..).unwrap_or_default();
                    if may_lack_first && !inputs.iter().any(|input| input.is_nan()) {
                        break;
                    }
                }
                Content::NoData => {}
                Content::Broken(error) => self.break_at(*error)?,
            }
        }
        Ok(Some(&self.cells.row))
    }

    /// Whether the source is [live](Source::live), and more rows may be long in coming.
    ///
    /// # Errors
    /// If the source cannot be read.
    pub fn is_slow(&mut self) -> Result<bool> {
        self.records.is_slow()
    }

    /// The ISO time from which dates and clock times are counted, once there is one.
    pub fn time_origin(&self) -> Option<String> {
        self.cells.origin.map(|origin| origin.to_string())
    }

    /// How many rows have been given so far.
    pub fn rows(&self) -> u64 {
        self.tally.used
    }

    /// How many data rows have been passed over so far: for a missing value, or as cut or broken.
    pub fn skipped(&self) -> u64 {
        self.tally.skipped()
    }

    /// What the user should be told about the lines that were not used, and how others were read.
    pub fn notes(&self) -> Vec<String> {
        let how_read =
            self.cells.chosen.iter().enumerate().filter_map(|(place, &(index, kind))| {
                let unit = match kind {
                    Kind::Time => format!("seconds from {}", self.time_origin()?),
                    Kind::Text => return None,
                    Kind::Number | Kind::Flag => self.layout.unit(index)?.to_owned(),
                };
                Some(format!("{} is in {unit}", self.name(place)))
            });
        let notes = self.layout.notes.iter().chain(&self.cells.labels.notes).cloned();
        let notes = notes.chain(how_read).chain(self.tally.notes());
        notes.map(|note| format!("{}: {note}", self.file())).collect()
    }

    /// The name of the source.
    pub fn file(&self) -> &str {
        self.records.file()
    }

    /// The header's name for a chosen column, or "column 3" if it has none.
    pub fn name(&self, column: usize) -> String {
        match (self.layout.name(self.position(column)), self.position(column)) {
            ("", index) => format!("column {}", index + 1),
            (name, _) => name.to_owned(),
        }
    }

    /// Where a chosen column is in the table, from 0.
    pub fn position(&self, column: usize) -> usize {
        self.cells.chosen[column].0
    }

    /// An error about a chosen column on some line, such as a value that a model refuses.
    pub fn error_at(&self, line: u64, column: usize, cause: impl Display) -> Error {
        let index = self.position(column);
        Error::new(self.file(), cause).at_line(line).in_column(index, self.layout.name(index))
    }

    #[inline]
    fn read_entry(&mut self, entry: Entry) -> Result<Content> {
        let line = self.records.line();
        match entry {
            Entry::Comment => {
                if self.tally.used > 0 && self.records.cells().len() >= self.layout.columns {
                    self.tally.comments.add(line);
                }
                return Ok(Content::NoData);
            }
            // A quoted empty cell is how a table of one column writes a missing value.
            Entry::EmptyRow if self.layout.width == 1 => {
                self.cells.row.set_missing(0);
                return Ok(Content::Gap);
            }
            Entry::EmptyRow => return Ok(Content::NoData),
            Entry::Ambiguous(place) => {
                let cause = "the line has two fields of this name. Give the words before it too, \
                             or put each reading on a line of its own, as JSON Lines does";
                return Ok(Content::Broken(self.error_at(line, place as usize, cause).into()));
            }
            Entry::Row => {}
        }
        if self.layout.may_have_totals && labels_total(self.records.cell(0)) {
            self.tally.totals.add(line);
            return Ok(Content::NoData);
        }
        if self.records.next_line() > line + 1 {
            self.check_quote()?;
        }
        if let Some(not_the_last) = self.short_row.take() {
            self.break_at(not_the_last)?;
        }
        let (cells, columns) = (self.records.cells().len(), self.layout.columns);
        let miscount = |advice| {
            let cause = format!("{cells} fields, where the table has {columns}. {advice}");
            self.records.error(cause).in_column(cells.min(columns), self.layout.name(cells))
        };
        if cells < self.layout.fewest_cells {
            self.check_columns_stay()?;
            if self.tally.used + self.tally.skipped() == 0 {
                self.tally.cut_short.add(line);
            } else {
                self.short_row = Some(miscount("Mend the line"));
            }
            return Ok(Content::NoData);
        }
        if self.starts_like_header() && self.is_header_again() {
            self.tally.headers.add(line);
            return Ok(Content::NoData);
        }
        let error = if cells > self.layout.width && self.records.filled() > columns {
            miscount("Quote any cell that holds the separator")
        } else {
            match self.cells.read(&self.records, &mut self.layout) {
                Ok(true) => return Ok(Content::Readings),
                Ok(false) => return Ok(Content::Gap),
                Err((place, cause)) => self.error_at(line, place, cause),
            }
        };
        self.check_columns_stay()?;
        Ok(Content::Broken(error.into()))
    }

    /// Refuses a quoted cell that spans lines which are whole rows by themselves.
    #[cold]
    fn check_quote(&self) -> Result<()> {
        let cells_of =
            |line| <[u8]>::split(line, |&byte| byte == self.layout.separator.byte()).collect();
        let mut lines = self.records.text().split(|&byte| byte == b'\n').map(cells_of);
        let is_whole = |cells: &Vec<&[u8]>| cells.len() >= self.layout.fewest_cells;
        let has_readings = |cells: &Vec<&[u8]>| {
            let mut chosen = self.cells.chosen.iter().filter_map(|&(index, _)| cells.get(index));
            chosen.any(|cell| parse_number(cell).is_some())
        };
        let opens_in_row = lines.next().is_some_and(|first| is_whole(&first));
        let rows = lines.filter(|cells| is_whole(cells) && has_readings(cells)).count();
        if rows > usize::from(!opens_in_row) {
            let last = self.records.next_line() - 1;
            let cause = format!(
                "a quote opens here and takes in the rows up to line {last}. Remove the stray quotes"
            );
            return Err(self.records.error(cause));
        }
        Ok(())
    }

    /// Refuses a second header that has a chosen column in another place.
    #[cold]
    fn check_columns_stay(&self) -> Result<()> {
        for (place, &(index, _)) in self.cells.chosen.iter().enumerate() {
            let name = self.layout.name(index).as_bytes();
            let is_name = |cell: &[u8]| !name.is_empty() && cell.eq_ignore_ascii_case(name);
            if self.records.cells().len() > 1
                && !is_name(self.records.cell(index))
                && self.records.cells().any(is_name)
            {
                let cause = "a new header has this column in another place. Split the log here";
                return Err(self.error_at(self.records.line(), place, cause));
            }
        }
        Ok(())
    }

    /// A quick test that nearly every row of data fails.
    #[inline]
    fn starts_like_header(&self) -> bool {
        let first = self.records.cell(0).first();
        first == self.layout.name(0).as_bytes().first()
            || first.is_some_and(|byte| !byte.is_ascii())
    }

    fn is_header_again(&self) -> bool {
        let names = &self.layout.names;
        let is_name = |(index, name): (usize, &String)| {
            let cell = self.records.cell(index);
            // Files that were joined end to end keep their byte-order marks.
            cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell) == name.as_bytes()
                || (!cell.is_ascii() && String::from_utf8_lossy(cell) == *name)
        };
        self.layout.header_line.is_some()
            && names.iter().enumerate().all(is_name)
            // In a table of one column of labels, a label may be the same as the name.
            && (self.layout.columns > 1 || self.cells.chosen.iter().any(|&(_, kind)| kind != Kind::Text))
            // Names that are numbers cannot be told from readings.
            && self.cells.chosen.iter().any(|&(index, _)| parse_number(self.records.cell(index)).is_none())
    }

    /// Stops at a broken row, or counts it if the user said so.
    fn break_at(&mut self, error: Error) -> Result<()> {
        if !self.skip_broken {
            return Err(self.with_advice(error));
        }
        if self.tally.first_break.is_empty() {
            let cause = error.cause.split(". ").next().unwrap_or_default();
            self.tally.first_break = format!("broken ({cause})");
        }
        self.tally.broken.add(error.line.unwrap_or_default());
        Ok(())
    }

    /// Adds the advice to skip broken rows, if that would leave any. Reading cannot go on after it.
    #[cold]
    fn with_advice(&mut self, mut error: Error) -> Error {
        self.skip_broken = true;
        // The line after a short one has been split, and is still to be read.
        let mut entry = Some(Entry::Row);
        let mut has_sound_row = self.tally.used > 0;
        for _ in 0..SEARCHED_LINES {
            let Some(current) = entry.filter(|_| !has_sound_row) else { break };
            has_sound_row = matches!(self.read_entry(current), Ok(Content::Readings));
            entry = if has_sound_row { None } else { self.records.advance().ok().flatten() };
            if self.records.is_slow() != Ok(false)
                && self.records.line() > error.line.unwrap_or(0) + 3
            {
                break;
            }
        }
        if has_sound_row {
            error.cause += ". To leave out such rows, give --skip-broken";
        } else if let Some(cause) = error.cause.strip_suffix(MISSING) {
            error.cause = format!("{cause}, and no row near it can be read. Choose another column");
        }
        self.skip_broken = false;
        error
    }
}
