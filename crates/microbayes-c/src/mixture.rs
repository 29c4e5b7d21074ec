//! Scoring under a Gaussian mixture, with a struct and functions for each shape.

use core::mem::MaybeUninit;

use microbayes::mixture::{Mixture, Score};

use crate::boundary::{array, output, output_array};
use crate::storage::Storage;

size!(MBAYES_COMPONENTS = 8);

/// What a mixture makes of one reading.
#[repr(C)]
pub struct mbayes_score {
    /// The logarithm of the reading's density.
    ln_density: f32,
    /// The most likely component, from 0.
    component: u8,
    /// Whether the density is below the mixture's threshold.
    anomalous: bool,
    /// For each component, the probability that it produced the reading. The rest are not written.
    responsibilities: [f32; MBAYES_COMPONENTS],
}

impl mbayes_score {
    #[inline(always)]
    fn fill<const K: usize>(place: &mut MaybeUninit<Self>, score: &Score<f32, [f32; K]>) {
        const { assert!(K <= MBAYES_COMPONENTS, "raise MBAYES_COMPONENTS too") };
        let place = place.as_mut_ptr();
        // SAFETY: these only write to fields of `place`, whose array has room for `K`.
        unsafe {
            (*place).ln_density = score.ln_density;
            (*place).component = score.component;
            (*place).anomalous = score.anomalous;
            (&raw mut (*place).responsibilities).cast::<[f32; K]>().write(score.responsibilities);
        }
    }
}

macro_rules! mixture {
    ($($columns:literal)*; $components:tt) => { $(mixture!($columns x $components);)* };
    ($columns:literal x [$($components:literal)*]) => {$( pastey::paste! {
        mixture!([<mbayes_mixture $columns x $components>], $columns, $components);
    })*};
    ($name:ident, $columns:literal, $components:literal) => { pastey::paste! {
        storage! {
            #[doc = concat!(" A mixture. Columns: ", $columns, ". Components: ", $components, ".")]
            $name(Mixture<f32, $columns, $components>) in u32,
            id 0x400 + 64 * $columns + $components
        }

        load!($name);

        export! {
            /// Scores one reading.
            fn [<$name _score>](
                model: *const $name,
                reading: *const f32,
                length: usize,
                score: *mut mbayes_score,
            ) {
                let (model, reading) = ($name::get(model)?, array(reading, length)?);
                mbayes_score::fill(output(score)?, &model.score(reading)?);
                Ok(())
            }

            /// The reading's log density under each component alone, for a Markov filter.
            fn [<$name _ln_likelihoods>](
                model: *const $name,
                reading: *const f32,
                length: usize,
                ln_likelihoods: *mut f32,
                components: usize,
            ) {
                let (model, reading) = ($name::get(model)?, array(reading, length)?);
                output_array(ln_likelihoods, components)?.write(model.ln_likelihoods(reading)?);
                Ok(())
            }
        }
    }};
}

mixture!(1 2 3 4 5 6 7 8; [1 2 3 4 5 6 7 8]);
