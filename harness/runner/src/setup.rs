//! Provides the programs that the tasks need, and says so. It never uninstalls anything.

use std::io::{IsTerminal, stdin};
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use crate::{Board, process, sysroot, unpacked};

/// A program, and the package that has it under each package manager.
#[derive(Clone, Copy, Debug)]
pub struct Tool {
    /// The program that must be on the `PATH`.
    pub program: &'static str,
    /// For apt, dnf, pacman, brew and winget, in that order. Spaces part several packages.
    pub packages: [&'static str; 5],
}

const INSTALLERS: [(&str, &str); 5] = [
    ("apt-get", "apt-get install --yes --no-remove --no-install-recommends"),
    ("dnf", "sudo dnf install"),
    ("pacman", "sudo pacman -S"),
    ("brew", "brew install"),
    ("winget", "winget install"),
];

/// Makes sure of the emulators and the Rust targets for these boards.
pub fn boards(boards: &[Board]) -> Result<()> {
    for board in boards {
        let (apt, other) = if board.is_arm() {
            ("qemu-system-arm", "qemu-system-arm")
        } else {
            ("qemu-system-misc", "qemu-system-riscv")
        };
        let program = board.emulator();
        if which::which(program).is_err() && which::which("apt-get").is_ok() {
            unpacked::provide(program, apt)?;
        } else {
            let packages = [apt, other, other, "qemu", "SoftwareFreedomConservancy.QEMU"];
            tools(&[Tool { program, packages }])?;
        }
    }
    targets(boards)
}

/// Makes sure of the Rust targets for these boards, which is enough to build and lint firmware.
pub fn targets(boards: &[Board]) -> Result<()> {
    boards.iter().try_for_each(|board| sysroot::provide(board.target))
}

/// Runs the board's emulator: the one on the `PATH`, or else the one that [`boards`] unpacked.
pub(crate) fn emulator(board: Board) -> Result<Command> {
    let program = board.emulator();
    if which::which(program).is_ok() {
        Ok(Command::new(program))
    } else {
        unpacked::command(program)
    }
}

/// Makes sure of rustfmt and clippy.
pub fn linters() -> Result<()> {
    for (task, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        let is_there = || process::read(process::cargo(task).arg("--version")).is_ok();
        if !is_there() {
            sysroot::try_rustup(&["component", "add", component]);
            ensure!(is_there(), "{component} is missing. Run: rustup component add {component}");
        }
    }
    Ok(())
}

/// Makes sure of the C compiler for Arm and of its C library, which is often packaged apart.
pub fn arm_gcc() -> Result<()> {
    let packages = [
        "gcc-arm-none-eabi libnewlib-arm-none-eabi",
        "arm-none-eabi-gcc-cs arm-none-eabi-gcc-cs-c++ arm-none-eabi-newlib",
        "arm-none-eabi-gcc arm-none-eabi-newlib",
        "gcc-arm-embedded",
        "Arm.GnuArmEmbeddedToolchain",
    ];
    provide(&[Tool { program: "arm-none-eabi-gcc with newlib", packages }], |_| {
        gcc_has("arm-none-eabi-gcc", "libc.a")
    })
}

/// The same for RISC-V, with picolibc. Only Debian and Ubuntu are known to package both.
pub fn riscv_gcc() -> Result<()> {
    let packages = ["gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf"; 5];
    let is_there = |_: &Tool| gcc_has("riscv64-unknown-elf-gcc", "picolibc.specs");
    let tool = Tool { program: "riscv64-unknown-elf-gcc with picolibc", packages };
    ensure!(is_there(&tool) || which::which("apt-get").is_ok(), "{} is missing", tool.program);
    provide(&[tool], is_there)
}

fn gcc_has(gcc: &str, file: &str) -> bool {
    // For a file that it cannot find, GCC prints the bare name.
    let found = process::read(Command::new(gcc).arg(format!("-print-file-name={file}")));
    found.is_ok_and(|path| Path::new(path.trim()).is_absolute())
}

/// Runs a Python that can make virtual environments, which Debian packages apart.
pub(crate) fn python() -> Result<Command> {
    const PROGRAM: &str = if cfg!(windows) { "python" } else { "python3" };
    let packages = ["python3-venv", "python3", "python", "python", "Python.Python.3.13"];
    provide(&[Tool { program: "Python 3 with venv", packages }], |_| {
        process::read(Command::new(PROGRAM).args(["-c", "import ensurepip"])).is_ok()
    })?;
    Ok(Command::new(PROGRAM))
}

/// Installs those of these tools that are not on the `PATH`, with apt, or says how to.
pub fn tools(tools: &[Tool]) -> Result<()> {
    provide(tools, |tool| which::which(tool.program).is_ok())
}

fn provide(tools: &[Tool], is_there: fn(&Tool) -> bool) -> Result<()> {
    let missing = || tools.iter().filter(|tool| !is_there(tool));
    let Some(first) = missing().next() else { return Ok(()) };
    let Some(manager) = INSTALLERS.iter().position(|(name, _)| which::which(name).is_ok()) else {
        bail!("{} is missing: install it with your system's package manager", first.program);
    };
    let mut packages: Vec<_> = missing().map(|tool| tool.packages[manager]).collect();
    packages.sort_unstable();
    packages.dedup();
    let (name, installer) = INSTALLERS[manager];
    let install = format!("{installer} {}", packages.join(" "));
    ensure!(name == "apt-get", "{} is missing. Run: {install}", first.program);

    let is_root = process::read(Command::new("id").arg("-u"))?.trim() == "0";
    let by_hand = format!("sudo apt-get update && sudo {install}");
    ensure!(is_root || is_allowed(&by_hand)?, "{} is missing. Run: {by_hand}", first.program);
    eprintln!("Installing with apt: {}", packages.join(" "));
    let apt = |words: &str| {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.arg("DEBIAN_FRONTEND=noninteractive").args(words.split(' '));
        process::run(&mut command)
    };
    // One source that cannot be reached fails the update, though the packages may be in another.
    if let Err(error) = apt("apt-get update") {
        eprintln!("{error}; trying the lists that there are");
    }
    apt(&install)?;
    missing().next().map_or(Ok(()), |tool| bail!("{} is still missing", tool.program))
}

fn is_allowed(command: &str) -> Result<bool> {
    if !stdin().is_terminal() {
        return Ok(false);
    }
    eprint!("This needs: {command}\nRun it? [y/N] ");
    let mut answer = String::new();
    stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
