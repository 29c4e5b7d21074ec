//! What must hold for any bytes at all. The fuzz target uses this file too.

use std::io::{Cursor, Read};

use microbayes_io::{Column, Log, Options, Result, Row, Source};

/// Gives out a few bytes at a time, as a pipe may.
struct Trickle(Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

fn rows(source: Source, columns: &[Column], options: &Options) -> Result<(Vec<Row>, u64)> {
    let mut log = Log::open(source, columns, options)?;
    let mut rows = Vec::new();
    while let Some(row) = log.next_row()? {
        rows.push(row.clone());
    }
    assert_eq!(log.rows(), rows.len() as u64);
    Ok((rows, log.skipped()))
}

/// Reads `text` under the options that `choice` picks. The result must not depend on how the bytes
/// arrive, nor on whether a column is chosen twice.
pub(crate) fn check(choice: u8, text: &[u8]) {
    let names = [["a", "b"], ["1", "2"], ["2", "a"], ["3", "1"]][usize::from(choice & 3)];
    let first = [Column::number, Column::number, Column::flag, Column::text][text.len() % 4];
    let columns = &[first(names[0]), Column::number(names[1])][..=usize::from(choice >> 2 & 1)];
    let options = Options {
        missing: if choice & 8 == 0 { Vec::new() } else { vec!["-1".into(), "x".into()] },
        header: [None, None, Some(true), Some(false)][usize::from(choice >> 4 & 3)],
        time_format: (text.len() % 7 == 6).then(|| "%d/%m/%Y".into()),
        encoding: (text.len() % 11 == 10).then(|| "windows-1252".into()),
        skip_broken: choice & 64 != 0,
        ..Options::default()
    };
    let whole = rows(Source::new("log", Cursor::new(text.to_vec())), columns, &options);
    let twice = [columns, &columns[..1]].concat();
    let trickle = Trickle(Cursor::new(text.to_vec()), 1 + usize::from(choice >> 7) * 6);
    let trickled = rows(Source::new("log", trickle), &twice, &options);

    let outline = |read: Result<(Vec<Row>, u64)>| {
        read.map(|(rows, skipped)| {
            let cells = |row: &Row| {
                let numbers = row.numbers()[..columns.len()].to_vec();
                (row.line, row.index, numbers, row.text(0).to_owned())
            };
            (rows.iter().map(cells).collect::<Vec<_>>(), skipped)
        })
    };
    let whole = outline(whole);
    assert_eq!(whole, outline(trickled));
    if let Ok((rows, skipped)) = whole {
        assert!(rows.iter().flat_map(|row| &row.2).all(|value| value.is_finite()));
        assert!(rows.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
        assert!(rows.last().is_none_or(|last| last.1 < rows.len() as u64 + skipped));
    }
}
