//! Dates and clock times.

use microbayes_io::Options;

use super::{read, read_with};

fn table(times: &[&str]) -> String {
    format!("when,v\n{},1.5\n", times.join(",1.5\n"))
}

#[test]
fn times_are_seconds_from_the_first() {
    for (times, seconds, origin) in [
        // The clocks go forward in between.
        (
            ["2026-03-28T12:00:00+01:00", "2026-03-29T13:00:00+0200"],
            86_400.0,
            "2026-03-28T11:00:00Z",
        ),
        (["2026-03-28T12:00:00Z", "2026-03-28 12:00:01.25 UTC"], 1.25, "2026-03-28T12:00:00Z"),
        (
            ["\"2026-03-28 12:00:00,250\"", "\"2026-03-28 12:00:01,000\""],
            0.75,
            "2026-03-28T12:00:00.250",
        ),
        (["2024-02-28", "2024-03-01"], 172_800.0, "2024-02-28T00:00:00"),
        (["2024/02/28 23:59", "2024/02/28 23:58:30"], -30.0, "2024-02-28T23:59:00"),
        (["12.01.2024 10:00", "13.01.2024 10:00"], 86_400.0, "2024-01-12T10:00:00"),
        (["1/13/2024 11:00:00 AM", "1/13/2024 1:00:00 PM"], 7200.0, "2024-01-13T11:00:00"),
        (["23:59:58.5", "00:00:01"], 2.5, "23:59:58.500"),
    ] {
        let log = read(table(&times), &["when", "v"]).unwrap();
        assert_eq!(log.rows, [[0.0, 1.5], [seconds, 1.5]], "{times:?}");
        assert_eq!(log.notes, format!("log: when is in seconds from {origin}"));
        let options = Options { time_origin: Some(origin.into()), ..Options::default() };
        assert_eq!(read_with(table(&times[1..]), &["when"], &options).unwrap().rows, [[seconds]]);
    }
    let labelled = "at=2024-05-01 10:00:00 v=1\nat=2024-05-01 10:00:07 v=2\n";
    assert_eq!(read(labelled, &["at", "v"]).unwrap().rows, [[0.0, 1.0], [7.0, 2.0]]);
}

#[test]
fn digits_alone_are_a_time_only_under_a_format() {
    let text = table(&["20240131", "20240201"]);
    assert_eq!(read(&text, &["when"]).unwrap().rows[1], [20_240_201.0]);
    let options = Options { time_format: Some("%Y%m%d".into()), ..Options::default() };
    assert_eq!(read_with(&text, &["when", "v"], &options).unwrap().rows[1], [86_400.0, 1.5]);
}

#[test]
fn times_that_cannot_be_compared_are_refused() {
    for (odd, cause) in [("2024-05-01T12:00:00", "a date or a zone"), ("17", "not a time")] {
        let text = table(&["2024-05-01T10:00:00Z", "2024-05-01T11:00:00Z", odd]);
        let error = read(text, &["when"]).unwrap_err();
        assert!(error.line == Some(4) && error.cause.contains(cause), "{error}");
    }
}

#[test]
fn a_clock_time_takes_the_date_in_the_column_before_it() {
    for (text, seconds) in [
        ("day,at,v\n2024-05-01,10:00:00,1\n2024-05-04,10:00:07,2\n", 259_207.0),
        ("day at v\n30/04/2024 10:00 1\n01/05/2024 09:00 2\n", 82_800.0),
        ("day,at,v\n01/05/2024,10:00:00,1\n01/05/2024,10:00:07,2\n", 7.0),
        ("n,at,v\n1,10:00:00,1\n2,10:00:07,2\n", 7.0),
    ] {
        assert_eq!(read(text, &["at", "v"]).unwrap().rows, [[0.0, 1.0], [seconds, 2.0]], "{text}");
    }
}
