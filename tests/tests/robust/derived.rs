//! Error bars of derived quantities, against the covariance, calculus and draws.

use microbayes::Pcg32;
use microbayes::distribution::{Dirichlet, Gamma, MultivariateT};
use microbayes::prelude::*;
use microbayes::regression::{self, Prior, Regression};
use microbayes_tests::assert_relative;
use nalgebra::Vector2;

use crate::sensor::Noise;
use crate::trial::{Job, Miss, Tally, runs};

#[test]
fn a_combination_and_a_ratio_follow_from_the_covariance() {
    let rng = &mut Pcg32::new(1, 2);
    let mut model = Regression::<f64, 2>::new(Prior::flat(regression::Noise::Unknown)).unwrap();
    for (features, reading) in Job::WhiteFeature.log(&Noise::White.draw(50, rng), rng) {
        model.observe(&[1.0, features[1].into()], reading.into()).unwrap();
    }
    let posterior = model.posterior().unwrap();
    let (mean, covariance) = (posterior.mean().unwrap(), posterior.covariance().unwrap());
    let sd = |weights: Vector2<f64>| weights.dot(&(covariance * weights)).sqrt();
    let fitted = posterior.combination(&[1.0, 1500.0]).unwrap();
    assert_relative(fitted.location(), mean[0] + 1500.0 * mean[1], 1e-13);
    assert_relative(fitted.sd().unwrap(), sd(Vector2::new(1.0, 1500.0)), 1e-11);
    let zero = posterior.derived(|&[offset, gain]| -offset / gain).unwrap();
    assert_relative(zero.sd().unwrap(), sd(Vector2::new(-1.0, mean[0] / mean[1]) / mean[1]), 1e-8);
    assert!(posterior.derived(|_| 1.0).is_err() && posterior.derived(|&[a, _]| a.ln()).is_err());
}

#[test]
fn a_ratio_is_covered_in_f32_on_filtered_noise() {
    let tally = Tally::of(runs(200, |rng| {
        let mut model = Robust::new(
            Regression::<f32, 2>::new(Prior::flat(regression::Noise::Unknown)).unwrap(),
        );
        for (features, reading) in Job::SlowFeature.log(&Noise::Filtered(0.9).draw(2000, rng), rng)
        {
            _ = model.observe(&[1.0, features[1]], reading);
        }
        Miss::of(model.posterior().unwrap().derived(|&[offset, gain]| -offset / gain), 800.0)
    }));
    assert!(tally.covers(0.9) && tally.is_within(tally.over_oracle(), 1.5), "{tally}");
}

#[test]
fn other_posteriors_agree_with_their_draws() {
    const DRAWS: u32 = 40_000;
    let check = |sd: Option<f64>, draw: &dyn Fn(&mut Pcg32) -> f64| {
        let rng = &mut Pcg32::new(3, 4);
        let draws: Vec<f64> = (0..DRAWS).map(|_| draw(rng)).collect();
        let mean = draws.iter().sum::<f64>() / f64::from(DRAWS);
        let variance =
            draws.iter().map(|draw| (draw - mean).powi(2)).sum::<f64>() / f64::from(DRAWS);
        assert_relative(sd.unwrap(), variance.sqrt(), 4.0 / f64::from(DRAWS).sqrt());
    };
    let vector = MultivariateT::new([1.0, 2.0], &[[2.0, 0.9], [0.9, 1.0]], 20.0).unwrap();
    check(vector.combination(&[1.0, -2.0]).unwrap().sd(), &|rng| {
        let [a, b] = vector.draw(rng);
        a - 2.0 * b
    });
    let shares = Dirichlet::<f64, 3>::new(&[30.0, 50.0, 20.0]).unwrap();
    check(shares.combination(&[1.0, -1.0, 0.0]).unwrap().sd(), &|rng| {
        let [a, b, _] = shares.draw(rng);
        a - b
    });
    let rate = Gamma::new(4000.0, 7.0).unwrap();
    check(rate.derived(|&[rate]| 1.0 / rate).unwrap().sd(), &|rng| 1.0 / rate.draw(rng));
}
