//! Seeded property tests.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{invariants, read};

/// One of the many ways to save a table.
#[derive(Clone, Debug)]
struct Style {
    above: &'static str,
    separator: &'static str,
    decimal_mark: &'static str,
    quote: &'static str,
    line_end: &'static str,
    label: &'static str,
}

fn style() -> impl Strategy<Value = Style> {
    let parts = (
        select(
            &["", "\u{feff}", "A title, with 1 number\n\n", "# note; \"x\n", "Unit,7\nSite;a b\n"]
                [..],
        ),
        select(&[",", ", ", ";", " ; ", "\t", " ", "   "][..]),
        select(&[".", ","][..]),
        select(&["", "\""][..]),
        select(&["\n", "\r\n", "\r", "\n\n", "\n# note\n"][..]),
        select(&["ok", "2024-05-01T10:00", "\"a, b; \"\"c\"\"\""][..]),
    );
    parts.prop_map(|(above, separator, decimal_mark, quote, line_end, label)| {
        let must_quote = separator.starts_with(',') && decimal_mark == ",";
        let quote = if must_quote { "\"" } else { quote };
        Style { above, separator, decimal_mark, quote, line_end, label }
    })
}

fn save(rows: &[[f64; 2]], style: &Style) -> String {
    let Style { above, separator, quote, line_end, label, .. } = style;
    let cell = |value: f64| format!("{quote}{value:?}{quote}").replace('.', style.decimal_mark);
    let lines = rows.iter().map(|&[a, b]| [&cell(a), *label, &cell(b)].join(separator));
    let header = format!("{above}{}", ["A", "label", "b"].join(separator));
    [header].into_iter().chain(lines).collect::<Vec<_>>().join(line_end)
}

#[test]
fn a_log_of_many_buffers_gives_every_row_once() {
    let (mut text, mut expected) = (String::from("a,note,b\n"), Vec::new());
    for row in 0..150_000 {
        // Whole numbers at first, so that the decimal mark is settled on the way.
        let (a, b) = (f64::from(row), f64::from(row) / if row < 40_000 { 1.0 } else { 7.0 });
        let line = match row % 1013 {
            _ if row == 70_000 => format!("{a},{},{b}\n", "x".repeat(600_000)),
            1 => format!("{a},\"\n1,looks like a row,2\n\",{b}\n"),
            2 => format!("# 3,x,4\n{a},x,{b}\r"),
            3 => format!("5,x,\n\n{a},x,{b}\r\n"),
            _ => format!("{a},x,{b}\n"),
        };
        text.push_str(&line);
        expected.push(vec![a, b]);
    }
    let whole = read(&text, &["a", "b"]).unwrap();
    assert!(whole.rows == expected);
    assert_eq!(whole.skipped, 149);

    let error = read(format!("{text}1,x,oops\n{text}"), &["a", "b"]).unwrap_err();
    let lines = text.replace("\r\n", "\n").matches(['\n', '\r']).count();
    assert_eq!(error.line, Some(lines as u64 + 1));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_numbers_in_any_style_come_back_exactly(
        mut rows in vec([prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL | prop::num::f64::ZERO; 2], 3..20),
        style in style(),
    ) {
        rows.push([0.5, -12.0]);
        let text = save(&rows, &style);
        for columns in [["a", "b"], ["1", "3"]] {
            let read = read(&text, &columns)?;
            prop_assert_eq!(&read.rows, &rows, "{}", text);
            prop_assert_eq!(read.skipped, 0);
        }
    }

    #[test]
    fn a_damaged_table_keeps_the_invariants(
        choice: u8,
        style in style(),
        damage in vec((any::<prop::sample::Index>(), select(&b",;\t \"\n\r#.-ex0\xff\0"[..])), 0..6),
    ) {
        let mut text = save(&[[1.0, 2.5], [-1.0, 1.234], [3e9, 4.0], [5.0, 6.0]], &style).into_bytes();
        for (place, byte) in damage {
            *place.get_mut(&mut text) = byte;
        }
        invariants::check(choice, &text);
    }

    #[test]
    fn any_run_of_tokens_keeps_the_invariants(
        choice: u8,
        tokens in vec(select(&["a", "b", "1", "-1", "2.5", "nan", "on", "x", "2,5", "sum", ",", ",", ";", "\t", " ", "\"", "\n", "\n", "\r", "#", "\u{feff}", "a=", "b:", "{\"a\":", "}", "\x1b[0m", "0x", "°C", "(V)", "\0", "2024-05-01", "10:00:00", "Z", "NA"][..]), 0..60),
    ) {
        invariants::check(choice, tokens.concat().as_bytes());
    }
}
