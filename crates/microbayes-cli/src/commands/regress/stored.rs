//! Regressions in snapshot files: loading, `inspect` and `merge`.

use anyhow::{Result, anyhow, ensure};
use microbayes::Real;
use microbayes::regression::DynamicRegression;
use microbayes::snapshot::Model;
use serde::{Deserialize, Serialize};

use super::design::Design;
use super::report::Report;
use super::score::Score;
use super::tune::Optimum;
use crate::flags::{Format, Literal, Precision};
use crate::output::{self, OutputFile};
use crate::saved::{self, Saved};

/// What the command knows beside the estimator, so that a resumed run ends as an unbroken one would.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Notes {
    /// `None` for a device's own snapshot.
    pub(super) design: Option<Design>,
    pub(super) skipped: u64,
    pub(super) refused: u64,
    pub(super) gate: Option<Literal>,
    pub(super) gate_streak: u16,
    pub(super) score: Score,
    pub(super) tuned: Option<Optimum>,
}

impl Notes {
    pub(super) fn of(saved: &Saved) -> Result<Self> {
        saved.fields(Model::REGRESSION)?;
        let notes: Self = saved.notes()?.unwrap_or_default();
        let features = saved.layout().size.into();
        let is_sound = notes.design.as_ref().is_none_or(|design| design.is_sound_for(features));
        ensure!(is_sound, "{}: its notes do not match its estimator", saved.name());
        Ok(notes)
    }

    pub(super) fn feature_names(&self, features: usize) -> Vec<String> {
        let numbered = || (0..features).map(|index| format!("feature {index}")).collect();
        self.design.as_ref().map_or_else(numbered, Design::feature_names)
    }
}

/// The regression in a snapshot whose float is `T`.
pub(crate) fn load<T: Real>(saved: &Saved) -> Result<DynamicRegression<T>> {
    saved.fields(Model::REGRESSION)?;
    saved.check(DynamicRegression::open(saved.bytes()))
}

/// The names of a saved regression's features, which are a user's text.
pub(crate) fn feature_names(saved: &Saved) -> Result<Vec<String>> {
    Ok(Notes::of(saved)?.feature_names(saved.layout().size.into()))
}

/// Prints what a snapshot holds, as `regress` did.
pub(crate) fn inspect(saved: &Saved, format: Format) -> Result<()> {
    let notes = Notes::of(saved)?;
    let report = match saved.precision() {
        Precision::F32 => Report::of(&load::<f32>(saved)?, &notes),
        Precision::F64 => Report::of(&load::<f64>(saved)?, &notes),
    };
    print(&report, format)
}

/// Merges snapshots of one layout, saves the result and prints it.
pub(crate) fn merge(saved: &[Saved], out: OutputFile, format: Format) -> Result<()> {
    // No forecast was made by the merged model, so it has no score.
    let mut notes = Notes::default();
    for part in saved {
        let theirs = Notes::of(part)?;
        if let Some((ours, theirs)) = notes.design.as_ref().zip(theirs.design.as_ref()) {
            ours.check_continues(theirs, part.name())?;
        }
        notes.design = notes.design.or(theirs.design);
        notes.skipped = notes.skipped.saturating_add(theirs.skipped);
        notes.refused = notes.refused.saturating_add(theirs.refused);
    }
    let report = match saved[0].precision() {
        Precision::F32 => merge_in::<f32>(saved, out, &notes),
        Precision::F64 => merge_in::<f64>(saved, out, &notes),
    }?;
    print(&report, format)
}

fn merge_in<T: Real>(saved: &[Saved], out: OutputFile, notes: &Notes) -> Result<Report> {
    let mut merged = load::<T>(&saved[0])?;
    for part in &saved[1..] {
        merged.merge(&load::<T>(part)?).map_err(|cause| {
            let advice = match cause {
                microbayes::Error::PriorsDiffer => {
                    ". A prior that comes from a log's first rows differs from log to log: give \
                     them all one --prior, the same --prior-sd and --noise-sd, or no prior"
                }
                _ => "",
            };
            anyhow!("{} and {}: {cause}{advice}", saved[0].name(), part.name())
        })?;
    }
    saved::save(out, &saved::bytes_of(&merged)?, notes)?;
    Ok(Report::of(&merged, notes))
}

/// A state that is not identified yet is still a sound state, so it is shown with a warning.
fn print(report: &Report, format: Format) -> Result<()> {
    if let Some(reason) = &report.not_known {
        output::warn(reason);
    }
    format.print(report)
}
