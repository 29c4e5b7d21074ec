//! Parts that are chosen at run time.

use super::part::as_its_slice;
use super::{Coefficient, Correlated, Cycle, Level, Mover, Part, Trend};
use crate::entries::{first, first_mut, set};
use crate::{Error, Real, Result, check};

/// Any one part.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[expect(missing_docs, reason = "each variant is the part that it names")]
pub enum AnyPart<T> {
    Level(Level<T>),
    Trend(Trend<T>),
    Cycle(Cycle<T>),
    Correlated(Correlated<T>),
    Coefficient(Coefficient<T>),
    /// What a snapshot holds of a part of your own. Its states can be read, but not moved.
    Own {
        states: u8,
        features: u8,
    },
}

const UNKNOWN: Error = Error::OutOfRange { what: "each part", must_be: "a ready-made one" };

/// `$call` on the ready-made part that `$any` holds, or else `$own`.
macro_rules! forward {
    ($any:expr, $part:ident => $call:expr, $rest:pat => $own:expr) => {
        match *$any {
            AnyPart::Level($part) => $call,
            AnyPart::Trend($part) => $call,
            AnyPart::Cycle($part) => $call,
            AnyPart::Correlated($part) => $call,
            AnyPart::Coefficient($part) => $call,
            $rest => $own,
        }
    };
}

impl<T: Real> AnyPart<T> {
    /// Its drifts, to change: two for a trend, and otherwise one. Correlated noise has its sd.
    pub fn drifts_mut(&mut self) -> impl Iterator<Item = &mut T> {
        let (first, second) = match self {
            Self::Level(Level { drift })
            | Self::Cycle(Cycle { drift, .. })
            | Self::Correlated(Correlated { sd: drift, .. })
            | Self::Coefficient(Coefficient { drift, .. }) => (Some(drift), None),
            Self::Trend(trend) => (Some(&mut trend.level_drift), Some(&mut trend.rate_drift)),
            Self::Own { .. } => (None, None),
        };
        first.into_iter().chain(second)
    }

    /// The same drifts, to read.
    pub fn drifts(mut self) -> impl Iterator<Item = T> {
        let mut drifts = self.drifts_mut().map(|drift| *drift);
        [drifts.next(), drifts.next()].into_iter().flatten()
    }
}

impl<T: Real> Part<T> for AnyPart<T> {
    #[inline]
    fn states(&self) -> usize {
        forward!(self, part => part.states(), Self::Own { states, .. } => states.into())
    }

    #[inline]
    fn advance(&self, elapsed: T, mover: &mut impl Mover<T>) -> Result<()> {
        forward!(self, part => part.advance(elapsed, mover), Self::Own { .. } => Err(UNKNOWN))
    }

    #[inline]
    fn features(&self) -> usize {
        forward!(self, part => part.features(), Self::Own { features, .. } => features.into())
    }

    #[inline]
    fn observation(&self, features: &[T], row: &mut [T]) -> Result<()> {
        forward!(self, part => part.observation(features, row), Self::Own { .. } => Err(UNKNOWN))
    }

    fn check(&self) -> Result<()> {
        forward!(self, part => part.check(), Self::Own { .. } => Ok(()))
    }

    fn start(&self, sd: &mut [T]) {
        forward!(self, part => part.start(sd), Self::Own { .. } => ());
    }

    fn list(&self, each: &mut impl FnMut(Self)) {
        each(*self);
    }
}

/// Up to `N` parts, for a filter with room for `N` states. It gives the bits that a tuple of them gives.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Parts<T, const N: usize> {
    parts: [AnyPart<T>; N],
    count: usize,
}

impl<T: Real, const N: usize> Parts<T, N> {
    /// No parts yet.
    pub const EMPTY: Self = Self { parts: [AnyPart::Own { states: 0, features: 0 }; N], count: 0 };

    /// The parts that make up `part`.
    ///
    /// # Errors
    /// If there are more than `N`.
    pub fn of(part: &(impl Part<T> + ?Sized)) -> Result<Self> {
        let (mut parts, mut outcome) = (Self::EMPTY, Ok(()));
        part.list(&mut |part| outcome = outcome.and(parts.push(part)));
        outcome.map(|()| parts)
    }

    /// Adds a part after the others.
    ///
    /// # Errors
    /// If there are `N` already.
    pub fn push(&mut self, part: AnyPart<T>) -> Result<()> {
        check::require(self.count < N, "the number of states", "within the filter's size")?;
        set(&mut self.parts, self.count, part);
        self.count += 1;
        Ok(())
    }

    /// The parts, in order.
    #[inline(always)]
    pub fn as_slice(&self) -> &[AnyPart<T>] {
        first(&self.parts, self.count)
    }

    /// The parts, to change.
    pub fn as_mut_slice(&mut self) -> &mut [AnyPart<T>] {
        first_mut(&mut self.parts, self.count)
    }
}

impl<T: Real, const N: usize> Part<T> for Parts<T, N> {
    as_its_slice!();

    #[inline(always)]
    fn advance(&self, elapsed: T, mover: &mut impl Mover<T>) -> Result<()> {
        self.as_slice().advance(elapsed, mover)
    }
}
