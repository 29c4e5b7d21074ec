//! Reads sensor logs and sampler draws as people really save them.
//!
//! A [`Log`] finds the table or the labelled lines in a file, and streams the chosen columns in
//! constant memory. A cell that is not a number is never read as one, and no row is dropped without
//! being counted.
//!
//! ```
//! use microbayes_io::{Column, Log, Options, Source};
//!
//! let text = "Bench test\n\nTime;Volts\n10:00;3,25\n10:01;\n10:02;3,5\n";
//! let source = Source::new("bench.csv", text.as_bytes());
//! let mut log = Log::open(source, &[Column::number("volts")], &Options::default())?;
//! let mut volts = Vec::new();
//! while let Some(row) = log.next_row()? {
//!     volts.push(row.number::<f32>(0));
//! }
//! assert_eq!(volts, [3.25, 3.5]);
//! assert_eq!((log.rows(), log.skipped()), (2, 1));
//! # Ok::<(), microbayes_io::Error>(())
//! ```

mod cells;
mod columns;
mod decode;
pub mod draws;
mod error;
mod labelled;
mod labels;
mod layout;
mod lines;
mod live;
mod log;
mod number;
mod options;
mod records;
mod row;
mod source;
mod tally;
mod time;

use layout::Layout;
use records::{Entry, Records};

pub use columns::Column;
pub use error::{Error, Result, excerpt};
pub use log::Log;
pub use number::{DecimalMark, parse_number};
pub use options::{Options, Separator};
pub use row::Row;
pub use source::Source;

/// The most bytes in a line, or in a row whose quoted cells span lines.
pub const MAX_LINE_BYTES: usize = 4 << 20;

/// The most columns in a table.
pub const MAX_COLUMNS: usize = 100_000;
