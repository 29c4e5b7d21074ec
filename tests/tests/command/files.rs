//! The files that the commands write.

use std::fs::{self, File};

use crate::support::{Desk, plane, texts};

const FIT: &str = "regress log.csv --y y --x a,b";

#[test]
fn no_output_overwrites_an_input_under_any_name() {
    let desk = Desk::with(&plane(30));
    let log = desk.read("log.csv");
    fs::hard_link(desk.path("log.csv"), desk.path("linked.csv")).unwrap();
    for flag in ["--save", "--plot", "--predictions"] {
        for name in ["log.csv", "./log.csv", "linked.csv"] {
            desk.refuses(&format!("{FIT} {flag} {name}"), "is an input");
        }
    }
    let mut piped = desk.command("regress - --y y --x a --predictions log.csv");
    let output = piped.stdin(File::open(desk.path("log.csv")).unwrap()).output().unwrap();
    assert!(texts(output, 2).1.contains("is an input"));
    assert_eq!(desk.read("log.csv"), log);

    let mut redirected = desk.command(&format!("{FIT} --predictions both"));
    let output = redirected.stdout(File::create(desk.path("both")).unwrap()).output().unwrap();
    assert!(texts(output, 2).1.contains("where standard output goes"));

    desk.json(&format!("{FIT} --save unit.snap"));
    desk.refuses("regress log.csv --prior unit.snap --save unit.snap", "is an input");
    desk.refuses("regress log.csv --resume unit.snap --plot unit.snap", "is an input");
    desk.refuses(&format!("{FIT} --save out --plot ./out"), "named for two outputs");
    desk.refuses(&format!("{FIT} --save nowhere/out"), "cannot write nowhere/out");
}

#[test]
fn a_run_that_fails_leaves_the_old_files_and_no_others() {
    let desk = Desk::with(&plane(3000));
    desk.write("log.csv", desk.read_text("log.csv") + "1,2,three\n");
    desk.write("old", "uBay, as it was");
    for flag in ["--save", "--plot", "--predictions"] {
        desk.refuses(&format!("{FIT} {flag} old"), "log.csv, line 3002, column 3 (\"y\")");
    }
    assert_eq!(desk.read_text("old"), "uBay, as it was");
    assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 2);
}

#[test]
#[cfg(unix)]
fn a_file_is_replaced_in_one_step_through_a_link_and_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let desk = Desk::with(&plane(30));
    desk.write("real.snap", "uBay, old");
    fs::set_permissions(desk.path("real.snap"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.snap", desk.path("link.snap")).unwrap();
    let reader = File::open(desk.path("real.snap")).unwrap();
    desk.json(&format!("{FIT} --save link.snap"));
    assert_eq!(std::io::read_to_string(reader).unwrap(), "uBay, old");
    assert!(desk.path("link.snap").is_symlink() && desk.read("real.snap").starts_with(b"uBay"));
    assert_eq!(fs::metadata(desk.path("real.snap")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_column_name_stays_text_in_a_plot_and_at_a_terminal() {
    let desk = Desk::with(&plane(30));
    let header = "\u{1b}[2J\u{7},b,<script>&]]>";
    desk.write("log.csv", desk.read_text("log.csv").replace("a,b,y", header));
    let (text, _) = desk.texts("regress log.csv --y 3 --x 1,2 --plot out.svg");
    let plot = desk.read_text("out.svg");
    assert!(plot.contains("&lt;script&gt;&amp;]]&gt;") && !plot.contains("<script"));
    assert!(!(text + &plot).contains(['\u{1b}', '\u{7}']));
}

#[test]
fn the_plot_of_a_long_log_is_small_and_keeps_a_lone_spike() {
    let mut rows = plane(50_000);
    rows[31_234][2] = 9000.0;
    let desk = Desk::with(&rows);
    desk.json(&format!("{FIT} --plot out.svg"));
    let plot = desk.read_text("out.svg");
    assert!(plot.contains("refused") && !plot.contains("\n8000\n"));
    desk.json(&format!("{FIT} --exact --plot out.svg"));
    let plot = desk.read_text("out.svg");
    assert!(plot.len() < 300_000, "{} bytes", plot.len());
    for text in ["Forecasts, one step ahead", "Calibration", "Coefficient: b", "\n8000\n"] {
        assert!(plot.contains(text), "{text}");
    }
}

#[test]
fn values_of_any_size_can_be_plotted() {
    for (scale, offset) in [(1e-100, 0.0), (1e100, 0.0), (1e-3, 1e12), (0.0, 7.0), (0.0, 0.0)] {
        let rows: Vec<_> = plane(30).iter().map(|&[a, b, y]| [a, b, offset + scale * y]).collect();
        let desk = Desk::with(&rows);
        desk.json(&format!("{FIT} --plot out.svg"));
        assert!(!desk.read_text("out.svg").contains("NaN"));
    }
}
