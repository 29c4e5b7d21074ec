//! The Gaussian mixture, by maximum likelihood or MAP (Dempster, Laird and Rubin 1977).

use nalgebra::DMatrix;

use super::coreset::{coreset, warm_start};
use super::density::ComponentDensity;
use super::fit::{MixtureFit, Support};
use super::pass::{Cluster, Clusters, Entries, sufficient_statistics};
use super::split_merge::{split, split_merge_moves};
use super::{Component, Covariance, Data, Prior, require_components, require_independent, start};
use crate::driver::FitOf;
use crate::error::require;
use crate::{Em, Error, LatentModel, Objective, Pcg32, Result};

/// With no variance floor, a component whose standardised variance is below this has collapsed.
const VANISHING: f64 = 1e-24;

/// A component at the variance floor is a real state, such as a motor that is off, if it has this
/// many times the fewest rows that a covariance needs. With fewer it is a spurious maximum.
const ROWS_FOR_A_STATE: f64 = 3.0;

/// A mean this many sds beyond a component's usual rows is far from it.
const ISOLATION_SDS: f64 = 15.0;

/// What a split-and-merge move must gain, in nats a row.
const CLEARLY_BETTER: f64 = 1e-4;

/// A mixture of a given number of Gaussians, to be fitted to some data.
#[derive(Clone, Debug)]
#[doc(alias = "GMM", alias = "clustering")]
pub struct GaussianMixture<'a> {
    data: &'a Data,
    pub(crate) components: usize,
    pub(crate) covariance: Covariance,
    has_floor: bool,
    prior: Prior,
}

/// The parameters of a [`GaussianMixture`], over standardised columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Gaussians {
    pub(crate) components: Vec<Component>,
    on_floor: Vec<bool>,
    pub(crate) densities: Vec<ComponentDensity>,
}

impl Gaussians {
    fn new(components: Vec<Component>, on_floor: Vec<bool>) -> Result<Self> {
        let densities = components.iter().map(Component::density).collect::<Result<_>>()?;
        Ok(Self { components, on_floor, densities })
    }

    /// Whether a component is far from every other, as one on a glitch is. However few its rows,
    /// it is then no accident, and any other component that took them would be ruined.
    fn is_isolated(&self, index: usize) -> bool {
        let mean = &self.densities[index].mean;
        let radius = (mean.len() as f64).sqrt() + ISOLATION_SDS;
        let mut others = self.densities.iter().enumerate().filter(|&(other, _)| other != index);
        others.all(|(_, density)| {
            density.squared_mahalanobis(&(mean - &density.mean)) > radius * radius
        })
    }
}

impl<'a> GaussianMixture<'a> {
    /// A mixture of `components` Gaussians with covariances of this shape.
    ///
    /// # Errors
    /// If there are too few rows, or the shape has correlations and the columns are dependent.
    pub fn new(data: &'a Data, components: usize, covariance: Covariance) -> Result<Self> {
        require_components(components)?;
        let needed = components * covariance.fewest_rows(data.columns());
        if data.rows() < needed {
            return Err(Error::TooFewRows { found: data.rows(), needed });
        }
        if covariance.entries() == Entries::All {
            require_independent(data)?;
        }
        let prior = Prior::weak(data.columns(), components);
        Ok(Self { data, components, covariance, has_floor: true, prior })
    }

    /// Lets components grow narrower than the columns' resolution. One that collapses then ends
    /// its restart with [`Error::Collapsed`].
    #[must_use]
    pub fn without_floor(self) -> Self {
        Self { has_floor: false, ..self }
    }

    /// The prior for [`Objective::Map`], in place of a weak one from the data's scales.
    ///
    /// # Errors
    /// For a prior that is improper, or whose concentration is below 1 and so has no mode.
    pub fn with_prior(self, prior: &Prior) -> Result<Self> {
        require(prior.concentration >= 1.0, "the concentration for MAP", "at least 1")?;
        Ok(Self { prior: prior.standardised(self.data)?, ..self })
    }

    /// The best fit from k-means++ starts, with its components in the order of their means.
    ///
    /// # Errors
    /// As [`Em::fit`]; [`Error::TooFewRows`] if too few of the rows differ.
    pub fn fit(&self, em: &Em<'_>) -> Result<MixtureFit> {
        let mut fit = em.fit(self)?;
        for _ in 0..self.components {
            let Some(better) = self.after_split_merge(em, &fit)? else { break };
            fit = better;
        }
        Ok(self.report(fit).sorted())
    }

