//! Notices that a level has stepped, and says when it did.
//!
//! Run it with `cargo run --example change_point`.

use microbayes::Pcg32;
use microbayes::changepoint::{Detector, level_prior};
use microbayes::distribution::Normal;
use microbayes::prelude::*;

fn main() -> microbayes::Result<()> {
    // A level somewhere near 20, read with a noise of about 0.1.
    let mut detector = Detector::<_, 16>::new(level_prior(20.0_f32, 0.1))?;

    // A simulated sensor, whose level rises by 1 at reading 300.
    let (noise, mut rng) = (Normal::new(0.0, 0.1)?, Pcg32::new(1, 1));
    for index in 0..500 {
        let level = if index < 300 { 20.0 } else { 21.0 };
        if let Some(change) = detector.observe(level + noise.draw(&mut rng))? {
            println!("At reading {index}: the level changed at reading {}.", change.start);
        }
    }
    assert_eq!(detector.run_length()?, 200);
    Ok(())
}
