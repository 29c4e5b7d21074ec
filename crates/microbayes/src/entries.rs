//! Entries of arrays, reached with no panic path. The indices are in range by construction.

use microbayes_math::packed::dot;
use nalgebra::{ArrayStorage, SMatrix, SVector};

use crate::Real;

/// `for index in 0..count`, with the first 8 turns written out. Each row of a triangle has its own
/// length, so the compiler would leave the rows as loops, which doubles the cost of small sizes.
macro_rules! unrolled {
    ($index:ident in $count:expr => $body:block) => {
        unrolled!($index in $count => $body 0 1 2 3 4 5 6 7);
        for $index in 8..$count $body
    };
    ($index:ident in $count:expr => $body:block $($turn:literal)+) => {
        $(let $index: usize = $turn;
        if $index < $count $body)+
    };
}

pub(crate) use unrolled;

/// `values[index]`.
#[inline(always)]
pub(crate) fn at<T: Real>(values: &[T], index: usize) -> T {
    values.get(index).copied().unwrap_or(T::ZERO)
}

/// `values[index] = value`.
#[inline(always)]
pub(crate) fn set<T>(values: &mut [T], index: usize, value: T) {
    if let Some(place) = values.get_mut(index) {
        *place = value;
    }
}

/// `values[..count]`, or all of them if they are fewer.
#[inline(always)]
pub(crate) fn first<T>(values: &[T], count: usize) -> &[T] {
    values.get(..count).unwrap_or(values)
}

/// [`first`], to change.
#[inline(always)]
pub(crate) fn first_mut<T>(values: &mut [T], count: usize) -> &mut [T] {
    let count = count.min(values.len());
    values.get_mut(..count).unwrap_or_default()
}

/// `matrix[i][j]`.
#[inline(always)]
pub(crate) fn entry<T: Real, const D: usize>(matrix: &[[T; D]; D], i: usize, j: usize) -> T {
    matrix.get(i).map_or(T::ZERO, |entries| at(entries, j))
}

/// `core::array::from_fn`, but always inlined, which the kernels need to stay in registers.
#[inline(always)]
pub(crate) fn build<T: Real, const D: usize>(entry: impl Fn(usize) -> T) -> [T; D] {
    let mut values = [T::ZERO; D];
    for (index, value) in values.iter_mut().enumerate() {
        *value = entry(index);
    }
    values
}

/// Adds `weight` × `other` to `sums`, as far as both reach.
#[inline(always)]
pub(crate) fn add_multiple<T: Real>(sums: &mut [T], weight: T, other: &[T]) {
    for (sum, &other) in sums.iter_mut().zip(other) {
        *sum = sum.plus_product(weight, other);
    }
}

/// AAᵀ, from the rows of A.
pub(crate) fn gram<T: Real, const D: usize>(rows: &[[T; D]; D]) -> [[T; D]; D] {
    let row = |index| rows.get(index).map_or(&[][..], |row: &[T; D]| row);
    symmetric(|i, j| dot(row(i), row(j)))
}

/// The symmetric matrix that has `entry(i, j)` for j ≤ i. Each is asked for once, row by row.
#[inline]
pub(crate) fn symmetric<T: Real, const D: usize>(
    mut entry: impl FnMut(usize, usize) -> T,
) -> [[T; D]; D] {
    let mut rows = [[T::ZERO; D]; D];
    for i in 0..D {
        for j in (0..D).take(i + 1) {
            let value = entry(i, j);
            set(rows.as_flattened_mut(), i * D + j, value);
            set(rows.as_flattened_mut(), j * D + i, value);
        }
    }
    rows
}

pub(crate) fn vector<T, const D: usize>(entries: [T; D]) -> SVector<T, D> {
    SVector::from_array_storage(ArrayStorage([entries]))
}

/// nalgebra stores columns, which for a symmetric matrix are also its rows.
pub(crate) fn matrix<T, const D: usize>(symmetric: [[T; D]; D]) -> SMatrix<T, D, D> {
    SMatrix::from_array_storage(ArrayStorage(symmetric))
}
