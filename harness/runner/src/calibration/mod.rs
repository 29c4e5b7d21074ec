//! How often each estimator's default 95% interval holds the truth, and how wide it is, beside the
//! intervals that other libraries give on the same simulated logs.

mod jobs;
mod page;
mod peers;
mod sensor;

use anyhow::{Result, anyhow};
use microbayes::Pcg32;
use rayon::prelude::*;
use serde::Serialize;

use self::jobs::{JOBS, Job, Log};
pub use self::page::{tables, write};
use self::sensor::Noise;
use crate::BadInput;

/// The seed of the published tables.
pub const SEED: u64 = 20_270_102;

/// The logs of each case.
const RUNS: usize = 400;
/// The readings of each log.
const ROWS: usize = 1000;
const OURS: &str = "microbayes";

/// The ends of an interval. They are NaN if a method gave none, which counts as a miss.
type Interval = [f64; 2];

/// One estimator on one kind of noise.
#[derive(Debug, Serialize)]
pub struct Case {
    estimator: &'static str,
    noise: &'static str,
    /// Ours first.
    methods: Vec<Tally>,
}

impl Case {
    fn tally(&self, method: &str) -> Option<&Tally> {
        self.methods.iter().find(|tally| tally.method == method)
    }
}

/// How one method's intervals fared.
#[derive(Debug, Serialize)]
struct Tally {
    method: String,
    /// The share that held the truth, and its standard error.
    coverage: f64,
    standard_error: f64,
    /// The median width, over the width that the most accurate method would need to cover 95%.
    width: f64,
    /// The logs on which it gave no interval.
    unanswered: usize,
}

/// Runs the estimators whose names contain `filter` on each kind of noise.
pub fn measure(filter: &str, seed: u64) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for job in JOBS.iter().filter(|job| job.name.contains(filter)) {
        eprintln!("Running {}", job.name);
        let logs: Vec<_> = job.noises.iter().map(|noise| simulate(job, noise, seed)).collect();
        let theirs = peers::intervals(job, &logs)?;
        for ((noise, logs), theirs) in job.noises.iter().zip(&logs).zip(theirs) {
            let ours =
                logs.par_iter().map(|log| (job.ours)(log).unwrap_or([f64::NAN; 2])).collect();
            let truths: Vec<_> = logs.iter().map(|log| log.truth).collect();
            let methods = tally(&truths, &[vec![(OURS.to_owned(), ours)], theirs].concat());
            cases.push(Case { estimator: job.name, noise: noise.name, methods });
        }
    }
    if cases.is_empty() {
        let names = JOBS.map(|job| job.name).join("; ");
        return Err(BadInput::mark(anyhow!("no estimator matches `{filter}`. They are: {names}")));
    }
    Ok(cases)
}

/// Each case has a stream of its own, so that a filter changes no figure.
fn simulate(job: &Job, noise: &Noise, seed: u64) -> Vec<Log> {
    let letters = job.name.bytes().chain(noise.name.bytes());
    let stream = letters.fold(0_u64, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    let mut rng = Pcg32::new(seed ^ stream, stream);
    (0..RUNS).map(|_| (job.simulate)(noise, &mut rng)).collect()
}

fn tally(truths: &[f64], methods: &[(String, Vec<Interval>)]) -> Vec<Tally> {
    let needed_width = |intervals: &[Interval]| {
        let pairs = intervals.iter().zip(truths);
        2.0 * quantile(pairs.map(|(&[low, high], truth)| (low.midpoint(high) - truth).abs()), 0.95)
    };
    let needed = methods.iter().map(|(_, each)| needed_width(each)).fold(f64::INFINITY, f64::min);
    let of_method = |(method, intervals): &(String, Vec<Interval>)| {
        let pairs = intervals.iter().zip(truths);
        let hits = pairs.filter(|&(&[low, high], truth)| (low..=high).contains(truth)).count();
        let coverage = hits as f64 / truths.len() as f64;
        Tally {
            method: method.clone(),
            coverage,
            standard_error: (coverage * (1.0 - coverage) / truths.len() as f64).sqrt(),
            width: quantile(intervals.iter().map(|[low, high]| high - low), 0.5) / needed,
            unanswered: intervals.iter().filter(|[low, high]| !(low <= high)).count(),
        }
    };
    methods.iter().map(of_method).collect()
}

/// The smallest value that this share of them do not exceed. A NaN counts as infinite.
fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.map(|value| value.min(f64::INFINITY)).collect();
    values.sort_by(f64::total_cmp);
    values[(share * values.len() as f64).ceil() as usize - 1]
}

#[cfg(test)]
mod tests {
    use super::{Interval, tally};

    #[test]
    fn a_missing_interval_is_a_miss_and_the_most_accurate_method_sets_the_unit_of_width() {
        // The errors are 1 to 20 times the step, so 95% of them are within 19 steps.
        let method = |step: f64, reach: f64| -> (String, Vec<Interval>) {
            let errors = (1..=20).map(|count| step * f64::from(count));
            (String::new(), errors.map(|error| [error - reach, error + reach]).collect())
        };
        let mut methods = [method(1.0, 19.0), method(4.0, 38.0)];
        methods[1].1[0] = [f64::NAN; 2];
        let found = tally(&[0.0; 20], &methods);
        let figures: Vec<_> =
            found.iter().map(|it| (it.coverage, it.width, it.unanswered)).collect();
        assert_eq!(figures, [(0.95, 1.0, 0), (0.4, 2.0, 1)]);
    }
}
