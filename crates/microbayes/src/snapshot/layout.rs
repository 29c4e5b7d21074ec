//! What a snapshot says that it holds.

use core::fmt;

use super::{Error, FORMAT_VERSION, OLDEST_FORMAT, Result};
use crate::Real;

/// The kind of estimator in a snapshot. The numbers are part of the format.
///
/// Those under 128 are this library's. Give a model of your own one from 128 on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Model(pub u8);

impl Model {
    /// The first number that this library will never use.
    pub const FIRST_OWN: u8 = 128;

    /// The model with this number.
    ///
    /// # Errors
    /// [`Error::UnknownModel`] for one that only a later release of this library can have.
    pub fn from_id(id: u8) -> Result<Self> {
        let is_known = id >= Self::FIRST_OWN || Self(id).is_ours();
        if is_known { Ok(Self(id)) } else { Err(Error::UnknownModel(id)) }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "an application's own model {}", self.0),
        }
    }
}

/// Declares this library's models from one table of numbers and names.
macro_rules! models {
    ($($id:literal $constant:ident $name:literal,)+) => {
        impl Model {
            $(#[doc = concat!("Holds ", $name, ".")] pub const $constant: Self = Self($id);)+

            /// Apart from `name`, so that a restore does not link the names. A `match` would be a
            /// table of 500 bytes on a Cortex-M0.
            fn is_ours(self) -> bool {
                [$($id),+].iter().any(|&id: &u8| {
                    microbayes_math::givens::stay_rolled();
                    id == self.0
                })
            }

            const fn name(self) -> Option<&'static str> {
                match self.0 {
                    $($id => Some($name),)+
                    _ => None,
                }
            }
        }
    };
}

models! {
    1 REGRESSION "a regression",
    2 SUMS_16 "integer sums of 16-bit values",
    3 SUMS_24 "integer sums of 24-bit values",
    4 SUMS_STEPPED "integer sums of floats with a step",
    5 COUNT "an integer count",
    8 KALMAN "a Kalman filter",
    12 ROBUST "a robust estimator",
    13 GATE "a gate",
    16 NORMAL_MEAN "a normal mean",
    17 NORMAL_VARIANCE "a normal variance",
    18 NORMAL "a normal mean and variance",
    19 MULTIVARIATE_MEAN "a multivariate normal mean",
    20 MULTIVARIATE "a multivariate normal mean and covariance",
    21 BERNOULLI "a Bernoulli probability",
    22 CATEGORICAL "categorical probabilities",
    23 POISSON "a Poisson rate",
    24 EXPONENTIAL "an exponential rate",
    25 COMPARISON "a model comparison",
    32 CHANGE_POINTS "a change point detector",
    33 SIGNAL "a signal that may slope or wander",
    48 METROPOLIS "a Metropolis-Hastings chain",
    49 ADAPTIVE_METROPOLIS "an adaptive Metropolis chain",
    50 SLICE "a slice sampler",
    51 GIBBS "a Gibbs sampler",
    53 SUMMARY "a summary of draws",
    54 TRACE "a trace of draws",
    64 MIXTURE "a mixture",
    65 MARKOV "a Markov filter",
    66 MARKOV_MIXTURE "a hidden Markov model",
    127 NOTES "notes",
}

/// The model, sizes and float of an estimator. A snapshot restores only into the same layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Layout {
    /// The kind of estimator.
    pub model: Model,
    /// 32 or 64; 0 for a model that holds no float.
    pub float_bits: u8,
    /// The number of features, dimensions or categories; 1 for a scalar model.
    pub size: u16,
    /// The number of components or hypotheses; 0 for a model that has none.
    pub parts: u16,
}

impl Layout {
    /// The layout of a model of this size in the float `T`.
    pub const fn new<T: Real>(model: Model, size: usize) -> Self {
        Self { model, float_bits: T::BITS as u8, size: size as u16, parts: 0 }
    }

    /// The same, with this many components or hypotheses.
    #[must_use]
    pub const fn with_parts(self, parts: usize) -> Self {
        Self { parts: parts as u16, ..self }
    }

    /// Refuses any layout but `expected`.
    ///
    /// # Errors
    /// [`Error::WrongModel`].
    pub fn expect(self, expected: Self) -> Result<()> {
        if self == expected { Ok(()) } else { Err(Error::WrongModel { found: self, expected }) }
    }

    /// The layout that a header's fields describe.
    pub(super) fn parse(
        version: u8,
        model: u8,
        float_bits: u8,
        size: u16,
        parts: u16,
    ) -> Result<Self> {
        if !(OLDEST_FORMAT..=FORMAT_VERSION).contains(&version) {
            return Err(Error::UnknownVersion(version));
        }
        Ok(Self { model: Model::from_id(model)?, float_bits, size, parts })
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (", self.model)?;
        if self.float_bits > 0 {
            write!(f, "f{}, ", self.float_bits)?;
        }
        write!(f, "size {}", self.size)?;
        if self.parts > 0 {
            write!(f, ", {} parts", self.parts)?;
        }
        f.write_str(")")
    }
}
