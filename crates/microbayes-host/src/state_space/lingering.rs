//! Telling a filtered sensor's noise from the movement of what it measures.
//!
//! A level keeps each step that it takes, and noise dies away. So a log with correlated noise is more
//! likely under a model that has a part for it. Without that part the level follows the noise, and its
//! error bar leaves the noise out.

use microbayes::state_space::{AnyPart, Correlated, Parts};

use super::filter::Model;
use super::problem::{Problem, Record, Solution};

/// The time constants that are tried, in rows. Swings that are as slow as the last count as movement.
const TIME_CONSTANTS: [f64; 6] = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0];
/// The others are tried only if this one gains a nat, which spares most logs the search.
const FIRST_TRIED: f64 = 4.0;
/// The least gain in log likelihood. It is the 5% point of a test of two more parameters.
const LEAST_GAIN: f64 = 3.0;
/// The search takes this many rows at most.
const MOST_ROWS: usize = 4096;

/// The time constant of the noise and the solution with it, if the rows that are `kept` call for one.
pub(super) fn find(problem: &Problem, kept: &[bool]) -> Option<(f64, Solution)> {
    let records = first_kept(problem.records, kept);
    let (step, sample) =
        (usual_step(&records)?, Problem { records: &records, is_exact: true, ..*problem });
    let plain = sample.solve().ok()?.ln_likelihood;
    let gain = |rows: f64| Some(solve_with(&sample, rows * step)?.ln_likelihood - plain);
    gain(FIRST_TRIED).filter(|&gain| gain > 1.0)?;
    let gains = TIME_CONSTANTS.into_iter().filter_map(|rows| Some((rows, gain(rows)?)));
    let (rows, most) = gains.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let is_noise = most > LEAST_GAIN && Some(&rows) != TIME_CONSTANTS.last();
    is_noise.then(|| Some((rows * step, solve_with(problem, rows * step)?)))?
}

fn solve_with(problem: &Problem, time_constant: f64) -> Option<Solution> {
    let noise = AnyPart::Correlated(Correlated::new(1.0, time_constant));
    let parts = [problem.given.parts.as_slice(), &[noise]].concat();
    let given = Model::new(Parts::of(&parts[..]).ok()?, problem.given.noise_sd);
    Problem { given, ..*problem }.solve().ok()
}

/// A row that is left out hands its time to the next.
fn first_kept(records: &[Record], kept: &[bool]) -> Vec<Record> {
    let mut elapsed = 0.0;
    let rows = records.iter().zip(kept).filter_map(|(record, is_kept)| {
        elapsed += record.elapsed;
        is_kept.then(|| Record { elapsed: std::mem::take(&mut elapsed), ..record.clone() })
    });
    rows.take(MOST_ROWS).collect()
}

/// The median time between rows, where any passes.
fn usual_step(records: &[Record]) -> Option<f64> {
    let mut steps: Vec<f64> = records.iter().map(|it| it.elapsed).filter(|&it| it > 0.0).collect();
    steps.sort_unstable_by(f64::total_cmp);
    steps.get(steps.len() / 2).copied()
}
