//! A change point detector as a [`Learner`].

use anyhow::{Result, ensure};
use microbayes::Real;
use microbayes::changepoint::{Detector, Settings};
use microbayes::distribution::{Interval, Normal, Quantiles};
use microbayes::snapshot::Model as Id;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::models::{Fed, Shown, Taken, current};
use super::segments::Segments;
use super::{Changes, Suspected};
use crate::conjugate::Columns;
use crate::export::c_constants;
use crate::input::Row;
use crate::regression::Design;
use crate::{
    Assumptions, Description, Drift, Estimate, Estimator, Firmware, Forecast, Innovation, Learner,
    Message, Precision, SnapshotFile, Step, snapshot_file,
};

/// A dispersion above this is worth a remark, and makes a Poisson forecast useless.
const OVERDISPERSED: f64 = 2.0;

/// What is saved beside the detector. A device's own snapshot has none of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Notes {
    pub(super) columns: Option<Columns>,
    /// The columns of a regression, in place of those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) design: Option<Design>,
    /// The detector's own count includes any baseline.
    pub(super) rows: u64,
    segments: Segments,
}

/// The detector in a snapshot whose segments' model is `S`.
pub(super) fn load<S: Shown, const K: usize>(file: &SnapshotFile) -> Result<Detector<S, K>> {
    let (name, kept) = (file.name(), usize::from(file.layout().parts));
    ensure!(kept <= K, "{name} keeps {kept} hypotheses; the limit is {K}");
    file.check(Detector::open(file.bytes()))
}

/// A detector with any number of hypotheses up to `K`.
pub(super) struct ChangeDetector<S: Shown, const K: usize> {
    pub(super) detector: Box<Detector<S, K>>,
    pub(super) notes: Notes,
    /// The data rows of the logs that came before this one.
    pub(super) first_row: u64,
}

impl<T: Real, S: Shown<Scalar = T>, const K: usize> ChangeDetector<S, K> {
    pub(super) fn new(detector: Detector<S, K>, notes: Notes) -> Self {
        Self { detector: Box::new(detector), notes, first_row: 0 }
    }

    /// A device's snapshot has no notes, and each of its readings counts as a row.
    pub(super) fn open(file: &SnapshotFile) -> Result<Self> {
        let detector = load::<S, K>(file)?;
        let notes = file.notes()?.unwrap_or(Notes { rows: detector.count(), ..Notes::default() });
        let is_sound = notes.design.as_ref().is_none_or(|it| it.is_sound_for(file.layout().size));
        ensure!(is_sound, "{}: its notes do not match its estimator", file.name());
        Ok(Self::new(detector, notes))
    }

    fn changes(&self) -> Changes {
        let segments = self.notes.segments.settled();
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
        let prior = self.detector.prior().rust_prior();
        let (bits, capacity) = (T::BITS, self.detector.capacity());
        let hint = self.detector.dispersion().map(|_| format!("// {}\n", self.constructor()));
        let hint = hint.unwrap_or_default();
        format!(
            "{prior}const SETTINGS: Settings<f{bits}> = {value};\nconst K: usize = {capacity};\n{hint}"
        )
    }

    /// The C library's detectors keep the default number of hypotheses.
    fn c_constants(&self) -> Option<String> {
        let is_in_library = self.detector.capacity() == super::DEFAULT_HYPOTHESES;
        let prior = self.detector.prior().c_prior().filter(|_| is_in_library)?;
        let Settings { mean_run, odds, delay, glitch_every, forgetting } =
            *self.detector.settings();
        let (forgetting, glitch_every) =
            (c_constants::forgetting(forgetting), glitch_every.unwrap_or(0));
        let robust = self.detector.dispersion().is_some();
        Some(format!(
            "{prior}{forgetting}#define SETTINGS (mbayes_detector_settings){{ \\\n    \
             .mean_run = {mean_run}, .odds = {odds}, .delay = {delay}, .glitch_every = {glitch_every}, \\\n    \
             .forgetting = FORGETTING, .robust = {robust}}}\n"
        ))
    }

    /// The factor on the sd of a count's forecast, if counts clump.
    fn clumping(&self) -> Option<f64> {
        let dispersion = self.detector.dispersion().filter(|_| S::LAYOUT.model == Id::POISSON)?;
        Some(dispersion.to_f64()).filter(|&factor| factor > OVERDISPERSED).map(f64::sqrt)
    }

    fn constructor(&self) -> String {
        let robust = if self.detector.dispersion().is_some() { ".robust()" } else { "" };
        format!("Detector::<_, K>::deferred(PRIOR, SETTINGS){robust}")
    }
}

impl<T: Real, S: Shown<Scalar = T>, const K: usize> Estimator for ChangeDetector<S, K> {
    fn count(&self) -> u64 {
        self.notes.rows
    }

