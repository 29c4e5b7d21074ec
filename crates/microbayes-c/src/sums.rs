//! Exact integer sums, with a struct and functions for each kind of value and number of
//! coefficients, and the integer count. Only draining calls a float routine.

use core::mem::MaybeUninit;

use microbayes::snapshot::Snapshot;
use microbayes::sums::{Count, Estimate, Fit, Number, Sample, Sums};
use microbayes::{Size, Supported};

use crate::boundary::{Checked, array, give, output, output_array, require_size};
use crate::conjugate::{mbayes_bernoulli, mbayes_poisson};
use crate::status::Result;
use crate::storage::Storage;

/// A mean and its standard deviation, in fixed point.
#[repr(C)]
pub struct mbayes_fixed_estimate {
    /// The mean.
    mean: i64,
    /// The standard deviation.
    sd: i64,
}

impl mbayes_fixed_estimate {
    fn new(Estimate { mean, sd }: Estimate, fraction_bits: u8) -> Result<Self> {
        Ok(Self { mean: fixed(mean, fraction_bits)?, sd: fixed(sd, fraction_bits)? })
    }
}

#[inline(never)]
fn fixed(number: Number, fraction_bits: u8) -> Result<i64> {
    Ok(number.to_fixed(fraction_bits)?)
}

/// Writes each of `numbers` in fixed point, unless one does not fit.
#[inline(never)]
fn give_fixed<const D: usize>(
    place: &mut MaybeUninit<[i64; D]>,
    numbers: &[Number; D],
    fraction_bits: u8,
) -> Result {
    let mut all = [0; D];
    for (whole, &number) in all.iter_mut().zip(numbers) {
        *whole = fixed(number, fraction_bits)?;
    }
    place.write(all);
    Ok(())
}

/// The copy of the solve that all the questions share.
#[inline(never)]
fn solve<V: Sample, const D: usize>(sums: &Sums<V, D>) -> microbayes::Result<Fit<V, D>>
where
    Size<D>: Supported,
{
    sums.solve()
}

/// A fit where it lies, since a copy takes a Cortex-M0 a sixth as long as the solve.
#[inline(always)]
fn borrowed<V>(fit: &microbayes::Result<V>) -> Result<&V> {
    fit.as_ref().map_err(|&error| error.into())
}

/// [`array`], but a level has no features, and C has no empty array to point to.
#[inline(always)]
unsafe fn features_at<'a, V, const N: usize>(
    first: *const V,
    length: usize,
) -> Checked<&'a [V; N]> {
    let first = if N == 0 { core::ptr::dangling() } else { first };
    require_size(length, N)?;
    // SAFETY: the contract is the same, and an empty array is at any aligned address.
    unsafe { array(first, length) }
}

/// `_init` for a type with no settings.
macro_rules! plain_init {
    ($name:ident) => {
        pastey::paste! { export! {
            /// Starts with no readings.
            fn [<$name _init>](model: *mut $name, sizeof_model: usize) {
                $name::start(model, sizeof_model, Default::default())
            }
        }}
    };
}

macro_rules! stepped_init {
    ($name:ident) => { pastey::paste! { export! {
        /// Starts with no readings. The steps are each feature's and last the reading's: powers of two.
        fn [<$name _init>](model: *mut $name, sizeof_model: usize, steps: *const f32, length: usize) {
            $name::start(model, sizeof_model, Sums::with_steps(*array(steps, length)?)?)
        }
    }}};
}

