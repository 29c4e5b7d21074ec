//! How a row of the log becomes features.

use anyhow::{Result, ensure};
use microbayes::Real;
use microbayes::basis::{self, Phase};
use microbayes_math::packed::MAX_SIZE;
use serde::{Deserialize, Serialize};

use super::Options;
use crate::input::{Column, Row, Table};
use crate::{Literal, Message};

/// The columns and the basis. In a row, the reading comes first and the inputs follow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Features {
    /// The columns as the user chose them.
    columns: Vec<String>,
    /// The same columns as the log names them.
    names: Vec<String>,
    pub(crate) intercept: bool,
    pub(super) degree: u8,
    period: Option<Literal>,
    pub(super) harmonics: u8,
}

impl Features {
    /// The features that are asked for. What is left open comes from a snapshot's, if any.
    pub(crate) fn new(options: &Options, saved: Option<&Self>) -> Result<Self> {
        let (saved_y, saved_x) = saved.and_then(|saved| saved.columns.split_first()).unzip();
        let y = options.y.as_ref().or(saved_y);
        let x = if options.x.is_empty() { saved_x.unwrap_or_default() } else { &options.x };
        ensure!(y.is_some() && !x.is_empty(), "the snapshot names no columns: give --y and --x");
        let period = options.period.or(saved.and_then(|saved| saved.period));
        let harmonics = options.harmonics.or(saved.map(|saved| saved.harmonics));
        let columns: Vec<String> = y.into_iter().chain(x).cloned().collect();
        let features = Self {
            names: columns.clone(),
            columns,
            intercept: !options.no_intercept && saved.is_none_or(|saved| saved.intercept),
            degree: options.degree.or(saved.map(|saved| saved.degree)).unwrap_or(1),
            period,
            harmonics: if period.is_some() { harmonics.unwrap_or(1).max(1) } else { 0 },
        };
        if let Some(saved) = saved {
            ensure!(
                features.has_basis_of(saved),
                "the snapshot's features are {}",
                saved.describe()
            );
        }
        let count = features.len();
        ensure!(count > 0, "the model has no features: raise --degree, or keep the intercept");
        ensure!(count <= MAX_SIZE, "the model has {count} features, and the limit is {MAX_SIZE}");
        Ok(features)
    }

    /// So many features that are taken as they come. They have these `names`, or else those of the
    /// `saved` features, or else numbers.
    pub(crate) fn as_given(saved: Option<&Self>, names: &[String], count: usize) -> Result<Self> {
        let x = match saved.filter(|saved| saved.is_sound_for(count)) {
            _ if !names.is_empty() => names.to_vec(),
            Some(saved) => saved.names(),
            None => (0..count).map(|index| format!("feature {index}")).collect(),
        };
        let y = saved.and_then(|saved| saved.names.first()).map_or("reading", String::as_str);
        Self::new(
            &Options { y: Some(y.to_owned()), x, no_intercept: true, ..Options::default() },
            None,
        )
    }

    /// Whether these, read from a file, could have been saved with the estimator.
    pub(crate) fn is_sound_for(&self, features: usize) -> bool {
        self.columns.len() >= 2
            && self.names.len() == self.columns.len()
            && self.period.is_some() == (self.harmonics > 0)
            && self.len() == features
    }

    fn has_basis_of(&self, other: &Self) -> bool {
        let basis = |d: &Self| (d.inputs(), d.intercept, d.degree, d.period, d.harmonics);
        basis(self) == basis(other)
    }

    /// Refuses to mix what was learned under `other` with what is learned under these, if
    /// the coefficients clearly mean something else. Logs may name the same columns differently.
    pub(crate) fn check_continues(
        &self,
        other: &Self,
        file: &str,
        messages: &mut Vec<Message>,
    ) -> Result<()> {
        let folded = |features: &Self| -> Vec<String> {
            features.names.iter().map(|name| name.to_lowercase()).collect()
        };
        let (ours, theirs) = (folded(self), folded(other));
        let has_moved =
            ours.iter().zip(&theirs).any(|(our, their)| our != their && theirs.contains(our));
        let difference = format!("{file} is of {}, not {}", other.describe(), self.describe());
        ensure!(self.has_basis_of(other) && !has_moved, difference);
        if ours != theirs {
            messages.push(Message::Warning(format!("{difference}. They are taken to be the same")));
        }
        Ok(())
    }

    fn describe(&self) -> String {
        format!("{} on {}", self.reading_name(), self.names().join(", "))
    }

    pub(crate) fn columns(&self) -> Vec<Column> {
        self.columns.iter().cloned().map(Column::Number).collect()
    }

    /// Takes the columns' names from the log.
    pub(crate) fn name_after(&mut self, table: &Table) -> Result<()> {
        // A column of times may follow these.
        self.names = table.names[..self.columns.len()].to_vec();
        let predicts_itself =
            (1..self.columns.len()).any(|x| table.rows.position(x) == table.rows.position(0));
        ensure!(!predicts_itself, "{} is in both --y and --x", self.reading_name());
        Ok(())
    }

    /// The number of columns in `--x`.
    pub(super) fn inputs(&self) -> usize {
        self.columns.len() - 1
    }

    pub(crate) fn len(&self) -> usize {
        self.place_of_power(self.inputs(), 1) + 2 * usize::from(self.harmonics)
    }

    /// Where a power, from 1, of an input, from 0, stands among the features.
    pub(super) fn place_of_power(&self, input: usize, power: usize) -> usize {
        usize::from(self.intercept) + input * usize::from(self.degree) + power - 1
    }

    pub(super) fn reading_name(&self) -> &str {
        &self.names[0]
    }

    pub(super) fn input_name(&self, input: usize) -> &str {
        &self.names[input + 1]
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.intercept.then(|| "intercept".to_owned()));
        for name in &self.names[1..] {
            names.extend((1..=self.degree).map(|power| match power {
                1 => name.clone(),
                _ => format!("{name}^{power}"),
            }));
        }
        for harmonic in 1..=self.harmonics {
            names.extend(["sin", "cos"].map(|wave| format!("{wave}{harmonic}({})", self.names[1])));
        }
        names
    }

    /// Fills in the features of a row, computed in `T` as a device would.
    #[inline]
    pub(crate) fn fill<T: Real>(&self, row: &Row, features: &mut [T]) -> microbayes::Result<()> {
        let value = |input: usize| row.number::<T>(input + 1);
        let (ones, rest) = features.split_at_mut(self.intercept.into());
        let (powers, waves) = rest.split_at_mut(self.inputs() * usize::from(self.degree));
        ones.fill(T::ONE);
        if self.degree == 1 {
            powers.iter_mut().enumerate().for_each(|(input, place)| *place = value(input));
        } else {
            for (input, places) in powers.chunks_mut(usize::from(self.degree).max(1)).enumerate() {
                set(places, basis::polynomial(value(input)).skip(1));
            }
        }
        if let Some(period) = self.period {
            set(waves, Phase::at(value(0), period.get())?.harmonics());
        }
        Ok(())
    }
}

fn set<T>(places: &mut [T], values: impl Iterator<Item = T>) {
    places.iter_mut().zip(values).for_each(|(place, value)| *place = value);
}
