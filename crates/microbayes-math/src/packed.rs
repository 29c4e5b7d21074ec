//! Triangular matrices stored without their zeros, and Cholesky factors on that storage.
//!
//! The functions take slices, so that one kernel serves sizes known at compile time and at run
//! time. A lower triangle is stored row by row: `l00, l10, l11, l20, l21, l22, ...`. Given slices
//! that do not match in size they stop at the shorter, and never panic.

use core::fmt::Debug;

use crate::Real;

/// The largest number of rows that a packed matrix can have.
pub const MAX_SIZE: usize = 32;

/// What a packed array can hold.
pub trait Element: Copy + Debug + PartialEq + Send + Sync + 'static {
    /// 0.
    const ZERO: Self;
}

impl Element for i64 {
    const ZERO: Self = 0;
}

/// An array whose length a [`Size`] chooses.
pub trait Array<T>: Copy + Debug + PartialEq + Send + Sync + AsRef<[T]> + AsMut<[T]> {
    /// The array of zeros.
    const ZEROS: Self;
    /// Its length.
    const LEN: usize;
}

impl<T: Element, const N: usize> Array<T> for [T; N] {
    const ZEROS: Self = [T::ZERO; N];
    const LEN: usize = N;
}

/// A number of rows, as a type. Generic code asks for `where Size<D>: Supported`.
#[derive(Clone, Copy, Debug)]
pub struct Size<const D: usize>;

/// The sizes from 1 to [`MAX_SIZE`]. Stable Rust cannot write `[T; D * (D + 1) / 2]`.
#[diagnostic::on_unimplemented(message = "microbayes supports sizes from 1 to 32, not `{Self}`")]
pub trait Supported {
    /// Storage for a triangle with its diagonal.
    type Triangle<T: Element>: Array<T>;
    /// Storage for a triangle with one more row and column.
    type Augmented<T: Element>: Array<T>;
    /// Storage for three times as many rows, and twelve.
    type Rows<T: Element>: Array<T>;
}

macro_rules! support {
    ($($size:literal)*) => {
        $(impl Supported for Size<$size> {
            type Triangle<T: Element> = [T; triangle_len($size)];
            type Augmented<T: Element> = [T; triangle_len($size + 1)];
            type Rows<T: Element> = [T; 3 * $size + 12];
        })*
    };
}

support!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);

/// Storage for a triangle of `D` rows, with its diagonal.
pub type Triangle<T, const D: usize> = <Size<D> as Supported>::Triangle<T>;

/// Storage for a triangle of `D + 1` rows, such as a [`givens`](crate::givens) factor.
pub type Augmented<T, const D: usize> = <Size<D> as Supported>::Augmented<T>;

/// The number of entries in a triangle of `size` rows, with its diagonal.
pub const fn triangle_len(size: usize) -> usize {
    size * (size + 1) / 2
}

/// Row `index` of a lower triangle, with the diagonal entry last. Empty past the last row.
#[inline(always)]
pub fn row<T>(lower: &[T], index: usize) -> &[T] {
    lower.get(triangle_len(index)..triangle_len(index + 1)).unwrap_or_default()
}

/// [`row`], to change.
#[inline(always)]
pub fn row_mut<T>(lower: &mut [T], index: usize) -> &mut [T] {
    lower.get_mut(triangle_len(index)..triangle_len(index + 1)).unwrap_or_default()
}

/// The first `size` rows of a lower triangle. This is far cheaper than calling [`row`] for each,
/// and for a small constant `size` the compiler unrolls it.
#[inline(always)]
pub fn rows<T>(mut lower: &[T], size: usize) -> impl Iterator<Item = &[T]> {
    (0..size).map_while(move |index| lower.split_off(..=index))
}

/// [`rows`], to change.
#[inline(always)]
pub fn rows_mut<T>(mut lower: &mut [T], size: usize) -> impl Iterator<Item = &mut [T]> {
    (0..size).map_while(move |index| lower.split_off_mut(..=index))
}

/// Σ aᵢbᵢ, summed in order.
#[inline(always)]
pub fn dot<T: Real>(a: &[T], b: &[T]) -> T {
    let mut pairs = a.iter().zip(b);
    let first = pairs.next().map_or(T::ZERO, |(&a, &b)| a.times(b));
    pairs.fold(first, |sum, (&a, &b)| sum.plus_product(a, b))
}

/// A matrix has no Cholesky factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotPositiveDefinite {
    /// The first row that has no spread left once the rows before it are known.
    pub row: usize,
}

/// Replaces the lower triangle of a symmetric matrix A of `size` rows by L, where LLᵀ = A.
///
/// # Errors
/// If A is not finite and positive definite. It is then partly overwritten.
#[inline]
pub fn cholesky<T: Real>(lower: &mut [T], size: usize) -> Result<(), NotPositiveDefinite> {
    for index in 0..size {
        let failure = NotPositiveDefinite { row: index };
        let (factored, rest) = lower.split_at_mut_checked(triangle_len(index)).ok_or(failure)?;
        let (diagonal, left) =
            rest.get_mut(..=index).and_then(<[T]>::split_last_mut).ok_or(failure)?;
        solve(factored, left);
        let variance = *diagonal - dot(left, left);
        if !variance.is_positive_finite() {
            return Err(failure);
        }
        *diagonal = variance.sqrt();
    }
    Ok(())
}

/// Replaces v by L⁻¹v.
#[inline(always)]
pub fn solve<T: Real>(lower: &[T], vector: &mut [T]) {
    for row in rows(lower, vector.len()) {
        if let Some((entry, solved)) = vector.get_mut(..row.len()).and_then(<[T]>::split_last_mut)
            && let Some((&diagonal, left)) = row.split_last()
        {
            *entry = (*entry - dot(left, solved)) / diagonal;
        }
    }
}

/// Replaces v by L⁻ᵀv.
#[inline(always)]
pub fn solve_transposed<T: Real>(lower: &[T], mut vector: &mut [T]) {
    let mut lower = lower.get(..triangle_len(vector.len())).unwrap_or_default();
    while let Some(entry) = vector.split_off_last_mut()
        && let Some(&diagonal) = lower.split_off_last()
        && let Some(left) = lower.split_off(lower.len().wrapping_sub(vector.len())..)
    {
        *entry /= diagonal;
        for (earlier, &factor) in vector.iter_mut().zip(left) {
            *earlier = earlier.less_product(factor, *entry);
        }
    }
}

/// Replaces v by Lv.
#[inline(always)]
pub fn multiply<T: Real>(lower: &[T], vector: &mut [T]) {
    for index in (0..vector.len()).rev() {
        let product = dot(row(lower, index), vector);
        if let Some(entry) = vector.get_mut(index) {
            *entry = product;
        }
    }
}

/// ln det L for a triangle of `size` rows, which is half of ln det LLᵀ.
#[inline]
pub fn ln_determinant<T: Real>(lower: &[T], size: usize) -> T {
    (0..size).filter_map(|index| row(lower, index).last()).fold(T::ZERO, |sum, &d| sum + d.ln())
}
