//! The regression in the robust form, behind a gate, and as a detector's segment.

use core::borrow::Borrow;
use core::marker::PhantomData;

use microbayes_math::givens::{self, ANY};
use microbayes_math::packed::{Array, Element, MAX_SIZE};
use nalgebra::SVector;

use super::state::{NoiseLevel, copied};
use super::{
    Config, DynamicConfig, Gate, HasPosterior, Posterior, PosteriorView, Prior, State, Surprise,
    View,
};
use crate::changepoint::Segment;
use crate::check::finite;
use crate::distribution::{Density, StudentT};
use crate::entries::{first, first_mut};
use crate::estimator::{Learns, Online, Scores};
use crate::robust::{
    self, Direction, Guarded, Innovation, Judged, Kind, NoiseSpread, Robust, Row, Screened, Spread,
    Unpacks,
};
use crate::{Real, Result, Size, Supported};

/// A [`Regression`](super::Regression) in the [robust](crate::robust) form.
pub type RobustRegression<T, const D: usize> = Robust<Config<T, D>>;

/// A feature that has not moved in this many rows is at rest.
const ROWS_TO_REST: f64 = 4.0;
/// Its sd is then taken as this share of its value, so that it is far out at about 7 times that.
const SPREAD_AT_REST: f64 = 0.2;

impl<T: Real> View<'_, T> {
    /// The innovation at a row whose features are in `residuals`, and each pivot's direction.
    #[inline(always)]
    fn directions<const N: usize>(
        &self,
        residuals: &mut [T],
        reading: T,
        directions: &mut [Direction<T>],
    ) -> Innovation<T> {
        let error = givens::eliminate::<T, N>(self.factor, residuals, reading);
        let mut leverage = T::ZERO;
        for ((pivot, &u), direction) in self.pivots().zip(&*residuals).zip(directions) {
            // A flat prior's pivot is zero.
            let per_pivot = T::ONE / (pivot.value + givens::smallest_pivot());
            leverage = leverage.plus_product(u.times(per_pivot), u);
            *direction = Direction { residual: if pivot.is_idle { T::ZERO } else { u }, per_pivot };
        }
        Innovation { reading, error, leverage, drifts: false }
    }

    /// Σ δz² over the features after the first, per reading. An idle pivot counts as it was learned.
    #[inline(never)]
    fn explained_by_slopes(&self) -> T {
        let rows = givens::rows(self.factor, self.config.features()).zip(self.excitations).skip(1);
        let squares = rows.fold(T::ZERO, |sum, ((pivot, entries), excitation)| {
            givens::stay_rolled();
            let z = entries.last().map_or(T::ZERO, |z| z.value());
            sum + pivot.value().greater(excitation.peak) * z * z
        });
        squares / self.tally.readings.value().greater(T::ONE)
    }

    /// The leverage along the pivots that readings have at least doubled. A feature that moves for the
    /// first time has no spread to be far from, so the value at which it has rested stands for one.
    #[cold]
    #[inline(never)]
    fn unusual_leverage(&self, features: &[T], residuals: &mut [T]) -> T {
        givens::eliminate::<T, ANY>(self.factor, residuals, T::ZERO);
        let rows = self.tally.readings.value() - T::from_u32(residuals.len() as u32);
        let pivots = self.pivots().zip(self.config.rows()).zip(features.iter().zip(&*residuals));
        pivots.fold(T::ZERO, |sum, ((pivot, (prior, _)), (&feature, &u))| {
            givens::stay_rolled();
            let at_rest = rows * (T::of(SPREAD_AT_REST) * (feature - u)).squared();
            if pivot.value > T::TWO * prior {
                sum + u / pivot.value * u
            } else if rows >= T::of(ROWS_TO_REST) && at_rest > T::ZERO {
                sum + u / at_rest * u
            } else {
                sum
            }
        })
    }
}

impl<'a, T: Real> PosteriorView<'a, T> {
    /// This posterior, with the error bars that `spread` calls for.
    fn under(self, spread: &'a NoiseSpread<T, impl AsRef<[T]>>) -> Self {
        let noise = Some(NoiseLevel { variance: spread.variance, dof: spread.long_run_dof });
        Self { widening: first(spread.factors.as_ref(), self.features()), noise, ..self }
    }

    /// The same, to predict by. The noise was learned from one-step errors, so their mean square needs
    /// no widening: only the shape does, toward features that are far from those seen.
    fn to_predict_under(self, spread: &'a NoiseSpread<T, impl AsRef<[T]>>) -> Self {
        let factors = first(spread.factors.as_ref(), self.features());
        let (plain, wide) =
            factors.iter().fold((spread.readings, spread.readings), |(plain, wide), &factor| {
                givens::stay_rolled();
                (plain + T::ONE, wide + factor)
            });
        if plain == wide && spread.dispersion == T::ONE && spread.dof > T::ZERO {
            return self;
        }
        let noise =
            Some(NoiseLevel { variance: spread.variance * (plain / wide), dof: spread.dof });
        Self { widening: factors, noise, ..self }
    }
}

