//! Running a chain until its answers are precise enough, or its budget is spent.

use microbayes_math::packed::{Size, Supported};

use super::{Chain, Kernel, Summary, split_rhat};
use crate::{Error, Real, Result};

/// With fewer independent draws than this, an error estimate is not itself to be trusted.
const LEAST_ESS: f64 = 100.0;
/// A chain whose early and late parts disagree by more has not settled.
const MOST_RHAT: f64 = 1.02;
/// Stopping at the first good estimate favours lucky ones, so each is is_due down by this many of
/// its own standard errors.
const CAUTION: f64 = 1.5;
const DRAWS_BETWEEN_CHECKS: u64 = 64;

/// How precise the means of `K` quantities must be, and how many steps that may take.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Goal<T, const K: usize> {
    ess: T,
    mcse: [T; K],
    max_steps: u64,
}

impl<T: Real, const K: usize> Goal<T, K> {
    /// At least this effective sample size for each quantity. With 400, a mean is known to a
    /// twentieth of its posterior sd. Warm-up counts toward `max_steps`.
    pub const fn ess(ess: T, max_steps: u64) -> Self {
        Self { ess, mcse: [T::INFINITY; K], max_steps }
    }

    /// At most these Monte Carlo standard errors, in the quantities' own units.
    pub const fn mcse(mcse: [T; K], max_steps: u64) -> Self {
        Self { ess: T::ONE, mcse, max_steps }
    }

    /// Whether `summary` is this precise, for a main loop that steps the chain itself. Never with
    /// an ESS under 100, a quantity that has hardly moved, or a chain that still drifts.
    pub fn is_met(&self, summary: &Summary<T, K>) -> bool
    where
        Size<K>: Supported,
    {
        let Ok((sds, dof)) = summary.sd().and_then(|sds| Ok((sds, summary.dof()?))) else {
            return false;
        };
        let rhats = split_rhat(core::slice::from_ref(summary));
        sds.into_iter().zip(rhats).zip(self.mcse).enumerate().all(|(index, ((sd, rhat), mcse))| {
            summary.ess(index, dof).zip(rhat).is_some_and(|((ess, error), rhat)| {
                let ess = ess * (T::ONE - T::of(CAUTION) * error);
                ess >= self.ess.greater(T::of(LEAST_ESS))
                    && sd <= mcse * ess.sqrt()
                    && rhat <= T::of(MOST_RHAT)
            })
        })
    }
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Outcome {
    /// The goal is met.
    Precise,
    /// The steps ran out first. Another run with the same summary carries on.
    BudgetSpent,
}

impl<T: Real, S: Clone, K> Chain<T, S, K> {
    /// Steps through warm-up, then adds `quantities(draw)` to `summary` until `goal` is met.
    ///
    /// # Errors
    /// For a goal that is not above zero, and as [`draw`](Self::draw) and [`Summary::observe`].
    pub fn run_with<R: ?Sized, const Q: usize>(
        &mut self,
        mut ln_density: impl FnMut(&S) -> T,
        rng: &mut R,
        summary: &mut Summary<T, Q>,
        goal: Goal<T, Q>,
        mut quantities: impl FnMut(&S) -> Result<[T; Q]>,
    ) -> Result<Outcome>
    where
        K: Kernel<T, S, R>,
        Size<Q>: Supported,
    {
        if !(goal.ess > T::ZERO && goal.mcse.iter().all(|&mcse| mcse > T::ZERO)) {
            return Err(Error::OutOfRange { what: "the goal", must_be: "above zero" });
        }
        for _ in 0..goal.max_steps {
            self.step(&mut ln_density, rng);
            if let Some(draw) = self.draw()? {
                summary.observe(&quantities(draw)?)?;
                if summary.count().is_multiple_of(DRAWS_BETWEEN_CHECKS) && goal.is_met(summary) {
                    return Ok(Outcome::Precise);
                }
            }
        }
        Ok(if goal.is_met(summary) { Outcome::Precise } else { Outcome::BudgetSpent })
    }
}

impl<T: Real, K, const D: usize> Chain<T, [T; D], K>
where
    Size<D>: Supported,
{
    /// [`run_with`](Self::run_with) the parameters themselves as the quantities.
    ///
    /// # Errors
    /// As `run_with`.
    pub fn run<R: ?Sized>(
        &mut self,
        ln_density: impl FnMut(&[T; D]) -> T,
        rng: &mut R,
        summary: &mut Summary<T, D>,
        goal: Goal<T, D>,
    ) -> Result<Outcome>
    where
        K: Kernel<T, [T; D], R>,
    {
        self.run_with(ln_density, rng, summary, goal, |draw| Ok(*draw))
    }
}
