//! Why a snapshot was refused.

use core::fmt;

use super::{FORMAT_VERSION, Layout, OLDEST_FORMAT};

/// The result of saving or restoring.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why a snapshot could not be saved or restored. The estimator is as it was before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// The buffer cannot hold the snapshot.
    BufferTooSmall,
    /// The header is all ones or all zeros, as blank flash is. Expect this at first boot.
    Erased,
    /// The bytes do not start as a snapshot does.
    NotASnapshot,
    /// The bytes end before the snapshot does.
    Truncated,
    /// The CRC does not match.
    Corrupted,
    /// The snapshot is in a later format, or in format 1 without the feature `format-1`.
    UnknownVersion(u8),
    /// The snapshot is of a model that this library does not have.
    UnknownModel(u8),
    /// The snapshot is of another model, size or float.
    WrongModel {
        /// What the snapshot holds.
        found: Layout,
        /// What the estimator is.
        expected: Layout,
    },
    /// The snapshot was saved under another prior, forgetting or other setting.
    SettingsDiffer,
    /// The CRC matches, but the fields are not those of the model.
    Malformed,
    /// The snapshot holds a value that the estimator could never have.
    Impossible {
        /// Which value, such as "the sum of squares".
        what: &'static str,
    },
    /// The snapshot holds settings that the estimator's constructor refuses.
    BadSettings(crate::Error),
}

impl From<crate::Error> for Error {
    fn from(cause: crate::Error) -> Self {
        Self::BadSettings(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BufferTooSmall => f.write_str("the buffer is too small: give it MAX_BYTES"),
            Self::Erased => f.write_str("the bytes are blank: no snapshot was saved here"),
            Self::NotASnapshot => f.write_str("the bytes are not a microbayes snapshot"),
            Self::Truncated => f.write_str("the snapshot is cut short"),
            Self::Corrupted => f.write_str("the snapshot is damaged: its CRC does not match"),
            Self::UnknownVersion(version) => write!(
                f,
                "the snapshot is in format {version}, and this build of microbayes reads \
                 {OLDEST_FORMAT} to {FORMAT_VERSION}"
            ),
            Self::UnknownModel(id) => {
                write!(f, "the snapshot is of model {id}, which this microbayes does not have")
            }
            Self::WrongModel { found, expected } => {
                write!(f, "the snapshot holds {found}, not {expected}")
            }
            Self::SettingsDiffer => {
                f.write_str("the snapshot was saved under another prior or other settings")
            }
            Self::Malformed => f.write_str("the snapshot's fields are not those of its model"),
            Self::Impossible { what } => {
                write!(f, "the snapshot holds an impossible value for {what}")
            }
            Self::BadSettings(cause) => write!(f, "the snapshot's settings are refused: {cause}"),
        }
    }
}

impl core::error::Error for Error {}
