//! The choice of a model, its columns and its prior.

use anyhow::{Context, Result, bail, ensure};
use microbayes::Real;
use microbayes::snapshot::Model;
use serde::{Deserialize, Serialize};

use super::Guess;
use crate::input::{Column, Table};
use crate::{Literal, SnapshotFile};

/// What the readings are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Measurements of a level.
    Normal,
    /// Outcomes, as 0 and 1 or false and true; or counts of successes in some trials.
    Bernoulli,
    /// Counts of events.
    Poisson,
    /// Lifetimes, or times between events.
    Exponential,
    /// Labels.
    Categorical,
}

impl Kind {
    /// The kind of a model that can learn from one column.
    pub(crate) fn of(model: Model) -> Option<Self> {
        match model {
            Model::NORMAL | Model::NORMAL_MEAN | Model::NORMAL_VARIANCE => Some(Self::Normal),
            Model::BERNOULLI => Some(Self::Bernoulli),
            Model::POISSON => Some(Self::Poisson),
            Model::EXPONENTIAL => Some(Self::Exponential),
            Model::CATEGORICAL => Some(Self::Categorical),
            _ => None,
        }
    }

    /// Its name in a report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Bernoulli => "bernoulli",
            Self::Poisson => "poisson",
            Self::Exponential => "exponential",
            Self::Categorical => "categorical",
        }
    }
}

/// A conjugate model. What is left open comes from the snapshot, if the run starts from one.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The column of readings.
    pub column: Option<String>,
    /// What the readings are; measurements by default.
    pub model: Option<Kind>,
    /// For measurements, take the noise's sd as known.
    pub noise_sd: Option<Literal>,
    /// For successes, the column with each row's number of trials.
    pub trials: Option<String>,
    /// For events, the column with the exposure that each count was over.
    pub exposure: Option<String>,
    /// For lifetimes, the column that is 1 where the unit had not failed yet.
    pub censored: Option<String>,
    /// For labels, all of them in a device's order. By default they are those that turn up, sorted.
    pub categories: Vec<String>,
    /// The prior's guess at the level, the probability or the rate.
    pub about: Option<f64>,
    /// How many readings the guess is worth: events for a rate, sightings of each for categories.
    pub worth: Option<Literal>,
}

impl Options {
    /// The model to run: `started`, if there is a snapshot of one, and else the one asked for.
    pub(crate) fn family(&self, started: Option<(&SnapshotFile, Model)>) -> Result<Model> {
        let model = match (started, self.model.unwrap_or(Kind::Normal)) {
            (Some((_, model)), _) => model,
            (_, Kind::Normal) if self.noise_sd.is_some() => Model::NORMAL_MEAN,
            (_, Kind::Normal) => Model::NORMAL,
            (_, Kind::Bernoulli) => Model::BERNOULLI,
            (_, Kind::Poisson) => Model::POISSON,
            (_, Kind::Exponential) => Model::EXPONENTIAL,
            (_, Kind::Categorical) => Model::CATEGORICAL,
        };
        let name = started.map_or("the snapshot", |(file, _)| file.name());
        let Some(kind) = Kind::of(model) else {
            bail!("{name} holds {model}, which this command cannot carry on from");
        };
        if let Some(asked) = self.model.filter(|&asked| asked != kind) {
            bail!("{name} holds {model}, which is not --model {}", asked.name());
        }
        for (is_given, flag, owner) in [
            (self.noise_sd.is_some(), "--noise-sd", Kind::Normal),
            (self.trials.is_some(), "--trials", Kind::Bernoulli),
            (self.exposure.is_some(), "--exposure", Kind::Poisson),
            (self.censored.is_some(), "--censored", Kind::Exponential),
            (!self.categories.is_empty(), "--categories", Kind::Categorical),
        ] {
            ensure!(!is_given || kind == owner, "{flag} goes with --model {}", owner.name());
        }
        ensure!(
            self.about.is_none() || kind != Kind::Categorical,
            "categories have no --about: give --worth, or a --prior"
        );
        Ok(model)
    }

    /// The columns that are asked for, or else those of an earlier run.
    pub(crate) fn columns(&self, earlier: Option<&Columns>) -> Result<Columns> {
        let reading = self.column.clone().or_else(|| Some(earlier?.reading.clone()));
        let reading = reading.context("a device's snapshot names no column: give --column")?;
        let second = [&self.trials, &self.exposure, &self.censored].into_iter().flatten().next();
        let second = second.cloned().or_else(|| earlier?.second.clone());
        Ok(Columns { name: reading.clone(), reading, second })
    }

    /// Whether the prior takes its scales from the first rows: if it `must_be_proper`, or has a worth
    /// but no guess.
    pub(super) fn needs_first_rows(&self, must_be_proper: bool) -> bool {
        must_be_proper || (self.about.is_none() && self.worth.is_some())
    }

    /// What the options say of the prior.
    pub(crate) fn guess<T: Real>(&self) -> Guess<T> {
        let [worth, noise_sd] = [self.worth, self.noise_sd].map(|flag| flag.map(Literal::get));
        Guess { about: self.about.map(T::of), worth, noise_sd }
    }
}

/// The columns that a model reads, as the user chose them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Columns {
    reading: String,
    /// The trials, the exposure, or whether the reading is censored.
    second: Option<String>,
    /// The header's name for the readings.
    pub(crate) name: String,
}

impl Columns {
    pub(crate) fn chosen(&self, model: Model) -> Vec<Column> {
        let first = match model {
            Model::CATEGORICAL => Column::Text,
            Model::BERNOULLI => Column::Flag,
            _ => Column::Number,
        };
        [first(self.reading.clone())]
            .into_iter()
            .chain(self.second.clone().map(Column::Number))
            .collect()
    }

    pub(crate) fn named_after(self, table: &Table) -> Self {
        Self { name: table.names[0].clone(), ..self }
    }
}
