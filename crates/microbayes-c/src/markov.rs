//! The forward filter of a hidden Markov model, with a struct and functions for each size.

use microbayes::markov::{Filter, Transitions};
use microbayes::snapshot::Snapshot;

use crate::boundary::{array, give, output, output_array, require_size};
use crate::storage::Storage;

macro_rules! markov {
    ($($states:literal)*) => {$( pastey::paste! { markov!([<mbayes_markov $states>], $states); })*};
    ($name:ident, $states:literal) => { pastey::paste! {
        storage! {
            #[doc = concat!(" A Markov filter over ", $states, " hidden states.")]
            $name(Filter<f32, $states>) in u64, id 0x700 + $states
        }

        export! {
            /// Starts with each state's probabilities for the next reading, row after row.
            fn [<$name _init>](
                filter: *mut $name,
                sizeof_filter: usize,
                transitions: *const f32,
                length: usize,
            ) {
                require_size(length, $states * $states)?;
                let rows = *array::<[f32; $states], $states>(transitions.cast(), $states)?;
                $name::start(filter, sizeof_filter, Filter::new(Transitions::per_reading(rows))?)
            }

            /// Starts with the mean time that each state lasts, in any unit.
            fn [<$name _init_dwell>](
                filter: *mut $name,
                sizeof_filter: usize,
                dwell_times: *const f32,
                length: usize,
            ) {
                let transitions = Transitions::dwell_times(*array(dwell_times, length)?);
                $name::start(filter, sizeof_filter, Filter::new(transitions)?)
            }

            /// Takes a reading's log likelihood in each state, at `elapsed` after the last: 1 for
            /// the next reading. Gives its log density, which is low if it is unusual.
            fn [<$name _observe>](
                filter: *mut $name,
                elapsed: f32,
                ln_likelihoods: *const f32,
                length: usize,
                ln_density: *mut f32,
            ) {
                let (filter, reading) = ($name::get_mut(filter)?, *array(ln_likelihoods, length)?);
                output(ln_density)?.write(filter.observe_after(elapsed, reading)?);
                Ok(())
            }

            /// Lets time pass with no reading.
            fn [<$name _advance>](filter: *mut $name, elapsed: f32) {
                Ok($name::get_mut(filter)?.advance(elapsed)?)
            }

            /// Each state's probability now.
            fn [<$name _probabilities>](filter: *const $name, probabilities: *mut f32, length: usize) {
                output_array(probabilities, length)?.write($name::get(filter)?.probabilities()?);
                Ok(())
            }

            /// The most probable state now, from 0.
            fn [<$name _likeliest>](filter: *const $name, state: *mut usize) {
                give(state, $name::get(filter)?.likeliest()?)
            }

            /// The log density of all the readings under the model.
            fn [<$name _ln_evidence>](filter: *const $name, ln_evidence: *mut f32) {
                give(ln_evidence, $name::get(filter)?.ln_evidence()?)
            }
        }

        snapshots!($name);
    }};
}

markov!(1 2 3 4 5 6 7 8);
