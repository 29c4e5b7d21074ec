//! Many seeded runs of one estimator, and how often its 95% interval held the truth.

use std::fmt;
use std::ops::Range;

use microbayes::conjugate::{Model, NormalPrior};
use microbayes::distribution::{Interval, StudentT};
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression};
use microbayes::{Pcg32, Result};
use rayon::prelude::*;

use crate::sensor::{normal, uniform};

/// The results of `run` on each seed.
pub(crate) fn runs<V: Send>(count: u64, run: impl Fn(&mut Pcg32) -> V + Sync) -> Vec<V> {
    let chosen = std::env::var("MICROBAYES_SEEDS").ok().map(|seeds| -> Range<u64> {
        let (from, to) = seeds.split_once("..").expect("a range of seeds");
        from.parse().unwrap()..to.parse().unwrap()
    });
    chosen.unwrap_or(0..count).into_par_iter().map(|seed| run(&mut Pcg32::new(seed, 15))).collect()
}

/// An estimate less the truth, and its interval likewise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Miss {
    pub(crate) error: f64,
    pub(crate) interval: [f64; 2],
}

impl Miss {
    pub(crate) fn new(estimate: f32, Interval { lower, upper }: Interval<f32>, truth: f64) -> Self {
        Self {
            error: f64::from(estimate) - truth,
            interval: [lower, upper].map(|end| f64::from(end) - truth),
        }
    }

    pub(crate) fn of(estimate: Result<StudentT<f32>>, truth: f64) -> Self {
        let estimate = estimate.unwrap();
        Self::new(estimate.location(), estimate.interval(0.95).unwrap(), truth)
    }

    pub(crate) fn covers(&self) -> bool {
        self.interval[0] <= 0.0 && self.interval[1] >= 0.0
    }

    pub(crate) fn width(&self) -> f64 {
        self.interval[1] - self.interval[0]
    }
}

pub(crate) struct Tally {
    runs: f64,
    pub(crate) coverage: f64,
    pub(crate) rms_error: f64,
    pub(crate) width: f64,
}

impl Tally {
    pub(crate) fn of(misses: impl IntoIterator<Item = Miss>) -> Self {
        let misses: Vec<_> = misses.into_iter().collect();
        let mean = |of: fn(&Miss) -> f64| misses.iter().map(of).sum::<f64>() / misses.len() as f64;
        Self {
            runs: misses.len() as f64,
            coverage: mean(|miss| miss.covers().into()),
            rms_error: mean(|miss| miss.error.powi(2)).sqrt(),
            width: mean(Miss::width),
        }
    }

    /// The mean width, over that of an interval that knows the errors' true spread.
    pub(crate) fn over_oracle(&self) -> f64 {
        self.width / (2.0 * 1.96 * self.rms_error)
    }

    /// Whether the coverage reaches `least`, to three standard errors.
    pub(crate) fn covers(&self, least: f64) -> bool {
        self.coverage >= least - 3.0 * (least * (1.0 - least) / self.runs).sqrt()
    }

    /// Whether a ratio to a root mean square over the runs is within `most`, likewise.
    pub(crate) fn is_within(&self, ratio: f64, most: f64) -> bool {
        ratio <= most * (1.0 + 3.0 / (2.0 * self.runs).sqrt())
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "covers {:.1}%, {:.2} of the oracle's width",
            100.0 * self.coverage,
            self.over_oracle()
        )
    }
}

/// What is estimated: a level of 2,000 ± 5, or the gain of degrees = -40 + 0.05 x counts ± 0.2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Job {
    Level,
    /// The counts move once a thousand rows, or over the whole of a short log.
    SlowFeature,
    WhiteFeature,
    /// The same, among six more features.
    EightFeatures,
}

pub(crate) const JOBS: [Job; 3] = [Job::Level, Job::SlowFeature, Job::WhiteFeature];

/// A row's features, and its reading.
pub(crate) type Row = ([f32; 8], f32);

/// What both forms made of one log.
pub(crate) struct Fitted {
    pub(crate) robust: Miss,
    pub(crate) exact: Miss,
    /// The rows that the robust form refused or took back.
    pub(crate) refused: Vec<usize>,
}

