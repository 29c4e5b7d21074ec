//! A covariance matrix as L Δ Lᵀ: Cholesky's factor without its square roots.
//!
//! A predictive factors its matrix anew after each reading. This form takes one division a row,
//! where Cholesky's takes one an entry.

use core::array;

use microbayes_math::packed::{Array, Triangle, dot, row, triangle_len};

use super::check;
use super::entries::{at, entry, outer_products, set};
use crate::{Error, Real, Result, Size, Supported};

/// The unit lower triangle L, packed, with the precisions 1/Δ in place of its ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Factor<T: Real, const D: usize>(Triangle<T, D>)
where
    Size<D>: Supported;

impl<T: Real, const D: usize> Factor<T, D>
where
    Size<D>: Supported,
{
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
        let mut lower = Triangle::<T, D>::ZEROS;
        let rounding = T::from_u32(4 * D as u32) * T::EPSILON;
        for i in 0..D {
            let Some((above, rest)) = lower.as_mut().split_at_mut_checked(triangle_len(i)) else {
                break;
            };
            // Row i of L Δ, found left to right.
            let mut scaled = [T::ZERO; D];
            let whole = entry(i, i);
            let mut variance = whole;
            for (j, place) in rest.iter_mut().enumerate().take(i) {
                let Some((&precision, left)) = row(above, j).split_last() else { break };
                let covariance = less(entry(i, j), left, &scaled);
                set(&mut scaled, j, covariance);
                *place = covariance * precision;
                variance -= covariance * *place;
            }
            if !(variance > rounding * whole + T::MIN_POSITIVE) {
                return Err(refusal(whole, variance > rounding * whole, i));
            }
            set(rest, i, T::ONE / variance);
        }
        Ok(Self(lower))
    }

    /// Row i of L without its one, and 1/Δᵢ.
    #[inline(always)]
    fn row(&self, i: usize) -> (&[T], T) {
        row(self.0.as_ref(), i).split_last().map_or((&[], T::ONE), |(&last, left)| (left, last))
    }

    /// 1/Δ. Their product is the inverse of the determinant.
    #[inline(always)]
    pub(crate) fn precisions(&self) -> [T; D] {
        array::from_fn(|i| self.row(i).1)
    }

    /// L⁻¹v: what is new in each entry once those before it are known.
    #[inline(always)]
    fn innovations(&self, mut vector: [T; D]) -> [T; D] {
        for i in 0..D {
            let innovation = less(at(&vector, i), self.row(i).0, &vector);
            set(&mut vector, i, innovation);
        }
        vector
    }

    /// vᵀ A⁻¹ v, less the terms of the first `skipped` entries.
    #[inline(always)]
    pub(crate) fn squared_distance(&self, vector: [T; D], skipped: usize) -> T {
        let terms = self.innovations(vector).into_iter().zip(self.precisions()).skip(skipped);
        terms.map(|(new, precision)| new * precision * new).reduce(T::add).unwrap_or(T::ZERO)
    }

    /// A⁻¹v.
    pub(crate) fn solve(&self, vector: [T; D]) -> [T; D] {
        let innovations = self.innovations(vector);
        let mut solution: [T; D] = array::from_fn(|i| at(&innovations, i) * self.row(i).1);
        for i in (0..D).rev() {
            let solved = at(&solution, i);
            for (earlier, &weight) in solution.iter_mut().zip(self.row(i).0) {
                *earlier -= weight * solved;
            }
        }
        solution
    }

    /// L √Δ v, which turns independent standard normals into a draw with this covariance.
    pub(crate) fn colour(&self, vector: [T; D]) -> [T; D] {
        let scaled: [T; D] = array::from_fn(|i| at(&vector, i) / self.row(i).1.sqrt());
        array::from_fn(|i| at(&scaled, i) + dot(self.row(i).0, &scaled))
    }

    /// The columns of L √Δ.
    pub(crate) fn root(&self) -> [[T; D]; D] {
        array::from_fn(|j| self.colour(array::from_fn(|i| if i == j { T::ONE } else { T::ZERO })))
    }

    /// Entry (i, i) of the matrix.
    pub(crate) fn diagonal(&self, i: usize) -> T {
        let (left, precision) = self.row(i);
        let shares = left.iter().zip(self.precisions());
        shares
            .fold(T::ONE / precision, |sum, (&weight, precision)| sum + weight / precision * weight)
    }

    /// The matrix itself, times `scale`.
    pub(crate) fn expand(&self, scale: T) -> [[T; D]; D] {
        outer_products(&self.root()).map(|entries| entries.map(|entry| entry * scale))
    }
}

#[cfg(feature = "defmt")]
impl<T: Real + defmt::Format, const D: usize> defmt::Format for Factor<T, D>
where
    Size<D>: Supported,
{
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Factor({=[?]})", self.0.as_ref());
    }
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
fn less<T: Real>(value: T, a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(value, |rest, (&a, &b)| rest - a * b)
}
