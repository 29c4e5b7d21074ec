//! The parts that most models need (Harvey 1989).
//!
//! Each is a process in continuous time, integrated in closed form. So two steps give what one as long
//! would, and the steps may be as uneven as they come. A *drift* is the sd of a random walk after one
//! unit of time, and grows with the root of the time.

use super::{AnyPart, Covariance, Mover, Part, Transition};
use crate::basis::{self, Phase};
use crate::entries::{at, set};
use crate::{Real, Result, check};

fn check_drift<T: Real>(drift: T) -> Result<()> {
    check::amount(drift, "a drift").map(drop)
}

/// A level that wanders. It has one state.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias("random walk", "local level"))]
pub struct Level<T> {
    /// The sd of its change over one unit of time.
    pub drift: T,
}

impl<T> Level<T> {
    /// A level with this drift.
    pub const fn new(drift: T) -> Self {
        Self { drift }
    }
}

impl<T: Real> Part<T> for Level<T> {
    #[inline(always)]
    fn states(&self) -> usize {
        1
    }

    #[inline(always)]
    fn advance(&self, elapsed: T, mover: &mut impl Mover<T>) -> Result<()> {
        mover.wander(self.drift.squared() * elapsed);
        Ok(())
    }

    fn check(&self) -> Result<()> {
        check_drift(self.drift)
    }

    fn list(&self, each: &mut impl FnMut(AnyPart<T>)) {
        each(AnyPart::Level(*self));
    }
}

/// A level that moves at a rate. Its states are the level, and the rate per unit of time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias("rate", "constant velocity", "local linear trend"))]
pub struct Trend<T> {
    /// How the level wanders, apart from what the rate does to it.
    pub level_drift: T,
    /// How the rate wanders.
    pub rate_drift: T,
}

impl<T> Trend<T> {
    /// A level and a rate with these drifts.
    pub const fn new(level_drift: T, rate_drift: T) -> Self {
        Self { level_drift, rate_drift }
    }
}

impl<T: Real> Part<T> for Trend<T> {
    #[inline(always)]
    fn states(&self) -> usize {
        2
    }

    #[inline(always)]
    fn advance(&self, elapsed: T, mover: &mut impl Mover<T>) -> Result<()> {
        // The rate's drift adds q [t³/3, t²/2; t²/2, t], which is q t along (t/2, 1) and q t³/12 more.
        let rate = self.rate_drift.squared() * elapsed;
        let level = (self.level_drift.squared() + rate * elapsed / T::of(12.0)) * elapsed;
        let noise = Covariance { columns: [[level, T::ZERO], [T::HALF * elapsed, rate]] };
        mover.step(&Transition::changing([[T::ZERO, elapsed], [T::ZERO; 2]], noise));
        Ok(())
    }

    fn check(&self) -> Result<()> {
        check_drift(self.level_drift).and(check_drift(self.rate_drift))
    }

    fn list(&self, each: &mut impl FnMut(AnyPart<T>)) {
        each(AnyPart::Trend(*self));
    }
}

/// A sine wave whose amplitude and phase wander. Its states are its value now, and the value that it
/// is heading for a quarter of a period on. For harmonics, add cycles of a half and a third the period.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias("seasonal", "harmonic"))]
pub struct Cycle<T> {
    /// Its period, in units of time.
    pub period: T,
    /// How each of its states wanders.
    pub drift: T,
}

impl<T> Cycle<T> {
    /// A cycle with this period and drift.
    pub const fn new(period: T, drift: T) -> Self {
        Self { period, drift }
    }
}

impl<T: Real> Part<T> for Cycle<T> {
    #[inline(always)]
    fn states(&self) -> usize {
        2
    }

    #[inline(always)]
    fn advance(&self, elapsed: T, mover: &mut impl Mover<T>) -> Result<()> {
        // By way of half the angle, cos θ - 1 keeps its digits however short the step.
        let [sin, cos] = basis::features(Phase::at(T::HALF * elapsed, self.period)?.harmonics())?;
        let (along, across) = (-T::TWO * sin * sin, T::TWO * sin * cos);
        let variance = self.drift.squared() * elapsed;
        let noise = Covariance { columns: [[variance, T::ZERO], [T::ZERO, variance]] };
        mover.step(&Transition::changing([[along, across], [-across, along]], noise));
        Ok(())
    }

    fn check(&self) -> Result<()> {
        check::positive(self.period, "the period").and(check_drift(self.drift))
    }

    fn list(&self, each: &mut impl FnMut(AnyPart<T>)) {
        each(AnyPart::Cycle(*self));
    }
}

/// Noise that remembers its past, as that of a filtered sensor does. It has one state, which starts
/// at its long-run spread. Over a step t it keeps the share exp(-t / `time_constant`).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias("AR(1)", "Gauss-Markov", "Ornstein-Uhlenbeck"))]
pub struct Correlated<T> {
    /// Its long-run standard deviation.
    pub sd: T,
    /// The time in which its correlation falls to 1/e.
    pub time_constant: T,
}

impl<T> Correlated<T> {
    /// Noise with this long-run sd and time constant.
    pub const fn new(sd: T, time_constant: T) -> Self {
        Self { sd, time_constant }
    }
}

impl<T: Real> Part<T> for Correlated<T> {
    #[inline(always)]
    fn states(&self) -> usize {
        1
    }

    #[inline(always)]
    fn advance(&self, elapsed: T, mover: &mut impl Mover<T>) -> Result<()> {
        let lost = -(-elapsed / self.time_constant).exp_m1();
        let noise = Covariance { columns: [[self.sd.squared() * lost * (T::TWO - lost)]] };
        mover.step(&Transition::changing([[-lost]], noise));
        Ok(())
    }

    fn check(&self) -> Result<()> {
        check::amount(self.sd, "the correlated noise's sd")?;
        check::positive(self.time_constant, "the time constant").map(drop)
    }

    fn start(&self, sd: &mut [T]) {
        set(sd, 0, self.sd);
    }

    fn list(&self, each: &mut impl FnMut(AnyPart<T>)) {
        each(AnyPart::Correlated(*self));
    }
}

/// A regression's coefficient that wanders. It has one state, and takes one feature.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias("time-varying regression", "dynamic regression"))]
pub struct Coefficient<T> {
    /// The sd of its change over one unit of time.
    pub drift: T,
    /// It multiplies the feature less this, so that a change of slope turns the line about this point.
    pub centre: T,
}

impl<T: Real> Coefficient<T> {
    /// The coefficient of a feature as it comes.
    pub const fn new(drift: T) -> Self {
        Self::about(T::ZERO, drift)
    }

    /// The coefficient of a feature less its `centre`, which should be a usual value of it.
    pub const fn about(centre: T, drift: T) -> Self {
        Self { drift, centre }
    }
}

impl<T: Real> Part<T> for Coefficient<T> {
    #[inline(always)]
    fn states(&self) -> usize {
        1
    }

    #[inline(always)]
    fn advance(&self, elapsed: T, mover: &mut impl Mover<T>) -> Result<()> {
        Level::new(self.drift).advance(elapsed, mover)
    }

    #[inline(always)]
    fn features(&self) -> usize {
        1
    }

    #[inline(always)]
    fn observation(&self, features: &[T], row: &mut [T]) -> Result<()> {
        set(row, 0, at(features, 0) - self.centre);
        Ok(())
    }

    fn check(&self) -> Result<()> {
        check::moderate(self.centre, "a feature's centre").and(check_drift(self.drift))
    }

    fn list(&self, each: &mut impl FnMut(AnyPart<T>)) {
        each(AnyPart::Coefficient(*self));
    }
}
