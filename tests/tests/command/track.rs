//! `track`, `regress --drift` and `--forget auto`.

use std::fmt::Write;

use microbayes::Pcg32;
use microbayes_math::variate;
use microbayes_tests::{assert_relative, reference_text};
use serde_json::Value;

use crate::support::{Desk, number};

const CO2: &str = include_str!("../../../harness/scenarios/data/co2.csv");

/// The drifts and the noise of `rows`.
const TRUTH: [f64; 3] = [0.05, 0.02, 0.3];

/// Times with uneven steps, a feature, a level that wanders, and that level plus a gain that does.
fn rows(count: usize) -> Vec<[f64; 4]> {
    let (mut rng, [mut time, mut level, mut gain]) = (Pcg32::new(5, 1), [0.0, 20.0, 2.0]);
    let row = |_| {
        let [a, b, x, noise] = [(); 4].map(|()| variate::normal::<f64, _>(&mut rng));
        let step = 0.2 + 1.6 * variate::uniform::<f64, _>(&mut rng);
        (time, level, gain) =
            (time + step, level + TRUTH[0] * step.sqrt() * a, gain + TRUTH[1] * step.sqrt() * b);
        [time, x, level + TRUTH[2] * noise, level + gain * x + TRUTH[2] * noise]
    };
    (0..count).map(row).collect()
}

fn text(rows: &[[f64; 4]]) -> String {
    rows.iter().fold("t,x,v,y\n".to_owned(), |mut text, [t, x, v, y]| {
        writeln!(text, "{t},{x},{v},{y}").unwrap();
        text
    })
}

fn desk(rows: &[[f64; 4]]) -> Desk {
    let desk = Desk::with(&[]);
    desk.write("moving.csv", text(rows));
    desk
}

#[track_caller]
fn assert_forecasts(report: &Value, most: f64) {
    let one_step = &report["one_step"];
    println!("{one_step}");
    assert!(number(&one_step["rmse_all"]) <= most);
    assert!((0.935..=0.965).contains(&number(&one_step["coverage95"])));
}

