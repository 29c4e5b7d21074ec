//! The steps between readings: a sensor's resolution, whether it is stuck, and whether it has jumped.

use super::Innovation;
use crate::Real;

/// A reading that has come this many times in a row is stuck, and tells nothing more of the noise.
pub(super) const STUCK: u8 = 16;
/// A step is foretold if it is this many times the error. It then shows the signal, not the resolution.
const FORETOLD: f64 = 8.0;
/// One step may be a glitch, so the resolution counts from the second.
const SURE_STEPS: u8 = 2;
/// A sensor's first step is taken to be at most this share of the value that it has held. Near zero it
/// may be 1, as one count is, if that is within the second multiple of the value.
const FIRST_STEP: (f64, f64) = (0.5, 16.0);

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub(super) struct Steps<T> {
    /// The latest reading, whether or not it was refused.
    pub offered: T,
    /// The latest reading that was learned.
    pub last: T,
    /// The mean square of the steps between those.
    pub mean_square: T,
    /// The resolution q: the smallest step that was not foretold. Zero until there has been one.
    pub finest: T,
    /// How many such steps there have been, up to [`SURE_STEPS`].
    pub seen: u8,
    /// How often `last` has come again, up to [`STUCK`].
    pub repeats: u8,
}

impl<T: Real> Steps<T> {
    pub(super) const NONE: Self = Self {
        offered: T::ZERO,
        last: T::ZERO,
        mean_square: T::ZERO,
        finest: T::ZERO,
        seen: 0,
        repeats: 0,
    };

    #[inline(always)]
    pub(super) fn is_stuck(&self) -> bool {
        self.repeats >= STUCK
    }

    /// The variance that rounding to the resolution adds, q²/12 (Sheppard 1897); zero while that is unknown.
    pub(super) fn rounding(&self) -> T {
        if self.is_sure() { self.finest.squared() * T::of(1.0 / 12.0) } else { T::ZERO }
    }

    /// The square of a few last places of the readings, below which an error may be the float's own.
    pub(super) fn last_places(&self) -> T {
        let share = T::of(4.0) * T::EPSILON;
        (share * self.last).squared() + share.squared() * self.mean_square
    }

    pub(super) fn is_sure(&self) -> bool {
        self.seen >= SURE_STEPS
    }

    pub(super) fn has_never_moved(&self) -> bool {
        self.mean_square == T::ZERO && !self.is_sure()
    }

    /// Whether `reading` is a likely first step of a sensor that has held one value. Nothing is known of
    /// its noise, but an error code or a dropout is as far off as the value is large.
    pub(super) fn could_be_first(&self, reading: T) -> bool {
        let size = self.last.abs();
        let count = if size > T::ZERO { T::ONE.lesser(T::of(FIRST_STEP.1) * size) } else { T::ONE };
        (reading - self.last).abs() <= count.greater(T::of(FIRST_STEP.0) * size)
    }

    /// Whether most readings repeat the one before. The noise is then too small to dither the rounding,
    /// so the rounding does not average out.
    pub(super) fn is_coarse(&self) -> bool {
        self.mean_square < T::HALF * self.finest.squared()
    }

    /// Takes what a reading tells of the resolution, whether or not it is then learned.
    #[inline(always)]
    pub(super) fn measure(&mut self, seen: &Innovation<T>) {
        let step = (seen.reading - self.offered).abs();
        if (step < self.finest || !self.is_sure())
            && step > T::ZERO
            && step < T::of(FORETOLD) * seen.error.abs()
            && seen.is_telling()
        {
            self.finest = if self.seen == 0 { step } else { step.lesser(self.finest) };
            self.seen = SURE_STEPS.min(self.seen.wrapping_add(1));
        }
        self.offered = seen.reading;
    }

    /// Takes over the resolution that `other` has found.
    pub(super) fn inherit(&mut self, other: &Self) {
        if other.seen > self.seen {
            (self.finest, self.seen) = (other.finest, other.seen);
        }
    }

    /// Moves on to a reading that was learned. Its step has this `share` in the mean square.
    #[inline(always)]
    pub(super) fn follow(&mut self, reading: T, share: T) {
        let square = (reading - self.last).squared();
        self.mean_square = self.mean_square.plus_product(share, square - self.mean_square);
        let is_repeat = square == T::ZERO;
        self.repeats = if is_repeat { STUCK.min(self.repeats.wrapping_add(1)) } else { 0 };
        self.last = reading;
    }
}
