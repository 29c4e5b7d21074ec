//! Streaming the chosen columns of a log.

use std::fmt::Display;

use crate::columns::Kind;
use crate::labels::{Labels, parse_flag};
use crate::layout::labels_total;
use crate::lines::Lines;
use crate::number::could_group_thousands;
use crate::tally::Tally;
use crate::{
    Column, DecimalMark, Entry, Error, Layout, Options, Records, Result, Row, Separator, Source,
    excerpt, parse_number,
};

/// A table that is read row by row, in constant memory.
pub struct Log {
    records: Records,
    layout: Layout,
    /// For each chosen column, its index in the table and its kind.
    chosen: Vec<(usize, Kind)>,
    missing_words: Vec<String>,
    missing_numbers: Vec<f64>,
    skip_broken: bool,
    /// A row with too few fields, which is forgiven if it proves to be the last.
    short_row: Option<Error>,
    row: Row,
    labels: Labels,
    tally: Tally,
}

/// What a line turned out to hold.
enum Content {
    Readings,
    Gap,
    NoData,
}

impl Log {
    /// Finds the table in `source`, and the `columns` in it.
    ///
    /// # Errors
    /// If the source cannot be read, holds no table, or lacks one of the columns.
    pub fn open(source: Source, columns: &[Column], options: &Options) -> Result<Self> {
        let mut lines = Lines::new(source);
        let layout = Layout::find(&mut lines, columns, options)?;
        let locate = |column: &Column| match column.locate(&layout.names, layout.columns) {
            Ok(index) => Ok((index, column.kind)),
            Err(cause) => {
                Err(Error { line: layout.header_line, ..Error::new(lines.name(), cause) })
            }
        };
        let chosen = columns.iter().map(locate).collect::<Result<Vec<_>>>()?;
        lines.skip_to(layout.data_line)?;
        let missing_words: Vec<String> = options.missing.iter().map(|v| v.trim().into()).collect();
        Ok(Self {
            records: Records::new(lines, layout.separator),
            missing_numbers: missing_words
                .iter()
                .filter_map(|v| parse_number(v.as_bytes()))
                .collect(),
            missing_words,
            skip_broken: options.skip_broken,
            short_row: None,
            row: Row::new(chosen.len()),
            labels: Labels::default(),
            tally: Tally::default(),
            layout,
            chosen,
        })
    }

    /// The next row that has a value in every chosen column.
    ///
    /// # Errors
    /// At a row that is broken or ambiguous, with its line, its column and the cause.
    pub fn next_row(&mut self) -> Result<Option<&Row>> {
        loop {
            let Some(entry) = self.records.advance()? else {
                if let Some(last) = self.short_row.take() {
                    self.tally.cut_short.add(last.line.unwrap_or_default());
                }
                return Ok(None);
            };
            match self.read_entry(entry)? {
                Content::Readings => break,
                Content::Gap => self.tally.missing += 1,
                Content::NoData => {}
            }
        }
        self.row.line = self.records.line();
        self.row.index = self.tally.used + self.tally.skipped();
        self.tally.used += 1;
        Ok(Some(&self.row))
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
        let notes =
            self.layout.notes.iter().chain(&self.labels.notes).cloned().chain(self.tally.notes());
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
        self.chosen[column].0
    }

