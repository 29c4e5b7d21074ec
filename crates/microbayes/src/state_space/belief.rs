//! The posterior of the states, and the filter's two steps.
//!
//! The covariance is kept in factors, and the mean as compensated sums, so that a small correction to
//! a large state is not lost. Each step has a [`Careful`] form of the same code, which is taken while a
//! state is flat, and for a reading that is far surer than its prediction.

use core::marker::PhantomData;

use microbayes_math::Compensated;
use microbayes_math::givens::stay_rolled;
use microbayes_math::special::{LN_SQRT_TAU, quick_ln};
use microbayes_math::ud::{Careful, Form, Quick, Ud, turns};

use super::{Mover, Part, Transition};
use crate::distribution::Normal;
use crate::entries::{at, first, set};
use crate::{Error, Real, Result, Size, Supported, check};

/// Up to this many times the noise's variance, an innovation's rounding is far below the noise.
const SURER: f64 = 1_048_576.0;

/// What a reading brought that was not predicted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Innovation<T> {
    /// The reading less its prediction.
    pub error: T,
    /// The variance of the prediction, with the reading's noise.
    pub variance: T,
}

impl<T: Real> Innovation<T> {
    /// The standard deviation of the prediction.
    #[inline]
    pub fn sd(&self) -> T {
        self.variance.sqrt()
    }

    /// The log predictive density of the reading.
    #[inline]
    pub fn ln_density(&self) -> T {
        let distance = self.error.squared() / self.variance;
        -T::HALF * (distance + quick_ln(self.variance)) - T::of(LN_SQRT_TAU)
    }
}

/// All that one reading did to a [`Belief`], as a smoother needs it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Correction<T, const N: usize> {
    /// The reading less the mean's prediction.
    pub error: T,
    /// The Kalman gain: each state moved by this times the error.
    pub gain: [T; N],
    /// Negative for a reading of something flat, as in the factors.
    variance: T,
}

impl<T: Real, const N: usize> Correction<T, N> {
    /// `None` if the reading was of something flat, which has no prediction.
    #[inline(always)]
    pub fn innovation(&self) -> Option<Innovation<T>> {
        let Self { error, variance, .. } = *self;
        (variance > T::ZERO).then_some(Innovation { error, variance })
    }

    /// The reading's term in the log evidence, which under a flat start is the diffuse log likelihood
    /// (Durbin and Koopman 2012, section 7.2.2).
    #[inline(always)]
    pub fn ln_evidence(&self) -> T {
        let flat = Innovation { error: T::ZERO, variance: -self.variance };
        self.innovation().unwrap_or(flat).ln_density()
    }
}

/// The posterior of up to `N` states: the changing part of a [`Kalman`](super::Kalman) filter.
///
/// A row has one entry for each state in use. A call that fails changes nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Belief<T: Real, const N: usize>
where
    Size<N>: Supported,
{
    pub(super) mean: [Compensated<T>; N],
    pub(super) covariance: Ud<T, N>,
    pub(super) ln_evidence: Compensated<T>,
    /// Whether any column of the covariance is flat.
    pub(super) has_flat: bool,
}

