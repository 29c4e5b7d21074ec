//! Keeping glitches out, without locking out a change that lasts.
//!
//! A row's *claim* is how far it is beyond the limit, in its error or in its leverage. The gate's
//! patience grows with the claim: each refusal widens the limit by a fixed factor, and each ordinary
//! row narrows it again. So a shift of 10 sd gets in after about 10 readings, and any shift after 128.

use microbayes_math::givens::{largest_row, stay_rolled};
use microbayes_math::packed::Array;

use super::long_run::MOST_READINGS;
use super::resolution::Steps;
use super::{Innovation, NoiseLevel, Row, Screened};
use crate::check::{finite, require};
use crate::{Error, Real, Result};

/// The default limit, in sds. Normal noise passes it twice in 10⁹ readings.
pub(super) const SDS: f64 = 6.0;
/// A feature may be this many times as many sds out as a reading, since features need not be normal.
pub(super) const FEATURE_SDS: f64 = 5.0;
/// Each refusal widens the square of the limit by this factor: the limit doubles in 12.
const WIDENING: f64 = 1.122_462_048_309_373;
/// After this many refusals any row gets in.
pub(super) const MOST_REFUSALS: u8 = 128;
/// After this many the noise may have grown, so its scale follows quickly.
const SOME_REFUSALS: u8 = 4;
/// An error counts in the scale as this many sds at most (Huber 1964), so that glitches which got in
/// while little was known do not hold the gate open. An error within it is ordinary.
const CLIP_SDS: f64 = 2.5;
/// Beyond this many it does not count at all, unless it follows refusals.
const SKIP_SDS: f64 = 4.0;
/// The scale is unsure until it has this many readings, and the model's noise is worth no more.
const FEW_READINGS: f64 = 8.0;
/// This many repeats show that the noise is under the sensor's step. Fewer may be chance.
const QUIET_REPEATS: u8 = 6;
/// The scale remembers this many readings, and this share of all so far.
const MEMORY: (f64, f64) = (14.0, 1.0 / 8.0);

/// What to do with a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    Ordinary,
    /// It is in the tail or beyond, but the gate lets it in.
    Tolerated,
    Refused,
}

/// What a gate knows of one entry. All zeros is a new one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub(super) struct Screen<T> {
    /// The square of the errors' scale.
    pub variance: T,
    /// The readings behind it. A repeat is not one: a held value would count many times.
    pub readings: T,
    pub steps: Steps<T>,
    /// The refusals that ordinary rows have not yet made up for.
    pub refusals: u8,
    /// Whether `steps` has a reading to measure from.
    pub has_begun: bool,
}

impl<T: Real> Screen<T> {
    pub(super) const NEW: Self = Self {
        variance: T::ZERO,
        readings: T::ZERO,
        steps: Steps::NONE,
        refusals: 0,
        has_begun: false,
    };

    /// Starts from what the model knows of the noise.
    pub(super) fn seed(&mut self, NoiseLevel { variance, dof, .. }: NoiseLevel<T>) {
        if dof > T::ZERO && variance <= T::MAX {
            (self.variance, self.readings) = (variance, dof.lesser(T::of(FEW_READINGS)));
        }
    }

    /// Judges a row against a limit of `sds`, with this many `readings` in memory. `unusual` gives its
    /// leverage along directions that they have told of.
    #[inline(always)]
    pub(super) fn judge(
        &self,
        sds: T,
        seen: &Innovation<T>,
        readings: T,
        unusual: impl FnOnce() -> T,
    ) -> Verdict {
        let ordinary = sds.lesser(T::of(CLIP_SDS)).squared().times(self.variance);
        let leverage = if !seen.is_telling() {
            if readings > T::ZERO { unusual() } else { T::ZERO }
        } else if seen.square() <= ordinary {
            return Verdict::Ordinary;
        } else if seen.square() <= sds.squared() * self.variance {
            return Verdict::Tolerated;
        } else {
            T::ZERO
        };
        // A copy is handed on, so that the caller's own can stay in registers.
        self.weigh(sds, &Innovation { drifts: seen.drifts, ..*seen }, (leverage, readings))
    }

