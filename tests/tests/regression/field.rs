//! Glitches, stuck sensors and features that say nothing.

use microbayes::Error;
use microbayes::prelude::*;
use microbayes::regression::{Gate, Noise, Prior, Regression};

use crate::Random;

#[test]
fn a_glitch_is_refused_and_a_lasting_shift_is_followed() {
    let prior = Prior::isotropic(1e4, Noise::learned(3.0, 1.0));
    let mut model = Regression::<f32, 1>::with_forgetting(prior, Forgetting::window(50)).unwrap();
    let (mut gate, mut random) = (Gate::new(6.0), Random::new(1));
    let mut near = |level: f64| (level + 3.0 * random.normal()) as f32;
    for _ in 0..200 {
        model.observe_gated(&[1.0], near(2000.0), &mut gate).unwrap();
    }
    let before = model;
    assert_eq!(model.observe_gated(&[1.0], 65_535.0, &mut gate), Err(Error::Outlier));
    assert_eq!((&model, gate.refused), (&before, 1));
    model.observe_gated(&[1.0], near(2000.0), &mut gate).unwrap();

    let accepted =
        (0..500).filter(|_| model.observe_gated(&[1.0], near(2500.0), &mut gate).is_ok());
    // The shift is 167 sd, and the limit of 6 sd doubles with every 12 refusals: 58 of them, give or
    // take the 12% to which the gate knows the noise.
    let refused = 500 - accepted.count() as u32;
    assert!(refused.abs_diff(58) <= 6 && gate.refused == refused + 1, "{refused}");
    assert!((model.map().unwrap()[0] - 2500.0).abs() < 3.0);
}

#[test]
fn columns_that_repeat_others_are_named() {
    type Features = fn(f32, f32) -> [f32; 4];
    let cases: [(Features, u8); 4] = [
        (|a, b| [1.0, a, a, b], 2),
        (|a, b| [1.0, 3.3, a, b], 1),
        (|a, b| [a, b, 1.0, 0.1 * a - 0.7 * b], 3),
        (|a, b| [0.0, 1.0, a, b], 0),
    ];
    for (features, column) in cases {
        let mut model = Regression::<f32, 4>::new(Prior::flat(Noise::Unknown)).unwrap();
        let mut random = Random::new(2);
        for count in 1..=20_000 {
            let ([_, a, b], reading) = random.reading();
            model.observe(&features(a as f32, b as f32), reading as f32).unwrap();
            assert!(count < 10 || model.map() == Err(Error::NotIdentified { column }), "{count}");
        }
    }
}

#[test]
fn what_is_not_known_yet_is_said() {
    let mut model = Regression::<f64, 2>::new(Prior::flat(Noise::Unknown)).unwrap();
    assert_eq!(model.map(), Err(Error::NotIdentified { column: 0 }));
    assert_eq!(model.observe(&[1.0, 1.0], 3.0), Ok(None));
    assert_eq!(model.map(), Err(Error::NotIdentified { column: 1 }));
    assert_eq!(model.observe(&[1.0, 2.0], 5.0), Ok(None));
    assert_eq!(model.map(), Ok([1.0, 2.0].into()));
    assert!(matches!(model.predictive(&[1.0, 0.0]), Err(Error::NotKnownYet { .. })));
    assert_eq!(model.observe(&[1.0, 3.0], 7.5), Ok(None));
    assert_eq!(model.predictive(&[1.0, 0.0]).unwrap().sd(), None);
    assert!(matches!(model.posterior().unwrap().sd(), Err(Error::NotKnownYet { .. })));
    assert!(matches!(model.ln_evidence(), Err(Error::ImproperPrior { .. })));
}

#[test]
fn a_stuck_or_noise_free_sensor_leaves_the_estimator_able_to_learn() {
    let learned = Prior::isotropic(100.0, Noise::learned(0.1, 1.0));
    let setups =
        [(Prior::flat(Noise::Unknown), Forgetting::None), (learned, Forgetting::window(50))];
    for ((prior, forgetting), slope) in setups.into_iter().flat_map(|s| [(s, 0.0), (s, 0.5)]) {
        let mut model = Regression::<f32, 2>::with_forgetting(prior, forgetting).unwrap();
        for step in 0..10_000_u16 {
            let x = f32::from(step % 7);
            let surprise = model.observe(&[1.0, x], 20.0 + slope * x).unwrap();
            if step > 5 {
                let (surprise, predictive) =
                    (surprise.unwrap(), model.predictive(&[1.0, x]).unwrap());
                assert!((surprise.error / surprise.scale).is_finite());
                assert!(predictive.interval(0.95).unwrap().contains(20.0 + slope * x));
                assert!(model.posterior().unwrap().sd().unwrap().min() >= 0.0);
            }
        }
        // As many again at another level. Without forgetting, the answer is half way.
        for step in 0..10_000_u16 {
            let x = f32::from(step % 7);
            model.observe(&[1.0, x], 30.0 + slope * x).unwrap();
        }
        let expected = if forgetting == Forgetting::None { 25.0 } else { 30.0 };
        assert!((model.map().unwrap()[0] - expected).abs() < 0.01);
    }
}

#[test]
fn units_do_not_matter() {
    let fit = |feature_unit: f32, reading_unit: f32| {
        let mut model = Regression::<f32, 3>::new(Prior::flat(Noise::Unknown)).unwrap();
        let mut random = Random::new(3);
        for _ in 0..500 {
            let ([one, a, b], reading) = random.reading();
            let x = [one as f32, a as f32 * feature_unit, b as f32];
            model.observe(&x, reading as f32 * reading_unit)?;
        }
        let predictive = model.predictive(&[1.0, feature_unit, 1.0])?;
        Ok([predictive.location() / reading_unit, predictive.scale() / reading_unit])
    };
    // Powers of two, so that not even the rounding may differ.
    let (small, large) = (2.0_f32.powi(-40), 2.0_f32.powi(40));
    for (feature_unit, reading_unit) in [(small, small), (small, large), (large, small)] {
        assert_eq!(fit(feature_unit, reading_unit), fit(1.0, 1.0));
    }
    assert_eq!(fit(1.0, 1e-25), Err(Error::Underflow));
    assert_eq!(fit(1e25, 1.0), Err(Error::Overflow));
    assert!(fit(1e-25, 1.0).is_err());
}

#[test]
fn intervals_cover_at_their_stated_rate() {
    const TRIALS: u64 = 4000;
    let mut covered = [0.0; 2];
    for seed in 0..TRIALS {
        let mut model = Regression::<f64, 3>::new(Prior::flat(Noise::Unknown)).unwrap();
        let mut random = Random::new(seed);
        for (x, reading) in core::iter::repeat_with(|| random.reading()).take(7) {
            model.observe(&x, reading).unwrap();
        }
        let (x, reading) = random.reading();
        let slope = model.posterior().unwrap().coefficient(1).unwrap();
        covered[0] += f64::from(slope.interval(0.9).unwrap().contains(-2.0));
        covered[1] +=
            f64::from(model.predictive(&x).unwrap().interval(0.9).unwrap().contains(reading));
    }
    let standard_error = (0.9 * 0.1 / TRIALS as f64).sqrt();
    assert!(covered.iter().all(|n| (n / TRIALS as f64 - 0.9).abs() < 4.0 * standard_error));
}
