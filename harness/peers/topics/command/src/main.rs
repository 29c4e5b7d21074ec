//! The command from CSV to answer, beside what a user would otherwise run.
//!
//! It may use several cores, so both sides are timed by the clock, and get the same threads. Run
//! it on a quiet machine. Our start-up is counted, and Python's is not.

mod diagnose;
mod logs;

use std::io::Write;
use std::process::{Command, ExitCode};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use peers_frame::{Run, Unit, workload};
use serde_json::Value;

/// With this set, the benchmark's own program is the command.
const AS_COMMAND: &str = "PEERS_AS_COMMAND";
/// A peer runs this often on one thread and on all, and the command as often as both together.
const REPEATS: usize = 5;

fn main() -> Result<ExitCode> {
    if std::env::var_os(AS_COMMAND).is_some() {
        return Ok(microbayes_cli::main());
    }
    logs::workloads(std::thread::available_parallelism()?.get())?;
    workload("diagnose/wide", Unit::Seconds, |run| diagnose::compare(run, 1000, 1000))?;
    workload("diagnose/long", Unit::Seconds, |run| diagnose::compare(run, 250_000, 10))?;
    Ok(ExitCode::SUCCESS)
}

/// Records the command's fastest run, and gives its report.
fn time_ours(run: &Run, arguments: &[&str], threads: usize) -> Result<Value> {
    let mut command = Command::new(std::env::current_exe()?);
    command.env(AS_COMMAND, "").env("RAYON_NUM_THREADS", threads.to_string());
    command.args(arguments).arg("--json");
    let (mut fastest, mut report) = (f64::INFINITY, Vec::new());
    for _ in 0..2 * REPEATS {
        let seconds;
        (seconds, report) = time(&mut command)?;
        fastest = fastest.min(seconds);
    }
    run.ours(fastest);
    Ok(serde_json::from_slice(&report)?)
}

/// The seconds that a program takes, and what it prints.
fn time(command: &mut Command) -> Result<(f64, Vec<u8>)> {
    let start = Instant::now();
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok((start.elapsed().as_secs_f64(), output.stdout))
}

/// Writes a file of the workload's, and gives its path.
fn write_file(
    run: &Run,
    name: &str,
    write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>,
) -> Result<String> {
    let (path, mut text) = (run.scratch().join(name), Vec::new());
    write(&mut text)?;
    let mut file = std::fs::File::create(&path)?;
    file.write_all(&text)?;
    // Otherwise the system writes it out while the first program is being timed.
    file.sync_all()?;
    Ok(path.display().to_string())
}