macro_rules! sums {
    ($value:ident by $init:ident, id $id:literal: $($size:literal)*) => {$( pastey::paste! {
        sums!([<mbayes_sums $size _ $value>], [<mbayes_regression $size>], $value, $size, $id);
        $init!([<mbayes_sums $size _ $value>]);
    })*};
    ($name:ident, $regression:ident, $value:ident, $size:literal, $id:literal) => { pastey::paste! {
        storage! {
            #[doc = concat!(" Exact sums for ", $size, " coefficients: an offset, and each feature's gain.")]
            $name(Sums<$value, $size>) in u64, id $id + $size
        }

        export! {
            /// Adds one reading. There is one feature less than there are coefficients.
            fn [<$name _observe>](
                model: *mut $name,
                features: *const $value,
                length: usize,
                reading: $value,
            ) {
                let features = features_at::<_, { $size - 1 }>(features, length)?;
                Ok($name::get_mut(model)?.observe(features, reading)?)
            }

            /// Solves for the offset and the gains, and gives each times 2^`fraction_bits`.
            fn [<$name _solve>](
                model: *const $name,
                fraction_bits: u8,
                coefficients: *mut i64,
                length: usize,
            ) {
                let (model, place) = ($name::get(model)?, output_array(coefficients, length)?);
                give_fixed(place, &borrowed(&solve(model))?.coefficients(), fraction_bits)
            }

            /// Solves for the coefficients' standard deviations, in the same fixed point.
            fn [<$name _sd>](model: *const $name, fraction_bits: u8, sd: *mut i64, length: usize) {
                let (model, place) = ($name::get(model)?, output_array(sd, length)?);
                give_fixed(place, &borrowed(&solve(model))?.sd()?, fraction_bits)
            }

            /// Solves for the noise's standard deviation, in the same fixed point.
            fn [<$name _noise_sd>](model: *const $name, fraction_bits: u8, sd: *mut i64) {
                let (model, place) = ($name::get(model)?, output(sd)?);
                place.write(fixed(borrowed(&solve(model))?.noise_sd()?, fraction_bits)?);
                Ok(())
            }

            /// Solves for what is expected of the next reading at these features.
            fn [<$name _predictive>](
                model: *const $name,
                features: *const $value,
                length: usize,
                fraction_bits: u8,
                predictive: *mut mbayes_fixed_estimate,
            ) {
                let (model, place) = ($name::get(model)?, output(predictive)?);
                let features = features_at::<_, { $size - 1 }>(features, length)?;
                let expected = borrowed(&solve(model))?.predictive(features)?;
                place.write(mbayes_fixed_estimate::new(expected, fraction_bits)?);
                Ok(())
            }

            /// Moves all the readings into a regression whose first feature is the constant 1.
            fn [<$name _drain>](model: *mut $name, regression: *mut crate::regression::$regression) {
                let regression = Storage::get_mut(regression)?;
                Ok($name::get_mut(model)?.drain_into(regression)?)
            }
        }

        merging!($name);
        snapshots!($name);
    }};
}

sums!(i16 by plain_init, id 0x800: 1 2 3 4 5 6 7 8);
sums!(i32 by plain_init, id 0x840: 1 2 3 4);
sums!(f32 by stepped_init, id 0x880: 1 2 3 4);

storage! {
    /// Counts the events in equal spells of time, or the faults among trials, in integers.
    mbayes_counter(Count) in u64, id 0x8f0
}

export! {
    /// Adds one reading: the events in one spell, or 1 for a fault and 0 for none.
    fn mbayes_counter_observe(model: *mut mbayes_counter, events: u32) {
        Ok(mbayes_counter::get_mut(model)?.observe(events)?)
    }

    /// The events a reading, as a Poisson rate, times 2^`fraction_bits`.
    fn mbayes_counter_solve(
        model: *const mbayes_counter,
        fraction_bits: u8,
        rate: *mut mbayes_fixed_estimate,
    ) {
        give(rate, mbayes_fixed_estimate::new(mbayes_counter::get(model)?.solve()?, fraction_bits)?)
    }

    /// Moves all the readings into a Poisson model, as one reading.
    fn mbayes_counter_drain_events(model: *mut mbayes_counter, poisson: *mut mbayes_poisson) {
        let (count, poisson) = (mbayes_counter::get_mut(model)?, mbayes_poisson::get_mut(poisson)?);
        if count.count() > 0 {
            poisson.observe(count.events::<f32>())?;
        }
        Ok(count.restart()?)
    }

    /// Moves all the readings into a Bernoulli model, as one reading.
    fn mbayes_counter_drain_trials(model: *mut mbayes_counter, bernoulli: *mut mbayes_bernoulli) {
        let (count, bernoulli) = (mbayes_counter::get_mut(model)?, mbayes_bernoulli::get_mut(bernoulli)?);
        if count.count() > 0 {
            bernoulli.observe(count.trials())?;
        }
        Ok(count.restart()?)
    }
}

plain_init!(mbayes_counter);
merging!(mbayes_counter);
snapshots!(mbayes_counter);
