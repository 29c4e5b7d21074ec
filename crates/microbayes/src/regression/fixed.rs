//! The estimator for firmware, whose number of features is known at compile time.

use core::borrow::Borrow;
use core::marker::PhantomData;

use microbayes_math::packed::{Array, Triangle};
use nalgebra::{SMatrix, SVector};
use rand_core::Rng;

use super::update::Learned;
use super::{Config, ConfigView, Gate, PosteriorView, Prior, State, Surprise};
use crate::distribution::{Joint, Normal, StudentT};
use crate::entries::{at, build, matrix, vector};
use crate::estimator::{Online, Precisions, Scores};
use crate::{Forgetting, Real, Result, Size, Supported};

/// Bayesian linear regression on `D` features, one reading at a time.
///
/// `C` is the configuration: its own, or a reference to one in flash. `D` is from 1 to 32:
///
/// ```compile_fail,E0277
/// fn learn(_: &mut microbayes::regression::Regression<f32, 33>) {}
/// ```
#[doc(alias = "RLS", alias = "recursive least squares")]
pub type Regression<T, const D: usize, C = Config<T, D>> = Online<Config<T, D>, C>;

impl<T: Real, const D: usize> Config<T, D>
where
    Size<D>: Supported,
{
    /// This configuration, for code that takes any size.
    #[inline(always)]
    pub fn view(&self) -> ConfigView<'_, T> {
        self.view_of_first(D)
    }

    /// The copy of the update that all its callers but [`Regression::observe`] share.
    #[inline]
    pub(super) fn learn(&self, state: &mut State<T, D>, row: (&[T; D], T, T)) -> Learned<T> {
        self.learn_inline(state, row)
    }

    #[inline(always)]
    fn learn_inline(&self, state: &mut State<T, D>, (x, y, w): (&[T; D], T, T)) -> Learned<T> {
        state.view_mut(D).learn::<D>(
            (x, y, w),
            &mut build::<T, D>(|index| at(x, index)),
            &self.prior.feature_noise,
        )
    }
}

impl<T: Real, const D: usize> Regression<T, D>
where
    Size<D>: Supported,
{
    /// An estimator that never forgets.
    ///
    /// # Errors
    /// If the prior is not valid; the error names the part.
    pub fn new(prior: Prior<T, D>) -> Result<Self> {
        Self::with_forgetting(prior, Forgetting::None)
    }

    /// An estimator that follows coefficients that drift.
    ///
    /// # Errors
    /// If the prior is not valid and proper, or the forgetting is not valid.
    pub fn with_forgetting(prior: Prior<T, D>, forgetting: Forgetting<T>) -> Result<Self> {
        Self::start(Config { prior, forgetting })
    }

    /// An estimator for a `static`. A prior that is not valid is reported at first use.
    ///
    /// ```
    /// use microbayes::Forgetting;
    /// use microbayes::regression::{Noise, Prior, Regression};
    /// use std::sync::Mutex; // In firmware, that of critical-section or Embassy.
    ///
    /// const PRIOR: Prior<f32, 1> = Prior::isotropic(1.0, Noise::known(1.0));
    /// static MODEL: Mutex<Regression<f32, 1>> =
    ///     Mutex::new(Regression::deferred(PRIOR, Forgetting::None));
    ///
    /// let mut model = MODEL.lock().unwrap();
    /// model.observe(&[1.0], 4.0)?;
    /// assert_eq!(model.map()?[0], 2.0);
    /// # Ok::<(), microbayes::Error>(())
    /// ```
    pub const fn deferred(prior: Prior<T, D>, forgetting: Forgetting<T>) -> Self {
        Self::unchecked(Config { prior, forgetting })
    }
}

impl<'a, T: Real, const D: usize> Regression<T, D, &'a Config<T, D>>
where
    Size<D>: Supported,
{
    /// As [`deferred`](Regression::deferred), with the configuration left in flash.
    pub const fn borrowing(config: &'a Config<T, D>) -> Self {
        Self::unchecked(config)
    }
}

