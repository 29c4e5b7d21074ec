//! The default sampler: Metropolis-Hastings that learns the posterior's shape, then freezes.

mod checks;
mod hop;
mod proposal;
mod quadratic_fit;
#[cfg(feature = "serde")]
mod snapshot;
mod warm_up;
mod window;

use microbayes_math::packed::{Size, Supported};
use nalgebra::SMatrix;
use rand_core::Rng;

use self::checks::Checks;
use self::warm_up::WarmUp;
use super::accept::accepts;
use super::{Kernel, Phase, Position, Step};
use crate::map::whitening::{Whitening, in_range};
use crate::{Error, Real, Result, check};

/// Walks take these multiples of the tuned scale, as a curved posterior is narrower in some places.
const WALK_SCALES: [f32; 8] = [0.125, 0.5, 0.7, 1.0, 1.0, 1.0, 1.5, 3.0];
/// Wide jumps are this many times as wide as the fit.
const WIDE_JUMP_SCALES: [f32; 8] = [1.4, 1.7, 2.0, 2.0, 2.5, 2.5, 3.0, 5.0];

/// Adaptive Metropolis on `D` continuous parameters. A step calls the density at most once.
///
/// Warm-up fits a centre m and a covariance LLᵀ, and ends by itself once the fit holds still. From
/// then on nothing changes, and each step draws a heavy-tailed z and tries one of three moves:
///
/// - a *jump* to m + Lz, wherever the chain is. This is an independence sampler (Tierney 1994),
///   and on a near-normal posterior it gives nearly independent draws;
/// - a *wide jump* to m + sLz, at one of several scales s > 1, which enters and leaves far tails;
/// - a *random walk* step to x + sLz, at one of several tuned scales s, which follows any shape.
///
/// The better jumps did in warm-up, the more of them there are, but the other two moves keep at
/// least one step in 16 between them. The [module](super) has an example.
///
/// Warm-up ends with checks for an improper ridge and for mass that the fit has missed. If they find
/// such mass, one step in four is a *hop* to it or back.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "adaptive Metropolis", alias = "independence sampler", alias = "random walk")]
pub struct Adaptive<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    tuning: Tuning<T, D>,
    turn: u8,
    phase: Phase,
    warm_up: WarmUp<T, D>,
    checks: Checks<T, D>,
}

/// What warm-up learns.
#[derive(Clone, Debug, PartialEq)]
struct Tuning<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    whitening: Whitening<T, D>,
    walk_scale: T,
    jumps_a_round: u8,
}

/// Moves take turns in a round of this many steps, jumps first. A fixed order lets a run of jumps
/// reuse the proposal density at the current point, and lets a processor predict the branch.
const ROUND: u8 = 16;

/// Which move a step makes: its place in the round, and 32 random bits that are shared out below.
#[derive(Clone, Copy)]
struct Move {
    turn: u8,
    bits: u32,
}

impl Move {
    const fn is_jump(self, jumps_a_round: u8) -> bool {
        self.turn % ROUND < jumps_a_round
    }

    /// Every second move that is not a jump, even if a round has only one.
    const fn is_wide_jump(self) -> bool {
        (self.turn ^ (self.turn / ROUND)) & 1 == 0
    }

    /// The leading bits of the uniform in the Metropolis test.
    const fn accept_bits(self) -> u8 {
        self.bits as u8
    }

    fn scale<T: Real>(self, scales: &[f32; 8]) -> T {
        T::of(scales[(self.bits >> 8) as usize % scales.len()].into())
    }

    /// In warm-up, three in four of the moves that are not jumps go along one axis.
    const fn is_along_axis(self) -> bool {
        (self.bits >> 16) & 0b11 > 0
    }

    /// After warm-up, one move in four is a hop if there is somewhere to hop to.
    const fn is_hop(self) -> bool {
        !self.is_along_axis()
    }

    const fn is_outward(self) -> bool {
        (self.bits >> 18) & 1 == 0
    }

    /// The least significant bits of the proposal.
    const fn dither(self) -> u8 {
        (self.bits >> 24) as u8
    }
}

/// A point to try.
struct Candidate<T, const D: usize> {
    point: [T; D],
    /// The Hastings correction, ln q(current) - ln q(candidate), in fixed point.
    hastings: i32,
    /// -ln q there, where q is the density of a jump, or zero if that is not yet computed.
    neg_ln_q: i32,
}

impl<T: Real, const D: usize> Candidate<T, D> {
    /// The candidate of a symmetric proposal, which needs no Hastings correction.
    const fn symmetric(point: [T; D]) -> Self {
        Self { point, hastings: 0, neg_ln_q: 0 }
    }

