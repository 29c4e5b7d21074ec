//! What is believed before the first reading.

use microbayes_math::packed::{Array, Triangle, dot, triangle_len};
use nalgebra::{SMatrix, SVector};

use super::config::coupling_rows;
use super::state::{axis, copied};
use crate::entries::add_multiple;
use crate::{Error, Real, Result, Size, Supported};

/// What is known about the noise on a reading.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Noise<T> {
    /// The noise level is known, and predictions are Gaussian.
    Known {
        /// The noise's standard deviation.
        sd: T,
    },
    /// The noise level is learned, and predictions are Student's t.
    ///
    /// This is the normal-inverse-gamma prior: the coefficients' prior sds hold if the guess is
    /// right, and scale with the noise if it is not.
    Learned {
        /// A guess of the noise's standard deviation.
        sd: T,
        /// How many readings the guess is worth.
        readings: T,
    },
    /// The noise level is learned with no guess, under the reference prior 1/σ². The coefficients'
    /// prior must then be flat, since nothing would weigh it against a reading.
    Unknown,
}

impl<T: Real> Noise<T> {
    /// Noise with a known standard deviation.
    pub const fn known(sd: T) -> Self {
        Self::Known { sd }
    }

    /// Noise to be learned: about `sd`, a guess that is worth this many `readings`.
    pub const fn learned(sd: T, readings: T) -> Self {
        Self::Learned { sd, readings }
    }
}

/// A Gaussian or flat prior on `D` coefficients, and a prior on the noise.
///
/// This is a plain description that can live in flash. The estimator checks it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prior<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    pub(super) mean: [T; D],
    pub(super) sd: [T; D],
    pub(super) coupling: Triangle<T, D>,
    pub(super) feature_noise: [T; D],
    pub(super) noise: Noise<T>,
}

impl<T: Real, const D: usize> Prior<T, D>
where
    Size<D>: Supported,
{
    /// No belief about the coefficients: their posterior mean is the least-squares answer.
    pub const fn flat(noise: Noise<T>) -> Self {
        Self::isotropic(T::INFINITY, noise)
    }

    /// Each coefficient is 0 ± `sd`. The posterior mean is that of ridge regression.
    pub const fn isotropic(sd: T, noise: Noise<T>) -> Self {
        Self::diagonal([T::ZERO; D], [sd; D], noise)
    }

    /// Coefficient i is `mean[i]` ± `sd[i]`. An infinite sd leaves that coefficient flat.
    pub const fn diagonal(mean: [T; D], sd: [T; D], noise: Noise<T>) -> Self {
        Self::factored(mean, sd, Array::ZEROS, noise)
    }

    /// A correlated prior in the form that the estimator keeps, for use as a constant. The fields
    /// of [`ConfigView`](super::ConfigView) say what the arguments mean.
    pub const fn factored(
        mean: [T; D],
        sd: [T; D],
        coupling: Triangle<T, D>,
        noise: Noise<T>,
    ) -> Self {
        Self { mean, sd, coupling, feature_noise: [T::ZERO; D], noise }
    }

    /// States the sd of each feature's own noise, such as an ADC's: 0 for one that has none.
    ///
    /// An estimator that forgets then learns nothing from a feature that moves by less than twice
    /// that. Without it, such a feature counts as resting only once it has been seen to move four
    /// times as far. It needs forgetting.
    #[must_use]
    pub const fn with_feature_noise(self, sd: [T; D]) -> Self {
        Self { feature_noise: sd, ..self }
    }

    /// The coefficients are N(`mean`, `covariance`).
    ///
    /// # Errors
    /// [`Error::OutOfRange`] unless the covariance is symmetric and positive definite.
    pub fn full(
        mean: &SVector<T, D>,
        covariance: &SMatrix<T, D, D>,
        noise: Noise<T>,
    ) -> Result<Self> {
        let [mean] = mean.data.0;
        let mut prior = Self::diagonal(mean, [T::ZERO; D], noise);
        let columns = &covariance.data.0;
        is_symmetric(columns)
            .then_some(())
            .and_then(|()| prior.condition_each_on_the_later(columns))
            .ok_or(Error::OutOfRange {
                what: "the prior's covariance",
                must_be: "symmetric and positive definite",
            })?;
        Ok(prior)
    }

    /// Regresses each coefficient on those after it, whose own factor is ready by then.
    fn condition_each_on_the_later(&mut self, columns: &[[T; D]; D]) -> Option<()> {
        for (index, column) in columns.iter().enumerate().rev() {
            let (mut slopes, mut room) = ([T::ZERO; D], [T::ZERO; D]);
            let rows = coupling_rows(self.coupling.as_ref(), D).zip(self.sd).enumerate();
            for (later, (coupling, sd)) in rows.skip(index + 1) {
                let direction = axis(later, D, &mut room);
                copied(coupling, direction.get_mut(later + 1..)?);
                add_multiple(&mut slopes, dot(direction, column) / sd / sd, direction);
            }
            let variance = *column.get(index)? - dot(&slopes, column);
            *self.sd.get_mut(index)? = variance.is_positive_finite().then(|| variance.sqrt())?;
            let diagonal = triangle_len(D) - triangle_len(D - index);
            let upper = self.coupling.as_mut().get_mut(diagonal + 1..)?;
            for (entry, &slope) in upper.iter_mut().zip(slopes.get(index + 1..)?) {
                *entry = -slope;
            }
        }
        Some(())
    }
}

/// Symmetric to half the float's digits, which any computed covariance is.
fn is_symmetric<T: Real, const D: usize>(columns: &[[T; D]; D]) -> bool {
    let entry = |row: usize, column: usize| Some(*columns.get(column)?.get(row)?);
    let mirrors = |i, j| {
        let scale = entry(i, i)?.sqrt() * entry(j, j)?.sqrt();
        Some((entry(i, j)? - entry(j, i)?).abs() <= T::EPSILON.sqrt() * scale)
    };
    (0..D).all(|i| (0..i).all(|j| mirrors(i, j) == Some(true)))
}
