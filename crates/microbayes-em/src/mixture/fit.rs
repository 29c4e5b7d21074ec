//! A fitted mixture, and its way to the chip.

use microbayes::Real;
use microbayes::mixture::{MixtureView, whiten};
use microbayes_math::packed;
use nalgebra::{DMatrix, DVector};

use super::Covariance;
use super::bell::{Bell, lower_triangle};
use crate::{ColumnFault, Result, Step};

/// One Gaussian of a mixture.
#[derive(Clone, Debug, PartialEq)]
pub struct Component {
    /// Its share of the rows.
    pub weight: f64,
    /// Its mean.
    pub mean: DVector<f64>,
    /// Its covariance, written out in full whatever its shape.
    pub covariance: DMatrix<f64>,
}

/// What a fitted component rests on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Support {
    /// The sum of its responsibilities.
    pub rows: f64,
    /// In some direction its rows vary less than the columns' resolution, which sets its width.
    pub on_floor: bool,
    /// It has too few rows to be trusted.
    pub degenerate: bool,
}

/// A fitted mixture, in the columns' own units.
#[derive(Clone, Debug, PartialEq)]
pub struct MixtureFit {
    /// The components.
    pub components: Vec<Component>,
    /// What each of them rests on.
    pub support: Vec<Support>,
    /// The shape of their covariances.
    pub covariance: Covariance,
    /// The log likelihood of all the rows under these components.
    pub ln_likelihood: f64,
    /// What the fit maximised: the log likelihood, the log posterior up to a constant, or the
    /// variational bound on the log evidence.
    pub bound: f64,
    /// The bound at each iteration of the restart that won.
    pub trace: Vec<Step>,
    /// Whether it met the tolerance before the limit on iterations.
    pub converged: bool,
}

impl Component {
    pub(super) fn bell(&self) -> Result<Bell> {
        Bell::new(self.weight, self.mean.clone(), &self.covariance)
    }

    /// Appends the core's form of this component, rounded once from `f64`.
    fn append_to<T: Real>(&self, floats: &mut Vec<T>) -> Result<()> {
        let mut whitening = lower_triangle(&self.covariance);
        floats.push(T::of(whiten(self.weight, &mut whitening, self.mean.len())?));
        floats.extend(self.mean.iter().chain(&whitening).map(|&value| T::of(value)));

        for (column, &mean) in self.mean.iter().enumerate() {
            let precision = packed::row(&whitening, column)[column];
            if !(T::of(mean).is_finite() && T::of(precision).is_positive_finite())
                || T::of(precision) < T::MIN_POSITIVE
            {
                return Err(ColumnFault::Unrepresentable.at(column));
            }
            if (mean * precision).abs() * T::EPSILON.to_f64() > 1.0 {
                return Err(ColumnFault::BelowResolution.at(column));
            }
        }
        Ok(())
    }
}

impl MixtureFit {
    /// The core's mixture in the float `T`, which scores readings with the bits that firmware
    /// gets, and saves the snapshot that firmware restores.
    ///
    /// # Errors
    /// If `T` cannot hold a column, or its step there is wider than a component.
    pub fn scorer<T: Real>(&self, threshold: f64) -> Result<MixtureView<T, Vec<T>>> {
        let mut floats = Vec::new();
        for component in &self.components {
            component.append_to(&mut floats)?;
        }
        let size = self.components.first().map_or(0, |component| component.mean.len());
        Ok(MixtureView::new(size, self.components.len(), floats, T::of(threshold))?)
    }

    /// With the components in the order of their first column, so that the seed sets no labels.
    pub(super) fn sorted(self) -> Self {
        let mut pairs: Vec<_> = self.components.into_iter().zip(self.support).collect();
        pairs.sort_by(|(a, _), (b, _)| a.mean[0].total_cmp(&b.mean[0]));
        let (components, support) = pairs.into_iter().unzip();
        Self { components, support, ..self }
    }
}
