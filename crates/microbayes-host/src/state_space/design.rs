//! How the columns of a log become a model's parts, times and features.

use std::mem::discriminant;

use anyhow::{Result, ensure};
use microbayes::Real;
use microbayes::state_space::{AnyPart, Coefficient, Correlated, Cycle, Level, Part, Trend};
use microbayes_math::packed::MAX_SIZE;
use serde::{Deserialize, Serialize};

use super::filter::Model;
use crate::input::{Column, Row, Table};
use crate::regression::Features;
use crate::{Literal, Message};

/// What a reading is the sum of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Terms {
    Level {
        column: String,
        trend: bool,
        period: Option<Literal>,
        harmonics: u8,
        time_constant: Option<Literal>,
    },
    Regression(Features),
}

/// The columns and the terms. In a row the reading comes first, then any inputs, and then the time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Design {
    pub(super) terms: Terms,
    pub(super) time: Option<String>,
    /// The column of readings, as the log names it.
    pub(super) name: String,
}

impl Design {
    pub(super) fn new(terms: Terms, time: Option<String>) -> Result<Self> {
        let design = Self { terms, time, name: String::new() };
        let states = design.parts(&[]).states();
        ensure!(states <= MAX_SIZE, "the model has {states} states, and the limit is {MAX_SIZE}");
        Ok(design)
    }

    pub(super) fn regression(&self) -> Option<&Features> {
        match &self.terms {
            Terms::Level { .. } => None,
            Terms::Regression(features) => Some(features),
        }
    }

    /// That of the noise, if it is correlated.
    pub(super) fn time_constant(&self) -> Option<f64> {
        let Terms::Level { time_constant, .. } = self.terms else { return None };
        time_constant.map(|it| it.double).filter(|&it| it != 0.0)
    }

    pub(super) fn columns(&self) -> Vec<Column> {
        let mut columns = match &self.terms {
            Terms::Level { column, .. } => vec![Column::Number(column.clone())],
            Terms::Regression(features) => features.columns(),
        };
        columns.extend(self.time.clone().map(Column::Number));
        columns
    }

    /// Takes the columns' names from the log.
    pub(super) fn name_after(&mut self, table: &Table) -> Result<()> {
        self.name.clone_from(&table.names[0]);
        let is_time = self.time.is_some()
            && table.rows.position(table.names.len() - 1) == table.rows.position(0);
        ensure!(!is_time, "{} is both the reading and its --time", self.name);
        match &mut self.terms {
            Terms::Level { .. } => Ok(()),
            Terms::Regression(features) => features.name_after(table),
        }
    }

    /// Refuses to carry on from a run of other columns.
    pub(super) fn check_continues(
        &self,
        saved: &Self,
        file: &str,
        messages: &mut Vec<Message>,
    ) -> Result<()> {
        ensure!(
            self.time.is_some() == saved.time.is_some(),
            "{file} counts time in rows: leave --time out"
        );
        if let Some((ours, theirs)) = self.regression().zip(saved.regression()) {
            return ours.check_continues(theirs, file, messages);
        }
        let is_same = self.name.to_lowercase() == saved.name.to_lowercase();
        ensure!(is_same, "{file} is of {:?}, not {:?}", saved.name, self.name);
        Ok(())
    }

