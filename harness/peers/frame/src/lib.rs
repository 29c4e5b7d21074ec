//! Times microbayes and its peers in one run, one thread against one.
//!
//! A topic is a package under `topics/` that lists its workloads in `package.metadata.workloads`.
//! It runs those whose name contains its argument, or with `--exact NAME` just that one.
//!
//! ```no_run
//! use peers_frame::{Unit, workload};
//!
//! workload("sum/million", Unit::Nanoseconds, |run| {
//!     let values = vec![1.0_f64; 1_000_000];
//!     let ours = run.time("microbayes", || values.iter().sum::<f64>());
//!     run.ours(ours / 1e6);
//!     let file = run.share(&values)?;
//!     let script = concat!(env!("CARGO_MANIFEST_DIR"), "/sum_peer.py");
//!     run.try_peer("NumPy", || Ok(run.python(script, &[&file])?.number("seconds")? / 1e6));
//!     Ok(())
//! })?;
//! # anyhow::Ok(())
//! ```

mod program;
mod python;

use std::cell::RefCell;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use cpu_time::ProcessTime;
use criterion::{Criterion, SamplingMode};
use serde_json::{Value, json};
use tempfile::TempDir;

pub use program::Answer;

/// The unit of a workload's row. Times are always handed over in seconds, and converted.
#[derive(Clone, Copy, Debug)]
pub enum Unit {
    /// A time, shown in seconds.
    Seconds,
    /// A time, shown in milliseconds.
    Milliseconds,
    /// A time, shown in nanoseconds.
    Nanoseconds,
    /// Anything of which more is better, such as `"ESS/s"`.
    Rate(&'static str),
    /// Anything of which less is better, such as `"posterior sd"`.
    Error(&'static str),
}

impl Unit {
    fn label_and_scale(self) -> (&'static str, f64) {
        match self {
            Self::Seconds => ("s", 1.0),
            Self::Milliseconds => ("ms", 1e3),
            Self::Nanoseconds => ("ns", 1e9),
            Self::Rate(label) | Self::Error(label) => (label, 1.0),
        }
    }
}

/// Runs `measure` if `name` passes the filter, and prints our result and every peer's as one line
/// of JSON, which `cargo xtask bench` reads.
pub fn workload(name: &str, unit: Unit, measure: impl FnOnce(&Run) -> Result<()>) -> Result<()> {
    let is_wanted = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => true,
        [filter] => name.contains(filter),
        [flag, exact] if flag == "--exact" => name == exact,
        _ => bail!("give a filter, or --exact NAME"),
    };
    if !is_wanted {
        return Ok(());
    }
    // This fails only when an earlier workload has done it.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    let run = Run { name, unit, results: RefCell::default(), scratch: TempDir::new()? };
    measure(&run).with_context(|| format!("in the workload {name}"))?;

    let Results { ours, peers, missing, note } = run.results.take();
    let row = json!({
        "workload": name,
        "unit": unit.label_and_scale().0,
        "more_is_better": matches!(unit, Unit::Rate(_)),
        "ours": ours.with_context(|| format!("{name} has no result of ours"))?,
        "peers": peers,
        "missing": missing,
        "note": note,
    });
    println!("{row}");
    Ok(())
}

/// A workload in progress.
pub struct Run<'a> {
    name: &'a str,
    unit: Unit,
    results: RefCell<Results>,
    scratch: TempDir,
}

#[derive(Default)]
struct Results {
    ours: Option<f64>,
    peers: Vec<Value>,
    missing: Vec<String>,
    note: Option<String>,
}

impl Run<'_> {
    /// The CPU seconds of one call of `work`, in the fastest of criterion's ten samples.
    ///
    /// CPU time and the fastest sample are what other work on the machine disturbs least. Work that
    /// takes over a quarter of a second gets the fastest of three calls, as a Python peer does.
    pub fn time<T>(&self, label: &str, mut work: impl FnMut() -> T) -> f64 {
        const SAMPLES: usize = 10;
        let mut time_calls = |calls| {
            let start = ProcessTime::now();
            for _ in 0..calls {
                black_box(work());
            }
            start.elapsed()
        };
        let first = time_calls(1);
        if first > Duration::from_millis(250) {
            return first.min(time_calls(1)).min(time_calls(1)).as_secs_f64();
        }
        let mut criterion = Criterion::default()
            .output_directory(self.scratch.path())
            .sample_size(SAMPLES)
            .nresamples(1001)
            .warm_up_time(Duration::from_millis(200))
            .measurement_time(Duration::from_secs(1));
        let mut seconds = Vec::new();
        let mut group = criterion.benchmark_group(self.name);
        group.sampling_mode(SamplingMode::Flat).bench_function(label, |bencher| {
            bencher.iter_custom(|calls| {
                let elapsed = time_calls(calls);
                seconds.push(elapsed.as_secs_f64() / calls as f64);
                elapsed
            });
        });
        // Those before the samples are warm-up, and may be too short for the clock.
        seconds.into_iter().rev().take(SAMPLES).fold(f64::INFINITY, f64::min)
    }

    /// Records our result: seconds, or a rate.
    pub fn ours(&self, value: f64) {
        self.results.borrow_mut().ours = Some(self.shown("microbayes", value));
    }

    /// Records a peer's result: seconds, or a rate.
    pub fn peer(&self, name: &str, value: f64) {
        let value = self.shown(name, value);
        self.results.borrow_mut().peers.push(json!({ "name": name, "value": value }));
    }

    /// As [`peer`](Self::peer), for one that may fail or not be installed. The row then names it as
    /// missing, and keeps the other peers. The error should say how to install it.
    pub fn try_peer(&self, name: &str, measure: impl FnOnce() -> Result<f64>) {
        match measure() {
            Ok(value) => self.peer(name, value),
            Err(error) => {
                eprintln!("{}: {name} is missing: {error:#}", self.name);
                self.results.borrow_mut().missing.push(name.to_owned());
            }
        }
    }

    /// A few words to show beside the row, such as a second figure.
    pub fn note(&self, text: String) {
        self.results.borrow_mut().note = Some(text);
    }

    /// The value in the workload's unit, which is also printed as progress.
    fn shown(&self, who: &str, value: f64) -> f64 {
        let (label, scale) = self.unit.label_and_scale();
        eprintln!("{}: {who}: {:.4} {label}", self.name, value * scale);
        value * scale
    }

    /// A folder for the workload's files, which is removed afterwards.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Writes numbers to a new file for `numpy.fromfile`, and returns its path.
    pub fn share(&self, values: &[f64]) -> Result<String> {
        let (_, path) = tempfile::NamedTempFile::new_in(self.scratch())?.keep()?;
        std::fs::write(
            &path,
            values.iter().flat_map(|value| value.to_ne_bytes()).collect::<Vec<_>>(),
        )?;
        Ok(path.display().to_string())
    }

    /// Runs a Python peer on one thread, with the packages of `frame/python/requirements.txt`.
    /// The script can `from timing import fastest, answer`, and ends by calling `answer`.
    pub fn python(&self, script: &str, arguments: &[&str]) -> Result<Answer> {
        self.program(python::command()?.arg(script).args(arguments))
    }

    /// Runs any program on one thread. The last line that it prints is its answer, in JSON.
    pub fn program(&self, command: &mut Command) -> Result<Answer> {
        program::answer(command)
    }
}
