//! Solved, and drained into `f32`, against the `f64` regression on the same readings.

use microbayes::regression::{Noise, Prior, Regression};
use microbayes::sums::{Number, Sums};
use microbayes::{Pcg32, Size, Supported};
use nalgebra::SVector;

use crate::{anywhere, noise};

/// Gives the features at a step, with the constant first, and the reading before it is rounded.
type Sensor<const D: usize> = fn(&mut Pcg32, u32) -> ([f64; D], f64);

fn level(rng: &mut Pcg32, _: u32) -> ([f64; 1], f64) {
    ([1.0], 600_000.3 + noise(rng, 1.0))
}

fn counts_16_bit(rng: &mut Pcg32, _: u32) -> ([f64; 2], f64) {
    let raw = anywhere(rng, 65_535.0);
    ([1.0, raw], 120.0 + 0.97 * raw + noise(rng, 1.0))
}

fn still_16_bit(rng: &mut Pcg32, _: u32) -> ([f64; 2], f64) {
    let raw = (60_000.0 + noise(rng, 1.0)).round();
    ([1.0, raw], 120.0 + 0.97 * raw + noise(rng, 1.0))
}

/// With much less motion than this, an `f32` regression cannot tell the feature from the constant.
fn still_24_bit(rng: &mut Pcg32, _: u32) -> ([f64; 2], f64) {
    let raw = (8e6 + noise(rng, 50.0)).round();
    ([1.0, raw], -0.97 * raw + noise(rng, 1.0))
}

fn full_24_bit(rng: &mut Pcg32, _: u32) -> ([f64; 2], f64) {
    let raw = anywhere(rng, 16e6) - 8e6;
    ([1.0, raw], 0.97 * raw + noise(rng, 20.0))
}

fn quadratic_narrow(rng: &mut Pcg32, _: u32) -> ([f64; 3], f64) {
    let raw = (700.0 + noise(rng, 10.0)).round();
    ([1.0, raw, raw * raw], -4000.0 + 3.0 * raw + 2e-4 * raw * raw + noise(rng, 5.0))
}

fn pressure_drifting(rng: &mut Pcg32, step: u32) -> ([f64; 2], f64) {
    let swing = (20.0 * (f64::from(step) / 30_000.0).sin() + noise(rng, 1.0)).round();
    ([1.0, 101_325.0 + swing], 300.0 + 0.1 * swing + noise(rng, 10.0))
}

fn uptime(rng: &mut Pcg32, step: u32) -> ([f64; 2], f64) {
    ([1.0, f64::from(step / 10)], 500.0 + 1e-5 * f64::from(step) + noise(rng, 10.0))
}

/// Seven sensors that agree to one part in 10,000.
fn collinear(rng: &mut Pcg32, _: u32) -> ([f64; 8], f64) {
    let common = 100_000.0 + noise(rng, 10_000.0);
    let mut x = [(); 8].map(|()| (common + noise(rng, 1.0)).round());
    x[0] = 1.0;
    (x, 2.0 * x[1] - x[7] + noise(rng, 3.0))
}

/// The largest gaps in fitted values, solved and drained, as shares of what is allowed: 0.1
/// posterior sd, or for `f32` 2 ulp of the largest term if that is more.
fn worst_gaps<const D: usize>(sensor: Sensor<D>, seed: u64, steps: u32) -> [f64; 2]
where
    Size<D>: Supported,
{
    let mut double = Regression::<f64, D>::new(Prior::flat(Noise::Unknown)).unwrap();
    let mut single = Regression::<f32, D>::new(Prior::flat(Noise::Unknown)).unwrap();
    let [mut whole, mut block] = [Sums::<i32, D>::new(); 2];
    let (mut rng, mut worst, mut next_check) = (Pcg32::new(seed, 1), [0.0_f64; 2], 20);
    for step in 1..=steps {
        let (x, reading) = sensor(&mut rng, step);
        let (features, reading) = (x.map(|x| x as i32), reading.round() as i32);
        double.observe(&x, reading.into()).unwrap();
        block.update(&features[1..], reading).unwrap();
        // The widest sensors fill the sums, and are then judged only as drained.
        let has_room = whole.update(&features[1..], reading).is_ok();
        let is_checked = step == next_check || step == steps;
        if is_checked || step % [3, 100, 5000][seed as usize % 3] == 0 {
            block.drain_into(&mut single).unwrap();
        }
        if !is_checked {
            continue;
        }
        next_check += 1 + step / 16;
        let posterior = double.posterior().unwrap();
        let noise_sd = posterior.noise_sd().unwrap();
        let drained_noise = f64::from(single.posterior().unwrap().noise_sd().unwrap());
        assert!((drained_noise / noise_sd - 1.0).abs() < 0.01, "{drained_noise} at {step}");
        assert_eq!(single.count(), double.count());
        for x in [x, sensor(&mut rng, step).0] {
            let terms = double.map().unwrap().component_mul(&x.into());
            let gap = |found: SVector<f64, D>| (found.dot(&x.into()) - terms.sum()).abs();
            let sd = (double.predictive(&x).unwrap().scale().powi(2) - noise_sd.powi(2)).sqrt();
            if has_room {
                let solved = whole.solve().unwrap().coefficients().map(Number::to_float);
                worst[0] = worst[0].max(gap(solved.into()) / (0.1 * sd));
            }
            let ulp = f64::from((terms.amax() as f32).next_up() - terms.amax() as f32);
            worst[1] = worst[1].max(gap(single.map().unwrap().cast()) / (0.1 * sd).max(2.0 * ulp));
        }
    }
    worst
}

fn check(seeds: std::ops::Range<u64>, steps: u32) {
    let mut worst = 0.0_f64;
    macro_rules! each {
        ($($sensor:ident)*) => {$(
            let gaps = seeds.clone().map(|seed| worst_gaps($sensor, seed, steps));
            let [solved, drained] = gaps.fold([0.0_f64; 2], |a, b| [a[0].max(b[0]), a[1].max(b[1])]);
            println!("{:20} solved {solved:.6}, drained {drained:.3}", stringify!($sensor));
            worst = worst.max(solved).max(drained);
        )*};
    }
    each!(level counts_16_bit still_16_bit still_24_bit full_24_bit quadratic_narrow);
    each!(pressure_drifting uptime collinear);
    assert!(worst <= 1.0, "{worst} of the allowance");
}

#[test]
fn every_integer_sensor_is_within_the_allowance() {
    check(0..6, 3000);
}

#[test]
#[ignore = "takes minutes: cargo xtask soak"]
fn soak_for_ten_million_readings() {
    check(7..9, 10_000_000);
}
