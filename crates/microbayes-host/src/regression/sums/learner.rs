//! The integer sums as a [`Learner`].

use anyhow::{Context, Result, anyhow, ensure};
use microbayes::{Error, Real};
use microbayes_math::packed::MAX_SIZE;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::sized::{self, AnySums, Solution, student};
use super::units::values;
use crate::export::rust::item;
use crate::input::Row;
use crate::regression::features::Features;
use crate::text::significant;
use crate::{
    Assumptions, Description, Estimate, Estimator, Firmware, Forecast, Innovation, Learner,
    Message, Noise, Precision, SnapshotFile, Step,
};

/// Rounding is worth a warning once it adds this share to the variance of the noise.
const HARMFUL_ROUNDING: f64 = 0.02;

/// What is saved beside the sums. A device's own snapshot has none.
#[derive(Serialize, Deserialize)]
struct Notes {
    design: Option<Features>,
}

pub(super) struct Summer {
    pub(super) sums: Box<dyn AnySums>,
    pub(super) features: Option<Features>,
    steps: Vec<f64>,
    /// For each column, the sum of the squares of what rounding has changed in this run.
    rounding: Vec<f64>,
}

impl Summer {
    pub(super) fn new(sums: Box<dyn AnySums>, features: Option<Features>) -> Self {
        let steps = sums.units().steps();
        Self { sums, features, rounding: vec![0.0; steps.len()], steps }
    }

    pub(super) fn open(file: &SnapshotFile) -> Result<Self> {
        let features = file.notes()?.and_then(|Notes { design }| design);
        let summer = Self::new(sized::load(file)?, features);
        let is_sound = |them: &Features| them.intercept && them.is_sound_for(summer.steps.len());
        let is_sound = summer.features.as_ref().is_none_or(is_sound);
        ensure!(is_sound, "{}: its notes do not match its estimator", file.name());
        Ok(summer)
    }

    fn values<'a, T: Real>(&self, row: &Row, room: &'a mut [T]) -> Result<&'a [T]> {
        values(self.features.as_ref().context("the snapshot names no columns")?, row, room)
    }

    fn coefficient_names(&self) -> Vec<String> {
        ["intercept".to_owned()].into_iter().chain(self.input_names()).collect()
    }

    fn solution(&self) -> Result<Solution> {
        self.sums.solution().map_err(|cause| match cause {
            Error::NotIdentified { column } => anyhow!(
                "{:?} is not identified: in whole steps it is constant, or a mix of the features \
                 before it. Give more rows, drop it, or subtract its offset",
                self.coefficient_names()[usize::from(column)]
            ),
            _ => cause.into(),
        })
    }
}

impl Estimator for Summer {
    fn count(&self) -> u64 {
        self.sums.readings()
    }

    fn estimates(&self) -> Vec<Estimate> {
        let solution = self.solution().ok();
        let estimate = |(index, name): (usize, String)| {
            let Some(Solution { means, sds, dof, .. }) = &solution else {
                return Estimate { name, ..Estimate::default() };
            };
            let (mean, sd) = (means[index], sds.as_ref().map(|sds| sds[index]));
            let marginal = sd.and_then(|sd| student(mean, sd, *dof));
            let interval = marginal.map(|it| Estimate::of(&it)).unwrap_or_default();
            Estimate { name, mean: Some(mean), sd, ..interval }
        };
        self.coefficient_names().into_iter().enumerate().map(estimate).collect()
    }

    fn describe(&self) -> Description {
        let (units, estimates, solution) = (self.sums.units(), self.estimates(), self.solution());
        let column = self.features.as_ref().map(|features| features.reading_name().to_owned());
        let noise_sd = solution.as_ref().ok().and_then(|solution| solution.noise_sd);
        let firmware = format!("const SUMS: {} =\n    {};", units.rust_type(), units.rust_value());
        Description {
            subject: "a regression".to_owned(),
            rows: self.count(),
            precision: Precision::Int,
            noun: "coefficient",
            why_unknown: solution.err().map(|cause| cause.to_string()),
            noise_sd,
            remarks: vec![format!("\nThe sums, for firmware:\n{firmware}")],
            assumptions: Assumptions {
                is_linear: true,
                noise: Noise::Learned,
                ..Default::default()
            },
            fields: json!({
                "y": column,
                "coefficients": estimates,
                "noise_sd": noise_sd,
                "ln_evidence": null,
                "sample": units.kind(),
                "steps": self.steps,
            }),
            column,
            estimates,
            ..Description::default()
        }
    }

