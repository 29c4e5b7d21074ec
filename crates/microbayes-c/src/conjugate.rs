//! The conjugate models of one value at a time, each with its change point detector.

use microbayes::changepoint::{Detector, level_prior};
use microbayes::conjugate::{
    BernoulliPrior, CategoricalModel, CategoricalPrior, Censored, Conjugate, Events,
    ExponentialPrior, Model, NormalMeanPrior, NormalPrior, NormalVariancePrior, PoissonPrior,
    Trials,
};
use microbayes::estimator::Online;
use microbayes::robust::Guarded;
use microbayes::snapshot::Snapshot;

use crate::boundary::{give, input, output, slice};
use crate::detector::{MBAYES_HYPOTHESES, mbayes_change, mbayes_detector_settings};
use crate::distribution::{
    Receives, mbayes_beta, mbayes_chance, mbayes_gamma, mbayes_gaussian, mbayes_inverse_gamma,
    mbayes_level_and_noise, mbayes_lomax, mbayes_negative_binomial, mbayes_student,
};
use crate::estimator::mbayes_forgetting;
use crate::storage::Storage;

/// What a conjugate model does with a `$reading`, in the exact form or the robust one.
macro_rules! observer {
    ($name:ident, $reading:ident) => {
        pastey::paste! { export! {
            /// Learns from one reading. The robust form refuses a glitch with `MBAYES_OUTLIER`.
            fn [<$name _observe>](model: *mut $name, reading: $reading) {
                Ok($name::get_mut(model)?.observe(reading)?)
            }

            /// The log predictive density of a reading.
            fn [<$name _ln_predictive>](model: *const $name, reading: $reading, ln_density: *mut f32) {
                give(ln_density, $name::get(model)?.ln_predictive(reading)?)
            }
        }}
    };
}

/// The same for the exact form, which also takes weights.
macro_rules! exact_observer {
    ($name:ident, $reading:ident) => {
        observer!($name, $reading);
        exact_learner!($name);

        pastey::paste! { export! {
            /// Learns from a reading as if it had come `weight` times.
            fn [<$name _observe_weighted>](model: *mut $name, reading: $reading, weight: f32) {
                Ok($name::get_mut(model)?.observe_weighted(reading, weight)?)
            }
        }}
    };
}

/// `_init`, `_posterior` and `_predictive`, in either form. `$wrap` makes that from the exact one.
macro_rules! model {
    ($name:ident by $wrap:path, $prior:ident -> $posterior:ident, $predictive:ident) => {
        pastey::paste! { export! {
            /// Starts from the prior.
            fn [<$name _init>](
                model: *mut $name,
                sizeof_model: usize,
                prior: *const $prior,
                forgetting: mbayes_forgetting,
            ) {
                let config = Conjugate { prior: input(prior)?.get(), forgetting: forgetting.get()? };
                $name::start(model, sizeof_model, Online::start($wrap(config))?)
            }

            /// What is known of the parameters.
            fn [<$name _posterior>](model: *const $name, posterior: *mut $posterior) {
                $posterior::receive(posterior, $name::get(model)?.posterior()?)
            }

            /// What is expected of the next reading.
            fn [<$name _predictive>](model: *const $name, predictive: *mut $predictive) {
                $predictive::receive(predictive, $name::get(model)?.predictive()?)
            }
        }}
    };
}

