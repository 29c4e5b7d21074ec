//! What the user can say about a log, where the log itself does not settle it.

use serde::{Deserialize, Serialize};

use crate::DecimalMark;

/// What stands between the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Separator {
    /// `,`
    Comma,
    /// `;`
    Semicolon,
    /// One tab.
    Tab,
    /// Any run of spaces and tabs.
    Space,
}

impl Separator {
    /// Every separator, the likeliest first.
    pub const ALL: [Self; 4] = [Self::Comma, Self::Semicolon, Self::Tab, Self::Space];

    pub(crate) fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Space => b' ',
        }
    }

    /// Whether `byte` is only padding at the start of a cell.
    pub(crate) fn pads(self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self != Self::Tab)
    }
}

/// How to read a log. Whatever is `None` is found from the log's first lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// Values that stand for "no reading", besides an empty cell, NaN and words such as NA. A
    /// number matches however it is spelled, and a word in any letter case.
    pub missing: Vec<String>,
    /// What stands between cells.
    pub separator: Option<Separator>,
    /// What stands before a number's decimals.
    pub decimal_mark: Option<DecimalMark>,
    /// Whether the first row holds the columns' names, or is data.
    pub header: Option<bool>,
    /// Lines to pass over before anything is read.
    pub skip_lines: Option<u64>,
    /// The text's encoding, by its WHATWG label, unless it is UTF-8 or has a byte-order mark.
    pub encoding: Option<String>,
    /// The form of dates and times, in the notation of `strftime`.
    pub time_format: Option<String>,
    /// The ISO time from which times are counted. By default it is the log's first.
    pub time_origin: Option<String>,
    /// Count a broken row and carry on, rather than stop at it.
    #[serde(skip)]
    pub skip_broken: bool,
}

impl Options {
    /// These options, with what they leave open taken from those of an `earlier` log.
    #[must_use]
    pub fn or(mut self, earlier: Self) -> Self {
        self.missing.retain(|value| !earlier.missing.contains(value));
        Self {
            missing: [earlier.missing, self.missing].concat(),
            separator: self.separator.or(earlier.separator),
            decimal_mark: self.decimal_mark.or(earlier.decimal_mark),
            header: self.header.or(earlier.header),
            skip_lines: self.skip_lines.or(earlier.skip_lines),
            encoding: self.encoding.or(earlier.encoding),
            time_format: self.time_format.or(earlier.time_format),
            time_origin: self.time_origin.or(earlier.time_origin),
            skip_broken: self.skip_broken,
        }
    }
}
