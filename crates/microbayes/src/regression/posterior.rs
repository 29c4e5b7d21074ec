//! Reading the posterior, for any number of features.

use microbayes_math::givens::{self, ANY};
use microbayes_math::packed::{MAX_SIZE, triangle_len};
use microbayes_math::variate;
use rand_core::Rng;

use super::predictive::student;
use super::state::{NoiseLevel, axis, copied, scratch};
use super::update::are_finite;
use super::{Noise, View};
use crate::check::{all_finite, dimension, positive, representable, require};
use crate::distribution::StudentT;
use crate::entries::{at, first_mut, set};
use crate::{Error, Real, Result};

/// The posterior of an estimator of any size. Every coefficient in it is identified.
///
/// Methods that fill a slice give [`Error::OutOfRange`] if its length is wrong. Those that need the
/// noise level give [`Error::NotKnownYet`] until there are readings enough to tell it, and
/// [`Error::Overflow`] or [`Error::Underflow`] for an answer that the float cannot hold.
#[derive(Clone, Copy, Debug)]
pub struct PosteriorView<'a, T> {
    pub(super) view: View<'a, T>,
    /// What each pivot is divided by, or nothing.
    pub(super) widening: &'a [T],
    /// The noise, where the robust form has found it to differ from the model's.
    pub(super) noise: Option<NoiseLevel<T>>,
}

impl<T: Real> View<'_, T> {
    /// Writes row `index` of U, right of its diagonal, into `features`, and gives its z and pivot.
    pub(super) fn factor_row(&self, index: usize, features: &mut [T]) -> (T, T) {
        let Some((pivot, [entries @ .., z])) = givens::row(self.factor, features.len(), index)
        else {
            return (T::ZERO, T::ZERO);
        };
        for (feature, entry) in features.iter_mut().skip(index + 1).zip(entries) {
            givens::stay_rolled();
            *feature = entry.value();
        }
        (z.value(), pivot.value())
    }
}

