//! The default answer on logs that break the textbook model, as real sensors do.

use std::fmt::Write;

use microbayes::Pcg32;
use microbayes_host::input::{Array, Arrays};
use microbayes_host::{Options, SnapshotFile, conjugate};
use microbayes_math::variate::{normal, uniform};
use microbayes_tests::{assert_relative, reference_text};
use serde_json::{Value, json};

use crate::support::{Desk, each, number, without};

const FIT: &str = "regress log.csv --y y --x a";
const LEVEL: &str = "estimate log.csv --column y";

fn rounded(value: f64, step: f64) -> f64 {
    (value / step).round() * step
}

/// Rows of a, b and y = -40 + 0.05 a, with a noise of 0.2. Column b is noise about 25.
fn sweep(rows: usize) -> Vec<[f64; 3]> {
    let mut rng = Pcg32::new(2027, 1);
    let row = |_| {
        let raw = rounded(1200.0 + 600.0 * uniform::<f64, _>(&mut rng), 1.0);
        let [board, noise]: [f64; 2] = [normal(&mut rng), normal(&mut rng)];
        [raw, 25.0 + 0.3 * board, rounded(-40.0 + 0.05 * raw + 0.2 * noise, 0.01)]
    };
    (0..rows).map(row).collect()
}

/// Noise of sd 1 that keeps this share of itself from row to row.
fn filtered(seed: u64, rows: usize, memory: f64) -> Vec<f64> {
    let mut rng = Pcg32::new(seed, 2);
    let mut noise: f64 = normal(&mut rng);
    let next = |_| {
        noise = memory * noise + (1.0 - memory * memory).sqrt() * normal::<f64, _>(&mut rng);
        noise
    };
    (0..rows).map(next).collect()
}

/// A log whose column a counts the rows.
fn series(readings: impl IntoIterator<Item = f64>) -> Desk {
    let rows = readings.into_iter().zip(0..).map(|(y, row)| [f64::from(row), 0.0, y]);
    Desk::with(&rows.collect::<Vec<_>>())
}

#[track_caller]
fn assert_covers(estimate: &Value, truth: f64) {
    let interval = number(&estimate["lower95"])..=number(&estimate["upper95"]);
    assert!(interval.contains(&truth), "{estimate}");
}

#[track_caller]
fn assert_near(estimate: &Value, truth: f64, largest_sd: f64) {
    let (mean, sd) = (number(&estimate["mean"]), number(&estimate["sd"]));
    assert!((mean - truth).abs() < 4.0 * sd && sd < largest_sd, "{estimate}");
}

/// The noise of 2,000 rows is known to 1.6%, and that of 300 to 4%.
#[track_caller]
fn assert_sweep(report: &Value) {
    assert_near(&report["coefficients"][1], 0.05, 1e-4);
    assert_relative(number(&report["noise_sd"]), 0.2, 4.0 / (2.0 * number(&report["rows"])).sqrt());
}

#[test]
fn clean_readings_get_the_exact_answer() {
    let desk = Desk::with(&sweep(2000));
    let (robust, exact) = (desk.json(FIT), desk.json(&format!("{FIT} --exact")));
    assert_eq!(robust["coefficients"], exact["coefficients"]);
    assert_eq!((&robust["refused"], &robust["effective_rows"]), (&json!(0), &json!(2000.0)));
    assert_eq!(robust["one_step"]["error_bars"], "independent");
}

