//! The regression as a [`Learner`].

use anyhow::{Context, Result, anyhow, ensure};
use microbayes::distribution::StudentT;
use microbayes::regression::{DynamicRegression, Gate, Noise};
use microbayes::snapshot::{FromSnapshot, Model};
use microbayes::{Error, Forgetting, Real};
use microbayes_math::packed::MAX_SIZE;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::features::Features;
use super::settings::rust_constants;
use super::tune::Optimum;
use crate::export::rust::{POSTERIOR, array, item};
use crate::input::Row;
use crate::text::counted;
use crate::{
    Assumptions, Description, Drift, Estimate, Estimator, Firmware, Forecast, Innovation, Learner,
    Literal, Message, Precision, SnapshotFile, Step, snapshot_file,
};

/// What is saved beside the estimator.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Notes {
    /// `None` for a device's own snapshot.
    #[serde(rename = "design")]
    pub(super) features: Option<Features>,
    pub(super) gate: Option<Literal>,
    /// The gate's own snapshot, so that a resumed run refuses what one run would.
    pub(super) gate_state: Option<Vec<u8>>,
    pub(super) tuned: Option<Optimum>,
}

impl Notes {
    pub(super) fn of(file: &SnapshotFile) -> Result<Self> {
        file.expect(Model::REGRESSION)?;
        let (notes, size): (Self, _) = (file.notes()?.unwrap_or_default(), file.layout().size);
        let is_sound = notes.features.as_ref().is_none_or(|them| them.is_sound_for(size.into()));
        ensure!(is_sound, "{}: its notes do not match its estimator", file.name());
        Ok(notes)
    }
}

/// The regression in a snapshot whose float is `T`.
pub(super) fn load<T: Real>(file: &SnapshotFile) -> Result<DynamicRegression<T>> {
    file.expect(Model::REGRESSION)?;
    file.check(DynamicRegression::open(file.bytes()))
}

pub(super) struct Regressor<T: Real> {
    model: DynamicRegression<T>,
    gate: Option<Gate<T>>,
    notes: Notes,
}

impl<T: Real> Regressor<T> {
    pub(super) fn boxed(model: DynamicRegression<T>, notes: Notes) -> Box<dyn Learner> {
        let gate = notes.gate.map(|sds| {
            let saved = notes.gate_state.as_ref().and_then(|bytes| Gate::from_snapshot(bytes).ok());
            let mut gate = saved.unwrap_or(Gate::new(T::ZERO));
            (gate.sds, gate.refused) = (sds.get(), 0);
            gate
        });
        Box::new(Self { model, gate, notes })
    }

    fn size(&self) -> usize {
        self.model.view().config().features()
    }

    #[inline]
    fn features<'a>(&self, row: &Row, room: &'a mut [T; MAX_SIZE]) -> Result<&'a [T]> {
        let features = self.notes.features.as_ref().context("the snapshot names no columns")?;
        let room = &mut room[..features.len()];
        features.fill(row, room)?;
        Ok(room)
    }

    /// Why the coefficients are not known, with a feature's name for its number.
    fn why_unknown(&self) -> Option<String> {
        let (names, rows) = (self.input_names(), self.count());
        let mut mean = vec![T::ZERO; names.len()];
        let cause = self.model.view().posterior().and_then(|known| known.mean(&mut mean)).err()?;
        Some(match cause {
            Error::NotIdentified { .. } if rows < names.len() as u64 => format!(
                "{} coefficients are not identified by {}. Give more rows, fewer features, or \
                 --prior-sd",
                names.len(),
                counted(rows, "row")
            ),
            Error::NotIdentified { column } | Error::BelowResolution { column } => {
                let name = format!("{:?}", names[usize::from(column)]);
                cause.to_string().replacen(&format!("feature {column}"), &name, 1)
            }
            _ => cause.to_string(),
        })
    }
}

impl<T: Real> Estimator for Regressor<T> {
    fn count(&self) -> u64 {
        self.model.count()
    }

