//! The bundle for people with no Rust: a library for each chip, laid out as an Arduino library.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::chip::Chip;
use super::programs::{Platform, Programs, emulate, without_rust};
use super::reference::Reference;
use super::{TOOLS, archive, crate_folder, object_for};
use crate::{process, root, setup};

const EXAMPLE: &str = "example/calibrate.c";
const FILES: [&str; 5] = [
    "README.md",
    "library.properties",
    EXAMPLE,
    "example/Makefile",
    "examples/Calibrate/Calibrate.ino",
];

/// Builds the bundle in the folder `out`.
pub fn write(out: &Path) -> Result<()> {
    archive::make_folder(out)?;
    setup::targets(&Chip::ALL.map(|chip| chip.board))?;
    let objects = Chip::ALL.par_iter().with_max_len(1).map(|chip| object_for(chip.processor()));
    let objects = objects.collect::<Result<Vec<_>>>()?;
    let sizes = archive::sizes_header(&objects[0])?;
    for (chip, object) in Chip::ALL.iter().zip(&objects) {
        let name = chip.own_folder();
        ensure!(archive::sizes_header(object)? == sizes, "{name} needs a header of its own");
        for folder in chip.folders {
            archive::write_library(object, &out.join("src").join(folder))?;
        }
    }
    archive::write_headers(&sizes, &out.join("src"))?;
    archive::write_build_files(out)?;
    for name in FILES {
        let (text, file) = (source(name)?, out.join(name));
        archive::make_folder(file.parent().context("a file is in a folder")?)?;
        fs::write(file, text.replace("@VERSION@", env!("CARGO_PKG_VERSION")))?;
    }
    for name in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(name), out.join(name))?;
    }
    Ok(())
}

fn source(name: &str) -> Result<String> {
    Ok(fs::read_to_string(crate_folder().join("bundle").join(name))?)
}

/// Builds the bundle, links each library with CMake and with Make, and runs the programs.
pub fn check() -> Result<()> {
    setup::tools(&TOOLS)?;
    setup::arm_gcc()?;
    setup::riscv_gcc()?;
    setup::boards(&Chip::ALL.map(|chip| chip.board))?;
    let manual = fs::read_to_string(root().join("docs/c.md"))?;
    ensure!(manual.contains(&source(EXAMPLE)?), "docs/c.md does not show {EXAMPLE} as it is");
    let (reference, bundle) = (Reference::new()?, root().join("target/c/bundle"));
    _ = fs::remove_dir_all(&bundle);
    write(&bundle)?;

    let counts = Chip::ALL.par_iter().map(|&chip| {
        let name = chip.own_folder();
        for folder in chip.folders {
            let output =
                run_example(chip, folder, &bundle).with_context(|| format!("Make for {folder}"))?;
            let shown = format!("```text\n{output}```");
            ensure!(
                manual.contains(&shown),
                "docs/c.md does not show what {folder} prints:\n{output}"
            );
        }
        let count =
            run_tests(chip, &bundle, &reference).with_context(|| format!("CMake for {name}"))?;
        let cost = count.map(|count| format!("; {count} instructions an update"));
        eprintln!("{name}: the host's bits{}", cost.unwrap_or_default());
        Ok(count.map(|count| (name, count)))
    });
    let counts = counts.collect::<Result<Vec<_>>>()?;
    require_use_of_the_fpu(&counts.into_iter().flatten().collect::<Vec<_>>())
}

/// Builds the bundle's example with its Makefile, and gives what it prints.
fn run_example(chip: Chip, folder: &str, bundle: &Path) -> Result<String> {
    // Make cannot name a path with a space, so the files are copied to where it needs none.
    let (scratch, gcc) = (tempfile::tempdir()?, chip.gcc(folder));
    let library = format!("src/{folder}/{}", archive::NAME);
    let headers = ["src/microbayes.h", "src/microbayes_sizes.h"];
    for name in [&library, "microbayes.mk", EXAMPLE, "example/Makefile"].into_iter().chain(headers)
    {
        let copy = scratch.path().join(name);
        archive::make_folder(copy.parent().context("a file is in a folder")?)?;
        fs::copy(bundle.join(name), copy)?;
    }
    let example = scratch.path().join("example");
    process::read(without_rust("make")?.current_dir(&example).args([
        format!("MICROBAYES_CHIP={folder}"),
        format!("CC={}", gcc.program),
        format!("CFLAGS={} -Os -Wall -Wextra -Werror", gcc.flags),
        format!("LDFLAGS={}", gcc.link_flags),
        format!("STARTUP=\"{}\"", gcc.startup.display()),
    ]))?;
    // A Cortex-M7 may take the M4F's library, and its program then needs the M7's board.
    let mut boards = Chip::ALL.into_iter().map(|chip| chip.board);
    let board = boards.find(|board| folder.split('/').next() == Some(board.name));
    emulate(board.unwrap_or(chip.board), &example.join("calibrate.elf"))
}

/// Runs the programs of `harness/c`. On a Cortex-M, gives the instructions in an update.
fn run_tests(chip: Chip, bundle: &Path, reference: &Reference) -> Result<Option<u32>> {
    let library = bundle.join("src").join(chip.own_folder()).join(archive::NAME);
    archive::require_own_symbols_and_no_panic(&library)?;
    let platform = Platform::Chip(chip);
    let programs = Programs::configure(platform, bundle, reference.models())?;
    reference.require_same(&programs.run("example")?)?;
    platform.tests().into_iter().try_for_each(|test| programs.run(test).map(drop))?;
    chip.board.is_arm().then(|| Ok(programs.run("instructions")?.trim().parse()?)).transpose()
}

/// With no FPU, a softfp library would take over twenty times the instructions of its chip's hard-float
/// one. It may take a third more: for a named Cortex-M4 or M33 the compiler splits each
/// multiply-accumulate in two, which takes fewer cycles.
fn require_use_of_the_fpu(counts: &[(&str, u32)]) -> Result<()> {
    for &(name, soft) in counts.iter().filter(|(name, _)| name.ends_with("softfp")) {
        let twin = name.replace("softfp", "hard");
        let &(_, hard) = counts.iter().find(|(name, _)| *name == twin).context(twin)?;
        ensure!(3 * soft <= 4 * hard, "{name} takes {soft} instructions, against {hard}");
    }
    Ok(())
}
