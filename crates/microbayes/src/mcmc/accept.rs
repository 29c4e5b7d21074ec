//! The Metropolis test ln u < ln ratio, nearly always without the logarithm.
//!
//! The first 8 bits of u put ln u between two entries of a table. Only when the ratio falls between
//! the same two, once in 256 tests, are the other bits drawn and the logarithm taken.

use rand_core::Rng;

use crate::Real;

/// Logarithms are compared in 16.16 fixed point, where this stands for 1.
pub(super) const FIXED_ONE: f64 = 65536.0;

/// ln x in fixed point, to the nearest, for tables that the compiler builds.
pub(super) const fn fixed_ln(mut x: f64) -> i32 {
    let mut ln = 0.0;
    while x > 1.0 {
        x *= 0.5;
        ln += core::f64::consts::LN_2;
    }
    // ln x = 2 atanh r, with |r| at most 1/3.
    let ratio = (x - 1.0) / (x + 1.0);
    let (mut power, mut odd) = (2.0 * ratio, 1.0);
    while odd < 30.0 {
        ln += power / odd;
        power *= ratio * ratio;
        odd += 2.0;
    }
    (ln * FIXED_ONE + 0.5) as i32
}

/// ln(k / 256) in fixed point.
static LN_FRACTION: [i32; 257] = {
    let mut table = [i32::MIN; 257];
    let mut k = 1;
    while k <= 256 {
        table[k] = fixed_ln(k as f64) - fixed_ln(256.0);
        k += 1;
    }
    table
};

/// Covers the rounding of the table and of the ratio, so that the shortcut changes no decision.
const MARGIN: i32 = 4;

/// Accepts with probability exp(`ln_ratio` + `fixed_correction`). `leading` is 8 fresh random bits.
#[inline(always)]
pub(super) fn accepts<T: Real, R: Rng + ?Sized>(
    ln_ratio: T,
    fixed_correction: i32,
    leading: u8,
    rng: &mut R,
) -> bool {
    let fixed_ratio = (ln_ratio * T::of(FIXED_ONE)).to_i32().saturating_add(fixed_correction);
    let index = usize::from(leading);
    if fixed_ratio > LN_FRACTION[index + 1] + MARGIN {
        true
    } else if fixed_ratio < LN_FRACTION[index].saturating_sub(MARGIN) {
        false
    } else {
        accepts_exactly(ln_ratio, fixed_correction, leading, rng.next_u32())
    }
}

#[cold]
#[inline(never)]
fn accepts_exactly<T: Real>(
    ln_ratio: T,
    fixed_correction: i32,
    leading: u8,
    trailing: u32,
) -> bool {
    let u = (T::from_u32(leading.into()) + open_unit(trailing)) * T::of(1.0 / 256.0);
    u.ln() < ln_ratio + T::from_i32(fixed_correction) * T::of(1.0 / FIXED_ONE)
}

/// Random bits as a fraction that is above zero, and as fine near zero as the bits allow.
#[inline(always)]
pub(super) fn open_unit<T: Real>(bits: u32) -> T {
    (T::from_u32(bits) + T::HALF) * T::of(1.0 / 4_294_967_296.0)
}

#[cfg(test)]
mod tests {
    use rand_pcg::Pcg32;

    use super::*;

    #[test]
    fn the_table_changes_no_decision() {
        let mut rng = Pcg32::new(1, 1);
        for leading in 0..=255 {
            // Ratios within a few units of the table's entries, where its rounding could show.
            for (edge, offset) in (0..2).flat_map(|edge| (-40..40).map(move |at| (edge, at))) {
                let edge = Real::ln((f64::from(leading) + f64::from(edge)) / 256.0);
                let ln_ratio = edge + f64::from(offset) / (4.0 * FIXED_ONE) - 1.0;
                let exact = accepts_exactly(ln_ratio, 65536, leading, rng.clone().next_u32());
                assert_eq!(accepts(ln_ratio, 65536, leading, &mut rng), exact);
            }
        }
    }

    #[test]
    fn zero_density_is_never_accepted() {
        let mut rng = Pcg32::new(1, 1);
        assert!((0..=255).all(|leading| !accepts(f32::NEG_INFINITY, 1 << 29, leading, &mut rng)));
    }
}
