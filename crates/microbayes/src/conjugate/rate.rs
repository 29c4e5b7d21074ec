//! A gamma prior on a rate, which counts, lifetimes and a noise's precision all share.

use microbayes_math::special::{ln_occam_factor, ln_quotient};

use super::counts::weakened;
use crate::distribution::Gamma;
use crate::{Real, Result, check};

/// A gamma distribution as `events` in an `exposure`, or what readings add to one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Rate<T> {
    pub(super) events: T,
    pub(super) exposure: T,
}

impl<T: Real> Rate<T> {
    pub(super) fn check(self) -> Result<()> {
        check::amount(self.events, "the prior's events")?;
        check::amount(self.exposure, "the prior's exposure")?;
        if self.is_proper() {
            Gamma::new(self.events, self.exposure)?;
        }
        Ok(())
    }

    pub(super) fn is_proper(self) -> bool {
        self.events > T::ZERO && self.exposure > T::ZERO
    }

    #[inline(always)]
    pub(super) fn posterior(self, [events, exposure]: [T; 2]) -> Result<Gamma<T>> {
        const WHAT: &str = "the rate";
        Gamma::new(
            check::known(self.events + events, WHAT)?,
            check::known(self.exposure + exposure, WHAT)?,
        )
    }

    /// The log evidence of readings whose likelihood is λ^events exp(-λ exposure).
    pub(super) fn ln_evidence(self, [events, exposure]: [T; 2]) -> T {
        let (shape, rate) = (self.events + events, self.exposure + exposure);
        events * ln_quotient(shape, rate) - shape * (exposure / rate)
            + ln_occam_factor(self.events, self.exposure, events, exposure)
    }
}

/// A prior on a rate as its user gave it. A `const fn` cannot multiply one form into the other.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct RatePrior<T> {
    /// The events and exposure, each still to be multiplied by `worth`.
    pub(super) unit: Rate<T>,
    pub(super) worth: T,
}

impl<T: Real> RatePrior<T> {
    pub(super) const fn new(events: T, exposure: T, worth: T) -> Self {
        Self { unit: Rate { events, exposure }, worth }
    }

    #[inline(always)]
    pub(super) fn get(self) -> Rate<T> {
        Rate { events: self.unit.events * self.worth, exposure: self.unit.exposure * self.worth }
    }

    pub(super) fn check(self) -> Result<()> {
        self.unit.check()?;
        // A guess of zero would leave the prior flat, where its user meant it to be sure.
        if check::amount(self.worth, "the prior's worth")? != T::ONE && self.worth > T::ZERO {
            check::require(self.unit.is_proper(), "the prior's guess", "above zero")?;
        }
        self.get().check()
    }

    /// The same guess, worth this `share` of what it was, if that is less.
    pub(super) fn weakened(self, share: T) -> Option<Self> {
        let Rate { events, exposure } = self.get();
        (share < T::ONE).then(|| Self::new(weakened(events, share), share * exposure, T::ONE))
    }

    pub(super) fn after(self, seen: [T; 2]) -> Result<Self> {
        let posterior = self.get().posterior(seen)?;
        Ok(Self::new(posterior.shape(), posterior.rate(), T::ONE))
    }
}
