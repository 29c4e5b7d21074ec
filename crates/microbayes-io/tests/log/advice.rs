//! The advice in an error must work on the input that drew it.

use microbayes_io::{DecimalMark, Options};

use super::{read, read_with};

/// Follows each flag that the error on `text` names, and checks the values that it then gives.
#[track_caller]
fn follow(text: impl AsRef<[u8]>, column: &str, expected: &[&[f64]]) {
    let cause = read(&text, &[column]).unwrap_err().cause;
    let outcomes = cause.split(" --").skip(1).map(|advice| {
        let word = advice.split([' ', '.']).nth(1).map(str::to_owned);
        let quoted = |text: &str, quote| text.split(quote).nth(1).map(str::to_owned);
        let mut options = Options::default();
        match advice.split([' ', '.']).next().unwrap() {
            "skip-broken" => options.skip_broken = true,
            "missing" => options.missing.extend(quoted(&cause, '"')),
            "encoding" => options.encoding = word,
            "time-format" => options.time_format = quoted(advice, '\''),
            "decimal" => options.decimal_mark = Some(DecimalMark::Comma),
            other => panic!("--{other} in: {cause}"),
        }
        read_with(&text, &[column], &options).unwrap().rows.concat()
    });
    assert_eq!(outcomes.collect::<Vec<_>>(), expected, "{cause}");
}

#[test]
fn each_flag_that_is_advised_works() {
    follow("a,b\n1,2\n3,ERR\n5,6\n", "b", &[&[2.0, 6.0], &[2.0, 6.0]]);
    follow("a,b\n1,ERR\n3,4\n5,6\n", "b", &[&[4.0, 6.0], &[4.0, 6.0]]);
    follow("a,b\n1,2\n3\n5,6\n7,8,9\n1,1\n1,1\n", "b", &[&[2.0, 6.0, 1.0, 1.0]]);
    follow("a\tb\n1\t1,234\n", "b", &[&[1.234]]);
    follow(b"t,T \xb0C\n1,2\n", "T °C", &[&[2.0]]);
    let units = "a,b\n1,2\n".encode_utf16();
    follow(units.clone().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), "b", &[&[2.0]]);
    follow(units.flat_map(u16::to_be_bytes).collect::<Vec<_>>(), "b", &[&[2.0]]);
    let (day, month) = (86_400.0, 31.0 * 86_400.0);
    follow("t,v\n01/01/2024 10:00,1\n02/01/2024 10:00,2\n", "t", &[&[0.0, day], &[0.0, month]]);
    follow("t,v\n01/01/24 10:00,1\n02/01/24 10:00,2\n", "t", &[&[0.0, day]]);
}

#[test]
fn no_flag_is_advised_that_would_leave_no_rows_or_the_wrong_ones() {
    for (text, column, cause) in [
        ("a,b\n1,ok\n2,ok\n3,low\n", "b", "Choose another column"),
        ("a,b\n1,2\n3,4\nb,a\n6,5\n", "a", "a new header has this column in another place"),
        ("a,b,c\n1,2,\"\n3,4,x\n5,6,\"\n7,8,x\n", "a", "takes in the rows up to line 4"),
        ("a,b,c\n1,2,\"\n3,4,\"\n7,8,x\n", "a", "takes in the rows up to line 3"),
        ("t (us), gyro x (dps)\n1, 2\n3, 4\n", "gyro", "The columns are 1 \"t (us)\", 2"),
        ("v=1\nv=2\n", "1", "Choose it by its name, \"v\""),
        ("a (V),a (mV)\n1,2\n", "a", "choose one by its number"),
        ("PK\x03\x04\x14\0", "a", "a workbook (xlsx, ods) or a zip archive, and not text. Save"),
    ] {
        for skip_broken in
            [false, true].into_iter().take(if ["b", "1"].contains(&column) { 1 } else { 2 })
        {
            let options = Options { skip_broken, ..Options::default() };
            let error = read_with(text, &[column], &options).unwrap_err().cause;
            assert!(error.contains(cause) && !error.contains("--"), "{error}");
        }
    }
}
