//! Every family as an [`Estimator`]: by itself, and with forgetting.

use super::{Fade, Family, Likelihood, Statistics};
use crate::estimator::{Advances, Estimator, Evidence, Learns, Merges, Repeats, Scores};
use crate::{Error, Forgetting, Real, Result, check};

/// A prior by itself is an estimator that never forgets. A detector's segments are these.
impl<F: Family> Estimator for F {
    type Scalar = F::Real;
    type State = <F as Family>::State;
    type Input = ();
    type Predictive = <F as Family>::Predictive;
    const BLANK: Self::State = F::EMPTY;

    fn check(&self) -> Result<()> {
        Family::check(self)
    }

    #[inline(always)]
    fn predictive(&self, sums: &Self::State, (): &()) -> Result<Self::Predictive> {
        Family::predictive(self, sums)
    }
}

impl<F: Likelihood<R>, R: Copy> Learns<R> for F {
    type Outcome = ();

    #[inline(always)]
    fn update(&self, sums: &mut Self::State, (): &(), reading: R) -> Result<()> {
        Likelihood::update(self, sums, reading)
    }
}

impl<F: Likelihood<R>, R: Copy> Scores<R> for F {
    #[inline(always)]
    fn ln_predictive(&self, sums: &Self::State, (): &(), reading: R) -> Result<F::Real> {
        Likelihood::ln_predictive(self, sums, reading)
    }

    #[inline(always)]
    fn residual(&self, sums: &Self::State, (): &(), reading: R) -> Option<F::Real> {
        self.pearson_residual(sums, reading)
    }
}

/// The fixed part of a [`Model`](super::Model).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conjugate<F: Family> {
    /// What is believed before the first reading.
    pub prior: F,
    /// How fast old readings fade.
    pub forgetting: Forgetting<F::Real>,
}

#[cfg(feature = "defmt")]
impl<F: Family + defmt::Format> defmt::Format for Conjugate<F> {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.prior.format(f);
    }
}

/// The changing part of a [`Model`](super::Model).
#[derive(Clone, Copy, Debug)]
pub struct Memory<F: Family> {
    pub(crate) sums: F::State,
    /// The share that each reading forgets.
    pub(super) rate: F::Real,
    pub(super) cap: PriorCap<F::Real>,
    /// Whether the sums have had a reading and never fade, as [`Likelihood::update_again`] needs.
    pub(super) is_plain: bool,
}

impl<F: Family> PartialEq for Memory<F> {
    fn eq(&self, other: &Self) -> bool {
        (self.sums, self.cap) == (other.sums, other.cap)
    }
}

/// The most readings that the prior is worth under forgetting. Both are zero until the first reading.
///
/// A prior that outweighed the window for good would stop all learning. So it counts as one window of
/// readings at most, and fades as they do. A little of it lasts, so that a stuck sensor or a quiet
/// spell never makes noise or an event impossible.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PriorCap<T> {
    pub(super) now: T,
    pub(super) lasting: T,
}

/// The share of a window that lasts, which bounds the prior's pull on the estimate in the long run.
const LASTING_SHARE: f64 = 1.0 / 32.0;
/// The fewest readings that last. Three give a prediction a variance.
const LASTING_READINGS: f64 = 3.0;

impl<T: Real> PriorCap<T> {
    const NONE: Self = Self { now: T::ZERO, lasting: T::ZERO };

    /// Takes the unit from a reading of this [`extent`](Likelihood::extent).
    fn measure(&mut self, extent: T, rate: T) {
        if extent.is_positive_finite() {
            let window = (T::ONE / rate).greater(T::of(LASTING_READINGS));
            if self.lasting == T::ZERO {
                self.now = (extent * window).lesser(T::MAX);
            }
            let readings = (window * T::of(LASTING_SHARE)).greater(T::of(LASTING_READINGS));
            self.lasting = (extent * readings).lesser(T::MAX);
        }
    }
}

impl<T: Real, F: Family<Real = T>> Conjugate<F> {
    /// Asks something of the prior as forgetting has left it, and the sums.
    #[inline(always)]
    pub(super) fn ask<V>(
        &self,
        memory: &Memory<F>,
        question: impl FnOnce(&F, &<F as Family>::State) -> V,
    ) -> V {
        let capped;
        let prior = if memory.cap.now.to_bits() == 0 {
            &self.prior
        } else {
            capped = self.capped(memory.cap.now);
            capped.as_ref().unwrap_or(&self.prior)
        };
        question(prior, &memory.sums)
    }

    #[inline(never)]
    fn capped(&self, readings: T) -> Option<F> {
        self.prior.at_most(readings)
    }

