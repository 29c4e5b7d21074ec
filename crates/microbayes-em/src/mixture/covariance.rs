//! The shapes that covariances can take, and the floor under them.

use microbayes_math::packed::triangle_len;
use nalgebra::{DMatrix, DVector};

use super::data::Data;
use super::pass::Entries;
use crate::{Error, Result};

/// The shape of a mixture's covariances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Covariance {
    /// Each component has its own.
    #[default]
    Full,
    /// Each has its own variances, and no correlations.
    Diagonal,
    /// All components share one full covariance.
    Tied,
    /// Each has one variance for all columns, so the columns must share a unit.
    Spherical,
}

impl Covariance {
    pub(crate) fn entries(self) -> Entries {
        match self {
            Self::Full | Self::Tied => Entries::All,
            Self::Diagonal | Self::Spherical => Entries::Diagonal,
        }
    }

    /// The fewest rows that give a component a covariance.
    pub(super) fn fewest_rows(self, columns: usize) -> usize {
        match self {
            Self::Full => columns + 1,
            Self::Diagonal | Self::Spherical => 2,
            Self::Tied => 1,
        }
    }

    /// The free parameters of this many components' covariances.
    pub(crate) fn parameters(self, columns: usize, components: usize) -> usize {
        match self {
            Self::Full => components * triangle_len(columns),
            Self::Diagonal => components * columns,
            Self::Tied => triangle_len(columns),
            Self::Spherical => components,
        }
    }

    /// The least weight that gives a component a covariance. Other components take a little of
    /// every row, so this is slightly less than the number of rows that it needs.
    pub(super) fn least_weight(self, data: &Data) -> f64 {
        (self.fewest_rows(data.columns()) as f64 - 0.5) * data.row_weight()
    }

    /// The likeliest covariance of this shape that is nowhere narrower than the variances `floor`,
    /// given the likeliest of any shape; and whether it rests on the floor.
    ///
    /// Being the exact constrained maximum, it keeps EM's guarantee, and it leaves a fit that
    /// stays clear of the floor exactly as it was.
    pub(super) fn constrain(
        self,
        free: DMatrix<f64>,
        floor: &DVector<f64>,
        data: &Data,
    ) -> Result<(DMatrix<f64>, bool)> {
        match self {
            Self::Full | Self::Tied => clamp_eigenvalues(free, floor),
            Self::Diagonal => {
                let variances = free.diagonal().sup(floor);
                Ok((DMatrix::from_diagonal(&variances), variances != free.diagonal()))
            }
            Self::Spherical => {
                let units = data.each_column(|scale| scale.sd * scale.sd);
                let variance = free.diagonal().dot(&units) / units.len() as f64;
                let least = floor.component_mul(&units).min();
                let variances = units.map(|unit| variance.max(least) / unit);
                Ok((DMatrix::from_diagonal(&variances), variance < least))
            }
        }
    }
}

/// Raises to 1 the eigenvalues of `covariance` that are below it, in units of the floor.
fn clamp_eigenvalues(
    mut covariance: DMatrix<f64>,
    floor: &DVector<f64>,
) -> Result<(DMatrix<f64>, bool)> {
    let floor_matrix = DMatrix::from_diagonal(floor);
    if (&covariance - &floor_matrix).cholesky().is_some() {
        return Ok((covariance, false));
    }
    // The small eigenvalues λ would drown in the rounding of the large. As 1 / (1 + λ) they do not.
    let unit = floor.map(f64::sqrt);
    let inverse = (&covariance + floor_matrix).cholesky().ok_or(Error::Collapsed)?.inverse();
    let eigen =
        inverse.map_with_location(|i, j, entry| entry * unit[i] * unit[j]).symmetric_eigen();
    for (&value, vector) in eigen.eigenvalues.iter().zip(eigen.eigenvectors.column_iter()) {
        if value > 0.5 {
            let direction = vector.component_mul(&unit);
            covariance += outer_square(&direction) * (2.0 - value.recip());
        }
    }
    Ok((covariance, true))
}

/// vvᵀ.
pub(super) fn outer_square(vector: &DVector<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(vector.len(), vector.len(), |i, j| vector[i] * vector[j])
}
