//! Running each scenario on the host and on the boards, and comparing every value bit for bit.

use std::env::consts::EXE_SUFFIX;
use std::fmt::Display;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;
use serde::Serialize;

use crate::firmware::{self, Image};
use crate::qemu::Run;
use crate::{BadInput, Board, Record, Sources, Value, process, root, setup};

/// The floats in which each scenario runs.
pub const FLOATS: [&str; 2] = ["f32", "f64"];

/// How one scenario on one board compares with the host.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Comparison {
    /// The board's name.
    pub board: &'static str,
    /// The scenario's name and float.
    pub scenario: String,
    /// How many values were compared.
    pub values: u64,
    /// How many of them differ.
    pub mismatches: u64,
    /// The first mismatch, or why the run failed.
    pub failure: Option<String>,
}

impl Comparison {
    /// A comparison of no values yet.
    pub fn new(board: Board, scenario: String) -> Self {
        Self { board: board.name, scenario, ..Self::default() }
    }

    /// Compares the next value. `None` stands for a run that has ended.
    pub fn compare(&mut self, host: Option<&Value>, board: Option<&Value>) {
        self.values += 1;
        if host != board {
            self.mismatches += 1;
            let step = host.or(board).map_or(0, |value| value.step);
            let [host, board] = [host, board].map(|v| v.map_or("nothing".into(), Value::to_string));
            self.fail(&format!("at step {step} the host has {host} and the board has {board}"));
        }
    }

    /// Compares what a run on the board gives with the host's values, and passes on all records.
    #[must_use]
    pub fn with_run(
        mut self,
        run: Run,
        mut host: impl Iterator<Item = Value>,
        mut watch: impl FnMut(Record),
    ) -> Self {
        let ending = run.records(|record| {
            if let Record::Value(value) = &record {
                self.compare(host.next().as_ref(), Some(value));
            }
            watch(record);
            Ok(())
        });
        if let Err(error) = ending {
            self.fail(&format!("{error:#}"));
        }
        host.for_each(|value| self.compare(Some(&value), None));
        if self.values == 0 {
            self.fail("the run reports no values");
        }
        self
    }

    fn fail(&mut self, cause: &str) {
        self.failure.get_or_insert_with(|| format!("{}, {}: {cause}", self.board, self.scenario));
    }
}

/// The scenarios, built for the host and run there.
#[derive(Debug)]
pub struct CrossCheck {
    sources: Sources,
    on_host: Vec<(String, &'static str, Vec<Value>)>,
    /// How long a board may be silent before it counts as hung.
    pub timeout: Duration,
}

impl CrossCheck {
    /// Runs these scenarios on the host.
    pub fn new(sources: Sources) -> Result<Self> {
        let _lock = firmware::lock("host")?;
        let mut build = process::cargo("build --package scenarios --features checks --target-dir");
        process::read(build.arg(root().join("target")).envs([sources.variable()?]))?;
        let program = root().join(format!("target/debug/on-host{EXE_SUFFIX}"));
        let mut on_host = Vec::new();
        for (name, float) in sources.names().iter().flat_map(|name| FLOATS.map(|f| (name, f))) {
            let mut values = Vec::new();
            for line in process::read(Command::new(&program).args([name, float]))?.lines() {
                values.extend(line.parse::<Record>()?.into_value());
            }
            on_host.push((name.clone(), float, values));
        }
        Ok(Self { sources, on_host, timeout: Duration::from_mins(2) })
    }

    /// Compares every scenario, in both floats, on each of these boards.
    pub fn on(&self, boards: &[Board]) -> Result<Vec<Comparison>> {
        setup::boards(boards)?;
        let on_board = |&board: &Board| {
            let image = self.build(board)?;
            let compare =
                |(name, float, _): &(String, &str, _)| self.run(&image, name, float, drop);
            self.on_host.iter().map(compare).collect::<Result<Vec<_>>>()
        };
        Ok(boards.par_iter().map(on_board).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Builds the scenarios for a board that is set up.
    pub fn build(&self, board: Board) -> Result<Image> {
        Image::build(board, "cross-check", &self.sources, |_| ())
    }

    /// Compares one scenario on a board, and shows `watch` all that the board reports.
    pub fn run(
        &self,
        image: &Image,
        name: &str,
        float: &str,
        watch: impl FnMut(Record),
    ) -> Result<Comparison> {
        let arguments = [name, float];
        let run = Run { timeout: self.timeout, ..Run::new(image, &arguments) };
        let host = self.on_host(name, float)?.iter().cloned();
        Ok(Comparison::new(image.board, format!("{name}/{float}")).with_run(run, host, watch))
    }

    /// The values that a scenario gave on the host.
    pub fn on_host(&self, name: &str, float: &str) -> Result<&[Value]> {
        let found = self.on_host.iter().find(|known| known.0 == name && known.1 == float);
        Ok(&found.with_context(|| format!("no scenario {name} in {float}"))?.2)
    }
}

/// Fails with every failure among these.
pub fn require_same(comparisons: &[Comparison]) -> Result<()> {
    let failures: Vec<_> = comparisons.iter().filter_map(|each| each.failure.as_deref()).collect();
    ensure!(failures.is_empty(), "the cross-check fails:\n{}", failures.join("\n"));
    Ok(())
}

/// The draws among a run's values: each starts with its `.chain`, and ends with its step.
pub(crate) fn draws(values: &[Value]) -> impl Iterator<Item = &[Value]> {
    values.chunk_by(|a, b| a.step == b.step).filter(|step| step[0].label == ".chain")
}

/// Runs a scenario on a board, and writes its draws as a table that `microbayes diagnose` reads.
pub fn write_draws(board: Board, scenario: &Path, float: &str, file: &Path) -> Result<usize> {
    let sources = Sources::chosen("checks", &[scenario])?;
    if file.canonicalize().is_ok_and(|file| sources.0.contains(&file)) {
        return Err(BadInput::mark(anyhow!("--out would overwrite the scenario")));
    }
    setup::boards(&[board])?;
    let check = CrossCheck::new(sources)?;
    let (name, mut values) = (&check.sources.names()[0], Vec::new());
    let comparison = check
        .run(&check.build(board)?, name, float, |record| values.extend(record.into_value()))?;
    require_same(&[comparison])?;
    let first = draws(&values).next().with_context(|| format!("{name} reports no draws"))?;
    let mut table = csv::Writer::from_path(file)?;
    table.write_record(first.iter().map(|value| &value.label))?;
    for draw in draws(&values) {
        table.write_record(draw.iter().map(|value| value.number.to_f64().to_string()))?;
    }
    table.flush()?;
    Ok(draws(&values).count())
}

/// The comparisons, a line each.
pub fn table(comparisons: &[Comparison]) -> String {
    let line = |board: &str, scenario: &str, values: &dyn Display, mismatches: &dyn Display| {
        format!("{board:14}{scenario:28}{values:>8}{mismatches:>12}\n")
    };
    let rows =
        comparisons.iter().map(|row| line(row.board, &row.scenario, &row.values, &row.mismatches));
    line("board", "scenario", &"values", &"mismatches") + &rows.collect::<String>()
}
