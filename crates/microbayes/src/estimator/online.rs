//! A configuration with its state: counting, and checks that are put off until first use.

use core::borrow::Borrow;
use core::fmt;

use super::{Advances, Estimator, Evidence, Learns, Merges};
use crate::Result;

/// An estimator that learns one reading at a time. A call that fails leaves it as it was.
///
/// `C` holds the configuration `E`: that type itself, or a reference to one in flash.
pub struct Online<E: Estimator, C = E> {
    pub(crate) state: E::State,
    pub(crate) count: u64,
    pub(crate) config: C,
    /// False until the configuration has been checked, and the state started.
    pub(super) is_started: bool,
}

impl<E: Estimator, C: Borrow<E>> Online<E, C> {
    /// An estimator that has seen no reading. It fails if the configuration has an impossible value.
    #[inline]
    pub fn start(config: C) -> Result<Self> {
        let mut estimator = Self::unchecked(config);
        estimator.restart().map(|()| estimator)
    }

    /// [`start`](Self::start) for a `static`. A generic `const fn` cannot do float arithmetic, so the
    /// check waits for the first use, and every use fails if the configuration is impossible.
    pub const fn unchecked(config: C) -> Self {
        Self { state: E::BLANK, count: 0, config, is_started: false }
    }

    /// [`start`](Self::start) for a configuration that cannot be wrong, and whose state starts blank.
    pub(crate) const fn blank(config: C) -> Self {
        Self { state: E::BLANK, count: 0, config, is_started: true }
    }

    /// Goes back to before the first reading. It fails if the configuration has an impossible value.
    #[cold]
    #[inline(never)]
    pub fn restart(&mut self) -> Result<()> {
        let config = self.config.borrow();
        config.check()?;
        config.start(&mut self.state);
        (self.count, self.is_started) = (0, true);
        Ok(())
    }

    /// What is fixed: the prior, the forgetting and the like.
    #[inline(always)]
    pub fn config(&self) -> &E {
        self.config.borrow()
    }

    /// The number of readings taken, whatever their weights and however they have faded.
    pub const fn count(&self) -> u64 {
        self.count
    }

    /// Changes the state by one of the configuration's methods, and counts no reading.
    #[inline(always)]
    pub fn change<V>(&mut self, change: impl FnOnce(&E, &mut E::State) -> Result<V>) -> Result<V> {
        if !self.is_started {
            self.restart()?;
        }
        change(self.config.borrow(), &mut self.state)
    }

    /// [`change`](Self::change), which counts as a reading unless it fails.
    #[inline(always)]
    pub fn learn<V>(&mut self, learn: impl FnOnce(&E, &mut E::State) -> Result<V>) -> Result<V> {
        let outcome = self.change(learn)?;
        self.count = self.count.wrapping_add(1);
        Ok(outcome)
    }

    /// Asks something of the state, by one of the configuration's methods.
    #[inline(always)]
    pub fn ask<V>(&self, question: impl FnOnce(&E, &E::State) -> Result<V>) -> Result<V> {
        if self.is_started { question(self.config(), &self.state) } else { self.ask_anew(question) }
    }

    /// Out of line, so that only this rare call has a second state on its stack.
    #[cold]
    #[inline(never)]
    fn ask_anew<V>(&self, question: impl FnOnce(&E, &E::State) -> Result<V>) -> Result<V> {
        let (config, mut state) = (self.config(), E::BLANK);
        config.check()?;
        config.start(&mut state);
        question(config, &state)
    }

    /// A shorter [`ask`](Self::ask), for an estimator whose blank state answers as a started one does.
    #[inline(always)]
    pub(crate) fn checked(&self) -> Result<&E> {
        if !self.is_started {
            core::hint::cold_path();
            self.config().check()?;
        }
        Ok(self.config())
    }

    /// Learns from one reading.
    #[inline(always)]
    pub fn update<R>(&mut self, input: &E::Input, reading: R) -> Result<E::Outcome>
    where
        E: Learns<R>,
    {
        self.learn(
            #[inline(always)]
            |config, state| config.update(state, input, reading),
        )
    }

    /// What is expected of the next reading.
    #[inline(always)]
    pub fn predict(&self, input: &E::Input) -> Result<E::Predictive> {
        self.ask(|config, state| config.predictive(state, input))
    }

    /// Lets time pass with no reading.
    pub fn advance(&mut self, elapsed: E::Elapsed) -> Result<()>
    where
        E: Advances,
    {
        self.change(|config, state| config.advance(state, elapsed))
    }

    /// Forgets as much as `steps` readings would have, after a sleep or a gap in the log. An estimator
    /// that does not forget stays as it is.
    pub fn forget(&mut self, steps: u32) -> Result<()>
    where
        E: Advances<Elapsed = u32>,
    {
        self.advance(steps)
    }

    /// Learns all that `other` has learned. The prior that they share counts once. It fails if the
    /// priors differ, if either estimator forgets, or if the state would overflow.
    pub fn merge(&mut self, other: &Online<E, impl Borrow<E>>) -> Result<()>
    where
        E: Merges,
    {
        other.ask(|other, theirs| self.change(|ours, state| ours.merge(state, other, theirs)))?;
        self.count = self.count.saturating_add(other.count);
        Ok(())
    }

    /// The log density of all the readings under this model, by which models are
    /// [compared](crate::conjugate::Comparison). It fails under an improper prior, or forgetting: sum
    /// each reading's log predictive density instead.
    #[doc(alias = "marginal likelihood")]
    pub fn ln_evidence(&self) -> Result<E::Scalar>
    where
        E: Evidence,
    {
        self.ask(|config, state| config.ln_evidence(state, self.count))
    }
}

impl<E: Estimator + Clone> Online<E, &E> {
    /// The same estimator, with its own copy of the configuration.
    pub fn into_owned(self) -> Online<E> {
        let Self { state, count, config, is_started } = self;
        Online { state, count, config: config.clone(), is_started }
    }
}

// These are written out because a derive would not ask the same of the state.

impl<E: Estimator<State: Clone>, C: Clone> Clone for Online<E, C> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), config: self.config.clone(), ..*self }
    }
}

impl<E: Estimator<State: Copy>, C: Copy> Copy for Online<E, C> {}

impl<E: Estimator<State: fmt::Debug>, C: fmt::Debug> fmt::Debug for Online<E, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { state, count, config, is_started: _ } = self;
        f.debug_struct("Online")
            .field("config", config)
            .field("count", count)
            .field("state", state)
            .finish_non_exhaustive()
    }
}

/// Whether the check has been made yet makes no difference.
impl<E: Estimator<State: PartialEq> + PartialEq, C: Borrow<E>> PartialEq for Online<E, C> {
    fn eq(&self, other: &Self) -> bool {
        let same_state = self.ask(|_, ours| other.ask(|_, theirs| Ok(ours == theirs)));
        self.config() == other.config() && self.count == other.count && same_state != Ok(false)
    }
}

#[cfg(feature = "defmt")]
impl<E: Estimator, C: defmt::Format> defmt::Format for Online<E, C> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{} after {=u64} readings", self.config, self.count);
    }
}
