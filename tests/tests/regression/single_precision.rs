//! `f32` against `f64` on the same inputs, for sensors that defeat plain arithmetic.

use microbayes::regression::{Noise, Prior, Regression};
use microbayes::{Error, Forgetting, Size, Supported};
use microbayes_tests::assert_relative;
use nalgebra::{Matrix3, SVector};

use crate::Random;

/// Gives the features and the reading at a step.
type Sensor<const D: usize> = fn(&mut Random, u64) -> ([f64; D], f64);

fn quadratic_12_bit(random: &mut Random, _: u64) -> ([f64; 3], f64) {
    let raw = (random.uniform() * 4095.0).round();
    ([1.0, raw, raw * raw], -40.0 + 0.03 * raw + 2e-6 * raw * raw + 0.05 * random.normal())
}

fn quadratic_narrow(random: &mut Random, _: u64) -> ([f64; 3], f64) {
    let raw = (2000.0 + 30.0 * random.normal()).round();
    ([1.0, raw, raw * raw], -40.0 + 0.03 * raw + 2e-6 * raw * raw + 0.05 * random.normal())
}

fn counts_16_bit(random: &mut Random, _: u64) -> ([f64; 2], f64) {
    let raw = (random.uniform() * 65_535.0).round();
    ([1.0, raw], (120.0 + 0.97 * raw + random.normal()).round())
}

fn still_16_bit(random: &mut Random, _: u64) -> ([f64; 2], f64) {
    let raw = (60_000.0 + random.normal()).round();
    ([1.0, raw], (120.0 + 0.97 * raw + random.normal()).round())
}

fn pressure_as_reading(random: &mut Random, _: u64) -> ([f64; 2], f64) {
    let celsius = 20.0 + 5.0 * random.normal();
    ([1.0, celsius], 101_325.0 + 0.5 * celsius + random.normal())
}

fn pressure_as_feature(random: &mut Random, _: u64) -> ([f64; 3], f64) {
    let (swing, other) = (random.normal(), random.normal());
    ([other, 1.0, 101_325.0 + swing], 3.0 + other + 0.02 * swing + 0.1 * random.normal())
}

/// The weather moves the pressure, so the factor has to follow by steps below its last digit.
fn pressure_drifting(random: &mut Random, step: u64) -> ([f64; 2], f64) {
    let swing = 20.0 * (step as f64 / 30_000.0).sin() + random.normal();
    ([1.0, 101_325.0 + swing], 3.0 + 1e-3 * swing + 0.1 * random.normal())
}

fn uptime(random: &mut Random, step: u64) -> ([f64; 2], f64) {
    ([1.0, step as f64], 5.0 + 1e-7 * step as f64 + 0.1 * random.normal())
}

/// Two thermometers that agree to one part in `AGREEMENT`.
fn collinear<const AGREEMENT: u32>(random: &mut Random, _: u64) -> ([f64; 3], f64) {
    let first = 20.0 + random.normal();
    let second = first + random.normal() / f64::from(AGREEMENT);
    ([1.0, first, second], 2.0 * first - second + 0.1 * random.normal())
}

fn quintic(random: &mut Random, _: u64) -> ([f64; 6], f64) {
    let x = random.uniform();
    ([0, 1, 2, 3, 4, 5].map(|power| x.powi(power)), (3.0 * x).sin() + 0.01 * random.normal())
}

fn cubic_on_a_ramp(random: &mut Random, step: u64) -> ([f64; 4], f64) {
    let x = step as f64 / 1e5 + 0.1 * random.normal();
    ([1.0, x, x * x, x * x * x], 1.0 + x - 0.01 * x * x + 0.1 * random.normal())
}

fn late_change(random: &mut Random, step: u64) -> ([f64; 2], f64) {
    let (centre, gain) = if step < 70_000 { (1500.0, 0.05) } else { (1600.0, 0.051) };
    let raw = (centre + 100.0 * random.normal()).round();
    ([raw, 1.0], gain * raw - 40.0 + 0.2 * random.normal())
}

/// Runs both floats, and gives the largest gap in fitted values, at the latest input and at a fresh
/// one, as a share of what is allowed: 0.1 posterior sd, or 2 ulp of the largest term if more.
fn worst_gap<const D: usize>(sensor: Sensor<D>, window: Option<u32>, seed: u64, steps: u64) -> f64
where
    Size<D>: Supported,
{
    // Seeds take turns with a flat prior where that is allowed.
    let sd = if window.is_none() && seed % 2 == 1 { f32::INFINITY } else { 1e6 };
    let mut single = Regression::<f32, D>::with_forgetting(
        Prior::isotropic(sd, Noise::learned(0.5, 1.0)),
        window.map_or(Forgetting::None, Forgetting::window),
    )
    .unwrap();
    let mut double = Regression::<f64, D>::with_forgetting(
        Prior::isotropic(sd.into(), Noise::learned(0.5, 1.0)),
        window.map_or(Forgetting::None, Forgetting::window),
    )
    .unwrap();
    let (mut random, mut worst, mut next_check) = (Random::new(seed), 0.0_f64, 20);
    for step in 1..=steps {
        let (x, reading) = sensor(&mut random, step);
        let (x, reading) = (x.map(|x| x as f32), reading as f32);
        single.observe(&x, reading).unwrap();
        double.observe(&x.map(f64::from), reading.into()).unwrap();
        if step != next_check && step != steps {
            continue;
        }
        next_check += 1 + step / 16;
        for x in [x, sensor(&mut random, step).0.map(|x| x as f32)] {
            let x = SVector::from(x).cast::<f64>();
            let terms = double.map().unwrap().component_mul(&x);
            let gap = (single.map().unwrap().cast::<f64>().dot(&x) - terms.sum()).abs();
            let predictive = double.predictive(&x.into()).unwrap();
            let noise = double.posterior().unwrap().noise_sd().unwrap();
            let sd = (predictive.scale().powi(2) - noise * noise).max(0.0).sqrt();
            let largest = terms.amax() as f32;
            worst = worst.max(gap / (0.1 * sd).max(2.0 * f64::from(largest.next_up() - largest)));
        }
    }
    worst
}

