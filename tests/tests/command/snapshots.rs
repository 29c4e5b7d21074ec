//! `--save`, `--resume`, `--prior`, `inspect` and `merge`, on regressions.

use microbayes::regression::{Noise, Prior, Regression, RobustRegression};
use microbayes::snapshot::FromSnapshot;
use microbayes_tests::assert_relative;
use microbayes_tests::snapshot_suite::saved;

use crate::support::{Desk, assert_all_close, each, number, plane, without};

const MODEL: &str = "--y y --x a,b";

/// `log.csv`, and the same rows as `first.csv` and `second.csv`.
fn halves(rows: &[[f64; 3]]) -> Desk {
    let desk = Desk::with(rows);
    desk.write_log("first.csv", &rows[..250]);
    desk.write_log("second.csv", &rows[250..]);
    desk
}

#[test]
fn a_resumed_run_ends_as_an_unbroken_one_does() {
    let mut rows = plane(500);
    // The break falls amid a run of refusals.
    rows[247..].iter_mut().for_each(|row| row[2] += 9.0);
    let desk = halves(&rows);
    for flags in ["", "--forget 0.98 --gate 5 --degree 2", "--prior-sd 9 --precision f32"] {
        let whole = desk.json(&format!("regress log.csv {MODEL} {flags} --save whole.snap"));
        let whole = if flags.contains("f32") { without(whole, "from_f64") } else { whole };
        assert_eq!(desk.json("inspect whole.snap"), whole);
        for repeated in [String::new(), format!("{MODEL} {}", flags.replace("--prior-sd 9", ""))] {
            desk.json(&format!("regress first.csv {MODEL} {flags} --save part.snap"));
            let resume =
                format!("regress second.csv --resume part.snap --save part.snap {repeated}");
            assert_eq!(desk.json(&resume), whole);
            assert_eq!(desk.read("part.snap"), desk.read("whole.snap"));
        }
    }
}

#[test]
fn flags_cannot_change_what_a_snapshot_means() {
    let desk = halves(&plane(300));
    desk.json(&format!("regress first.csv {MODEL} --forget 0.98 --save unit.snap"));
    for (flags, expected) in [
        ("--forget 0.9", "saved under another --forget"),
        ("--noise-sd 1", "saved under another --noise-sd"),
        ("--precision f32", "resume it in f64"),
        ("--degree 2", "features are y on intercept, a, b"),
        ("--x b,a", "is of y on intercept, a, b, not y on intercept, b, a"),
    ] {
        desk.refuses(&format!("regress second.csv --resume unit.snap {flags}"), expected);
    }
}

#[test]
fn merged_halves_and_a_half_as_the_prior_both_give_the_whole() {
    let desk = halves(&plane(400));
    for prior in ["", "--prior-sd 4 --noise-sd 0.2"] {
        let whole = desk.json(&format!("regress log.csv {MODEL} {prior}"));
        let first = desk.json(&format!("regress first.csv {MODEL} {prior} --save first.snap"));
        desk.json(&format!("regress second.csv {MODEL} {prior} --save second.snap"));
        let merged = desk.json("merge first.snap second.snap --save fleet.snap");
        let after = desk.json("regress second.csv --prior first.snap");
        assert_eq!((&merged["rows"], &after["rows"]), (&400.into(), &150.into()));
        assert_eq!(desk.json("inspect fleet.snap"), merged);
        for (report, field) in [&merged, &after].into_iter().flat_map(|r| [(r, "mean"), (r, "sd")])
        {
            assert_all_close(&each(report, field), &each(&whole, field), 1e-10);
        }
        if prior.is_empty() {
            assert!(whole["ln_evidence"].is_null() && merged["ln_evidence"].is_null());
        } else {
            let ln_evidence = number(&whole["ln_evidence"]);
            assert_relative(number(&merged["ln_evidence"]), ln_evidence, 1e-10);
            let chained = number(&first["ln_evidence"]) + number(&after["ln_evidence"]);
            assert_relative(chained, ln_evidence, 1e-10);
        }
        let single = desk.json("regress second.csv --prior first.snap --precision f32");
        assert_all_close(&each(&single, "mean"), &each(&whole, "mean"), 1e-5);
    }
}

