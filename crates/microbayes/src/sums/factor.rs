//! The sums as UᵀΔU, by Gaussian elimination in 60-bit fixed point.
//!
//! Each column is first centred on the whole number nearest to its mean. That is exact, so an offset
//! costs no digits. It is then scaled by a power of two, to a sum of squares from 2⁵⁸ to 2⁶⁰.

use microbayes_math::givens::{self, stay_rolled};
use microbayes_math::packed::{Array, Augmented, Element, MAX_SIZE};

use super::number::{high_product, less_product, shifted};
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
        if let Some((count, rest)) = sums.as_mut().split_first_mut()
            && let Some((totals, products)) = rest.split_first_chunk_mut()
            && state.readings > 0
        {
            (*count, *totals) = (state.readings.into(), state.totals);
            products.iter_mut().zip(state.products.as_ref()).for_each(|(to, &from)| *to = from);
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
    let mut products = products.iter_mut();
    for i in 0..totals.len() {
        let (totals, means) = (totals.get_mut(i..)?, means.get(i..)?);
        let own_mean = *means.first()?;
        let own_total = less_product(*totals.first()?, readings, own_mean);
        for ((&total, &mean), sum) in totals.iter().zip(means).zip(&mut products) {
            stay_rolled();
            *sum = less_product(less_product(*sum, total, own_mean), own_total, mean);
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
        let own = (Number::new(*row.first()?, 0).log2().max(0) + 2) >> 1;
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
        let own = *columns.split_off_first_mut()?;
        let (own_scale, value) = (i32::from(own.scale), unscaled(diagonal, &own));
        let size = value.log2().wrapping_add(61 - 2 * own_scale);
        if diagonal < 0 || size <= own.rounding_bits.into() {
            continue;
        }
        (*pivot, *inverse) = (value, value.recip());
        // A small pivot has a small row and large ratios. Shifting the row up by `balance`, and
        // the ratios down, brings both to just under 63 bits.
        let balance = ((59 - size) >> 1) + 3;
        let over_diagonal = inverse.scaled(2 * own_scale - 60 - balance);
        for sum in &mut *row {
            stay_rolled();
            *sum <<= balance & 63;
        }
        let mut row = &*row;
        let mut later_sums = &mut *sums;
        for (entry, column) in entries.iter_mut().zip(&mut *columns) {
            let (ratio, exponent) = over_diagonal.times_whole(*row.first()?);
            let multiplier = ratio << (exponent.wrapping_add(64 - balance) & 7);
            let ratio = Number::new(ratio, exponent);
            *entry = ratio.scaled(i32::from(column.scale) - own_scale);
            // This pivot's rounding reaches the later one, times the square of the ratio.
            let carried = ratio.log2().clamp(-30, 30) as i8 * 2 + own.rounding_bits;
            column.rounding_bits = column.rounding_bits.max(carried).min(60);
            subtract_multiple(later_sums.split_off_mut(..row.len())?, multiplier, row);
            row = row.get(1..)?;
        }
    }
    *factor.last_mut()? = unscaled((*sums.first()?).max(0), columns.first()?);
    Some(())
}

/// Takes `row` × `multiplier`/2⁶⁴ from `sums`. Apart, so that a Cortex-M0 has registers for it.
#[inline(never)]
fn subtract_multiple(sums: &mut [i64], multiplier: i64, row: &[i64]) {
    for (sum, &above) in sums.iter_mut().zip(row) {
        stay_rolled();
        *sum = sum.wrapping_sub(high_product(multiplier, above));
    }
}
