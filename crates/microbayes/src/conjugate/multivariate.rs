//! A vector and its covariance, both unknown.

use microbayes_math::special::{LN_SQRT_TAU, ln_gamma_ratio, ln_quotient};

use super::padded::{Vectors, padded};
use super::pooled::Pooled;
use super::scatter::{checked, learns_by_scatter};
use super::{Fade, Family, Model, Scatter};
use crate::distribution::{
    Density, DivisionFree, Factor, InverseWishart, MeanAndCovariance, MultivariateNormal,
    MultivariateT, NormalInverseWishart, total,
};
use crate::entries::{at, entry, symmetric};
use crate::{Error, Real, Result, Size, Supported, check};

/// Learns a vector and its covariance. See [`MultivariatePrior`].
pub type MultivariateModel<T, const D: usize> = Model<MultivariatePrior<T, D>>;

/// The normal-inverse-Wishart prior, for normal vectors of unknown mean and unknown covariance.
///
/// With κ₀ = `mean_readings`, r₀ = `covariance_readings`, and n readings of mean x̄ and scatter S:
///
/// ```text
/// κ = κ₀ + n    m = (κ₀m₀ + nx̄) / κ    r = r₀ + n    Ψ = r₀C₀ + S + κ₀n(x̄ - m₀)(x̄ - m₀)ᵀ / κ
/// ```
///
/// The covariance is inverse Wishart with scale Ψ and r + D - 1 degrees of freedom, so that each
/// entry alone follows a [`NormalPrior`](super::NormalPrior) with the same numbers. The next
/// reading is Student's t with r degrees of freedom.
/// See Gelman et al., *Bayesian Data Analysis*, 3rd edition, section 3.6.
///
/// ```
/// use microbayes::conjugate::{Model, MultivariatePrior};
/// use microbayes::prelude::*;
///
/// // A motor's current and speed rise together.
/// let guess = MultivariatePrior::about([1.0_f32, 900.0], [[0.01, 0.0], [0.0, 100.0]], 1.0);
/// let mut motor = Model::new(guess)?;
/// motor.observe_all(&[[0.6, 610.0], [1.4, 1190.0], [0.8, 760.0], [1.2, 1050.0]])?;
///
/// let usual = motor.predictive()?;
/// assert!(usual.ln_density([1.4, 1200.0]) > usual.ln_density([1.4, 600.0]) + 5.0);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MultivariatePrior<T, const D: usize> {
    /// The guess at the mean.
    pub mean: [T; D],
    /// How many readings that guess is worth.
    pub mean_readings: T,
    /// The guess at the covariance of a reading.
    pub covariance: [[T; D]; D],
    /// How many readings that guess is worth.
    pub covariance_readings: T,
}

impl<T: Real, const D: usize> MultivariatePrior<T, D>
where
    Size<D>: Supported,
{
    /// About this mean and this covariance, worth this many readings.
    pub const fn about(mean: [T; D], covariance: [[T; D]; D], readings: T) -> Self {
        Self::new(mean, readings, covariance, readings)
    }

    /// A guess at the mean and one at the covariance, each worth its own number of readings.
    pub const fn new(
        mean: [T; D],
        mean_readings: T,
        covariance: [[T; D]; D],
        covariance_readings: T,
    ) -> Self {
        Self { mean, mean_readings, covariance, covariance_readings }
    }

    /// Nothing is known: the density is ∝ |Σ|^(-(D + 1)/2). It needs `D` + 1 readings.
    pub const fn reference() -> Self {
        Self::about([T::ZERO; D], [[T::ZERO; D]; D], T::ZERO)
    }

    /// Entry (i, j) of Ψ.
    #[inline(always)]
    fn squares(&self, state: &Scatter<T, D>, pooled: &Pooled<T, D>, i: usize, j: usize) -> T {
        self.covariance_readings * entry(&self.covariance, i, j)
            + state.square(i, j)
            + pooled.gap_weight * at(&pooled.gap, i) * at(&pooled.gap, j)
    }

    /// The predictive of a reading less `origin`.
    #[inline(always)]
    fn predictive_from(
        &self,
        state: &Scatter<T, D>,
        origin: [T; D],
    ) -> Result<MultivariateT<T, D>> {
        let (pooled, dof, squares) = self.summary(state, origin, D)?;
        let sharpness = dof * (pooled.weight / (pooled.weight + T::ONE));
        Ok(MultivariateT::factored(pooled.mean, squares, sharpness, dof))
    }

    #[inline(always)]
    fn ln_density(&self, state: &Scatter<T, D>, reading: [T; D]) -> Result<T> {
        if !DivisionFree::<T>::supports(D) {
            return self.checked_ln_density(state, reading);
        }
        if self.is_proper() {
            let pooled = state.pooled_unchecked(self.mean, self.mean_readings, reading);
            if let Some(ln_density) = MultivariateT::quick_ln_density(
                pooled.mean,
                #[inline(always)]
                |i, j| self.squares(state, &pooled, i, j),
                pooled.weight / (pooled.weight + T::ONE),
                self.covariance_readings + state.weight(),
            ) {
                return Ok(ln_density);
            }
        }
        self.rare_ln_density(state, reading)
    }

    #[cold]
    #[inline(never)]
    fn rare_ln_density(&self, state: &Scatter<T, D>, reading: [T; D]) -> Result<T> {
        self.checked_ln_density(state, reading)
    }

    #[inline(always)]
    fn checked_ln_density(&self, state: &Scatter<T, D>, reading: [T; D]) -> Result<T> {
        Ok(self.predictive_from(state, checked(reading)?)?.ln_density([T::ZERO; D]))
    }

    /// The pooled mean less `origin`, r and Ψ, of the first `size` entries. The rest of Ψ is the
    /// identity.
    #[inline(always)]
    fn summary(
        &self,
        state: &Scatter<T, D>,
        origin: [T; D],
        size: usize,
    ) -> Result<(Pooled<T, D>, T, Factor<T, D>)> {
        let pooled = state.pooled(self.mean, self.mean_readings, origin)?;
        // A flat prior uses up one reading for the mean, and D - 1 for the correlations.
        let spent = |worth: T, readings: u32| if worth > T::ZERO { 0 } else { readings };
        let spent = spent(self.mean_readings, 1) + spent(self.covariance_readings, size as u32 - 1);
        let dof = self.covariance_readings + (state.weight() - T::from_u32(spent));
        check::known(dof, "the covariance")?;
        match Factor::new(|i, j| padded(size, i, j, self.squares(state, &pooled, i, j))) {
            Ok(squares) => Ok((pooled, dof, squares)),
            Err(Error::NotIdentified { column }) if state.is_too_small(column.into()) => {
                Err(Error::Underflow)
            }
            Err(error) => Err(error),
        }
    }
}

