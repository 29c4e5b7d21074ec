//! The streaming loop: each row is forecast, offered to the estimator, and scored.

use anyhow::{Result, anyhow, bail, ensure};
use microbayes::Error;

use crate::input::{Input, Row, Table};
use crate::notes::{History, MAX_REFUSED_LINES};
use crate::overlap::Overlap;
use crate::rounding::Reference;
use crate::score::Score;
use crate::text::{counted, lines_in_words};
use crate::{
    Estimator, Learner, Message, Model, Options, Report, RoundingError, Setup, Start, Started,
    Step, snapshot_file,
};

/// Follows a run row by row, to plot it or to repeat it on a board.
///
/// An error from any method ends the run.
#[expect(clippy::missing_errors_doc, reason = "stated once, on the trait")]
pub trait Observer {
    /// Sees the estimator before the first row, and whether any row could be refused.
    fn start(&mut self, _learner: &dyn Learner, _can_refuse: bool) -> Result<()> {
        Ok(())
    }

    /// Sees the estimator before it is offered `row`.
    fn before(&mut self, _row: &Row, _learner: &dyn Learner) {}

    /// Sees what became of the row, unless the model could not take it. A row outside the valid
    /// ranges never reaches the estimator, and has no `step`.
    fn after(&mut self, row: &Row, step: Option<&Step>, learner: &dyn Learner) -> Result<()>;

    /// Sees a row that has no reading, under [`Options::shows_gaps`].
    fn gap(&mut self, _row: &Row, _learner: &dyn Learner) -> Result<()> {
        Ok(())
    }

    /// Sees the estimator after the last row.
    fn finish(&mut self, _learner: &dyn Learner) -> Result<()> {
        Ok(())
    }
}

/// An estimator, and how it came to be what it is.
pub struct Fit {
    pub(crate) estimator: Box<dyn Estimator>,
    pub(crate) history: History,
    pub(crate) from_f64: Option<RoundingError>,
    /// What messages call the input or the snapshot.
    pub source: String,
}

impl Fit {
    /// The estimator.
    pub fn estimator(&self) -> &dyn Estimator {
        &*self.estimator
    }

    /// The record of its forecasts.
    pub fn score(&self) -> &Score {
        &self.history.score
    }

    /// What it found.
    pub fn report(&self) -> Report {
        Report::new(self.estimator.describe(), &self.history, self.from_f64)
    }

    /// Its snapshot, followed by the notes that a resumed run needs.
    ///
    /// # Errors
    /// If the state cannot be encoded.
    pub fn save(&self) -> Result<Vec<u8>> {
        #[derive(serde::Serialize)]
        struct Notes<'a> {
            #[serde(flatten)]
            own: serde_json::Value,
            #[serde(flatten)]
            history: &'a History,
        }
        let notes = Notes { own: self.estimator.notes()?, history: &self.history };
        snapshot_file::with_notes(&self.estimator.snapshot()?, &notes)
    }
}

/// Streams `input` through the estimator of `model`.
///
/// # Errors
/// For bad input or settings, and those of the `observers`.
pub fn fit(
    model: &dyn Model,
    options: &Options,
    input: &dyn Input,
    observers: &mut [&mut dyn Observer],
    messages: &mut Vec<Message>,
) -> Result<Fit> {
    let precision = options.settled_precision()?;
    ensure!(
        precision != crate::Precision::Int || model.has_integer_form(),
        "only regress has integer sums, and only with coefficients that do not drift"
    );
    let mut history: History = match &options.start {
        Start::Resume(file) => file.notes()?.unwrap_or_default(),
        _ => History::default(),
    };
    history.chosen.extend(options.forget.map(|_| "forget".to_owned()));
    history.chosen.extend(input.has_missing_codes().then(|| "missing".to_owned()));
    crate::lineage::hand_on(&options.start, input)?;
    let mut setup = Setup { options, input, precision, history, messages };
    let Started { table, learner, reference } = model.start(&mut setup)?;
    crate::lineage::check_column(&options.start, &*learner)?;
    let mut history = setup.history;
    history.limits.clone_from(&table.limits);
    history.missing_codes.watch(&table.names);

    let can_refuse = learner.has_gate() || !table.limits.is_empty();
    let mut run = Run {
        earlier_rows: Report::new(learner.describe(), &history, None).data_rows(),
        earlier_count: learner.count(),
        has_gate: learner.has_gate(),
        overlap: Overlap::with(history.last_rows),
        table,
        learner,
        reference: reference.map(Reference::new),
        history,
        refused: (0, Vec::new()),
        impossible: (0, None),
    };
    observers.iter_mut().try_for_each(|observer| observer.start(&*run.learner, can_refuse))?;
    let mut row = Row::default();
    while run.table.read_with_gaps(&mut row)? {
        if !row.has_reading() {
            observers.iter_mut().try_for_each(|observer| observer.gap(&row, &*run.learner))?;
            continue;
        }
        for observer in &mut *observers {
            observer.before(&row, &*run.learner);
        }
        match run.offer(&row) {
            Ok(step) => {
                for observer in &mut *observers {
                    observer.after(&row, step.as_ref(), &*run.learner)?;
                }
            }
            Err(cause) => run.skip(&row, &cause, options.skip_broken)?,
        }
    }
    observers.iter_mut().try_for_each(|observer| observer.finish(&*run.learner))?;
    run.finish(messages)
}

