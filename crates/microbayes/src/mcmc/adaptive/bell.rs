//! The distribution of the adaptive sampler's proposals: a normal's shoulders, a Cauchy's tails.
//!
//! Each side is 127 flat bins of equal probability under a Student-t with 31 degrees of freedom,
//! and one bin that falls as 1/z² without end. So a draw costs 16 random bits and one table row,
//! and the row also gives its exact density, with no logarithm. Along each axis the tails are
//! heavier than those of any posterior that has a mean.

use rand_core::Rng;

use crate::Real;
use crate::mcmc::accept::{TICKS, ln_ticks, open_unit};

const BINS: usize = 128;
const TAIL: usize = BINS - 1;
/// Edges and widths are whole numbers of this unit.
const UNIT: f64 = 1.0 / 4096.0;

#[derive(Clone, Copy)]
struct Bin {
    start: u16,
    width: u16,
    /// ln `width` in ticks, which is -ln density up to a constant.
    rarity: i32,
}

/// The width that holds one bin's probability at `z`.
const fn width_at(z: f64) -> f64 {
    const DENSITY_AT_ZERO: f64 = 0.395_738;
    let base = 1.0 + z * z / 31.0;
    let fourth = base * base * base * base;
    fourth * fourth * fourth * fourth / (2.0 * BINS as f64 * DENSITY_AT_ZERO)
}

const fn bins() -> [Bin; BINS] {
    let mut table = [Bin { start: 0, width: 0, rarity: 0 }; BINS];
    let (mut edge, mut index) = (0.0, 0);
    while index < BINS {
        let start = (edge / UNIT) as u16;
        edge += width_at(if index < TAIL { edge + 0.5 * width_at(edge) } else { edge });
        let width = (edge / UNIT) as u16 - start;
        table[index] = Bin { start, width, rarity: ln_ticks(width as f64) };
        index += 1;
    }
    table
}

static TABLE: [Bin; BINS] = bins();
const TAIL_BIN: Bin = bins()[TAIL];
const TAIL_START: f64 = TAIL_BIN.start as f64 * UNIT;
const TAIL_SCALE: f64 = TAIL_BIN.width as f64 * UNIT;

/// Independent draws, and their [`rarity`]. `dither` is 8 random bits that all share as their
/// finest.
#[inline(always)]
pub(super) fn draw<T: Real, const D: usize, R: Rng + ?Sized>(
    dither: u8,
    rng: &mut R,
) -> ([T; D], i32) {
    let (mut draws, mut rarity) = ([T::ZERO; D], 0_i32);
    let (pairs, last) = draws.as_chunks_mut();
    let mut next = |bits: u32, rng: &mut R| {
        let (z, its_rarity) = draw_one(bits as u16, dither, rng);
        rarity = rarity.wrapping_add(its_rarity);
        z
    };
    for pair in pairs {
        let bits = rng.next_u32();
        *pair = [next(bits, rng), next(bits >> 16, rng)];
    }
    for z in last {
        *z = next(rng.next_u32(), rng);
    }
    (draws, rarity)
}

/// From the lowest, `bits` give the bin, the sign and the place in the bin.
#[inline(always)]
fn draw_one<T: Real, R: Rng + ?Sized>(bits: u16, dither: u8, rng: &mut R) -> (T, i32) {
    let (index, negative) = (usize::from(bits) % BINS, bits & 0x80 != 0);
    if index == TAIL {
        return draw_tail(rng.next_u32(), negative);
    }
    let bin = &TABLE[index];
    let place = i32::from(bits & 0xff00 | u16::from(dither));
    let size = (i32::from(bin.start) << 16) + i32::from(bin.width) * place;
    (T::from_i32(if negative { -size } else { size }) * T::of(UNIT / 65536.0), bin.rarity)
}

#[cold]
#[inline(never)]
fn draw_tail<T: Real>(bits: u32, negative: bool) -> (T, i32) {
    let stretch = T::ONE / open_unit(bits);
    let size = T::of(TAIL_START - TAIL_SCALE) + T::of(TAIL_SCALE) * stretch;
    (if negative { -size } else { size }, tail_rarity(stretch))
}

fn tail_rarity<T: Real>(stretch: T) -> i32 {
    // No draw stretches this far. The cap keeps a sum over 32 parameters from overflowing.
    let stretch = T::of(1e30).lesser(stretch);
    TAIL_BIN.rarity.wrapping_add((stretch.ln() * T::of(2.0 * TICKS)).to_i32())
}

/// -ln density of the draws `z` in ticks, up to a constant that makes it positive.
#[inline]
pub(super) fn rarity<T: Real>(z: &[T]) -> i32 {
    z.iter().fold(0, |sum, z| sum.wrapping_add(rarity_of_size(z.abs())))
}

#[inline(always)]
fn rarity_of_size<T: Real>(size: T) -> i32 {
    if !(size < T::of(TAIL_START)) {
        return tail_rarity((size - T::of(TAIL_START - TAIL_SCALE)) * T::of(1.0 / TAIL_SCALE));
    }
    let units = (size * T::of(1.0 / UNIT)).to_i32();
    let bin = [64, 32, 16, 8, 4, 2, 1].into_iter().fold(0, |bin, stride| {
        let beyond = i32::from(TABLE[(bin + stride) % BINS].start) <= units;
        core::hint::select_unpredictable(beyond, bin + stride, bin)
    });
    TABLE[bin % BINS].rarity
}

#[cfg(test)]
mod tests {
    use rand_pcg::Pcg32;

    use super::*;

    #[test]
    fn a_draw_has_the_rarity_that_is_looked_up_for_it() {
        let mut rng = Pcg32::new(1, 1);
        for bits in 0..=u16::MAX {
            let (z, drawn) = draw_one::<f64, _>(bits, bits as u8, &mut rng);
            assert!((rarity(&[z]) - drawn).abs() <= 1, "{z}");
        }
    }

    /// Draws weighted by 1/density measure length: every interval's share is its width.
    #[test]
    fn rarity_is_the_density_of_the_draws() {
        const DRAWS: u32 = 1_000_000;
        const EDGES: [f64; 8] = [-12.0, -4.0, -2.0, -0.3, 0.0, 1.0, 3.0, 6.0];
        let mut rng = Pcg32::new(2, 1);
        let mut sums = [(0.0, 0.0); EDGES.len() - 1];
        for _ in 0..DRAWS {
            let ([z], rarity) = draw::<f64, 1, _>(rng.next_u32() as u8, &mut rng);
            let length = Real::exp(f64::from(rarity) / TICKS) * UNIT * 256.0 / f64::from(DRAWS);
            if let Some(at) = EDGES.windows(2).position(|ends| (ends[0]..ends[1]).contains(&z)) {
                sums[at] = (sums[at].0 + length, sums[at].1 + length * length);
            }
        }
        for (ends, (length, variance)) in EDGES.windows(2).zip(sums) {
            assert!((length - (ends[1] - ends[0])).abs() < 4.0 * Real::sqrt(variance), "{ends:?}");
        }
    }
}
