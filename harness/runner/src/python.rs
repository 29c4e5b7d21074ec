//! Python's tools, in a virtual environment under `target/`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::{process, root, setup};

/// Runs ruff on every script, and mypy on those that are not tests.
pub fn lint() -> Result<()> {
    let python = environment("target/python", "harness/runner/requirements.txt")?;
    for words in ["ruff format --check", "ruff check", "mypy"] {
        process::run(Command::new(&python).current_dir(root()).arg("-m").args(words.split(' ')))?;
    }
    Ok(())
}

/// The interpreter of the environment in `folder`, which has the packages of `requirements`.
pub(crate) fn environment(folder: &str, requirements: &str) -> Result<PathBuf> {
    let (folder, requirements) = (root().join(folder), root().join(requirements));
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if process::read(Command::new(&python).args(["-m", "pip", "--version"])).is_err() {
        eprintln!("Installing Python packages in {}", folder.display());
        process::read(setup::python()?.args(["-m", "venv", "--clear"]).arg(&folder))?;
    }
    // With the packages in place this is quick, and needs no network.
    let install = "-m pip install --quiet --disable-pip-version-check --requirement";
    process::read(Command::new(&python).args(install.split(' ')).arg(requirements))?;
    Ok(python)
}
