//! Running a user's log on a board, beside the host.
//!
//! The host keeps each row and what it made of it in files, so a log of any length needs no more
//! memory than a short one.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};

use anyhow::{Context, Result, ensure};
use microbayes_host::input::Row;
use microbayes_host::{Firmware, Learner, Observer, Step};
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::cross_check::Comparison;
use crate::firmware::Image;
use crate::qemu::Run;
use crate::{BadInput, Board, Record, Sources, setup};

/// How a board compares with the host.
#[derive(Debug, Serialize)]
pub struct Replay {
    /// The board's name.
    pub board: &'static str,
    /// How many values were compared.
    pub values: u64,
    /// How many of them differed.
    pub mismatches: u64,
    /// The mean instructions of an update.
    pub instructions_per_update: u64,
    /// The most that any took.
    pub worst_update: u64,
    /// The first mismatch, or why the run failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// Has `fit` stream a log on the host, past the observer that it is given, and then runs the same
/// rows on `board`. What each update returns is compared, and so is the final state.
pub fn run<V>(
    board: Board,
    fit: impl FnOnce(&mut dyn Observer) -> Result<V>,
) -> Result<(V, Replay)> {
    setup::boards(&[board])?;
    let mut recorder = Recorder {
        firmware: None,
        rows: 0,
        input: BufWriter::new(NamedTempFile::new()?),
        expected: BufWriter::new(NamedTempFile::new()?),
    };
    let found = fit(&mut recorder).map_err(BadInput::mark)?;
    let Recorder { firmware, rows, input, expected } = recorder;
    let Firmware { source, state: mut start } = firmware.context("no estimator was run")?;
    ensure!(u32::try_from(rows).is_ok(), "a replay takes at most {} rows", u32::MAX);

    let image = Image::build(board, "replay", &Sources(Vec::new()), |command| {
        command.env("MICROBAYES_MODEL", source);
    })?;
    start.push(rows);
    let path = image.folder().join("rows");
    fs::write(&path, start.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?;
    std::io::copy(
        &mut input.into_inner()?.reopen()?,
        &mut File::options().append(true).open(path)?,
    )?;

    let expected = BufReader::new(expected.into_inner()?.reopen()?).lines();
    let expected = expected.map_while(|line| line.ok()?.parse::<Record>().ok()?.into_value());
    let (run, mut cost) = (Run { counts_instructions: true, ..Run::new(&image, &[]) }, None);
    let comparison = Comparison::new(board, "replay".into()).with_run(run, expected, |record| {
        if let Record::Cost(measured) = record {
            cost = Some((measured.mean(), measured.worst));
        }
    });
    let Comparison { values, mismatches, failure, .. } = comparison;
    let (instructions_per_update, worst_update) =
        cost.context(failure.clone().unwrap_or_default())?;
    let board = board.name;
    Ok((
        found,
        Replay { board, values, mismatches, instructions_per_update, worst_update, failure },
    ))
}

/// Keeps what the firmware is to read, and the records that it should answer with.
struct Recorder {
    firmware: Option<Firmware>,
    rows: u64,
    input: BufWriter<NamedTempFile>,
    expected: BufWriter<NamedTempFile>,
}

impl Observer for Recorder {
    fn start(&mut self, learner: &dyn Learner, _can_refuse: bool) -> Result<()> {
        self.firmware = Some(learner.firmware());
        Ok(())
    }

    fn after(&mut self, row: &Row, step: Option<&Step>, learner: &dyn Learner) -> Result<()> {
        let Some(step) = step else { return Ok(()) };
        for word in learner.firmware_input(row)? {
            self.input.write_all(&word.to_le_bytes())?;
        }
        self.rows += 1;
        let (number, out) = (self.rows, &mut self.expected);
        writeln!(out, "value {number} int {} accepted", u8::from(!step.is_refused))?;
        for word in step.returned.iter().flatten() {
            writeln!(out, "value {number} int {word} returned")?;
        }
        Ok(())
    }

    fn finish(&mut self, learner: &dyn Learner) -> Result<()> {
        for word in learner.firmware().state {
            writeln!(self.expected, "value 0 int {word} state")?;
        }
        Ok(())
    }
}
