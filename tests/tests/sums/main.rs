//! Acceptance tests of the exact integer sums.

mod accuracy;
mod draining;
mod exact;
mod refusals;

use microbayes::Pcg32;
use microbayes_math::variate;

/// Gaussian noise of this sd.
fn noise(rng: &mut Pcg32, sd: f64) -> f64 {
    sd * variate::normal::<f64, _>(rng)
}

/// A whole number from 0 to `most`.
fn anywhere(rng: &mut Pcg32, most: f64) -> f64 {
    (most * variate::uniform::<f64, _>(rng)).round()
}
