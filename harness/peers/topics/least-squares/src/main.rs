//! Nonlinear least squares beside scipy's. Both sides find their slopes by differences.

#[path = "../../../../../tests/tests/least_squares/nist_curves.rs"]
mod nist_curves;

use anyhow::{Context, Result, ensure};
use microbayes::map::LeastSquares;
use microbayes::regression::Noise;
use microbayes::{Pcg32, Size, Supported};
use microbayes_math::variate::normal;
use nist_curves::{Problem, each_curve};
use peers_frame::{Run, Unit, workload};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scipy_peer.py");
/// A run has solved its problem if each parameter is within this many sds of the right value.
const SOLVED: f64 = 0.1;

fn main() -> Result<()> {
    workload("least-squares/nist", Unit::Error("passes"), nist)?;
    workload("least-squares/cooling", Unit::Milliseconds, |run| cooling(run, 300))?;
    workload("least-squares/cooling-long", Unit::Milliseconds, |run| cooling(run, 100_000))
}

/// The median number of passes over the data, where a run that fails counts as the longest.
fn nist(run: &Run) -> Result<()> {
    let folder = std::env::var("MICROBAYES_REFERENCE_DATA").context("MICROBAYES_REFERENCE_DATA")?;
    let folder = format!("{folder}/nist/nonlinear");
    let runs = each_curve!(passes, &folder).into_iter().collect::<Result<Vec<_>>>()?;
    let mut passes = runs.concat();
    passes.sort_by(f64::total_cmp);
    run.ours(passes[passes.len() / 2]);

    let solved = passes.iter().filter(|passes| passes.is_finite()).count();
    let mut note = format!("of {} runs we solve {solved}", passes.len());
    for (name, job) in [("scipy", "nist"), ("scipy, tight", "nist-tight")] {
        run.try_peer(name, || {
            let answer = run.python(SCRIPT, &[job, &folder, &SOLVED.to_string()])?;
            note += &format!("; {name} {}", answer.number("solved")?);
            answer.number("passes")
        });
    }
    run.note(note);
    Ok(())
}

fn passes<const D: usize>(
    name: &str,
    curve: fn([f64; D], &[f64]) -> f64,
    folder: &str,
) -> Result<Vec<f64>>
where
    Size<D>: Supported,
{
    let problem =
        Problem::<D>::read(name, &std::fs::read_to_string(format!("{folder}/{name}.dat"))?);
    let from_start = |start| {
        let mut search = LeastSquares::new(start, Noise::Unknown)?.assuming_independence();
        let residuals = |b| problem.rows.iter().map(move |(y, x)| y - curve(b, x));
        let is_solved = search.run(residuals, 1000).is_ok_and(|fit| {
            (0..D).all(|i| (fit.map()[i] - problem.certified[i]).abs() < SOLVED * problem.sds[i])
        });
        Ok(if is_solved { search.passes().into() } else { f64::INFINITY })
    };
    problem.starts.into_iter().map(from_start).collect()
}

/// A whole fit of a level, a rise and a time constant, with the error bars.
fn cooling(run: &Run, rows: usize) -> Result<()> {
    const START: [f64; 3] = [15.0, 80.0, 0.1];
    let curve = |[level, rise, tau]: [f64; 3], time: f64| level + rise * (-time / tau).exp();
    let mut rng = Pcg32::new(1, 1);
    let times = (0..rows).map(|row| row as f64 / rows as f64);
    let log: Vec<_> =
        times.map(|t| [t, curve([20.0, 60.0, 0.3], t) + normal::<f64, _>(&mut rng)]).collect();
    let fit = || {
        let residuals = |b| log.iter().map(move |&[t, y]| y - curve(b, t));
        let fit = LeastSquares::new(START, Noise::Unknown)?.run(residuals, 100)?;
        microbayes::Result::<_>::Ok((fit.map()[2], fit.sd()[2]))
    };
    run.ours(run.time("microbayes", fit));

    let files = [run.share(log.as_flattened())?, run.share(&START)?];
    let answer = run.python(SCRIPT, &["cooling", &files[0], &files[1]])?;
    let ((ours, sd), theirs) = (fit()?, answer.number("tau")?);
    ensure!((ours - theirs).abs() < SOLVED * sd, "our time constant is {ours}, theirs {theirs}");
    run.peer("scipy", answer.number("seconds")?);
    Ok(())
}