#[expect(clippy::missing_errors_doc, reason = "those of the filter's methods")]
impl<T: Real, const N: usize> Belief<T, N>
where
    Size<N>: Supported,
{
    pub(super) const BLANK: Self = Self {
        mean: [Compensated::ZERO; N],
        covariance: Ud::ZERO,
        ln_evidence: Compensated::ZERO,
        has_flat: false,
    };

    /// Makes the states independent, with these means and sds. An infinite sd is flat.
    pub(super) fn start(&mut self, mean: &[T], sd: &[T]) {
        *self = Self::BLANK;
        for (j, (&mean, &sd)) in mean.iter().zip(sd).enumerate() {
            stay_rolled();
            set(&mut self.mean, j, Compensated::new(mean));
            if let Some((variance, _)) = self.covariance.column_mut(j) {
                *variance = if sd.is_finite() { sd.squared() } else { -T::ONE };
            }
        }
        self.look_for_flat(sd.len());
    }

    pub(super) fn look_for_flat(&mut self, size: usize) {
        self.has_flat = (0..size.min(N)).any(|j| self.covariance.column(j).0 < T::ZERO);
    }

    /// The factors of the covariance.
    pub const fn factors(&self) -> &Ud<T, N> {
        &self.covariance
    }

    /// The mean. The entry of a state that is still flat means nothing.
    #[inline]
    pub fn mean(&self) -> [T; N] {
        self.mean.map(Compensated::value)
    }

    /// Refuses if one of these states, of `size` in use, is still flat.
    #[inline]
    pub fn require_known(&self, size: usize, mut states: core::ops::Range<usize>) -> Result<()> {
        let flat = self.has_flat.then(|| states.find(|&i| self.covariance.is_flat(size, i)));
        flat.flatten().map_or(Ok(()), |state| Err(Error::Unobserved { state: state as u8 }))
    }

    /// `reading` less the combination `row` of the mean. An offset cancels before anything is rounded.
    #[inline(always)]
    pub fn error(&self, row: &[T], reading: T) -> T {
        let terms = || row.iter().zip(&self.mean);
        let rough = terms().fold(reading, |error, (&h, x)| error.less_product(h, x.high));
        terms().fold(rough, |error, (&h, x)| error.less_product(h, x.low))
    }

    /// The variance of the combination `row` of the states, unchecked, and negative if it is flat.
    #[inline(always)]
    pub(super) fn projected(&self, row: &[T]) -> T {
        if self.has_flat {
            self.projected_carefully(row, T::ZERO)
        } else {
            self.covariance.project::<Quick>(row, T::ZERO).1
        }
    }

    #[inline(never)]
    fn projected_carefully(&self, row: &[T], noise: T) -> T {
        self.covariance.project::<Careful>(row, noise).1
    }

    /// The variance of the combination `row` of the states, plus `noise`.
    pub fn variance(&self, row: &[T], noise: T) -> Result<T> {
        let variance = self.projected_carefully(row, noise);
        if variance < T::ZERO {
            let mut seen = (0..row.len()).filter(|&i| at(row, i) != T::ZERO);
            seen.try_for_each(|i| self.require_known(row.len(), i..i + 1))?;
        }
        check::all_finite(row, "a feature").and(check::representable(variance))
    }

    /// The distribution of the combination `row` of the states, plus a noise of this variance.
    pub fn normal(&self, row: &[T], noise: T) -> Result<Normal<T>> {
        // What is known exactly still has a distribution: the narrowest that there is.
        let sd = self.variance(row, noise)?.greater(T::MIN_POSITIVE).sqrt();
        Normal::new(check::representable(-self.error(row, T::ZERO))?, sd)
    }

    /// Lets `elapsed` pass for these `parts`.
    #[inline(always)]
    pub fn advance(&mut self, parts: &impl Part<T>, elapsed: T) -> Result<()> {
        if self.has_flat {
            self.advance_carefully(parts, elapsed)
        } else {
            self.advance_as::<Quick>(parts, elapsed)
        }
    }

    #[cold]
    #[inline(never)]
    fn advance_carefully(&mut self, parts: &impl Part<T>, elapsed: T) -> Result<()> {
        self.advance_as::<Careful>(parts, elapsed).map(|()| self.look_for_flat(parts.states()))
    }

    #[inline(always)]
    fn advance_as<F: Form>(&mut self, parts: &impl Part<T>, elapsed: T) -> Result<()> {
        let (before, size) = ((self.mean, self.covariance), parts.states());
        let moved = parts.advance(
            elapsed,
            &mut Cursor::<T, N, F> { belief: self, size, at: 0, form: PhantomData },
        );
        // A NaN or an overflow anywhere in a step reaches a mean or a variance.
        let mut all = -T::ZERO;
        turns::<T, N, F>(
            size,
            #[inline(always)]
            |j| {
                let mean = self.mean.get(j).map_or(T::ZERO, |mean| mean.high);
                all = (all + self.covariance.column(j).0).plus_product(mean, mean);
            },
        );
        if moved.is_err() || !all.is_finite() {
            core::hint::cold_path();
            (self.mean, self.covariance) = before;
            return moved.and(Err(Error::Overflow));
        }
        Ok(())
    }

    /// Learns from a `reading` of the combination `row`, whose `noise` variance is above zero.
    #[inline(always)]
    pub fn observe(&mut self, row: &[T], noise: T, reading: T) -> Result<Correction<T, N>> {
        let (leads, variance) = self.covariance.project::<Quick>(row, noise);
        let error = self.error(row, reading);
        if self.has_flat || !(variance < noise * T::of(SURER) && is_moderate(error, variance)) {
            return self.observe_carefully(row, noise, reading);
        }
        let gain = self.covariance.condition::<Quick>(first(&leads, row.len()), noise);
        self.shift(first(&gain, row.len()), error);
        Ok(Correction { error, gain, variance })
    }

    #[cold]
    #[inline(never)]
    fn observe_carefully(&mut self, row: &[T], noise: T, reading: T) -> Result<Correction<T, N>> {
        let (leads, variance) = self.covariance.project::<Careful>(row, noise);
        let error = self.error(row, check::finite(reading, "the reading")?);
        if !(variance.is_finite() && is_moderate(error, variance.abs())) {
            return check::all_finite(row, "a feature").and(Err(Error::Overflow));
        }
        let gain = self.covariance.condition::<Careful>(first(&leads, row.len()), noise);
        // So long a move can be rounded by more than the noise. A second one makes up for that.
        let meant_to_stay = if variance > T::ZERO { noise / variance * error } else { T::ZERO };
        let mut amount = error;
        for _ in 0..2 {
            stay_rolled();
            self.shift(first(&gain, row.len()), amount);
            amount = self.error(row, reading) - meant_to_stay;
        }
        self.look_for_flat(row.len());
        Ok(Correction { error, gain, variance })
    }

    /// Adds `amount` × `direction` to the mean.
    #[inline(always)]
    pub(super) fn shift(&mut self, direction: &[T], amount: T) {
        for (mean, &share) in self.mean.iter_mut().zip(direction) {
            mean.add(share.times(amount));
        }
    }
}

