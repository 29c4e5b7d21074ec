//! What a command prints and writes.

mod file;
mod mixture;
mod progress;
mod report;
mod table;
mod terminal;

pub(crate) use self::file::{OutputFile, Outputs, print_then_save};
pub(crate) use self::progress::Progress;
pub(crate) use self::table::Table;
pub use self::terminal::{Show, is_closed_pipe, print};
pub(crate) use self::terminal::{note, tell, telling, warn};
