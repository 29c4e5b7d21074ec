//! Positive and interval parameters, sampled on a scale that has no ends.

use core::array;

use microbayes_math::packed::{Size, Supported};

use super::{Adaptive, Chain, Kernel, Phase, Position, Step};
use crate::{Error, Real, Result};

/// Mass that is nearer to a bound than the float can tell is lost. A state within this many ε of a
/// bound is a sign of it, and adds this much to a tally that every other state takes 1 from. So the
/// tally climbs to its limit only if over 1% of the states are there.
const AT_A_BOUND: f64 = 8.0;
const CROWDING_STEP: u16 = 100;
const CROWDED: u16 = 3000;

/// The values that one parameter can take. The ends are not among them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Support<T> {
    /// Any value.
    Free,
    /// Above zero, as a spread or a rate is. The kernel moves ln x.
    Positive,
    /// Above this value.
    Above(T),
    /// Below this value.
    Below(T),
    /// Between a lower and an upper value. The kernel moves the log odds.
    Between(T, T),
}

impl<T: Real> Support<T> {
    /// The ends, which may be infinite.
    pub(super) fn ends(self) -> (T, T) {
        match self {
            Self::Free => (-T::INFINITY, T::INFINITY),
            Self::Positive => (T::ZERO, T::INFINITY),
            Self::Above(lower) => (lower, T::INFINITY),
            Self::Below(upper) => (-T::INFINITY, upper),
            Self::Between(lower, upper) => (lower, upper),
        }
    }

    fn contains(self, x: T) -> bool {
        let (lower, upper) = self.ends();
        lower < x && x < upper
    }

    fn is_at_a_bound(self, x: T) -> bool {
        let (lower, upper) = self.ends();
        (x - lower).lesser(upper - x) < T::of(AT_A_BOUND) * T::EPSILON * x.abs()
    }

    /// The free coordinate y of x, and ln dx/dy up to a constant.
    fn unconstrain(self, x: T) -> (T, T) {
        let (lower, upper) = self.ends();
        let ln_gap = |end: T| (x - end).abs().ln();
        match (lower.is_finite(), upper.is_finite()) {
            (false, false) => (x, T::ZERO),
            (true, true) => {
                let y = ln_gap(lower) - ln_gap(upper);
                (y, self.constrain(y).1)
            }
            (has_lower, _) => {
                let y = ln_gap(if has_lower { lower } else { upper });
                (y, y)
            }
        }
    }

    /// The x of a free coordinate y, and ln dx/dy up to the same constant.
    fn constrain(self, y: T) -> (T, T) {
        let (lower, upper) = self.ends();
        match (lower.is_finite(), upper.is_finite()) {
            (false, false) => (y, T::ZERO),
            (true, false) => (lower + y.exp(), y),
            (false, true) => (upper - y.exp(), y),
            (true, true) => {
                // Measured from the nearer end, where the float is needed most.
                let odds = (-y.abs()).exp();
                let gap = (upper - lower) * (odds / (T::ONE + odds));
                let x = if y < T::ZERO { lower + gap } else { upper - gap };
                (x, -y.abs() - T::TWO * odds.ln_1p())
            }
        }
    }
}

/// Keeps each parameter inside its [`Support`], and adds the Jacobian.
///
/// The density, the state and the draws are all in the user's own parameters: only the inner kernel
/// sees the free coordinates. The density is never called outside the supports, and a step makes no
/// more calls than the inner kernel does.
///
/// ```
/// use microbayes::Pcg32;
/// use microbayes::math::ln;
/// use microbayes::mcmc::{Chain, Goal, Summary, Support};
///
/// // 3 failures in 10 tests, under a flat prior: Beta(4, 8), whose mean is 1/3.
/// let ln_density = |&[p]: &[f32; 1]| 3.0 * ln(p) + 7.0 * ln(1.0 - p);
/// let mut chain = Chain::bounded(ln_density, [0.5], [Support::Between(0.0, 1.0)])?;
/// let mut summary = Summary::new();
/// chain.run(ln_density, &mut Pcg32::new(1, 1), &mut summary, Goal::ess(4000.0, 50_000))?;
/// assert!((summary.mean()?[0] - 1.0 / 3.0).abs() < 0.01);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Bounded<T, K, const D: usize> {
    pub(super) supports: [Support<T>; D],
    pub(super) crowding: u16,
    /// The kernel that moves the free coordinates.
    pub kernel: K,
}

impl<T: Real, K, const D: usize> Bounded<T, K, D> {
    /// Runs `kernel` on the free coordinates, for a chain that will begin at `start`.
    ///
    /// # Errors
    /// If the start is not inside the supports, or an interval's length overflows.
    pub fn new(start: &[T; D], supports: [Support<T>; D], kernel: K) -> Result<Self> {
        free_start(&supports, start).map(|_| Self { supports, crowding: 0, kernel })
    }
}

impl<T: Real, const D: usize> Bounded<T, Adaptive<T, D>, D>
where
    Size<D>: Supported,
{
    /// The default sampler on the free coordinates, for a chain that will begin at `start`.
    ///
    /// # Errors
    /// As [`Bounded::new`] and [`Adaptive::new`].
    pub fn adaptive(start: &[T; D], supports: [Support<T>; D]) -> Result<Self> {
        Ok(Self { supports, crowding: 0, kernel: Adaptive::new(&free_start(&supports, start)?)? })
    }
}

