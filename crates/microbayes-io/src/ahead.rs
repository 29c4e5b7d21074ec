//! Other cores read the plain lines of a long log before they are needed.
//!
//! This is only a cache. A line's numbers are used if the reader comes to the very start of that
//! line, so quotes that span lines, errors and counts are dealt with as ever, and in order.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, channel};

use crate::Result;
use crate::lines::Lines;
use crate::plain::Plain;

const BLOCK_BYTES: usize = 256 << 10;
/// Enough to keep busy as many cores as an estimator can keep up with.
const BLOCKS_AHEAD: usize = 8;
/// Below this offset threads would cost more than they save.
const SHORT_LOG_BYTES: u64 = 256 << 10;

/// The plain lines of a stretch of text.
#[derive(Default)]
struct Block {
    /// Where in the text each starts.
    starts: Vec<u64>,
    numbers: Vec<f64>,
    /// Where the stretch ends.
    end: u64,
}

impl Block {
    /// `text` is whole lines, from `offset` on.
    fn read(plain: &Plain, text: &[u8], offset: u64) -> Self {
        let mut block = Self { end: offset + text.len() as u64, ..Self::default() };
        let (mut start, mut numbers) = (0, vec![0.0; plain.chosen()]);
        for end in memchr::memchr_iter(b'\n', text) {
            let line = &text[start..end];
            if plain.read(line.strip_suffix(b"\r").unwrap_or(line), &mut numbers) {
                block.starts.push(offset + start as u64);
                block.numbers.extend_from_slice(&numbers);
            }
            start = end + 1;
        }
        block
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
        while has_help
            && self.pending.len() < BLOCKS_AHEAD
            && let Some(text) = lines.copy_of_lines(self.requested, BLOCK_BYTES)?
        {
            let (plain, offset) = (plain.clone(), self.requested);
            let (sender, receiver) = channel();
            self.requested += text.len() as u64;
            self.pending.push_back(receiver);
            // The log may have been closed by the time that the block is read.
            rayon::spawn(move || drop(sender.send(Block::read(&plain, &text, offset))));
        }
        let nothing = || Block { end: lines.offset() + BLOCK_BYTES as u64, ..Block::default() };
        let block = self.pending.pop_front().and_then(|block| block.recv().ok());
        (self.current, self.next) = (block.unwrap_or_else(nothing), 0);
        Ok(())
    }
}
