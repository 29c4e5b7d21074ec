//! The factor of the precision matrix, Λ = UᵀDU, and the solves that read it.
//!
//! U is unit upper triangular and D is diagonal. Row i is packed as its pivot dᵢ, then the entries
//! of U to the right of the diagonal.

use microbayes_math::packed::{MAX_SIZE, triangle_len};

use crate::Real;

/// Stands for the size in a kernel that learns it at run time.
pub(super) const ANY: usize = 0;

/// Where a kernel keeps one vector, whatever its size.
pub(super) type Scratch<T> = [T; MAX_SIZE];

/// The first `size` entries, or none if there are fewer.
#[inline(always)]
pub(super) fn first<T>(entries: &[T], size: usize) -> &[T] {
    entries.get(..size).unwrap_or_default()
}

/// [`first`], to change.
#[inline(always)]
pub(super) fn first_mut<T>(entries: &mut [T], size: usize) -> &mut [T] {
    entries.get_mut(..size).unwrap_or_default()
}

#[inline(always)]
pub(super) fn copy<T: Copy>(from: &[T], to: &mut [T]) {
    for (to, &from) in to.iter_mut().zip(from) {
        *to = from;
    }
}

/// The diagonal entry of row `index`, and the entries to its right.
#[inline(always)]
pub(super) fn row<T>(packed: &[T], size: usize, index: usize) -> Option<(&T, &[T])> {
    packed.get(span(size, index))?.split_first()
}

/// [`row`], to change.
#[inline(always)]
pub(super) fn row_mut<T>(
    packed: &mut [T],
    size: usize,
    index: usize,
) -> Option<(&mut T, &mut [T])> {
    packed.get_mut(span(size, index))?.split_first_mut()
}

#[inline(always)]
fn span(size: usize, index: usize) -> core::ops::Range<usize> {
    let len = size - index;
    let start = triangle_len(size) - triangle_len(len);
    start..start + len
}

/// Entry `index` of a vector, and the entries after it.
#[inline(always)]
pub(super) fn split<T>(vector: &mut [T], index: usize) -> Option<(&mut T, &mut [T])> {
    vector.get_mut(index..)?.split_first_mut()
}

/// Calls `visit` on `0..size` until it gives `None`. `N` is the size, or [`ANY`].
///
/// LLVM stops unrolling a triangular loop near 8 rows, which costs 2.5 times the instructions, so
/// the outer loop is written out. Without an FPU that would only spend flash.
#[inline(always)]
pub(super) fn for_each_row<const N: usize>(
    size: usize,
    mut visit: impl FnMut(usize) -> Option<()>,
) -> Option<()> {
    const SOFT_FLOAT: bool = cfg!(all(target_arch = "arm", target_abi = "eabi"));
    macro_rules! written_out {
        ($($index:literal)*) => { $(if const { $index < N } { visit($index)?; })* };
    }
    if const { N == ANY || SOFT_FLOAT } {
        for index in 0..size {
            visit(index)?;
        }
    } else {
        written_out!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        written_out!(16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
    }
    Some(())
}

/// Goes in the body of a short loop whose length is not known, to keep LLVM from unrolling it. On a
/// chip that would cost more in set-up than it saves, and several times the flash.
#[inline(always)]
pub(super) fn stay_rolled<const N: usize>() {
    if const { N == ANY && cfg!(target_os = "none") } {
        core::hint::black_box(());
    }
}

/// Each row's diagonal entry and the entries to its right, first row first.
#[inline(always)]
pub(super) fn rows_mut<T>(
    mut packed: &mut [T],
    size: usize,
) -> impl Iterator<Item = (&mut T, &mut [T])> {
    (0..size).rev().map_while(move |last| packed.split_off_mut(..=last)?.split_first_mut())
}

/// `from` - Σ aᵢbᵢ, one multiply-subtract at a time.
#[inline(always)]
pub(super) fn less_dot<T: Real, const N: usize>(mut from: T, a: &[T], b: &[T]) -> T {
    for (&a, &b) in a.iter().zip(b) {
        stay_rolled::<N>();
        from = from.less_product(a, b);
    }
    from
}

/// Replaces v by U⁻¹v.
#[inline(always)]
pub(super) fn back_substitute<T: Real, const N: usize>(factor: &[T], vector: &mut [T]) {
    let size = vector.len();
    for_each_row::<N>(
        size,
        #[inline(always)]
        |done| {
            let index = size - 1 - done;
            let (entry, solved) = split(vector, index)?;
            *entry = less_dot::<T, N>(*entry, row(factor, size, index)?.1, solved);
            Some(())
        },
    );
}

/// Replaces v by U⁻ᵀv: what is new in each feature, given the features before it.
#[inline(always)]
pub(super) fn decorrelate<T: Real, const N: usize>(factor: &[T], vector: &mut [T]) {
    let size = vector.len();
    for_each_row::<N>(
        size,
        #[inline(always)]
        |index| {
            let (&mut entry, later) = split(vector, index)?;
            for (later, &u) in later.iter_mut().zip(row(factor, size, index)?.1) {
                stay_rolled::<N>();
                *later = later.less_product(entry, u);
            }
            Some(())
        },
    );
}

/// Entry `index` of Uv.
pub(super) fn times_row<T: Real>(factor: &[T], index: usize, vector: &[T]) -> Option<T> {
    let (&entry, later) = vector.get(index..)?.split_first()?;
    Some(-less_dot::<T, ANY>(-entry, row(factor, vector.len(), index)?.1, later))
}

/// Writes row `index` of U in full, with its zeros and its one.
pub(super) fn expand_row<T: Real>(factor: &[T], index: usize, full: &mut [T]) -> Option<()> {
    let (_, upper) = row(factor, full.len(), index)?;
    full.fill(T::ZERO);
    let (diagonal, later) = split(full, index)?;
    *diagonal = T::ONE;
    copy(upper, later);
    Some(())
}

/// The diagonal of UᵀDU: each feature's weighted sum of squares.
#[inline(never)]
pub(super) fn column_energies<T: Real>(
    mut factor: &[T],
    pivot: &dyn Fn(usize) -> T,
    mut energies: &mut [T],
) {
    energies.fill(T::ZERO);
    let mut index = 0;
    while let Some([_, upper @ ..]) = factor.split_off(..energies.len())
        && let Some(own) = energies.split_off_first_mut()
    {
        let pivot = pivot(index);
        *own += pivot;
        for (energy, &u) in energies.iter_mut().zip(upper) {
            stay_rolled::<ANY>();
            *energy = energy.plus_product(pivot.times(u), u);
        }
        index += 1;
    }
}

/// [`back_substitute`] as a call, for the paths that are seldom taken.
#[inline(never)]
pub(super) fn back_substitute_any<T: Real>(factor: &[T], vector: &mut [T]) {
    back_substitute::<T, ANY>(factor, vector);
}

/// The pivot of row `index`.
#[inline]
pub(super) fn pivot<T: Real>(factor: &[T], size: usize, index: usize) -> T {
    row(factor, size, index).map_or(T::ZERO, |(&pivot, _)| pivot)
}