impl<T: Real, const D: usize> Family for MultivariatePrior<T, D>
where
    Size<D>: Supported,
{
    type Real = T;
    type State = Scatter<T, D>;
    type Parameters = MeanAndCovariance<T, D>;
    type Posterior = NormalInverseWishart<T, D>;
    type Predictive = MultivariateT<T, D>;
    type PlugIn = MultivariateNormal<T, D>;

    fn check(&self) -> Result<()> {
        const WHAT: &str = "the prior's covariance";
        self.mean
            .iter()
            .try_for_each(|&mean| check::moderate(mean, "the prior's mean").map(drop))?;
        check::worth(self.mean_readings, "the readings that the prior's mean is worth")?;
        let worth = self.covariance_readings;
        if check::worth(worth, "the readings that the prior's covariance is worth")? > T::ZERO {
            Factor::checked(&self.covariance.map(|row| row.map(|entry| worth * entry)), WHAT)?;
        }
        self.covariance.iter().try_for_each(|&row| check::all_finite(row, WHAT).map(drop))
    }

    fn is_proper(&self) -> bool {
        self.mean_readings > T::ZERO && self.covariance_readings > T::ZERO
    }

    fn at_most(&self, readings: T) -> Option<Self> {
        (self.mean_readings > readings || self.covariance_readings > readings).then(|| Self {
            mean_readings: self.mean_readings.lesser(readings),
            covariance_readings: self.covariance_readings.lesser(readings),
            ..*self
        })
    }

    fn fade(&self, state: &mut Self::State, fade: Fade<T>) -> Result<()> {
        state.fade_pooled(fade, self.mean, self.mean_readings)
    }

    fn posterior(&self, state: &Self::State) -> Result<Self::Posterior> {
        self.posterior_of(state, D)
    }

    #[inline(always)]
    fn predictive(&self, state: &Self::State) -> Result<Self::Predictive> {
        self.predictive_from(state, [T::ZERO; D])
    }

    fn map(&self, state: &Self::State) -> Result<Self::Parameters> {
        Ok(self.posterior(state)?.mode())
    }

    fn plug_in(&self, state: &Self::State) -> Result<Self::PlugIn> {
        let MeanAndCovariance { mean, covariance } = self.map(state)?;
        MultivariateNormal::new(mean, &covariance)
    }

    fn ln_evidence(&self, state: &Self::State) -> Result<T> {
        self.ln_evidence_of(state, D)
    }

    fn next_prior(&self, state: &Self::State) -> Result<Self> {
        self.next_prior_of(state, D)
    }
}

impl<T: Real, const D: usize> Vectors for MultivariatePrior<T, D>
where
    Size<D>: Supported,
{
    #[inline(always)]
    fn posterior_of(&self, state: &Self::State, size: usize) -> Result<Self::Posterior> {
        let (pooled, dof, squares) = self.summary(state, [T::ZERO; D], size)?;
        NormalInverseWishart::new(
            pooled.mean,
            pooled.weight,
            InverseWishart::factored(squares, dof),
        )
    }

    #[inline(always)]
    fn ln_evidence_of(&self, state: &Self::State, size: usize) -> Result<T> {
        // Each entry, given those before it, is a scalar model with one more degree of freedom.
        let (pooled, _, after) = self.summary(state, [T::ZERO; D], size)?;
        let before = self.summary(&Self::EMPTY, [T::ZERO; D], size)?.2;
        let half = T::HALF * state.weight();
        let ln_shrink = T::HALF * ln_quotient(self.mean_readings, pooled.weight);
        let pivots = before.precisions.into_iter().zip(after.precisions).take(size).enumerate();
        Ok(total(pivots.map(|(i, (before, after))| {
            let shape = T::HALF * (self.covariance_readings + T::from_u32(i as u32));
            let power = T::HALF * (self.covariance_readings + T::from_u32(size as u32 - 1));
            ln_gamma_ratio(shape, half)
                + half * (T::TWO * after).ln()
                + power * ln_quotient(after, before)
                - state.weight() * T::of(LN_SQRT_TAU)
                + ln_shrink
        })))
    }

    #[inline(always)]
    fn next_prior_of(&self, state: &Self::State, size: usize) -> Result<Self> {
        let (pooled, dof, _) = self.summary(state, [T::ZERO; D], size)?;
        let covariance =
            symmetric(|i, j| padded(size, i, j, self.squares(state, &pooled, i, j) / dof));
        Ok(Self::new(pooled.mean, pooled.weight, covariance, dof))
    }
}

learns_by_scatter!(MultivariatePrior<T, D>);
