//! How the one-step forecasts fared, and what that says of the model.
//!
//! Each reading is compared with the forecast that was made from the rows before it (prequential
//! scoring: Dawid, 1984). Memory does not grow with the log, and the whole record can be saved.

mod autocorrelation;
mod median;
mod missing_codes;
mod percentiles;
mod verdict;

use microbayes_diagnostics::Calibration;
use serde::{Deserialize, Serialize};

pub use self::autocorrelation::Autocorrelation;
use self::median::Histogram;
pub(crate) use self::missing_codes::MissingCodes;
use self::percentiles::percentile;
pub use self::verdict::{ErrorBars, OneStep};
use crate::learner::Law;
use crate::{Innovation, Step};

/// The forecasts for this many first rows are left out, since they come before the model knows much.
pub const WARM_UP: u64 = 50;

/// The record of the forecasts during the warm-up, and of those after it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Score {
    early: Record,
    late: Record,
    autocorrelation: Autocorrelation,
}

impl Score {
    /// Scores a row that was offered after `learned` readings.
    #[inline]
    pub(crate) fn add(&mut self, learned: u64, step: &Step) {
        let Some(innovation) = &step.innovation else { return };
        let record = if learned < WARM_UP { &mut self.early } else { &mut self.late };
        record.add(innovation, step.is_refused);
        if !step.is_refused {
            self.autocorrelation.add(match innovation.law {
                // A label has no error, but it has a rank within its forecast, whose sd is 1/√12.
                Law::Evaluated { below, at_most, .. } if innovation.error.is_nan() => {
                    (f64::midpoint(below, at_most) - 0.5) * 12.0_f64.sqrt()
                }
                _ => innovation.error / innovation.scale,
            });
        }
    }

    /// The record to judge by, and the rows before it. A short log has to use its warm-up too.
    fn judged(&self) -> (Record, u64) {
        let mut record = self.late.clone();
        if record.calibration.readings() >= Calibration::MIN_READINGS {
            return (record, WARM_UP);
        }
        record.merge(&self.early);
        (record, 0)
    }

    /// Where the readings that were learned fell within their forecasts.
    pub fn calibration(&self) -> Calibration {
        self.judged().0.calibration
    }

    /// How their errors depend on those before them.
    pub fn autocorrelation(&self) -> &Autocorrelation {
        &self.autocorrelation
    }
}

/// The scores of some forecasts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    // Of the rows that were learned.
    #[serde(with = "counts")]
    calibration: Calibration,
    squared_errors: f64,
    /// Labels and censored lifetimes count in the calibration, but have no error.
    without_error: u64,
    ln_density: Mean,
    // Of the refused rows too.
    squared_error_all: Mean,
    ln_density_all: Mean,
    absolute_errors: Histogram,
}

impl Record {
    #[inline]
    fn add(&mut self, innovation: &Innovation, is_refused: bool) {
        let (error, ln_density) = (innovation.error, innovation.ln_density());
        if !error.is_nan() {
            self.squared_error_all.add(error * error);
            self.absolute_errors.add(error.abs());
        }
        self.ln_density_all.add(ln_density);
        if is_refused {
            return;
        }
        let counted = match innovation.law {
            Law::Student { dof } => {
                self.calibration.observe(percentile(error / innovation.scale, dof))
            }
            Law::Evaluated { below, at_most, .. } => {
                self.calibration.observe_discrete(below, at_most)
            }
        };
        if counted.is_ok() {
            self.ln_density.add(ln_density);
            if error.is_nan() {
                self.without_error += 1;
            } else {
                self.squared_errors = (self.squared_errors + error * error).min(f64::MAX);
            }
        }
    }

    fn merge(&mut self, other: &Self) {
        self.calibration.merge(&other.calibration);
        self.squared_errors += other.squared_errors;
        self.without_error = self.without_error.saturating_add(other.without_error);
        self.ln_density.merge(other.ln_density);
        self.squared_error_all.merge(other.squared_error_all);
        self.ln_density_all.merge(other.ln_density_all);
        self.absolute_errors.merge(&other.absolute_errors);
    }

    fn rmse(&self) -> Option<f64> {
        let count = self.calibration.readings().saturating_sub(self.without_error);
        Mean { sum: self.squared_errors, count }.get().map(f64::sqrt)
    }
}

/// A mean whose sum stays finite, since the JSON of a snapshot's notes has no infinity.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    #[inline]
    fn add(&mut self, value: f64) {
        if !value.is_nan() {
            self.merge(Self { sum: value, count: 1 });
        }
    }

    #[inline]
    fn merge(&mut self, other: Self) {
        self.sum = (self.sum + other.sum).clamp(f64::MIN, f64::MAX);
        self.count = self.count.saturating_add(other.count);
    }

    fn get(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

/// Keeps a [`Calibration`] in a snapshot's notes as its counts.
mod counts {
    use microbayes_diagnostics::Calibration;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(value: &Calibration, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(value.counts())
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Calibration, D::Error> {
        let counts = Vec::<f64>::deserialize(input)?;
        let calibration = Calibration::from_counts(&counts).filter(|c| c.readings() < 1 << 53);
        calibration.ok_or_else(|| D::Error::custom("impossible counts"))
    }
}
