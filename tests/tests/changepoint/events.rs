//! Which changes are confirmed, and when.

use microbayes::changepoint::{Detector, Settings, level_prior};
use microbayes::conjugate::{Model, NormalMeanPrior, NormalPrior};
use microbayes::prelude::*;

use crate::{assert_near, noisy, starts};

fn detector(settings: Settings<f64>) -> Detector<NormalPrior<f64>, 16> {
    Detector::with_settings(level_prior(0.0, 1.0), settings).unwrap()
}

fn step(at: usize, size: f64) -> impl Fn(usize) -> f64 {
    move |index| if index >= at { size } else { 0.0 }
}

#[test]
fn a_million_stationary_readings_raise_few_alarms_and_leave_it_alert() {
    const READINGS: usize = 1_000_000;
    // A barometer in `f32`, where the noise is 128 steps of the float.
    let readings = noisy(3, READINGS + 300, step(READINGS, 1.5));
    let mut readings = readings.iter().map(|&noise| (101_325.0 + noise) as f32);
    let mut detector = Detector::<_, 16>::new(level_prior(101_325.0, 1.0)).unwrap();
    let false_alarms = starts(&mut detector, readings.by_ref().take(READINGS)).len();
    println!("{false_alarms} false alarms in {READINGS} readings");
    assert!(false_alarms <= 1);

    let mut unchanged = detector.clone();
    let more = noisy(4, 300, |_| 101_325.0).into_iter().map(|reading| reading as f32);
    assert_eq!(starts(&mut unchanged, more), [0_u64; 0]);
    assert_near(&starts(&mut detector, readings), &[READINGS as u64], 10);
    assert!(detector.run_length().unwrap() < 400 && unchanged.run_length().unwrap() > 400);
}

#[test]
fn a_plain_step_is_confirmed_after_exactly_the_stated_delay() {
    for delay in [1, 5, 30] {
        let mut detector = detector(Settings { delay, ..Settings::DEFAULT });
        let readings = noisy(5, 300, step(100, 20.0)).into_iter().enumerate();
        let changes =
            readings.filter_map(|(index, x)| Some((index, detector.observe(x).unwrap()?)));
        let [(index, change)] = changes.collect::<Vec<_>>()[..] else { panic!("delay {delay}") };
        assert_eq!((change.start, change.delay, index), (100, delay.into(), 99 + delay as usize));
        assert!(change.probability >= 200.0 / 201.0);
        assert_eq!(detector.suspected(), None);
        assert!(detector.posterior().unwrap().mean().interval(0.999).unwrap().contains(20.0));
    }
}

#[test]
fn each_of_many_small_steps_is_confirmed_once() {
    let readings = noisy(6, 20_000, |index| 1.5 * (index / 200 % 2) as f64);
    let expected: Vec<u64> = (200..20_000).step_by(200).collect();
    // A step of δ sds is misplaced by more than n with a chance of about exp(-nδ²/8).
    assert_near(&starts(&mut detector(Settings::DEFAULT), readings), &expected, 30);
}

#[test]
fn changes_within_the_delay_count_as_one_and_those_beyond_it_do_not() {
    let pulse = |length: usize| {
        let readings =
            noisy(7, 200, |index| step(100, 30.0)(index) - step(100 + length, 30.0)(index));
        starts(&mut detector(Settings::DEFAULT), readings)
    };
    assert_eq!([1, 4, 5, 20].map(pulse), [&[100][..], &[100], &[100, 105], &[100, 120]]);
}

#[test]
fn with_glitches_expected_a_spike_is_no_change_and_is_not_learned() {
    let mut readings = noisy(8, 600, step(400, 8.0));
    (readings[100], readings[250]) = (65_535.0, -40.0);
    let mut detector = detector(Settings { glitch_every: Some(250), ..Settings::DEFAULT });
    assert_eq!(starts(&mut detector, readings[..400].iter().copied()), [0_u64; 0]);
    assert!(detector.posterior().unwrap().sd().interval(0.999).unwrap().contains(1.0));
    assert_eq!(starts(&mut detector, readings[400..].iter().copied()), [400]);
}

#[test]
fn with_forgetting_a_slow_drift_is_no_change() {
    let readings = noisy(9, 4000, |index| index as f64 / 500.0 + step(3000, 8.0)(index));
    let forgetting = Forgetting::window(50);
    let found =
        starts(&mut detector(Settings { forgetting, ..Settings::DEFAULT }), readings.clone());
    assert_eq!(found, [3000]);
    assert!(starts(&mut detector(Settings::DEFAULT), readings).len() > 3);
}

#[test]
fn the_near_copies_that_a_faint_change_leaves_do_not_crowd_out_the_next() {
    let readings = noisy(10, 12_000, |index| 0.7 * (index / 1000 % 2) as f64);
    let mut detector = Detector::<_, 6>::new(level_prior(0.0, 1.0)).unwrap();
    let expected: Vec<u64> = (1000..12_000).step_by(1000).collect();
    assert_near(&starts(&mut detector, readings), &expected, 150);
}

#[test]
fn a_stuck_sensor_is_one_change_and_its_recovery_another() {
    let mut readings = noisy(11, 20_400, |_| 0.0);
    readings[200..20_200].fill(0.25);
    let mut detector = Detector::<_, 16>::new(level_prior(0.0_f32, 1.0)).unwrap();
    assert_near(&starts(&mut detector, readings.iter().map(|&x| x as f32)), &[200, 20_200], 10);
}

#[test]
fn a_baseline_shows_a_change_from_the_very_first_reading() {
    let mut factory = Model::new(NormalPrior::reference()).unwrap();
    factory.observe_all(&noisy(12, 500, |_| 0.0)).unwrap();
    for (level, expected) in [(0.0, &[][..]), (8.0, &[1])] {
        let mut detector = detector(Settings::DEFAULT);
        detector.start_from(*factory.state());
        assert_eq!(starts(&mut detector, noisy(13, 100, |_| level)), expected);
    }
}

#[test]
fn a_reset_detector_is_a_new_one() {
    let mut used = detector(Settings::DEFAULT);
    assert_eq!(starts(&mut used, noisy(5, 200, step(100, 8.0))), [100]);
    used.reset();
    assert_eq!(used, detector(Settings::DEFAULT));
}

#[test]
fn a_step_is_found_however_far_the_level_is_from_the_prior() {
    for level in [30.0, 10_000.0, -2e5] {
        let noise = noisy(14, 400, step(200, 100.0));
        let readings = || noise.iter().map(|noise| (level + 0.1 * noise) as f32);
        let mut unknown_noise = Detector::<_, 16>::new(level_prior(20.0_f32, 0.1)).unwrap();
        let mut known = Detector::<_, 16>::new(NormalMeanPrior::new(20.0_f32, 3.0, 0.1)).unwrap();
        assert_eq!(
            [starts(&mut unknown_noise, readings()), starts(&mut known, readings())],
            [[200]; 2]
        );
        assert!(unknown_noise.posterior().unwrap().sd().interval(0.9999).unwrap().contains(0.1));
    }
}
