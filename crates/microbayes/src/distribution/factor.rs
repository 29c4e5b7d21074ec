//! A covariance matrix as L Δ Lᵀ: Cholesky's factor without its square roots.
//!
//! A predictive factors its matrix anew after each reading. This form takes one division a row,
//! where Cholesky's takes one an entry.

use core::array;

use microbayes_math::packed::dot;

use crate::entries::{add_multiple, at, entry, set, symmetric, unrolled};
use crate::{Error, Real, Result, check};

/// L and Δ.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Factor<T, const D: usize> {
    /// The rows of L, with zeros in place of its unit diagonal.
    lower: [[T; D]; D],
    /// 1/Δ. Their product is the inverse of the determinant.
    pub(crate) precisions: [T; D],
}

impl<T: Real, const D: usize> Factor<T, D> {
    /// Factors a matrix that a user gave, which must be symmetric and positive definite.
    pub(crate) fn checked(matrix: &[[T; D]; D], what: &'static str) -> Result<Self> {
        let sds: [T; D] = array::from_fn(|i| entry(matrix, i, i).abs().sqrt());
        for (i, (entries, sd)) in matrix.iter().zip(sds).enumerate() {
            for (j, (&value, other_sd)) in entries.iter().zip(sds).enumerate() {
                let gap = check::finite(value, what)? - check::finite(entry(matrix, j, i), what)?;
                check::require(
                    !(gap.abs() > T::EPSILON.sqrt() * sd * other_sd),
                    what,
                    "symmetric",
                )?;
            }
        }
        Self::new(|i, j| entry(matrix, i, j)).map_err(|error| match error {
            Error::NotIdentified { .. } => Error::OutOfRange { what, must_be: "positive definite" },
            error => error,
        })
    }

    /// Factors the matrix that has `entry(i, j)` for j ≤ i.
    #[inline(always)]
    pub(crate) fn new(entry: impl Fn(usize, usize) -> T) -> Result<Self> {
        let mut factor = Self { lower: [[T::ZERO; D]; D], precisions: [T::ZERO; D] };
        let rounding = rounding::<T, D>();
        unrolled!(i in D => {
            // Row i of L Δ is the matrix's own row, solved by the rows above.
            let mut scaled = [T::ZERO; D];
            unrolled!(j in D => {
                if j < i {
                    let covariance = subtract_products(entry(i, j), factor.row(j), &scaled);
                    set(&mut scaled, j, covariance);
                }
            });
            let (mut row, whole) = (scaled, entry(i, i));
            for (weight, precision) in row.iter_mut().zip(&factor.precisions).take(i) {
                *weight *= *precision;
            }
            let variance = subtract_products(whole, row.get(..i).unwrap_or_default(), &scaled);
            if !(variance > rounding * whole + T::MIN_POSITIVE) {
                return Err(refusal(whole, variance > rounding * whole, i));
            }
            set(&mut factor.lower, i, row);
            set(&mut factor.precisions, i, T::ONE / variance);
        });
        Ok(factor)
    }

    /// Row i of L, left of its diagonal.
    #[inline(always)]
    fn row(&self, i: usize) -> &[T] {
        self.lower.get(i).and_then(|row| row.get(..i)).unwrap_or_default()
    }

    /// L⁻¹v: what is new in each entry once those before it are known.
    #[inline(always)]
    fn innovations(&self, mut vector: [T; D]) -> [T; D] {
        unrolled!(i in D => {
            let innovation = subtract_products(at(&vector, i), self.row(i), &vector);
            set(&mut vector, i, innovation);
        });
        vector
    }

    /// vᵀ A⁻¹ v, less the terms of the first `skipped` entries.
    #[inline(always)]
    pub(crate) fn squared_distance(&self, vector: [T; D], skipped: usize) -> T {
        let innovations = self.innovations(vector);
        let terms = (skipped..D)
            .map(|i| at(&innovations, i) * at(&self.precisions, i) * at(&innovations, i));
        terms.reduce(T::add).unwrap_or(T::ZERO)
    }

    /// A⁻¹v.
    pub(crate) fn solve(&self, vector: [T; D]) -> [T; D] {
        let innovations = self.innovations(vector);
        let mut solution: [T; D] =
            array::from_fn(|i| at(&innovations, i) * at(&self.precisions, i));
        for i in (0..D).rev() {
            let solved = at(&solution, i);
            for (earlier, &weight) in solution.iter_mut().zip(self.row(i)) {
                *earlier -= weight * solved;
            }
        }
        solution
    }

    /// √Δ.
    pub(crate) fn sds(&self) -> [T; D] {
        self.precisions.map(|precision| T::ONE / precision.sqrt())
    }