    fn estimates(&self) -> Vec<Estimate> {
        let posterior = self.model.view().posterior();
        let (mut mean, mut sd) = (vec![T::ZERO; self.size()], vec![T::ZERO; self.size()]);
        let has_mean = posterior.and_then(|posterior| posterior.mean(&mut mean)).is_ok();
        let has_sd = posterior.and_then(|posterior| posterior.sd(&mut sd)).is_ok();
        let estimate = |(index, name): (usize, String)| {
            let marginal = posterior.and_then(|posterior| posterior.coefficient(index));
            Estimate {
                name,
                mean: has_mean.then(|| mean[index].to_f64()),
                sd: has_sd.then(|| sd[index].to_f64()),
                ..marginal.map(|marginal| Estimate::of(&marginal)).unwrap_or_default()
            }
        };
        self.input_names().into_iter().enumerate().map(estimate).collect()
    }

    fn describe(&self) -> Description {
        let (model, notes) = (self.model.view(), &self.notes);
        let config = model.config();
        let drift = Drift::under(config.forgetting);
        // The optimum is that of the whole log, of which a model that forgets holds only the end.
        let tuned = notes.tuned.filter(|_| drift == Drift::Ignored);
        let noise_sd = model.posterior().and_then(|posterior| posterior.noise_sd()).ok();
        let noise_sd = tuned.map(|tuned| tuned.noise_sd).or(noise_sd.map(T::to_f64));
        let ln_evidence = self.model.ln_evidence().ok().map(T::to_f64);
        let ln_evidence = tuned.map(|tuned| tuned.ln_evidence).or(ln_evidence);
        let column = notes.features.as_ref().map(|features| features.reading_name().to_owned());
        let estimates = self.estimates();
        let mut fields = json!({
            "y": column,
            "coefficients": estimates,
            "noise_sd": noise_sd,
            "ln_evidence": ln_evidence,
        });
        let mut remarks = Vec::new();
        if let Some(Optimum { degree, .. }) = notes.tuned {
            fields["degree"] = degree.into();
            remarks.push(format!("Tuned on this log, to degree {degree}"));
        }
        Description {
            subject: Model::REGRESSION.to_string(),
            column,
            rows: self.count(),
            precision: Precision::of::<T>(),
            noun: "coefficient",
            estimates,
            why_unknown: self.why_unknown(),
            noise_sd,
            ln_evidence,
            remarks,
            prior_rust: config.sd.iter().any(|sd| sd.is_finite()).then(|| rust_constants(config)),
            assumptions: Assumptions {
                is_robust: None,
                is_linear: true,
                drift,
                noise: match config.noise {
                    Noise::Known { .. } => crate::Noise::Known,
                    _ => crate::Noise::Learned,
                },
            },
            fields,
            ..Description::default()
        }
    }

    fn snapshot(&self) -> Result<Vec<u8>> {
        snapshot_file::bytes_of(&self.model)
    }

    fn notes(&self) -> Result<serde_json::Value> {
        let gate_state = self.gate.as_ref().map(snapshot_file::bytes_of).transpose()?;
        Ok(serde_json::to_value(Notes { gate_state, ..self.notes.clone() })?)
    }

    fn merge(&mut self, other: &SnapshotFile, messages: &mut Vec<Message>) -> Result<()> {
        let (ours, theirs) = (self.notes.features.take(), Notes::of(other)?.features);
        if let Some((ours, theirs)) = ours.as_ref().zip(theirs.as_ref()) {
            ours.check_continues(theirs, other.name(), messages)?;
        }
        (self.notes, self.gate) = (Notes { features: ours.or(theirs), ..Notes::default() }, None);
        self.model.merge(&load::<T>(other)?).map_err(|cause| match cause {
            Error::PriorsDiffer => anyhow!(
                "{cause}. A prior that comes from a log's first rows differs from log to log: give \
                 them all one --prior, the same --prior-sd and --noise-sd, or no prior"
            ),
            _ => cause.into(),
        })
    }

    fn input_names(&self) -> Vec<String> {
        let numbered = || (0..self.size()).map(|index| format!("feature {index}")).collect();
        self.notes.features.as_ref().map_or_else(numbered, Features::names)
    }

