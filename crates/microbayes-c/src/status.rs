//! What a call returns.

use core::ffi::{CStr, c_char};

use microbayes::self_test::Fault;
use microbayes::{Error, snapshot};

pub(crate) type Result<T = ()> = core::result::Result<T, mbayes_status>;

/// Defines the statuses, with one text for the header and for [`mbayes_status_text`].
macro_rules! statuses {
    ($($name:ident = $code:literal $text:literal,)*) => {
        /// What a call returns. After an error the estimator and the outputs are as they were.
        #[derive(Clone, Copy)]
        #[repr(i32)]
        pub enum mbayes_status {
            $(#[doc = concat!(" ", $text)] $name = $code,)*
        }

        const TEXTS: &[(i32, &[u8])] = &[$(($code, concat!($text, "\0").as_bytes()),)*];
    };
}

statuses! {
    MBAYES_OK = 0 "done",
    MBAYES_NULL_POINTER = 1 "a pointer is null",
    MBAYES_WRONG_SIZE = 2 "a length or a sizeof is not the one that the function needs",
    MBAYES_UNINITIALISED = 3 "the struct was never initialised, or not as this type",
    MBAYES_NOT_FINITE = 10 "an input is NaN or infinite",
    MBAYES_OUT_OF_RANGE = 11 "an input or a setting is outside the values that it can take",
    MBAYES_OVERFLOW = 12 "a value is too large for a float: use larger units",
    MBAYES_UNDERFLOW = 13 "the values are too small for a float: use smaller units",
    MBAYES_NOT_KNOWN_YET = 14 "the answer is not known yet: give more readings, or a proper prior",
    MBAYES_NOT_IDENTIFIED = 15 "a feature is zero or a mix of others: drop it, or give a prior",
    MBAYES_BELOW_RESOLUTION = 16 "a feature varies too little for a float: subtract its offset",
    MBAYES_IMPROPER_PRIOR = 17 "this needs a proper prior",
    MBAYES_FORGETS = 18 "this is not defined for an estimator that forgets",
    MBAYES_PRIORS_DIFFER = 19 "estimators with different priors cannot be merged",
    MBAYES_OUTLIER = 20 "the gate refused the reading",
    MBAYES_UNOBSERVED = 21 "no reading has told this state from the others: give more, or a start",
    MBAYES_WARMING_UP = 30 "the sampler is warming up, and has no draw yet",
    MBAYES_BUDGET_SPENT = 31 "the steps ran out before the goal was met: run again to carry on",
    MBAYES_HEAVY_TAILS = 32 "a mean may not exist: use a logarithm or a tighter prior, or run on",
    MBAYES_SLOW_MIXING = 33 "the sampler mixes slowly: choose other parameters, or run much longer",
    MBAYES_ANOTHER_MODE = 34 "the posterior has another mode: rule it out with a prior or a bound",
    MBAYES_BUFFER_TOO_SMALL = 40 "the buffer is too small: give it the type's SNAPSHOT_BYTES",
    MBAYES_ERASED = 41 "the bytes are blank: no snapshot was saved here",
    MBAYES_NOT_A_SNAPSHOT = 42 "the bytes are not a microbayes snapshot",
    MBAYES_TRUNCATED = 43 "the snapshot is cut short",
    MBAYES_CORRUPTED = 44 "the snapshot is damaged: its CRC does not match",
    MBAYES_UNKNOWN_VERSION = 45 "the snapshot is from another version of microbayes",
    MBAYES_WRONG_MODEL = 46 "the snapshot is of another model or size, or is in f64",
    MBAYES_SETTINGS_DIFFER = 47 "the snapshot was saved under another prior or other settings",
    MBAYES_IMPOSSIBLE_STATE = 48 "the snapshot holds values that the estimator could never have",
    MBAYES_WRONG_ROUNDING = 60 "floats are not rounded to nearest: reset the rounding mode",
    MBAYES_FLUSH_TO_ZERO = 61 "subnormal floats are flushed to zero: turn that mode off",
    MBAYES_OTHER_BITS = 62 "this chip's float routines do not give the host's bits",
}

/// A status in words. The text is static, and never null.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_status_text(status: i32) -> *const c_char {
    const UNKNOWN: &CStr = c"not a microbayes status";
    let known = TEXTS.iter().find(|(code, _)| *code == status);
    known.map_or(UNKNOWN.as_ptr(), |(_, text)| text.as_ptr().cast())
}

#[inline(always)]
pub(crate) fn of(call: impl FnOnce() -> Result) -> mbayes_status {
    call().err().unwrap_or(mbayes_status::MBAYES_OK)
}

impl From<Error> for mbayes_status {
    #[inline(always)]
    fn from(error: Error) -> Self {
        core::hint::cold_path();
        match error {
            Error::NotFinite { .. } => Self::MBAYES_NOT_FINITE,
            Error::Overflow => Self::MBAYES_OVERFLOW,
            Error::Underflow => Self::MBAYES_UNDERFLOW,
            Error::NotKnownYet { .. } => Self::MBAYES_NOT_KNOWN_YET,
            Error::NotIdentified { .. } => Self::MBAYES_NOT_IDENTIFIED,
            Error::BelowResolution { .. } => Self::MBAYES_BELOW_RESOLUTION,
            Error::ImproperPrior { .. } => Self::MBAYES_IMPROPER_PRIOR,
            Error::Forgets { .. } => Self::MBAYES_FORGETS,
            Error::PriorsDiffer => Self::MBAYES_PRIORS_DIFFER,
            Error::Outlier => Self::MBAYES_OUTLIER,
            Error::Unobserved { .. } => Self::MBAYES_UNOBSERVED,
            _ => Self::MBAYES_OUT_OF_RANGE,
        }
    }
}

impl From<snapshot::Error> for mbayes_status {
    fn from(error: snapshot::Error) -> Self {
        use snapshot::Error;
        match error {
            Error::BufferTooSmall => Self::MBAYES_BUFFER_TOO_SMALL,
            Error::Erased => Self::MBAYES_ERASED,
            Error::NotASnapshot => Self::MBAYES_NOT_A_SNAPSHOT,
            Error::Truncated => Self::MBAYES_TRUNCATED,
            Error::Corrupted => Self::MBAYES_CORRUPTED,
            Error::UnknownVersion(_) | Error::UnknownModel(_) => Self::MBAYES_UNKNOWN_VERSION,
            Error::WrongModel { .. } => Self::MBAYES_WRONG_MODEL,
            Error::SettingsDiffer => Self::MBAYES_SETTINGS_DIFFER,
            _ => Self::MBAYES_IMPOSSIBLE_STATE,
        }
    }
}

impl From<Fault> for mbayes_status {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Rounding => Self::MBAYES_WRONG_ROUNDING,
            Fault::FlushToZero => Self::MBAYES_FLUSH_TO_ZERO,
            _ => Self::MBAYES_OTHER_BITS,
        }
    }
}
