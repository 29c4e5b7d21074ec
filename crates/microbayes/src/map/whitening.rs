//! Whitening: the affine change of coordinates that gives a posterior zero mean and unit
//! covariance.

use core::array;

use microbayes_math::packed::{self, Array, Size, Supported, Triangle};
use nalgebra::SMatrix;

use crate::Real;
use crate::entries::{add_multiple, matrix, symmetric, unrolled};
use crate::triangle::{diagonal_matrix, entry, solve};

/// x = centre + Lz, where z has no correlations and unit spread, and LLᵀ is the covariance.
///
/// The covariance itself is never formed, as `f32` cannot factor it when correlations near 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Whitening<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    pub(crate) centre: [T; D],
    pub(crate) factor: Triangle<T, D>,
}

impl<T: Real, const D: usize> Whitening<T, D>
where
    Size<D>: Supported,
{
    /// A first guess from a start alone, in the start's own units where it has any.
    pub(crate) fn guess(start: &[T; D]) -> Self {
        let scale = |x: T| (x.abs() * T::of(0.125)).greater(T::MIN_POSITIVE);
        let scales = start.map(|x| if x == T::ZERO { T::ONE } else { scale(x) });
        Self { centre: *start, factor: diagonal_matrix(&scales) }
    }

    /// origin + Lz.
    #[inline(always)]
    pub(crate) fn offset(&self, origin: &[T; D], z: &[T; D]) -> [T; D] {
        let mut point = *origin;
        unrolled!(row in D => {
            if let Some(x) = point.get_mut(row) {
                *x += packed::dot(packed::row(self.factor.as_ref(), row), z);
            }
        });
        point
    }

    /// The point whose whitened coordinates are `z`.
    pub(crate) fn point(&self, z: &[T; D]) -> [T; D] {
        self.offset(&self.centre, z)
    }

    /// The whitened coordinates of `point`.
    #[inline]
    pub(crate) fn whiten(&self, point: &[T; D]) -> [T; D] {
        let mut z = array::from_fn(|i| point[i] - self.centre[i]);
        solve(&self.factor, &mut z);
        z
    }

    /// Entry (`row`, `column`) of L.
    #[inline(always)]
    pub(crate) fn entry(&self, row: usize, column: usize) -> T {
        entry(self.factor.as_ref(), row, column)
    }

    /// Takes in a factor that was found in whitened coordinates: L becomes L · `inner`. Returns
    /// false, and changes nothing, if the product is singular or out of range.
    pub(crate) fn refine(&mut self, inner: &Triangle<T, D>) -> bool {
        let mut product = Triangle::<T, D>::ZEROS;
        let rows = packed::rows_mut(product.as_mut(), D).zip(packed::rows(self.factor.as_ref(), D));
        for (sums, weights) in rows {
            for (&weight, inner) in weights.iter().zip(packed::rows(inner.as_ref(), D)) {
                add_multiple(sums, weight, inner);
            }
        }
        let usable = in_range(product.as_ref())
            && (0..D).all(|i| entry(product.as_ref(), i, i) >= T::MIN_POSITIVE);
        if usable {
            self.factor = product;
        }
        usable
    }

    /// Whether every parameter's spread, given those before it, spans a few floats.
    pub(crate) fn is_resolved(&self) -> bool {
        let rounding = |x: T| T::TWO * T::EPSILON * x.abs();
        self.centre.iter().enumerate().all(|(i, &x)| self.entry(i, i) > rounding(x))
    }

    /// LLᵀ.
    pub(crate) fn covariance(&self) -> SMatrix<T, D, D> {
        let row = |index| packed::row(self.factor.as_ref(), index);
        matrix(symmetric(|i, j| packed::dot(row(i), row(j))))
    }
}

/// Whether all values are finite, with room for the longest step that a sampler can take.
pub(crate) fn in_range<T: Real>(values: &[T]) -> bool {
    values.iter().all(|x| x.abs() <= T::MAX * T::of(1e-12))
}

#[cfg(test)]
mod tests {

    use super::*;

    /// L = [2 0; 1 3], so LLᵀ = [4 2; 2 10].
    const SHEARED: Whitening<f64, 2> = Whitening { centre: [10.0, 20.0], factor: [2.0, 1.0, 3.0] };

    #[test]
    fn whitening_undoes_the_affine_map() {
        assert_eq!(SHEARED.point(&[1.0, -1.0]), [12.0, 18.0]);
        assert_eq!(SHEARED.whiten(&[12.0, 18.0]), [1.0, -1.0]);
        assert_eq!(SHEARED.covariance(), SMatrix::from([[4.0, 2.0], [2.0, 10.0]]));
    }

    #[test]
    fn refining_multiplies_the_factors_and_refuses_a_singular_product() {
        let mut whitening = SHEARED;
        assert!(!whitening.refine(&[1.0, 5.0, 0.0]));
        assert_eq!(whitening, SHEARED);
        assert!(whitening.refine(&[0.5, 4.0, 2.0]));
        assert_eq!(whitening.factor, [1.0, 12.5, 6.0]);
    }

    #[test]
    fn a_spread_below_the_spacing_of_floats_is_not_resolved() {
        let with_sd = |sd| Whitening::<f32, 1> { centre: [1e6], factor: [sd] };
        assert!(with_sd(1.0).is_resolved() && !with_sd(0.0625).is_resolved());
    }
}
