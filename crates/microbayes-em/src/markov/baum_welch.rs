//! Baum-Welch (Baum and others 1970): EM for a hidden Markov model. The emissions are a mixture's,
//! with its starts, floors and M step.

use nalgebra::{DMatrix, DVector};

use super::forward_backward::{forward_backward, release_memory};
use super::{MAX_STATES, MarkovFit, Sequence};
use crate::driver::FitOf;
use crate::error::require;
use crate::mixture::density::ComponentDensity;
use crate::mixture::pass::{Pass, whitened_origins};
use crate::mixture::{Clusters, Component, Covariance, GaussianMixture, Gaussians};
use crate::{Em, Error, Fit, LatentModel, Objective, Pcg32, Result};

/// The most states that [`HiddenMarkov::choose`] tries.
pub const MOST_CHOSEN: usize = 12;

/// The search ends when this many larger models in a row have all done worse.
const PATIENCE: usize = 2;

/// No transition is less probable. Two such still outweigh the least share that the pass gives an
/// emission, so that floor changes no result; and no product becomes subnormal.
const LEAST_PROBABILITY: f64 = 1e-30;

/// Restarts take turns at these chances that a state lasts. The rest goes by the states' weights.
const PERSISTENCE: [f64; 3] = [0.9, 0.0, 0.99];

/// The states' probabilities at the first row, and from each row to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    /// At the first row.
    pub initial: DVector<f64>,
    /// Entry (i, j) is the probability of state j one row after state i.
    pub transitions: DMatrix<f64>,
}

impl Chain {
    /// The likeliest chain for these expected counts.
    fn normalised(mut self) -> Self {
        let share = |count: f64, total: f64| (count / total).max(LEAST_PROBABILITY);
        let total = self.initial.sum();
        self.initial.apply(|count| *count = share(*count, total));
        for mut row in self.transitions.row_iter_mut() {
            // A state that only the last row is in has no transitions to go by.
            row.apply(|count| *count += f64::MIN_POSITIVE);
            let total = row.sum();
            row.apply(|count| *count = share(*count, total));
        }
        self
    }

    /// This chain of `states`, checked, and with each row scaled to sum to 1.
    pub(super) fn checked(&self, states: usize) -> Result<Self> {
        let fits = self.initial.len() == states && self.transitions.shape() == (states, states);
        require(fits && states <= MAX_STATES, "the chain", "over the model's states")?;
        let mut totals =
            self.transitions.row_iter().map(|row| row.sum()).chain([self.initial.sum()]);
        let is_sound = self.initial.iter().chain(&self.transitions).all(|&entry| entry >= 0.0)
            && totals.all(|total| (total - 1.0).abs() < 0.01);
        require(is_sound, "each row of the chain", "probabilities that sum to 1")?;
        Ok(self.clone().normalised())
    }

    fn persistent(components: &[Component], persistence: f64) -> Self {
        let initial = DVector::from_iterator(components.len(), components.iter().map(|c| c.weight));
        let entry = |i, j| (1.0 - persistence) * initial[j] + persistence * f64::from(i == j);
        let transitions = DMatrix::from_fn(initial.len(), initial.len(), entry);
        Self { initial, transitions }.normalised()
    }
}

/// A hidden Markov model with a given number of Gaussian states, to be fitted to a sequence.
#[derive(Clone, Debug)]
#[doc(alias = "HMM", alias = "Baum-Welch", alias = "GaussianHMM")]
pub struct HiddenMarkov<'a> {
    sequence: &'a Sequence,
    emissions: GaussianMixture<'a>,
}

/// The parameters of a [`HiddenMarkov`], over standardised columns.
#[derive(Clone, Debug, PartialEq)]
pub struct MarkovParameters {
    /// Their weights are the states' shares of the rows, and no part of the likelihood.
    gaussians: Gaussians,
    chain: Chain,
}

/// What the E step finds: each state's sufficient statistics, and the expected transitions.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    clusters: Clusters,
    chain: Chain,
}

impl<'a> HiddenMarkov<'a> {
    /// A model of `states` Gaussians with covariances of this shape.
    ///
    /// # Errors
    /// As [`GaussianMixture::new`], and for more than [`MAX_STATES`].
    pub fn new(sequence: &'a Sequence, states: usize, covariance: Covariance) -> Result<Self> {
        let sizes = format!("from 1 to {MAX_STATES}");
        require((1..=MAX_STATES).contains(&states), "the number of states", sizes)?;
        Ok(Self { sequence, emissions: GaussianMixture::new(&sequence.data, states, covariance)? })
    }

    /// As [`GaussianMixture::without_floor`].
    #[must_use]
    pub fn without_floor(self) -> Self {
        Self { emissions: self.emissions.without_floor(), ..self }
    }

    /// The best fit from several starts, with its states in the order of their means.
    ///
    /// # Errors
    /// As [`GaussianMixture::fit`].
    pub fn fit(&self, em: &Em<'_>) -> Result<MarkovFit> {
        self.report(em.fit(self)).map(MarkovFit::sorted)
    }

    /// The fit from these states, which keep their order. Their weights only need to be above zero.
    ///
    /// # Errors
    /// As [`GaussianMixture::fit_from`], and for a chain that is not one of probabilities.
    pub fn fit_from(&self, em: &Em<'_>, states: &[Component], chain: &Chain) -> Result<MarkovFit> {
        let gaussians = self.emissions.parameters_of(states)?;
        let start = MarkovParameters { gaussians, chain: chain.checked(states.len())? };
        self.report(em.fit_from(self, start))
    }

