//! Runs the benchmarks of `harness/peers`, which time microbayes beside other libraries.

mod chip;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::process::{cargo, read, words};

const MANIFEST: [&str; 2] = ["--manifest-path", "harness/peers/Cargo.toml"];

/// One workload's result beside that of the best peer.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Row {
    /// What was timed, such as `summary/wide`.
    pub workload: String,
    /// The unit of both values.
    pub unit: String,
    /// The value for microbayes.
    pub ours: f64,
    /// The best peer.
    pub peer: String,
    /// Its value.
    pub peer_value: f64,
    /// How many times better ours is: above 1 is ahead.
    pub ratio: f64,
    /// On a board, our flash and that peer's, in bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flash_bytes: Option<[u64; 2]>,
}

/// Runs the workloads whose names contain `filter`. Only their topics are built.
pub fn run(filter: &str) -> Result<Vec<Row>> {
    let topics = topics()?;
    let mut rows = chip::run(filter)?;
    for (package, workloads) in &topics {
        let wanted: Vec<_> = workloads.iter().filter(|name| name.contains(filter)).collect();
        if wanted.is_empty() {
            continue;
        }
        let mut command = cargo("run --release --package");
        rows.extend(rows_of(command.arg(package).args(MANIFEST).args(["--", filter]))?);
        let missing = wanted.iter().find(|&&name| rows.iter().all(|row| row.workload != *name));
        if let Some(name) = missing {
            bail!("{package} lists the workload {name}, but did not run it");
        }
    }
    let all: Vec<_> =
        chip::workloads().chain(topics.into_iter().flat_map(|topic| topic.1)).collect();
    ensure!(!rows.is_empty(), "no workload matches `{filter}`. There are: {}", all.join(", "));
    Ok(rows)
}

/// Each package that lists workloads in its manifest, with their names.
fn topics() -> Result<Vec<(String, Vec<String>)>> {
    let metadata = read(cargo("metadata --no-deps --format-version 1").args(MANIFEST))?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().context("cargo listed no packages")?;
    let listing = packages.iter().filter(|package| !package["metadata"]["workloads"].is_null());
    let topic = |package: &serde_json::Value| {
        Ok((
            String::deserialize(&package["name"])?,
            Vec::deserialize(&package["metadata"]["workloads"])?,
        ))
    };
    listing.map(topic).collect()
}

/// The rows that a topic prints. Its other lines are criterion's, and are shown as progress.
fn rows_of(topic: &mut Command) -> Result<Vec<Row>> {
    let mut child = topic.stdout(Stdio::piped()).spawn().context("cannot run cargo")?;
    let mut rows = Vec::new();
    for line in BufReader::new(child.stdout.take().context("no pipe from cargo")?).lines() {
        let line = line?;
        if line.starts_with('{') {
            rows.push(serde_json::from_str(&line).with_context(|| format!("in the row {line}"))?);
        } else {
            eprintln!("{line}");
        }
    }
    ensure!(child.wait()?.success(), "`{}` failed", words(topic));
    Ok(rows)
}
