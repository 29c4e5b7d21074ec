//! Lines of text, of bounded length, with their numbers.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use crate::{Error, MAX_LINE_BYTES, Options, Result, Source, decode};

const BUFFER_BYTES: usize = 64 << 10;

/// The most blank bytes that are passed over, so that an endless run of them is still refused.
const MAX_BLANK_BYTES: usize = 1 << 30;

/// The lines of a source, unpacked and decoded. They end in LF, CRLF or CR.
pub(crate) struct Lines {
    name: String,
    input: BufReader<Box<dyn Read + Send>>,
    /// The number of the next line, from 1.
    number: u64,
    /// The byte that ended the latest line, if one did. An LF after a CR starts no new line.
    line_end: Option<u8>,
    /// Whether a [live](Source::live) source has kept us waiting.
    has_paused: bool,
}

/// Whether the lines that have been looked at will do.
pub(crate) enum Enough {
    No,
    /// Unless more are at hand.
    IfSlow,
    Yes,
}

impl Lines {
    pub(crate) fn new(source: Source, options: &Options) -> Result<Self> {
        let name = source.name().to_owned();
        let text = decode::text(Box::new(source), options.encoding.as_deref());
        let input = buffered(text.map_err(|cause| Error::new(&name, cause))?);
        Ok(Self { name, input, number: 1, line_end: None, has_paused: false })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The number of the next line, from 1.
    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    /// Whether the latest line had a line end. Only the last of a source can lack one.
    pub(crate) fn had_line_end(&self) -> bool {
        self.line_end.is_some()
    }

    /// Replaces `line` with the next line, without its end. Returns whether there was one.
    pub(crate) fn read(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        line.clear();
        let mut follows_cr = self.line_end == Some(b'\r');
        let mut blank_bytes = 0;
        let line_end = loop {
            let buffer = match self.input.fill_buf() {
                Ok([]) => break None,
                Ok(buffer) => buffer,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {
                    self.has_paused = true;
                    continue;
                }
                Err(cause) => return Err(Error::new(&self.name, cause)),
            };
            if std::mem::take(&mut follows_cr) && buffer[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let length = memchr::memchr2(b'\n', b'\r', buffer).unwrap_or(buffer.len());
            let line_end = buffer.get(length).copied();
            line.extend_from_slice(&buffer[..length]);
            self.input.consume(length + usize::from(line_end.is_some()));
            if line.len() > MAX_LINE_BYTES && blank_bytes < MAX_BLANK_BYTES {
                // One stays, so that the text on its two sides is not joined into a number.
                let kept = (without_blank_end(line) + 1).min(line.len());
                blank_bytes += line.len() - kept;
                line.truncate(kept);
            }
            if line.len() > MAX_LINE_BYTES {
                let cause = format!("longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
                return Err(Error::new(&self.name, cause).at_line(self.number));
            }
            if line_end.is_some() {
                break line_end;
            }
        };
        if line.first().copied().is_some_and(is_blank) {
            line.drain(..line.iter().take_while(|&&byte| is_blank(byte)).count());
        }
        if line_end.is_none() {
            line.truncate(without_blank_end(line));
            // A terminal that is read again after the end of its input would wait for more.
            self.input = buffered(io::empty());
            if line.is_empty() {
                return Ok(false);
            }
        }
        self.line_end = line_end;
        self.number += 1;
        Ok(true)
    }

    /// Whether the source is live and slow. It waits for more bytes, or for a pause.
    pub(crate) fn is_slow(&mut self) -> Result<bool> {
        while !self.has_paused {
            match self.input.fill_buf() {
                Ok([b'\n', ..]) if self.line_end == Some(b'\r') => {
                    self.line_end = Some(b'\n');
                    self.input.consume(1);
                }
                Ok([]) => {
                    self.input = buffered(io::empty());
                    break;
                }
                Ok(_) => break,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => self.has_paused = true,
                Err(cause) => return Err(Error::new(&self.name, cause)),
            }
        }
        Ok(self.has_paused)
    }

    /// Moves on to the line with this number, or to the end.
    pub(crate) fn skip_to(&mut self, number: u64) -> Result<()> {
        let mut line = Vec::new();
        while self.number < number && self.read(&mut line)? {}
        Ok(())
    }

    /// A copy of the next lines, until `enough` says that they are. They will be read again.
    pub(crate) fn look_ahead(
        &mut self,
        mut enough: impl FnMut(&[u8]) -> Enough,
    ) -> Result<Vec<u8>> {
        let (number, mut text, mut line) = (self.number, Vec::new(), Vec::new());
        while self.read(&mut line)? {
            text.extend_from_slice(&line);
            let is_last = match enough(&line) {
                Enough::No => false,
                Enough::IfSlow => self.is_slow()?,
                Enough::Yes => true,
            };
            if is_last {
                // This line keeps its own end, since the LF of a CRLF is still to come.
                text.extend(self.line_end);
                break;
            }
            text.extend(self.line_end.and(Some(b'\n')));
        }
        let rest = std::mem::replace(&mut self.input, buffered(io::empty()));
        self.input = buffered(Cursor::new(text.clone()).chain(rest));
        (self.number, self.line_end) = (number, None);
        Ok(text)
    }

    /// The lines that [`look_ahead`](Self::look_ahead) gave as `text`, with the same numbers.
    pub(crate) fn preview(&self, text: &[u8]) -> Self {
        Self { name: self.name.clone(), input: buffered(Cursor::new(text.to_vec())), ..*self }
    }
}

/// Whether a byte is that of a card or a flash chip on which nothing was written.
fn is_blank(byte: u8) -> bool {
    [0, 0xff].contains(&byte)
}

fn without_blank_end(line: &[u8]) -> usize {
    line.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1)
}

fn buffered(bytes: impl Read + Send + 'static) -> BufReader<Box<dyn Read + Send>> {
    BufReader::with_capacity(BUFFER_BYTES, Box::new(bytes))
}
