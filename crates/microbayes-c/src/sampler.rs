//! The adaptive sampler and the summary of its draws, for each number of parameters.

use core::ffi::c_void;

use microbayes::Pcg32;
use microbayes::mcmc::{
    AdaptiveChain, Chain, Checkpoint, Doubt, Estimate, Goal, Health, Outcome, Summary,
};
use microbayes::snapshot::Snapshot;

use crate::boundary::{array, give, output_array};
use crate::status::Result;
use crate::status::mbayes_status::{
    MBAYES_ANOTHER_MODE, MBAYES_BUDGET_SPENT, MBAYES_HEAVY_TAILS, MBAYES_NULL_POINTER,
    MBAYES_SLOW_MIXING, MBAYES_WARMING_UP,
};
use crate::storage::Storage;

/// The log of prior times likelihood, up to a constant, and `-INFINITY` outside the support. It
/// must return, and must not use the sampler or the summary that calls it.
pub type mbayes_ln_density =
    Option<unsafe extern "C" fn(parameters: *const f32, context: *mut c_void) -> f32>;

/// The callback must be safe to call with `context` and any `D` floats.
#[inline(always)]
unsafe fn density<const D: usize>(
    callback: mbayes_ln_density,
    context: *mut c_void,
) -> Result<impl Fn(&[f32; D]) -> f32> {
    let callback = callback.ok_or(MBAYES_NULL_POINTER)?;
    // SAFETY: the caller vouches for it.
    Ok(move |parameters: &[f32; D]| unsafe { callback(parameters.as_ptr(), context) })
}

fn status(outcome: Outcome) -> Result {
    match outcome {
        Outcome::Precise => Ok(()),
        Outcome::Doubtful(Doubt::HeavyTails { .. }) => Err(MBAYES_HEAVY_TAILS),
        Outcome::Doubtful(Doubt::SlowMixing { .. }) => Err(MBAYES_SLOW_MIXING),
        Outcome::Doubtful(Doubt::AnotherMode) => Err(MBAYES_ANOTHER_MODE),
        _ => Err(MBAYES_BUDGET_SPENT),
    }
}

/// Counts of what a sampler has met.
#[repr(C)]
pub struct mbayes_health {
    /// Moves made since warm-up.
    accepted: u64,
    /// Moves rejected since warm-up.
    rejected: u64,
    /// Densities that were NaN or `INFINITY`. Each was taken as zero density.
    invalid: u32,
}

impl<S> From<&Health<S>> for mbayes_health {
    fn from(health: &Health<S>) -> Self {
        Self { accepted: health.accepted, rejected: health.rejected, invalid: health.invalid }
    }
}

/// What the draws say of one parameter.
#[repr(C)]
pub struct mbayes_estimate {
    /// The posterior mean.
    mean: f32,
    /// The posterior's spread, which more draws do not shrink.
    sd: f32,
    /// The Monte Carlo standard error of `mean`.
    mcse: f32,
    /// The number of independent draws that would give the same `mcse`.
    ess: f32,
    /// Split R-hat. Above 1.01, the early and the late draws disagree.
    rhat: f32,
    /// False, with those three at 0, while the draws are too few or stuck.
    diagnosed: bool,
}

impl From<Estimate<f32>> for mbayes_estimate {
    fn from(Estimate { mean, sd, mcse, ess, rhat }: Estimate<f32>) -> Self {
        let diagnosis = mcse.zip(ess).zip(rhat);
        let ((mcse, ess), rhat) = diagnosis.unwrap_or_default();
        Self { mean, sd, mcse, ess, rhat, diagnosed: diagnosis.is_some() }
    }
}

