//! Rotating one row into the factor.

use super::loops::{for_each_entry, for_each_row};
use super::{Pair, row_mut};
use crate::Real;

/// What is left of a row once the factor has explained all that it can.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Innovation<T> {
    /// The reading less its prediction from the earlier rows.
    pub error: T,
    /// The variance of a reading of weight 1, over that of this error: w/(1 + w × leverage).
    pub weight: T,
}

/// The largest w(Σx² + y²) of a row that is safe to [`sweep`]. In `f32` it admits 3e16.
#[inline(always)]
pub fn largest_row<T: Real>() -> T {
    T::MAX * T::of(1.0 / 262_144.0)
}

/// The largest weighted sum of squares of any column in a factor that is safe to sweep into.
#[inline(always)]
pub fn largest_sum<T: Real>() -> T {
    T::MAX * T::of(1.0 / 16.0)
}

/// A feature that would give a smaller first pivot counts as zero, since U is divided by its root.
#[inline(always)]
pub fn smallest_pivot<T: Real>() -> T {
    T::MIN_POSITIVE * T::of(256.0)
}

/// Adds a row to the factor, and gives its innovation. There is none if the row was the first to
/// tell of some feature, and so had no prediction.
///
/// `features` is left holding each uᵢ: feature i less what the features before it foretold.
/// `N` is their number, or [`ANY`](super::ANY); the bits are the same. A negative weight takes a row out.
///
/// Before row i of the factor changes, `learns(i, δᵢ, w uᵢ²)` may alter the pivot, as forgetting
/// does. If it says no, the row is used but not changed.
///
/// A rotation never makes a sum of squares larger, so nothing overflows if the caller keeps to
/// [`largest_row`] and [`largest_sum`].
#[doc(alias = "rls", alias = "qr")]
#[inline(always)]
pub fn sweep<T: Real, const N: usize>(
    factor: &mut [Pair<T>],
    features: &mut [T],
    reading: T,
    weight: T,
    mut learns: impl FnMut(usize, &mut Pair<T>, T) -> bool,
) -> Option<Innovation<T>> {
    let (size, mut error, mut w) = (features.len(), reading, weight);
    for_each_row::<T, N>(
        size,
        #[inline(always)]
        |i| {
            let (pivot, entries) = row_mut(factor, size, i)?;
            let (&mut u, later) = features.get_mut(i..)?.split_first_mut()?;
            let mut weighted = w.times(u);
            let mut added = weighted.times(u);
            if !learns(i, pivot, added) {
                (weighted, added) = (T::ZERO, T::ZERO);
            }
            let old = pivot.value();
            if added < old {
                // The usual case: the factor's row takes a small step toward the new one.
                let gain = weighted / (old + added);
                pivot.lo += added;
                w = w.less_product(gain, weighted);
                for_each_entry::<T, N, _>(entries.iter_mut(), later, &mut error, |entry, v| {
                    *v = entry.take_from(*v, u);
                    entry.lo = entry.lo.plus_product(gain, *v);
                });
            } else if added >= smallest_pivot() {
                // The new row outweighs the factor's, and a step would cancel. So the new row
                // becomes `hi`, and takes a step toward the old one.
                let (kept, inverse) = (old / (old + added), T::ONE / u);
                *pivot = Pair { hi: added, lo: old };
                w = w.times(kept);
                for_each_entry::<T, N, _>(entries.iter_mut(), later, &mut error, |entry, v| {
                    let (old, hi) = (*entry, v.times(inverse));
                    *v = old.take_from(*v, u);
                    *entry = Pair { hi, lo: kept.times((old.hi - hi) + old.lo) };
                });
                if w < T::MIN_POSITIVE {
                    return None;
                }
            }
            Some(())
        },
    )?;
    let scatter = factor.last_mut()?;
    scatter.lo = scatter.lo.plus_product(w.times(error), error);
    Some(Innovation { error, weight: w })
}

#[cfg(test)]
mod tests {
    use nalgebra::{Matrix3, Vector3};

    use super::{Pair, sweep};
    use crate::givens::{ANY, coefficients, len};

    type Factor = [Pair<f64>; len(3)];

    /// Features that grow quickly at first, so that rows take both branches.
    fn rows() -> impl Iterator<Item = ([f64; 3], f64, f64)> {
        (1..30).map(|n| {
            let (x, wobble) = (f64::from(n), f64::from(n * n % 7));
            ([1.0, x * x, wobble], 2.0 * x - wobble, 1.0 + wobble)
        })
    }

    #[test]
    fn innovations_and_coefficients_are_those_of_the_normal_equations() {
        let (mut fixed, mut any) = (Factor::default(), Factor::default());
        let (mut gram, mut moment) = (Matrix3::zeros(), Vector3::zeros());
        for (index, (features, y, w)) in rows().enumerate() {
            let found = sweep::<_, 3>(&mut fixed, &mut features.clone(), y, w, |_, _, _| true);
            let same = sweep::<_, ANY>(&mut any, &mut features.clone(), y, w, |_, _, _| true);
            assert_eq!((found, fixed), (same, any));
            assert_eq!(found.is_some(), index >= 3);
            let x = Vector3::from(features);
            if let Some(found) = found {
                let gain = gram.lu().solve(&x).unwrap();
                assert!((found.error - (y - gain.dot(&moment))).abs() < 1e-9);
                assert!((found.weight * (1.0 / w + gain.dot(&x)) - 1.0).abs() < 1e-9);
            }
            gram += w * x * x.transpose();
            moment += w * y * x;
        }
        let mut found = [0.0; 3];
        coefficients::<_, 3>(&fixed, 0.0, &mut found);
        assert!((Vector3::from(found) - gram.lu().solve(&moment).unwrap()).norm() < 1e-10);
    }

    #[test]
    fn a_negative_weight_takes_a_row_out_and_a_row_that_does_not_learn_stays() {
        let mut factor = Factor::default();
        for (mut features, y, w) in rows() {
            sweep::<_, 3>(&mut factor, &mut features, y, w, |_, _, _| true);
        }
        let before = factor;
        for w in [2.0, -2.0] {
            sweep::<_, 3>(&mut factor, &mut [1.0, 50.0, 9.0], 4.0, w, |_, _, _| true);
        }
        for (now, before) in factor.iter().zip(before) {
            assert!((now.value() / before.value() - 1.0).abs() < 1e-12);
        }
        let before = factor;
        sweep::<_, 3>(&mut factor, &mut [1.0, 50.0, 9.0], 4.0, 1.0, |row, _, _| row != 1);
        assert!(factor[4..7] == before[4..7] && factor[7..9] != before[7..9]);
    }
}
