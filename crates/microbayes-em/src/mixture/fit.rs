//! A fitted mixture.

use nalgebra::{DMatrix, DVector};

use super::Covariance;
use super::density::ComponentDensity;
use crate::{Result, Step};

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
    pub(super) fn density(&self) -> Result<ComponentDensity> {
        ComponentDensity::new(self.weight, self.mean.clone(), &self.covariance)
    }
}

impl MixtureFit {
    /// With the components in the order of their first column, so that the seed sets no labels.
    pub(crate) fn sorted(self) -> Self {
        let mut pairs: Vec<_> = self.components.into_iter().zip(self.support).collect();
        pairs.sort_by(|(a, _), (b, _)| a.mean[0].total_cmp(&b.mean[0]));
        let (components, support) = pairs.into_iter().unzip();
        Self { components, support, ..self }
    }
}
