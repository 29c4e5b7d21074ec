//! Taking back a glitch among the first rows, which the gate had nothing to judge by.
//!
//! The first rows are learned as they come, and also kept. Once there are enough, a second fit learns
//! them again through a gate of its own: the latest first, and last of all any that are far out in
//! some column. Each row then meets a gate that is ready for it in one order or the other. If the second
//! fit refuses a row it replaces the first, and otherwise nothing changes.
//!
//! The work is spread over the readings that follow: a column, or one more row, at each.

use microbayes_math::packed::{Array, Element};

use super::fit::Fit;
use super::{Row, Screened};
use crate::Real;
use crate::entries::{at, first, first_mut, set};

/// A gate can judge once it has this many more rows than features.
const ROWS_TO_JUDGE: usize = 5;
/// A value is far out beyond this many widths of the shortest half of its column: about 4 sd.
const FAR_OUT: f64 = 3.0;

/// A row that is kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Kept<E: Screened> {
    pub row: Row<E>,
    /// How far out its furthest column is, or zero if none is far.
    pub distance: E::Scalar,
    /// Its number among the rows accepted since the start.
    pub number: u8,
}

impl<E: Screened> Element for Kept<E> {
    const ZERO: Self = Self {
        row: Row { features: Array::ZEROS, entries: Array::ZEROS },
        distance: Element::ZERO,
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
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Audit<E: Screened> {
    pub stage: Stage,
    /// How many of `rows` are in use.
    pub len: u8,
    /// The number that the next row gets.
    pub next: u8,
    /// The rows whose numbers are below this are the first rows.
    pub first_rows: u8,
    /// The next column to screen.
    pub column: u8,
    /// A bit for the number of each row that was taken back.
    pub dropped: [u32; 6],
    pub rows: E::FirstRows<Kept<E>>,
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
        second: Fit::ZERO,
    };
}

impl<T: Real, E: Screened<Scalar = T>> Audit<E> {
    /// Starts again with no rows.
    pub(super) fn start(&mut self) {
        self.finish();
        (self.stage, self.dropped) = (Stage::Collecting, [0; 6]);
    }

    pub(super) fn finish(&mut self) {
        (self.stage, self.len, self.next, self.first_rows, self.column) = (Stage::Done, 0, 0, 0, 0);
    }

    pub(super) fn kept(&self) -> &[Kept<E>] {
        first(self.rows.as_ref(), self.len.into())
    }

    /// Whether `second` is in use.
    pub(super) fn has_second(&self) -> bool {
        matches!(self.stage, Stage::Screening | Stage::Replaying)
    }

    pub(super) fn is_dropped(&self, number: u8) -> bool {
        self.dropped
            .get(usize::from(number / 32))
            .is_some_and(|word| word >> (number % 32) & 1 == 1)
    }

    /// Does one piece of the work, after `fit` has learned `row`.
    #[cold]
    #[inline(never)]
    pub(super) fn step(&mut self, config: &E, sds: T, fit: &mut Fit<E>, row: Option<&Row<E>>) {
        let stage = self.stage;
        match stage {
            Stage::Screening => self.screen_next_column(config),
            Stage::Replaying | Stage::CatchingUp => {
                let learner = if stage == Stage::Replaying { &mut self.second } else { &mut *fit };
                if let Some(place) =
                    next_place(first(self.rows.as_ref(), self.len.into()), self.first_rows)
                    && let Some(kept) = self.rows.as_ref().get(place)
                {
                    if learner.offer(config, sds, &kept.row).is_err()
                        && let Some(word) = self.dropped.get_mut(usize::from(kept.number / 32))
                    {
                        *word |= 1 << (kept.number % 32);
                    }
                    self.remove(place);
                }
            }
            Stage::Collecting | Stage::Done => {}
        }
        if let Some(&row) = row.filter(|_| !matches!(stage, Stage::CatchingUp | Stage::Done)) {
            set(
                self.rows.as_mut(),
                self.len.into(),
                Kept { row, distance: T::ZERO, number: self.next },
            );
            (self.len, self.next) = (self.len.wrapping_add(1), self.next.wrapping_add(1));
        }

        // Enough that a row which is early in one order is late in the other.
        let is_full = usize::from(self.len) > 2 * (config.features() + ROWS_TO_JUDGE);
        if stage == Stage::Collecting && (is_full || row.is_none()) {
            (self.stage, self.first_rows) = (Stage::Screening, self.len);
            self.second.start(config);
            self.second.inherit_resolution(fit);
            self.second.forget_lone_steps();
        } else if stage == Stage::Replaying
            && self.kept().iter().all(|kept| kept.number >= self.first_rows)
        {
            if self.dropped.iter().any(|&word| word != 0) {
                self.second.forget_lone_steps();
                (*fit, self.stage) = (self.second, Stage::CatchingUp);
            } else {
                self.finish();
            }
        }
        if self.stage == Stage::CatchingUp && self.len == 0 {
            self.finish();
        }
    }

