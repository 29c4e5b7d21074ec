//! Taking back a glitch among the first rows, which the gate had nothing to judge by.
//!
//! The first rows are learned as they come, and also kept. Once there are enough, a second fit learns
//! them again through a gate of its own: the latest first, and last of all any that are far out in
//! some column. Each row then meets a gate that is ready for it in one order or the other. If the second
//! fit refuses a row it replaces the first, and otherwise nothing changes.
//!
//! The work is spread over the readings that follow: a column, or one more row, at each. The second
//! fit then goes on to any [feature that was stuck](super::stuck_feature).

use microbayes_math::givens::stay_rolled;
use microbayes_math::packed::{Array, Element};

use super::fit::Fit;
use super::gate::MOST_REFUSALS;
use super::stuck_feature::Suspect;
use super::{Row, Screened};
use crate::Real;
use crate::entries::{at, first, first_mut, set};

/// A gate can judge once it has this many more rows than features.
const ROWS_TO_JUDGE: usize = 5;
/// A value is far out beyond this many widths of the shortest half of its column: about 4 sd.
const FAR_OUT: f64 = 3.0;
/// No value counts as further out than this. A row's number can be added to it exactly.
const FURTHEST: f64 = 1e6;

/// A row that is kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Kept<E: Screened> {
    pub row: Row<E>,
    /// The least is replayed first. For one of the first rows it is minus its number or, if it is far
    /// out, the distance of its furthest column. The later rows follow as they came.
    pub order: E::Scalar,
    /// Its number among the rows accepted since the start.
    pub number: u8,
}

impl<E: Screened> Element for Kept<E> {
    const ZERO: Self = Self {
        row: Row { features: Array::ZEROS, entries: Array::ZEROS },
        order: Element::ZERO,
        number: 0,
    };
}

/// What the next accepted row sets off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// It is one of the first rows.
    Collecting,
    /// The next column is searched for values that are far out.
    Screening,
    /// One of the first rows is offered to the second fit.
    Replaying,
    /// The second fit has won, and catches up on a row that came meanwhile.
    CatchingUp,
    Done,
    /// If the suspect value has ended, the second fit starts again.
    Waiting,
    /// The second fit learns it, as one of the rows since the suspect value.
    Challenging,
}

impl Stage {
    /// Whether the second fit has rows of its own.
    pub(super) const fn has_second(self) -> bool {
        matches!(self, Self::Screening | Self::Replaying | Self::Challenging)
    }