#[test]
fn what_cannot_be_merged_is_refused_and_nothing_is_written() {
    let desk = Desk::with(&plane(60));
    desk.json(&format!("regress log.csv {MODEL} --save flat.snap"));
    for (flags, expected) in [
        ("--x a,b --forget 0.9", "an estimator that forgets"),
        ("--x a,b --prior-sd 3", "different priors"),
        ("--x a,b --precision f32", "holds a regression (f32, size 3), but flat.snap holds"),
        ("--x a --degree 2", "is of y on intercept, a, a^2"),
    ] {
        desk.json(&format!("regress log.csv --y y {flags} --save other.snap"));
        desk.refuses("merge flat.snap other.snap --save out.snap", expected);
    }
    desk.refuses("merge flat.snap ./flat.snap --save out.snap", "given twice");
    desk.refuses("merge flat.snap other.snap --save flat.snap", "is an input");
    assert!(!desk.path("out.snap").exists());
}

#[test]
fn snapshots_pass_between_firmware_and_the_command() {
    let rows = plane(300);
    let desk = halves(&rows);
    let mut device = Regression::<f64, 3>::new(Prior::flat(Noise::Unknown)).unwrap();
    let teach = |device: &mut Regression<f64, 3>, rows: &[[f64; 3]]| {
        for &[a, b, y] in rows {
            device.observe(&[1.0, a, b], y).unwrap();
        }
    };
    desk.write("new.bin", saved(&device));
    assert!(desk.json("inspect new.bin")["coefficients"][0]["mean"].is_null());

    teach(&mut device, &rows[..250]);
    desk.write("flash.bin", [saved(&device), vec![0xff; 4096]].concat());
    assert_eq!(each(&desk.json("inspect flash.bin"), "mean"), device.map().unwrap().as_slice());
    desk.refuses("regress second.csv --resume flash.bin", "give --y and --x");
    desk.refuses("regress second.csv --resume flash.bin --y y --x a", "has 3 features");

    desk.json(&format!("regress second.csv {MODEL} --resume flash.bin --save back.snap"));
    teach(&mut device, &rows[250..]);
    let back = Regression::<f64, 3>::from_snapshot(&desk.read("back.snap")).unwrap();
    assert_eq!(saved(&back), saved(&device));
}

#[test]
fn firmware_in_either_form_restores_what_the_command_saves() {
    let mut rows = plane(300);
    rows[100][2] = 65_535.0;
    let desk = halves(&rows);
    let mut device =
        RobustRegression::<f64, 3>::new(Regression::new(Prior::flat(Noise::Unknown)).unwrap());
    let mut teach = |rows: &[[f64; 3]]| {
        for &[a, b, y] in rows {
            _ = device.observe(&[1.0, a, b], y);
        }
        device
    };
    desk.write("flash.bin", saved(&teach(&rows[..250])));
    let report =
        desk.json(&format!("regress second.csv {MODEL} --resume flash.bin --save back.snap"));
    assert_eq!((&report["rows"], &report["refused"]), (&299.into(), &1.into()));
    let (device, file) = (teach(&rows[250..]), desk.read("back.snap"));
    assert_eq!(RobustRegression::<f64, 3>::from_snapshot(&file).unwrap(), device);
    assert_eq!(Regression::<f64, 3>::from_snapshot(&file).unwrap().map(), device.map());
}

#[test]
fn a_damaged_file_is_refused_with_the_cause() {
    let desk = Desk::with(&plane(60));
    desk.json(&format!("regress log.csv {MODEL} --save unit.snap"));
    let sound = desk.read("unit.snap");
    let flipped = |at: usize| [&sound[..at], &[sound[at] ^ 1], &sound[at + 1..]].concat();
    let notes = sound.windows(4).rposition(|window| window == b"uBay").unwrap();
    for (bytes, expected) in [
        (sound[..40].to_vec(), "bad.snap: the snapshot is cut short"),
        (sound[..sound.len() - 1].to_vec(), "cut short"),
        (flipped(40), "CRC does not match"),
        (flipped(sound.len() - 40), "CRC does not match"),
        (flipped(notes + 1), "damaged"),
        (vec![0xff; 256], "blank"),
        (desk.read("log.csv"), "not a microbayes snapshot"),
    ] {
        desk.write("bad.snap", bytes);
        desk.refuses("inspect bad.snap", expected);
    }
}
