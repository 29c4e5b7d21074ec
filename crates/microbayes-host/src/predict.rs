//! A saved model applied to a new log, from which it learns nothing.

use std::cell::OnceCell;

use anyhow::{Result, bail, ensure};
use microbayes::snapshot::Model as Id;

use crate::input::{Column, Input, Row, Rows};
use crate::notes::History;
use crate::{
    Contents, Forecast, Literal, Message, Model, Options, Setup, SnapshotFile, Start, Started,
    changepoint, conjugate, lineage, regression, state_space,
};

/// Gives `each` row of `input` with its forecast under the model in `file`. There is none for a row
/// whose inputs are outside their valid ranges, or beyond what the model can take.
///
/// The input needs no column of readings, unless the model reads nothing else. `features` says what
/// a regression's snapshot leaves open, as a device's does, or names its columns anew. A Kalman
/// filter forecasts from where its own log ended, and a detector from its last segment.
///
/// # Errors
/// For bad input, a model that makes no forecasts, and those of `each`.
pub fn predict(
    file: &SnapshotFile,
    features: &regression::Options,
    input: &dyn Input,
    messages: &mut Vec<Message>,
    mut each: impl FnMut(&Row, Option<Forecast>) -> Result<()>,
) -> Result<()> {
    let (name, id) = (file.name(), file.layout().model);
    let Contents::Streaming(saved) = crate::open(file)? else {
        bail!("{name} holds {id}, which makes no forecasts")
    };
    let saved = saved.estimator.describe();
    ensure!(!saved.has_labels, "{name} holds {id}: inspect it for the probability of each label");
    if let Some(cause) = saved.why_unknown {
        bail!("{name} can forecast nothing yet: {cause}");
    }
    let is_linear = saved.assumptions.is_linear;
    let is_detector = id == Id::CHANGE_POINTS;
    ensure!(
        is_linear || is_detector || features.x.is_empty(),
        "{name} holds {id}, which takes no --x"
    );
    ensure!(
        saved.column.is_some() || (is_linear && !features.x.is_empty()),
        "{name} names no columns{}",
        if is_linear { ": give --x" } else { " to read" }
    );
    let regression = regression::Options { y: Some(String::new()), ..features.clone() };
    let model: &dyn Model = match id {
        Id::KALMAN if is_linear => &state_space::Drifting { regression, ..Default::default() },
        Id::KALMAN => &state_space::Options::default(),
        Id::CHANGE_POINTS => &changepoint::Options { x: regression.x, ..Default::default() },
        _ if is_linear => &regression,
        _ => &conjugate::Options::default(),
    };

    let options = Options { start: Start::Resume(file.clone()), ..Options::default() };
    lineage::hand_on(&options.start, input)?;
    let input = &WithoutReading { input, name: saved.column.unwrap_or_default() };
    let history: History = file.notes()?.unwrap_or_default();
    let mut setup =
        Setup { options: &options, input, precision: file.precision(), history, messages };
    let Started { mut table, mut learner, .. } = model.start(&mut setup)?;
    learner.settle();
    table.unlimit_reading();
    let mut row = Row::default();
    while table.read(&mut row)? {
        each(&row, learner.forecast(&row).filter(|_| table.is_valid(&row)))?;
    }
    table.finish(messages)
}

/// The columns from which the model in `file` forecasts, or that of its readings if it has none.
///
/// # Errors
/// As [`predict`].
pub fn columns_of(file: &SnapshotFile) -> Result<Vec<String>> {
    /// An input that only notes what is asked of it.
    struct Asked(OnceCell<Vec<Column>>);

    impl Input for Asked {
        fn open(&self, columns: &[Column], _again: bool) -> Result<Box<dyn Rows + '_>> {
            self.0.get_or_init(|| columns.to_vec());
            bail!("there are no rows")
        }
    }

    let (features, asked) = (regression::Options::default(), Asked(OnceCell::new()));
    let outcome = predict(file, &features, &asked, &mut Vec::new(), |_, _| Ok(()));
    let name = |(Column::Number(name) | Column::Flag(name) | Column::Text(name))| name;
    match asked.0.into_inner() {
        Some(columns) => Ok(columns.into_iter().map(name).collect()),
        None => outcome.map(|()| Vec::new()),
    }
}

/// An input, or its rows, with a stand-in for the first of the chosen columns.
struct WithoutReading<I> {
    input: I,
    name: String,
}

impl Input for WithoutReading<&dyn Input> {
    fn open(&self, columns: &[Column], again: bool) -> Result<Box<dyn Rows + '_>> {
        let [_, inputs @ ..] = columns else { bail!("the model reads no column") };
        if inputs.is_empty() {
            return self.input.open(columns, again);
        }
        Ok(Box::new(WithoutReading {
            input: self.input.open(inputs, again)?,
            name: self.name.clone(),
        }))
    }
}

impl Rows for WithoutReading<Box<dyn Rows + '_>> {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        let has_row = self.input.read(row)?;
        row.cells.insert(0, Literal::default());
        Ok(has_row)
    }

    fn source(&self) -> &str {
        self.input.source()
    }

    fn name(&self, column: usize) -> String {
        column.checked_sub(1).map_or_else(|| self.name.clone(), |input| self.input.name(input))
    }

    fn position(&self, column: usize) -> usize {
        column.checked_sub(1).map_or(microbayes_io::MAX_COLUMNS, |input| self.input.position(input))
    }

    fn skipped(&self) -> u64 {
        self.input.skipped()
    }

    fn notes(&self) -> Vec<String> {
        self.input.notes()
    }
}