    /// Lv, which gives independent values with the spreads [`sds`](Self::sds) this covariance.
    pub(crate) fn correlate(&self, vector: &[T; D]) -> [T; D] {
        array::from_fn(|i| at(vector, i) + dot(self.row(i), vector))
    }

    /// Replaces a matrix M by L √Δ M.
    pub(crate) fn colour_rows(&self, rows: &mut [[T; D]; D]) {
        for (row, sd) in rows.iter_mut().zip(self.sds()) {
            *row = row.map(|entry| sd * entry);
        }
        let mut earlier = rows.as_mut_slice();
        while let Some(row) = earlier.split_off_last_mut() {
            for (other, &weight) in earlier.iter().zip(self.row(earlier.len())) {
                add_multiple(row, weight, other);
            }
        }
    }

    /// Column j of L, times `scale`.
    pub(crate) fn column(&self, j: usize, scale: T) -> [T; D] {
        array::from_fn(|i| if i == j { scale } else { scale * entry(&self.lower, i, j) })
    }

    /// vᵀAv, as a sum of squares.
    pub(crate) fn quadratic(&self, vector: &[T; D]) -> T {
        self.precisions.iter().enumerate().fold(T::ZERO, |sum, (j, &precision)| {
            let along = microbayes_math::packed::dot(&self.column(j, T::ONE), vector);
            sum + along / precision * along
        })
    }

    /// Entry (i, i) of the matrix.
    pub(crate) fn diagonal(&self, i: usize) -> T {
        let shares = self.row(i).iter().zip(self.precisions);
        shares.fold(T::ONE / at(&self.precisions, i), |sum, (&weight, precision)| {
            sum + weight / precision * weight
        })
    }

    /// The matrix itself, times `scale`.
    pub(crate) fn expand(&self, scale: T) -> [[T; D]; D] {
        let variances = self.precisions.map(|precision| T::ONE / precision);
        // Row i of L Δ.
        let mut scaled = [T::ZERO; D];
        symmetric(|i, j| {
            let weight = if j == i { T::ONE } else { entry(&self.lower, i, j) };
            let covariance = weight * at(&variances, j);
            set(&mut scaled, j, covariance);
            scale * (dot(self.row(j), &scaled) + covariance)
        })
    }
}

/// A pivot below this share of its diagonal entry may be nothing but rounding.
#[inline(always)]
pub(super) fn rounding<T: Real, const D: usize>() -> T {
    T::from_u32(4 * D as u32) * T::EPSILON
}

#[cold]
fn refusal<T: Real>(diagonal: T, is_distinct: bool, row: usize) -> Error {
    if !diagonal.is_finite() {
        Error::Overflow
    } else if is_distinct {
        Error::Underflow
    } else {
        Error::NotIdentified { column: row as u8 }
    }
}

/// `value` - Σ aᵢbᵢ.
#[inline(always)]
fn subtract_products<T: Real>(value: T, a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(value, |rest, (&a, &b)| rest - a * b)
}

#[cfg(test)]
mod tests {

    use super::*;

    /// L Δ Lᵀ, with L = [1 0 0; 2 1 0; -1 3 1] and Δ = (4, 1, ¼), so that all arithmetic is exact.
    const MATRIX: [[f64; 3]; 3] = [[4.0, 8.0, -4.0], [8.0, 17.0, -5.0], [-4.0, -5.0, 13.25]];

    #[test]
    fn a_matrix_is_factored_solved_and_rebuilt() {
        let factor = Factor::checked(&MATRIX, "it").unwrap();
        assert_eq!(factor.sds(), [2.0, 1.0, 0.5]);
        assert_eq!(factor.expand(1.0), MATRIX);
        assert_eq!(factor.diagonal(2), 13.25);
        // The matrix times (1, -1, 2).
        let product = [-12.0, -19.0, 27.5];
        assert_eq!(factor.solve(product), [1.0, -1.0, 2.0]);
        assert_eq!(factor.squared_distance(product, 0), 62.0);
    }

    #[test]
    fn each_kind_of_bad_matrix_is_named() {
        let refused = |matrix: [[f64; 2]; 2]| Factor::checked(&matrix, "it").err();
        let must_be = |must_be| Some(Error::OutOfRange { what: "it", must_be });
        assert_eq!(refused([[1.0, 0.5], [0.0, 1.0]]), must_be("symmetric"));
        assert_eq!(refused([[1.0, 1.0], [1.0, 1.0]]), must_be("positive definite"));
        assert_eq!(refused([[1.0, 0.0], [0.0, 1e-320]]), Some(Error::Underflow));
    }
}
