//! The state of the models that only add things up.

use microbayes_math::Compensated;

use super::{Fade, Statistics};
use crate::entries::{at, set};
use crate::{Real, Result, check};

/// `N` sums of amounts that are zero or more. In `f32` they count exactly up to 2⁴⁸.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sums<T, const N: usize>([[T; N]; 2]);

impl<T: Real, const N: usize> Sums<T, N> {
    #[inline(always)]
    pub(super) fn values(&self) -> [T; N] {
        self.0[0]
    }

    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> Compensated<T> {
        Compensated { high: at(&self.0[0], index), low: at(&self.0[1], index) }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, sum: Compensated<T>) {
        set(&mut self.0[0], index, sum.high);
        set(&mut self.0[1], index, sum.low);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Compensated<T>> + Clone {
        (0..N).map(|index| self.get(index))
    }

    /// Adds one term to each sum, unless that would overflow.
    #[inline(always)]
    pub(super) fn add(&mut self, terms: [T; N]) -> Result<()> {
        let mut next = *self;
        next.add_small(terms);
        *self = next.checked()?;
        Ok(())
    }

    /// Adds terms that are too small to make any sum overflow.
    #[inline(always)]
    pub(super) fn add_small(&mut self, terms: [T; N]) {
        each_sum(&mut self.0, |index, sum| sum.add(at(&terms, index)));
    }

    /// [`add_small`](Self::add_small), to one sum alone.
    #[inline(always)]
    pub(super) fn add_small_to(&mut self, index: usize, term: T) {
        let mut sum = self.get(index);
        sum.add(term);
        self.set(index, sum);
    }

    #[inline(always)]
    fn checked(self) -> Result<Self> {
        self.0[0].iter().try_for_each(|&sum| check::representable(sum).map(drop)).map(|()| self)
    }

    pub(super) fn fade(&mut self, fade: Fade<T>) {
        each_sum(&mut self.0, |_, sum| fade.apply(sum));
    }
}

impl<T: Real, const N: usize> Statistics<T> for Sums<T, N> {
    const EMPTY: Self = Self([[T::ZERO; N]; 2]);

    fn merge(&mut self, other: &Self) -> Result<()> {
        let mut both = *self;
        each_sum(&mut both.0, |index, sum| sum.merge(other.get(index)));
        both.checked().map(|both| *self = both)
    }
}

/// Visits compensated sums that are stored as two arrays, which vector units prefer to pairs.
#[inline(always)]
pub(super) fn each_sum<T: Real>(
    [high, low]: &mut [impl AsMut<[T]>; 2],
    mut visit: impl FnMut(usize, &mut Compensated<T>),
) {
    for (index, (high, low)) in high.as_mut().iter_mut().zip(low.as_mut()).enumerate() {
        let mut sum = Compensated { high: *high, low: *low };
        visit(index, &mut sum);
        (*high, *low) = (sum.high, sum.low);
    }
}

pub(super) fn merged<T: Real>(
    mut sum: Compensated<T>,
    other: Compensated<T>,
) -> Result<Compensated<T>> {
    sum.merge(other);
    check::representable(sum.high).map(|_| sum)
}
