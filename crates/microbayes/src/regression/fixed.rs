//! The estimator for firmware, whose number of features is known at compile time.

use core::borrow::Borrow;

use microbayes_math::packed::{Array, Triangle};
use nalgebra::{ArrayStorage, SMatrix, SVector};
use rand_core::Rng;

use super::observe::check_weight;
use super::quick::{Begun, Handover, Remainder};
use super::{Config, Gate, PosteriorView, Prior, State, Surprise, View, ViewMut, factor};
use crate::distribution::{Normal, StudentT};
use crate::{Forgetting, Real, Result, Size, Supported};

/// Bayesian linear regression on `D` features, one reading at a time.
///
/// `C` is the configuration: its own, or a reference to one in flash. `D` is from 1 to 32:
///
/// ```compile_fail,E0277
/// fn learn(_: &mut microbayes::regression::Regression<f32, 33>) {}
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Regression<T: Real, const D: usize, C = Config<T, D>>
where
    Size<D>: Supported,
{
    config: C,
    state: State<T, D>,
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
        let mut model = Self::deferred(prior, forgetting);
        model.reset().map(|()| model)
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
        Self { config: Config { prior, forgetting }, state: State::UNSTARTED }
    }
}

impl<'a, T: Real, const D: usize> Regression<T, D, &'a Config<T, D>>
where
    Size<D>: Supported,
{
    /// As [`deferred`](Regression::deferred), with the configuration left in flash.
    pub const fn borrowing(config: &'a Config<T, D>) -> Self {
        Self { config, state: State::UNSTARTED }
    }
}

