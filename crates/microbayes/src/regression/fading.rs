//! Forgetting by pivot: each direction of the coefficients forgets only while readings excite it.
//!
//! Plain exponential forgetting scales every pivot by λ. If a feature then rests, what was known of
//! its gain fades, and the feature's own noise teaches a gain of zero in its place. So with
//! W = 1/(1 - λ), and u a feature less what those before it foretold, each pivot δ follows:
//!
//! ```text
//! level ← a short average of w u²        peak ← the largest δ so far
//! awake:                        δ ← λδ, and the row learns
//! idle, if level < peak/(16 W): 1/δ ← 1/δ + 1/(W peak), and the row stays as it is
//! ```
//!
//! So an idle coefficient keeps its mean, and its variance grows as the random walk that the window
//! implies. A [`Trial`](super::trial::Trial) wakes one that the readings contradict.

use microbayes_math::givens::{self, Innovation, Pair};

use super::ConfigView;
use super::state::{ViewMut, axis, scratch};
use super::update::Row;
use crate::Real;
use crate::forgetting::Fade;

/// A pivot is idle under this share of its peak excitation: a quarter of the peak's spread.
const IDLE_SHARE: f64 = 1.0 / 16.0;
/// It is also idle under this many times the variance that the features' stated noise gives it.
const NOISE_MARGIN: f64 = 4.0;
/// An excitation is the average of this many readings, or of the window if that is shorter.
const SMOOTHED_READINGS: f64 = 16.0;
/// A trial samples one in this many readings. A prime seldom keeps step with a periodic input.
pub(super) const SAMPLING: u8 = 7;
/// Slow work takes turns, to keep each call short: a review, and then two samples. These are the
/// readings from each turn to the next.
pub(super) const TURNS: [u8; 3] = [3, SAMPLING, SAMPLING - 3];
/// A guess of the noise never fades, up to this share of the window, or this many readings.
const LASTING_GUESS: (f64, f64) = (1.0 / 16.0, 4.0);
/// A reading within this many noise sds of zero may be from a device that is switched off.
const OFF_SDS: f64 = 6.0;

/// How strongly readings excite the direction of one pivot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Excitation<T> {
    /// The average of w u² over the last few readings.
    pub level: T,
    /// The level at and under which the pivot is idle.
    pub threshold: T,
    /// The largest that the pivot has been. Zero without forgetting.
    pub peak: T,
}

impl<T: Real> Excitation<T> {
    pub(super) const BLANK: Self = Self { level: T::ZERO, threshold: T::ZERO, peak: T::ZERO };

    #[inline(always)]
    pub(super) fn is_idle(&self) -> bool {
        self.level <= self.threshold
    }

    /// Idle, or so near it that it wakes only now and then.
    pub(super) fn is_faint(&self) -> bool {
        self.level <= T::TWO * self.threshold
    }

    /// Takes in what a reading tells of the pivot. If it is awake, fades it and says so.
    #[inline(always)]
    pub(super) fn fade(&mut self, pivot: &mut Pair<T>, told: T, rate: T, smoothing: T) -> bool {
        self.level = self.level.plus_product(smoothing, told - self.level);
        let is_awake = !self.is_idle();
        if is_awake {
            pivot.shrink(rate);
        }
        is_awake
    }

    /// Sets the peak, and the threshold for it and for noise of this variance.
    pub(super) fn set_peak(&mut self, peak: T, rate: T, noise: T) {
        self.peak = peak;
        self.threshold = (peak * rate * T::of(IDLE_SHARE)).greater(noise * T::of(NOISE_MARGIN));
    }

    /// Becomes the excitation that would keep `pivot` steady, of a feature with this noise sd.
    #[inline(never)]
    pub(super) fn settle(&mut self, pivot: T, peak: T, rate: T, noise: T) {
        self.level = pivot * rate;
        self.set_peak(peak, rate, noise.squared());
    }

