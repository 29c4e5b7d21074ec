//! Using the project as a newcomer would: outside the checkout, from its packages and from git.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::firmware::{self, Image};
use crate::qemu::Run;
use crate::{Board, process, python, root, setup};

const BOARD: Board = Board::CORTEX_M4F;
const VERSION: &str = env!("CARGO_PKG_VERSION");
const CRATES: [&str; 7] = [
    "microbayes-math",
    "microbayes",
    "microbayes-io",
    "microbayes-diagnostics",
    "microbayes-em",
    "microbayes-host",
    "microbayes-cli",
];

/// Builds and runs the README's first example as new firmware, and installs and runs the command,
/// from the output of `cargo package` and from a git URL. Then the same for the Python package, whose
/// wheel is built from that URL. Git sees only what is committed.
pub fn check() -> Result<()> {
    setup::boards(&[BOARD])?;
    let outside = tempfile::tempdir()?;
    let outside = outside.path();

    eprintln!("From the packages");
    let packaged = package(outside)?;
    let patches = outside.join("patches.toml");
    fs::write(&patches, format!("[patch.crates-io]\n{packaged}"))?;
    let patched = |command: &mut Command| _ = command.arg("--config").arg(&patches);
    run_firmware(outside, &format!("\"{VERSION}\""), patched)?;
    run_command(outside, |install| {
        patched(install.arg("--path").arg(outside.join(format!("microbayes-cli-{VERSION}"))));
    })?;

    eprintln!("From git");
    let url = format!("file://{}", root().display());
    run_firmware(outside, &format!("{{ git = {url:?} }}"), |_| ())?;
    run_command(outside, |install| _ = install.args(["--git", &url, "microbayes-cli"]))?;

    eprintln!("The Python package");
    run_python(outside, &url)
}

/// `pip install` of a URL builds a wheel and installs it, so one build serves for both ways.
fn run_python(outside: &Path, url: &str) -> Result<()> {
    const JOB: &str = "import microbayes
fit = microbayes.regress([0, 1, 2, 3], [1.1, 2.9, 4.9, 7.1], precision='f32')
assert abs(fit['x'].mean - 2) < 1e-5, fit
assert 'COEFFICIENTS' in fit.export('rust') and fit.plot().svg.startswith('<svg')";
    let (python, wheels) = (python::interpreter(&outside.join("venv"))?, outside.join("wheels"));
    let mut build = python::pip(&python, "wheel --no-deps --no-cache-dir --wheel-dir");
    build.arg(&wheels).arg(format!("git+{url}#subdirectory={}", python::PACKAGE));
    // Unoptimised, and in the folder of the command's builds, to keep the check short.
    build.env("MATURIN_PEP517_ARGS", "--profile dev").env("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
    process::read(build.env("CARGO_TARGET_DIR", root().join("target/newcomer")))?;

    let wheel = wheels.read_dir()?.next().context("pip built no wheel")??.path();
    ensure!(
        wheel.to_string_lossy().contains("-abi3-"),
        "{} is for one Python only",
        wheel.display()
    );
    process::read(python::pip(&python, "install --no-compile").arg(wheel))?;
    process::read(Command::new(python).current_dir(outside).args(["-c", JOB])).map(drop)
}

/// Unpacks each crate's package in `folder`, and gives the lines that stand them in for a registry.
fn package(folder: &Path) -> Result<String> {
    let mut command = process::cargo("package --allow-dirty --no-verify --target-dir");
    process::read(command.arg(folder).args(CRATES.iter().flat_map(|name| ["--package", name])))?;
    let mut patches = Vec::new();
    for name in CRATES {
        let archive = format!("package/{name}-{VERSION}.crate");
        process::read(Command::new("tar").current_dir(folder).args(["-xzf", &archive]))?;
        let unpacked = folder.join(format!("{name}-{VERSION}"));
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            let length = fs::metadata(unpacked.join(file)).map_or(0, |file| file.len());
            ensure!(length > 500, "the package of {name} lacks {file}");
        }
        let manifest = fs::read_to_string(unpacked.join("Cargo.toml"))?;
        for key in ["description", "license", "rust-version", "keywords", "categories"] {
            ensure!(manifest.contains(&format!("\n{key} = ")), "{name} states no {key}");
        }
        patches.push(format!("{name} = {{ path = {:?} }}", unpacked.to_string_lossy()));
    }
    Ok(patches.join("\n"))
}

fn run_firmware(outside: &Path, dependency: &str, configure: impl Fn(&mut Command)) -> Result<()> {
    let readme = fs::read_to_string(root().join("README.md"))?;
    let example = readme.split_once("```rust").and_then(|(_, rest)| rest.split_once('\n'));
    let example = example.and_then(|(_, rest)| rest.split_once("```")).context("no example")?.0;
    let folder = tempfile::tempdir_in(outside)?;
    let folder = folder.path();
    fs::write(
        folder.join("Cargo.toml"),
        format!(
            "package = {{ name = 'newcomer', edition = '2024' }}
            bin = [{{ name = 'newcomer', path = 'main.rs' }}]
            [dependencies]
            cortex-m-rt = '0.7'
            semihosting = {{ version = '0.1', features = ['panic-handler'] }}
            microbayes = {dependency}"
        ),
    )?;
    fs::write(
        folder.join("main.rs"),
        format!(
            "#![no_std]\n#![no_main]\n{example}
            #[cortex_m_rt::entry]
            fn start() -> ! {{ semihosting::process::exit(main().is_err().into()) }}"
        ),
    )?;
    fs::copy(root().join("examples/embassy/memory.x"), folder.join("memory.x"))?;
    let mut build = firmware::cargo_for(BOARD, "rustc --release")?;
    configure(build.current_dir(folder));
    process::read(build.args(["--", "-Clink-arg=-Tlink.x"]))?;
    let program = firmware::target_folder(BOARD).join(BOARD.target).join("release/newcomer");
    Run::new(&Image::copy(BOARD, &program)?, &[]).output(|_| Ok(()))
}

fn run_command(outside: &Path, source: impl Fn(&mut Command)) -> Result<()> {
    let folder = tempfile::tempdir_in(outside)?;
    // Unoptimised, and with one folder for both sources, to keep the check short.
    let mut install = process::cargo("install --debug --config profile.dev.debug=false --root");
    install.arg(folder.path()).arg("--target-dir").arg(root().join("target/newcomer"));
    source(install.current_dir(outside));
    process::read(&mut install)?;

    fs::write(folder.path().join("log.csv"), "x,y\n0,1.1\n1,2.9\n2,4.9\n3,7.1\n")?;
    let mut regress = Command::new(folder.path().join(format!("bin/microbayes{EXE_SUFFIX}")));
    regress.current_dir(folder.path()).args("regress log.csv --y y --x x --json".split(' '));
    let fit: serde_json::Value = serde_json::from_str(&process::read(&mut regress)?)?;
    let slope = fit["coefficients"][1]["mean"].as_f64();
    ensure!(
        slope.is_some_and(|slope| (slope - 2.0).abs() < 1e-12),
        "the installed command gives {fit}"
    );
    Ok(())
}
