//! The end of warm-up: looking for what the fitted chain would never show by itself.
//!
//! 1. *Rounding probes.* Between ordinary steps, one parameter is moved by a few floats. If that
//!    often changes the density, rounding shapes the posterior. So it is with an improper ridge,
//!    along which the fit grows until rounding closes it.
//! 2. *Scouts.* Each climbs by a (1+1) evolution strategy with the one-fifth rule (Rechenberg 1973),
//!    in whitened coordinates. The first starts at the centre, and looks for a spike. The others
//!    start in opposite pairs far outside, and look for a peak that is out of the chain's reach.
//!
//! Like the rest of warm-up, this takes one density call a step.

use microbayes_math::packed::{Size, Supported, dot};
use rand_core::Rng;

use super::hop::Hop;
use super::{limited, proposal};
use crate::Real;
use crate::map::whitening::{Whitening, in_range};
use crate::mcmc::{Phase, Position};

/// Each parameter is probed this many times, at every so many steps.
const PROBES: u32 = 8;
const STEPS_A_PROBE: u32 = 8;
/// A probe is coarse if it moves the log density by this much, and this many are too many.
const COARSE: f64 = 0.5;
const TOO_MANY_COARSE: u8 = 4;

/// Each pair of scouts starts this many times as far out as a typical draw.
const DISTANCES: [u8; 6] = [8, 14, 24, 42, 74, 128];
/// A scout's calls, for each parameter and one more.
const SCOUT_CALLS: u32 = 60;
/// A scout whose stride is under this many sds has reached its peak.
const SHORTEST_STRIDE: f64 = 1.0 / 128.0;
/// The chain is taken to reach at least this many sds beyond a typical draw.
const LEAST_REACH: f64 = 3.0;
/// A peak counts unless its log density is this far below a typical draw's.
const LOWEST_PEAK: f64 = 2.0;
/// A shell far outside counts unless the log of its mass is this far below the fit's.
const LIGHTEST_SHELL: f64 = 4.0;

/// Stages, in order. The outer scouts follow the inner one.
const IDLE: u8 = 0;
const PROBING: u8 = 1;
const INNER_SCOUT: u8 = 2;
const LAST_SCOUT: u8 = INNER_SCOUT + 2 * DISTANCES.len() as u8;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Checks<T, const D: usize> {
    pub(super) stage: u8,
    /// The steps taken in this stage.
    pub(super) steps: u32,
    pub(super) coarse_probes: u8,
    /// The mean log density of the chain's states, and their greatest whitened radius.
    pub(super) typical: T,
    pub(super) reach: T,
    /// Where the last scout started, and where it is.
    pub(super) start: [T; D],
    pub(super) scout: [T; D],
    /// The log density there, and the size of its next move.
    pub(super) height: T,
    pub(super) stride: T,
    pub(super) found: Option<Hop<T, D>>,
}

