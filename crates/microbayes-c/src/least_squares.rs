//! Nonlinear least squares, for each number of parameters.

use core::ffi::c_void;
use core::ptr::null_mut;

use microbayes::map::{LeastSquares, Progress};

use crate::boundary::{array, give, input, output_array};
use crate::regression::mbayes_regression_prior;
use crate::status::Result;
use crate::status::mbayes_status::{MBAYES_BUDGET_SPENT, MBAYES_NULL_POINTER};
use crate::storage::Storage;

/// The floats that a curve can carry from one reading to the next.
pub const MBAYES_CARRY: usize = 8;

/// Reading `index` less its prediction. Passes over the readings go up from index 0, and several
/// are under way at once. So a curve with a memory keeps it in `carry`, which is `MBAYES_CARRY` floats
/// that start each pass at zero. Unless `slopes` is null, fill it with the residual's derivatives.
pub type mbayes_residual = Option<
    unsafe extern "C" fn(
        parameters: *const f32,
        index: usize,
        carry: *mut f32,
        slopes: *mut f32,
        context: *mut c_void,
    ) -> f32,
>;

/// A curve, and its readings.
#[repr(C)]
pub struct mbayes_curve {
    /// It must return, and must not use the search that calls it.
    residual: mbayes_residual,
    /// Passed to `residual`. It may be null.
    context: *mut c_void,
    /// The number of readings.
    readings: usize,
    /// Whether `residual` gives slopes. If not, they are found by differences.
    has_slopes: bool,
}

impl mbayes_curve {
    /// The callback must be safe to call with the context, any `D` floats and each index.
    unsafe fn run<const D: usize>(
        &self,
        search: &mut LeastSquares<f32, D>,
        iterations: u32,
    ) -> Result
    where
        microbayes::Size<D>: microbayes::Supported,
    {
        let residual = self.residual.ok_or(MBAYES_NULL_POINTER)?;
        let residuals = |parameters: [f32; D]| {
            let mut carry = [0.0; MBAYES_CARRY];
            (0..self.readings).map(move |index| {
                let mut slopes = self.has_slopes.then_some([0.0; D]);
                let place = slopes.as_mut().map_or(null_mut(), |slopes| slopes.as_mut_ptr());
                // SAFETY: the caller vouches for it.
                let value = unsafe {
                    residual(parameters.as_ptr(), index, carry.as_mut_ptr(), place, self.context)
                };
                (value, slopes)
            })
        };
        for _ in 0..iterations {
            if search.step(residuals)? != Progress::Searching {
                break;
            }
        }
        if search.progress() == Progress::Searching {
            return Err(MBAYES_BUDGET_SPENT);
        }
        Ok(search.fit().map(drop)?)
    }
}

/// What a fit says of its residuals.
#[repr(C)]
pub struct mbayes_fit_noise {
    /// The noise's standard deviation.
    sd: f32,
    /// The degrees of freedom of the error bars: `INFINITY` for known, independent noise.
    dof: f32,
    /// The independent readings that the residuals are worth.
    effective_readings: f32,
}

macro_rules! least_squares {
    ($($size:literal)*) => {$( pastey::paste! {
        least_squares!([<mbayes_least_squares $size>], $size);
    })*};
    ($name:ident, $size:literal) => { pastey::paste! {
        storage! {
            #[doc = concat!(" A search for the ", $size, " parameters of a curve.")]
            $name(LeastSquares<f32, $size>) in u64, id 0x900 + $size
        }

        export! {
            /// Starts at `start`. A null `prior` is flat, with the noise unknown. With `independent`
            /// the error bars are the textbook's, and make no allowance for correlated residuals.
            fn [<$name _init>](
                search: *mut $name,
                sizeof_search: usize,
                start: *const f32,
                length: usize,
                prior: *const mbayes_regression_prior,
                independent: bool,
            ) {
                let start = *array(start, length)?;
                let new = match prior.as_ref() {
                    Some(prior) => {
                        let (mean, sd) = prior.arrays()?;
                        LeastSquares::new(start, prior.noise())?.with_prior(mean, sd)?
                    }
                    None => LeastSquares::new(start, microbayes::regression::Noise::Unknown)?,
                };
                let new = if independent { new.assuming_independence() } else { new };
                $name::start(search, sizeof_search, new)
            }

            /// Iterates until it converges, or gives `MBAYES_BUDGET_SPENT`. Another run carries on.
            /// It ends in `MBAYES_NOT_IDENTIFIED`, or `MBAYES_OUT_OF_RANGE` if it stalls.
            fn [<$name _run>](search: *mut $name, curve: *const mbayes_curve, max_iterations: u32) {
                input(curve)?.run($name::get_mut(search)?, max_iterations)
            }

            /// The most probable parameters, once the search has converged.
            fn [<$name _map>](search: *const $name, map: *mut f32, length: usize) {
                output_array(map, length)?.write($name::get(search)?.fit()?.map());
                Ok(())
            }

            /// Each parameter's standard error.
            fn [<$name _sd>](search: *const $name, sd: *mut f32, length: usize) {
                output_array(sd, length)?.write($name::get(search)?.fit()?.sd());
                Ok(())
            }

            /// The parameters' covariance, row by row.
            fn [<$name _covariance>](search: *const $name, covariance: *mut f32, length: usize) {
                let place = output_array::<f32, { $size * $size }>(covariance, length)?;
                let columns = $name::get(search)?.fit()?.covariance().data.0;
                place.write(core::array::from_fn(|i| columns.as_flattened()[i]));
                Ok(())
            }

            /// The noise's level, and how correlated it is.
            fn [<$name _noise>](search: *const $name, noise: *mut mbayes_fit_noise) {
                let fit = $name::get(search)?.fit()?;
                let (sd, dof) = (fit.noise_sd(), fit.dof());
                give(noise, mbayes_fit_noise { sd, dof, effective_readings: fit.effective_readings() })
            }
        }
    }};
}

least_squares!(1 2 3 4 5 6 7 8);
