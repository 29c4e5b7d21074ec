//! What an estimator needs to be the model of a segment.

use core::fmt::Debug;

use super::Hypothesis;
use crate::conjugate::{Fade, Family};
use crate::estimator::{Estimator, Learns, Scores};
#[cfg(feature = "serde")]
use crate::snapshot::{self, Reader, Writer};
use crate::{Real, Result, check};

/// An estimator that models the readings between two changes: a [`Signal`](super::Signal), the prior
/// of any [conjugate model](crate::conjugate), or the [`Config`](crate::regression::Config) of a
/// regression.
pub trait Segment:
    Estimator<Scalar: Real, State: Copy + Debug + PartialEq, Predictive: Clone> + Sized
{
    /// What outlives the segments, such as a sensor's resolution. With `()` each starts afresh.
    type Shared: Shared<Self::State>;

    /// Whether it takes [`Settings::forgetting`](super::Settings). A regression has its own instead.
    const FADES: bool = false;

    /// A new segment's history keeps a suspected change only while "no change" has at most this
    /// probability. A model that is only roughly right suspects many, and one that is kept would
    /// lend its place to the next real change.
    const MOST_DOUBT_KEPT: f64 = 1.0;

    /// Whether the prior is a distribution, so that a segment's first reading has a density.
    fn is_proper(&self) -> bool;

    /// Forgets a share of what the readings have taught, for [`Settings::forgetting`](super::Settings).
    ///
    /// # Errors
    /// If the state would overflow. It is then as it was.
    fn fade(&self, _state: &mut Self::State, _fade: Fade<Self::Scalar>) -> Result<()> {
        Ok(())
    }

    /// A wider prior to use in place of this one, if the `current` segment is far outside it.
    #[inline(always)]
    fn reaching(&self, _current: &Self::State) -> Option<Self> {
        None
    }

    /// A segment with no reading yet, that would follow the `current` one.
    #[inline(always)]
    fn next(&self, _shared: &Self::Shared, _current: Option<&Self::State>) -> Self::State {
        let mut state = Self::BLANK;
        self.start(&mut state);
        state
    }
}

impl<F: Family> Segment for F {
    type Shared = ();
    const FADES: bool = true;

    fn is_proper(&self) -> bool {
        Family::is_proper(self)
    }

    #[inline(always)]
    fn fade(&self, state: &mut Self::State, fade: Fade<F::Real>) -> Result<()> {
        Family::fade(self, state, fade)
    }

    #[inline(always)]
    fn reaching(&self, current: &Self::State) -> Option<Self> {
        Family::reaching(self, current)
    }
}

/// What all the segments of a detector learn together, where each has a `State`.
pub trait Shared<State>: Copy + Debug + PartialEq {
    /// Before any reading.
    const NEW: Self;
    /// The most bytes that it takes in a snapshot.
    const BYTES: usize = 0;

    /// As it would be after the readings of a `baseline`.
    fn after(_baseline: &State) -> Self {
        Self::NEW
    }

    /// Writes its fields.
    #[cfg(feature = "serde")]
    fn write(&self, _out: &mut impl Writer) {}

    /// Reads them.
    ///
    /// # Errors
    /// For fields that it could not have written.
    #[cfg(feature = "serde")]
    fn read(_input: &mut impl Reader) -> snapshot::Result<Self> {
        Ok(Self::NEW)
    }
}

impl<State> Shared<State> for () {
    const NEW: Self = ();
}

/// A segment that starts at a reading.
pub struct Opening<S: Segment, Terms> {
    /// It has learned that reading.
    pub(super) state: S::State,
    pub(super) ln_density: S::Scalar,
    /// False where the segment only corrects a false start of the readings.
    pub(super) is_change: bool,
    /// What else was worked out of the reading, for the older segments.
    pub(super) terms: Terms,
}

/// What a detector's settings ask of each segment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rules<T> {
    pub(super) ln_glitch: T,
    pub(super) fade: Fade<T>,
}

/// A segment model that takes readings of type `R`. Any has this whose segments share nothing, and
/// can learn and score them.
///
/// The log densities of one reading may all be off by the same amount.
pub trait Weighs<R>: Segment {
    /// See [`Opening`].
    type Terms;

    /// Starts a segment at the reading.
    ///
    /// # Errors
    /// For a reading that must be refused. Nothing has then changed.
    fn open(
        &self,
        shared: &mut Self::Shared,
        current: Option<&Self::State>,
        reading: (&Self::Input, R),
    ) -> Result<Opening<Self, Self::Terms>>;

    /// Adds the reading to each older segment, and puts its log density there in `ln_densities`:
    /// -∞ if the segment cannot hold it.
    fn extend(
        &self,
        hypotheses: &mut [Hypothesis<Self>],
        reading: (&Self::Input, R),
        opening: &Opening<Self, Self::Terms>,
        rules: Rules<Self::Scalar>,
        ln_densities: &mut [Self::Scalar],
    );
}

impl<T: Real, S, R: Copy> Weighs<R> for S
where
    S: Segment<Scalar = T, Shared = ()> + Learns<R> + Scores<R>,
{
    type Terms = ();

    #[inline(always)]
    fn open(
        &self,
        (): &mut (),
        _: Option<&S::State>,
        (input, reading): (&S::Input, R),
    ) -> Result<Opening<S, ()>> {
        let mut state = self.next(&(), None);
        let ln_density = check::representable(self.ln_predictive(&state, input, reading)?)?;
        self.update(&mut state, input, reading)?;
        Ok(Opening { state, ln_density, is_change: true, terms: () })
    }

    #[inline(always)]
    fn extend(
        &self,
        hypotheses: &mut [Hypothesis<S>],
        (input, reading): (&S::Input, R),
        opening: &Opening<S, ()>,
        Rules { ln_glitch, fade }: Rules<T>,
        ln_densities: &mut [T],
    ) {
        // Apart from the updates, these long chains of arithmetic overlap in a host's processor.
        for (hypothesis, place) in hypotheses.iter().zip(&mut *ln_densities) {
            *place = self.ln_predictive(&hypothesis.state, input, reading).unwrap_or(T::INFINITY);
        }
        let ln_as_glitch = opening.ln_density + ln_glitch;
        for (Hypothesis { state, .. }, place) in hypotheses.iter_mut().zip(ln_densities) {
            if *place < ln_as_glitch {
                *place = ln_as_glitch;
            } else if !(*place <= T::MAX
                && (fade.lost == T::ZERO || self.fade(state, fade).is_ok())
                && self.update(state, input, reading).is_ok())
            {
                *place = -T::INFINITY;
            }
        }
    }
}
