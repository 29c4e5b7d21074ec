//! Linear regression, with a struct and functions for each number of features.

use microbayes::regression::{Gate, Noise, Prior, Regression, Surprise};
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
    /// The length of each array.
    length: usize,
    /// The guess at the noise's standard deviation.
    noise_sd: f32,
    /// How many readings that guess is worth: `INFINITY` if the noise is known. Under a flat prior
    /// both may be 0, for no guess.
    noise_readings: f32,
    /// `NULL`, or the standard deviation of each feature's own noise. Under forgetting, nothing is
    /// learned from a feature that moves by less than twice that.
    feature_noise: *const f32,
}

impl mbayes_regression_prior {
    /// Asks for the contract in the crate's documentation.
    #[inline(always)]
    unsafe fn get<const D: usize>(&self) -> Result<Prior<f32, D>>
    where
        Size<D>: Supported,
    {
        let noise = match (self.noise_sd, self.noise_readings) {
            (0.0, 0.0) => Noise::Unknown,
            (sd, f32::INFINITY) => Noise::known(sd),
            (sd, readings) => Noise::learned(sd, readings),
        };
        // SAFETY: the contract covers the struct's pointers too.
        let (mean, sd) = unsafe { (array(self.mean, self.length)?, array(self.sd, self.length)?) };
        let prior = Prior::diagonal(*mean, *sd, noise);
        if self.feature_noise.is_null() {
            return Ok(prior);
        }
        // SAFETY: as above.
        Ok(prior.with_feature_noise(*unsafe { array(self.feature_noise, self.length)? }))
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

/// Keeps glitches out of a regression. Make one with `mbayes_gate_at`.
#[repr(C)]
pub struct mbayes_gate {
    /// How many predictive sds from its prediction a reading may be.
    sds: f32,
    /// How many readings in a row are refused before the gate opens.
    patience: u16,
    /// How many of those have been refused now.
    streak: u16,
    /// How many readings have been refused in all.
    refused: u32,
}

impl mbayes_gate {
    #[inline(always)]
    fn with<R>(&mut self, pass: impl FnOnce(&mut Gate<f32>) -> R) -> R {
        let Self { sds, patience, streak, refused } = *self;
        let mut gate = Gate { sds, patience, streak, refused };
        let outcome = pass(&mut gate);
        (self.streak, self.refused) = (gate.streak, gate.refused);
        outcome
    }
}

/// A gate at `sds` predictive sds.
#[unsafe(no_mangle)]
pub extern "C" fn mbayes_gate_at(sds: f32) -> mbayes_gate {
    let Gate { sds, patience, streak, refused } = Gate::new(sds);
    mbayes_gate { sds, patience, streak, refused }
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
            /// Starts from the prior.
            fn [<$name _init>](
                model: *mut $name,
                sizeof_model: usize,
                prior: *const mbayes_regression_prior,
                forgetting: mbayes_forgetting,
            ) {
                let new = Regression::with_forgetting(input(prior)?.get()?, forgetting.get()?)?;
                $name::start(model, sizeof_model, new)
            }

            /// Learns from one reading.
            fn [<$name _observe>](
                model: *mut $name,
                features: *const f32,
                length: usize,
                reading: f32,
            ) {
                $name::get_mut(model)?.observe(array(features, length)?, reading)?;
                Ok(())
            }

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
                in_out(gate)?.with(|gate| model.observe_gated(features, reading, gate))?;
                Ok(())
            }

            /// The most probable coefficients, which are also their posterior mean.
            fn [<$name _map>](model: *const $name, coefficients: *mut f32, length: usize) {
                let (model, place) = ($name::get(model)?, output_array(coefficients, length)?);
                place.write(model.map()?.data.0[0]);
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

            /// Goes back to the prior.
            fn [<$name _reset>](model: *mut $name) {
                Ok($name::get_mut(model)?.reset()?)
            }
        }

        learner!($name);
        snapshots!($name);
    }};
}

regression!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);
