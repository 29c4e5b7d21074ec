//! Newton's method with finite differences, which finds the last digits of a peak, and its Hessian.
//!
//! A search that only compares values cannot locate a peak to better than the square root of their
//! rounding error. Differences over a fair fraction of a posterior sd can. Each iteration takes
//! them in the whitened coordinates of the one before, so neither units nor correlations cost
//! digits.

use microbayes_math::packed::{self, Array, Size, Supported, Triangle};

use super::objective::{BudgetExhausted, Evaluation, Objective, moved};
use super::whitening::Whitening;
use crate::Real;
use crate::entries::at;
use crate::triangle::{diagonal_matrix, divide, entry, inverse_factor, triangle};

const MAX_ITERATIONS: u32 = 20;

/// The slope and curvature of a log density at a point, in whitened coordinates.
struct Differences<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    gradient: [T; D],
    /// Minus the Hessian.
    curvature: Triangle<T, D>,
    /// Whether the curvature is the same over twice the step. At a kink it is not.
    smooth: bool,
}

/// The smooth peak near the best point so far, as its whitening and its log density, if there is
/// one.
pub(super) fn maximize<T: Real, F: FnMut(&[T; D]) -> T, const D: usize>(
    objective: &mut Objective<T, F, D>,
) -> Result<Option<(Whitening<T, D>, T)>, BudgetExhausted>
where
    Size<D>: Supported,
{
    let mut here = objective.best;
    let (mut whitening, all_found) = objective.scales(here, T::ONE)?;
    for _ in 0..if all_found { MAX_ITERATIONS } else { 0 } {
        let step = difference_step(&whitening, here.value);
        let local = differences(objective, &whitening, here.value, step)?;
        let Some((precision, damped)) = positive_factor::<T, D>(&local.curvature) else {
            whitening.refine(&diagonal_matrix(&[T::of(0.125); D]));
            continue;
        };
        let mut newton = divide(&precision, local.gradient);
        let near = packed::dot(&newton, &newton).sqrt() < step / T::of(16.0);

        // So near the peak, rounding can make the better point look lower.
        let slack = if near { step.squared() / T::of(4.0) } else { T::ZERO };
        for _ in 0..8 {
            let there = objective.evaluate(whitening.point(&newton))?;
            if there.value >= here.value - slack {
                here = there;
                break;
            }
            newton = newton.map(|z| z * T::of(0.25));
        }
        whitening.centre = here.point;

        let Some(spread) = inverse_factor::<T, D>(&precision) else { break };
        if !whitening.refine(&spread) {
            break;
        }
        if near && !damped && is_near_identity::<T, D>(&spread) {
            return Ok(local.smooth.then_some((whitening, here.value)));
        }
    }
    Ok(None)
}

/// The step, in sds, that keeps differences clear of rounding in the density and the point.
fn difference_step<T: Real, const D: usize>(whitening: &Whitening<T, D>, value: T) -> T
where
    Size<D>: Supported,
{
    let for_value = T::of(8.0) * (T::EPSILON * (value.abs() + T::ONE)).sqrt().sqrt();
    let offset = |i| at(&whitening.centre, i).abs() / whitening.entry(i, i);
    let largest_offset = (0..D).fold(T::ZERO, |most, i| most.greater(offset(i)));
    for_value.greater(T::of(16.0) * (T::EPSILON * largest_offset).sqrt()).lesser(T::ONE)
}