/// A chain of the default sampler on `D` parameters, each with its [`Support`].
pub type BoundedChain<T, const D: usize> = Chain<T, [T; D], Bounded<T, Adaptive<T, D>, D>>;

impl<T: Real, const D: usize> BoundedChain<T, D>
where
    Size<D>: Supported,
{
    /// A chain of the default sampler that keeps each parameter inside its support.
    ///
    /// # Errors
    /// If the start is not inside the supports, or the density there is zero, NaN or infinite.
    pub fn bounded(
        ln_density: impl FnOnce(&[T; D]) -> T,
        start: [T; D],
        supports: [Support<T>; D],
    ) -> Result<Self> {
        Self::new(ln_density, start, Bounded::adaptive(&start, supports)?)
    }

    /// The second peak that warm-up found, if it found one.
    pub fn other_mode(&self) -> Option<[T; D]> {
        let Bounded { supports, kernel, .. } = &self.kernel;
        kernel.other_mode().map(|free| convert(supports, &free, Support::constrain).0)
    }
}

fn free_start<T: Real, const D: usize>(
    supports: &[Support<T>; D],
    start: &[T; D],
) -> Result<[T; D]> {
    if !contains(supports, start) {
        return Err(Error::OutOfRange { what: "the start", must_be: "strictly inside its bounds" });
    }
    let (free, _) = convert(supports, start, Support::unconstrain);
    let (back, _) = convert(supports, &free, Support::constrain);
    back.iter().all(|x| x.is_finite()).then_some(free).ok_or(Error::Overflow)
}

fn contains<T: Real>(supports: &[Support<T>], point: &[T]) -> bool {
    supports.iter().zip(point).all(|(support, &x)| support.contains(x))
}

/// Converts each coordinate, and sums the log Jacobians.
fn convert<T: Real, const D: usize>(
    supports: &[Support<T>; D],
    point: &[T; D],
    one: impl Fn(Support<T>, T) -> (T, T),
) -> ([T; D], T) {
    let mut ln_jacobian = T::ZERO;
    let converted = array::from_fn(|i| {
        let (coordinate, term) = one(supports[i], point[i]);
        ln_jacobian += term;
        coordinate
    });
    (converted, ln_jacobian)
}

impl<T: Real, R: ?Sized, K, const D: usize> Kernel<T, [T; D], R> for Bounded<T, K, D>
where
    K: Kernel<T, [T; D], R>,
{
    fn step(
        &mut self,
        position: &mut Position<T, [T; D]>,
        ln_density: &mut impl FnMut(&[T; D]) -> T,
        rng: &mut R,
    ) -> Step {
        let supports = &self.supports;
        if !contains(supports, &position.state) {
            return Step::FAILED;
        }
        let (from, ln_jacobian) = convert(supports, &position.state, Support::unconstrain);
        let mut free =
            Position { state: from, ln_density: position.ln_density + ln_jacobian, ..*position };
        // The last point that was tried is nearly always the one that is kept.
        let mut last = (from, (position.state, ln_jacobian));
        let mut free_density = |free: &[T; D]| {
            let (point, ln_jacobian) = convert(supports, free, Support::constrain);
            last = (*free, (point, ln_jacobian));
            if contains(supports, &point) { ln_density(&point) + ln_jacobian } else { -T::INFINITY }
        };
        let step = self.kernel.step(&mut free, &mut free_density, rng);
        if free.state != from {
            let (point, ln_jacobian) = if free.state == last.0 {
                last.1
            } else {
                convert(supports, &free.state, Support::constrain)
            };
            *position = Position::new(point, free.ln_density - ln_jacobian);
        }
        position.cached_neg_ln_q = free.cached_neg_ln_q;
        self.crowding = if supports.iter().zip(position.state).any(|(s, x)| s.is_at_a_bound(x)) {
            self.crowding.saturating_add(CROWDING_STEP).min(2 * CROWDED)
        } else {
            self.crowding.saturating_sub(1)
        };
        let is_crowded = step.phase == Phase::Sampling && self.crowding > CROWDED;
        if is_crowded { Step { phase: Phase::BelowResolution, ..step } } else { step }
    }

    fn has_found_another_mode(&self) -> bool {
        self.kernel.has_found_another_mode()
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn each_transform_has_its_inverse_and_the_jacobian_of_a_finite_difference() {
        const STEP: f64 = 1e-5;
        let above = Support::Between(-2.0, f64::INFINITY);
        let below = Support::Between(f64::NEG_INFINITY, 3.0);
        for support in [Support::Free, Support::Positive, Support::Between(0.0, 3.0), above, below]
        {
            // The log Jacobian is up to a constant, so its error must be the same at each point.
            let [first, second] = [0.2, 2.5].map(|x| {
                let (y, ln_jacobian) = support.unconstrain(x);
                assert!((support.constrain(y).0 - x).abs() < 1e-14, "{support:?}");
                let rise = support.constrain(y + STEP).0 - support.constrain(y - STEP).0;
                ln_jacobian - Real::ln(rise.abs())
            });
            assert!((first - second).abs() < 1e-9, "{support:?}");
        }
    }
}
