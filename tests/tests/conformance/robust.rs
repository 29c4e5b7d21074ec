//! The robust form, over a regression and over each kind of conjugate model.

use microbayes::Forgetting;
use microbayes::conjugate::{
    BernoulliPrior, Conjugate, Entries, Events, Likelihood, MultivariatePrior, NormalPrior,
    PoissonPrior, Saved, Trials,
};
use microbayes::regression::{DynamicConfig, Gate, Noise, Regression};
use microbayes::robust::{Guarded, Robust, ValidRange};
use microbayes_tests::conformance::Suite;
use microbayes_tests::snapshot_suite::{check_owned, saved};

use crate::level;
use crate::regression::{bad_rows, config, row};

#[test]
fn a_regression() {
    let (noise, row) = (Noise::learned(1.0_f32, 2.0), &row::<f32>);
    let robust = |sd, forgetting| Guarded::new(config(sd, noise, forgetting));
    Suite { config: robust(1.0, Forgetting::None), row }
        .counts()
        .refuses(&bad_rows(), robust(-1.0, Forgetting::None))
        .saves((700, 0x979c_0cff));
    let ranged = robust(1.0, Forgetting::window(10)).with_valid_features([ValidRange(0.0, 9.0); 2]);
    Suite { config: ranged, row }
        .counts()
        .refuses(&bad_rows(), ranged.with_valid_readings(1.0, 0.0))
        .advances(5, 10);
}

/// The snapshot is taken while a glitch at power-on is being taken back.
#[test]
fn a_snapshot_at_any_step_of_the_first_check_carries_on_at_any_size() {
    let exact = config(9.0, Noise::learned(1.0_f32, 0.1), Forgetting::None);
    let guarded = Guarded::new(exact).with_valid_readings(f32::MIN, 1e6);
    let glitchy = |index| if index == 0 { (row(0).0, 65_535.0) } else { row::<f32>(index) };
    let step = |model: &mut Robust<_>, index| {
        let (features, reading) = glitchy(index);
        _ = model.update(&features, reading);
        f64::from(
            model
                .predict(&features)
                .map_or(0.0, |next: microbayes::distribution::StudentT<f32>| next.scale()),
        )
    };
    check_owned(|| Robust::start(guarded).unwrap(), step, (708, 0x6253_d385));

    let mut unbroken = Robust::start(guarded).unwrap();
    let mut restored = Robust::<DynamicConfig<f32>>::open(&saved(&unbroken)).unwrap();
    for (index, (features, reading)) in (0..80).map(|index| (index, glitchy(index))) {
        restored = Robust::open(&saved(&restored)).unwrap();
        assert_eq!(restored.observe(&features, reading).is_ok(), step(&mut unbroken, index) > 0.0);
        assert_eq!(saved(&restored), saved(&unbroken), "row {index}");
    }
    assert!(restored.taken_back().eq([0]));
}

#[test]
fn a_snapshot_carries_on_while_a_stuck_feature_is_taken_back() {
    let guarded = Guarded::new(config(9.0, Noise::learned(1.0_f32, 0.1), Forgetting::None));
    let mut unbroken = Robust::<_>::start(guarded).unwrap();
    let mut restored = Robust::<DynamicConfig<f32>>::open(&saved(&unbroken)).unwrap();
    for index in 0..80 {
        let ([one, feature], reading) = row::<f32>(index);
        let features = [one, if index < 40 { 65_535.0 } else { feature }];
        restored = Robust::open(&saved(&restored)).unwrap();
        assert_eq!(restored.observe(&features, reading), unbroken.observe(&features, reading));
        assert_eq!(saved(&restored), saved(&unbroken), "row {index}");
    }
    assert!(restored.taken_back().take(40).eq(0..40));
}

#[track_caller]
fn family<F: Saved<Real = f32> + Entries<R> + Likelihood<R>, R: Copy>(
    about: impl Fn(f32) -> F,
    reading: impl Fn(u32) -> R,
    bad: R,
    pinned: (usize, u32),
) {
    let robust = |x| Guarded::new(Conjugate { prior: about(x), forgetting: Forgetting::None });
    Suite { config: robust(1.0), row: &|row| ((), reading(row)) }
        .counts()
        .refuses(&[((), bad)], robust(-1.0))
        .saves(pinned);
}

#[test]
fn a_level() {
    family(|x| NormalPrior::about(1.0, 1.0, x), level::<f32>, 1e30, (454, 0xbb3c_1177));
}

#[test]
fn a_vector() {
    let (pair, unit) = (|row| [level(row), level(3 * row + 1)], [[1.0, 0.0], [0.0, 1.0]]);
    family(
        |x| MultivariatePrior::about([1.0; 2], unit, x),
        pair,
        [1.0, f32::NAN],
        (730, 0x7f73_e0cc),
    );
}

#[test]
fn a_probability() {
    let trials = |successes| Trials { successes, trials: 4 };
    family(|x| BernoulliPrior::new(x, 1.0), |row| trials(row % 3), trials(5), (125, 0xfc48_2531));
}

#[test]
fn a_rate() {
    let over = |count, exposure| Events { count, exposure };
    family(
        |x| PoissonPrior::about(1.0, x),
        |row| over(row % 5, 2.0),
        over(1, -1.0),
        (434, 0xfb8c_7283),
    );
}

#[test]
fn a_gate_alone_saves() {
    let step = |gate: &mut Gate<f32>, index| {
        let mut model =
            Regression::<f32, 2>::start(config(1.0, Noise::known(1.0), Forgetting::None)).unwrap();
        let (features, reading) = row::<f32>(index);
        _ = model.observe_gated(&features, if index % 7 == 0 { 99.0 } else { reading }, gate);
        gate.refused.into()
    };
    check_owned(|| Gate::new(5.0), step, (52, 0xdd22_f765));
}
