//! The quick reading of plain decimals such as `-12.375`, which are most of the work on a log.
//!
//! Up to 19 digits make one whole number, and one division by a power of ten then rounds it
//! correctly. Anything else is left to the general parser, which knows no decimal comma.

const MOST_DIGITS: usize = 19;

const POWERS_OF_TEN: [u64; MOST_DIGITS + 1] = {
    let (mut powers, mut index) = ([1; MOST_DIGITS + 1], 1);
    while index <= MOST_DIGITS {
        powers[index] = 10 * powers[index - 1];
        index += 1;
    }
    powers
};

/// The plain decimal with which `text` starts, and its length. Digits must flank any `mark`.
#[inline(always)]
pub(crate) fn prefix(text: &[u8], mark: u8) -> Option<(f64, usize)> {
    let is_negative = *text.first()? == b'-';
    let start = usize::from(is_negative);
    let mut digits = 0;
    let point = take_singly(text, start, &mut digits);
    let (end, decimals) = if text.get(point) == Some(&mark) {
        let end = take_by_eights(text, point + 1, &mut digits);
        (end, Some(end - point - 1).filter(|&decimals| decimals > 0)?)
    } else {
        (point, 0)
    };
    let has_exponent = matches!(text.get(end), Some(b'e' | b'E'));
    if point == start || point - start + decimals > MOST_DIGITS || has_exponent {
        return None;
    }
    let size = quotient(digits, POWERS_OF_TEN[decimals]);
    Some((f64::from_bits(size.to_bits() | u64::from(is_negative) << 63), end))
}

/// Appends the digits from `at` on to `digits`, which may wrap, and gives their end.
#[inline(always)]
fn take_singly(text: &[u8], mut at: usize, digits: &mut u64) -> usize {
    while let Some(digit @ 0..=9) = text.get(at).map(|byte| byte.wrapping_sub(b'0')) {
        *digits = digits.wrapping_mul(10).wrapping_add(digit.into());
        at += 1;
    }
    at
}

/// As [`take_singly`], with no branch on the number of digits within a word of eight.
#[inline(always)]
fn take_by_eights(text: &[u8], mut at: usize, digits: &mut u64) -> usize {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    while let Some(&word) = text.get(at..).and_then(<[u8]>::first_chunk) {
        let values = u64::from_le_bytes(word) ^ (EACH_BYTE * u64::from(b'0'));
        let above_nine = (values | values.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE * 0x80);
        let count = above_nine.trailing_zeros() / 8;
        // The shift pads with leading zeros. Neighbours then join into pairs, fours and the eight.
        let values = values.unbounded_shl(64 - 8 * count);
        let pairs = (values * 10 + (values >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        let eight = (fours * 10_000 + (fours >> 32)) & 0xffff_ffff;
        *digits = digits.wrapping_mul(POWERS_OF_TEN[count as usize]).wrapping_add(eight);
        at += count as usize;
        if count < 8 {
            return at;
        }
    }
    take_singly(text, at, digits)
}

/// The `f64` nearest to `digits / power`.
#[inline(always)]
fn quotient(digits: u64, power: u64) -> f64 {
    // Both are then exact as floats, so the division is the only rounding.
    if digits < 1 << f64::MANTISSA_DIGITS {
        return digits.cast_signed() as f64 / power.cast_signed() as f64;
    }
    // A quotient of 62 bits or more, with its last bit set if there is more, rounds as the whole does.
    let shift = (62 + digits.leading_zeros()).saturating_sub(power.leading_zeros());
    let dividend = u128::from(digits) << shift;
    let whole = dividend / u128::from(power);
    let marked = whole as u64 | u64::from(whole * u128::from(power) != dividend);
    marked as f64 * f64::from_bits(u64::from(1023 - shift) << 52)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::prefix;

    fn check(number: &str, after: &str) {
        let found = prefix(format!("{number}{after}").as_bytes(), b'.');
        let is_plain = number.bytes().filter(u8::is_ascii_digit).count() <= 19;
        let expected = is_plain.then(|| (number.parse::<f64>().unwrap().to_bits(), number.len()));
        assert_eq!(found.map(|(value, length)| (value.to_bits(), length)), expected, "{number}");
    }

    #[test]
    fn ties_and_extremes_round_as_the_standard_library_does() {
        for number in [
            "-0",
            "9007199254740993",
            "9007199254740995",
            "9007199254740993.001",
            "4503599627370496.5",
            "4503599627370497.5",
            "9999999999999999999",
            "0.999999999999999999",
            "0.000000000000000001",
            "18446744073709551617",
        ] {
            check(number, ",1.5,2.5");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_decimal_has_the_bits_that_the_standard_library_gives(
            digits: u64,
            width in 1..22_usize,
            point in 1..22_usize,
            sign in prop::sample::select(&["", "-"][..]),
            after in prop::sample::select(&["", ",1", ":12345678", "/12345678", "°1234567"][..]),
        ) {
            let mut number = format!("{digits:021}").split_off(21 - width);
            if point < width {
                number.insert(point, '.');
            }
            check(&format!("{sign}{number}"), after);
        }
    }
}
