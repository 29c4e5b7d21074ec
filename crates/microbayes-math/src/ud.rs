//! A covariance as U D Uᵀ, with U unit upper triangular and D diagonal (Bierman 1977).
//!
//! Read it as a sum of independent disturbances: column j of U, with the variance dⱼ. Adding noise,
//! moving the states and learning from a reading are then all chains of one square-root-free Givens
//! rotation of two such columns (Gentleman 1973). No variance is ever found by subtraction, so none
//! can turn negative or lose its digits.
//!
//! A negative dⱼ stands for κ|dⱼ| with κ → ∞: nothing is known along that column, which is *flat*.
//! Only the `CAREFUL` form of each method takes that limit. It also drops a result that is nothing but
//! the rounding of its terms, since an infinite variance would turn that into a finding.

use crate::Real;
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

/// The most states for which the loops over columns are written out.
const MOST_WRITTEN_OUT: usize = 13;

/// Without a floating-point unit the arithmetic dwarfs the loops, and flash is the scarcer thing.
const HAS_FPU: bool = cfg!(any(target_abi = "eabihf", not(target_os = "none")));

const fn is_written_out(states: usize, is_careful: bool) -> bool {
    HAS_FPU && !is_careful && states <= MOST_WRITTEN_OUT
}

/// `body(0)` to `body(count - 1)`, for a `count` of up to `N`. Each column has its own length, so the
/// compiler would not write the turns out by itself, and the loops would double the cost.
#[inline(always)]
pub fn turns<const N: usize, const CAREFUL: bool>(count: usize, mut body: impl FnMut(usize)) {
    macro_rules! written_out {
        ($($turn:literal)+) => {{ $(if $turn < N && $turn < count { body($turn) })+ }};
    }
    if const { is_written_out(N, CAREFUL) } {
        written_out!(0 1 2 3 4 5 6 7 8 9 10 11 12);
    } else {
        for turn in 0..count.min(N) {
            body(turn);
        }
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
fn plus_dot<T: Real, const CAREFUL: bool>(first: T, a: &[T], b: &[T]) -> T {
    let (mut sum, mut magnitude) = (first, first.abs());
    for (&a, &b) in a.iter().zip(b) {
        sum = sum.plus_product(a, b);
        if CAREFUL {
            magnitude += (a * b).abs();
        }
    }
    if CAREFUL { unless_rounding(sum, magnitude) } else { sum }
}

/// The sum of two variances, of which a flat one swamps a finite one.
#[inline(always)]
fn total<T: Real, const CAREFUL: bool>(a: T, b: T) -> T {
    if CAREFUL && (a < T::ZERO) != (b < T::ZERO) { a.lesser(b) } else { a + b }
}

/// A column of variance `weight`, with the entry `lead` in some row, hands over all of that row's
/// variance to the `pivot` column, whose entry there is 1. Their summed covariance stays the same.
///
/// The slices are the columns' other entries. It returns the share of the column that the pivot took.
#[inline(always)]
pub fn rotate<T: Real, const CAREFUL: bool>(
    (pivot, kept): (&mut T, &mut [T]),
    (weight, other): (&mut T, &mut [T]),
    lead: T,
) -> T {
    let weighted = weight.times(lead);
    let variance = weighted.times(lead);
    if variance == T::ZERO {
        return T::ZERO;
    }
    let sum = total::<T, CAREFUL>(*pivot, variance);
    let (keep, take);
    if !CAREFUL || (*pivot < T::ZERO) == (variance < T::ZERO) {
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
        let (stays, comes) = (keep.times(*kept), take.times(*other));
        let (joined, left) = (stays + comes, other.less_product(lead, *kept));
        (*kept, *other) = if CAREFUL {
            (unless_rounding(joined, stays.abs()), unless_rounding(left, other.abs()))
        } else {
            (joined, left)
        };
    }
    take
}

/// (I + `change`) x, where x is `entries` and then zeros.
#[inline(always)]
fn moved<T: Real, const K: usize, const CAREFUL: bool>(
    change: &[[T; K]; K],
    entries: &[T],
) -> [T; K] {
    let mut moved = [T::ZERO; K];
    turns::<K, CAREFUL>(
        K,
        #[inline(always)]
        |i| {
            if let (Some(place), Some(row)) = (moved.get_mut(i), change.get(i)) {
                // Adding to -0 costs nothing, where adding to +0 must be done.
                let own = entries.get(i).copied().unwrap_or(-T::ZERO);
                *place = plus_dot::<T, CAREFUL>(own, row, entries);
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
    pub fn add<const CAREFUL: bool>(&mut self, end: usize, mut weight: T, mut vector: [T; N]) {
        // A turn that is written out must know its column, even if `end` comes at run time.
        let count = if const { is_written_out(N, CAREFUL) } { N } else { end };
        turns::<N, CAREFUL>(
            count,
            #[inline(always)]
            |turn| {
                let j = count - 1 - turn;
                if j < end
                    && let Some(pivot) = self.column_mut(j)
                    && let Some((lead, above)) =
                        vector.get_mut(..=j).and_then(<[T]>::split_last_mut)
                {
                    rotate::<T, CAREFUL>(pivot, (&mut weight, above), *lead);
                }
            },
        );
    }

    /// P ← F P Fᵀ + Q, where both act only on the `K` states from `at` on. There F is I + `change`, and
    /// `noise[j][..=j]` is column j of Q's factors.
    ///
    /// Those states' columns make way for Q's, are moved, and are added again.
    #[inline(always)]
    pub fn transform<const K: usize, const CAREFUL: bool>(
        &mut self,
        size: usize,
        at: usize,
        change: &[[T; K]; K],
        noise: &[[T; K]; K],
    ) {
        let mut taken = [(T::ZERO, [T::ZERO; N]); K];
        turns::<K, CAREFUL>(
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
                    copy(vector.get_mut(at..), &moved::<T, K, CAREFUL>(change, own));
                    above.fill(T::ZERO);
                    copy(Some(own), noise);
                }
            },
        );
        turns::<N, CAREFUL>(
            size.saturating_sub(at + K),
            #[inline(always)]
            |later| {
                let column = packed::row_mut(self.columns.as_mut(), at + K + later);
                if let Some(rows) = column.get_mut(at..).and_then(<[T]>::first_chunk_mut::<K>) {
                    *rows = moved::<T, K, CAREFUL>(change, rows);
                }
            },
        );
        for (weight, vector) in &taken {
            self.add::<CAREFUL>(at + K, *weight, *vector);
        }
    }

    /// How far each column moves the combination `row` of the states, which is Uᵀ `row`; and that
    /// combination's variance plus `noise`, which is negative if it is flat.
    #[inline(always)]
    pub fn project<const CAREFUL: bool>(&self, row: &[T], noise: T) -> ([T; N], T) {
        let (mut leads, mut variance) = ([T::ZERO; N], noise);
        turns::<N, CAREFUL>(
            row.len(),
            #[inline(always)]
            |j| {
                if let (Some(lead), Some(&own)) = (leads.get_mut(j), row.get(j)) {
                    let (weight, above) = self.column(j);
                    *lead = plus_dot::<T, CAREFUL>(own, above, row);
                    variance = total::<T, CAREFUL>(variance, weight.times(*lead).times(*lead));
                }
            },
        );
        (leads, variance)
    }

    /// Learns from a reading with these [`leads`](Self::project) and this `noise` variance, and returns
    /// the Kalman gain. The noise is one more column, to which all the others hand the reading's variance.
    #[inline(always)]
    pub fn condition<const CAREFUL: bool>(&mut self, leads: &[T], mut noise: T) -> [T; N] {
        let mut gain = [T::ZERO; N];
        turns::<N, CAREFUL>(
            leads.len(),
            #[inline(always)]
            |j| {
                if let (Some(column), Some(&lead)) = (self.column_mut(j), leads.get(j))
                    && let Some((own, above)) = gain.get_mut(..=j).and_then(<[T]>::split_last_mut)
                {
                    *own = rotate::<T, CAREFUL>((&mut noise, above), column, lead);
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
