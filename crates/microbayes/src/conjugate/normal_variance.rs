//! The noise about a known level.

use super::normal::{check_noise, ln_noise_evidence};
use super::{Fade, Family, Likelihood, Model, Sums};
use crate::distribution::{Density, InverseGamma, Normal, StudentT};
use crate::{Error, Real, Result, check};

/// Learns the noise about a known level. See [`NormalVariancePrior`].
pub type NormalVarianceModel<T> = Model<NormalVariancePrior<T>>;

/// A prior for readings that are normal, with known mean μ and unknown variance.
///
/// With a guess s₀ at the sd that is worth ν₀ readings, after n more:
///
/// ```text
/// ν = ν₀ + n    νs² = ν₀s₀² + Σ(x - μ)²
/// ```
///
/// The variance is inverse gamma with shape ν/2 and scale νs²/2. The next reading is Student's t at
/// μ with scale s and ν degrees of freedom.
/// See Gelman et al., *Bayesian Data Analysis*, 3rd edition, section 2.6.
///
/// ```
/// use microbayes::conjugate::{Model, NormalVariancePrior};
/// use microbayes::prelude::*;
///
/// // Vibration about zero, usually 0.2 g rms.
/// let mut vibration = Model::new(NormalVariancePrior::about(0.0_f32, 0.2, 3.0))?;
/// vibration.observe_all(&[0.9, -1.1, 0.7, -0.8, 1.2])?;
/// let rms = vibration.posterior()?.sqrt();
/// assert!(rms.survival(0.4) > 0.99);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct NormalVariancePrior<T> {
    /// The known level.
    pub mean: T,
    /// The guess at the noise's standard deviation.
    pub sd: T,
    /// How many readings that guess is worth.
    pub readings: T,
}

impl<T: Real> NormalVariancePrior<T> {
    /// About this noise around the known `mean`, worth this many readings.
    pub const fn about(mean: T, sd: T, readings: T) -> Self {
        Self { mean, sd, readings }
    }

    /// Nothing is known of the noise: the density is ∝ 1/variance.
    pub const fn reference(mean: T) -> Self {
        Self::about(mean, T::ZERO, T::ZERO)
    }
}

impl<T: Real> Family for NormalVariancePrior<T> {
    type Real = T;
    type State = Sums<T, 2>;
    type Parameters = T;
    type Posterior = InverseGamma<T>;
    type Predictive = StudentT<T>;
    type PlugIn = Normal<T>;

    fn check(&self) -> Result<()> {
        check::moderate(self.mean, "the known mean")?;
        check_noise(self.sd, self.readings)
    }

    fn is_proper(&self) -> bool {
        self.readings > T::ZERO
    }

    fn at_most(&self, readings: T) -> Option<Self> {
        (self.readings > readings).then_some(Self { readings, ..*self })
    }

    fn fade(&self, state: &mut Self::State, fade: Fade<T>) -> Result<()> {
        state.fade(fade);
        Ok(())
    }

    #[inline]
    fn posterior(&self, state: &Self::State) -> Result<InverseGamma<T>> {
        let [weight, squares] = state.values();
        let squares = check::known(self.readings * self.sd.squared() + squares, "the noise level")?;
        InverseGamma::new(T::HALF * (self.readings + weight), T::HALF * check::normal(squares)?)
    }

    #[inline]
    fn predictive(&self, state: &Self::State) -> Result<StudentT<T>> {
        let Self { mean, sd, readings } = self.next_prior(state)?;
        Ok(StudentT::unchecked(mean, sd, readings))
    }

    /// The most probable variance.
    fn map(&self, state: &Self::State) -> Result<T> {
        Ok(self.posterior(state)?.mode())
    }

    fn plug_in(&self, state: &Self::State) -> Result<Normal<T>> {
        Normal::new(self.mean, self.map(state)?.sqrt())
    }

    fn ln_evidence(&self, state: &Self::State) -> Result<T> {
        Ok(ln_noise_evidence(self.sd, self.readings, state.values()))
    }

    #[inline]
    fn next_prior(&self, state: &Self::State) -> Result<Self> {
        let variance = self.posterior(state)?;
        let sd = (variance.scale() / variance.shape()).sqrt();
        Ok(Self::about(self.mean, sd, T::TWO * variance.shape()))
    }
}

impl<T: Real> Likelihood<T> for NormalVariancePrior<T> {
    #[inline(always)]
    fn update_weighted(&self, state: &mut Self::State, reading: T, weight: T) -> Result<()> {
        let deviation = reading - self.mean;
        // Under the reference prior, squares that vanish would pass for a stuck sensor.
        if state.values()[1] == T::ZERO
            && !self.is_proper()
            && deviation != T::ZERO
            && deviation.squared() == T::ZERO
        {
            return Err(Error::Underflow);
        }
        state
            .add([weight, weight * deviation.squared()])
            .or_else(|overflow| check::finite(reading, "the reading").and(Err(overflow)))
    }

    #[inline]
    fn ln_predictive(&self, state: &Self::State, reading: T) -> Result<T> {
        Ok(self.predictive(state)?.ln_density(check::moderate(reading, "the reading")?))
    }
}
