//! Long work, off Python's thread, so that other threads run and Ctrl-C is answered.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use pyo3::prelude::*;

use crate::values::OrRaise;

/// How often Python gets to run its signal handlers.
const PATIENCE: Duration = Duration::from_millis(20);
/// A detector with room for any size is a value of hundreds of kilobytes, and is moved on the stack.
const STACK_BYTES: usize = 32 << 20;

/// Whether the caller has stopped waiting.
#[derive(Default)]
pub(crate) struct Interrupt(AtomicBool);

impl Interrupt {
    /// Abandons the work if so. It unwinds, since a search's progress call cannot fail.
    #[inline]
    pub(crate) fn check(&self) {
        if self.0.load(Ordering::Relaxed) {
            resume_unwind(Box::new(()));
        }
    }
}

/// Waits for `work` without the GIL. At a signal it raises at once, and the work ends at its next check.
pub(crate) fn run<V: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&Interrupt) -> anyhow::Result<V> + Send + 'static,
) -> PyResult<V> {
    // Rayon's global pool would hang in a child that `multiprocessing` has forked.
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().or_raise()?;
    let (interrupt, (sender, mut receiver)) = (Arc::new(Interrupt::default()), mpsc::channel());
    let seen = Arc::clone(&interrupt);
    pool.spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(|| work(&seen)))));
    loop {
        let receiver = &mut receiver;
        if let Ok(outcome) = py.detach(move || receiver.recv_timeout(PATIENCE)) {
            return outcome.unwrap_or_else(|panic| resume_unwind(panic)).or_raise();
        }
        py.check_signals().inspect_err(|_| interrupt.0.store(true, Ordering::Relaxed))?;
    }
}
