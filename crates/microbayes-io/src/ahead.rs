//! Other cores read the plain lines of a long log before they are needed.
//!
//! This is only a cache. A line's numbers are used if the reader comes to the very start of that
//! line, so quotes that span lines, errors and counts are dealt with as ever, and in order.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, channel};

use crate::Result;
use crate::lines::Lines;
use crate::plain::Plain;

const BLOCK_BYTES: usize = 128 << 10;
/// Enough to keep busy as many cores as an estimator can keep up with.
const BLOCKS_AHEAD: usize = 8;
/// Below this offset threads would cost more than they save.
const SHORT_LOG_BYTES: u64 = 256 << 10;

/// A stretch of whole lines, and the plain ones among them.
#[derive(Default)]
struct Block {
    text: Vec<u8>,
    /// Where in the whole text the stretch ends.
    end: u64,
    /// Where in the whole text each plain line starts.
    starts: Vec<u64>,
    numbers: Vec<f64>,
}

impl Block {
    fn read(mut self, plain: &Plain) -> Self {
        let offset = self.end - self.text.len() as u64;
        let (mut start, mut filled) = (0, 0);
        for end in memchr::memchr_iter(b'\n', &self.text) {
            if self.numbers.len() == filled {
                self.numbers.resize(filled + plain.chosen(), 0.0);
            }
            let line = &self.text[start..end];
            if plain.read(line.strip_suffix(b"\r").unwrap_or(line), &mut self.numbers[filled..]) {
                self.starts.push(offset + start as u64);
                filled += plain.chosen();
            }
            start = end + 1;
        }
        self
    }
}

#[derive(Default)]
pub(crate) struct Ahead {
    current: Block,
    /// The first line of `current` that has not been passed.
    next: usize,
    pending: VecDeque<Receiver<Block>>,
    /// Where the last pending block ends.
    requested: u64,
}

impl Ahead {
    /// The numbers of the line that `lines` has peeked at, if they have been read already.
    #[inline]
    pub(crate) fn numbers(&mut self, lines: &mut Lines, plain: &Plain) -> Result<Option<&[f64]>> {
        let offset = lines.offset();
        if offset < SHORT_LOG_BYTES {
            return Ok(None);
        }
        while offset >= self.current.end {
            self.next_block(lines, plain)?;
        }
        while self.current.starts.get(self.next).is_some_and(|&start| start < offset) {
            self.next += 1;
        }
        let is_read = self.current.starts.get(self.next) == Some(&offset);
        Ok(is_read.then(|| &self.current.numbers[self.next * plain.chosen()..][..plain.chosen()]))
    }

    #[cold]
    fn next_block(&mut self, lines: &mut Lines, plain: &Plain) -> Result<()> {
        // One of the pool's own threads must not wait for the pool.
        let has_help = rayon::current_num_threads() > 1 && rayon::current_thread_index().is_none();
        self.requested = self.requested.max(lines.offset());
        // Its memory is used again, since fresh pages cost as much as a tenth of the reading.
        let mut spent = Some(std::mem::take(&mut self.current));
        while has_help
            && self.pending.len() < BLOCKS_AHEAD
            && let Some(text) = lines.whole_lines(self.requested, BLOCK_BYTES)?
        {
            self.requested += text.len() as u64;
            let mut block = Block { end: self.requested, ..spent.take().unwrap_or_default() };
            text.clone_into(&mut block.text);
            block.starts.clear();
            let (plain, (sender, receiver)) = (plain.clone(), channel());
            self.pending.push_back(receiver);
            // The log may have been closed by the time that the block is read.
            rayon::spawn(move || drop(sender.send(block.read(&plain))));
        }
        let nothing = || Block { end: lines.offset() + BLOCK_BYTES as u64, ..Block::default() };
        let block = self.pending.pop_front().and_then(|block| block.recv().ok());
        (self.current, self.next) = (block.unwrap_or_else(nothing), 0);
        Ok(())
    }
}
