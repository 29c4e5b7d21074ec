//! A level and its noise, both unknown.

use microbayes_math::special::{LN_SQRT_TAU, ln_quotient, student_ln_density_by_squares};

use super::pooled::Pooled;
use super::rate::Rate;
use super::scatter::{checked, learns_by_scatter};
use super::{Fade, Family, Model, Scatter};
use crate::distribution::{
    Density, InverseGamma, MeanAndVariance, Normal, NormalInverseGamma, StudentT,
};
use crate::{Error, Real, Result, check};

/// Learns a level and its noise. See [`NormalPrior`].
pub type NormalModel<T> = Model<NormalPrior<T>>;

/// A prior for readings that are normal, with unknown mean and unknown variance.
///
/// With κ₀ = `mean_readings`, ν₀ = `sd_readings`, and n readings of mean x̄ and sum of squares S:
///
/// ```text
/// κ = κ₀ + n    m = (κ₀m₀ + nx̄) / κ    ν = ν₀ + n    νs² = ν₀s₀² + S + κ₀n(x̄ - m₀)² / κ
/// ```
///
/// The next reading is Student's t at m, with scale s√(1 + 1/κ) and ν degrees of freedom.
/// See Gelman et al., *Bayesian Data Analysis*, 3rd edition, section 3.3.
///
/// ```
/// use microbayes::conjugate::{Model, NormalPrior};
/// use microbayes::prelude::*;
///
/// let mut pressure = Model::new(NormalPrior::<f32>::reference())?;
/// pressure.observe(101_324.0)?;
/// assert!(pressure.posterior().is_err()); // One reading says nothing of the noise.
/// pressure.observe_all(&[101_326.0, 101_325.5, 101_324.5])?;
///
/// let known = pressure.posterior()?;
/// assert_eq!(known.mean().mean(), Some(101_325.0));
/// assert!(known.sd().interval(0.9)?.contains(1.0));
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct NormalPrior<T> {
    /// The guess at the level.
    pub mean: T,
    /// How many readings that guess is worth.
    pub mean_readings: T,
    /// The guess at the noise's standard deviation.
    pub sd: T,
    /// How many readings that guess is worth.
    pub sd_readings: T,
}

impl<T: Real> NormalPrior<T> {
    /// About this level and this noise, worth this many readings.
    pub const fn about(mean: T, sd: T, readings: T) -> Self {
        Self::new(mean, readings, sd, readings)
    }

    /// A guess at the level and one at the noise, each worth its own number of readings.
    pub const fn new(mean: T, mean_readings: T, sd: T, sd_readings: T) -> Self {
        Self { mean, mean_readings, sd, sd_readings }
    }

    /// Nothing is known: the density is ∝ 1/variance, and the intervals are the classical ones.
    pub const fn reference() -> Self {
        Self::new(T::ZERO, T::ZERO, T::ZERO, T::ZERO)
    }

    /// The pooled mean less `origin`, the degrees of freedom and the sum of squares.
    #[inline(always)]
    fn summary(&self, state: &Scatter<T, 1>, origin: T) -> Result<(Pooled<T, 1>, T, T)> {
        let pooled = state.pooled([self.mean], self.mean_readings, [origin])?;
        let squares = self.squares() + added_squares(state, &pooled);
        // Under a flat prior on the mean, finding it uses up one reading.
        let spent = if self.mean_readings > T::ZERO { T::ZERO } else { T::ONE };
        let dof = self.sd_readings + (state.weight() - spent);
        if !(dof > T::ZERO && squares > T::MIN_POSITIVE * dof && squares <= T::MAX) {
            return Err(no_noise_level(state, squares));
        }
        Ok((pooled, dof, squares))
    }

    /// The predictive of a reading less `origin`.
    #[inline(always)]
    fn predictive_from(&self, state: &Scatter<T, 1>, origin: T) -> Result<StudentT<T>> {
        let (pooled, dof, squares) = self.summary(state, origin)?;
        let variance = squares / dof * (T::ONE + T::ONE / pooled.weight);
        Ok(StudentT::unchecked(pooled.mean[0], check::representable(variance)?.sqrt(), dof))
    }

    #[inline(always)]
    fn ln_density(&self, state: &Scatter<T, 1>, reading: T) -> Result<T> {
        // With a guess at the level, whatever could be wrong shows in the squares.
        if self.mean_readings > T::ZERO {
            let pooled = state.pooled_unchecked([self.mean], self.mean_readings, [reading]);
            // `added_squares`, from a product that the pooled mean has formed already.
            let ([gap], per_weight) = (pooled.gap, T::ONE / pooled.weight);
            let between = (self.mean_readings * per_weight * gap) * (state.weight() * gap);
            let spread = (self.squares() + state.square(0, 0) + between) * (T::ONE + per_weight);
            let (square, dof) = (pooled.mean[0].squared(), self.sd_readings + state.weight());
            if let Some(ln_density) = student_ln_density_by_squares(square, spread, dof) {
                return Ok(ln_density);
            }
        }
        self.checked_ln_density(state, reading)
    }

    #[cold]
    #[inline(never)]
    fn checked_ln_density(&self, state: &Scatter<T, 1>, reading: T) -> Result<T> {
        let [reading] = checked([reading])?;
        Ok(self.predictive_from(state, reading)?.ln_density(T::ZERO))
    }

