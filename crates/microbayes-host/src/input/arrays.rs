//! Arrays in memory as an input.

use anyhow::{Context, Result, bail, ensure};

use super::{Column, Input, Row, Rows};

/// The values of one column.
#[derive(Clone, Copy, Debug)]
pub enum Array<'a> {
    /// Numbers, with NaN for a missing one.
    Numbers(&'a [f64]),
    /// Labels, with an empty text for a missing one.
    Labels(&'a [String]),
}

impl Array<'_> {
    fn len(self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Labels(labels) => labels.len(),
        }
    }

    fn is_missing(self, index: usize) -> bool {
        match self {
            Self::Numbers(numbers) => numbers[index].is_nan(),
            Self::Labels(labels) => labels[index].is_empty(),
        }
    }
}

/// Named columns of one length. A row's line is the one that it would have in a file with a header.
#[derive(Clone, Debug)]
pub struct Arrays<'a>(pub Vec<(&'a str, Array<'a>)>);

impl Input for Arrays<'_> {
    fn open(&self, columns: &[Column], _again: bool) -> Result<Box<dyn Rows + '_>> {
        let length = self.0.first().map_or(0, |(_, array)| array.len());
        ensure!(self.0.iter().all(|(_, array)| array.len() == length), "the lengths differ");
        let locate = |column: &Column| {
            let (Column::Number(name) | Column::Flag(name) | Column::Text(name)) = column;
            let position = self.0.iter().position(|(own, _)| own == name);
            let position = position.with_context(|| format!("there is no column {name:?}"))?;
            match (column, self.0[position].1) {
                (Column::Text(_), Array::Numbers(_)) => bail!("{name:?} must hold labels"),
                (Column::Text(_), _) | (_, Array::Numbers(_)) => Ok(position),
                _ => bail!("{name:?} must hold numbers"),
            }
        };
        let chosen = columns.iter().map(locate).collect::<Result<_>>()?;
        Ok(Box::new(ArrayRows { arrays: &self.0, chosen, unread: 0..length, skipped: 0 }))
    }
}

struct ArrayRows<'a> {
    arrays: &'a [(&'a str, Array<'a>)],
    chosen: Vec<usize>,
    unread: std::ops::Range<usize>,
    skipped: u64,
}

impl ArrayRows<'_> {
    /// Stores the next row that has a value in every chosen column, but for the first `optional` ones.
    #[inline]
    fn next(&mut self, row: &mut Row, optional: usize) -> Result<bool> {
        let columns = self.chosen.iter().map(|&position| self.arrays[position].1);
        while let Some(index) = self.unread.next() {
            if columns.clone().any(|array| array.is_missing(index)) {
                self.skipped += 1;
                if columns.clone().skip(optional).any(|array| array.is_missing(index)) {
                    continue;
                }
            }
            (row.index, row.line) = (index as u64, index as u64 + 2);
            row.cells.clear();
            for (column, array) in columns.enumerate() {
                let number = match array {
                    Array::Numbers(numbers) => numbers[index],
                    Array::Labels(labels) => {
                        row.label.clone_from(&labels[index]);
                        if row.label.is_empty() { f64::NAN } else { 0.0 }
                    }
                };
                ensure!(!number.is_infinite(), self.error_at(row.line, column, "it is not finite"));
                row.cells.push(number.into());
            }
            return Ok(true);
        }
        Ok(false)
    }
}

impl Rows for ArrayRows<'_> {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        self.next(row, 0)
    }

    fn read_inputs(&mut self, row: &mut Row) -> Result<bool> {
        self.next(row, 1)
    }

    fn source(&self) -> &'static str {
        "the data"
    }

    fn name(&self, column: usize) -> String {
        self.arrays[self.chosen[column]].0.to_owned()
    }

    fn position(&self, column: usize) -> usize {
        self.chosen[column]
    }

    fn skipped(&self) -> u64 {
        self.skipped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_value_skips_its_row_and_an_infinite_one_is_an_error() {
        let (x, y) = ([1.0, f64::NAN, 3.0, 4.0], [5.0, 6.0, 7.0, f64::INFINITY]);
        let arrays = Arrays(vec![("x", Array::Numbers(&x)), ("y", Array::Numbers(&y))]);
        let columns = ["y", "x"].map(|name| Column::Number(name.into()));
        let (mut rows, mut row) = (arrays.open(&columns, false).unwrap(), Row::default());
        assert!(rows.read(&mut row).unwrap() && rows.read(&mut row).unwrap());
        assert_eq!((row.index, row.number(0), row.number(1), rows.skipped()), (2, 7.0, 3.0, 1));
        let error = rows.read(&mut row).unwrap_err().to_string();
        assert_eq!(error, "the data, line 5, column 2 (\"y\"): it is not finite");
        assert!(arrays.open(&[Column::Text("x".into())], false).is_err());
    }
}
