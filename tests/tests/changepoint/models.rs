//! The detector over each model, and what it refuses.

use microbayes::changepoint::{Detector, Hypothesis, Settings, level_prior};
use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, ExponentialPrior, Likelihood, MultivariateMeanPrior,
    MultivariatePrior, NormalMeanPrior, NormalPrior, NormalVariancePrior, PoissonPrior,
};
use microbayes::distribution::Poisson;
use microbayes::prelude::*;
use microbayes::{Error, Pcg32};
use microbayes_math::variate::{exponential, normal, uniform};

use crate::{assert_near, noisy, starts};

/// `draw` gets 0 before reading 300, and 1 from there on.
#[track_caller]
fn finds_the_change<R: Copy>(prior: impl Likelihood<R>, draw: impl Fn(&mut Pcg32, f32) -> R) {
    let mut rng = Pcg32::new(14, 3);
    let readings = (0..600).map(|index| draw(&mut rng, f32::from(index >= 300)));
    assert_near(&starts(&mut Detector::<_, 16>::new(prior).unwrap(), readings), &[300], 10);
}

#[test]
fn it_finds_a_change_in_every_model() {
    let z = normal::<f32, Pcg32>;
    let identity = [[1.0, 0.0], [0.0, 1.0]];
    finds_the_change(level_prior(0.0, 1.0), |rng, after| (1.0 + 4.0 * after) * z(rng));
    finds_the_change(NormalMeanPrior::new(0.0, 10.0, 1.0), |rng, after| 2.0 * after + z(rng));
    finds_the_change(NormalVariancePrior::about(0.0, 1.0, 1.0), |rng, after| {
        (5.0 - 4.0 * after) * z(rng)
    });
    finds_the_change(MultivariateMeanPrior::about([0.0; 2], identity, 0.01), |rng, after| {
        [z(rng), z(rng) + 2.0 * after]
    });
    // Only the correlation changes.
    finds_the_change(MultivariatePrior::about([0.0; 2], identity, 1.0), |rng, after| {
        let shared = z(rng);
        [shared, (1.0 - 2.0 * after) * shared + 0.3 * z(rng)]
    });
    finds_the_change(BernoulliPrior::<f32>::jeffreys(), |rng, after| {
        uniform::<f32, _>(rng) < 0.05 + 0.7 * after
    });
    finds_the_change(CategoricalPrior::<f32, 3>::uniform(), |rng, after| {
        (1.2 * uniform::<f32, _>(rng) + 1.7 * after) as usize
    });
    finds_the_change(PoissonPrior::new(1.0_f32, 0.2), |rng, after| {
        Poisson::new(3.0 + 6.0 * after).unwrap().draw(rng)
    });
    finds_the_change(ExponentialPrior::new(1.0, 1.0), |rng, after| {
        (1.0 + 9.0 * after) * exponential::<f32, _>(rng)
    });
}

#[test]
fn a_refused_reading_changes_nothing() {
    let mut detector = Detector::<_, 8>::new(level_prior(0.0_f32, 1.0)).unwrap();
    for reading in noisy(15, 40, |_| 0.0) {
        let before = detector.clone();
        for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            assert!(matches!(detector.observe(bad), Err(Error::NotFinite { .. })));
        }
        assert_eq!(detector.observe(1e30), Err(Error::Overflow));
        assert_eq!(detector, before);
        detector.observe(reading as f32).unwrap();
    }
}

#[test]
fn readings_that_overflow_old_segments_leave_a_sound_detector() {
    let mut detector = Detector::<_, 8>::new(level_prior(0.0_f32, 1.0)).unwrap();
    for reading in [1.5e19, -1.5e19, 0.0, 1e-30].repeat(10) {
        detector.observe(reading).unwrap();
        let total: f32 = detector.hypotheses().iter().map(Hypothesis::probability).sum();
        assert!((total - 1.0).abs() <= 8.0 * f32::EPSILON, "{total}");
    }
    starts(&mut detector, noisy(16, 100, |_| 3.0).into_iter().map(|reading| reading as f32));
    assert!(detector.posterior().unwrap().mean().interval(0.999).unwrap().contains(3.0));
}

#[test]
fn impossible_settings_are_refused_at_once_or_at_first_use() {
    type Small = Detector<NormalPrior<f32>, 4>;
    const SOUND: Settings<f32> = Settings::DEFAULT;
    let prior = level_prior(0.0, 1.0);
    for (prior, settings) in [
        (NormalPrior::reference(), SOUND),
        (level_prior(0.0, -1.0), SOUND),
        (prior, Settings { mean_run: 1, ..SOUND }),
        (prior, Settings { odds: 0, ..SOUND }),
        (prior, Settings { delay: 0, ..SOUND }),
        (prior, Settings { glitch_every: Some(1), ..SOUND }),
        (prior, Settings { forgetting: Forgetting::factor(1.5), ..SOUND }),
    ] {
        let error = Small::with_settings(prior, settings).unwrap_err();
        let mut deferred = Small::deferred(prior, settings);
        assert_eq!(deferred.observe(0.0), Err(error));
        assert_eq!(deferred.predictive().err(), Some(error));
    }
    assert!([2, 5].iter().all(|&capacity| Small::with_capacity(prior, SOUND, capacity).is_err()));
    assert!(matches!(Small::new(prior).unwrap().run_length(), Err(Error::NotKnownYet { .. })));
}
