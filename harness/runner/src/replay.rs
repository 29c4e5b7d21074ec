//! Running a user's log on a board, beside the host.
//!
//! The host runs `microbayes regress`, and keeps each row and what it made of it in files, so a log
//! of any length needs no more memory than a short one.

use std::fmt;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};

use anyhow::{Context, Result, ensure};
use microbayes::Real;
use microbayes::regression::{DynamicRegression, Gate};
use microbayes::snapshot::{Snapshot, Writer};
use microbayes_cli::regress::{self, Outcome, Watch};
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::cross_check::Comparison;
use crate::firmware::Image;
use crate::qemu::Run;
use crate::{BadInput, Board, Record, Sources, setup};

/// What `regress` found, and how the board compares.
#[derive(Serialize)]
pub struct Replay {
    #[serde(flatten)]
    report: regress::Report,
    board: &'static str,
    values: u64,
    mismatches: u64,
    instructions_per_update: u64,
    worst_update: u64,
    /// The first mismatch, or why the run failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl fmt::Display for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { report, board, values, mismatches, instructions_per_update, .. } = self;
        writeln!(
            f,
            "{report}\nOn {board}, {mismatches} of {values} values differ from the host's."
        )?;
        let worst = self.worst_update;
        writeln!(f, "An update took {instructions_per_update} instructions, and {worst} at most.")
    }
}

/// Fits the log on the host and then on `board`, and compares each surprise and the final state.
pub fn run(board: Board, args: &regress::Args) -> Result<Replay> {
    setup::boards(&[board])?;
    let mut recorder = Recorder {
        model: String::new(),
        start: Vec::new(),
        rows: 0,
        input: BufWriter::new(NamedTempFile::new()?),
        expected: BufWriter::new(NamedTempFile::new()?),
    };
    let report = regress::run(args, Some(&mut recorder)).map_err(BadInput::mark)?;
    let Recorder { model, mut start, rows, input, expected } = recorder;
    ensure!(u32::try_from(rows).is_ok(), "a replay takes at most {} rows", u32::MAX);

    let image = Image::build(board, "replay", &Sources(Vec::new()), |command| {
        command.env("MICROBAYES_MODEL", model);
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
    Ok(Replay { report, board, values, mismatches, instructions_per_update, worst_update, failure })
}

/// Keeps what the firmware is to read, and the records that it should answer with.
struct Recorder {
    /// The Rust source of the configuration.
    model: String,
    /// The words of the first state and the gate.
    start: Vec<u64>,
    rows: u64,
    input: BufWriter<NamedTempFile>,
    expected: BufWriter<NamedTempFile>,
}

impl<T: Real> Watch<T> for Recorder {
    fn start(&mut self, model: &DynamicRegression<T>, gate: Option<Gate<T>>) -> Result<()> {
        let config = model.view().config();
        let forgets = config.forgetting != microbayes::Forgetting::None;
        self.model = format!(
            "use microbayes::Forgetting; use microbayes::regression::{{Noise, Prior}};
            type Float = f{}; const FEATURES: usize = {}; {}
            static CONFIG: Config<Float, FEATURES> = Config {{ prior: PRIOR, forgetting: {} }};",
            T::BITS,
            config.features(),
            regress::rust_constants(config),
            if forgets { "FORGETTING" } else { "Forgetting::None" },
        );
        self.start = state_words(model);
        self.start.extend(gate.map_or([0; 4], |gate| {
            [1, gate.sds.to_bits(), gate.patience.into(), gate.streak.into()]
        }));
        Ok(())
    }

    fn row(&mut self, features: &[T], reading: T, outcome: Outcome<T>) -> Result<()> {
        for &value in features.iter().chain([&reading]) {
            self.input.write_all(&value.to_bits().to_le_bytes())?;
        }
        self.rows += 1;
        let (step, out) = (self.rows, &mut self.expected);
        writeln!(out, "value {step} int {} accepted", u8::from(outcome.is_ok()))?;
        if let Ok(Some(surprise)) = outcome {
            for (label, value) in [("error", surprise.error), ("scale", surprise.scale)] {
                writeln!(out, "value {step} f{} {} {label}", T::BITS, value.to_bits())?;
            }
        }
        Ok(())
    }

    fn finish(&mut self, model: &DynamicRegression<T>) -> Result<()> {
        for word in state_words(model) {
            writeln!(self.expected, "value 0 int {word} state")?;
        }
        Ok(())
    }
}

fn state_words(model: &impl Snapshot) -> Vec<u64> {
    struct Words(Vec<u64>);

    impl Writer for Words {
        fn integer(&mut self, value: u64) {
            self.0.push(value);
        }

        fn signed(&mut self, value: i64) {
            self.integer(value.cast_unsigned());
        }

        fn float<T: Real>(&mut self, value: T) {
            self.integer(value.to_bits());
        }
    }

    let mut words = Words(Vec::new());
    model.write_state(&mut words);
    words.0
}
