//! The settings that all streaming estimators share.

use std::fmt;
use std::num::ParseFloatError;
use std::str::FromStr;

use anyhow::{Result, ensure};
use microbayes::{Forgetting, Real};
use serde::{Deserialize, Serialize};

use crate::SnapshotFile;

/// How to run an estimator, whatever its model.
#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "switches that do not depend on each other")]
pub struct Options {
    /// The float to compute in. By default it is `f64`, or that of the snapshot.
    pub precision: Option<Precision>,
    /// The factor by which old rows fade at each row.
    pub forget: Option<Literal>,
    /// What the estimator starts from.
    pub start: Start,
    /// Use the textbook model of independent readings, and learn every row.
    pub exact: bool,
    /// Rows with a value outside its column's range are refused.
    pub valid: Vec<ValidRange>,
    /// Count a row that the model cannot take, rather than stop at it.
    pub skip_broken: bool,
    /// Settle every size before the first row, as firmware must. That may take a second pass.
    pub fixed_sizes: bool,
    /// Show observers the rows that have every input, but no reading.
    pub shows_gaps: bool,
}

impl Options {
    /// The forgetting that is asked for. A factor of 1 forgets nothing.
    pub(crate) fn forgetting<T: Real>(&self) -> Forgetting<T> {
        match self.forget {
            Some(lambda) if lambda.double != 1.0 => Forgetting::factor(lambda.get()),
            _ => Forgetting::None,
        }
    }

    pub(crate) fn settled_precision(&self) -> Result<Precision> {
        let own = self.start.file().map(SnapshotFile::precision);
        let precision = self.precision.or(own).unwrap_or_default();
        if let Start::Resume(file) = &self.start {
            let (name, own) = (file.name(), file.precision());
            ensure!(
                precision == own,
                "{name} is in {own}: resume it in {own}, or use it as a --prior"
            );
        }
        Ok(precision)
    }
}

/// What an estimator starts from.
#[derive(Clone, Debug, Default)]
pub enum Start {
    /// Nothing that was saved.
    #[default]
    Fresh,
    /// A saved state, under its settings.
    Resume(SnapshotFile),
    /// The posterior of a saved state, as the prior.
    Prior(SnapshotFile),
}

impl Start {
    pub(crate) fn file(&self) -> Option<&SnapshotFile> {
        match self {
            Self::Fresh => None,
            Self::Resume(file) | Self::Prior(file) => Some(file),
        }
    }
}

/// The values that a column can really take.
#[derive(Clone, Debug, PartialEq)]
pub struct ValidRange {
    /// The column, by name or by number from 1.
    pub column: String,
    /// The lowest valid value, which may be infinite.
    pub lowest: f64,
    /// The highest.
    pub highest: f64,
}

/// The float in which an estimator runs.
#[derive(Serialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// Double precision.
    #[default]
    F64,
    /// Single precision, with the bits that a device gets.
    F32,
    /// No float: exact integer sums, which only a regression has.
    Int,
}

impl Precision {
    pub(crate) fn of<T: Real>() -> Self {
        if T::BITS == 32 { Self::F32 } else { Self::F64 }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::F64 => "f64",
            Self::F32 => "f32",
            Self::Int => "int",
        })
    }
}

/// Evaluates an expression with `$float` as the type of a [`Precision`].
macro_rules! with_float {
    ($precision:expr, $float:ident => $body:expr) => {
        match $precision {
            $crate::Precision::F32 => {
                type $float = f32;
                $body
            }
            $crate::Precision::F64 | $crate::Precision::Int => {
                type $float = f64;
                $body
            }
        }
    };
}

pub(crate) use with_float;

/// A decimal number, rounded once for each precision, as a literal in firmware is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Literal {
    /// The nearest `f64`.
    pub double: f64,
    /// The nearest `f32`, which now and then is not the one nearest to `double`.
    pub single: f32,
}

impl Literal {
    /// The nearest float.
    #[inline]
    pub fn get<T: Real>(self) -> T {
        T::of(if T::BITS == 32 { self.single.into() } else { self.double })
    }
}

impl From<f64> for Literal {
    fn from(double: f64) -> Self {
        Self { double, single: double as f32 }
    }
}

impl FromStr for Literal {
    type Err = ParseFloatError;

    /// `single` stays finite, since the JSON of a snapshot's notes has no infinity.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self { double: text.parse()?, single: text.parse::<f32>()?.clamp(f32::MIN, f32::MAX) })
    }
}