    #[cold]
    #[inline(never)]
    fn weigh(&self, sds: T, seen: &Innovation<T>, (leverage, readings): (T, T)) -> Verdict {
        let mut steps = self.steps;
        if self.has_begun {
            steps.measure(seen);
        }
        let is_known = self.readings >= T::ONE && self.variance > steps.last_places();
        if !(is_known || steps.repeats >= QUIET_REPEATS) || self.refusals >= MOST_REFUSALS {
            return Verdict::Tolerated;
        }
        // A scale from few readings is unsure. This follows Student's quantile at 10⁻⁶ or so.
        let doubt = if is_known { T::of(4.0) / self.readings } else { T::ZERO };
        let factor = (T::of(0.75) + T::TWO * doubt + doubt.squared().squared()).greater(T::ONE);
        let floor = steps.last_places() + if is_known { T::ZERO } else { steps.rounding() };
        let (limit, variance) = ((sds * factor).squared(), self.variance.greater(floor));
        if !is_known && seen.is_telling() && !steps.is_sure() && steps.could_be_first(seen.reading)
        {
            return Verdict::Tolerated;
        }
        let step = (seen.reading - steps.last)
            .squared()
            .lesser((seen.reading - self.steps.offered).squared());
        // The reading jumped as the features said it would, as at the edge of a pulse.
        let has_jumped = self.has_begun && step > limit * steps.mean_square.greater(floor);
        if has_jumped && T::of(4.0) * seen.error.squared() < step {
            return Verdict::Tolerated;
        }
        // A far feature hides some of its own error. If the reading took no notice, that is a claim too.
        let far = leverage * readings / (T::of(FEATURE_SDS * FEATURE_SDS) * limit);
        let is_far = !has_jumped && !Innovation { leverage, ..*seen }.is_telling();
        let (allowed, square) = (limit * variance, seen.square());
        let claim = if is_far { far.greater(T::ONE) * square.greater(allowed) } else { square };
        if !(claim <= (0..self.refusals).fold(allowed, |allowed, _| allowed * T::of(WIDENING))) {
            Verdict::Refused
        } else if seen.is_telling() && square <= T::of(CLIP_SDS * CLIP_SDS) * variance {
            Verdict::Ordinary
        } else {
            Verdict::Tolerated
        }
    }

    #[inline(always)]
    pub(super) fn refuse(&mut self, seen: &Innovation<T>) {
        if self.has_begun {
            self.steps.measure(seen);
        }
        self.refusals = self.refusals.saturating_add(1);
    }

    /// Takes in a row that the estimator has learned.
    #[inline(always)]
    pub(super) fn accept(&mut self, seen: &Innovation<T>, verdict: Verdict, is_bell_shaped: bool) {
        let mut square = seen.square();
        let mut memory = T::of(MEMORY.0).plus_product(T::of(MEMORY.1), self.readings);
        if verdict == Verdict::Ordinary {
            self.refusals = self.refusals.saturating_sub(1);
        } else if self.readings >= T::of(FEW_READINGS) {
            core::hint::cold_path();
            let most = T::of(CLIP_SDS * CLIP_SDS) * self.variance;
            if self.refusals >= SOME_REFUSALS {
                memory = T::of(MEMORY.0);
            } else if is_bell_shaped && square > T::of(SKIP_SDS * SKIP_SDS) * self.variance {
                square = self.variance;
            }
            square = if most > T::ZERO && is_bell_shaped { square.lesser(most) } else { square };
        }
        let readings = self.readings + T::ONE;
        let share = T::ONE / memory.lesser(readings);
        if self.has_begun {
            self.steps.measure(seen);
            self.steps.follow(seen.reading, share);
        } else {
            (self.steps.offered, self.steps.last, self.has_begun) =
                (seen.reading, seen.reading, true);
        }
        if seen.is_telling() && !(is_bell_shaped && self.steps.repeats > 0) {
            self.variance = self.variance.plus_product(share, square - self.variance);
            self.readings = readings.lesser(T::of(MOST_READINGS));
        }
    }
}

