//! How often does a radio link lose a packet? The error bar narrows as packets come.
//!
//! Run it with `cargo run --example fault_rate`.

use microbayes::Pcg32;
use microbayes::conjugate::{BernoulliPrior, Model};
use microbayes::distribution::Bernoulli;
use microbayes::prelude::*;

fn main() -> microbayes::Result<()> {
    let mut losses = Model::new(BernoulliPrior::<f32>::jeffreys())?;

    // A simulated link, which loses 2% of its packets.
    let (link, mut rng) = (Bernoulli::new(0.02_f32)?, Pcg32::new(1, 1));
    for packets in [10, 100, 1000, 10_000] {
        while losses.count() < packets {
            losses.observe(link.draw(&mut rng))?;
        }
        let rate = losses.posterior()?.interval(0.95)?;
        let [lower, upper] = [rate.lower, rate.upper].map(|end| 100.0 * end);
        println!("After {packets:>5} packets: from {lower:.2}% to {upper:.2}% are lost (95%).");
    }
    assert!(losses.posterior()?.interval(0.999)?.contains(0.02));
    Ok(())
}
