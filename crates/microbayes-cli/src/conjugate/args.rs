//! The flags that choose a model, its columns and its prior.

use anyhow::{Context, Result, bail, ensure};
use microbayes::Real;
use microbayes::snapshot::Model;
use microbayes_io::{Column, Log};
use serde::{Deserialize, Serialize};

use super::Guess;
use crate::flags::Literal;
use crate::saved::Saved;

const MODEL: &str = "The model";

/// What the readings are.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Measurements of a level
    Normal,
    /// Outcomes, as 0 and 1 or false and true; or counts of successes, with --trials
    Bernoulli,
    /// Counts of events
    Poisson,
    /// Lifetimes, or times between events
    Exponential,
    /// Labels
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

    /// Its name after `--model`.
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct ModelArgs {
    /// The column of readings, by name or by number from 1
    #[arg(long, value_name = "COL", required_unless_present_any = ["resume", "prior"])]
    #[arg(help_heading = MODEL)]
    column: Option<String>,
    /// What the readings are [default: normal, or as in the snapshot]
    #[arg(long, help_heading = MODEL)]
    model: Option<Kind>,
    /// normal: take the noise's sd as known, rather than learn it
    #[arg(long, value_name = "S", value_parser = Literal::positive, help_heading = MODEL)]
    noise_sd: Option<Literal>,
    /// bernoulli: the column with each row's number of trials
    #[arg(long, value_name = "COL", help_heading = MODEL)]
    trials: Option<String>,
    /// poisson: the column with the time, or other exposure, that each count was over
    #[arg(long, value_name = "COL", help_heading = MODEL)]
    exposure: Option<String>,
    /// exponential: the column that is 1 where the unit had not failed yet, and otherwise 0
    #[arg(long, value_name = "COL", help_heading = MODEL)]
    censored: Option<String>,
    /// The prior's guess at the level, the probability or the rate
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true, help_heading = MODEL)]
    #[arg(conflicts_with_all = ["resume", "prior"])]
    about: Option<f64>,
    /// How many readings the guess is worth: events for a rate, sightings of each for categories
    #[arg(long, value_name = "N", value_parser = Literal::positive, help_heading = MODEL)]
    #[arg(conflicts_with_all = ["resume", "prior"])]
    worth: Option<Literal>,
}

impl ModelArgs {
    /// The model to run: `started`, if there is a snapshot of one, and else that of the flags.
    pub(crate) fn model(&self, started: Option<(&Saved, Model)>) -> Result<Model> {
        let model = match (started, self.model.unwrap_or(Kind::Normal)) {
            (Some((_, model)), _) => model,
            (_, Kind::Normal) if self.noise_sd.is_some() => Model::NORMAL_MEAN,
            (_, Kind::Normal) => Model::NORMAL,
            (_, Kind::Bernoulli) => Model::BERNOULLI,
            (_, Kind::Poisson) => Model::POISSON,
            (_, Kind::Exponential) => Model::EXPONENTIAL,
            (_, Kind::Categorical) => Model::CATEGORICAL,
        };
        let name = started.map_or("the snapshot", |(saved, _)| saved.name());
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
        ] {
            ensure!(!is_given || kind == owner, "{flag} goes with --model {}", owner.name());
        }
        ensure!(
            self.about.is_none() || kind != Kind::Categorical,
            "categories have no --about: give --worth, or a --prior"
        );
        Ok(model)
    }

    /// The columns of the flags, or where they give none, those of an earlier run.
    pub(crate) fn columns(&self, earlier: Option<&Columns>) -> Result<Columns> {
        let reading = self.column.clone().or_else(|| Some(earlier?.reading.clone()));
        let reading = reading.context("a device's snapshot names no column: give --column")?;
        let second = [&self.trials, &self.exposure, &self.censored].into_iter().flatten().next();
        let second = second.cloned().or_else(|| earlier?.second.clone());
        Ok(Columns { name: reading.clone(), reading, second })
    }

    /// What the flags say of the prior.
    pub(crate) fn guess<T: Real>(&self) -> Guess<T> {
        let [worth, noise_sd] = [self.worth, self.noise_sd].map(|flag| flag.map(Literal::get));
        Guess { about: self.about.map(T::of), worth, noise_sd }
    }
}

/// Refuses a flag that asks for something else than a snapshot has.
pub(crate) fn agree<V: PartialEq>(
    flag: &str,
    asked: Option<V>,
    has: &V,
    saved: &Saved,
) -> Result<()> {
    let name = saved.name();
    ensure!(
        asked.is_none_or(|asked| asked == *has),
        "{name} was not made with this {flag}: leave it out"
    );
    Ok(())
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
            Model::CATEGORICAL => Column::text(&self.reading),
            Model::BERNOULLI => Column::flag(&self.reading),
            _ => Column::number(&self.reading),
        };
        [first].into_iter().chain(self.second.as_deref().map(Column::number)).collect()
    }

    pub(crate) fn named_after(self, log: &Log) -> Self {
        Self { name: log.name(0), ..self }
    }
}
