//! One reading of change point detection, beside the changepoint crate's truncated detector.
//!
//! Both run in `f64`, with the same prior and hazard, and give the most probable run length after
//! every reading.

use anyhow::{Result, ensure};
use changepoint::rv::dist::NormalGamma;
use changepoint::{BocpdLike, BocpdTruncated};
use microbayes::Pcg32;
use microbayes::changepoint::{Detector, Settings, level_prior};
use microbayes_math::variate::normal;
use peers_frame::{Run, Unit, workload};

const READINGS: usize = 5000;

fn main() -> Result<()> {
    // The peer's time grows with the length of a segment; ours does not.
    for (name, segment) in [("changepoint", 500), ("changepoint/busy", 100)] {
        let mut rng = Pcg32::new(1, 1);
        let reading = |index| 3.0 * (index / segment % 2) as f64 + normal::<f64, _>(&mut rng);
        let readings: Vec<f64> = (0..READINGS).map(reading).collect();
        workload(name, Unit::Nanoseconds, |run| compare(run, &readings))?;
    }
    Ok(())
}

fn compare(run: &Run, readings: &[f64]) -> Result<()> {
    let prior = level_prior(0.0, 1.0);
    let ours = || -> microbayes::Result<Vec<u64>> {
        let mut detector = Detector::<_, 16>::new(prior)?;
        readings.iter().map(|&x| detector.observe(x).and_then(|_| detector.run_length())).collect()
    };
    let squares = prior.sd_readings * prior.sd * prior.sd;
    let same_prior = NormalGamma::new(prior.mean, prior.mean_readings, squares, prior.sd_readings)?;
    let theirs = || -> Vec<u64> {
        let mean_run = Settings::<f64>::DEFAULT.mean_run.into();
        let mut detector = BocpdTruncated::new(mean_run, same_prior.clone());
        let likeliest = |run_lengths: &[f64]| {
            (0..run_lengths.len()).max_by(|&a, &b| run_lengths[a].total_cmp(&run_lengths[b]))
        };
        readings.iter().map(|x| likeliest(detector.step(x)).unwrap_or(0) as u64).collect()
    };
    let agreed = ours()?.iter().zip(theirs()).filter(|&(&a, b)| a.abs_diff(b) <= 5).count();
    ensure!(10 * agreed >= 9 * READINGS, "the run lengths agree on only {agreed} readings");
    run.ours(run.time("microbayes", ours) / READINGS as f64);
    run.peer("changepoint", run.time("changepoint", theirs) / READINGS as f64);
    Ok(())
}
