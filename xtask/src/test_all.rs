//! Every check. One that fails does not hide the others.
//!
//! They run in two lanes side by side, since much of each keeps only one core busy. The checks of the
//! first lane share the workspace's build, and those of the second build in the boards' folders.

use std::process::Command;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use runner::costs::table::Table;
use runner::cross_check::{self, CrossCheck};
use runner::process::{self, cargo};
use runner::{
    BOARDS, Board, Sources, c_library, costs, embassy, firmware, no_panic, python, root, setup,
};

const DENY: &str = "--locked -- --deny warnings";

type Check = (&'static str, fn() -> Result<()>);

const ON_THE_HOST: &[Check] = &[
    ("rustfmt", formatting),
    ("ruff and mypy", python::lint),
    ("clippy", lints),
    ("each feature of the no_std crates", features),
    ("unit, property and doc tests", || process::run(&mut cargo("test --workspace --locked"))),
    ("examples", examples),
    ("Python package", python::test),
    ("API documentation", documentation),
];

/// This ends the first lane. Like all of the second, it needs QEMU or GCC's sanitizers, which set-up
/// provides only on Linux.
const TESTS_ON_THE_BOARDS: Check = ("tests on the boards", || {
    // The whole workspace again, so that cargo reuses the build of the other tests.
    process::run(&mut cargo("test --workspace --locked --tests -- --ignored on_board"))
});

const ON_THE_BOARDS: &[Check] = &[
    ("no-panic link", || no_panic::check(&no_panic::BOARDS, &Sources::all("probes")?)),
    ("cost gate", cost_gate),
    ("C library", c_library::check),
    ("Embassy example", || embassy::check().map(|cuts| eprintln!("{cuts} power cuts"))),
    ("cross-check", same_bits),
];

pub(crate) fn run(only: &[String]) -> Result<()> {
    let start = Instant::now();
    setup::linters()?;
    let mut lanes = [ON_THE_HOST.to_vec(), Vec::new()];
    if cfg!(target_os = "linux") {
        setup::boards(&BOARDS)?;
        lanes[0].push(TESTS_ON_THE_BOARDS);
        lanes[1].extend(ON_THE_BOARDS);
    } else {
        setup::targets(&BOARDS)?;
        let names: Vec<_> =
            ON_THE_BOARDS.iter().chain([&TESTS_ON_THE_BOARDS]).map(|it| it.0).collect();
        println!("These checks need Linux, and are left out: {}.", names.join("; "));
    }
    for lane in &mut lanes {
        lane.retain(|(name, _)| only.is_empty() || only.iter().any(|part| name.contains(part)));
    }
    let count = lanes.concat().len();
    ensure!(count > 0, "no check has such a name");
    let failed = thread::scope(|scope| {
        let second = scope.spawn(|| failures_in(&lanes[1], start));
        [failures_in(&lanes[0], start), second.join().expect("a check has panicked")].concat()
    });
    ensure!(failed.is_empty(), "these checks failed: {}", failed.join("; "));
    if std::env::var_os("MICROBAYES_REFERENCE_DATA").is_none() {
        println!("Tests on public data were skipped: MICROBAYES_REFERENCE_DATA is not set.");
    }
    println!("{count} checks passed in {} s.", start.elapsed().as_secs());
    Ok(())
}

/// Runs the checks in turn, and gives the names of those that fail.
fn failures_in(lane: &[Check], start: Instant) -> Vec<&'static str> {
    let fails = |(name, check): &&Check| {
        eprintln!("\n== {name} (at {} s)", start.elapsed().as_secs());
        check().inspect_err(|error| eprintln!("error in {name}: {error:#}")).is_err()
    };
    let failed = lane.iter().filter(fails).map(|&(name, _)| name).collect();
    eprintln!("\n== a lane has ended (at {} s)", start.elapsed().as_secs());
    failed
}

