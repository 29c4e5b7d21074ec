//! The variational Bayesian mixture (Attias 2000; Bishop 2006, section 10.2).
//!
//! Weights, means and covariances are integrated out under q(z) q(w, μ, Σ), so the bound is on the
//! evidence itself, and can choose the number of components. After the E step it is
//! Σₙ ln Σₖ ρₖ(xₙ) - KL(q(w, μ, Σ) ‖ prior), with ln ρₖ(x) = E[ln wₖ N(x | μₖ, Σₖ)].

use microbayes::Real;
use microbayes_math::special::digamma;
use nalgebra::{DMatrix, DVector};

use super::coreset::{coreset, warm_start};
use super::density::ComponentDensity;
use super::fit::{MixtureFit, Support};
use super::pass::{Cluster, Clusters, Entries, sufficient_statistics};
use super::{Component, Covariance, Data, Prior, require_components, require_independent, start};
use crate::driver::FitOf;
use crate::{Error, LatentModel, Objective, Pcg32, Result};

/// Fractional weights must sum to this many times the rows that one covariance needs. With less the
/// prior outweighs them, and any number of equal components is as good as one.
const LEAST_WEIGHT: f64 = 5.0;

/// A Bayesian mixture of up to a given number of full Gaussians, to be fitted to some data.
///
/// By default the prior's spreads are learned too, by the same bound, and each value stands for
/// the whole step of its column's resolution: otherwise whole-number readings would be best
/// explained by one very narrow component for each number.
#[derive(Clone, Debug)]
#[doc(alias = "BayesianGaussianMixture", alias = "variational Bayes")]
pub struct VariationalMixture<'a> {
    pub(super) data: &'a Data,
    pub(super) components: usize,
    given_prior: Option<Prior>,
    /// The covariance of each row's rounding.
    blur: DMatrix<f64>,
}

/// The parameters of a [`VariationalMixture`]: q(w, μ, Σ) over standardised columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Beliefs {
    pub(super) prior: Prior,
    pub(super) posteriors: Vec<Prior>,
    /// Each with the inverse of the expected precision as its covariance.
    densities: Vec<ComponentDensity>,
    /// KL(q ‖ prior).
    divergence: f64,
}

impl<'a> VariationalMixture<'a> {
    /// A mixture of at most `components` Gaussians.
    ///
    /// # Errors
    /// If the columns are dependent, or there are no more rows than columns. For weights
    /// that are shares of a whole, since each counts as so many rows.
    pub fn new(data: &'a Data, components: usize) -> Result<Self> {
        require_components(components)?;
        require_independent(data)?;
        let least = LEAST_WEIGHT * (data.columns() + 1) as f64;
        if data.row_weight() < 1.0 && data.total_weight() < least {
            return Err(Error::TooLittleWeight { total: data.total_weight() });
        }
        let blur = DMatrix::from_diagonal(&data.each_column(|scale| scale.floor));
        Ok(Self { data, components, given_prior: None, blur })
    }

    /// Keeps to this prior, and takes the values as exact.
    ///
    /// # Errors
    /// For a prior that is improper.
    pub fn with_prior(self, prior: &Prior) -> Result<Self> {
        Ok(Self {
            given_prior: Some(prior.standardised(self.data)?),
            blur: self.blur * 0.0,
            ..self
        })
    }

    fn posteriors(&self, prior: &Prior, clusters: &[Cluster]) -> Vec<Prior> {
        let posterior = |cluster: &Cluster| {
            let mut posterior = prior.given(cluster);
            posterior.scatter += &self.blur * cluster.count;
            posterior
        };
        clusters.iter().map(posterior).collect()
    }

