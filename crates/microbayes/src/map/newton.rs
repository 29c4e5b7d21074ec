//! Newton's method with finite differences, which finds the last digits of a peak, and its Hessian.
//!
//! A search that only compares values cannot locate a peak to better than the square root of their
//! rounding error. Differences over a fair fraction of a posterior sd can. Each iteration takes
//! them in the whitened coordinates of the one before, so neither units nor correlations cost
//! digits.
//!
//! Where the peak lies in a narrow valley that bends, even a short straight step climbs its wall, and
//! the fourth derivative swamps the second. Every difference is then extrapolated from three steps,
//! which are halved until they agree.

use microbayes_math::packed::{self, Array, Size, Supported, Triangle};

use super::objective::{BudgetExhausted, Evaluation, Objective, moved};
use super::whitening::Whitening;
use crate::Real;
use crate::entries::at;
use crate::triangle::{diagonal_matrix, divide, entry, inverse_factor, triangle};

const MAX_ITERATIONS: u32 = 20;
/// A peak is smooth if a longer step changes no curvature by this share.
const MOST_CHANGE: f64 = 0.3;

/// The slope and curvature of a log density at a point, in whitened coordinates.
struct Differences<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    gradient: [T; D],
    /// Minus the Hessian.
    curvature: Triangle<T, D>,
    /// Whether the curvature is the same over a longer step. At a kink it is less.
    smooth: bool,
    /// Whether it is not, and is greater, as in a valley that bends.
    steepens: bool,
}

