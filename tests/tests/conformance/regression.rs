//! The regression: by itself, with forgetting, at a run-time size, and as a detector's segment.

use microbayes::changepoint::{Detector, Settings};
use microbayes::regression::{Config, DynamicConfig, Noise, Prior};
use microbayes::{Forgetting, Real};
use microbayes_tests::conformance::Suite;

use crate::level;

pub(crate) fn row<T: Real>(row: u32) -> ([T; 2], T) {
    ([T::ONE, level(3 * row + 1)], level(row))
}

pub(crate) fn bad_rows<T: Real>() -> [([T; 2], T); 4] {
    let (one, nan) = (T::ONE, T::of(f64::NAN));
    [([one, nan], one), ([one; 2], nan), ([one, T::MAX], one), ([one; 2], T::INFINITY)]
}

/// Sound for an `sd` of 1 and 2, and impossible for -1.
pub(crate) fn config<T: Real>(sd: f64, noise: Noise<T>, forgetting: Forgetting<T>) -> Config<T, 2> {
    Config { prior: Prior::isotropic(T::of(sd), noise), forgetting }
}

fn regressions<T: Real>() {
    let (row, bad, none) = (&row::<T>, &bad_rows::<T>(), Forgetting::None);
    let (known, learned) = (Noise::known(T::ONE), Noise::learned(T::ONE, T::TWO));
    for noise in [known, learned] {
        Suite { config: config(1.0, noise, none), row }
            .counts()
            .refuses(bad, config(-1.0, noise, none))
            .has_evidence()
            .merges(config(2.0, noise, none));
        Suite { config: config(1.0, noise, Forgetting::window(10)), row }
            .counts()
            .refuses(bad, config(1.0, noise, Forgetting::window(1)));
        let any_size = |sd| DynamicConfig::new(config(sd, noise, none).view()).unwrap();
        Suite { config: any_size(1.0), row }
            .counts()
            .refuses(bad, any_size(-1.0))
            .has_evidence()
            .merges(any_size(2.0));
        let detector =
            |sd| *Detector::<_, 4>::deferred(config(sd, noise, none), Settings::DEFAULT).config();
        Suite { config: detector(1.0), row }.counts().refuses(bad, detector(-1.0));
    }
    Suite { config: config(1.0, known, none), row }.takes_precisions();
    Suite { config: config(1.0, learned, Forgetting::window(10)), row }.advances(5, 10);
}

#[test]
fn in_f32() {
    regressions::<f32>();
}

#[test]
fn in_f64() {
    regressions::<f64>();
}

#[test]
fn a_detector_finds_where_a_gain_changes_and_gives_the_new_one() {
    let prior = config(3.0, Noise::learned(0.1_f32, 3.0), Forgetting::None);
    let (mut detector, mut starts) = (Detector::<_, 16>::new(prior).unwrap(), Vec::new());
    for (index, (features, wobble)) in (0..300).map(|index| (index, row::<f32>(index))) {
        let gain = if index < 200 { 1.0 } else { 2.0 };
        let change = detector.update(&features, gain * (features[1] + 1.0) + 0.1 * wobble).unwrap();
        starts.extend(change.map(|change| change.start));
    }
    assert_eq!(starts, [200]);
    assert!((detector.segment().unwrap().map().unwrap()[1] - 2.0).abs() < 0.05);
    let forgets = Settings { forgetting: Forgetting::window(9), ..Settings::DEFAULT };
    assert!(Detector::<_, 16>::with_settings(prior, forgets).is_err());
}
