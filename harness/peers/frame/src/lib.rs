//! Times microbayes and its peers in one run, one thread against one.
//!
//! A topic is a package under `topics/` that lists its workloads in `package.metadata.workloads`.
//! Its one optional argument is a filter: only workloads whose name contains it are run.
//!
//! ```no_run
//! use peers_frame::{Unit, workload};
//!
//! workload("sum/million", Unit::Nanoseconds, |run| {
//!     let values = vec![1.0_f64; 1_000_000];
//!     let ours = run.time("microbayes", || values.iter().sum::<f64>());
//!     run.ours(ours / 1e6);
//!     let file = run.share(&values)?;
//!     let answer = run.python(concat!(env!("CARGO_MANIFEST_DIR"), "/sum_peer.py"), &[&file])?;
//!     run.peer("NumPy", answer.number("seconds")? / 1e6);
//!     Ok(())
//! })?;
//! # anyhow::Ok(())
//! ```

mod python;

use std::cell::Cell;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use cpu_time::ProcessTime;
use criterion::{Criterion, SamplingMode};
use tempfile::TempDir;

pub use python::Answer;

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
}

impl Unit {
    fn label_and_scale(self) -> (&'static str, f64) {
        match self {
            Self::Seconds => ("s", 1.0),
            Self::Milliseconds => ("ms", 1e3),
            Self::Nanoseconds => ("ns", 1e9),
            Self::Rate(label) => (label, 1.0),
        }
    }

    /// How many times better `ours` is than `theirs`.
    fn advantage(self, ours: f64, theirs: f64) -> f64 {
        if matches!(self, Self::Rate(_)) { ours / theirs } else { theirs / ours }
    }
}

/// Runs `measure` if `name` passes the filter, and prints a row that compares our result with that
/// of the best peer, as one line of JSON.
pub fn workload(name: &str, unit: Unit, measure: impl FnOnce(&Run) -> Result<()>) -> Result<()> {
    if !name.contains(&std::env::args().nth(1).unwrap_or_default()) {
        return Ok(());
    }
    // This fails only when an earlier workload has done it.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    let run =
        Run { name, unit, ours: Cell::default(), peers: Cell::default(), scratch: TempDir::new()? };
    measure(&run).with_context(|| format!("in the workload {name}"))?;

    let ours = run.ours.take().with_context(|| format!("{name} has no result of ours"))?;
    let ratios = run
        .peers
        .take()
        .into_iter()
        .map(|(peer, value)| (unit.advantage(ours, value), peer, value));
    let best = ratios.min_by(|a, b| a.0.total_cmp(&b.0));
    let (ratio, peer, peer_value) = best.with_context(|| format!("{name} has no peer"))?;
    let (label, scale) = unit.label_and_scale();
    let row = serde_json::json!({
        "workload": name,
        "unit": label,
        "ours": ours * scale,
        "peer": peer,
        "peer_value": peer_value * scale,
        "ratio": ratio,
    });
    println!("{row}");
    Ok(())
}

/// A workload in progress.
pub struct Run<'a> {
    name: &'a str,
    unit: Unit,
    ours: Cell<Option<f64>>,
    peers: Cell<Vec<(String, f64)>>,
    scratch: TempDir,
}

impl Run<'_> {
    /// The CPU seconds of one call of `work`, in the fastest of criterion's ten samples.
    ///
    /// CPU time and the fastest sample are what other work on the machine disturbs least. `work` is
    /// called at least 11 times, so keep it under a few seconds.
    pub fn time<T>(&self, label: &str, mut work: impl FnMut() -> T) -> f64 {
        const SAMPLES: usize = 10;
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
                let start = ProcessTime::now();
                for _ in 0..calls {
                    black_box(work());
                }
                let elapsed = start.elapsed();
                seconds.push(elapsed.as_secs_f64() / calls as f64);
                elapsed
            });
        });
        // Those before the samples are warm-up, and may be too short for the clock.
        seconds.into_iter().rev().take(SAMPLES).fold(f64::INFINITY, f64::min)
    }

    /// Records our result: seconds, or a rate.
    pub fn ours(&self, value: f64) {
        self.report("microbayes", value);
        self.ours.set(Some(value));
    }

    /// Records a peer's result: seconds, or a rate.
    pub fn peer(&self, name: &str, value: f64) {
        self.report(name, value);
        let mut peers = self.peers.take();
        peers.push((name.to_owned(), value));
        self.peers.set(peers);
    }

    fn report(&self, who: &str, value: f64) {
        let (label, scale) = self.unit.label_and_scale();
        eprintln!("{}: {who}: {:.4} {label}", self.name, value * scale);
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
        python::run(script, arguments)
    }
}

fn frame_folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
}
