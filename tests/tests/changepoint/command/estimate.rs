use microbayes::conjugate::{Model, MultivariatePrior, NormalPrior};
use microbayes_tests::snapshot_suite::saved;
use microbayes_tests::{assert_relative, reference_text};
use serde_json::json;

use super::support::{assert_all_close, number, without};
use super::{desk_with, each};
use crate::noisy;

const MODELS: [&str; 5] = ["normal", "bernoulli", "poisson", "exponential", "categorical"];

/// Readings that every model can take.
fn outcomes() -> Vec<u8> {
    noisy(30, 1500, |_| -0.5).iter().map(|&x| u8::from(x > 0.0)).collect()
}

#[test]
fn with_no_prior_the_answers_are_the_classical_ones() {
    let desk = desk_with(&[2, 4, 4, 4, 5, 5, 7, 9], 0);
    let run = |flags: &str| desk.json(&format!("estimate log.csv --column x {flags}"));
    // n = 8, the mean is 5, and the squares about it sum to 32.
    let normal = run("--model normal");
    assert_eq!((&normal["rows"], &normal["ln_evidence"]), (&json!(8), &json!(null)));
    assert_all_close(&each(&normal, "mean"), &[5.0, 32.0 / 5.0], 1e-14);
    assert_relative(
        each(&normal, "upper95")[0],
        5.0 + 2.364_624_251_6 * (4.0_f64 / 7.0).sqrt(),
        1e-10,
    );
    for (flags, mean, sd) in [
        ("--noise-sd 2", 5.0, 0.5_f64.sqrt()),
        ("--noise-sd 2 --about -3 --worth 8", 1.0, 0.5),
        ("--model poisson", 5.0, 40_f64.sqrt() / 8.0),
        ("--model poisson --about 4.5 --worth 9", 4.9, 0.7),
        ("--model exponential", 0.2, 8_f64.sqrt() / 40.0),
    ] {
        let report = run(flags);
        assert_all_close(
            &[each(&report, "mean"), each(&report, "sd")].concat(),
            &[mean, sd],
            1e-14,
        );
    }
    let shares = each(&run("--model categorical"), "mean");
    assert_all_close(&shares, &[0.125, 0.375, 0.25, 0.125, 0.125], 1e-14);
}

