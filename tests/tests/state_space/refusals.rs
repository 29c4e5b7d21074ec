//! A model or an input that does not fit gives a named error, and changes nothing.

use microbayes::Error;
use microbayes::prelude::*;
use microbayes::state_space::{
    Coefficient, Correlated, Covariance, Cycle, Jacobian, Kalman, Level, Sensor, Transition, Trend,
};

#[track_caller]
fn assert_names<V>(outcome: Result<V, Error>, message: &str) {
    assert_eq!(outcome.err().map(|error| error.to_string()).as_deref(), Some(message));
}

#[test]
fn impossible_settings_are_named() {
    assert_names(Kalman::level(-1.0, 1.0), "a drift must be zero or more");
    assert_names(Kalman::level(1.0, 0.0), "the noise's sd must be above zero");
    assert_names(Kalman::level(f32::NAN, 1.0), "a drift is NaN or infinite");
    let cycle = Kalman::<f32, 2, _>::new(Cycle::new(0.0, 1.0), 1.0);
    assert_names(cycle, "the period must be above zero");
    let correlated = Kalman::<f32, 1, _>::new(Correlated::new(1.0, -1.0), 1.0);
    assert_names(correlated, "the time constant must be above zero");
    let cramped = Kalman::<f32, 1, _>::new(Trend::new(1.0, 1.0), 1.0);
    assert_names(cramped, "the number of states must be from 1 to the filter's size");
    assert_names(
        Kalman::starting_at([0.0], [-1.0]),
        "the start must be finite means, with sds of zero or more",
    );
    assert_names(Covariance::diagonal([1.0, -1e-30]), "a variance must be zero or more");
    for unit in [1e-12, 1.0, 1e12] {
        let covariance = |a, b| Covariance::new(&[[1.0, a * unit], [b * unit, unit * unit]]);
        assert_names(covariance(1.1, 1.1), "the covariance must be positive semidefinite");
        assert_names(covariance(0.5, 0.4), "the covariance must be symmetric");
        assert!(covariance(1.0, 1.0).is_ok());
    }
}

#[test]
fn a_refused_step_changes_nothing_whether_flat_or_not() {
    for readings in 0..4_u8 {
        let mut filter = Kalman::<f32, 2, _>::new(Trend::new(0.1, 0.01), 1.0).unwrap();
        for reading in 0..readings {
            filter.advance(1.0).and_then(|()| filter.observe(reading.into())).unwrap();
        }
        let (before, overflow) = (filter, Error::Overflow.to_string());
        assert_names(filter.advance(-1e-3), "the time elapsed must be zero or more");
        assert_names(filter.advance(f32::NAN), "the time elapsed is NaN or infinite");
        assert_names(filter.advance(1e30), &overflow);
        assert_names(filter.advance_pushed(1.0, &[0.0, 1e30]), &overflow);
        assert_names(filter.observe(f32::INFINITY), "the reading is NaN or infinite");
        assert_names(filter.observe(1e30), &overflow);
        assert_names(
            filter.observe_at(&[1.0], 0.0),
            "the features must be as many as the parts take",
        );
        let step = |entry| Transition::new([[1.0, 0.0], [entry, 1.0]], Covariance::ZERO);
        assert_names(filter.advance_by(&step(f32::NAN)), "the transition is NaN or infinite");
        let pushed = step(0.0).pushed([f32::NAN, 0.0]);
        assert_names(filter.advance_by(&pushed), "the control input is NaN or infinite");
        let sensors = [Sensor::of_state(0, 1.0).unwrap(); 2];
        assert!(filter.observe_all(&sensors, &[Some(1.0), Some(f32::NAN)]).is_err());
        let differences = Jacobian::Differences;
        assert!(
            filter.advance_extended(|_| [f32::NAN; 2], differences, &Covariance::ZERO).is_err()
        );
        assert!(filter.observe_extended(|x| x[0], Jacobian::Differences, 1.0, 1e30).is_err());
        assert_eq!(filter, before);
    }
}

#[test]
fn a_state_that_nothing_observes_is_named_and_the_rest_still_works() {
    let parts = (Level::new(0.1), [Coefficient::new(0.01_f32); 3]);
    let mut filter = Kalman::<f32, 4, _>::new(parts, 0.1).unwrap();
    assert_eq!(filter.predict(&[0.0; 3]), Err(Error::Unobserved { state: 0 }));
    for row in 0..5000_u16 {
        // The last feature is a multiple of the one before it.
        let [a, b] = [row % 7, row * 3 % 11].map(|x| f32::from(x) * 0.37);
        filter.advance(1.0).unwrap();
        filter.observe_at(&[a, b, 0.3 * b], 5.0 + 2.0 * a + b).unwrap();
    }
    assert_eq!(filter.mean(), Err(Error::Unobserved { state: 2 }));
    assert_eq!(filter.state(3), Err(Error::Unobserved { state: 3 }));
    assert!((filter.state(1).unwrap().mean() - 2.0).abs() < 1e-3);
    assert!((filter.predict(&[1.0, 1.0, 0.3]).unwrap().mean() - 8.0).abs() < 1e-3);
}

#[test]
fn a_stuck_sensor_leaves_it_able_to_learn() {
    let mut filter = Kalman::<f32, 2, _>::new(Trend::new(0.01, 0.0), 0.1).unwrap();
    for row in 0..1_000_500 {
        filter.advance(1.0).unwrap();
        filter.observe(if row < 1_000_000 { 2048.0 } else { 2050.0 }).unwrap();
    }
    assert!(filter.state(0).unwrap().interval(0.95).unwrap().contains(2050.0));
}
