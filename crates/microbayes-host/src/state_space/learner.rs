//! The Kalman filter as a [`Learner`].

use anyhow::{Context, Result, anyhow};
use microbayes::state_space::{AnyPart, Part};
use microbayes::{Error, Real};
use microbayes_math::packed::MAX_SIZE;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::design::{self, Design};
use super::filter::{self, Filter};
use super::smoothing::Kept;
use super::{Smoothed, constants};
use crate::export::rust::item;
use crate::form::either;
use crate::input::Row;
use crate::notes::History;
use crate::text::{counted, printable, significant};
use crate::{
    Assumptions, Description, Drift, Estimate, Estimator, Firmware, Forecast, Innovation, Learner,
    Message, Noise, Precision, SnapshotFile, Step,
};

/// What is saved beside the filter.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    /// `None` for a device's own snapshot.
    #[serde(rename = "tracked")]
    pub(super) design: Option<Design>,
    pub(super) is_noise_known: bool,
    /// The time to which the filter has been advanced.
    pub(super) last_time: Option<f64>,
}

impl Notes {
    pub(super) fn of(file: &SnapshotFile) -> Result<Self> {
        file.expect(super::KALMAN)?;
        Ok(file.notes()?.unwrap_or_default())
    }
}

pub(super) struct Tracker<T: Real> {
    pub(super) filter: Filter<T>,
    pub(super) notes: Notes,
    /// The data rows of the logs that came before this one.
    earlier_rows: u64,
    /// The time that passed before the latest row.
    elapsed: T,
    kept: Option<Kept>,
}

/// Why the states are not known, if they are not.
pub(super) fn why_unknown<T: Real>(filter: &Filter<T>, design: Option<&Design>) -> Option<String> {
    let names = design::names(design, filter.config().parts.as_slice());
    // The last state that is flat is the one that adds nothing to those before it.
    let is_flat = |&state: &usize| {
        filter.ask_exact(|_, belief| belief.require_known(names.len(), state..state + 1)).is_err()
    };
    let name = &names[(0..names.len()).rfind(is_flat)?];
    let rows = filter.count();
    Some(if rows < names.len() as u64 {
        format!(
            "{} states are not identified by {}. Give more rows",
            names.len(),
            counted(rows, "row")
        )
    } else if design.is_some_and(|design| design.regression().is_some()) {
        format!(
            "{name:?} is not identified: it is zero, or a mix of the features before it. Drop it"
        )
    } else {
        format!(
            "{name:?} is not identified: the rows' times do not tell it from the other states. A cycle needs \
             more than two rows in each period, and a rate needs time to pass"
        )
    })
}

impl<T: Real> Tracker<T> {
    pub(super) fn new(filter: Filter<T>, notes: Notes, keeps_rows: bool) -> Self {
        Self {
            filter,
            notes,
            earlier_rows: 0,
            elapsed: T::ZERO,
            kept: keeps_rows.then(Kept::default),
        }
    }

    pub(super) fn resumed(file: &SnapshotFile, filter: Filter<T>, notes: Notes) -> Result<Self> {
        let (history, tracker): (History, _) =
            (file.notes()?.unwrap_or_default(), Self::new(filter, notes, false));
        Ok(Self { earlier_rows: tracker.count().saturating_add(history.unlearned()), ..tracker })
    }

    fn parts(&self) -> &[AnyPart<T>] {
        self.filter.config().parts.as_slice()
    }

    fn design(&self) -> Result<&Design> {
        self.notes.design.as_ref().context("the snapshot names no columns")
    }

    /// A row's time, and how long after the last it comes. Only that difference is rounded to `T`.
    fn timing(&self, row: &Row) -> Result<(f64, T)> {
        let design = self.design()?;
        let time = design.time_of(row, self.earlier_rows);
        // A device's own snapshot has no time. It is taken to be from just before the first row.
        let first = if design.time.is_none() && self.count() > 0 { 1.0 } else { 0.0 };
        Ok((time, T::of(self.notes.last_time.map_or(first, |last| time - last))))
    }

