//! The regression's snapshots.

use microbayes::Real;
use microbayes::prelude::*;
use microbayes::regression::{DynamicRegression, Noise, Prior, Regression};
use microbayes_tests::snapshot_suite;

use crate::Random;

fn new<T: Real>() -> Regression<T, 3> {
    let prior = Prior::isotropic(T::of(0.5), Noise::learned(T::ONE, T::TWO));
    Regression::with_forgetting(prior, Forgetting::window(64)).unwrap()
}

fn step<T: Real>(model: &mut Regression<T, 3>, index: u32) -> f64 {
    let (x, reading) = Random::new(index.into()).reading();
    model.observe(&x.map(T::of), T::of(reading)).unwrap().unwrap().scale.to_f64()
}

#[test]
fn the_shared_suite_passes() {
    snapshot_suite::check_owned(new::<f32>, step, (274, 0x9f5b_be13));
    snapshot_suite::check_owned(new::<f64>, step, (510, 0x12e9_8a20));
}

#[test]
fn a_run_time_size_opens_a_fixed_one_and_saves_the_same_bytes() {
    let mut model = new::<f32>();
    for index in 0..300 {
        step(&mut model, index);
        let [mut fixed, mut dynamic] = [[0; Regression::<f32, 3>::MAX_BYTES]; 2];
        let saved = model.save(&mut fixed).unwrap();
        let opened = DynamicRegression::<f32>::open(saved).unwrap();
        assert_eq!(opened.save(&mut dynamic).unwrap(), saved);
    }
}

#[test]
fn every_branch_of_the_update_carries_on_from_a_snapshot_and_at_a_run_time_size() {
    let prior = Prior::isotropic(100.0, Noise::learned(0.1, 1.0));
    for (offset, constant) in [(0.0, 0), (5000.0, 0), (5000.0, 4)] {
        let mut model =
            Regression::<f32, 5>::with_forgetting(prior, Forgetting::window(200)).unwrap();
        let (mut random, mut bytes) = (Random::new(8), [0; Regression::<f32, 5>::MAX_BYTES]);
        for step in 0..1500 {
            let mut x = [(); 5].map(|()| offset + random.normal() as f32);
            x[constant] = 1.0;
            // After a glitch this feature is idle, until its trial wakes it.
            x[1] += if step == 100 { 1000.0 } else { 0.0 };
            // Now and then a feature outweighs all before it, partway through the sweep.
            x[2] += if step % 300 == 299 { 100.0 } else { 0.0 };
            let reading = (x[1] - offset).min(5.0) + 0.1 * random.normal() as f32;
            let mut opened = DynamicRegression::open(model.save(&mut bytes).unwrap()).unwrap();
            assert_eq!(opened.view().predictive(&x), model.predictive(&x));
            assert_eq!(opened.observe(&x, reading), model.observe(&x, reading));
            assert_eq!(snapshot_suite::saved(&opened), snapshot_suite::saved(&model));
            let mut mean = [0.0; 5];
            opened.view().posterior().unwrap().mean(&mut mean).unwrap();
            assert_eq!(mean, model.map().unwrap().as_slice());
        }
    }
}

#[test]
fn a_snapshot_opens_at_every_step_of_any_memory() {
    for lambda in [0.01_f32, 0.5, 0.81, 0.9, 0.99, 1.0] {
        let prior = Prior::isotropic(1e4, Noise::learned(1.0, 2.0));
        let mut model = Regression::with_forgetting(prior, Forgetting::factor(lambda)).unwrap();
        let mut bytes = [0; Regression::<f32, 3>::MAX_BYTES];
        for index in 0..1000 {
            step(&mut model, index);
            let opened = Regression::from_snapshot(model.save(&mut bytes).unwrap());
            assert_eq!(opened.as_ref(), Ok(&model), "{lambda} at {index}");
        }
    }
}