    /// A fit that is clearly better for merging two components and splitting a third, if any of as
    /// many tries as there are restarts finds one.
    fn after_split_merge(&self, em: &Em<'_>, fit: &FitOf<Self>) -> Result<Option<FitOf<Self>>> {
        let bar = fit.bound + CLEARLY_BETTER * self.rows();
        let is_better = |new: &FitOf<Self>| match (new.degenerate, fit.degenerate) {
            (false, true) => true,
            (true, false) => false,
            _ => new.bound > bar,
        };
        let coreset = coreset(self.data, self.components, &mut em.generator(em.restarts));
        let attempt = |clusters| -> Result<_> {
            let mut start = self.likeliest_for(clusters)?;
            if let Some(data) = &coreset {
                let model = GaussianMixture { data, ..self.clone() };
                start = warm_start(&model, Ok(start.clone()))?.unwrap_or(start);
            }
            let screened = em.screening().fit_from(self, start)?;
            is_better(&screened).then(|| em.polish(self, screened)).transpose()
        };
        for clusters in split_merge_moves(self.data, &fit.expectations.each).take(em.restarts) {
            match attempt(clusters) {
                Ok(Some(new)) if is_better(&new) => return Ok(Some(new.after_jump_from(fit))),
                Ok(_) | Err(Error::Collapsed) => {}
                Err(other) => return Err(other),
            }
        }
        Ok(None)
    }

    /// The fit from these components, which keep their order. They are first given the mixture's
    /// shape and floor.
    ///
    /// # Errors
    /// As [`Em::fit_from`], and for components that do not make a mixture of this size.
    pub fn fit_from(&self, em: &Em<'_>, start: &[Component]) -> Result<MixtureFit> {
        Ok(self.report(em.fit_from(self, self.parameters_of(start)?)?))
    }

    /// Components in the columns' own units, given the mixture's shape and floor.
    pub(crate) fn parameters_of(&self, start: &[Component]) -> Result<Gaussians> {
        require(start.len() == self.components, "the start", "of the mixture's size")?;
        let valid = start.iter().all(|part| part.weight > 0.0 && part.weight.is_finite());
        require(valid, "each weight", "above zero")?;
        let clusters = start.iter().map(|part| {
            let (mean, covariance) = self.data.standardise(&part.mean, &part.covariance)?;
            Ok(Cluster { count: part.weight, mean, scatter: covariance * part.weight })
        });
        self.likeliest_for(clusters.collect::<Result<_>>()?)
    }

    fn likeliest_for(&self, clusters: Vec<Cluster>) -> Result<Gaussians> {
        self.likeliest(clusters.into_iter().map(|cluster| (cluster.count, cluster)).collect())
    }

    /// The maximum of Σₖ aₖ ln wₖ + ln N(clusterₖ | μₖ, Σₖ), given each aₖ and cluster.
    fn likeliest(&self, estimates: Vec<(f64, Cluster)>) -> Result<Gaussians> {
        let floor =
            self.data.each_column(|scale| if self.has_floor { scale.floor } else { VANISHING });
        let constrain = |free| self.covariance.constrain(free, &floor, self.data);
        let clusters = || estimates.iter().map(|(_, cluster)| cluster);
        let covariances = if self.covariance == Covariance::Tied {
            let scatter: DMatrix<f64> = clusters().map(|cluster| &cluster.scatter).sum();
            let count: f64 = clusters().map(|cluster| cluster.count).sum();
            vec![constrain(scatter / count)?; estimates.len()]
        } else {
            let each = clusters().map(|cluster| constrain(&cluster.scatter / cluster.count));
            each.collect::<Result<_>>()?
        };

        let total: f64 = estimates.iter().map(|(mass, _)| mass).sum();
        let (components, on_floor): (_, Vec<bool>) = (estimates.into_iter().zip(covariances))
            .map(|((mass, Cluster { mean, .. }), (covariance, on_floor))| {
                (Component { weight: mass / total, mean, covariance }, on_floor)
            })
            .unzip();
        if !self.has_floor && on_floor.contains(&true) {
            return Err(Error::Collapsed);
        }
        Gaussians::new(components, on_floor)
    }

    /// A cluster with the prior's pseudo-rows added, so that its likeliest Gaussian is the mode.
    fn with_pseudo_rows(&self, cluster: &Cluster) -> (f64, Cluster) {
        let Prior { mean, scatter, degrees_of_freedom, .. } = self.prior.given(cluster);
        let count = degrees_of_freedom + self.data.columns() as f64 + 2.0;
        (cluster.count + (self.prior.concentration - 1.0), Cluster { count, mean, scatter })
    }