impl<T: Real, const D: usize> Checks<T, D>
where
    Size<D>: Supported,
{
    pub(super) const IDLE: Self = Self {
        stage: IDLE,
        steps: 0,
        coarse_probes: 0,
        typical: T::ZERO,
        reach: T::ZERO,
        start: [T::ZERO; D],
        scout: [T::ZERO; D],
        height: T::ZERO,
        stride: T::ZERO,
        found: None,
    };
    const PROBING_STEPS: u32 = PROBES * STEPS_A_PROBE * D as u32;
    const SCOUT_STEPS: u32 = SCOUT_CALLS * (D as u32 + 1);
    pub(super) const MOST_STEPS: u32 =
        Self::PROBING_STEPS + (LAST_SCOUT - PROBING) as u32 * Self::SCOUT_STEPS;

    pub(super) fn begin(&mut self) {
        *self =
            Self { stage: PROBING, reach: Self::root_size() + T::of(LEAST_REACH), ..Self::IDLE };
    }

    pub(super) const fn have_begun(&self) -> bool {
        self.stage != IDLE
    }

    /// The whitened radius of a typical draw.
    fn root_size() -> T {
        T::from_u32(D as u32).sqrt()
    }

    /// Calls the density at most once and gives the phase, or gives `None` for the chain to move.
    #[inline(never)]
    pub(super) fn step<R: Rng + ?Sized>(
        &mut self,
        fit: &Whitening<T, D>,
        position: &Position<T, [T; D]>,
        ln_density: &mut impl FnMut(&[T; D]) -> T,
        rng: &mut R,
    ) -> Option<Phase> {
        self.steps = self.steps.saturating_add(1);
        let point = if self.stage == PROBING {
            self.next_probe(fit, position)?
        } else {
            let z = self.next_scout_move(rng);
            let point = fit.point(&z);
            self.climb(fit, z, if in_range(&point) { ln_density(&point) } else { -T::INFINITY });
            return Some(if self.stage > LAST_SCOUT { Phase::Sampling } else { Phase::WarmUp });
        };
        let is_coarse = (ln_density(&point) - position.ln_density).abs() > T::of(COARSE);
        self.coarse_probes = self.coarse_probes.saturating_add(is_coarse.into());
        if self.steps >= Self::PROBING_STEPS {
            (self.stage, self.steps) = (INNER_SCOUT, 0);
        }
        let is_resolved = self.coarse_probes < TOO_MANY_COARSE;
        Some(if is_resolved { Phase::WarmUp } else { Phase::BelowResolution })
    }

    /// Notes where the chain is, and gives the point to probe if one is due.
    fn next_probe(
        &mut self,
        fit: &Whitening<T, D>,
        position: &Position<T, [T; D]>,
    ) -> Option<[T; D]> {
        let z = fit.whiten(&position.state);
        self.reach = self.reach.greater(dot(&z, &z).sqrt().lesser(T::MAX));
        self.typical += (position.ln_density - self.typical) / T::from_u32(self.steps);
        let mut point = self.steps.is_multiple_of(STEPS_A_PROBE).then_some(position.state)?;
        *point.get_mut((self.steps / STEPS_A_PROBE) as usize % D)? *= T::ONE + T::TWO * T::EPSILON;
        Some(point)
    }

    /// How far out this scout starts, or `None` for the inner one.
    fn distance(&self) -> Option<T> {
        let pair = self.stage.checked_sub(INNER_SCOUT + 1)? / 2;
        DISTANCES.get(usize::from(pair)).map(|&distance| T::from_u32(distance.into()))
    }

    fn next_scout_move<R: Rng + ?Sized>(&mut self, rng: &mut R) -> [T; D] {
        let (z, _) = proposal::draw::<T, D, R>(1, rng);
        if self.steps > 1 {
            // Outside the support there is no slope to climb, and the way in is toward the centre.
            let (kept, stride) =
                if self.height > -T::MAX { (T::ONE, self.stride) } else { (T::HALF, T::ZERO) };
            return core::array::from_fn(|i| kept * self.scout[i] + stride * z[i]);
        }
        let distance = self.distance().unwrap_or(T::ZERO);
        self.start = if self.stage % 2 == INNER_SCOUT % 2 && distance > T::ZERO {
            self.start.map(|z| -z)
        } else {
            let scale = distance * Self::root_size() / dot(&z, &z).sqrt();
            z.map(|z| z * scale)
        };
        (self.height, self.stride) = (-T::MAX, distance.greater(T::HALF) / Self::root_size());
        self.start
    }

    /// Takes in the log density at `z`, and ends the scout if it has no more to find.
    fn climb(&mut self, fit: &Whitening<T, D>, z: [T; D], height: T) {
        let (size, height) = (T::from_u32(D as u32), height.greater(-T::MAX));
        let growth = T::ONE + T::of(0.5).lesser(T::TWO / (size + T::ONE));
        if height > self.height || self.height == -T::MAX {
            self.stride *= if self.height > -T::MAX { growth } else { T::ONE };
            (self.scout, self.height, self.stride) = (z, height, self.stride.lesser(T::of(1e3)));
        } else {
            self.stride /= growth.sqrt().sqrt();
        }

        let distance = self.distance();
        // A shell's mass goes as its density times its radius to the power D.
        if let Some(ln_scale) = distance.filter(|_| self.steps == 1).map(T::ln)
            && height + size * ln_scale > self.typical - T::of(LIGHTEST_SHELL)
        {
            self.found.get_or_insert(Hop { centre: fit.centre, ln_scale });
        }

        let is_home = distance.is_some() && dot(&self.scout, &self.scout).sqrt() < self.reach;
        if !is_home && self.steps < Self::SCOUT_STEPS && self.stride > T::of(SHORTEST_STRIDE) {
            return;
        }
        // A normal's peak is D/2 above its typical draw. A spike must be 4 + D above that.
        let rise = self.height - self.typical - T::HALF * size;
        let least = distance.map_or(T::of(4.0) + size, |_| -T::HALF * size - T::of(LOWEST_PEAK));
        (self.stage, self.steps) = (self.stage.saturating_add(1), 0);
        if !is_home && rise > least {
            // Its width is a guess: the one at which both modes would have the same mass.
            let ln_scale = limited(-rise / size, -8.0, 8.0);
            self.found = Some(Hop { centre: fit.point(&self.scout), ln_scale });
            self.stage = LAST_SCOUT + 1;
        }
    }
}
