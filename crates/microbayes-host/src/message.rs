//! What the user should be told beside a result.

/// A remark on a run. Functions add these to a list that the caller owns, so they outlive an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    /// Something that was done for the user.
    Note(String),
    /// A reason to doubt the result.
    Warning(String),
}
