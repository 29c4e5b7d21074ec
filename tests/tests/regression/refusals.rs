//! Bad input gets a named error, and changes nothing.

use microbayes::regression::{DynamicRegression, Gate, Noise, Prior, Regression};
use microbayes::snapshot::{FromSnapshot, Snapshot};
use microbayes::{Error, Forgetting};
use microbayes_tests::seeded;
use proptest::prelude::*;

use crate::Random;

type Model = Regression<f32, 3>;

const PRIOR: Prior<f32, 3> = Prior::isotropic(10.0, Noise::learned(1.0, 1.0));

#[test]
fn a_bad_reading_changes_nothing_at_any_step() {
    let (mut model, mut random) = (Model::deferred(PRIOR, Forgetting::window(40)), Random::new(1));
    for _ in 0..300 {
        let before = model;
        for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30] {
            let cause =
                |what| if bad == 1e30 { Error::Overflow } else { Error::NotFinite { what } };
            assert_eq!(model.observe(&[1.0, 2.0, 3.0], bad), Err(cause("the reading")));
            assert_eq!(model.observe(&[1.0, 2.0, bad], 1.0), Err(cause("a feature")));
            assert!(model.observe_gated(&[bad, 2.0, 3.0], 1.0, &mut Gate::new(4.0)).is_err());
            assert!(model.observe_weighted(&[1e3, 2.0, 3.0], 1.0, bad).is_err());
        }
        assert!(model.observe_weighted(&[1.0, 2.0, 3.0], 1.0, 0.0).is_err());
        assert_eq!(model, before);
        let (x, reading) = random.reading();
        model.observe(&x.map(|x| x as f32), reading as f32).unwrap();
    }
}

#[test]
fn a_run_time_size_refuses_a_row_of_another() {
    let mut model = DynamicRegression::new(Model::new(PRIOR).unwrap().config().view()).unwrap();
    let before = model;
    assert!(matches!(model.observe(&[1.0, 2.0], 1.0), Err(Error::OutOfRange { .. })));
    assert_eq!(model, before);
}

#[test]
fn bad_settings_are_named() {
    let known = Noise::known(1.0);
    let cases = [
        (Prior::isotropic(-1.0, known), Forgetting::None, "a prior sd must be above zero"),
        (Prior::diagonal([f32::NAN; 3], [1.0; 3], known), Forgetting::None, "the prior is NaN"),
        (Prior::isotropic(1.0, Noise::known(0.0)), Forgetting::None, "the noise's sd must be"),
        (Prior::isotropic(1.0, Noise::Unknown), Forgetting::None, "known or guessed"),
        (Prior::isotropic(1e30, known), Forgetting::None, "too small for this float"),
        (Prior::flat(known), Forgetting::window(9), "forgetting needs a proper prior"),
        (PRIOR.with_feature_noise([0.0, -1.0, 0.0]), Forgetting::window(9), "a feature's noise"),
        (PRIOR.with_feature_noise([f32::NAN; 3]), Forgetting::window(9), "a feature's noise"),
        (PRIOR.with_feature_noise([1.0; 3]), Forgetting::None, "with forgetting"),
        (PRIOR, Forgetting::factor(1.5), "the forgetting factor must be"),
        (PRIOR, Forgetting::window(1), "the window must be at least 2"),
    ];
    for (prior, forgetting, message) in cases {
        let error = Model::with_forgetting(prior, forgetting).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        let mut deferred = Model::deferred(prior, forgetting);
        assert_eq!(deferred.map(), Err(error));
        assert_eq!(deferred.observe(&[1.0; 3], 1.0), Err(error));
    }
    for covariance in [[[1.0, 2.0], [2.0, 1.0]], [[1.0, 0.5], [0.0, 1.0]]] {
        assert!(Prior::<f32, 2>::full(&[0.0; 2].into(), &covariance.into(), known).is_err());
    }
}

