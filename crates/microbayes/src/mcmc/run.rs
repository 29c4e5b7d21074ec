//! Running a chain until its answers are precise enough, or its budget is spent.

use microbayes_math::packed::{Size, Supported};

use super::{Chain, Doubt, Kernel, Outcome, Summary, split_rhat};
use crate::{Error, Real, Result};

/// With fewer independent draws than this, an error estimate is not itself to be trusted.
const LEAST_ESS: f64 = 100.0;
/// A chain whose early and late parts disagree by more has not settled.
const MOST_RHAT: f64 = 1.02;
/// Stopping at the first good estimate favours lucky ones, so each is marked down by this many of
/// its own standard errors.
const CAUTION: f64 = 1.5;
const DRAWS_BETWEEN_CHECKS: u64 = 64;
/// A variance from n independent draws has a relative variance of (kurtosis - 1)/n. So each unit of
/// kurtosis beyond a normal's asks for this much ESS. Where there is no variance, the draws' kurtosis
/// grows with their number, and the ESS never catches up.
const ESS_PER_KURTOSIS: f64 = 250.0;
/// Ordinary posteriors take under half this many steps for an effective draw. A slower chain must
/// have this many effective draws for each step that one takes.
const SLOW: f64 = 64.0;
/// By this many draws, a quantity that moves and still has no ESS is slower than that.
const DRAWS_TO_SHOW_AN_ESS: u64 = 16_384;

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
    /// an ESS under 100, a quantity that has hardly moved, a chain that still drifts, or a
    /// [`doubt`](Summary::doubt). A summary cannot know of [`Chain::other_mode`].
    pub fn is_met(&self, summary: &Summary<T, K>) -> bool
    where
        Size<K>: Supported,
    {
        self.is_reached(summary) && summary.doubt().is_none()
    }

    fn is_reached(&self, summary: &Summary<T, K>) -> bool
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

impl<T: Real, const K: usize> Summary<T, K>
where
    Size<K>: Supported,
{
    /// What in the draws so far speaks against their errors: heavy tails, or slow mixing.
    pub fn doubt(&self) -> Option<Doubt> {
        let (dof, count) = (self.dof().ok()?, T::from_u64(self.count));
        self.series.iter().enumerate().find_map(|(quantity, series)| {
            let Some((ess, _)) = self.ess(quantity, dof) else {
                let is_slow = self.count >= DRAWS_TO_SHOW_AN_ESS && series.has_moved();
                return is_slow.then_some(Doubt::SlowMixing { quantity });
            };
            let (excess, steps_a_draw) = (count * series.concentration - T::of(3.0), count / ess);
            // The indicator of a rare event has a high kurtosis, but no tail.
            if !series.is_indicator && ess < T::of(ESS_PER_KURTOSIS) * excess {
                return Some(Doubt::HeavyTails { quantity });
            }
            let is_slow = steps_a_draw > T::of(SLOW) && ess < T::of(SLOW) * steps_a_draw;
            is_slow.then_some(Doubt::SlowMixing { quantity })
        })
    }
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
                    break;
                }
            }
        }
        if !goal.is_reached(summary) {
            return Ok(Outcome::BudgetSpent);
        }
        let another_mode = self.kernel.has_found_another_mode().then_some(Doubt::AnotherMode);
        Ok(another_mode.or_else(|| summary.doubt()).map_or(Outcome::Precise, Outcome::Doubtful))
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