    /// The E step's view of `posteriors`, and the best prior for them if none was given.
    pub(super) fn beliefs(&self, mut prior: Prior, posteriors: Vec<Prior>) -> Result<Beliefs> {
        let density = |q: &Prior| {
            ComponentDensity::new(1.0, q.mean.clone(), &(&q.scatter / q.degrees_of_freedom))
        };
        let mut densities = posteriors.iter().map(density).collect::<Result<Vec<_>>>()?;
        if self.given_prior.is_none() {
            learn_spreads(&mut prior, &posteriors, &densities);
        }

        let size = self.data.columns() as f64;
        let total: f64 = posteriors.iter().map(|q| q.concentration).sum();
        let prior_total = prior.concentration * posteriors.len() as f64;
        let prior_ln_determinant =
            ComponentDensity::new(1.0, prior.mean.clone(), &prior.scatter)?.ln_determinant();
        let mut divergence = Real::ln_gamma(total) - Real::ln_gamma(prior_total);
        for (q, density) in posteriors.iter().zip(&mut densities) {
            let ln_weight = digamma(q.concentration) - digamma(total);
            divergence += (q.concentration - prior.concentration) * ln_weight
                - (Real::ln_gamma(q.concentration) - Real::ln_gamma(prior.concentration))
                + mean_divergence(q, &prior, density)
                + wishart_divergence(q, &prior, density, prior_ln_determinant);

            // E[ln det Λ] falls short of ln det E[Λ] by this much.
            let shortfall = size * (0.5 * q.degrees_of_freedom).ln() - over_halves(q, digamma);
            density.ln_peak +=
                ln_weight - 0.5 * (shortfall + size / q.mean_rows + density.trace_with(&self.blur));
        }
        Ok(Beliefs { prior, posteriors, densities, divergence })
    }

    /// The mixture with the posterior's expected weights, means and precisions.
    pub(super) fn report(&self, fit: FitOf<Self>) -> Result<MixtureFit> {
        let posteriors = &fit.parameters.posteriors;
        let total: f64 = posteriors.iter().map(|q| q.concentration).sum();
        let summary = |q: &Prior| Component {
            weight: q.concentration / total,
            mean: q.mean.clone(),
            covariance: &q.scatter / q.degrees_of_freedom,
        };
        let components: Vec<Component> = posteriors.iter().map(summary).collect();
        let densities = components.iter().map(Component::density).collect::<Result<Vec<_>>>()?;
        let fewest = Covariance::Full.least_weight(self.data);
        let support =
            fit.expectations.each.iter().zip(&densities).map(|(cluster, density)| Support {
                rows: cluster.count,
                on_floor: density.precisions().component_mul(&self.blur.diagonal()).max() > 0.5,
                degenerate: cluster.count < fewest,
            });
        Ok(MixtureFit {
            components: components.iter().map(|part| self.data.restore_units(part)).collect(),
            support: support.collect(),
            covariance: Covariance::Full,
            ln_likelihood: sufficient_statistics(self.data, &densities, Entries::All).ln_normaliser,
            bound: fit.bound,
            trace: fit.trace,
            converged: fit.converged,
        }
        .sorted())
    }
}

/// Sets κ (at most 1) and the diagonal Ψ to those that maximise the bound.
fn learn_spreads(prior: &mut Prior, posteriors: &[Prior], densities: &[ComponentDensity]) {
    let (count, size) = (posteriors.len() as f64, prior.mean.len() as f64);
    let precisions: DVector<f64> = densities.iter().map(ComponentDensity::precisions).sum();
    let scatter = precisions.map(|precision| count * prior.degrees_of_freedom / precision);
    prior.scatter = DMatrix::from_diagonal(&scatter);
    let misfits =
        posteriors.iter().zip(densities).map(|(q, density)| mean_misfit(q, prior, density));
    prior.mean_rows = (count * size / misfits.sum::<f64>()).min(1.0);
}

/// E[(μ - m₀)ᵀ Λ (μ - m₀)].
fn mean_misfit(q: &Prior, prior: &Prior, density: &ComponentDensity) -> f64 {
    q.mean.len() as f64 / q.mean_rows + density.squared_mahalanobis(&(&q.mean - &prior.mean))
}

