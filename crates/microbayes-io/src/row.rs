//! The chosen cells of one row.

use microbayes_math::Real;

use crate::number::nearest_single;

/// The chosen cells of one row, in the order in which they were asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The line on which the row starts, from 1.
    pub line: u64,
    /// The row's place among the data rows, from 0. Skipped rows have a place too.
    pub index: u64,
    doubles: Vec<f64>,
    singles: Vec<f32>,
    texts: Vec<String>,
}

impl Row {
    pub(crate) fn new(cells: usize) -> Self {
        Self {
            line: 0,
            index: 0,
            doubles: vec![0.0; cells],
            singles: vec![0.0; cells],
            texts: vec![String::new(); cells],
        }
    }

    /// The float nearest to the digits in a column of numbers, as a compiler or `strtof` gives it.
    /// It is finite, unless it is too large for `f32`.
    #[inline]
    pub fn number<T: Real>(&self, column: usize) -> T {
        T::of(if T::BITS == 32 { self.singles[column].into() } else { self.doubles[column] })
    }

    /// Every column as `f64`. A column of text gives 0.
    #[inline]
    pub fn numbers(&self) -> &[f64] {
        &self.doubles
    }

    /// The label in a column of text.
    pub fn text(&self, column: usize) -> &str {
        &self.texts[column]
    }

    #[inline]
    pub(crate) fn set_number(&mut self, column: usize, value: f64, digits: &[u8]) {
        self.doubles[column] = value;
        self.singles[column] = nearest_single(value, digits);
    }

    pub(crate) fn set_text(&mut self, column: usize, text: &str) {
        text.clone_into(&mut self.texts[column]);
    }
}
