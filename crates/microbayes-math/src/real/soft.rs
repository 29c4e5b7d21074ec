//! `f32` products and sums in integer arithmetic, for the Cortex-M0.
//!
//! The compiler's own routines serve every float width and every special value, in about 110
//! instructions each. These take only normal numbers, leave the rest to those, and give the same
//! bits in about two thirds of the instructions.

const SIGN: u32 = 1 << 31;
/// The largest exponent field, less the one that a significand's leading bit adds to it.
const LARGEST_BASE: u32 = 253;

/// a·b.
#[inline(never)]
pub(super) fn product(a: f32, b: f32) -> f32 {
    multiply(a.to_bits(), b.to_bits()).map_or_else(|| unusual_product(a, b), f32::from_bits)
}

/// c + a·b, with the product rounded first.
#[inline(never)]
pub(super) fn plus_product(c: f32, a: f32, b: f32) -> f32 {
    let Some(product) = multiply(a.to_bits(), b.to_bits()) else {
        return unusual_plus_product(c, a, b);
    };
    add(c.to_bits(), product).map_or_else(|| c + f32::from_bits(product), f32::from_bits)
}

/// The fallback for zeros, subnormals, infinities and NaNs. If it were inlined, the compiler would
/// assume that a float product is cheap, and compute it on every call.
#[inline(never)]
fn unusual_product(a: f32, b: f32) -> f32 {
    a * b
}

/// A factor of zero is common: a model that does not forget has a rate of zero.
#[inline(never)]
fn unusual_plus_product(c: f32, a: f32, b: f32) -> f32 {
    let (first, second) = (a.to_bits(), b.to_bits());
    let vanishes = |zero: u32, other: u32| zero << 1 == 0 && exponent(other) < 255;
    if exponent(c.to_bits()) > 0 && (vanishes(first, second) || vanishes(second, first)) {
        return c;
    }
    c + unusual_product(a, b)
}

#[inline(always)]
fn exponent(bits: u32) -> u32 {
    bits << 1 >> 24
}

/// The 24 bits of a normal number, at the top of the word.
#[inline(always)]
fn significand(bits: u32) -> u32 {
    bits << 8 | SIGN
}

#[inline(always)]
fn multiply(a: u32, b: u32) -> Option<u32> {
    let is_normal = |bits| exponent(bits).wrapping_sub(1) < 254;
    let base = (exponent(a) + exponent(b)).wrapping_sub(128);
    if !(is_normal(a) && is_normal(b) && base < LARGEST_BASE) {
        return None;
    }
    // The top 32 bits of a 48-bit product, from the 32-bit multiply that the chip has.
    let (a_high, a_low) = (significand(a) >> 16, a & 0xff);
    let (b_high, b_low) = (significand(b) >> 16, b & 0xff);
    let middle = a_high * b_low + a_low * b_high + ((a_low * b_low) >> 8);
    let is_inexact = a.wrapping_mul(b) << 16 != 0;
    let top = (a_high * b_high + (middle >> 8)) | u32::from(is_inexact);
    let (base, top) = if top & SIGN == 0 { (base, top << 1) } else { (base + 1, top) };
    Some(rounded(a ^ b, base, top))
}

#[inline(always)]
fn add(a: u32, b: u32) -> Option<u32> {
    let (large, small) = if a << 1 < b << 1 { (b, a) } else { (a, b) };
    let (mut base, gap) = (exponent(large), exponent(large) - exponent(small));
    if exponent(small) == 0 || base > LARGEST_BASE {
        return None;
    }
    if gap > 25 {
        return Some(large);
    }
    // One bit of room for a carry. The last bit is sticky: it is set if any were shifted out.
    let (whole, part) = (significand(large) >> 1, significand(small) >> 1);
    let aligned = part >> gap | u32::from(part >> gap << gap != part);
    let mut total = if (a ^ b) & SIGN == 0 { whole + aligned } else { whole - aligned };
    if total == 0 {
        return Some(0);
    }
    while total & SIGN == 0 {
        total <<= 1;
        base = base.checked_sub(1)?;
    }
    Some(rounded(large, base, total))
}

/// The float nearest to `top`, whose first bit is set, with ties to even.
#[inline(always)]
fn rounded(signed: u32, base: u32, top: u32) -> u32 {
    let bits = (signed & SIGN) | ((base << 23) + (top >> 8));
    bits + u32::from(top << 24 | (bits & 1) > SIGN)
}

#[cfg(test)]
mod tests {
    use rand_core::Rng;

    /// Zero, or any sign and exponent. Significands often have few bits, so that ties are common.
    fn awkward(rng: &mut impl Rng) -> f32 {
        let (bits, choice) = (rng.next_u32(), rng.next_u32());
        if choice >> 28 == 0 {
            return f32::from_bits(bits & super::SIGN);
        }
        let low_bits = (1 << (choice % 24)) - 1;
        let bits = if choice & 0x100 == 0 { bits & !low_bits } else { bits | low_bits };
        // Half the exponents are within 16 of that of 1.
        f32::from_bits(if choice & 0x200 == 0 { bits } else { (bits & 0x8fff_ffff) + (112 << 23) })
    }

    #[test]
    fn the_bits_are_those_of_the_hardware() {
        let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        let mut rng = rand_pcg::Pcg32::new(1, 1);
        for _ in 0..5_000_000 {
            let [a, b, c] = core::array::from_fn(|_| awkward(&mut rng));
            assert!(same(super::product(a, b), a * b), "{a:e} * {b:e}");
            let cancelling = f32::from_bits((-a * b).to_bits() ^ (c.to_bits() >> 27));
            for c in [c, cancelling] {
                assert!(same(super::plus_product(c, a, b), c + a * b), "{c:e} + {a:e} * {b:e}");
            }
        }
    }
}
