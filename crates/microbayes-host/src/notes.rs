//! The part of a snapshot's notes that all streaming estimators share.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::input::Limits;
use crate::overlap::Fingerprint;
use crate::score::{MissingCodes, Score};

/// How many of the refused lines are kept.
pub(crate) const MAX_REFUSED_LINES: usize = 100;

/// A robust estimator takes back only rows from before a restart, and some of the 192 after it. So
/// the first hundred that it takes back are among this many.
const FIRST_LINES: u64 = 300;

/// What happened around an estimator, kept so that a resumed run ends as an unbroken one would.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct History {
    pub(crate) skipped: u64,
    /// The rows that were refused as they came.
    pub(crate) refused: u64,
    /// Those of them that were outside a valid range, and so never reached the estimator.
    pub(crate) invalid: u64,
    /// They count on through the logs of resumed runs.
    pub(crate) refused_lines: Vec<u64>,
    /// The number and the line of each of the first rows that were accepted.
    first_lines: Vec<(u64, u64)>,
    pub(crate) score: Score,
    pub(crate) limits: Vec<Limits>,
    pub(crate) missing_codes: MissingCodes,
    /// The settings that the user has chosen, which advice must not suggest.
    pub(crate) chosen: BTreeSet<String>,
    /// How the latest log was read.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) reader: microbayes_io::Options,
    pub(crate) last_rows: Fingerprint,
    /// The checksum of each snapshot that was merged into this one.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) parts: BTreeSet<u64>,
}

fn is_default<V: Default + PartialEq>(value: &V) -> bool {
    *value == V::default()
}

impl History {
    /// What is left of these histories once their estimators are merged: no forecasts, and no log.
    pub(crate) fn merged(&self, other: &Self) -> Self {
        Self {
            skipped: self.skipped.saturating_add(other.skipped),
            refused: self.refused.saturating_add(other.refused),
            invalid: self.invalid.saturating_add(other.invalid),
            limits: self.limits.clone(),
            reader: self.reader.clone().or(other.reader.clone()),
            ..Self::default()
        }
    }

    /// Records the line of a row that a robust estimator accepted, in case it is taken back.
    #[inline]
    pub(crate) fn accept(&mut self, number: u64, line: u64) {
        if number < FIRST_LINES {
            self.first_lines.push((number, line));
        }
    }

    /// The lines of some accepted rows, as far as they are known.
    pub(crate) fn lines_of(&self, numbers: &[u64]) -> Vec<u64> {
        let known = self.first_lines.iter().filter(|(number, _)| numbers.contains(number));
        known.map(|&(_, line)| line).collect()
    }

    /// The data rows that the estimator did not learn.
    pub(crate) fn unlearned(&self) -> u64 {
        self.skipped.saturating_add(self.refused)
    }
}
