//! The Kalman filter, with a struct and functions for each number of states.

use microbayes::robust::{Guarded, Robust};
use microbayes::snapshot::Snapshot;
use microbayes::state_space::{
    AnyPart, Coefficient, Correlated, Covariance, Cycle, Innovation, Jacobian, Kalman, Level,
    Model, Parts, Sensor, Transition, Trend,
};

use crate::boundary::{array, give, input, output, output_array, require_size, slice};
use crate::distribution::mbayes_gaussian;
use crate::status::Result;
use crate::status::mbayes_status::MBAYES_OUT_OF_RANGE;
use crate::storage::Storage;

type Listed<const N: usize> = Model<f32, N, Parts<f32, N>>;

/// A part of a Kalman filter's model. Make one with the five functions that return it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct mbayes_part {
    kind: u32,
    first: f32,
    second: f32,
}

const LEVEL: u32 = 1;
const TREND: u32 = 2;
const CYCLE: u32 = 3;
const CORRELATED: u32 = 4;
const COEFFICIENT: u32 = 5;

/// A level that wanders by `drift` in one unit of time. It has one state.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_part_level(drift: f32) -> mbayes_part {
    mbayes_part { kind: LEVEL, first: drift, second: 0.0 }
}

/// A level that moves at a rate. It has those two states, which wander by these drifts.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_part_trend(level_drift: f32, rate_drift: f32) -> mbayes_part {
    mbayes_part { kind: TREND, first: level_drift, second: rate_drift }
}

/// A sine wave that wanders. Its two states are its value now, and a quarter of a period on.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_part_cycle(period: f32, drift: f32) -> mbayes_part {
    mbayes_part { kind: CYCLE, first: period, second: drift }
}

/// Noise of this long-run sd, whose correlation falls to 1/e in `time_constant`. It has one state.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_part_correlated(sd: f32, time_constant: f32) -> mbayes_part {
    mbayes_part { kind: CORRELATED, first: sd, second: time_constant }
}

/// The coefficient of one feature less its `centre`. It has one state, which wanders by `drift`.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_part_coefficient(centre: f32, drift: f32) -> mbayes_part {
    mbayes_part { kind: COEFFICIENT, first: centre, second: drift }
}

/// The model of these parts. With none, all `N` states are moved and read by C's own matrices.
fn model<const N: usize>(given: &[mbayes_part], noise_sd: f32) -> Result<Listed<N>> {
    let mut parts = Parts::EMPTY;
    for &mbayes_part { kind, first, second } in given {
        parts.push(match kind {
            LEVEL => AnyPart::Level(Level::new(first)),
            TREND => AnyPart::Trend(Trend::new(first, second)),
            CYCLE => AnyPart::Cycle(Cycle::new(first, second)),
            CORRELATED => AnyPart::Correlated(Correlated::new(first, second)),
            COEFFICIENT => AnyPart::Coefficient(Coefficient::about(first, second)),
            _ => return Err(MBAYES_OUT_OF_RANGE),
        })?;
    }
    if given.is_empty() {
        parts.push(AnyPart::Own { states: N as u8, features: N as u8 })?;
    }
    Ok(Model::new(parts, noise_sd))
}

/// How a reading differed from its prediction. Both are zero if it was of a state that was flat.
#[derive(Default)]
#[repr(C)]
pub struct mbayes_innovation {
    /// The reading less its prediction.
    error: f32,
    /// The variance of the prediction, with the reading's noise.
    variance: f32,
}

/// Learns, and tells of the innovation unless its place is null.
#[inline(always)]
unsafe fn telling(
    place: *mut mbayes_innovation,
    observe: impl FnOnce() -> microbayes::Result<Option<Innovation<f32>>>,
) -> Result {
    let known =
        observe()?.map(|Innovation { error, variance }| mbayes_innovation { error, variance });
    // SAFETY: the contract is the crate's.
    if let Ok(place) = unsafe { output(place) } {
        place.write(known.unwrap_or_default());
    }
    Ok(())
}