impl<T: Real, const D: usize, C: Borrow<Config<T, D>>> Regression<T, D, C>
where
    Size<D>: Supported,
{
    /// Learns from one reading, and tells how far it was from its prediction, if it had one.
    ///
    /// Each call of this is compiled in place. To learn at several places with one copy in flash,
    /// call [`update`](Online::update), which takes about 30 instructions more.
    ///
    /// # Errors
    /// [`NotFinite`](crate::Error::NotFinite), or [`Overflow`](crate::Error::Overflow) for values
    /// whose squares the state could not hold. The state is then as it was.
    #[inline(always)]
    pub fn observe(&mut self, features: &[T; D], reading: T) -> Result<Option<Surprise<T>>> {
        self.learn(
            #[inline(always)]
            |config, state| {
                let expected = config.view_of(state).expectation();
                Ok(expected.surprise(config.learn_inline(state, (features, reading, T::ONE))?))
            },
        )
    }

    /// As [`observe`](Self::observe), for a reading whose noise variance is the usual one over
    /// `weight`. The mean of four readings has a weight of 4.
    ///
    /// # Errors
    /// As there, and [`OutOfRange`](crate::Error::OutOfRange) unless the weight is above zero.
    pub fn observe_weighted(
        &mut self,
        features: &[T; D],
        reading: T,
        weight: T,
    ) -> Result<Option<Surprise<T>>> {
        self.learn(|config, state| config.update_with_precision(state, features, reading, weight))
    }

    /// As [`observe`](Self::observe), if the gate lets the reading through.
    ///
    /// # Errors
    /// As there, and [`Outlier`](crate::Error::Outlier), which only the gate remembers.
    pub fn observe_gated(
        &mut self,
        features: &[T; D],
        reading: T,
        gate: &mut Gate<T>,
    ) -> Result<Option<Surprise<T>>> {
        self.update_gated(features, reading, gate)
    }

    /// Forgets every reading, and starts again from the prior.
    ///
    /// # Errors
    /// If a deferred estimator's prior is not valid.
    pub fn reset(&mut self) -> Result<()> {
        self.restart()
    }

    /// The prior that it started from.
    pub fn prior(&self) -> &Prior<T, D> {
        &self.config().prior
    }

    /// How fast old readings fade.
    pub fn forgetting(&self) -> Forgetting<T> {
        self.config().forgetting
    }

    /// What is now believed about the coefficients and the noise.
    ///
    /// # Errors
    /// [`NotIdentified`](crate::Error::NotIdentified) or
    /// [`BelowResolution`](crate::Error::BelowResolution), with the feature that is the cause.
    pub fn posterior(&self) -> Result<Posterior<'_, T, D, Self>> {
        self.ask(|config, state| config.posterior(state).map(|_| Posterior(self, PhantomData)))
    }

    /// The most probable coefficients, which are also their posterior mean.
    ///
    /// # Errors
    /// As [`posterior`](Self::posterior).
    pub fn map(&self) -> Result<SVector<T, D>> {
        Posterior::<T, D, _>(self, PhantomData).mean()
    }

    /// The distribution of the next reading at these features, with all uncertainty in it. It is
    /// Gaussian (infinite degrees of freedom) if the noise is known.
    ///
    /// # Errors
    /// As [`posterior`](Self::posterior); [`NotKnownYet`](crate::Error::NotKnownYet) for the noise
    /// level; [`NotFinite`](crate::Error::NotFinite) for a feature.
    pub fn predictive(&self, features: &[T; D]) -> Result<StudentT<T>> {
        self.predict(features)
    }

    /// The log density of `reading` as the next one, at these features.
    ///
    /// # Errors
    /// As [`predictive`](Self::predictive), and for a reading that is not finite.
    pub fn ln_predictive(&self, features: &[T; D], reading: T) -> Result<T> {
        self.ask(|config, state| config.ln_predictive(state, features, reading))
    }

    /// The plug-in prediction, which takes the most probable coefficients and noise level for the
    /// truth. It is narrower than [`predictive`](Self::predictive), and too narrow on few readings.
    ///
    /// # Errors
    /// As [`predictive`](Self::predictive).
    pub fn plug_in(&self, features: &[T; D]) -> Result<Normal<T>> {
        self.posterior()?.ask(|posterior| posterior.plug_in(features))
    }

    /// The posterior as the prior of a new estimator.
    ///
    /// # Errors
    /// As [`predictive`](Self::predictive).
    pub fn next_prior(&self) -> Result<Prior<T, D>> {
        self.posterior()?.to_prior(self.prior())
    }
}

