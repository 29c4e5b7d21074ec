//! Change point detection, snapshots, and the commands `estimate` and `changepoints`.

#[cfg(feature = "command")]
mod command;
mod dispersion;
mod events;
mod exact;
mod models;
mod signal;
mod snapshots;

use std::collections::BTreeSet;

use microbayes::Pcg32;
use microbayes::changepoint::{Detector, Weighs};
use microbayes::estimator::Scores;
use microbayes_math::variate::normal;

/// `length` readings of `level(i)`, with standard normal noise.
fn noisy(seed: u64, length: usize, level: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut rng = Pcg32::new(seed, 3);
    (0..length).map(|index| level(index) + normal::<f64, _>(&mut rng)).collect()
}

/// The starts of the changes that these readings confirm.
fn starts<R: Copy, F: Weighs<R, Input = ()> + Scores<R>, const K: usize>(
    detector: &mut Detector<F, K>,
    readings: impl IntoIterator<Item = R>,
) -> Vec<u64> {
    let changes = readings.into_iter().filter_map(|reading| detector.observe(reading).unwrap());
    changes.map(|change| change.start).collect()
}

#[track_caller]
fn assert_near(found: &[u64], expected: &[u64], margin: u64) {
    let is_near = found.iter().zip(expected).all(|(found, &at)| found.abs_diff(at) <= margin);
    assert!(found.len() == expected.len() && is_near, "{found:?} is not about {expected:?}");
}

/// The 675 points of the well log (Ó Ruanaidh and Fitzgerald 1996; van den Burg and Williams 2020).
fn well_log() -> Vec<f64> {
    tcpd("well_log")
}

/// A series of that benchmark, by its path.
fn tcpd(name: &str) -> Vec<f64> {
    let text = microbayes_tests::reference_text(&format!("sensors/tcpd/{name}.json"));
    let mut data: serde_json::Value = serde_json::from_str(&text).unwrap();
    serde_json::from_value(data["series"][0]["raw"].take()).unwrap()
}

/// The share of `total` that is matched, where each of `found` can match one true change within 5.
fn matched(truth: &BTreeSet<u64>, found: &BTreeSet<u64>, total: usize) -> f64 {
    let mut free = found.clone();
    for &at in truth {
        let near =
            free.range(at.saturating_sub(5)..=at + 5).min_by_key(|x| x.abs_diff(at)).copied();
        near.map(|near| free.remove(&near));
    }
    (found.len() - free.len()) as f64 / total as f64
}

/// F1 against the annotators of a series, as van den Burg and Williams (2020) define it: row 0 counts
/// as a change in every set.
fn f1_score(series: &str, starts: &[u64]) -> f64 {
    let with_start = |rows: Vec<u64>| rows.into_iter().chain([0]).collect::<BTreeSet<_>>();
    let all = microbayes_tests::reference_text("sensors/tcpd/series/annotations.json");
    let all: serde_json::Value = serde_json::from_str(&all).unwrap();
    let marks = all[series].as_object().unwrap().values();
    let marks: Vec<_> =
        marks.map(|rows| with_start(serde_json::from_value(rows.clone()).unwrap())).collect();
    let found = with_start(starts.to_vec());
    let precision = matched(&marks.iter().flatten().copied().collect(), &found, found.len());
    let recall =
        marks.iter().map(|one| matched(one, &found, one.len())).sum::<f64>() / marks.len() as f64;
    2.0 * precision * recall / (precision + recall)
}

fn nile() -> Vec<f64> {
    let text = microbayes_tests::reference_text("sensors/classic/nile.csv");
    text.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse().unwrap()).collect()
}

/// Noise of which each value keeps the share `memory` of the last.
fn filtered(noise: &[f64], memory: f64) -> Vec<f64> {
    let next = |last: &mut f64, noise: &f64| {
        *last = memory * *last + noise;
        Some(*last)
    };
    noise.iter().scan(0.0, next).collect()
}
