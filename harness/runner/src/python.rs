//! Python's tools, in a virtual environment under `target/`, and the tests of the Python package.

use std::collections::BTreeMap;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::cross_check::FLOATS;
use crate::firmware::Image;
use crate::qemu::Run;
use crate::{Board, Sources, process, root, setup};

/// The package, from the root.
pub(crate) const PACKAGE: &str = "crates/microbayes-py";

/// Runs ruff on every script, and mypy on those that are not tests.
pub fn lint() -> Result<()> {
    let python = tools()?;
    for words in ["ruff format --check", "ruff check", "mypy"] {
        process::run(Command::new(&python).current_dir(root()).arg("-m").args(words.split(' ')))?;
    }
    Ok(())
}

/// Builds the package and runs pytest, which compares it with the command and, on Linux, with a board.
pub fn test() -> Result<()> {
    let (python, folder) = (tools()?, tempfile::tempdir()?);
    // These targets give every dependency the features that `cargo test --workspace` built it with.
    let build = "build --workspace --lib --bin microbayes --examples --locked --target-dir";
    process::run(process::cargo(build).arg(root().join("target")))?;
    let built = root().join("target/debug");
    assemble(&built.join(format!("{DLL_PREFIX}microbayes_py{DLL_SUFFIX}")), folder.path())?;

    let mut pytest = Command::new(python);
    pytest.current_dir(root().join(PACKAGE)).args(["-m", "pytest", "--quiet"]);
    pytest.env("PYTHONPATH", folder.path());
    pytest.env("MICROBAYES_COMMAND", built.join(format!("microbayes{EXE_SUFFIX}")));
    if cfg!(target_os = "linux") {
        let file = folder.path().join("board.json");
        fs::write(&file, serde_json::to_vec(&snapshots_of(Board::CORTEX_M4F)?)?)?;
        pytest.env("MICROBAYES_BOARD_SNAPSHOTS", file);
    }
    process::run(&mut pytest)
}

/// Lays out the package in `folder` as its wheel does.
fn assemble(library: &Path, folder: &Path) -> Result<()> {
    let package = folder.join("microbayes");
    fs::create_dir(&package)?;
    for entry in root().join(PACKAGE).join("python/microbayes").read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), package.join(entry.file_name()))?;
        }
    }
    fs::copy(library, package.join(if cfg!(windows) { "_native.pyd" } else { "_native.abi3.so" }))?;
    Ok(())
}

/// The bytes that a board saves in the package's scenario, by estimator and float.
fn snapshots_of(board: Board) -> Result<BTreeMap<String, Vec<u8>>> {
    setup::boards(&[board])?;
    let scenario = Sources(vec![root().join(PACKAGE).join("tests/board/saves.rs")]);
    let (image, mut saved) =
        (Image::build(board, "cross-check", &scenario, |_| ())?, BTreeMap::new());
    for float in FLOATS {
        Run::new(&image, &["saves", float]).records(|record| {
            if let Some(value) = record.into_value() {
                let bytes: &mut Vec<u8> =
                    saved.entry(format!("{}/{float}", value.label)).or_default();
                bytes.push(value.number.to_f64() as u8);
            }
            Ok(())
        })?;
    }
    Ok(saved)
}

/// The interpreter of the virtual environment in `folder`, which is made if it has no pip.
pub(crate) fn interpreter(folder: &Path) -> Result<PathBuf> {
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if process::read(Command::new(&python).args(["-m", "pip", "--version"])).is_err() {
        eprintln!("Making a Python environment in {}", folder.display());
        process::read(setup::python()?.args(["-m", "venv", "--clear"]).arg(folder))?;
    }
    Ok(python)
}

/// One of pip's commands, which says nothing unless it fails.
pub(crate) fn pip(python: &Path, words: &str) -> Command {
    let mut command = Command::new(python);
    command.args("-m pip --quiet --disable-pip-version-check".split(' ')).args(words.split(' '));
    command
}

/// The interpreter of the environment in `folder`, which has the packages of `requirements`.
pub(crate) fn environment(folder: &str, requirements: &str) -> Result<PathBuf> {
    let python = interpreter(&root().join(folder))?;
    // With the packages in place this is quick, and needs no network.
    process::read(pip(&python, "install --requirement").arg(root().join(requirements)))?;
    Ok(python)
}

/// The interpreter that has ruff, mypy and pytest.
fn tools() -> Result<PathBuf> {
    environment("target/python", "harness/runner/requirements.txt")
}
