//! The objective function: the user's log density, with a limit on the calls to it.

use super::whitening::{Whitening, in_range};
use crate::triangle::diagonal_matrix;
use crate::{Real, Size, Supported};

/// A point, and the log density there.
#[derive(Clone, Copy)]
pub(super) struct Evaluation<T, const D: usize> {
    pub(super) point: [T; D],
    pub(super) value: T,
}

/// The budget has run out.
pub(super) struct BudgetExhausted;

/// Counts the calls to a log density, and remembers the highest point.
pub(super) struct Objective<T, F, const D: usize> {
    pub(super) ln_density: F,
    pub(super) calls_left: u32,
    pub(super) best: Evaluation<T, D>,
}

impl<T: Real, F: FnMut(&[T; D]) -> T, const D: usize> Objective<T, F, D>
where
    Size<D>: Supported,
{
    /// The log density at `point`, with -∞ for anything that is not finite.
    #[inline(never)]
    pub(super) fn evaluate(&mut self, point: [T; D]) -> Result<Evaluation<T, D>, BudgetExhausted> {
        self.calls_left = self.calls_left.checked_sub(1).ok_or(BudgetExhausted)?;
        let value = in_range(&point).then(|| (self.ln_density)(&point));
        let value = value.filter(|value| value.is_finite()).unwrap_or(-T::INFINITY);
        if value > self.best.value {
            self.best = Evaluation { point, value };
        }
        Ok(Evaluation { point, value })
    }

    /// For each parameter, the step from `from` that changes the log density by about `change`.
    /// Also says whether there is such a step for every one.
    pub(super) fn scales(
        &mut self,
        from: Evaluation<T, D>,
        change: T,
    ) -> Result<(Whitening<T, D>, bool), BudgetExhausted> {
        let mut whitening = Whitening::guess(&from.point);
        let mut scales: [T; D] = core::array::from_fn(|axis| whitening.entry(axis, axis));
        let mut all_found = true;
        for (axis, scale) in scales.iter_mut().enumerate() {
            let found = self.scale(from, axis, *scale, change)?;
            all_found &= found.is_some();
            *scale = found.unwrap_or(*scale);
        }
        whitening.factor = diagonal_matrix(&scales);
        Ok((whitening, all_found))
    }

    fn scale(
        &mut self,
        from: Evaluation<T, D>,
        axis: usize,
        mut step: T,
        wanted: T,
    ) -> Result<Option<T>, BudgetExhausted> {
        let (mut too_short, mut too_long) = (None, None);
        for _ in 0..48 {
            let ahead = self.evaluate(moved(from.point, axis, step))?.value;
            let behind = self.evaluate(moved(from.point, axis, -step))?.value;
            // If one side is outside the support, the other side's change is counted twice.
            let side =
                |one: T, other: T| (from.value - if one.is_finite() { one } else { other }).abs();
            let ratio = (side(ahead, behind) + side(behind, ahead)) / wanted;
            if ratio > T::of(0.25) && ratio < T::of(4.0) {
                return Ok(Some(step));
            }
            *(if ratio < T::ONE { &mut too_short } else { &mut too_long }) = Some(step);
            step = match too_short.zip(too_long) {
                Some((short, long)) => short.sqrt() * long.sqrt(),
                None => step / ratio.sqrt().greater(T::of(1.0 / 64.0)).lesser(T::of(16.0)),
            };
        }
        Ok(None)
    }
}

/// `point`, with `step` added to one coordinate.
pub(super) fn moved<T: Real, const D: usize>(mut point: [T; D], axis: usize, step: T) -> [T; D] {
    if let Some(x) = point.get_mut(axis) {
        *x += step;
    }
    point
}

#[cfg(test)]
mod tests {

    use super::*;

    impl<F: FnMut(&[f64; D]) -> f64, const D: usize> Objective<f64, F, D> {
        pub(in crate::map) fn starting_at(point: [f64; D], calls: u32, mut ln_density: F) -> Self {
            let best = Evaluation { point, value: ln_density(&point) };
            Self { ln_density, calls_left: calls, best }
        }
    }

    #[test]
    fn it_keeps_the_best_finite_value_and_stops_at_its_budget() {
        let mut objective = Objective::starting_at([1.0], 3, |&[x]| 1.0 / x);
        let values = [0.5, 0.0, 4.0, 0.1].map(|x| objective.evaluate([x]).ok().map(|at| at.value));
        assert_eq!(values, [Some(2.0), Some(f64::NEG_INFINITY), Some(0.25), None]);
        assert_eq!(objective.best.point, [0.5]);
    }

    #[test]
    fn scales_come_within_a_factor_of_two_of_each_sd_or_are_reported_missing() {
        // One sd to each side lowers a normal's log density by 1 in all. It is flat along z.
        let ln_density =
            |&[x, y, _]: &[f64; 3]| -0.5 * ((x / 1e-6).squared() + (y / 1e6).squared());
        let mut objective = Objective::starting_at([0.0; 3], 1000, ln_density);
        let (scales, all_found) = objective.scales(objective.best, 1.0).ok().unwrap();
        assert!((0.5..2.0).contains(&(scales.entry(0, 0) / 1e-6)));
        assert!((0.5..2.0).contains(&(scales.entry(1, 1) / 1e6)));
        assert!(!all_found);
    }
}
