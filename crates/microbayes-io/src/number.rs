//! Cells as numbers.

/// What stands before a number's decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// The value of a whole cell, with either decimal mark. It may be NaN or infinite.
pub fn parse_number(cell: &[u8]) -> Option<f64> {
    parse(cell)
}

fn parse<F: fast_float2::FastFloat>(cell: &[u8]) -> Option<F> {
    if let Ok(value) = fast_float2::parse(cell) {
        return Some(value);
    }
    // A comma at either end is a separator that the layout missed, not a decimal mark.
    let cell = str::from_utf8(cell).ok()?.trim();
    if cell.starts_with(',') || cell.ends_with(',') {
        return None;
    }
    fast_float2::parse(cell.replace(',', ".").replace('\u{2212}', "-")).ok()
}

/// The finite number with which `text` starts, and its length.
#[inline]
pub(crate) fn plain_prefix(text: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial(text).ok().filter(|(value, _): &(f64, usize)| value.is_finite())
}

/// As [`plain_prefix`], for a short number with a decimal comma.
#[inline]
pub(crate) fn comma_prefix(text: &[u8]) -> Option<(f64, usize)> {
    let mut copy = [0; 32];
    let mut length = 0;
    for (place, &byte) in copy.iter_mut().zip(text) {
        *place = match byte {
            b'0'..=b'9' | b'-' => byte,
            b',' if length > 0 && text.get(length + 1).is_some_and(u8::is_ascii_digit) => b'.',
            _ => break,
        };
        length += 1;
    }
    plain_prefix(&copy[..length])
}

/// The `f32` nearest to the digits of `cell`, whose nearest `f64` is `value`.
///
/// Rounding twice goes wrong only from a value halfway between two `f32`s.
#[inline]
pub(crate) fn nearest_single(value: f64, cell: &[u8]) -> f32 {
    const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    let single = value as f32;
    let halfway = value.to_bits().trailing_zeros() == DROPPED_BITS - 1;
    if halfway || (single.abs() <= f32::MIN_POSITIVE && value != 0.0) {
        return parse(cell).unwrap_or(single);
    }
    single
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
