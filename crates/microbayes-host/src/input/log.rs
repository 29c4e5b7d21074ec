//! A log file as an input.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, Seek};
use std::path::PathBuf;

use anyhow::{Context, Result};
use microbayes_io::{Log, Options, Source};

use super::{Column, Input, Row, Rows};
use crate::Literal;

/// A log, and how to read it.
pub struct LogFile {
    path: PathBuf,
    options: Options,
    monitor: fn(Source) -> Source,
    /// The name and the contents of a pipe that has to be read twice.
    copy: OnceCell<(String, File)>,
}

impl LogFile {
    /// The log at `path`, or standard input for `-`. Its bytes pass through `monitor`, which may
    /// show the progress.
    pub fn new(path: PathBuf, options: Options, monitor: fn(Source) -> Source) -> Self {
        Self { path, options, monitor, copy: OnceCell::new() }
    }

    fn source(&self, again: bool) -> Result<Source> {
        if let Some((name, copy)) = self.copy.get() {
            let mut copy = copy.try_clone()?;
            copy.rewind()?;
            return Ok(Source::new(name, copy));
        }
        let mut source = Source::open(&self.path)?;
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
        let source = (self.monitor)(self.source(again)?);
        let log = Log::open(source, &chosen.collect::<Vec<_>>(), &self.options)?;
        Ok(Box::new(LogRows { log, has_label: matches!(columns, [Column::Text(_), ..]) }))
    }

    fn has_missing_codes(&self) -> bool {
        !self.options.missing.is_empty()
    }
}

struct LogRows {
    log: Log,
    has_label: bool,
}

impl Rows for LogRows {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        let Some(next) = self.log.next_row()? else { return Ok(false) };
        let cell = |(column, &double)| Literal { double, single: next.number(column) };
        (row.line, row.index) = (next.line, next.index);
        row.cells.clear();
        row.cells.extend(next.numbers().iter().enumerate().map(cell));
        if self.has_label {
            next.text(0).clone_into(&mut row.label);
        }
        Ok(true)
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