/// Whether the float holds the squared error, by itself and in variances.
#[inline(always)]
fn is_moderate<T: Real>(error: T, variance: T) -> bool {
    error.squared() / variance <= T::MAX * T::EPSILON
}

/// Takes each part's step to the states from `at` on.
struct Cursor<'a, T: Real, const N: usize, F: Form>
where
    Size<N>: Supported,
{
    belief: &'a mut Belief<T, N>,
    size: usize,
    at: usize,
    form: PhantomData<F>,
}

impl<T: Real, const N: usize, F: Form> Mover<T> for Cursor<'_, T, N, F>
where
    Size<N>: Supported,
{
    #[inline(always)]
    fn wander(&mut self, variance: T) {
        let mut unit = [T::ZERO; N];
        set(&mut unit, self.at, T::ONE);
        self.at += 1;
        self.belief.covariance.add::<F>(self.at, variance, unit);
    }

    #[inline(always)]
    fn step<const K: usize>(&mut self, transition: &Transition<T, K>) {
        let (Belief { mean, covariance, .. }, start) = (&mut *self.belief, self.at);
        let Transition { change, push, noise } = transition;
        if let Some(mean) = mean.get_mut(start..).and_then(<[_]>::first_chunk_mut::<K>) {
            let before = *mean;
            turns::<T, K, F>(
                K,
                #[inline(always)]
                |i| {
                    if let (Some(mean), Some(row)) = (mean.get_mut(i), change.get(i)) {
                        let terms = row.iter().zip(&before);
                        mean.add(
                            terms.fold(at(push, i), |sum, (&a, x)| sum.plus_product(a, x.high)),
                        );
                    }
                },
            );
        }
        covariance.transform::<K, F>(self.size, start, change, &noise.columns);
        self.at += K;
    }

    #[inline(always)]
    fn each<const M: usize>(&mut self, mut turn: impl FnMut(&mut Self, usize)) {
        turns::<T, N, F>(
            M,
            #[inline(always)]
            |i| turn(self, i),
        );
    }
}
