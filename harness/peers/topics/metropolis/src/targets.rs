//! The densities in `f64`, with the gradients that NUTS needs.

use crate::densities::{Decay, Gaussian, banana};

/// A posterior on `D` parameters.
pub trait Target<const D: usize>: Clone + Send + Sync + 'static {
    /// The proposal sds that mini-mcmc tries.
    const WALK_SCALES: [f64; 4];

    fn value(&self, x: &[f64; D]) -> f64;

    /// The log density, and its gradient in the same pass.
    fn with_gradient(&self, x: &[f64; D]) -> (f64, [f64; D]);

    /// The numbers that the Python peer needs.
    fn data(&self) -> Vec<f64>;
}

impl<const D: usize> Target<D> for Gaussian<f64, D> {
    const WALK_SCALES: [f64; 4] = [0.05, 0.1, 0.2, 0.4];

    fn value(&self, x: &[f64; D]) -> f64 {
        self.ln_density(x)
    }

    fn with_gradient(&self, x: &[f64; D]) -> (f64, [f64; D]) {
        let z: [f64; D] = std::array::from_fn(|i| x[i] * self.inverse_sds[i]);
        let mut slope = [0.0; D];
        slope[0] = -z[0];
        for i in 1..D {
            let pull = self.precision * (z[i] - self.correlation * z[i - 1]);
            slope[i] -= pull;
            slope[i - 1] += self.correlation * pull;
        }
        (self.ln_density(x), std::array::from_fn(|i| slope[i] * self.inverse_sds[i]))
    }

    fn data(&self) -> Vec<f64> {
        [&[self.correlation][..], &self.inverse_sds].concat()
    }
}

#[derive(Clone)]
pub struct Banana;

impl Target<2> for Banana {
    const WALK_SCALES: [f64; 4] = [0.7, 1.0, 1.5, 2.2];

    fn value(&self, x: &[f64; 2]) -> f64 {
        banana(x)
    }

    fn with_gradient(&self, point @ &[x, y]: &[f64; 2]) -> (f64, [f64; 2]) {
        let pull = 4.0 * (y - x * x);
        (banana(point), [2.0 * x * pull - x, -pull])
    }

    fn data(&self) -> Vec<f64> {
        Vec::new()
    }
}

impl Target<3> for Decay<f64> {
    const WALK_SCALES: [f64; 4] = [0.015, 0.025, 0.035, 0.05];

    fn value(&self, x: &[f64; 3]) -> f64 {
        self.ln_density(x, f64::exp)
    }

    fn with_gradient(&self, x @ &[size, rate, floor]: &[f64; 3]) -> (f64, [f64; 3]) {
        let mut slope = x.map(|x| -x / Self::PRIOR.powi(2));
        let mut value = 0.5 * x.iter().zip(slope).map(|(x, slope)| x * slope).sum::<f64>();
        for &(t, y) in &self.readings {
            let fall = (-rate * t).exp();
            let residual = y - size * fall - floor;
            let pull = residual * Self::NOISE.powi(-2);
            value -= 0.5 * pull * residual;
            slope = [slope[0] + pull * fall, slope[1] - pull * size * fall * t, slope[2] + pull];
        }
        (value, slope)
    }

    fn data(&self) -> Vec<f64> {
        self.readings.iter().flat_map(|&reading| <[f64; 2]>::from(reading)).collect()
    }
}
