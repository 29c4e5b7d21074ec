//! The rows of a log, standardised and laid out for the E step.

use aligned_vec::AVec;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::scale::Scale;
use super::{Component, MAX_COLUMNS};
use crate::error::require;
use crate::{ColumnFault, Error, Result, simd};

/// Rows to fit a mixture to.
///
/// Each column is centred and scaled inside, so no fit depends on its unit or offset. Results are
/// in the columns' own units.
#[derive(Clone, Debug)]
pub struct Data {
    /// For each batch of rows, their weights and then each column. Padding has no weight.
    batches: AVec<f64>,
    batch_rows: usize,
    rows: usize,
    total_weight: f64,
    scales: Vec<Scale>,
}

impl Data {
    /// From `values` that run row after row, with `columns` in each.
    ///
    /// # Errors
    /// For fewer than two rows, a value that is not finite, or a constant column.
    pub fn new(values: &[f64], columns: usize) -> Result<Self> {
        Self::weighted(values, columns, &vec![1.0; values.len() / columns.max(1)])
    }

    /// The same, where each row counts as many times as its weight.
    ///
    /// # Errors
    /// As [`new`](Self::new), and for a weight that is negative or not finite.
    pub fn weighted(values: &[f64], columns: usize, weights: &[f64]) -> Result<Self> {
        let sizes = format!("from 1 to {MAX_COLUMNS}");
        require((1..=MAX_COLUMNS).contains(&columns), "the number of columns", sizes)?;
        require(values.len() == weights.len() * columns, "the values", "one whole row a weight")?;
        let total_weight: f64 = weights.iter().sum();
        let valid = total_weight.is_finite() && weights.iter().all(|&weight| weight >= 0.0);
        require(valid, "the weights", "finite and not negative")?;
        if let Some(index) = values.iter().position(|value| !value.is_finite()) {
            return Err(ColumnFault::NotFinite { row: index / columns }.at(index % columns));
        }

        let kept =
            || values.chunks_exact(columns).zip(weights).filter(|&(_, &weight)| weight > 0.0);
        let rows = kept().count();
        if rows < 2 {
            return Err(Error::TooFewRows { found: rows, needed: 2 });
        }
        let scales: Vec<Result<Scale>> = (0..columns)
            .into_par_iter()
            .map(|column| {
                let cells = kept().map(|(row, weight)| (row[column], weight / total_weight));
                Scale::of(cells).map_err(|fault| fault.at(column))
            })
            .collect();
        let scales = scales.into_iter().collect::<Result<Vec<_>>>()?;

        let mut data = Self::blank(rows, total_weight, scales.clone());
        for (index, (row, &weight)) in kept().enumerate() {
            data.set_row(
                index,
                weight,
                row.iter().zip(&scales).map(|(&x, scale)| scale.standardise(x)),
            );
        }
        Ok(data)
    }

    /// The rows with these indices, under new weights and the same scales.
    pub(crate) fn subset(&self, rows: &[(usize, f64)]) -> Self {
        let total_weight = rows.iter().map(|&(_, weight)| weight).sum();
        let mut subset = Self::blank(rows.len(), total_weight, self.scales.clone());
        for (place, &(index, weight)) in rows.iter().enumerate() {
            subset.set_row(place, weight, self.row(index).1);
        }
        subset
    }

    fn blank(rows: usize, total_weight: f64, scales: Vec<Scale>) -> Self {
        let batch_rows = simd::batch_rows();
        let batches = simd::aligned_zeros(rows.next_multiple_of(batch_rows) * (scales.len() + 1));
        Self { batches, batch_rows, rows, total_weight, scales }
    }

    fn set_row(&mut self, index: usize, weight: f64, cells: impl Iterator<Item = f64>) {
        let start = self.start_of(index);
        let places = self.batches[start..].iter_mut().step_by(self.batch_rows);
        places.zip(std::iter::once(weight).chain(cells)).for_each(|(place, x)| *place = x);
    }

    /// The number of rows that have any weight.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.scales.len()
    }

    /// The sum of the rows' weights.
    pub fn total_weight(&self) -> f64 {
        self.total_weight
    }

    /// The weight of one row: 1, unless the weights are fractions.
    pub(crate) fn row_weight(&self) -> f64 {
        (self.total_weight / self.rows as f64).min(1.0)
    }

    pub(crate) fn batches(&self) -> &[f64] {
        &self.batches
    }

    pub(crate) fn batch_rows(&self) -> usize {
        self.batch_rows
    }

    fn start_of(&self, index: usize) -> usize {
        let lane = index % self.batch_rows;
        (index - lane) * (self.columns() + 1) + lane
    }

    /// One row's weight, and its standardised values.
    pub(crate) fn row(&self, index: usize) -> (f64, impl Iterator<Item = f64>) {
        let cells = &self.batches[self.start_of(index)..];
        (cells[0], cells.iter().step_by(self.batch_rows).skip(1).take(self.columns()).copied())
    }

    /// Each row's weight, and then zeros for the padding.
    pub(crate) fn weights(&self) -> impl Iterator<Item = f64> + Clone {
        self.batches.chunks_exact(self.batch_rows).step_by(self.columns() + 1).flatten().copied()
    }

    /// One figure for each column.
    pub(super) fn each_column(&self, figure: impl Fn(&Scale) -> f64) -> DVector<f64> {
        DVector::from_iterator(self.columns(), self.scales.iter().map(figure))
    }

    /// What standardising adds to a log density.
    pub(crate) fn ln_volume(&self) -> f64 {
        self.scales.iter().map(|scale| scale.sd.ln()).sum()
    }

    /// A mean and a covariance in the columns' own units, standardised.
    pub(crate) fn standardise(
        &self,
        mean: &DVector<f64>,
        covariance: &DMatrix<f64>,
    ) -> Result<(DVector<f64>, DMatrix<f64>)> {
        let size = self.columns();
        let fits = mean.len() == size && covariance.shape() == (size, size);
        require(fits, "each mean and covariance", format!("over {size} columns"))?;
        require(mean.iter().all(|value| value.is_finite()), "each mean", "finite")?;
        let mean = mean.map_with_location(|i, _, x| self.scales[i].standardise(x));
        let covariance =
            covariance.map_with_location(|i, j, x| x / (self.scales[i].sd * self.scales[j].sd));
        let symmetric = (&covariance - covariance.transpose()).amax() <= 1e-9 * covariance.amax();
        let valid = symmetric && covariance.clone().cholesky().is_some();
        require(valid, "each covariance", "symmetric and positive definite")?;
        Ok((mean, covariance))
    }

    /// A standardised component, in the columns' own units.
    pub(crate) fn restore_units(&self, component: &Component) -> Component {
        let Component { weight, mean, covariance } = component;
        let scales = &self.scales;
        Component {
            weight: *weight,
            mean: mean.map_with_location(|i, _, z| scales[i].centre + scales[i].sd * z),
            covariance: covariance.map_with_location(|i, j, z| z * (scales[i].sd * scales[j].sd)),
        }
    }
}
