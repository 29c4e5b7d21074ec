//! Building the programs of `harness/c` with CMake, and running them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::firmware::Image;
use crate::qemu::Run;
use crate::{Board, process, root};

const SANITIZERS: &str = "-g -fsanitize=address,undefined -fno-sanitize-recover=all";

/// Where the programs run.
#[derive(Clone, Copy)]
pub(super) enum Platform {
    Host,
    /// A board, and GCC's flags for it.
    Board(Board, &'static str),
}

impl Platform {
    pub(super) const ALL: [Self; 3] = [
        Self::Host,
        Self::Board(Board::CORTEX_M4F, "-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard"),
        Self::Board(Board::CORTEX_M0, "-mcpu=cortex-m0 -mfloat-abi=soft"),
    ];

    /// The programs that check themselves.
    pub(super) fn tests(self) -> [&'static str; 5] {
        let own = if matches!(self, Self::Host) { "cplusplus" } else { "float_modes" };
        ["answers", "kalman", "refusals", "sums", own]
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("host with sanitizers"),
            Self::Board(board, _) => board.fmt(f),
        }
    }
}

pub(super) struct Programs {
    platform: Platform,
    folder: TempDir,
}

impl Programs {
    pub(super) fn build(platform: Platform, library: &Path, models: &Path) -> Result<Self> {
        let (source, folder) = (root().join("harness/c"), tempfile::tempdir()?);
        let path = |name: &str, path: &Path| format!("-D{name}={}", path.display());
        let mut configure = Command::new("cmake");
        configure.arg("-S").arg(&source).arg("-B").arg(folder.path());
        configure.args([path("MICROBAYES", library), path("MODELS", models)]);
        match platform {
            Platform::Host => configure
                .args(["C", "CXX"].map(|name| format!("-DCMAKE_{name}_FLAGS={SANITIZERS}"))),
            Platform::Board(board, cpu) => configure.args([
                path("CMAKE_TOOLCHAIN_FILE", &source.join("board/arm-none-eabi.cmake")),
                path("MEMORY", &root().join("harness/firmware/memory").join(board.memory)),
                format!("-DCPU={cpu}"),
            ]),
        };
        process::read(&mut configure)?;
        process::read(Command::new("cmake").arg("--build").arg(folder.path()))?;
        Ok(Self { platform, folder })
    }

    pub(super) fn path(&self, program: &str) -> PathBuf {
        self.folder.path().join(program)
    }

    /// What a program prints. It fails unless the program ends with status 0.
    pub(super) fn run(&self, program: &str) -> Result<String> {
        let Platform::Board(board, _) = self.platform else {
            // Nothing here allocates, and the leak checker cannot run in some containers.
            let mut command = Command::new(self.path(program));
            return process::read(command.env("ASAN_OPTIONS", "detect_leaks=0"));
        };
        let (image, mut output) = (Image::copy(board, &self.path(program))?, Vec::new());
        let outcome = Run::new(&image, &[]).output(|bytes| {
            output.extend(bytes);
            Ok(())
        });
        outcome.with_context(|| format!("{program} failed"))?;
        Ok(String::from_utf8(output)?)
    }
}
