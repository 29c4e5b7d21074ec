//! What is expected of the next reading.

use microbayes_math::givens::{self, ANY};

use super::state::{copied, scratch};
use super::update::require_finite;
use super::{PosteriorView, View};
use crate::check::{finite, representable};
use crate::distribution::{Density, Normal, StudentT};
use crate::entries::at;
use crate::{Error, Real, Result};

/// One pivot δ of the factor: what is known of a coefficient once those after it are, in readings
/// of a feature that is 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pivot<T> {
    /// δ.
    pub value: T,
    /// Whether its direction is at rest, so that it neither learns nor forgets as the others do.
    pub is_idle: bool,
}

impl<'a, T: Real> View<'a, T> {
    /// The pivot of each feature.
    #[inline(always)]
    pub fn pivots(&self) -> impl Iterator<Item = Pivot<T>> + use<'a, T> {
        let forgets = self.tally.forgets();
        givens::rows(self.factor, self.config.features()).zip(self.excitations).map(
            move |((pivot, _), excitation)| Pivot {
                value: pivot.value(),
                is_idle: forgets && excitation.is_idle(),
            },
        )
    }

    /// A row's innovation, and its leverage Σ τu²/δ. τ is 1 past the end of `widening`.
    #[inline(always)]
    pub(super) fn innovation<const N: usize>(
        &self,
        row: &mut [T],
        reading: T,
        widening: &[T],
    ) -> (T, T) {
        let error = givens::eliminate::<T, N>(self.factor, row, reading);
        let (kept, mut leverage) = (T::ONE - self.tally.rate, T::ZERO);
        for (index, (pivot, &u)) in self.pivots().zip(&*row).enumerate() {
            let share = u / if pivot.is_idle { pivot.value } else { kept.times(pivot.value) };
            leverage =
                leverage.plus_product(widening.get(index).map_or(share, |&tau| tau * share), u);
        }
        (error, leverage)
    }

    /// As [`Regression::predictive`](super::Regression::predictive).
    ///
    /// # Errors
    /// As there, and [`Error::OutOfRange`] for the wrong number of features.
    #[inline(never)]
    pub fn predictive(self, features: &[T]) -> Result<StudentT<T>> {
        self.posterior()?.predictive(features)
    }

    /// As [`Regression::ln_predictive`](super::Regression::ln_predictive).
    ///
    /// # Errors
    /// As there, and [`Error::OutOfRange`] for the wrong number of features.
    pub fn ln_predictive(self, features: &[T], reading: T) -> Result<T> {
        Ok(self.predictive(features)?.ln_density(finite(reading, "the reading")?))
    }
}

impl<T: Real> PosteriorView<'_, T> {
    /// As [`View::predictive`].
    ///
    /// # Errors
    /// As there.
    pub fn predictive(&self, features: &[T]) -> Result<StudentT<T>> {
        self.predict_by(features, &mut scratch(), |row| {
            self.view.innovation::<ANY>(row, T::ZERO, self.widening)
        })
    }

    /// `look` gives the innovation of a reading of zero at a copy of the features, and the leverage.
    #[inline(always)]
    pub(super) fn predict_by(
        &self,
        features: &[T],
        room: &mut [T],
        look: impl FnOnce(&mut [T]) -> (T, T),
    ) -> Result<StudentT<T>> {
        self.view.config.check_length(features)?;
        let (error, leverage) = look(copied(features, room));
        if !error.is_finite() {
            require_finite(features)?;
        }
        let (location, noise) = (T::ZERO - error, self.noise_level(T::ONE - self.view.tally.rate)?);
        student(location, (noise.variance * (T::ONE + leverage)).sqrt(), noise.dof)
    }

    /// As [`Regression::plug_in`](super::Regression::plug_in).
    ///
    /// # Errors
    /// As there, and [`Error::OutOfRange`] for the wrong number of features.
    pub fn plug_in(&self, features: &[T]) -> Result<Normal<T>> {
        let (location, noise) = (self.predictive(features)?.location(), self.noise_level(T::ONE)?);
        let beyond_dof = T::from_u32(self.features() as u32 + 2) / noise.dof;
        Normal::new(location, resolvable((noise.variance / (T::ONE + beyond_dof)).sqrt(), location))
    }

    /// Each pivot, over its widening.
    pub(super) fn pivots(&self) -> impl Iterator<Item = T> {
        self.view.pivots().enumerate().map(|(index, pivot)| match self.widening {
            [] => pivot.value,
            widening => pivot.value / at(widening, index),
        })
    }
}

/// Readings without noise leave no spread, but the location is still a rounded number.
fn resolvable<T: Real>(scale: T, location: T) -> T {
    if scale > T::ZERO { scale } else { (location.abs() * T::EPSILON).greater(T::MIN_POSITIVE) }
}

pub(super) fn student<T: Real>(location: T, scale: T, dof: T) -> Result<StudentT<T>> {
    StudentT::new(location, resolvable(representable(scale)?, location), dof)
        .map_err(|_| Error::Overflow)
}
