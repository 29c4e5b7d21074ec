//! Statistical checks with stated error rates.

use microbayes::Pcg32;
use microbayes::distribution::{Moments, Quantiles};

pub(crate) fn rng(seed: u64) -> Pcg32 {
    Pcg32::new(seed, 3)
}

/// A scalar distribution of any type.
pub(crate) trait Scalar: Quantiles<f64, Value = f64> {
    fn mean_and_sd(&self) -> [Option<f64>; 2];
}

impl<D: Quantiles<f64, Value = f64> + Moments<f64>> Scalar for D {
    fn mean_and_sd(&self) -> [Option<f64>; 2] {
        [self.mean().into(), self.sd().into()]
    }
}

/// Kolmogorov's test that `values` are uniform. It fails a sound sample once in 100,000.
#[track_caller]
pub(crate) fn assert_uniform(mut values: Vec<f64>) {
    values.sort_by(f64::total_cmp);
    let n = values.len() as f64;
    let gaps = values.iter().enumerate().map(|(i, value)| (value - (i as f64 + 0.5) / n).abs());
    let distance = gaps.fold(0.0, f64::max) + 0.5 / n;
    let limit = (-(0.5e-5_f64).ln() / (2.0 * n)).sqrt();
    assert!(distance < limit, "the distance is {distance}, where {limit} is allowed");
}

/// Fails if `hits` of `trials` is more than 4.5 standard errors from `rate`.
#[track_caller]
pub(crate) fn assert_rate(hits: usize, trials: usize, rate: f64) {
    let error = (rate * (1.0 - rate) / trials as f64).sqrt();
    let seen = hits as f64 / trials as f64;
    assert!((seen - rate).abs() <= 4.5 * error, "the rate is {seen}, not {rate} ± {error}");
}

#[track_caller]
pub(crate) fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual:e} is not {expected:e} ± {tolerance:e}"
    );
}

pub(crate) fn ln_factorial(count: u32) -> f64 {
    (2..=count).map(|factor| f64::from(factor).ln()).sum()
}
