//! Metropolis-Hastings with the user's own proposal.

use rand_core::Rng;

use super::accept::accepts;
use super::{Kernel, Position, Step};
use crate::Real;

/// A state to move to, and how much likelier the way back is than the way there.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Proposal<T, S> {
    /// The candidate.
    pub state: S,
    /// The Hastings term, ln q(present | candidate) - ln q(candidate | present).
    pub ln_hastings: T,
}

impl<T: Real, S> Proposal<T, S> {
    /// A candidate from a proposal that is as likely to lead back as to lead there.
    pub const fn symmetric(state: S) -> Self {
        Self { state, ln_hastings: T::ZERO }
    }
}

/// Metropolis-Hastings on any type of state (Hastings 1970). A step calls the density once.
///
/// A candidate y from the state x is accepted with probability p(y) q(x | y) / p(x) q(y | x).
///
/// ```
/// use microbayes::math::squared;
/// use microbayes::mcmc::{Chain, Metropolis, Proposal};
/// use microbayes::{Pcg32, rand_core::Rng};
///
/// // Which of four gears is engaged, given a speed ratio of 2.4 ± 0.5?
/// let ln_density = |&gear: &u8| -2.0 * squared(2.4 - f32::from(gear + 1));
/// let any_gear = |_: &u8, rng: &mut Pcg32| Proposal::symmetric((rng.next_u32() % 4) as u8);
/// let mut chain = Chain::new(ln_density, 0, Metropolis(any_gear))?;
/// let (mut rng, mut visits) = (Pcg32::new(1, 1), [0; 4]);
/// for _ in 0..2000 {
///     chain.step(ln_density, &mut rng);
///     visits[usize::from(*chain.state())] += 1;
/// }
/// assert!(visits[1] > visits[2] && visits[2] > visits[0]);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "Metropolis-Hastings")]
pub struct Metropolis<P>(pub P);

impl<T, S, R, P> Kernel<T, S, R> for Metropolis<P>
where
    T: Real,
    R: Rng + ?Sized,
    P: FnMut(&S, &mut R) -> Proposal<T, S>,
{
    #[inline]
    fn step(
        &mut self,
        position: &mut Position<T, S>,
        ln_density: &mut impl FnMut(&S) -> T,
        rng: &mut R,
    ) -> Step {
        let Proposal { state, ln_hastings } = self.0(&position.state, rng);
        if !(ln_hastings <= T::MAX) {
            return Step::FAILED;
        }
        let there = ln_density(&state);
        let ln_ratio = there - position.ln_density + ln_hastings;
        let accepted = there.is_finite() && accepts(ln_ratio, 0, rng.next_u32() as u8, rng);
        if accepted {
            *position = Position::new(state, there);
        }
        Step::single(accepted)
    }
}
