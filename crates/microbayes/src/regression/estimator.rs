//! The regression as an [`Estimator`], at a fixed size and at one that is chosen at run time.

use microbayes_math::givens::ANY;
use microbayes_math::packed::MAX_SIZE;

use super::update::check_weight;
use super::{Config, DynamicConfig, PosteriorView, State, Surprise, View};
use crate::check::finite;
use crate::distribution::{Density, StudentT};
use crate::estimator::{Advances, Estimator, Evidence, Learns, Merges, Precisions, Scores};
use crate::{Real, Result, Size, Supported};

/// Implements the traits for a configuration that has `view` and `learn`, room for this many
/// features, and a size that is known or not.
macro_rules! estimator {
    ([$($size:tt)*] $config:ty, $input:ty, $room:ident, $known:ident) => {
        impl<T: Real, $($size)*> $config where Size<$room>: Supported {
            /// A state that this configuration has started, to read.
            #[inline(always)]
            pub fn view_of<'a>(&'a self, state: &'a State<T, $room>) -> View<'a, T> {
                state.view(self.view())
            }

            /// [`View::posterior`], compiled for this size.
            #[inline(never)]
            #[expect(clippy::missing_errors_doc, reason = "as there")]
            pub fn posterior<'a>(&'a self, state: &'a State<T, $room>) -> Result<PosteriorView<'a, T>> {
                self.view_of(state).posterior_in::<$known>(&mut [T::ZERO; $room])
            }

            /// Looks at a row without learning or checking it, and gives its innovation and its
            /// leverage. Each feature is replaced by its residual u: what those before it leave.
            ///
            /// The innovation's variance is the noise's times 1 + leverage. The leverage is Σ u²/δ,
            /// with the [pivots](View::pivots) faded as the next reading will find them.
            #[inline(never)]
            pub fn innovation(&self, state: &State<T, $room>, features: &mut $input, reading: T) -> (T, T) {
                self.view_of(state).innovation::<$known>(features, reading, &[])
            }
        }

        impl<T: Real, $($size)*> Estimator for $config where Size<$room>: Supported {
            type Scalar = T;
            type State = State<T, $room>;
            type Input = $input;
            type Predictive = StudentT<T>;
            const BLANK: Self::State = State::BLANK;

            fn check(&self) -> Result<()> {
                self.view().check()
            }

            fn start(&self, state: &mut Self::State) {
                *state = State::BLANK;
                state.view_mut(self.view().features()).start(&self.view());
            }

            fn predictive(&self, state: &Self::State, features: &$input) -> Result<StudentT<T>> {
                self.posterior(state)?.predict_by(features, &mut [T::ZERO; $room], |row| {
                    row.try_into().map_or((T::ZERO, T::ZERO), |row| self.innovation(state, row, T::ZERO))
                })
            }
        }

        impl<T: Real, $($size)*> Learns<T> for $config where Size<$room>: Supported {
            type Outcome = Option<Surprise<T>>;

            #[inline(always)]
            fn update(
                &self,
                state: &mut Self::State,
                features: &$input,
                reading: T,
            ) -> Result<Self::Outcome> {
                let expected = self.view_of(state).expectation();
                Ok(expected.surprise(self.learn(state, (features, reading, T::ONE))?))
            }
        }

        impl<T: Real, $($size)*> Precisions<T> for $config where Size<$room>: Supported {
            #[inline]
            fn update_with_precision(
                &self,
                state: &mut Self::State,
                features: &$input,
                reading: T,
                precision: T,
            ) -> Result<Self::Outcome> {
                check_weight(precision)?;
                let expected = self.view_of(state).expectation();
                let innovation = self.learn(state, (features, reading, precision))?;
                state.view_mut(features.len()).record_weight(precision);
                Ok(expected.surprise(innovation))
            }
        }

        impl<T: Real, $($size)*> Scores<T> for $config where Size<$room>: Supported {
            fn ln_predictive(&self, state: &Self::State, features: &$input, reading: T) -> Result<T> {
                Ok(self.predictive(state, features)?.ln_density(finite(reading, "the reading")?))
            }

            fn residual(&self, state: &Self::State, features: &$input, reading: T) -> Option<T> {
                let predictive = self.predictive(state, features).ok()?;
                Some((reading - predictive.location()) / predictive.scale())
            }
        }

        impl<T: Real, $($size)*> Advances for $config where Size<$room>: Supported {
            type Elapsed = u32;

            fn advance(&self, state: &mut Self::State, steps: u32) -> Result<()> {
                state.view_mut(self.view().features()).forget(steps);
                Ok(())
            }
        }

        impl<T: Real, $($size)*> Merges for $config where Size<$room>: Supported {
            fn merge(&self, state: &mut Self::State, other: &Self, theirs: &Self::State) -> Result<()> {
                state.view_mut(self.view().features()).merge(self.view(), other.view_of(theirs))
            }
        }

        impl<T: Real, $($size)*> Evidence for $config where Size<$room>: Supported {
            fn ln_evidence(&self, state: &Self::State, count: u64) -> Result<T> {
                self.view_of(state).ln_evidence(count)
            }
        }
    };
}

estimator!([const D: usize] Config<T, D>, [T; D], D, D);
estimator!([] DynamicConfig<T>, [T], MAX_SIZE, ANY);
