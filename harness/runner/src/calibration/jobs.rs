//! Each estimator under its defaults, and the logs on which it is tried.

use std::f64::consts::TAU;

use anyhow::{Context, Result};
use microbayes::Pcg32;
use microbayes::distribution::{Joint, Quantiles};
use microbayes::map::LeastSquares;
use microbayes_host::conjugate::Kind;
use microbayes_host::input::{Array, Arrays};
use microbayes_host::{Model, Options, Precision, changepoint, conjugate, regression, state_space};
use microbayes_math::variate;

use super::sensor::{COUNTED, MEASURED, Noise, between, normal, rows, wandering};
use super::{Interval, ROWS};

/// The factor of the regression that forgets, which remembers about 200 rows.
pub(super) const FORGET: f64 = 0.995;
/// Where every search for a curve starts: its level, its rise and its time constant.
pub(super) const CURVE_START: [f64; 3] = [15.0, 80.0, 150.0];

/// A simulated log.
pub(super) struct Log {
    pub(super) y: Vec<f64>,
    /// The feature or the time; or for a change, whether it has come, which only the peers are told.
    pub(super) x: Vec<f64>,
    /// The value that an interval should hold.
    pub(super) truth: f64,
}

/// An estimator.
pub(super) struct Job {
    pub(super) name: &'static str,
    /// The function of `intervals.py` that does the same job.
    pub(super) peer: Option<&'static str>,
    pub(super) noises: &'static [Noise],
    pub(super) simulate: fn(&Noise, &mut Pcg32) -> Log,
    pub(super) ours: fn(&Log) -> Result<Interval>,
}

pub(super) const JOBS: [Job; 12] = [
    Job {
        name: "level",
        peer: Some("level"),
        noises: MEASURED,
        simulate: |noise, rng| Log::steady(between(10.0, 40.0, rng), noise, rng),
        ours: |log| log.interval(&column(Kind::Normal), 0),
    },
    Job {
        name: "regression",
        peer: Some("gain"),
        noises: MEASURED,
        simulate: line,
        ours: |log| log.interval(&gain(), 1),
    },
    Job {
        name: "regression, forgetting",
        peer: Some("recent_gain"),
        noises: MEASURED,
        simulate: line,
        ours: |log| {
            let options = Options { forget: Some(FORGET.into()), ..Options::default() };
            log.interval_under(&options, &gain(), 1)
        },
    },
    Job {
        name: "curve",
        peer: Some("time_constant"),
        noises: MEASURED,
        simulate: |noise, rng| {
            let truth = [between(10.0, 40.0, rng), 60.0, between(150.0, 300.0, rng)];
            let times = rows(|row| row as f64);
            Log::read(rows(|row| cooling(truth, times[row])), times, truth[2], noise, rng)
        },
        ours: |Log { y, x, .. }| {
            let residuals = |curve| y.iter().zip(x).map(move |(y, &t)| y - cooling(curve, t));
            let mut search =
                LeastSquares::new(CURVE_START, microbayes::regression::Noise::Unknown)?;
            let time = search.run(residuals, 100)?.combination(&[0.0, 0.0, 1.0])?.interval(0.95)?;
            Ok([time.lower, time.upper])
        },
    },
    Job {
        name: "level after a change",
        peer: Some("level"),
        noises: MEASURED,
        simulate: |noise, rng| {
            let (truth, x) = (between(10.0, 40.0, rng), change(rng));
            Log::read(rows(|row| truth - 10.0 * (1.0 - x[row])), x, truth, noise, rng)
        },
        ours: |log| log.interval(&segments(Kind::Normal), 0),
    },
    Job {
        name: "Kalman level",
        peer: Some("last_level"),
        noises: MEASURED,
        simulate: |noise, rng| {
            let level = walk(between(10.0, 40.0, rng), 0.2, rng);
            Log::read(level.clone(), rows(|_| 1.0), level[ROWS - 1], noise, rng)
        },
        ours: |log| {
            let model = state_space::Options { column: Some("y".into()), ..Default::default() };
            log.interval(&model, 0)
        },
    },
    Job {
        name: "Kalman gain",
        peer: None,
        noises: MEASURED,
        simulate: |noise, rng| {
            let (gain, x) = (walk(3.0, 0.05, rng), wandering(2.0, rng));
            Log::read(rows(|row| 20.0 + gain[row] * x[row]), x, gain[ROWS - 1], noise, rng)
        },
        ours: |log| {
            log.interval(&state_space::Drifting { regression: gain(), ..Default::default() }, 1)
        },
    },
    Job {
        name: "integer sums",
        peer: None,
        noises: MEASURED,
        simulate: line,
        ours: |log| {
            let options = Options { precision: Some(Precision::Int), ..Options::default() };
            log.interval_under(&options, &gain(), 1)
        },
    },
    Job {
        name: "rate",
        peer: Some("rate"),
        noises: COUNTED,
        simulate: |noise, rng| Log::steady(4.0, noise, rng).drawn(count, rng),
        ours: |log| log.interval(&column(Kind::Poisson), 0),
    },
    Job {
        name: "rate after a change",
        peer: Some("rate"),
        noises: COUNTED,
        simulate: |noise, rng| {
            let (truth, x) = (8.0, change(rng));
            let rates = rows(|row| truth * (0.1 + 0.9 * x[row]));
            Log::read(rates, x, truth, noise, rng).drawn(count, rng)
        },
        ours: |log| log.interval(&segments(Kind::Poisson), 0),
    },
    Job {
        name: "probability",
        peer: Some("probability"),
        noises: COUNTED,
        simulate: |noise, rng| {
            let log = Log::steady(0.06, noise, rng);
            log.drawn(|chance, rng| variate::happens(rng, chance.min(1.0)).into(), rng)
        },
        ours: |log| log.interval(&column(Kind::Bernoulli), 0),
    },
    Job {
        name: "failure rate",
        peer: Some("failure_rate"),
        noises: COUNTED,
        simulate: |noise, rng| {
            let log = Log { truth: 1.0 / 50.0, ..Log::steady(50.0, noise, rng) };
            log.drawn(|life, rng| life * variate::exponential::<f64, _>(rng), rng)
        },
        ours: |log| log.interval(&column(Kind::Exponential), 0),
    },
];

