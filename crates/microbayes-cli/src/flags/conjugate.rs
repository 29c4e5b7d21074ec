//! The flags that choose a conjugate model, its columns and its prior.

use microbayes_host::Literal;
use microbayes_host::conjugate::{Kind, Options};

use super::parse::{self, named};

const MODEL: &str = "The model";

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct ModelArgs {
    /// The column of readings, by name or by number from 1
    #[arg(long, value_name = "COL", required_unless_present_any = ["resume", "prior"])]
    #[arg(help_heading = MODEL)]
    column: Option<String>,
    /// What the readings are [default: normal, or as in the snapshot]
    #[arg(long, help_heading = MODEL, value_parser = parse::choice([
        (named("normal", "Measurements of a level"), Kind::Normal),
        (named("bernoulli", "0 and 1, or false and true; or successes, with --trials"), Kind::Bernoulli),
        (named("poisson", "Counts of events"), Kind::Poisson),
        (named("exponential", "Lifetimes, or times between events"), Kind::Exponential),
        (named("categorical", "Labels"), Kind::Categorical),
    ]))]
    model: Option<Kind>,
    /// normal: take the noise's sd as known, rather than learn it
    #[arg(long, value_name = "S", value_parser = parse::positive, help_heading = MODEL)]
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
    #[arg(long, value_name = "N", value_parser = parse::positive, help_heading = MODEL)]
    #[arg(conflicts_with_all = ["resume", "prior"])]
    worth: Option<Literal>,
}

impl ModelArgs {
    pub(crate) fn options(&self) -> Options {
        let Self { column, model, noise_sd, trials, exposure, censored, about, worth } =
            self.clone();
        let categories = Vec::new();
        Options { column, model, noise_sd, trials, exposure, censored, categories, about, worth }
    }
}
