use std::fmt;

/// How distributions, whether posteriors or predictions, compare with what turned out to be true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No fault was found.
    Calibrated,
    /// The truth falls in the tails too often: they are too sure.
    TooNarrow,
    /// The truth falls in the tails too seldom: they are too cautious.
    TooWide,
    /// The truth tends to lie below them.
    TooHigh,
    /// The truth tends to lie above them.
    TooLow,
    /// Centre and width look right, but the shape does not.
    WrongShape,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Calibrated => "calibrated",
            Self::TooNarrow => "too narrow",
            Self::TooWide => "too wide",
            Self::TooHigh => "too high",
            Self::TooLow => "too low",
            Self::WrongShape => "of the wrong shape",
        })
    }
}
