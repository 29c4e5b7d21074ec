//! A level, when the noise is known.

use microbayes_math::special::{LN_SQRT_TAU, ln_quotient};

use super::normal::worth_within_reach;
use super::pooled::Pooled;
use super::scatter::{checked, learns_by_scatter};
use super::{Fade, Family, Model, Scatter};
use crate::distribution::{Density, Normal};
use crate::{Real, Result, check};

/// Learns a level under known noise. See [`NormalMeanPrior`].
pub type NormalMeanModel<T> = Model<NormalMeanPrior<T>>;

/// A prior for readings that are normal, with unknown mean and known noise variance s².
///
/// With the prior N(m₀, s₀²), after n readings:
///
/// ```text
/// 1/sₙ² = 1/s₀² + n/s²    mₙ = sₙ² (m₀/s₀² + Σx/s²)
/// ```
///
/// The next reading is N(mₙ, sₙ² + s²).
/// See Gelman et al., *Bayesian Data Analysis*, 3rd edition, section 2.5.
///
/// ```
/// use microbayes::conjugate::{Model, NormalMeanPrior};
/// use microbayes::prelude::*;
///
/// // The data sheet gives a gyro's bias as 0 ± 2 °/s, and its noise as 0.1 °/s.
/// let mut bias = Model::new(NormalMeanPrior::new(0.0_f32, 2.0, 0.1))?;
/// while bias.posterior()?.sd() > 0.021 {
///     bias.observe(0.73)?;
/// }
/// assert_eq!(bias.count(), 23);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct NormalMeanPrior<T> {
    /// The guess at the level.
    pub mean: T,
    /// The guess has variance `sd`² / `readings`.
    pub sd: T,
    /// How many readings with a noise of `sd` the guess is worth.
    pub readings: T,
    /// The standard deviation of a reading about the level.
    pub noise_sd: T,
}

impl<T: Real> NormalMeanPrior<T> {
    /// The level is `mean` ± `sd`.
    pub const fn new(mean: T, sd: T, noise_sd: T) -> Self {
        Self { mean, sd, readings: T::ONE, noise_sd }
    }

    /// About this level, worth this many readings.
    pub const fn about(mean: T, noise_sd: T, readings: T) -> Self {
        Self { mean, sd: noise_sd, readings, noise_sd }
    }

    /// Nothing is known of the level: its density is flat.
    pub const fn reference(noise_sd: T) -> Self {
        Self::about(T::ZERO, noise_sd, T::ZERO)
    }

    #[inline(always)]
    fn weight(&self) -> T {
        self.readings * (self.noise_sd / self.sd).squared()
    }

    #[inline(always)]
    fn pooled(&self, state: &Scatter<T, 1>) -> Result<Pooled<T, 1>> {
        state.pooled([self.mean], self.weight(), [T::ZERO])
    }

    /// The predictive of a reading less `origin`.
    #[inline]
    fn predictive_from(&self, state: &Scatter<T, 1>, origin: [T; 1]) -> Result<Normal<T>> {
        let Pooled { mean: [mean], weight, .. } =
            state.pooled([self.mean], self.weight(), origin)?;
        Normal::new(mean, self.noise_sd * (T::ONE + T::ONE / weight).sqrt())
    }

    #[inline]
    fn ln_density(&self, state: &Scatter<T, 1>, reading: T) -> Result<T> {
        Ok(self.predictive_from(state, checked([reading])?)?.ln_density(T::ZERO))
    }
}

impl<T: Real> Family for NormalMeanPrior<T> {
    type Real = T;
    type State = Scatter<T, 1>;
    type Parameters = T;
    type Posterior = Normal<T>;
    type Predictive = Normal<T>;
    type PlugIn = Normal<T>;

    fn check(&self) -> Result<()> {
        check::moderate(self.mean, "the prior's mean")?;
        check::spread(self.noise_sd, "the noise's sd")?;
        check::positive(self.sd, "the prior's sd")?;
        if check::amount(self.readings, "the readings that the prior is worth")? > T::ZERO {
            check::normal(self.weight())?;
        }
        check::representable(self.weight()).map(drop)
    }

    fn is_proper(&self) -> bool {
        self.readings > T::ZERO
    }

    #[inline(always)]
    fn reaching(&self, state: &Self::State) -> Option<Self> {
        let worth = worth_within_reach(state, self.mean, self.weight(), self.noise_sd.squared())?;
        Some(Self::about(self.mean, self.noise_sd, worth))
    }

    #[inline]
    fn at_most(&self, readings: T) -> Option<Self> {
        (self.weight() > readings).then(|| Self::about(self.mean, self.noise_sd, readings))
    }

    #[inline]
    fn fade(&self, state: &mut Self::State, fade: Fade<T>) -> Result<()> {
        let Pooled { gap: [gap], share, .. } = self.pooled(state)?;
        state.fade(fade, [-share * gap]);
        Ok(())
    }

    fn posterior(&self, state: &Self::State) -> Result<Normal<T>> {
        let Pooled { mean: [mean], weight, .. } = self.pooled(state)?;
        Normal::new(mean, self.noise_sd / weight.sqrt())
    }

    #[inline]
    fn predictive(&self, state: &Self::State) -> Result<Normal<T>> {
        self.predictive_from(state, [T::ZERO])
    }

    fn map(&self, state: &Self::State) -> Result<T> {
        Ok(self.pooled(state)?.mean[0])
    }

    fn plug_in(&self, state: &Self::State) -> Result<Normal<T>> {
        Normal::new(self.map(state)?, self.noise_sd)
    }

    fn ln_evidence(&self, state: &Self::State) -> Result<T> {
        let Pooled { gap: [gap], gap_weight, weight, .. } = self.pooled(state)?;
        let misfit = (state.square(0, 0) + gap_weight * gap * gap) / self.noise_sd.squared();
        Ok(T::HALF * (ln_quotient(self.weight(), weight) - misfit)
            - state.weight() * (self.noise_sd.ln() + T::of(LN_SQRT_TAU)))
    }

    fn next_prior(&self, state: &Self::State) -> Result<Self> {
        let Pooled { mean: [mean], weight, .. } = self.pooled(state)?;
        Ok(Self::about(mean, self.noise_sd, weight))
    }
}

learns_by_scatter!(NormalMeanPrior<T>);
