//! Counts that clump and faults that come in bursts.

use microbayes::Pcg32;
use microbayes::changepoint::Detector;
use microbayes::conjugate::{BernoulliPrior, PoissonPrior};
use microbayes::distribution::Poisson;
use microbayes::prelude::*;
use microbayes_math::variate::uniform;
use microbayes_tests::snapshot_suite;

use crate::starts;

fn of_counts() -> Detector<PoissonPrior<f32>, 16> {
    Detector::new(PoissonPrior::new(1.0, 0.02)).unwrap()
}

fn of_faults() -> Detector<BernoulliPrior<f32>, 16> {
    Detector::new(BernoulliPrior::jeffreys()).unwrap()
}

/// Counts with this mean, which are geometric if they `clump`, and otherwise Poisson.
fn counts(seed: u64, rows: u32, clump: bool, mean: impl Fn(u32) -> f64) -> Vec<u32> {
    let mut rng = Pcg32::new(seed, 1);
    let mut count = |row| {
        let factor = if clump { -uniform::<f64, _>(&mut rng).ln() } else { 1.0 };
        Poisson::new(mean(row) * factor).unwrap().draw(&mut rng)
    };
    (0..rows).map(&mut count).collect()
}

/// Faults that start with this chance, and go on with that one.
fn faults(seed: u64, rows: u32, chances: impl Fn(u32) -> [f64; 2]) -> Vec<bool> {
    let (mut rng, mut is_faulty) = (Pcg32::new(seed, 2), false);
    let mut next = |row| {
        is_faulty = uniform::<f64, _>(&mut rng) < chances(row)[usize::from(is_faulty)];
        is_faulty
    };
    (0..rows).map(&mut next).collect()
}

#[test]
fn clumps_and_bursts_are_not_changes() {
    let mut alarms = [[0; 2]; 3];
    for seed in 0..4 {
        for (mean, alarms) in [3.0, 100.0].into_iter().zip(&mut alarms) {
            let counts = counts(seed, 5000, true, |_| mean);
            alarms[0] += starts(&mut of_counts(), counts.clone()).len();
            alarms[1] += starts(&mut of_counts().robust(), counts).len();
        }
        let faults = faults(seed, 5000, |_| [0.02, 0.8]);
        alarms[2][0] += starts(&mut of_faults(), faults.clone()).len();
        alarms[2][1] += starts(&mut of_faults().robust(), faults).len();
    }
    println!("alarms in 20,000 rows, exact and robust: {alarms:?}");
    assert!(alarms.iter().all(|&[exact, robust]| exact > 50 && robust <= 4));
}

#[test]
fn real_changes_are_still_found() {
    let is_hit = |starts: Vec<u64>| u32::from(starts.len() == 1 && starts[0].abs_diff(300) <= 30);
    let mut hits = [0; 3];
    for seed in 0..50 {
        let step = |before, after| move |row| if row < 300 { before } else { after };
        hits[0] +=
            is_hit(starts(&mut of_counts().robust(), counts(seed, 500, false, step(4.0, 7.0))));
        hits[1] +=
            is_hit(starts(&mut of_counts().robust(), counts(seed, 500, true, step(100.0, 20.0))));
        let chances = |row| [step(0.02, 0.3)(row); 2];
        hits[2] += is_hit(starts(&mut of_faults().robust(), faults(seed, 500, chances)));
    }
    println!("found once, of 50: {hits:?}");
    assert!(hits.iter().all(|&hits| hits >= 45));
}

#[test]
fn the_dispersion_is_in_the_snapshot() {
    let counts = counts(1, 500, true, |_| 30.0);
    let step = |detector: &mut Detector<_, 16>, row: u32| {
        detector.observe(counts[row as usize]).unwrap();
        f64::from(detector.dispersion().unwrap())
    };
    snapshot_suite::check_owned(|| of_counts().robust(), step, (602, 0x6e3d_8efc));
}
