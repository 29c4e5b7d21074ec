//! Logs that are still being written: an interrupt ends the log, and changes are told as they come.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use anyhow::Result;
use microbayes_host::input::Row;
use microbayes_host::{Learner, Observer, Step};
use microbayes_io::Source;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::output;

/// Whether `path` is a pipe, a port or a terminal, which cannot be read again.
pub(crate) fn is_live(path: &Path) -> bool {
    let metadata = if path == Path::new("-") {
        same_file::Handle::stdin().and_then(|stdin| stdin.as_file().metadata())
    } else {
        path.metadata()
    };
    !metadata.is_ok_and(|metadata| metadata.is_file())
}

/// Opens a log. If it is live, the first interrupt ends it, and the second ends the process.
pub(crate) fn open(path: &Path) -> Result<Source> {
    let source = Source::open(path)?;
    if !is_live(path) {
        return Ok(source);
    }
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // They run in this order, so the first signal finds the flag unset.
        flag::register_conditional_default(signal, stop.clone())?;
        flag::register(signal, stop.clone())?;
    }
    Ok(source.live(stop))
}

/// Tells of a detector's changes as they are confirmed.
pub(crate) struct Announcer {
    /// How many changes the user knows of, if the estimator is a detector.
    told: Option<usize>,
    started: Instant,
    busy: Duration,
}

impl Announcer {
    pub(crate) fn new() -> Self {
        Self { told: None, started: Instant::now(), busy: Duration::ZERO }
    }
}

impl Observer for Announcer {
    fn start(&mut self, learner: &dyn Learner, _: bool) -> Result<()> {
        self.told = learner.describe().changes.map(|changes| changes.changepoints.len());
        Ok(())
    }

    fn after(&mut self, _: &Row, step: Option<&Step>, learner: &dyn Learner) -> Result<()> {
        let Some(told) =
            self.told.as_mut().filter(|_| step.is_some_and(|it| it.returned.is_some()))
        else {
            return Ok(());
        };
        // A description lists every change. So that a long log with many does not take quadratic
        // time, they are told in batches once that has taken a second and a tenth of the run.
        if self.busy > Duration::from_secs(1) + self.started.elapsed() / 10 {
            return Ok(());
        }
        let began = Instant::now();
        if let Some(changes) = learner.describe().changes {
            for (row, at) in changes.changepoints.iter().zip(&changes.confirmed_at).skip(*told) {
                output::tell("change", format_args!("at row {row}, confirmed at row {at}"));
            }
            *told = changes.changepoints.len();
        }
        self.busy += began.elapsed();
        Ok(())
    }
}
