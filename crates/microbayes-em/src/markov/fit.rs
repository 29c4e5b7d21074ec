//! A fitted hidden Markov model: the states of a whole log, and the filter for firmware.

use microbayes::Real;
use microbayes::estimator::Online;
use microbayes::markov::{MarkovMixture, Transitions};
use nalgebra::DMatrix;

use super::forward_backward::{forward_backward, release_memory};
use super::{Chain, MAX_STATES, Sequence, viterbi};
use crate::Result;
use crate::mixture::density::ComponentDensity;
use crate::mixture::pass::{Pass, whitened_origins};
use crate::mixture::{Component, MixtureFit, Scorer};

/// In firmware, a transition that the log never showed counts as seen this many times. Otherwise a
/// state that the log ended in could never be left.
const UNSEEN: f64 = 0.01;

/// The core's model at any size.
pub type Model<T = f64> = MarkovMixture<T, Scorer<T>, MAX_STATES>;

/// The core's filter at any size. It gives the bits that firmware gets, and saves the snapshot that
/// firmware loads.
pub type Filter<T = f64> = Online<Model<T>>;

/// A fitted hidden Markov model, in the columns' own units.
#[derive(Clone, Debug, PartialEq)]
pub struct MarkovFit {
    /// Each state's Gaussian, weighted by its share of the rows. The likelihood and the trace in it
    /// are those of the whole model.
    pub states: MixtureFit,
    /// How the states follow each other.
    pub chain: Chain,
    /// The Bayesian information criterion. Lower is better.
    pub bic: f64,
}

impl MarkovFit {
    pub(super) fn sorted(self) -> Self {
        let first_mean = |state: usize| self.states.components[state].mean[0];
        let mut order: Vec<usize> = (0..self.states.components.len()).collect();
        order.sort_by(|&a, &b| first_mean(a).total_cmp(&first_mean(b)));
        let chain = Chain {
            initial: self.chain.initial.select_rows(&order),
            transitions: self.chain.transitions.select_rows(&order).select_columns(&order),
        };
        Self { states: self.states.sorted(), chain, ..self }
    }

    /// The states' densities over the standardised columns of `sequence`, and the checked chain.
    fn over(&self, sequence: &Sequence) -> Result<(Vec<ComponentDensity>, Chain)> {
        let density = |Component { mean, covariance, .. }: &Component| {
            let (mean, covariance) = sequence.data.standardise(mean, covariance)?;
            ComponentDensity::new(1.0, mean, &covariance)
        };
        let densities: Vec<_> =
            self.states.components.iter().map(density).collect::<Result<_>>()?;
        self.chain.checked(densities.len()).map(|chain| (densities, chain))
    }

    /// Each state's probability, by columns, at each row, given all of `sequence`.
    ///
    /// # Errors
    /// If the sequence has other columns than the fit.
    #[doc(alias = "forward-backward", alias = "predict_proba")]
    pub fn smooth(&self, sequence: &Sequence) -> Result<DMatrix<f64>> {
        let (densities, chain) = self.over(sequence)?;
        let origins = whitened_origins(&densities);
        let pass =
            Pass::new(&sequence.data, &densities, &origins, self.states.covariance.entries());
        let mut smoothed = DMatrix::zeros(sequence.len, densities.len());
        forward_backward(sequence, pass, &chain, |row, probabilities| {
            smoothed.row_mut(row).copy_from_slice(probabilities);
        });
        release_memory();
        Ok(smoothed)
    }

    /// The state at each row on the most probable path through all of `sequence`.
    ///
    /// # Errors
    /// If the sequence has other columns than the fit.
    #[doc(alias = "Viterbi", alias = "decode")]
    pub fn path(&self, sequence: &Sequence) -> Result<Vec<u8>> {
        let (densities, chain) = self.over(sequence)?;
        Ok(viterbi::path(sequence, &densities, &chain))
    }

    /// The core's filter in the float `T`, which calls a reading anomalous below `threshold`.
    ///
    /// A device need not wake as the log began, so it starts from the states' shares of the rows.
    /// And no transition is quite impossible.
    ///
    /// # Errors
    /// As [`MixtureFit::scorer`].
    pub fn filter<T: Real>(&self, threshold: f64) -> Result<Filter<T>> {
        let states = self.states.components.len();
        let fitted = self.chain.checked(states)?.transitions;
        let (mut matrix, mut initial) =
            ([[T::ZERO; MAX_STATES]; MAX_STATES], [T::ZERO; MAX_STATES]);
        for (state, support) in self.states.support.iter().enumerate() {
            let row = fitted.row(state).map(|entry| entry.max(UNSEEN / (1.0 + support.rows)));
            for (place, entry) in matrix[state].iter_mut().zip(&row) {
                *place = T::of(entry / row.sum());
            }
            initial[state] = T::of(self.states.components[state].weight);
        }
        let transitions = Transitions::per_reading(matrix).starting(initial).truncated(states);
        Ok(Filter::start(Model { mixture: self.states.scorer(threshold)?, transitions })?)
    }
}
