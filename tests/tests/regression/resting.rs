//! Forgetting on a device that rests, glitches or starts from a fleet's prior. All is in `f32`.

use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression};

use crate::Random;

const WINDOW: u32 = 500;
const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
const LOOSE: Prior<f32, 3> = Prior::isotropic(100.0, Noise::learned(0.2, 1.0));

/// degrees = offset + gain × counts + pull × board, with a noise of 0.2.
struct Device {
    model: Regression<f32, 3>,
    /// The column of each of those three coefficients.
    order: [usize; 3],
    truth: [f64; 3],
    random: Random,
}

impl Device {
    fn new(prior: Prior<f32, 3>, order: [usize; 3], seed: u64) -> Self {
        let model = Regression::with_forgetting(prior, Forgetting::window(WINDOW)).unwrap();
        Self { model, order, truth: [-40.0, 0.05, 0.05], random: Random::new(seed) }
    }

    fn calibrated(order: [usize; 3], seed: u64) -> Self {
        let mut device = Self::new(LOOSE, order, seed);
        device.sweep(4 * WINDOW);
        device
    }

    /// One reading at these true counts and board temperature, whose features `sense` may spoil.
    fn read(&mut self, [counts, board]: [f64; 2], sense: impl FnOnce(&mut [f64; 3], &mut f64)) {
        let mut seen = [1.0, counts, board];
        let signal: f64 = seen.iter().zip(self.truth).map(|(x, truth)| x * truth).sum();
        let (mut reading, mut features) = (signal + 0.2 * self.random.normal(), [0.0; 3]);
        sense(&mut seen, &mut reading);
        self.order.into_iter().zip(seen).for_each(|(column, x)| features[column] = x as f32);
        self.model.observe(&features, reading as f32).unwrap();
    }

    fn anywhere(&mut self) -> [f64; 2] {
        [(1200.0 + 600.0 * self.random.uniform()).round(), 25.0 + 10.0 * self.random.normal()]
    }

    fn sweep(&mut self, rows: u32) {
        for _ in 0..rows {
            let place = self.anywhere();
            self.read(place, |_, _| ());
        }
    }

    /// The counts rest, and are read with this much noise. The board rests too, or moves.
    fn rest(&mut self, rows: u32, counts: f64, wiggle: f64, board: Option<f64>) {
        for _ in 0..rows {
            let (board, noise) = (board.unwrap_or(self.anywhere()[1]), self.random.normal());
            self.read([counts, board], |x, _| x[1] = (x[1] + wiggle * noise).round());
        }
    }

    /// Fails unless the estimate is within this share of the truth, and its interval covers.
    #[track_caller]
    fn knows(&self, coefficient: usize, share: f64) {
        let found = self.model.posterior().unwrap().coefficient(self.order[coefficient]).unwrap();
        let (truth, order) = (self.truth[coefficient], self.order);
        assert!((f64::from(found.location()) / truth - 1.0).abs() < share, "{order:?}: {found:?}");
        assert!(found.interval(0.999).unwrap().contains(truth as f32), "{order:?}: {found:?}");
    }
}

#[test]
fn a_gain_survives_rest_in_any_column_order() {
    for (seed, order) in (0..).zip(ORDERS) {
        // At the edge of the range, the first row takes longer to settle, and noise dilutes more.
        for (counts, board, share) in
            [(1500.0, None, 0.01), (1750.0, Some(30.0), 0.01), (1200.0, None, 0.015)]
        {
            for wiggle in [0.0, 1.0, 3.0, 10.0] {
                println!("at {counts} ± {wiggle}");
                let mut device = Device::calibrated(order, seed);
                device.rest(20_000, counts, wiggle, board);
                device.knows(1, share);
            }
        }
        let mut device = Device::calibrated(order, seed);
        device.rest(300_000, 1500.0, 1.0, Some(25.0));
        device.knows(1, 0.01);
        device.truth[1] = 0.04;
        device.sweep(4 * WINDOW);
        device.knows(1, 0.01);
    }
}

#[test]
fn a_gain_survives_a_drifting_offset_and_a_wild_reading_at_rest() {
    for (seed, order) in (10..).zip(ORDERS) {
        for wiggle in [0.0, 1.0] {
            let mut device = Device::calibrated(order, seed);
            device.rest(5 * WINDOW, 1600.0, wiggle, Some(25.0));
            for _ in 0..400 {
                // At rest, a drift goes to the first column.
                device.truth[0] += if order[0] == 0 { 0.05 } else { 0.0 };
                device.rest(WINDOW / 10, 1600.0, wiggle, Some(25.0));
            }
            device.read([1600.0, 25.0], |_, reading| *reading = 4_294_967_295.0);
            device.rest(60 * WINDOW, 1600.0, wiggle, Some(25.0));
            device.knows(1, 0.01);
        }
    }
}

#[test]
fn a_million_steps_on_a_constant_pressure_do_no_harm() {
    let prior = Prior::isotropic(1e3, Noise::known(0.1));
    let mut model = Regression::<f32, 2>::with_forgetting(prior, Forgetting::window(200)).unwrap();
    let mut random = Random::new(4);
    for step in 0..1_002_000 {
        let is_idle = (1000..1_001_000).contains(&step);
        let swing = if is_idle { 0.3 } else { 10.0 * random.normal() };
        let (x, truth) = ([(101_325.0 + swing) as f32, 1.0], 2.0 + 0.02 * swing);
        // The gain is so unsure by then that the next few readings learn it anew.
        if step == 1_001_000 || step > 1_001_100 {
            let forecast = f64::from(model.predictive(&x).unwrap().location());
            assert!((forecast - truth).abs() < 0.1, "{forecast} at {step}");
        }
        model.observe(&x, (truth + 0.1 * random.normal()) as f32).unwrap();
    }
}

