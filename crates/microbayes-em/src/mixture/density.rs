//! A component's weighted Gaussian density, in the form that the E step evaluates.

use microbayes::mixture::whiten;
use microbayes_math::packed;
use nalgebra::{DMatrix, DVector};

use super::pass::scatter_rounding;
use crate::{Error, Result};

/// ln ρ(x) = `ln_peak` - ½ |W (x - `mean`)|², over standardised columns.
///
/// W, the whitening matrix, is the inverse of the Cholesky factor of the covariance Σ.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ComponentDensity {
    pub(crate) ln_peak: f64,
    pub(crate) mean: DVector<f64>,
    /// W, as a packed lower triangle.
    pub(crate) whitening: Vec<f64>,
}

/// The packed lower triangle of a square matrix.
pub(crate) fn lower_triangle(matrix: &DMatrix<f64>) -> Vec<f64> {
    (0..matrix.nrows()).flat_map(|i| (0..=i).map(move |j| matrix[(i, j)])).collect()
}

impl ComponentDensity {
    /// ρ(x) = `weight` N(x | `mean`, `covariance`).
    pub(crate) fn new(weight: f64, mean: DVector<f64>, covariance: &DMatrix<f64>) -> Result<Self> {
        let mut whitening = lower_triangle(covariance);
        let ln_peak = whiten(weight, &mut whitening, mean.len()).map_err(|_| Error::Collapsed)?;
        Ok(Self { ln_peak, mean, whitening })
    }

    /// ln det Σ.
    pub(crate) fn ln_determinant(&self) -> f64 {
        -2.0 * packed::ln_determinant(&self.whitening, self.mean.len())
    }

    /// vᵀ Σ⁻¹ v, the squared Mahalanobis length.
    pub(crate) fn squared_mahalanobis(&self, vector: &DVector<f64>) -> f64 {
        let mut whitened = vector.clone();
        packed::multiply(&self.whitening, whitened.as_mut_slice());
        whitened.norm_squared()
    }

    /// tr(A Σ⁻¹).
    pub(crate) fn trace_with(&self, matrix: &DMatrix<f64>) -> f64 {
        let size = self.mean.len();
        let quadratic_form = |row: &[f64]| -> f64 {
            let columns = matrix.as_slice().chunks_exact(size);
            row.iter().zip(columns).map(|(entry, column)| entry * packed::dot(row, column)).sum()
        };
        (0..size).map(|index| quadratic_form(packed::row(&self.whitening, index))).sum()
    }

    /// The diagonal of Σ⁻¹.
    pub(crate) fn precisions(&self) -> DVector<f64> {
        let mut sums = DVector::zeros(self.mean.len());
        for index in 0..self.mean.len() {
            for (sum, entry) in sums.iter_mut().zip(packed::row(&self.whitening, index)) {
                *sum += entry * entry;
            }
        }
        sums
    }

    /// How far rounding can move one row's ln ρ. It grows as the columns come near to being
    /// dependent, and as the component grows narrow against its distance from the origin.
    pub(crate) fn rounding(&self, covariance: &DMatrix<f64>) -> f64 {
        let precisions = self.precisions();
        let inflation = precisions.dot(&covariance.diagonal());
        let distance = precisions.map(f64::sqrt).dot(&self.mean.abs());
        4.0 * scatter_rounding(self.mean.len()) * (inflation + distance)
    }
}