    /// Whether kept rows are being worked through.
    pub(super) const fn is_under_way(self) -> bool {
        matches!(self, Self::Screening | Self::Replaying | Self::CatchingUp)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Audit<E: Screened> {
    pub stage: Stage,
    /// How many of `rows` are in use.
    pub len: u8,
    /// The number that the next row gets. It starts again once the first rows are done with.
    pub next: u8,
    /// The rows whose numbers are below this are the first rows.
    pub first_rows: u8,
    /// The next column to screen, and then the number of rows that have been replayed.
    pub column: u8,
    /// A bit for the number of each row that was taken back.
    pub dropped: [u32; 6],
    pub rows: E::FirstRows<Kept<E>>,
    pub suspect: Suspect<E>,
    /// It holds the prior while rows are collected.
    pub second: Fit<E>,
}

impl<E: Screened> Element for Audit<E> {
    const ZERO: Self = Self {
        stage: Stage::Collecting,
        len: 0,
        next: 0,
        first_rows: 0,
        column: 0,
        dropped: [0; 6],
        rows: Array::ZEROS,
        suspect: Suspect::NONE,
        second: Fit::ZERO,
    };
}

impl<T: Real, E: Screened<Scalar = T>> Audit<E> {
    /// Starts again with no rows.
    pub(super) fn start(&mut self, config: &E) {
        self.finish();
        (self.stage, self.dropped) = (Stage::Collecting, [0; 6]);
        self.second.start(config);
    }

    pub(super) fn finish(&mut self) {
        self.suspect = Suspect::NONE;
        self.leave_first_rows();
    }

    fn leave_first_rows(&mut self) {
        self.stage = if self.suspect.rows > 0 { Stage::Waiting } else { Stage::Done };
        (self.len, self.next, self.first_rows, self.column) = (0, 0, 0, 0);
    }

    pub(super) fn kept(&self) -> &[Kept<E>] {
        first(self.rows.as_ref(), self.len.into())
    }

    pub(super) fn is_dropped(&self, number: u8) -> bool {
        self.dropped
            .get(usize::from(number / 32))
            .is_some_and(|word| word >> (number % 32) & 1 == 1)
    }

    pub(super) fn dropped_rows(&self) -> u64 {
        let count = |sum: u32, word: &u32| {
            stay_rolled();
            sum.wrapping_add(word.count_ones())
        };
        self.dropped.iter().fold(0, count).into()
    }

    /// Whether the first rows are still being collected, and the prior alone would take this one.
    pub(super) fn suits_prior(&self, config: &E, sds: T, row: &Row<E>) -> bool {
        self.stage == Stage::Collecting && { self.second }.offer(config, sds, row).is_ok()
    }

    /// Does one piece of the work, after `fit` has learned `row`. If `fit` has to give up all its earlier
    /// rows, it gives their number.
    #[cold]
    #[inline(never)]
    pub(super) fn step(
        &mut self,
        config: &E,
        sds: T,
        fit: &mut Fit<E>,
        row: Option<&Row<E>>,
    ) -> u64 {
        // Enough that a row which is early in one order is late in the other.
        let (stage, enough) = (self.stage, 2 * (config.features() + ROWS_TO_JUDGE) + 1);
        // With one feature, a fit that has learned a stuck value misses the sound rows, and is restarted.
        if let Some(row) = row.filter(|_| config.features() > 1) {
            if let Some(before) = first(self.rows.as_ref(), self.len.into()).last()
                && stage == Stage::Collecting
            {
                self.suspect.search(config.features(), &before.row, row);
            }
            if self.suspect.rows > 0 {
                self.suspect.follow(row);
            }
            if matches!(stage, Stage::Waiting | Stage::Challenging) {
                return self.challenge(config, sds, fit, (row, enough));
            }
        }
        match stage {
            Stage::Screening => self.screen_next_column(config),
            Stage::Replaying | Stage::CatchingUp => self.replay_next_row(config, sds, fit),
            Stage::Collecting => {}
            Stage::Done | Stage::Waiting | Stage::Challenging => return 0,
        }
        if let Some(row) = row.filter(|_| stage != Stage::CatchingUp)
            && let Some(place) = self.rows.as_mut().get_mut(usize::from(self.len))
        {
            let number = T::from_u32(self.next.into());
            let order = if stage == Stage::Collecting { -number } else { T::of(FURTHEST) + number };
            *place = Kept { row: *row, order, number: self.next };
            (self.len, self.next) = (self.len.wrapping_add(1), self.next.wrapping_add(1));
        }

        if stage == Stage::Collecting && (usize::from(self.len) >= enough || row.is_none()) {
            (self.stage, self.first_rows) = (Stage::Screening, self.len);
            self.second.inherit_resolution(fit);
            self.second.forget_lone_steps();
        } else if stage == Stage::Replaying && self.column >= self.first_rows {
            if self.dropped_rows() > 0 {
                self.second.forget_lone_steps();
                (*fit, self.stage) = (self.second, Stage::CatchingUp);
            } else {
                self.leave_first_rows();
            }
        }
        if self.stage == Stage::CatchingUp && self.len == 0 {
            self.leave_first_rows();
        }
        0
    }

    /// Does all the work on the first rows that is left, with as many as there are.
    pub(super) fn settle(&mut self, config: &E, sds: T, fit: &mut Fit<E>) {
        for _ in 0..2 * self.rows.as_ref().len() {
            stay_rolled();
            self.step(config, sds, fit, None);
        }
    }

    fn replay_next_row(&mut self, config: &E, sds: T, fit: &mut Fit<E>) {
        let learner = if self.stage == Stage::Replaying { &mut self.second } else { fit };
        let place = next_place(first(self.rows.as_ref(), self.len.into()));
        if let Some(kept) = first(self.rows.as_ref(), self.len.into()).get(place) {
            if learner.offer(config, sds, &kept.row).is_err()
                && let Some(word) = self.dropped.get_mut(usize::from(kept.number / 32))
            {
                *word |= 1 << (kept.number % 32);
            }
            self.remove(place);
        }
        self.column = self.column.wrapping_add(1);
    }

    /// Gives the second fit a row that has come since the suspect value, and after `enough` of them in a
    /// run, has it judge that value. A value that outlasts the gate's patience is no glitch.
    fn challenge(
        &mut self,
        config: &E,
        sds: T,
        fit: &mut Fit<E>,
        (row, enough): (&Row<E>, usize),
    ) -> u64 {
        self.next = self.next.saturating_add(1);
        if usize::from(self.next) > usize::from(MOST_REFUSALS) + enough {
            self.finish();
        } else if !self.suspect.has_ended {
            self.stage = Stage::Waiting;
        } else if self.stage == Stage::Waiting {
            self.second.start(config);
            self.stage = Stage::Challenging;
        } else if self.second.offer(config, sds, row).is_err() {
            self.stage = Stage::Waiting;
        } else if self.second.learned >= enough as u64 {
            let is_glitch = self.suspect.is_glitch(config, sds, fit, &mut self.second);
            self.finish();
            if is_glitch {
                let accepted = fit.learned.saturating_add(self.dropped_rows());
                (*fit, self.dropped) = (self.second, [0; 6]);
                return accepted.saturating_sub(fit.learned);
            }
        }
        0
    }

    fn remove(&mut self, place: usize) {
        if let Some(&last) = self.kept().last() {
            set(self.rows.as_mut(), place, last);
            self.len = self.len.wrapping_sub(1);
        }
    }

    /// Screens a feature or, after the last of those, each entry of the reading.
    fn screen_next_column(&mut self, config: &E) {
        let (column, rows) =
            (usize::from(self.column), first_mut(self.rows.as_mut(), self.first_rows.into()));
        let is_feature = column < config.features();
        for index in if is_feature { column..column + 1 } else { 0..config.entries() } {
            let value = |Kept { row, .. }: &Kept<E>| {
                at(if is_feature { row.features.as_ref() } else { row.entries.as_ref() }, index)
            };
            let mut room = E::FirstRows::<T>::ZEROS;
            let values = first_mut(room.as_mut(), rows.len());
            for (count, kept) in rows.iter().enumerate() {
                stay_rolled();
                insert(first_mut(values, count + 1), value(kept));
            }
            let (centre, width) = shortest_half(values);
            for kept in &mut *rows {
                stay_rolled();
                let distance = (value(kept) - centre).abs();
                if distance > T::of(FAR_OUT) * width {
                    kept.order = kept.order.greater((distance / width).lesser(T::of(FURTHEST)));
                }
            }
        }
        self.column = self.column.wrapping_add(1);
        if !is_feature {
            (self.stage, self.column) = (Stage::Replaying, 0);
        }
    }
}

/// The row to offer next.
fn next_place<T: Real, E: Screened<Scalar = T>>(rows: &[Kept<E>]) -> usize {
    let (mut best, mut least) = (0, T::MAX);
    for (place, kept) in rows.iter().enumerate() {
        stay_rolled();
        if kept.order < least {
            (best, least) = (place, kept.order);
        }
    }
    best
}

/// One step of an insertion sort, which is the smallest in flash. The last of `sorted` is free.
#[inline(always)]
fn insert<T: Real>(sorted: &mut [T], new: T) {
    let mut places = sorted.iter_mut().rev();
    let Some(mut free) = places.next() else { return };
    for place in places.take_while(|place| **place > new) {
        stay_rolled();
        (*free, free) = (*place, place);
    }
    *free = new;
}

/// The centre and the width of the shortest range that holds over half the `sorted` values (Rousseeuw
/// and Leroy 1988), which the other half cannot move far. If those values are equal, any other is far
/// out, by its multiple of the least step.
fn shortest_half<T: Real>(sorted: &[T]) -> (T, T) {
    let (centre, width) = shortest(sorted, sorted.len() / 2);
    (centre, if width > T::ZERO { width } else { shortest(sorted, 1).1 * T::of(0.5 / FAR_OUT) })
}

/// The centre and the width of the shortest range over `gap` steps. A single step must not be zero.
#[inline(never)]
fn shortest<T: Real>(sorted: &[T], gap: usize) -> (T, T) {
    let (mut start, mut width) = (T::ZERO, T::MAX);
    for (&low, &high) in sorted.iter().zip(sorted.get(gap..).unwrap_or_default()) {
        stay_rolled();
        if high - low < width && (gap > 1 || high > low) {
            (start, width) = (low, high - low);
        }
    }
    (start + T::HALF * width, width)
}

#[cfg(test)]
mod tests {
    use super::{insert, shortest_half};

    #[test]
    fn the_shortest_half_ignores_almost_half_the_values() {
        let mut sorted = [0.0; 7];
        for (count, value) in [65_535.0, 22.0, 9e9, 20.0, -4e4, 21.0, 23.0].into_iter().enumerate()
        {
            insert(&mut sorted[..=count], value);
        }
        assert_eq!(shortest_half::<f32>(&sorted), (21.5, 3.0));
        assert_eq!(shortest_half::<f32>(&[20.0, 20.0, 20.0, 21.0, 99.0]), (20.0, 1.0 / 6.0));
    }
}
