//! What the estimators share: forgetting, merging and snapshots.

use microbayes::Forgetting;

use crate::status::Result;
use crate::status::mbayes_status::MBAYES_OUT_OF_RANGE;

/// How fast old readings fade. Make one with the three functions that return it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct mbayes_forgetting {
    kind: u32,
    value: u32,
}

const REMEMBER: u32 = 0;
const WINDOW: u32 = 1;
const FACTOR: u32 = 2;

impl mbayes_forgetting {
    #[inline(always)]
    pub(crate) fn get(self) -> Result<Forgetting<f32>> {
        match self.kind {
            REMEMBER => Ok(Forgetting::None),
            WINDOW => Ok(Forgetting::Window(self.value)),
            FACTOR => Ok(Forgetting::Factor(f32::from_bits(self.value))),
            _ => Err(MBAYES_OUT_OF_RANGE),
        }
    }
}

/// Every reading counts for good.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_remember() -> mbayes_forgetting {
    mbayes_forgetting { kind: REMEMBER, value: 0 }
}

/// About this many readings are remembered: at least 2.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_window(readings: u32) -> mbayes_forgetting {
    mbayes_forgetting { kind: WINDOW, value: readings }
}

/// This share of what is known is kept at each reading: above 0, and at most 1.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_factor(lambda: f32) -> mbayes_forgetting {
    mbayes_forgetting { kind: FACTOR, value: lambda.to_bits() }
}

/// What every estimator that forgets and merges has, through `Online`.
macro_rules! learner {
    ($name:ident) => {
        pastey::paste! { export! {
            /// Lets the time of `steps` readings pass without any.
            fn [<$name _forget>](model: *mut $name, steps: u32) {
                Ok($name::get_mut(model)?.forget(steps)?)
            }
        }}

        merging!($name);
    };
}

/// What every estimator that merges has.
macro_rules! merging {
    ($name:ident) => {
        pastey::paste! { export! {
            /// Learns all that another model with the same prior has learned.
            fn [<$name _merge>](model: *mut $name, other: *const $name) {
                let theirs = $name::get(other)?;
                if core::ptr::eq(model, other) {
                    return Err($crate::mbayes_status::MBAYES_OUT_OF_RANGE);
                }
                Ok($name::get_mut(model)?.merge(theirs)?)
            }

            /// How many readings were accepted.
            fn [<$name _count>](model: *const $name, count: *mut u64) {
                give(count, $name::get(model)?.count())
            }

            /// Goes back to the prior.
            fn [<$name _reset>](model: *mut $name) {
                Ok($name::get_mut(model)?.restart()?)
            }
        }}
    };
}

/// The same, and the evidence.
macro_rules! exact_learner {
    ($name:ident) => {
        learner!($name);

        pastey::paste! { export! {
            /// The log density of all the readings under the model.
            fn [<$name _ln_evidence>](model: *const $name, ln_evidence: *mut f32) {
                give(ln_evidence, $name::get(model)?.ln_evidence()?)
            }
        }}
    };
}

/// `_load`, by way of a function that lends the value in some bytes.
macro_rules! load {
    ($name:ident) => {
        load!($name, microbayes::snapshot::FromSnapshot::lend_from_snapshot);
    };
    ($name:ident, $loader:expr) => {
        pastey::paste! { export! {
            /// Initialises from a snapshot alone, with the settings that it holds.
            fn [<$name _load>](
                model: *mut $name,
                sizeof_model: usize,
                snapshot: *const u8,
                bytes: usize,
            ) {
                let snapshot = $crate::boundary::slice(snapshot, bytes)?;
                $loader(snapshot, |value| $name::start_as(model, sizeof_model, value))?
            }
        }}
    };
}

/// `_save`, `_restore`, `_load` and `_SNAPSHOT_BYTES`.
macro_rules! snapshots {
    ($name:ident $(, $loader:expr)?) => { pastey::paste! {
        size!([<$name:upper _SNAPSHOT_BYTES>] = <$name as Storage>::Value::MAX_BYTES);

        export! {
            /// Saves a snapshot to the start of `buffer`, and gives its length.
            fn [<$name _save>](
                model: *const $name,
                buffer: *mut u8,
                room: usize,
                bytes: *mut usize,
            ) {
                let (model, bytes) = ($name::get(model)?, $crate::boundary::output(bytes)?);
                let most = [<$name:upper _SNAPSHOT_BYTES>];
                bytes.write(model.save($crate::boundary::blank(buffer, room, most)?)?.len());
                Ok(())
            }

            /// Carries on from a snapshot that was saved under the same settings.
            fn [<$name _restore>](model: *mut $name, snapshot: *const u8, bytes: usize) {
                Ok($name::get_mut(model)?.restore($crate::boundary::slice(snapshot, bytes)?)?)
            }
        }

        load!($name $(, $loader)?);
    }};
}
