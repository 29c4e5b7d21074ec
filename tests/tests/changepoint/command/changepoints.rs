use std::collections::BTreeSet;

use microbayes::changepoint::{Detector, level_prior};
use microbayes_tests::assert_relative;
use microbayes_tests::snapshot_suite::saved;
use serde_json::{Value, json};

use super::support::{number, without};
use super::{desk_with, log_of};
use crate::{assert_near, f1_score, filtered, nile, noisy, starts, well_log};

/// Scales and offsets that `f32` can hold too.
const UNITS: [(f64, f64); 4] = [(1.0, 0.0), (1e-12, 0.0), (-3e9, 0.0), (0.01, 1e4)];

fn rows(report: &Value) -> Vec<u64> {
    serde_json::from_value(report["changepoints"].clone()).unwrap()
}

/// What the defaults find, which must not depend on the unit or the float.
fn in_any_unit(readings: &[f64]) -> Vec<u64> {
    let mut answers = BTreeSet::new();
    for (scale, offset) in UNITS {
        let desk = desk_with(&readings.iter().map(|x| scale * x + offset).collect::<Vec<_>>(), 0);
        for precision in ["f64", "f32"] {
            let command = format!("changepoints log.csv --column x --precision {precision}");
            answers.insert(rows(&desk.json(&command)));
        }
    }
    assert_eq!(answers.len(), 1, "{answers:?}");
    answers.pop_first().unwrap()
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn the_nile_changes_once() {
    assert_near(&in_any_unit(&nile()), &[28], 2);
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn the_well_log_agrees_with_its_annotators() {
    let f1 = f1_score("well_log", &in_any_unit(&well_log()));
    println!("F1 {f1:.3}");
    assert!(f1 >= 0.865, "{f1}");
}

fn two_steps() -> Vec<f64> {
    noisy(20, 6000, |index| match index {
        ..1500 => 0.0,
        1500..5500 => 9.0,
        _ => -4.0,
    })
}

#[test]
fn rows_are_the_logs_own_however_many_are_skipped() {
    let readings = two_steps();
    let cell = |(row, x): (usize, &f64)| if row % 3 == 1 { String::new() } else { x.to_string() };
    let cells: Vec<String> = readings.iter().enumerate().map(cell).collect();
    let report = desk_with(&cells, 0).json("changepoints log.csv --column x");
    assert_eq!((rows(&report), &report["skipped"]), (vec![1500, 5501], &json!(2000)));
    let second: Vec<f64> = cells[1500..5501].iter().filter_map(|cell| cell.parse().ok()).collect();
    assert_relative(
        number(&report["means"][1]),
        second.iter().sum::<f64>() / second.len() as f64,
        1e-12,
    );
}

#[test]
fn a_run_resumed_amid_a_change_ends_as_an_unbroken_one() {
    let desk = desk_with(&two_steps(), 1502);
    for flags in ["--forget 0.999", ""] {
        let flags = format!("--column x --precision f32 --hypotheses 9 {flags}");
        let whole = desk.json(&format!("changepoints log.csv {flags} --save whole"));
        let whole = without(whole, "from_f64");
        let first = desk.json(&format!("changepoints a.csv {flags} --save part"));
        assert_eq!((rows(&first), &first["suspected"]["row"]), (vec![], &json!(1500)));
        assert_eq!(desk.json("changepoints b.csv --resume part --save part"), whole);
        assert_eq!(desk.read("part"), desk.read("whole"));
        assert_eq!(desk.json("inspect whole"), whole);
    }
    desk.refuses("changepoints b.csv --resume part --exact", "take no --exact");
    desk.refuses("changepoints b.csv --resume part --delay 9", "not made with this --delay");
    desk.refuses("estimate b.csv --resume part", "change point detector");
    desk.refuses("merge part whole --save both", "cannot be merged");
}

#[test]
fn a_devices_detector_opens_and_carries_on_with_the_same_bits() {
    let readings: Vec<f32> = two_steps().iter().map(|&x| x as f32).collect();
    let desk = desk_with(&readings, 2000);
    let mut device = Detector::<_, 8>::new(level_prior(0.0_f32, 1.0)).unwrap();
    starts(&mut device, readings[..2000].iter().copied());
    desk.write("device", saved(&device));
    assert_eq!(desk.json("inspect device")["run_length"], 500);

    let report = desk.json("changepoints b.csv --column x --resume device --save host");
    assert_eq!(rows(&report), starts(&mut device, readings[2000..].iter().copied()));
    assert!(desk.read("host").starts_with(&saved(&device)));
}

#[test]
fn a_prior_is_the_segment_that_the_log_starts_in() {
    let desk = desk_with(&two_steps()[..1600], 1500);
    desk.json("estimate a.csv --column x --save model");
    desk.json("changepoints a.csv --column x --save detector");
    assert!(rows(&desk.json("changepoints b.csv --column x")).is_empty());
    for prior in ["model", "detector", "detector --precision f32"] {
        assert_eq!(rows(&desk.json(&format!("changepoints b.csv --prior {prior}"))), [0]);
        assert!(rows(&desk.json(&format!("changepoints a.csv --prior {prior}"))).is_empty());
    }
}

#[test]
fn logs_without_noise_get_the_plain_answer() {
    let step = |at: usize| (0..at + 100).map(|row| u8::from(row >= at)).collect::<Vec<_>>();
    for (readings, expected) in
        [(step(50), &[50][..]), (step(3000), &[3000]), (step(0), &[]), (vec![7], &[])]
    {
        assert_eq!(
            rows(&desk_with(&readings, 0).json("changepoints log.csv --column x")),
            expected
        );
    }
    let outcomes =
        desk_with(&step(200), 0).json("changepoints log.csv --column x --model bernoulli");
    assert_eq!(rows(&outcomes), [200]);
}

#[test]
fn a_level_far_outside_the_prior_hides_no_change() {
    let level = |index| if index < 1200 { 0.0 } else { 1e5 + 5.0 * f64::from(index >= 1500) };
    let desk = desk_with(&noisy(21, 1800, level), 0);
    for flags in ["", "--exact", "--noise-sd 1"] {
        let report = desk.json(&format!("changepoints log.csv --column x {flags}"));
        assert_near(&rows(&report), &[1200, 1500], 1);
    }
}

#[test]
fn only_the_exact_model_takes_filtered_coarse_or_sloping_readings_for_changes() {
    let coarse = noisy(2, 5000, |_| 100.5).iter().map(|x| (0.2 * x).round()).collect();
    let slope = noisy(3, 600, |row| 0.05 * row.saturating_sub(300) as f64);
    for (readings, changes) in
        [(filtered(&noisy(1, 2000, |_| 0.0), 0.9), 0), (coarse, 0), (slope, 1)]
    {
        let desk = desk_with(&readings, 0);
        assert_eq!(rows(&desk.json("changepoints log.csv --column x")).len(), changes);
        assert!(rows(&desk.json("changepoints log.csv --column x --exact")).len() > 3);
    }
}

#[test]
fn glitches_are_no_part_of_a_segments_mean() {
    let levels = [12.1, 12.4, 12.2];
    let noise = noisy(4, 90, |row| 100.0 * levels[row / 30]);
    let mut readings: Vec<f64> = noise.iter().map(|x| 0.01 * x).collect();
    (readings[0], readings[45], readings[46], readings[89]) = (1500.0, 65_535.0, 65_535.0, -1e18);
    let desk = desk_with(&readings, 0);
    let report = desk.json("changepoints log.csv --column x");
    assert_eq!(rows(&report), [30, 60]);
    for (segment, level) in levels.into_iter().enumerate() {
        assert!((number(&report["means"][segment]) - level).abs() < 4.0 * 0.01 / 28_f64.sqrt());
    }
    let table = desk.texts("changepoints log.csv --column x --exact").0;
    assert!(table.contains(" 12.10") || table.contains(" 12.09"), "{table}");
    let report = desk_with(&readings[30..60], 0)
        .json("changepoints log.csv --column x --exact --glitch-every 100");
    assert!((number(&report["means"][0]) - 12.4).abs() < 0.01, "{report}");
}

#[test]
fn clumped_counts_are_allowed_for() {
    let counts: Vec<_> =
        noisy(5, 2000, |_| 0.0).iter().map(|x| (50.0 * (0.7 * x).exp()).round()).collect();
    let desk = desk_with(&counts, 0);
    let report = desk.json("changepoints log.csv --column x --model poisson");
    let exact = desk.json("changepoints log.csv --column x --model poisson --exact");
    // A lognormal's tail is longer than the dispersion allows for, so a rare alarm is left.
    assert!(100 * rows(&report).len() < rows(&exact).len(), "{report}");
    assert!(
        number(&report["dispersion"]) > 20.0 && number(&report["one_step"]["coverage95"]) > 0.9
    );
}

#[test]
fn a_change_of_gain_is_found_in_a_regression() {
    let (inputs, noise) = (noisy(6, 1500, |_| 20.0), filtered(&noisy(7, 1500, |_| 0.0), 0.8));
    let line = |row: usize| {
        let (x, gain) = (inputs[row], if row < 1000 { 30.0 } else { 36.0 });
        let y = if row == 400 { 65_535.0 } else { gain * (x - 20.0) + noise[row] };
        format!("{x},{y}\n")
    };
    let desk = desk_with(&[0], 0);
    for (name, rows) in [("log.csv", 0..1500), ("a.csv", 0..1002), ("b.csv", 1002..1500)] {
        desk.write(name, "x,y\n".to_owned() + &rows.map(line).collect::<String>());
    }
    assert!(rows(&desk.json("changepoints log.csv --column y")).is_empty());
    assert!(rows(&desk.json("changepoints log.csv --column y --x x --exact")).len() > 3);
    let glitch_first = "x,y\n20,65535\n".to_owned() + &(0..1500).map(line).collect::<String>();
    desk.write("first.csv", glitch_first);
    assert_near(&rows(&desk.json("changepoints first.csv --column y --x x")), &[1, 1001], 5);
    for precision in ["f32", "f64"] {
        let flags = format!("--column y --x x --precision {precision}");
        let whole = desk.json(&format!("changepoints log.csv {flags}"));
        let whole = if precision == "f32" { without(whole, "from_f64") } else { whole };
        assert_near(&rows(&whole), &[1000], 5);
        let gain = &whole["parameters"][1];
        assert!((number(&gain["mean"]) - 36.0).abs() < 3.0 * number(&gain["sd"]), "{gain}");
        desk.json(&format!("changepoints a.csv {flags} --save part"));
        assert_eq!(desk.json("changepoints b.csv --resume part --save part"), whole);
        assert_eq!(desk.json("inspect part"), whole);
    }
}

#[test]
fn the_files_show_the_changes_and_keep_a_users_text_as_text() {
    let desk = desk_with(&two_steps(), 0);
    desk.write("log.csv", log_of(two_steps()).replacen("t,x", "t,<x>", 1));
    desk.json("changepoints log.csv --column 2 --exact --plot plot.svg --predictions rows.csv");
    let plot = desk.read_text("plot.svg");
    assert!(plot.contains("&lt;x&gt;") && !plot.contains("<x>") && plot.len() < 300_000);

    let text = desk.read_text("rows.csv");
    let numbers = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    let table: Vec<Vec<f64>> = text.lines().skip(1).map(numbers).collect();
    let inside = table.iter().filter(|row| (row[5]..=row[6]).contains(&row[2])).count();
    // Four standard errors of a share of 0.95 in 6,000 rows.
    assert!((inside as f64 / 6000.0 - 0.95).abs() < 0.0113, "{inside}");
    assert!(table[1502][7] == 3.0 && table[1502][8] > 0.99);
    desk.refuses("changepoints log.csv --column 2 --plot log.csv", "log.csv");
}
