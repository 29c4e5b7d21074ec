//! A change point detector as a [`Learner`].

use anyhow::{Result, ensure};
use microbayes::changepoint::Settings;
use microbayes::snapshot::Model as Id;
use microbayes::{Forgetting, Real};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::segments::Segments;
use super::{Changes, MAX_HYPOTHESES, Suspected};
use crate::conjugate::{
    Columns, Parameters, Readings, Segment, estimates, firmware_source, rust_prior,
};
use crate::input::Row;
use crate::{
    Assumptions, Description, Drift, Estimate, Estimator, Firmware, Forecast, Learner, Message,
    Precision, SnapshotFile, Step, snapshot_file,
};

/// A shorter segment may owe its mean to one glitch.
const LASTING_ROWS: u64 = 50;

/// A detector with any number of hypotheses up to the limit.
pub(super) type Detector<F> = microbayes::changepoint::Detector<F, MAX_HYPOTHESES>;

/// What is saved beside the detector.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Notes {
    /// `None` for a device's own snapshot.
    pub(super) columns: Option<Columns>,
    /// The detector's own count includes any baseline.
    pub(super) rows: u64,
    segments: Segments,
}

/// The detector in a snapshot whose family is `F`.
pub(super) fn load<F: Parameters>(file: &SnapshotFile) -> Result<Detector<F>> {
    let (name, kept) = (file.name(), usize::from(file.layout().parts));
    ensure!(
        kept <= MAX_HYPOTHESES,
        "{name} keeps {kept} hypotheses; the limit is {MAX_HYPOTHESES}"
    );
    file.check(Detector::open(file.bytes()))
}

pub(super) struct ChangeDetector<F: Parameters> {
    pub(super) detector: Detector<F>,
    pub(super) notes: Notes,
    /// The data rows of the logs that came before this one.
    pub(super) first_row: u64,
    last_row: u64,
}

impl<F: Parameters> ChangeDetector<F> {
    pub(super) fn new(detector: Detector<F>, notes: Notes) -> Self {
        Self { detector, notes, first_row: 0, last_row: 0 }
    }

    /// A device's snapshot has no notes, and each of its readings counts as a row.
    pub(super) fn open(file: &SnapshotFile) -> Result<Self> {
        let detector = load::<F>(file)?;
        let notes = file.notes()?.unwrap_or(Notes { rows: detector.count(), ..Notes::default() });
        Ok(Self::new(detector, notes))
    }

    /// The most probable current segment.
    fn segment(&self) -> Segment<'_, F> {
        Segment(self.detector.prior(), self.detector.best().map_or(F::EMPTY, |best| *best.state()))
    }

    fn changes(&self) -> Changes {
        let segments = &self.notes.segments;
        let suspected = self.detector.suspected().map(|change| Suspected {
            row: segments.row(change.start),
            probability: change.probability.to_f64(),
        });
        segments.changes(suspected, self.detector.run_length().ok())
    }

    /// Keeps only the places where the detector may yet report a change.
    fn sift(&mut self) {
        let hypotheses = self.detector.hypotheses().iter();
        let starts = hypotheses.flat_map(|one| [Some(one.start()), one.unconfirmed()]);
        self.notes.segments.keep_only(starts.flatten());
    }

    fn rust_constants(&self) -> String {
        let settings = self.detector.settings();
        let value = if *settings == Settings::DEFAULT {
            "Settings::DEFAULT".to_owned()
        } else {
            let Settings { mean_run, odds, delay, glitch_every, forgetting } = settings;
            format!(
                "Settings {{\n    mean_run: {mean_run}, odds: {odds}, delay: {delay}, \
                 glitch_every: {glitch_every:?},\n    forgetting: Forgetting::{forgetting:?},\n}}"
            )
        };
        let prior = rust_prior(self.detector.prior(), Forgetting::None);
        let (bits, capacity) = (F::Real::BITS, self.detector.capacity());
        format!(
            "{prior}const SETTINGS: Settings<f{bits}> = {value};\nconst K: usize = {capacity};\n"
        )
    }
}

