//! What a detector expects of changes, and how sure it must be of one.

use super::Rules;
use crate::conjugate::{Fade, NormalPrior};
use crate::{Forgetting, Real, Result, check};

/// What a detector expects of changes, and how sure it must be of one. None of it has a unit.
///
/// On readings that fit the model, false alarms are further apart on average than about
/// `mean_run` × `odds` readings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Settings<T> {
    /// The readings expected between changes, at least 2. The hazard is one over this.
    pub mean_run: u32,
    /// A change is confirmed once the odds on it are this many to one. At least 1.
    pub odds: u32,
    /// No change is confirmed before it has this many readings. Changes that are closer together
    /// count as one, at the first. At least 1.
    pub delay: u32,
    /// One reading in this many (at least 2) is expected to be a glitch, as wild as the prior
    /// allows. A reading that is best explained so is not learned. With `None`, a spike is a change.
    /// A [`Signal`](super::Signal) allows for glitches by itself, and does not read this.
    pub glitch_every: Option<u32>,
    /// Lets the parameters drift within a segment.
    pub forgetting: Forgetting<T>,
}

impl<T: Real> Settings<T> {
    /// A change every 250 readings, confirmed at odds of 200 to 1 and after at least 5 readings.
    pub const DEFAULT: Self = Self {
        mean_run: 250,
        odds: 200,
        delay: 5,
        glitch_every: None,
        forgetting: Forgetting::None,
    };

    pub(super) fn check(&self) -> Result<()> {
        check::require(self.mean_run >= 2, "the mean run", "at least 2")?;
        check::require(self.odds >= 1, "the odds", "at least 1")?;
        check::require(self.delay >= 1, "the delay", "at least 1")?;
        let is_rare = self.glitch_every.is_none_or(|every| every >= 2);
        check::require(is_rare, "the readings for each glitch", "at least 2")?;
        self.forgetting.rate().map(drop)
    }

    /// For settings that have passed the check.
    pub(super) fn rates(&self) -> Rates<T> {
        Rates {
            change_odds: T::ONE / T::from_u32(self.mean_run.wrapping_sub(1)),
            doubt: T::ONE / (T::from_u32(self.odds) + T::ONE),
            rules: Rules {
                ln_glitch: self.glitch_every.map_or(-T::INFINITY, |every| -T::from_u32(every).ln()),
                fade: Fade::once(self.forgetting.rate().unwrap_or(T::ZERO)),
            },
        }
    }
}

impl<T: Real> Default for Settings<T> {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// Sound settings, as the floats that each reading needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rates<T> {
    /// hazard / (1 - hazard): the weight of a new hypothesis, beside others that sum to 1.
    pub(super) change_odds: T,
    /// The most probability that "no change" may have when a change is confirmed.
    pub(super) doubt: T,
    pub(super) rules: Rules<T>,
}

impl<T: Real> Rates<T> {
    pub(super) const ZERO: Self = Self {
        change_odds: T::ZERO,
        doubt: T::ZERO,
        rules: Rules { ln_glitch: T::ZERO, fade: Fade { lost: T::ZERO, kept: T::ZERO } },
    };
}

/// A weak prior for the segments of a constant level, read with white noise of about this sd.
///
/// A segment's level may be some 30 noise sds from `level`, and its noise a few times smaller or
/// larger. While the level is far outside that, a detector widens the prior to reach it.
pub fn level_prior<T: Real>(level: T, noise_sd: T) -> NormalPrior<T> {
    // Three is the fewest whole readings that give the first prediction a variance.
    NormalPrior::new(level, T::of(1e-3), noise_sd, T::of(3.0))
}
