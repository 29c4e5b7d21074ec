//! `microbayes regress` from CSV to answer, beside `read_csv` and `BayesianRidge`.
//!
//! The command reads on several cores, so both sides are timed by the clock, with as many threads
//! as they care to use. Run it on a quiet machine. Our start-up is counted, and Python's is not.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use microbayes_math::variate::normal;
use peers_frame::{Run, Unit, workload};
use rand_pcg::Pcg32;

/// With this set, the benchmark's own program is the command.
const AS_COMMAND: &str = "PEERS_AS_COMMAND";
const REPEATS: usize = 9;

#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    inputs: usize,
    /// `None` for all the digits that an `f64` needs.
    decimals: Option<usize>,
    threads: usize,
}

fn main() -> Result<ExitCode> {
    if std::env::var_os(AS_COMMAND).is_some() {
        return Ok(microbayes_cli::main());
    }
    let threads = std::thread::available_parallelism()?.get();
    let usual = Shape { rows: 1_000_000, inputs: 8, decimals: Some(6), threads };
    for (name, shape) in [
        ("regress/csv", usual),
        ("regress/csv-one-core", Shape { threads: 1, ..usual }),
        ("regress/csv-long-digits", Shape { decimals: None, ..usual }),
        (
            "regress/csv-three-inputs",
            Shape { rows: 1_700_000, inputs: 3, decimals: Some(3), threads },
        ),
    ] {
        workload(name, Unit::Seconds, |run| compare(run, shape))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn compare(run: &Run, shape: Shape) -> Result<()> {
    let log = run.scratch().join("log.csv");
    let inputs = write_log(&log, shape)?;
    let (log, threads) = (log.display().to_string(), shape.threads.to_string());

    let mut command = Command::new(std::env::current_exe()?);
    command.env(AS_COMMAND, "").env("RAYON_NUM_THREADS", &threads);
    command.args(["regress", &log, "--y", "y", "--x", &inputs, "--json"]);
    let (mut fastest, mut report) = (f64::INFINITY, Vec::new());
    for _ in 0..REPEATS {
        let start = Instant::now();
        report = command.output()?.stdout;
        fastest = fastest.min(start.elapsed().as_secs_f64());
    }
    run.ours(fastest);

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/pandas_peer.py");
    let peer = run.python(script, &[&log, &threads, &REPEATS.to_string()])?;
    run.peer("pandas + scikit-learn", peer.number("seconds")?);

    let report: serde_json::Value = serde_json::from_slice(&report)?;
    let ours = report["coefficients"][1]["mean"].as_f64().context("no coefficient")?;
    let theirs = peer.number("first_slope")?;
    ensure!((ours / theirs - 1.0).abs() < 1e-5, "our first slope is {ours}, and theirs {theirs}");
    Ok(())
}

/// Writes Gaussian inputs and a noisy linear reading, and gives the inputs' names.
fn write_log(path: &Path, shape: Shape) -> Result<String> {
    let names = (1..=shape.inputs).map(|input| format!("x{input}")).collect::<Vec<_>>().join(",");
    let (mut file, mut rng) = (BufWriter::new(File::create(path)?), Pcg32::new(1, 1));
    writeln!(file, "{names},y")?;
    let mut write = |value: f64, end: char| match shape.decimals {
        Some(decimals) => write!(file, "{value:.decimals$}{end}"),
        None => write!(file, "{value}{end}"),
    };
    for _ in 0..shape.rows {
        let mut reading: f64 = normal(&mut rng);
        for slope in 1..=shape.inputs {
            let input: f64 = normal(&mut rng);
            reading += slope as f64 * input;
            write(input, ',')?;
        }
        write(reading, '\n')?;
    }
    file.flush()?;
    Ok(names)
}
