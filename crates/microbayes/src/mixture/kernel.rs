//! The arithmetic of a mixture, on slices.

use microbayes_math::packed;
use microbayes_math::special::{LN_SQRT_TAU, ln_sum_exp, quick_ln, share_from_ln};

use super::Score;
use crate::{Error, Real, Result, check};

/// One component, wherever it is stored.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a, T> {
    pub(super) ln_peak: T,
    pub(super) mean: &'a [T],
    pub(super) whitening: &'a [T],
}

impl<T: Real> Terms<'_, T> {
    /// ln w N(x | μ, Σ). The mean comes off first, so a large offset costs no precision.
    #[inline(always)]
    fn ln_joint(self, reading: &[T], deviation: &mut [T]) -> T {
        for (place, (&x, &mean)) in deviation.iter_mut().zip(reading.iter().zip(self.mean)) {
            *place = x - mean;
        }
        let mut squared_distance = T::ZERO;
        let mut rows = self.whitening;
        // In this form the compiler unrolls the triangle, for a quarter of the instructions.
        for len in (0..deviation.len()).map(|index| index + 1) {
            let (Some(row), Some(used)) = (rows.split_off(..len), deviation.get(..len)) else {
                break;
            };
            squared_distance += packed::dot(row, used).squared();
        }
        self.ln_peak - T::HALF * squared_distance
    }

    /// ln w, from the peak and the determinant of the whitening.
    #[inline(always)]
    fn ln_weight(self) -> T {
        let size = self.mean.len();
        let diagonal = || packed::rows(self.whitening, size).filter_map(<[T]>::last);
        let is_normal = |product: &T| *product >= T::MIN_POSITIVE && *product <= T::MAX;
        let product = diagonal().try_fold(T::ONE, |all, &w| Some(all.times(w)).filter(is_normal));
        let ln_determinant =
            product.map_or_else(|| packed::ln_determinant(self.whitening, size), quick_ln);
        self.ln_peak - ln_determinant + T::from_u32(size as u32) * T::of(LN_SQRT_TAU)
    }
}

/// Each component's own ln N(x | μ, Σ), and whether the mixture's density is below `threshold`.
/// Places beyond the components hold -∞.
#[inline(always)]
pub(super) fn likelihoods<'a, T: Real, const K: usize>(
    components: impl Iterator<Item = Terms<'a, T>> + Clone,
    threshold: T,
    reading: &[T],
    deviation: &mut [T],
) -> Result<([T; K], bool)> {
    let (mut places, mut largest) = ([-T::INFINITY; K], -T::INFINITY);
    for (place, terms) in places.iter_mut().zip(components.clone()) {
        // A distance that overflowed gives a NaN, which leaves the place at -∞.
        *place = place.greater(terms.ln_joint(reading, deviation));
        largest = largest.greater(*place);
    }
    if !largest.is_finite() {
        return check::all_finite(reading, "the reading").and(Err(Error::Overflow));
    }
    let anomalous = largest < threshold && ln_sum_exp(places.into_iter()) < threshold;
    for (place, terms) in places.iter_mut().zip(components) {
        *place -= terms.ln_weight();
    }
    Ok((places, anomalous))
}

/// Scores `reading`, with one place in `responsibilities` for each component.
#[inline(always)]
pub(super) fn score<'a, T: Real, R: AsMut<[T]>>(
    components: impl Iterator<Item = Terms<'a, T>>,
    threshold: T,
    reading: &[T],
    deviation: &mut [T],
    mut responsibilities: R,
) -> Result<Score<T, R>> {
    let shares = responsibilities.as_mut();
    let (mut component, mut largest) = (0, -T::INFINITY);
    for (index, (share, terms)) in shares.iter_mut().zip(components).enumerate() {
        *share = terms.ln_joint(reading, deviation);
        if *share > largest {
            (component, largest) = (index as u8, *share);
        }
    }
    if !largest.is_finite() {
        return check::all_finite(reading, "the reading").and(Err(Error::Overflow));
    }

    // Taken against the largest term, the sum is at least 1 however far away the reading is.
    let mut total = T::ZERO;
    for share in shares.iter_mut() {
        // A distance that overflowed gives a NaN, and so no share.
        *share = if *share == largest { T::ONE } else { share_from_ln(*share - largest) };
        total += *share;
    }
    let mut ln_density = largest;
    if total > T::ONE {
        ln_density += quick_ln(total);
        let scale = T::ONE / total;
        for share in shares {
            *share *= scale;
        }
    }
    Ok(Score { ln_density, responsibilities, component, anomalous: ln_density < threshold })
}

