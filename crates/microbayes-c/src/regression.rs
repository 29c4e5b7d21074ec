//! Linear regression, with a struct and functions for each number of features.

use microbayes::distribution::Joint;
use microbayes::estimator::Online;
use microbayes::regression::{Config, Gate, Noise, Prior, Regression, Surprise};
use microbayes::robust::{Guarded, ValidRange};
use microbayes::snapshot::Snapshot;
use microbayes::{Size, Supported};

use crate::boundary::{array, give, in_out, input, output, output_array, require_size};
use crate::distribution::mbayes_student;
use crate::estimator::mbayes_forgetting;
use crate::status::Result;
use crate::storage::Storage;

/// What is believed before a regression's first reading. `_init` copies the arrays.
#[repr(C)]
pub struct mbayes_regression_prior {
    /// The guess at each coefficient.
    mean: *const f32,
    /// How far off each guess may be. `INFINITY` leaves that coefficient flat.
    sd: *const f32,
    /// The length of both arrays.
    length: usize,
    /// The guess at the noise's standard deviation.
    noise_sd: f32,
    /// How many readings that guess is worth: `INFINITY` if the noise is known. Under a flat prior
    /// both may be 0, for no guess.
    noise_readings: f32,
}

impl mbayes_regression_prior {
    /// Asks for the contract in the crate's documentation.
    #[inline(always)]
    unsafe fn get<const D: usize>(&self) -> Result<Prior<f32, D>>
    where
        Size<D>: Supported,
    {
        // SAFETY: the contract is the same.
        let (mean, sd) = unsafe { self.arrays()? };
        Ok(Prior::diagonal(mean, sd, self.noise()))
    }

    /// The means and the sds. Asks for the same contract.
    #[inline(always)]
    pub(crate) unsafe fn arrays<const D: usize>(&self) -> Result<([f32; D], [f32; D])> {
        // SAFETY: the contract covers the struct's pointers too.
        unsafe { Ok((*array(self.mean, self.length)?, *array(self.sd, self.length)?)) }
    }

    #[inline(always)]
    pub(crate) fn noise(&self) -> Noise<f32> {
        match (self.noise_sd, self.noise_readings) {
            (0.0, 0.0) => Noise::Unknown,
            (sd, f32::INFINITY) => Noise::known(sd),
            (sd, readings) => Noise::learned(sd, readings),
        }
    }
}

/// How a reading compared with its prediction. All zeros if there was no prediction yet.
#[derive(Default)]
#[repr(C)]
pub struct mbayes_surprise {
    /// The reading less its prediction.
    error: f32,
    /// The scale of the predictive distribution: its sd if the noise is known.
    scale: f32,
    /// The degrees of freedom of that distribution; infinite if the noise is known.
    dof: f32,
}

impl From<Option<Surprise<f32>>> for mbayes_surprise {
    #[inline(always)]
    fn from(surprise: Option<Surprise<f32>>) -> Self {
        surprise.map_or_else(Self::default, |Surprise { error, scale, dof }| Self {
            error,
            scale,
            dof,
        })
    }
}

/// Keeps glitches out of an exact regression. Set `sds` and zero the rest, or use `mbayes_gate_at`.
#[repr(C)]
pub struct mbayes_gate {
    /// How many sds from its prediction a reading may be, once the noise is well known.
    sds: f32,
    /// How many readings have been refused.
    refused: u32,
    opaque: [core::mem::MaybeUninit<u32>; 8],
}

// `Gate` is `repr(C)` too, starts with the same two fields, and is new while the rest is zeros.
const _: () =
    assert!(size_of::<mbayes_gate>() == size_of::<Gate<f32>>() && align_of::<Gate<f32>>() == 4);

/// A gate at `sds` predictive sds.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_gate_at(sds: f32) -> mbayes_gate {
    mbayes_gate { sds, refused: 0, opaque: [core::mem::MaybeUninit::new(0); 8] }
}