    /// An error about a chosen column on some line, such as a value that a model refuses.
    pub fn error_at(&self, line: u64, column: usize, cause: impl Display) -> Error {
        let index = self.position(column);
        Error::new(self.file(), cause).at_line(line).in_column(index, self.layout.name(index))
    }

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
            Entry::EmptyRow if self.layout.width == 1 => return Ok(Content::Gap),
            Entry::EmptyRow => return Ok(Content::NoData),
            Entry::Row => {}
        }
        if self.layout.may_have_totals && labels_total(self.records.cell(0)) {
            self.tally.totals.add(line);
            return Ok(Content::NoData);
        }
        if let Some(not_the_last) = self.short_row.take() {
            self.break_at(not_the_last)?;
        }
        let (cells, columns) = (self.records.cells().len(), self.layout.columns);
        let miscount = |advice| {
            let cause = format!("{cells} fields, where the table has {columns}. {advice}");
            self.records.error(cause).in_column(cells.min(columns), self.layout.name(cells))
        };
        if cells < columns {
            if self.tally.used + self.tally.skipped() == 0 {
                self.tally.cut_short.add(line);
            } else {
                self.short_row = Some(miscount("Mend the line, or give --skip-broken"));
            }
            return Ok(Content::NoData);
        }
        if self.is_header_again() {
            self.tally.headers.add(line);
            return Ok(Content::NoData);
        }
        let outcome = if cells > self.layout.width && self.records.filled() > columns {
            Err(miscount("Quote any cell that holds the separator, or give --skip-broken"))
        } else {
            self.read_cells()
        };
        outcome.or_else(|error| self.break_at(error).map(|()| Content::NoData))
    }

    fn is_header_again(&self) -> bool {
        let names = &self.layout.names;
        let is_name = |(index, name): (usize, &String)| {
            let cell = self.records.cell(index);
            // Files that were joined end to end keep their byte-order marks.
            cell.strip_prefix("\u{feff}".as_bytes()).unwrap_or(cell) == name.as_bytes()
                || (!cell.is_ascii() && String::from_utf8_lossy(cell) == *name)
        };
        !names.is_empty()
            && names.iter().enumerate().all(is_name)
            // In a table of one column of labels, a label may be the same as the name.
            && (self.layout.columns > 1 || self.chosen.iter().any(|&(_, kind)| kind != Kind::Text))
            // Names that are numbers cannot be told from readings.
            && self.chosen.iter().any(|&(index, _)| parse_number(self.records.cell(index)).is_none())
    }

    /// Stops at a broken row, or counts it if the user said so.
    fn break_at(&mut self, error: Error) -> Result<()> {
        if !self.skip_broken {
            return Err(error);
        }
        if self.tally.first_break.is_empty() {
            let cause = error.cause.split(". ").next().unwrap_or_default();
            self.tally.first_break = format!("broken ({cause})");
        }
        self.tally.broken.add(error.line.unwrap_or_default());
        Ok(())
    }

    fn read_cells(&mut self) -> Result<Content> {
        let mut content = Content::Readings;
        self.row.clear();
        let has_decimal_points = self.layout.decimal_mark == Some(DecimalMark::Point);
        for place in 0..self.chosen.len() {
            let (index, kind) = self.chosen[place];
            let cell = self.records.cell(index);
            // Nearly every cell is a plain number, which needs none of the other checks.
            if has_decimal_points
                && kind != Kind::Text
                && let Ok(value) = fast_float2::parse::<f64, _>(cell)
                && value.is_finite()
                && !self.missing_numbers.contains(&value)
            {
                self.row.set_number(place, value, cell);
                continue;
            }
            match self.read_cell(place) {
                Ok(true) => {}
                Ok(false) => content = Content::Gap,
                Err(cause) => {
                    let cell = excerpt(self.records.cell(self.position(place)));
                    return Err(self.error_at(
                        self.records.line(),
                        place,
                        format!("{cell} {cause}"),
                    ));
                }
            }
        }
        Ok(content)
    }

    /// Stores a cell in the row and says whether it has a value, or says what is wrong with it.
    fn read_cell(&mut self, place: usize) -> Result<bool, String> {
        let (index, kind) = self.chosen[place];
        let cell = self.records.cell(index);
        if kind == Kind::Text
            && let Some(label) = self.labels.known(cell)
        {
            self.row.set_label(place, label);
            return Ok(true);
        }
        let value = parse_number(cell);
        if cell.is_empty()
            || value.is_some_and(|value| is_missing(value, &self.missing_numbers))
            || self.missing_words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(cell))
        {
            return Ok(false);
        }
        if kind == Kind::Text {
            let text = str::from_utf8(cell).map_err(|_| "is not UTF-8. Save the log as UTF-8")?;
            self.row.set_label(place, &self.labels.read(text, self.records.line()));
            return Ok(true);
        }
        let value = value.or_else(|| parse_flag(cell).filter(|_| kind == Kind::Flag));
        let Some(value) = value.filter(|value| value.is_finite()) else {
            let what = if value.is_some() { "is not finite" } else { "is not a number" };
            return Err(format!("{what}. {}", advice_for(cell)));
        };
        check_decimal_mark(cell, &mut self.layout)?;
        self.row.set_number(place, value, cell);
        Ok(true)
    }
}

fn is_missing(value: f64, missing: &[f64]) -> bool {
    value.is_nan() || missing.contains(&value)
}

/// Holds a log to one decimal mark, so that a mark between thousands is never taken for it.
pub(crate) fn check_decimal_mark(cell: &[u8], layout: &mut Layout) -> Result<(), String> {
    let Some(mark) = DecimalMark::of(cell) else { return Ok(()) };
    match layout.decimal_mark {
        Some(usual) if usual == mark => {}
        Some(usual) => {
            return Err(format!(
                "has a {}, but the log's decimal mark is a {}. Save the log with one decimal mark \
                 and no marks between thousands, or give --decimal {0}",
                mark.name(),
                usual.name()
            ));
        }
        // Logs take to semicolons in order to have decimal commas.
        None if mark == DecimalMark::Comma
            && layout.separator != Separator::Semicolon
            && could_group_thousands(cell) =>
        {
            return Err("has either a decimal comma or a comma between thousands. Give --decimal \
                        comma, or save the log without marks between thousands"
                .to_owned());
        }
        None => {
            if mark == DecimalMark::Comma && could_group_thousands(cell) {
                layout.notes.push(format!("the comma in {} is taken as decimal", excerpt(cell)));
            }
            layout.decimal_mark = Some(mark);
        }
    }
    Ok(())
}

fn advice_for(cell: &[u8]) -> &'static str {
    let grouped = |byte: &u8| byte.is_ascii_digit() || b"+-.,' \xc2\xa0".contains(byte);
    if cell.len() > 4 && cell.iter().all(grouped) && !cell[1..].contains(&b'-') {
        "Save the log without marks between thousands"
    } else {
        "If it stands for a missing value, name it with --missing; or give --skip-broken"
    }
}
