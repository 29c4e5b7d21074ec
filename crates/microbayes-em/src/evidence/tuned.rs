//! A tuned prior, in the features' own units and in the core's form.

use microbayes::regression::{ConfigView, DynamicRegression, Noise};
use microbayes::{Forgetting, Real};
use nalgebra::{DMatrix, DVector};

use super::design::Design;
use super::model::{Hyperparameters, Posterior};
use crate::{Fit, Result, Step};

/// The prior sd of the mean reading, against the sd of the readings: proper, but too wide to
/// matter.
const INTERCEPT_WIDTH: f64 = 100.0;

/// The core takes no prior sd of zero. A feature that is switched off gets this share of the
/// standard error that the rows alone would leave.
const PINNED: f64 = 1e-3;

/// Nearly collinear columns make a ridge in the evidence, along which EM crawls to no effect. An
/// iteration that gains fewer nats than this counts as converged.
const RIDGE_GAIN: f64 = 1e-4;

/// The noise level and prior with the highest evidence.
///
/// Each vector has an entry for each of `features`. The prior's parts are those of the core's
/// [`ConfigView`].
#[derive(Clone, Debug, PartialEq)]
pub struct Tuned {
    /// The highest power that is kept.
    pub degree: usize,
    /// The features that are kept, by their place in the factor.
    pub features: Vec<usize>,
    /// The noise's standard deviation.
    pub noise_sd: f64,
    /// The prior means: the mean reading for an intercept, and otherwise zero.
    pub prior_mean: Vec<f64>,
    /// The prior sd of each coefficient once those after it are known.
    pub prior_sd: Vec<f64>,
    /// What ties the intercept to the features' means, and each power to the lower ones.
    pub prior_coupling: Vec<f64>,
    /// The coefficients' posterior means.
    pub coefficients: Vec<f64>,
    /// How far the rows, and not the prior, decide each: 0 for a feature that is switched off.
    pub relevance: Vec<f64>,
    /// The log evidence at the optimum, where the intercept counts as tuned.
    pub ln_evidence: f64,
    /// The log evidence at each iteration.
    pub trace: Vec<Step>,
    /// Whether the evidence had levelled off before the limit on iterations.
    pub converged: bool,
}

impl Tuned {
    pub(super) fn new(
        design: &Design,
        degree: usize,
        fit: Fit<Hyperparameters, Posterior>,
    ) -> Self {
        let Fit { parameters, expectations: posterior, .. } = &fit;
        let size = design.features.len();
        let after_intercept = |own: f64, rest: &DVector<f64>| -> Vec<f64> {
            design.reading_mean.map(|_| own).into_iter().chain(rest.iter().copied()).collect()
        };
        let in_units =
            |values: &DVector<f64>| values.component_div(&design.scales) * design.reading_scale;

        let mean = design.reading_mean.unwrap_or(0.0);
        let least_sd = PINNED * parameters.noise / design.rows.sqrt();
        let sds = in_units(&parameters.prior.map(|sd| sd.max(least_sd)));
        let slopes = DVector::from_vec(after_intercept(mean, &in_units(&posterior.mean)));
        let mut coupling = DMatrix::identity(size, size);
        design.recipes.solve_upper_triangular_unchecked_mut(&mut coupling);
        coupling.fill_diagonal(0.0);
        let upper = (0..size).flat_map(|i| (i..size).map(move |j| (i, j)));
        Self {
            degree,
            features: design.features.clone(),
            noise_sd: parameters.noise * design.reading_scale,
            prior_mean: after_intercept(mean, &sds.map(|_| 0.0)),
            prior_sd: after_intercept(INTERCEPT_WIDTH * design.reading_scale, &sds),
            prior_coupling: upper.map(|place| coupling[place]).collect(),
            coefficients: (&design.recipes * slopes).data.into(),
            relevance: after_intercept(1.0, &posterior.relevance),
            ln_evidence: fit.bound,
            converged: fit.converged
                || matches!(fit.trace[..], [.., a, b] if b.bound - a.bound < RIDGE_GAIN),
            trace: fit.trace,
        }
    }

    /// The core's estimator under this prior, before any reading. It goes on learning the noise
    /// level, with the tuned one as a guess that is worth one reading.
    ///
    /// # Errors
    /// If the float `T` cannot hold the prior, or the forgetting is not valid.
    pub fn estimator<T: Real>(&self, forgetting: Forgetting<T>) -> Result<DynamicRegression<T>> {
        let [mean, sd, coupling] = [&self.prior_mean, &self.prior_sd, &self.prior_coupling]
            .map(|values| values.iter().map(|&value| T::of(value)).collect::<Vec<_>>());
        let noise = Noise::learned(T::of(self.noise_sd), T::ONE);
        let config = ConfigView {
            mean: &mean,
            sd: &sd,
            coupling: &coupling,
            feature_noise: &[],
            noise,
            forgetting,
        };
        Ok(DynamicRegression::new(config)?)
    }
}
