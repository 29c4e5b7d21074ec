//! Random variates from any generator, in bounded time and with the same bits on every chip.
//!
//! Shapes must be positive and finite. An `f32` variate takes 32 random bits at a time, and an
//! `f64` takes 64.

use rand_core::Rng;

use crate::Real;
use crate::special::{deviance, normal_quantile};

/// A rejection sampler that accepts 95% of its tries fails this many with probability 10⁻⁴¹.
const MAX_TRIES: u32 = 32;
/// Counts up to about this size are drawn event by event.
const FEW: u32 = 16;

/// Uniform between 0 and 1, and never either.
#[inline]
pub fn uniform<T: Real, R: Rng + ?Sized>(rng: &mut R) -> T {
    let odd = if T::BITS == 32 {
        T::from_u32(rng.next_u32() >> 8 | 1)
    } else {
        T::from_u64(rng.next_u64() >> 11 | 1)
    };
    odd * (T::HALF * T::EPSILON)
}

/// Uniform above 0 and up to ½, finely spaced near 0 so that tails reach far; and a spare bit.
#[inline(always)]
fn tail_probability<T: Real, R: Rng + ?Sized>(rng: &mut R) -> (T, bool) {
    if T::BITS == 32 {
        let bits = rng.next_u32();
        (T::from_u32(bits | 1) * T::of(0.5 / 4_294_967_296.0), bits & 1 == 1)
    } else {
        let bits = rng.next_u64();
        (T::from_u64(bits | 1) * T::of(0.5 / 18_446_744_073_709_551_616.0), bits & 1 == 1)
    }
}

/// True with this `probability`, which is resolved down to 2⁻³¹ in `f32` and 2⁻⁶³ in `f64`.
#[inline]
#[doc(alias = "bernoulli")]
pub fn happens<T: Real, R: Rng + ?Sized>(rng: &mut R, probability: T) -> bool {
    T::TWO * tail_probability::<T, R>(rng).0 <= probability
}

/// Standard normal, by inversion: no table, no loop, and no logarithm in 85% of draws.
///
/// It reaches 6.3 standard deviations in `f32`, and 9.1 in `f64`.
#[inline]
pub fn normal<T: Real, R: Rng + ?Sized>(rng: &mut R) -> T {
    let (tail, flip) = tail_probability::<T, R>(rng);
    let z = normal_quantile(tail);
    if flip { -z } else { z }
}

/// Exponential with mean 1, and never 0.
#[inline]
pub fn exponential<T: Real, R: Rng + ?Sized>(rng: &mut R) -> T {
    let (tail, is_short) = tail_probability::<T, R>(rng);
    if is_short { -(-tail).ln_1p() } else { -tail.ln() }
}

/// Gamma with this shape and rate 1. A draw too small for the float is its smallest normal value.
pub fn gamma<T: Real, R: Rng + ?Sized>(rng: &mut R, shape: T) -> T {
    if shape < T::ONE {
        return log_of_gamma(rng, shape).exp().greater(T::MIN_POSITIVE);
    }
    gamma_from_one(rng, shape)
}

/// The logarithm of a [`gamma`] variate, which a float can hold even for a tiny shape.
pub fn log_of_gamma<T: Real, R: Rng + ?Sized>(rng: &mut R, shape: T) -> T {
    if shape < T::ONE {
        let boosted = gamma_from_one(rng, shape + T::ONE).ln();
        return (boosted - exponential::<T, R>(rng) / shape).greater(-T::MAX);
    }
    gamma_from_one(rng, shape).ln()
}

