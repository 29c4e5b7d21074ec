//! The reference for `harness/c/example.c`: the same program in Rust, on the host. Both take their
//! models from the command.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use microbayes::Pcg32;
use microbayes::changepoint::{Detector, level_prior};
use microbayes::conjugate::{BernoulliPrior, Model};
use microbayes::mcmc::{Chain, Goal, Summary};
use microbayes::mixture::Mixture;
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression};
use tempfile::TempDir;

use crate::process;

/// The example's stand-in for sensors: uniform from -1 to 1.
struct Sensors(u32);

impl Sensors {
    fn noise(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.0 >> 8) as f32 / 8_388_608.0 - 1.0
    }
}

/// The models that the example loads, and what it must print.
pub(super) struct Reference {
    models: TempDir,
    results: Vec<f32>,
}

impl Reference {
    pub(super) fn new() -> Result<Self> {
        let models = tempfile::tempdir()?;
        export_models(models.path())?;
        Ok(Self { results: results(models.path())?, models })
    }

    /// The folder of the models' headers.
    pub(super) fn models(&self) -> &Path {
        self.models.path()
    }

    /// Fails unless the last word of each line is the bits of the result in its place.
    pub(super) fn require_same(&self, output: &str) -> Result<()> {
        let results = &self.results;
        ensure!(output.lines().count() == results.len(), "Rust has {results:?}, and C:\n{output}");
        for (line, result) in output.lines().zip(results) {
            let bits = format!("{:08x}", result.to_bits());
            ensure!(line.ends_with(&bits), "Rust gives {result} ({bits}), and C:\n{line}");
        }
        Ok(())
    }
}

/// Fits a log with the command, and leaves each model in `folder` as a snapshot and as a header.
fn export_models(folder: &Path) -> Result<()> {
    let (mut log, mut sensors) = (String::from("amps,g\n"), Sensors(2));
    for (amps, g) in [(0.4, 0.03), (3.1, 0.35)].repeat(100) {
        writeln!(log, "{},{}", amps + 0.2 * sensors.noise(), g + 0.02 * sensors.noise())?;
    }
    let log_file = folder.join("log.csv");
    fs::write(&log_file, log)?;
    // With xtask named too, cargo reuses its dependencies, and puts the command beside it.
    process::read(&mut process::cargo("build -p xtask -p microbayes-cli --bin microbayes"))?;
    let program = std::env::current_exe()?.with_file_name("microbayes");
    let command = |words: &str| {
        let mut command = Command::new(&program);
        command.args(words.split(' '));
        command
    };
    let fits = [
        ("pump", "mixture --columns amps,g --components 2"),
        ("factory", "regress --y g --x amps"),
    ];
    for (name, fit) in fits {
        let snapshot = folder.join(name).with_extension("snap");
        process::read(
            command(fit).args(["--precision", "f32", "--save"]).args([&snapshot, &log_file]),
        )?;
        let header = process::read(command("export --to c --name").arg(name).arg(&snapshot))?;
        fs::write(snapshot.with_extension("h"), header)?;
    }
    Ok(())
}

/// What the example must print, in order.
fn results(models: &Path) -> Result<Vec<f32>> {
    let sensors = &mut Sensors(1);
    let parts = [
        calibration(sensors)?,
        surprise(&fs::read(models.join("factory.snap"))?)?,
        stall_rate(sensors)?,
        flow(sensors)?,
        scores(&fs::read(models.join("pump.snap"))?)?,
        drag()?,
    ];
    Ok(parts.concat())
}

/// In one go, where the example saves and restores half way.
fn calibration(sensors: &mut Sensors) -> Result<Vec<f32>> {
    let prior = Prior::diagonal([0.0, 0.05, 0.0], [100.0, 0.1, 1.0], Noise::learned(0.5, 1.0));
    let mut model =
        Robust::new(Regression::<f32, 3>::with_forgetting(prior, Forgetting::window(500))?);
    for row in 0..300 {
        let (counts, celsius) = (2048.0 + 1500.0 * sensors.noise(), 25.0 + 10.0 * sensors.noise());
        let reference = -12.0 + 0.049 * counts + 0.2 * celsius + 0.5 * sensors.noise();
        _ = model
            .observe(&[1.0, counts, celsius], if row % 150 == 8 { 65_535.0 } else { reference });
    }
    let pressure = model.predictive(&[1.0, 3000.0, 30.0])?.interval(0.95)?;
    ensure!(model.refused() == 2, "the two error codes are not what was refused");
    Ok([model.map()?.as_slice(), &[pressure.lower, pressure.upper, 2.0]].concat())
}

fn surprise(snapshot: &[u8]) -> Result<Vec<f32>> {
    let surprise = Regression::<f32, 2>::from_snapshot(snapshot)?.observe(&[1.0, 3.0], 0.5)?;
    let surprise = surprise.context("the factory's model has no prediction")?;
    Ok(vec![surprise.error / surprise.scale])
}

fn stall_rate(sensors: &mut Sensors) -> Result<Vec<f32>> {
    let mut stalls = Model::new(BernoulliPrior::uniform())?;
    (0..200).try_for_each(|_| stalls.observe(sensors.noise() > 0.9))?;
    Ok(vec![stalls.posterior()?.quantile(0.99)?])
}

fn flow(sensors: &mut Sensors) -> Result<Vec<f32>> {
    let (mut detector, mut results) = (Detector::<_, 16>::new(level_prior(20.0, 0.1))?, Vec::new());
    for index in 0..200 {
        let litres = if index < 120 { 20.0 } else { 19.4 } + 0.2 * sensors.noise();
        results.extend(detector.observe(litres)?.map(|change| change.start as f32));
    }
    results.push(detector.posterior()?.mean().location());
    Ok(results)
}

fn scores(snapshot: &[u8]) -> Result<Vec<f32>> {
    let (states, mut results) = (Mixture::<f32, 2, 2>::from_snapshot(snapshot)?, Vec::new());
    for reading in [[3.1, 0.35], [0.4, 0.35]] {
        let score = states.score(&reading)?;
        results.extend([score.ln_density, score.responsibilities[usize::from(score.component)]]);
    }
    Ok(results)
}

fn drag() -> Result<Vec<f32>> {
    let ln_posterior = |&[start, drag]: &[f32; 2]| {
        let speeds = [49.8, 35.9, 27.5, 23.1, 19.0].into_iter().zip(0_u8..);
        let errors = speeds.map(|(speed, at)| (speed - start / (1.0 + drag * f32::from(at))) / 0.5);
        let squares: f32 = errors.map(|error| error * error).sum();
        if drag < 0.0 { f32::NEG_INFINITY } else { -0.5 * squares }
    };
    let (mut chain, mut summary) = (Chain::adaptive(ln_posterior, [40.0, 1.0])?, Summary::new());
    chain.run(ln_posterior, &mut Pcg32::new(7, 1), &mut summary, Goal::ess(400.0, 20_000))?;
    let [_, drag] = summary.estimates()?;
    Ok(vec![drag.mean, drag.sd, drag.mcse.context("the run is too short")?])
}