/// Checks every sensor for each window and seed.
fn check(windows: &[Option<u32>], seeds: u64, steps: u64) {
    let mut failures = Vec::new();
    macro_rules! each {
        ($($sensor:expr),*) => {$(for &window in windows {
            let gaps = (0..seeds).map(|seed| worst_gap($sensor, window, seed, steps));
            let worst = gaps.fold(0.0, f64::max);
            println!("{:20} window {window:?}: {worst:.3} of the allowance", stringify!($sensor));
            if !(worst <= 1.0) {
                failures.push((stringify!($sensor), window, worst));
            }
        })*};
    }
    each!(quadratic_12_bit, quadratic_narrow, counts_16_bit, still_16_bit);
    each!(pressure_as_reading, pressure_as_feature, pressure_drifting, uptime);
    each!(collinear::<100>, collinear::<10_000>, quintic, cubic_on_a_ramp, late_change);
    assert_eq!(failures, []);
}

#[test]
fn each_of_400_starts_is_right() {
    check(&[None, Some(100)], 400, 200);
}

#[test]
fn short_and_long_memories_are_right() {
    check(&[None, Some(100), Some(1000), Some(10_000)], 4, 100_000);
}

/// The steps of this factor fall to a thirtieth of its last place, where plain sums would stall.
#[test]
fn the_error_bars_follow_a_change_late_in_a_long_memory() {
    const STEPS: u32 = 3_000_000;
    const KAPPA: f64 = 100.0;
    let mut single = Regression::<f32, 3>::new(Prior::flat(Noise::Unknown)).unwrap();
    let (mut gram, mut random) = (Matrix3::<f64>::zeros(), Random::new(7));
    for step in 0..STEPS {
        // Two thermometers that nearly agree, until the second one's gain changes.
        let first = if step % 3 == 0 { 2.0 } else { -1.0 };
        let gain = if step < STEPS / 2 { 1.0 } else { 1.01 };
        let x =
            [1.0, 20.0 + first, 20.0 + gain * first + random.normal() / KAPPA].map(|x| x as f32);
        single.observe(&x, (first + 0.1 * random.normal()) as f32).unwrap();
        let x = SVector::from(x).cast::<f64>();
        gram += x * x.transpose();
    }
    let posterior = single.posterior().unwrap();
    let sd = posterior.sd().unwrap() / posterior.noise_sd().unwrap();
    let exact = gram.try_inverse().unwrap().diagonal().map(f64::sqrt);
    // The rounding of one feature of about 20, as a share of what is new in it.
    let tolerance = 20.0 * f64::from(f32::EPSILON) * KAPPA;
    for (&found, &exact) in sd.iter().zip(&exact) {
        assert_relative(found.into(), exact, tolerance);
    }
}

/// The slope's last place is more than its sd here. The intercept must not pay for that.
#[test]
fn an_intercept_stays_right_beside_a_slope_that_f32_cannot_hold() {
    let mut single = Regression::<f32, 2>::new(Prior::flat(Noise::Unknown)).unwrap();
    let mut double = Regression::<f64, 2>::new(Prior::flat(Noise::Unknown)).unwrap();
    let mut random = Random::new(9);
    for step in 0..2_000_000 {
        let (x, reading) = counts_16_bit(&mut random, step);
        single.observe(&x.map(|x| x as f32), reading as f32).unwrap();
        double.observe(&x, reading).unwrap();
        if step % 50_000 == 49_999 {
            let gap = f64::from(single.map().unwrap()[0]) - double.map().unwrap()[0];
            let sd = double.posterior().unwrap().sd().unwrap()[0];
            assert!(gap.abs() < 0.1 * sd, "{gap} at {step}");
        }
    }
}

#[test]
#[ignore = "takes minutes; run by `cargo xtask soak`"]
fn soak_a_hundred_million_updates() {
    check(&[None, Some(10_000)], 1, 100_000_000);
}

#[test]
fn timestamps_that_f32_cannot_hold_are_reported() {
    let weak = Prior::isotropic(1e9, Noise::learned(0.1, 1.0));
    let cases = [
        (Prior::flat(Noise::Unknown), Forgetting::None, Error::NotIdentified { column: 1 }),
        (weak, Forgetting::None, Error::BelowResolution { column: 1 }),
        (weak, Forgetting::window(1000), Error::BelowResolution { column: 1 }),
    ];
    for (prior, forgetting, report) in cases {
        let mut model = Regression::<f32, 2>::with_forgetting(prior, forgetting).unwrap();
        let mut random = Random::new(1);
        for second in 0..5000 {
            let reading = 1e-3 * f64::from(second) + 0.1 * random.normal();
            model.observe(&[1.0, (1.7e9 + f64::from(second)) as f32], reading as f32).unwrap();
            if second >= 300 {
                assert_eq!(model.map(), Err(report), "at {second}");
            }
        }
    }
}

#[test]
fn timestamps_that_f32_can_hold_are_learned() {
    fn hourly(random: &mut Random, step: u64) -> ([f64; 2], f64) {
        ([1.0, 1.7e9 + 3600.0 * step as f64], 1e-3 * step as f64 + 0.1 * random.normal())
    }
    for window in [None, Some(1000)] {
        assert!(worst_gap(hourly, window, 0, 20_000) <= 1.0);
    }
}
