//! Rows of cells and comment lines, split by the csv crate's parser, csv-core, or
//! picked from labelled lines.

use csv_core::Terminator;

use crate::labelled::fields;
use crate::lines::Lines;
use crate::{
    Column, Error, Layout, MAX_COLUMNS, MAX_LINE_BYTES, Options, Result, Separator, Source,
};

/// What [`Records::advance`] came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    /// A row, with at least one cell that is not empty.
    Row,
    /// A row of empty cells.
    EmptyRow,
    /// A line that starts with `#`, `//` or a code fence. Its cells are those of the text after the marker.
    Comment,
    /// A labelled line that has the chosen column in this place twice.
    Ambiguous(u32),
}

/// A cursor over the rows and comments of a file. Blank lines are passed over.
pub(crate) struct Records {
    lines: Lines,
    separator: Separator,
    /// If the lines are labelled, the names whose values are the cells.
    labels: Vec<Column>,
    /// Is given one whole row at a time, so that line numbers and the length limit are exact.
    splitter: csv_core::Reader,
    /// The latest line, as it is in the source.
    raw_line: Vec<u8>,
    /// The latest row or comment, as the splitter is given it.
    text: Vec<u8>,
    /// The cells end to end, without their quotes.
    bytes: Vec<u8>,
    /// Where each cell starts in `bytes`, and then where the last one ends.
    bounds: Vec<usize>,
    /// The number of cells. Both buffers are longer than they need be.
    count: usize,
    line: u64,
}

impl Records {
    /// Stands at the top of `source`, after finding its layout from the first lines.
    pub(crate) fn open(source: Source, options: &Options) -> Result<(Self, Layout)> {
        let mut lines = Lines::new(source, options)?;
        let layout = Layout::find(&mut lines, &[], options)?;
        Ok((Self::new(lines, layout.separator), layout))
    }

    pub(crate) fn new(lines: Lines, separator: Separator) -> Self {
        let mut splitter = csv_core::ReaderBuilder::new()
            .delimiter(separator.byte())
            .terminator(Terminator::Any(b'\n'))
            .build();
        // After a first, empty line it no longer looks for a byte-order mark.
        splitter.read_record(b"\n", &mut [0], &mut [0]);
        let (labels, raw_line, text, bytes, bounds) = Default::default();
        Self {
            lines,
            separator,
            labels,
            splitter,
            raw_line,
            text,
            bytes,
            bounds,
            count: 0,
            line: 0,
        }
    }

    /// A cursor over labelled lines, with a cell for each of the `columns`.
    pub(crate) fn labelled(lines: Lines, columns: &[Column]) -> Self {
        Self { labels: columns.to_vec(), ..Self::new(lines, Separator::Space) }
    }

    /// Moves to the next row or comment.
    pub(crate) fn advance(&mut self) -> Result<Option<Entry>> {
        loop {
            self.line = self.lines.number();
            if !self.lines.read(&mut self.raw_line)? {
                return Ok(None);
            }
            if !self.raw_line.trim_ascii().is_empty() {
                break;
            }
        }
        if !self.labels.is_empty() {
            return Ok(Some(self.pick_fields()));
        }
        // Between spaces the stamp is two columns of its own, which can be chosen.
        if self.separator != Separator::Space && has_monitor_stamp(&self.raw_line) {
            self.raw_line.drain(..MONITOR_STAMP.len());
        }
        self.text.clear();
        if let Some(comment) = comment_text(&self.raw_line) {
            if append_unpadded(comment, self.separator, false, &mut self.text) {
                self.text.push(b'"');
            }
            self.split();
            return Ok(Some(Entry::Comment));
        }
        self.gather_row()?;
        self.split();
        if self.count > MAX_COLUMNS {
            return Err(self.error(format!("more than the limit of {MAX_COLUMNS} columns")));
        }
        let is_empty = self.bytes[..self.bounds[self.count]].trim_ascii_start().is_empty();
        Ok(Some(if is_empty { Entry::EmptyRow } else { Entry::Row }))
    }

