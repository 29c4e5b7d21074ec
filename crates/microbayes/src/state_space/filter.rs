//! The way in: one type, with the methods that the manual shows.

use core::borrow::Borrow;

use super::part::Once;
use super::{Belief, Innovation, Level, Model, Own, Part, Transition};
use crate::distribution::Normal;
use crate::entries::{build, set, symmetric};
use crate::estimator::{Advances as _, Online};
use crate::{Real, Result, Size, Supported, check};

/// A Kalman filter with room for `N` states, which the parts `P` move.
///
/// Call [`advance`](Online::advance) as time passes, and `observe` for each reading, in any order and
/// at any rate. A call that fails leaves the filter bit for bit as it was. [`Online`] adds `count`,
/// `restart`, `ln_evidence` and snapshots; `start` takes any [`Model`], and `unchecked` makes a `static`.
///
/// ```
/// use microbayes::prelude::*;
/// use microbayes::state_space::{Cycle, Kalman, Trend};
///
/// // In hours: a level with a rate, and a daily cycle. That is four states.
/// let parts = (Trend::new(0.01, 1e-4), Cycle::new(24.0, 0.005));
/// let mut room = Kalman::<f32, 4, _>::new(parts, 0.1)?;
/// for hour in 0..72 {
///     room.advance(1.0)?;
///     room.observe(20.0 + 0.05 * hour as f32)?;
/// }
/// assert!(room.state(1)?.interval(0.95)?.contains(0.05));
/// # Ok::<(), microbayes::Error>(())
/// ```
#[doc(alias("Kalman filter", "EKF"))]
pub type Kalman<T, const N: usize, P = Own<N>, C = Model<T, N, P>> = Online<Model<T, N, P>, C>;

/// What a sensor sees of the states, and how well.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sensor<T, const N: usize> {
    pub(super) row: [T; N],
    pub(super) variance: T,
}

impl<T: Real, const N: usize> Sensor<T, N> {
    /// A sensor that reads the sum of each state times its entry of `row`, with noise.
    ///
    /// # Errors
    /// Unless all is finite, and the noise's sd is above zero.
    #[inline]
    pub fn new(row: [T; N], noise_sd: T) -> Result<Self> {
        let variance = check::spread(noise_sd, "the noise's sd")?.squared();
        Ok(Self { row: check::all_finite(row, "the sensor's row")?, variance })
    }

    /// A sensor that reads one state, from 0.
    ///
    /// # Errors
    /// Unless there is such a state, and the noise's sd is finite and above zero.
    #[inline]
    pub fn of_state(index: usize, noise_sd: T) -> Result<Self> {
        Self::new(unit(check::dimension(index, N)?), noise_sd)
    }
}

pub(super) fn unit<T: Real, const N: usize>(index: usize) -> [T; N] {
    let mut row = [T::ZERO; N];
    set(&mut row, index, T::ONE);
    row
}

impl<T: Real> Kalman<T, 1, Level<T>> {
    /// A level that wanders by `drift` in one unit of time, and is read with this noise.
    ///
    /// # Errors
    /// Unless the drift is zero or more, and the noise's sd above zero.
    pub fn level(drift: T, noise_sd: T) -> Result<Self> {
        Self::new(Level::new(drift), noise_sd)
    }
}

impl<T: Real, const N: usize> Kalman<T, N>
where
    Size<N>: Supported,
{
    /// A filter for your own matrices, from a guess at each state. An infinite `sd` leaves it flat.
    /// Use [`advance_by`](Self::advance_by) and [`observe_from`](Self::observe_from).
    ///
    /// # Errors
    /// Unless each mean is finite, and each sd zero or more.
    pub fn starting_at(mean: [T; N], sd: [T; N]) -> Result<Self> {
        Self::start(Model::new(Own, T::ONE).starting_at(mean, sd))
    }
}

impl<T: Real, const N: usize, P: Part<T>> Kalman<T, N, P>
where
    Size<N>: Supported,
{
    /// A filter of these parts, read with this noise. The first readings say where the states are.
    ///
    /// # Errors
    /// If a setting is impossible, or the parts have more than `N` states.
    pub fn new(parts: P, noise_sd: T) -> Result<Self> {
        Self::start(Model::new(parts, noise_sd))
    }
}

