//! The sweep that most readings take: square-root-free Givens rotations (Gentleman 1973) in plain
//! arithmetic, with two multiplications an entry.
//!
//! A review of the state grants a run of these only where their rounding cannot add up to matter.

use super::factor::{self, ANY, less_dot};
use super::{ViewMut, limits};
use crate::Real;

/// What remains of a reading while it is rotated into the factor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Remainder<T> {
    /// The reading less what the rows so far predict. After the last row, the prediction error.
    pub residual: T,
    /// After the last row: the noise variance over the variance of the prediction error.
    pub weight: T,
}

/// Why a reading must take the careful sweep.
#[derive(Clone, Copy, Debug)]
pub(super) enum Handover<T> {
    /// Nothing has been checked or written.
    Untouched,
    Begun(Begun<T>),
}

/// A reading of which the rows before its first feature that is not zero have taken their share.
#[derive(Clone, Copy, Debug)]
pub(super) struct Begun<T> {
    pub residual: T,
    /// That feature times the weight that is left. The weight itself would cost a register.
    pub weighted: T,
}

/// A row's sum of squares. It is not finite if any part of the row is not.
#[inline(always)]
pub(super) fn energy<T: Real>(features: &[T], residual: T) -> T {
    features.iter().fold(residual.squared(), |sum, &x| sum.plus_product(x, x))
}

impl<T: Real> ViewMut<'_, T> {
    /// [`sweep_quickly`](Self::sweep_quickly) for a size that is known at run time. A host has the
    /// room for the common sizes written out, which nearly halves the time.
    pub(super) fn sweep_any_size(
        &mut self,
        features: &mut [T],
        reading: T,
        weight: T,
    ) -> Result<Remainder<T>, Handover<T>> {
        macro_rules! written_out {
            ($($size:literal)*) => {$(
                if let Ok(features) = <&mut [T; $size]>::try_from(&mut *features) {
                    let mut rest = *features;
                    let swept = self.sweep_quickly::<$size>(&mut rest, reading, weight);
                    return swept.inspect_err(|_| *features = rest);
                }
            )*};
        }
        if cfg!(not(target_os = "none")) {
            written_out!(2 3 4 5 6 7 8 9 10 11 12);
        }
        self.sweep_quickly::<ANY>(features, reading, weight)
    }

    /// Rotates a reading in, using `features` as working space. `N` is their number, or `ANY`.
    #[inline(always)]
    pub(super) fn sweep_quickly<const N: usize>(
        &mut self,
        features: &mut [T],
        reading: T,
        weight: T,
    ) -> Result<Remainder<T>, Handover<T>> {
        let mut residual = less_dot::<T, N>(reading, self.origin, features);
        let energy = energy(features, residual);
        if self.tally.quick_left <= 1 || !(weight * energy <= limits::largest_row()) {
            return Err(Handover::Untouched);
        }
        let (inflation, least) = (self.tally.next_weight(), T::HALF * weight);
        let mut weight = weight * inflation;
        let mut weighted = T::ZERO;
        let size = features.len();
        let swept = factor::for_each_row::<N>(
            size,
            #[inline(always)]
            |index| {
                let (pivot, upper) = factor::row_mut(self.factor, size, index)?;
                let (slot, later) = factor::split(features, index)?;
                let (x, z) = (*slot, self.z.get_mut(index)?);
                weighted = weight.times(x);
                let grown = pivot.plus_product(weighted, x);
                let gain = weighted / grown;
                weight = weight.less_product(gain, weighted);
                if weight < least {
                    // The reading outweighs the factor, and these short updates would cancel.
                    return None;
                }
                *pivot = grown;
                for (u, later) in upper.iter_mut().zip(later) {
                    *later = later.less_product(x, *u);
                    *u = u.plus_product(gain, *later);
                }
                residual = residual.less_product(x, *z);
                *z = z.plus_product(gain, residual);
                *slot = T::ZERO;
                Some(())
            },
        );
        if swept.is_none() {
            return Err(Handover::Begun(Begun { residual, weighted }));
        }
        self.tally.scatter = self.tally.scatter.plus_product(weight.times(residual), residual);
        self.tally.run_weight += inflation;
        self.tally.quick_left -= 1;
        Ok(Remainder { residual, weight: weight / inflation })
    }
}