    /// Tries one state, then two and so on up to [`MOST_CHOSEN`], and fits the number with the best
    /// Bayesian information criterion.
    ///
    /// # Errors
    /// As [`fit`](Self::fit) with one state.
    pub fn choose(
        sequence: &'a Sequence,
        covariance: Covariance,
        em: &Em<'_>,
    ) -> Result<MarkovFit> {
        let search = Em { restarts: em.restarts.div_ceil(2), ..em.screening() };
        let mut model = Self::new(sequence, 1, covariance)?;
        let mut best = Em { restarts: 1, ..search }.fit(&model)?;
        for states in 2..=MOST_CHOSEN {
            if states > model.emissions.components + PATIENCE {
                break;
            }
            let larger = Self::new(sequence, states, covariance);
            match larger.and_then(|larger| Ok((search.fit(&larger)?, larger))) {
                Ok((fit, larger)) if !fit.degenerate && larger.bic(&fit) < model.bic(&best) => {
                    (best, model) = (fit, larger);
                }
                Ok(_) => {}
                Err(Error::TooFewRows { .. } | Error::Collapsed) => break,
                Err(other) => return Err(other),
            }
        }
        model.report(em.polish(&model, best)).map(MarkovFit::sorted)
    }

    /// -2 ln likelihood + parameters × ln rows (Schwarz 1978).
    fn bic(&self, fit: &FitOf<Self>) -> f64 {
        let (states, columns) = (self.emissions.components, self.sequence.data.columns());
        let covariances = self.emissions.covariance.parameters(columns, states);
        let parameters = states * states - 1 + states * columns + covariances;
        parameters as f64 * self.rows().ln() - 2.0 * fit.expectations.clusters.ln_normaliser
    }

    fn report(&self, fit: Result<FitOf<Self>>) -> Result<MarkovFit> {
        release_memory();
        let fit = fit?;
        let (bic, MarkovParameters { gaussians, chain }) = (self.bic(&fit), fit.parameters);
        let Fit { bound, trace, converged, degenerate, .. } = fit;
        let (parameters, expectations) = (gaussians, fit.expectations.clusters);
        let fit = Fit { parameters, expectations, bound, trace, converged, degenerate };
        Ok(MarkovFit { states: self.emissions.report(fit), chain, bic })
    }
}

impl LatentModel for HiddenMarkov<'_> {
    type Parameters = MarkovParameters;
    type Expectations = Counts;

    fn rows(&self) -> f64 {
        self.emissions.rows()
    }

    fn start(&self, restart: usize, rng: &mut Pcg32) -> Result<MarkovParameters> {
        let gaussians = self.emissions.start(restart, rng)?;
        let chain = Chain::persistent(&gaussians.components, PERSISTENCE[restart % 3]);
        Ok(MarkovParameters { gaussians, chain })
    }

    fn e_step(&self, MarkovParameters { gaussians, chain }: &MarkovParameters) -> Result<Counts> {
        let unweighted = |(density, component): (&ComponentDensity, &Component)| ComponentDensity {
            ln_peak: density.ln_peak - component.weight.ln(),
            ..density.clone()
        };
        let densities = gaussians.densities.iter().zip(&gaussians.components).map(unweighted);
        let densities: Vec<_> = densities.collect();
        let (data, origins) = (&self.sequence.data, whitened_origins(&densities));
        let pass = Pass::new(data, &densities, &origins, self.emissions.covariance.entries());
        let sums = forward_backward(self.sequence, pass, chain, |_, _| ());
        Ok(Counts { clusters: pass.clusters(data, &sums.emissions), chain: sums.chain })
    }

    fn m_step(
        &self,
        at: &MarkovParameters,
        counts: &Counts,
        objective: Objective,
    ) -> Result<MarkovParameters> {
        let gaussians = self.emissions.m_step(&at.gaussians, &counts.clusters, objective)?;
        Ok(MarkovParameters { gaussians, chain: counts.chain.clone().normalised() })
    }

    fn bound(&self, _: &MarkovParameters, counts: &Counts) -> f64 {
        counts.clusters.ln_normaliser
    }

    fn ln_prior(&self, at: &MarkovParameters) -> f64 {
        self.emissions.ln_prior(&at.gaussians)
    }

    fn rounding(&self, at: &MarkovParameters) -> f64 {
        self.emissions.rounding(&at.gaussians)
    }

    fn extrapolate(&self, earlier: &Counts, later: &Counts, share: f64) -> Option<Counts> {
        let beyond = |later: f64, earlier: f64| later * (later / earlier).powf(share);
        let transitions = later.chain.transitions.zip_map(&earlier.chain.transitions, beyond);
        Some(Counts {
            clusters: later.clusters.extrapolated(&earlier.clusters, share),
            chain: Chain { transitions, initial: later.chain.initial.clone() },
        })
    }

    fn reseed(
        &self,
        at: &MarkovParameters,
        counts: &Counts,
        rng: &mut Pcg32,
    ) -> Option<MarkovParameters> {
        let gaussians = self.emissions.reseed(&at.gaussians, &counts.clusters, rng)?;
        let chain = Chain::persistent(&gaussians.components, PERSISTENCE[0]);
        Some(MarkovParameters { gaussians, chain })
    }

    fn is_degenerate(&self, at: &MarkovParameters, counts: &Counts) -> bool {
        self.emissions.is_degenerate(&at.gaussians, &counts.clusters)
    }
}