/// What a regression has in the exact form and in the robust one. `$wrap` makes its configuration.
macro_rules! either_form {
    ($name:ident by $wrap:path, $size:literal) => { pastey::paste! {
        export! {
            /// Starts from the prior.
            fn [<$name _init>](
                model: *mut $name,
                sizeof_model: usize,
                prior: *const mbayes_regression_prior,
                forgetting: mbayes_forgetting,
            ) {
                let config = Config { prior: input(prior)?.get()?, forgetting: forgetting.get()? };
                $name::start(model, sizeof_model, Online::start($wrap(config))?)
            }

            /// As `_init`, with the sd of each feature's own noise. Nothing is then learned from a
            /// feature that moves by less than twice that. It needs forgetting.
            fn [<$name _init_feature_noise>](
                model: *mut $name,
                sizeof_model: usize,
                prior: *const mbayes_regression_prior,
                forgetting: mbayes_forgetting,
                feature_noise: *const f32,
                length: usize,
            ) {
                let prior = input(prior)?.get()?.with_feature_noise(*array(feature_noise, length)?);
                let config = Config { prior, forgetting: forgetting.get()? };
                $name::start(model, sizeof_model, Online::start($wrap(config))?)
            }

            /// Learns from one reading. The robust form refuses a glitch with `MBAYES_OUTLIER`.
            fn [<$name _observe>](
                model: *mut $name,
                features: *const f32,
                length: usize,
                reading: f32,
            ) {
                $name::get_mut(model)?.observe(array(features, length)?, reading)?;
                Ok(())
            }

            /// The most probable coefficients, which are also their posterior mean.
            fn [<$name _map>](model: *const $name, coefficients: *mut f32, length: usize) {
                output_array(coefficients, length)?.write($name::get(model)?.map()?.data.0[0]);
                Ok(())
            }

            /// The coefficients' standard deviations.
            fn [<$name _sd>](model: *const $name, sd: *mut f32, length: usize) {
                output_array(sd, length)?.write($name::get(model)?.posterior()?.sd()?.data.0[0]);
                Ok(())
            }

            /// The coefficients' covariance: a square matrix of `length` floats in all.
            fn [<$name _covariance>](model: *const $name, covariance: *mut f32, length: usize) {
                require_size(length, $size * $size)?;
                let columns = $name::get(model)?.posterior()?.covariance()?.data.0;
                give::<[[f32; $size]; $size]>(covariance.cast(), columns)
            }

            /// What is known of one coefficient, from 0.
            fn [<$name _posterior>](
                model: *const $name,
                index: usize,
                posterior: *mut mbayes_student,
            ) {
                mbayes_student::put(posterior, $name::get(model)?.posterior()?.coefficient(index)?)
            }

            /// The noise's standard deviation.
            fn [<$name _noise_sd>](model: *const $name, sd: *mut f32) {
                give(sd, $name::get(model)?.posterior()?.noise_sd()?)
            }

            /// What is expected of the next reading at these features.
            fn [<$name _predictive>](
                model: *const $name,
                features: *const f32,
                length: usize,
                predictive: *mut mbayes_student,
            ) {
                let (model, features) = ($name::get(model)?, array(features, length)?);
                mbayes_student::put(output(predictive)?.as_mut_ptr(), model.predictive(features)?)
            }

            /// The log density of `reading` as the next one, at these features.
            fn [<$name _ln_predictive>](
                model: *const $name,
                features: *const f32,
                length: usize,
                reading: f32,
                ln_density: *mut f32,
            ) {
                let (model, features) = ($name::get(model)?, array(features, length)?);
                give(ln_density, model.ln_predictive(features, reading)?)
            }

            /// What is known of the sum of each coefficient times its weight.
            fn [<$name _combination>](
                model: *const $name,
                weights: *const f32,
                length: usize,
                sum: *mut mbayes_student,
            ) {
                let (model, weights) = ($name::get(model)?, array(weights, length)?);
                mbayes_student::put(sum, model.posterior()?.combination(weights)?)
            }
        }
    }};
}

macro_rules! regression {
    ($($size:literal)*) => {$( pastey::paste! {
        regression!([<mbayes_regression $size>], $size);
    })*};
    ($name:ident, $size:literal) => { pastey::paste! {
        storage! {
            #[doc = concat!(" A linear regression on ", $size, " features.")]
            $name(Regression<f32, $size>) in u64, id 0x100 + $size
        }

        export! {
            /// Learns from one reading, and tells how far it was from its prediction.
            fn [<$name _observe_surprise>](
                model: *mut $name,
                features: *const f32,
                length: usize,
                reading: f32,
                surprise: *mut mbayes_surprise,
            ) {
                let (model, features) = ($name::get_mut(model)?, array(features, length)?);
                output(surprise)?.write(model.observe(features, reading)?.into());
                Ok(())
            }

            /// Learns from a reading whose noise variance is the usual one over `weight`.
            fn [<$name _observe_weighted>](
                model: *mut $name,
                features: *const f32,
                length: usize,
                reading: f32,
                weight: f32,
            ) {
                $name::get_mut(model)?.observe_weighted(array(features, length)?, reading, weight)?;
                Ok(())
            }

            /// Learns from one reading, unless the gate refuses it with `MBAYES_OUTLIER`.
            fn [<$name _observe_gated>](
                model: *mut $name,
                features: *const f32,
                length: usize,
                reading: f32,
                gate: *mut mbayes_gate,
            ) {
                let (model, features) = ($name::get_mut(model)?, array(features, length)?);
                model.observe_gated(features, reading, in_out(gate.cast::<Gate<f32>>())?)?;
                Ok(())
            }
        }

        either_form!($name by core::convert::identity, $size);
        exact_learner!($name);
        snapshots!($name);
    }};
}

regression!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);

macro_rules! robust_regression {
    ($($size:literal)*) => {$( pastey::paste! {
        robust_regression!([<mbayes_regression $size _robust>], [<mbayes_regression $size>], $size);
    })*};
    ($name:ident, $exact:ident, $size:literal) => { pastey::paste! {
        robust!($name of $exact(Config<f32, $size>), id 0x180 + $size);
        either_form!($name by Guarded::new, $size);

        export! {
            /// Starts again from the prior, and from now on refuses any feature outside its range.
            fn [<$name _valid_features>](
                model: *mut $name,
                lowest: *const f32,
                highest: *const f32,
                length: usize,
            ) {
                let ends: [&[f32; $size]; 2] = [array(lowest, length)?, array(highest, length)?];
                let ranges = core::array::from_fn(|i| ValidRange(ends[0][i], ends[1][i]));
                Ok($name::get_mut(model)?.guard(|it| it.with_valid_features(ranges))?)
            }
        }
    }};
}

robust_regression!(1 2 3 4 5 6 7 8);
