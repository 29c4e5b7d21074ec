//! Files that must give the same rows as a clean one.

use microbayes_io::{Column, DecimalMark, Options};

use super::{open, read, read_with};

const ROWS: [[f64; 2]; 3] = [[1.0, 20.5], [2.0, -3.25], [3.0, 1200.0]];

#[track_caller]
fn check(text: impl AsRef<[u8]>, columns: &[&str], skipped: u64, note: &str) {
    let read = read(text, columns).unwrap();
    assert_eq!((read.rows, read.skipped), (ROWS.map(Vec::from).to_vec(), skipped));
    assert!(
        read.notes.contains(note) && read.notes.is_empty() == note.is_empty(),
        "{}",
        read.notes
    );
}

#[test]
fn every_spelling_of_a_table_gives_the_same_rows_by_name_and_by_number() {
    for text in [
        "t,volts\n1,20.5\n2,-3.25\n3,1200\n",
        "t,volts\r\n1,20.5\r\n2,-3.25\r\n3,1200",
        "t,volts\r1,20.5\r2,-3.25\r3,1200\r",
        "\u{feff}T,Volts\n1,20.5\n2,\u{2212}3.25\n3,+1.2E3\n",
        "t;volts;;\n1;20,5;;\n2;-3,25;;\n3;1200;;\n;;;\n;;;\n",
        "t\tvolts\n1\t20,5\n\n2\t-3,25\n   \n3\t1200\n",
        "  t   volts\n  1    20.5 \n  2 \t -3.25\n  3    1200\n",
        "t volts\n1 20,5\n2 -3,25\n3 1200\n",
        "\"t\", \"volts\"\n\"1\", \"20,5\"\n \"2\" ,\" -3,25 \"\n3 , 1200\n",
        "```csv\nt,volts\n1,20.5\n2,-3.25\n3,1200\n```\n",
        "t,\tvolts\n1,\t20.5\n2,\t-3.25\n3,\t1200\n",
        "# A \"logger\n// v2\nt,volts\n1,20.5\n# warm\n2,-3.25\n3,1200\n",
        "t,volts,when\n1,20.5,1 May 2024\n2,-3.25,\"a, \"\"b\"\"\nc\"\n3,1200,5\" pipe; bent\n",
        "t\tvolts\tnote\n1\t20.5\trun 1\n2\t-3.25\t\n3\t1200\trun 2, cold\n",
    ] {
        check(text, &["t", "volts"], 0, "");
        check(text, &["1", "2"], 0, "");
    }
}

#[test]
fn utf16_with_a_byte_order_mark_is_read() {
    let units = "\u{feff}t\t°C\r\n1\t20.5\r\n2\t-3.25\r\n3\t1200\r\n".encode_utf16();
    check(units.clone().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), &["t", "°c"], 0, "");
    check(units.flat_map(u16::to_be_bytes).collect::<Vec<_>>(), &["t", "°c"], 0, "");
}

#[test]
fn bytes_that_are_not_utf8_do_no_harm_outside_the_chosen_cells() {
    check(b"t,\xb0C,site\n1,20.5,K\xf6ln\n2,-3.25,x\n3,1200,x\n", &["t", "2"], 0, "");
}

#[test]
fn what_stands_above_the_header_is_reported_and_not_read() {
    let table = "t,volts\n1,20.5\n2,-3.25\n3,1200\n";
    for (above, note) in [
        ("Bench test of 3 May; cold\n\n", "line 1 is above"),
        ("sep=,\n", "line 1 is above"),
        ("volts\n", "line 1 is above"),
        ("Name,Probe 7\nvolts,12\nRange,\"0,5\"\n,\n", "lines 1 to 3 are above"),
    ] {
        check(format!("{above}{table}"), &["t", "volts"], 0, note);
        check(format!("{above}{table}"), &["1", "2"], 0, note);
    }
    let rows = read(format!("volts,12\nName,x\n{table}"), &["volts"]).unwrap().rows;
    assert_eq!(rows, [[20.5], [-3.25], [1200.0]]);
}