    fn snapshot(&self) -> Result<Vec<u8>> {
        self.sums.bytes()
    }

    fn notes(&self) -> Result<serde_json::Value> {
        Ok(serde_json::to_value(Notes { design: self.features.clone() })?)
    }

    fn merge(&mut self, other: &SnapshotFile, messages: &mut Vec<Message>) -> Result<()> {
        let theirs = Self::open(other)?.features;
        if let Some((ours, theirs)) = self.features.as_ref().zip(theirs.as_ref()) {
            ours.check_continues(theirs, other.name(), messages)?;
        }
        self.features = self.features.take().or(theirs);
        self.sums.merge_saved(other)
    }

    fn input_names(&self) -> Vec<String> {
        match &self.features {
            Some(features) => features.names().split_off(1),
            None => (1..self.steps.len()).map(|index| format!("feature {index}")).collect(),
        }
    }

    fn rust_items(&self, _: &mut Vec<Message>) -> Vec<String> {
        let alias = format!("type Estimator = {}", self.sums.units().rust_type());
        vec![item("What the snapshot holds.", &alias)]
    }
}

impl Learner for Summer {
    fn observe(&mut self, row: &Row) -> Result<Step> {
        let mut room = [0.0_f32; MAX_SIZE];
        let (values, reading) = (self.values(row, &mut room)?, row.number::<f64>(0));
        let expected = self.sums.expected(values);
        self.sums.add(values)?;
        // Against the log's own digits, of which an `f32` may have lost some already.
        let mut exact = [0.0_f64; MAX_SIZE];
        let exact = self.values(row, &mut exact)?;
        for (((sum, step), &value), exact) in
            self.rounding.iter_mut().zip(&self.steps).zip(values).zip(exact)
        {
            *sum += ((f64::from(value) / step).round() * step - exact).powi(2);
        }
        let innovation = expected.map(|expected| Innovation::of_student(&expected, reading));
        Ok(Step { reading, innovation, ..Step::default() })
    }

    fn forecast(&self, row: &Row) -> Option<Forecast> {
        Forecast::of_student(&self.sums.expected(self.values(row, &mut [0.0; MAX_SIZE]).ok()?)?)
    }

    fn finish(&mut self, messages: &mut Vec<Message>) -> Result<()> {
        let Solution { means, noise_sd, .. } = self.solution()?;
        let gains = means[1..].iter().chain([&1.0]);
        let squares: f64 = gains.zip(&self.rounding).map(|(gain, sum)| gain * gain * sum).sum();
        let rounding_sd = (squares / self.count() as f64).sqrt();
        if noise_sd.is_some_and(|sd| rounding_sd > HARMFUL_ROUNDING.sqrt() * sd) {
            messages.push(Message::Warning(format!(
                "rounding to 24 bits adds noise of sd {}. Subtract any large offset, such as that \
                 of a timestamp, from the inputs and the reading",
                significant(rounding_sd, 2)
            )));
        }
        Ok(())
    }

    fn firmware(&self) -> Firmware {
        let (units, size) = (self.sums.units(), self.steps.len());
        let (kind, sums, empty) = (units.kind(), units.rust_type(), units.rust_value());
        let source = format!(
            "pub type Estimator = {sums};
            pub type Input = ([{kind}; {size} - 1], {kind});
            pub fn new() -> Estimator {{ {empty} }}
            pub fn saved(it: &mut Estimator) -> &mut impl Snapshot {{ it }}
            pub fn input(words: [u64; {size}]) -> Input {{
                let [features @ .., reading] = words.map(|word| f32::from_bits(word as u32) as {kind});
                (features, reading)
            }}
            pub fn observe(it: &mut Estimator, (x, y): &Input) -> Result<impl Returned + use<>> {{
                it.observe(x, *y)
            }}"
        );
        Firmware { source, state: self.sums.words() }
    }

    fn firmware_input(&self, row: &Row) -> Result<Vec<u64>> {
        let mut room = [0.0_f32; MAX_SIZE];
        Ok(self.values(row, &mut room)?.iter().map(|&value| Real::to_bits(value)).collect())
    }
}
