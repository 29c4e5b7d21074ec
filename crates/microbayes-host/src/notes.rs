//! The part of a snapshot's notes that all streaming estimators share.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::input::Limits;
use crate::score::{MissingCodes, Score};

/// How many of the refused lines are kept.
pub(crate) const MAX_REFUSED_LINES: usize = 100;

/// What happened around an estimator, kept so that a resumed run ends as an unbroken one would.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct History {
    pub(crate) skipped: u64,
    pub(crate) refused: u64,
    /// They count on through the logs of resumed runs.
    pub(crate) refused_lines: Vec<u64>,
    pub(crate) score: Score,
    pub(crate) limits: Vec<Limits>,
    pub(crate) missing_codes: MissingCodes,
    /// The settings that the user has chosen, which advice must not suggest.
    pub(crate) chosen: BTreeSet<String>,
}

impl History {
    /// The data rows that the estimator did not learn.
    pub(crate) fn unlearned(&self) -> u64 {
        self.skipped.saturating_add(self.refused)
    }
}
