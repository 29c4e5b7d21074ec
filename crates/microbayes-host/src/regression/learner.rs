//! The regression as a [`Learner`].

use anyhow::{Context, Result, anyhow, ensure};
use microbayes::distribution::StudentT;
use microbayes::regression::{DynamicConfig, Gate, HasPosterior, Noise, PosteriorView};
use microbayes::snapshot::Model;
use microbayes::{Error, Forgetting, Real};
use microbayes_math::packed::{MAX_SIZE, triangle_len};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::features::Features;
use super::settings::{Settings, c_constants, converted, noise_in, rust_constants};
use super::tune::Optimum;
use crate::export::c_constants::unstarted;
use crate::export::rust::{POSTERIOR, array, item};
use crate::form::{Form, either};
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
    /// The limit of a gate in front of the exact form, and a snapshot of that gate.
    pub(super) gate: Option<Literal>,
    #[serde(default)]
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

type Regression<T> = Form<DynamicConfig<T>>;

/// The regression in a snapshot whose float is `T`.
pub(super) fn load<T: Real>(file: &SnapshotFile) -> Result<Regression<T>> {
    file.expect(Model::REGRESSION)?;
    Form::open(file)
}

pub(super) fn ask<T: Real, V>(
    model: &Regression<T>,
    question: impl FnOnce(&PosteriorView<'_, T>) -> microbayes::Result<V>,
) -> microbayes::Result<V> {
    either!(model, model => model.ask_posterior(question))
}

/// The model's settings, with its posterior for the prior. A robust one's is as wide as it says.
pub(super) fn posterior_as_prior<T: Real>(model: &Regression<T>) -> microbayes::Result<Settings> {
    let config = model.config().view();
    let size = config.features();
    let mut parts = [size, size, triangle_len(size)].map(|length| vec![T::ZERO; length]);
    let [mean, sd, coupling] = &mut parts;
    let noise = noise_in(ask(model, |posterior| posterior.next_prior(mean, sd, coupling))?);
    let [mean, sd, coupling] = parts.map(|part| converted(&part));
    Ok(Settings { mean, sd, coupling, noise, ..Settings::of(config) })
}

pub(super) struct Regressor<T: Real> {
    pub(super) model: Regression<T>,
    pub(super) gate: Option<Gate<T>>,
    pub(super) notes: Notes,
}

impl<T: Real> Regressor<T> {
    pub(super) fn boxed(model: Regression<T>, notes: Notes) -> Result<Box<dyn Learner>> {
        let mut gate = notes.gate.map(|sds| Gate::new(sds.get()));
        if let Some((gate, saved)) = gate.as_mut().zip(notes.gate_state.as_ref()) {
            // What a gate has learned holds under any limit.
            let sds = gate.sds;
            *gate = microbayes::snapshot::FromSnapshot::from_snapshot(saved)?;
            gate.sds = sds;
        }
        Ok(Box::new(Self { model, gate, notes }))
    }

    fn size(&self) -> usize {
        self.model.config().view().features()
    }

    fn predictive(&self, features: &[T]) -> Option<StudentT<T>> {
        either!(&self.model, model => model.predict(features)).ok()
    }

    fn estimates_of(&self, model: &Regression<T>) -> Vec<Estimate> {
        let (mut mean, mut sd) = (vec![T::ZERO; self.size()], vec![T::ZERO; self.size()]);
        let has_mean = ask(model, |posterior| posterior.mean(&mut mean)).is_ok();
        let has_sd = ask(model, |posterior| posterior.sd(&mut sd)).is_ok();
        let estimate = |(index, name): (usize, String)| {
            let marginal = ask(model, |posterior| posterior.coefficient(index));
            Estimate {
                name,
                mean: has_mean.then(|| mean[index].to_f64()),
                sd: has_sd.then(|| sd[index].to_f64()),
                ..marginal.map(|marginal| Estimate::of(&marginal)).unwrap_or_default()
            }
        };
        self.input_names().into_iter().enumerate().map(estimate).collect()
    }

    /// The constants of a struct if they can state the prior, and otherwise a snapshot.
    fn prior_c(&self) -> Option<String> {
        let (config, is_robust) = (self.model.config().view(), self.model.is_robust());
        let sds = match &self.model {
            Form::Robust(robust) => robust.config().sds.map(|sds| sds.to_f64() as f32),
            Form::Exact(_) => None,
        };
        c_constants(config).filter(|_| sds.is_none()).or_else(|| {
            let single = Settings::of(config).estimator::<f32>().ok()?;
            let snapshot = Form::new(single.config(), !is_robust, sds).ok()?.snapshot().ok()?;
            let form = if is_robust { "_robust" } else { "" };
            Some(unstarted(&format!("regression{}{form}", self.size()), &snapshot))
        })
    }

    #[inline]
    pub(super) fn features<'a>(&self, row: &Row, room: &'a mut [T; MAX_SIZE]) -> Result<&'a [T]> {
        let features = self.notes.features.as_ref().context("the snapshot names no columns")?;
        let room = &mut room[..features.len()];
        features.fill(row, room)?;
        Ok(room)
    }

    /// Why the coefficients are not known, with a feature's name for its number.
    fn why_unknown(&self) -> Option<String> {
        let (names, rows, model) = (self.input_names(), self.count(), self.model.settled());
        let mut mean = vec![T::ZERO; names.len()];
        let cause = ask(&model, |posterior| posterior.mean(&mut mean)).err()?;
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
        self.estimates_of(&self.model)
    }

    fn describe(&self) -> Description {
        let (model, notes) = (self.model.settled(), &self.notes);
        let (config, general) = (model.config().view(), model.describe());
        let drift = Drift::under(config.forgetting);
        // The optimum is that of the whole log. A model that forgets or refuses holds only part.
        let is_whole = drift == Drift::Ignored && general.refused.is_none_or(|rows| rows == 0);
        let tuned = notes.tuned.filter(|_| is_whole);
        let noise_sd = match config.noise {
            Noise::Known { sd } => Some(sd),
            #[expect(
                clippy::redundant_closure_for_method_calls,
                reason = "as a path, it takes only one lifetime"
            )]
            _ => ask(&model, |posterior| posterior.noise_sd()).ok(),
        };
        let noise_sd = tuned.map(|tuned| tuned.noise_sd).or(noise_sd.map(T::to_f64));
        let ln_evidence = tuned.map(|tuned| tuned.ln_evidence).or(general.ln_evidence);
        let has_prior = config.sd.iter().any(|sd| sd.is_finite());
        let column = notes.features.as_ref().map(|features| features.reading_name().to_owned());
        let estimates = self.estimates_of(&model);
        let mut fields = json!({
            "y": column,
            "coefficients": estimates,
            "noise_sd": noise_sd,
            "ln_evidence": ln_evidence,
        });
        let mut remarks = general.remarks.clone();
        if let Some(Optimum { degree, .. }) = notes.tuned {
            fields["degree"] = degree.into();
            remarks.push(format!("Tuned on this log, to degree {degree}"));
        }
        Description {
            subject: Model::REGRESSION.to_string(),
            column,
            noun: "coefficient",
            estimates,
            why_unknown: self.why_unknown(),
            noise_sd,
            ln_evidence,
            remarks,
            prior_rust: has_prior.then(|| rust_constants(config)),
            prior_c: has_prior.then(|| self.prior_c()).flatten(),
            assumptions: Assumptions {
                is_linear: true,
                drift,
                noise: match config.noise {
                    Noise::Known { .. } => crate::Noise::Known,
                    _ => crate::Noise::Learned,
                },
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
        let gate_state = self.gate.as_ref().map(snapshot_file::bytes_of).transpose()?;
        Ok(serde_json::to_value(Notes { gate_state, ..self.notes.clone() })?)
    }

    fn merge(&mut self, other: &SnapshotFile, messages: &mut Vec<Message>) -> Result<()> {
        let (ours, theirs) = (self.notes.features.take(), Notes::of(other)?.features);
        if let Some((ours, theirs)) = ours.as_ref().zip(theirs.as_ref()) {
            ours.check_continues(theirs, other.name(), messages)?;
        }
        (self.notes, self.gate) = (Notes { features: ours.or(theirs), ..Notes::default() }, None);
        self.model.merge(&load::<T>(other)?, messages).map_err(|cause| match cause {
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
        let (float, size) = (Precision::of::<T>(), self.size());
        let kind = |name: &str| format!("microbayes::regression::{name}<{float}, {size}>");
        let mut alias =
            item("What the snapshot holds.", &format!("type Estimator = {}", kind("Regression")));
        if self.model.is_robust() {
            let robust = format!("type RobustEstimator = {}", kind("RobustRegression"));
            alias = format!(
                "{alias}\n{}",
                item("Its robust form, which the snapshot holds too.", &robust)
            );
        }
        let next = posterior_as_prior(&self.model.settled()).map_err(anyhow::Error::from);
        let next = match next.and_then(|settings| settings.estimator::<T>()) {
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
        let against = |expected: StudentT<T>| Innovation::of_student(&expected, reading);
        let mut step = Step { reading: reading.to_f64(), ..Step::default() };
        // A gate returns no innovation for a row that it refuses.
        if self.gate.is_some() {
            step.innovation = self.predictive(features).map(against);
        }
        let outcome = match (&mut self.model, &mut self.gate) {
            (Form::Robust(model), _) => {
                let (surprise, outcome) = model.observe_scored(features, reading);
                step.innovation =
                    surprise.map(|it| Innovation::student(it.error, it.scale, it.dof));
                outcome.map(|()| None)
            }
            (Form::Exact(model), Some(gate)) => model.observe_gated(features, reading, gate),
            (Form::Exact(model), None) => model.observe(features, reading),
        };
        match outcome {
            Ok(None) => Ok(step),
            Ok(Some(surprise)) => Ok(Step {
                innovation: Some(Innovation::student(surprise.error, surprise.scale, surprise.dof)),
                returned: Some([surprise.error, surprise.scale].map(T::to_bits)),
                ..step
            }),
            Err(Error::Outlier) => Ok(Step { is_refused: true, ..step }),
            Err(cause) => Err(cause.into()),
        }
    }

    fn forecast(&self, row: &Row) -> Option<Forecast> {
        let mut room = [T::ZERO; MAX_SIZE];
        let features = self.features(row, &mut room).ok()?;
        Forecast::of_student(&self.predictive(features)?)
    }

    fn settle(&mut self) {
        self.model = self.model.settled().into_owned();
    }

    fn has_gate(&self) -> bool {
        self.gate.is_some() || self.model.is_robust()
    }

    fn finish(&mut self, _: &mut Vec<Message>) -> Result<()> {
        self.why_unknown().map_or(Ok(()), |reason| Err(anyhow!(reason)))
    }

    fn firmware(&self) -> Firmware {
        let (config, float, size) = (self.model.config().view(), Precision::of::<T>(), self.size());
        let forgets = config.forgetting != Forgetting::None;
        let forgetting = if forgets { "FORGETTING" } else { "Forgetting::None" };
        let estimator = self.model.firmware_source(
            &format!("Config<{float}, {size}>"),
            &format!("Config {{ prior: PRIOR, forgetting: {forgetting} }}"),
        );
        let mut state = self.model.state_words();
        state.extend(self.gate.iter().flat_map(snapshot_file::state_words));
        let (kind, new, call) = match self.gate {
            Some(Gate { sds, .. }) => (
                format!("Gated<Model, {float}>"),
                format!("Gated(MODEL, Gate::new({sds:?}))"),
                "it.0.observe_gated(x, *y, &mut it.1)",
            ),
            None => ("Model".to_owned(), "MODEL".to_owned(), "it.observe(x, *y)"),
        };
        let source = format!(
            "use microbayes::regression::*;
            {constants}
            {estimator}
            pub type Estimator = {kind};
            pub type Input = ([{float}; {size}], {float});
            pub fn new() -> Estimator {{ {new} }}
            pub fn saved(it: &mut Estimator) -> &mut impl Snapshot {{ it }}
            pub fn input([reading, features @ ..]: [u64; {size} + 1]) -> Input {{
                (features.map(Real::from_bits), Real::from_bits(reading))
            }}
            pub fn observe(it: &mut Estimator, (x, y): &Input) -> Result<impl Returned + use<>> {{
                {call}
            }}",
            constants = rust_constants(config),
        );
        Firmware { source, state }
    }

    fn firmware_input(&self, row: &Row) -> Result<Vec<u64>> {
        let mut room = [T::ZERO; MAX_SIZE];
        let values = [&[row.number(0)], self.features(row, &mut room)?].concat();
        Ok(values.into_iter().map(T::to_bits).collect())
    }
}
