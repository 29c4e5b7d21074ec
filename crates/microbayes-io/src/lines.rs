//! Lines of text, of bounded length, with their numbers.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, MAX_LINE_BYTES, Result, Source};

const BUFFER_BYTES: usize = 64 << 10;

/// The lines of a source, decoded from UTF-16 if need be. They end in LF, CRLF or CR.
pub(crate) struct Lines {
    name: String,
    input: BufReader<Box<dyn Read + Send>>,
    /// The number of the next line, from 1.
    number: u64,
    /// The byte that ended the latest line, if one did. An LF after a CR starts no new line.
    line_end: Option<u8>,
}

impl Lines {
    pub(crate) fn new(source: Source) -> Self {
        let name = source.name().to_owned();
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(source);
        Self { name, input: buffered(decoded), number: 1, line_end: None }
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
        let line_end = loop {
            let buffer = match self.input.fill_buf() {
                Ok([]) => break None,
                Ok(buffer) => buffer,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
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
            if line.len() > MAX_LINE_BYTES {
                let cause = format!("longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
                return Err(Error::new(&self.name, cause).at_line(self.number));
            }
            if line_end.is_some() {
                break line_end;
            }
        };
        if line_end.is_none() {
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

    /// Moves on to the line with this number, or to the end.
    pub(crate) fn skip_to(&mut self, number: u64) -> Result<()> {
        let mut line = Vec::new();
        while self.number < number && self.read(&mut line)? {}
        Ok(())
    }

    /// A copy of the next lines, up to and including the one for which `enough` is true.
    /// They will be read again.
    pub(crate) fn look_ahead(&mut self, mut enough: impl FnMut(&[u8]) -> bool) -> Result<Vec<u8>> {
        let (number, mut text, mut line) = (self.number, Vec::new(), Vec::new());
        while self.read(&mut line)? {
            text.extend_from_slice(&line);
            if enough(&line) {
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

fn buffered(bytes: impl Read + Send + 'static) -> BufReader<Box<dyn Read + Send>> {
    BufReader::with_capacity(BUFFER_BYTES, Box::new(bytes))
}