impl<T: Real, const D: usize, C: Borrow<Config<T, D>>> Regression<T, D, C>
where
    Size<D>: Supported,
{
    /// Learns from one reading, and tells how far it was from its prediction, if it had one.
    ///
    /// # Errors
    /// [`NotFinite`](crate::Error::NotFinite), or [`Overflow`](crate::Error::Overflow) for values
    /// whose squares the state could not hold. The state is then as it was.
    #[inline(always)]
    pub fn observe(&mut self, features: &[T; D], reading: T) -> Result<Option<Surprise<T>>> {
        self.take(features, reading, T::ONE)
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
        check_weight(weight)?;
        self.take(features, reading, weight).inspect(|_| self.view_mut().record_weight(weight))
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
        gate.pass(self.predictive(features), reading, || self.observe(features, reading))
    }

    /// Lets the time of `steps` readings pass without any. Without forgetting it does nothing.
    ///
    /// # Errors
    /// If a deferred estimator's prior is not valid.
    pub fn forget(&mut self, steps: u32) -> Result<()> {
        self.view_mut().forget(steps)
    }

    /// Learns all that `other` has learned. Their common prior counts once.
    ///
    /// # Errors
    /// If the priors differ, either estimator forgets, or the sums would overflow.
    pub fn merge(&mut self, other: &Regression<T, D, impl Borrow<Config<T, D>>>) -> Result<()> {
        self.view_mut().merge(other.view())
    }

    /// Forgets every reading, and starts again from the prior.
    ///
    /// # Errors
    /// If a deferred estimator's prior is not valid.
    pub fn reset(&mut self) -> Result<()> {
        self.built_view_mut().reset()
    }

    /// How many readings were accepted.
    pub fn count(&self) -> u64 {
        self.view().count()
    }

    /// What is now believed about the coefficients and the noise.
    ///
    /// # Errors
    /// [`NotIdentified`](crate::Error::NotIdentified) or
    /// [`BelowResolution`](crate::Error::BelowResolution), with the feature that is the cause.
    #[inline(always)]
    pub fn posterior(&self) -> Result<Posterior<'_, T, D>> {
        if !self.view().is_vouched_for() {
            self.check_identified()?;
        }
        Ok(Posterior(self.view().identified()))
    }

    /// The most probable coefficients, which are also their posterior mean.
    ///
    /// # Errors
    /// As [`posterior`](Self::posterior).
    #[inline(always)]
    pub fn map(&self) -> Result<SVector<T, D>> {
        let view = self.view();
        if !view.is_vouched_for() {
            let mean = self.map_with_checks()?;
            return Ok(vector(in_registers(&mean)));
        }
        let mut mean = [T::ZERO; D];
        factor::copy(view.z, &mut mean);
        view.identified().unrotate::<D>(&mut mean);
        Ok(vector(mean))
    }

    /// The distribution of the next reading at these features, with all uncertainty in it. It is
    /// Gaussian (infinite degrees of freedom) if the noise is known.
    ///
    /// # Errors
    /// As [`posterior`](Self::posterior); [`NotKnownYet`](crate::Error::NotKnownYet) for the noise
    /// level; [`NotFinite`](crate::Error::NotFinite) for a feature.
    pub fn predictive(&self, features: &[T; D]) -> Result<StudentT<T>> {
        self.posterior()?.0.predictive::<D>(features, &mut [T::ZERO; D])
    }

    /// The plug-in prediction, which takes the most probable coefficients and noise level for the
    /// truth. It is narrower than [`predictive`](Self::predictive), and too narrow on few readings.
    ///
    /// # Errors
    /// As [`predictive`](Self::predictive).
    pub fn plug_in(&self, features: &[T; D]) -> Result<Normal<T>> {
        self.posterior()?.0.plug_in(features)
    }

    /// The log density of all the readings under the model, by which models are compared.
    ///
    /// # Errors
    /// [`ImproperPrior`](crate::Error::ImproperPrior), or [`Forgets`](crate::Error::Forgets): sum
    /// the densities of each [`Surprise`] instead.
    pub fn ln_evidence(&self) -> Result<T> {
        self.view().ln_evidence()
    }

    /// The posterior as the prior of a new estimator.
    ///
    /// # Errors
    /// As [`predictive`](Self::predictive).
    pub fn next_prior(&self) -> Result<Prior<T, D>> {
        let (mut mean, mut sd) = ([T::ZERO; D], [T::ZERO; D]);
        let mut coupling: Triangle<T, D> = Array::ZEROS;
        let noise = self.posterior()?.0.next_prior(&mut mean, &mut sd, coupling.as_mut())?;
        Ok(Prior::factored(mean, sd, coupling, noise))
    }

    /// This estimator for code that takes any size.
    #[inline(always)]
    pub fn view(&self) -> View<'_, T> {
        self.state.view(self.config.borrow().view(D))
    }

    /// [`view`](Self::view), to teach.
    #[inline(always)]
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        self.state.view_mut(self.config.borrow().view(D))
    }

    #[inline(always)]
    fn take(&mut self, features: &[T; D], reading: T, weight: T) -> Result<Option<Surprise<T>>> {
        let noise = self.view().next_noise_level();
        let mut rest = *features;
        let left = match self.view_mut().sweep_quickly::<D>(&mut rest, reading, weight) {
            Ok(left) => Some(left),
            Err(Handover::Untouched) => self.take_carefully(features, reading, weight)?,
            Err(Handover::Begun(begun)) => {
                self.take_over(features, &mut in_registers(&rest), begun)
            }
        };
        Ok(left.and_then(|left| Surprise::of(left, noise)))
    }

    // Those below build their views out of line, where the quick path does not pay for them.

    #[cold]
    #[inline(never)]
    fn take_carefully(
        &mut self,
        features: &[T; D],
        reading: T,
        weight: T,
    ) -> Result<Option<Remainder<T>>> {
        self.built_view_mut().take_carefully(features, reading, weight, &mut [T::ZERO; D])
    }

    #[cold]
    #[inline(never)]
    fn take_over(
        &mut self,
        features: &[T; D],
        rest: &mut [T; D],
        begun: Begun<T>,
    ) -> Option<Remainder<T>> {
        self.built_view_mut().take_over(features, rest, begun)
    }

    #[cold]
    #[inline(never)]
    fn check_identified(&self) -> Result<()> {
        self.built_view().check_identified()
    }

    #[cold]
    #[inline(never)]
    fn map_with_checks(&self) -> Result<[T; D]> {
        let mut mean = [T::ZERO; D];
        let view = self.built_view();
        view.check_identified()?;
        view.identified().mean(&mut mean).map(|()| mean)
    }

    #[inline(never)]
    fn built_view(&self) -> View<'_, T> {
        self.view()
    }

    #[inline(never)]
    fn built_view_mut(&mut self) -> ViewMut<'_, T> {
        self.view_mut()
    }
}

