//! What an estimator needs to be the model of a segment.

use core::fmt::Debug;

use crate::conjugate::{Fade, Family};
use crate::estimator::Estimator;
use crate::{Real, Result};

/// An estimator that models the readings between two changes: the prior of any
/// [conjugate model](crate::conjugate), or the [`Config`](crate::regression::Config) of a regression.
pub trait Segment:
    Estimator<Scalar: Real, State: Copy + Debug + PartialEq, Predictive: Clone>
{
    /// Whether it takes [`Settings::forgetting`](super::Settings). A regression has its own instead.
    const FADES: bool = false;

    /// Whether the prior is a distribution, so that a segment's first reading has a density.
    fn is_proper(&self) -> bool;

    /// Forgets a share of what the readings have taught, for [`Settings::forgetting`](super::Settings).
    ///
    /// # Errors
    /// If the state would overflow. It is then as it was.
    fn fade(&self, _state: &mut Self::State, _fade: Fade<Self::Scalar>) -> Result<()> {
        Ok(())
    }
}

impl<F: Family> Segment for F {
    const FADES: bool = true;

    fn is_proper(&self) -> bool {
        Family::is_proper(self)
    }

    #[inline(always)]
    fn fade(&self, state: &mut Self::State, fade: Fade<F::Real>) -> Result<()> {
        Family::fade(self, state, fade)
    }
}