/// Marsaglia and Tsang (2000), with the accept test arranged not to cancel at huge shapes.
fn gamma_from_one<T: Real, R: Rng + ?Sized>(rng: &mut R, shape: T) -> T {
    let three = T::of(3.0);
    let centre = shape - T::of(1. / 3.);
    let spread = T::ONE / (three * centre.sqrt());
    for _ in 0..MAX_TRIES {
        let z: T = normal(rng);
        let y = spread * z;
        if y <= -T::ONE {
            continue;
        }
        let u: T = uniform(rng);
        if u < T::ONE - T::of(0.0331) * z.squared().squared()
            || u.ln()
                < z * z / T::of(6.0)
                    - centre * (three * deviance(T::ONE, T::ONE + y, y) + y * y * y)
        {
            let root = T::ONE + y;
            return if y.abs() < T::HALF {
                centre + centre * y * (three + y * (three + y))
            } else {
                centre * root * root * root
            };
        }
    }
    shape
}

/// Beta with shapes `a` and `b`, strictly between 0 and 1.
pub fn beta<T: Real, R: Rng + ?Sized>(rng: &mut R, a: T, b: T) -> T {
    let odds_against = if a.lesser(b) < T::ONE {
        (log_of_gamma(rng, b) - log_of_gamma(rng, a)).exp()
    } else {
        gamma_from_one(rng, b) / gamma_from_one(rng, a)
    };
    (T::ONE / (T::ONE + odds_against)).greater(T::MIN_POSITIVE).lesser(T::ONE.next_down())
}

/// Student's t at location 0 and scale 1. Infinite `dof` gives a [`normal`]. Always finite.
pub fn student<T: Real, R: Rng + ?Sized>(rng: &mut R, dof: T) -> T {
    let z: T = normal(rng);
    if dof > T::MAX {
        return z;
    }
    let shape = T::HALF * dof;
    z * (shape.sqrt() / gamma(rng, shape).sqrt())
}

/// The successes in `trials` that each succeed with `probability`.
///
/// The median of the trials' uniforms is a beta variate, so one draw decides half of the trials
/// (Devroye 1986, chapter X).
pub fn binomial<T: Real, R: Rng + ?Sized>(rng: &mut R, mut trials: u64, mut probability: T) -> u64 {
    let mut successes = 0_u64;
    while trials > u64::from(FEW) {
        let rank = trials / 2 + 1;
        let above = trials - rank;
        let median = beta(rng, T::from_u64(rank), T::from_u64(above + 1));
        if median <= probability {
            successes = successes.saturating_add(rank);
            (trials, probability) = (above, (probability - median) / (T::ONE - median));
        } else {
            (trials, probability) = (rank - 1, probability / median);
        }
    }
    (0..trials).fold(successes, |sum, _| sum.saturating_add(happens(rng, probability).into()))
}

/// A Poisson count with this `mean`. It saturates at `u64::MAX`.
///
/// The time of the n-th event is a gamma variate, so one draw covers most of the period.
pub fn poisson<T: Real, R: Rng + ?Sized>(rng: &mut R, mut mean: T) -> u64 {
    if mean >= T::from_u64(u64::MAX) {
        return u64::MAX;
    }
    let mut count = 0_u64;
    for _ in 0..MAX_TRIES {
        if !(mean > T::from_u32(FEW)) {
            break;
        }
        let events = (T::of(0.875) * mean).to_u64();
        let time = gamma_from_one(rng, T::from_u64(events));
        if time > mean {
            return count.saturating_add(binomial(rng, events.saturating_sub(1), mean / time));
        }
        count = count.saturating_add(events);
        mean -= time;
    }
    for _ in 0..8 * FEW {
        mean -= exponential::<T, R>(rng);
        if !(mean > T::ZERO) {
            break;
        }
        count = count.saturating_add(1);
    }
    count
}

/// An index, with probability in proportion to its weight. A weight of zero is never chosen.
pub fn categorical<T: Real, R: Rng + ?Sized>(
    rng: &mut R,
    weights: impl Iterator<Item = T> + Clone,
) -> usize {
    let total = weights.clone().fold(T::ZERO, |sum, weight| sum + weight);
    let mut left = uniform::<T, R>(rng) * total;
    let mut chosen = 0;
    for (index, weight) in weights.enumerate().filter(|&(_, weight)| weight > T::ZERO) {
        chosen = index;
        left -= weight;
        if left < T::ZERO {
            break;
        }
    }
    chosen
}
