//! Calibrates a thermometer against a reference, and carries what it learned over a reboot.
//!
//! Run it with `cargo run --example calibration`.

use microbayes::Pcg32;
use microbayes::distribution::Normal;
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression, RobustRegression};

/// degrees = offset + gain × counts.
type Calibration = RobustRegression<f32, 2>;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let prior = Prior::diagonal([0.0, 0.0], [100.0, 1.0], Noise::learned(0.2, 1.0));
    let mut model = Calibration::new(Regression::new(prior)?);

    // A simulated sensor, with an offset of -40 °C, a gain of 0.05 and a noise of 0.2 °C.
    let (noise, mut rng) = (Normal::new(0.0, 0.2)?, Pcg32::new(1, 1));
    for counts in (1000..2000_u16).step_by(10).map(f32::from) {
        model.observe(&[1.0, counts], -40.0 + 0.05 * counts + noise.draw(&mut rng))?;
    }
    let gain = model.posterior()?.coefficient(1)?.interval(0.95)?;
    println!("The gain is from {:.5} to {:.5} °C a count (95%).", gain.lower, gain.upper);

    let mut flash = [0xff; Calibration::MAX_BYTES];
    model.save(&mut flash)?;
    let mut after_reboot = Calibration::new(Regression::new(prior)?);
    after_reboot.restore(&flash)?;

    let degrees = after_reboot.predictive(&[1.0, 1500.0])?.interval(0.95)?;
    println!("After a reboot, 1500 counts are {:.2} to {:.2} °C.", degrees.lower, degrees.upper);
    assert!(degrees.contains(35.0));
    Ok(())
}
