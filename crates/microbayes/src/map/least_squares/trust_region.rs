//! The best step of the linear model within a radius.
//!
//! It minimises |r + Jp|² + λ|Sp|², for the damping λ at which |Sp| is the radius. Each try of λ
//! rotates `D` rows into a copy of the factor, and needs no pass over the readings.

use core::array;

use microbayes_math::givens;
use microbayes_math::packed::dot;

use super::linear::{Linear, add_penalty, explained};
use crate::{Real, Size, Supported};

/// Halvings of the range of ln λ, which is 72 in `f64`. They find λ to 7%.
const BISECTIONS: u32 = 10;

pub(super) struct Step<T, const D: usize> {
    pub(super) change: [T; D],
    /// |Sp|.
    pub(super) length: T,
    /// The fall in the sum of squares, if the linear model holds.
    pub(super) foretold: T,
}

#[inline(never)]
pub(super) fn step<T: Real, const D: usize>(
    linear: &Linear<T, D>,
    scales: &[T; D],
    radius: T,
) -> Step<T, D>
where
    Size<D>: Supported,
{
    let undamped = damped(linear, scales, T::ZERO);
    if undamped.length <= radius {
        return undamped;
    }
    // |Sp| ≤ |S⁻¹Jᵀr|/λ, and no column of JS⁻¹ is longer than 1. So this λ is enough.
    let mut enough = (T::from_u32(D as u32) * linear.explained()).sqrt() / radius;
    let mut range = T::EPSILON;
    for _ in 0..BISECTIONS {
        if damped(linear, scales, enough * range).length <= radius {
            enough *= range;
        }
        range = range.sqrt();
    }
    damped(linear, scales, enough)
}

#[inline(never)]
fn damped<T: Real, const D: usize>(linear: &Linear<T, D>, scales: &[T; D], damping: T) -> Step<T, D>
where
    Size<D>: Supported,
{
    let mut factor = linear.factor;
    for (i, scale) in scales.iter().enumerate() {
        add_penalty::<T, D>(&mut factor, i, T::ZERO, damping * scale.squared());
    }
    let mut change = [T::ZERO; D];
    givens::coefficients::<T, D>(factor.as_ref(), T::ZERO, &mut change);
    change.reverse();
    let scaled: [T; D] = array::from_fn(|i| scales[i] * change[i]);
    let squared_length = dot(&scaled, &scaled);
    // The factor explains |Jp|² + λ|Sp|², and the fall is |Jp|² + 2λ|Sp|².
    let foretold = explained(factor.as_ref(), D) + damping * squared_length;
    Step { change, length: squared_length.sqrt(), foretold }
}
