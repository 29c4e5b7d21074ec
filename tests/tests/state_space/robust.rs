//! The robust form, by its coverage on sensors that break the model.

use microbayes::Pcg32;
use microbayes::prelude::*;
use microbayes::state_space::Kalman;
use microbayes_math::variate;

const ROWS: u32 = 3000;
const SEEDS: u32 = 400;

/// How the exact and the robust filter end up, over all seeds.
#[derive(Debug, Default)]
struct Ends {
    coverage: [f64; 2],
    mean_sd: [f64; 2],
    refused: f64,
}

/// A level with this drift, and a noise of 1 in the model. `sensor` gets the row, the level and a normal draw.
fn run<S: FnMut(u32, f32, f32) -> f32>(drift: f32, sensor: impl Fn() -> S) -> Ends {
    let mut ends = Ends::default();
    for seed in 0..SEEDS {
        let (mut rng, mut sensor, mut level) = (Pcg32::new(seed.into(), 7), sensor(), 2000.0);
        let mut exact = Kalman::level(drift, 1.0).unwrap();
        let mut robust = Robust::new(exact);
        for row in 0..ROWS {
            level += drift * variate::normal::<f32, _>(&mut rng);
            let reading = sensor(row, level, variate::normal(&mut rng));
            exact.advance(1.0).and_then(|()| exact.observe(reading)).unwrap();
            _ = robust.advance(1.0).and_then(|()| robust.observe(reading));
        }
        for (form, state) in [exact.state(0).unwrap(), robust.state(0).unwrap()].iter().enumerate()
        {
            ends.coverage[form] +=
                f64::from(state.interval(0.95).unwrap().contains(level)) / f64::from(SEEDS);
            ends.mean_sd[form] += f64::from(state.sd()) / f64::from(SEEDS);
        }
        ends.refused += robust.refused() as f64 / f64::from(SEEDS);
    }
    println!("drift {drift}: {ends:.3?}");
    ends
}

/// 95%, less three standard errors.
const COVERS: f64 = 0.917;

#[test]
fn on_a_sensor_that_fits_it_is_the_exact_filter() {
    for drift in [0.002, 0.1, 10.0] {
        let ends = run(drift, || |_, level, noise| level + noise);
        assert!(ends.coverage[1] > COVERS && ends.refused < 0.05);
        assert!(ends.mean_sd[1] < 1.05 * ends.mean_sd[0]);
    }
}

#[test]
fn glitches_are_refused_at_power_on_and_in_bursts() {
    for drift in [0.002, 0.1, 10.0] {
        let is_glitch = |row| row == 0 || (2940..2990).contains(&row);
        let ends = run(drift, || {
            |row, level, noise| if is_glitch(row) { 65_535.0 } else { level + noise }
        });
        assert!(ends.coverage[1] > COVERS);
        // The first is found out when the 64 after it disagree, and those are lost with it.
        assert!((114.0..116.0).contains(&ends.refused));
    }
}

#[test]
fn noise_that_is_larger_or_filtered_widens_the_intervals() {
    let larger = run(0.002, || |_, level, noise| level + 3.0 * noise);
    let filtered = run(0.002, || {
        let mut memory = 0.0;
        move |_, level, noise| {
            memory = 0.9 * memory + 0.436 * noise;
            level + memory
        }
    });
    for ends in [larger, filtered] {
        assert!(ends.coverage[0] < 0.75 && ends.coverage[1] > 0.9);
    }
}

#[test]
fn a_shift_that_lasts_is_followed() {
    let ends =
        run(0.1, || |row, level, noise| level + noise - if row < 1800 { 500.0 } else { 0.0 });
    assert!(
        ends.coverage[1] > COVERS
            && ends.refused < 150.0
            && ends.mean_sd[1] < 1.5 * ends.mean_sd[0]
    );
}

#[test]
fn a_coarse_sensor_sets_a_floor_and_no_more() {
    // The model's noise of 1 is far under the step's own, of 100/√12.
    let ends = run(0.1, || {
        |row, level, _| 100.0 * (level / 100.0 + f32::from(row < 500 && row % 100 < 50)).round()
    });
    assert!(ends.coverage[0] < 0.5 && ends.coverage[1] > COVERS && ends.mean_sd[1] < 50.0);
}