#[test]
fn filtered_noise_widens_the_intervals_and_the_verdict_says_so() {
    let desk = series(filtered(1, 2000, 0.9).iter().map(|noise| 3.3 + 0.02 * noise));
    // The mean of AR(1) noise has the variance of (1 - 0.9) / (1 + 0.9) as many independent rows.
    let level_sd = 0.02 * (19.0_f64 / 2000.0).sqrt();
    let level = desk.json(LEVEL);
    assert_covers(&level["parameters"][0], 3.3);
    assert_covers(&desk.json(FIT)["coefficients"][1], 0.0);
    // A long-run variance has about 8 degrees of freedom, so its root is known to a factor of 2.
    assert!((0.5..2.0).contains(&(number(&level["parameters"][0]["sd"]) / level_sd)));
    assert!((0.25..4.0).contains(&(number(&level["effective_rows"]) * 19.0 / 2000.0)));
    for command in [FIT, LEVEL] {
        assert_eq!(desk.json(command)["one_step"]["error_bars"], "widened");
        let exact = desk.json(&format!("{command} --exact --plot out.svg"));
        assert_eq!(exact["one_step"]["error_bars"], "too narrow");
        assert!((number(&exact["one_step"]["autocorrelation"]) - 0.9).abs() < 0.04);
        assert!(!desk.texts(&format!("{command} --exact")).0.contains("The intervals held"));
        assert!(desk.read_text("out.svg").contains("Autocorrelation"));
    }
    let short = series(filtered(1, 200, 0.98)).json(LEVEL);
    assert_eq!(short["one_step"]["error_bars"], "too short");
}

#[test]
fn clumped_counts_and_sticky_labels_widen_the_intervals() {
    let mut rng = Pcg32::new(3, 3);
    let counts = (0..200).map(|_| (-100.0 * uniform::<f64, _>(&mut rng).ln()).floor());
    let report = series(counts).json(&format!("{LEVEL} --model poisson"));
    // The sd of these counts is 100, and a sample's is known to a tenth.
    assert_relative(number(&report["parameters"][0]["sd"]), 100.0 / 200.0_f64.sqrt(), 0.4);

    let desk = series(filtered(4, 2000, 0.95).iter().map(|noise| noise.round().clamp(-1.0, 1.0)));
    let sd = |flags| {
        number(&desk.json(&format!("{LEVEL} --model categorical {flags}"))["parameters"][0]["sd"])
    };
    assert!(sd("") > 2.0 * sd("--exact"));
}

#[test]
fn glitches_are_refused_and_their_lines_named() {
    for (glitches, column, value) in
        [(0..1, 2, 655.35), (1000..1006, 2, 655.35), (1999..2000, 0, 65_535.0)]
    {
        let mut rows = sweep(2000);
        rows[glitches.clone()].iter_mut().for_each(|row| row[column] = value);
        let (desk, lines) = (Desk::with(&rows), glitches.map(|row| row + 2).collect::<Vec<_>>());
        for flags in ["", "--gate 5", "--precision f32"] {
            let report = desk.json(&format!("{FIT} {flags}"));
            assert_sweep(&report);
            assert_eq!(report["refused_lines"], json!(lines), "{flags}");
            assert_eq!(
                (&report["rows"], &report["refused"]),
                (&json!(2000 - lines.len()), &json!(lines.len()))
            );
        }
        let (_, notes) = desk.texts(FIT);
        assert!(notes.contains("refused") && notes.contains(&format!(" {}", lines[0])), "{notes}");
        assert_eq!(desk.json(&format!("{FIT} --exact"))["rows"], 2000);
    }
}

#[test]
fn a_glitch_does_not_move_a_level_even_in_a_short_log() {
    for (rows, glitch) in [(2000, 500), (12, 0)] {
        let mut readings: Vec<f64> =
            filtered(5, rows, 0.0).iter().map(|z| 20.0 + 0.1 * z).collect();
        readings[glitch] = 65_535.0;
        let report = series(readings).json(LEVEL);
        assert_near(&report["parameters"][0], 20.0, 0.2 / (rows as f64).sqrt());
        assert_eq!(report["refused_lines"], json!([glitch + 2]));
    }
}

#[test]
fn a_glitch_in_a_weak_feature_does_not_pin_its_coefficient() {
    let mut rows = sweep(5000);
    rows[1001..].iter_mut().for_each(|row| row[1] = 25.0 + 33.0 * (row[1] - 25.0));
    for row in &mut rows {
        row[2] += 0.05 * (row[1] - 25.0);
    }
    rows[1000][1] = 65_535.0;
    assert_near(
        &Desk::with(&rows).json(&format!("{FIT},b --gate 5"))["coefficients"][2],
        0.05,
        1e-3,
    );
}

