//! Why a fit failed.

/// The result of a fit.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a fit failed. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or an input is outside the values that it can take.
    #[error("{what} must be {must_be}")]
    OutOfRange {
        /// Which one, such as "each weight".
        what: &'static str,
        /// What it must be.
        must_be: String,
    },
    /// One column cannot be fitted.
    #[error("column {column} {fault}")]
    Column {
        /// Which column.
        column: usize,
        /// What is wrong with it.
        fault: ColumnFault,
    },
    /// There are too few rows for the model.
    #[error("the model needs at least {needed} different rows, and there are {found}")]
    TooFewRows {
        /// How many there are.
        found: usize,
        /// How many the model needs.
        needed: usize,
    },
    /// The weights count as too few rows to say how many components there are.
    #[error(
        "a weight counts rows, and these sum to {total:.3}, which is too few to choose the number \
         of components: give that number, or counts in place of shares"
    )]
    TooLittleWeight {
        /// Their sum.
        total: f64,
    },
    /// A covariance became singular, which only a fit with no floor allows.
    #[error("a component collapsed onto too few rows: keep the floor, or use fewer components")]
    Collapsed,
    /// The bound is NaN or infinite.
    #[error("the bound is not finite at iteration {iteration}")]
    BoundNotFinite {
        /// The number of M steps before it.
        iteration: usize,
    },
    /// The bound fell by more than rounding, so the model's steps do not belong to its bound.
    #[error(
        "the bound fell from {from} to {to} at iteration {iteration}: the model's E step, M step \
         and bound do not agree"
    )]
    BoundFell {
        /// The number of M steps before it.
        iteration: usize,
        /// The bound before the step.
        from: f64,
        /// The bound after it.
        to: f64,
    },
    /// The core refused a value.
    #[error(transparent)]
    Core(#[from] microbayes::Error),
}

/// What is wrong with a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ColumnFault {
    /// It holds a NaN or an infinity.
    #[error("is NaN or infinite in row {row}")]
    NotFinite {
        /// The first such row.
        row: usize,
    },
    /// It never changes.
    #[error("has the same value in every row: leave it out")]
    Constant,
    /// It is a linear function of earlier columns.
    #[error("is a linear mix of the columns before it: leave it out, or fit diagonal covariances")]
    Dependent,
    /// The float cannot hold its variance.
    #[error("is too large or too small for the float: change its unit")]
    Unrepresentable,
    /// The float's rounding hides its spread.
    #[error("varies too little against its size for the float: subtract its offset, or use f64")]
    BelowResolution,
}

impl ColumnFault {
    pub(crate) fn at(self, column: usize) -> Error {
        Error::Column { column, fault: self }
    }
}

/// Refuses a setting unless it is `valid`.
pub(crate) fn require(valid: bool, what: &'static str, must_be: impl Into<String>) -> Result<()> {
    if valid { Ok(()) } else { Err(Error::OutOfRange { what, must_be: must_be.into() }) }
}