#[test]
fn co2_is_forecast_by_a_trend_and_two_harmonics() {
    let desk = desk(&[]);
    desk.write("co2.csv", CO2);
    let track = "track co2.csv --column ppm --trend --period 52.1786 --harmonics 2";
    for flags in ["--exact", "--time week", "--precision f32"] {
        let report = desk.json(&format!("{track} {flags}"));
        assert_forecasts(&report, 0.38);
        assert_eq!(report["states"][0]["name"], "level");
    }
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn public_logs_give_the_published_answers() {
    let desk = desk(&[]);
    desk.write("nile.csv", reference_text("sensors/classic/nile.csv"));
    desk.write("air.csv", reference_text("sensors/air_quality/AirQualityUCI.csv"));
    for form in ["", "--exact"] {
        let nile = desk.json(&format!("track nile.csv --column 2 {form}"));
        assert_relative(number(&nile["noise_sd"]).powi(2), 15_099.0, 0.005);
        assert_relative(number(&nile["drift"][0]["sd"]).powi(2), 1469.1, 0.005);
        let air = "regress air.csv --y CO(GT) --x PT08.S1(CO),PT08.S2(NMHC),T,RH --missing -200";
        assert_forecasts(&desk.json(&format!("{air} --drift auto {form}")), 0.345);
    }
}

#[test]
fn the_drifts_are_found_in_any_unit_and_at_any_offset() {
    let (rows, regress) = (rows(3000), "regress moving.csv --y y --x x --time t --drift auto");
    let report = desk(&rows).json(regress);
    let found = |report: &Value| {
        [&report["drift"][0]["sd"], &report["drift"][1]["sd"], &report["noise_sd"]].map(number)
    };
    // About 250 and 100 of the drifts' steps are pinned down, so their sds are good to 7% and 11%.
    for (found, truth) in found(&report).into_iter().zip(TRUTH) {
        assert_relative(found, truth, 0.33);
    }
    let moved =
        rows.iter().map(|&[t, x, v, y]| [1.7e9 + 100.0 * t, 1e-3 * x + 5.0, v, 1e4 * y - 1e7]);
    let other = desk(&moved.collect::<Vec<_>>()).json(regress);
    for ((ours, theirs), factor) in
        found(&report).into_iter().zip(found(&other)).zip([1e3, 1e6, 1e4])
    {
        assert_relative(theirs, factor * ours, 1e-3);
    }
    assert_relative(
        number(&other["one_step"]["rmse"]),
        1e4 * number(&report["one_step"]["rmse"]),
        1e-5,
    );
}

#[test]
fn with_no_drift_the_coefficients_are_those_of_regress() {
    let (desk, regress) =
        (desk(&rows(200)), "regress moving.csv --y y --x x,t --noise-sd 0.3 --exact");
    let [still, plain] = [" --drift 0,0,0", ""].map(|flag| desk.json(&format!("{regress}{flag}")));
    for (index, field) in (0..3).flat_map(|index| [(index, "mean"), (index, "sd")]) {
        let [ours, theirs] =
            [&still, &plain].map(|report| number(&report["coefficients"][index][field]));
        assert_relative(ours, theirs, 1e-9);
    }
}

#[test]
fn glitches_are_named_and_do_not_pass_for_noise() {
    let mut rows = rows(2000);
    let track = "track moving.csv --column v --time t";
    let clean = desk(&rows).json(track);
    (500..540).chain([1200]).for_each(|row| rows[row][2] = 65_535.0);
    let report = desk(&rows).json(track);
    assert_eq!((&clean["refused"], &report["refused"]), (&0.into(), &41.into()));
    assert_eq!(report["refused_lines"][40], 1202);
    assert_relative(number(&report["noise_sd"]), number(&clean["noise_sd"]), 0.02);
    assert_relative(number(&report["drift"][0]["sd"]), number(&clean["drift"][0]["sd"]), 0.1);
}

#[test]
fn the_smoother_fills_gaps_and_ends_on_the_filter() {
    let mut rows = rows(300);
    rows[100..110].iter_mut().for_each(|row| row[2] = f64::NAN);
    let desk = desk(&rows);
    let report = desk.json("track moving.csv --column v --smooth states.csv --plot states.svg");
    let text = desk.read_text("states.csv");
    assert!(
        text.starts_with("row,level,level_sd\n")
            && desk.read_text("states.svg").contains("State: level")
    );
    let cells = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    let states: Vec<Vec<f64>> = text.lines().skip(1).map(cells).collect();
    assert!(states.iter().map(|row| row[0]).eq((0..300).map(f64::from)));
    assert_relative(states[299][1], number(&report["states"][0]["mean"]), 1e-12);
    assert_relative(states[299][2], number(&report["states"][0]["sd"]), 1e-12);
    // A random walk is bridged by a straight line.
    assert_relative(states[104][1], f64::midpoint(states[100][1], states[108][1]), 1e-12);
    assert!(states[104][2] > states[200][2] && states[200][2] < states[299][2]);
}

#[test]
fn a_resumed_run_ends_as_an_unbroken_one() {
    let mut rows = rows(400);
    rows[198..202].iter_mut().for_each(|row| row[2..].fill(f64::NAN));
    let desk = desk(&rows);
    desk.write("first.csv", text(&rows[..200]));
    desk.write("second.csv", text(&rows[200..]));
    for (command, model) in [
        ("track", "--column v --trend --drift 0.05,0.001"),
        ("track", "--column v --time t --drift 0.05 --exact --precision f32"),
        ("regress", "--y y --x x --no-intercept --time t --drift 0.02"),
    ] {
        let whole =
            desk.json(&format!("{command} moving.csv {model} --noise-sd 0.3 --save whole.snap"));
        desk.json(&format!("{command} first.csv {model} --noise-sd 0.3 --save half.snap"));
        let resumed = desk.json(&format!("{command} second.csv --resume half.snap"));
        let inspected = desk.json("inspect whole.snap");
        for field in ["rows", "states", "coefficients", "ln_likelihood", "one_step"] {
            assert_eq!(
                (&resumed[field], &inspected[field]),
                (&whole[field], &whole[field]),
                "{model}"
            );
        }
        desk.refuses(
            &format!("{command} second.csv --resume half.snap --noise-sd 1"),
            "--noise-sd",
        );
    }
}

#[test]
fn what_does_not_fit_is_named() {
    let mut rows = rows(100);
    rows.swap(50, 51);
    let desk = desk(&rows);
    desk.write("still.csv", "v\n".to_owned() + &"7\n".repeat(50));
    for (arguments, message) in [
        ("track moving.csv --column v --time t", "line 53: the time runs backward"),
        ("track moving.csv --column v --period 2", "\"cycle1_ahead\" is not identified"),
        (
            "track moving.csv --column v --period 99 --harmonics 16",
            "33 states, and the limit is 32",
        ),
        ("track moving.csv --column v --trend --drift 1", "an sd for each of level, rate"),
        ("track moving.csv --column v --forget 0.9", "takes no --forget"),
        ("track still.csv --column v", "the same value in every row"),
        ("regress moving.csv --y y --x x,x --drift auto", "\"x\" is not identified"),
        ("regress moving.csv --y y --x x --smooth states.csv", "--drift"),
    ] {
        desk.refuses(arguments, message);
    }
    assert_eq!(desk.json("track moving.csv --column v --time t --skip-broken")["skipped"], 1);
}

#[test]
fn forget_auto_beats_its_neighbours_and_remembers_what_stands_still() {
    let (desk, regress) = (desk(&rows(2000)), "regress moving.csv --y y --x x");
    let report = desk.json(&format!("{regress} --forget auto"));
    let score = |forget: f64| {
        number(&desk.json(&format!("{regress} --forget {forget}"))["one_step"]["ln_score"])
    };
    let (forget, best) = (number(&report["forget"]), number(&report["one_step"]["ln_score"]));
    assert_eq!(score(forget), best);
    assert!([0.5, 2.0].iter().all(|factor| score(1.0 - factor * (1.0 - forget)) < best));
    assert_eq!(desk.json("estimate moving.csv --column x --forget auto")["forget"], 1.0);
}

#[test]
fn a_walk_with_no_noise_is_gated_alike_in_both_floats() {
    let mut walk = rows(500);
    let mut level = 1000.0;
    for (index, row) in walk.iter_mut().enumerate() {
        // Smooth steps leave no room for noise.
        level += row[1] + (index as f64 / 3.0).sin();
        row[2] = if index == 300 { level + 50.0 } else { level };
    }
    let desk = desk(&walk);
    for precision in ["f64", "f32"] {
        let report = desk.json(&format!("track moving.csv --column v --precision {precision}"));
        assert_eq!(report["refused_lines"], serde_json::json!([302]));
        assert_relative(
            number(&report["noise_sd"]),
            number(&report["drift"][0]["sd"]) / 32.0,
            1e-3,
        );
    }
}

/// A level that wanders by 0.05 a row, and its reading through noise of sd 1 with this time constant.
fn filtered(seed: u64, rows: usize, time_constant: f64) -> Vec<[f64; 4]> {
    let (mut rng, mut level, mut noise) = (Pcg32::new(seed, 1), 20.0, 0.0);
    let memory = (-1.0 / time_constant).exp();
    let row = |row: usize| {
        let [step, shock] = [(); 2].map(|()| variate::normal::<f64, _>(&mut rng));
        level += 0.05 * step;
        noise = memory * noise + (1.0 - memory * memory).sqrt() * shock;
        [row as f64, level, level + noise, 0.0]
    };
    (0..rows).map(row).collect()
}

#[test]
fn filtered_noise_is_told_from_movement() {
    const ROWS: usize = 4000;
    let rows = filtered(9, ROWS, 5.0);
    let desk = desk(&rows);
    for flag in ["", "--time-constant 5"] {
        let report =
            desk.json(&format!("track moving.csv --column v {flag} --smooth smooth.csv --save s"));
        assert!((4.0..=8.0).contains(&number(&report["time_constant"])));
        assert_eq!(report["drift"][1]["name"], "correlated");
        // The log has about 400 independent values of the noise, which give its sd to 4%.
        assert_relative(number(&report["drift"][1]["sd"]), 1.0, 0.15);
        let smoothed = crate::support::cells(&desk.read_text("smooth.csv"));
        let holds =
            |(found, row): &(&Vec<f64>, &[f64; 4])| (found[1] - row[1]).abs() < 1.96 * found[2];
        // The level's error lasts about 130 rows, so the coverage has a standard error of 4 points.
        assert!(smoothed.iter().zip(&rows).filter(holds).count() > ROWS * 83 / 100);
        assert_eq!(
            desk.json("track moving.csv --resume s")["time_constant"],
            report["time_constant"]
        );
    }
    desk.refuses("track moving.csv --resume s --time-constant 9", "not those that the flags give");
    assert!(desk.json("track moving.csv --column v --time-constant 0")["time_constant"].is_null());
}

#[test]
fn white_noise_and_slow_or_smooth_swings_get_no_time_constant() {
    for (seed, time_constant) in [(1, 0.01), (2, 200.0)] {
        let report = desk(&filtered(seed, 4000, time_constant)).json("track moving.csv --column v");
        assert!(report["time_constant"].is_null(), "{time_constant}: {report}");
    }
    // A day of 24 rows, with two peaks. Its swings die away as quickly as a filter's noise does.
    let mut rows = filtered(3, 4000, 0.01);
    for [hour, _, reading, _] in &mut rows {
        *reading += 10.0 * (*hour * std::f64::consts::TAU / 12.0).sin();
    }
    assert!(desk(&rows).json("track moving.csv --column v")["time_constant"].is_null());
}