    /// Takes an idle pivot down to what its present excitation would give, so that the error bar
    /// widens at once. The peak goes half way, in logarithms, so one false alarm does not wake it.
    pub(super) fn doubt(&mut self, pivot: &mut Pair<T>, rate: T) {
        let present = (self.level / rate).greater(givens::smallest_pivot());
        *pivot = Pair::new(pivot.value().lesser(present));
        let is_by_noise = self.threshold > self.peak * rate * T::of(IDLE_SHARE);
        let noise = if is_by_noise { self.threshold * T::of(1.0 / NOISE_MARGIN) } else { T::ZERO };
        self.set_peak(self.peak.lesser(self.peak.sqrt() * present.sqrt()), rate, noise);
    }

    /// Grows an idle pivot's variance by the random walk of this many `windows`.
    pub(super) fn wander(&self, pivot: &mut Pair<T>, windows: T) {
        // In `f32` rounding stalls this once the variance has grown about 10⁸/W times.
        let value = pivot.value();
        *pivot = Pair::new(value / (T::ONE + windows * (value / self.peak)));
    }
}

impl<T: Real> ViewMut<'_, T> {
    /// Sets up forgetting, if there is any, on a factor that holds the prior.
    #[inline(always)]
    pub(super) fn start_fading(&mut self, config: &ConfigView<'_, T>) {
        let rate = config.forgetting.rate().unwrap_or(T::ZERO);
        if rate > T::ZERO {
            let tally = &mut *self.tally;
            (tally.rate, tally.smoothing) = (rate, rate.greater(T::of(1.0 / SMOOTHED_READINGS)));
            tally.may_be_too_sure = true;
            tally.has_feature_noise = config.feature_noise.iter().any(|sd| {
                givens::stay_rolled();
                *sd > T::ZERO
            });
            // The rest of a surer guess counts as readings, and fades as they do.
            let lasting = (T::of(LASTING_GUESS.0) / rate).greater(T::of(LASTING_GUESS.1));
            if tally.guess.dof.is_finite() && tally.guess.dof > lasting {
                let rest = core::mem::replace(&mut tally.guess.dof, lasting) - lasting;
                let squares = rest * tally.guess.variance;
                self.add_residuals(rest, squares);
            }
            self.assume_steady(config.feature_noise, false);
        }
    }

    /// Takes the pivots to come from many windows of even excitation, and unless the state
    /// `has_peaks`, to be at their peaks.
    #[inline(never)]
    pub(crate) fn assume_steady(&mut self, feature_noise: &[T], has_peaks: bool) {
        let (size, rate) = (self.size(), self.tally.rate);
        let pivots = givens::rows(self.factor, size).zip(&mut *self.excitations);
        for (((pivot, _), excitation), &noise) in pivots.zip(feature_noise) {
            givens::stay_rolled();
            if self.tally.forgets() {
                let peak = if has_peaks { excitation.peak } else { pivot.value() };
                excitation.settle(pivot.value(), peak, rate, noise);
            }
        }
    }

    /// Takes the share `lost` from what the readings have told of the noise.
    #[inline(always)]
    pub(super) fn fade_noise(&mut self, lost: T) {
        self.tally.readings.shrink(lost);
        if let Some(scatter) = self.factor.last_mut() {
            scatter.shrink(lost);
        }
    }

    /// Does the next turn of the work that need not be done at every reading.
    #[inline(never)]
    pub(super) fn tend(mut self, row: &Row<'_, T>, feature_noise: &[T]) {
        let (turn, tally) = (self.tally.turn, &mut *self.tally);
        tally.countdown = TURNS.get(usize::from(turn)).map_or(0, |readings| readings - 1);
        tally.turn = if usize::from(turn) + 1 < TURNS.len() { turn + 1 } else { 0 };
        // Under λ = ½, the parts of a pair would cancel between reviews.
        let is_hurried = tally.rate > T::HALF;
        if is_hurried {
            tally.countdown = 0;
        }
        if turn == 0 || is_hurried {
            self.review(if is_hurried { 1 } else { 2 * SAMPLING }, feature_noise);
        }
        if turn != 0
            && let Some(Innovation { error, .. }) = row.innovation
        {
            let has_discounted =
                self.tally.may_be_too_sure && self.discount_prior(row, feature_noise);
            if !has_discounted {
                self.try_idle_pivot(row, error, SAMPLING.into());
            }
        }
    }

    /// Raises the peaks of the pivots that are awake, and lets the idle ones wander.
    #[inline(always)]
    pub(super) fn review(&mut self, readings: u8, feature_noise: &[T]) {
        let (size, rate) = (self.size(), self.tally.rate);
        let windows = rate * T::from_u32(readings.into());
        for ((pivot, _), excitation) in
            givens::rows_mut(self.factor, size).zip(&mut *self.excitations)
        {
            givens::stay_rolled();
            if excitation.is_idle() {
                excitation.wander(pivot, windows);
            }
            renew(pivot, givens::smallest_pivot());
            if pivot.hi > excitation.peak {
                let noise = excitation.threshold * T::of(1.0 / NOISE_MARGIN);
                excitation.set_peak(pivot.hi, rate, noise);
            }
        }
        self.tally.readings.fold();
        if let Some(scatter) = self.factor.last_mut() {
            renew(scatter, T::ZERO);
        }
        if self.tally.has_feature_noise {
            self.allow_for_noise(feature_noise);
        }
    }

    /// Renews one pivot's threshold from the features' stated noise. Its u is Σ cₖxₖ, where c is a
    /// column of U⁻¹, so the noise of earlier features reaches it too.
    #[inline(never)]
    fn allow_for_noise(&mut self, feature_noise: &[T]) {
        let (size, tally) = (self.size(), &mut *self.tally);
        let next = tally.next_noise.wrapping_add(1);
        tally.next_noise = if usize::from(next) < size { next } else { 0 };
        let (index, mut room) = (tally.next_noise.into(), scratch());
        let column = axis(index, size, &mut room);
        givens::back_substitute(self.factor, column);
        let variance = column.iter().zip(feature_noise).fold(T::ZERO, |sum, (&c, &noise)| {
            givens::stay_rolled();
            sum + (c * noise).squared()
        });
        if let Some(excitation) = self.excitations.get_mut(index) {
            let variance = givens::largest_sum::<T>().lesser(variance);
            excitation.set_peak(excitation.peak, tally.rate, variance);
        }
        // At first each reading opens another pivot, which must not wait long for its threshold.
        if tally.readings.hi < T::from_u32(size as u32 - 1) && tally.rate * T::of(64.0) < T::ONE {
            (tally.countdown, tally.turn) = (0, 0);
        }
    }

    /// Makes a prior that is worth more than a window of readings like this one worth just that.
    /// It would otherwise take many windows to fade, or hold every pivot idle. Says whether the
    /// reading could tell.
    #[cold]
    #[inline(never)]
    pub(super) fn discount_prior(&mut self, row: &Row<'_, T>, feature_noise: &[T]) -> bool {
        let (size, window) = (self.size(), row.weight / self.tally.rate);
        let columns = || row.features.iter().zip(row.residuals).zip(feature_noise);
        let clear_of = |variance: T| variance * T::of(OFF_SDS * OFF_SDS);
        // The most that a window of such readings would tell of any pivot, as a share of it.
        let mut share = T::ZERO;
        let mut is_on = row.reading.squared() > clear_of(self.tally.guess.variance);
        for ((pivot, _), ((&x, &u), &noise)) in givens::rows(self.factor, size).zip(columns()) {
            givens::stay_rolled();
            if u.squared() > clear_of(noise.squared()) {
                share = share.greater(window * u.squared() / pivot.value());
                is_on |= x == T::ONE || share >= T::ONE;
            }
            if share >= T::ONE {
                share = T::ONE;
                break;
            }
        }
        if !(is_on && share > T::ZERO) {
            return false;
        }
        let pivots = givens::rows_mut(self.factor, size).zip(&mut *self.excitations);
        for (((pivot, _), excitation), ((&x, &u), &noise)) in pivots.zip(columns()) {
            givens::stay_rolled();
            let mut kept = pivot.value() * share;
            // A constant feature tells its pivot's worth, however loose the others are.
            if x == T::ONE && kept > window {
                kept = row.weight.greater(window * u.squared().lesser(T::ONE));
            }
            if kept < pivot.value() {
                *pivot = Pair::new(kept.greater(givens::smallest_pivot()));
                excitation.settle(pivot.hi, pivot.hi, self.tally.rate, noise);
            }
        }
        let windows = self.tally.rate * self.tally.readings.value();
        if windows > T::ONE {
            self.keep_of_noise(T::ONE / windows);
        }
        self.tally.may_be_too_sure = false;
        true
    }

    pub(super) fn keep_of_noise(&mut self, kept: T) {
        self.tally.readings = Pair::new(self.tally.readings.value() * kept);
        if let Some(scatter) = self.factor.last_mut() {
            *scatter = Pair::new(scatter.value() * kept);
        }
    }

    /// Lets the time of `steps` readings pass that excite nothing.
    #[inline(never)]
    pub(super) fn forget(mut self, steps: u32) {
        let (size, Self { tally, .. }) = (self.size(), &self);
        let (rate, smoothing) = (tally.rate, tally.smoothing);
        if !tally.forgets() || steps == 0 {
            return;
        }
        // A level falls from its peak to its threshold in about this many readings.
        let until_idle = steps.min((T::of(2.75) / smoothing).to_i32().cast_unsigned());
        let (awake_fade, level_fade) = (Fade::over(until_idle, rate), Fade::over(steps, smoothing));
        for ((pivot, _), excitation) in
            givens::rows_mut(self.factor, size).zip(&mut *self.excitations)
        {
            givens::stay_rolled();
            let mut idle_steps = steps;
            if !excitation.is_idle() {
                excitation.peak = excitation.peak.greater(pivot.value());
                pivot.shrink(awake_fade.lost);
                idle_steps -= until_idle;
            }
            renew(pivot, givens::smallest_pivot());
            excitation.wander(pivot, rate * T::from_u32(idle_steps));
            renew(pivot, givens::smallest_pivot());
            excitation.level *= level_fade.kept;
        }
        self.keep_of_noise(Fade::over(steps, rate).kept);
    }
}

