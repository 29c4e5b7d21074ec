//! Forgetting, the gate, and the one-step forecasts.

use std::array::from_fn;

use microbayes::Pcg32;
use microbayes_math::variate::normal;
use microbayes_tests::{assert_relative, reference_text};

use crate::support::{Desk, assert_all_close, each, number, plane};

const FIT: &str = "regress log.csv --y y --x a,b";

/// The columns of a predictions file, from `row` on. What is empty is NaN.
fn predictions(desk: &Desk) -> Vec<Vec<f64>> {
    let cells = |line: &str| line.split(',').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
    desk.read_text("out.csv").lines().skip(1).map(cells).collect()
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn the_intervals_hold_on_air_quality() {
    let desk = Desk::with(&[]);
    desk.write("air.csv", reference_text("sensors/air_quality/AirQualityUCI.csv"));
    let model = "--y CO(GT) --x PT08.S1(CO),PT08.S2(NMHC),T,RH --missing -200 --forget 0.99";
    for precision in ["f64", "f32"] {
        let report = desk.json(&format!("regress air.csv {model} --precision {precision}"));
        let rows = number(&report["rows"]) + number(&report["refused"]);
        assert_eq!((rows, &report["skipped"]), (7344.0, &(9357 - 7344).into()));
        assert!(number(&report["one_step"]["rmse_all"]) <= 0.442);
        assert!((0.935..=0.965).contains(&number(&report["one_step"]["coverage95"])));
    }
}

#[test]
fn a_trend_is_followed_far_from_the_first_rows() {
    let desk = Desk::with(&[]);
    desk.write("co2.csv", include_str!("../../../harness/scenarios/data/co2.csv"));
    let model = "--y ppm --x week --period 52.1786 --harmonics 2 --forget 0.98";
    for precision in ["f64", "f32"] {
        let report = desk.json(&format!("regress co2.csv {model} --precision {precision}"));
        assert!(number(&report["one_step"]["rmse"]) <= 0.445);
        assert!((0.935..=0.965).contains(&number(&report["one_step"]["coverage95"])));
    }
}

#[test]
fn the_score_is_that_of_the_predictions_after_50_rows() {
    let desk = Desk::with(&plane(3000));
    let score = &desk.json(&format!("{FIT} --predictions out.csv"))["one_step"];
    let rows = predictions(&desk);
    assert_eq!((rows.len(), &rows[7][..2]), (3000, &[7.0, 9.0][..]));
    assert!(rows[0][3].is_nan(), "nothing is known before the first row");
    let share = |term: &dyn Fn(&Vec<f64>) -> f64| rows[50..].iter().map(term).sum::<f64>() / 2950.0;
    let inside = share(&|row| f64::from((row[5]..=row[6]).contains(&row[2])));
    assert_relative(number(&score["rmse"]), share(&|row| (row[2] - row[3]).powi(2)).sqrt(), 1e-10);
    assert_relative(number(&score["coverage95"]), inside, 1e-10);
    assert_eq!(score["verdict"], "calibrated");
}

#[test]
fn the_verdict_names_the_fault_and_its_advice_mends_it() {
    let drift = |([a, b, y], i): ([f64; 3], u32)| [a, b, y + 0.3 * (f64::from(i) / 1500.0).sin()];
    let desk = Desk::with(&plane(3000).into_iter().zip(0..).map(drift).collect::<Vec<_>>());
    let (text, _) = desk.texts(FIT);
    assert!(text.contains("off centre") && text.contains("--forget"), "{text}");
    let (text, _) = desk.texts(&format!("{FIT} --forget 0.98"));
    assert!(text.contains("The intervals held."), "{text}");

    let desk = Desk::with(&plane(1000));
    let too_small = format!("{FIT} --noise-sd 0.05");
    assert_eq!(desk.json(&format!("{too_small} --exact"))["one_step"]["verdict"], "too narrow");
    let (text, _) = desk.texts(&too_small);
    assert!(text.contains("The noise is taken as") && text.contains("intervals held"), "{text}");
    assert_eq!(desk.json(&format!("{FIT} --noise-sd 0.3"))["one_step"]["verdict"], "too wide");
    assert!(Desk::with(&plane(10)).texts(FIT).0.contains("too few to judge"));
}

#[test]
fn the_weak_prior_depends_on_no_unit_or_offset() {
    let rows = plane(400);
    let run = |rows: &[[f64; 3]]| {
        let desk = Desk::with(rows);
        // Next to nothing fades, for offsets can move the moments at which the estimator feeds the
        // faded prior back, and that is not under test.
        desk.json(&format!("{FIT} --degree 3 --forget 0.999999999 --predictions out.csv"));
        predictions(&desk)
    };
    let moved: Vec<_> = rows
        .iter()
        .map(|[a, b, y]| [1e3 * (a + 7.0), 1e-6 * (b - 3.0), 1e9 * (y + 50.0)])
        .collect();
    for (plain, moved) in run(&rows).iter().zip(run(&moved)) {
        let expected = [1e9 * (plain[3] + 50.0), 1e9 * (plain[6] - plain[5])];
        assert_all_close(&[moved[3], moved[6] - moved[5]], &expected, 1e-6);
    }
}

#[test]
fn the_gate_keeps_glitches_out_of_the_fit_and_out_of_the_prior() {
    let mut rows = plane(400);
    let flags = format!("{FIT} --forget 0.99 --gate 6");
    let clean = Desk::with(&rows).json(&flags);
    rows.insert(120, [0.5, 0.0, 65_535.0]);
    rows.insert(150, [0.5, 65_535.0, 6.0]);
    let desk = Desk::with(&rows);
    let report = desk.json(&format!("{flags} --predictions out.csv"));
    assert_eq!((&report["rows"], &report["refused"]), (&400.into(), &2.into()));
    assert_all_close(&each(&report, "mean"), &each(&clean, "mean"), 1e-4);
    assert_all_close(&each(&report, "sd"), &each(&clean, "sd"), 1e-2);
    let refused = predictions(&desk).into_iter().filter(|row| row[7] == 1.0).map(|row| row[0]);
    assert_eq!(refused.collect::<Vec<_>>(), [120.0, 150.0]);
}

#[test]
fn an_error_code_among_the_first_readings_does_not_widen_the_intervals() {
    for precision in ["f32", "f64"] {
        let mut rows = plane(400);
        let flags = format!("{FIT} --forget 0.99 --gate 6 --precision {precision}");
        let clean = Desk::with(&rows).json(&flags);
        rows.insert(120, [0.5, 0.0, u32::MAX.into()]);
        let report = Desk::with(&rows).json(&flags);
        assert_all_close(&each(&report, "sd"), &each(&clean, "sd"), 1e-2);
    }
}

#[test]
fn a_log_that_starts_idle_or_has_no_noise_is_still_learned() {
    let idle = [vec![[0.0, 0.0, 5.0]; 600], plane(1000)].concat();
    let report = Desk::with(&idle).json(&format!("{FIT} --forget 0.99"));
    for ((mean, sd), truth) in
        each(&report, "mean").iter().zip(each(&report, "sd")).zip([5.0, 2.0, -3.0])
    {
        assert!((mean - truth).abs() < 4.0 * sd && sd < 0.1, "{mean} ± {sd}");
    }
    let exact: Vec<_> = plane(300).iter().map(|&[a, b, _]| [a, b, 1.0 + a + b]).collect();
    for flags in ["", "--forget 0.9", "--forget 0.9 --precision f32 --plot out.svg"] {
        let report = Desk::with(&exact).json(&format!("{FIT} {flags}"));
        assert_all_close(&each(&report, "mean"), &[1.0; 3], 1e-5);
    }
}

#[test]
fn the_first_intervals_of_a_wide_model_hold() {
    const INPUTS: usize = 15;
    const LOGS: u64 = 40;
    let names = (1..=INPUTS).map(|input| input.to_string()).collect::<Vec<_>>().join(",");
    for slope in [0.0, 1.0, 100.0] {
        let mut inside = 0;
        for seed in 0..LOGS {
            let mut rng = Pcg32::new(seed, 0);
            let line = |_| {
                let [noise, inputs @ ..]: [f64; INPUTS + 1] = from_fn(|_| normal(&mut rng));
                let reading = slope * inputs.iter().sum::<f64>() + noise;
                format!("{},{reading}\n", inputs.map(|input| input.to_string()).join(","))
            };
            let desk = Desk::with(&[]);
            desk.write("wide.csv", (0..200).map(line).collect::<String>());
            let model = format!("--y {} --x {names} --forget 0.99", INPUTS + 1);
            desk.json(&format!("regress wide.csv {model} --predictions out.csv"));
            let rows = &predictions(&desk)[INPUTS..2 * INPUTS];
            inside += rows.iter().filter(|row| (row[5]..=row[6]).contains(&row[2])).count();
        }
        // These are the rows on which a vague prior covers two in three. The standard error is 0.9%.
        let share = inside as f64 / (LOGS as f64 * INPUTS as f64);
        assert!((share - 0.95).abs() < 0.03, "{share} at a slope of {slope}");
    }
}

#[test]
fn a_fit_is_the_same_whether_or_not_its_rows_are_shown() {
    let mut rows = plane(1000);
    (rows[63][0], rows[700][2]) = (1e308, 1e200);
    let desk = Desk::with(&rows);
    for flags in ["", "--forget 0.98", "--period 0.37"] {
        let fit = format!("{FIT} --skip-broken --json {flags}");
        let report = desk.texts(&fit);
        assert!(report.1.contains("refused 2 rows") && report.1.contains("line 65"), "{report:?}");
        assert_eq!(report, desk.texts(&format!("{fit} --predictions out.csv")));
    }
    desk.write("log.csv", desk.read_text("log.csv").replacen('\n', "\n1e200,0,0\n1,oops,1\n", 1));
    desk.refuses(FIT, "line 2:");
}

#[test]
fn a_features_stated_noise_reaches_the_estimator_and_its_constants() {
    let desk = Desk::with(&plane(300));
    let flags = "--forget 0.99 --feature-noise 0.01,0";
    let report = desk.json(&format!("{FIT} {flags} --save unit.snap"));
    let stated = ".with_feature_noise([0.0, 0.01, 0.0]);";
    let next = desk.json("regress log.csv --prior unit.snap --forget 0.9");
    for rust in [&report["prior_rust"], &next["prior_rust"]] {
        assert!(rust.as_str().unwrap().contains(stated), "{rust}");
    }
    desk.json(&format!("regress log.csv --resume unit.snap {flags}"));
    desk.refuses(
        "regress log.csv --resume unit.snap --feature-noise 1,1",
        "another --feature-noise",
    );
    desk.refuses(&format!("{FIT} --forget 0.99 --feature-noise 1"), "each of [\"a\", \"b\"]");
    desk.refuses(&format!("{FIT} --feature-noise 1,1"), "goes with --forget");
}
