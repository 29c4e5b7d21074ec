//! A mixture whose sizes are known only at run time.

use microbayes_math::packed::triangle_len;

use super::kernel::{self, Terms};
use super::{MAX_COMPONENTS, Score};
use crate::entries::first_mut;
use crate::{Error, Real, Result, check};

/// The number of floats in one component over `size` columns.
pub const fn component_len(size: usize) -> usize {
    1 + size + triangle_len(size)
}

/// A [`Mixture`](super::Mixture) in a slice or vector `S`, with the same bits and snapshots.
///
/// The floats are each [`Component`](super::Component)'s `ln_peak`, `mean` and `whitening` in turn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MixtureView<T, S> {
    pub(super) size: usize,
    pub(super) count: usize,
    pub(super) floats: S,
    pub(super) threshold: T,
}

impl<T: Real, S: AsRef<[T]>> MixtureView<T, S> {
    /// A mixture of `count` components over `size` columns.
    ///
    /// # Errors
    /// [`Error::OutOfRange`] unless there are [`component_len`] floats for each component, and
    /// the threshold is not NaN.
    pub fn new(size: usize, count: usize, floats: S, threshold: T) -> Result<Self> {
        check::require((1..=u8::MAX.into()).contains(&size), "the number of columns", "1 to 255")?;
        check::require(
            (1..=MAX_COMPONENTS).contains(&count),
            "the number of components",
            "1 to 64",
        )?;
        let fits = floats.as_ref().len() == count * component_len(size);
        check::require(fits, "the storage", "of the mixture's size")?;
        check::require(!threshold.is_nan(), "the threshold", "a number")?;
        Ok(Self { size, count, floats, threshold })
    }

    /// The number of columns.
    pub const fn size(&self) -> usize {
        self.size
    }

    /// The number of components.
    pub const fn component_count(&self) -> usize {
        self.count
    }

    /// The floats of workspace that [`score`](Self::score) needs.
    pub const fn workspace_len(&self) -> usize {
        self.size + self.count
    }

    /// The log density below which a reading is anomalous.
    pub const fn threshold(&self) -> T {
        self.threshold
    }

    /// Each [`Component`](super::Component)'s `ln_peak`, `mean` and `whitening`.
    pub fn components(&self) -> impl Iterator<Item = (T, &[T], &[T])> {
        self.terms().map(|terms| (terms.ln_peak, terms.mean, terms.whitening))
    }

    /// Scores one reading. `workspace` needs [`workspace_len`](Self::workspace_len) floats.
    ///
    /// # Errors
    /// As [`Mixture::score`](super::Mixture::score), and for slices of the wrong length.
    pub fn score<'a>(
        &self,
        reading: &[T],
        workspace: &'a mut [T],
    ) -> Result<Score<T, &'a mut [T]>> {
        check::require(reading.len() == self.size, "the reading", "one value a column")?;
        let (deviation, responsibilities) = workspace
            .get_mut(..self.workspace_len())
            .and_then(|used| used.split_at_mut_checked(self.size))
            .ok_or(Error::OutOfRange {
                what: "the workspace",
                must_be: "a float for each component and each column",
            })?;
        kernel::score(self.terms(), self.threshold, reading, deviation, responsibilities)
    }

    pub(crate) fn likelihoods<const K: usize>(&self, reading: &[T]) -> Result<([T; K], bool)> {
        check::require(reading.len() == self.size, "the reading", "one value a column")?;
        let mut deviation = [T::ZERO; u8::MAX as usize];
        let deviation = first_mut(&mut deviation, self.size);
        kernel::likelihoods(self.terms(), self.threshold, reading, deviation)
    }

    #[inline(always)]
    fn terms(&self) -> impl Iterator<Item = Terms<'_, T>> + Clone {
        let mut rest = self.floats.as_ref();
        core::iter::from_fn(move || {
            let (&ln_peak, fields) = rest.split_off(..component_len(self.size))?.split_first()?;
            let (mean, whitening) = fields.split_at_checked(self.size)?;
            Some(Terms { ln_peak, mean, whitening })
        })
    }
}
