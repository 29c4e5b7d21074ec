//! Cells as numbers.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// What stands before a number's decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DecimalMark {
    /// `3.25`
    Point,
    /// `3,25`
    Comma,
}

impl DecimalMark {
    /// The first point or comma in a cell.
    pub(crate) fn of(cell: &[u8]) -> Option<Self> {
        cell.iter().find_map(|byte| match byte {
            b'.' => Some(Self::Point),
            b',' => Some(Self::Comma),
            _ => None,
        })
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Point => "point",
            Self::Comma => "comma",
        }
    }
}

/// The value of a whole cell, with either decimal mark or in `0x` hex. It may be NaN or infinite.
pub fn parse_number(cell: &[u8]) -> Option<f64> {
    parse(cell)
}

pub(crate) fn parse<F: fast_float2::FastFloat>(cell: &[u8]) -> Option<F> {
    if let Ok(value) = fast_float2::parse(cell) {
        return Some(value);
    }
    let cell = str::from_utf8(cell).ok()?.trim();
    if let Some(hex) = cell.strip_prefix("0x").or_else(|| cell.strip_prefix("0X")) {
        let value = u64::from_str_radix(hex, 16).ok().filter(|_| !hex.starts_with('+'))?;
        return fast_float2::parse(value.to_string()).ok();
    }
    // A comma at either end is a separator that the layout missed, not a decimal mark.
    if cell.starts_with(',') || cell.ends_with(',') {
        return None;
    }
    fast_float2::parse(cell.replace(',', ".").replace('\u{2212}', "-")).ok()
}

/// Whether a cell is what R, Python, a database or a spreadsheet writes for "no value".
pub(crate) fn is_missing_word(cell: &[u8]) -> bool {
    const WORDS: [&str; 10] =
        ["na", "n/a", "#n/a", "<na>", "null", "none", "nil", "missing", "--", "?"];
    WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// The digits and the unit of a cell such as `20.5C` or `9.81 m/s2`.
pub(crate) fn split_unit(cell: &[u8]) -> Option<(&[u8], Cow<'_, str>)> {
    const MAX_UNIT_BYTES: usize = 10;
    let is_in_number = |at: usize| match cell[at..] {
        [b'e' | b'E', b'0'..=b'9' | b'+' | b'-', ..] => true,
        _ => b"0123456789+-.,".contains(&cell[at]),
    };
    let (digits, unit) = cell.split_at((0..cell.len()).find(|&at| !is_in_number(at))?);
    let unit = unit.trim_ascii_start();
    let is_sign = |byte: &u8| byte.is_ascii_alphabetic() || b"%*".contains(byte) || *byte > 127;
    // Digits are powers, as in `m/s2`. Elsewhere they make a name, as in `3V3`.
    let mut parts = unit.splitn(2, |byte| b"/^".contains(byte));
    let is_unit = (1..=MAX_UNIT_BYTES).contains(&unit.len())
        && parts.next().is_some_and(|first| first.iter().all(is_sign))
        && parts.all(|rest| rest.first().is_some_and(|byte| is_sign(byte) || unit.contains(&b'^')))
        && !unit.iter().any(|byte| b" \t,;".contains(byte))
        && !unit.eq_ignore_ascii_case(b"e");
    (is_unit && parse_number(digits).is_some()).then(|| (digits, String::from_utf8_lossy(unit)))
}

/// Whether `value` is halfway between two normal `f32`s.
fn is_halfway(value: f64) -> bool {
    const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    value.to_bits() << (64 - DROPPED_BITS) == 1 << 63
}

/// Whether `value`, the `f64` nearest to `cell`, could round to another `f32` than the digits do.
///
/// That takes a value that is halfway between two `f32`s and is not exactly what was written.
#[inline]
pub(crate) fn could_round_twice(value: f64, cell: &[u8]) -> bool {
    let is_exact = || cell.len() < 16 && cell.iter().all(u8::is_ascii_digit);
    let subnormals =
        (f64::from(f32::from_bits(1)) / 2.0).to_bits()..f64::from(f32::MIN_POSITIVE).to_bits();
    (is_halfway(value) && !is_exact()) || subnormals.contains(&value.abs().to_bits())
}

/// Whether the mark in a number such as `1,234` or `-12.500` could just as well group thousands.
pub(crate) fn could_group_thousands(cell: &[u8]) -> bool {
    let Some(start) = cell.iter().position(u8::is_ascii_digit) else { return false };
    match &cell[start..] {
        [first @ .., b'.' | b',', a, b, c] => {
            first.len() <= 3
                && !first.starts_with(b"0")
                && first.iter().chain([a, b, c]).all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// The decimal mark that a cell proves its log to use.
pub(crate) fn proven_mark(cell: &[u8]) -> Option<DecimalMark> {
    DecimalMark::of(cell).filter(|_| !could_group_thousands(cell) && parse_number(cell).is_some())
}