impl<T: Real, const N: usize, P: Part<T>, C: Borrow<Model<T, N, P>>> Kalman<T, N, P, C>
where
    Size<N>: Supported,
{
    /// [`advance`](Online::advance), over which a control input adds `amounts` to the states.
    ///
    /// # Errors
    /// For a time that is negative, or anything that is not finite or would overflow.
    pub fn advance_pushed(&mut self, elapsed: T, amounts: &[T; N]) -> Result<()> {
        self.change(|model, belief| push(model, belief, elapsed, amounts))
    }

    /// Moves the states by one step of your own.
    ///
    /// # Errors
    /// For an entry that is not finite, a state that would overflow, or parts of fewer than `N` states.
    #[inline]
    #[doc(alias = "predict")]
    pub fn advance_by(&mut self, transition: &Transition<T, N>) -> Result<()> {
        self.change(
            #[inline(always)]
            |model, belief| step(model, belief, transition),
        )
    }

    /// Learns from one reading, and tells how it differed from its prediction. There is none for a
    /// reading of a state that was flat.
    ///
    /// # Errors
    /// For a reading that is not finite or too large to square, and if the parts take features.
    #[inline]
    pub fn observe(&mut self, reading: T) -> Result<Option<Innovation<T>>> {
        self.update(&[], reading)
    }

    /// [`observe`](Self::observe), with a feature for each [`Coefficient`](super::Coefficient).
    ///
    /// # Errors
    /// For a value that is not finite or too large to square, or the wrong number of features.
    #[inline]
    pub fn observe_at(&mut self, features: &[T], reading: T) -> Result<Option<Innovation<T>>> {
        self.update(features, reading)
    }

    /// [`observe`](Self::observe), from a sensor with its own row and noise.
    ///
    /// # Errors
    /// For a reading that is not finite or too large to square.
    #[inline]
    pub fn observe_from(&mut self, sensor: &Sensor<T, N>, y: T) -> Result<Option<Innovation<T>>> {
        self.learn(
            #[inline(always)]
            |model, belief| model.observe(belief, &sensor.row, sensor.variance, y),
        )
    }

    /// Learns from a vector of readings with independent noises, of which any may be missing. Each
    /// innovation allows for the readings before it.
    ///
    /// # Errors
    /// As [`observe_from`](Self::observe_from). None of them is then learned.
    pub fn observe_all<const M: usize>(
        &mut self,
        sensors: &[Sensor<T, N>; M],
        readings: &[Option<T>; M],
    ) -> Result<[Option<Innovation<T>>; M]> {
        let (before, mut innovations) = (self.change(|_, belief| Ok(*belief))?, [None; M]);
        let count = self.count;
        for ((sensor, reading), innovation) in sensors.iter().zip(readings).zip(&mut innovations) {
            if let Some(reading) = *reading {
                let outcome = self.observe_from(sensor, reading);
                *innovation =
                    outcome.inspect_err(|_| (self.state, self.count) = (before, count))?;
            }
        }
        Ok(innovations)
    }

    /// What is known of one state, from 0.
    ///
    /// # Errors
    /// [`Unobserved`](crate::Error::Unobserved) while it is flat, and if there is no such state.
    #[doc(alias = "posterior")]
    pub fn state(&self, index: usize) -> Result<Normal<T>> {
        self.combination(&unit(check::dimension(index, self.config().parts.states())?))
    }

    /// What is known of the sum of each state times its weight.
    ///
    /// # Errors
    /// [`Unobserved`](crate::Error::Unobserved) while that sum is flat.
    pub fn combination(&self, weights: &[T; N]) -> Result<Normal<T>> {
        self.ask(|model, belief| belief.normal(model.in_use(weights), T::ZERO))
    }

    /// Asks something of a belief in which no state is flat.
    #[inline(always)]
    pub(super) fn ask_known<V>(
        &self,
        question: impl FnOnce(&Belief<T, N>, usize) -> V,
    ) -> Result<V> {
        self.ask(|model, belief| {
            let size = model.parts.states();
            belief.require_known(size, 0..size).map(|()| question(belief, size))
        })
    }

    /// The states' means, which are also their most probable values.
    ///
    /// # Errors
    /// [`Unobserved`](crate::Error::Unobserved) while any is flat.
    #[inline]
    #[doc(alias = "map")]
    pub fn mean(&self) -> Result<[T; N]> {
        self.ask_known(|belief, _| belief.mean())
    }

    /// The states' standard deviations.
    ///
    /// # Errors
    /// As [`mean`](Self::mean), and if one overflows.
    pub fn sd(&self) -> Result<[T; N]> {
        let sd: [T; N] = self
            .ask_known(|belief, size| build(|i| belief.covariance.covariance(size, i, i).sqrt()))?;
        sd.iter().try_for_each(|&sd| check::representable(sd).map(drop)).map(|()| sd)
    }

    /// The states' covariance.
    ///
    /// # Errors
    /// As [`sd`](Self::sd).
    pub fn covariance(&self) -> Result<[[T; N]; N]> {
        self.sd()?;
        self.ask_known(|belief, size| symmetric(|i, k| belief.covariance.covariance(size, i, k)))
    }

    /// What is expected of a reading now. With features, use [`predict`](Online::predict). To forecast,
    /// advance a copy of the filter first.
    ///
    /// # Errors
    /// [`Unobserved`](crate::Error::Unobserved) while a state that it depends on is flat.
    pub fn predictive(&self) -> Result<Normal<T>> {
        self.predict(&[])
    }

    /// What is expected of a reading from this sensor now.
    ///
    /// # Errors
    /// As [`predictive`](Self::predictive).
    pub fn predictive_from(&self, sensor: &Sensor<T, N>) -> Result<Normal<T>> {
        self.ask(|model, belief| belief.normal(model.in_use(&sensor.row), sensor.variance))
    }
}

pub(super) fn push<T: Real, const N: usize>(
    model: &Model<T, N, impl Part<T>>,
    belief: &mut Belief<T, N>,
    elapsed: T,
    amounts: &[T; N],
) -> Result<()>
where
    Size<N>: Supported,
{
    let amounts = model.in_use(amounts);
    amounts
        .iter()
        .try_for_each(|&amount| check::moderate(amount, "the control input").map(drop))?;
    model.advance(belief, elapsed).map(|()| belief.shift(amounts, T::ONE))
}

#[inline(always)]
pub(super) fn step<T: Real, const N: usize>(
    model: &Model<T, N, impl Part<T>>,
    belief: &mut Belief<T, N>,
    transition: &Transition<T, N>,
) -> Result<()>
where
    Size<N>: Supported,
{
    check::require(model.parts.states() == N, "a transition", "of as many states as the parts")?;
    belief.advance(&Once(transition), T::ZERO).or_else(|error| transition.check().and(Err(error)))
}