/// The smooth peak near the best point so far, as its whitening and its log density, if there is
/// one. Only if that point `is_at_peak`, as far as a simplex can tell, is a bend worth its calls.
pub(super) fn maximize<T: Real, F: FnMut(&[T; D]) -> T, const D: usize>(
    objective: &mut Objective<T, F, D>,
    is_at_peak: bool,
) -> Result<Option<(Whitening<T, D>, T)>, BudgetExhausted>
where
    Size<D>: Supported,
{
    let mut here = objective.best;
    let (mut whitening, all_found) = objective.scales(here, T::ONE)?;
    // The longest step that the valley allows, once it is known to bend.
    let mut longest: Option<T> = None;
    for _ in 0..if all_found { MAX_ITERATIONS } else { 0 } {
        let (shortest, usual) = difference_steps(&whitening, here.value);
        let step = longest.map_or(usual, |longest| usual.lesser(longest.greater(shortest)));
        let local = differences(objective, &whitening, here.value, step, longest.is_some())?;
        if local.steepens && is_at_peak {
            longest = Some(T::HALF * step);
        }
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

/// Two steps, in sds: the shortest that keeps differences clear of rounding in the density and the
/// point, and the one at which that rounding balances an ordinary fourth derivative.
fn difference_steps<T: Real, const D: usize>(whitening: &Whitening<T, D>, value: T) -> (T, T)
where
    Size<D>: Supported,
{
    let of_value = (T::EPSILON * (value.abs() + T::ONE)).sqrt();
    let offset = |i| at(&whitening.centre, i).abs() / whitening.entry(i, i);
    let largest_offset = (0..D).fold(T::ZERO, |most, i| most.greater(offset(i)));
    let shortest = T::of(4.0) * of_value.greater((T::EPSILON * largest_offset).sqrt());
    (shortest, (T::of(8.0) * of_value.sqrt()).greater(T::of(4.0) * shortest).lesser(T::ONE))
}

/// Central differences about the whitening's centre: 2D(D + 1) calls, or about three times that if it `bends`.
fn differences<T: Real, F: FnMut(&[T; D]) -> T, const D: usize>(
    objective: &mut Objective<T, F, D>,
    whitening: &Whitening<T, D>,
    value: T,
    step: T,
    bends: bool,
) -> Result<Differences<T, D>, BudgetExhausted>
where
    Size<D>: Supported,
{
    // The slopes and the curvatures along z, over each of the first `count` multiples of the step.
    let mut across = |z: [T; D], count: u32| {
        let (mut slopes, mut seconds) = ([T::ZERO; 3], [T::ZERO; 3]);
        for (multiple, (slope, second)) in (1..=count).zip(slopes.iter_mut().zip(&mut seconds)) {
            let length = T::from_u32(multiple) * step;
            let mut rise = |by: T| {
                let there = objective.evaluate(whitening.point(&z.map(|z| by * z)));
                there.map(|there: Evaluation<T, D>| there.value - value)
            };
            let (ahead, behind) = (rise(length)?, rise(-length)?);
            *slope = T::HALF * (ahead - behind) / length;
            *second = -(ahead + behind) / length.squared();
        }
        Ok((slopes, seconds))
    };
    let (along_axes, between_axes) = if bends { (3, 3) } else { (2, 1) };
    let (gradient, curvature) = ([T::ZERO; D], Array::ZEROS);
    let mut local = Differences { gradient, curvature, smooth: true, steepens: false };
    for (row, gradient) in local.gradient.iter_mut().enumerate() {
        let z = moved([T::ZERO; D], row, T::ONE);
        let (slopes, seconds @ [one, two, three]) = across(z, along_axes)?;
        *gradient = extrapolated(&slopes, along_axes);
        // Two estimates that must agree: from single steps, or from pairs with no fourth derivative.
        let pairs = (extrapolated(&seconds, 2), two - T::of(0.8) * (three - two));
        let (near, far) = if bends { pairs } else { (one, two) };
        let smooth = (far - near).abs() < T::of(MOST_CHANGE) * near;
        local.smooth &= smooth;
        local.steepens |= !smooth && one > T::ZERO && two > one;
        let best = extrapolated(&seconds, along_axes);

        let places = packed::row_mut(AsMut::<[T]>::as_mut(&mut local.curvature), row);
        for (column, place) in places.iter_mut().enumerate() {
            let mut diagonal = |sign| {
                let both = across(moved(z, column, sign), between_axes);
                both.map(|(_, seconds)| extrapolated(&seconds, between_axes))
            };
            *place = if column < row {
                T::of(0.25) * (diagonal(T::ONE)? - diagonal(-T::ONE)?)
            } else if smooth || (bends && best > T::ZERO) {
                best
            } else {
                one
            };
        }
    }
    Ok(local)
}

/// Richardson's extrapolation to a step of zero, from central differences over the first `count`
/// multiples of a step. Each after the first cancels another even power of it.
fn extrapolated<T: Real>(&[one, two, three]: &[T; 3], count: u32) -> T {
    match count {
        1 => one,
        2 => one - (two - one) / T::of(3.0),
        _ => one - T::of(0.6) * (two - one) + T::of(0.1) * (three - one),
    }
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
        let local = differences(&mut objective, &Whitening::guess(&[0.0; 2]), 0.0, 0.25, false)
            .ok()
            .unwrap();
        assert_eq!((local.gradient, local.curvature), ([3.0, -1.0], [2.0, 0.5, 4.0]));
        assert!(local.smooth);
    }

    #[test]
    fn a_kink_is_not_smooth() {
        let mut objective = Objective::starting_at([0.0], 4, |&[x]| -x.abs());
        let local =
            differences(&mut objective, &Whitening::guess(&[0.0]), 0.0, 0.25, false).ok().unwrap();
        assert!(!local.smooth);
    }

    #[test]
    fn only_an_indefinite_curvature_is_damped() {
        assert_eq!(positive_factor::<f64, 2>(&[4.0, 2.0, 10.0]), Some(([2.0, 1.0, 3.0], false)));
        assert!(matches!(positive_factor::<f64, 2>(&[1.0, 2.0, 1.0]), Some((_, true))));
        assert_eq!(positive_factor::<f64, 1>(&[f64::NAN]), None);
    }
}
