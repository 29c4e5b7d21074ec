//! The conjugate prior on a mixture's components.

use nalgebra::{DMatrix, DVector};

use super::covariance::outer_square;
use super::data::Data;
use super::pass::Cluster;
use crate::Result;
use crate::error::require;

/// What is believed about each component: weights ~ Dirichlet(α), Σ ~ inverse Wishart(Ψ, ν), and
/// μ ~ N(m, Σ / κ).
#[derive(Clone, Debug, PartialEq)]
pub struct Prior {
    /// α.
    pub concentration: f64,
    /// m.
    pub mean: DVector<f64>,
    /// κ, the number of rows that m is worth.
    pub mean_rows: f64,
    /// Ψ, a sum of squares in the units of a covariance.
    pub scatter: DMatrix<f64>,
    /// ν.
    pub degrees_of_freedom: f64,
}

impl Prior {
    /// A weak prior over standardised columns, whose `components` share the data's volume.
    pub(super) fn weak(columns: usize, components: usize) -> Self {
        let variance = (components as f64).powf(-2.0 / columns as f64);
        Self {
            concentration: 1.0,
            mean: DVector::zeros(columns),
            mean_rows: 0.01,
            scatter: DMatrix::from_diagonal_element(columns, columns, variance),
            degrees_of_freedom: columns as f64 + 2.0,
        }
    }

    /// This prior, checked, over the standardised columns of `data`.
    pub(super) fn standardised(&self, data: &Data) -> Result<Self> {
        let is_above = |value: f64, limit: f64| value > limit && value.is_finite();
        require(is_above(self.concentration, 0.0), "the prior's concentration", "above zero")?;
        require(is_above(self.mean_rows, 0.0), "the prior's mean_rows", "above zero")?;
        let least = data.columns() - 1;
        let enough = is_above(self.degrees_of_freedom, least as f64);
        require(enough, "the prior's degrees of freedom", format!("above {least}"))?;
        let (mean, scatter) = data.standardise(&self.mean, &self.scatter)?;
        Ok(Self { mean, scatter, ..*self })
    }

    /// The posterior after one component's rows, which has the same form.
    pub(super) fn given(&self, cluster: &Cluster) -> Self {
        let mean_rows = self.mean_rows + cluster.count;
        let (shift, prior_share) = (&cluster.mean - &self.mean, self.mean_rows / mean_rows);
        let between = outer_square(&shift) * (prior_share * cluster.count);
        Self {
            concentration: self.concentration + cluster.count,
            mean: &cluster.mean - shift * prior_share,
            mean_rows,
            scatter: between + &self.scatter + &cluster.scatter,
            degrees_of_freedom: self.degrees_of_freedom + cluster.count,
        }
    }
}
