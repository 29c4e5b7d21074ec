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
    snapshot_suite::check_owned(new::<f32>, step, (167, 0x7678_963a));
    snapshot_suite::check_owned(new::<f64>, step, (295, 0xd760_beb4));
}

#[test]
fn a_run_time_size_opens_a_fixed_one_and_saves_the_same_bytes() {
    let mut model = new::<f32>();
    for index in 0..300 {
        step(&mut model, index);
        let [mut fixed, mut dynamic] = [[0; Regression::<f32, 3>::MAX_BYTES]; 2];
        let saved = model.save(&mut fixed).unwrap();
        let opened = DynamicRegression::<f32>::from_snapshot(saved).unwrap();
        assert_eq!(opened.view(), model.view());
        assert_eq!(opened.save(&mut dynamic).unwrap(), saved);
    }
}
