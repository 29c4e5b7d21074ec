//! Reading format 1, which the first release wrote. All that differs from format 2 is here.

use microbayes_math::Compensated;
use microbayes_math::givens::{self, Pair};
use microbayes_math::packed::{MAX_SIZE, dot};

use super::fields::Take;
use super::{Error, Reader, Result, Working};
use crate::Real;
use crate::conjugate::{Conjugate, Memory, Saved};
use crate::estimator::Persistent;
use crate::regression::{ConfigView, ViewMut};

/// Format 1 has the fields of each working part's first version, with no head to skip them by.
pub(super) fn working(expected: Working) -> Result<bool> {
    if expected.version == 1 { Ok(true) } else { Err(Error::UnknownVersion(1)) }
}

/// Format 1 left the sign to the carrier. In postcard the bytes are the same, but in JSON they are not.
pub(super) fn signed(input: &mut impl Take) -> Result<i64> {
    input.take().ok_or(Error::Malformed)
}

/// A conjugate model's prior did not fade. It starts to at the next reading.
pub(crate) fn conjugate<F: Saved>(
    config: &Conjugate<F>,
    memory: &mut Memory<F>,
    input: &mut impl Reader,
) -> Result<u64> {
    let count = input.integer()?;
    config.prior.read(&mut memory.sums, count, input).map(|()| count)
}

/// A regression kept its precision as UᵀΔU/W, and its mean as an origin plus U⁻¹z, where W was the
/// weight of the latest reading. Its schedule, and what it owed to the prior, hold nothing learned.
pub(crate) fn regression<T: Real>(
    config: ConfigView<'_, T>,
    mut state: ViewMut<'_, T>,
    input: &mut impl Reader,
) -> Result<u64> {
    const WHAT: &str = "the factor";
    let (phase, count) = (input.integer()?, input.integer()?);
    input.require(phase <= 2, "the schedule")?;
    (0..3).try_for_each(|_| input.integer().map(drop))?;
    let (size, stores) = (state.size(), phase != 0 && input.is_storing());
    let mut sums = [T::ZERO; 6];
    input.fill_finite(&mut sums, "the sums")?;
    let [run_weight, scatter, readings, ln_weights, _owed, _repaying] = sums;
    let rate = config.forgetting.rate()?;
    let weight = T::ONE + rate * (run_weight - T::ONE);
    let is_sum = |sum: T| sum >= T::ZERO && sum <= givens::largest_sum::<T>() * T::TWO;
    input.require([run_weight - T::ONE, scatter, readings].into_iter().all(is_sum), "the sums")?;

    // Each row's pivot, and its entry of U × origin.
    let [mut origin, mut pivots, mut shifts] = [[T::ZERO; MAX_SIZE]; 3];
    let origin = origin.get_mut(..size).unwrap_or_default();
    input.fill_finite(origin, "the coefficients")?;
    let mut later = &*origin;
    let rows = givens::rows_mut(state.factor, size).zip(config.sd);
    for (((place, entries), sd), (pivot, shift)) in rows.zip(pivots.iter_mut().zip(&mut shifts)) {
        *pivot = input.finite::<T>(WHAT)? / weight;
        input
            .require(is_sum(*pivot) && (*pivot > T::ZERO || !sd.is_finite() || phase == 0), WHAT)?;
        let (own, mut row) = (later.split_off_first(), [T::ZERO; MAX_SIZE]);
        let row = row.get_mut(..later.len()).unwrap_or_default();
        input.fill_finite(row, WHAT)?;
        input.require(row.iter().all(|&entry| is_sum(*pivot * entry * entry)), WHAT)?;
        *shift = own.map_or(T::ZERO, |&own| own + dot(row, later));
        if stores {
            *place = Pair::new(*pivot);
            entries.iter_mut().zip(row).for_each(|(place, entry)| *place = Pair::new(*entry));
        }
    }
    for ((_, entries), (pivot, shift)) in
        givens::rows_mut(state.factor, size).zip(pivots.into_iter().zip(shifts))
    {
        let z: T = input.finite(WHAT)?;
        input.require(is_sum(pivot * (z + shift) * (z + shift)), WHAT)?;
        if let Some(place) = entries.last_mut().filter(|_| stores) {
            *place = Pair::new(z);
        }
    }

    // A tail held six more binary digits of an entry. Those of the three sums are below any use.
    (0..3).try_for_each(|_| tail::<T>(input).map(drop))?;
    for (pivot, entries) in givens::rows_mut(state.factor, size) {
        let entries = entries.split_last_mut().map(|(_z, entries)| entries).unwrap_or_default();
        for entry in core::iter::once(pivot).chain(entries) {
            let share: T = tail(input)?;
            entry.lo = if stores { share * entry.hi } else { entry.lo };
        }
    }
    (0..size).try_for_each(|_| input.narrow::<u8>("a column's mark").map(drop))?;

    if stores {
        givens::shift_coefficients(state.factor, origin);
        state.add_residuals((readings + (run_weight - T::ONE)) / weight, scatter / weight);
        state.tally.ln_weights = Compensated::new(ln_weights);
        // The prior was fed back, so it may still be most of a pivot.
        let mut both = config.rows().zip(pivots);
        state.tally.may_be_too_sure &= both.any(|((prior, _), pivot)| T::TWO * prior > pivot);
        state.assume_steady(config.feature_noise, false);
    }
    Ok(count)
}

/// What a tail adds to its entry, as a share of it.
fn tail<T: Real>(input: &mut impl Reader) -> Result<T> {
    let tail = i8::try_from(input.signed()?).map_err(|_| Error::Impossible { what: "a tail" })?;
    Ok(T::from_i32(tail.into()) * T::EPSILON * T::of(1.0 / 64.0))
}
