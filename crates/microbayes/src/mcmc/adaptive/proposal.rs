//! The distribution of the adaptive sampler's proposals: nearly normal, with Cauchy tails.
//!
//! Each side is 127 flat bins of equal probability under a Student-t with 31 degrees of freedom,
//! and one bin that falls as 1/z² without end. So a draw costs 16 random bits and one table row,
//! and the row also gives its exact density, with no logarithm. Along each axis the tails are
//! heavier than those of any posterior that has a mean.

use rand_core::Rng;

use crate::Real;
use crate::entries::{set, unrolled};
use crate::mcmc::accept::{FIXED_ONE, fixed_ln, open_unit};

const BINS: usize = 128;
const TAIL: usize = BINS - 1;
/// Edges and widths are whole numbers of this unit.
const UNIT: f64 = 1.0 / 4096.0;

#[derive(Clone, Copy)]
struct Bin {
    start: u16,
    width: u16,
    /// ln `width` in fixed point, which is -ln density up to a constant.
    neg_ln_q: i32,
}

/// The width that holds one bin's probability at `z`.
const fn width_at(z: f64) -> f64 {
    const DENSITY_AT_ZERO: f64 = 0.395_738;
    let base = 1.0 + z * z / 31.0;
    let fourth = base * base * base * base;
    fourth * fourth * fourth * fourth / (2.0 * BINS as f64 * DENSITY_AT_ZERO)
}

const fn bins() -> [Bin; BINS] {
    let mut table = [Bin { start: 0, width: 0, neg_ln_q: 0 }; BINS];
    let (mut edge, mut index) = (0.0, 0);
    while index < BINS {
        let start = (edge / UNIT) as u16;
        edge += width_at(if index < TAIL { edge + 0.5 * width_at(edge) } else { edge });
        let width = (edge / UNIT) as u16 - start;
        table[index] = Bin { start, width, neg_ln_q: fixed_ln(width as f64) };
        index += 1;
    }
    table
}

/// The tail's entry is so negative that a sum over all parameters is negative if any draw fell
/// there.
static TABLE: [Bin; BINS] = {
    let mut table = bins();
    table[TAIL].neg_ln_q = i32::MIN / 64;
    table
};
const TAIL_BIN: Bin = bins()[TAIL];
pub(super) const TAIL_START: f64 = TAIL_BIN.start as f64 * UNIT;
const TAIL_SCALE: f64 = TAIL_BIN.width as f64 * UNIT;

/// The means of z² and z⁴ over the draws that are short of [`TAIL_START`].
pub(super) const CORE_MOMENTS: (f64, f64) = {
    let (table, mut sums, mut index) = (bins(), (0.0, 0.0), 0);
    while index < TAIL {
        let width = table[index].width as f64 * UNIT;
        let middle = table[index].start as f64 * UNIT + 0.5 * width;
        let (square, spread) = (middle * middle, width * width / 12.0);
        sums.0 += square + spread;
        sums.1 += square * square + 6.0 * square * spread + 1.8 * spread * spread;
        index += 1;
    }
    (sums.0 / TAIL as f64, sums.1 / TAIL as f64)
};

/// Narrower than any bin, so that a size is in the bin that [`GUIDE`] gives, or in the next.
const GUIDE_STEP: u16 = 32;

/// A guide table (Chen and Asau 1974): the bin at each multiple of [`GUIDE_STEP`].
static GUIDE: [u8; (TAIL_BIN.start / GUIDE_STEP) as usize + 1] = {
    let (table, mut guide) = (bins(), [0; (TAIL_BIN.start / GUIDE_STEP) as usize + 1]);
    let (mut index, mut bin) = (0, 0);
    while index < guide.len() {
        if bin < TAIL && table[bin + 1].start <= index as u16 * GUIDE_STEP {
            bin += 1;
        }
        guide[index] = bin as u8;
        index += 1;
    }
    guide
};

/// Independent draws, and their [`neg_ln_q`]. `dither` is 8 random bits, which all of them take
/// as their least significant.
#[inline(always)]
pub(super) fn draw<T: Real, const D: usize, R: Rng + ?Sized>(
    dither: u8,
    rng: &mut R,
) -> ([T; D], i32) {
    let (mut draws, mut neg_ln_q, mut bits) = ([T::ZERO; D], 0_i32, 0);
    unrolled!(index in D => {
        bits = if index & 1 == 0 { rng.next_u32() } else { bits >> 16 };
        let (z, its_neg_ln_q) = draw_in_bin(bits, dither);
        set(&mut draws, index, z);
        neg_ln_q = neg_ln_q.wrapping_add(its_neg_ln_q);
    });
    if neg_ln_q < 0 { stretch_tails(draws, rng) } else { (draws, neg_ln_q) }
}

