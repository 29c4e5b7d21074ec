//! Learning the posterior's shape, one density call at a time.
//!
//! Warm-up runs in windows. Each is whitened by the fit from the window before, so what is left to
//! learn is always well conditioned. Windows stay short while the fit changes fast. Once it is
//! close they double, unless the posterior is normal enough for a
//! [quadratic fit](super::quadratic_fit).
//!
//! Beside its three usual moves, warm-up moves along one whitened axis at a time, each with its
//! own stride. Those moves find scales that the first guess missed by many powers of ten.

use core::array;

use microbayes_math::packed::{self, Size, Supported};
use rand_core::Rng;

use super::window::{self, Window};
use super::{Candidate, Move, Tuning, limited};
use crate::Real;
use crate::entries::at;
use crate::map::whitening::in_range;
use crate::mcmc::{Phase, Position};

/// The stride, in sds, at which half the moves along an axis of a normal density are accepted.
const STRIDE: f64 = 1.35;
/// After this many acceptances or rejections in a row, a stride is taken to be far off.
const LONG_STREAK: i8 = 4;
/// The acceptance rate that the walk's scale is tuned to.
const WALK_ACCEPTANCE: f64 = 0.27;

/// A fit whose [`window::change`] is under this is close, and one under the next has settled.
const CLOSE: f64 = 1.0;
const SETTLED: f64 = 0.15;
/// A posterior far from normal never settles so finely. This many close windows then do.
const MOST_CLOSE_WINDOWS: u8 = 6;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct WarmUp<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    pub(super) limit: u32,
    pub(super) steps: u32,
    pub(super) window: Window<T, D>,
    pub(super) window_length: u32,
    pub(super) close_windows: u8,
    /// The axis to move along next.
    pub(super) axis: u8,
    /// The next move along each axis. Its sign is kept until a move is rejected (Gustafson 1998).
    pub(super) strides: [T; D],
    /// Moves accepted in a row along each axis, or rejected in a row if negative.
    pub(super) streaks: [i8; D],
    /// The highest log density so far, and the highest when this window began.
    pub(super) highest: T,
    pub(super) highest_before: T,
}

