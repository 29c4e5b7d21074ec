//! Building the C library with its headers, and checking it from C.

mod archive;
mod budgets;
mod header;
mod programs;
mod reference;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

pub use self::header::write_header;
use self::programs::{Platform, Programs};
use crate::setup::{self, Tool};
use crate::{BOARDS, Board, firmware, process, root, sysroot};

const TOOLS: [Tool; 3] = [
    Tool { program: "cmake", packages: ["cmake", "cmake", "cmake", "cmake", "Kitware.CMake"] },
    Tool { program: "make", packages: ["make", "make", "make", "make", "GnuWin32.Make"] },
    Tool { program: "c++", packages: ["g++", "gcc-c++ libasan libubsan", "gcc", "gcc", "LLVM"] },
];

/// Builds the library, its headers and its CMake file for `target`, in the folder `out`.
pub fn build(target: &str, out: &Path) -> Result<()> {
    let known = process::read(Command::new("rustc").arg("--print=target-list"))?;
    ensure!(
        known.lines().any(|known| known == target),
        "{target} is not a Rust target. For a Cortex-M4F, give thumbv7em-none-eabihf"
    );
    sysroot::provide(target)?;
    eprintln!("Building the C library for {target}");
    // A board's folder may have the dependencies built already.
    let board = BOARDS.into_iter().find(|board| board.target == target && board.cpu.is_none());
    let folder = board.map_or_else(target_folder, firmware::target_folder);
    let object = compile(cargo("rustc", target, &folder)?, &folder, target, &[])?;
    archive::install(&object, out)
}

/// Runs the C example and tests on the host and on two boards, and holds the library to its
/// budgets.
pub fn check() -> Result<()> {
    setup::tools(&TOOLS)?;
    setup::arm_gcc()?;
    setup::boards(&[Board::CORTEX_M4F, Board::CORTEX_M0])?;
    let models = tempfile::tempdir()?;
    reference::export_models(models.path())?;
    let expected = reference::results(models.path())?;
    Platform::ALL.par_iter().try_for_each(|&platform| {
        let library = tempfile::tempdir()?;
        let checked = check_on(platform, library.path(), models.path(), &expected);
        checked.with_context(|| format!("the C library on {platform}"))
    })
}

/// Runs clippy on the library, which is a workspace of its own.
pub fn lint() -> Result<()> {
    let board = Board::CORTEX_M4F;
    let mut command = cargo("clippy", board.target, &firmware::target_folder(board))?;
    process::run(command.args(["--", "--deny", "warnings"]))
}

fn check_on(platform: Platform, library: &Path, models: &Path, expected: &[f32]) -> Result<()> {
    if let Platform::Board(board, _) = platform {
        build(board.target, library)?;
        archive::require_own_symbols_and_no_panic(&library.join(archive::NAME))?;
    } else {
        header::require_fresh()?;
        build_sanitized(library)?;
    }
    let programs = Programs::build(platform, library, models)?;
    reference::require_same(&programs.run("example")?, expected)?;
    eprintln!("{platform}: the C example gives the {} results of Rust", expected.len());
    for test in platform.tests() {
        programs.run(test)?.lines().for_each(|line| eprintln!("{platform}: {line}"));
    }
    if let Platform::Board(board, _) = platform {
        budgets::hold_flash(board, &programs)?;
        budgets::hold_overhead(board, &library.join(archive::NAME))?;
    }
    Ok(())
}

/// For the host, with the library's own reads and writes under the address sanitizer too.
fn build_sanitized(out: &Path) -> Result<()> {
    let flags =
        ["-Zsanitizer=address", "-Cunsafe-allow-abi-mismatch=sanitizer", "-Cdebug-assertions"];
    archive::install(&compile(host_cargo()?, &target_folder(), "sanitized", &flags)?, out)
}

/// Runs `cargo rustc`, and gives the one object that holds all the Rust code.
fn compile(mut cargo: Command, folder: &Path, name: &str, flags: &[&str]) -> Result<Vec<u8>> {
    let object = folder.join(format!("microbayes-{name}.o"));
    cargo.args(["--", "-Cpanic=abort"]).args(flags).arg(format!("--emit=obj={}", object.display()));
    let _lock = firmware::lock(&format!("c-{name}"))?;
    process::read(&mut cargo)?;
    Ok(fs::read(object)?)
}

/// A task of cargo on the library's crate.
fn cargo(task: &str, target: &str, folder: &Path) -> Result<Command> {
    let sysroot = sysroot::substitute(target)?.map(|path| format!("--sysroot={}", path.display()));
    let mut command = process::cargo(&format!("{task} --release --locked --target {target}"));
    command.env("CARGO_ENCODED_RUSTFLAGS", sysroot.unwrap_or_default());
    command.env("CARGO_TARGET_DIR", folder).current_dir(crate_folder());
    Ok(command)
}

/// A quick `cargo rustc` for the host. Sanitizers and macro expansion need the unstable flags.
fn host_cargo() -> Result<Command> {
    let host = process::read(Command::new("rustc").arg("--print=host-tuple"))?;
    let mut command = cargo("rustc", host.trim(), &target_folder())?;
    command.env("RUSTC_BOOTSTRAP", "microbayes_c").env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    Ok(command)
}

fn crate_folder() -> PathBuf {
    root().join("crates/microbayes-c")
}

fn target_folder() -> PathBuf {
    root().join("target/c")
}
