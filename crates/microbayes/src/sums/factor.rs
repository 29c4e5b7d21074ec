//! The sums as UᵀΔU, by Gaussian elimination in 60-bit fixed point.
//!
//! Each column is first centred on the whole number nearest to its mean. That is exact, so an offset
//! costs no digits. It is then scaled by a power of two, to a sum of squares from 2⁵⁸ to 2⁶⁰.

use microbayes_math::givens::{self, stay_rolled};
use microbayes_math::packed::{Array, Augmented, Element, MAX_SIZE};

use super::number::{bits, q62_product, shifted};
use super::{Number, State};
use crate::{Size, Supported};

/// The bits of a scaled sum that the elimination's own rounding may have spoilt.
const ROUNDING_BITS: i8 = 9;

/// A factor in the layout of [`givens`], of the columns less their centres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Factor<const D: usize>
where
    Size<D>: Supported,
{
    /// The centre of each feature, and of the reading.
    pub centre: [Number; D],
    /// A row is all zeros if its coefficient is not identified.
    pub entries: Augmented<Number, D>,
    /// 1 over each pivot.
    pub inverses: [Number; D],
}

/// What is kept of a column during the elimination.
#[derive(Clone, Copy)]
struct Column {
    /// A scaled sum of products is the true one times 2^(60 - the two columns' scales).
    scale: i8,
    /// A pivot of no more bits than this may be all rounding.
    rounding_bits: i8,
}

impl<const D: usize> Factor<D>
where
    Size<D>: Supported,
{
    pub(super) const EMPTY: Self =
        Self { centre: [Number::ZERO; D], entries: Array::ZEROS, inverses: [Number::ZERO; D] };

    /// Fills an empty factor from sums of columns whose steps are 2 to these `powers`.
    pub(super) fn factorise(&mut self, state: &State<D>, powers: [i32; D]) {
        let mut sums: Augmented<i64, D> = Array::ZEROS;
        let readings = state.readings.into();
        for (to, &from) in sums.as_mut().iter_mut().zip([&readings].into_iter().chain(state.sums()))
        {
            stay_rolled();
            *to = from;
        }
        if readings > 0 {
            centre(sums.as_mut(), &powers, &mut self.centre);
            let mut columns = [Column { scale: 0, rounding_bits: ROUNDING_BITS }; MAX_SIZE + 1];
            let columns = crate::entries::first_mut(&mut columns, D + 1);
            scale(sums.as_mut(), &powers, columns);
            eliminate(sums.as_mut(), columns, self.entries.as_mut(), &mut self.inverses);
        }
    }
}

/// Takes each column's centre m out of the sums. With T for the totals and n for the count:
///
/// ```text
/// T'ᵢ = Tᵢ - n mᵢ        S'ᵢⱼ = Sᵢⱼ - mᵢ Tⱼ - mⱼ T'ᵢ
/// ```
///
/// The results are no larger than the sums were, so it does no harm if a term wraps.
#[inline(never)]
fn centre(sums: &mut [i64], powers: &[i32], centres: &mut [Number]) -> Option<()> {
    let (&mut readings, rest) = sums.split_first_mut()?;
    let (totals, products) = rest.split_at_mut_checked(centres.len())?;
    let (share, mut means) = (Number::new(readings, 0).recip(), [0_i32; MAX_SIZE]);
    for (((mean, centre), &total), &power) in
        means.iter_mut().zip(centres).zip(&*totals).zip(powers)
    {
        stay_rolled();
        *mean = (Number::new(total, 0) * share).rounded() as i32;
        *centre = Number::new((*mean).into(), power);
    }
    let less = |sum: i64, mean: i32, times: i64| sum.wrapping_sub(times.wrapping_mul(mean.into()));
    let mut products = products.iter_mut();
    for i in 0..totals.len() {
        let (totals, means) = (totals.get_mut(i..)?, means.get(i..)?);
        let own_mean = *means.first()?;
        let own_total = less(*totals.first()?, own_mean, readings);
        for ((&total, &mean), sum) in totals.iter().zip(means).zip(&mut products) {
            stay_rolled();
            *sum = less(less(*sum, own_mean, total), mean, own_total);
        }
        *totals.first_mut()? = own_total;
    }
    Some(())
}

/// Scales the sums, and notes each column's scale, its step included.
#[inline(never)]
fn scale(mut sums: &mut [i64], powers: &[i32], columns: &mut [Column]) -> Option<()> {
    // From the last row up, so that the later columns' scales are known.
    for i in (0..columns.len()).rev() {
        let columns = columns.get_mut(i..)?;
        let row = sums.split_off_mut(sums.len().checked_sub(columns.len())?..)?;
        let own = (bits(*row.first()?) + 1) >> 1;
        columns.first_mut()?.scale = own as i8;
        for (sum, column) in row.iter_mut().zip(&*columns) {
            stay_rolled();
            *sum = shifted(*sum, 60 - own - i32::from(column.scale));
        }
    }
    for (column, &power) in columns.iter_mut().skip(1).zip(powers) {
        stay_rolled();
        column.scale = column.scale.wrapping_add(power as i8);
    }
    Some(())
}

/// For each row i in turn, and all later j ≤ k: δᵢ = Aᵢᵢ, Uᵢⱼ = Aᵢⱼ/Aᵢᵢ, and Aⱼₖ -= Uᵢⱼ Aᵢₖ.
#[inline(never)]
fn eliminate(
    mut sums: &mut [i64],
    mut columns: &mut [Column],
    factor: &mut [Number],
    inverses: &mut [Number],
) -> Option<()> {
    let unscaled = |sum, column: &Column| Number::new(sum, 2 * i32::from(column.scale) - 60);
    for ((pivot, entries), inverse) in givens::rows_mut(factor, inverses.len()).zip(inverses) {
        let (&mut diagonal, row) = sums.split_off_mut(..columns.len())?.split_first_mut()?;
        let (own, size) = (*columns.split_off_first_mut()?, bits(diagonal));
        if diagonal < 0 || size <= own.rounding_bits.into() {
            continue;
        }
        *pivot = unscaled(diagonal, &own);
        *inverse = pivot.recip();
        let over_diagonal = inverse.scaled(2 * i32::from(own.scale) - 60);
        // A small pivot has a small row and large ratios. This moves both to the full 61 bits.
        let balance = (60 - size).max(0) >> 1;
        for sum in &mut *row {
            stay_rolled();
            *sum = shifted(*sum, balance + 1);
        }
        let mut later_sums = sums.iter_mut();
        for (j, (entry, column)) in entries.iter_mut().zip(&mut *columns).enumerate() {
            let row = row.get(j..)?;
            let ratio = Number::new(*row.first()?, -balance - 1) * over_diagonal;
            *entry = ratio.scaled(i32::from(column.scale) - i32::from(own.scale));
            // This pivot's rounding reaches the later one, times the square of the ratio.
            let carried = ratio.log2().clamp(-30, 30) as i8 * 2 + own.rounding_bits;
            column.rounding_bits = column.rounding_bits.max(carried).min(60);
            let multiplier = ratio.scaled(60 - balance).floor();
            for (&above, sum) in row.iter().zip(&mut later_sums) {
                stay_rolled();
                *sum = sum.wrapping_sub(q62_product(multiplier, above) << 1);
            }
        }
    }
    *factor.last_mut()? = unscaled((*sums.first()?).max(0), columns.first()?);
    Some(())
}