    /// Lets any time pass and offers the reading, or fails and leaves the filter as it was.
    pub(super) fn offer(
        &mut self,
        elapsed: Option<T>,
        features: &[T],
        reading: T,
    ) -> microbayes::Result<Step> {
        let mut step = Step { reading: reading.to_f64(), ..Step::default() };
        let innovation = match &mut self.filter {
            Filter::Exact(filter) => {
                let mut next = **filter;
                elapsed.map(|elapsed| next.advance(elapsed)).transpose()?;
                let innovation = next.observe_at(features, reading)?;
                step.returned =
                    innovation.map(|known| [known.error, known.variance].map(T::to_bits));
                **filter = next;
                innovation
            }
            Filter::Robust(filter) => {
                let mut next = **filter;
                elapsed.map(|elapsed| next.advance(elapsed)).transpose()?;
                let innovation = next.innovation(features, reading).ok();
                match next.observe_at(features, reading) {
                    Err(Error::Outlier) => step.is_refused = true,
                    outcome => outcome?,
                }
                **filter = next;
                innovation
            }
        };
        step.innovation =
            innovation.map(|known| Innovation::student(known.error, known.sd(), T::INFINITY));
        Ok(step)
    }

    fn model_type(&self) -> String {
        format!(
            "microbayes::state_space::Model<{}, {}, Terms>",
            Precision::of::<T>(),
            self.parts().states()
        )
    }
}

impl<T: Real> Estimator for Tracker<T> {
    fn count(&self) -> u64 {
        self.filter.count()
    }

    fn estimates(&self) -> Vec<Estimate> {
        let design = self.notes.design.as_ref();
        let estimate = |(name, weights)| {
            let known = self.filter.combination(&weights).map(|state| Estimate::of(&state));
            Estimate { name, ..known.unwrap_or_default() }
        };
        design::names(design, self.parts())
            .into_iter()
            .zip(design::combinations(design, self.parts()))
            .map(estimate)
            .collect()
    }

    fn describe(&self) -> Description {
        let (model, design, estimates) =
            (self.filter.config(), self.notes.design.as_ref(), self.estimates());
        let is_regression = design.is_some_and(|design| design.regression().is_some());
        let column = design.map(|design| design.name.clone());
        let drifts =
            design::drift_names(design, self.parts()).into_iter().zip(filter::drifts(model));
        let drifts: Vec<(String, f64)> = drifts.map(|(name, sd)| (name, sd.to_f64())).collect();
        // Firmware that gives its own matrices gives its own noises too.
        let noise_sd = (!drifts.is_empty()).then(|| model.noise_sd.to_f64());
        let general = self.filter.describe();

        let (column_key, states_key) =
            if is_regression { ("y", "coefficients") } else { ("column", "states") };
        let mut fields = json!({
            column_key: column,
            states_key: estimates,
            "noise_sd": noise_sd,
            "time_constant": design.and_then(Design::time_constant),
            "drift": drifts.iter().map(|(name, sd)| json!({ "name": name, "sd": sd })).collect::<Vec<_>>(),
            "ln_likelihood": general.ln_evidence,
        });
        for (drift, part) in fields["drift"].as_array_mut().into_iter().flatten().zip(self.parts())
        {
            if let (true, AnyPart::Coefficient(coefficient)) = (is_regression, part) {
                drift["centre"] = coefficient.centre.to_f64().into();
            }
        }
        let unit = match design {
            Some(Design { time: None, .. }) => "one row",
            _ => "one unit of time",
        };
        let in_words = drifts.iter().map(|(name, sd)| {
            let is_noise = !is_regression && name.starts_with(design::CORRELATED);
            let meaning = if is_noise { ", which is that noise's whole sd" } else { "" };
            format!("\n  {}: {}{meaning}", printable(name), significant(*sd, 3))
        });
        let remark =
            format!("Drift, as the sd of the change over {unit}:{}", in_words.collect::<String>());
        Description {
            subject: if is_regression { "a regression that drifts" } else { "a Kalman filter" }
                .to_owned(),
            column,
            effective_rows: general
                .effective_rows
                .map(|_| general.rows as f64 / self.filter.widening().1),
            noun: if is_regression { "coefficient" } else { "state" },
            estimates,
            why_unknown: why_unknown(&self.filter, design),
            noise_sd,
            remarks: noise_sd.map(|_| remark).into_iter().collect(),
            prior_c: constants::for_c(model, self.filter.is_robust()),
            prior_rust: constants::declarations(model)
                .map(|[terms, model]| format!("{terms};\n{model};\n")),
            assumptions: Assumptions {
                is_robust: Some(self.filter.is_robust()),
                is_linear: is_regression,
                drift: Drift::Modelled,
                noise: if self.notes.is_noise_known { Noise::Known } else { Noise::Learned },
            },
            fields,
            ..general
        }
    }

