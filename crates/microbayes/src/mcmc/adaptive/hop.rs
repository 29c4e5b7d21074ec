//! Hops between the fitted mode and another that the [checks](super::checks) found.
//!
//! A hop applies x → centre + scale (x - m), where m is the fit's centre, or the inverse of that map.
//! Each is tried half the time, so the Hastings correction is the map's Jacobian (Green 1995).

use core::array;

use super::Candidate;
use crate::Real;
use crate::mcmc::accept::FIXED_ONE;

/// Mass that the fit does not cover.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Hop<T, const D: usize> {
    pub(super) centre: [T; D],
    /// The log of its width over the fit's.
    pub(super) ln_scale: T,
}

impl<T: Real, const D: usize> Hop<T, D> {
    /// A hop from `point`, either `outward` from the fit that is centred at `home`, or back to it.
    #[cold]
    #[inline(never)]
    pub(super) fn propose(&self, home: &[T; D], point: &[T; D], outward: bool) -> Candidate<T, D> {
        let (from, to, ln_scale) = if outward {
            (home, &self.centre, self.ln_scale)
        } else {
            (&self.centre, home, -self.ln_scale)
        };
        let scale = ln_scale.exp();
        Candidate {
            point: array::from_fn(|i| to[i] + scale * (point[i] - from[i])),
            hastings: (ln_scale * T::of(D as f64 * FIXED_ONE)).to_i32(),
            neg_ln_q: 0,
        }
    }
}
