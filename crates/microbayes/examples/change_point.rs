//! Notices that a level has stepped, and says when it did.
//!
//! Run it with `cargo run --example change_point`.

use microbayes::Pcg32;
use microbayes::changepoint::{Detector, Signal};
use microbayes::distribution::Normal;
use microbayes::prelude::*;

fn main() -> microbayes::Result<()> {
    // It needs no prior and no unit, and keeps 16 hypotheses about the last change.
    let mut detector = Detector::<Signal<f32>, 16>::default();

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