    /// Does all the work that is left, on the rows that there are.
    pub(super) fn settle(&mut self, config: &E, sds: T, fit: &mut Fit<E>) {
        for _ in 0..2 * self.rows.as_ref().len() {
            self.step(config, sds, fit, None);
        }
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
            values.iter_mut().zip(&*rows).for_each(|(place, kept)| *place = value(kept));
            let (centre, width) = shortest_half(values);
            for kept in &mut *rows {
                let distance = (value(kept) - centre).abs();
                if distance > T::of(FAR_OUT) * width {
                    kept.distance = kept.distance.greater((distance / width).lesser(T::MAX));
                }
            }
        }
        self.column = self.column.wrapping_add(1);
        if !is_feature {
            self.stage = Stage::Replaying;
        }
    }
}

/// The row to offer next: of the first rows, the least far out and then the latest; and after those,
/// the earliest of the rest.
fn next_place<E: Screened>(rows: &[Kept<E>], first_rows: u8) -> Option<usize> {
    // Floats that are not negative are in the order of their bits.
    let order = |kept: &Kept<E>| {
        if kept.number < first_rows {
            (kept.distance.to_bits(), !kept.number)
        } else {
            (u64::MAX, kept.number)
        }
    };
    rows.iter().enumerate().min_by_key(|(_, kept)| order(kept)).map(|(place, _)| place)
}

/// The centre and the width of the shortest range that holds over half the values (Rousseeuw and Leroy
/// 1988), which the other half cannot move far. If those values are equal, any other
/// is far out, by its multiple of the least step.
fn shortest_half<T: Real>(values: &mut [T]) -> (T, T) {
    // Insertion sort, which is the smallest in flash and has no panic path.
    for sorted in 1..values.len() {
        let (new, mut place) = (at(values, sorted), sorted);
        while place > 0 && at(values, place - 1) > new {
            set(values, place, at(values, place - 1));
            place -= 1;
        }
        set(values, place, new);
    }
    let shortest = |gap: usize| {
        let ranges = values.iter().zip(values.get(gap..).unwrap_or_default());
        ranges.filter(|(low, high)| gap > 1 || high > low).fold(
            (T::ZERO, T::MAX),
            |best, (&low, &high)| {
                if high - low < best.1 { (low + T::HALF * (high - low), high - low) } else { best }
            },
        )
    };
    let (centre, width) = shortest(values.len() / 2);
    (centre, if width > T::ZERO { width } else { shortest(1).1 / T::of(2.0 * FAR_OUT) })
}

#[cfg(test)]
mod tests {
    use super::shortest_half;

    #[test]
    fn the_shortest_half_ignores_almost_half_the_values() {
        let mut values = [65_535.0, 22.0, 9e9, 20.0, -4e4, 21.0, 23.0];
        assert_eq!(shortest_half::<f32>(&mut values), (21.5, 3.0));
        assert_eq!(shortest_half::<f32>(&mut [20.0, 99.0, 20.0, 20.0, 21.0]), (20.0, 1.0 / 6.0));
    }
}