/// E[KL(q(μ | Λ) ‖ p(μ | Λ))].
fn mean_divergence(q: &Prior, prior: &Prior, density: &ComponentDensity) -> f64 {
    let narrowing = (q.mean_rows / prior.mean_rows).ln() - 1.0;
    0.5 * (q.mean.len() as f64 * narrowing + prior.mean_rows * mean_misfit(q, prior, density))
}

/// KL(q(Λ) ‖ p(Λ)).
fn wishart_divergence(
    q: &Prior,
    prior: &Prior,
    density: &ComponentDensity,
    prior_ln_determinant: f64,
) -> f64 {
    let (size, nu, prior_nu) =
        (q.mean.len() as f64, q.degrees_of_freedom, prior.degrees_of_freedom);
    let ln_determinant = density.ln_determinant() + size * nu.ln();
    0.5 * prior_nu * (ln_determinant - prior_ln_determinant)
        + 0.5 * (density.trace_with(&prior.scatter) - nu * size)
        + 0.5 * (nu - prior_nu) * over_halves(q, digamma)
        + (over_halves(prior, Real::ln_gamma) - over_halves(q, Real::ln_gamma))
}

/// Σᵢ f((ν - i) / 2), which makes the multivariate form of ln Γ or ψ.
fn over_halves(belief: &Prior, function: fn(f64) -> f64) -> f64 {
    (0..belief.mean.len()).map(|i| function(0.5 * (belief.degrees_of_freedom - i as f64))).sum()
}

impl LatentModel for VariationalMixture<'_> {
    type Parameters = Beliefs;
    type Expectations = Clusters;

    fn rows(&self) -> f64 {
        self.data.total_weight()
    }

    fn start(&self, restart: usize, rng: &mut Pcg32) -> Result<Beliefs> {
        if let Some(data) = &coreset(self.data, self.components, rng)
            && let model = (VariationalMixture { data, ..self.clone() })
            && let Some(start) = warm_start(&model, model.start(restart, rng))?
        {
            return Ok(start);
        }
        let mut partition = |count| start::partition(self.data, count, Entries::All, restart, rng);
        let clusters = match partition(self.components) {
            Err(Error::TooFewRows { found, .. }) => partition(found),
            clusters => clusters,
        }?;
        let prior = self.given_prior.clone().unwrap_or_else(|| {
            let variances = start::variances_within(self.data, &clusters);
            Prior {
                mean_rows: variances.min().min(1.0),
                scatter: DMatrix::from_diagonal(&variances),
                ..Prior::weak(self.data.columns(), self.components)
            }
        });
        let posteriors = self.posteriors(&prior, &clusters);
        self.beliefs(prior, posteriors)
    }

    fn e_step(&self, beliefs: &Beliefs) -> Result<Clusters> {
        Ok(sufficient_statistics(self.data, &beliefs.densities, Entries::All))
    }

    fn m_step(&self, beliefs: &Beliefs, clusters: &Clusters, _: Objective) -> Result<Beliefs> {
        self.beliefs(beliefs.prior.clone(), self.posteriors(&beliefs.prior, &clusters.each))
    }

    fn bound(&self, beliefs: &Beliefs, clusters: &Clusters) -> f64 {
        clusters.ln_normaliser - beliefs.divergence
    }

    fn extrapolate(&self, earlier: &Clusters, later: &Clusters, share: f64) -> Option<Clusters> {
        Some(later.extrapolated(earlier, share))
    }

    fn rounding(&self, beliefs: &Beliefs) -> f64 {
        let each = beliefs.posteriors.iter().zip(&beliefs.densities);
        each.map(|(q, density)| {
            q.degrees_of_freedom * density.rounding(&(&q.scatter / q.degrees_of_freedom))
        })
        .sum()
    }
}