#[test]
fn a_coarse_or_resting_sensor_keeps_its_error_bar_and_its_rows() {
    let noise = filtered(6, 13_000, 0.0);
    let pairs = noise.as_chunks().0.iter();
    let coarse = pairs.clone().take(5000).map(|&[x, z]| [x, 0.0, (20.1 + 0.2 * z).round()]);
    let report = Desk::with(&coarse.collect::<Vec<_>>()).json(&format!("{FIT} --gate 5"));
    assert_covers(&report["coefficients"][0], 20.1);
    assert!(number(&report["refused"]) <= 2.0, "{report}");

    let off_and_on = pairs.enumerate().map(|(row, &[x, z])| {
        if (500..5500).contains(&row) { [0.0; 3] } else { [x, 0.0, 2.0 * x + 0.1 * z] }
    });
    let report =
        Desk::with(&off_and_on.collect::<Vec<_>>()).json(&format!("{FIT} --forget 0.998 --gate 4"));
    assert!(number(&report["refused"]) <= 2.0, "{report}");
}

#[test]
fn a_capture_that_ends_inside_a_number_keeps_its_noise() {
    let desk = Desk::with(&sweep(300));
    desk.write("log.csv", desk.read_text("log.csv") + "1790,25,4");
    assert_sweep(&desk.json(FIT));
}

#[test]
fn a_guess_that_the_readings_contradict_is_reported() {
    for rows in [10, 2000] {
        let desk = series(filtered(7, rows, 0.0).iter().map(|z| 20.0 + 0.1 * z));
        for (flags, is_wrong) in
            [("0", true), ("0 --exact", true), ("0 --noise-sd 0.1", true), ("20.1", false)]
        {
            let (_, warning) = desk.texts(&format!("{LEVEL} --about {flags}"));
            assert_eq!(warning.contains("contradict the guess"), is_wrong, "{flags}: {warning}");
        }
    }
    let desk = series((0..500).map(|row| f64::from(row * row % 7 < 2)));
    let warning =
        |about| desk.texts(&format!("{LEVEL} --model bernoulli --worth 50 --about {about}")).1;
    assert!(warning(0.01).contains("contradict") && warning(0.4).is_empty());
}

#[test]
fn a_valid_range_refuses_what_no_gate_could_and_is_kept_on_resuming() {
    let mut rows = sweep(1000);
    rows[300..700].iter_mut().for_each(|row| row[2] = 85.0);
    let desk = Desk::with(&rows);
    desk.write_log("first.csv", &rows[..350]);
    desk.write_log("second.csv", &rows[350..]);
    let whole = desk.json(&format!("{FIT} --valid Y=-40..84 --valid 1=0.."));
    assert_sweep(&whole);
    assert_eq!(
        (&whole["refused"], &whole["refused_lines"]),
        (&json!(400), &(302..402).collect::<Value>())
    );
    desk.json("regress first.csv --y y --x a --valid y=..84 --save unit.snap");
    assert_eq!(desk.json("regress second.csv --resume unit.snap"), whole);
    desk.refuses(&format!("{FIT} --valid b=0..1"), "reads only");
    desk.refuses(&format!("{FIT} --valid y=2..1"), "from low to high");
    desk.refuses(&format!("{FIT} --valid y=900.."), "every row");
}

#[test]
fn a_run_resumed_while_the_first_rows_are_checked_ends_as_an_unbroken_one() {
    let mut rows = sweep(100);
    (rows[2][2], rows[70][2]) = (655.35, 655.35);
    let desk = Desk::with(&rows);
    let whole = desk.json(&format!("{FIT} --precision f32"));
    assert_eq!(whole["refused_lines"], json!([4, 72]));
    let whole = without(whole, "from_f64");
    for cut in [8, 20, 35] {
        desk.write_log("first.csv", &rows[..cut]);
        desk.write_log("second.csv", &rows[cut..]);
        desk.json("regress first.csv --y y --x a --precision f32 --save unit.snap");
        assert_eq!(desk.json("regress second.csv --resume unit.snap"), whole, "{cut}");
    }
    desk.refuses("regress second.csv --resume unit.snap --exact", "not made with this --exact");
}