    fn snapshot(&self) -> Result<Vec<u8>> {
        self.filter.snapshot()
    }

    fn notes(&self) -> Result<serde_json::Value> {
        Ok(serde_json::to_value(&self.notes)?)
    }

    fn input_names(&self) -> Vec<String> {
        let names = design::names(self.notes.design.as_ref(), self.parts());
        let takes_feature =
            self.parts().iter().flat_map(|part| vec![part.features() > 0; part.states()]);
        names
            .into_iter()
            .zip(takes_feature)
            .filter_map(|(name, takes)| takes.then_some(name))
            .collect()
    }

    fn rust_items(&self, _: &mut Vec<Message>) -> Vec<String> {
        let Some([terms, model]) = constants::declarations(self.filter.config()) else {
            return Vec::new();
        };
        let form = if self.filter.is_robust() { "robust::Robust" } else { "estimator::Online" };
        vec![
            "#[allow(clippy::wildcard_imports)]\nuse microbayes::state_space::*;\n".to_owned(),
            item("The parts of the model.", &terms),
            item("The model, with its noise and drifts.", &model),
            item(
                "What the snapshot holds.",
                &format!("type Estimator = microbayes::{form}<{}>", self.model_type()),
            ),
        ]
    }

    fn smoothed(&self) -> Result<Option<Smoothed>> {
        self.kept.as_ref().map(|kept| kept.smooth(&self.filter, self.design()?)).transpose()
    }
}

impl<T: Real> Learner for Tracker<T> {
    fn observe(&mut self, row: &Row) -> Result<Step> {
        let (mut room, (time, elapsed)) = ([T::ZERO; MAX_SIZE], self.timing(row)?);
        let (features, reading) = (self.design()?.features(row, &mut room)?, row.number::<T>(0));
        let step = self.offer(Some(elapsed), features, reading)?;
        (self.notes.last_time, self.elapsed) = (Some(time), elapsed);
        if let Some(kept) = &mut self.kept {
            let states = self.filter.config().parts.states();
            kept.push(states, row.index, elapsed, features, (!step.is_refused).then_some(reading))?;
        }
        Ok(step)
    }

    fn forecast(&self, row: &Row) -> Option<Forecast> {
        let (mut room, (_, elapsed)) = ([T::ZERO; MAX_SIZE], self.timing(row).ok()?);
        let features = self.design().ok()?.features(row, &mut room).ok()?;
        let predictive = either!(&self.filter, filter => {
            let mut later = **filter;
            later.advance(elapsed).and_then(|()| later.predict(features))
        });
        Estimate::of(&predictive.ok()?).as_forecast()
    }

    fn has_gate(&self) -> bool {
        self.filter.is_robust()
    }

    fn finish(&mut self, _: &mut Vec<Message>) -> Result<()> {
        why_unknown(&self.filter, self.notes.design.as_ref())
            .map_or(Ok(()), |reason| Err(anyhow!(reason)))
    }

    fn firmware(&self) -> Firmware {
        let (float, features) = (Precision::of::<T>(), self.parts().features());
        let [terms, model] = constants::declarations(self.filter.config()).unwrap_or_default();
        let source = format!(
            "mod constants {{ use microbayes::state_space::*; pub {terms}; pub {model}; }}
            use constants::Terms;
            {filter}
            pub type Estimator = Model;
            pub type Input = [{float}; WORDS];
            pub const WORDS: usize = {features} + 2;
            pub fn new() -> Estimator {{ MODEL }}
            pub fn saved(estimator: &mut Estimator) -> &mut impl Snapshot {{ estimator }}
            pub fn input(words: [u64; WORDS]) -> Input {{ words.map(Real::from_bits) }}
            pub fn observe(filter: &mut Estimator, input: &Input) -> Result<impl Returned + use<>> {{
                let [elapsed, reading, features @ ..] = input;
                filter.advance(*elapsed)?;
                filter.observe_at(features, *reading)
            }}",
            filter = self.filter.firmware_source(&self.model_type(), "constants::MODEL"),
        );
        Firmware { source, state: self.filter.state_words() }
    }

    fn firmware_input(&self, row: &Row) -> Result<Vec<u64>> {
        let mut room = [T::ZERO; MAX_SIZE];
        let values =
            [&[self.elapsed, row.number(0)], self.design()?.features(row, &mut room)?].concat();
        Ok(values.into_iter().map(T::to_bits).collect())
    }
}
