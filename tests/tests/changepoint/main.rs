//! Change point detection, snapshots, and the commands `estimate` and `changepoints`.

#[cfg(feature = "command")]
mod command;
mod events;
mod exact;
mod models;
mod snapshots;

use microbayes::Pcg32;
use microbayes::changepoint::Detector;
use microbayes::conjugate::Likelihood;
use microbayes_math::variate::normal;

/// `length` readings of `level(i)`, with standard normal noise.
fn noisy(seed: u64, length: usize, level: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut rng = Pcg32::new(seed, 3);
    (0..length).map(|index| level(index) + normal::<f64, _>(&mut rng)).collect()
}

/// The starts of the changes that these readings confirm.
fn starts<R: Copy, F: Likelihood<R>, const K: usize>(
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
    let text = microbayes_tests::reference_text("sensors/tcpd/well_log.json");
    let mut data: serde_json::Value = serde_json::from_str(&text).unwrap();
    serde_json::from_value(data["series"][0]["raw"].take()).unwrap()
}
