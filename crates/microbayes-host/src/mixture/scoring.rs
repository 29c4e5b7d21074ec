//! A saved mixture applied to a new log.

use anyhow::{Result, ensure};
use microbayes::Real;
use microbayes::mixture::Score;

use super::Mixture;
use super::fitted::{AnyScorer, Scoring};
use crate::Message;
use crate::input::{Column, Input, Row, Table};
use crate::text::counted;

/// What a mixture makes of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    /// The most probable component.
    pub component: u8,
    /// The probability of that component.
    pub probability: f64,
    /// The log density of the reading.
    pub ln_density: f64,
    /// Whether the reading is unlike every component.
    pub anomalous: bool,
}

impl<T: Real, R: AsRef<[T]>> From<Score<T, R>> for Scored {
    fn from(Score { ln_density, responsibilities, component, anomalous }: Score<T, R>) -> Self {
        let probability = responsibilities.as_ref()[usize::from(component)].to_f64();
        Self { component, probability, ln_density: ln_density.to_f64(), anomalous }
    }
}

impl Mixture {
    /// Gives `each` row of `input` with the score that a device would give it.
    ///
    /// `columns` names the mixture's columns anew, unless it is empty.
    ///
    /// # Errors
    /// For bad input, and those of `each`.
    pub fn score(
        &self,
        columns: &[String],
        input: &dyn Input,
        messages: &mut Vec<Message>,
        each: &mut dyn FnMut(&Row, Scored) -> Result<()>,
    ) -> Result<()> {
        let (size, given) = (self.columns().len(), columns.len());
        let expected = counted(size as u64, "column");
        ensure!([0, size].contains(&given), "the mixture has {expected}, not {given}");
        let names = if given == 0 { self.columns() } else { columns };
        let columns: Vec<_> = names.iter().cloned().map(Column::Number).collect();
        let mut table = Table::new(input.open(&columns, false)?, size);
        match &self.scorer {
            AnyScorer::F32(scoring) => scoring.score(&mut table, each),
            AnyScorer::F64(scoring) => scoring.score(&mut table, each),
        }?;
        table.finish(messages)
    }
}

impl<T: Real> Scoring<T> {
    fn score(
        &self,
        table: &mut Table,
        each: &mut dyn FnMut(&Row, Scored) -> Result<()>,
    ) -> Result<()> {
        let (scorer, mut filter) = (self.scorer(), self.filter().cloned());
        let (mut reading, mut workspace) = (Vec::new(), vec![T::ZERO; scorer.workspace_len()]);
        let (mut row, mut previous) = (Row::default(), None);
        while table.read(&mut row)? {
            reading.clear();
            reading.extend((0..scorer.size()).map(|column| row.number::<T>(column)));
            // Time passes in the rows that were skipped.
            let elapsed = previous.replace(row.index).map_or(1, |last| row.index - last);
            let scored = match &mut filter {
                Some(filter) => {
                    filter.observe_after(T::from_u64(elapsed), &reading).map(Into::into)
                }
                None => scorer.score(&reading, &mut workspace).map(Into::into),
            };
            let at_line =
                |cause| microbayes_io::Error::new(table.rows.source(), cause).at_line(row.line);
            each(&row, scored.map_err(at_line)?)?;
        }
        Ok(())
    }
}
