//! The posteriors on which samplers are measured, on the boards and on the host alike.

use core::array;

use microbayes::{Pcg32, Real};
use microbayes_math::variate;

/// A normal density about zero, with correlations ρ^|i - j| and sds that are evenly spaced in log.
///
/// It is written as a Markov chain, in which each coordinate depends only on the one before.
#[derive(Clone, Copy, Debug)]
pub struct Gaussian<T, const D: usize> {
    /// 1 / sd.
    pub inverse_sds: [T; D],
    /// ρ.
    pub correlation: T,
    /// 1 / (1 - ρ²).
    pub precision: T,
}

impl<T: Real, const D: usize> Gaussian<T, D> {
    /// `gaussian2` and `gaussian8`: ρ = 0.9, and sds from 0.1 to 10.
    pub fn standard() -> Self {
        Self::new(0.9, 0.1, 10.0)
    }

    /// With this ρ, and sds from `first` to `last`.
    pub fn new(correlation: f64, first: f64, last: f64) -> Self {
        let sd = |i| first * Real::powf(last / first, i as f64 / (D - 1) as f64);
        Self {
            inverse_sds: array::from_fn(|i| T::of(1.0 / sd(i))),
            correlation: T::of(correlation),
            precision: T::of(1.0 / (1.0 - correlation * correlation)),
        }
    }

    /// The log density, up to a constant.
    #[inline]
    pub fn ln_density(&self, x: &[T; D]) -> T {
        let z: [T; D] = array::from_fn(|i| x[i] * self.inverse_sds[i]);
        let surprises = z.array_windows().map(|&[a, b]| (b - self.correlation * a).squared());
        let rest = surprises.reduce(|sum, surprise| sum + surprise).unwrap_or(T::ZERO);
        -T::HALF * (z[0].squared() + self.precision * rest)
    }
}

/// A curved ridge. x is a unit normal, and y has mean 1 and sd 1.5.
#[inline]
pub fn banana<T: Real>(&[x, y]: &[T; 2]) -> T {
    -T::HALF * x * x - T::TWO * (y - x * x).squared()
}

/// 32 noisy readings of 2 exp(-0.7 t) + 0.5, to fit the three constants under N(0, 10²) priors.
#[derive(Clone, Copy, Debug)]
pub struct Decay<T> {
    /// Each time, with its reading.
    pub readings: [(T, T); 32],
}

impl<T: Real> Decay<T> {
    /// The known sd of the noise.
    pub const NOISE: f64 = 0.05;
    /// The sd of each prior.
    pub const PRIOR: f64 = 10.0;

    /// The same readings on every call.
    pub fn simulate() -> Self {
        let mut rng = Pcg32::new(7, 7);
        let reading = |i| {
            let t = i as f64 / 8.0;
            let noise = Self::NOISE * variate::normal::<f64, _>(&mut rng);
            (T::of(t), T::of(2.0 * Real::exp(-0.7 * t) + 0.5 + noise))
        };
        Self { readings: array::from_fn(reading) }
    }

    /// The log density, up to a constant. A host has a faster `exp` than the portable one.
    #[inline]
    pub fn ln_density(&self, &[size, rate, floor]: &[T; 3], exp: impl Fn(T) -> T) -> T {
        let misfit = |sum, &(t, y): &(T, T)| sum + (y - size * exp(-rate * t) - floor).squared();
        let misfit = self.readings.iter().fold(T::ZERO, misfit);
        let sizes = size.squared() + rate.squared() + floor.squared();
        misfit * T::of(-0.5 / Self::NOISE.squared()) + sizes * T::of(-0.5 / Self::PRIOR.squared())
    }
}
