//! The standardised regression that a factor stands for.

use nalgebra::{DMatrix, DVector};

use super::Intercept;
use super::factor::Triangle;
use crate::{ColumnFault, Error, Result};

/// What is left of a column is rounding if it is under this share of the column's length.
const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// A few rows with the same sums of products as the log's standardised columns.
pub(super) struct Design {
    pub(super) rows: f64,
    /// Which of the factor's features are used, the intercept too.
    pub(super) features: Vec<usize>,
    /// The columns that have a prior to tune, each with a mean square of 1, or else zero.
    pub(super) columns: DMatrix<f64>,
    /// What each of them was divided by.
    pub(super) scales: DVector<f64>,
    /// Unit upper triangular: the features times this are the intercept and the unscaled columns.
    pub(super) recipes: DMatrix<f64>,
    /// The readings, with a mean square of 1.
    pub(super) readings: DVector<f64>,
    pub(super) reading_scale: f64,
    /// The mean reading, given an intercept.
    pub(super) reading_mean: Option<f64>,
}

/// A column, and the linear combination of features that makes it.
#[derive(Clone)]
struct Combination {
    values: DVector<f64>,
    recipe: DVector<f64>,
}

impl Combination {
    /// Gram-Schmidt: its part that is orthogonal to the columns of an orthogonal `basis`.
    fn orthogonalised(mut self, basis: &[Self]) -> Self {
        for other in basis {
            let slope = self.values.dot(&other.values) / other.values.norm_squared();
            self.values.axpy(-slope, &other.values, 1.0);
            self.recipe.axpy(-slope, &other.recipe, 1.0);
        }
        self
    }
}

impl Design {
    /// The features up to `degree`, each without what the earlier ones of lower degree explain.
    pub(super) fn new(triangle: &Triangle, degrees: &[usize], degree: usize) -> Result<Self> {
        let Triangle { intercept, rows, upper } = triangle;
        let first = usize::from(*intercept == Intercept::First);
        let rank = |feature: usize| if feature < first { 0 } else { degrees[feature].max(1) };
        let features: Vec<usize> = (0..degrees.len()).filter(|&j| rank(j) <= degree).collect();
        let size = features.len();
        if *rows < size as u64 + 2 {
            return Err(Error::TooFewRows { found: *rows as usize, needed: size + 2 });
        }
        if let Some(column) = upper.column_iter().position(|column| !column.norm().is_finite()) {
            return Err(ColumnFault::Unrepresentable.at(column));
        }
        let is_rounding = |left: f64, column: usize| left <= ROUNDING * upper.column(column).norm();

        let root_rows = (*rows as f64).sqrt();
        let mut mixes: Vec<Combination> = Vec::new();
        let mut scales = Vec::new();
        for (position, &feature) in features.iter().enumerate() {
            let mut basis = Vec::new();
            for (lower, &earlier) in mixes.iter().zip(&features) {
                let left = lower.clone().orthogonalised(&basis);
                if rank(earlier) < rank(feature) && !is_rounding(left.values.norm(), earlier) {
                    basis.push(left);
                }
            }
            let recipe = DVector::from_fn(size, |i, _| f64::from(i == position));
            // The second sweep removes the rounding that a large offset leaves in the first.
            let mut mix = Combination { values: upper.column(feature).into(), recipe }
                .orthogonalised(&basis)
                .orthogonalised(&basis);
            let mut length = mix.values.norm();
            if is_rounding(length, feature) {
                if rank(feature) <= 1 {
                    return Err(ColumnFault::Constant.at(feature));
                }
                // The powers of a column with few levels repeat the lower ones.
                length = upper.column(feature).norm();
                mix.values.fill(0.0);
            }
            scales.push(length / root_rows);
            mixes.push(mix);
        }

        let last = degrees.len();
        let mut readings: DVector<f64> = upper.column(last).into();
        let reading_mean = (first == 1).then(|| std::mem::take(&mut readings[0]) / upper[(0, 0)]);
        if is_rounding(readings.norm(), last) {
            return Err(ColumnFault::Constant.at(last));
        }
        let reading_scale = readings.norm() / root_rows;
        let column = |i: usize, j: usize| mixes[first + j].values[i] / scales[first + j];
        Ok(Self {
            rows: *rows as f64,
            columns: DMatrix::from_fn(last + 1, size - first, column),
            scales: DVector::from_column_slice(&scales[first..]),
            recipes: DMatrix::from_fn(size, size, |i, j| mixes[j].recipe[i]),
            readings: readings / reading_scale,
            features,
            reading_scale,
            reading_mean,
        })
    }
}
