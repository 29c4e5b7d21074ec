//! Robust estimators merge, and carry on from exact ones.

use microbayes::conjugate::{Model, NormalPrior};
use microbayes::prelude::*;
use microbayes::{Error, Pcg32};

use crate::sensor::Noise;
use crate::trial::{Miss, Tally, runs};

fn readings(noise: Noise, rows: usize, rng: &mut Pcg32) -> Vec<f32> {
    noise.draw(rows, rng).into_iter().map(|noise| (20.0 + noise) as f32).collect()
}

#[test]
fn a_merged_fleet_is_covered() {
    let fleets = [
        [Noise::White; 4],
        [Noise::Filtered(0.9); 4],
        [Noise::White, Noise::White, Noise::Held(10), Noise::Filtered(0.95)],
    ];
    for noises in fleets {
        let tally = Tally::of(runs(200, |rng| {
            let new = Robust::new(Model::new(NormalPrior::<f32>::reference()).unwrap());
            let mut fleet = new;
            for (noise, rows) in noises.into_iter().zip([2000, 12, 500, 1000]) {
                let mut device = new;
                [65_535.0]
                    .into_iter()
                    .chain(readings(noise, rows, rng))
                    .for_each(|reading| _ = device.observe(reading));
                fleet.merge(&device).unwrap();
            }
            assert_eq!(fleet.exact().unwrap().count() + fleet.refused(), 3516);
            Miss::of(fleet.posterior().map(|it| it.mean()), 20.0)
        }));
        println!("{noises:?}: {tally}");
        assert!(tally.covers(0.9) && tally.is_within(tally.over_oracle(), 1.5));
    }
}

#[test]
fn what_an_exact_estimator_learned_is_kept_and_guarded_at_once() {
    let mut exact = Model::new(NormalPrior::<f32>::reference()).unwrap();
    exact.observe_all(&readings(Noise::White, 1000, &mut Pcg32::new(1, 2))).unwrap();
    let mut robust = Robust::new(exact);
    for _ in 0..50 {
        assert_eq!(robust.observe(65_535.0), Err(Error::Outlier));
    }
    assert_eq!((robust.posterior(), robust.count()), (exact.posterior(), 1000));
    let other = Model::new(NormalPrior::about(20.0, 1.0, 1.0)).unwrap();
    assert_eq!(robust.adopt(&other), Err(Error::PriorsDiffer));
}
