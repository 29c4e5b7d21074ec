//! Why an input was refused, or an answer cannot be given.

use core::fmt;

/// The result of an operation that can be refused.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why an input was refused, or an answer cannot be given. The estimator is as it was before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
// A whole word for the tag lets a chip move an error in one go, which saves flash at each `?`.
#[repr(u32)]
pub enum Error {
    /// An input is NaN or infinite.
    NotFinite {
        /// Which input, such as "the reading".
        what: &'static str,
    },
    /// An input or a setting is outside the values that it can take.
    OutOfRange {
        /// Which one, such as "the weight".
        what: &'static str,
        /// What it must be, such as "above zero".
        must_be: &'static str,
    },
    /// A value is too large for the float: the state or the answer would overflow.
    Overflow,
    /// The values are too small for the float: their squares vanish.
    Underflow,
    /// There are too few readings so far, and the prior does not make up for them.
    NotKnownYet {
        /// What is not known, such as "the noise level".
        what: &'static str,
    },
    /// The readings so far do not tell this feature apart from those before it.
    NotIdentified {
        /// The feature, from 0.
        column: u8,
    },
    /// This feature varies so little against its size that the float's rounding hides it.
    BelowResolution {
        /// The feature, from 0.
        column: u8,
    },
    /// The operation has no meaning under a flat or reference prior.
    ImproperPrior {
        /// The operation, such as "the evidence".
        needed_for: &'static str,
    },
    /// The operation has no meaning for an estimator that forgets.
    Forgets {
        /// The operation, such as "merging".
        operation: &'static str,
    },
    /// The estimators to merge began from different priors.
    PriorsDiffer,
    /// The reading was refused as a glitch: it or a feature is too far from what was expected, or
    /// outside its valid range. Only the gate remembers it.
    Outlier,
    /// A filter's state began flat, and the readings so far do not say where it is.
    Unobserved {
        /// The state, from 0.
        state: u8,
    },
}

/// The words for an error's field, unless the build leaves them out to save flash.
#[inline(always)]
pub(crate) const fn message(words: &'static str) -> &'static str {
    if cfg!(feature = "no-messages") { "" } else { words }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFinite { what } => write!(f, "{what} is NaN or infinite"),
            Self::OutOfRange { what, must_be } => write!(f, "{what} must be {must_be}"),
            Self::Overflow => f.write_str("a value is too large for this float: use larger units"),
            Self::Underflow => {
                f.write_str("the values are too small for this float: use smaller units")
            }
            Self::NotKnownYet { what } => {
                write!(f, "{what} is not known yet: give more readings, or a proper prior")
            }
            Self::NotIdentified { column } => write!(
                f,
                "feature {column} is not identified: to this float's precision it is zero or a \
                 mix of the features before it. Drop it, subtract its offset, or give a prior"
            ),
            Self::BelowResolution { column } => write!(
                f,
                "feature {column} varies too little for this float to hold: subtract its offset"
            ),
            Self::ImproperPrior { needed_for } => write!(f, "{needed_for} needs a proper prior"),
            Self::Forgets { operation } => {
                write!(f, "{operation} is not defined for an estimator that forgets")
            }
            Self::PriorsDiffer => f.write_str("estimators with different priors cannot be merged"),
            Self::Outlier => f.write_str("the reading was refused as a glitch"),
            Self::Unobserved { state } => write!(
                f,
                "the readings so far do not tell state {state} apart from the others: give more \
                 readings, a sensor that sees it, or a start that is not flat"
            ),
        }
    }
}

impl core::error::Error for Error {}