/// An array that may be null if it is empty.
#[inline(always)]
unsafe fn list<'a, V>(first: *const V, length: usize) -> Result<&'a [V]> {
    // SAFETY: the contract is the crate's.
    if length == 0 { Ok(&[]) } else { Ok(unsafe { slice(first, length)? }) }
}

/// A square matrix of `length` floats in all, by rows.
#[inline(always)]
unsafe fn square<'a, const N: usize>(
    first: *const f32,
    length: usize,
) -> Result<&'a [[f32; N]; N]> {
    require_size(length, N * N)?;
    // SAFETY: the contract is the crate's.
    Ok(unsafe { input(first.cast())? })
}

/// What the exact and the robust filter share. `$config` makes the configuration from a model.
macro_rules! either_form {
    ($name:ident, $size:literal, $config:expr) => { pastey::paste! {
        export! {
            /// Starts flat, with these parts. With none, give each step's matrices to `_advance_by`.
            fn [<$name _init>](
                filter: *mut $name,
                sizeof_filter: usize,
                parts: *const mbayes_part,
                count: usize,
                noise_sd: f32,
            ) {
                let config = $config(model(list(parts, count)?, noise_sd)?);
                $name::start(filter, sizeof_filter, microbayes::estimator::Online::start(config)?)
            }

            /// Lets time pass for the parts.
            fn [<$name _advance>](filter: *mut $name, elapsed: f32) {
                Ok($name::get_mut(filter)?.advance(elapsed)?)
            }

            /// Lets time pass, over which a control input adds `push` to the states.
            fn [<$name _advance_pushed>](filter: *mut $name, elapsed: f32, push: *const f32, length: usize) {
                Ok($name::get_mut(filter)?.advance_pushed(elapsed, array(push, length)?)?)
            }

            /// Moves the states by `matrix`, and adds `push` and noise of this `covariance`. Each matrix has
            /// `length` floats, by rows. `push` may be null, with a length of 0.
            fn [<$name _advance_by>](
                filter: *mut $name,
                matrix: *const f32,
                covariance: *const f32,
                length: usize,
                push: *const f32,
                push_length: usize,
            ) {
                let noise = Covariance::new(square(covariance, length)?)?;
                let mut step = Transition::new(*square(matrix, length)?, noise);
                if push_length > 0 {
                    step.push = *array(push, push_length)?;
                }
                Ok($name::get_mut(filter)?.advance_by(&step)?)
            }

            /// What is known of one state, from 0.
            fn [<$name _state>](filter: *const $name, index: usize, state: *mut mbayes_gaussian) {
                mbayes_gaussian::put(state, $name::get(filter)?.state(index)?)
            }

            /// The states' means.
            fn [<$name _mean>](filter: *const $name, mean: *mut f32, length: usize) {
                output_array(mean, length)?.write($name::get(filter)?.mean()?);
                Ok(())
            }

            /// What is expected of a reading now. `features` may be null, with a length of 0.
            fn [<$name _predictive>](
                filter: *const $name,
                features: *const f32,
                length: usize,
                predictive: *mut mbayes_gaussian,
            ) {
                mbayes_gaussian::put(predictive, $name::get(filter)?.predict(list(features, length)?)?)
            }

            /// How many readings were accepted.
            fn [<$name _count>](filter: *const $name, count: *mut u64) {
                give(count, $name::get(filter)?.count())
            }

            /// Goes back to the start.
            fn [<$name _reset>](filter: *mut $name) {
                Ok($name::get_mut(filter)?.restart()?)
            }
        }

        snapshots!($name, microbayes::estimator::Online::lend_opened);
    }};
}

