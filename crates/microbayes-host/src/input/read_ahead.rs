//! Reading a file on a second thread, while the first learns from the rows before.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

use anyhow::{Context, Result};

use super::{Row, Rows};
use crate::Literal;

/// A batch is large enough that handing it over costs little, and small enough to stay in the cache.
const BATCH_BYTES: usize = 128 << 10;
/// How many batches go round between the threads.
const BATCHES: usize = 4;

/// [`Rows::read`] or [`Rows::read_inputs`].
type Read<R> = fn(&mut R, &mut Row) -> Result<bool>;

/// The rows of `R`, and then any error, in their own order.
///
/// The first call to read a row settles whether rows that lack their reading are given. Counts and
/// notes may cover rows that are yet to be given.
// It is written at each row, so it must share no cache line with what the other thread writes.
#[repr(align(128))]
pub(super) struct ReadAhead<R> {
    rows: Arc<Mutex<R>>,
    source: String,
    batch: Batch,
    /// How many of its rows have been given.
    given: usize,
    reader: Option<Reader>,
}

/// Some rows, packed end to end.
#[derive(Default)]
struct Batch {
    places: Vec<Place>,
    cells: Vec<Literal>,
    labels: String,
    width: usize,
    /// What follows the rows, if no more do.
    end: Option<Result<()>>,
}

#[derive(Clone)]
struct Place {
    line: u64,
    index: u64,
    label: std::ops::Range<usize>,
}

impl Batch {
    fn fill<R>(&mut self, rows: &mut R, read: Read<R>) {
        let mut row = Row::default();
        self.places.clear();
        self.cells.clear();
        self.labels.clear();
        while size_of_val(&*self.places) + size_of_val(&*self.cells) + self.labels.len()
            < BATCH_BYTES
        {
            match read(rows, &mut row) {
                Ok(true) => {}
                end => return self.end = Some(end.map(drop)),
            }
            let label = self.labels.len()..self.labels.len() + row.label.len();
            self.places.push(Place { line: row.line, index: row.index, label });
            self.cells.extend_from_slice(&row.cells);
            self.labels.push_str(&row.label);
            self.width = row.cells.len();
        }
    }

    /// Copies the rows of `full` in one burst. This memory was last in the other core's cache, so filling
    /// it row by row would wait for each of its lines in turn.
    fn take_from(&mut self, full: &mut Self) {
        self.places.clone_from(&full.places);
        self.cells.clone_from(&full.cells);
        self.labels.clone_from(&full.labels);
        (self.width, self.end) = (full.width, full.end.take());
    }

    #[inline]
    fn unpack(&self, number: usize, row: &mut Row) {
        let Place { line, index, label } = &self.places[number];
        (row.line, row.index) = (*line, *index);
        self.cells[number * self.width..][..self.width].clone_into(&mut row.cells);
        self.labels[label.clone()].clone_into(&mut row.label);
    }
}

/// The thread that fills the batches.
struct Reader {
    used: Sender<Batch>,
    filled: Receiver<Batch>,
    thread: JoinHandle<()>,
}

impl Reader {
    fn start<R: Send + 'static>(rows: Arc<Mutex<R>>, read: Read<R>) -> Result<Self> {
        let ((used, to_fill), (done, filled)) = (channel(), channel());
        let thread = std::thread::Builder::new().spawn(move || {
            let mut own = Batch::default();
            for mut batch in std::iter::repeat_with(Batch::default).take(BATCHES - 1).chain(to_fill)
            {
                own.fill(&mut *locked(&rows), read);
                batch.take_from(&mut own);
                let is_last = batch.end.is_some();
                if done.send(batch).is_err() || is_last {
                    break;
                }
            }
        });
        Ok(Self { used, filled, thread: thread.context("cannot start a thread to read")? })
    }
}