#[test]
fn a_header_may_be_a_comment_have_units_or_come_again() {
    check("# t volts\n1 20.5\n2 -3.25\n3 1200\n", &["t", "volts"], 0, "");
    check("#,t,volts\n7,1,20.5\n8,2,-3.25\n9,3,1200\n", &["t", "volts"], 0, "");
    for columns in [["t", "volts"], ["1", "2"]] {
        check("t,volts\ns,V\n1,20.5\n2,-3.25\n3,1200\n", &columns, 0, "line 2 is taken for units");
        check("t,volts\n1,20.5\nt,volts\n2,-3.25\n3,1200\n", &columns, 0, "line 3 is left out");
    }
    check("t,volts\n1,20.5\n#9,9\n2,-3.25\n3,1200\n", &["t", "volts"], 0, "line 3 is left out");
}

#[test]
fn a_row_of_totals_is_left_out_but_a_channel_of_that_name_is_not() {
    let table = "what,t,volts\na,1,20.5\nb,2,-3.25\nc,3,1200\nTotal:,6,1217.25\n";
    check(table, &["t", "volts"], 0, "line 5 is left out: labelled as a total");
    check("what,t,volts\na,1,20.5\ntotal,2,-3.25\na,3,1200\n", &["t", "volts"], 0, "");
    check("what,t,volts\nmean,1,20.5\nmean,2,-3.25\nmean,3,1200\n", &["t", "volts"], 0, "");
}

#[test]
fn a_serial_capture_may_be_cut_at_either_end() {
    let columns = ["1", "2"];
    check("1,20.5,0\n2,-3.25,0\n3,1200,0", &columns, 0, "");
    check(".5,0\n1,20.5,0\n2,-3.25,0\n3,1200,0\n", &columns, 1, "line 1 is left out: too few");
    check("1,20.5,0\n2,-3.25,0\n3,1200,0\n4,1", &columns, 1, "line 4 is left out: too few");
    check("5 0\n1 20.5 0\n2 -3.25 0\n3 1200 0\n4\n\n", &columns, 2, "2 lines are left out");
    check("t,v,z\n5,0\n1,20.5,0\n2,-3.25,0\n3,1200,0\n4,1", &columns, 2, "2 lines are left out");
    check("ets Jun 8 rst:0x1\nready\n1 20.5\n2 -3.25\n3 1200\n", &columns, 0, "lines 1 to 2");
}

#[test]
fn missing_values_are_counted_and_keep_their_place() {
    let options = Options { missing: vec!["-200".into(), "n/a".into()], ..Options::default() };
    let text = "a;b\n1;\n2;NaN\n3;0,5\n4;-200,0\n5;N/A\n\n6;1,5\n;2\n";
    let mut log = open(text, &[Column::number("b")], &options).unwrap();
    let mut places = Vec::new();
    while let Some(row) = log.next_row().unwrap() {
        places.push((row.index, row.line));
    }
    assert_eq!((places, log.rows(), log.skipped()), (vec![(2, 4), (5, 8), (6, 9)], 3, 4));
    assert_eq!(read("x\n1\n\"\"\n2\n", &["x"]).unwrap().skipped, 1);
    assert_eq!(read_with("x,y\n1,2\n-2e2,3\n", &["x"], &options).unwrap().skipped, 1);
}

#[test]
fn one_column_may_have_decimal_commas() {
    assert_eq!(read("x\n1,5\n2,25\n3\n", &["x"]).unwrap().rows, [[1.5], [2.25], [3.0]]);
    let unclear = read("1,5\n2,25\n", &["1"]).unwrap();
    assert!(unclear.notes.contains("--separator semicolon"), "{}", unclear.notes);
}

