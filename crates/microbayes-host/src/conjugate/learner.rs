//! A conjugate model as a [`Learner`].

use anyhow::{Result, anyhow, ensure};
use microbayes::conjugate::{self, Conjugate};
use microbayes::snapshot::Model as Id;
use microbayes::{Error, Forgetting, Real};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::labels::Labels;
use super::parameters::Belief;
use super::{
    Columns, Guess, Kind, MAX_CATEGORIES, Model, Parameters, Readings, Segment, estimates,
    firmware_source, rust_prior,
};
use crate::export::c_constants;
use crate::export::rust::{POSTERIOR, item, lines, literal};
use crate::form::either;
use crate::input::Row;
use crate::text::significant;
use crate::{
    Assumptions, Description, Drift, Estimate, Estimator, Firmware, Forecast, Learner, Message,
    SnapshotFile, Step,
};

/// What is saved beside the estimator.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Notes {
    /// `None` for a device's own snapshot.
    pub(crate) columns: Option<Columns>,
    pub(super) labels: Labels,
}

impl Notes {
    pub(crate) fn of(file: &SnapshotFile) -> Result<Self> {
        let (name, layout) = (file.name(), file.layout());
        ensure!(super::MODELS.contains(&layout.model), "{name} holds {layout}");
        let mut notes: Self = file.notes()?.unwrap_or_default();
        if layout.model != Id::CATEGORICAL {
            return Ok(Self { labels: Labels::default(), ..notes });
        }
        let size = usize::from(layout.size);
        ensure!(
            size <= MAX_CATEGORIES,
            "{name} has {size} categories; the limit is {MAX_CATEGORIES}"
        );
        if notes.labels.names.is_empty() {
            notes.labels.names = (0..size).map(|category| category.to_string()).collect();
        }
        ensure!(
            notes.labels.names.len().max(2) == size,
            "{name}: its notes do not match its estimator"
        );
        Ok(notes)
    }
}

/// The exact model in a snapshot of either form, whose family is `F`.
pub(crate) fn load<F: Parameters>(file: &SnapshotFile) -> Result<conjugate::Model<F>> {
    file.check(Model::open(file)?.settled().exact())
}

pub(super) struct ConjugateModel<F: Parameters> {
    pub(super) model: Model<F>,
    pub(super) notes: Notes,
    /// The user's guess at the first parameter, if the prior of this run came from one.
    pub(super) guess: Option<F::Real>,
}

impl<F: Parameters> ConjugateModel<F> {
    fn prior(&self) -> &F {
        &self.model.config().prior
    }

    fn why_unknown(&self, model: &Model<F>) -> Option<String> {
        let cause = model.posterior().and_then(|it| self.prior().marginals(&it)).err()?;
        let flags = match (cause, Kind::of(F::MODEL)) {
            (Error::NotKnownYet { .. }, Some(Kind::Normal)) => " (--noise-sd)",
            (Error::NotKnownYet { .. }, Some(Kind::Categorical)) => " (--worth)",
            (Error::NotKnownYet { .. }, Some(_)) => " (--about and --worth)",
            _ => "",
        };
        Some(format!("{cause}{flags}"))
    }
}

impl<F: Parameters> Estimator for ConjugateModel<F> {
    fn count(&self) -> u64 {
        self.model.count()
    }

    fn estimates(&self) -> Vec<Estimate> {
        estimates(self.prior(), &self.model, &self.notes.labels.names)
    }

    fn describe(&self) -> Description {
        let (model, Conjugate { prior, forgetting }) = (self.model.settled(), self.model.config());
        let column = self.notes.columns.as_ref().map(|columns| columns.name.clone());
        let learned_sd = || model.next_prior().ok()?.guessed_noise_sd();
        let noise_sd = prior.known_noise_sd().or_else(learned_sd).map(Real::to_f64);
        let (general, estimates) =
            (model.describe(), estimates(prior, &*model, &self.notes.labels.names));
        let mut fields = json!({
            "model": Kind::of(F::MODEL).map_or("multivariate", Kind::name),
            "column": column,
            "parameters": estimates,
            "ln_evidence": general.ln_evidence,
        });
        if let Some(sd) = noise_sd {
            fields["noise_sd"] = sd.into();
        }
        Description {
            subject: F::MODEL.to_string(),
            column,
            has_labels: F::MODEL == Id::CATEGORICAL,
            noun: if F::MODEL == Id::CATEGORICAL { "category" } else { "parameter" },
            estimates,
            why_unknown: self.why_unknown(&model),
            noise_sd,
            prior_rust: prior.is_proper().then(|| rust_prior(prior, *forgetting)),
            prior_c: prior
                .c()
                .filter(|_| prior.is_proper())
                .map(|c| c + &c_constants::forgetting(*forgetting)),
            assumptions: Assumptions {
                drift: Drift::under(*forgetting),
                noise: prior.noise_source(),
                ..general.assumptions
            },
            fields,
            ..general
        }
    }

    fn snapshot(&self) -> Result<Vec<u8>> {
        self.model.snapshot()
    }

    fn notes(&self) -> Result<serde_json::Value> {
        Ok(serde_json::to_value(&self.notes)?)
    }

