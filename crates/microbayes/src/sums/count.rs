//! Exact counts of events or faults.

use super::{Estimate, FULL, Number};
use crate::conjugate::{Events, Trials};
use crate::estimator::{Estimator, Learns, Merges, Online};
use crate::{Error, Real, Result};

/// The events in equal spells of time, or the faults among trials, counted in integers.
///
/// It holds 2³² - 1 readings, and as many events.
///
/// ```
/// use microbayes::conjugate::{BernoulliPrior, Model};
/// use microbayes::sums::Count;
///
/// let mut faults = Count::new();
/// for packet in 0..1000 {
///     faults.observe((packet % 50 == 0).into())?;
/// }
/// assert_eq!(faults.solve()?.mean.to_fixed(16)?, 1343); // 20.5 in 1,000
///
/// let mut model = Model::new(BernoulliPrior::<f32>::uniform())?;
/// model.observe(faults.take().trials())?;
/// # Ok::<(), microbayes::Error>(())
/// ```
pub type Count = Online<Counter>;

/// The fixed part of a [`Count`], which has no settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Counter;

impl Estimator for Counter {
    type Scalar = u32;
    /// The events, and the readings.
    type State = [u32; 2];
    type Input = ();
    type Predictive = Estimate;
    const BLANK: [u32; 2] = [0; 2];

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn predictive(&self, &state: &[u32; 2], (): &()) -> Result<Estimate> {
        let (mean, variance) = rate(state)?;
        Ok(Estimate { mean, sd: (mean + variance).sqrt() })
    }
}

/// The mean and the variance of the rate's gamma posterior, under Jeffreys' prior.
fn rate([events, readings]: [u32; 2]) -> Result<(Number, Number)> {
    if readings == 0 {
        return Err(Error::NotKnownYet { what: "the rate" });
    }
    let share = Number::from(readings).recip();
    let mean = Number::new(2 * i64::from(events) + 1, -1) * share;
    Ok((mean, mean * share))
}

impl Learns<u32> for Counter {
    type Outcome = ();

    #[inline(always)]
    fn update(&self, state: &mut [u32; 2], (): &(), events: u32) -> Result<()> {
        self.merge(state, self, &[events, 1])
    }
}

impl Merges for Counter {
    #[inline(always)]
    fn merge(&self, state: &mut [u32; 2], _: &Self, theirs: &[u32; 2]) -> Result<()> {
        let sums = state[0].checked_add(theirs[0]).zip(state[1].checked_add(theirs[1]));
        sums.map(|sums| *state = sums.into()).ok_or(FULL)
    }
}

impl Count {
    /// A count of no readings. It can be a `static`.
    pub const fn new() -> Self {
        Self::blank(Counter)
    }

    /// Adds one reading: the events in one spell, or 1 for a fault and 0 for none.
    ///
    /// # Errors
    /// [`Error::OutOfRange`] if the count would overflow. It is then as it was.
    #[inline(always)]
    pub fn observe(&mut self, events: u32) -> Result<()> {
        self.update(&(), events)
    }

    /// The events a reading, as a Poisson rate under Jeffreys' prior: (events + ½)/readings. For
    /// faults that are not rare, its sd is too large.
    ///
    /// # Errors
    /// [`Error::NotKnownYet`] before the first reading.
    pub fn solve(&self) -> Result<Estimate> {
        rate(self.state).map(|(mean, variance)| Estimate { mean, sd: variance.sqrt() })
    }

    /// Moves the readings out, and leaves this count empty.
    #[must_use = "the readings are in the result"]
    pub fn take(&mut self) -> Self {
        core::mem::take(self)
    }

    /// All the readings as one, for a Poisson model. Each spell is one unit of exposure.
    pub fn events<T: Real>(&self) -> Events<T> {
        Events { count: self.state[0], exposure: T::from_u32(self.state[1]) }
    }

    /// All the readings as one, for a Bernoulli model.
    pub const fn trials(&self) -> Trials {
        Trials { successes: self.state[0], trials: self.state[1] }
    }
}

impl Default for Count {
    fn default() -> Self {
        Self::new()
    }
}
