//! Division-free Gaussian elimination, for a small matrix's determinant and quadratic form.

use super::factor::rounding;
use crate::Real;
use crate::entries::{at, build, entry, set, unrolled};

/// What a density needs of a small matrix A and a vector v, each as numerator and denominator.
pub(crate) struct DivisionFree<T> {
    /// vᵀ A⁻¹ v.
    pub(crate) distance: [T; 2],
    pub(crate) determinant: [T; 2],
}

impl<T: Real> DivisionFree<T> {
    /// Variances within this factor of 1 leave room in an `f64` for their 16th power.
    pub(crate) const RANGE: f64 = 1e16;

    /// Whether the float has the range for this many rows.
    pub(crate) const fn supports(rows: usize) -> bool {
        rows <= 4 && T::BITS == 64
    }

    /// The elimination of [`Factor::new`](super::Factor::new) without its divisions, which are slow
    /// because each waits for the one before. The remaining rows are multiplied by the pivot
    /// instead, which doubles their exponents. So it is `None` for larger sizes, for variances
    /// beyond [`RANGE`](Self::RANGE), and wherever the factor would be refused.
    #[inline(always)]
    pub(crate) fn new<const D: usize>(
        matrix: impl Fn(usize, usize) -> T,
        mut vector: [T; D],
    ) -> Option<Self> {
        if !Self::supports(D) {
            return None;
        }
        let mut rest = [[T::ZERO; D]; D];
        unrolled!(i in D => {
            set(&mut rest, i, build(|j| if j <= i { matrix(i, j) } else { T::ZERO }));
        });
        let diagonal: [T; D] = build(|i| entry(&rest, i, i));
        // What remains has been multiplied by `scale`, the product of the pivots so far.
        let (mut distance, mut scale, mut excess) = (T::ZERO, T::ONE, T::ONE);
        let (mut last, mut margin) = (T::ONE, T::ONE);
        unrolled!(k in D => {
            let column: [T; D] = build(|i| entry(&rest, i, k));
            let (pivot, innovation) = (at(&column, k), at(&vector, k));
            let least = rounding::<T, D>() * at(&diagonal, k) + T::of(1.0 / Self::RANGE);
            margin = margin.lesser(pivot - least * scale);
            let reduced = |value: T, i: usize, by: T| value * pivot - at(&column, i) * by;
            unrolled!(i in D => {
                let row = build(|j| reduced(entry(&rest, i, j), i, at(&column, j)));
                set(&mut rest, i, row);
            });
            vector = build(|i| reduced(at(&vector, i), i, innovation));
            let square = innovation.squared();
            distance = if k == 0 { square } else { distance * pivot + square };
            if k + 1 < D {
                excess *= scale;
            }
            (scale, last) = (scale * pivot, pivot);
        });
        let (trace, reach) = (diagonal.into_iter().reduce(T::add)?, T::of(Self::RANGE));
        (margin > T::ZERO && trace < reach && distance < reach * scale)
            .then_some(Self { distance: [distance, scale], determinant: [last, excess] })
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn the_quotients_are_the_quadratic_form_and_the_determinant() {
        // Its determinant is 4, and it maps (1, 1, 1) to (1, 0, 1).
        let matrix = [[2.0, -1.0, 0.0], [-1.0, 2.0, -1.0], [0.0, -1.0, 2.0]];
        let found = DivisionFree::new(|i, j| matrix[i][j], [1.0, 0.0, 1.0]).unwrap();
        let quotient = |[above, below]: [f64; 2]| above / below;
        assert_eq!([found.distance, found.determinant].map(quotient), [2.0, 4.0]);
    }

    #[test]
    fn it_declines_a_singular_matrix_a_huge_one_and_f32() {
        assert!(DivisionFree::new(|_, _| 1.0_f64, [1.0; 2]).is_none());
        assert!(DivisionFree::new(|_, _| 1e20_f64, [1.0]).is_none());
        assert!(DivisionFree::new(|_, _| 1.0_f32, [1.0]).is_none());
    }
}