/// A regression, in the exact or the robust form, whose posterior is read in the form for any size.
pub trait HasPosterior<T: Real> {
    /// Asks something of the posterior.
    ///
    /// # Errors
    /// Those of the question, and of [`Regression::posterior`].
    fn ask_posterior<V>(
        &self,
        question: impl FnOnce(&PosteriorView<'_, T>) -> Result<V>,
    ) -> Result<V>;
}

/// The posterior of a [`Regression`]: Gaussian if the noise is known, else Student's t.
///
/// What depends on a learned noise level is [`NotKnownYet`](crate::Error::NotKnownYet) until there
/// are readings enough to tell it; the sds and the covariance need more than two.
#[derive(Debug)]
pub struct Posterior<'a, T, const D: usize, S>(pub(super) &'a S, pub(super) PhantomData<T>);

impl<T, const D: usize, S> Clone for Posterior<'_, T, D, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const D: usize, S> Copy for Posterior<'_, T, D, S> {}

impl<T: Real, const D: usize, S: HasPosterior<T>> Joint<T, D> for Posterior<'_, T, D, S> {
    fn centre(&self) -> Result<[T; D]> {
        let mut mean = [T::ZERO; D];
        self.0.ask_posterior(|posterior| posterior.mean_in::<D>(&mut mean)).map(|()| mean)
    }

    fn combination(&self, weights: &[T; D]) -> Result<StudentT<T>> {
        self.0.ask_posterior(|posterior| posterior.combination(weights))
    }
}

/// One draw from a [`Posterior`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PosteriorDraw<T: Real, const D: usize> {
    /// The coefficients.
    pub coefficients: SVector<T, D>,
    /// The noise's standard deviation.
    pub noise_sd: T,
}

#[expect(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl<T: Real, const D: usize, S: HasPosterior<T>> Posterior<'_, T, D, S> {
    /// Asks something of this posterior in its form for any size, whose methods fill buffers of
    /// yours. That saves stack.
    pub fn ask<V>(&self, question: impl FnOnce(&PosteriorView<'_, T>) -> Result<V>) -> Result<V> {
        self.0.ask_posterior(question)
    }

    /// This posterior as a prior, with the other settings of the `earlier` one.
    pub(super) fn to_prior(self, earlier: &Prior<T, D>) -> Result<Prior<T, D>>
    where
        Size<D>: Supported,
    {
        let (mut mean, mut sd) = ([T::ZERO; D], [T::ZERO; D]);
        let mut coupling: Triangle<T, D> = Array::ZEROS;
        let noise = self.ask(|it| it.next_prior(&mut mean, &mut sd, coupling.as_mut()))?;
        Ok(Prior { mean, sd, coupling, noise, ..*earlier })
    }

    /// The coefficients' means.
    pub fn mean(&self) -> Result<SVector<T, D>> {
        self.centre().map(vector)
    }

    /// The coefficients' standard deviations.
    pub fn sd(&self) -> Result<SVector<T, D>> {
        let mut sd = [T::ZERO; D];
        self.ask(|posterior| posterior.sd(&mut sd)).map(|()| vector(sd))
    }

    /// The coefficients' covariance.
    #[inline]
    pub fn covariance(&self) -> Result<SMatrix<T, D, D>> {
        let mut columns = [[T::ZERO; D]; D];
        self.ask(|posterior| posterior.covariance(columns.as_flattened_mut()))?;
        Ok(matrix(columns))
    }

    /// The distribution of one coefficient, from which its credible interval comes.
    pub fn coefficient(&self, index: usize) -> Result<StudentT<T>> {
        self.ask(|posterior| posterior.coefficient(index))
    }

    /// The noise's standard deviation: as given, or the root of the residuals' mean square.
    pub fn noise_sd(&self) -> Result<T> {
        #[expect(
            clippy::redundant_closure_for_method_calls,
            reason = "as a path, it takes only one lifetime"
        )]
        self.ask(|posterior| posterior.noise_sd())
    }

    /// How many readings the noise level is worth; infinite if it is known.
    pub fn dof(&self) -> T {
        self.ask(|posterior| Ok(posterior.dof())).unwrap_or(T::ZERO)
    }

    /// Coefficients and a noise level, drawn together.
    pub fn draw(&self, rng: &mut (impl Rng + ?Sized)) -> Result<PosteriorDraw<T, D>> {
        let mut coefficients = [T::ZERO; D];
        let noise_sd = self.ask(|posterior| posterior.draw(rng, &mut coefficients))?;
        Ok(PosteriorDraw { coefficients: vector(coefficients), noise_sd })
    }
}