#[test]
fn a_second_column_gives_trials_exposure_or_censoring() {
    let desk = desk_with(&[0], 0);
    desk.write("log.csv", "x,n,running\n1,10,0\n3,10,1\n2,20,0\n");
    for (flags, mean) in [
        ("bernoulli --trials n", 0.15),
        ("poisson --exposure n", 0.15),
        ("exponential --censored running", 2.0 / 6.0),
    ] {
        let report = desk.json(&format!("estimate log.csv --column x --model {flags}"));
        assert_all_close(&each(&report, "mean"), &[mean], 1e-14);
    }
    desk.refuses("estimate log.csv --column x --trials n", "--trials goes with --model bernoulli");
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn it_gives_nists_certified_values() {
    let text = reference_text("nist/univariate/Lew.dat");
    let readings: Vec<&str> =
        text.lines().skip(60).map(str::trim).filter(|x| !x.is_empty()).collect();
    let report = desk_with(&readings, 0).json("estimate log.csv --column x");
    assert_relative(each(&report, "mean")[0], -177.435, 1e-14);
    assert_relative(number(&report["noise_sd"]), 277.332_168_044_316, 1e-14);
}

#[test]
fn resumed_merged_and_handed_on_as_a_prior_all_equal_one_run() {
    let desk = desk_with(&outcomes(), 1200);
    for model in MODELS {
        let run = |rest: &str| desk.json(&format!("estimate {rest} --column x --model {model}"));
        for flags in ["--forget 0.99 --precision f32", ""] {
            let whole = run(&format!("log.csv {flags} --save whole"));
            let whole = if flags.contains("f32") { without(whole, "from_f64") } else { whole };
            run(&format!("a.csv {flags} --save a"));
            assert_eq!(desk.json("estimate b.csv --resume a --save resumed"), whole, "{model}");
            assert_eq!(desk.read("resumed"), desk.read("whole"), "{model}");
            assert_eq!(desk.json("inspect whole"), whole);
        }
        // Only the exact form adds up to the last digit.
        let run = |rest: &str| run(&format!("{rest} --exact"));
        let whole = run("log.csv");
        run("a.csv --save a");
        run("b.csv --save b");
        let (merged, after) = (desk.json("merge a b --save both"), run("b.csv --prior a"));
        assert_eq!((&merged["rows"], &after["rows"]), (&json!(1500), &json!(300)));
        assert!(after["ln_evidence"].is_f64());
        for field in ["mean", "sd"] {
            assert_all_close(&each(&merged, field), &each(&whole, field), 1e-12);
            assert_all_close(&each(&after, field), &each(&whole, field), 1e-12);
            assert_all_close(
                &each(&run("b.csv --prior a --precision f32"), field),
                &each(&whole, field),
                1e-5,
            );
        }
    }
}

#[test]
fn merging_lines_up_labels_and_refuses_other_priors_and_forgetting() {
    let desk = desk_with(&["run", "idle", "run", "run", "fault", "run", "10", "9"], 3);
    let run = |rest: &str| desk.json(&format!("estimate {rest} --column x --model categorical"));
    run("a.csv --save a");
    run("b.csv --save b");
    let whole = without(run("log.csv"), "one_step");
    assert_eq!(without(desk.json("merge a b --save both"), "one_step"), whole);
    let names = whole["parameters"].as_array().unwrap().iter().map(|entry| &entry["name"]);
    assert!(names.eq(["9", "10", "fault", "idle", "run"]));

    run("b.csv --worth 1 --save b");
    desk.refuses("merge a b --save both", "different priors");
    run("b.csv --forget 0.9 --save b");
    desk.refuses("merge a b --save both", "forgets");
    let fixed = "estimate log.csv --column x --model categorical --categories run,idle";
    desk.refuses(fixed, "line 6, column 2 (\"x\"): \"fault\" is not one of the categories");
}

#[test]
fn f32_gives_a_devices_bytes_and_a_devices_bytes_open() {
    let readings: Vec<f32> = noisy(31, 500, |_| 101_325.0).iter().map(|&x| x as f32).collect();
    let desk = desk_with(&readings, 0);
    let mut device = Model::new(NormalPrior::reference()).unwrap();
    device.observe_all(&readings).unwrap();
    let report = desk.json("estimate log.csv --column x --exact --precision f32 --save host");
    assert!(desk.read("host").starts_with(&saved(&device)));
    desk.write("device", [saved(&device), vec![0xff; 100]].concat());
    assert_eq!(desk.json("inspect device")["parameters"], report["parameters"]);
    desk.refuses("estimate log.csv --resume device", "give --column");
    desk.refuses("estimate log.csv --resume host --model poisson", "not --model poisson");
    desk.refuses("estimate log.csv --resume host --forget 0.9", "not made with this --forget");

    let prior = MultivariatePrior::about([0.0_f32; 2], [[1.0, 0.0], [0.0, 1.0]], 2.0);
    let mut fleet = [Model::new(prior).unwrap(); 2];
    for (index, pair) in noisy(32, 100, |_| 1.0).chunks(2).enumerate() {
        fleet[index % 2].observe([pair[0] as f32, (pair[0] + pair[1]) as f32]).unwrap();
    }
    let [mut first, second] = fleet;
    desk.write("one", saved(&first));
    desk.write("two", saved(&second));
    first.merge(&second).unwrap();
    let means = each(&desk.json("merge one two --save both"), "mean");
    assert!(desk.read("both").starts_with(&saved(&first)));
    let covariance = first.posterior().unwrap().covariance().mean().unwrap();
    assert_eq!(means[4], f64::from(covariance[(0, 1)]));
}

#[test]
fn a_reading_that_the_model_cannot_take_stops_the_run_or_is_counted() {
    let desk = desk_with(&["1", "0", "1.5", "1e30", "1"], 0);
    for (flags, cause, skipped) in [
        ("--model bernoulli", "line 4, column 2 (\"x\"): an outcome must be 0 or 1", 2),
        ("--model poisson", "line 4, column 2 (\"x\"): a count must be a whole number", 2),
        ("--precision f32", "line 5, column 2 (\"x\"): a value is too large", 1),
    ] {
        let command = format!("estimate log.csv --column x {flags}");
        desk.refuses(&format!("{command} --save never"), cause);
        assert_eq!(desk.json(&format!("{command} --skip-broken"))["skipped"], skipped);
    }
    assert!(!desk.path("never").exists());
}

#[test]
fn what_is_not_known_yet_is_null_with_advice() {
    let desk = desk_with(&[0; 99], 0);
    let command = "estimate log.csv --column x --model bernoulli";
    assert!(each(&desk.json(command), "mean")[0].is_nan());
    assert!(desk.texts(command).1.contains("--about and --worth"));
    let report = desk.json(&format!("{command} --about 0.5 --worth 1"));
    assert_all_close(&each(&report, "mean"), &[0.005], 1e-14);
}

#[test]
fn each_forecast_is_made_before_its_row() {
    let desk = desk_with(&outcomes(), 0);
    let share = outcomes()[..1499].iter().map(|&x| f64::from(x)).sum::<f64>() / 1499.0;
    for model in MODELS {
        let files = "--plot plot.svg --predictions rows.csv";
        desk.json(&format!("estimate log.csv --column x --model {model} --exact {files}"));
        assert!((5000..300_000).contains(&desk.read("plot.svg").len()), "{model}");
        let text = desk.read_text("rows.csv");
        let last: Vec<&str> = text.lines().nth(1500).unwrap().split(',').collect();
        let expected = match model {
            "categorical" if last[2] == "0" => 1.0 - share,
            // The mean of the inverse of a gamma.
            "exponential" => share * 1499.0 / 1498.0,
            _ => share,
        };
        assert_relative(last[3].parse().unwrap(), expected, 1e-12);
    }
}
