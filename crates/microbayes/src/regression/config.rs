//! The fixed part of an estimator: its prior, and how fast it forgets.

use microbayes_math::givens;
use microbayes_math::packed::{MAX_SIZE, triangle_len};

use super::update::{are_finite, smallest_sum};
use super::{Noise, Prior};
use crate::check::{positive, require};
use crate::entries::first;
use crate::{Error, Forgetting, Real, Result, Size, Supported};

/// The fixed part of an estimator. In a `static` it stays in flash: see
/// [`Regression::borrowing`](super::Regression::borrowing).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Config<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    /// What is believed before the first reading.
    pub prior: Prior<T, D>,
    /// How fast old readings fade.
    pub forgetting: Forgetting<T>,
}

impl<T: Real, const D: usize> Config<T, D>
where
    Size<D>: Supported,
{
    /// The configuration of the first `size` features.
    #[inline(always)]
    pub(super) fn view_of_first(&self, size: usize) -> ConfigView<'_, T> {
        ConfigView {
            mean: first(&self.prior.mean, size),
            sd: first(&self.prior.sd, size),
            coupling: first(self.prior.coupling.as_ref(), triangle_len(size)),
            feature_noise: first(&self.prior.feature_noise, size),
            noise: self.prior.noise,
            forgetting: self.forgetting,
        }
    }
}

/// A [`Config`] whose size is known at run time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ConfigView<'a, T> {
    /// The prior mean of each coefficient.
    pub mean: &'a [T],
    /// The prior sd of each coefficient once those after it are known; infinite if it is flat.
    /// Without coupling it is the plain sd.
    pub sd: &'a [T],
    /// The upper triangle of the matrix U, row by row with zeros on the diagonal, for which
    /// (I + U)(coefficients - mean) has independent entries. All zeros for a diagonal prior.
    pub coupling: &'a [T],
    /// The sd of each feature's [own noise](Prior::with_feature_noise). Empty means all zeros.
    pub feature_noise: &'a [T],
    /// What is known about the noise.
    pub noise: Noise<T>,
    /// How fast old readings fade.
    pub forgetting: Forgetting<T>,
}

impl<'a, T: Real> ConfigView<'a, T> {
    /// The number of features.
    #[inline(always)]
    pub fn features(&self) -> usize {
        self.mean.len()
    }

    /// Whether the prior is a distribution, as the evidence and forgetting need.
    pub fn is_proper(&self) -> bool {
        !matches!(self.noise, Noise::Unknown) && are_finite(self.sd)
    }

    /// The rows of the prior's factor: each one's pivot, and its entries right of the diagonal.
    #[inline(always)]
    pub(crate) fn rows(&self) -> impl Iterator<Item = (T, &'a [T])> + use<'a, T> {
        let noise = match self.noise {
            Noise::Known { sd } | Noise::Learned { sd, .. } => sd,
            Noise::Unknown => T::ZERO,
        };
        let pivots = self.sd.iter().map(move |&sd| (noise / sd).squared());
        pivots.zip(coupling_rows(self.coupling, self.features()))
    }

    pub(super) fn check_length<V>(&self, vector: &[V]) -> Result<()> {
        require(vector.len() == self.features(), "the number of features", "that of the prior")
    }

    /// Refuses impossible values, and a prior whose sums of squares the float cannot hold.
    #[inline(never)]
    pub(super) fn check(&self) -> Result<()> {
        if !(are_finite(self.mean) && are_finite(self.coupling)) {
            return Err(Error::NotFinite { what: "the prior" });
        }
        self.check_noise()?;
        let mut means = self.mean;
        for ((pivot, coupling), &sd) in self.rows().zip(self.sd) {
            givens::stay_rolled();
            require(sd > T::ZERO, "a prior sd", "above zero")?;
            // No entry of the row, its z among them, is larger than this.
            let mut largest = T::ONE + means.split_off_first().map_or(T::ZERO, |mean| mean.abs());
            for (&entry, &mean) in coupling.iter().zip(means) {
                givens::stay_rolled();
                largest += entry.abs() * (T::ONE + mean.abs());
            }
            if sd.is_finite() {
                let has_scale = !matches!(self.noise, Noise::Unknown);
                require(has_scale, "the noise", "known or guessed unless the prior is flat")?;
                check_sum(pivot)?;
            }
            if !(pivot * largest * largest * T::of(MAX_SIZE as f64) <= givens::largest_sum()) {
                return Err(Error::Overflow);
            }
        }
        let forgets = self.forgetting.rate()? > T::ZERO;
        if forgets && !self.is_proper() {
            return Err(Error::ImproperPrior { needed_for: "forgetting" });
        }
        let is_possible = |&sd: &T| {
            givens::stay_rolled();
            sd == T::ZERO || (sd > T::ZERO && forgets && sd.squared() <= givens::largest_row())
        };
        let must_be = "finite and positive with forgetting, or else zero";
        require(self.feature_noise.iter().all(is_possible), "a feature's noise", must_be)
    }

    fn check_noise(&self) -> Result<()> {
        let (sd, readings) = match self.noise {
            Noise::Known { sd } => (sd, T::ONE),
            Noise::Learned { sd, readings } => (sd, readings),
            Noise::Unknown => return Ok(()),
        };
        positive(sd, "the noise's sd")?;
        positive(readings, "the readings that the noise's sd is worth")?;
        check_sum(readings * sd.squared())
    }
}

/// The entries right of the diagonal in each row of a coupling.
#[inline(always)]
pub(super) fn coupling_rows<T>(mut coupling: &[T], size: usize) -> impl Iterator<Item = &[T]> {
    (0..size).rev().map_while(move |later| coupling.split_off(..=later)?.get(1..))
}

fn check_sum<T: Real>(squares: T) -> Result<()> {
    if squares < smallest_sum() {
        Err(Error::Underflow)
    } else if squares > givens::largest_sum() {
        Err(Error::Overflow)
    } else {
        Ok(())
    }
}
