//! The emulated boards. A new one is a row here and a memory map in `harness/firmware/memory`.

use std::fmt;
use std::str::FromStr;

/// A chip, and the QEMU machine that stands in for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Board {
    /// Its name in commands and tables.
    pub name: &'static str,
    /// The Rust target.
    pub target: &'static str,
    /// The `-Ctarget-cpu`, if it is not the target's default.
    pub cpu: Option<&'static str>,
    /// QEMU's `-machine`, and any arguments that go with it.
    pub machine: &'static str,
    /// The folder of its memory map.
    pub memory: &'static str,
}

/// Every board.
#[rustfmt::skip]
pub const BOARDS: [Board; 6] = [
    board("cortex-m0", "thumbv6m-none-eabi", None, "microbit -global nrf51-soc.flash-size=4194304", "microbit"),
    board("cortex-m4f", "thumbv7em-none-eabihf", None, "mps2-an386", "mps2"),
    board("cortex-m7", "thumbv7em-none-eabihf", Some("cortex-m7"), "mps2-an500", "mps2"),
    board("cortex-m33", "thumbv8m.main-none-eabihf", None, "mps2-an505", "mps2-secure"),
    board("riscv32imac", "riscv32imac-unknown-none-elf", None, "virt -bios none", "virt"),
    board("riscv32imafc", "riscv32imafc-unknown-none-elf", None, "virt -bios none", "virt"),
];

const fn board(
    name: &'static str,
    target: &'static str,
    cpu: Option<&'static str>,
    machine: &'static str,
    memory: &'static str,
) -> Board {
    Board { name, target, cpu, machine, memory }
}

impl Board {
    /// The smallest board: no FPU, and 16 KB of RAM.
    pub const CORTEX_M0: Self = BOARDS[0];
    /// The board of the headline figures.
    pub const CORTEX_M4F: Self = BOARDS[1];
    /// A RISC-V board without an FPU.
    pub const RISCV32IMAC: Self = BOARDS[4];

    /// Whether it is a Cortex-M rather than a RISC-V.
    pub fn is_arm(self) -> bool {
        self.target.starts_with("thumb")
    }

    /// The QEMU program that emulates it.
    pub fn emulator(self) -> &'static str {
        if self.is_arm() { "qemu-system-arm" } else { "qemu-system-riscv32" }
    }
}

impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl FromStr for Board {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let unknown = || format!("the boards are {}", BOARDS.map(|board| board.name).join(", "));
        BOARDS.into_iter().find(|board| board.name == name).ok_or_else(unknown)
    }
}
