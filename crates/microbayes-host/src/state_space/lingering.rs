//! Telling a filtered sensor's noise from the movement of what it measures.
//!
//! A level keeps each step that it takes, and noise dies away. So a log with correlated noise is more
//! likely under a model that has a part for it. Without that part the level follows the noise, and its
//! error bar leaves the noise out.

use microbayes::state_space::{AnyPart, Correlated, Parts};
use microbayes_diagnostics::autocorrelation;

use super::filter::Model;
use super::problem::{Problem, Record, Solution, median};

/// The time constants that are tried, in rows.
const TIME_CONSTANTS: [f64; 14] =
    [1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0, 16.0, 24.0, 32.0, 48.0, 64.0, 96.0];
/// Swings that last longer than this many rows count as movement, unless the sensor holds its values.
const LONGEST: f64 = 16.0;
/// A value that stays for more rows than this is a set point, and not a sensor's hold.
const LONGEST_HOLD: f64 = 32.0;
/// The least gain in log likelihood. It is the 5% point of a test of two more parameters.
const LEAST_GAIN: f64 = 3.0;
/// The search takes this many rows at most.
const MOST_ROWS: usize = 4096;

/// The time constant of the noise and the solution with it, if the rows that are `kept` call for one.
pub(super) fn find(problem: &Problem, kept: &[bool]) -> Option<(f64, Solution)> {
    let records = first_kept(problem.records, kept);
    if is_smooth(&records) {
        return None;
    }
    let step = median(records.iter().map(|record| record.elapsed).filter(|&time| time > 0.0))?;
    let longest = longest(&records);
    let sample = Problem { records: &records, is_exact: true, ..*problem };
    let plain = sample.solve().ok()?.ln_likelihood;
    let gain = |rows: f64| Some(solve_with(&sample, rows * step)?.ln_likelihood - plain);
    // One try spares most logs the search.
    gain(longest / 4.0).filter(|&gain| gain > LEAST_GAIN / 3.0)?;
    // The first that is too long is tried too, since it wins if the swings are slower still.
    let tried = &TIME_CONSTANTS[..=TIME_CONSTANTS.partition_point(|&rows| rows <= longest)];
    let gains = tried.iter().filter_map(|&rows| Some((rows, gain(rows)?)));
    let (rows, _) = gains
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .filter(|&(rows, gain)| rows <= longest && gain > LEAST_GAIN)?;
    Some((rows * step, solve_with(problem, rows * step)?))
}

/// Whether a step tends to go the way of the last, as a value that really swings does. Noise that has been
/// through one low-pass stage, a moving mean or a hold never does.
fn is_smooth(records: &[Record]) -> bool {
    let steps: Vec<f64> = records.windows(2).map(|it| it[1].reading - it[0].reading).collect();
    let standard_error = (steps.len() as f64).sqrt().recip();
    autocorrelation(&steps, 1).is_ok_and(|by_lag| by_lag[1] > 3.0 * standard_error)
}

/// The longest time constant that counts as noise, in rows. A held error fits one of up to twice its hold.
fn longest(records: &[Record]) -> f64 {
    let values = records.chunk_by(|a, b| a.reading == b.reading).count();
    let hold = records.len() as f64 / values as f64;
    if hold <= LONGEST_HOLD { LONGEST.max(2.0 * hold) } else { LONGEST }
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
