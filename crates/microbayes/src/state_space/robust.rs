//! The Kalman filter in the [robust](crate::robust) form.
#![expect(clippy::missing_errors_doc, reason = "those of the exact filter's methods")]

use core::borrow::Borrow;
use core::fmt::Debug;

use microbayes_math::packed::Element;

use super::filter::{push, step, unit};
use super::{Belief, Innovation, Model, Own, Part, Transition};
use crate::distribution::{Moments, Normal};
use crate::entries::{at, build, first, set};
use crate::estimator::Learns;
use crate::robust::{
    self, Direction, Guarded, Kind, NoiseLevel, NoiseSpread, Robust, Row, Screened, Spread, Unpacks,
};
use crate::{Real, Result, Size, Supported, check};

/// A [`Kalman`](super::Kalman) filter for one real sensor.
///
/// It refuses glitches, and widens its error bars where the innovations are larger than the model says,
/// or are correlated. It gives the exact filter's means on the readings that it takes.
///
/// ```
/// use microbayes::prelude::*;
/// use microbayes::state_space::Kalman;
///
/// let mut level = Robust::new(Kalman::level(0.01_f32, 0.2)?);
/// for reading in [20.1, 19.8, 20.2, 65_535.0, 19.9] {
///     level.advance(1.0)?;
///     _ = level.observe(reading);
/// }
/// assert!(level.refused() == 1 && level.state(0)?.interval(0.95)?.contains(20.0));
/// # Ok::<(), microbayes::Error>(())
/// ```
pub type RobustKalman<T, const N: usize, P = Own<N>, C = Guarded<Model<T, N, P>>> =
    Robust<Model<T, N, P>, C>;

/// The innovations' variance is judged over about this many readings. More would keep the error bars wide
/// for long after a shift.
const WATCHED_READINGS: f64 = 128.0;
/// Their correlation is judged over a third of the filter's own memory, which is taken for at least this.
const SHORTEST_MEMORY: f64 = 32.0;

impl<T: Real, const N: usize, P> Screened for Model<T, N, P>
where
    Size<N>: Supported,
    P: Part<T> + Copy + Debug + PartialEq + Send + Sync + 'static,
{
    type PerFeature<X: Element> = [X; N];
    type PerEntry<X: Element> = [X; 1];
    // The order of the readings matters, so the first ones cannot be replayed in another.
    type Audited<X: Element> = [X; 0];
    type FirstRows<X: Element> = [X; 0];
    const KIND: Kind = Kind::Measurement;

    #[inline(always)]
    fn features(&self) -> usize {
        self.parts.features().max(1)
    }

    fn rate(&self, _: &Belief<T, N>) -> T {
        T::of(1.0 / WATCHED_READINGS)
    }

    fn noise(&self, _: &Belief<T, N>, _: usize) -> NoiseLevel<T> {
        NoiseLevel { variance: self.noise_sd.squared(), dof: T::INFINITY, events: T::INFINITY }
    }

    /// It has one direction, which is what the reading sees of the states.
    #[inline]
    fn innovation(
        &self,
        belief: &Belief<T, N>,
        row: &Row<Self>,
        _: usize,
        directions: &mut [Direction<T>],
    ) -> robust::Innovation<T> {
        let ([reading], features) = (row.entries, first(&row.features, self.parts.features()));
        let entries = self.row(features).unwrap_or([T::ZERO; N]);
        let variance = belief.projected(self.in_use(&entries));
        let leverage =
            if variance < T::ZERO { T::INFINITY } else { variance / self.noise_sd.squared() };
        let per_pivot = leverage.lesser(T::of(1.0 / SHORTEST_MEMORY));
        set(directions, 0, Direction { residual: T::ONE, per_pivot });
        let error = belief.error(self.in_use(&entries), reading);
        robust::Innovation { reading, error, leverage, drifts: leverage <= T::MAX }
    }

    #[inline]
    fn learn(&self, belief: &mut Belief<T, N>, row: &Row<Self>) -> Result<()> {
        self.update(belief, first(&row.features, self.parts.features()), row.entries[0]).map(drop)
    }

    fn robust_predictive(
        &self,
        belief: &Belief<T, N>,
        features: &[T],
        spread: &dyn Fn(usize) -> Spread<Self>,
    ) -> Result<Normal<T>> {
        let exact = belief.normal(self.in_use(&self.row(features)?), self.noise_sd.squared())?;
        widened(exact, Excess::of(&spread(0)))
    }
}

impl<T: Real, const N: usize, P> Unpacks<T> for Model<T, N, P>
where
    Size<N>: Supported,
    P: Part<T> + Copy + Debug + PartialEq + Send + Sync + 'static,
{
    #[inline(always)]
    fn unpack(&self, features: &[T], reading: T) -> Result<Row<Self>> {
        self.row(features)?;
        check::require(features.len() <= N, "the features", "no more than the filter's size")?;
        Ok(Row { features: build(|i| at(features, i)), entries: [reading] })
    }

    fn robust_ln_predictive(
        &self,
        belief: &Belief<T, N>,
        features: &[T],
        reading: T,
        spread: &dyn Fn(usize) -> Spread<Self>,
    ) -> Result<T> {
        let exact = self.compare(belief, features, reading)?;
        Ok(Innovation { variance: Excess::of(&spread(0)).on(exact.variance), ..exact }.ln_density())
    }
}