/// A fit under way.
struct Run<'a> {
    table: Table<'a>,
    learner: Box<dyn Learner>,
    reference: Option<Reference>,
    history: History,
    /// The data rows of the logs that came before this one.
    earlier_rows: u64,
    /// How many of them the estimator accepted.
    earlier_count: u64,
    has_gate: bool,
    overlap: Overlap,
    /// How many rows of this log were refused, and the first of their lines.
    refused: (u64, Vec<u64>),
    /// How many the model could not take, and why not the first.
    impossible: (u64, Option<microbayes_io::Error>),
}

impl Run<'_> {
    #[inline]
    fn offer(&mut self, row: &Row) -> Result<Option<Step>> {
        if !self.table.is_valid(row) {
            self.history.invalid = self.history.invalid.saturating_add(1);
            self.refuse(row.line);
            return Ok(None);
        }
        let learned = self.learner.count();
        let step = self.learner.observe(row)?;
        if let Some(reference) = &mut self.reference {
            reference.observe(row, &step)?;
        }
        self.history.score.add(learned, &step);
        self.history.missing_codes.add(row);
        self.overlap.add(row, &mut self.history.last_rows);
        if step.is_refused {
            self.refuse(row.line);
        } else if self.has_gate {
            self.history.accept(learned, row.line.saturating_add(self.earlier_rows));
        }
        Ok(Some(step))
    }

    fn refuse(&mut self, line: u64) {
        let (count, lines) = &mut self.refused;
        *count += 1;
        if lines.len() < MAX_REFUSED_LINES {
            lines.push(line);
        }
    }

    /// Stops at a row that the model cannot take, or counts it if the user said so.
    #[cold]
    fn skip(&mut self, row: &Row, cause: &anyhow::Error, skip_broken: bool) -> Result<()> {
        let (rows, line) = (&self.table.rows, row.line);
        let cause = match cause.downcast_ref() {
            // The input's numbers are finite, so an infinite one has overflowed since.
            Some(Error::NotFinite { .. }) => Error::Overflow,
            Some(&cause) => cause,
            None => bail!(rows.error_at(line, 0, &cause.to_string())),
        };
        let (count, first) = &mut self.impossible;
        let first = first.get_or_insert_with(|| match &self.learner.input_names()[..] {
            [] => rows.error_at(line, 0, &cause.to_string()),
            // Any of the features may be at fault, as well as the reading.
            _ => microbayes_io::Error::new(rows.source(), cause).at_line(line),
        });
        ensure!(skip_broken, "{first}. To leave such rows out, give --skip-broken");
        *count += 1;
        Ok(())
    }

    fn finish(self, messages: &mut Vec<Message>) -> Result<Fit> {
        let Self { table, mut learner, mut reference, mut history, .. } = self;
        let ((refused, lines), (impossible, first)) = (self.refused, self.impossible);
        let source = table.rows.source().to_owned();
        table.finish(messages)?;
        history.reader = table.rows.options().unwrap_or(history.reader);
        if let Some(first) = first {
            ensure!(
                impossible < table.rows_read(),
                "the estimator refused every row. The first is {first}"
            );
            let rows = counted(impossible, "row");
            messages
                .push(Message::Note(format!("the estimator refused {rows}. The first is {first}")));
        }
        ensure!(refused < table.rows_read(), "{source}: every row was refused as invalid");
        let mut taken_back = learner.describe().taken_back;
        taken_back.retain(|&number| number >= self.earlier_count);
        let mut named = history.lines_of(&taken_back);
        for line in &mut named {
            *line = line.saturating_sub(self.earlier_rows);
        }
        if let total @ 1.. = refused + named.len() as u64 {
            named.extend(&lines);
            named.sort_unstable();
            named.truncate(MAX_REFUSED_LINES);
            let (rows, lines) = (counted(total, "row"), lines_in_words(&named, total));
            messages.push(Message::Note(format!("{source}: refused {rows}, on {lines}")));
        }
        history.skipped = history.skipped.saturating_add(table.rows.skipped() + impossible);
        history.refused = history.refused.saturating_add(refused);
        history
            .refused_lines
            .extend(lines.iter().map(|line| line.saturating_add(self.earlier_rows)));
        history.refused_lines.truncate(MAX_REFUSED_LINES);
        messages.extend(history.missing_codes.advice(&history.chosen).map(Message::Warning));

        messages.extend(self.overlap.warning(&source).map(Message::Warning));

        let suits_f64 = reference.as_mut().is_some_and(|it| it.learner.finish(&mut vec![]).is_ok());
        learner.finish(messages).map_err(|cause| {
            let hint = if suits_f64 { ". f32 cannot hold this model; f64 can" } else { "" };
            anyhow!("{source}: {cause}{hint}")
        })?;
        let from_f64 = reference.map(|reference| reference.distance_to(&*learner));
        if from_f64.is_some_and(|error| error.matters()) {
            messages.push(Message::Warning(
                "f32 cannot hold this model to within its own uncertainty. Subtract any large \
                 offset, such as that of a timestamp, from the inputs and the reading"
                    .to_owned(),
            ));
        }
        Ok(Fit { estimator: learner, history, from_f64, source })
    }
}