macro_rules! kalman {
    ($($size:literal)*) => {$( pastey::paste! {
        kalman!([<mbayes_kalman $size>], [<mbayes_kalman $size _robust>], $size);
    })*};
    ($name:ident, $robust:ident, $size:literal) => { pastey::paste! {
        storage! {
            #[doc = concat!(" A Kalman filter with room for ", $size, " states.")]
            $name(Kalman<f32, $size, Parts<f32, $size>>) in u64, id 0x600 + $size
        }
        storage! {
            #[doc = concat!(" An `", stringify!($name), "` that refuses glitches, and whose error bars hold on a real sensor.")]
            $robust(Robust<Listed<$size>>) in u64, id 0x680 + $size
        }

        either_form!($name, $size, core::convert::identity);
        either_form!($robust, $size, Guarded::new);

        export! {
            /// Starts again from a guess at each state. An sd of `INFINITY` leaves that state flat.
            fn [<$name _start_at>](filter: *mut $name, mean: *const f32, sd: *const f32, length: usize) {
                let filter = $name::get_mut(filter)?;
                *filter = Kalman::start(filter.config().starting_at(*array(mean, length)?, *array(sd, length)?))?;
                Ok(())
            }

            /// Learns from one reading, with a feature for each coefficient. `features` may be null, with a
            /// length of 0, and so may `innovation`.
            fn [<$name _observe>](
                filter: *mut $name,
                features: *const f32,
                length: usize,
                reading: f32,
                innovation: *mut mbayes_innovation,
            ) {
                let (filter, features) = ($name::get_mut(filter)?, list(features, length)?);
                telling(innovation, || filter.observe_at(features, reading))
            }

            /// Learns from a sensor that reads the sum of each state times its entry of `row`.
            fn [<$name _observe_from>](
                filter: *mut $name,
                row: *const f32,
                length: usize,
                noise_sd: f32,
                reading: f32,
                innovation: *mut mbayes_innovation,
            ) {
                let (filter, sensor) = ($name::get_mut(filter)?, Sensor::new(*array(row, length)?, noise_sd)?);
                telling(innovation, || filter.observe_from(&sensor, reading))
            }

            /// The extended filter's step: `next` is where the model takes the mean, and `jacobian` holds its
            /// derivatives there, by rows. Each matrix has `length` floats.
            fn [<$name _advance_extended>](
                filter: *mut $name,
                next: *const f32,
                next_length: usize,
                jacobian: *const f32,
                covariance: *const f32,
                length: usize,
            ) {
                let (next, jacobian) = (array(next, next_length)?, square(jacobian, length)?);
                let noise = Covariance::new(square(covariance, length)?)?;
                Ok($name::get_mut(filter)?.advance_extended(|_| *next, Jacobian::Given(&|_| *jacobian), &noise)?)
            }

            /// The extended filter's reading: the model gives `expected` at the mean, with the derivatives `row`.
            fn [<$name _observe_extended>](
                filter: *mut $name,
                expected: f32,
                row: *const f32,
                length: usize,
                noise_sd: f32,
                reading: f32,
                innovation: *mut mbayes_innovation,
            ) {
                let (filter, row) = ($name::get_mut(filter)?, array(row, length)?);
                telling(innovation, || filter.observe_extended(|_| expected, Jacobian::Given(&|_| *row), noise_sd, reading))
            }

            /// The states' covariance: a square matrix of `length` floats in all.
            fn [<$name _covariance>](filter: *const $name, covariance: *mut f32, length: usize) {
                require_size(length, $size * $size)?;
                give::<[[f32; $size]; $size]>(covariance.cast(), $name::get(filter)?.covariance()?)
            }

            /// The log density of all the readings under the model.
            fn [<$name _ln_evidence>](filter: *const $name, ln_evidence: *mut f32) {
                give(ln_evidence, $name::get(filter)?.ln_evidence()?)
            }

            /// Starts again from an exact filter: its model, its start, and what it has learned.
            fn [<$robust _init_from>](filter: *mut $robust, sizeof_filter: usize, exact: *const $name) {
                $robust::start(filter, sizeof_filter, Robust::new(*$name::get(exact)?))
            }

            /// Learns from one reading, unless it is refused with `MBAYES_OUTLIER`. `features` may be null,
            /// with a length of 0. For a filter with no parts they are the sensor's row.
            fn [<$robust _observe>](filter: *mut $robust, features: *const f32, length: usize, reading: f32) {
                Ok($robust::get_mut(filter)?.observe_at(list(features, length)?, reading)?)
            }

            /// How many readings were refused as glitches, or taken back since.
            fn [<$robust _refused>](filter: *const $robust, readings: *mut u64) {
                give(readings, $robust::get(filter)?.refused())
            }
        }
    }};
}

kalman!(1 2 3 4 5 6 7 8 9 32);
