//! Evidence maximisation as EM, with the coefficients hidden.

use std::f64::consts::TAU;

use microbayes_math::variate;
use nalgebra::{DMatrix, DVector};

use super::design::Design;
use crate::driver::FitOf;
use crate::{Em, LatentModel, Objective, Pcg32, Result};

/// The least noise sd, against the readings' own. Noise-free readings end here.
const LEAST_NOISE: f64 = 1e-12;

/// A prior variance that is shrinking is set to zero once its γ is below this: the data then
/// determine almost none of that coefficient.
const IRRELEVANT: f64 = 1e-3;

/// How many prior variances there are to tune.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Variances {
    /// One for all the standardised features, as in ridge regression.
    #[default]
    Shared,
    /// One for each: automatic relevance determination, which switches useless features off.
    EachFeature,
}

pub(super) struct Evidence<'a> {
    pub(super) design: &'a Design,
    pub(super) variances: Variances,
}

/// σ and each τ, for standardised columns and readings.
pub(super) struct Hyperparameters {
    pub(super) noise: f64,
    pub(super) prior: DVector<f64>,
}

/// The coefficients' posterior, as far as the M step needs it.
pub(super) struct Posterior {
    pub(super) mean: DVector<f64>,
    /// γ, the share of each prior variance that the rows have removed.
    pub(super) relevance: DVector<f64>,
    /// The sum of squared residuals at the mean.
    scatter: f64,
    ln_evidence: f64,
}

impl Evidence<'_> {
    /// Iterations are cheap here, so they go on until the evidence is level to rounding.
    pub(super) fn fit(&self) -> Result<FitOf<Self>> {
        Em { tolerance: 1e-15, screening_tolerance: 1e-10, restarts: 6, ..Em::default() }.fit(self)
    }

    /// Solves for coefficients / τ, whose prior is N(0, I), so that a τ of zero is no special case.
    fn posterior(&self, sds: &Hyperparameters) -> Posterior {
        let Design { columns, readings, rows, reading_scale, .. } = self.design;
        let (height, size) = columns.shape();
        let stacked =
            DMatrix::from_fn(height + size, size + 1, |i, j| match (i < height, j < size) {
                (true, true) => columns[(i, j)] * sds.prior[j] / sds.noise,
                (true, false) => readings[i] / sds.noise,
                (false, _) => f64::from(i - height == j),
            });
        let upper = stacked.qr().unpack_r();
        let root = upper.view((0, 0), (size, size));
        let mut inverse = DMatrix::identity(size, size);
        root.solve_upper_triangular_unchecked_mut(&mut inverse);

        let rotated = DVector::from_fn(size, |i, _| upper[(i, size)]);
        let mean = (&inverse * rotated).component_mul(&sds.prior);
        let ln_occam: f64 = (0..size).map(|i| upper[(i, i)].abs().ln()).sum();
        let ln_normaliser = 0.5 * TAU.ln() + (sds.noise * reading_scale).ln();
        Posterior {
            relevance: DVector::from_fn(size, |i, _| {
                (1.0 - inverse.row(i).norm_squared()).max(0.0)
            }),
            scatter: (readings - columns * &mean).norm_squared(),
            ln_evidence: -rows * ln_normaliser - ln_occam - 0.5 * upper[(size, size)].powi(2),
            mean,
        }
    }

    /// Each feature's own value, or their sum if they share a variance.
    fn pooled(&self, values: DVector<f64>) -> DVector<f64> {
        match self.variances {
            Variances::Shared => values.map(|_| values.sum()),
            Variances::EachFeature => values,
        }
    }

    /// MacKay's fixed point: τ² = m² / γ and σ² = scatter / (n - Σγ). Quick, but not sure to climb.
    fn fixed_point_step(&self, sds: &Hyperparameters, posterior: &Posterior) -> Hyperparameters {
        let squares = self.pooled(posterior.mean.map(|mean| mean * mean));
        let relevance = self.pooled(posterior.relevance.clone());
        let prior = DVector::from_fn(squares.len(), |j, _| {
            let sd = (squares[j] / relevance[j]).sqrt();
            let is_dying = relevance[j] < IRRELEVANT && sd < sds.prior[j];
            if sd.is_finite() && !is_dying { sd } else { 0.0 }
        });
        let noise = (posterior.scatter / (self.design.rows - posterior.relevance.sum())).sqrt();
        Hyperparameters { noise: noise.max(LEAST_NOISE), prior }
    }

    /// τ² = E[w²] and σ² = E[scatter] / n. Sure to climb, but slow.
    fn expectation_step(&self, sds: &Hyperparameters, posterior: &Posterior) -> Hyperparameters {
        let Posterior { mean, relevance, scatter, .. } = posterior;
        let squares = DVector::from_fn(mean.len(), |j, _| {
            mean[j].powi(2) + sds.prior[j].powi(2) * (1.0 - relevance[j])
        });
        let counts = self.pooled(squares.map(|_| 1.0));
        let prior = self.pooled(squares).component_div(&counts).map(f64::sqrt);
        let noise = ((scatter + sds.noise.powi(2) * relevance.sum()) / self.design.rows).sqrt();
        Hyperparameters { noise: noise.max(LEAST_NOISE), prior }
    }
}

impl LatentModel for Evidence<'_> {
    type Parameters = Hyperparameters;
    type Expectations = Posterior;

    fn rows(&self) -> f64 {
        self.design.rows
    }

    /// Nearly dependent columns can give the evidence a second peak at a far wider prior.
    fn start(&self, restart: usize, rng: &mut Pcg32) -> Result<Hyperparameters> {
        if restart == 0 && self.variances == Variances::EachFeature {
            return Ok(Self { variances: Variances::Shared, ..*self }.fit()?.parameters);
        }
        let width = 30_f64.powf(restart as f64);
        let prior = DVector::from_fn(self.design.scales.len(), |_, _| match self.variances {
            Variances::EachFeature => width * variate::normal::<f64, _>(rng).exp(),
            Variances::Shared => width,
        });
        Ok(Hyperparameters { noise: 1.0, prior })
    }

    fn e_step(&self, sds: &Hyperparameters) -> Result<Posterior> {
        Ok(self.posterior(sds))
    }

    fn m_step(
        &self,
        sds: &Hyperparameters,
        posterior: &Posterior,
        _: Objective,
    ) -> Result<Hyperparameters> {
        let quick = self.fixed_point_step(sds, posterior);
        let climbs = self.posterior(&quick).ln_evidence >= posterior.ln_evidence;
        Ok(if climbs { quick } else { self.expectation_step(sds, posterior) })
    }

    fn bound(&self, _: &Hyperparameters, posterior: &Posterior) -> f64 {
        posterior.ln_evidence
    }

    fn rounding(&self, sds: &Hyperparameters) -> f64 {
        64.0 * f64::EPSILON * self.rows() * (1.0 + sds.prior.sum()) / sds.noise
    }
}