impl<F: Parameters> Estimator for ChangeDetector<F> {
    fn count(&self) -> u64 {
        self.notes.rows
    }

    fn estimates(&self) -> Vec<Estimate> {
        estimates(self.detector.prior(), &self.segment(), &[])
    }

    fn describe(&self) -> Description {
        let column = self.notes.columns.as_ref().map(|columns| columns.name.clone());
        let (changes, estimates) = (self.changes(), self.estimates());
        let mut fields = json!(changes);
        (fields["column"], fields["parameters"]) = (json!(column), json!(estimates));
        Description {
            subject: Id::CHANGE_POINTS.to_string(),
            column,
            rows: self.count(),
            precision: Precision::of::<F::Real>(),
            noun: "parameter",
            estimates,
            changes: Some(changes),
            prior_rust: Some(self.rust_constants()),
            assumptions: Assumptions {
                drift: Drift::Modelled,
                noise: self.detector.prior().noise_source(),
                ..Assumptions::default()
            },
            fields,
            ..Description::default()
        }
    }

    fn snapshot(&self) -> Result<Vec<u8>> {
        snapshot_file::bytes_of(&self.detector)
    }

    fn notes(&self) -> Result<serde_json::Value> {
        Ok(serde_json::to_value(&self.notes)?)
    }
}

impl<F: Readings> Learner for ChangeDetector<F> {
    fn observe(&mut self, row: &Row) -> Result<Step> {
        let (reading, number) = (F::reading(row, 0)?, self.detector.count());
        let innovation = F::innovation(&self.segment(), reading);
        let change = self.detector.observe(reading)?;
        self.last_row = self.first_row.saturating_add(row.index);
        self.notes.rows = self.notes.rows.saturating_add(1);
        self.notes.segments.add(number, self.last_row, F::totals(reading));
        if let Some(change) = change {
            self.notes.segments.confirm(change.start, self.last_row);
        }
        if self.notes.segments.is_crowded() {
            self.sift();
        }
        let returned = change.map(|change| [change.start, change.probability.to_bits()]);
        Ok(Step { reading: F::totals(reading)[0], innovation, returned, ..Step::default() })
    }

    /// It supposes that no change comes.
    fn forecast(&self, row: &Row) -> Option<Forecast> {
        F::forecast(&self.segment(), F::reading(row, 0).ok()?)
    }

    fn indicators(&self) -> Vec<(&'static str, f64)> {
        let recent = self.detector.change_probability(self.detector.settings().delay.into());
        let run_length = self.detector.run_length().map_or(f64::NAN, |length| length as f64);
        vec![("run_length", run_length), ("change_probability", recent.to_f64())]
    }

    fn finish(&mut self, messages: &mut Vec<Message>) -> Result<()> {
        self.sift();
        let changes = self.changes();
        let lasting = changes
            .segments(self.last_row.saturating_add(1))
            .filter(|(rows, _)| rows.end.saturating_sub(rows.start) >= LASTING_ROWS);
        let worths = lasting.filter_map(|(_, mean)| self.detector.prior().worth_for(mean?));
        if let Some(worth) = worths.reduce(f64::min) {
            messages.push(Message::Warning(format!(
                "a level is far outside the prior, so small changes there may have been missed. \
                 Widen the prior with --worth {worth:.0e}"
            )));
        }
        Ok(())
    }

    fn firmware(&self) -> Firmware {
        let source = firmware_source::<F>(
            &self.rust_constants(),
            &format!("Detector<{}, K>", self.detector.prior().rust().0),
            "Detector::deferred(PRIOR, SETTINGS)",
        );
        Firmware { source, state: snapshot_file::state_words(&self.detector) }
    }

    fn firmware_input(&self, row: &Row) -> Result<Vec<u64>> {
        Ok(F::words(F::reading(row, 0)?).to_vec())
    }
}
