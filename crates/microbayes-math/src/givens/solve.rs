//! Reading a factor: predictions, coefficients and sums of squares.

use super::{Pair, rows, rows_mut};
use crate::Real;
use crate::packed::{Element, MAX_SIZE};

/// Goes in the body of a loop, to keep LLVM from unrolling it on a chip. These loops are short, so
/// that would save few instructions, for several times the flash.
#[inline(always)]
pub fn stay_rolled() {
    if cfg!(target_os = "none") {
        core::hint::black_box(());
    }
}

/// What [`sweep`](super::sweep) finds, with nothing learned: replaces the features x by u = U⁻ᵀx,
/// and gives the reading less its prediction. The row's leverage is then Σ uᵢ²/δᵢ.
#[inline(never)]
pub fn eliminate<T: Real>(factor: &[Pair<T>], mut features: &mut [T], mut reading: T) -> T {
    for (_, entries) in rows(factor, features.len()) {
        let (Some(&mut u), Some((z, entries))) =
            (features.split_off_first_mut(), entries.split_last())
        else {
            break;
        };
        let less = |v: T, entry: &Pair<T>| v.less_product(u, entry.hi).less_product(u, entry.lo);
        for (v, entry) in features.iter_mut().zip(entries) {
            stay_rolled();
            *v = less(*v, entry);
        }
        reading = less(reading, z);
    }
    reading
}

/// [`rows`], last first.
#[inline(always)]
fn rows_backward<E>(factor: &[E]) -> impl Iterator<Item = (&E, &[E])> {
    let mut rest = factor.split_last().map_or(factor, |(_scatter, rest)| rest);
    (2..usize::MAX)
        .map_while(move |len| rest.split_off(rest.len().checked_sub(len)?..)?.split_first())
}

/// Replaces v by U⁻¹v.
#[inline(never)]
pub fn back_substitute<T: Real>(factor: &[Pair<T>], vector: &mut [T]) {
    for (index, (_, entries)) in (0..vector.len()).rev().zip(rows_backward(factor)) {
        if let Some([v, solved @ ..]) = vector.get_mut(index..) {
            for (entry, &solved) in entries.iter().zip(&*solved) {
                stay_rolled();
                *v = v.less_product(entry.value(), solved);
            }
        }
    }
}

/// Fills `solution` with the best coefficients, θ = U⁻¹z, worked out in twice the float's precision.
///
/// On a large offset, the rounding of one coefficient would be the largest error in a fitted value.
/// So the earlier coefficients make up for it, wherever it is under 1% of that coefficient's sd at
/// this `noise_variance`. A variance of zero gives each coefficient as closely as it can be held.
#[inline(never)]
pub fn coefficients<T: Real>(factor: &[Pair<T>], noise_variance: T, solution: &mut [T]) {
    let harmless = noise_variance * T::of(1e-4);
    let mut rounded_off = [T::ZERO; MAX_SIZE];
    for (index, (pivot, entries)) in (0..solution.len()).rev().zip(rows_backward(factor)) {
        let (Some([theta, later @ ..]), Some([rest, later_rests @ ..]), Some(&(mut sum))) =
            (solution.get_mut(index..), rounded_off.get_mut(index..), entries.last())
        else {
            break;
        };
        for ((&(mut entry), &hi), &lo) in entries.iter().zip(&*later).zip(&*later_rests) {
            stay_rolled();
            entry.fold();
            sum.add_product(entry, Pair { hi: -hi, lo: -lo });
        }
        sum.fold();
        *theta = sum.hi;
        *rest = if sum.lo.squared().times(pivot.value()) < harmless { T::ZERO } else { sum.lo };
    }
}

/// Moves the best coefficients by `shift`, and leaves their precision alone: z += U × shift.
#[inline(never)]
pub fn shift_coefficients<T: Real>(factor: &mut [Pair<T>], mut shift: &[T]) {
    for (_, entries) in rows_mut(factor, shift.len()) {
        let Some((z, entries)) = entries.split_last_mut() else { break };
        for (&entry, &step) in core::iter::once(&Pair::new(T::ONE)).chain(&*entries).zip(shift) {
            stay_rolled();
            if entry != Pair::ZERO {
                z.add_product(entry, Pair::new(step));
            }
        }
        shift.split_off_first();
    }
}

/// Adds to `sums`, for each of `size` features and then for the readings if there is room, the part
/// of its weighted sum of squares that the features before it explain. Its pivot is the rest.
#[inline(never)]
pub fn add_explained<T: Real>(factor: &[Pair<T>], size: usize, mut sums: &mut [T]) {
    for (pivot, entries) in rows(factor, size) {
        sums.split_off_first_mut();
        let pivot = pivot.value();
        for (sum, entry) in sums.iter_mut().zip(entries) {
            stay_rolled();
            *sum = sum.plus_product(pivot.times(entry.value()), entry.value());
        }
    }
}