/// Replaces the packed lower triangle of a covariance of `size` columns by a
/// [`Component`](super::Component)'s whitening, and returns its `ln_peak`.
///
/// # Errors
/// Unless the weight is in (0, 1] and the covariance is positive definite.
pub fn whiten<T: Real>(weight: T, triangle: &mut [T], size: usize) -> Result<T> {
    if !(weight > T::ZERO && weight <= T::ONE) {
        return Err(Error::OutOfRange { what: "the weight", must_be: "above 0 and at most 1" });
    }
    packed::cholesky(triangle, size)
        .map_err(|_| Error::OutOfRange { what: "the covariance", must_be: "positive definite" })?;
    let ln_normaliser = T::HALF * T::from_u32(size as u32) * (T::TWO * T::PI).ln();
    let ln_peak = weight.ln() - ln_normaliser - packed::ln_determinant(triangle, size);
    for index in 0..size {
        invert_row(triangle, index);
    }
    check::all_finite(&*triangle, "the covariance").map_err(|_| Error::Underflow)?;
    Ok(ln_peak)
}

/// Replaces row `index` of L by that of L⁻¹, whose earlier rows are already in place.
fn invert_row<T: Real>(triangle: &mut [T], index: usize) {
    let Some((inverted, rest)) = triangle.split_at_mut_checked(packed::triangle_len(index)) else {
        return;
    };
    let Some((diagonal, left)) = rest.get_mut(..=index).and_then(<[T]>::split_last_mut) else {
        return;
    };
    *diagonal = T::ONE / *diagonal;
    for column in 0..index {
        let above = (column..index).filter_map(|row| packed::row(inverted, row).get(column));
        let sum = left.iter().skip(column).zip(above).fold(T::ZERO, |sum, (&l, &w)| sum - l * w);
        if let Some(entry) = left.get_mut(column) {
            *entry = sum * *diagonal;
        }
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn whitening_is_the_inverse_of_the_cholesky_factor() {
        // The covariance is LLᵀ, with L = [2 0 0; 1 1 0; 2 -2 4], whose determinant is 8.
        let mut triangle = [4.0, 2.0, 2.0, 4.0, 0.0, 24.0];
        let ln_peak = whiten(0.5, &mut triangle, 3).unwrap();
        assert_eq!(triangle, [0.5, -0.5, 1.0, -0.5, 0.5, 0.25]);
        let expected = Real::ln(0.5 / 8.0) - 1.5 * Real::ln(core::f64::consts::TAU);
        assert!((ln_peak - expected).abs() < 1e-14);
    }

    #[test]
    fn responsibilities_follow_bayes_rule_where_the_densities_underflow() {
        // Both densities are e⁻⁵⁰⁰⁰ times their weights, of 1 and 3.
        let at = |ln_peak, mean| Terms { ln_peak, mean, whitening: &[1.0] };
        let components = [at(0.0, &[-100.0]), at(Real::ln(3.0_f64), &[100.0])];
        let score = score(components.into_iter(), -10.0, &[0.0], &mut [0.0], [0.0; 2]).unwrap();
        assert!((score.responsibilities[1] - 0.75).abs() < 1e-11);
        assert!((score.ln_density - (Real::ln(4.0) - 5000.0)).abs() < 1e-11);
        assert_eq!((score.component, score.anomalous), (1, true));
    }
}
