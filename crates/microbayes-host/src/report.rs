//! The result of a streaming estimator.

use microbayes::{Forgetting, Real};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use crate::changepoint::Changes;
use crate::notes::{History, MAX_REFUSED_LINES};
use crate::score::OneStep;
use crate::{Estimate, Precision, RoundingError};

/// What an estimator says of itself.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// What it estimates, such as "a Poisson rate".
    pub subject: String,
    /// The column of readings. A device's own snapshot names none.
    pub column: Option<String>,
    /// The rows that were learned.
    pub rows: u64,
    /// How many independent readings those are worth, if the model allows for correlation.
    pub effective_rows: Option<f64>,
    /// How many rows it has refused or taken back, if it counts them itself.
    pub refused: Option<u64>,
    /// The first of the rows that it accepted and later took back, numbered among those accepted.
    pub taken_back: Vec<u64>,
    /// The float that it runs in.
    pub precision: Precision,
    /// What one of the `estimates` is called, such as "coefficient".
    pub noun: &'static str,
    /// Whether the readings are labels, and the estimates their probabilities.
    pub has_labels: bool,
    /// What is known of each parameter.
    pub estimates: Vec<Estimate>,
    /// Why those are not known, if they are not.
    pub why_unknown: Option<String>,
    /// The noise's sd: as given, or the root of the residuals' mean square.
    pub noise_sd: Option<f64>,
    /// It exists only under a proper prior, without forgetting.
    pub ln_evidence: Option<f64>,
    /// The segments that a detector found.
    pub changes: Option<Changes>,
    /// Further findings, a sentence each.
    pub remarks: Vec<String>,
    /// The prior and the settings as Rust constants, unless the prior is flat.
    pub prior_rust: Option<String>,
    /// The same for the C library, if that has this estimator.
    pub prior_c: Option<String>,
    /// What the model takes for granted.
    pub assumptions: Assumptions,
    /// A JSON object of the fields that are particular to this kind of estimator.
    pub fields: Value,
}

/// What a model takes for granted. Advice names only what would lift one of these.
#[derive(Clone, Copy, Debug, Default)]
pub struct Assumptions {
    /// Whether it allows for correlated errors and glitches, if it has a robust form at all.
    pub is_robust: Option<bool>,
    /// Whether the reading is linear in some features.
    pub is_linear: bool,
    /// What it does about parameters that change.
    pub drift: Drift,
    /// Where the size of the noise comes from.
    pub noise: Noise,
}

/// What a model does about parameters that change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Drift {
    /// It takes them for constant.
    #[default]
    Ignored,
    /// It lets old rows fade.
    Forgotten,
    /// Their changes are part of the model.
    Modelled,
}

impl Drift {
    pub(crate) fn under<T: Real>(forgetting: Forgetting<T>) -> Self {
        let forgets = forgetting.rate().is_ok_and(|rate| rate > T::ZERO);
        if forgets { Self::Forgotten } else { Self::Ignored }
    }
}

/// Where the size of a model's noise comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Noise {
    /// It follows from the mean, as for counts, lifetimes and labels.
    #[default]
    Implied,
    /// The user gave it.
    Known,
    /// It is learned from the readings.
    Learned,
}

/// What an estimator found. After a resumed run it covers the earlier logs too.
#[derive(Clone, Debug)]
pub struct Report {
    /// The estimator.
    pub description: Description,
    /// The rows that lacked a value, or were cut or broken.
    pub skipped: u64,
    /// The rows that were taken for glitches, or were outside a valid range.
    pub refused: u64,
    /// The lines of the first 100 of those.
    pub refused_lines: Vec<u64>,
    /// How the forecasts fared.
    pub one_step: OneStep,
    /// How far `f32` is from `f64`, if both were run.
    pub from_f64: Option<RoundingError>,
}

impl Report {
    /// The rows of data, whether learned or not.
    pub fn data_rows(&self) -> u64 {
        self.description.rows.saturating_add(self.skipped).saturating_add(self.refused)
    }

    pub(crate) fn new(
        description: Description,
        history: &History,
        from_f64: Option<RoundingError>,
    ) -> Self {
        let mut refused_lines = history.lines_of(&description.taken_back);
        refused_lines.extend(&history.refused_lines);
        refused_lines.sort_unstable();
        refused_lines.truncate(MAX_REFUSED_LINES);
        let refused = description.refused.map(|own| own.saturating_add(history.invalid));
        Self {
            one_step: OneStep::new(history, &description),
            description,
            skipped: history.skipped,
            refused: refused.unwrap_or(history.refused),
            refused_lines,
            from_f64,
        }
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Description { rows, effective_rows, precision, prior_rust, prior_c, fields, .. } =
            &self.description;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("rows", rows)?;
        map.serialize_entry("skipped", &self.skipped)?;
        map.serialize_entry("refused", &self.refused)?;
        map.serialize_entry("refused_lines", &self.refused_lines)?;
        map.serialize_entry("effective_rows", effective_rows)?;
        map.serialize_entry("precision", precision)?;
        for (name, value) in fields.as_object().into_iter().flatten() {
            map.serialize_entry(name, value)?;
        }
        map.serialize_entry("one_step", &self.one_step)?;
        if let Some(from_f64) = &self.from_f64 {
            map.serialize_entry("from_f64", from_f64)?;
        }
        map.serialize_entry("prior_rust", prior_rust)?;
        map.serialize_entry("prior_c", prior_c)?;
        map.end()
    }
}
