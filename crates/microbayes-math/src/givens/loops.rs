//! The loops over a factor: written out for a small size that is known, and otherwise kept short.

use crate::Real;

/// Stands for the number of features where it is known only at run time.
pub const ANY: usize = 0;

/// Goes in the body of a loop, to keep LLVM from unrolling it on a chip. These loops are short, so
/// that would save few instructions, for several times the flash.
#[inline(always)]
pub fn stay_rolled() {
    if cfg!(target_os = "none") {
        core::hint::black_box(());
    }
}

/// Whether to write the rows out. LLVM leaves a triangle as loops, which doubles the instructions.
/// Where arithmetic is calls, or there are many rows, writing them out would only spend flash.
pub(crate) const fn is_written_out<T: Real, const N: usize>() -> bool {
    let has_fpu = cfg!(has_fpu) && T::BITS == 32;
    N != ANY && N <= 16 && (has_fpu || cfg!(not(target_os = "none")))
}

/// Calls `visit` on `0..size`, until it gives `None`.
#[inline(always)]
pub(crate) fn for_each_row<T: Real, const N: usize>(
    size: usize,
    mut visit: impl FnMut(usize) -> Option<()>,
) -> Option<()> {
    macro_rules! write_out {
        ($($index:literal)*) => { $(if const { $index < N } { visit($index)?; })* };
    }
    if const { is_written_out::<T, N>() } {
        write_out!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    } else {
        for index in 0..size {
            stay_rolled();
            visit(index)?;
        }
    }
    Some(())
}

/// Pairs a row's entries of U with the later features, and its z with the reading.
#[inline(always)]
pub(super) fn for_each_entry<T: Real, const N: usize, E>(
    mut entries: impl DoubleEndedIterator<Item = E>,
    features: &mut [T],
    reading: &mut T,
    visit: impl Fn(E, &mut T),
) {
    let Some(z) = entries.next_back() else { return };
    for (entry, feature) in entries.zip(features) {
        if const { !is_written_out::<T, N>() } {
            stay_rolled();
        }
        visit(entry, feature);
    }
    visit(z, reading);
}