/// How a row compared with its forecast, from what the gate found. The forecast has this `noise`, and
/// its pivots are faded to the share `kept` and divided by their `widening`.
fn surprise<T: Real, E: Screened<Scalar = T>>(
    Judged { seen, directions, .. }: &Judged<E>,
    (noise, kept): (NoiseLevel<T>, T),
    widening: &[T],
) -> Option<Surprise<T>> {
    let directions = directions.as_ref().iter().zip(widening);
    let leverage = directions.fold(seen.leverage, |sum, (direction, &factor)| {
        let own = direction.residual * direction.per_pivot * direction.residual;
        sum + (factor / kept - T::ONE) * own
    });
    // The first row to tell of a flat coefficient has no forecast.
    let scale = (noise.variance * (T::ONE + leverage)).sqrt().greater(T::MIN_POSITIVE);
    (leverage < T::MAX.sqrt() && scale.is_finite()).then_some(Surprise {
        error: seen.error,
        scale,
        dof: noise.dof,
    })
}

/// Implements the traits for a configuration with room for this many features, and a size that is known
/// or not.
macro_rules! screened {
    ([$($size:tt)*] $config:ty, $input:ty, $room:ident, $known:ident) => {
        impl<T: Real, $($size)*> Screened for $config where Size<$room>: Supported {
            type PerFeature<X: Element> = [X; $room];
            type PerEntry<X: Element> = [X; 1];
            type Audited<X: Element> = [X; 1];
            type FirstRows<X: Element> = <Size<$room> as Supported>::Rows<X>;
            const KIND: Kind = Kind::Measurement;

            #[inline(always)]
            fn features(&self) -> usize {
                self.view().features()
            }

            #[inline(always)]
            fn rate(&self, state: &State<T, $room>) -> T {
                self.view_of(state).tally.rate
            }

            fn noise(&self, state: &State<T, $room>, _: usize) -> robust::NoiseLevel<T> {
                let view = self.view_of(state);
                let NoiseLevel { variance, dof } = view.tally.noise_level(view.factor, T::ONE);
                let variance = if dof > T::ZERO { variance } else { T::ZERO };
                robust::NoiseLevel { variance, dof, events: T::INFINITY }
            }

            fn explained(&self, state: &State<T, $room>) -> T {
                self.view_of(state).explained_by_slopes()
            }

            #[inline(always)]
            fn innovation(
                &self,
                state: &State<T, $room>,
                row: &Row<Self>,
                _: usize,
                directions: &mut [Direction<T>],
            ) -> Innovation<T> {
                let mut residuals = row.features;
                let residuals = first_mut(&mut residuals, self.features());
                self.view_of(state).directions::<$known>(residuals, row.entries[0], directions)
            }

            #[inline(never)]
            fn unusual_leverage(&self, state: &State<T, $room>, row: &Row<Self>) -> T {
                let mut residuals = row.features;
                self.view_of(state).unusual_leverage(&row.features, first_mut(&mut residuals, self.features()))
            }

            #[inline(always)]
            fn learn(&self, state: &mut State<T, $room>, row: &Row<Self>) -> Result<()> {
                first(&row.features, self.features()).try_into().map_or(Ok(()), |features| {
                    self.learn(state, (features, row.entries[0], T::ONE)).map(drop)
                })
            }

            fn robust_predictive(
                &self,
                state: &State<T, $room>,
                features: &$input,
                spread: &dyn Fn(usize) -> Spread<Self>,
            ) -> Result<StudentT<T>> {
                self.posterior(state)?.to_predict_under(&spread(0)).predictive(features)
            }
        }

        impl<T: Real, $($size)*> Unpacks<T> for $config where Size<$room>: Supported {
            #[inline(always)]
            fn unpack(&self, features: &$input, reading: T) -> Result<Row<Self>> {
                self.view().check_length(features)?;
                let mut row = Row::<Self> { features: Array::ZEROS, entries: [reading] };
                copied(features, &mut row.features);
                Ok(row)
            }

            fn robust_ln_predictive(
                &self,
                state: &State<T, $room>,
                features: &$input,
                reading: T,
                spread: &dyn Fn(usize) -> Spread<Self>,
            ) -> Result<T> {
                let predictive = self.robust_predictive(state, features, spread)?;
                Ok(predictive.ln_density(finite(reading, "the reading")?))
            }
        }

        impl<T: Real, C: Borrow<$config>, $($size)*> HasPosterior<T> for Online<$config, C>
        where
            Size<$room>: Supported,
        {
            fn ask_posterior<V>(
                &self,
                question: impl FnOnce(&PosteriorView<'_, T>) -> Result<V>,
            ) -> Result<V> {
                // In place, since moving it out of the result would copy it.
                self.ask(|config, state| question(config.posterior(state).as_ref().map_err(|&error| error)?))
            }
        }

        impl<T: Real, C: Borrow<Guarded<$config>>, $($size)*> HasPosterior<T> for Robust<$config, C>
        where
            Size<$room>: Supported,
        {
            fn ask_posterior<V>(
                &self,
                question: impl FnOnce(&PosteriorView<'_, T>) -> Result<V>,
            ) -> Result<V> {
                self.ask(|config, state| {
                    let (state, spread) = state.parts(&config.exact);
                    question(&config.exact.posterior(state)?.under(&spread(0)))
                })
            }
        }

        /// These fail as the methods of [`Regression`](super::Regression) with the same names do.
        #[expect(clippy::missing_errors_doc, reason = "stated once above")]
        impl<T: Real, C: Borrow<Guarded<$config>>, $($size)*> Robust<$config, C>
        where
            Size<$room>: Supported,
        {
            /// Learns from one reading, unless it is refused with [`Outlier`](crate::Error::Outlier).
            #[inline]
            pub fn observe(&mut self, features: &$input, reading: T) -> Result<()> {
                self.update(features, reading)
            }

            /// As [`observe`](Self::observe), and also tells how far the reading was from its forecast,
            /// even if it is refused as a glitch. That costs far less than a call of `predictive`.
            ///
            /// There is none before there is a forecast, nor for a row outside a valid range.
            pub fn observe_scored(
                &mut self,
                features: &$input,
                reading: T,
            ) -> (Option<Surprise<T>>, Result<()>) {
                let mut scored = None;
                let outcome = self.learn(|config, state| {
                    let (exact, row) = (&config.exact, config.exact.unpack(features, reading)?);
                    let (view, spread) = {
                        let (inner, spread) = state.parts(exact);
                        (exact.view_of(inner), spread(0))
                    };
                    let kept = T::ONE - view.tally.rate;
                    let noise = PosteriorView::of(view).to_predict_under(&spread).noise_level(kept);
                    let mut judged = [Judged::ZERO];
                    judged[0].seen.leverage = T::INFINITY;
                    let outcome = config.take_and_tell(state, &row, &mut judged);
                    let widening = first(&spread.factors, features.len());
                    scored = noise.ok().and_then(|noise| surprise(&judged[0], (noise, kept), widening));
                    outcome
                });
                (scored, outcome)
            }

            /// The distribution of the next reading at these features, unless it is a glitch.
            pub fn predictive(&self, features: &$input) -> Result<StudentT<T>> {
                self.predict(features)
            }

            /// The log of that density at `reading`.
            pub fn ln_predictive(&self, features: &$input, reading: T) -> Result<T> {
                self.ask(|config, state| config.ln_predictive(state, features, reading))
            }
        }

        impl<T: Real, $($size)*> Segment for $config where Size<$room>: Supported {
            type Shared = ();

            fn is_proper(&self) -> bool {
                self.view().is_proper()
            }
        }
    };
}

screened!([const D: usize] Config<T, D>, [T; D], D, D);
screened!([] DynamicConfig<T>, [T], MAX_SIZE, ANY);

#[expect(clippy::missing_errors_doc, reason = "as the methods of `Regression`")]
impl<T: Real, const D: usize, C: Borrow<Guarded<Config<T, D>>>> Robust<Config<T, D>, C>
where
    Size<D>: Supported,
{
    /// What is now believed about the coefficients and the noise.
    pub fn posterior(&self) -> Result<Posterior<'_, T, D, Self>> {
        self.ask(|config, state| config.exact.posterior(state.parts(&config.exact).0).map(drop))?;
        Ok(Posterior(self, PhantomData))
    }

    /// The most probable coefficients, which are also their posterior mean.
    pub fn map(&self) -> Result<SVector<T, D>> {
        Posterior::<T, D, _>(self, PhantomData).mean()
    }

    /// The posterior as the prior of a new estimator.
    pub fn next_prior(&self) -> Result<Prior<T, D>> {
        self.posterior()?.to_prior(&self.config().exact.prior)
    }
}

impl<T: Real, E, C: Borrow<E>> Online<E, C>
where
    E: Unpacks<T, Scalar = T> + Learns<T, Outcome = Option<Surprise<T>>>,
{
    pub(super) fn update_gated(
        &mut self,
        features: &E::Input,
        reading: T,
        gate: &mut Gate<T>,
    ) -> Result<E::Outcome> {
        self.learn(|config, state| {
            let row = config.unpack(features, reading)?;
            gate.pass((config, state), &row, |state| config.update(state, features, reading))
        })
    }
}
