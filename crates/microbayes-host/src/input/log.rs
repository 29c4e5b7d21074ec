//! A log file as an input.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use microbayes_io::{Log, Options, Source};

use super::read_ahead::ReadAhead;
use super::{Column, Input, Row, Rows};
use crate::Literal;

/// A file of this many bytes is worth a thread of its own. A pipe never has one, so that each row
/// is learned as it comes.
const LARGE_FILE: u64 = 256 << 10;

/// A log, and how to read it.
pub struct LogFile {
    path: PathBuf,
    options: Options,
    /// Those of an earlier log.
    inherited: OnceCell<Options>,
    monitor: fn(Source) -> Source,
    opener: fn(&Path) -> Result<Source>,
    /// The name and the contents of a pipe that has to be read twice.
    copy: OnceCell<(String, File)>,
}

impl LogFile {
    /// The log at `path`, or standard input for `-`. Its bytes pass through `monitor`, which may
    /// show the progress.
    pub fn new(path: PathBuf, options: Options, monitor: fn(Source) -> Source) -> Self {
        let opener = |path: &Path| Ok(Source::open(path)?);
        Self { path, options, inherited: OnceCell::new(), monitor, opener, copy: OnceCell::new() }
    }

    /// Has `opener` open the path, which may make a pipe [live](Source::live).
    #[must_use]
    pub fn opened_by(self, opener: fn(&Path) -> Result<Source>) -> Self {
        Self { opener, ..self }
    }

    fn source(&self, again: bool) -> Result<Source> {
        if let Some((name, copy)) = self.copy.get() {
            let mut copy = copy.try_clone()?;
            copy.rewind()?;
            return Ok(Source::new(name, copy));
        }
        let mut source = (self.opener)(&self.path)?;
        if !again || source.size().is_some() {
            return Ok(source);
        }
        let name = source.name().to_owned();
        let mut copy = tempfile::tempfile().context("cannot make a temporary file")?;
        io::copy(&mut source, &mut copy)
            .with_context(|| format!("cannot copy {name} for a second pass"))?;
        self.copy.get_or_init(|| (name, copy));
        self.source(again)
    }
}

impl Input for LogFile {
    fn open(&self, columns: &[Column], again: bool) -> Result<Box<dyn Rows + '_>> {
        let chosen = columns.iter().map(|column| match column {
            Column::Number(name) => microbayes_io::Column::number(name),
            Column::Flag(name) => microbayes_io::Column::flag(name),
            Column::Text(name) => microbayes_io::Column::text(name),
        });
        let source = self.source(again)?;
        let reads_ahead = source.size() >= Some(LARGE_FILE) && rayon::current_num_threads() > 1;
        let source = (self.monitor)(source);
        let options = self.options.clone().or(self.inherited.get().cloned().unwrap_or_default());
        let log = Log::open(source, &chosen.collect::<Vec<_>>(), &options)?;
        let rows = LogRows { log, options, has_label: matches!(columns, [Column::Text(_), ..]) };
        Ok(if reads_ahead { Box::new(ReadAhead::new(rows)) } else { Box::new(rows) })
    }

    fn has_missing_codes(&self) -> bool {
        !self.options.missing.is_empty()
    }

    fn inherit(&self, earlier: Options) {
        self.inherited.get_or_init(|| earlier);
    }
}

struct LogRows {
    log: Log,
    options: Options,
    has_label: bool,
}

/// Copies the reader's next row, and says whether there was one.
#[inline]
fn store(next: Option<&microbayes_io::Row>, has_label: bool, row: &mut Row) -> bool {
    let Some(next) = next else { return false };
    let cell = |(column, &double)| Literal { double, single: next.number(column) };
    (row.line, row.index) = (next.line, next.index);
    row.cells.clear();
    row.cells.extend(next.numbers().iter().enumerate().map(cell));
    if has_label {
        next.text(0).clone_into(&mut row.label);
    }
    true
}

impl Rows for LogRows {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        Ok(store(self.log.next_row()?, self.has_label, row))
    }

    fn read_inputs(&mut self, row: &mut Row) -> Result<bool> {
        Ok(store(self.log.next_row_of_inputs()?, self.has_label, row))
    }

    fn is_slow(&mut self) -> Result<bool> {
        Ok(self.log.is_slow()?)
    }

    fn options(&self) -> Option<Options> {
        Some(Options { time_origin: self.log.time_origin(), ..self.options.clone() })
    }

    fn source(&self) -> &str {
        self.log.file()
    }

    fn name(&self, column: usize) -> String {
        self.log.name(column)
    }

    fn position(&self, column: usize) -> usize {
        self.log.position(column)
    }

    fn skipped(&self) -> u64 {
        self.log.skipped()
    }

    fn notes(&self) -> Vec<String> {
        self.log.notes()
    }

    fn error_at(&self, line: u64, column: usize, cause: &str) -> microbayes_io::Error {
        self.log.error_at(line, column, cause)
    }
}
