//! One adaptation window of warm-up, and the mean and covariance of its draws.

use microbayes_math::packed::{self, Array, Size, Supported, Triangle};

use super::quadratic_fit::QuadraticFit;
use crate::Real;
use crate::entries::{add_multiple, at};
use crate::triangle::{diagonal_matrix, entry, triangle};

/// While the chain climbs toward the posterior, its path says little of the posterior's shape. One
/// window then stretches no variance by more than this, which the next window can undo.
const MOST_STRETCH_WHILE_CLIMBING: f64 = 50.0;

/// What the steps of one window did, in the whitened coordinates of the last fit.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Window<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    pub(super) mean: [T; D],
    pub(super) scatter: Triangle<T, D>,
    pub(super) quadratic_fit: QuadraticFit<T, D>,
    pub(super) steps: u32,
    pub(super) jumps: u32,
    pub(super) jumps_accepted: u32,
    pub(super) walks: u32,
    pub(super) local_accepted: u32,
    /// Whether a candidate came near to overflowing, as under an improper density.
    pub(super) overflowed: bool,
}

impl<T: Real, const D: usize> Window<T, D>
where
    Size<D>: Supported,
{
    /// The independent draws that a good fit takes.
    const ENOUGH: u32 = (400 + 2 * D * D) as u32;

    pub(super) const EMPTY: Self = Self {
        mean: [T::ZERO; D],
        scatter: Array::ZEROS,
        quadratic_fit: QuadraticFit::EMPTY,
        steps: 0,
        jumps: 0,
        jumps_accepted: 0,
        walks: 0,
        local_accepted: 0,
        overflowed: false,
    };

    /// Welford's update.
    pub(super) fn observe(&mut self, mut z: [T; D]) {
        self.steps = self.steps.saturating_add(1);
        let share = T::ONE / T::from_u32(self.steps);
        for (z, mean) in z.iter_mut().zip(&mut self.mean) {
            *z -= *mean;
            *mean += *z * share;
        }
        for (sums, &deviation) in packed::rows_mut(self.scatter.as_mut(), D).zip(&z) {
            add_multiple(sums, deviation * (T::ONE - share), &z);
        }
    }

    /// A rough effective sample size, from the counts of accepted moves.
    fn effective_draws(&self) -> T {
        let local = T::from_u32(self.local_accepted) / T::from_u32(D as u32);
        T::of(0.75) * self.jump_rate() * T::from_u32(self.jumps_accepted) + T::HALF * local
    }

    /// Whether the window is worth enough draws to be the last.
    pub(super) fn is_enough(&self) -> bool {
        self.effective_draws() >= T::from_u32(Self::ENOUGH)
    }

    /// Whether most jumps succeed, and so many have that more would add little.
    pub(super) fn is_ample(&self) -> bool {
        self.effective_draws() >= T::from_u32(2 * Self::ENOUGH) && self.jump_rate() > T::HALF
    }

    /// The acceptance rate of jumps.
    pub(super) fn jump_rate(&self) -> T {
        (T::from_u32(self.jumps_accepted) + T::ONE) / (T::from_u32(self.jumps) + T::TWO)
    }

    /// The Cholesky factor of the window's covariance.
    ///
    /// `widths` are the spreads along each axis with the others held still. They stand in for a few
    /// draws, which keeps the covariance positive definite even if no move was accepted.
    pub(super) fn factor(&self, widths: &[T; D], climbing: bool) -> Triangle<T, D> {
        let steps = T::from_u32(self.steps);
        let relative = |row, column| {
            entry(self.scatter.as_ref(), row, column) / at(widths, row) / at(widths, column) / steps
        };
        let stand_ins = T::ONE + T::HALF * T::from_u32(D as u32);
        let trust = self.effective_draws() / (self.effective_draws() + stand_ins);
        let stretch = (0..D).fold(T::ZERO, |most, axis| most.greater(relative(axis, axis)));
        let most = T::of(MOST_STRETCH_WHILE_CLIMBING);
        let weight = if climbing && stretch > most { trust * most / stretch } else { trust };

        let mut inner = triangle::<T, D>(|row, column| {
            weight * relative(row, column) + if row == column { T::ONE - trust } else { T::ZERO }
        });
        if packed::cholesky(inner.as_mut(), D).is_err() {
            return diagonal_matrix(widths);
        }
        triangle::<T, D>(|row, column| at(widths, row) * entry(inner.as_ref(), row, column))
    }
}

/// How far a fit's mean and factor are from the last fit's, for each parameter. For small changes
/// it is the variance of the log ratio of the two normal densities.
pub(super) fn change<T: Real, const D: usize>((mean, factor): &([T; D], Triangle<T, D>)) -> T
where
    Size<D>: Supported,
{
    let mut change = packed::dot(mean, mean);
    for row in packed::rows(factor.as_ref(), D) {
        if let Some((&scale, shear)) = row.split_last() {
            change += T::HALF * (scale - T::ONE / scale).squared() + packed::dot(shear, shear);
        }
    }
    change / T::from_u32(D as u32)
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn it_keeps_the_mean_and_the_scatter() {
        let mut window = Window::<f64, 2>::EMPTY;
        for z in [[1.0, 2.0], [3.0, 0.0], [2.0, 1.0], [6.0, 9.0]] {
            window.observe(z);
        }
        assert_eq!((window.mean, window.scatter), ([3.0, 3.0], [14.0, 22.0, 50.0]));
    }

    #[test]
    fn with_no_move_accepted_the_factor_is_the_widths() {
        let mut window = Window::<f64, 2>::EMPTY;
        window.observe([1.0, 1.0]);
        assert_eq!(window.factor(&[2.0, 0.5], false), [2.0, 0.0, 0.5]);
    }

    #[test]
    fn halving_a_scale_is_as_large_a_change_as_doubling_it() {
        let of = |scale| change::<f64, 1>(&([0.0], [scale]));
        assert_eq!([of(1.0), of(2.0), of(0.5)], [0.0, 1.125, 1.125]);
    }
}
