//! Python peers, in a virtual environment that is set up at first use.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::frame_folder;

const THREAD_LIMITS: [&str; 5] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
];

/// What a Python peer passed to `timing.answer`.
#[derive(Debug)]
pub struct Answer(pub serde_json::Value);

impl Answer {
    /// The number with this name.
    pub fn number(&self, name: &str) -> Result<f64> {
        self.0[name].as_f64().with_context(|| format!("the peer's answer has no number `{name}`"))
    }
}

pub(crate) fn run(script: &str, arguments: &[&str]) -> Result<Answer> {
    let printed = output(
        Command::new(interpreter()?)
            .arg(script)
            .args(arguments)
            .env("PYTHONPATH", frame_folder().join("python"))
            .envs(THREAD_LIMITS.map(|limit| (limit, "1"))),
    )?;
    let answer = serde_json::from_str(printed.lines().last().unwrap_or_default());
    Ok(Answer(answer.with_context(|| format!("{script} did not end with an answer"))?))
}

/// The environment's Python. A copy of the requirements marks a finished installation.
fn interpreter() -> Result<PathBuf> {
    let requirements = frame_folder().join("python/requirements.txt");
    let environment = frame_folder().join("../target/venv");
    let python = environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let installed = environment.join("requirements.txt");
    if fs::read(&installed).ok() != Some(fs::read(&requirements)?) {
        eprintln!("Installing the Python peers in {}", environment.display());
        output(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&environment))?;
        let install = [
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-compile",
            "--disable-pip-version-check",
            "--requirement",
        ];
        output(Command::new(&python).args(install).arg(&requirements))?;
        fs::copy(&requirements, &installed)?;
    }
    Ok(python)
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
