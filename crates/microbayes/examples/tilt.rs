//! Tilt from a gyro and an accelerometer: a Kalman filter that also learns the gyro's bias.
//!
//! Run it with `cargo run --example tilt`. It simulates the two sensors.

use microbayes::distribution::Normal;
use microbayes::math::{cos, sin};
use microbayes::prelude::*;
use microbayes::state_space::{Covariance, Kalman, Sensor, Transition};
use microbayes::{Pcg32, Result};

/// The variance that the roll and the bias gain in a second, in degrees and degrees a second.
const WANDER: [f32; 2] = [0.01, 1e-6];

/// The roll turns at the gyro's rate, less its bias.
fn turn(gyro: f32, seconds: f32) -> Result<Transition<f32, 2>> {
    let noise = Covariance::diagonal(WANDER.map(|variance| variance * seconds))?;
    Ok(Transition::new([[1.0, -seconds], [0.0, 1.0]], noise).pushed([gyro * seconds, 0.0]))
}

fn main() -> Result<()> {
    // Nothing is known of the roll, and the bias is within a degree a second.
    let mut filter = Kalman::starting_at([0.0, 0.0], [f32::INFINITY, 1.0])?;
    // The roll at which the accelerometer finds gravity is noisy, but does not drift.
    let accelerometer = Sensor::of_state(0, 3.0)?;

    let (noise, mut rng) = (Normal::new(0.0, 1.0)?, Pcg32::new(1, 1));
    let (seconds, true_bias) = (0.01, 0.4);
    for tick in 1..=6000_u16 {
        let time = f32::from(tick) * seconds;
        let (true_roll, rate) = (30.0 * sin(time), 30.0 * cos(time - seconds / 2.0));
        filter.advance_by(&turn(rate + true_bias + noise.draw(&mut rng), seconds)?)?;
        // The accelerometer reports at a quarter of the gyro's rate.
        if tick % 4 == 0 {
            filter.observe_from(&accelerometer, true_roll + 3.0 * noise.draw(&mut rng))?;
        }
        if tick % 1000 == 0 {
            let ([roll, bias], [roll_sd, bias_sd]) = (filter.mean()?, filter.sd()?);
            println!(
                "{time:2.0} s: roll {roll:6.2} ± {roll_sd:.2}° (truly {true_roll:6.2}), \
                 bias {bias:.3} ± {bias_sd:.3}°/s"
            );
        }
    }
    assert!(filter.state(1)?.interval(0.999)?.contains(true_bias));
    Ok(())
}