    fn estimates(&self) -> Vec<Estimate> {
        let exact = S::estimates(&self.detector, &self.notes);
        let Some(dispersion) = self.detector.dispersion() else { return exact };
        let (factor, [lowest, highest]) =
            (dispersion.to_f64().sqrt(), self.detector.prior().bounds());
        let widened = |exact: Estimate| {
            let [lower95, upper95] = [exact.lower95, exact.upper95].map(|end| {
                Some((exact.mean? + factor * (end? - exact.mean?)).clamp(lowest, highest))
            });
            Estimate { sd: exact.sd.map(|sd| factor * sd), lower95, upper95, ..exact }
        };
        exact.into_iter().map(widened).collect()
    }

    fn describe(&self) -> Description {
        let Notes { columns, design, .. } = &self.notes;
        let column = columns.as_ref().map(|columns| columns.name.clone());
        let column = column.or(design.as_ref().map(Design::reading_name));
        let (changes, estimates) = (self.changes(), self.estimates());
        let dispersion = self.detector.dispersion().map(T::to_f64);
        let mut fields = json!(changes);
        (fields["column"], fields["parameters"]) = (json!(column), json!(estimates));
        fields["dispersion"] = json!(dispersion);
        Description {
            subject: Id::CHANGE_POINTS.to_string(),
            column,
            rows: self.count(),
            remarks: Vec::from_iter(dispersion.filter(|&factor| factor > OVERDISPERSED).map(
                |factor| {
                    format!("The readings vary {factor:.0} times as much as independent ones would")
                },
            )),
            precision: Precision::of::<T>(),
            noun: if design.is_some() { "coefficient" } else { "parameter" },
            estimates,
            changes: Some(changes),
            prior_rust: Some(self.rust_constants()),
            prior_c: self.c_constants(),
            assumptions: Assumptions {
                is_robust: (dispersion.is_some() || S::LAYOUT.model == Id::SIGNAL).then_some(true),
                drift: Drift::Modelled,
                noise: self.detector.prior().noise(),
                ..Assumptions::default()
            },
            fields,
            ..Description::default()
        }
    }

    fn snapshot(&self) -> Result<Vec<u8>> {
        snapshot_file::bytes_of(&*self.detector)
    }

    fn notes(&self) -> Result<serde_json::Value> {
        Ok(serde_json::to_value(&self.notes)?)
    }

    fn input_names(&self) -> Vec<String> {
        self.notes.design.as_ref().map(Design::names).unwrap_or_default()
    }
}

impl<T: Real, S: Fed<Scalar = T>, const K: usize> Learner for ChangeDetector<S, K> {
    fn observe(&mut self, row: &Row) -> Result<Step> {
        let (number, clumping) = (self.detector.count(), self.clumping());
        let Taken { change, innovation, totals } = S::take(&mut self.detector, &self.notes, row)?;
        self.notes.rows = self.notes.rows.saturating_add(1);
        let (row, confirms) = (self.first_row.saturating_add(row.index), change.map(|it| it.start));
        self.notes.segments.add(number, row, totals, confirms, S::glitch_scale(&self.detector));
        if self.notes.segments.is_crowded() {
            self.sift();
        }
        let innovation = innovation.map(|exact| {
            let widened =
                |factor| Innovation::student(exact.error, factor * exact.scale, f64::INFINITY);
            clumping.map_or(exact, widened)
        });
        let returned = change.map(|change| [change.start, change.probability.to_bits()]);
        Ok(Step { reading: totals[0], innovation, returned, ..Step::default() })
    }

    /// It supposes that no change comes.
    fn forecast(&self, row: &Row) -> Option<Forecast> {
        let exact = self.detector.prior().forecast(&current(&self.detector), &self.notes, row)?;
        let Some(sd) = self.clumping().zip(exact.sd).map(|(factor, sd)| factor * sd) else {
            return Some(exact);
        };
        let Interval { lower, upper } = Normal::new(exact.mean, sd).ok()?.interval(0.95).ok()?;
        Some(Forecast { sd: Some(sd), lower95: lower.max(0.0), upper95: upper, ..exact })
    }

    fn indicators(&self) -> Vec<(&'static str, f64)> {
        let recent = self.detector.change_probability(self.detector.settings().delay.into());
        let run_length = self.detector.run_length().map_or(f64::NAN, |length| length as f64);
        vec![("run_length", run_length), ("change_probability", recent.to_f64())]
    }

    fn finish(&mut self, _: &mut Vec<Message>) -> Result<()> {
        self.sift();
        Ok(())
    }

    fn firmware(&self) -> Firmware {
        let source = self.detector.prior().firmware(&self.rust_constants(), &self.constructor());
        Firmware { source, state: snapshot_file::state_words(&*self.detector) }
    }

    fn firmware_input(&self, row: &Row) -> Result<Vec<u64>> {
        S::firmware_input(&self.notes, row)
    }
}
