//! An estimator's prior and forgetting, in either precision, and as Rust for firmware.

use std::fmt::Write;

use anyhow::{Result, ensure};
use microbayes::regression::{ConfigView, DynamicRegression, Noise};
use microbayes::{Forgetting, Real};
use microbayes_math::packed::triangle_len;

use crate::export::c_constants as c;

/// The fields of a [`ConfigView`], owned. An `f64` holds any `f32` exactly.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Settings {
    pub(super) mean: Vec<f64>,
    pub(super) sd: Vec<f64>,
    pub(super) coupling: Vec<f64>,
    pub(super) feature_noise: Vec<f64>,
    pub(super) noise: Noise<f64>,
    pub(super) forgetting: Forgetting<f64>,
}

impl Settings {
    /// Every coefficient is 0 ± `sd`, or flat if that is infinite.
    pub(super) fn isotropic(features: usize, sd: f64, noise: Noise<f64>) -> Self {
        Self {
            mean: vec![0.0; features],
            sd: vec![sd; features],
            coupling: vec![0.0; triangle_len(features)],
            feature_noise: Vec::new(),
            noise,
            forgetting: Forgetting::None,
        }
    }

    pub(super) fn of<T: Real>(config: ConfigView<'_, T>) -> Self {
        let [mean, sd, coupling, feature_noise] =
            [config.mean, config.sd, config.coupling, config.feature_noise].map(converted);
        let (noise, forgetting) = (noise_in(config.noise), forgetting_in(config.forgetting));
        Self { mean, sd, coupling, feature_noise, noise, forgetting }
    }

    /// Sets the entry of the coupling in `row` and a later `column`.
    pub(super) fn couple(&mut self, row: usize, column: usize, value: f64) {
        let row_start = self.coupling.len() - triangle_len(self.mean.len() - row);
        self.coupling[row_start + column - row] = value;
    }

    /// A new estimator with these settings, rounded to `T`.
    pub(super) fn estimator<T: Real>(&self) -> Result<DynamicRegression<T>> {
        let [mean, sd, coupling, feature_noise] =
            [&self.mean, &self.sd, &self.coupling, &self.feature_noise]
                .map(|v| converted::<f64, T>(v));
        let turns_flat =
            self.sd.iter().zip(&sd).any(|(given, &sd)| given.is_finite() && !sd.is_finite());
        ensure!(!turns_flat, microbayes::Error::Overflow);
        let (noise, forgetting) = (noise_in(self.noise), forgetting_in(self.forgetting));
        let config = ConfigView {
            mean: &mean,
            sd: &sd,
            coupling: &coupling,
            feature_noise: &feature_noise,
            noise,
            forgetting,
        };
        Ok(DynamicRegression::new(config)?)
    }
}

pub(super) fn converted<From: Real, To: Real>(values: &[From]) -> Vec<To> {
    values.iter().map(|value| To::of(value.to_f64())).collect()
}

pub(super) fn noise_in<From: Real, To: Real>(noise: Noise<From>) -> Noise<To> {
    match noise {
        Noise::Known { sd } => Noise::known(To::of(sd.to_f64())),
        Noise::Learned { sd, readings } => {
            Noise::learned(To::of(sd.to_f64()), To::of(readings.to_f64()))
        }
        Noise::Unknown => Noise::Unknown,
    }
}

pub(super) fn forgetting_in<From: Real, To: Real>(forgetting: Forgetting<From>) -> Forgetting<To> {
    match forgetting {
        Forgetting::None => Forgetting::None,
        Forgetting::Factor(lambda) => Forgetting::Factor(To::of(lambda.to_f64())),
        Forgetting::Window(readings) => Forgetting::Window(readings),
    }
}

/// The constants `PRIOR` and, if it forgets, `FORGETTING` that give firmware this very estimator.
pub(super) fn rust_constants<T: Real>(config: ConfigView<'_, T>) -> String {
    let float = format!("f{}", T::BITS);
    let is_diagonal = config.coupling.iter().all(|entry| entry.to_bits() == 0);
    let (constructor, arrays) = if is_diagonal {
        ("diagonal", &[config.mean, config.sd][..])
    } else {
        ("factored", &[config.mean, config.sd, config.coupling][..])
    };
    let literal = |value: &T| {
        if value.is_finite() { format!("{value:?}") } else { format!("{float}::INFINITY") }
    };
    let features = config.features();
    let mut rust = format!("const PRIOR: Prior<{float}, {features}> = Prior::{constructor}(\n");
    for array in arrays {
        let _ = writeln!(rust, "    [{}],", wrapped(array.iter().map(literal)));
    }
    let _ = match config.noise {
        Noise::Known { sd } => writeln!(rust, "    Noise::known({sd:?}),"),
        Noise::Learned { sd, readings } => {
            writeln!(rust, "    Noise::learned({sd:?}, {readings:?}),")
        }
        Noise::Unknown => writeln!(rust, "    Noise::Unknown,"),
    };
    let _ = if config.feature_noise.iter().any(|&sd| sd > T::ZERO) {
        writeln!(rust, ").with_feature_noise({:?});", config.feature_noise)
    } else {
        writeln!(rust, ");")
    };
    let forgetting = match config.forgetting {
        Forgetting::None => return rust,
        Forgetting::Factor(lambda) => format!("factor({lambda:?})"),
        Forgetting::Window(readings) => format!("window({readings})"),
    };
    format!("{rust}const FORGETTING: Forgetting<{float}> = Forgetting::{forgetting};\n")
}

/// The same for the C library, unless the prior has more to it than its struct can state.
pub(super) fn c_constants<T: Real>(config: ConfigView<'_, T>) -> Option<String> {
    if config.coupling.iter().chain(config.feature_noise).any(|&entry| entry != T::ZERO) {
        return None;
    }
    let (sd, readings) = match config.noise {
        Noise::Known { sd } => (sd, T::INFINITY),
        Noise::Learned { sd, readings } => (sd, readings),
        Noise::Unknown => (T::ZERO, T::ZERO),
    };
    let fields = [
        ("mean", "PRIOR_MEAN".to_owned()),
        ("sd", "PRIOR_SD".to_owned()),
        ("length", config.features().to_string()),
        ("noise_sd", c::float(sd)),
        ("noise_readings", c::float(readings)),
    ];
    let arrays = c::array("PRIOR_MEAN", config.mean) + &c::array("PRIOR_SD", config.sd);
    Some(arrays + &c::prior("regression", &fields) + &c::forgetting(config.forgetting))
}

/// The elements of an array, on as many lines as they need.
fn wrapped(literals: impl Iterator<Item = String>) -> String {
    const LINE: usize = 90;
    let mut lines: Vec<String> = Vec::new();
    for literal in literals {
        match lines.last_mut().filter(|line| line.len() + literal.len() < LINE) {
            Some(line) => line.extend([", ", &literal]),
            None => lines.push(literal),
        }
    }
    lines.join(",\n     ")
}