/// Central differences about the whitening's centre: 2D(D + 1) calls.
fn differences<T: Real, F: FnMut(&[T; D]) -> T, const D: usize>(
    objective: &mut Objective<T, F, D>,
    whitening: &Whitening<T, D>,
    value: T,
    step: T,
) -> Result<Differences<T, D>, BudgetExhausted>
where
    Size<D>: Supported,
{
    // The slope along z, and the curvature, both times their powers of |z|.
    let mut across = |z: [T; D]| {
        let mut rise = |z| {
            objective
                .evaluate(whitening.point(&z))
                .map(|evaluate: Evaluation<T, D>| evaluate.value - value)
        };
        let (ahead, behind) = (rise(z)?, rise(z.map(|z| -z))?);
        Ok((T::HALF * (ahead - behind) / step, -(ahead + behind) / step.squared()))
    };
    let mut local = Differences { gradient: [T::ZERO; D], curvature: Array::ZEROS, smooth: true };
    for (row, gradient) in local.gradient.iter_mut().enumerate() {
        let z = moved([T::ZERO; D], row, step);
        let (slope, second) = across(z)?;
        let (wide_slope, wide_second) = across(moved(z, row, step))?;
        // Richardson's extrapolation cancels the third and fourth derivatives.
        *gradient = (T::of(8.0) * slope - wide_slope) / T::of(6.0);
        let excess = T::of(0.25) * wide_second - second;
        let smooth = excess.abs() < T::of(0.3) * second;
        local.smooth &= smooth;

        let places = packed::row_mut(AsMut::<[T]>::as_mut(&mut local.curvature), row);
        for (column, place) in places.iter_mut().enumerate() {
            *place = if column < row {
                T::of(0.25)
                    * (across(moved(z, column, step))?.1 - across(moved(z, column, -step))?.1)
            } else if smooth {
                second - excess / T::of(3.0)
            } else {
                second
            };
        }
    }
    Ok(local)
}

/// The Cholesky factor of the curvature, and whether Levenberg's damping was needed to get one.
fn positive_factor<T: Real, const D: usize>(
    curvature: &Triangle<T, D>,
) -> Option<(Triangle<T, D>, bool)>
where
    Size<D>: Supported,
{
    let mut damping = T::ZERO;
    for _ in 0..12 {
        let mut factor = triangle::<T, D>(|row, column| {
            entry(curvature.as_ref(), row, column) + if row == column { damping } else { T::ZERO }
        });
        // A pivot this small is rounding, and its inverse would throw the next step far off.
        let sound = |factor: &[T]| (0..D).all(|i| entry(factor, i, i) > T::of(0.01));
        if packed::cholesky(factor.as_mut(), D).is_ok() && sound(factor.as_ref()) {
            return Some((factor, damping > T::ZERO));
        }
        damping = (damping * T::of(8.0)).greater(T::of(1e-3));
    }
    None
}

fn is_near_identity<T: Real, const D: usize>(matrix: &Triangle<T, D>) -> bool
where
    Size<D>: Supported,
{
    let identity = diagonal_matrix(&[T::ONE; D]);
    matrix.as_ref().iter().zip(identity.as_ref()).all(|(&a, &b)| (a - b).abs() < T::of(0.1))
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn differences_are_exact_on_a_quadratic() {
        let quadratic = |&[x, y]: &[f64; 2]| 3.0 * x - y - x * x - 0.5 * x * y - 2.0 * y * y;
        let mut objective = Objective::starting_at([0.0; 2], 12, quadratic);
        let local =
            differences(&mut objective, &Whitening::guess(&[0.0; 2]), 0.0, 0.25).ok().unwrap();
        assert_eq!((local.gradient, local.curvature), ([3.0, -1.0], [2.0, 0.5, 4.0]));
        assert!(local.smooth);
    }

    #[test]
    fn a_kink_is_not_smooth() {
        let mut objective = Objective::starting_at([0.0], 4, |&[x]| -x.abs());
        let local = differences(&mut objective, &Whitening::guess(&[0.0]), 0.0, 0.25).ok().unwrap();
        assert!(!local.smooth);
    }

    #[test]
    fn only_an_indefinite_curvature_is_damped() {
        assert_eq!(positive_factor::<f64, 2>(&[4.0, 2.0, 10.0]), Some(([2.0, 1.0, 3.0], false)));
        assert!(matches!(positive_factor::<f64, 2>(&[1.0, 2.0, 1.0]), Some((_, true))));
        assert_eq!(positive_factor::<f64, 1>(&[f64::NAN]), None);
    }
}
