//! Taking back a burst in a feature that began before there was a spread to judge it by.
//!
//! While a feature is stuck at an error code, its effect looks like noise, and the rows fit as well as
//! sound ones. Their leverage then holds its gain at zero for good. So a value that repeats among the
//! first rows is followed until it ends, and a second fit learns the rows that come after it. The value
//! was a glitch if that fit's gate, had it come first, would have refused every row that had it.

use microbayes_math::givens::stay_rolled;
use microbayes_math::packed::Array;

use super::channel::Channel;
use super::fit::Fit;
use super::gate::{FEATURE_SDS, Screen};
use super::resolution::Steps;
use super::{Innovation, Row, Screened};
use crate::entries::{at, first};
use crate::{Error, Real};

/// The largest value that any feature has had twice running, among the first rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Suspect<E: Screened> {
    /// How many rows have had it. Zero if there is no such value.
    pub rows: u8,
    /// The feature.
    pub column: u8,
    /// Whether a row without it has come since `last`.
    pub has_ended: bool,
    /// The latest row that had it.
    pub last: Row<E>,
    /// The reading of the row after that.
    pub next_reading: E::Scalar,
}

impl<T: Real, E: Screened<Scalar = T>> Suspect<E> {
    pub(super) const NONE: Self = Self {
        rows: 0,
        column: 0,
        has_ended: false,
        last: Row { features: Array::ZEROS, entries: Array::ZEROS },
        next_reading: T::ZERO,
    };

    fn value_in(&self, row: &Row<E>) -> T {
        at(row.features.as_ref(), self.column.into())
    }

    /// Looks for a larger value that a row shares with the one `before` it. A feature of 0 is off, and
    /// one of 1 is the intercept or a flag.
    pub(super) fn search(&mut self, features: usize, before: &Row<E>, row: &Row<E>) {
        let pairs = first(before.features.as_ref(), features).iter().zip(row.features.as_ref());
        for (column, (&before, &value)) in pairs.enumerate() {
            stay_rolled();
            if value == before && value != T::ONE && value.abs() > self.value_in(&self.last).abs() {
                (self.rows, self.column, self.last) = (1, column as u8, *row);
            }
        }
    }

    /// Takes in a row that was learned.
    pub(super) fn follow(&mut self, row: &Row<E>) {
        if self.value_in(row) == self.value_in(&self.last) {
            (self.rows, self.last, self.has_ended) = (self.rows.saturating_add(1), *row, false);
        } else if !self.has_ended {
            (self.next_reading, self.has_ended) = (at(row.entries.as_ref(), 0), true);
        }
    }

    /// Whether `fit` has learned a glitch, to go by a fit of the `later` rows alone. If it has not, the
    /// later fit is of no more use.
    pub(super) fn is_glitch(&self, config: &E, sds: T, fit: &Fit<E>, later: &mut Fit<E>) -> bool {
        let Some(&Channel { screen, .. }) = later.channels.as_ref().first() else { return false };
        let (leverage, limit) =
            (|fit: &Fit<E>| config.unusual_leverage(&fit.inner, &self.last), sds.squared());
        let step = at(self.last.entries.as_ref(), 0) - self.next_reading;
        // The feature is far out, and the reading took no notice, as it would of a real pulse. The first
        // audit may have taken these rows back already.
        let is_suspect = step.squared() <= limit * screen.steps.mean_square
            && leverage(later) * screen.readings > T::of(FEATURE_SDS * FEATURE_SDS) * limit
            && leverage(fit) <= T::of(Innovation::<T>::HIGH_LEVERAGE);
        let give = |later: &mut Fit<E>, screen| {
            later.channels.as_mut().iter_mut().take(1).for_each(|channel| channel.screen = screen);
        };
        // The gate as it would be at the last row of the burst.
        let steps = Steps { offered: self.next_reading, ..screen.steps };
        give(later, Screen { refusals: self.rows, steps, ..screen });
        let is_glitch = is_suspect && later.offer(config, sds, &self.last) == Err(Error::Outlier);
        give(later, screen);
        is_glitch
    }
}
