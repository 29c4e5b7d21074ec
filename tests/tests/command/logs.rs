//! State that goes from log to log, and logs that are still being written.

use std::fmt::Write as _;

use crate::support::{Desk, assert_all_close, cells, each, plane};

const FIT: &str = "regress log.csv --y y --x a,b";

#[test]
fn a_resumed_run_keeps_the_reader_s_flags_and_the_origin_of_time() {
    let desk = Desk::with(&[]);
    for (name, days) in [("a.csv", 1..7), ("b.csv", 7..13)] {
        let mut text = String::from("at,volts,amps\n01/03/2026,-999,1\n");
        text = text.replace("01/", &format!("{:02}/", days.start));
        for day in days {
            writeln!(text, "{day:02}/03/2026,{},1", 4.0 - 0.0864 * f64::from(day - 1)).unwrap();
        }
        desk.write(name, text);
    }
    let fit = "--y volts --x at --exact --missing -999 --time-format %d/%m/%Y";
    desk.refuses("regress a.csv --y volts --x at", "the day and the month could be swapped");
    let (_, notes) = desk.texts(&format!("regress a.csv {fit} --save a.snap"));
    assert!(notes.contains("at is in seconds from 2026-03-01T00:00:00"), "{notes}");
    let resumed = desk.json("regress b.csv --resume a.snap");
    assert_eq!((&resumed["rows"], &resumed["skipped"]), (&12.into(), &2.into()));
    assert_all_close(&each(&resumed, "mean"), &[4.0, -1e-6], 1e-9);
    let predicted = cells(&desk.texts("predict a.snap b.csv").0);
    assert_all_close(&[predicted[6][1]], &[4.0 - 0.0864 * 11.0], 1e-9);

    desk.json(&format!("regress b.csv {fit} --save b.snap"));
    desk.refuses("merge a.snap b.snap --save both", "--time-origin 2026-03-01T00:00:00");
    desk.json(&format!("regress b.csv {fit} --time-origin 2026-03-01T00:00:00 --save b.snap"));
    assert_all_close(
        &each(&desk.json("merge a.snap b.snap --save both"), "mean"),
        &[4.0, -1e-6],
        1e-9,
    );
}

#[test]
fn a_model_of_one_column_is_not_resumed_on_another() {
    let desk = Desk::with(&plane(60));
    for command in ["estimate", "changepoints"] {
        desk.json(&format!("{command} log.csv --column a --save s"));
        desk.refuses(&format!("{command} log.csv --column b --resume s"), "is of \"a\", not \"b\"");
        desk.json(&format!("{command} log.csv --column b --prior s"));
        desk.json(&format!("{command} log.csv --column 1 --resume s"));
    }
}

#[test]
fn a_merge_counts_no_state_twice_and_overwrites_none() {
    let (desk, rows) = (Desk::with(&[]), plane(90));
    for (unit, rows) in rows.chunks(30).enumerate() {
        desk.write_log("log.csv", rows);
        desk.json(&format!("{FIT} --save u{unit}"));
    }
    desk.write("copy", desk.read("u0"));
    desk.refuses("merge u0 u1 copy --save all", "u0 and copy hold the same state");
    desk.refuses("merge --save u0 u1 u2", "will not be overwritten");
    assert_eq!(desk.read("u0"), desk.read("copy"));
    desk.json("merge u0 u1 --save all");
    desk.refuses("merge all u1 u2 --save more", "all and u1 hold the same state");
    assert_eq!(desk.json("merge u0 u1 u2 --save all")["rows"], 90);

    desk.write("passes.csv", "failed\n0\n0\n0\n");
    for unit in ["p", "q"] {
        desk.json(&format!("estimate passes.csv --column failed --model bernoulli --save {unit}"));
    }
    assert!(desk.texts("merge p q --save all").1.contains("If one is a copy"));
}

#[test]
fn an_output_replaces_only_a_file_of_its_own_kind() {
    let desk = Desk::with(&plane(30));
    desk.write("other.csv", desk.read("log.csv"));
    for flag in ["--save", "--plot", "--predictions"] {
        desk.refuses(&format!("{FIT} {flag} other.csv"), "a file of another kind");
        for _ in 0..2 {
            desk.json(&format!("{FIT} {flag} out{flag}"));
        }
    }
    desk.refuses(&format!("{FIT} --plot out--save"), "a file of another kind");
    assert_eq!(desk.read("other.csv"), desk.read("log.csv"));
    desk.json("inspect out--save");
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_cannot_print_leaves_the_state_as_it_was() {
    let desk = Desk::with(&plane(30));
    desk.json(&format!("{FIT} --save s"));
    let before = desk.read("s");
    for run in ["regress log.csv --resume s --save s", "mixture log.csv --columns a --save s"] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let output = desk.command(run).stdout(full).output().unwrap();
        assert_eq!((output.status.code(), &desk.read("s")), (Some(2), &before));
    }
}

#[test]
#[cfg(unix)]
fn a_live_log_tells_its_changes_holds_its_state_and_is_finished_by_a_signal() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::{Command, Stdio};

    let desk = Desk::with(&plane(30));
    let mut text = String::from("booting\n");
    for (row, [_, noise, _]) in plane(120).iter().enumerate() {
        writeln!(text, "b={:.3}", noise + if row < 80 { 0.0 } else { 30.0 }).unwrap();
    }
    for (signal, flags) in [("INT", ""), ("TERM", "--exact")] {
        desk.json("changepoints log.csv --column b --save s");
        let mut command =
            desk.command(&format!("changepoints - --column b {flags} --save s --json"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut port = child.stdin.take().unwrap();
        write!(port, "{text}b=3").unwrap();
        let mut told = BufReader::new(child.stderr.take().unwrap()).lines();
        let change = told.next().unwrap().unwrap();
        assert!(change.starts_with("change: at row 81,"), "{change}");
        desk.refuses("changepoints log.csv --resume s --save s", "another run is writing it");

        let kill = format!("kill -s {signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let output = child.wait_with_output().unwrap();
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(output.status.success() && report["rows"] == 120, "{report}");
        assert_eq!(desk.json("inspect s")["rows"], 120);
    }
}

#[test]
fn a_resumed_run_tells_of_rows_that_it_has_learned_already() {
    let rows = plane(300);
    let desk = Desk::with(&rows[..200]);
    desk.write_log("grown.csv", &rows);
    desk.write_log("later.csv", &rows[200..]);
    desk.json(&format!("{FIT} --save s"));
    let warnings = |log| desk.texts(&format!("regress {log} --resume s")).1;
    assert!(warnings("grown.csv").contains("the rows up to line 201 already"));
    assert_eq!(warnings("later.csv"), "");

    desk.write("wave.csv", format!("v\n{}", "1\n2\n4\n".repeat(50)));
    desk.json("estimate wave.csv --column v --save wave");
    assert!(!desk.texts("estimate wave.csv --resume wave").1.contains("already"));
}
