//! The fixed part of a filter, as an [`Estimator`].

use microbayes_math::givens::stay_rolled;

use super::{Belief, Innovation, Own, Part};
use crate::distribution::Normal;
use crate::entries::{first, first_mut};
use crate::estimator::{Advances, Estimator, Evidence, Learns, Precisions, Scores};
use crate::{Error, Real, Result, Size, Supported, check};

/// The fixed part of a [`Kalman`](super::Kalman) filter with room for `N` states.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Model<T, const N: usize, P = Own<N>> {
    /// How the states move, and what a reading sees of them.
    pub parts: P,
    /// The standard deviation of a reading's noise, unless a [`Sensor`](super::Sensor) gives another.
    pub noise_sd: T,
    /// Each state's mean and sd at the start. With `None` all but correlated noise are flat.
    pub start: Option<([T; N], [T; N])>,
    /// Whether it sums the evidence, which costs a logarithm at each reading.
    pub keeps_evidence: bool,
}

impl<T: Real, const N: usize, P: Part<T>> Model<T, N, P> {
    /// A model of these parts, whose start is flat: the first readings say where the states are.
    pub const fn new(parts: P, noise_sd: T) -> Self {
        Self { parts, noise_sd, start: None, keeps_evidence: true }
    }

    /// The same model from a guess at each state. An infinite `sd` leaves that state flat.
    #[must_use]
    pub const fn starting_at(mut self, mean: [T; N], sd: [T; N]) -> Self {
        self.start = Some((mean, sd));
        self
    }

    /// The same model, quicker for not summing the evidence.
    #[must_use]
    pub const fn without_evidence(mut self) -> Self {
        self.keeps_evidence = false;
        self
    }

    /// How much each state adds to a reading with these features.
    ///
    /// # Errors
    /// Unless they are as many as the parts take.
    #[inline(always)]
    pub fn row(&self, features: &[T]) -> Result<[T; N]> {
        let is_whole = features.len() == self.parts.features();
        check::require(is_whole, "the features", "as many as the parts take")?;
        let mut row = [T::ZERO; N];
        self.parts.observation(features, first_mut(&mut row, self.parts.states())).map(|()| row)
    }

    /// The entries for the states in use.
    #[inline(always)]
    pub fn in_use<'a>(&self, entries: &'a [T; N]) -> &'a [T] {
        first(entries, self.parts.states())
    }
}

impl<T: Real, const N: usize, P: Part<T>> Model<T, N, P>
where
    Size<N>: Supported,
{
    /// How a reading differs from its prediction.
    pub(super) fn compare(
        &self,
        belief: &Belief<T, N>,
        features: &[T],
        reading: T,
    ) -> Result<Innovation<T>> {
        let row = self.row(features)?;
        let variance = belief.variance(self.in_use(&row), self.noise_sd.squared())?;
        let error = belief.error(self.in_use(&row), check::finite(reading, "the reading")?);
        Ok(Innovation { error: check::representable(error)?, variance })
    }

    /// Learns from a reading whose `noise` variance has been checked.
    #[inline(always)]
    pub(super) fn observe(
        &self,
        belief: &mut Belief<T, N>,
        row: &[T; N],
        noise: T,
        reading: T,
    ) -> Result<Option<Innovation<T>>> {
        let correction = belief.observe(self.in_use(row), noise, reading)?;
        if self.keeps_evidence {
            belief.ln_evidence.add(correction.ln_evidence());
        }
        Ok(correction.innovation())
    }
}

impl<T: Real, const N: usize, P: Part<T>> Estimator for Model<T, N, P>
where
    Size<N>: Supported,
{
    type Scalar = T;
    type State = Belief<T, N>;
    type Input = [T];
    type Predictive = Normal<T>;
    const BLANK: Belief<T, N> = Belief::BLANK;

    #[cold]
    fn check(&self) -> Result<()> {
        let fits = (1..=N).contains(&self.parts.states());
        check::require(fits, "the number of states", "from 1 to the filter's size")?;
        self.parts.check()?;
        check::spread(self.noise_sd, "the noise's sd")?;
        let Some((mean, sd)) = &self.start else { return Ok(()) };
        let is_possible = mean.iter().zip(sd).all(|(&mean, &sd)| {
            stay_rolled();
            mean.squared() <= T::MAX && sd >= T::ZERO && (sd.squared() <= T::MAX || sd > T::MAX)
        });
        check::require(is_possible, "the start", "finite means, with sds of zero or more")
    }

    fn start(&self, belief: &mut Belief<T, N>) {
        let (mean, sd) = self.start.unwrap_or_else(|| {
            let mut sd = [T::INFINITY; N];
            self.parts.start(&mut sd);
            ([T::ZERO; N], sd)
        });
        belief.start(self.in_use(&mean), self.in_use(&sd));
    }

    fn predictive(&self, belief: &Belief<T, N>, features: &[T]) -> Result<Normal<T>> {
        belief.normal(self.in_use(&self.row(features)?), self.noise_sd.squared())
    }
}

impl<T: Real, const N: usize, P: Part<T>> Learns<T> for Model<T, N, P>
where
    Size<N>: Supported,
{
    /// `None` for a reading of something flat, which had no prediction.
    type Outcome = Option<Innovation<T>>;

    #[inline]
    fn update(&self, belief: &mut Belief<T, N>, features: &[T], y: T) -> Result<Self::Outcome> {
        self.observe(belief, &self.row(features)?, self.noise_sd.squared(), y)
    }
}

impl<T: Real, const N: usize, P: Part<T>> Precisions<T> for Model<T, N, P>
where
    Size<N>: Supported,
{
    fn update_with_precision(
        &self,
        belief: &mut Belief<T, N>,
        features: &[T],
        reading: T,
        precision: T,
    ) -> Result<Self::Outcome> {
        let noise = self.noise_sd.squared() / check::positive(precision, "the precision")?;
        self.observe(belief, &self.row(features)?, check::normal(noise)?, reading)
    }
}

impl<T: Real, const N: usize, P: Part<T>> Scores<T> for Model<T, N, P>
where
    Size<N>: Supported,
{
    fn ln_predictive(&self, belief: &Belief<T, N>, features: &[T], reading: T) -> Result<T> {
        self.compare(belief, features, reading).map(|innovation| innovation.ln_density())
    }
}

impl<T: Real, const N: usize, P: Part<T>> Advances for Model<T, N, P>
where
    Size<N>: Supported,
{
    type Elapsed = T;

    #[inline]
    fn advance(&self, belief: &mut Belief<T, N>, elapsed: T) -> Result<()> {
        belief.advance(&self.parts, check::amount(elapsed, "the time elapsed")?)
    }
}

/// Under a flat start this is the diffuse likelihood, which compares only models with the same parts.
impl<T: Real, const N: usize, P: Part<T>> Evidence for Model<T, N, P>
where
    Size<N>: Supported,
{
    fn ln_evidence(&self, belief: &Belief<T, N>, _count: u64) -> Result<T> {
        if !self.keeps_evidence {
            return Err(Error::OutOfRange { what: "`keeps_evidence`", must_be: "true for this" });
        }
        check::representable(belief.ln_evidence.value())
    }
}