    #[inline(always)]
    fn fade(&self, memory: &mut Memory<F>, fade: Fade<T>) -> Result<()> {
        let PriorCap { now, lasting } = memory.cap;
        let capped = (now > T::ZERO).then(|| self.prior.at_most(now)).flatten();
        capped.as_ref().unwrap_or(&self.prior).fade(&mut memory.sums, fade)?;
        memory.cap.now = (fade.kept * now).greater(lasting);
        Ok(())
    }

    /// One step of forgetting and then `update`: both or neither.
    #[inline(always)]
    fn step(
        &self,
        memory: &mut Memory<F>,
        extent: impl FnOnce() -> T,
        update: impl FnOnce(&mut <F as Family>::State) -> Result<()>,
    ) -> Result<()> {
        let before = (memory.sums, memory.cap);
        let mut faded = Ok(());
        if memory.rate > T::ZERO {
            memory.cap.measure(extent(), memory.rate);
            faded = self.fade(memory, Fade::once(memory.rate));
        }
        faded
            .and_then(|()| update(&mut memory.sums))
            .inspect_err(|_| (memory.sums, memory.cap) = before)
    }

    fn require_proper(&self, needed_for: &'static str) -> Result<()> {
        if self.prior.is_proper() { Ok(()) } else { Err(Error::ImproperPrior { needed_for }) }
    }
}

impl<T: Real, F: Family<Real = T>> Memory<F> {
    fn require_no_forgetting(&self, operation: &'static str) -> Result<()> {
        if self.rate > T::ZERO { Err(Error::Forgets { operation }) } else { Ok(()) }
    }
}

impl<T: Real, F: Family<Real = T>> Estimator for Conjugate<F> {
    type Scalar = T;
    type State = Memory<F>;
    type Input = ();
    type Predictive = <F as Family>::Predictive;
    const BLANK: Memory<F> =
        Memory { sums: F::EMPTY, rate: T::ZERO, cap: PriorCap::NONE, is_plain: false };

    #[cold]
    fn check(&self) -> Result<()> {
        Family::check(&self.prior)?;
        if self.forgetting.rate()? > T::ZERO { self.require_proper("forgetting") } else { Ok(()) }
    }

    fn start(&self, memory: &mut Memory<F>) {
        *memory = Memory { rate: self.forgetting.rate().unwrap_or(T::ZERO), ..Self::BLANK };
    }

    #[inline(always)]
    fn predictive(&self, memory: &Memory<F>, (): &()) -> Result<Self::Predictive> {
        self.ask(memory, Family::predictive)
    }
}

impl<T: Real, F: Likelihood<R, Real = T>, R: Copy> Learns<R> for Conjugate<F> {
    type Outcome = ();

    #[inline(always)]
    fn update(&self, memory: &mut Memory<F>, (): &(), reading: R) -> Result<()> {
        self.step(
            memory,
            || F::extent(reading),
            |sums| Likelihood::update(&self.prior, sums, reading),
        )?;
        memory.is_plain = memory.rate.to_bits() == 0;
        Ok(())
    }
}

impl<T: Real, F: Likelihood<R, Real = T>, R: Copy> Repeats<R> for Conjugate<F> {
    fn update_repeated(&self, memory: &mut Memory<F>, (): &(), reading: R, times: T) -> Result<()> {
        check::amount(times, "the weight")?;
        self.step(
            memory,
            || times * F::extent(reading),
            |sums| self.prior.update_weighted(sums, reading, times),
        )
    }
}

impl<T: Real, F: Likelihood<R, Real = T>, R: Copy> Scores<R> for Conjugate<F> {
    #[inline(always)]
    fn ln_predictive(&self, memory: &Memory<F>, (): &(), reading: R) -> Result<T> {
        self.ask(
            memory,
            #[inline(always)]
            |prior, sums| Likelihood::ln_predictive(prior, sums, reading),
        )
    }
}

impl<T: Real, F: Family<Real = T>> Advances for Conjugate<F> {
    type Elapsed = u32;

    fn advance(&self, memory: &mut Memory<F>, steps: u32) -> Result<()> {
        let forgets = memory.rate > T::ZERO && steps > 0;
        if forgets { self.fade(memory, Fade::over(steps, memory.rate)) } else { Ok(()) }
    }
}

impl<T: Real, F: Family<Real = T>> Merges for Conjugate<F> {
    fn merge(&self, memory: &mut Memory<F>, other: &Self, theirs: &Memory<F>) -> Result<()> {
        memory.require_no_forgetting("merging")?;
        theirs.require_no_forgetting("merging")?;
        if self.prior != other.prior {
            return Err(Error::PriorsDiffer);
        }
        memory.sums.merge(&theirs.sums)
    }
}

impl<T: Real, F: Family<Real = T>> Evidence for Conjugate<F> {
    fn ln_evidence(&self, memory: &Memory<F>, _count: u64) -> Result<T> {
        memory.require_no_forgetting("the evidence")?;
        self.require_proper("the evidence")?;
        check::representable(self.prior.ln_evidence(&memory.sums)?)
    }
}
