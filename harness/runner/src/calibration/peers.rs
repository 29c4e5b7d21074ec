//! The intervals of statsmodels and river, from `harness/peers/calibration/intervals.py`.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;

use anyhow::{Result, ensure};

use super::jobs::{CURVE_START, FORGET, Job, Log};
use super::{Interval, ROWS, RUNS};
use crate::{process, python, root};

const SCRIPT: &str = "harness/peers/calibration/intervals.py";
const REQUIREMENTS: &str = "harness/peers/frame/python/requirements.txt";

/// Each method's name, and its interval for each log of a case.
type Methods = Vec<(String, Vec<Interval>)>;

/// The peers' intervals for each of a job's cases. They take most of the time, so they are kept
/// under `target/` for as long as the logs, the script and the versions stay the same.
pub(super) fn intervals(job: &Job, cases: &[Vec<Log>]) -> Result<Vec<Methods>> {
    let Some(function) = job.peer else { return Ok(vec![Vec::new(); cases.len()]) };
    let columns = cases.iter().flatten().flat_map(|log| log.y.iter().chain(&log.x));
    let values: Vec<u8> = columns.flat_map(|value| value.to_ne_bytes()).collect();
    let settings = serde_json::json!({
        "function": function,
        "shape": [cases.len(), RUNS, 2, ROWS],
        "forget": FORGET,
        "curve_start": CURVE_START,
    })
    .to_string();

    let mut key = DefaultHasher::new();
    let [script, versions] = [SCRIPT, REQUIREMENTS].map(|path| fs::read(root().join(path)));
    (script?, versions?, &settings, &values).hash(&mut key);
    let folder = root().join("target/calibration");
    let kept = folder.join(format!("{function}-{:016x}.json", key.finish()));
    if !kept.exists() {
        eprintln!("Running the peers, for {}", kept.display());
        let logs = tempfile::NamedTempFile::new()?;
        fs::write(&logs, values)?;
        let python = python::environment("harness/peers/target/venv", REQUIREMENTS)?;
        let mut command = Command::new(python);
        // The matrices are so small that threads only get in each other's way.
        command.env("OPENBLAS_NUM_THREADS", "1").arg(root().join(SCRIPT));
        let text = process::read(command.arg(logs.path()).arg(settings))?;
        fs::create_dir_all(folder)?;
        fs::write(&kept, text)?;
    }

    let answers: Vec<Vec<(String, Vec<Option<Interval>>)>> =
        serde_json::from_slice(&fs::read(kept)?)?;
    ensure!(answers.len() == cases.len(), "{SCRIPT} left out a case of {}", job.name);
    let filled = |(name, each): (String, Vec<Option<Interval>>)| {
        (name, each.into_iter().map(|interval| interval.unwrap_or([f64::NAN; 2])).collect())
    };
    Ok(answers.into_iter().map(|methods| methods.into_iter().map(filled).collect()).collect())
}