#[test]
fn options_settle_what_the_file_cannot() {
    let header = Options { header: Some(true), ..Options::default() };
    assert_eq!(read_with("400,410\n1,2\n", &["410"], &header).unwrap().rows, [[2.0]]);
    let same = read_with("4,5\n\"4\",5\n4,5\n", &["5"], &header).unwrap();
    assert_eq!(same.rows, [[5.0], [5.0]], "a row that equals such a header is still a row");
    let skip = Options { skip_lines: Some(2), ..Options::default() };
    assert_eq!(read_with("9,9\n\"\n1,2\n", &["2"], &skip).unwrap().rows, [[2.0]]);
    let comma = Options { decimal_mark: Some(DecimalMark::Comma), ..Options::default() };
    assert_eq!(read_with("a\tb\n1,234\t1\n", &["a"], &comma).unwrap().rows, [[1.234]]);
    let skip_broken = Options { skip_broken: true, ..Options::default() };
    let read = read_with("a,b\n1,2\nboot\n3,x\n4,5,6\n7,8\n", &["a", "b"], &skip_broken).unwrap();
    assert_eq!((read.rows, read.skipped), (vec![vec![1.0, 2.0], vec![7.0, 8.0]], 3));
    assert!(read.notes.contains("3 lines are left out, from line 3"), "{}", read.notes);
}

#[test]
fn labels_are_read_as_they_stand() {
    for (text, column) in
        [("state\nok\n\"no, 2\"\n\nstate\n", "State"), ("ok\n\"no, 2\"\nstate", "1")]
    {
        let mut log = open(text, &[Column::text(column)], &Options::default()).unwrap();
        let labels = std::iter::from_fn(|| Some(log.next_row().unwrap()?.text(0).to_owned()));
        assert_eq!(labels.collect::<Vec<_>>(), ["ok", "no, 2", "state"]);
    }
}

#[test]
fn labels_that_may_be_meant_as_one_are_pointed_out() {
    let text =
        "n,s\n1,caf\u{e9}\n2,cafe\u{301}\n3,run\n4,RUN\n5,run.\n6,\u{ff52}un\n7,1\n8,1.0\n9,RUN\n";
    let mut log = open(text, &[Column::text("s")], &Options::default()).unwrap();
    let labels: Vec<_> =
        std::iter::from_fn(|| Some(log.next_row().unwrap()?.text(0).to_owned())).collect();
    assert_eq!(labels[..4], ["caf\u{e9}", "caf\u{e9}", "run", "RUN"]);
    assert_eq!(log.notes().len(), 4);
    assert_eq!(log.notes()[0], "log: \"RUN\" on line 5 and \"run\" count as two labels");
}

#[test]
fn words_for_yes_and_no_are_numbers_only_in_a_column_of_flags() {
    let text = "n,ok\n1,TRUE\n2,no\n3,1\n4,Off\n";
    let mut log = open(text, &[Column::flag("ok")], &Options::default()).unwrap();
    let flags = std::iter::from_fn(|| Some(log.next_row().unwrap()?.numbers()[0]));
    assert_eq!(flags.collect::<Vec<_>>(), [1.0, 0.0, 1.0, 0.0]);
    assert!(read(text, &["ok"]).is_err());
}

#[test]
fn an_f32_is_rounded_once() {
    // Each lies just off the midpoint of two `f32`s, by less than an `f64` can hold.
    for digits in
        ["1.00000005960464477539062500001", "16777218.9999999999999", "7.0064923216240854e-46"]
    {
        let mut log =
            open(format!("x\n0.5\n{digits}\n"), &[Column::number("x")], &Options::default())
                .unwrap();
        log.next_row().unwrap();
        let row = log.next_row().unwrap().unwrap();
        assert_eq!(row.number::<f32>(0), digits.parse::<f32>().unwrap());
        assert_ne!(row.number::<f32>(0), row.number::<f64>(0) as f32, "{digits}");
    }
}
