//! What the steps between readings tell every segment: the first scale, the sensor's resolution, and
//! how steep a slope may be.

use super::hold::Hold;
use crate::Real;

/// The median of this many first steps is the scale, until the filters have learned their own.
pub(super) const FIRST_STEPS: usize = 5;
/// Two steps closer than this many readings are a coarse sensor's flicker. Otherwise they may be
/// those of a signal with no noise, such as a set point.
const FLICKER: u8 = 5;
/// Steps that differ by less than this factor may be the same step, rounded.
const SAME_STEP: f64 = 1.1;
/// The least scale, as a share of the smallest step: with flicker, and without.
const LEAST_SCALE: [f64; 2] = [0.5, 1.0 / 32.0];
/// The typical step follows about this many, of which none counts as more than 3 of it.
const MEMORY: f64 = 32.0;

/// What all segments of a [`Signal`](super::Signal) share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Steps<T> {
    pub(super) last: T,
    /// The smallest step that was not zero; zero until there has been one.
    pub(super) finest: T,
    /// The root mean square of the recent steps.
    pub(super) typical: T,
    /// The first steps from one that was not zero, in rising order.
    pub(super) first: [T; FIRST_STEPS],
    /// The steps from that one on, up to one more than [`FIRST_STEPS`].
    pub(super) counted: u8,
    /// The readings so far, up to 255.
    pub(super) readings: u8,
    /// The readings since the last step that was not zero, up to 255.
    pub(super) quiet: u8,
    pub(super) flickers: bool,
    pub(super) hold: Hold,
}

impl<T: Real> Steps<T> {
    pub(super) const NONE: Self = Self {
        last: T::ZERO,
        finest: T::ZERO,
        typical: T::ZERO,
        first: [T::ZERO; FIRST_STEPS],
        counted: 0,
        readings: 0,
        quiet: 0,
        flickers: false,
        hold: Hold::UNKNOWN,
    };

    /// As after many readings with this scale of noise, of which the next is to be about `level`.
    pub(super) fn settled(level: T, scale: T) -> Self {
        if !(scale > T::ZERO) {
            return Self { last: level, readings: u8::MAX, quiet: u8::MAX, ..Self::NONE };
        }
        let (counted, typical) = (FIRST_STEPS as u8 + 1, T::TWO.sqrt() * scale);
        Self { last: level, finest: scale, typical, counted, readings: u8::MAX, ..Self::NONE }
    }

    /// Takes a reading, and gives its step; `None` if the sensor is only holding its last value.
    pub(super) fn measure(&mut self, reading: T) -> Option<T> {
        let step = if self.readings == 0 { T::ZERO } else { (reading - self.last).abs() };
        self.quiet = self.quiet.saturating_add(self.readings.min(1));
        (self.last, self.readings) = (reading, self.readings.saturating_add(1));
        if step > T::ZERO {
            let (gap, held_before) =
                (core::mem::take(&mut self.quiet), self.hold.period().is_some());
            let is_of_new_size =
                step.greater(self.finest) > T::of(SAME_STEP) * step.lesser(self.finest);
            self.hold.follow(gap, is_of_new_size);
            let holds = self.hold.period().is_some();
            if holds && !held_before {
                // The repeats have passed for readings with no noise, so the scale is taken anew.
                (self.counted, self.flickers) = (0, true);
            }
            let is_soon = gap < FLICKER || holds;
            if self.counted > 0 {
                (self.finest, self.flickers) = (self.finest.lesser(step), self.flickers || is_soon);
            } else {
                // The quiet before this step counts as one of zero, so that this may be a change.
                (self.finest, self.counted) = (step, (!is_soon).into());
            }
        } else if self.hold.explains(self.quiet) {
            return None;
        }
        if self.finest > T::ZERO && usize::from(self.counted) <= FIRST_STEPS {
            self.keep_early(step);
        }
        self.typical = self.typical.greater(self.scales()[0]);
        Some(step)
    }

    #[cold]
    fn keep_early(&mut self, step: T) {
        let earlier = usize::from(self.counted);
        self.counted += 1;
        if earlier < FIRST_STEPS {
            let mut carried = step;
            for (place, kept) in self.first.iter_mut().enumerate().take(earlier + 1) {
                if carried < *kept || place == earlier {
                    core::mem::swap(kept, &mut carried);
                }
            }
            self.typical = T::TWO.sqrt() * self.scales()[0];
        }
    }

    /// Lets a step into the typical one, once the segment that starts at it has been set up.
    pub(super) fn follow(&mut self, step: T) {
        if self.typical > T::ZERO {
            let excess = T::of(9.0).lesser((step / self.typical).squared()) - T::ONE;
            self.typical *= T::ONE + excess * T::of(0.5 / MEMORY);
        }
    }

    /// The least and the most that a filter's scale may be. At the start they are the same.
    pub(super) fn scales(&self) -> [T; 2] {
        if self.counted == 0 {
            return [T::ZERO; 2];
        }
        let share = if self.flickers { T::of(LEAST_SCALE[0]) } else { T::of(LEAST_SCALE[1]) };
        let least = (share * self.finest).greater(T::MIN_POSITIVE / T::EPSILON);
        let median = self.first.get(usize::from(self.counted - 1) / 2);
        match median.filter(|_| usize::from(self.counted) <= FIRST_STEPS) {
            Some(median) => [median.greater(least); 2],
            None => [least, T::MAX],
        }
    }

    /// The scale that a filter is to use, if it has learned this one.
    pub(super) fn scale_for(&self, learned: T) -> T {
        let [least, most] = self.scales();
        learned.greater(least).lesser(most)
    }

    /// The sd of a rounding error that averaging does not remove, as the noise is too small to dither it.
    pub(super) fn rounding_sd(&self) -> T {
        let is_coarse = self.flickers && self.typical < self.finest;
        if is_coarse { self.finest / T::of(12.0).sqrt() } else { T::ZERO }
    }

    /// A segment that starts any sooner only corrects a glitch among the first readings.
    pub(super) fn are_past_the_start(&self) -> bool {
        usize::from(self.readings) > FIRST_STEPS
    }
}