impl Log {
    fn read(mut y: Vec<f64>, x: Vec<f64>, truth: f64, noise: &Noise, rng: &mut Pcg32) -> Self {
        (noise.apply)(&mut y, rng);
        Self { y, x, truth }
    }

    fn steady(truth: f64, noise: &Noise, rng: &mut Pcg32) -> Self {
        Self::read(rows(|_| truth), rows(|_| 1.0), truth, noise, rng)
    }

    /// With a draw in place of each row's mean.
    fn drawn(self, draw: fn(f64, &mut Pcg32) -> f64, rng: &mut Pcg32) -> Self {
        Self { y: self.y.iter().map(|&mean| draw(mean, rng)).collect(), ..self }
    }

    fn interval(&self, model: &dyn Model, parameter: usize) -> Result<Interval> {
        self.interval_under(&Options::default(), model, parameter)
    }

    /// What the command would print.
    fn interval_under(
        &self,
        how: &Options,
        model: &dyn Model,
        parameter: usize,
    ) -> Result<Interval> {
        let input = Arrays(vec![("y", Array::Numbers(&self.y)), ("x", Array::Numbers(&self.x))]);
        let fit = microbayes_host::fit(model, how, &input, &mut [], &mut Vec::new())?;
        let estimate = &fit.estimator().describe().estimates[parameter];
        estimate.lower95.zip(estimate.upper95).map(Into::into).context("no interval")
    }
}

fn column(kind: Kind) -> conjugate::Options {
    conjugate::Options { column: Some("y".into()), model: Some(kind), ..Default::default() }
}

fn segments(kind: Kind) -> changepoint::Options {
    changepoint::Options { segment: column(kind), ..Default::default() }
}

fn gain() -> regression::Options {
    regression::Options { y: Some("y".into()), x: vec!["x".into()], ..Default::default() }
}

/// A calibration, whose feature is swept up and down slowly.
fn line(noise: &Noise, rng: &mut Pcg32) -> Log {
    let (period, phase) = (between(150.0, 600.0, rng), between(0.0, TAU, rng));
    let x = rows(|row| 50.0 + 20.0 * (TAU * row as f64 / period + phase).sin());
    let (offset, gain) = (between(10.0, 40.0, rng), between(0.3, 0.7, rng));
    Log::read(rows(|row| offset + gain * x[row]), x, gain, noise, rng)
}

fn cooling([level, rise, time_constant]: [f64; 3], time: f64) -> f64 {
    level + rise * (-time / time_constant).exp()
}

/// 0, and from a row before the middle on, 1.
fn change(rng: &mut Pcg32) -> Vec<f64> {
    let at = between(200.0, 500.0, rng);
    rows(|row| f64::from(row as f64 >= at))
}

fn walk(mut value: f64, drift: f64, rng: &mut Pcg32) -> Vec<f64> {
    rows(|_| {
        value += drift * normal(rng);
        value
    })
}

fn count(mean: f64, rng: &mut Pcg32) -> f64 {
    variate::poisson(rng, mean) as f64
}
