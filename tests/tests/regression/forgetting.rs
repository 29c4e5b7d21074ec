//! Forgetting while every feature moves, against its definition on the precision matrix.

use microbayes::Forgetting;
use microbayes::regression::{Noise, Prior, Regression};
use microbayes_tests::assert_relative;
use nalgebra::{Matrix3, Vector3};

use crate::Random;

const NOISE_SD: f64 = 0.1;

fn taught(window: u32) -> Regression<f64, 3> {
    let prior = Prior::isotropic(2.0, Noise::known(NOISE_SD));
    let mut model = Regression::with_forgetting(prior, Forgetting::window(window)).unwrap();
    let mut random = Random::new(5);
    for (x, reading) in std::iter::repeat_with(|| random.reading()).take(10 * window as usize) {
        model.observe(&x, reading).unwrap();
    }
    model
}

#[test]
fn a_moving_input_gives_exponentially_weighted_least_squares() {
    for (prior_sd, window) in [(1e3, 16), (1.0, 100), (0.03, 1000)] {
        let prior = Prior::isotropic(prior_sd, Noise::known(NOISE_SD));
        let mut model = Regression::with_forgetting(prior, Forgetting::window(window)).unwrap();
        let mut precision = Matrix3::identity() * (NOISE_SD / prior_sd).powi(2);
        let (mut moment, mut random) = (Vector3::zeros(), Random::new(3));
        for step in 0..4000 {
            let ((x, reading), lambda) = (random.reading(), 1.0 - 1.0 / f64::from(window));
            model.observe(&x, reading).unwrap();
            let x = Vector3::from(x);
            precision = precision * lambda + x * x.transpose();
            moment = moment * lambda + x * reading;
            if step >= 5 {
                let (posterior, inverse) = (model.posterior().unwrap(), precision.try_inverse());
                let (covariance, mean) =
                    (inverse.unwrap() * NOISE_SD.powi(2), inverse.unwrap() * moment);
                assert!((posterior.mean().unwrap() - mean).norm() < 1e-9 * mean.norm());
                let gap = posterior.covariance().unwrap() - covariance;
                assert!(gap.norm() < 1e-9 * covariance.norm(), "{window} at {step}");
            }
        }
    }
}

#[test]
fn a_gap_in_time_keeps_the_mean_and_widens_as_a_random_walk() {
    let before = taught(1000);
    let variance = |model: &Regression<f64, 3>| model.posterior().unwrap().sd().unwrap()[2].powi(2);
    for steps in [1, 40, 5000, 200_000, u32::MAX] {
        let mut model = before;
        model.forget(steps).unwrap();
        assert_eq!(model.map(), before.map());
        // The walk is at the pace of the pivot's peak, which is a few percent above its mean.
        let growth = variance(&model) / variance(&before) - 1.0;
        assert_relative(growth, f64::from(steps) / 1000.0, 0.1);
    }
    let (mut at_once, mut in_steps) = (before, before);
    at_once.forget(5000).unwrap();
    (0..5000).for_each(|_| in_steps.forget(1).unwrap());
    assert_relative(variance(&in_steps), variance(&at_once), 0.01);
}

#[test]
fn the_noise_estimate_fades_too() {
    let prior = Prior::isotropic(1e3, Noise::learned(1.0, 3.0));
    let mut model = Regression::<f64, 3>::with_forgetting(prior, Forgetting::factor(0.99)).unwrap();
    let mut random = Random::new(6);
    for count in 1..=1000 {
        let (x, reading) = random.reading();
        model.observe(&x, reading).unwrap();
        let remembered = (1.0 - 0.99_f64.powi(count)) / 0.01;
        assert_relative(model.posterior().unwrap().dof(), 3.0 + remembered, 1e-12);
    }
    model.forget(u32::MAX).unwrap();
    let posterior = model.posterior().unwrap();
    assert_eq!((posterior.dof(), posterior.noise_sd()), (3.0, Ok(1.0)));
}