impl Job {
    pub(crate) fn noise_sd(self) -> f64 {
        if self == Self::Level { 5.0 } else { 0.2 }
    }

    pub(crate) fn log(self, noise: &[f64], rng: &mut Pcg32) -> Vec<Row> {
        let (period, phase) = (noise.len().min(1000) as f64, uniform(rng));
        let row = |(row, noise): (usize, &f64)| {
            let swing = match self {
                Self::SlowFeature => (std::f64::consts::TAU * (row as f64 / period + phase)).sin(),
                _ => 2.0 * uniform(rng) - 1.0,
            };
            let mut features = [0.0; 8];
            if self == Self::EightFeatures {
                features = features.map(|_| normal(rng) as f32);
            }
            (features[0], features[1]) = (1.0, (1500.0 + 300.0 * swing).round() as f32);
            let signal =
                if self == Self::Level { 2000.0 } else { -40.0 + 0.05 * f64::from(features[1]) };
            (features, (signal + self.noise_sd() * noise) as f32)
        };
        noise.iter().enumerate().map(row).collect()
    }

    pub(crate) fn fit(self, log: &[Row], window: Option<u32>) -> Fitted {
        let forgetting = window.map_or(Forgetting::None, Forgetting::window);
        match self {
            Self::Level => {
                let weak = NormalPrior::new(1900.0, 1e-4, 10.0, 0.1);
                let prior = if window.is_some() { weak } else { NormalPrior::reference() };
                let mut exact = Model::with_forgetting(prior, forgetting).unwrap();
                let mut robust = Robust::new(exact);
                let taken = log
                    .iter()
                    .map(|row| exact.observe(row.1).and(robust.observe(row.1)).is_ok())
                    .collect();
                let [ours, theirs] = [robust.posterior(), exact.posterior()]
                    .map(|it| Miss::of(it.map(|it| it.mean()), 2000.0));
                Fitted { robust: ours, exact: theirs, refused: refused(taken, robust.taken_back()) }
            }
            Self::EightFeatures => regress::<8>(log, forgetting),
            _ => regress::<2>(log, forgetting),
        }
    }
}

fn regress<const D: usize>(log: &[Row], forgetting: Forgetting<f32>) -> Fitted
where
    microbayes::Size<D>: microbayes::Supported,
{
    let sds = std::array::from_fn(|index| if index == 0 { 100.0 } else { 1.0 });
    let weak = Prior::diagonal([0.0; D], sds, Noise::learned(0.2, 1.0));
    let prior = if forgetting == Forgetting::None { Prior::flat(Noise::Unknown) } else { weak };
    let mut exact = Regression::with_forgetting(prior, forgetting).unwrap();
    let mut robust = Robust::new(exact);
    let offer = |(features, reading): &Row| {
        let features = features.first_chunk().unwrap();
        exact.observe(features, *reading).and(robust.observe(features, *reading)).is_ok()
    };
    let taken = log.iter().map(offer).collect();
    Fitted {
        robust: Miss::of(robust.posterior().and_then(|it| it.coefficient(1)), 0.05),
        exact: Miss::of(exact.posterior().and_then(|it| it.coefficient(1)), 0.05),
        refused: refused(taken, robust.taken_back()),
    }
}

fn refused(taken: Vec<bool>, taken_back: impl Iterator<Item = u64>) -> Vec<usize> {
    let rows = taken.into_iter().enumerate();
    let (accepted, refused): (Vec<_>, Vec<_>) = rows.partition(|&(_, is_taken)| is_taken);
    let later = taken_back.map(|number| accepted[number as usize]);
    let mut rows: Vec<_> = refused.into_iter().chain(later).map(|(row, _)| row).collect();
    rows.sort_unstable();
    rows
}

/// Prints each line, and fails at the end if any was not as it should be.
#[derive(Default)]
pub(crate) struct Report(Vec<String>);

impl Report {
    pub(crate) fn line(&mut self, holds: bool, line: String) {
        println!("{line}");
        self.0.extend((!holds).then_some(line));
    }

    #[track_caller]
    pub(crate) fn finish(self) {
        assert!(self.0.is_empty(), "{:#?}", self.0);
    }
}
