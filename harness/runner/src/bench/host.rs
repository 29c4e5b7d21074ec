//! The workloads that are timed on the host. Each topic of `harness/peers` is a program.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::row::{Results, Row};
use crate::{process, root};

/// A package that lists workloads in its manifest.
#[derive(Debug)]
pub(super) struct Topic {
    package: String,
    pub(super) workloads: Vec<String>,
}

pub(super) fn topics() -> Result<Vec<Topic>> {
    let metadata = process::read(&mut cargo("metadata --no-deps --format-version 1"))?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let packages = metadata["packages"].as_array().context("cargo listed no packages")?;
    let listing = packages.iter().filter(|package| !package["metadata"]["workloads"].is_null());
    let topic = |package: &serde_json::Value| {
        Ok(Topic {
            package: String::deserialize(&package["name"])?,
            workloads: Vec::deserialize(&package["metadata"]["workloads"])?,
        })
    };
    listing.map(topic).collect()
}

impl Topic {
    /// Each workload has a process of its own, so that a peer's panic ends only that one.
    pub(super) fn run(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Result<Row>> {
        let wanted: Vec<_> = self.workloads.iter().filter(|name| is_wanted(name)).collect();
        if !wanted.is_empty()
            && let Err(error) = process::run(cargo("build --release --package").arg(&self.package))
        {
            return vec![Err(error)];
        }
        wanted.into_iter().map(|name| self.row(name).with_context(|| name.clone())).collect()
    }

    fn row(&self, workload: &str) -> Result<Row> {
        let mut command = cargo("run --quiet --release --package");
        command.args([&self.package, "--", "--exact", workload]).stdout(Stdio::piped());
        let mut child = command.spawn().context("cannot run cargo")?;
        let mut printed = None;
        for line in BufReader::new(child.stdout.take().context("no pipe from cargo")?).lines() {
            match line? {
                line if line.starts_with('{') => printed = Some(line),
                // Criterion's own report serves as progress.
                line => eprintln!("{line}"),
            }
        }
        ensure!(child.wait()?.success(), "`{}` failed", process::words(&command));
        let line = printed.with_context(|| format!("{} lists it, but has none", self.package))?;
        serde_json::from_str::<Results>(&line).with_context(|| format!("in {line}"))?.compare()
    }
}

fn cargo(words: &str) -> Command {
    let mut command = process::cargo(words);
    command.current_dir(root().join("harness/peers"));
    command
}