    /// Refuses a saved model of other parts.
    pub(super) fn check_fits<T: Real>(&self, model: &Model<T>, file: &str) -> Result<()> {
        let (ours, theirs) = (self.parts(&[]), model.parts.as_slice());
        let is_sound = self.regression().is_none_or(|features| features.is_sound_for(ours.len()));
        let is_same = |(ours, theirs): (&AnyPart<f64>, &AnyPart<T>)| match (ours, theirs) {
            (AnyPart::Cycle(ours), AnyPart::Cycle(theirs)) => T::of(ours.period) == theirs.period,
            (AnyPart::Correlated(ours), AnyPart::Correlated(theirs)) => {
                T::of(ours.time_constant) == theirs.time_constant
            }
            _ => discriminant(ours) == discriminant(&super::filter::converted_part(*theirs)),
        };
        ensure!(
            is_sound && ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_same),
            "{file} has the states {}, which are not those that the flags give",
            state_names(theirs).join(", ")
        );
        Ok(())
    }

    /// The parts, each with a drift of 1. A feature with no entry in `centres` is taken as it comes.
    pub(super) fn parts(&self, centres: &[f64]) -> Vec<AnyPart<f64>> {
        let level = AnyPart::Level(Level::new(1.0));
        match &self.terms {
            Terms::Level { trend, period, harmonics, .. } => {
                let first = if *trend { AnyPart::Trend(Trend::new(1.0, 1.0)) } else { level };
                let periods = (1..=*harmonics)
                    .filter_map(|nth| Some(period.as_ref()?.double / f64::from(nth)));
                [first]
                    .into_iter()
                    .chain(periods.map(|period| AnyPart::Cycle(Cycle::new(period, 1.0))))
                    .chain(
                        self.time_constant()
                            .map(|it| AnyPart::Correlated(Correlated::new(1.0, it))),
                    )
                    .collect()
            }
            Terms::Regression(features) => {
                // Without an intercept the line must go through the origin.
                let centre =
                    |i| centres.get(i).copied().filter(|_| features.intercept).unwrap_or(0.0);
                let slopes = (0..features.len() - usize::from(features.intercept))
                    .map(|i| AnyPart::Coefficient(Coefficient::about(centre(i), 1.0)));
                features.intercept.then_some(level).into_iter().chain(slopes).collect()
            }
        }
    }

    /// A row's time. Without a column for it, that is its number after `earlier_rows`.
    #[inline]
    pub(super) fn time_of(&self, row: &Row, earlier_rows: u64) -> f64 {
        let cell = self.time.as_ref().and(row.cells.last());
        cell.map_or(earlier_rows.saturating_add(row.index) as f64, |time| time.double)
    }

    /// A row's features, but for the intercept's.
    #[inline]
    pub(super) fn features<'a, T: Real>(
        &self,
        row: &Row,
        room: &'a mut [T; MAX_SIZE],
    ) -> microbayes::Result<&'a [T]> {
        let Some(features) = self.regression() else { return Ok(&[]) };
        features.fill(row, &mut room[..features.len()])?;
        Ok(&room[features.intercept.into()..features.len()])
    }
}

/// A name for each state of some parts.
pub(super) fn state_names<T: Real>(parts: &[AnyPart<T>]) -> Vec<String> {
    let mut names = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let nth = parts[..=index]
            .iter()
            .filter(|other| discriminant(*other) == discriminant(part))
            .count();
        let number = if nth == 1 { String::new() } else { nth.to_string() };
        match part {
            AnyPart::Level(_) => names.push(format!("level{number}")),
            AnyPart::Trend(_) => names.extend([format!("level{number}"), format!("rate{number}")]),
            AnyPart::Cycle(_) => {
                names.extend([format!("cycle{nth}"), format!("cycle{nth}{AHEAD}")]);
            }
            AnyPart::Correlated(_) => names.push(format!("{CORRELATED}{number}")),
            AnyPart::Coefficient(_) => names.push(format!("coefficient{nth}")),
            AnyPart::Own { .. } => {
                names.extend((names.len()..).take(part.states()).map(|i| format!("state{i}")));
            }
        }
    }
    names
}

/// Starts the name of the state of correlated noise.
pub(super) const CORRELATED: &str = "correlated";
/// Ends the name of a cycle's second state, which is its value a quarter of a period on.
const AHEAD: &str = "_ahead";

/// A name for each state as it is reported.
pub(super) fn names<T: Real>(design: Option<&Design>, parts: &[AnyPart<T>]) -> Vec<String> {
    design.and_then(Design::regression).map_or_else(|| state_names(parts), Features::names)
}

/// A name for each drift, which is that of the first state that it moves.
pub(super) fn drift_names<T: Real>(design: Option<&Design>, parts: &[AnyPart<T>]) -> Vec<String> {
    let (names, mut at, mut drifts) = (names(design, parts), 0, Vec::new());
    for part in parts {
        drifts.extend_from_slice(&names[at..][..part.drifts().count()]);
        at += part.states();
    }
    drifts
}

/// Each reported state as a combination of the filter's own. They differ only for an intercept, which
/// the filter keeps at the features' centres, and which is reported where they are zero.
pub(super) fn combinations<T: Real>(
    design: Option<&Design>,
    parts: &[AnyPart<T>],
) -> Vec<[T; MAX_SIZE]> {
    let unit = |state| std::array::from_fn(|i| if i == state { T::ONE } else { T::ZERO });
    let mut combinations: Vec<[T; MAX_SIZE]> = (0..parts.states()).map(unit).collect();
    if design.and_then(Design::regression).is_some() {
        for (weight, part) in combinations[0].iter_mut().zip(parts) {
            if let AnyPart::Coefficient(Coefficient { centre, .. }) = part {
                *weight -= *centre;
            }
        }
    }
    combinations
}
