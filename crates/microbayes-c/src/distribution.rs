//! The distributions that estimators give. Each has its own functions, so that a program links only
//! the special functions that it needs.

use microbayes::distribution::{
    Bernoulli, Beta, Gamma, InverseGamma, Lomax, NegativeBinomial, Normal, NormalInverseGamma,
    StudentT,
};
use microbayes::prelude::*;

use crate::boundary::{give, output};
use crate::status::Result;
use crate::status::mbayes_status::{MBAYES_NOT_FINITE, MBAYES_NOT_KNOWN_YET};
use crate::storage::Storage;

/// A struct in which C receives a `V`.
pub(crate) trait Receives<V> {
    /// Asks for the contract in the crate's documentation.
    unsafe fn receive(this: *mut Self, value: V) -> Result;
}

impl<S: Storage> Receives<S::Value> for S {
    #[inline(always)]
    unsafe fn receive(this: *mut Self, value: S::Value) -> Result {
        // SAFETY: the contract is the same.
        unsafe { Self::put(this, value) }
    }
}

/// A NaN would come back as a NaN, where C expects a status.
#[inline(always)]
fn comparable<V: PartialOrd>(value: V) -> Result<V> {
    value.partial_cmp(&value).map(|_| value).ok_or(MBAYES_NOT_FINITE)
}

#[inline(always)]
fn existing(moment: impl Into<Option<f32>>) -> Result<f32> {
    moment.into().ok_or(MBAYES_NOT_KNOWN_YET)
}

macro_rules! distributions {
    ($($(#[$doc:meta])* $name:ident($inner:ident) of $value:ident, id $id:literal;)*) => {$(
        storage!($(#[$doc])* $name($inner<f32>) in u32, id $id);

        pastey::paste! { export! {
            /// The mean, unless the tails are still too heavy to have one.
            fn [<$name _mean>](distribution: *const $name, mean: *mut f32) {
                give(mean, existing($name::get(distribution)?.mean())?)
            }

            /// The standard deviation, unless the tails are still too heavy to have one.
            fn [<$name _sd>](distribution: *const $name, sd: *mut f32) {
                give(sd, existing($name::get(distribution)?.sd())?)
            }

            /// The central interval that holds `probability`, rounded outward.
            fn [<$name _interval>](
                distribution: *const $name,
                probability: f32,
                lower: *mut $value,
                upper: *mut $value,
            ) {
                let (lower, upper) = (output(lower)?, output(upper)?);
                let interval = $name::get(distribution)?.interval(probability)?;
                lower.write(interval.lower);
                upper.write(interval.upper);
                Ok(())
            }

            /// The smallest value whose cdf reaches `probability`.
            fn [<$name _quantile>](
                distribution: *const $name,
                probability: f32,
                value: *mut $value,
            ) {
                give(value, $name::get(distribution)?.quantile(probability)?)
            }

            /// The probability of at most `value`.
            fn [<$name _cdf>](distribution: *const $name, value: $value, probability: *mut f32) {
                give(probability, $name::get(distribution)?.cdf(comparable(value)?))
            }

            /// The probability of more than `value`, with all its digits when it is small.
            fn [<$name _survival>](
                distribution: *const $name,
                value: $value,
                probability: *mut f32,
            ) {
                give(probability, $name::get(distribution)?.survival(comparable(value)?))
            }

            /// The logarithm of the density or probability at `value`.
            fn [<$name _ln_density>](
                distribution: *const $name,
                value: $value,
                ln_density: *mut f32,
            ) {
                give(ln_density, $name::get(distribution)?.ln_density(comparable(value)?))
            }
        }}
    )*};
}

distributions! {
    /// A Gaussian: a level or a reading, under known noise.
    mbayes_gaussian(Normal) of f32, id 1;
    /// Student's t: a level, a coefficient or a reading.
    mbayes_student(StudentT) of f32, id 2;
    /// A beta distribution: a probability.
    mbayes_beta(Beta) of f32, id 3;
    /// A gamma distribution: a rate.
    mbayes_gamma(Gamma) of f32, id 4;
    /// An inverse gamma distribution: a variance.
    mbayes_inverse_gamma(InverseGamma) of f32, id 5;
    /// A Lomax distribution: a lifetime.
    mbayes_lomax(Lomax) of f32, id 6;
    /// A negative binomial distribution: a count.
    mbayes_negative_binomial(NegativeBinomial) of u32, id 7;
}

/// What is known of a level and of its noise.
#[repr(C)]
pub struct mbayes_level_and_noise {
    level: mbayes_student,
    variance: mbayes_inverse_gamma,
}

impl Receives<NormalInverseGamma<f32>> for mbayes_level_and_noise {
    #[inline(always)]
    unsafe fn receive(this: *mut Self, both: NormalInverseGamma<f32>) -> Result {
        // SAFETY: by the contract it is null, which `output` refuses, or room for both fields.
        unsafe {
            let this = output(this)?.as_mut_ptr();
            Storage::put(&raw mut (*this).level, both.mean())?;
            Storage::put(&raw mut (*this).variance, both.variance())
        }
    }
}

/// The probabilities of the next outcome. Each keeps its digits when it is small.
#[repr(C)]
pub struct mbayes_chance {
    success: f32,
    failure: f32,
}

impl Receives<Bernoulli<f32>> for mbayes_chance {
    #[inline(always)]
    unsafe fn receive(this: *mut Self, next: Bernoulli<f32>) -> Result {
        let chance = Self { success: next.probability(true), failure: next.probability(false) };
        // SAFETY: the contract is the same.
        unsafe { give(this, chance) }
    }
}
