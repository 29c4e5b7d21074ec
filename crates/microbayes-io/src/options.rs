//! What the user can say about a log, where the log itself does not settle it.

use crate::DecimalMark;

/// What stands between the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Values that stand for "no reading", besides an empty cell and NaN. A number matches however
    /// it is spelled, and a word in any letter case.
    pub missing: Vec<String>,
    /// What stands between cells.
    pub separator: Option<Separator>,
    /// What stands before a number's decimals.
    pub decimal_mark: Option<DecimalMark>,
    /// Whether the first row holds the columns' names, or is data.
    pub header: Option<bool>,
    /// Lines to pass over before anything is read.
    pub skip_lines: u64,
    /// Count a broken row and carry on, rather than stop at it.
    pub skip_broken: bool,
}
