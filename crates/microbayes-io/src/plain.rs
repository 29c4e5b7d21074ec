//! The quick path, for a line with no quotes whose chosen cells are plain, finite numbers.
//!
//! Whatever it declines goes through the csv crate, which gives the same result or the reason why
//! there is none.

use crate::columns::Kind;
use crate::layout::labels_total;
use crate::number::{could_round_twice, plain_prefix};
use crate::records::comment_text;
use crate::{DecimalMark, Layout, Separator, decimal};

/// Reads the chosen columns of plain lines. What it makes of a line depends on that line alone.
#[derive(Clone)]
pub(crate) struct Plain {
    /// For each column of the table, its place among the chosen.
    places: Vec<Option<usize>>,
    chosen: usize,
    separator: Separator,
    pub(crate) decimal_mark: Option<DecimalMark>,
}

impl Plain {
    /// `None` if a column is text or is chosen twice.
    pub(crate) fn new(chosen: &[(usize, Kind)], layout: &Layout) -> Option<Self> {
        let mut places = vec![None; layout.columns];
        for (place, &(index, kind)) in chosen.iter().enumerate() {
            if kind == Kind::Text || places.get_mut(index)?.replace(place).is_some() {
                return None;
            }
        }
        let Layout { separator, decimal_mark, .. } = *layout;
        (!chosen.is_empty()).then_some(Self {
            places,
            chosen: chosen.len(),
            separator,
            decimal_mark,
        })
    }

    /// How many numbers a line gives.
    pub(crate) fn chosen(&self) -> usize {
        self.chosen
    }

    /// Fills `numbers`, and says whether the line was plain.
    pub(crate) fn read(&self, line: &[u8], numbers: &mut [f64]) -> bool {
        match self.decimal_mark {
            Some(DecimalMark::Point) => self.read_by(plain_prefix, line, numbers),
            Some(DecimalMark::Comma) if self.separator != Separator::Comma => {
                self.read_by(|text| decimal::prefix(text, b','), line, numbers)
            }
            // The first decimal mark is for the careful path to judge.
            _ => {
                let is_whole = |text: &[u8], length: usize| !text[..length].contains(&b'.');
                self.read_by(
                    |text| plain_prefix(text).filter(|n| is_whole(text, n.1)),
                    line,
                    numbers,
                )
            }
        }
    }

    #[inline(always)]
    fn read_by(
        &self,
        number: impl Fn(&[u8]) -> Option<(f64, usize)>,
        line: &[u8],
        numbers: &mut [f64],
    ) -> bool {
        split(line, self.separator, self.places.len(), |column, text| {
            let Some(place) = self.places[column] else {
                let length = unquoted_length(text, self.separator)?;
                return (column > 0 || !labels_total(&text[..length])).then_some(length);
            };
            let (value, length) = number(text)?;
            numbers[place] = value;
            (!could_round_twice(value, &text[..length])).then_some(length)
        })
    }
}

/// Whether `line` is `width` cells that `take` accepts. Given a column and the rest of the line,
/// `take` returns the length of the cell there.
#[inline(always)]
pub(crate) fn split(
    line: &[u8],
    separator: Separator,
    width: usize,
    mut take: impl FnMut(usize, &[u8]) -> Option<usize>,
) -> bool {
    if comment_text(line).is_some() {
        return false;
    }
    let mut rest = line;
    for column in 0..width {
        if column > 0 {
            match rest {
                [byte, after @ ..] if *byte == separator.byte() => rest = after,
                _ => return false,
            }
        }
        while let [byte, after @ ..] = rest
            && separator.pads(*byte)
        {
            rest = after;
        }
        let Some(length) = take(column, rest) else { return false };
        rest = &rest[length..];
    }
    rest.iter().all(|&byte| byte == separator.byte())
}

/// The length of the cell with which `text` starts, unless the csv crate is needed to tell.
#[inline]
fn unquoted_length(text: &[u8], separator: Separator) -> Option<usize> {
    let ends = |&byte: &u8| byte == separator.byte() || matches!(byte, b'"' | b'\t' | b'\r');
    let length = text.iter().position(ends).unwrap_or(text.len());
    (length > 0 || separator != Separator::Space).then_some(length)
}
