//! An interrupt only adds whole numbers, and the main loop turns them into a calibration that
//! forgets and has intervals.
//!
//! Run it with `cargo run --example hand_over`.

use std::sync::Mutex; // In firmware, that of critical-section or Embassy.

use microbayes::Pcg32;
use microbayes::distribution::Normal;
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression};
use microbayes::sums::Sums;

/// Hundredths of a degree = offset + gain × counts.
static SUMS: Mutex<Sums<i16, 2>> = Mutex::new(Sums::new());

fn on_conversion(counts: i16, hundredths: i16) {
    // It fails only if the main loop has not come by for 2³² readings.
    _ = SUMS.lock().unwrap().observe(&[counts], hundredths);
}

fn main() -> microbayes::Result<()> {
    let prior = Prior::diagonal([0.0, 0.0], [10_000.0, 100.0], Noise::learned(20.0, 1.0));
    let mut model = Regression::<f32, 2>::with_forgetting(prior, Forgetting::window(1000))?;

    // A simulated sensor with a noise of 0.2 °C, whose gain ages from 5 to 5.1 half way.
    let (noise, mut rng) = (Normal::new(0.0, 20.0)?, Pcg32::new(1, 1));
    for gain in [5.0_f32, 5.1] {
        for _ in 0..200 {
            for counts in (1000..2000).step_by(20) {
                let hundredths = -4000.0 + gain * f32::from(counts) + noise.draw(&mut rng);
                on_conversion(counts, microbayes::Real::to_i32(hundredths) as i16);
            }
            // The interrupt is held off only for this copy, and not for the drain.
            let mut block = SUMS.lock().unwrap().take();
            block.drain_into(&mut model)?;
        }
        let found = model.posterior()?.coefficient(1)?.interval(0.99)?;
        println!("The gain of {gain} is from {:.3} to {:.3} (99%).", found.lower, found.upper);
        assert!(found.contains(gain));
    }
    Ok(())
}
