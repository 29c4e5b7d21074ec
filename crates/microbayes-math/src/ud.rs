//! A covariance as U D Uᵀ, with U unit upper triangular and D diagonal (Bierman 1977).
//!
//! Read it as a sum of independent disturbances: column j of U, with the variance dⱼ. Adding noise,
//! moving the states and learning from a reading are then all chains of one square-root-free Givens
//! rotation of two such columns (Gentleman 1973). No variance is ever found by subtraction, so none
//! can turn negative or lose its digits.
//!
//! A negative dⱼ stands for κ|dⱼ| with κ → ∞: nothing is known along that column, which is *flat*.
//! Only the [`Careful`] form of each method takes that limit.

use crate::Real;
use crate::givens::loops::{for_each_row, is_written_out, stay_rolled};
use crate::packed::{self, Array, Size, Supported, Triangle};

/// The factors of a covariance of up to `N` states. Each method is told how many are in use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ud<T: Real, const N: usize>
where
    Size<N>: Supported,
{
    /// Column after column: the entries of U above the diagonal, and then dⱼ.
    pub columns: Triangle<T, N>,
}

/// How much care the methods take. Both forms run the same rotations.
pub trait Form {
    /// Whether it takes flat columns, and drops a result that is nothing but the rounding of its terms.
    /// A very large variance would turn that into a finding.
    const IS_CAREFUL: bool = false;
}

/// For finite variances.
pub enum Quick {}

impl Form for Quick {}

/// For any variances. It is seldom needed, so its loops stay small.
pub enum Careful {}

impl Form for Careful {
    const IS_CAREFUL: bool = true;
}

/// `body(0)` to `body(count - 1)`, for a `count` of up to `N`, written out where that pays.
#[inline(always)]
pub fn turns<T: Real, const N: usize, F: Form>(count: usize, mut body: impl FnMut(usize)) {
    if const { F::IS_CAREFUL || !is_written_out::<T, N>() } {
        for turn in 0..count.min(N) {
            stay_rolled();
            body(turn);
        }
    } else {
        for_each_row::<T, N>(
            count,
            #[inline(always)]
            |turn| {
                if turn < count {
                    body(turn);
                }
                Some(())
            },
        );
    }
}

/// Keeps a loop over entries from being unrolled, unless the loop around it is written out.
#[inline(always)]
pub fn entry_turn<F: Form>() {
    if F::IS_CAREFUL {
        stay_rolled();
    }
}

/// `sum`, or zero if it is within the rounding of terms whose magnitudes add up to `magnitude`.
#[inline(always)]
fn unless_rounding<T: Real>(sum: T, magnitude: T) -> T {
    // In `f64` there is room to allow for the rounding of many earlier steps too.
    let rounding = T::EPSILON * T::of(if T::BITS == 32 { 4.0 } else { 512.0 });
    if sum.abs() < rounding * magnitude { T::ZERO } else { sum }
}

/// `first` + Σ aᵢbᵢ.
#[inline(always)]
fn plus_dot<T: Real, F: Form>(first: T, a: &[T], b: &[T]) -> T {
    let (mut sum, mut magnitude) = (first, first.abs());
    for (&a, &b) in a.iter().zip(b) {
        entry_turn::<F>();
        sum = sum.plus_product(a, b);
        if F::IS_CAREFUL {
            magnitude += (a * b).abs();
        }
    }
    if F::IS_CAREFUL { unless_rounding(sum, magnitude) } else { sum }
}

/// The sum of two variances, of which a flat one swamps a finite one.
#[inline(always)]
fn total<T: Real, F: Form>(a: T, b: T) -> T {
    if F::IS_CAREFUL && (a < T::ZERO) != (b < T::ZERO) { a.lesser(b) } else { a + b }
}

