//! A vector, when the noise's covariance is known.

use core::array;

use microbayes_math::packed::dot;
use microbayes_math::special::{LN_SQRT_TAU, ln_product};

use super::padded::Vectors;
use super::scatter::{checked, learns_by_scatter};
use super::{Fade, Family, Model, Scatter};
use crate::distribution::{Density, Factor, MultivariateNormal, total};
use crate::entries::{at, build, entry, symmetric};
use crate::{Real, Result, Size, Supported, check};

/// Learns a vector under known noise. See [`MultivariateMeanPrior`].
pub type MultivariateMeanModel<T, const D: usize> = Model<MultivariateMeanPrior<T, D>>;

/// A prior for normal vectors of unknown mean and known noise covariance Σ.
///
/// With the prior N(m₀, S₀), after n readings:
///
/// ```text
/// Sₙ⁻¹ = S₀⁻¹ + nΣ⁻¹    mₙ = Sₙ (S₀⁻¹m₀ + Σ⁻¹ Σx)
/// ```
///
/// The next reading is N(mₙ, Sₙ + Σ).
/// See Gelman et al., *Bayesian Data Analysis*, 3rd edition, section 3.5.
///
/// ```
/// use microbayes::conjugate::{Model, MultivariateMeanPrior};
/// use microbayes::prelude::*;
///
/// // Position fixes in metres, whose errors east and north are correlated.
/// let mut position = Model::new(MultivariateMeanPrior::reference([[9.0_f32, 3.0], [3.0, 4.0]]))?;
/// position.observe_all(&[[11.0, 4.0], [9.0, 7.0], [12.0, 5.0], [8.0, 4.0]])?;
/// assert_eq!(position.map()?, [10.0, 5.0]);
/// assert!((position.posterior()?.marginal(0)?.sd() - 1.5).abs() < 1e-6);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MultivariateMeanPrior<T, const D: usize> {
    /// The guess at the mean.
    pub mean: [T; D],
    /// The guess has covariance `covariance` / `readings`.
    pub covariance: [[T; D]; D],
    /// How many readings with a noise of `covariance` the guess is worth.
    pub readings: T,
    /// The covariance of a reading about the mean.
    pub noise_covariance: [[T; D]; D],
}

/// With C = `covariance`, r = `readings` and w = n + r, this is A = (nC + rΣ) / w. The posterior
/// covariance is then C A⁻¹ Σ / w, which takes one factor and subtracts nothing.
struct Blend<T, const D: usize> {
    factor: Factor<T, D>,
    weight: T,
    share: T,
    prior_share: T,
}

fn product<T: Real, const D: usize>(matrix: &[[T; D]; D], vector: [T; D], scale: T) -> [T; D] {
    matrix.each_ref().map(|row| scale * dot(row, &vector))
}

impl<T: Real, const D: usize> MultivariateMeanPrior<T, D>
where
    Size<D>: Supported,
{
    /// The mean is normal, with this `mean` and `covariance`.
    pub const fn new(mean: [T; D], covariance: [[T; D]; D], noise_covariance: [[T; D]; D]) -> Self {
        Self { mean, covariance, readings: T::ONE, noise_covariance }
    }

    /// About this mean, worth this many readings.
    pub const fn about(mean: [T; D], noise_covariance: [[T; D]; D], readings: T) -> Self {
        Self { mean, covariance: noise_covariance, readings, noise_covariance }
    }

    /// Nothing is known of the mean: its density is flat.
    pub const fn reference(noise_covariance: [[T; D]; D]) -> Self {
        Self::about([T::ZERO; D], noise_covariance, T::ZERO)
    }

    fn blend(&self, state: &Scatter<T, D>) -> Result<Blend<T, D>> {
        let weight = check::known(state.weight() + self.readings, "the mean")?;
        let (share, prior_share) = (state.weight() / weight, self.readings / weight);
        let factor = Factor::new(|i, j| {
            share * entry(&self.covariance, i, j)
                + prior_share * entry(&self.noise_covariance, i, j)
        })?;
        Ok(Blend { factor, weight, share, prior_share })
    }

    /// The posterior mean less `origin`, and less the prior's mean.
    fn estimate(
        &self,
        state: &Scatter<T, D>,
        blend: &Blend<T, D>,
        origin: [T; D],
    ) -> ([T; D], [T; D]) {
        let (anchor, gap) = state.anchor(self.mean, origin);
        let solved = blend.factor.solve(gap);
        let pull = product(&self.covariance, solved, -blend.share);
        let offset = product(&self.noise_covariance, solved, blend.prior_share);
        let from_readings = state.beside_mean(offset, origin);
        // Starting from the nearer side keeps its digits.
        let mean = array::from_fn(|i| {
            if at(&pull, i).abs() < at(&offset, i).abs() {
                at(&anchor, i) + at(&pull, i)
            } else {
                at(&from_readings, i)
            }
        });
        (mean, pull)
    }

    /// The predictive of a reading less `origin`.
    fn predictive_from(
        &self,
        state: &Scatter<T, D>,
        origin: [T; D],
    ) -> Result<MultivariateNormal<T, D>> {
        let (mean, covariance) = self.moments(state, origin)?;
        let factor =
            Factor::new(|i, j| entry(&covariance, i, j) + entry(&self.noise_covariance, i, j))?;
        Ok(MultivariateNormal::factored(mean, factor))
    }

    fn ln_density(&self, state: &Scatter<T, D>, reading: [T; D]) -> Result<T> {
        Ok(self.predictive_from(state, checked(reading)?)?.ln_density([T::ZERO; D]))
    }

    /// The posterior's mean less `origin`, and its covariance.
    fn moments(&self, state: &Scatter<T, D>, origin: [T; D]) -> Result<([T; D], [[T; D]; D])> {
        let blend = self.blend(state)?;
        let mean = check::all_finite(self.estimate(state, &blend, origin).0, "the mean")?;
        let (mut solved, per_weight) = ([T::ZERO; D], T::ONE / blend.weight);
        let covariance = symmetric(|i, j| {
            if j == 0 {
                solved = blend.factor.solve(build(|k| entry(&self.noise_covariance, i, k)));
            }
            per_weight * self.covariance.get(j).map_or(T::ZERO, |row| dot(row, &solved))
        });
        Ok((mean, covariance))
    }
}