#[test]
fn only_like_estimators_that_do_not_forget_merge() {
    let mut model = Model::new(PRIOR).unwrap();
    let other = Model::new(Prior::isotropic(11.0, Noise::learned(1.0, 1.0))).unwrap();
    assert_eq!(model.merge(&other), Err(Error::PriorsDiffer));
    let forgetful = Model::with_forgetting(PRIOR, Forgetting::window(9)).unwrap();
    assert!(matches!(model.merge(&forgetful), Err(Error::Forgets { .. })));
    assert!(matches!(forgetful.ln_evidence(), Err(Error::Forgets { .. })));
}

#[test]
fn a_state_near_overflow_refuses_more() {
    let mut model = Regression::<f32, 1>::new(Prior::flat(Noise::Unknown)).unwrap();
    let accepted = (0..100_000).take_while(|_| model.observe(&[3e16], 1.0).is_ok()).count();
    assert!((1000..100_000).contains(&accepted));
    assert_eq!(model.observe(&[3e16], 1.0), Err(Error::Overflow));
    assert!((model.map().unwrap()[0] * 3e16 - 1.0).abs() < 1e-5);
}

/// Any float at all, with moderate ones common enough to build a state.
fn wild() -> impl Strategy<Value = f32> {
    prop_oneof![4 => -3.0_f32..3.0, 1 => Just(0.0), 2 => any::<u32>().prop_map(f32::from_bits)]
}

proptest! {
    #![proptest_config(seeded(3000))]

    /// A snapshot refuses any state that is not finite and in bounds, so it serves as the check.
    #[test]
    fn no_accepted_input_spoils_the_state(
        setup in 0..6_usize,
        rows in prop::collection::vec(([wild(), wild(), wild()], wild()), 1..60),
    ) {
        let mut model = [
            Model::deferred(Prior::flat(Noise::Unknown), Forgetting::None),
            Model::deferred(PRIOR, Forgetting::None),
            Model::deferred(PRIOR, Forgetting::window(8)),
            Model::deferred(PRIOR, Forgetting::factor(f32::EPSILON)),
            Model::deferred(PRIOR.with_feature_noise([0.0, 1.0, 1e9]), Forgetting::window(2)),
            Model::deferred(Prior::isotropic(1e-9, Noise::known(1.0)), Forgetting::window(99)),
        ][setup];
        for (x, reading) in rows {
            let before = model;
            prop_assert!(model.observe(&x, reading).is_ok() || model == before);
            prop_assert!(model.map().iter().flatten().all(|mean| mean.is_finite()));
        }
        let mut bytes = [0; Model::MAX_BYTES];
        prop_assert_eq!(Model::from_snapshot(model.save(&mut bytes).unwrap()), Ok(model));
    }

    /// One wild value among good ones, at any offset and in any unit.
    #[test]
    fn no_input_spoils_a_settled_state(
        offset in prop::sample::select(&[0.0, 3000.0][..]),
        units in prop::array::uniform3(prop::sample::select(&[1e-10, 1.0, 1e10][..])),
        (place, value) in (0..5_usize, wild()),
    ) {
        let mut model = Regression::<f32, 4>::new(Prior::flat(Noise::Unknown)).unwrap();
        let mut random = Random::new(2);
        let mut next = || {
            let shared = offset + random.normal();
            let [a, b, c] = units.map(|unit| (unit * (shared + random.normal())) as f32);
            [1.0, a, b, c, random.normal() as f32]
        };
        for step in 0..120 {
            let mut row = next();
            row[place] = if step == 100 { value } else { row[place] };
            let (before, [x @ .., reading]) = (model, row);
            prop_assert!(model.observe(&x, reading).is_ok() || (step == 100 && model == before));
        }
        prop_assert!(model.map().iter().flatten().all(|mean| mean.is_finite()));
        let mut bytes = [0; Regression::<f32, 4>::MAX_BYTES];
        let saved = model.save(&mut bytes).unwrap();
        prop_assert_eq!(Regression::from_snapshot(saved), Ok(model));
    }
}