    /// The cells that [`advance`](Self::advance) came to, without quotes or padding.
    pub(crate) fn cells(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator {
        (0..self.count).map(|index| self.cell(index))
    }

    /// One of the [`cells`](Self::cells), or an empty one past their end.
    #[inline]
    pub(crate) fn cell(&self, index: usize) -> &[u8] {
        if index >= self.count {
            return &[];
        }
        self.bytes[self.bounds[index]..self.bounds[index + 1]].trim_ascii()
    }

    /// How many [`cells`](Self::cells) there are up to the last that is not empty.
    pub(crate) fn filled(&self) -> usize {
        self.cells().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// The whole of the row, or of the comment after its marker.
    pub(crate) fn text(&self) -> &[u8] {
        &self.text
    }

    /// The line on which the row or comment starts, from 1.
    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// Whether a line end follows the row. Only the last of a file can lack one.
    pub(crate) fn has_line_end(&self) -> bool {
        self.lines.had_line_end()
    }

    /// The name of the source.
    pub(crate) fn file(&self) -> &str {
        self.lines.name()
    }

    /// An error at the current line.
    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(self.file(), cause).at_line(self.line)
    }

    pub(crate) fn next_line(&self) -> u64 {
        self.lines.number()
    }

    pub(crate) fn is_slow(&mut self) -> Result<bool> {
        self.lines.is_slow()
    }

    /// Takes for each label the field of the latest line that matches it best.
    fn pick_fields(&mut self) -> Entry {
        let is_comment = comment_text(&self.raw_line).is_some();
        let fields = if is_comment { Vec::new() } else { fields(&self.raw_line) };
        (self.bytes, self.bounds, self.count) = (Vec::new(), vec![0], self.labels.len());
        let mut entry = if is_comment { Entry::Comment } else { Entry::Row };
        for (column, place) in self.labels.iter().zip(0..) {
            let matches =
                fields.iter().filter_map(|it| Some((column.labels(&it.label)?, &it.value)));
            let mut matches: Vec<(u8, &String)> = matches.collect();
            matches.sort_by_key(|&(distance, _)| distance);
            match matches[..] {
                [(best, _), (next, _), ..] if best == next => {
                    if entry == Entry::Row {
                        entry = Entry::Ambiguous(place);
                    }
                }
                [(_, value), ..] => self.bytes.extend(value.bytes()),
                [] => {}
            }
            self.bounds.push(self.bytes.len());
        }
        entry
    }

    /// Collects the latest line, and more until no quote is open.
    fn gather_row(&mut self) -> Result<()> {
        let mut quoted = false;
        loop {
            quoted = append_unpadded(&self.raw_line, self.separator, quoted, &mut self.text);
            if !quoted {
                return Ok(());
            }
            self.text.push(b'\n');
            if self.text.len() > MAX_LINE_BYTES || !self.lines.read(&mut self.raw_line)? {
                return Err(self.error("a quote opens here and is never closed"));
            }
        }
    }

    fn split(&mut self) {
        self.text.push(b'\n');
        // Every byte could end a cell.
        if self.bytes.len() < self.text.len() {
            self.bytes.resize(self.text.len(), 0);
            self.bounds.resize(self.text.len() + 1, 0);
        }
        let ends = &mut self.bounds[1..];
        (_, _, _, self.count) = self.splitter.read_record(&self.text, &mut self.bytes, ends);
    }
}

/// What Arduino's serial monitor puts before each line, with a 0 for any digit.
const MONITOR_STAMP: &[u8; 16] = b"00:00:00.000 -> ";

#[inline]
fn has_monitor_stamp(line: &[u8]) -> bool {
    let shape = |byte: u8| if byte.is_ascii_digit() { b'0' } else { byte };
    // The arrow is looked for first, since few lines have one there.
    line.len() > MONITOR_STAMP.len()
        && line[14] == b'>'
        && line.first_chunk().is_some_and(|start: &[u8; 16]| start.map(shape) == *MONITOR_STAMP)
}

/// What follows the marker, if `line` is a comment.
#[inline]
pub(crate) fn comment_text(line: &[u8]) -> Option<&[u8]> {
    const SPREADSHEET_ERRORS: [&str; 7] =
        ["N/A", "DIV/0!", "VALUE!", "REF!", "NUM!", "NAME?", "NULL!"];
    match line.trim_ascii_start() {
        [b'#', text @ ..] => {
            let is_cell = SPREADSHEET_ERRORS.iter().any(|name| text.starts_with(name.as_bytes()));
            (!is_cell).then_some(text)
        }
        [b'/', b'/', text @ ..] | [b'`', b'`', b'`', text @ ..] => Some(text),
        _ => None,
    }
}

/// Appends `line` without the padding that csv-core would misread: before an opening quote, or
/// in a run of spaces that is one separator. Takes and returns whether a quote is open.
fn append_unpadded(
    line: &[u8],
    separator: Separator,
    mut quoted: bool,
    text: &mut Vec<u8>,
) -> bool {
    if separator != Separator::Space && memchr::memchr(b'"', line).is_none() {
        text.extend_from_slice(line);
        return quoted;
    }
    let mut at_cell_start = !quoted;
    let mut just_closed = false;
    for &byte in line {
        if at_cell_start && separator.pads(byte) {
            continue;
        }
        let separates = !quoted
            && (byte == separator.byte() || (separator == Separator::Space && byte == b'\t'));
        let toggles = byte == b'"' && (quoted || at_cell_start || just_closed);
        if just_closed && !toggles && !separates && !byte.is_ascii_whitespace() {
            // csv-core would join the two parts of `"1"2` into a number.
            text.push(b'\'');
        }
        just_closed = toggles && quoted;
        quoted ^= toggles;
        at_cell_start = separates;
        text.push(if separates { separator.byte() } else { byte });
    }
    if separator == Separator::Space && at_cell_start {
        text.pop();
    }
    quoted
}