/// A column of variance `weight`, with the entry `lead` in some row, hands over all of that row's
/// variance to the `pivot` column, whose entry there is 1. Their summed covariance stays the same.
///
/// The slices are the columns' other entries. It returns the share of the column that the pivot took.
#[inline(always)]
pub fn rotate<T: Real, F: Form>(
    (pivot, kept): (&mut T, &mut [T]),
    (weight, other): (&mut T, &mut [T]),
    lead: T,
) -> T {
    let weighted = weight.times(lead);
    let variance = weighted.times(lead);
    // Where the states fall into groups that do not affect each other, most rotations end here.
    if variance == T::ZERO {
        return T::ZERO;
    }
    let sum = total::<T, F>(*pivot, variance);
    let (keep, take);
    if !F::IS_CAREFUL || (*pivot < T::ZERO) == (variance < T::ZERO) {
        (keep, take) = (*pivot / sum, weighted / sum);
        *weight = weight.times(keep);
    } else if *pivot < T::ZERO {
        (keep, take) = (T::ONE, T::ZERO);
    } else {
        (keep, take) = (T::ZERO, T::ONE / lead);
        *weight = *pivot * take * take;
    }
    *pivot = sum;
    for (kept, other) in kept.iter_mut().zip(other) {
        entry_turn::<F>();
        let (stays, comes) = (keep.times(*kept), take.times(*other));
        let (joined, left) = (stays + comes, other.less_product(lead, *kept));
        (*kept, *other) = if F::IS_CAREFUL {
            (unless_rounding(joined, stays.abs()), unless_rounding(left, other.abs()))
        } else {
            (joined, left)
        };
    }
    take
}

/// (I + `change`) x, where x is `entries` and then zeros.
#[inline(always)]
fn moved<T: Real, const K: usize, F: Form>(change: &[[T; K]; K], entries: &[T]) -> [T; K] {
    let mut moved = [T::ZERO; K];
    turns::<T, K, F>(
        K,
        #[inline(always)]
        |i| {
            if let (Some(place), Some(row)) = (moved.get_mut(i), change.get(i)) {
                // Adding to -0 costs nothing, where adding to +0 must be done.
                let own = entries.get(i).copied().unwrap_or(-T::ZERO);
                *place = plus_dot::<T, F>(own, row, entries);
            }
        },
    );
    moved
}

#[inline(always)]
fn copy<T: Copy>(to: Option<&mut [T]>, from: &[T]) {
    to.unwrap_or_default().iter_mut().zip(from).for_each(|(to, &from)| *to = from);
}

