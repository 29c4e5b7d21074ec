//! Acceptance tests of online regression.

mod basis;
mod batch;
mod field;
mod forgetting;
mod format_1;
mod nist;
mod real_data;
mod refusals;
mod resting;
mod single_precision;
mod snapshot;

use microbayes::Pcg32;
use microbayes_math::variate;

/// Seeded random numbers in `f64`.
struct Random(Pcg32);

impl Random {
    fn new(seed: u64) -> Self {
        Self(Pcg32::new(seed, 1))
    }

    fn normal(&mut self) -> f64 {
        variate::normal(&mut self.0)
    }

    fn uniform(&mut self) -> f64 {
        variate::uniform(&mut self.0)
    }

    /// A reading of 1 - 2a + b/2 with noise of sd 0.1, and its features 1, a and b.
    fn reading(&mut self) -> ([f64; 3], f64) {
        let (a, b) = (3.0 + self.normal(), 2.0 * self.normal());
        ([1.0, a, b], 1.0 - 2.0 * a + 0.5 * b + 0.1 * self.normal())
    }
}