#[test]
fn the_scores_are_those_of_the_predictions() {
    let mut rows = sweep(1050);
    rows[600][2] += 9.0;
    let desk = Desk::with(&rows);
    let score = &desk.json(&format!("{FIT} --noise-sd 0.2 --predictions out.csv"))["one_step"];
    let table = desk.read_text("out.csv");
    let cells = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    let rows: Vec<Vec<f64>> = table.lines().skip(51).map(cells).collect();
    let mean = |of_refused_too: bool, term: fn(f64, f64) -> f64| {
        let rows = rows.iter().filter(|row| of_refused_too || row[7] == 0.0);
        rows.clone().map(|row| term(row[2] - row[3], row[4])).sum::<f64>() / rows.count() as f64
    };
    let ln_density = |error: f64, sd: f64| {
        -0.5 * ((error / sd).powi(2) + (std::f64::consts::TAU * sd * sd).ln())
    };
    for (all, suffix) in [(false, ""), (true, "_all")] {
        let field = |name: &str| number(&score[format!("{name}{suffix}")]);
        assert_relative(field("rmse"), mean(all, |error, _| error * error).sqrt(), 1e-9);
        assert_relative(field("ln_score"), mean(all, ln_density), 1e-9);
    }
    let mut errors: Vec<f64> = rows.iter().map(|row| (row[2] - row[3]).abs()).collect();
    errors.sort_by(f64::total_cmp);
    assert_relative(number(&score["median_error"]), f64::midpoint(errors[499], errors[500]), 0.016);
}

#[test]
fn advice_names_no_flag_that_was_given_and_none_that_cannot_help() {
    let curve =
        series(filtered(8, 1000, 0.0).iter().zip(0..).map(|(z, t)| z + f64::from(t).powi(4) / 1e9));
    let advice = |desk: &Desk, flags: &str| {
        let report = desk.json(&format!("{FIT} {flags}"));
        report["one_step"]["advice"].as_str().expect(flags).to_owned()
    };
    assert!(advice(&curve, "").contains("--forget") && advice(&curve, "").contains("--degree"));
    for flags in ["--forget 0.999", "--forget 1 --degree 1", "--exact --gate 9 --noise-sd 1"] {
        let advice = advice(&curve, flags);
        let given = flags.split(' ').chain(["--x", "--y"]).filter(|word| word.starts_with("--"));
        assert!(given.clone().all(|flag| !advice.contains(flag)), "{advice}");
    }
    // No setting makes uniform noise Gaussian.
    let mut rng = Pcg32::new(9, 9);
    assert!(!advice(&series((0..3000).map(|_| uniform(&mut rng))), "").contains("--"));
}

#[test]
fn merged_robust_states_cover_and_an_exact_one_can_join_them() {
    const FLEETS: u64 = 200;
    let device = |seed, memory, exact| {
        let readings = filtered(seed, 1000, memory);
        let input = Arrays(vec![("v", Array::Numbers(&readings))]);
        let model = conjugate::Options { column: Some("v".into()), ..Default::default() };
        let options = Options { exact, ..Options::default() };
        let fit = microbayes_host::fit(&model, &options, &input, &mut [], &mut Vec::new());
        SnapshotFile::new("device", &fit.unwrap().save().unwrap()).unwrap()
    };
    for (memory, exact) in [(0.9, false), (0.0, true)] {
        let covers = |fleet: &u64| {
            let files = [device(2 * fleet, memory, exact), device(2 * fleet + 1, 0.9, false)];
            let mut messages = Vec::new();
            let report = microbayes_host::merge(&files, &mut messages).unwrap().report();
            assert_eq!((report.data_rows(), messages.len()), (2000, exact.into()));
            let level = &report.description.estimates[0];
            (level.lower95..level.upper95).contains(&Some(0.0))
        };
        let share = (0..FLEETS).filter(covers).count() as f64 / FLEETS as f64;
        // That is three standard errors below 95%.
        assert!(share >= 0.9, "{share} with a memory of {memory}");
    }
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn the_outages_of_the_flow_log_are_refused() {
    let text = reference_text("sensors/flow/water-flow.csv");
    let flows = text.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse().unwrap());
    let desk = series(flows);
    for precision in ["f64", "f32"] {
        let flags = format!("--period 24 --forget 0.99 --precision {precision}");
        desk.json(&format!("{FIT} {flags} --predictions out.csv"));
        let table = desk.read_text("out.csv");
        let cells =
            |line: &str| line.split(',').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
        let rows = table.lines().skip(1).map(cells);
        let (outages, rest): (Vec<Vec<f64>>, _) = rows.partition(|row: &Vec<f64>| row[2] < 95.0);
        let refused = outages.iter().filter(|row| row[7] == 1.0).count();
        let errors = rest.iter().filter(|row| row[0] >= 50.0).map(|row| (row[2] - row[3]).powi(2));
        let rmse = (errors.clone().sum::<f64>() / errors.count() as f64).sqrt();
        println!("{precision}: {refused} of {} refused, RMSE {rmse}", outages.len());
        assert!(outages.len() == 44 && refused >= 38 && rmse <= 1.2);
    }
}