    fn support(&self, parameters: &Gaussians, clusters: &Clusters) -> Vec<Support> {
        let each = clusters.each.iter().zip(&parameters.on_floor);
        each.map(|(cluster, &on_floor)| {
            let least = self.covariance.least_weight(self.data)
                * if on_floor { ROWS_FOR_A_STATE } else { 1.0 };
            Support { rows: cluster.count, on_floor, degenerate: cluster.count < least }
        })
        .collect()
    }

    pub(crate) fn report(&self, fit: FitOf<Self>) -> MixtureFit {
        let components = fit.parameters.components.iter();
        MixtureFit {
            components: components.map(|part| self.data.restore_units(part)).collect(),
            support: self.support(&fit.parameters, &fit.expectations),
            covariance: self.covariance,
            ln_likelihood: fit.expectations.ln_normaliser,
            bound: fit.bound,
            trace: fit.trace,
            converged: fit.converged,
        }
    }
}

impl LatentModel for GaussianMixture<'_> {
    type Parameters = Gaussians;
    type Expectations = Clusters;

    fn rows(&self) -> f64 {
        self.data.total_weight()
    }

    fn start(&self, restart: usize, rng: &mut Pcg32) -> Result<Gaussians> {
        if let Some(data) = &coreset(self.data, self.components, rng)
            && let model = (GaussianMixture { data, ..self.clone() })
            && let Some(start) = warm_start(&model, model.start(restart, rng))?
        {
            return Ok(start);
        }
        let entries = self.covariance.entries();
        self.likeliest_for(start::partition(self.data, self.components, entries, restart, rng)?)
    }

    fn e_step(&self, parameters: &Gaussians) -> Result<Clusters> {
        Ok(sufficient_statistics(self.data, &parameters.densities, self.covariance.entries()))
    }

    fn m_step(
        &self,
        _: &Gaussians,
        clusters: &Clusters,
        objective: Objective,
    ) -> Result<Gaussians> {
        let estimate = |cluster: &Cluster| match objective {
            Objective::MaximumLikelihood => (cluster.count, cluster.clone()),
            Objective::Map => self.with_pseudo_rows(cluster),
        };
        self.likeliest(clusters.each.iter().map(estimate).collect())
    }

    fn bound(&self, _: &Gaussians, clusters: &Clusters) -> f64 {
        clusters.ln_normaliser
    }

    fn ln_prior(&self, parameters: &Gaussians) -> f64 {
        let prior = &self.prior;
        let pseudo_rows = prior.degrees_of_freedom + self.data.columns() as f64 + 2.0;
        let each =
            parameters.components.iter().zip(&parameters.densities).map(|(component, density)| {
                let misfit = density.trace_with(&prior.scatter)
                    + prior.mean_rows * density.squared_mahalanobis(&(&density.mean - &prior.mean));
                (prior.concentration - 1.0) * component.weight.ln()
                    - 0.5 * (pseudo_rows * density.ln_determinant() + misfit)
            });
        each.sum()
    }

    fn extrapolate(&self, earlier: &Clusters, later: &Clusters, share: f64) -> Option<Clusters> {
        Some(later.extrapolated(earlier, share))
    }

    fn rounding(&self, parameters: &Gaussians) -> f64 {
        let each = parameters.components.iter().zip(&parameters.densities);
        self.rows()
            * each
                .map(|(part, density)| part.weight * density.rounding(&part.covariance))
                .sum::<f64>()
    }

    /// Replaces a component that has too few rows by half of one that has plenty.
    fn reseed(
        &self,
        parameters: &Gaussians,
        clusters: &Clusters,
        rng: &mut Pcg32,
    ) -> Option<Gaussians> {
        let counts = clusters.each.iter().map(|cluster| cluster.count);
        let least_weight = self.covariance.least_weight(self.data);
        let underweight = counts
            .clone()
            .enumerate()
            .position(|(index, count)| count < least_weight && !parameters.is_isolated(index))?;
        let donor = start::draw(counts.map(|count| (count - 2.0 * least_weight).max(0.0)), rng)?;

        let mut each = clusters.each.clone();
        [each[underweight], each[donor]] =
            split(&each[donor], &start::variances_within(self.data, &each));
        self.likeliest_for(each).ok()
    }

    fn is_degenerate(&self, parameters: &Gaussians, clusters: &Clusters) -> bool {
        let mut each = self.support(parameters, clusters).into_iter().enumerate();
        each.any(|(index, support)| support.degenerate && !parameters.is_isolated(index))
    }
}
