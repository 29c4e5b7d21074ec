//! The models of vectors, at a length that is known only at run time.

use super::{Fade, Family};
use crate::{Real, Result};

/// A family of vectors, with the answers that depend on how many entries are in use.
#[expect(clippy::missing_errors_doc, reason = "those of the family's own methods")]
pub trait Vectors: Family {
    /// [`Family::posterior`], for the first `size` entries.
    fn posterior_of(&self, state: &Self::State, _size: usize) -> Result<Self::Posterior> {
        self.posterior(state)
    }

    /// [`Family::next_prior`], likewise.
    fn next_prior_of(&self, state: &Self::State, _size: usize) -> Result<Self> {
        self.next_prior(state)
    }

    /// [`Family::ln_evidence`], likewise.
    fn ln_evidence_of(&self, state: &Self::State, size: usize) -> Result<Self::Real>;
}

/// `entry` where row `i` and column `j` are both in use, and elsewhere the identity matrix.
#[inline(always)]
pub(super) fn padded<T: Real>(size: usize, i: usize, j: usize, entry: T) -> T {
    if i < size && j < size { entry } else { T::from_u32((i == j).into()) }
}

/// A [`MultivariatePrior`](super::MultivariatePrior) or
/// [`MultivariateMeanPrior`](super::MultivariateMeanPrior) of which only the first entries are in use.
///
/// A tool [opens](crate::estimator::Online::open) a snapshot of any length as one of these. It has the
/// sums, the evidence and the snapshots of a model of exactly that length. Its distributions also span
/// the unused entries, which are independent of the others, so use their marginals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Padded<P> {
    pub(super) prior: P,
    pub(super) size: usize,
}

impl<P> Padded<P> {
    /// The prior, with zeros and identity matrices for padding.
    pub const fn inner(&self) -> &P {
        &self.prior
    }
}

impl<P: Vectors> Family for Padded<P> {
    type Real = P::Real;
    type State = P::State;
    type Parameters = P::Parameters;
    type Posterior = P::Posterior;
    type Predictive = P::Predictive;
    type PlugIn = P::PlugIn;

    fn check(&self) -> Result<()> {
        self.prior.check()
    }

    fn is_proper(&self) -> bool {
        self.prior.is_proper()
    }

    fn at_most(&self, readings: P::Real) -> Option<Self> {
        self.prior.at_most(readings).map(|prior| Self { prior, ..*self })
    }

    fn fade(&self, state: &mut P::State, fade: Fade<P::Real>) -> Result<()> {
        self.prior.fade(state, fade)
    }

    fn posterior(&self, state: &P::State) -> Result<P::Posterior> {
        self.prior.posterior_of(state, self.size)
    }

    fn predictive(&self, state: &P::State) -> Result<P::Predictive> {
        self.next_prior(state)?.prior.predictive(&P::EMPTY)
    }

    fn map(&self, state: &P::State) -> Result<P::Parameters> {
        self.next_prior(state)?.prior.map(&P::EMPTY)
    }

    fn plug_in(&self, state: &P::State) -> Result<P::PlugIn> {
        self.next_prior(state)?.prior.plug_in(&P::EMPTY)
    }

    fn ln_evidence(&self, state: &P::State) -> Result<P::Real> {
        self.prior.ln_evidence_of(state, self.size)
    }

    fn next_prior(&self, state: &P::State) -> Result<Self> {
        self.prior.next_prior_of(state, self.size).map(|prior| Self { prior, ..*self })
    }
}