/// By file, since no module tree reaches the scenarios, and some crates are workspaces apart.
fn formatting() -> Result<()> {
    let (mut folders, mut files) = (vec![root().to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir()? {
            let path = entry?.path();
            if path.is_dir() && !path.ends_with("target") && !path.ends_with(".git") {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                files.push(path);
            }
        }
    }
    // Windows limits the length of a command.
    files.chunks(100).try_for_each(|files| {
        process::run(Command::new("rustfmt").args(["--check", "--edition", "2024"]).args(files))
    })
}

fn lints() -> Result<()> {
    process::run(&mut cargo(&format!("clippy --workspace --all-targets --all-features {DENY}")))?;
    for board in [Board::CORTEX_M4F, Board::RISCV32IMAC] {
        // The no-panic program has a panic handler of its own, so it is built apart.
        for features in ["cross-check,costs,replay", "no-panic"] {
            let words = format!("clippy --release --features {features} {DENY}");
            process::run(&mut firmware::cargo_for(board, &words)?)?;
        }
    }
    c_library::lint()?;
    process::run(&mut embassy::cargo(&format!("clippy --release {DENY}"))?)
}

/// Clippy on the workspaces that `test-all` leaves out, since their dependencies are many.
pub(crate) fn lint_tools() -> Result<()> {
    setup::linters()?;
    setup::targets(&[Board::CORTEX_M4F])?;
    for (folder, packages) in [
        ("crates/microbayes-c", "--package header"),
        ("fuzz", ""),
        ("harness/peers", "--workspace"),
    ] {
        let mut command =
            cargo(&format!("clippy {packages} --all-targets --keep-going -- --deny warnings"));
        // Nothing is linked, so any name spares the build of libFuzzer's C++.
        command.env("CUSTOM_LIBFUZZER_PATH", root().join("target/libfuzzer.a"));
        // In one folder, and with no debug information, they share their macros' builds.
        command.env("CARGO_TARGET_DIR", root().join("target/lint"));
        command.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        process::run(command.current_dir(root().join(folder)))?;
    }
    let mut command = firmware::cargo_for(Board::CORTEX_M4F, &format!("clippy --release {DENY}"))?;
    process::run(command.current_dir(root().join("harness/peers/chip")))
}

/// On a target without `std`, where a feature that needs it cannot pass.
fn features() -> Result<()> {
    let sets = ["", "defmt", "serde", "snapshot", "defmt,snapshot"].map(|set| ("microbayes", set));
    for (package, set) in
        [("microbayes-math", ""), ("microbayes-math", "defmt")].iter().chain(&sets)
    {
        let words = format!("clippy --locked --package {package} --no-default-features");
        let mut command = firmware::cargo_for(Board::CORTEX_M4F, &words)?;
        command.current_dir(root()).args(["--features", set, "--", "--deny", "warnings"]);
        process::run(&mut command)?;
    }
    Ok(())
}

fn examples() -> Result<()> {
    for entry in root().join("crates/microbayes/examples").read_dir()? {
        let name = entry?.path().with_extension("");
        process::run(cargo("run --quiet --locked --example").args(name.file_name()))?;
    }
    Ok(())
}

fn documentation() -> Result<()> {
    let mut command = cargo("doc --workspace --all-features --no-deps --locked");
    process::run(command.env("RUSTDOCFLAGS", "--deny warnings"))
}

fn same_bits() -> Result<()> {
    let comparisons = CrossCheck::new(Sources::all("checks")?)?.on(&BOARDS)?;
    let values: u64 = comparisons.iter().map(|comparison| comparison.values).sum();
    eprintln!("{values} values in {} runs", comparisons.len());
    cross_check::require_same(&comparisons)
}

fn cost_gate() -> Result<()> {
    let measured = Table::measured(costs::measure(&BOARDS, &Sources::all("costs")?)?)?;
    eprintln!("{} costs", measured.costs.len());
    measured.hold_to(&Table::committed()?)
}
