//! The chosen cells of one row.

use microbayes_math::Real;

use crate::number::{could_round_twice, parse};

/// The chosen cells of one row, in the order in which they were asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The line on which the row starts, from 1.
    pub line: u64,
    /// The row's place among the data rows, from 0. Skipped rows have a place too.
    pub index: u64,
    doubles: Vec<f64>,
    /// The rare columns whose `f32` is not found by rounding their `f64`.
    singles: Vec<(usize, f32)>,
    labels: Vec<String>,
}

impl Row {
    pub(crate) fn new(cells: usize) -> Self {
        Self {
            line: 0,
            index: 0,
            doubles: vec![0.0; cells],
            singles: Vec::new(),
            labels: vec![String::new(); cells],
        }
    }

    /// The float nearest to the digits in a column of numbers, as a compiler or `strtof` gives it.
    /// It is finite, unless it is too large for `f32`.
    #[inline]
    pub fn number<T: Real>(&self, column: usize) -> T {
        let single = self.singles.iter().find(|single| T::BITS == 32 && single.0 == column);
        T::of(single.map_or(self.doubles[column], |single| single.1.into()))
    }

    /// Every column as `f64`. A column of text gives 0, and a missing value NaN.
    #[inline]
    pub fn numbers(&self) -> &[f64] {
        &self.doubles
    }

    /// The label in a column of text.
    pub fn text(&self, column: usize) -> &str {
        &self.labels[column]
    }

    /// Forgets what the next row's cells will not overwrite.
    pub(crate) fn clear(&mut self) {
        self.singles.clear();
    }

    #[inline]
    pub(crate) fn set_number(&mut self, column: usize, value: f64, digits: &[u8]) {
        self.doubles[column] = value;
        if could_round_twice(value, digits) {
            self.singles.extend(parse(digits).map(|single| (column, single)));
        }
    }

    pub(crate) fn set_missing(&mut self, column: usize) {
        self.doubles[column] = f64::NAN;
    }

    #[inline]
    pub(crate) fn set_label(&mut self, column: usize, label: &str) {
        self.doubles[column] = 0.0;
        label.clone_into(&mut self.labels[column]);
    }
}