#[test]
fn a_stuck_feature_is_recovered_from_within_40_windows() {
    for (seed, order) in (20..).zip(ORDERS) {
        // The strong feature, the weak one, and the strong one together with the reading.
        for (feature, has_wild_reading) in [(1, false), (2, false), (1, true)] {
            for rows in [1, 200] {
                println!("feature {feature} for {rows} rows");
                let mut device = Device::calibrated(order, seed);
                for _ in 0..rows {
                    let place = device.anywhere();
                    device.read(place, |x, reading| {
                        x[feature] = 65_535.0;
                        *reading = if has_wild_reading { 65_535.0 } else { *reading };
                    });
                }
                device.sweep(40 * WINDOW);
                device.knows(1, 0.01);
                device.knows(2, 0.1);
            }
        }
    }
}

#[test]
fn small_real_motion_shows_a_gain_that_rose_fell_or_turned() {
    for (seed, order) in (30..).zip(ORDERS) {
        for gain in [0.06, 0.03, -0.05] {
            let mut device = Device::calibrated(order, seed);
            device.truth = [35.0 - 1500.0 * gain, gain, 0.05];
            for _ in 0..30 * WINDOW {
                let counts = 1500.0 + 20.0 * device.random.normal();
                device.read([counts, 25.0], |_, _| ());
            }
            device.knows(1, 0.05);
        }
    }
}

#[test]
fn a_trend_is_followed_again_after_a_wild_time_stamp() {
    let prior = Prior::isotropic(100.0, Noise::learned(0.1, 1.0));
    let mut model = Regression::<f32, 2>::with_forgetting(prior, Forgetting::window(200)).unwrap();
    let mut random = Random::new(7);
    for second in 0..20_000 {
        let stamp = if second == 10_000 { 1e7 } else { f64::from(second) };
        let reading = 1e-3 * f64::from(second) + 0.1 * random.normal();
        model.observe(&[1.0, stamp as f32], reading as f32).unwrap();
    }
    assert!(
        model.posterior().unwrap().coefficient(1).unwrap().interval(0.999).unwrap().contains(1e-3)
    );
}

#[test]
fn a_fleets_prior_learns_a_shift_in_five_windows_and_keeps_its_gain_at_rest() {
    for (seed, order) in (40..).zip(ORDERS) {
        let mut fleet = Device::new(LOOSE, order, seed);
        fleet.model = Regression::new(LOOSE).unwrap();
        fleet.sweep(200_000);
        let (mut mean, mut sd) = ([0.05; 3], [0.01; 3]);
        (mean[order[0]], sd[order[0]]) = (-40.0, 1e-4);
        let sure_offset = Prior::diagonal(mean, sd, Noise::learned(0.2, 1e6));
        // Beside a loose gain, a sure offset is a lever: the gain takes the shift, and must unlearn it.
        for (prior, windows) in [(fleet.model.next_prior().unwrap(), 5), (sure_offset, 40)] {
            let mut unit = Device::new(prior, order, seed + 10);
            unit.truth[0] += 1.0;
            unit.sweep(windows * WINDOW);
            let mut centre = [0.0; 3];
            (centre[order[0]], centre[order[1]], centre[order[2]]) = (1.0, 1500.0, 25.0);
            let forecast = unit.model.predictive(&centre).unwrap().location();
            assert!((forecast - 37.25).abs() < 0.1, "{order:?}: {forecast}");
            unit.knows(0, 0.01);
            assert!(unit.model.posterior().unwrap().dof() < 1.1 * WINDOW as f32);
        }
        let mut unit = Device::new(fleet.model.next_prior().unwrap(), order, seed);
        unit.rest(20_000, 1500.0, 1.0, Some(25.0));
        unit.knows(1, 0.01);
    }
}

#[test]
fn a_good_prior_survives_a_device_that_is_off_from_the_start() {
    let prior = Prior::diagonal([2.0], [0.01], Noise::known(0.1));
    let mut model = Regression::<f32, 1>::with_forgetting(prior, Forgetting::window(500)).unwrap();
    let mut random = Random::new(8);
    for _ in 0..5000 {
        model.observe(&[0.01 * random.normal() as f32], 0.1 * random.normal() as f32).unwrap();
    }
    assert!((model.map().unwrap()[0] - 2.0).abs() < 0.01);
}

#[test]
fn stated_noise_protects_a_device_that_rests_from_birth_or_wiggles_widely() {
    for (seed, order) in (50..).zip(ORDERS) {
        let (mut mean, mut sd, mut noise) = ([0.05; 3], [0.1; 3], [0.0; 3]);
        (mean[order[0]], sd[order[0]], noise[order[1]]) = (-40.0, 1.0, 40.0);
        let prior = Prior::diagonal(mean, sd, Noise::learned(0.2, 1.0)).with_feature_noise(noise);
        let mut device = Device::new(prior, order, seed);
        device.rest(20_000, 1500.0, 40.0, Some(25.0));
        device.knows(1, 0.2);
        device.sweep(10 * WINDOW);
        device.knows(1, 0.01);
        device.rest(20_000, 1500.0, 40.0, None);
        device.knows(1, 0.02);
    }
}