#[expect(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl<'a, T: Real> PosteriorView<'a, T> {
    /// The posterior of a state that is known to be identified.
    pub(super) fn of(view: View<'a, T>) -> Self {
        Self { view, widening: &[], noise: None }
    }

    /// This posterior with each [pivot](View::pivots) divided by a factor above zero. The means stay,
    /// and the error bars widen, as they must if the noise is correlated.
    pub fn widened(self, factors: &'a [T]) -> Result<Self> {
        self.view.config.check_length(factors)?;
        factors.iter().try_for_each(|&factor| positive(factor, "a widening").map(drop))?;
        Ok(Self { widening: factors, ..self })
    }

    /// The number of coefficients.
    #[inline(always)]
    pub fn features(&self) -> usize {
        self.view.config.features()
    }

    /// Fills `mean` with the coefficients' posterior mean, which is also their mode.
    pub fn mean(&self, mean: &mut [T]) -> Result<()> {
        self.mean_in::<MAX_SIZE>(mean)
    }

    /// The same, with room for this many features.
    #[inline(never)]
    pub(super) fn mean_in<const ROOM: usize>(&self, mean: &mut [T]) -> Result<()> {
        self.view.config.check_length(mean)?;
        let noise = self.view.tally.noise_level(self.view.factor, T::ONE);
        let variance = if noise.dof > T::ZERO { noise.variance } else { T::ZERO };
        givens::coefficients::<T, ROOM>(self.view.factor, variance, mean);
        require_representable(mean)
    }

    /// Fills `sd` with the coefficients' posterior standard deviations.
    #[inline(never)]
    pub fn sd(&self, sd: &mut [T]) -> Result<()> {
        self.view.config.check_length(sd)?;
        let (noise, mut room) = (self.noise_variance_mean()?.sqrt(), scratch());
        sd.iter_mut()
            .enumerate()
            .for_each(|(index, sd)| *sd = noise * self.unit_sd(index, &mut room));
        require_representable(sd)
    }

    /// Fills `covariance`, a square matrix, with the coefficients' posterior covariance.
    #[inline(never)]
    pub fn covariance(&self, covariance: &mut [T]) -> Result<()> {
        let size = self.features();
        require(covariance.len() == size * size, "the covariance", "square in the features")?;
        let (noise, mut room) = (self.noise_variance_mean()?, scratch());
        for column in 0..size {
            // A column of U⁻¹Δ⁻¹U⁻ᵀ from the diagonal down, and its mirror image.
            let solved = self.inverse_row(column, &mut room);
            for (entry, pivot) in solved.iter_mut().zip(self.pivots().skip(column)) {
                givens::stay_rolled();
                *entry *= noise / pivot;
            }
            givens::back_substitute(self.view.factor, solved);
            for (row, &entry) in (column..size).zip(&*solved) {
                givens::stay_rolled();
                set(covariance, column * size + row, entry);
                set(covariance, row * size + column, entry);
            }
        }
        require_representable(covariance)
    }

    /// The distribution of one coefficient, from which its credible interval comes.
    pub fn coefficient(&self, index: usize) -> Result<StudentT<T>> {
        let (index, mut means) = (dimension(index, self.features())?, scratch());
        self.mean(first_mut(&mut means, self.features()))?;
        let (mean, noise) = (at(&means, index), self.noise_level(T::ONE)?);
        student(mean, noise.variance.sqrt() * self.unit_sd(index, &mut means), noise.dof)
    }

    /// The distribution of Σ weightᵢ × coefficientᵢ: a fitted value, say, without the noise.
    pub fn combination(&self, weights: &[T]) -> Result<StudentT<T>> {
        self.view.config.check_length(all_finite(weights, "a weight")?)?;
        let mut room = scratch();
        let residuals = copied(weights, &mut room);
        let location = T::ZERO - givens::eliminate::<T, ANY>(self.view.factor, residuals, T::ZERO);
        let shares = residuals.iter().zip(self.pivots());
        let leverage = shares.fold(T::ZERO, |sum, (&u, pivot)| sum + u / pivot * u);
        let noise = self.noise_level(T::ONE)?;
        student(location, noise.variance.sqrt() * leverage.sqrt(), noise.dof)
    }

    /// The noise's standard deviation: as given, or the root of the residuals' mean square.
    pub fn noise_sd(&self) -> Result<T> {
        Ok(self.noise_level(T::ONE)?.variance.sqrt())
    }

    /// How many readings the noise level is worth; infinite if it is known.
    pub fn dof(&self) -> T {
        self.noise.unwrap_or_else(|| self.view.tally.noise_level(self.view.factor, T::ONE)).dof
    }

    /// The weighted sum of squared residuals about the mean, with the prior's penalty in it.
    pub fn scatter(&self) -> T {
        self.view.scatter()
    }

    /// Fills `features` with row `index` of the factor, and gives its reading and its weight.
    ///
    /// These rows stand for all the readings and the prior: for any coefficients, their weighted
    /// sum of squared residuals plus [`scatter`](Self::scatter) is that of everything seen.
    pub fn factor_row(&self, index: usize, features: &mut [T]) -> Result<(T, T)> {
        self.view.config.check_length(features)?;
        let index = dimension(index, features.len())?;
        Ok(self.view.factor_row(index, axis(index, features.len(), features)))
    }

    /// Fills `coefficients` with a draw from the posterior, and gives the noise sd drawn with them.
    pub fn draw(&self, rng: &mut (impl Rng + ?Sized), coefficients: &mut [T]) -> Result<T> {
        self.mean(coefficients)?;
        let NoiseLevel { mut variance, dof } = self.noise_level(T::ONE)?;
        if dof.is_finite() {
            variance *= T::HALF * dof / variate::gamma(rng, T::HALF * dof);
        }
        let (noise, mut room) = (variance.sqrt(), scratch());
        let offsets = first_mut(&mut room, self.features());
        for (offset, pivot) in offsets.iter_mut().zip(self.pivots()) {
            *offset = noise / pivot.sqrt() * variate::normal(rng);
        }
        givens::back_substitute(self.view.factor, offsets);
        coefficients.iter_mut().zip(offsets).for_each(|(mean, offset)| *mean += *offset);
        require_representable(coefficients).and(representable(noise))
    }

    /// Fills the parts of a [`ConfigView`](super::ConfigView) with this posterior, to serve as a
    /// new estimator's prior, and gives its noise.
    pub fn next_prior(
        &self,
        mean: &mut [T],
        sd: &mut [T],
        mut coupling: &mut [T],
    ) -> Result<Noise<T>> {
        let size = self.features();
        self.mean(mean)?;
        self.view.config.check_length(sd)?;
        require(coupling.len() == triangle_len(size), "the coupling", "a triangle")?;
        let NoiseLevel { variance, dof } = self.noise_level(T::ONE)?;
        if variance == T::ZERO {
            return Err(NOISE_NOT_KNOWN);
        }
        let rows = givens::rows(self.view.factor, size).zip(self.pivots());
        for (sd, ((_, entries), pivot)) in sd.iter_mut().zip(rows) {
            *sd = variance.sqrt() / pivot.sqrt();
            if let Some([diagonal, row @ ..]) = coupling.split_off_mut(..entries.len()) {
                *diagonal = T::ZERO;
                row.iter_mut().zip(entries).for_each(|(to, entry)| *to = entry.value());
            }
        }
        Ok(match self.view.config.noise {
            known @ Noise::Known { .. } => known,
            _ => Noise::learned(variance.sqrt(), dof),
        })
    }

    /// Row `index` of U⁻¹, from its diagonal on. The factor's later rows are a factor of their own.
    #[inline(never)]
    fn inverse_row<'r>(&self, index: usize, room: &'r mut [T]) -> &'r mut [T] {
        let (factor, size) = (self.view.factor, self.features().saturating_sub(index));
        let later =
            factor.get(factor.len().saturating_sub(givens::len(size))..).unwrap_or_default();
        let row = axis(0, size, room);
        givens::eliminate::<T, ANY>(later, row, T::ZERO);
        row
    }

    /// A coefficient's sd if the noise's were 1.
    #[inline(never)]
    fn unit_sd(&self, index: usize, room: &mut [T]) -> T {
        let terms = self.inverse_row(index, room).iter().zip(self.pivots().skip(index));
        terms.fold(T::ZERO, |sum, (&entry, pivot)| sum.plus_product(entry / pivot, entry)).sqrt()
    }

    /// The noise level, from the share `kept` of what the readings have told of it.
    #[inline(never)]
    pub(super) fn noise_level(&self, kept: T) -> Result<NoiseLevel<T>> {
        let noise =
            self.noise.unwrap_or_else(|| self.view.tally.noise_level(self.view.factor, kept));
        if !(noise.dof > T::ZERO) {
            return Err(NOISE_NOT_KNOWN);
        }
        if noise.variance < givens::smallest_pivot() && self.could_hide_noise(noise.dof) {
            return Err(Error::Underflow);
        }
        Ok(noise)
    }

    /// Whether the readings are so small that their residuals' squares may have vanished.
    #[cold]
    fn could_hide_noise(&self, dof: T) -> bool {
        let size = givens::rows(self.view.factor, self.features()).fold(T::ZERO, |size, row| {
            givens::stay_rolled();
            size.greater(row.1.last().map_or(T::ZERO, |z| row.0.value().sqrt() * z.value().abs()))
        });
        matches!(self.view.config.noise, Noise::Unknown)
            && size > T::ZERO
            && size * T::EPSILON < (givens::smallest_pivot::<T>() * dof).sqrt()
    }

    /// The mean of the noise variance, which scales the coefficients' covariance.
    fn noise_variance_mean(&self) -> Result<T> {
        let noise = self.noise_level(T::ONE)?;
        if noise.dof > T::TWO {
            Ok(noise.variance / (T::ONE - T::TWO / noise.dof))
        } else {
            Err(Error::NotKnownYet { what: "the coefficients' spread" })
        }
    }
}

const NOISE_NOT_KNOWN: Error = Error::NotKnownYet { what: "the noise level" };

fn require_representable<T: Real>(answer: &[T]) -> Result<()> {
    if are_finite(answer) { Ok(()) } else { Err(Error::Overflow) }
}
