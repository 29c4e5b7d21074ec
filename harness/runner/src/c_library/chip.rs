//! The processors that the library is built for, and how GCC builds a program for each under QEMU.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{BOARDS, Board, process, root};

/// The Arm processors whose FPU the compiler uses once they are named.
const WITH_FPU: [&str; 6] =
    ["cortex-m4", "cortex-m7", "cortex-m33", "cortex-m35p", "cortex-m55", "cortex-m85"];

/// What rustc builds for.
#[derive(Clone, Copy)]
pub(super) struct Processor<'a> {
    pub target: &'a str,
    pub cpu: Option<&'a str>,
}

impl Processor<'_> {
    /// Refuses names that rustc does not know. Of a CPU it would only warn.
    pub(super) fn check(self) -> Result<()> {
        let Self { target, cpu } = self;
        let targets = process::read(Command::new("rustc").arg("--print=target-list"))?;
        ensure!(
            targets.lines().any(|known| known == target),
            "{target} is not a Rust target. For a Cortex-M4F, give thumbv7em-none-eabihf"
        );
        let Some(cpu) = cpu else { return Ok(()) };
        let mut list = Command::new("rustc");
        let cpus = process::read(list.args(["--print=target-cpus", "--target", target]))?;
        ensure!(
            cpus.lines().skip(1).any(|line| line.split_whitespace().next() == Some(cpu)),
            "{cpu} is not a processor of {target}. To list them, run: {}",
            process::words(&list)
        );
        Ok(())
    }

    /// The usual CPU of a target that leaves its FPU unused unless the CPU is named.
    pub(super) fn likely_cpu_with_fpu(self) -> Option<&'static str> {
        match (self.target, self.cpu) {
            ("thumbv7em-none-eabi", None) => Some("cortex-m4"),
            ("thumbv8m.main-none-eabi", None) => Some("cortex-m33"),
            _ => None,
        }
    }

    pub(super) fn rust_flags(self) -> Vec<String> {
        let mut flags = Vec::from_iter(self.cpu.map(|cpu| format!("-Ctarget-cpu={cpu}")));
        if self.cpu.is_some_and(|cpu| WITH_FPU.contains(&cpu)) {
            // Some Cortex-M7s have no double precision, and a library of floats gains nothing by it.
            flags.extend(["--cfg=has_fpu", "-Ctarget-feature=-fp64"].map(String::from));
        }
        flags
    }
}

/// A library of the bundle.
#[derive(Clone, Copy)]
pub(super) struct Chip {
    /// What it is built for, and the QEMU machine that runs it.
    pub board: Board,
    /// Its folders in the bundle: its own, and then those of other chips that run the same code.
    /// As Arduino's library specification has it, each is `{mcu}` or `{mcu}/{fpu}-{float-abi}`.
    pub folders: &'static [&'static str],
}

const M4F: Board = Board::CORTEX_M4F;
const M7: Board = BOARDS[2];
const M33: Board = BOARDS[3];

impl Chip {
    pub(super) const CORTEX_M0: Self =
        Self { board: Board::CORTEX_M0, folders: &["cortex-m0", "cortex-m0plus"] };
    pub(super) const CORTEX_M4F: Self =
        Self { board: M4F, folders: &["cortex-m4/fpv4-sp-d16-hard"] };

    pub(super) const ALL: [Self; 8] = [
        Self::CORTEX_M0,
        Self {
            board: Board {
                name: "cortex-m3",
                target: "thumbv7m-none-eabi",
                machine: "mps2-an385",
                ..M4F
            },
            folders: &["cortex-m3"],
        },
        Self::CORTEX_M4F,
        Self {
            board: Board { target: "thumbv7em-none-eabi", cpu: Some("cortex-m4"), ..M4F },
            folders: &["cortex-m4/fpv4-sp-d16-softfp", "cortex-m7/fpv5-d16-softfp"],
        },
        Self {
            board: M7,
            folders: &[
                "cortex-m7/fpv5-sp-d16-hard",
                "cortex-m7/fpv5-d16-hard",
                "cortex-m7/fpv4-sp-d16-hard",
            ],
        },
        Self { board: M33, folders: &["cortex-m33/fpv5-sp-d16-hard"] },
        Self {
            board: Board { target: "thumbv8m.main-none-eabi", cpu: Some("cortex-m33"), ..M33 },
            // A build that names no FPU, as for the RP2350, looks in the second.
            folders: &["cortex-m33/fpv5-sp-d16-softfp", "cortex-m33/softfp"],
        },
        Self {
            board: Board {
                name: "riscv32imc",
                target: "riscv32imc-unknown-none-elf",
                machine: "virt -bios none -cpu rv32,a=false,f=false,d=false",
                ..Board::RISCV32IMAC
            },
            folders: &["rv32imc", "esp32c3"],
        },
    ];

    pub(super) fn processor(self) -> Processor<'static> {
        Processor { target: self.board.target, cpu: self.board.cpu }
    }

    pub(super) fn own_folder(self) -> &'static str {
        self.folders[0]
    }

    /// How to build a program with the flags that one of its folders is named for.
    pub(super) fn gcc(self, folder: &str) -> Gcc {
        let harness = root().join("harness");
        let sections = "-ffunction-sections -fdata-sections";
        if !self.board.is_arm() {
            let memory = ["flash=0x80000000", "flash_size=4M", "ram=0x80400000", "ram_size=256K"];
            return Gcc {
                program: "riscv64-unknown-elf-gcc",
                flags: format!("-march=rv32imc -mabi=ilp32 --specs=picolibc.specs {sections}"),
                link_flags: format!(
                    "--oslib=semihost --crt0=semihost -Wl,--fatal-warnings,--defsym=__{}",
                    memory.join(",--defsym=__")
                ),
                startup: harness.join("c/board/riscv.c"),
            };
        }
        let (cpu, floats) = folder.split_once('/').unwrap_or((folder, "soft"));
        let floats = match floats.rsplit_once('-') {
            Some((fpu, abi)) => format!("-mfpu={fpu} -mfloat-abi={abi}"),
            None => format!("-mfloat-abi={floats}"),
        };
        Gcc {
            program: "arm-none-eabi-gcc",
            flags: format!("-mthumb -mcpu={cpu} {floats} {sections}"),
            // newlib's rdimon prints and exits through semihosting.
            link_flags: format!(
                "--specs=rdimon.specs -nostartfiles -Wl,--fatal-warnings \"-L{}\" \"-T{}\"",
                harness.join("firmware/memory").join(self.board.memory).display(),
                harness.join("c/board/link.ld").display(),
            ),
            startup: harness.join("c/board/cortex_m.c"),
        }
    }
}

/// A C compiler, and what it needs to build a program that QEMU runs.
pub(super) struct Gcc {
    pub program: &'static str,
    pub flags: String,
    pub link_flags: String,
    pub startup: PathBuf,
}
