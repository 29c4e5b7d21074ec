//! Building the programs of `harness/c` with CMake, and running them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::chip::Chip;
use crate::firmware::Image;
use crate::qemu::Run;
use crate::{Board, process, root};

const SANITIZERS: &str = "-g -fsanitize=address,undefined -fno-sanitize-recover=all";

/// Where the programs run.
#[derive(Clone, Copy)]
pub(super) enum Platform {
    Host,
    Chip(Chip),
}

impl Platform {
    /// The programs that check themselves.
    pub(super) fn tests(self) -> Vec<&'static str> {
        let own: &[_] = match self {
            Self::Host => &["cplusplus"],
            Self::Chip(_) => &["float_modes", "stack"],
        };
        [&["answers", "format_1", "kalman", "refusals", "sums"], own].concat()
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Host => "host with sanitizers",
            Self::Chip(chip) => chip.own_folder(),
        })
    }
}

pub(super) struct Programs {
    platform: Platform,
    folder: TempDir,
}

impl Programs {
    /// `library` is the folder of one library, or the bundle.
    pub(super) fn configure(platform: Platform, library: &Path, models: &Path) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let path = |name: &str, path: &Path| format!("-D{name}={}", path.display());
        let mut cmake = without_rust("cmake")?;
        cmake.arg("-S").arg(root().join("harness/c")).arg("-B").arg(folder.path());
        cmake.args([path("MICROBAYES", library), path("MODELS", models)]);
        if let Platform::Chip(chip) = platform {
            let gcc = chip.gcc(chip.own_folder());
            cmake.args([
                "-DCMAKE_SYSTEM_NAME=Generic",
                "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
                &format!("-DCMAKE_C_COMPILER={}", gcc.program),
                &format!("-DCMAKE_C_FLAGS={}", gcc.flags),
                &format!("-DCMAKE_EXE_LINKER_FLAGS={}", gcc.link_flags),
                &format!("-DMICROBAYES_CHIP={}", chip.own_folder()),
                &path("STARTUP", &gcc.startup),
            ]);
        } else {
            cmake.args(["C", "CXX"].map(|name| format!("-DCMAKE_{name}_FLAGS={SANITIZERS}")));
        }
        process::read(&mut cmake)?;
        Ok(Self { platform, folder })
    }

    pub(super) fn build(&self, program: &str) -> Result<PathBuf> {
        let mut cmake = without_rust("cmake")?;
        process::read(cmake.arg("--build").arg(self.folder.path()).args(["--target", program]))?;
        Ok(self.folder.path().join(program))
    }

    /// What a program prints. It fails unless the program ends with status 0.
    pub(super) fn run(&self, program: &str) -> Result<String> {
        let path = self.build(program)?;
        match self.platform {
            // Nothing here allocates, and the leak checker cannot run in some containers.
            Platform::Host => {
                process::read(Command::new(path).env("ASAN_OPTIONS", "detect_leaks=0"))
            }
            Platform::Chip(chip) => emulate(chip.board, &path),
        }
    }
}

/// What a program prints on a board whose clock counts instructions.
pub(super) fn emulate(board: Board, program: &Path) -> Result<String> {
    let (image, mut output) = (Image::copy(board, program)?, Vec::new());
    let outcome = Run { counts_instructions: true, ..Run::new(&image, &[]) }.output(|bytes| {
        output.extend(bytes);
        Ok(())
    });
    let output = String::from_utf8(output)?;
    outcome.with_context(|| format!("{} failed\n{output}", program.display()))?;
    Ok(output)
}

/// Runs `program` as a C programmer would, with neither cargo nor rustc on the `PATH`.
pub(super) fn without_rust(program: &str) -> Result<Command> {
    let path = env::var_os("PATH").unwrap_or_default();
    let has = |folder: &PathBuf, tool| which::which_in(tool, Some(folder), folder).is_ok();
    let folders = env::split_paths(&path).filter(|it| !has(it, "cargo") && !has(it, "rustc"));
    let mut command = Command::new(program);
    command.env("PATH", env::join_paths(folders)?);
    Ok(command)
}
