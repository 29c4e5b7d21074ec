//! Spots a code for "no reading", such as -200 or 65535, that the user has not named.
//!
//! Such a code is a column's lowest or highest value. Unlike a true extreme it repeats, and a wide
//! gap parts it from the rest. Unlike a state of a switch, its nearest neighbour is rare.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::input::Row;

/// A code comes at least this many times as often as the value nearest to it.
const REPEATS: f64 = 5.0;
/// That neighbour is at most this share of the other values.
const NEIGHBOUR_SHARE: f64 = 0.1;
/// The gap between them is at least this share of the range of the other values.
const GAP: f64 = 0.125;

/// The extremes of each chosen column.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct MissingCodes {
    rows: u64,
    columns: Vec<Extremes>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Extremes {
    name: String,
    highest: TopTwo,
    /// Of the negated values.
    lowest: TopTwo,
}

/// The two largest distinct values, each with its count.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct TopTwo([(f64, u64); 2]);

impl Default for TopTwo {
    fn default() -> Self {
        Self([(f64::MIN, 0); 2])
    }
}

impl TopTwo {
    #[inline]
    fn add(&mut self, value: f64) {
        let [first, second] = &mut self.0;
        if value < second.0 {
        } else if value > first.0 {
            (*first, *second) = ((value, 1), *first);
        } else if value == first.0 {
            first.1 = first.1.saturating_add(1);
        } else {
            *second = (value, if value == second.0 { second.1.saturating_add(1) } else { 1 });
        }
    }

    /// The largest value and its count, if it looks like a code. The other end may be one too, so
    /// the range of the rest runs from the second value at each end.
    fn code(&self, other_end: &Self, rows: u64) -> Option<(f64, u64)> {
        let [(value, count), (neighbour, neighbours)] = self.0;
        let range = neighbour + other_end.0[1].0;
        let is_code = neighbours > 0
            && count as f64 >= REPEATS * neighbours as f64
            && neighbours as f64 <= NEIGHBOUR_SHARE * rows.saturating_sub(count) as f64
            && value - neighbour >= GAP * range;
        is_code.then_some((value, count))
    }
}

impl MissingCodes {
    /// Starts on a log with these columns, or carries on with it.
    pub(crate) fn watch(&mut self, names: &[String]) {
        self.columns.resize_with(names.len(), Extremes::default);
        self.columns.iter_mut().zip(names).for_each(|(own, name)| own.name.clone_from(name));
    }

    #[inline]
    pub(crate) fn add(&mut self, row: &Row) {
        self.rows = self.rows.saturating_add(1);
        for (extremes, cell) in self.columns.iter_mut().zip(&row.cells) {
            extremes.highest.add(cell.double);
            extremes.lowest.add(-cell.double);
        }
    }

    /// Names the first value that looks like a code, and what to do about it.
    pub(crate) fn advice(&self, chosen: &BTreeSet<String>) -> Option<String> {
        self.columns.iter().find_map(|Extremes { name, highest, lowest }| {
            let low = lowest.code(highest, self.rows).map(|(negated, count)| (-negated, count));
            let (value, count) = low.or(highest.code(lowest, self.rows))?;
            let remedy = if chosen.contains("missing") {
                "name it as a missing value too".to_owned()
            } else {
                format!("give --missing {value}")
            };
            Some(format!(
                "{name:?} is exactly {value} in {count} rows, far from its other values. If that \
                 stands for no reading, {remedy}"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn advice(value_in_row: impl Fn(u32) -> f64) -> Option<String> {
        let mut codes = MissingCodes::default();
        codes.watch(&["v".to_owned()]);
        for row in 0..1000 {
            codes.add(&Row { cells: vec![value_in_row(row).into()], ..Row::default() });
        }
        codes.advice(&BTreeSet::new())
    }

    #[test]
    fn a_code_is_named_and_switches_set_points_counts_and_clipping_are_not() {
        let wave = |row: u32| f64::from(row).sin();
        for code in [-200.0, 65535.0] {
            let advice = advice(|row| if row % 50 == 0 { code } else { wave(row) }).unwrap();
            assert!(advice.contains("20 rows") && advice.ends_with(&format!("--missing {code}")));
        }
        assert_eq!(advice(|row| f64::from(row % 10 == 0)), None);
        assert_eq!(advice(|row| f64::from(row % 12)), None);
        assert_eq!(advice(|row| f64::from(row % 10 == 0) + f64::from(row % 100 == 0)), None);
        assert_eq!(advice(|row| wave(row).min(0.5)), None);
        assert_eq!(advice(|row| if row == 7 { 1e6 } else { wave(row) }), None);
    }
}
