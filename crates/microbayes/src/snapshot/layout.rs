//! What a snapshot says that it holds.

use core::fmt;

use super::{Error, FORMAT_VERSION, Result};
use crate::Real;

/// Declares [`Model`] from one table of ids and names.
macro_rules! models {
    ($($id:literal $variant:ident $name:literal,)+) => {
        /// The kind of estimator in a snapshot. The numbers are part of the format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum Model {
            $(#[doc = concat!("Holds ", $name, ".")] $variant = $id,)+
        }

        impl Model {
            /// The model with this number.
            ///
            /// # Errors
            /// [`Error::UnknownModel`].
            pub fn from_id(id: u8) -> Result<Self> {
                match id {
                    $($id => Ok(Self::$variant),)+
                    _ => Err(Error::UnknownModel(id)),
                }
            }
        }

        impl fmt::Display for Model {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => $name,)+
                })
            }
        }
    };
}

models! {
    1 Regression "a regression",
    16 NormalMean "a normal mean",
    17 NormalVariance "a normal variance",
    18 Normal "a normal mean and variance",
    19 MultivariateMean "a multivariate normal mean",
    20 Multivariate "a multivariate normal mean and covariance",
    21 Bernoulli "a Bernoulli probability",
    22 Categorical "categorical probabilities",
    23 Poisson "a Poisson rate",
    24 Exponential "an exponential rate",
    25 Comparison "a model comparison",
    32 ChangePoints "a change point detector",
    48 Metropolis "a Metropolis-Hastings chain",
    49 AdaptiveMetropolis "an adaptive Metropolis chain",
    50 Slice "a slice sampler",
    51 Gibbs "a Gibbs sampler",
    53 Summary "a summary of draws",
    54 Trace "a trace of draws",
    64 Mixture "a mixture",
    127 Notes "notes",
}

/// The model, sizes and float of an estimator. A snapshot restores only into the same layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Layout {
    /// The kind of estimator.
    pub model: Model,
    /// 32 or 64.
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
        if version != FORMAT_VERSION {
            return Err(Error::UnknownVersion(version));
        }
        Ok(Self { model: Model::from_id(model)?, float_bits, size, parts })
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (f{}, size {}", self.model, self.float_bits, self.size)?;
        if self.parts > 0 {
            write!(f, ", {} parts", self.parts)?;
        }
        f.write_str(")")
    }
}