    #[inline(always)]
    fn squares(&self) -> T {
        self.sd_readings * self.sd.squared()
    }
}

#[inline(always)]
fn added_squares<T: Real>(state: &Scatter<T, 1>, pooled: &Pooled<T, 1>) -> T {
    state.square(0, 0) + pooled.gap_weight * pooled.gap[0] * pooled.gap[0]
}

#[cold]
fn no_noise_level<T: Real>(state: &Scatter<T, 1>, squares: T) -> Error {
    if !squares.is_finite() {
        Error::Overflow
    } else if state.is_too_small(0) {
        Error::Underflow
    } else {
        Error::NotKnownYet { what: "the noise level" }
    }
}

/// If the readings are over 4 of its sds from a guess at their `mean` that is `worth` so many with
/// this noise `variance`: the worth that would put them there.
#[inline(always)]
pub(super) fn worth_within_reach<T: Real>(
    state: &Scatter<T, 1>,
    mean: T,
    worth: T,
    variance: T,
) -> Option<T> {
    let (square, reach) = (state.deviation([mean])[0].squared(), T::of(16.0) * variance);
    let is_far = worth * square > reach && state.weight() > T::ZERO;
    is_far.then(|| (reach / square).greater(T::MIN_POSITIVE.sqrt()))
}

/// Checks a guess at the noise. One that is worth no readings may be zero.
pub(super) fn check_noise<T: Real>(sd: T, readings: T) -> Result<()> {
    check::amount(sd, "the prior's sd")?;
    if check::amount(readings, "the readings that the prior's sd is worth")? > T::ZERO {
        check::normal(readings * check::spread(sd, "the prior's sd")?.squared())?;
    }
    Ok(())
}

/// The log evidence of `weight` normal readings with this sum of `squares` about a known mean.
pub(super) fn ln_noise_evidence<T: Real>(sd: T, readings: T, [weight, squares]: [T; 2]) -> T {
    let precision =
        Rate { events: T::HALF * readings, exposure: T::HALF * readings * sd.squared() };
    precision.ln_evidence([T::HALF * weight, T::HALF * squares]) - weight * T::of(LN_SQRT_TAU)
}

impl<T: Real> Family for NormalPrior<T> {
    type Real = T;
    type State = Scatter<T, 1>;
    type Parameters = MeanAndVariance<T>;
    type Posterior = NormalInverseGamma<T>;
    type Predictive = StudentT<T>;
    type PlugIn = Normal<T>;

    fn check(&self) -> Result<()> {
        check::moderate(self.mean, "the prior's mean")?;
        check::worth(self.mean_readings, "the readings that the prior's mean is worth")?;
        check_noise(self.sd, self.sd_readings)
    }

    fn is_proper(&self) -> bool {
        self.mean_readings > T::ZERO && self.sd_readings > T::ZERO
    }

    #[inline(always)]
    fn reaching(&self, state: &Self::State) -> Option<Self> {
        let variance = self.sd.squared().greater(state.square(0, 0) / state.weight());
        let mean_readings = worth_within_reach(state, self.mean, self.mean_readings, variance)?;
        Some(Self { mean_readings, ..*self })
    }

    #[inline]
    fn at_most(&self, readings: T) -> Option<Self> {
        let [for_mean, for_sd] = [self.mean_readings, self.sd_readings];
        (for_mean > readings || for_sd > readings).then(|| {
            Self::new(self.mean, for_mean.lesser(readings), self.sd, for_sd.lesser(readings))
        })
    }

    #[inline]
    fn fade(&self, state: &mut Self::State, fade: Fade<T>) -> Result<()> {
        state.fade_pooled(fade, [self.mean], self.mean_readings)
    }

    fn posterior(&self, state: &Self::State) -> Result<Self::Posterior> {
        let (pooled, dof, squares) = self.summary(state, T::ZERO)?;
        let variance = InverseGamma::new(T::HALF * dof, T::HALF * squares)?;
        NormalInverseGamma::new(pooled.mean[0], pooled.weight, variance)
    }

    #[inline(always)]
    fn predictive(&self, state: &Self::State) -> Result<StudentT<T>> {
        self.predictive_from(state, T::ZERO)
    }

    fn map(&self, state: &Self::State) -> Result<Self::Parameters> {
        Ok(self.posterior(state)?.mode())
    }

    fn plug_in(&self, state: &Self::State) -> Result<Normal<T>> {
        let MeanAndVariance { mean, variance } = self.map(state)?;
        Normal::new(mean, variance.sqrt())
    }

    fn ln_evidence(&self, state: &Self::State) -> Result<T> {
        let pooled = state.pooled([self.mean], self.mean_readings, [T::ZERO])?;
        let seen = [state.weight(), added_squares(state, &pooled)];
        Ok(ln_noise_evidence(self.sd, self.sd_readings, seen)
            + T::HALF * ln_quotient(self.mean_readings, pooled.weight))
    }

    fn next_prior(&self, state: &Self::State) -> Result<Self> {
        let (pooled, dof, squares) = self.summary(state, T::ZERO)?;
        Ok(Self::new(pooled.mean[0], pooled.weight, (squares / dof).sqrt(), dof))
    }
}

learns_by_scatter!(NormalPrior<T>);