/// The posterior of a [`Regression`]: Gaussian if the noise is known, else Student's t.
///
/// What depends on a learned noise level is [`NotKnownYet`](crate::Error::NotKnownYet) until there
/// are readings enough to tell it; the sds and the covariance need more than two.
#[derive(Clone, Copy, Debug)]
pub struct Posterior<'a, T, const D: usize>(PosteriorView<'a, T>);

/// One draw from a [`Posterior`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PosteriorDraw<T: Real, const D: usize> {
    /// The coefficients.
    pub coefficients: SVector<T, D>,
    /// The noise's standard deviation.
    pub noise_sd: T,
}

#[expect(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl<T: Real, const D: usize> Posterior<'_, T, D>
where
    Size<D>: Supported,
{
    /// The coefficients' means.
    pub fn mean(&self) -> Result<SVector<T, D>> {
        let mut mean = [T::ZERO; D];
        self.0.mean(&mut mean).map(|()| vector(mean))
    }

    /// The coefficients' standard deviations.
    pub fn sd(&self) -> Result<SVector<T, D>> {
        let mut sd = [T::ZERO; D];
        self.0.sd(&mut sd).map(|()| vector(sd))
    }

    /// The coefficients' covariance. Where stack is short, [`PosteriorView::covariance`] fills a
    /// buffer of yours.
    #[inline]
    pub fn covariance(&self) -> Result<SMatrix<T, D, D>> {
        let mut columns = [[T::ZERO; D]; D];
        self.0.covariance(columns.as_flattened_mut())?;
        Ok(SMatrix::from_array_storage(ArrayStorage(columns)))
    }

    /// The distribution of one coefficient, from which its credible interval comes.
    pub fn coefficient(&self, index: usize) -> Result<StudentT<T>> {
        self.0.coefficient(index)
    }

    /// The noise's standard deviation: as given, or the root of the residuals' mean square.
    pub fn noise_sd(&self) -> Result<T> {
        self.0.noise_sd()
    }

    /// How many readings the noise level is worth; infinite if it is known.
    pub fn dof(&self) -> T {
        self.0.dof()
    }

    /// Coefficients and a noise level, drawn together.
    pub fn draw(&self, rng: &mut (impl Rng + ?Sized)) -> Result<PosteriorDraw<T, D>> {
        let mut coefficients = [T::ZERO; D];
        let noise_sd = self.0.draw(&mut coefficients, rng)?;
        Ok(PosteriorDraw { coefficients: vector(coefficients), noise_sd })
    }
}

#[inline(always)]
fn vector<T: Real, const D: usize>(entries: [T; D]) -> SVector<T, D> {
    SVector::from_array_storage(ArrayStorage([entries]))
}

/// A copy made entry by entry. A block copy would pin the quick path's array to the stack too.
#[inline(always)]
fn in_registers<T: Real, const D: usize>(entries: &[T; D]) -> [T; D] {
    let mut copy = [T::ZERO; D];
    factor::for_each_row::<D>(
        D,
        #[inline(always)]
        |index| copy.get_mut(index).zip(entries.get(index)).map(|(to, &from)| *to = from),
    );
    copy
}
