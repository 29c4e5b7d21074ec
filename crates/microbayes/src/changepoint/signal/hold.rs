//! Whether a sensor is read faster than it updates, so that most of its readings only repeat a value.
//!
//! Its repeats would pass for readings with no noise, and each new value for a change. The sign of such
//! a sensor is steps of varied sizes, each after a short pause. A set point pauses for longer, a square
//! wave repeats one step, and a sensor that does not hold often moves twice in a row.

/// The most readings for which a value is taken to be held.
const LONGEST: u8 = 32;
/// Each step that fits a hold takes 1 off the doubt, and each that does not adds this.
const MISFIT: u8 = 2;
/// The sensor is taken to hold at this doubt or less. From none, it survives the two steps of a glitch.
const HOLDING: u8 = 2 * MISFIT;
/// It takes two steps to tell at the start, and a dozen once the sensor has been seen not to hold.
const FIRST_DOUBT: u8 = HOLDING + 2;
const MOST_DOUBT: u8 = HOLDING + 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Hold {
    pub(super) doubt: u8,
    /// The running median of the readings from one step to the next; zero before the first.
    pub(super) period: u8,
}

impl Hold {
    pub(super) const UNKNOWN: Self = Self { doubt: FIRST_DOUBT, period: 0 };

    #[cfg(feature = "serde")]
    pub(super) fn is_possible(self) -> bool {
        self.doubt <= MOST_DOUBT && self.period <= LONGEST
    }

    /// The readings for each new value, if the sensor holds.
    pub(super) fn period(self) -> Option<u8> {
        Some(self.period).filter(|&period| self.doubt <= HOLDING && period > 1)
    }

    /// Whether a reading that is the same as this many before it is only held.
    ///
    /// A coarse sensor also repeats itself by chance, so one reading in each period counts. The period
    /// is stretched by one, since the two clocks drift against each other.
    pub(super) fn explains(self, repeats: u8) -> bool {
        let is_held = |period: u8| !repeats.is_multiple_of(period.saturating_add(1));
        repeats < u8::MAX && self.period().is_some_and(is_held)
    }

    /// Takes a step that comes `gap` readings after the last.
    pub(super) fn follow(&mut self, gap: u8, is_of_new_size: bool) {
        if (2..=LONGEST).contains(&gap) {
            self.period = match self.period() {
                None => gap,
                Some(period) => gap.max(period - 1).min(period.saturating_add(1)),
            };
            self.doubt =
                self.doubt.saturating_sub((is_of_new_size || self.doubt <= HOLDING).into());
        } else if gap <= 1 || !gap.is_multiple_of(self.period) {
            self.doubt = self.doubt.saturating_add(MISFIT).min(MOST_DOUBT);
        }
    }
}
