//! New estimators, as the snapshots that they would save before their first reading.

use anyhow::{Result, bail, ensure};
use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, Conjugate, ExponentialPrior, MultivariateMeanPrior,
    MultivariatePrior, NormalMeanPrior, NormalPrior, NormalVariancePrior, Padded, PoissonPrior,
    Saved, Watched,
};
use microbayes::estimator::{Evidence, Loadable};
use microbayes::regression::{ConfigView, DynamicConfig, Noise};
use microbayes::robust::Screened;
use microbayes::snapshot::{self, Reader};
use microbayes::state_space::{
    AnyPart, Coefficient, Correlated, Cycle, Level, Model, Parts, Trend,
};
use microbayes::{Forgetting, Real};
use microbayes_host::conjugate::MAX_CATEGORIES;
use microbayes_host::{Precision, changepoint, stepwise};
use microbayes_math::packed::{MAX_SIZE, triangle_len};
use pyo3::prelude::*;

use crate::values::{Float, Numbers, OrRaise, Snapshot, padded};

/// What all estimators are told at the start. Each method gives the snapshot of one.
#[pyclass(frozen, module = "microbayes._native")]
pub(crate) struct Start {
    precision: Precision,
    is_exact: bool,
    forget: Option<f64>,
    gate: Option<f64>,
}

/// Calls a method of [`Start`] that is generic in the float.
macro_rules! in_float {
    ($start:ident.$method:ident($($argument:expr),*)) => {
        match $start.precision {
            Precision::F32 => $start.$method::<f32>($($argument),*),
            _ => $start.$method::<f64>($($argument),*),
        }
        .or_raise()
    };
}

#[pymethods]
impl Start {
    #[new]
    fn new(
        precision: Float,
        exact: bool,
        forget: Option<f64>,
        gate: Option<f64>,
    ) -> PyResult<Self> {
        if exact && gate.is_some() {
            return Err("an exact estimator has no gate").or_raise();
        }
        Ok(Self { precision: precision.0, is_exact: exact, forget, gate })
    }

    /// The noise is an sd and the readings that it is worth, which are none if it is known.
    fn regression(
        &self,
        prior: [Numbers; 3],
        noise_sd: Option<f64>,
        noise_worth: Option<f64>,
    ) -> PyResult<Vec<u8>> {
        in_float!(self.regression_in(prior, noise_sd, noise_worth))
    }

    /// The `numbers` are the arguments of the prior's own constructor in the core.
    fn conjugate(&self, prior: &str, numbers: Numbers) -> PyResult<Vec<u8>> {
        in_float!(self.conjugate_in(prior, &numbers.0))
    }

    /// A guess at a vector that is `worth` some readings. The covariance is known, or guessed too.
    fn vector(
        &self,
        mean: Numbers,
        covariance: Numbers,
        worth: f64,
        is_known: bool,
    ) -> PyResult<Vec<u8>> {
        in_float!(self.vector_in(&mean.0, &covariance.0, worth, is_known))
    }

    /// Each part is its name and its two numbers. The start is each state's mean and sd.
    fn tracker(
        &self,
        parts: Vec<(String, f64, f64)>,
        noise_sd: f64,
        start: Option<[Numbers; 2]>,
    ) -> PyResult<Vec<u8>> {
        in_float!(self.tracker_in(&parts, noise_sd, start))
    }
}

/// The noise of a regression or of a curve.
pub(crate) fn noise<T: Real>(sd: Option<f64>, worth: Option<f64>) -> Noise<T> {
    match (sd.map(T::of), worth.map(T::of)) {
        (None, _) => Noise::Unknown,
        (Some(sd), None) => Noise::known(sd),
        (Some(sd), Some(readings)) => Noise::learned(sd, readings),
    }
}

fn rounded<T: Real>(numbers: &[f64]) -> Vec<T> {
    numbers.iter().map(|&number| T::of(number)).collect()
}

impl Start {
    /// As for the command, a factor of 1 forgets nothing.
    fn forgetting<T: Real>(&self) -> Forgetting<T> {
        let factor = self.forget.filter(|&factor| factor != 1.0);
        factor.map_or(Forgetting::None, |factor| Forgetting::factor(T::of(factor)))
    }

    fn of<T: Real>(
        &self,
        config: &(impl Screened<Scalar = T> + Loadable + Evidence),
    ) -> Result<Vec<u8>> {
        stepwise::unstarted(config, self.is_exact, self.gate.map(T::of))
    }

    fn of_prior<F: Saved + Watched>(&self, prior: F) -> Result<Vec<u8>> {
        self.of(&Conjugate { prior, forgetting: self.forgetting() })
    }

    fn regression_in<T: Real>(
        &self,
        prior: [Numbers; 3],
        noise_sd: Option<f64>,
        noise_worth: Option<f64>,
    ) -> Result<Vec<u8>> {
        let [mean, sd, feature_noise] = &prior.map(|numbers| rounded::<T>(&numbers.0));
        ensure!((1..=MAX_SIZE).contains(&mean.len()), "give from 1 to {MAX_SIZE} features");
        let coupling = &vec![T::ZERO; triangle_len(mean.len())];
        let (noise, forgetting) = (noise(noise_sd, noise_worth), self.forgetting());
        let config = ConfigView { mean, sd, coupling, feature_noise, noise, forgetting };
        self.of(&DynamicConfig::new(config)?)
    }

