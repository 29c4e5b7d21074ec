//! What was wrong with a file, and where.

use std::fmt;

/// The result of reading.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What was wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The file, as the user named it.
    pub file: String,
    /// The line, from 1.
    pub line: Option<u64>,
    /// The column: its number from 1, and its name if it has one.
    pub column: Option<String>,
    /// What is wrong, and what to do about it.
    pub cause: String,
}

impl Error {
    /// An error about a file as a whole.
    pub fn new(file: &str, cause: impl fmt::Display) -> Self {
        Self { file: file.to_owned(), line: None, column: None, cause: cause.to_string() }
    }

    /// Names the line, from 1.
    #[must_use]
    pub fn at_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Names the column with this index from 0, and this name if it is not empty.
    #[must_use]
    pub fn in_column(self, index: usize, name: &str) -> Self {
        let number = index + 1;
        let column = match name {
            "" => number.to_string(),
            name => format!("{number} ({})", excerpt(name.as_bytes())),
        };
        Self { column: Some(column), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        if let Some(column) = &self.column {
            write!(f, ", column {column}")?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl std::error::Error for Error {}

/// The start of a file's text, in quotes and with control characters escaped, fit for a message.
pub fn excerpt(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let text = String::from_utf8_lossy(text);
    let shown: String = text.chars().take(SHOWN).collect();
    let more = if shown.len() < text.len() { "..." } else { "" };
    format!("{shown:?}{more}")
}
