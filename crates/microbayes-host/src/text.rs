//! Words for messages, and numbers with as many digits as they deserve.

/// A user's text on one line, with nothing that a terminal or an XML parser would act on.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders || matches!(character, '\u{fffe}' | '\u{ffff}') {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// A count and its noun, as in "1 row" and "2 rows".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first of `total` line numbers, in order, as in "lines 4, 9 to 12 and 30 more".
pub fn lines_in_words(lines: &[u64], total: u64) -> String {
    const SHOWN_RUNS: usize = 8;
    let runs: Vec<&[u64]> =
        lines.chunk_by(|&line, &next| line.checked_add(1) == Some(next)).take(SHOWN_RUNS).collect();
    let words = runs.iter().map(|run| match run {
        [first, .., last] => format!("{first} to {last}"),
        _ => run[0].to_string(),
    });
    let list = words.collect::<Vec<_>>().join(", ");
    match total.saturating_sub(runs.concat().len() as u64) {
        0 if total == 1 => format!("line {list}"),
        0 => format!("lines {list}"),
        more => format!("lines {list} and {more} more"),
    }
}

/// `value` to this many significant digits, or "-" if it is NaN.
pub fn significant(value: f64, digits: u8) -> String {
    to_place(value, leading_place(value) + 1 - i32::from(digits))
}

/// `value` to the third digit of `spread`, such as its sd. With no spread to go by, to 7 digits.
pub fn to_precision_of(value: f64, spread: f64) -> String {
    if !(spread > 0.0 && spread.is_finite()) {
        return significant(value, 7);
    }
    to_place(value, (leading_place(spread) - 2).max(leading_place(value) - 14))
}

/// The power of ten of the first digit.
fn leading_place(value: f64) -> i32 {
    if value.is_normal() { value.abs().log10().floor() as i32 } else { -400 }
}

/// `value` rounded to the digit that stands for 10^`last`.
fn to_place(value: f64, last: i32) -> String {
    let first = leading_place(value);
    if value.is_nan() {
        "-".to_owned()
    } else if value.is_infinite() {
        value.to_string()
    } else if !value.is_normal() || value.abs() <= 0.5 * 10.0_f64.powi(last) {
        format!("{:.*}", if (-6..0).contains(&last) { -last as usize } else { 0 }, 0.0)
    } else if first < -4 || last > 4 {
        format!("{value:.*e}", (first - last).max(0) as usize)
    } else {
        format!("{value:.*}", (-last).max(0) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn successive_lines_make_a_range() {
        assert_eq!(lines_in_words(&[4], 1), "line 4");
        assert_eq!(lines_in_words(&[4, 9, 10, 11, 12], 35), "lines 4, 9 to 12 and 30 more");
    }

    #[test]
    fn digits_follow_the_spread() {
        assert_eq!(to_precision_of(101_325.123_456, 0.0234), "101325.1235");
        assert_eq!(to_precision_of(8.574_782e-7, 3.1e-10), "8.57478e-7");
        assert_eq!(to_precision_of(-1234.56, 250.0), "-1235");
        assert_eq!(to_precision_of(3.2e15, 4e13), "3.2000e15");
        assert_eq!(
            [1e-9, -0.002, 0.007].map(|x| to_precision_of(x, 2.0)),
            ["0.00", "0.00", "0.01"]
        );
        assert_eq!(to_precision_of(1.0, 1e-30), "1.00000000000000");
        assert_eq!(to_precision_of(2.5, f64::NAN), "2.500000");
        assert_eq!(significant(0.012_345, 3), "0.0123");
        assert_eq!(significant(f64::NAN, 3), "-");
    }
}