/// Whether a row is too wild even to be a glitch, and so must leave the gate as it was.
#[cold]
#[inline(never)]
pub(super) fn check_wild<T: Real>(features: &[T], entries: &[T]) -> Result<()> {
    let most = largest_row::<T>();
    let mut values =
        features.iter().map(|x| (x, "a feature")).chain(entries.iter().map(|y| (y, "the reading")));
    values.try_for_each(|(&value, what)| {
        stay_rolled();
        if finite(value, what)?.squared() <= most { Ok(()) } else { Err(Error::Overflow) }
    })
}

/// The gate of [`Robust`](super::Robust) by itself, for
/// [`observe_gated`](crate::regression::Regression::observe_gated). It refuses and counts rows whose
/// reading or features are far out, and lets in a shift that lasts.
///
/// It takes a few bytes, but does not widen error bars, or take back a glitch among the first readings.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Gate<T> {
    /// How many sds from its prediction a reading may be, once the noise is well known.
    pub sds: T,
    /// How many rows have been refused.
    pub refused: u32,
    pub(super) screen: Screen<T>,
}

impl<T: Real> Gate<T> {
    /// A gate at `sds` predictive sds.
    pub const fn new(sds: T) -> Self {
        Self { sds, refused: 0, screen: Screen::NEW }
    }

    /// Calls `learn` if the row passes.
    pub(crate) fn pass<E: Screened<Scalar = T>, V>(
        &mut self,
        (config, state): (&E, &mut E::State),
        row: &Row<E>,
        learn: impl FnOnce(&mut E::State) -> Result<V>,
    ) -> Result<V> {
        require(self.sds > T::ZERO, "the gate", "above zero")?;
        let mut screen = self.screen;
        if !screen.has_begun {
            screen.seed(config.noise(state, 0));
        }
        let mut directions = E::PerFeature::ZEROS;
        let seen = config.innovation(state, row, 0, directions.as_mut());
        let in_memory = screen.readings.lesser(T::ONE / config.rate(state));
        let verdict =
            screen.judge(self.sds, &seen, in_memory, || config.unusual_leverage(state, row));
        if verdict == Verdict::Refused {
            check_wild(row.features.as_ref(), row.entries.as_ref())?;
            self.screen.refuse(&seen);
            self.refused = self.refused.saturating_add(1);
            return Err(Error::Outlier);
        }
        let outcome = learn(state)?;
        screen.accept(&seen, verdict, true);
        self.screen = screen;
        Ok(outcome)
    }
}

#[cfg(feature = "defmt")]
impl<T: defmt::Format> defmt::Format for Gate<T> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Gate {{ sds: {}, refused: {=u32} }}", self.sds, self.refused);
    }
}

#[cfg(test)]
mod tests {
    use super::{Innovation, SDS, Screen, Verdict};

    /// Offers a level's reading to a gate that expects zero.
    fn offer(screen: &mut Screen<f32>, reading: f32) -> bool {
        let seen = Innovation { reading, error: reading, leverage: 0.0, drifts: false };
        let verdict = screen.judge(SDS as f32, &seen, 0.0, || 0.0);
        match verdict {
            Verdict::Refused => screen.refuse(&seen),
            _ => screen.accept(&seen, verdict, true),
        }
        verdict != Verdict::Refused
    }

    fn settled() -> Screen<f32> {
        let mut screen = Screen::NEW;
        (0..1000).for_each(|row| assert!(offer(&mut screen, [1.0, -1.01, 0.99][row % 3])));
        screen
    }

    #[test]
    fn patience_grows_with_the_logarithm_of_the_claim() {
        for (sds, refusals) in [(5.0, 0), (12.5, 13), (50.0, 37), (1e9, 128)] {
            let mut screen = settled();
            assert_eq!((0..200).position(|_| offer(&mut screen, sds)), Some(refusals), "{sds}");
        }
    }

    #[test]
    fn a_stuck_spell_does_not_narrow_the_gate() {
        let mut screen = settled();
        (0..10_000).for_each(|_| assert!(offer(&mut screen, 0.0)));
        assert!(offer(&mut screen, 4.0));
    }
}