macro_rules! sampler {
    ($($size:literal)*) => {$( pastey::paste! {
        sampler!([<mbayes_sampler $size>], [<mbayes_summary $size>], $size);
    })*};
    ($name:ident, $summary:ident, $size:literal) => { pastey::paste! {
        storage! {
            #[doc = concat!(" An adaptive sampler of ", $size, " parameters, with its generator.")]
            $name(Checkpoint<AdaptiveChain<f32, $size>>) in u64, id 0x200 + $size
        }
        storage! {
            #[doc = concat!(" Running results for ", $size, " quantities.")]
            $summary(Summary<f32, $size>) in u64, id 0x300 + $size
        }

        export! {
            /// Starts where the density is above zero. Give each chain its own seed and stream.
            fn [<$name _init>](
                sampler: *mut $name,
                sizeof_sampler: usize,
                ln_density: mbayes_ln_density,
                context: *mut c_void,
                start: *const f32,
                length: usize,
                seed: u64,
                stream: u64,
            ) {
                let chain = Chain::adaptive(density(ln_density, context)?, *array(start, length)?)?;
                let rng = Pcg32::new(seed, stream);
                $name::start(sampler, sizeof_sampler, Checkpoint { chain, rng })
            }

            /// Makes one transition, with at most one call of the density.
            fn [<$name _step>](
                sampler: *mut $name,
                ln_density: mbayes_ln_density,
                context: *mut c_void,
            ) {
                let Checkpoint { chain, rng } = $name::get_mut(sampler)?;
                chain.step(density(ln_density, context)?, rng);
                Ok(())
            }

            /// The present draw, or `MBAYES_WARMING_UP`. After another error, distrust the chain.
            fn [<$name _draw>](sampler: *const $name, draw: *mut f32, length: usize) {
                let draw = output_array(draw, length)?;
                draw.write(*$name::get(sampler)?.chain.draw()?.ok_or(MBAYES_WARMING_UP)?);
                Ok(())
            }

            /// Adds draws to `summary` until they are worth `ess`, or gives `MBAYES_BUDGET_SPENT`.
            /// If a check objects it gives `MBAYES_HEAVY_TAILS`, `MBAYES_SLOW_MIXING` or
            /// `MBAYES_ANOTHER_MODE`. The summary has the estimates in each case.
            fn [<$name _run>](
                sampler: *mut $name,
                ln_density: mbayes_ln_density,
                context: *mut c_void,
                summary: *mut $summary,
                ess: f32,
                max_steps: u32,
            ) {
                let Checkpoint { chain, rng } = $name::get_mut(sampler)?;
                let summary = $summary::get_mut(summary)?;
                let goal = Goal::ess(ess, max_steps.into());
                status(chain.run(density(ln_density, context)?, rng, summary, goal)?)
            }

            /// Whether warm-up `found` a second peak. If so, it is put in `mode`.
            fn [<$name _other_mode>](
                sampler: *const $name,
                found: *mut bool,
                mode: *mut f32,
                length: usize,
            ) {
                let (mode, other) = (output_array(mode, length)?, $name::get(sampler)?.chain.other_mode());
                give::<bool>(found, other.is_some())?;
                if let Some(other) = other {
                    mode.write(other);
                }
                Ok(())
            }

            /// Carries on under a changed density. With `retune`, it warms up again.
            fn [<$name _new_data>](
                sampler: *mut $name,
                ln_density: mbayes_ln_density,
                context: *mut c_void,
                retune: bool,
            ) {
                let chain = &mut $name::get_mut(sampler)?.chain;
                chain.new_data(density(ln_density, context)?)?;
                if retune {
                    chain.kernel_mut().retune();
                }
                Ok(())
            }

            /// Counts of moves, and of trouble.
            fn [<$name _health>](sampler: *const $name, health: *mut mbayes_health) {
                give(health, $name::get(sampler)?.chain.health())
            }

            /// Starts with no draws.
            fn [<$summary _init>](summary: *mut $summary, sizeof_summary: usize) {
                $summary::start(summary, sizeof_summary, Summary::new())
            }

            /// Takes the next draw. Give it every draw, repeats too, in order.
            fn [<$summary _observe>](summary: *mut $summary, draw: *const f32, length: usize) {
                Ok($summary::get_mut(summary)?.observe(array(draw, length)?)?)
            }

            /// Each quantity's mean and sd, with how far to trust them.
            fn [<$summary _estimates>](
                summary: *const $summary,
                estimates: *mut mbayes_estimate,
                length: usize,
            ) {
                let estimates = output_array(estimates, length)?;
                estimates.write($summary::get(summary)?.estimates()?.map(Into::into));
                Ok(())
            }
        }

        snapshots!($name);
        snapshots!($summary);
    }};
}

sampler!(1 2 3 4 5 6 7 8);
