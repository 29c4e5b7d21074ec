//! Log probabilities of counts, arranged so that huge counts do not cancel.

use super::{LN_SQRT_TAU, deviance, ln_1p_quotient, quick_ln, stirling_error};
use crate::Real;

/// The counts below this have their log factorial in a table.
pub const SMALL_COUNT: u32 = 64;

#[rustfmt::skip]
const LN_FACTORIALS: [f64; SMALL_COUNT as usize] = [
    0.0, 0.0, core::f64::consts::LN_2, 1.791_759_469_228_055,
    3.178_053_830_347_945_8, 4.787_491_742_782_046, 6.579_251_212_010_101, 8.525_161_361_065_415,
    10.604_602_902_745_25, 12.801_827_480_081_469, 15.104_412_573_075_516, 17.502_307_845_873_887,
    19.987_214_495_661_885, 22.552_163_853_123_425, 25.191_221_182_738_68, 27.899_271_383_840_89,
    30.671_860_106_080_672, 33.505_073_450_136_89, 36.395_445_208_033_05, 39.339_884_187_199_495,
    42.335_616_460_753_485, 45.380_138_898_476_91, 48.471_181_351_835_23, 51.606_675_567_764_38,
    54.784_729_398_112_32, 58.003_605_222_980_52, 61.261_701_761_002, 64.557_538_627_006_34,
    67.889_743_137_181_54, 71.257_038_967_168_01, 74.658_236_348_830_16, 78.092_223_553_315_3,
    81.557_959_456_115_04, 85.054_467_017_581_52, 88.580_827_542_197_68, 92.136_175_603_687_1,
    95.719_694_542_143_2, 99.330_612_454_787_43, 102.968_198_614_513_81, 106.631_760_260_643_46,
    110.320_639_714_757_39, 114.034_211_781_461_7, 117.771_881_399_745_07, 121.533_081_515_438_64,
    125.317_271_149_356_9, 129.123_933_639_127_22, 132.952_575_035_616_32, 136.802_722_637_326_35,
    140.673_923_648_234_25, 144.565_743_946_344_9, 148.477_766_951_773_02, 152.409_592_584_497_35,
    156.360_836_303_078_8, 160.331_128_216_630_9, 164.320_112_263_195_17, 168.327_445_448_427_65,
    172.352_797_139_162_8, 176.395_848_406_997_35, 180.456_291_417_543_78, 184.533_828_861_449_48,
    188.628_173_423_671_6, 192.739_047_287_844_9, 196.866_181_672_89, 201.009_316_399_281_52,
];

const LN_FACTORIALS_32: [u32; SMALL_COUNT as usize] = super::narrowed(LN_FACTORIALS);

/// ln k!, for a count below [`SMALL_COUNT`].
#[inline(always)]
pub fn small_ln_factorial<T: Real>(count: u32) -> Option<T> {
    if T::BITS == 32 {
        LN_FACTORIALS_32.get(count as usize).map(|&bits| T::from_bits(bits.into()))
    } else {
        LN_FACTORIALS.get(count as usize).map(|&value| T::of(value))
    }
}

/// ln k! - k ln k + k: what is left of a log factorial once a [`deviance`] has its large terms.
#[inline]
pub fn factorial_remainder<T: Real>(count: T) -> T {
    if count == T::ZERO {
        return T::ZERO;
    }
    T::HALF * quick_ln(count) + T::of(LN_SQRT_TAU) + stirling_error(count)
}

/// The log probability of `count` under a Poisson distribution with this `mean`.
#[inline]
pub fn poisson_ln_probability<T: Real>(count: T, mean: T) -> T {
    -deviance(count, mean, mean - count) - factorial_remainder(count)
}

/// The log probability of `count` events over `exposure`, at a rate that is Gamma(`shape`, `rate`).
#[inline(always)]
pub fn negative_binomial_ln_probability<T: Real>(count: u32, shape: T, rate: T, exposure: T) -> T {
    let share = exposure / (rate + exposure);
    if count < 16
        && let Some(ln_factorial) = small_ln_factorial::<T>(count)
    {
        // For a few events the product that defines it is quickest.
        let (mut product, mut factor) = (T::ONE, shape);
        for _ in 0..count {
            product *= factor * share;
            factor += T::ONE;
        }
        if product >= T::MIN_POSITIVE && product <= T::MAX {
            return quick_ln(product) - ln_factorial - shape * ln_1p_quotient(exposure, rate);
        }
    }
    many_events(T::from_u32(count), shape, share, rate / (rate + exposure))
}

/// A Poisson probability times an Occam factor. `new` is the predicted period's share of the total
/// exposure, and `old` that of the prior.
#[inline(always)]
fn many_events<T: Real>(count: T, shape: T, new: T, old: T) -> T {
    let (total, excess) = (shape + count, shape * new - count * old);
    let poisson = -deviance(count, total * new, excess) - factorial_remainder(count);
    poisson + occam_factor(shape, count, total * old, -excess)
}

/// ln(prior density / posterior density) of a rate, at its posterior mean.
///
/// The prior is Gamma(`shape`, `rate`), and the posterior adds `count` to the shape and `exposure`
/// to the rate. By Bayes' rule, this plus the log likelihood at that mean is the log evidence, and
/// neither part is much larger than their sum.
pub fn ln_occam_factor<T: Real>(shape: T, rate: T, count: T, exposure: T) -> T {
    let (old, new) = (rate / (rate + exposure), exposure / (rate + exposure));
    occam_factor(shape, count, (shape + count) * old, count * old - shape * new)
}

/// The same, given the shape that the posterior mean expects, and its `excess` over the prior's.
#[inline(always)]
fn occam_factor<T: Real>(shape: T, count: T, expected: T, excess: T) -> T {
    stirling_error(shape + count)
        - stirling_error(shape)
        - T::HALF * ln_1p_quotient(count, shape)
        - deviance(shape, expected, excess)
}
