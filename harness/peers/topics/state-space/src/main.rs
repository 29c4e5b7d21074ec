//! A likelihood pass, the smoother and a whole fit, beside statsmodels on the same model; and an EM
//! iteration beside pykalman.

mod errors;
#[path = "../../../chip/src/bin/kalman/peers.rs"]
mod peers;

use anyhow::{Context, Result, ensure};
use microbayes::state_space::{Coefficient, Cycle, Kalman, Model, Part, Trend};
use microbayes::{Pcg32, Size, Supported};
use microbayes_em::state_space::Log;
use microbayes_em::{Em, LatentModel};
use microbayes_math::variate::normal;
use peers_frame::{Run, Unit, workload};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/statsmodels_peer.py");
const PYKALMAN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/pykalman_peer.py");
const ROWS: usize = 20_000;
// The script has the same three.
const DRIFT: f64 = 0.01;
const NOISE_SD: f64 = 0.5;
const WEEKS_A_YEAR: f64 = 365.25 / 7.0;

fn main() -> Result<()> {
    passes::<2>()?;
    passes::<6>()?;
    passes::<13>()?;
    workload("state-space/em/2", Unit::Nanoseconds, iteration)?;
    workload("state-space/fit/co2", Unit::Milliseconds, |run| {
        let cycles = [1.0, 2.0].map(|nth| Cycle::new(WEEKS_A_YEAR / nth, 1.0));
        let lines = include_str!("../../../../scenarios/data/co2.csv").lines().skip(1);
        let weeks = lines.map(|line| {
            vec![line.rsplit(',').next().and_then(|ppm| ppm.parse().ok()).unwrap_or(f64::NAN)]
        });
        fit::<6>(run, (Trend::new(1.0, 1.0), cycles), &weeks.collect::<Vec<_>>())
    })?;
    workload("state-space/fit/air-quality", Unit::Milliseconds, |run| {
        fit::<5>(run, [Coefficient::new(1.0); 5], &air_quality()?)
    })?;
    errors::workloads()
}

/// Each hour's CO, and then a 1 with two sensors, the temperature and the humidity in their own sds.
fn air_quality() -> Result<Vec<Vec<f64>>> {
    let folder = std::env::var("MICROBAYES_REFERENCE_DATA").context("MICROBAYES_REFERENCE_DATA")?;
    let text = std::fs::read_to_string(format!("{folder}/sensors/air_quality/AirQualityUCI.csv"))?;
    let row = |line: &str| {
        let cells: Vec<&str> = line.split(';').collect();
        let number =
            |&at: &usize| cells[at].replace(',', ".").parse().ok().filter(|&x| x != -200.0);
        let mut row: Vec<f64> = [2, 3, 6, 12, 13].iter().map(number).collect::<Option<_>>()?;
        row.insert(1, 1.0);
        Some(row)
    };
    let mut rows: Vec<Vec<f64>> = text.lines().filter_map(row).collect();
    for column in 2..6 {
        let average = |term: &dyn Fn(f64) -> f64| {
            rows.iter().map(|row| term(row[column])).sum::<f64>() / rows.len() as f64
        };
        let mean = average(&|x| x);
        let sd = average(&|x| (x - mean).powi(2)).sqrt();
        rows.iter_mut().for_each(|row| row[column] = (row[column] - mean) / sd);
    }
    Ok(rows)
}

/// Has statsmodels do a job, and gives the value that it found. Its time is divided by `per`.
fn statsmodels(run: &Run, job: &str, rows: &[Vec<f64>], per: usize) -> Result<f64> {
    let answer =
        run.python(SCRIPT, &[job, &run.share(&rows.concat())?, &rows[0].len().to_string()])?;
    run.peer("statsmodels", answer.number("seconds")? / per as f64);
    answer.number("value")
}

fn log_of<const N: usize>(parts: impl Part<f64>, rows: &[Vec<f64>]) -> Result<Log<N>>
where
    Size<N>: Supported,
{
    let mut log = Log::new(&Model::<f64, N, _>::new(parts, NOISE_SD))?;
    for row in rows {
        log.push(1.0, &row[1..], Some(row[0]).filter(|reading| !reading.is_nan()))?;
    }
    Ok(log)
}

/// A reading and its features in each row.
fn simulated(features: usize) -> Vec<Vec<f64>> {
    let mut rng = Pcg32::new(1, 1);
    (0..ROWS).map(|_| (0..=features).map(|_| normal(&mut rng)).collect()).collect()
}

fn agree(ours: f64, theirs: f64) -> Result<()> {
    ensure!((ours - theirs).abs() < 1e-6 * ours.abs(), "ours is {ours}, and theirs {theirs}");
    Ok(())
}

/// One step of plain EM, as pykalman takes, for two drifts and the noise.
fn iteration(run: &Run) -> Result<()> {
    let rows = simulated(2);
    let mut log = log_of::<2>([Coefficient::new(DRIFT); 2], &rows)?;
    log.is_accelerated = false;
    let (noise, objective) = (log.given(), Em::default().objective);
    let step = || log.m_step(&noise, &log.e_step(&noise)?, objective);
    step()?;
    run.ours(run.time("microbayes", step) / ROWS as f64);
    let (file, [drift, noise_sd]) =
        (run.share(&rows.concat())?, [DRIFT, NOISE_SD].map(|sd| sd.to_string()));
    let answer = run.python(PYKALMAN, &[&file, "3", &drift, &noise_sd])?;
    run.peer("pykalman", answer.number("seconds")? / ROWS as f64);
    agree(log.smooth(&noise)?.mean(ROWS / 2)[0], answer.number("value")?)
}

fn passes<const D: usize>() -> Result<()>
where
    Size<D>: Supported,
{
    let (rows, parts) = (simulated(D), [Coefficient::new(DRIFT); D]);
    workload(&format!("state-space/likelihood/{D}"), Unit::Nanoseconds, |run| {
        let pass = || {
            let mut filter = Kalman::<f64, D, _>::new(std::hint::black_box(parts), NOISE_SD)?;
            for row in &rows {
                filter.advance(1.0)?;
                filter.observe_at(&row[1..], row[0])?;
            }
            filter.ln_evidence()
        };
        run.ours(run.time("microbayes", pass) / ROWS as f64);
        agree(pass()?, statsmodels(run, "likelihood", &rows, ROWS)?)
    })?;
    workload(&format!("state-space/smooth/{D}"), Unit::Nanoseconds, |run| {
        let log = log_of::<D>(parts, &rows)?;
        run.ours(run.time("microbayes", || log.smooth(&log.given())) / ROWS as f64);
        agree(log.smooth(&log.given())?.mean(ROWS / 2)[0], statsmodels(run, "smooth", &rows, ROWS)?)
    })
}

/// From one start, as statsmodels is.
fn fit<const N: usize>(run: &Run, parts: impl Part<f64>, rows: &[Vec<f64>]) -> Result<()>
where
    Size<N>: Supported,
{
    let (log, em) = (log_of::<N>(parts, rows)?, Em { restarts: 1, ..Em::default() });
    run.ours(run.time("microbayes", || log.fit(&em)));
    let (ours, theirs) = (log.fit(&em)?.bound, statsmodels(run, "fit", rows, 1)?);
    run.note(format!("log likelihood {ours:.3} against {theirs:.3}"));
    Ok(())
}
