//! The recursive least squares update: refuse a reading, or sweep it into the factor.

use microbayes_math::givens::{self, ANY, Innovation, Pair};

use super::state::{NoiseLevel, View, ViewMut, scratch};
use crate::check::{finite, positive};
use crate::distribution::StudentT;
use crate::entries::{at, build, first_mut};
use crate::{Error, Real, Result};

/// How a reading compared with its prediction from the readings before it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias = "innovation")]
pub struct Surprise<T> {
    /// The innovation: the reading less its prediction.
    pub error: T,
    /// The scale of the predictive distribution: its sd if the noise is known, and a little under
    /// that if it is learned. Never zero.
    pub scale: T,
    /// The degrees of freedom of that distribution; infinite if the noise is known.
    pub dof: T,
}

impl<T: Real> Surprise<T> {
    /// The distribution that the error was predicted to have. Its `ln_density` at the error, summed
    /// over the readings, is the evidence, under forgetting too.
    ///
    /// # Errors
    /// Only if the fields have been changed to impossible values.
    pub fn distribution(&self) -> Result<StudentT<T>> {
        StudentT::new(T::ZERO, self.scale, self.dof)
    }
}

/// A row's innovation if it had a prediction, or why it was refused.
pub(super) type Learned<T> = Result<Option<Innovation<T>>>;

/// A row that has been learned.
pub(super) struct Row<'a, T> {
    pub features: &'a [T],
    pub reading: T,
    pub weight: T,
    /// Each feature less what those before it foretold.
    pub residuals: &'a [T],
    pub innovation: Option<Innovation<T>>,
}

/// What the next innovation is measured against. This is apart from the update and inlined, so that
/// a caller pays only for the fields of a [`Surprise`] that it reads.
pub(super) struct Expectation<T>(Option<NoiseLevel<T>>);

impl<T: Real> View<'_, T> {
    #[inline(always)]
    pub(super) fn expectation(&self) -> Expectation<T> {
        let noise = self.tally.noise_level(self.factor, T::ONE - self.tally.rate);
        let has_guess = self.tally.guess.dof.to_bits() != 0;
        Expectation((has_guess || self.tally.readings.value() > T::ZERO).then_some(noise))
    }
}

impl<T: Real> Expectation<T> {
    #[inline(always)]
    pub(super) fn surprise(self, innovation: Option<Innovation<T>>) -> Option<Surprise<T>> {
        let (NoiseLevel { variance, dof }, Innovation { error, weight }) = (self.0?, innovation?);
        let scale = (variance / weight).lesser(T::MAX).sqrt().greater(T::MIN_POSITIVE);
        Some(Surprise { error, scale, dof })
    }
}

impl<T: Real> ViewMut<'_, T> {
    /// Learns from a row of `N` features, or [`ANY`]. `residuals` starts as a copy of them.
    #[inline(always)]
    pub(super) fn learn<const N: usize>(
        mut self,
        (features, reading, weight): (&[T], T, T),
        residuals: &mut [T],
        feature_noise: &[T],
    ) -> Learned<T> {
        let squares = features.iter().fold(reading.squared(), |sum, &x| sum.plus_product(x, x));
        // No device lives to fill a state with rows this small. As bits, a NaN is larger.
        let modest = givens::largest_sum::<T>() * T::of(1.0 / (1_u64 << 38) as f64);
        if (weight * squares).to_bits() > modest.to_bits() {
            admit(self.factor, features, reading, weight * squares)?;
        }

        let (forgets, rate, smoothing) =
            (self.tally.forgets(), self.tally.rate, self.tally.smoothing);
        if forgets {
            self.fade_noise(rate);
        }
        let excitations = &mut *self.excitations;
        let innovation = givens::sweep::<T, N>(
            self.factor,
            residuals,
            reading,
            weight,
            #[inline(always)]
            |index, pivot, information| match excitations.get_mut(index) {
                Some(excitation) if forgets => excitation.fade(pivot, information, rate, smoothing),
                _ => true,
            },
        );
        if innovation.is_some() {
            self.tally.readings.lo += T::ONE;
        }
        self.fold_one();
        if forgets {
            if let Some(left) = self.tally.countdown.checked_sub(1) {
                self.tally.countdown = left;
            } else {
                // A copy is handed on, so that the sweep's own can stay in registers.
                let copy: [T; N] = build(|index| at(residuals, index));
                let residuals = if N == ANY { &*residuals } else { &copy };
                let row = Row { features, reading, weight, residuals, innovation };
                self.reborrow().tend(&row, feature_noise);
            }
        }
        Ok(innovation)
    }

    /// Folds the entries of the factor, and then the count of readings, one at each call.
    #[inline(always)]
    fn fold_one(&mut self) {
        let turn = self.tally.next_fold;
        let (entry, next) = match self.factor.get_mut(usize::from(turn)) {
            Some(entry) => (entry, turn.wrapping_add(1)),
            None => (&mut self.tally.readings, 0),
        };
        entry.fold();
        self.tally.next_fold = next;
    }

    /// Notes the weight of an accepted reading, on which the evidence depends.
    pub(super) fn record_weight(self, weight: T) {
        if !self.tally.forgets() {
            self.tally.ln_weights.add(weight.ln());
        }
    }
}

/// Refuses a row with this weighted sum of squares if it is not finite, or the factor has no room.
#[cold]
#[inline(never)]
fn admit<T: Real>(factor: &[Pair<T>], features: &[T], reading: T, squares: T) -> Result<()> {
    require_finite(features)?;
    finite(reading, "the reading")?;
    let fits = squares <= givens::largest_row() && has_room(factor, features.len());
    if fits { Ok(()) } else { Err(Error::Overflow) }
}

/// Whether the sum of squares of each feature, and of the readings, is safe to add to.
#[inline(never)]
pub(super) fn has_room<T: Real>(factor: &[Pair<T>], size: usize) -> bool {
    let mut room = scratch();
    let sums = first_mut(&mut room, size);
    let readings = givens::add_explained::<T, ANY>(factor, sums);
    let mut largest = factor.last().map_or(readings, |scatter| readings + scatter.value());
    for ((pivot, _), &explained) in givens::rows(factor, size).zip(&*sums) {
        givens::stay_rolled();
        largest = largest.greater(pivot.value() + explained);
    }
    largest <= givens::largest_sum()
}

pub(super) fn require_finite<T: Real>(features: &[T]) -> Result<()> {
    if are_finite(features) { Ok(()) } else { Err(Error::NotFinite { what: "a feature" }) }
}

#[inline(never)]
pub(super) fn are_finite<T: Real>(values: &[T]) -> bool {
    values.iter().all(|value| {
        givens::stay_rolled();
        value.is_finite()
    })
}

/// A smaller sum of squares may have lost terms that matter to underflow.
#[inline(always)]
pub(super) fn smallest_sum<T: Real>() -> T {
    givens::smallest_pivot::<T>() * T::of(65536.0)
}

pub(super) fn check_weight<T: Real>(weight: T) -> Result<()> {
    match positive(weight, "the weight")? {
        _ if weight < smallest_sum() => Err(Error::Underflow),
        _ if weight > givens::largest_row() => Err(Error::Overflow),
        _ => Ok(()),
    }
}
