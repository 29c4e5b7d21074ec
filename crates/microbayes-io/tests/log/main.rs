//! The log reader, on files as people save them.

mod advice;
mod instruments;
mod invariants;
mod layouts;
mod live;
mod properties;
mod refusals;
mod times;

use std::io::Cursor;

use microbayes_io::{Column, Log, Options, Result, Source};

/// Everything that a log gave.
#[derive(Debug, PartialEq)]
struct Read {
    rows: Vec<Vec<f64>>,
    skipped: u64,
    notes: String,
}

fn open(text: impl AsRef<[u8]>, columns: &[Column], options: &Options) -> Result<Log> {
    Log::open(Source::new("log", Cursor::new(text.as_ref().to_vec())), columns, options)
}

fn read_with(text: impl AsRef<[u8]>, columns: &[&str], options: &Options) -> Result<Read> {
    let columns: Vec<Column> = columns.iter().map(Column::number).collect();
    let mut log = open(text, &columns, options)?;
    let mut rows = Vec::new();
    while let Some(row) = log.next_row()? {
        rows.push(row.numbers().to_vec());
    }
    Ok(Read { rows, skipped: log.skipped(), notes: log.notes().join("\n") })
}

fn read(text: impl AsRef<[u8]>, columns: &[&str]) -> Result<Read> {
    read_with(text, columns, &Options::default())
}