impl<T: Real, const D: usize> WarmUp<T, D>
where
    Size<D>: Supported,
{
    const FIRST_WINDOW: u32 = (120 + D * (16 + 4 * D)) as u32;
    /// The square of the whitened radius that holds nearly all draws of a close fit.
    const REACH: u32 = (16 + 4 * D) as u32;
    pub(super) const DEFAULT_LIMIT: u32 = 300 * Self::FIRST_WINDOW;

    pub(super) fn new(limit: u32) -> Self {
        Self {
            limit,
            steps: 0,
            window: Window::EMPTY,
            window_length: Self::FIRST_WINDOW,
            close_windows: 0,
            axis: 0,
            strides: [T::of(STRIDE); D],
            streaks: [0; D],
            highest: T::ZERO,
            highest_before: T::ZERO,
        }
    }

    /// The next point to try, unless it is out of range.
    #[inline(never)]
    pub(super) fn propose<R: Rng + ?Sized>(
        &mut self,
        tuning: &Tuning<T, D>,
        position: &mut Position<T, [T; D]>,
        chosen: Move,
        rng: &mut R,
    ) -> Option<Candidate<T, D>> {
        if self.steps == 0 {
            (self.highest, self.highest_before) = (position.ln_density, position.ln_density);
        }
        let candidate = if chosen.is_jump(tuning.jumps_a_round) || !chosen.is_along_axis() {
            tuning.propose(position, chosen, rng)
        } else {
            let axis = usize::from(self.axis);
            let jitter = T::HALF + T::from_u32(chosen.dither().into()) * T::of(1.0 / 256.0);
            let stride = at(&self.strides, axis) * jitter;
            let along = |i| at(&position.state, i) + stride * tuning.whitening.entry(i, axis);
            Candidate::symmetric(array::from_fn(along))
        };
        let usable = in_range(&candidate.point);
        self.window.overflowed |= !usable;
        usable.then_some(candidate)
    }

    /// Learns from the `chosen` move, and says whether warm-up goes on.
    #[inline(never)]
    pub(super) fn learn(
        &mut self,
        tuning: &mut Tuning<T, D>,
        position: &mut Position<T, [T; D]>,
        chosen: Move,
        accepted: bool,
    ) -> Phase {
        self.learn_from_move(tuning, chosen, accepted);
        self.record(tuning.whitening.whiten(&position.state));
        self.highest = self.highest.greater(position.ln_density);
        self.steps = self.steps.saturating_add(1);

        // A last window that would be cut short joins the one before it.
        let steps_left = self.limit.saturating_sub(self.steps);
        let window_full = self.window.steps >= self.window_length || self.window.is_ample();
        if steps_left > 0 && !(window_full && steps_left >= self.window_length) {
            return Phase::WarmUp;
        }
        let settled = self.refit(tuning, &position.hand_over().state);
        if !settled && steps_left > 0 {
            Phase::WarmUp
        } else if !tuning.whitening.is_resolved() {
            Phase::BelowResolution
        } else if settled || self.close_windows >= 2 {
            Phase::Sampling
        } else {
            Phase::Unsettled
        }
    }

    fn learn_from_move(&mut self, tuning: &mut Tuning<T, D>, chosen: Move, accepted: bool) {
        let count = |counter: &mut u32, add: bool| *counter = counter.saturating_add(add.into());
        let window = &mut self.window;
        if chosen.is_jump(tuning.jumps_a_round) {
            count(&mut window.jumps, true);
            count(&mut window.jumps_accepted, accepted);
            // Even a few jumps teach more than the local moves that they replace.
            tuning.set_jump_share(window.jump_rate().sqrt());
            return;
        }
        count(&mut window.local_accepted, accepted);
        if chosen.is_along_axis() {
            self.adapt_stride(accepted);
        } else if !chosen.is_wide_jump() {
            count(&mut window.walks, true);
            let error = T::from_u32(accepted.into()) - T::of(WALK_ACCEPTANCE);
            let gain = T::of(4.0) / (T::from_u32(window.walks) + T::of(20.0));
            tuning.walk_scale = limited(tuning.walk_scale * (T::ONE + gain * error), 1e-3, 3.0);
        }
    }

    fn adapt_stride(&mut self, accepted: bool) {
        let axis = usize::from(self.axis);
        self.axis = if axis + 1 < D { self.axis + 1 } else { 0 };
        let (Some(stride), Some(streak)) = (self.strides.get_mut(axis), self.streaks.get_mut(axis))
        else {
            return;
        };
        *streak = if accepted {
            (*streak).max(0).saturating_add(1)
        } else {
            (*streak).min(0).saturating_sub(1)
        };
        *streak = (*streak).clamp(-LONG_STREAK, LONG_STREAK);
        let factor = if streak.abs() == LONG_STREAK { T::TWO } else { T::of(1.125) };
        let size = if accepted { stride.abs() * factor } else { stride.abs() / factor };
        let size = limited(size, 1e-9, 1e9);
        *stride = if (*stride > T::ZERO) == accepted { size } else { -size };
    }

    /// Once the fit is close, a rare draw from a heavy tail must not decide the covariance. No
    /// draw counts as so far out that the sums overflow.
    fn record(&mut self, z: [T; D]) {
        let z = z.map(|z| limited(z, -1e12, 1e12));
        let (distance, reach) = (packed::dot(&z, &z), T::from_u32(Self::REACH));
        if self.close_windows > 0 && distance > reach {
            let shrink = (reach / distance).sqrt();
            self.window.observe(z.map(|z| z * shrink));
        } else {
            self.window.observe(z);
        }
    }

    /// Ends a window, and says whether the fit has settled.
    fn refit(&mut self, tuning: &mut Tuning<T, D>, state: &[T; D]) -> bool {
        let climbing = self.highest - self.highest_before > T::from_u32(4 + D as u32);
        let widths = self.strides.map(|stride| stride.abs() / T::of(STRIDE));
        let moments = (self.window.mean, self.window.factor(&widths, climbing));
        let change = window::change(&moments);
        let near = !climbing && !self.window.overflowed && change < T::of(CLOSE);
        let normal = near.then(|| self.window.quadratic_fit.fit()).flatten();
        let normal = normal.filter(|fit| window::change(fit) < T::of(2.0 * SETTLED));
        let precise =
            normal.map_or(self.window.is_enough(), |_| self.window.quadratic_fit.is_final());
        let (mean, factor) = normal.unwrap_or(moments);
        let mean = tuning.whitening.point(&mean);
        tuning.whitening.centre = if climbing || !in_range(&mean) { *state } else { mean };

        let close = tuning.whitening.refine(&factor) && near;
        let settled = precise && change < T::of(SETTLED);
        // On a long ridge a window can look close by chance. The chain then leaves the fit behind, and
        // its draws, if they were still pulled in, would never show the ridge's length.
        let has_left =
            T::TWO * packed::dot(&self.window.mean, &self.window.mean) > T::from_u32(Self::REACH);
        if close {
            self.close_windows = self.close_windows.saturating_add(1);
        } else if climbing || has_left || self.window.overflowed {
            self.close_windows = 0;
        }
        // Only moments need more draws to get better.
        let growth = self.window_length >> if close && normal.is_none() { 0 } else { 3 };
        self.window_length = self.window_length.saturating_add(growth);
        let done = close && (settled || self.close_windows >= MOST_CLOSE_WINDOWS);
        if done || self.steps >= self.limit {
            // Jumps from the new fit will do better than those from the old, by about this much.
            let gain = if settled { T::of(0.2 * D as f64) * change } else { T::ZERO };
            // A rejected jump is a sign of some part of the posterior that only other moves cover.
            tuning.set_jump_share((self.window.jump_rate() + gain - T::of(0.15)) / T::of(0.7));
        }
        self.window = Window::EMPTY;
        self.strides = [T::of(STRIDE); D];
        self.highest_before = self.highest;
        done
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_stride_grows_while_accepted_and_turns_back_when_rejected() {
        let mut warm_up = WarmUp::<f64, 1>::new(100);
        warm_up.strides = [1.0];
        for _ in 0..5 {
            warm_up.adapt_stride(true);
        }
        // Three small steps, and then doubling once the streak is long.
        assert_eq!(warm_up.strides, [1.125 * 1.125 * 1.125 * 4.0]);
        warm_up.adapt_stride(false);
        assert_eq!(warm_up.strides, [-1.125 * 1.125 * 4.0]);
    }

    #[test]
    fn a_far_draw_is_pulled_in_only_once_the_fit_is_close() {
        let recorded = |close_windows| {
            let mut warm_up = WarmUp::<f64, 1> { close_windows, ..WarmUp::new(100) };
            warm_up.record([1024.0]);
            warm_up.window.mean
        };
        assert_eq!([recorded(0), recorded(1)], [[1024.0], [Real::sqrt(20.0)]]);
    }
}