/// What a real sensor does to a variance of the exact filter's.
#[derive(Clone, Copy)]
struct Excess<T> {
    factor: T,
    least: T,
}

impl<T: Real> Excess<T> {
    /// Large innovations say that the noise and the drifts are all larger. A coarse step says nothing of
    /// the drifts, and only sets a floor.
    fn of<F>(spread: &NoiseSpread<T, F>) -> Self {
        let factor = if spread.variance > spread.rounding { spread.dispersion } else { T::ONE };
        Self { factor, least: spread.rounding }
    }

    fn on(self, variance: T) -> T {
        (self.factor * variance).greater(self.least)
    }
}

fn widened<T: Real>(exact: Normal<T>, excess: Excess<T>) -> Result<Normal<T>> {
    let sd = (exact.sd() * excess.factor.sqrt()).greater(excess.least.sqrt());
    Normal::new(exact.mean(), check::representable(sd)?)
}

/// These are the methods of the exact filter with the same names.
impl<T: Real, const N: usize, P, C: Borrow<Guarded<Model<T, N, P>>>> RobustKalman<T, N, P, C>
where
    Size<N>: Supported,
    P: Part<T> + Copy + Debug + PartialEq + Send + Sync + 'static,
{
    /// Lets time pass, over which a control input adds `amounts` to the states.
    pub fn advance_pushed(&mut self, elapsed: T, amounts: &[T; N]) -> Result<()> {
        self.change(|config, state| push(&config.exact, state.inner_mut(), elapsed, amounts))
    }

    /// Moves the states by one step of your own.
    pub fn advance_by(&mut self, transition: &Transition<T, N>) -> Result<()> {
        self.change(|config, state| step(&config.exact, state.inner_mut(), transition))
    }

    /// Learns from one reading, unless it is refused with [`Outlier`](crate::Error::Outlier).
    #[inline]
    pub fn observe(&mut self, reading: T) -> Result<()> {
        self.update(&[], reading)
    }

    /// The same with features, which for your own matrices are the sensor's row.
    #[inline]
    pub fn observe_at(&mut self, features: &[T], reading: T) -> Result<()> {
        self.update(features, reading)
    }

    /// How a reading would differ from its prediction. It learns nothing.
    pub fn innovation(&self, features: &[T], reading: T) -> Result<Innovation<T>> {
        self.ask(|config, state| {
            let (belief, spread) = state.parts(&config.exact);
            let exact = config.exact.compare(belief, features, reading)?;
            Ok(Innovation { variance: Excess::of(&spread(0)).on(exact.variance), ..exact })
        })
    }

    /// The two factors on each of the exact filter's variances: for innovations that are larger than the
    /// model says, and for ones that are correlated. On readings that fit the model both are 1.
    pub fn widening(&self) -> Result<(T, T)> {
        self.ask(|config, state| {
            let (model, (belief, spread)) = (&config.exact, state.parts(&config.exact));
            let spread = spread(0);
            // However correlated the readings are, all of them know as much as one does.
            let row = model.row(&[]).map(|row| belief.projected(model.in_use(&row)));
            let most =
                row.map_or(T::MAX, |variance| T::ONE + model.noise_sd.squared() / variance.abs());
            Ok((Excess::of(&spread).factor, at(&spread.factors, 0).lesser(most).greater(T::ONE)))
        })
    }

    /// What is known of one state, from 0.
    pub fn state(&self, index: usize) -> Result<Normal<T>> {
        self.combination(&unit(check::dimension(index, self.config().exact.parts.states())?))
    }

    /// What is known of the sum of each state times its weight.
    pub fn combination(&self, weights: &[T; N]) -> Result<Normal<T>> {
        let (dispersion, correlation) = self.widening()?;
        self.ask(|config, state| {
            let (model, (belief, spread)) = (&config.exact, state.parts(&config.exact));
            // A level is known no finer than the sensor's step. A slope is in another unit.
            let has_level = model.parts.features() < model.parts.states();
            let level = if has_level { at(weights, 0) } else { T::ZERO };
            let excess = Excess {
                factor: dispersion * correlation,
                least: spread(0).rounding * level.squared(),
            };
            widened(belief.normal(model.in_use(weights), T::ZERO)?, excess)
        })
    }

    /// The states' means.
    pub fn mean(&self) -> Result<[T; N]> {
        self.ask(|config, state| {
            let (belief, size) = (state.parts(&config.exact).0, config.exact.parts.states());
            belief.require_known(size, 0..size).map(|()| belief.mean())
        })
    }

    /// What is expected of a reading now, unless it is a glitch.
    pub fn predictive(&self) -> Result<Normal<T>> {
        self.predict(&[])
    }
}
