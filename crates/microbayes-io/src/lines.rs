//! Lines of text, of bounded length, with their numbers.

use std::io::{Cursor, ErrorKind, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::{Error, MAX_LINE_BYTES, Result, Source};

const READ_BYTES: usize = 64 << 10;

/// A cursor over lines that end in LF, CRLF or CR.
pub(crate) struct Lines {
    name: String,
    text: DecodeReaderBytes<Source, Vec<u8>>,
    buffer: Vec<u8>,
    /// How many bytes of text came before the buffer's.
    dropped: u64,
    /// `buffer[start..filled]` is unread.
    start: usize,
    filled: usize,
    /// Where the line at `start` ends, once that is known.
    end: Option<usize>,
    /// The start of a look ahead, from which the buffer must be kept.
    mark: Option<usize>,
    after_cr: bool,
    exhausted: bool,
    /// The number of the line at `start`, from 1.
    number: u64,
}

impl Lines {
    pub(crate) fn new(source: Source) -> Self {
        Self {
            name: source.name().to_owned(),
            text: DecodeReaderBytesBuilder::new().strip_bom(true).build(source),
            buffer: Vec::new(),
            dropped: 0,
            start: 0,
            filled: 0,
            end: None,
            mark: None,
            after_cr: false,
            exhausted: false,
            number: 1,
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The number of the next line, from 1.
    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    /// The next line, without its end.
    #[inline]
    pub(crate) fn peek(&mut self) -> Result<Option<&[u8]>> {
        if self.end.is_none() {
            self.end = self.find_end()?;
        }
        Ok(self.end.map(|end| &self.buffer[self.start..end]))
    }

    /// Moves past the line that [`peek`](Self::peek) gave, and says whether it had a line end.
    #[inline]
    pub(crate) fn advance(&mut self) -> bool {
        let Some(end) = self.end.take() else { return false };
        let ended = end < self.filled;
        self.after_cr = ended && self.buffer[end] == b'\r';
        self.start = end + usize::from(ended);
        self.number += 1;
        ended
    }

    /// Moves on to the line with this number, or to the end.
    pub(crate) fn skip_to(&mut self, number: u64) -> Result<()> {
        while self.number < number && self.peek()?.is_some() {
            self.advance();
        }
        Ok(())
    }

    /// A copy of the next lines, up to and including the one for which `enough` is true.
    pub(crate) fn look_ahead(&mut self, mut enough: impl FnMut(&[u8]) -> bool) -> Result<Vec<u8>> {
        self.peek()?;
        let number = self.number;
        self.mark = Some(self.start);
        while let Some(line) = self.peek()? {
            let enough = enough(line);
            self.advance();
            if enough {
                break;
            }
        }
        let mark = self.mark.take().unwrap_or(self.start);
        let text = self.buffer[mark..self.start].to_vec();
        (self.start, self.end, self.number, self.after_cr) = (mark, None, number, false);
        Ok(text)
    }

    /// Where in the text the line that [`peek`](Self::peek) gave starts.
    #[inline]
    pub(crate) fn offset(&self) -> u64 {
        self.dropped + self.start as u64
    }

    /// The lines that end in LF within `bytes` of an `offset` that has not been passed.
    pub(crate) fn whole_lines(&mut self, offset: u64, bytes: usize) -> Result<Option<&[u8]>> {
        while !self.exhausted && self.dropped + (self.filled as u64) < offset + bytes as u64 {
            self.fill()?;
        }
        let text = &self.buffer[(offset - self.dropped) as usize..self.filled];
        let end = memchr::memrchr(b'\n', &text[..bytes.min(text.len())]);
        Ok(end.map(|end| &text[..=end]))
    }

    /// A cursor over text that [`look_ahead`](Self::look_ahead) gave, with the same line numbers.
    pub(crate) fn preview(&self, text: Vec<u8>) -> Self {
        let nothing_more = Source::new(self.name.clone(), Cursor::new([]));
        Self { filled: text.len(), buffer: text, number: self.number, ..Self::new(nothing_more) }
    }

    fn find_end(&mut self) -> Result<Option<usize>> {
        let mut searched = 0;
        loop {
            if self.after_cr && self.start < self.filled {
                self.after_cr = false;
                self.start += usize::from(self.buffer[self.start] == b'\n');
            }
            let unread = &self.buffer[self.start..self.filled];
            let found = memchr::memchr2(b'\n', b'\r', &unread[searched..]);
            let length = found.map_or(unread.len(), |offset| searched + offset);
            if length > MAX_LINE_BYTES {
                let cause = format!("longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
                return Err(Error::new(&self.name, cause).at_line(self.number));
            }
            if found.is_some() || self.exhausted {
                return Ok((!unread.is_empty()).then_some(self.start + length));
            }
            searched = length;
            self.fill()?;
        }
    }

    #[cold]
    fn fill(&mut self) -> Result<()> {
        let spent = self.mark.unwrap_or(self.start);
        // Moving far less than has been spent keeps the cost in proportion to the text.
        if spent > 3 * (self.filled - spent) {
            self.buffer.copy_within(spent..self.filled, 0);
            self.start -= spent;
            self.filled -= spent;
            self.dropped += spent as u64;
            self.end = self.end.map(|end| end - spent);
            self.mark = self.mark.map(|_| 0);
        }
        if self.buffer.len() < self.filled + READ_BYTES {
            self.buffer.resize(self.filled + READ_BYTES, 0);
        }
        match self.text.read(&mut self.buffer[self.filled..][..READ_BYTES]) {
            Ok(0) => self.exhausted = true,
            Ok(count) => self.filled += count,
            Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
            Err(cause) => return Err(Error::new(&self.name, cause)),
        }
        Ok(())
    }
}