    fn merge(&mut self, other: &SnapshotFile, messages: &mut Vec<Message>) -> Result<()> {
        let (mut theirs, Notes { columns, mut labels }) =
            (Model::<F>::open(other)?, Notes::of(other)?);
        if let Some((ours, theirs)) = self.notes.columns.as_ref().zip(columns.as_ref())
            && !ours.name.eq_ignore_ascii_case(&theirs.name)
        {
            let (file, ours, theirs) = (other.name(), &ours.name, &theirs.name);
            let doubt = format!("{file} is of a different column: {theirs:?}, not {ours:?}");
            messages.push(Message::Warning(doubt));
        }
        self.notes.columns = self.notes.columns.take().or(columns);
        for name in &labels.names {
            self.notes.labels.category(name, &mut self.model)?;
        }
        labels.arrange(self.notes.labels.names.clone(), &mut theirs)?;
        self.model.merge(&theirs, messages).map_err(|cause| match cause {
            Error::PriorsDiffer => anyhow!("{cause}. Give them all one prior, or none"),
            _ => cause.into(),
        })
    }

    fn rust_items(&self, messages: &mut Vec<Message>) -> Vec<String> {
        let optional = |value: Option<f64>| match value {
            Some(value) => format!("Some({})", literal(F::Real::of(value))),
            None => "None".to_owned(),
        };
        let estimates = self.describe().estimates;
        let rows = lines(&estimates, 1, 4, |each| {
            format!("({:?}, {}, {})", each.name, optional(each.mean), optional(each.sd))
        });
        let (float, count) = (format!("Option<f{}>", F::Real::BITS), estimates.len());
        let parameters = item(
            "Each parameter's name, posterior mean and sd.",
            &format!("const PARAMETERS: [(&str, {float}, {float}); {count}] = [\n{rows}]"),
        );
        match self.model.settled().next_prior() {
            Ok(prior) => vec![
                "#[allow(clippy::wildcard_imports)]\nuse microbayes::conjugate::*;\n".to_owned(),
                parameters,
                item(POSTERIOR, rust_prior(&prior, Forgetting::None).trim_end_matches([';', '\n'])),
            ],
            Err(cause) => {
                messages.push(Message::Warning(format!("there is no posterior to write: {cause}")));
                vec![parameters]
            }
        }
    }
}

impl<F: Readings> ConjugateModel<F> {
    /// Says so if the readings have moved the estimate further from the user's guess than the prior
    /// thought possible.
    fn prior_conflict(&self) -> Option<String> {
        const CONFLICT_SDS: f64 = 4.0;
        const MIN_ROWS: u64 = 5;
        let guess = self.guess.filter(|_| self.count() >= MIN_ROWS)?;
        let (prior, exact) = (self.prior(), self.model.settled().exact().ok()?);
        let first = |prior: &F, sums| estimates(prior, &Segment(prior, sums), &[]).swap_remove(0);
        let (found, prior_sd, harm) = if let Some(worth) = prior.readings_worth() {
            // The prior's sd is in units of the noise, which a wrong guess swells. So the noise is
            // taken from the readings alone.
            let flat = F::prior(&Guess { about: None, worth: None, noise_sd: None }, None).ok()?;
            let noise_sd = flat.next_prior(exact.state()).ok()?.guessed_noise_sd()?;
            let harm = "That makes the noise look larger than it is";
            (first(&flat, *exact.state()).mean?, (noise_sd / worth.sqrt()).to_f64(), harm)
        } else {
            let harm = "The estimate lies between the two";
            (first(prior, *exact.state()).mean?, first(prior, F::EMPTY).sd?, harm)
        };
        let shift = first(prior, *exact.state()).mean? - guess.to_f64();
        (shift.abs() > CONFLICT_SDS * prior_sd).then(|| {
            format!(
                "the readings contradict the guess of {guess:?} in --about: they point to {}. {harm}. \
                 Correct the guess, or leave it out",
                significant(found, 4)
            )
        })
    }
}

impl<F: Readings> Learner for ConjugateModel<F> {
    fn observe(&mut self, row: &Row) -> Result<Step> {
        let category = match F::MODEL {
            Id::CATEGORICAL => self.notes.labels.category(&row.label, &mut self.model)?,
            _ => 0,
        };
        let reading = F::reading(row, category)?;
        let innovation = F::innovation(&self.model, reading);
        let is_refused = match either!(&mut self.model, model => model.observe(reading)) {
            Err(Error::Outlier) => true,
            outcome => outcome.map(|()| false)?,
        };
        Ok(Step { reading: F::totals(reading)[0], is_refused, innovation, ..Step::default() })
    }

    fn forecast(&self, row: &Row) -> Option<Forecast> {
        F::forecast(&self.model, F::reading(row, 0).ok()?)
    }

    fn settle(&mut self) {
        self.model = self.model.settled().into_owned();
    }

    fn has_gate(&self) -> bool {
        self.model.is_robust() && F::KIND != microbayes::robust::Kind::Outcome
    }

    /// A state that says nothing yet is still sound, and can be merged.
    fn finish(&mut self, messages: &mut Vec<Message>) -> Result<()> {
        messages.extend(self.prior_conflict().map(Message::Warning));
        Ok(())
    }

    fn firmware(&self) -> Firmware {
        let Conjugate { prior, forgetting } = self.model.config();
        let estimator = self.model.firmware_source(
            &format!("Conjugate<{}>", prior.rust().0),
            &format!("Conjugate {{ prior: PRIOR, forgetting: Forgetting::{forgetting:?} }}"),
        );
        let constants = rust_prior(prior, Forgetting::None) + &estimator;
        let source = firmware_source::<F>(&constants, "Model", "MODEL");
        Firmware { source, state: self.model.state_words() }
    }

    fn firmware_input(&self, row: &Row) -> Result<Vec<u64>> {
        let category = self.notes.labels.position(&row.label).unwrap_or_default();
        Ok(F::words(F::reading(row, category)?).to_vec())
    }
}
