//! Adding eight readings at a time, which suits the paired multiplications of Arm's DSP extension.

use super::{FULL, Sums};
use crate::entries::unrolled;
use crate::{Result, Size, Supported};

const ROWS: usize = 8;

/// [`Sums`] of `i16` that hold readings back, and add eight at once. The sums are the same.
///
/// On a Cortex-M4 or M7 the mean cost is about half, and every eighth call does nearly all the work.
/// Other chips gain less, for more flash.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Buffered<const D: usize>
where
    Size<D>: Supported,
{
    /// How many readings are waiting.
    held: usize,
    /// By column, so that one load gives two readings.
    columns: [[i16; ROWS]; D],
    sums: Sums<i16, D>,
}

impl<const D: usize> Buffered<D>
where
    Size<D>: Supported,
{
    /// Sums of no readings. They can be a `static`.
    pub const fn new() -> Self {
        Self { held: 0, columns: [[0; ROWS]; D], sums: Sums::<i16, D>::new() }
    }

    /// As [`Sums::observe`].
    ///
    /// # Errors
    /// [`OutOfRange`](crate::Error::OutOfRange) once the sums have no room for eight more readings.
    #[inline(always)]
    pub fn observe<const N: usize>(&mut self, features: &[i16; N], reading: i16) -> Result<()> {
        const { assert!(N + 1 == D, "sums of D coefficients take D - 1 features") };
        if self.sums.state.readings > u32::MAX - ROWS as u32 {
            return Err(FULL);
        }
        let row = self.held % ROWS;
        unrolled!(column in D => {
            if let Some(place) = self.columns.get_mut(column).and_then(|it| it.get_mut(row)) {
                *place = features.get(column).copied().unwrap_or(reading);
            }
        });
        self.held = row + 1;
        if self.held == ROWS {
            self.add_held();
        }
        Ok(())
    }

    /// Adds the readings that are waiting, and gives the sums: to solve, take, save or restore.
    pub fn flush(&mut self) -> &mut Sums<i16, D> {
        for column in &mut self.columns {
            column.iter_mut().skip(self.held).for_each(|stale| *stale = 0);
        }
        self.add_held();
        &mut self.sums
    }

    #[inline(never)]
    fn add_held(&mut self) {
        let (columns, held) = (&self.columns, core::mem::take(&mut self.held) as u32);
        let column = |index: usize| columns.get(index).unwrap_or(&[0; ROWS]);
        // Whole numbers pass every check, so this cannot fail.
        _ = self.sums.change(
            #[inline(always)]
            |_, state| {
                state.readings = state.readings.wrapping_add(held);
                state.add(
                    #[inline(always)]
                    |i, sum| plus_products(sum, column(i), &[1; ROWS]),
                    #[inline(always)]
                    |i, j, sum| plus_products(sum, column(i), column(j)),
                );
                Ok(())
            },
        );
        self.sums.count = self.sums.state.readings.into();
    }
}

impl<const D: usize> Default for Buffered<D>
where
    Size<D>: Supported,
{
    fn default() -> Self {
        Self::new()
    }
}

#[inline(always)]
fn plus_products(sum: i64, a: &[i16; ROWS], b: &[i16; ROWS]) -> i64 {
    let pairs = a.as_chunks().0.iter().zip(b.as_chunks().0);
    pairs.fold(sum, |sum, (&a, &b)| plus_two_products(sum, a, b))
}

#[cfg(not(has_dsp))]
#[inline(always)]
fn plus_two_products(sum: i64, a: [i16; 2], b: [i16; 2]) -> i64 {
    let product = |a: i16, b: i16| i64::from(i32::from(a) * i32::from(b));
    sum.wrapping_add(product(a[0], b[0])).wrapping_add(product(a[1], b[1]))
}

#[cfg(has_dsp)]
#[expect(unsafe_code, reason = "the compiler does not choose this instruction itself")]
#[inline(always)]
fn plus_two_products(sum: i64, a: [i16; 2], b: [i16; 2]) -> i64 {
    let packed = |pair: [i16; 2]| u32::from(pair[0] as u16) | u32::from(pair[1] as u16) << 16;
    let (mut low, mut high) = (sum as u32, (sum >> 32) as i32);
    // SAFETY: every Armv7E-M chip has this instruction, which changes only the two registers named.
    unsafe {
        core::arch::asm!(
            "smlald {low}, {high}, {a}, {b}",
            low = inout(reg) low,
            high = inout(reg) high,
            a = in(reg) packed(a),
            b = in(reg) packed(b),
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    i64::from(high) << 32 | i64::from(low)
}
