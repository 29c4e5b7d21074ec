//! Whether there is a posterior yet: every feature must have told something of its own.

use microbayes_math::givens::{self, ANY};
use microbayes_math::packed::dot;

use super::state::{axis, scratch};
use super::update::smallest_sum;
use super::{PosteriorView, View};
use crate::entries::first_mut;
use crate::{Error, Real, Result};

/// What is new in a feature must be this many float epsilons of its size, for rounding to be only
/// a few percent of it.
const RESOLUTION: f64 = 16.0;

impl<'a, T: Real> View<'a, T> {
    /// As [`Regression::posterior`](super::Regression::posterior).
    ///
    /// # Errors
    /// As there.
    #[inline(never)]
    pub fn posterior(self) -> Result<PosteriorView<'a, T>> {
        self.posterior_in::<ANY>(&mut scratch())
    }

    /// The same for `N` features, with room for that many zeros.
    #[inline(always)]
    pub(super) fn posterior_in<const N: usize>(
        self,
        zeros: &mut [T],
    ) -> Result<PosteriorView<'a, T>> {
        let size = self.config.features();
        let explained = first_mut(zeros, size);
        givens::add_explained::<T, N>(self.factor, explained);
        let pivots = givens::rows(self.factor, size).zip(self.excitations);
        let columns = pivots.zip(explained.iter().zip(self.config.sd));
        for (index, (((pivot, _), excitation), (&explained, sd))) in columns.enumerate() {
            givens::stay_rolled();
            // An idle pivot's row was learned at its peak.
            let own = pivot.value().greater(excitation.peak);
            let is_resolved = own > explained * (T::EPSILON * T::of(RESOLUTION)).squared();
            if is_resolved && own >= smallest_sum() {
                continue;
            }
            let column = index as u8;
            match (is_resolved, sd.is_finite()) {
                (false, false) => return Err(Error::NotIdentified { column }),
                (true, false) if own + explained < smallest_sum() => return Err(Error::Underflow),
                // A feature that has not moved leaves the prior's answer, which is sound.
                (false, true) if pivot.value() > T::TWO * self.prior_part(index) => {
                    return Err(Error::BelowResolution { column });
                }
                _ => (),
            }
        }
        Ok(PosteriorView::of(self))
    }

    /// What the prior gave to a pivot: its precision along that column of U⁻¹.
    #[cold]
    #[inline(never)]
    fn prior_part(self, index: usize) -> T {
        let mut room = scratch();
        let column = axis(index, self.config.features(), &mut room);
        givens::back_substitute(self.factor, column);
        let (mut column, mut sum) = (&*column, T::ZERO);
        for (pivot, coupling) in self.config.rows() {
            let along = *column.split_off_first().unwrap_or(&T::ZERO) + dot(coupling, column);
            sum += pivot * along * along;
        }
        sum
    }
}
