//! The simplex search of Nelder and Mead (1965), with the coefficients of Gao and Han (2012).

use core::{array, mem};

use super::objective::{BudgetExhausted, Evaluation, Objective, moved};
use super::whitening::Whitening;
use crate::{Real, Size, Supported};

/// Climbs from the best point so far, for a number of moves that leaves budget for other methods.
/// Says whether the log densities at the corners came within `tolerance` of each other.
pub(super) fn nelder_mead<T: Real, F: FnMut(&[T; D]) -> T, const D: usize>(
    objective: &mut Objective<T, F, D>,
    scales: &Whitening<T, D>,
    tolerance: T,
) -> Result<bool, BudgetExhausted>
where
    Size<D>: Supported,
{
    // The simplex is `worst` and the `D` others.
    let mut worst = objective.best;
    let mut others = [worst; D];
    for (axis, corner) in others.iter_mut().enumerate() {
        *corner = objective.evaluate(moved(worst.point, axis, scales.entry(axis, axis)))?;
    }
    let inverse_size = T::ONE / T::from_u32(D.max(2) as u32);
    let (expansion, contraction) =
        (T::ONE + T::TWO * inverse_size, T::of(0.75) - T::HALF * inverse_size);

    for _ in 0..100 * (D + 1) {
        let lowest =
            others.iter_mut().reduce(|low, next| if next.value < low.value { next } else { low });
        if let Some(corner) = lowest.filter(|corner| corner.value < worst.value) {
            mem::swap(corner, &mut worst);
        }
        let best = *others.iter().fold(&worst, higher);
        if best.value - worst.value <= tolerance {
            return Ok(true);
        }
        let next_worst = others.iter().fold(best.value, |low, other| low.lesser(other.value));
        let centre = centroid(&others, &best.point);
        let mut beyond = |by: T| objective.evaluate(between(&centre, &worst.point, -by));

        let reflected = beyond(T::ONE)?;
        if reflected.value > best.value {
            worst = *higher(&reflected, &beyond(expansion)?);
        } else if reflected.value > next_worst {
            worst = reflected;
        } else {
            let outside = reflected.value > worst.value;
            let contracted = beyond(if outside { contraction } else { -contraction })?;
            if contracted.value > worst.value.greater(reflected.value) {
                worst = contracted;
            } else {
                for corner in others.iter_mut().chain([&mut worst]) {
                    *corner = objective.evaluate(between(
                        &best.point,
                        &corner.point,
                        T::ONE - inverse_size,
                    ))?;
                }
            }
        }
    }
    Ok(false)
}

fn higher<'a, T: Real, const D: usize>(
    one: &'a Evaluation<T, D>,
    other: &'a Evaluation<T, D>,
) -> &'a Evaluation<T, D> {
    if other.value > one.value { other } else { one }
}

/// The point this `share` of the way from `from` to `to`.
fn between<T: Real, const D: usize>(from: &[T; D], to: &[T; D], share: T) -> [T; D] {
    array::from_fn(|i| from[i] + share * (to[i] - from[i]))
}

/// The mean of the corners, summed about a nearby `origin` so that an offset costs no digits.
fn centroid<T: Real, const D: usize>(corners: &[Evaluation<T, D>; D], origin: &[T; D]) -> [T; D] {
    let mut sums = [T::ZERO; D];
    for corner in corners {
        for ((sum, &x), &origin) in sums.iter_mut().zip(&corner.point).zip(origin) {
            *sum += x - origin;
        }
    }
    array::from_fn(|i| origin[i] + sums[i] / T::from_u32(D as u32))
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn it_follows_rosenbrocks_valley_to_the_peak() {
        let rosenbrock = |&[x, y]: &[f64; 2]| -(1.0 - x).squared() - 100.0 * (y - x * x).squared();
        let mut objective = Objective::starting_at([-1.2, 1.0], 1000, rosenbrock);
        let converged = nelder_mead(&mut objective, &Whitening::guess(&[-1.2, 1.0]), 1e-12);
        assert_eq!(converged.ok(), Some(true));
        // A value within 1e-10 of the peak's puts x within 1e-5, and y within twice that.
        assert!(objective.best.value > -1e-10);
        assert!(objective.best.point.iter().all(|x| (x - 1.0).abs() < 3e-5));
    }
}