    fn rust_items(&self, messages: &mut Vec<Message>) -> Vec<String> {
        let (model, float, size) = (self.model.view(), Precision::of::<T>(), self.size());
        let alias = format!("type Estimator = microbayes::regression::Regression<{float}, {size}>");
        let alias = item("What the snapshot holds.", &alias);
        let next = match DynamicRegression::after(model, model.config().forgetting) {
            Ok(next) => next,
            Err(cause) => {
                messages.push(Message::Warning(format!("there is no posterior to write: {cause}")));
                return vec![alias];
            }
        };
        let posterior = next.view().config();
        let means = format!("const COEFFICIENTS: [{float}; {size}] = {}", array(posterior.mean, 0));
        let import = "use microbayes::regression::{Noise, Prior};\n".to_owned();
        let mut items = vec![import, alias, item("The coefficients' posterior means.", &means)];
        for declaration in rust_constants(posterior).split_terminator(";\n") {
            items.push(if declaration.starts_with("const PRIOR") {
                item(POSTERIOR, declaration)
            } else {
                let qualified = declaration.replace(" Forgetting", " microbayes::Forgetting");
                item("How fast old readings faded.", &qualified)
            });
        }
        items
    }
}

impl<T: Real> Learner for Regressor<T> {
    fn observe(&mut self, row: &Row) -> Result<Step> {
        let mut room = [T::ZERO; MAX_SIZE];
        let (features, reading) = (self.features(row, &mut room)?, row.number::<T>(0));
        let outcome = match &mut self.gate {
            Some(gate) => self.model.observe_gated(features, reading, gate),
            None => self.model.observe(features, reading),
        };
        let step = Step { reading: reading.to_f64(), ..Step::default() };
        match outcome {
            Ok(None) => Ok(step),
            Ok(Some(surprise)) => Ok(Step {
                innovation: Some(Innovation::student(surprise.error, surprise.scale, surprise.dof)),
                returned: Some([surprise.error, surprise.scale].map(T::to_bits)),
                ..step
            }),
            Err(Error::Outlier) => {
                let against = |t: StudentT<T>| {
                    Innovation::student(reading - t.location(), t.scale(), t.dof())
                };
                let innovation = self.model.view().predictive(features).ok().map(against);
                Ok(Step { is_refused: true, innovation, ..step })
            }
            Err(cause) => Err(cause.into()),
        }
    }

    fn forecast(&self, row: &Row) -> Option<Forecast> {
        let mut room = [T::ZERO; MAX_SIZE];
        let features = self.features(row, &mut room).ok()?;
        Forecast::of_student(&self.model.view().predictive(features).ok()?)
    }

    fn has_gate(&self) -> bool {
        self.gate.is_some()
    }

    fn finish(&mut self, _: &mut Vec<Message>) -> Result<()> {
        self.why_unknown().map_or(Ok(()), |reason| Err(anyhow!(reason)))
    }

    fn firmware(&self) -> Firmware {
        let (config, float, size) = (self.model.view().config(), Precision::of::<T>(), self.size());
        let forgets = config.forgetting != Forgetting::None;
        let forgetting = if forgets { "FORGETTING" } else { "Forgetting::None" };
        let gate = match self.gate.as_ref().and_then(|gate| snapshot_file::bytes_of(gate).ok()) {
            Some(bytes) => {
                format!("microbayes::snapshot::FromSnapshot::from_snapshot(&{bytes:?}).ok()")
            }
            None => "None".to_owned(),
        };
        let source = format!(
            "use microbayes::regression::*;
            {constants}
            static CONFIG: Config<{float}, {size}> = Config {{ prior: PRIOR, forgetting: {forgetting} }};
            pub type Estimator = (Regression<{float}, {size}, &'static Config<{float}, {size}>>, Option<Gate<{float}>>);
            pub type Input = ([{float}; {size}], {float});
            pub const WORDS: usize = {size} + 1;
            pub fn new() -> Estimator {{ (Regression::borrowing(&CONFIG), {gate}) }}
            pub fn saved(estimator: &mut Estimator) -> &mut impl Snapshot {{ &mut estimator.0 }}
            pub fn input([reading, features @ ..]: [u64; WORDS]) -> Input {{
                (features.map(Real::from_bits), Real::from_bits(reading))
            }}
            pub fn observe((model, gate): &mut Estimator, (x, y): &Input) -> Result<Option<Surprise<{float}>>> {{
                match gate {{
                    Some(gate) => model.observe_gated(x, *y, gate),
                    None => model.observe(x, *y),
                }}
            }}",
            constants = rust_constants(config),
        );
        Firmware { source, state: snapshot_file::state_words(&self.model) }
    }

    fn firmware_input(&self, row: &Row) -> Result<Vec<u64>> {
        let mut room = [T::ZERO; MAX_SIZE];
        let values = [&[row.number(0)], self.features(row, &mut room)?].concat();
        Ok(values.into_iter().map(T::to_bits).collect())
    }
}