const AIR: &str = "--y CO(GT) --x PT08.S1(CO),PT08.S2(NMHC),T,RH";

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn the_quarters_of_air_quality_agree_and_no_score_hides_the_refused_rows() {
    let (desk, text) = (Desk::with(&[]), reference_text("sensors/air_quality/AirQualityUCI.csv"));
    desk.write("air.csv", &text);
    let run = |file: &str, flags: &str| {
        desk.json(&format!("regress {file} {AIR} --missing -200 {flags}"))
    };
    let lines: Vec<&str> = text.lines().take(1 + 9357).collect();
    let quarter = |rows: &[&str]| {
        let log = rows.iter().fold(format!("{}\n", lines[0]), |mut log, row| {
            writeln!(log, "{row}").unwrap();
            log
        });
        desk.write("quarter.csv", log);
        let report = run("quarter.csv", "");
        (each(&report, "mean"), each(&report, "upper95"))
    };
    let fits: Vec<_> = lines[1..].chunks(9357_usize.div_ceil(4)).map(quarter).collect();
    let pairs =
        (0..4).flat_map(|a| (0..a).flat_map(move |b| (0..5).map(move |place| (a, b, place))));
    let agree = pairs.filter(|&(a, b, place)| {
        let [a, b] =
            [&fits[a], &fits[b]].map(|(mean, upper)| (mean[place], upper[place] - mean[place]));
        (a.0 - b.0).abs() <= a.1.hypot(b.1)
    });
    let agree = agree.count();
    println!("{agree} of 30 agree");
    assert!(agree as f64 >= 0.85 * 30.0);

    let rmse = |flags: &str, field: &str| number(&run("air.csv", flags)["one_step"][field]);
    for forget in ["", "--forget 0.99"] {
        let (robust, exact) =
            (rmse(forget, "rmse_all"), rmse(&format!("{forget} --exact"), "rmse"));
        println!("{forget}: {robust} against {exact}");
        // The manual's figure: refusing 13 of 7,344 rows costs the rest under a thousandth.
        assert!(robust <= 1.001 * exact);
    }
    assert!(rmse("--forget 0.99 --gate 3", "rmse") < rmse("--forget 0.99 --gate 3", "rmse_all"));
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn the_missing_code_of_air_quality_is_named_with_its_flag() {
    let desk = Desk::with(&[]);
    desk.write("air.csv", reference_text("sensors/air_quality/AirQualityUCI.csv"));
    let (text, warning) = desk.texts(&format!("regress air.csv {AIR}"));
    assert!(warning.contains("--missing -200") && !text.contains("--forget"), "{text}{warning}");
    assert!(!desk.texts(&format!("regress air.csv {AIR} --missing -200")).1.contains("warning"));
}

#[test]
fn filtered_noise_that_the_model_allows_for_is_no_fault() {
    let model = conjugate::Options { column: Some("y".into()), ..Default::default() };
    let is_faulted = |seed: &u64| {
        let noise = filtered(*seed, 1000, 0.8);
        let input = Arrays(vec![("y", Array::Numbers(&noise))]);
        let fit = microbayes_host::fit(&model, &Options::default(), &input, &mut [], &mut vec![]);
        fit.unwrap().report().one_step.advice.is_some()
    };
    // Three tests at 3 standard errors fault under 1% of sound logs: 2 of 200, with an sd of 1.4.
    let faulted = (0..200).filter(is_faulted).count();
    assert!(faulted <= 7, "{faulted}");
}
