//! A pipe or a port, whose writer may be slow and may never finish.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

const CHUNK_BYTES: usize = 64 << 10;
const QUEUED_CHUNKS: usize = 2;

/// A writer that keeps us waiting this long in all is a slow one.
const PAUSE: Duration = Duration::from_millis(250);

/// Reads on a thread of its own, so that a wait can end.
///
/// After each [`PAUSE`] of waiting, a read fails with [`io::ErrorKind::Interrupted`], which by the
/// contract of [`Read`] means "try again". The lines take it as the sign of a slow writer.
pub(crate) struct Live {
    chunks: Receiver<io::Result<Vec<u8>>>,
    stop: Arc<AtomicBool>,
    /// How many more chunks to take after a stop: those that were already on their way.
    last_chunks: usize,
    waited: Duration,
    ready: VecDeque<u8>,
    /// The start of a line, which a stop would cut short.
    unfinished: Vec<u8>,
}

impl Live {
    pub(crate) fn new(mut bytes: impl Read + Send + 'static, stop: Arc<AtomicBool>) -> Self {
        let (sender, chunks) = sync_channel(QUEUED_CHUNKS);
        std::thread::spawn(move || {
            let mut buffer = vec![0; CHUNK_BYTES];
            loop {
                let chunk = match bytes.read(&mut buffer) {
                    Ok(0) => return,
                    Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                    read => read.map(|length| buffer[..length].to_vec()),
                };
                let has_failed = chunk.is_err();
                if sender.send(chunk).is_err() || has_failed {
                    return;
                }
            }
        });
        let (waited, ready, unfinished) = Default::default();
        Self { chunks, stop, last_chunks: QUEUED_CHUNKS + 2, waited, ready, unfinished }
    }

    /// Makes the whole lines ready, and holds back the rest.
    fn receive(&mut self, chunk: &[u8]) {
        let whole = match memchr::memrchr2(b'\n', b'\r', chunk) {
            Some(end) => end + 1,
            None if self.unfinished.len() > CHUNK_BYTES => chunk.len(),
            None => return self.unfinished.extend(chunk),
        };
        self.unfinished.extend(&chunk[..whole]);
        self.ready = std::mem::replace(&mut self.unfinished, chunk[whole..].to_vec()).into();
    }
}

impl Read for Live {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty() && self.last_chunks > 0 {
            let started = Instant::now();
            let received = self.chunks.recv_timeout(PAUSE.saturating_sub(self.waited));
            self.waited += started.elapsed();
            let is_stopped = self.stop.load(Ordering::SeqCst);
            match received {
                Ok(chunk) => {
                    self.last_chunks -= usize::from(is_stopped);
                    self.receive(&chunk?);
                }
                Err(_) if is_stopped => self.last_chunks = 0,
                Err(RecvTimeoutError::Timeout) => {
                    self.waited = Duration::ZERO;
                    return Err(io::ErrorKind::Interrupted.into());
                }
                Err(RecvTimeoutError::Disconnected) => {
                    self.ready = std::mem::take(&mut self.unfinished).into();
                    self.last_chunks = 0;
                }
            }
        }
        self.ready.read(buffer)
    }
}