    /// The Metropolis-Hastings test. If it accepts, `position` moves to this point.
    #[inline(always)]
    fn accept_or_reject<R: Rng + ?Sized>(
        self,
        position: &mut Position<T, [T; D]>,
        ln_density: T,
        chosen: Move,
        rng: &mut R,
    ) -> bool {
        let accepted =
            accepts(ln_density - position.ln_density, self.hastings, chosen.accept_bits(), rng);
        if accepted {
            *position = Position { state: self.point, ln_density, cached_neg_ln_q: self.neg_ln_q };
        }
        accepted
    }
}

impl<T: Real, const D: usize> Tuning<T, D>
where
    Size<D>: Supported,
{
    /// A jump, a wide jump or a random walk step.
    #[inline(always)]
    fn propose<R: Rng + ?Sized>(
        &self,
        position: &mut Position<T, [T; D]>,
        chosen: Move,
        rng: &mut R,
    ) -> Candidate<T, D> {
        let (mut z, neg_ln_q) = proposal::draw(chosen.dither(), rng);
        let (origin, hastings, cached_neg_ln_q) = if chosen.is_jump(self.jumps_a_round) {
            if position.cached_neg_ln_q == 0 {
                position.cached_neg_ln_q = self.neg_ln_q(&position.state, T::ONE);
            }
            (&self.whitening.centre, neg_ln_q.wrapping_sub(position.cached_neg_ln_q), neg_ln_q)
        } else if chosen.is_wide_jump() {
            let scale = chosen.scale(&WIDE_JUMP_SCALES);
            z = z.map(|z| z * scale);
            (
                &self.whitening.centre,
                neg_ln_q.wrapping_sub(self.neg_ln_q(&position.state, scale)),
                0,
            )
        } else {
            let scale = self.walk_scale * chosen.scale(&WALK_SCALES);
            z = z.map(|z| z * scale);
            (&position.state, 0, 0)
        };
        Candidate { point: self.whitening.offset(origin, &z), hastings, neg_ln_q: cached_neg_ln_q }
    }

    fn set_jump_share(&mut self, share: T) {
        let jumps = (share * T::from_u32(ROUND.into()) + T::HALF).to_i32();
        self.jumps_a_round = jumps.clamp(1, i32::from(ROUND) - 1) as u8;
    }

    /// -ln q(`point`) in fixed point, where q is the proposal density of a jump of this `scale`.
    #[inline(never)]
    fn neg_ln_q(&self, point: &[T; D], scale: T) -> i32 {
        proposal::neg_ln_q(&self.whitening.whiten(point).map(|z| z / scale))
    }
}