/// A model, its prior, its robust form and its detector. The prior's fields are the arguments of `$constructor`.
macro_rules! families {
    ($(
        $(#[$doc:meta])*
        $name:ident, id $id:literal: $reading:ident -> $posterior:ident, $predictive:ident;
        $prior:ident::$constructor:ident { $($(#[$field_doc:meta])* $field:ident,)* }
    )*) => {$( pastey::paste! {
        storage!($(#[$doc])* $name(Model<$prior<f32>>) in u64, id 0x10 + $id);

        #[doc = concat!(" The prior of an `", stringify!($name), "`.")]
        #[repr(C)]
        pub struct [<$name _prior>] {
            $($(#[$field_doc])* $field: f32,)*
        }

        impl [<$name _prior>] {
            fn get(&self) -> $prior<f32> {
                $prior::$constructor($(self.$field),*)
            }
        }

        model!($name by core::convert::identity, [<$name _prior>] -> $posterior, $predictive);
        exact_observer!($name, $reading);
        robust!([<$name _robust>] of $name(Conjugate<$prior<f32>>), id 0x80 + $id);
        model!([<$name _robust>] by Guarded::new, [<$name _prior>] -> $posterior, $predictive);
        observer!([<$name _robust>], $reading);
        snapshots!($name);
        detector! {
            [<$name _detector>], id 0x20 + $id, [<$name _prior>]($prior), $reading, $posterior
        }
    })*};
}

families! {
    /// Learns a level and its noise.
    mbayes_normal, id 0: f32 -> mbayes_level_and_noise, mbayes_student;
    NormalPrior::new {
        /// The guess at the level.
        mean,
        /// How many readings that guess is worth; 0 for none.
        mean_readings,
        /// The guess at the noise's standard deviation.
        sd,
        /// How many readings that guess is worth; 0 for none.
        sd_readings,
    }

    /// Learns a level, under known noise.
    mbayes_normal_mean, id 1: f32 -> mbayes_gaussian, mbayes_gaussian;
    NormalMeanPrior::about {
        /// The guess at the level.
        mean,
        /// The standard deviation of a reading.
        noise_sd,
        /// How many readings the guess is worth; 0 for none.
        readings,
    }

    /// Learns the noise about a known level.
    mbayes_normal_variance, id 2: f32 -> mbayes_inverse_gamma, mbayes_student;
    NormalVariancePrior::about {
        /// The known level.
        mean,
        /// The guess at the noise's standard deviation.
        sd,
        /// How many readings that guess is worth; 0 for none.
        readings,
    }

    /// Learns a probability.
    mbayes_bernoulli, id 3: bool -> mbayes_beta, mbayes_chance;
    BernoulliPrior::new {
        /// The successes that the prior is worth. With 1 of each, it is uniform.
        successes,
        /// The failures that it is worth.
        failures,
    }

    /// Learns a rate from counts.
    mbayes_poisson, id 4: u32 -> mbayes_gamma, mbayes_negative_binomial;
    PoissonPrior::new {
        /// The events that the prior is worth.
        events,
        /// Their exposure. A plain reading has an exposure of 1.
        exposure,
    }

    /// Learns a rate from lifetimes.
    mbayes_exponential, id 5: f32 -> mbayes_gamma, mbayes_lomax;
    ExponentialPrior::new {
        /// The failures that the prior is worth.
        failures,
        /// The time in which they came.
        time,
    }
}

/// A weak prior for a detector: a level near `level`, read with about this noise.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_level_prior(level: f32, noise_sd: f32) -> mbayes_normal_prior {
    let NormalPrior { mean, mean_readings, sd, sd_readings } = level_prior(level, noise_sd);
    mbayes_normal_prior { mean, mean_readings, sd, sd_readings }
}

/// The other kinds of reading, for each form.
macro_rules! other_readings {
    ($bernoulli:ident, $poisson:ident, $exponential:ident) => {
        pastey::paste! { export! {
            /// Learns from a batch of trials.
            fn [<$bernoulli _observe_trials>](model: *mut $bernoulli, successes: u32, trials: u32) {
                Ok($bernoulli::get_mut(model)?.observe(Trials { successes, trials })?)
            }

            /// Learns from the events in any exposure.
            fn [<$poisson _observe_events>](model: *mut $poisson, count: u32, exposure: f32) {
                Ok($poisson::get_mut(model)?.observe(Events { count, exposure })?)
            }

            /// Learns from a part that was still working after this `time`.
            fn [<$exponential _observe_censored>](model: *mut $exponential, time: f32) {
                Ok($exponential::get_mut(model)?.observe(Censored(time))?)
            }
        }}
    };
}

other_readings!(mbayes_bernoulli, mbayes_poisson, mbayes_exponential);
other_readings!(mbayes_bernoulli_robust, mbayes_poisson_robust, mbayes_exponential_robust);

size!(MBAYES_CATEGORIES = 16);
type Categorical = CategoricalModel<f32, MBAYES_CATEGORIES>;

storage! {
    /// Learns the probabilities of 2 to `MBAYES_CATEGORIES` categories, numbered from 0.
    mbayes_categorical(Categorical) in u64, id 0x16
}

export! {
    /// Starts from a prior that is worth `counts[i]` sightings of category i.
    fn mbayes_categorical_init(
        model: *mut mbayes_categorical,
        sizeof_model: usize,
        counts: *const f32,
        categories: usize,
        forgetting: mbayes_forgetting,
    ) {
        let prior = CategoricalPrior::from_slice(slice(counts, categories)?)?;
        let new = Model::with_forgetting(prior, forgetting.get()?)?;
        mbayes_categorical::start(model, sizeof_model, new)
    }

    /// What is known of one category's probability. Its mean is the chance of it coming next.
    fn mbayes_categorical_posterior(
        model: *const mbayes_categorical,
        category: usize,
        posterior: *mut mbayes_beta,
    ) {
        let all = mbayes_categorical::get(model)?.posterior()?;
        mbayes_beta::put(posterior, all.marginal(category)?)
    }
}

exact_observer!(mbayes_categorical, usize);
// The snapshot says how many categories there are.
snapshots!(mbayes_categorical, Categorical::lend_opened);