/// From the lowest, 16 of `bits` give the bin, the sign and the place in the bin.
#[inline(always)]
fn draw_in_bin<T: Real>(bits: u32, dither: u8) -> (T, i32) {
    let bin = &TABLE[bits as usize % BINS];
    let place = i32::from(bits as u16 & 0xff00 | u16::from(dither));
    let size = (i32::from(bin.start) << 16) + i32::from(bin.width) * place;
    let signed = if bits & 0x80 == 0 { size } else { -size };
    (T::from_i32(signed) * T::of(UNIT / 65536.0), bin.neg_ln_q)
}

/// Spreads the draws that fell in the last bin over the whole tail.
#[cold]
#[inline(never)]
fn stretch_tails<T: Real, const D: usize, R: Rng + ?Sized>(
    mut draws: [T; D],
    rng: &mut R,
) -> ([T; D], i32) {
    for z in draws.iter_mut().filter(|z| z.abs() >= T::of(TAIL_START)) {
        let size = T::of(TAIL_START - TAIL_SCALE) + T::of(TAIL_SCALE) / open_unit(rng.next_u32());
        *z = if *z < T::ZERO { -size } else { size };
    }
    (draws, neg_ln_q(&draws))
}

#[cold]
fn tail_neg_ln_q<T: Real>(size: T) -> i32 {
    let stretch = (size - T::of(TAIL_START - TAIL_SCALE)) * T::of(1.0 / TAIL_SCALE);
    // No draw stretches this far. The cap keeps a sum over 32 parameters from overflowing.
    let stretch = T::of(1e30).lesser(stretch);
    TAIL_BIN.neg_ln_q.wrapping_add((stretch.ln() * T::of(2.0 * FIXED_ONE)).to_i32())
}

/// -ln density of the draws `z` in fixed point, up to a constant that makes it positive.
#[inline]
pub(super) fn neg_ln_q<T: Real>(z: &[T]) -> i32 {
    z.iter().fold(0, |sum, z| sum.wrapping_add(neg_ln_q_of_size(z.abs())))
}

#[inline(always)]
fn neg_ln_q_of_size<T: Real>(size: T) -> i32 {
    if !(size < T::of(TAIL_START)) {
        return tail_neg_ln_q(size);
    }
    let units = (size * T::of(1.0 / UNIT)).to_i32() as u16;
    let first = GUIDE.get(usize::from(units / GUIDE_STEP)).map_or(0, |&bin| usize::from(bin));
    let bin = first + usize::from(TABLE[(first + 1) % BINS].start <= units);
    TABLE[bin % BINS].neg_ln_q
}

#[cfg(test)]
mod tests {
    use rand_pcg::Pcg32;

    use super::*;

    #[test]
    fn a_draw_has_the_density_that_is_looked_up_for_it() {
        for bits in (0..1 << 16).filter(|&bits| bits as usize % BINS != TAIL) {
            let (z, drawn) = draw_in_bin::<f64>(bits, bits as u8);
            assert_eq!(neg_ln_q(&[z]), drawn, "{z}");
        }
    }

    /// Draws weighted by 1/density measure length: every interval's share is its width.
    #[test]
    fn q_is_the_density_of_the_draws() {
        const DRAWS: u32 = 1_000_000;
        const EDGES: [f64; 8] = [-12.0, -4.0, -2.0, -0.3, 0.0, 1.0, 3.0, 6.0];
        let mut rng = Pcg32::new(2, 1);
        let mut sums = [(0.0, 0.0); EDGES.len() - 1];
        for _ in 0..DRAWS {
            let ([z], neg_ln_q) = draw::<f64, 1, _>(rng.next_u32() as u8, &mut rng);
            let length =
                Real::exp(f64::from(neg_ln_q) / FIXED_ONE) * UNIT * 256.0 / f64::from(DRAWS);
            if let Some(at) = EDGES.windows(2).position(|ends| (ends[0]..ends[1]).contains(&z)) {
                sums[at] = (sums[at].0 + length, sums[at].1 + length * length);
            }
        }
        for (ends, (length, variance)) in EDGES.windows(2).zip(sums) {
            assert!((length - (ends[1] - ends[0])).abs() < 4.0 * Real::sqrt(variance), "{ends:?}");
        }
    }
}
