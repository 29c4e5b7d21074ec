//! A conjugate model as a [`Learner`].

use anyhow::{Result, anyhow, ensure};
use microbayes::conjugate::Model;
use microbayes::snapshot::Model as Id;
use microbayes::{Error, Forgetting, Real};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::labels::Labels;
use super::{
    Columns, Kind, MAX_CATEGORIES, Parameters, Readings, estimates, firmware_source, rust_prior,
};
use crate::export::rust::{POSTERIOR, item, lines, literal};
use crate::input::Row;
use crate::{
    Assumptions, Description, Drift, Estimate, Estimator, Firmware, Forecast, Learner, Message,
    Precision, SnapshotFile, Step, snapshot_file,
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

/// The model in a snapshot whose family is `F`.
pub(crate) fn load<F: Parameters>(file: &SnapshotFile) -> Result<Model<F>> {
    file.check(Model::open(file.bytes()))
}

pub(super) struct ConjugateModel<F: Parameters> {
    pub(super) model: Model<F>,
    pub(super) notes: Notes,
}

impl<F: Parameters> ConjugateModel<F> {
    fn why_unknown(&self) -> Option<String> {
        let marginals = self.model.posterior().and_then(|it| self.model.prior().marginals(&it));
        let cause = marginals.err()?;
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
        estimates(self.model.prior(), &self.model, &self.notes.labels.names)
    }

    fn describe(&self) -> Description {
        let (model, prior) = (&self.model, self.model.prior());
        let column = self.notes.columns.as_ref().map(|columns| columns.name.clone());
        let learned_sd = || model.next_prior().ok()?.guessed_noise_sd();
        let noise_sd = prior.known_noise_sd().or_else(learned_sd).map(Real::to_f64);
        let (estimates, ln_evidence) =
            (self.estimates(), model.ln_evidence().ok().map(Real::to_f64));
        let mut fields = json!({
            "model": Kind::of(F::MODEL).map_or("multivariate", Kind::name),
            "column": column,
            "parameters": estimates,
            "ln_evidence": ln_evidence,
        });
        if let Some(sd) = noise_sd {
            fields["noise_sd"] = sd.into();
        }
        Description {
            subject: F::MODEL.to_string(),
            column,
            rows: model.count(),
            precision: Precision::of::<F::Real>(),
            has_labels: F::MODEL == Id::CATEGORICAL,
            noun: if F::MODEL == Id::CATEGORICAL { "category" } else { "parameter" },
            estimates,
            why_unknown: self.why_unknown(),
            noise_sd,
            ln_evidence,
            prior_rust: prior.is_proper().then(|| rust_prior(prior, model.forgetting())),
            assumptions: Assumptions {
                drift: Drift::under(model.forgetting()),
                noise: prior.noise(),
                ..Assumptions::default()
            },
            fields,
            ..Description::default()
        }
    }

    fn snapshot(&self) -> Result<Vec<u8>> {
        snapshot_file::bytes_of(&self.model)
    }

    fn notes(&self) -> Result<serde_json::Value> {
        Ok(serde_json::to_value(&self.notes)?)
    }

    fn merge(&mut self, other: &SnapshotFile, messages: &mut Vec<Message>) -> Result<()> {
        let (mut theirs, Notes { columns, mut labels }) = (load::<F>(other)?, Notes::of(other)?);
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
        self.model.merge(&theirs).map_err(|cause| match cause {
            Error::PriorsDiffer => anyhow!("{cause}. Give them all one prior, or none"),
            _ => cause.into(),
        })
    }

    fn rust_items(&self, messages: &mut Vec<Message>) -> Vec<String> {
        let optional = |value: Option<f64>| match value {
            Some(value) => format!("Some({})", literal(F::Real::of(value))),
            None => "None".to_owned(),
        };
        let estimates = self.estimates();
        let rows = lines(&estimates, 1, 4, |each| {
            format!("({:?}, {}, {})", each.name, optional(each.mean), optional(each.sd))
        });
        let (float, count) = (format!("Option<f{}>", F::Real::BITS), estimates.len());
        let parameters = item(
            "Each parameter's name, posterior mean and sd.",
            &format!("const PARAMETERS: [(&str, {float}, {float}); {count}] = [\n{rows}]"),
        );
        match self.model.next_prior() {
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

impl<F: Readings> Learner for ConjugateModel<F> {
    fn observe(&mut self, row: &Row) -> Result<Step> {
        let category = match F::MODEL {
            Id::CATEGORICAL => self.notes.labels.category(&row.label, &mut self.model)?,
            _ => 0,
        };
        let reading = F::reading(row, category)?;
        let innovation = F::innovation(&self.model, reading);
        self.model.observe(reading)?;
        Ok(Step { reading: F::totals(reading)[0], innovation, ..Step::default() })
    }

    fn forecast(&self, row: &Row) -> Option<Forecast> {
        F::forecast(&self.model, F::reading(row, 0).ok()?)
    }

    /// A state that says nothing yet is still sound, and can be merged.
    fn finish(&mut self, _: &mut Vec<Message>) -> Result<()> {
        Ok(())
    }

    fn firmware(&self) -> Firmware {
        let forgetting = self.model.forgetting();
        let source = firmware_source::<F>(
            &rust_prior(self.model.prior(), Forgetting::None),
            &format!("Model<{}>", self.model.prior().rust().0),
            &format!("Model::deferred(PRIOR, Forgetting::{forgetting:?})"),
        );
        Firmware { source, state: snapshot_file::state_words(&self.model) }
    }

    fn firmware_input(&self, row: &Row) -> Result<Vec<u64>> {
        let category = self.notes.labels.position(&row.label).unwrap_or_default();
        Ok(F::words(F::reading(row, category)?).to_vec())
    }
}
