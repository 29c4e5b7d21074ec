//! The autocorrelation of the forecasts' standardised errors.

use serde::{Deserialize, Serialize};

const LAGS: usize = 32;

/// Errors are clipped at this many sds, so that a glitch does not hide the rest.
const CLIP: f64 = 4.0;

/// Running sums of the products of errors that are up to 32 rows apart.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Autocorrelation {
    count: u64,
    sum: f64,
    squares: f64,
    /// The latest first.
    recent: [f64; LAGS],
    products: [f64; LAGS],
}

impl Autocorrelation {
    #[inline]
    pub(super) fn add(&mut self, error_in_sds: f64) {
        if error_in_sds.is_nan() {
            return;
        }
        let error = error_in_sds.clamp(-CLIP, CLIP);
        for (product, earlier) in self.products.iter_mut().zip(self.recent) {
            *product += error * earlier;
        }
        self.recent.copy_within(..LAGS - 1, 1);
        self.recent[0] = error;
        self.count = self.count.saturating_add(1);
        self.sum += error;
        self.squares += error * error;
    }

    /// The number of errors.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The correlation at each lag from 1, as far as a quarter of the errors reach.
    pub fn by_lag(&self) -> Vec<f64> {
        let (count, mean) = (self.count as f64, self.sum / self.count as f64);
        let spread = self.squares - count * mean * mean;
        let lags = if spread > 0.0 { (self.count / 4).min(LAGS as u64) } else { 0 };
        let correlation = |(lag, product)| (product - (count - lag as f64) * mean * mean) / spread;
        (1..=lags).zip(self.products).map(correlation).collect()
    }

    /// The mean square of the errors in sds, which is 1 for honest forecasts.
    pub(super) fn mean_square(&self) -> f64 {
        self.squares / self.count as f64
    }

    /// The integrated autocorrelation time, 1 + 2 Σ ρ: the rows that are worth one independent
    /// reading. It is `None` unless it is both real, at 3 standard errors, and large enough to
    /// matter. Filtered noise shows in the first lag, and a slow drift in the sum of many.
    pub(super) fn time(&self) -> Option<f64> {
        const MATTERS: f64 = 1.2;
        let by_lag = self.by_lag();
        let over = |lags: usize| {
            let sum: f64 = by_lag.get(..lags)?.iter().sum();
            let is_real = sum > 3.0 * (lags as f64 / self.count as f64).sqrt();
            Some(1.0 + 2.0 * sum).filter(|&time| is_real && time > MATTERS)
        };
        [1, 8, LAGS].into_iter().filter_map(over).reduce(f64::max)
    }

    /// The same for the event that an error is outside its 95% interval. For Gaussian errors that
    /// are correlated by ρ, two such events are correlated by about ρ⁴.
    pub(super) fn time_of_misses(&self) -> f64 {
        1.0 + 2.0 * self.by_lag().iter().map(|rho| (rho * rho) * (rho * rho)).sum::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use microbayes::Pcg32;
    use microbayes_math::variate::normal;

    use super::*;

    #[test]
    fn autoregressive_noise_has_geometric_correlations_and_white_noise_none() {
        for memory in [0.0_f64, 0.5] {
            let (mut rng, mut error, mut sums) =
                (Pcg32::new(1, 1), 0.0, Autocorrelation::default());
            for _ in 0..40_000 {
                error =
                    memory * error + (1.0 - memory * memory).sqrt() * normal::<f64, _>(&mut rng);
                sums.add(error + 0.3);
            }
            // By Bartlett's formula, each has a standard error of at most 0.0065.
            for (correlation, lag) in sums.by_lag().into_iter().zip(1..) {
                assert!((correlation - memory.powi(lag)).abs() < 0.026, "{correlation} at {lag}");
            }
            assert_eq!(sums.time().is_some(), memory > 0.0);
        }
    }
}
