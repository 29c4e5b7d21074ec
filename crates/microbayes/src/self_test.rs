//! Does this chip's arithmetic give the host's bits?
//!
//! The estimators count on IEEE 754 arithmetic that rounds to nearest and keeps subnormals. A boot
//! loader, an RTOS, a DSP library or float routines in ROM can change that, and an emulator will not
//! show it. Call [`run`] once at start-up, in the task that will use the estimators: float modes
//! belong to the task or interrupt that sets them.
//!
//! ```
//! microbayes::self_test::run::<f32>()?;
//! # Ok::<(), microbayes::self_test::Fault>(())
//! ```

use core::fmt;
use core::hint::black_box;

use rand_core::Rng;

use crate::regression::{Noise, Prior, Regression};
use crate::{Forgetting, Pcg32, Real};

/// How a chip differs from the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Fault {
    /// Results are not rounded to nearest, with ties to even.
    Rounding,
    /// Subnormal operands or results are taken as zero.
    FlushToZero,
    /// A sum, product, quotient, root or conversion has other bits.
    Arithmetic,
    /// The arithmetic is sound, but a logarithm or an exponential has other bits.
    Functions,
    /// The arithmetic is sound, but a regression ends with other bits.
    Estimator,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Rounding => "floats are not rounded to nearest: reset the rounding mode",
            Self::FlushToZero => "subnormal floats are flushed to zero: turn that mode off",
            Self::Arithmetic => "float arithmetic is not IEEE 754: link other float routines",
            Self::Functions => "ln or exp gives other bits: check the version of libm",
            Self::Estimator => "a regression gives other bits: check the compiler's flags",
        })
    }
}

impl core::error::Error for Fault {}

/// Runs known cases in the float `T`, and compares their results with the host's.
///
/// # Errors
/// The first difference, the most basic first.
pub fn run<T: Real>() -> Result<(), Fault> {
    let require = |holds: bool, fault| holds.then_some(()).ok_or(fault);
    require(rounds_to_nearest::<T>(), Fault::Rounding)?;
    require(keeps_subnormals::<T>(), Fault::FlushToZero)?;
    let [of_arithmetic, of_functions, of_regression] = host_digests::<T>();
    require(arithmetic::<T>() == of_arithmetic, Fault::Arithmetic)?;
    require(functions::<T>() == of_functions, Fault::Functions)?;
    require(regression::<T>() == Some(of_regression), Fault::Estimator)
}

/// A unit test holds these to what the host computes.
const fn host_digests<T: Real>() -> [u32; 3] {
    if T::BITS == 32 {
        [0xbd1c_23b6, 0x6fe0_6404, 0x5adb_e843]
    } else {
        [0xd35c_b15b, 0x24d1_be26, 0x5f5e_8ebc]
    }
}

fn rounds_to_nearest<T: Real>() -> bool {
    // Quarters of the last place that are added to 1, and the whole places that must be kept.
    [(1, 0), (2, 0), (3, 1), (6, 2)].into_iter().all(|(quarters, kept)| {
        let added = T::EPSILON * T::of(0.25) * T::from_u32(quarters);
        (black_box(T::ONE) + black_box(added)).to_bits() == T::ONE.to_bits() + kept
    })
}

/// By bits, since a chip that flushes subnormals also compares them as zero.
fn keeps_subnormals<T: Real>() -> bool {
    let normal = T::MIN_POSITIVE.to_bits();
    let halved = black_box(T::MIN_POSITIVE) * black_box(T::HALF);
    let doubled = black_box(T::from_bits(normal / 2)) * black_box(T::TWO);
    (halved.to_bits(), doubled.to_bits()) == (normal / 2, normal)
}

/// Operands from the whole range of the float. No result is NaN, whose bits may differ.
fn arithmetic<T: Real>() -> u32 {
    let (mut rng, mut digest) = (generator(), Digest::EMPTY);
    for _ in 0..64 {
        let bits = rng.next_u64();
        // Floats of a like size cancel and carry; floats far apart overflow and underflow.
        let near = bits ^ (rng.next_u64() & (2 * T::MIN_POSITIVE.to_bits() - 1));
        let [a, near, far] = [bits, near, rng.next_u64()].map(T::from_bits);
        for b in [near, far].into_iter().filter(|b| a.is_finite() && b.is_finite()) {
            digest.take(&[a + b, a - b, a * b, a / b, a.lesser(b), b.abs().sqrt()]);
        }
        let whole = T::from_u32(bits as u32);
        digest.take(&[whole, T::from_u64(bits), T::from_i32((whole * T::of(-1e-4)).to_i32())]);
    }
    digest.0
}

fn functions<T: Real>() -> u32 {
    let (mut rng, mut digest) = (generator(), Digest::EMPTY);
    for _ in 0..16 {
        let x = fraction::<T>(&mut rng) * T::of(20.0);
        digest.take(&[x.ln(), x.exp(), (-x).exp()]);
    }
    digest.0
}

/// A sensor's line, learned from raw counts while forgetting.
fn regression<T: Real>() -> Option<u32> {
    let (mut rng, mut digest) = (generator(), Digest::EMPTY);
    let prior = Prior::isotropic(T::of(100.0), Noise::learned(T::HALF, T::ONE));
    let mut model = Regression::<T, 2>::with_forgetting(prior, Forgetting::window(50)).ok()?;
    for _ in 0..32 {
        let counts = fraction::<T>(&mut rng) * T::of(4096.0);
        let reading = counts * T::of(0.05) - T::of(40.0) + fraction(&mut rng);
        let surprise = model.observe(&[T::ONE, counts], reading).ok()??;
        digest.take(&[surprise.error, surprise.scale]);
    }
    Some(digest.0)
}

/// Hidden from the compiler, which would otherwise do the arithmetic in the chip's place.
fn generator() -> Pcg32 {
    black_box(Pcg32::new(754, 1))
}

fn fraction<T: Real>(rng: &mut Pcg32) -> T {
    T::from_u32(rng.next_u32() | 1) * T::of(1.0 / 4_294_967_296.0)
}

/// A hash in which a change to any one word changes the result.
struct Digest(u32);

impl Digest {
    const EMPTY: Self = Self(0);

    fn take<T: Real>(&mut self, values: &[T]) {
        for bits in values.iter().map(|value| value.to_bits()) {
            for word in [bits as u32, (bits >> 32) as u32] {
                self.0 = (self.0.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Real, arithmetic, functions, host_digests, regression, run};

    fn digests<T: Real>() -> [u32; 3] {
        [arithmetic::<T>(), functions::<T>(), regression::<T>().unwrap()]
    }

    #[test]
    fn the_known_answers_are_those_of_the_host() {
        let found = [digests::<f32>(), digests::<f64>()];
        let known = [host_digests::<f32>(), host_digests::<f64>()];
        assert_eq!(found, known, "if the bits were meant to change, they are now {found:#x?}");
        assert_eq!((run::<f32>(), run::<f64>()), (Ok(()), Ok(())));
    }
}
