//! A kernel, where it has got to, and what went wrong on the way.

use microbayes_math::packed::{Size, Supported};

use super::{Adaptive, Kernel, Phase, Position, Step};
use crate::{Error, Real, Result};

/// A Markov chain: a plain value of fixed size that owns neither the density nor the generator.
///
/// Give every call the same `ln_density`, or say that it has changed with
/// [`new_data`](Self::new_data). It is the log of prior times likelihood, up to a constant, and -∞
/// outside the support.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Chain<T, S, K> {
    pub(super) position: Position<T, S>,
    pub(super) phase: Phase,
    pub(super) health: Health<S>,
    pub(super) kernel: K,
}

/// A chain of the default sampler on `D` parameters.
pub type AdaptiveChain<T, const D: usize> = Chain<T, [T; D], Adaptive<T, D>>;

/// Counts of what a chain has met.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Health<S> {
    /// Moves made since warm-up.
    pub accepted: u64,
    /// Moves rejected since warm-up.
    pub rejected: u64,
    /// Slice moves that reached a limit on their density calls.
    pub exhausted: u32,
    /// Moves that could not be tried, as when a conditional returns an error.
    pub failed: u32,
    /// Densities that were NaN or +∞. Each was taken as zero density.
    pub invalid: u32,
    /// The state where that last happened.
    pub last_invalid: Option<S>,
}

impl<S: Clone> Health<S> {
    /// The share of moves made since warm-up, once there has been one to try.
    pub fn acceptance_rate<T: Real>(&self) -> Option<T> {
        let tried = self.accepted.saturating_add(self.rejected);
        (tried > 0).then(|| T::from_u64(self.accepted) / T::from_u64(tried))
    }

    /// `ln_density`, with NaN and +∞ counted and turned into -∞.
    #[inline(always)]
    fn screen<T: Real>(&mut self, ln_density: T, state: &S) -> T {
        if ln_density <= T::MAX {
            return ln_density;
        }
        core::hint::cold_path();
        self.invalid = self.invalid.saturating_add(1);
        self.last_invalid = Some(state.clone());
        -T::INFINITY
    }

    #[inline(always)]
    fn count(&mut self, step: Step) {
        if step.phase != Phase::WarmUp {
            if step.accepted > 0 {
                self.accepted = self.accepted.wrapping_add(step.accepted.into());
            }
            if step.rejected > 0 {
                self.rejected = self.rejected.wrapping_add(step.rejected.into());
            }
        }
        self.exhausted = self.exhausted.saturating_add(step.exhausted);
        self.failed = self.failed.saturating_add(step.failed);
    }
}

impl<T: Real, const D: usize> AdaptiveChain<T, D>
where
    Size<D>: Supported,
{
    /// A chain of the default sampler, which needs no tuning.
    ///
    /// # Errors
    /// If the start is not finite, or the density there is zero, NaN or infinite.
    pub fn adaptive(ln_density: impl FnOnce(&[T; D]) -> T, start: [T; D]) -> Result<Self> {
        Self::new(ln_density, start, Adaptive::new(&start)?)
    }

    /// The second peak that warm-up found, if it found one.
    pub fn other_mode(&self) -> Option<[T; D]> {
        self.kernel.other_mode()
    }
}

impl<T: Real, S: Clone, K> Chain<T, S, K> {
    /// A chain of any kernel. Calls the density once.
    ///
    /// # Errors
    /// If the density at the start is zero, NaN or infinite.
    pub fn new(ln_density: impl FnOnce(&S) -> T, start: S, kernel: K) -> Result<Self> {
        let ln_density = usable_start(ln_density(&start))?;
        let health = Health {
            accepted: 0,
            rejected: 0,
            exhausted: 0,
            failed: 0,
            invalid: 0,
            last_invalid: None,
        };
        Ok(Self {
            position: Position::new(start, ln_density),
            phase: Phase::WarmUp,
            health,
            kernel,
        })
    }

    /// Makes one transition. Each kernel states the most density calls that it takes.
    #[inline(always)]
    pub fn step<R: ?Sized>(&mut self, mut ln_density: impl FnMut(&S) -> T, rng: &mut R) -> Step
    where
        K: Kernel<T, S, R>,
    {
        let health = &mut self.health;
        let mut screened = |state: &S| health.screen(ln_density(state), state);
        let step = self.kernel.step(&mut self.position, &mut screened, rng);
        self.health.count(step);
        self.phase = step.phase;
        step
    }

    /// The state as a draw from the posterior, or `None` during warm-up.
    ///
    /// # Errors
    /// If the draws cannot be trusted: the log density is so large that its rounding decides which
    /// moves are accepted, a parameter is finer than the float, or warm-up found no shape.
    #[inline(always)]
    pub fn draw(&self) -> Result<Option<&S>> {
        match self.phase {
            Phase::Sampling => resolved(self.position.ln_density).map(|()| Some(self.state())),
            Phase::WarmUp => Ok(None),
            Phase::Unsettled => Err(Error::NotKnownYet { what: "the posterior's shape" }),
            Phase::BelowResolution => Err(Error::OutOfRange {
                what: "each parameter's spread",
                must_be: "well above the float's rounding: give a proper prior, subtract its offset, \
                          or use f64",
            }),
        }
    }

    /// Carries on under a changed density, with the tuning as it is. Calls the density once.
    ///
    /// Start a new [`Summary`](super::Summary) too. If the posterior has moved by more than about
    /// one sd, [`Adaptive::retune`] brings back the sampler's speed.
    ///
    /// # Errors
    /// If the new density is zero, NaN or infinite at the present state.
    pub fn new_data(&mut self, ln_density: impl FnOnce(&S) -> T) -> Result<()> {
        self.position.ln_density = usable_start(ln_density(self.state()))?;
        self.phase = Phase::WarmUp;
        Ok(())
    }

    /// The present state, whether or not it can be kept as a draw.
    pub const fn state(&self) -> &S {
        &self.position.state
    }

    /// The log density at the present state.
    pub const fn ln_density(&self) -> T {
        self.position.ln_density
    }

    /// The acceptance rate, and counts of trouble.
    pub const fn health(&self) -> &Health<S> {
        &self.health
    }

    /// The kernel.
    pub const fn kernel(&self) -> &K {
        &self.kernel
    }

    /// The kernel, to change or replace.
    pub const fn kernel_mut(&mut self) -> &mut K {
        self.position.hand_over();
        &mut self.kernel
    }
}

/// Refuses a log density that no search or chain can start from.
pub(crate) fn usable_start<T: Real>(ln_density: T) -> Result<T> {
    if ln_density.is_finite() {
        Ok(ln_density)
    } else if ln_density < T::ZERO {
        Err(Error::OutOfRange { what: "the density at the start", must_be: "above zero" })
    } else {
        Err(Error::NotFinite { what: "the log density at the start" })
    }
}

/// Refuses a log density whose neighbouring floats are more than 1/64 of a nat apart.
#[inline(always)]
pub(crate) fn resolved<T: Real>(ln_density: T) -> Result<()> {
    // Bits order magnitudes too, and cost a chip without a float unit nothing.
    if ln_density.abs().to_bits() < (T::of(1.0 / 32.0) / T::EPSILON).to_bits() {
        return Ok(());
    }
    Err(Error::OutOfRange {
        what: "the log density",
        must_be: "nearer zero, as its rounding hides its shape: drop its constants, or use f64",
    })
}
