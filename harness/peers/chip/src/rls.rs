//! Recursive least squares as an engineer would write it on nalgebra, in three ways.

use microbayes::Real;
use nalgebra::{RealField, SMatrix, SVector};

use crate::{Reading, lambda};

/// The state of the covariance form.
pub struct Rls<T, const D: usize> {
    /// The estimate.
    pub coefficients: SVector<T, D>,
    covariance: SMatrix<T, D, D>,
    lambda: T,
    /// 1 / λ.
    growth: T,
}

impl<T: Real + RealField, const D: usize> Rls<T, D> {
    /// A start at zero, with this variance over the noise's.
    pub fn new(prior_variance: T, forgets: bool) -> Self {
        let (covariance, lambda) = (SMatrix::identity() * prior_variance, lambda(forgets));
        Self { coefficients: SVector::zeros(), covariance, lambda, growth: T::ONE / lambda }
    }

    /// With matrix expressions, which are the quickest for few features.
    pub fn textbook<const FORGETS: bool>(&mut self, (x, y): &Reading<T, D>) {
        let spread = self.covariance * SVector::from(*x);
        let gain = self.learn(x, *y, &spread);
        self.covariance -= gain * spread.transpose();
        if FORGETS {
            self.covariance *= self.growth;
        }
    }

    /// With a rank-one update in place.
    pub fn in_place<const FORGETS: bool>(&mut self, (x, y): &Reading<T, D>) {
        let spread = self.covariance * SVector::from(*x);
        let gain = self.learn(x, *y, &spread);
        let growth = if FORGETS { self.growth } else { T::ONE };
        self.covariance.ger(-growth, &gain, &spread, growth);
    }

    /// The same on the lower triangle alone, which saves most where floats are soft.
    pub fn symmetric<const FORGETS: bool>(&mut self, (x, y): &Reading<T, D>) {
        let mut spread = SVector::<T, D>::zeros();
        spread.sygemv(T::ONE, &self.covariance, &SVector::from(*x), T::ZERO);
        let gain = self.learn(x, *y, &spread);
        let growth = if FORGETS { self.growth } else { T::ONE };
        self.covariance.syger(-growth, &gain, &spread, growth);
    }

    /// Moves the coefficients, and gives the gain.
    #[inline(always)]
    fn learn(&mut self, x: &[T; D], y: T, spread: &SVector<T, D>) -> SVector<T, D> {
        let x = SVector::from(*x);
        let gain = spread * (T::ONE / (self.lambda + x.dot(spread)));
        self.coefficients += gain * (y - x.dot(&self.coefficients));
        gain
    }
}