impl<T: Real, const D: usize> Adaptive<T, D>
where
    Size<D>: Supported,
{
    /// The most steps that warm-up takes, with its checks, unless another limit is set.
    pub const WARM_UP_LIMIT: u32 = WarmUp::<T, D>::DEFAULT_LIMIT + Self::CHECK_LIMIT;
    /// The most steps that the checks at the end of warm-up take.
    pub const CHECK_LIMIT: u32 = Checks::<T, D>::MOST_STEPS;

    /// A kernel for a chain that will start at `start`.
    ///
    /// # Errors
    /// If the start is not finite, or within a factor of 10¹² of the largest float.
    pub fn new(start: &[T; D]) -> Result<Self> {
        check_start(start)?;
        Ok(Self::with_whitening(Whitening::guess(start)))
    }

    pub(crate) fn with_whitening(whitening: Whitening<T, D>) -> Self {
        // The best scale for a walk on a normal posterior (Roberts, Gelman and Gilks 1997).
        let walk_scale = T::of(2.38) / T::from_u32(D as u32).sqrt();
        Self {
            tuning: Tuning { whitening, walk_scale, jumps_a_round: ROUND / 2 },
            turn: 0,
            phase: Phase::WarmUp,
            warm_up: WarmUp::new(WarmUp::<T, D>::DEFAULT_LIMIT),
            checks: Checks::IDLE,
        }
    }

    /// The same kernel, with warm-up begun anew and its fit ending after at most this many steps.
    /// The checks follow, in at most [`CHECK_LIMIT`](Self::CHECK_LIMIT) more.
    ///
    /// A limit that leaves no time to confirm the fit ends in [`Phase::Unsettled`].
    #[must_use]
    pub fn with_warm_up_limit(self, steps: u32) -> Self {
        Self { phase: Phase::WarmUp, warm_up: WarmUp::new(steps), checks: Checks::IDLE, ..self }
    }

    /// Goes back into warm-up from the present tuning, for a posterior that has moved.
    pub fn retune(&mut self) {
        self.phase = Phase::WarmUp;
        self.warm_up = WarmUp::new(self.warm_up.limit);
        self.checks = Checks::IDLE;
    }

    /// The second peak that warm-up found, if it found one.
    pub fn other_mode(&self) -> Option<[T; D]> {
        let found = self.checks.found.map(|hop| hop.centre);
        found.filter(|centre| *centre != self.tuning.whitening.centre)
    }

    /// Whether warm-up has ended, and how.
    pub const fn phase(&self) -> Phase {
        self.phase
    }

    /// The covariance that proposals have. It is a tuning, and rougher than a summary's.
    pub fn covariance(&self) -> SMatrix<T, D, D> {
        self.tuning.whitening.covariance()
    }

    /// The share of steps that are independence jumps. Near 1, the posterior is close to normal.
    pub fn jump_share(&self) -> T {
        T::from_u32(self.tuning.jumps_a_round.into()) / T::from_u32(ROUND.into())
    }

    #[inline(always)]
    fn next_move<R: Rng + ?Sized>(&mut self, rng: &mut R) -> Move {
        self.turn = self.turn.wrapping_add(1);
        Move { turn: self.turn, bits: rng.next_u32() }
    }

    /// Whether the chain moved, or `None` if the checks want an ordinary step.
    #[cold]
    #[inline(never)]
    fn step_in_warm_up<R: Rng + ?Sized>(
        &mut self,
        position: &mut Position<T, [T; D]>,
        ln_density: &mut impl FnMut(&[T; D]) -> T,
        rng: &mut R,
    ) -> Option<bool> {
        if self.checks.have_begun() {
            self.phase = self.checks.step(&self.tuning.whitening, position, ln_density, rng)?;
            return Some(false);
        }
        let chosen = self.next_move(rng);
        let Self { tuning, warm_up, phase, checks, .. } = self;
        let accepted = warm_up.propose(tuning, position, chosen, rng).is_some_and(|candidate| {
            let there = ln_density(&candidate.point);
            if chosen.is_jump(tuning.jumps_a_round) {
                warm_up
                    .window
                    .quadratic_fit
                    .observe(&tuning.whitening.whiten(&candidate.point), there);
            }
            candidate.accept_or_reject(position, there, chosen, rng)
        });
        match warm_up.learn(tuning, position, chosen, accepted) {
            Phase::Sampling => checks.begin(),
            other => *phase = other,
        }
        Some(accepted)
    }
}

/// The nearest value from `least` to `most`, and `least` for a NaN.
#[inline(always)]
fn limited<T: Real>(value: T, least: f64, most: f64) -> T {
    T::of(least).greater(value).lesser(T::of(most))
}

/// Refuses a start that no step could leave.
pub(crate) fn check_start<T: Real, const D: usize>(start: &[T; D]) -> Result<()> {
    check::all_finite(start, "the start")?;
    in_range(start).then_some(()).ok_or(Error::Overflow)
}

impl<T: Real, const D: usize, R: Rng + ?Sized> Kernel<T, [T; D], R> for Adaptive<T, D>
where
    Size<D>: Supported,
{
    #[inline(always)]
    fn step(
        &mut self,
        position: &mut Position<T, [T; D]>,
        ln_density: &mut impl FnMut(&[T; D]) -> T,
        rng: &mut R,
    ) -> Step {
        let phase = self.phase;
        let accepted = if phase == Phase::WarmUp
            && let Some(accepted) = self.step_in_warm_up(position, ln_density, rng)
        {
            accepted
        } else {
            let chosen = self.next_move(rng);
            let candidate = match &self.checks.found {
                Some(hop) if chosen.is_hop() => {
                    hop.propose(&self.tuning.whitening.centre, &position.state, chosen.is_outward())
                }
                _ => self.tuning.propose(position, chosen, rng),
            };
            let there = ln_density(&candidate.point);
            candidate.accept_or_reject(position, there, chosen, rng)
        };
        Step { phase, ..Step::single(accepted) }
    }

    fn has_found_another_mode(&self) -> bool {
        self.other_mode().is_some()
    }
}

#[cfg(feature = "defmt")]
impl<T: Real + defmt::Format, const D: usize> defmt::Format for Adaptive<T, D>
where
    Size<D>: Supported,
{
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Adaptive {{ phase: {}, jump_share: {} }}", self.phase, self.jump_share());
    }
}