fn locked<R>(rows: &Mutex<R>) -> MutexGuard<'_, R> {
    rows.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<R: Rows + Send + 'static> ReadAhead<R> {
    pub(super) fn new(rows: R) -> Self {
        let (source, rows) = (rows.source().to_owned(), Arc::new(Mutex::new(rows)));
        Self { rows, source, batch: Batch::default(), given: 0, reader: None }
    }

    #[inline]
    fn next(&mut self, read: Read<R>, row: &mut Row) -> Result<bool> {
        while self.given == self.batch.places.len() {
            if let Some(end) = &mut self.batch.end {
                return std::mem::replace(end, Ok(())).map(|()| false);
            }
            self.next_batch(read)?;
        }
        self.batch.unpack(self.given, row);
        self.given += 1;
        Ok(true)
    }

    #[cold]
    fn next_batch(&mut self, read: Read<R>) -> Result<()> {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            none => none.insert(Reader::start(self.rows.clone(), read)?),
        };
        self.given = 0;
        // After its last batch the thread takes no more.
        _ = reader.used.send(std::mem::take(&mut self.batch));
        self.batch = reader.filled.recv().context("the thread that reads has failed")?;
        Ok(())
    }
}

/// Waits for the thread, so that the file is closed and its progress bar gone.
impl<R> Drop for ReadAhead<R> {
    fn drop(&mut self) {
        if let Some(Reader { used, filled, thread }) = self.reader.take() {
            drop((used, filled));
            _ = thread.join();
        }
    }
}

impl<R: Rows + Send + 'static> Rows for ReadAhead<R> {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        self.next(R::read, row)
    }

    fn read_inputs(&mut self, row: &mut Row) -> Result<bool> {
        self.next(R::read_inputs, row)
    }

    fn options(&self) -> Option<microbayes_io::Options> {
        locked(&self.rows).options()
    }

    fn source(&self) -> &str {
        &self.source
    }

    fn name(&self, column: usize) -> String {
        locked(&self.rows).name(column)
    }

    fn position(&self, column: usize) -> usize {
        locked(&self.rows).position(column)
    }

    fn skipped(&self) -> u64 {
        locked(&self.rows).skipped()
    }

    fn notes(&self) -> Vec<String> {
        locked(&self.rows).notes()
    }

    fn error_at(&self, line: u64, column: usize, cause: &str) -> microbayes_io::Error {
        locked(&self.rows).error_at(line, column, cause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::{Array, Arrays, Column, Input};

    /// Many batches of labelled rows, some of which are skipped, and then one that is broken.
    #[test]
    fn it_gives_the_same_rows_and_then_the_same_error() {
        struct Replay(std::vec::IntoIter<Result<Row>>);
        impl Rows for Replay {
            fn read(&mut self, row: &mut Row) -> Result<bool> {
                Ok(self.0.next().transpose()?.map(|next| *row = next).is_some())
            }
            fn source(&self) -> &'static str {
                "rows"
            }
            fn name(&self, _: usize) -> String {
                String::new()
            }
            fn position(&self, column: usize) -> usize {
                column
            }
            fn skipped(&self) -> u64 {
                0
            }
        }
        fn all(rows: &mut dyn Rows) -> Vec<Result<Row>> {
            let next = || {
                let mut row = Row::default();
                rows.read(&mut row).map(|has_row| has_row.then_some(row)).transpose()
            };
            std::iter::from_fn(next).collect()
        }

        let labels: Vec<_> = (0..20_000).map(|row| "é".repeat(row % 7)).collect();
        let mut numbers: Vec<_> = (0..20_000).map(f64::from).collect();
        numbers[19_998..].fill(f64::INFINITY);
        let arrays = Arrays(vec![("a", Array::Labels(&labels)), ("b", Array::Numbers(&numbers))]);
        let columns = [Column::Text("a".into()), Column::Number("b".into())];
        let direct = || all(&mut *arrays.open(&columns, false).unwrap());
        let ahead = || ReadAhead::new(Replay(direct().into_iter()));
        let in_words = |rows: Vec<Result<Row>>| -> Vec<_> {
            rows.into_iter().map(|row| row.map_err(|error| error.to_string())).collect()
        };
        let expected = in_words(direct());
        assert!(expected.len() > 17_000 && expected.last().is_some_and(Result::is_err));
        assert!(in_words(all(&mut ahead())) == expected);
        // One that is dropped early must not wait for a thread that waits for it.
        assert!(ahead().read(&mut Row::default()).unwrap());
    }
}
