//! Marks an error as the user's bad input, which has another exit code than a failed check.

use std::fmt;

/// An error for which a task exits with status 2.
#[derive(Debug)]
pub struct BadInput(anyhow::Error);

impl BadInput {
    pub(crate) fn mark(cause: anyhow::Error) -> anyhow::Error {
        Self(cause).into()
    }
}

impl fmt::Display for BadInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl std::error::Error for BadInput {}
