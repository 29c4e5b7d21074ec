//! Where the bytes come from.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::live::Live;
use crate::{Error, Result};

/// A stream of bytes, with a name for messages.
pub struct Source {
    name: String,
    size: Option<u64>,
    bytes: Box<dyn Read + Send>,
}

impl Source {
    /// Reads from `bytes`.
    pub fn new(name: impl Into<String>, bytes: impl Read + Send + 'static) -> Self {
        Self { name: name.into(), size: None, bytes: Box::new(bytes) }
    }

    /// Opens a file, or standard input for `-`.
    ///
    /// # Errors
    /// If the file cannot be opened.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::new("standard input", io::stdin()));
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|cause| Error::new(&name, cause))?;
        let size = file.metadata().ok().filter(std::fs::Metadata::is_file).map(|file| file.len());
        Ok(Self { size, ..Self::new(name, file) })
    }

    /// The same bytes from a pipe or a port. If they come slowly, a [`Log`](crate::Log) starts
    /// within a few rows. Once `stop` is set, they end after the last whole line.
    #[must_use]
    pub fn live(self, stop: Arc<AtomicBool>) -> Self {
        Self::new(self.name, Live::new(self.bytes, stop))
    }

    /// The name that messages use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The length in bytes, if this is an ordinary file.
    pub fn size(&self) -> Option<u64> {
        self.size
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer)
    }
}
