//! The default segment: what it finds, and what it does not take for a change.

use std::f64::consts::TAU;

use microbayes::changepoint::{Change, Detector, Signal};
use microbayes::prelude::*;
use microbayes_tests::snapshot_suite::{self, saved};

use crate::{assert_near, f1_score, filtered, nile, noisy, starts, tcpd, well_log};

type Standard = Detector<Signal<f32>, 16>;
type Seeded<'a> = &'a dyn Fn(u64) -> Vec<f64>;

fn changes(readings: &[f64]) -> Vec<Change<f32>> {
    let mut detector = Standard::default();
    readings.iter().filter_map(|&reading| detector.observe(reading as f32).unwrap()).collect()
}

fn found(readings: &[f64]) -> Vec<u64> {
    changes(readings).iter().map(|change| change.start).collect()
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn public_series_agree_with_their_annotators_in_any_unit() {
    let names = "bank businv children_per_woman construction gdp_argentina gdp_iran global_co2 \
        jfk_passengers rail_lines shanghai_license us_population";
    let all = names.split(' ').map(|name| (name, tcpd(&format!("series/{name}"))));
    let all: Vec<_> = all.chain([("nile", nile()), ("well_log", well_log())]).collect();
    for unit in [1.0, 1e-20, -3e10] {
        let score = |(name, readings): &(&str, Vec<f64>)| {
            f1_score(name, &found(&readings.iter().map(|x| x * unit).collect::<Vec<_>>()))
        };
        let scores: Vec<f64> = all.iter().map(score).collect();
        let mean = scores.iter().sum::<f64>() / 13.0;
        println!("mean F1 {mean:.3}: {scores:.2?}");
        assert!(mean >= 0.73 && scores[12] >= 0.85);
    }
    assert_near(&found(&nile()), &[28], 2);
}

#[test]
fn steady_signals_raise_at_most_two_alarms_in_20_000_rows() {
    const ROWS: usize = 20_000;
    const RUNS: u64 = 4;
    let white = |seed| noisy(seed, ROWS, |_| 0.0);
    let each = |seed, change: &dyn Fn(f64, &[f64]) -> f64| -> Vec<f64> {
        let more = noisy(seed + 100, 3 * ROWS, |_| 0.0);
        white(seed)
            .into_iter()
            .zip(more.chunks(3))
            .map(|(noise, more)| change(noise, more))
            .collect()
    };
    let rms = |more: &[f64]| (more.iter().map(|x| x * x).sum::<f64>() / 3.0).sqrt();
    let kinds: [(&str, Seeded); 12] = [
        ("white", &white),
        ("AR 0.5", &|seed| filtered(&white(seed), 0.5)),
        ("AR 0.8", &|seed| filtered(&white(seed), 0.8)),
        ("AR 0.95", &|seed| filtered(&white(seed), 0.95)),
        ("random walk", &|seed| filtered(&white(seed), 1.0)),
        ("t3", &|seed| each(seed, &|noise, more| noise / rms(more))),
        ("spikes", &|seed| each(seed, &|x, more| x + 30.0 * more[0] * f64::from(more[1] > 2.33))),
        ("coarse", &|seed| each(seed, &|noise, _| (20.1 + 0.2 * noise).round())),
        ("less coarse", &|seed| each(seed, &|noise, _| (20.3 + 0.5 * noise).round())),
        ("moving mean", &|seed| white(seed).windows(8).map(|last| last.iter().sum()).collect()),
        ("ramp", &|seed| noisy(seed, ROWS, |row| 0.01 * row as f64)),
        ("sine", &|seed| noisy(seed, ROWS, |row| 3.0 * (TAU * row as f64 / 500.0).sin())),
    ];
    for (name, kind) in kinds {
        let alarms: usize = (0..RUNS).map(|seed| found(&kind(seed)).len()).sum();
        println!("{name}: {}", alarms as f64 / RUNS as f64);
        assert!(alarms as u64 <= 2 * RUNS, "{name}");
    }
}

#[test]
fn steps_and_a_change_of_slope_are_found_after_300_rows() {
    const RUNS: usize = 200;
    let runs = |after: &dyn Fn(f64) -> f64| -> Vec<_> {
        let level = |row: usize| if row < 300 { 0.0 } else { after(row as f64 - 300.0) };
        (0..RUNS as u64).map(|seed| changes(&noisy(seed, 600, level))).collect()
    };
    for (size, most_delay) in [(1.0, 35), (5.0, 5)] {
        let near = |run: Vec<Change<f32>>| run.into_iter().find(|it| it.start.abs_diff(300) <= 30);
        let hits = runs(&|_| size).into_iter().filter_map(near);
        let mut delays: Vec<u64> = hits.map(|hit| hit.start + hit.delay - 300).collect();
        delays.sort_unstable();
        let median = delays[delays.len() / 2];
        println!("{size} sd: {} of {RUNS}, after {median}", delays.len());
        assert!(100 * delays.len() >= 92 * RUNS && median <= most_delay);
    }
    let once = runs(&|rows| 0.05 * rows).iter().filter(|run| run.len() == 1).count();
    println!("a slope: one change in {once} of {RUNS}");
    assert!(100 * once >= 88 * RUNS);
}

#[test]
fn a_sensor_that_holds_its_values_is_judged_by_the_new_ones() {
    const VALUES: usize = 1000;
    for (seed, hold) in (20..).zip([2.0, 2.5, 3.0, 4.0, 7.5, 10.0, 25.0]) {
        let held = |values: Vec<f64>| -> Vec<f64> {
            (0..(VALUES as f64 * hold) as usize)
                .map(|row| values[(row as f64 / hold) as usize])
                .collect()
        };
        // Its first few values cannot be told from a set point's.
        let settled = |readings: &[f64]| -> Vec<u64> {
            found(readings).into_iter().filter(|&row| row as f64 > 6.0 * hold).collect()
        };
        let stepped = held(noisy(seed, VALUES, |value| 20.0 + 8.0 * f64::from(value >= 600)));
        assert_eq!(settled(&stepped), [(600.0 * hold) as u64], "a hold of {hold}");
        let coarse = held(noisy(seed, VALUES, |_| 20.0).into_iter().map(f64::round).collect());
        // Most of a coarse sensor's steps are of one size, so it takes longer to tell. Taken one by
        // one, three in four of its values would be changes.
        assert!(found(&coarse).len() < VALUES / 40, "a hold of {hold}: {:?}", found(&coarse));
    }
    let mut detector = Standard::default();
    let ramp = noisy(3, 1000, |value| 0.5 * value as f64);
    starts(&mut detector, ramp.iter().flat_map(|&value| [value as f32; 10]));
    assert!((detector.trend().unwrap().slope - 0.05).abs() < 0.01);
}

#[test]
fn the_level_of_a_coarse_sensor_is_within_its_error_bar() {
    const RUNS: u32 = 200;
    let covers = |&run: &u32| {
        let level = 20.0 + f64::from(run) / f64::from(RUNS);
        let readings = noisy(run.into(), 500, |_| 4.0 * level).into_iter();
        let mut detector = Standard::default();
        starts(&mut detector, readings.map(|quarters| (quarters / 4.0).round() as f32));
        let trend = detector.trend().unwrap();
        (f64::from(trend.level) - level).abs() < 1.96 * f64::from(trend.level_sd)
    };
    // 95% of the runs, less three standard errors of 3 runs.
    assert!((0..RUNS).filter(covers).count() >= 181);
}

#[test]
fn the_level_of_a_filtered_sensor_is_within_its_error_bar() {
    const RUNS: u32 = 200;
    for memory in [0.5, 0.9] {
        let covers = |&run: &u32| {
            let readings = noisy(run.into(), 500, |_| 0.0).into_iter().scan(0.0, |noise, shock| {
                *noise = memory * *noise + shock;
                Some(*noise as f32)
            });
            let mut detector = Standard::default();
            starts(&mut detector, readings);
            let trend = detector.trend().unwrap();
            trend.level.abs() < 1.96 * trend.level_sd
        };
        // 95% of the runs, less three standard errors of 3 runs.
        let covered = (0..RUNS).filter(covers).count();
        assert!(covered >= 181, "{covered} at {memory}");
    }
}

#[test]
fn a_clean_square_wave_is_exact_and_a_clean_line_has_no_change() {
    for half in [8_u32, 50, 1000] {
        let wave: Vec<f64> =
            (0..8 * half).map(|row| 1.0 + 3.3 * f64::from(row / half % 2)).collect();
        assert_eq!(found(&wave), (1..8).map(|edge| u64::from(edge * half)).collect::<Vec<_>>());
    }
    for slope in [0.0, 1e-3, 0.1, -7.0] {
        assert!(
            found(&(0..5000).map(|row| 7.0 + slope * f64::from(row)).collect::<Vec<_>>())
                .is_empty()
        );
    }
}

#[test]
fn a_glitch_anywhere_is_no_change_and_hides_none() {
    for (row, glitch) in [0, 1, 2, 4, 6, 100].into_iter().zip([1e4, -1e18].into_iter().cycle()) {
        let mut readings = noisy(1, 300, |row| 1e3 + 8.0 * f64::from(row >= 200));
        readings[row] = glitch;
        assert_eq!(found(&readings), [200], "{glitch} in row {row}");
    }
}

#[test]
fn any_readings_leave_a_state_that_restores_and_recovers() {
    for seed in 0..20 {
        let mut detector = Standard::default();
        for (row, size) in noisy(seed, 400, |_| 0.0).into_iter().enumerate() {
            let reading = if row / 30 % 2 == 0 { (25.0 * size).exp() * size } else { size.round() };
            _ = detector.observe(reading as f32);
            assert!(
                Standard::from_snapshot(&saved(&detector)).unwrap() == detector,
                "{seed}, {row}"
            );
        }
        let readings = noisy(seed, 3000, |row| 20.0 * f64::from(row >= 2900));
        let last = starts(&mut detector, readings.iter().map(|&x| x as f32)).pop();
        assert_eq!(last, Some(detector.count() - 100), "seed {seed}");
    }
}

#[test]
fn a_refused_reading_changes_nothing() {
    let mut detector = Standard::default();
    for reading in noisy(2, 40, |_| 5.0) {
        let before = detector.clone();
        assert!([f32::NAN, f32::INFINITY, 1e30].iter().all(|&bad| detector.observe(bad).is_err()));
        assert!(detector == before);
        detector.observe(reading as f32).unwrap();
    }
}

#[test]
fn it_gives_the_trend_and_starts_from_a_baseline() {
    let mut detector = Standard::default();
    assert!(detector.trend().is_err() && size_of::<Standard>() <= 3000);
    let ramp = noisy(3, 1000, |row| 0.02 * row as f64);
    starts(&mut detector, ramp.iter().map(|&x| x as f32));
    let trend = detector.trend().unwrap();
    assert!((trend.level - 20.0).abs() < 3.0 * trend.level_sd && trend.level_sd < 0.5, "{trend:?}");
    assert!((trend.noise_sd - 1.0).abs() < 0.3, "{trend:?}");
    for (level, expected) in [(20.0, &[][..]), (40.0, &[1])] {
        let mut next = Standard::default();
        next.start_from(*detector.best().unwrap().state());
        assert_eq!(starts(&mut next, noisy(4, 50, |_| level).iter().map(|&x| x as f32)), expected);
    }
}

#[test]
fn its_snapshots_pass_the_suite() {
    let readings = noisy(5, 500, |row| 6.0 * f64::from(row / 150 % 2 == 1));
    let step = |detector: &mut Detector<Signal<f32>, 4>, row: u32| {
        detector.observe(readings[row as usize] as f32).unwrap();
        detector.ln_predictive(0.5).map_or(0.0, f64::from)
    };
    snapshot_suite::check_owned(Detector::default, step, (575, 0x48c6_7589));
}
