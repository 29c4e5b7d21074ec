//! Reading a factor: predictions, coefficients and sums of squares.

use super::loops::{for_each_entry, for_each_row, stay_rolled};
use super::{Pair, rows, rows_mut};
use crate::Real;

/// What [`sweep`](super::sweep) finds, with nothing learned: replaces the features x by u = U⁻ᵀx,
/// and gives the reading less its prediction. The row's leverage is then Σ uᵢ²/δᵢ. `N` is as there.
#[inline(always)]
pub fn eliminate<T: Real, const N: usize>(
    factor: &[Pair<T>],
    features: &mut [T],
    mut reading: T,
) -> T {
    let mut rows = rows(factor, features.len());
    for_each_row::<T, N>(
        features.len(),
        #[inline(always)]
        |i| {
            let ((_, entries), (&mut u, later)) =
                (rows.next()?, features.get_mut(i..)?.split_first_mut()?);
            for_each_entry::<T, N, _>(entries.iter(), later, &mut reading, |entry, v| {
                *v = entry.take_from(*v, u);
            });
            Some(())
        },
    );
    reading
}

/// [`rows`], last first.
#[inline(always)]
fn rows_backward<E>(factor: &[E]) -> impl Iterator<Item = (&E, &[E])> {
    let mut rest = factor.split_last().map_or(factor, |(_scatter, rest)| rest);
    (2..usize::MAX)
        .map_while(move |len| rest.split_off(rest.len().checked_sub(len)?..)?.split_first())
}

/// Replaces v by U⁻¹v. A v that is too short stands for the last entries, which need no others.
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
///
/// There must be `ROOM` for all the coefficients.
#[inline(never)]
pub fn coefficients<T: Real, const ROOM: usize>(
    factor: &[Pair<T>],
    noise_variance: T,
    solution: &mut [T],
) {
    let harmless = noise_variance * T::of(1e-4);
    let mut rounded_off = [T::ZERO; ROOM];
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
        for (index, &step) in shift.iter().enumerate() {
            stay_rolled();
            let entry = entries.get(index.wrapping_sub(1)).map_or(Pair::new(T::ONE), |&it| it);
            if entry.value() != T::ZERO {
                z.add_product(entry, Pair::new(step));
            }
        }
        shift.split_off_first();
    }
}

/// Adds to each feature's entry of `sums` the part of its weighted sum of squares that the features
/// before it explain, and gives the same of the readings. Its pivot, or the scatter, is the rest.
#[inline(always)]
pub fn add_explained<T: Real, const N: usize>(factor: &[Pair<T>], sums: &mut [T]) -> T {
    let (mut rows, mut of_readings) = (rows(factor, sums.len()), T::ZERO);
    for_each_row::<T, N>(
        sums.len(),
        #[inline(always)]
        |i| {
            let ((pivot, entries), later) = (rows.next()?, sums.get_mut(i + 1..)?);
            for_each_entry::<T, N, _>(entries.iter(), later, &mut of_readings, |entry, sum| {
                *sum = sum.plus_product(pivot.value().times(entry.value()), entry.value());
            });
            Some(())
        },
    );
    of_readings
}