    fn conjugate_in<T: Real>(&self, prior: &str, numbers: &[f64]) -> Result<Vec<u8>> {
        match (prior, &rounded::<T>(numbers)[..]) {
            ("normal", []) => self.of_prior(NormalPrior::<T>::reference()),
            ("normal", &[mean, worth, sd, sd_worth]) => {
                self.of_prior(NormalPrior::new(mean, worth, sd, sd_worth))
            }
            ("mean", &[mean, noise_sd, worth]) => {
                self.of_prior(NormalMeanPrior::about(mean, noise_sd, worth))
            }
            ("variance", &[mean]) => self.of_prior(NormalVariancePrior::reference(mean)),
            ("variance", &[mean, sd, worth]) => {
                self.of_prior(NormalVariancePrior::about(mean, sd, worth))
            }
            ("bernoulli", []) => self.of_prior(BernoulliPrior::<T>::reference()),
            ("bernoulli", &[about, worth]) => self.of_prior(BernoulliPrior::about(about, worth)),
            ("poisson", []) => self.of_prior(PoissonPrior::<T>::reference()),
            ("poisson", &[rate, events]) => self.of_prior(PoissonPrior::new(events, events / rate)),
            ("exponential", []) => self.of_prior(ExponentialPrior::<T>::reference()),
            ("exponential", &[rate, failures]) => {
                self.of_prior(ExponentialPrior::new(failures, failures / rate))
            }
            ("categorical", counts) => {
                self.of_prior(CategoricalPrior::<T, MAX_CATEGORIES>::from_slice(counts)?)
            }
            _ => bail!("there is no {prior} prior of {} numbers", numbers.len()),
        }
    }

    /// A prior whose size is chosen at run time can only be read, so its fields are listed as saved.
    fn vector_in<T: Real>(
        &self,
        mean: &[f64],
        covariance: &[f64],
        worth: f64,
        is_known: bool,
    ) -> Result<Vec<u8>> {
        let size = mean.len();
        ensure!((1..=MAX_SIZE).contains(&size), "give from 1 to {MAX_SIZE} entries");
        if is_known {
            let fields = &mut Fields([mean, covariance, &[worth], covariance].concat().into_iter());
            self.of_prior(Padded::<MultivariateMeanPrior<T, MAX_SIZE>>::read_prior(fields, size)?)
        } else {
            let fields = &mut Fields([mean, &[worth], covariance, &[worth]].concat().into_iter());
            self.of_prior(Padded::<MultivariatePrior<T, MAX_SIZE>>::read_prior(fields, size)?)
        }
    }

    fn tracker_in<T: Real>(
        &self,
        given: &[(String, f64, f64)],
        noise_sd: f64,
        start: Option<[Numbers; 2]>,
    ) -> Result<Vec<u8>> {
        let mut parts = Parts::<T, MAX_SIZE>::EMPTY;
        for (name, first, second) in given {
            let (first, second) = (T::of(*first), T::of(*second));
            parts.push(match name.as_str() {
                "Level" => AnyPart::Level(Level::new(first)),
                "Trend" => AnyPart::Trend(Trend::new(first, second)),
                "Cycle" => AnyPart::Cycle(Cycle::new(first, second)),
                "Correlated" => AnyPart::Correlated(Correlated::new(first, second)),
                "Coefficient" => AnyPart::Coefficient(Coefficient::about(second, first)),
                _ => bail!("{name} is not a part"),
            })?;
        }
        let start = start.map(|[mean, sd]| (padded(&mean.0), padded(&sd.0)));
        self.of(&Model::<T, MAX_SIZE, _> { start, ..Model::new(parts, T::of(noise_sd)) })
    }
}

/// The fields of a prior, which are all floats.
struct Fields(std::vec::IntoIter<f64>);

impl Reader for Fields {
    fn integer(&mut self) -> snapshot::Result<u64> {
        Err(snapshot::Error::Impossible { what: "the prior" })
    }

    fn float<T: Real>(&mut self) -> snapshot::Result<T> {
        self.0.next().map(T::of).ok_or(snapshot::Error::Impossible { what: "the prior" })
    }

    fn is_storing(&self) -> bool {
        true
    }
}

/// A detector over the model in `segment`, or else over signals. The `settings` are the mean run, the
/// odds, the delay, the readings to a glitch and the hypotheses.
#[pyfunction]
pub(crate) fn detector(
    segment: Option<Snapshot>,
    precision: Float,
    settings: [Option<u32>; 5],
) -> PyResult<Vec<u8>> {
    let [mean_run, odds, delay, glitch_every, hypotheses] = settings;
    let hypotheses = hypotheses.map(|count| count as usize);
    changepoint::Options { mean_run, odds, delay, glitch_every, hypotheses, ..Default::default() }
        .unstarted(segment.map(|segment| segment.0).as_ref(), precision.0)
        .or_raise()
}
