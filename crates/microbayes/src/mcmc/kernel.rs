//! The one trait that all samplers share.

use core::ops::Add;

use crate::Real;

/// A rule that moves a state at random and leaves the target distribution unchanged.
///
/// Kernels that do so one by one also do so in turn or at random, which is how they compose: a
/// tuple of kernels is a kernel. `T` is the float, `S` the state and `R` the generator.
pub trait Kernel<T, S, R: ?Sized> {
    /// Makes one transition, with a bounded number of calls to `ln_density`.
    ///
    /// A [`Chain`](super::Chain) sees to it that `ln_density` returns a finite value or -∞.
    fn step(
        &mut self,
        position: &mut Position<T, S>,
        ln_density: &mut impl FnMut(&S) -> T,
        rng: &mut R,
    ) -> Step;

    /// Whether it knows the posterior to have more than one mode. A run then says so.
    fn has_found_another_mode(&self) -> bool {
        false
    }
}

impl<T, S, R: ?Sized, K: Kernel<T, S, R>> Kernel<T, S, R> for &mut K {
    #[inline]
    fn step(
        &mut self,
        position: &mut Position<T, S>,
        ln_density: &mut impl FnMut(&S) -> T,
        rng: &mut R,
    ) -> Step {
        K::step(self, position, ln_density, rng)
    }

    fn has_found_another_mode(&self) -> bool {
        K::has_found_another_mode(self)
    }
}

/// A state with its log density, which is kept so that no step computes it twice.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Position<T, S> {
    pub(super) state: S,
    pub(super) ln_density: T,
    /// The adaptive kernel's cache of -ln of its proposal density at this state, or zero.
    pub(super) cached_neg_ln_q: i32,
}

impl<T: Real, S> Position<T, S> {
    /// A state, and the log density there.
    #[inline(always)]
    pub const fn new(state: S, ln_density: T) -> Self {
        Self { state, ln_density, cached_neg_ln_q: 0 }
    }

    /// The state.
    pub const fn state(&self) -> &S {
        &self.state
    }

    /// The log density at the state.
    pub const fn ln_density(&self) -> T {
        self.ln_density
    }

    /// Clears what the last kernel cached here. A kernel that runs several others on one position
    /// calls this before each.
    #[inline(always)]
    pub const fn hand_over(&mut self) -> &mut Self {
        self.cached_neg_ln_q = 0;
        self
    }
}

/// Whether a kernel's draws can be kept. Of several kernels, the greatest phase counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(u8)]
pub enum Phase {
    /// The kernel is fixed, and its draws come from a valid chain.
    Sampling,
    /// The kernel is still learning, or leaving its start behind.
    WarmUp,
    /// Warm-up reached its limit without finding a shape. The density may be improper.
    Unsettled,
    /// Rounding shapes the posterior: it is only a few floats wide, or piled against a bound.
    BelowResolution,
}

/// What one step did. The steps of composed kernels add.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Step {
    /// Moves that were made.
    pub accepted: u32,
    /// Moves that were not.
    pub rejected: u32,
    /// Slice moves that reached a limit on their density calls.
    pub exhausted: u32,
    /// Moves that could not be tried, as when a conditional returns an error.
    pub failed: u32,
    /// Whether the draw can be kept.
    pub phase: Phase,
}

impl Step {
    /// No move at all.
    pub const NONE: Self =
        Self { accepted: 0, rejected: 0, exhausted: 0, failed: 0, phase: Phase::Sampling };

    /// One move that could not be tried.
    pub const FAILED: Self = Self { rejected: 1, failed: 1, ..Self::NONE };

    /// One move, made or not.
    #[inline(always)]
    pub const fn single(accepted: bool) -> Self {
        Self { accepted: accepted as u32, rejected: !accepted as u32, ..Self::NONE }
    }
}

impl Add for Step {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            accepted: self.accepted.saturating_add(other.accepted),
            rejected: self.rejected.saturating_add(other.rejected),
            exhausted: self.exhausted.saturating_add(other.exhausted),
            failed: self.failed.saturating_add(other.failed),
            phase: self.phase.max(other.phase),
        }
    }
}
