//! Conversions between `f32` and `u64`, with the bits of a cast.
//!
//! libgcc's go by way of `double`, which brings 4 KB of routines to a C program that has only floats.

const TWO_TO_THE_32: f32 = 4_294_967_296.0;

/// The nearest float.
#[inline(always)]
pub(super) fn to_f32(whole: u64) -> f32 {
    u32::try_from(whole).map_or_else(|_| large_to_f32(whole), |small| small as f32)
}

#[inline(never)]
fn large_to_f32(mut whole: u64) -> f32 {
    let mut exponent = 0;
    while whole >> 32 != 0 {
        // The last bit records whether any were shifted out, which is all that rounding needs.
        whole = whole >> 4 | u64::from(whole & 0xf != 0);
        exponent += 4;
    }
    f32::from_bits((whole as u32 as f32).to_bits() + (exponent << 23))
}

/// Rounded toward zero, and saturated.
#[inline(never)]
pub(super) fn from_f32(value: f32) -> u64 {
    let high = (value * (1.0 / TWO_TO_THE_32)) as u32;
    if high == u32::MAX {
        return u64::MAX;
    }
    u64::from(high) << 32 | u64::from((value - high as f32 * TWO_TO_THE_32) as u32)
}

#[cfg(test)]
mod tests {
    use rand_core::Rng;

    #[test]
    fn the_bits_are_those_of_a_cast() {
        let mut rng = rand_pcg::Pcg32::new(1, 1);
        for turn in 0..500_000 {
            // With 25 bits or fewer, and then one more or less, many are at or beside a tie.
            let few_bits = rng.next_u64() >> 39 << (turn % 40);
            let any = rng.next_u64() >> (turn % 64);
            for whole in [any, few_bits, few_bits + 1, few_bits.wrapping_sub(1)] {
                assert_eq!(super::to_f32(whole), whole as f32, "{whole}");
            }
            let value = f32::from_bits(rng.next_u32());
            assert_eq!(super::from_f32(value), value as u64, "{value}");
        }
        assert_eq!(super::from_f32(f32::INFINITY), u64::MAX);
    }
}
