//! Files that must be refused, with the place and the cause.

use std::io::{Read, repeat};

use microbayes_io::{Column, Log, MAX_COLUMNS, Options, Source};

use super::read;

#[track_caller]
fn check(text: &str, columns: &[&str], expected: &str) {
    let message = read(text, columns).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_cell_that_is_not_a_number_is_never_read_as_one() {
    for cell in [
        "about 3",
        "3 V",
        "#DIV/0!",
        "0x1G",
        "1e",
        "1.2.3",
        "(3)",
        "3-",
        "-",
        "１２",
        "2024-05-01",
        "1_000",
        "\"1\"2",
    ] {
        for (text, line) in
            [(format!("a,b\n{cell},1\n2,2\n3,3\n"), 2), (format!("a,b\n1,1\n2,2\n{cell},3"), 4)]
        {
            check(&text, &["a"], &format!("log, line {line}, column 1 (\"a\"): "));
            check(&text, &["1"], &format!("log, line {line}, column 1 (\"a\"): "));
        }
    }
    check("1,x\n2,2\n3,3\n", &["2"], "line 1, column 2: \"x\" is not a number");
    check("a,b\n1,inf\n", &["b"], "\"inf\" is not finite");
    check("a,b\n1,1e999\n", &["b"], "\"1e999\" is not finite");
}

#[test]
fn a_mark_between_thousands_is_never_taken_for_a_decimal_one() {
    check("a\tb\n1\t987\n2\t1,234\n", &["b"], "line 3, column 2 (\"b\"): \"1,234\" has either");
    check("a,b\n1,\"1,234\"\n", &["b"], "--decimal comma");
    check("a,b\n1,\"1,234.5\"\n", &["b"], "marks between thousands");
    check("a;b\n1;1,234\n2;0.5\n", &["b"], "line 2, column 2 (\"b\"): \"1,234\" has a comma");
    check("a;b\n0,5;987\n1,5;1.234\n", &["b"], "\"1.234\" has a point");
    check("a,b\n1,987\n2,1,234\n3,4\n4,5\n", &["b"], "line 3, column 3: 3 fields");
    check("a,b,\n1,987,\n2,1,234,\n3,4,\n4,5,\n", &["b"], "line 3, column 3: 4 fields");
}

#[test]
fn a_broken_row_is_named() {
    check(
        "a,b,c\n1,2,3\n4,5\n6,7,8\n",
        &["a"],
        "line 3, column 3 (\"c\"): 2 fields, where the table has 3",
    );
    check("a,b\r\n1,2\r\n\r\n# c\r\n3,\"4\r\n5,6\r\n", &["a"], "line 5: a quote opens here");
    check("a,b\n1,\"two\nlines\"\nx,4\n", &["a"], "line 4, column 1");
}

#[test]
fn an_unknown_column_lists_those_that_exist() {
    let listed = "line 2: there is no column \"volt\". The columns are 1 \"t\", 2 \"Volts\"";
    check("Title\nt;Volts\n1;2,5\n2;3,5\n", &["t", "volt"], listed);
    check("1,2\n3,4\n", &["t"], "no header: choose a column by its number, from 1 to 2");
    check("a,b\n1,2\n", &["3"], "there is no column \"3\"");
    check("a,b\n1,2\n", &["0"], "there is no column \"0\"");
    check("a,b,a\n1,2,3\n", &["a"], "columns 1 and 3 are both named \"a\"");
    assert_eq!(read("t,T\n1,2\n", &["T"]).unwrap().rows, [[2.0]]);
    check("", &["a"], "no table");
    check("# nothing\n\n", &["a"], "no table");
}

#[test]
fn past_a_limit_the_refusal_comes_without_reading_on() {
    let refusal = |start: &'static str, filler: u8| {
        let source = Source::new("endless", start.as_bytes().chain(repeat(filler)));
        let log = Log::open(source, &[Column::number("a")], &Options::default());
        log.and_then(|mut log| log.next_row().map(drop)).unwrap_err().to_string()
    };
    assert_eq!(refusal("a,b\n", b'1'), "endless, line 2: longer than the limit of 4 MiB");
    assert!(refusal("a,b\n1,\"", b'\n').contains("line 2: a quote opens here"));

    let table =
        |columns: usize| format!("a{}\n1{}\n", ",b".repeat(columns - 1), ",2".repeat(columns - 1));
    assert_eq!(read(table(MAX_COLUMNS), &["a"]).unwrap().rows, [[1.0]]);
    check(&table(MAX_COLUMNS + 1), &["a"], "line 1: more than the limit of 100000 columns");
}