impl<T: Real, const N: usize> Ud<T, N>
where
    Size<N>: Supported,
{
    /// No variance at all.
    pub const ZERO: Self = Self { columns: Triangle::<T, N>::ZEROS };

    /// The variance of column `j`, and its entries above the diagonal.
    #[inline(always)]
    pub fn column(&self, j: usize) -> (T, &[T]) {
        let column = packed::row(self.columns.as_ref(), j).split_last();
        column.map_or((T::ZERO, &[]), |(&variance, above)| (variance, above))
    }

    /// [`column`](Self::column), to change.
    #[inline(always)]
    pub fn column_mut(&mut self, j: usize) -> Option<(&mut T, &mut [T])> {
        packed::row_mut(self.columns.as_mut(), j).split_last_mut()
    }

    /// Adds `weight` × vvᵀ, for a `vector` that is zero from entry `end` on (Agee and Turner 1972).
    #[inline(always)]
    pub fn add<F: Form>(&mut self, end: usize, mut weight: T, mut vector: [T; N]) {
        // A turn that is written out must know its column, even if `end` comes at run time.
        let count = if const { !F::IS_CAREFUL && is_written_out::<T, N>() } { N } else { end };
        turns::<T, N, F>(
            count,
            #[inline(always)]
            |turn| {
                let j = count - 1 - turn;
                if j < end
                    && let Some(pivot) = self.column_mut(j)
                    && let Some((lead, above)) =
                        vector.get_mut(..=j).and_then(<[T]>::split_last_mut)
                {
                    rotate::<T, F>(pivot, (&mut weight, above), *lead);
                }
            },
        );
    }

    /// P ← F P Fᵀ + Q, where both act only on the `K` states from `at` on. There F is I + `change`, and
    /// `noise[j][..=j]` is column j of Q's factors.
    ///
    /// Those states' columns make way for Q's, are moved, and are added again.
    #[inline(always)]
    pub fn transform<const K: usize, F: Form>(
        &mut self,
        size: usize,
        at: usize,
        change: &[[T; K]; K],
        noise: &[[T; K]; K],
    ) {
        let mut taken = [(T::ZERO, [T::ZERO; N]); K];
        turns::<T, K, F>(
            K,
            #[inline(always)]
            |k| {
                let column = packed::row_mut(self.columns.as_mut(), at + k);
                if let (Some((weight, vector)), Some(noise)) = (taken.get_mut(k), noise.get(k))
                    && let Some((above, own)) = column.split_at_mut_checked(at)
                    && let Some(diagonal) = own.last_mut()
                {
                    *weight = core::mem::replace(diagonal, T::ONE);
                    copy(Some(vector), above);
                    copy(vector.get_mut(at..), &moved::<T, K, F>(change, own));
                    above.fill(T::ZERO);
                    copy(Some(own), noise);
                }
            },
        );
        turns::<T, N, F>(
            size.saturating_sub(at + K),
            #[inline(always)]
            |later| {
                let column = packed::row_mut(self.columns.as_mut(), at + K + later);
                if let Some(rows) = column.get_mut(at..).and_then(<[T]>::first_chunk_mut::<K>) {
                    *rows = moved::<T, K, F>(change, rows);
                }
            },
        );
        for (weight, vector) in &taken {
            entry_turn::<F>();
            self.add::<F>(at + K, *weight, *vector);
        }
    }

    /// How far each column moves the combination `row` of the states, which is Uᵀ `row`; and that
    /// combination's variance plus `noise`, which is negative if it is flat.
    #[inline(always)]
    pub fn project<F: Form>(&self, row: &[T], noise: T) -> ([T; N], T) {
        let (mut leads, mut variance) = ([T::ZERO; N], noise);
        turns::<T, N, F>(
            row.len(),
            #[inline(always)]
            |j| {
                if let (Some(lead), Some(&own)) = (leads.get_mut(j), row.get(j)) {
                    let (weight, above) = self.column(j);
                    *lead = plus_dot::<T, F>(own, above, row);
                    variance = total::<T, F>(variance, weight.times(*lead).times(*lead));
                }
            },
        );
        (leads, variance)
    }

    /// Learns from a reading with these [`leads`](Self::project) and this `noise` variance, and returns
    /// the Kalman gain. The noise is one more column, to which all the others hand the reading's variance.
    #[inline(always)]
    pub fn condition<F: Form>(&mut self, leads: &[T], mut noise: T) -> [T; N] {
        let mut gain = [T::ZERO; N];
        turns::<T, N, F>(
            leads.len(),
            #[inline(always)]
            |j| {
                if let (Some(column), Some(&lead)) = (self.column_mut(j), leads.get(j))
                    && let Some((own, above)) = gain.get_mut(..=j).and_then(<[T]>::split_last_mut)
                {
                    *own = rotate::<T, F>((&mut noise, above), column, lead);
                }
            },
        );
        gain
    }

    /// Entry (`i`, `k`) of the covariance of `size` states, if neither of the two is flat.
    #[inline]
    pub fn covariance(&self, size: usize, i: usize, k: usize) -> T {
        (i.max(k)..size).fold(T::ZERO, |sum, j| {
            let (weight, above) = self.column(j);
            let [a, b] = [i, k].map(|index| above.get(index).copied().unwrap_or(T::ONE));
            sum + weight * a * b
        })
    }

    /// Whether a flat column, of the first `size`, moves state `i`.
    #[inline]
    pub fn is_flat(&self, size: usize, i: usize) -> bool {
        let mut columns = (i..size).map(|j| self.column(j));
        columns.any(|(weight, above)| weight < T::ZERO && above.get(i) != Some(&T::ZERO))
    }
}