/// Folds a sum that is shrinking, before its parts can cancel, and keeps it from vanishing.
#[inline(always)]
fn renew<T: Real>(sum: &mut Pair<T>, least: T) {
    sum.fold();
    if sum.hi < least {
        *sum = Pair::new(least);
    }
}

#[cfg(test)]
mod tests {
    use super::{Excitation, Pair};

    const RATE: f64 = 0.01;

    fn steady(pivot: f64, noise_sd: f64) -> (Excitation<f64>, Pair<f64>) {
        let mut excitation = Excitation::BLANK;
        excitation.settle(pivot, pivot, RATE, noise_sd);
        (excitation, Pair::new(pivot))
    }

    #[test]
    fn a_pivot_fades_until_its_level_falls_to_a_sixteenth_and_wakes_at_one_large_reading() {
        let (mut excitation, mut pivot) = steady(100.0, 0.0);
        let mut fade = |told| excitation.fade(&mut pivot, told, RATE, 1.0 / 16.0);
        // (15/16)⁴³ is the first power under 1/16.
        assert_eq!((0..1000).filter(|_| fade(0.0)).count(), 42);
        assert!(!fade(0.5) && fade(1.0));
        assert!((pivot.value() - 100.0 * crate::Real::powf(0.99, 43.0)).abs() < 1e-10);
    }

    #[test]
    fn an_idle_variance_grows_by_that_of_the_peak_in_each_window() {
        let (excitation, mut pivot) = steady(100.0, 0.0);
        (0..30).for_each(|_| excitation.wander(&mut pivot, 0.1));
        assert!((pivot.value() - 25.0).abs() < 1e-12);
    }

    #[test]
    fn doubt_lowers_a_threshold_but_not_below_the_stated_noise() {
        for (noise_sd, threshold) in [(0.0, 100.0 / 16.0), (20.0, 1600.0)] {
            let (mut excitation, mut pivot) = steady(1e6, noise_sd);
            excitation.level = 1.0;
            excitation.doubt(&mut pivot, RATE);
            assert_eq!((pivot.value(), excitation.threshold), (100.0, threshold));
        }
    }
}
