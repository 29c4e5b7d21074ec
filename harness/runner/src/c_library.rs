//! Building the C library with its headers, and checking it from C.

mod archive;
mod budgets;
mod bundle;
mod chip;
mod header;
mod programs;
mod reference;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use rayon::prelude::*;

pub use self::bundle::{check as check_bundle, write as write_bundle};
use self::chip::{Chip, Processor};
pub use self::header::write_header;
use self::programs::{Platform, Programs};
use self::reference::Reference;
use crate::setup::{self, Tool};
use crate::{BOARDS, BadInput, Board, firmware, process, root, sysroot};

const TOOLS: [Tool; 3] = [
    Tool { program: "cmake", packages: ["cmake", "cmake", "cmake", "cmake", "Kitware.CMake"] },
    Tool { program: "make", packages: ["make", "make", "make", "make", "GnuWin32.Make"] },
    Tool { program: "c++", packages: ["g++", "gcc-c++ libasan libubsan", "gcc", "gcc", "LLVM"] },
];

/// At opt-level "s" an update would take 40% more instructions. With these flags, level 2 saves
/// nearly as much flash and is as quick as level 3: it writes out loops of a known length, and
/// inlines little but the kernels, which ask for it.
const FOR_LESS_FLASH: [&str; 5] = [
    "-Cllvm-args=-unroll-max-upperbound=0",
    "-Cllvm-args=-unroll-runtime=false",
    "-Cllvm-args=-unroll-allow-partial=false",
    "-Cllvm-args=-inline-threshold=75",
    "-Cllvm-args=-unroll-threshold=300",
];

/// Builds the library for `target` and `cpu`, with its headers and build files, in the folder `out`.
pub fn build(target: &str, cpu: Option<&str>, out: &Path) -> Result<()> {
    let processor = Processor { target, cpu };
    processor.check().map_err(BadInput::mark)?;
    if let Some(cpu) = processor.likely_cpu_with_fpu() {
        eprintln!(
            "warning: this library will not use an FPU. If the chip has one, as under GCC's \
             -mfloat-abi=softfp, name it: --cpu {cpu}"
        );
    }
    sysroot::provide(target)?;
    archive::install(&object_for(processor)?, out)
}

/// Runs the C example and tests on the host and on two boards, and holds the library to its
/// budgets.
pub fn check() -> Result<()> {
    setup::tools(&TOOLS)?;
    setup::arm_gcc()?;
    setup::boards(&[Board::CORTEX_M4F, Board::CORTEX_M0])?;
    let reference = Reference::new()?;
    let platforms =
        [Platform::Host, Platform::Chip(Chip::CORTEX_M4F), Platform::Chip(Chip::CORTEX_M0)];
    // Each platform is checked to the end, so that one run shows every figure.
    let outcomes: Vec<_> = platforms
        .par_iter()
        .map(|&it| check_on(it, &reference).with_context(|| format!("the C library on {it}")))
        .collect();
    outcomes.into_iter().collect()
}

/// Runs clippy on the library, which is a workspace of its own.
pub fn lint() -> Result<()> {
    let board = Board::CORTEX_M4F;
    let mut command =
        cargo("clippy", Chip::CORTEX_M4F.processor(), &firmware::target_folder(board))?;
    process::run(command.args(["--", "--deny", "warnings"]))
}

fn check_on(platform: Platform, reference: &Reference) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let library = folder.path();
    if let Platform::Chip(chip) = platform {
        archive::install(&object_for(chip.processor())?, library)?;
        archive::require_own_symbols_and_no_panic(&library.join(archive::NAME))?;
    } else {
        header::require_fresh()?;
        build_sanitized(library)?;
    }
    let programs = Programs::configure(platform, library, reference.models())?;
    reference.require_same(&programs.run("example")?)?;
    eprintln!("{platform}: the C example gives the bits of Rust on the host");
    for test in platform.tests() {
        programs.run(test)?.lines().for_each(|line| eprintln!("{platform}: {line}"));
    }
    if let Platform::Chip(chip) = platform {
        let flash = budgets::hold_flash(chip.board, &programs);
        budgets::hold_overhead(chip.board, &library.join(archive::NAME)).and(flash)?;
    }
    Ok(())
}

/// The library's code. Cargo keeps it, so the checks and the bundle share one build of each.
fn object_for(processor: Processor<'_>) -> Result<Vec<u8>> {
    let Processor { target, cpu } = processor;
    let name = cpu.map_or_else(|| target.into(), |cpu| format!("{target}-{cpu}"));
    eprintln!("Building the C library for {name}");
    // A board's folder may have the macros built already. Folders apart build side by side.
    let board = BOARDS.into_iter().find(|board| (board.target, board.cpu) == (target, cpu));
    let folder =
        board.map_or_else(|| target_folder().join("for").join(&name), firmware::target_folder);
    compile(cargo("rustc", processor, &folder)?, &folder, &name, &[])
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
fn cargo(task: &str, processor: Processor<'_>, folder: &Path) -> Result<Command> {
    let (target, mut flags) = (processor.target, processor.rust_flags());
    flags.extend(FOR_LESS_FLASH.map(String::from));
    flags.extend(sysroot::substitute(target)?.map(|path| format!("--sysroot={}", path.display())));
    let mut command = process::cargo(&format!("{task} --release --locked --target {target}"));
    command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    command.env("CARGO_TARGET_DIR", folder).current_dir(crate_folder());
    Ok(command)
}

/// A quick `cargo rustc` for the host. Sanitizers and macro expansion need the unstable flags.
fn host_cargo() -> Result<Command> {
    let host = process::read(Command::new("rustc").arg("--print=host-tuple"))?;
    let mut command =
        cargo("rustc", Processor { target: host.trim(), cpu: None }, &target_folder())?;
    command.env("RUSTC_BOOTSTRAP", "microbayes_c").env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    Ok(command)
}

fn crate_folder() -> PathBuf {
    root().join("crates/microbayes-c")
}

fn target_folder() -> PathBuf {
    root().join("target/c")
}