impl<T: Real, const D: usize> Family for MultivariateMeanPrior<T, D>
where
    Size<D>: Supported,
{
    type Real = T;
    type State = Scatter<T, D>;
    type Parameters = [T; D];
    type Posterior = MultivariateNormal<T, D>;
    type Predictive = MultivariateNormal<T, D>;
    type PlugIn = MultivariateNormal<T, D>;

    fn check(&self) -> Result<()> {
        self.mean
            .iter()
            .try_for_each(|&mean| check::moderate(mean, "the prior's mean").map(drop))?;
        check::worth(self.readings, "the readings that the prior is worth")?;
        Factor::checked(&self.noise_covariance, "the noise's covariance")?;
        Factor::checked(&self.covariance, "the prior's covariance").map(drop)
    }

    fn is_proper(&self) -> bool {
        self.readings > T::ZERO
    }

    /// The entry that the guess is surest of, against its noise, sets what the guess is worth.
    fn at_most(&self, readings: T) -> Option<Self> {
        let ratio = |i| entry(&self.covariance, i, i) / entry(&self.noise_covariance, i, i);
        let readings = readings * (0..D).map(ratio).fold(T::MAX, T::lesser);
        (self.readings > readings).then_some(Self { readings, ..*self })
    }

    fn fade(&self, state: &mut Self::State, fade: Fade<T>) -> Result<()> {
        let pull = self.estimate(state, &self.blend(state)?, [T::ZERO; D]).1;
        state.fade(fade, check::all_finite(pull, "the mean")?);
        Ok(())
    }

    fn posterior(&self, state: &Self::State) -> Result<Self::Posterior> {
        let (mean, covariance) = self.moments(state, [T::ZERO; D])?;
        Ok(MultivariateNormal::factored(mean, Factor::new(|i, j| entry(&covariance, i, j))?))
    }

    fn predictive(&self, state: &Self::State) -> Result<Self::Predictive> {
        self.predictive_from(state, [T::ZERO; D])
    }

    fn map(&self, state: &Self::State) -> Result<[T; D]> {
        check::all_finite(self.estimate(state, &self.blend(state)?, [T::ZERO; D]).0, "the mean")
    }

    fn plug_in(&self, state: &Self::State) -> Result<Self::PlugIn> {
        MultivariateNormal::new(self.map(state)?, &self.noise_covariance)
    }

    fn ln_evidence(&self, state: &Self::State) -> Result<T> {
        self.ln_evidence_of(state, D)
    }

    fn next_prior(&self, state: &Self::State) -> Result<Self> {
        let (mean, covariance) = self.moments(state, [T::ZERO; D])?;
        Ok(Self::new(mean, covariance, self.noise_covariance))
    }
}

impl<T: Real, const D: usize> Vectors for MultivariateMeanPrior<T, D>
where
    Size<D>: Supported,
{
    #[inline(always)]
    fn ln_evidence_of(&self, state: &Self::State, size: usize) -> Result<T> {
        let (blend, noise) = (self.blend(state)?, self.blend(&Self::EMPTY)?.factor);
        let scatter: [[T; D]; D] = symmetric(|i, j| state.square(i, j));
        let misfit = total(scatter.iter().enumerate().map(|(i, &row)| at(&noise.solve(row), i)))
            + self.readings
                * blend.share
                * blend.factor.squared_distance(state.anchor(self.mean, [T::ZERO; D]).1, 0);
        let ln_noise_precision = ln_product(noise.precisions);
        let ln_blend_precision = ln_product(blend.factor.precisions);
        let size = T::from_u32(size as u32);
        let ln_shrink = size * blend.prior_share.ln() + ln_blend_precision - ln_noise_precision;
        Ok(T::HALF * (ln_shrink - misfit)
            + state.weight() * (T::HALF * ln_noise_precision - size * T::of(LN_SQRT_TAU)))
    }
}

learns_by_scatter!(MultivariateMeanPrior<T, D>);
