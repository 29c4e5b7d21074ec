//! The look at the whole state that decides how the next readings are taken.
//!
//! It comes about once in each stretch of readings twice as long as the estimator's memory, and at
//! least once in 2,048, so its cost is spread thin.

use microbayes_math::packed::MAX_SIZE;

use super::careful::BLURRED;
use super::factor::{self, ANY, less_dot};
use super::state::Phase;
use super::{ViewMut, limits};
use crate::Real;

impl<T: Real> ViewMut<'_, T> {
    /// What follows each careful reading.
    pub(super) fn review_if_due(&mut self) {
        if self.tally.rows_to_repay == 0 {
            match self.tally.careful_left.checked_sub(1) {
                Some(left) => self.tally.careful_left = left,
                None => self.review(),
            }
        }
    }

    /// Moves the origin, and plans the next run. No quick run may be under way.
    #[inline(never)]
    pub(super) fn review(&mut self) {
        let (size, factor) = (self.z.len(), &*self.factor);
        let mut scratch = [T::ZERO; MAX_SIZE];
        let energies = factor::first_mut(&mut scratch, size);
        factor::column_energies(factor, &|index| factor::pivot(factor, size, index), energies);

        // The smallest share of a feature that those before it leave unexplained.
        let mut independence = T::ONE;
        let mut largest = self.tally.scatter;
        let columns = energies.iter().zip(self.z.iter()).zip(self.marks.iter_mut());
        for (index, ((&energy, &z), mark)) in columns.enumerate() {
            let pivot = factor::pivot(factor, size, index);
            let is_usable = energy >= limits::smallest_energy();
            independence = independence.lesser(if is_usable { pivot / energy } else { T::ZERO });
            largest = largest.greater(energy).greater(pivot * z * z);
            if limits::is_resolved(pivot, energy) {
                *mark &= !BLURRED;
            }
        }
        let is_full = largest > limits::largest_state();
        self.tally.phase = if is_full { Phase::Full } else { Phase::Running };
        self.move_origin(energies);

        let mut run =
            (T::TWO * self.tally.readings).lesser(T::from_u32(limits::LONGEST_RUN.into()));
        if self.tally.growth > T::ZERO && self.prior_matters(energies, independence) {
            let tolerated = T::of(1.0 / 32.0);
            if self.tally.prior_owed + self.tally.growth >= tolerated {
                (self.tally.careful_left, self.tally.rows_to_repay) = (0, size as u8);
                return;
            }
            run = run.lesser(tolerated / self.tally.growth);
        }
        // Plain arithmetic can lose half a unit in the last place of U at each reading in memory.
        // Against what is new in a feature, all of it together must stay under 1/64.
        let lost = (self.tally.readings + run) * T::EPSILON * T::of(32.0);
        let is_quick = !is_full && lost * lost < independence && self.tally.growth < T::of(0.25);
        let run = run.to_i32() as u16;
        self.tally.plan(self.tally.count(), if is_quick { run } else { 0 });
        self.tally.careful_left = if is_quick { 0 } else { run.min(u8::MAX.into()) as u8 };
    }

    /// Whether the prior could be 1/256 of what is known in some direction, and so 3% by the end
    /// of a run.
    fn prior_matters(&self, energies: &[T], independence: T) -> bool {
        let mut scratch = [T::ZERO; MAX_SIZE];
        let mut columns = self.config.column_energies(&mut scratch).iter().zip(energies);
        columns.any(|(&prior, &all)| prior >= all * independence * T::of(1.0 / 256.0))
    }

    /// Moves the origin toward the mean, by steps that the origin holds exactly.
    ///
    /// Only what stands out from the noise is moved. The rest of z is small enough as it is, and
    /// early on it can stand for wild coefficients, whose rounding would stay in the state.
    fn move_origin(&mut self, energies: &[T]) -> Option<()> {
        let noise = self.tally.noise_level(self.config.noise, T::ONE);
        if !(noise.dof >= T::of(4.0)) {
            return None;
        }
        let size = self.z.len();
        let mut shifts = [T::ZERO; MAX_SIZE];
        for (index, &energy) in energies.iter().enumerate().rev() {
            let (&pivot, upper) = factor::row(self.factor, size, index)?;
            let (shift, later_shifts) = factor::split(&mut shifts, index)?;
            let (origin, z) = (self.origin.get_mut(index)?, self.z.get_mut(index)?);
            *z = less_dot::<T, ANY>(*z, upper, later_shifts);
            if pivot * *z * *z > noise.variance * T::of(25.0)
                && limits::is_resolved(pivot, energy)
                && energy * *z * *z <= limits::largest_row()
            {
                let moved = *origin + *z;
                *shift = moved - *origin;
                *origin = moved;
                *z -= *shift;
            }
        }
        Some(())
    }
}
