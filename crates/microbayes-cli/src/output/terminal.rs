//! Standard output and standard error.

use std::fmt::{self, Display};
use std::io::{self, Write};

use anyhow::{Context, Result};
use microbayes_host::Message;
use microbayes_host::text::printable;

use super::progress;

/// A result that can be laid out for a person.
pub trait Show {
    /// Writes it.
    ///
    /// # Errors
    /// Those of the formatter.
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;
}

/// Does some work, and tells the user its messages whether or not it fails.
pub(crate) fn telling<V>(work: impl FnOnce(&mut Vec<Message>) -> V) -> V {
    let mut messages = Vec::new();
    let outcome = work(&mut messages);
    for message in messages {
        match message {
            Message::Note(text) => note(text),
            Message::Warning(text) => warn(text),
        }
    }
    outcome
}

/// Writes `text` to standard output. Unlike `print!`, it does not panic on a closed pipe.
///
/// # Errors
/// If standard output cannot be written.
pub fn print(text: impl Display) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.to_string().as_bytes()).and_then(|()| out.flush()).context("standard output")
}

/// Tells the user, on standard error, of something that was done for them.
pub(crate) fn note(message: impl Display) {
    tell("note", message);
}

/// Tells the user, on standard error, of a reason to doubt the result.
pub(crate) fn warn(message: impl Display) {
    tell("warning", message);
}

pub(crate) fn tell(kind: &str, message: impl Display) {
    let lines: Vec<String> = message.to_string().lines().map(printable).collect();
    // If standard error is closed there is no one left to tell.
    let _ = progress::without_bars(|| writeln!(io::stderr(), "{kind}: {}", lines.join("\n")));
}

/// `text` on lines that fit a terminal.
pub(super) fn paragraph(text: &str) -> String {
    textwrap::fill(text, 90)
}

/// Whether the reader of our output has gone, as `head` does once it has enough.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
