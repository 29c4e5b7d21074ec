//! What every estimator has in its robust form.

/// Defines the robust form `$name` of the estimator `$exact`, whose configuration is a `$config`.
macro_rules! robust {
    ($name:ident of $exact:ident($config:ty), id $id:expr) => { pastey::paste! {
        storage! {
            #[doc = concat!(" An `", stringify!($exact), "` whose error bars hold on a real sensor.")]
            $name(microbayes::robust::Robust<$config>) in u64, id $id
        }

        export! {
            /// Starts again from what an exact estimator with the same prior has learned.
            fn [<$name _adopt>](model: *mut $name, exact: *const $exact) {
                Ok($name::get_mut(model)?.adopt($exact::get(exact)?)?)
            }

            /// Starts again from the prior, and from now on refuses any reading outside this range.
            fn [<$name _valid_readings>](model: *mut $name, lowest: f32, highest: f32) {
                Ok($name::get_mut(model)?.guard(|it| it.with_valid_readings(lowest, highest))?)
            }

            /// Checks the first readings for glitches now. Call it at the end of a short batch.
            fn [<$name _settle>](model: *mut $name) {
                Ok($name::get_mut(model)?.settle()?)
            }

            /// How many readings were refused as glitches, or taken back since.
            fn [<$name _refused>](model: *const $name, readings: *mut u64) {
                give(readings, $name::get(model)?.refused())
            }

            /// How many independent readings would pin the level as well as those in memory do.
            fn [<$name _effective_readings>](model: *const $name, readings: *mut f32) {
                give(readings, $name::get(model)?.effective_readings())
            }
        }

        learner!($name);
        snapshots!($name);
    }};
}
