//! Running a program under QEMU, and decoding what it logs.

use std::fmt::Write;
use std::fs::{self, File};
use std::io::Read;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use defmt_decoder::{DecodeError, Table};

use crate::firmware::Image;
use crate::{Record, setup};

/// A run of a program.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    /// The program.
    pub image: &'a Image,
    /// Its arguments.
    pub arguments: &'a [&'a str],
    /// Whether the board's clock counts instructions. Emulation is then slower.
    pub counts_instructions: bool,
    /// How long the program may be silent before it counts as hung.
    pub timeout: Duration,
}

impl<'a> Run<'a> {
    /// A run that does not count instructions, and may be silent for two minutes.
    pub fn new(image: &'a Image, arguments: &'a [&'a str]) -> Self {
        Self { image, arguments, counts_instructions: false, timeout: Duration::from_mins(2) }
    }

    /// Hands each record to `take` as it comes. Fails if the program panics, faults or hangs.
    pub fn records(self, mut take: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let table = Table::parse(&fs::read(self.image.elf())?)?.context("no defmt table")?;
        let mut decoder = table.new_stream_decoder();
        self.output(|bytes| {
            decoder.received(bytes);
            loop {
                match decoder.decode() {
                    Ok(frame) => take(frame.display_message().to_string().parse()?)?,
                    Err(DecodeError::UnexpectedEof) => return Ok(()),
                    Err(DecodeError::Malformed) => bail!("the firmware's log is not valid defmt"),
                }
            }
        })
    }

    /// As [`records`](Self::records), for a program that does not use defmt.
    pub fn output(self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let errors = tempfile::NamedTempFile::new()?;
        let mut emulator = Emulator(self.start(errors.reopen()?)?);
        let mut output = emulator.0.stdout.take().context("QEMU has no output")?;
        let (sender, receiver) = mpsc::sync_channel(64);
        std::thread::spawn(move || {
            // Small pieces, since the decoder moves all that it holds at each frame.
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut buffer)
                && sender.send(buffer[..length].to_vec()).is_ok()
            {
                // The firmware writes a few bytes at a time; let them gather.
                if length < 512 {
                    std::thread::sleep(Duration::from_millis(1));
                }
            }
        });
        loop {
            match receiver.recv_timeout(self.timeout) {
                Ok(bytes) => take(&bytes)?,
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {
                    bail!("the firmware hangs: it has been silent for {:?}", self.timeout);
                }
            }
        }
        let status = emulator.0.wait()?;
        ensure!(status.success(), "QEMU ended with {status}\n{}", fs::read_to_string(errors)?);
        Ok(())
    }

    fn start(self, errors: File) -> Result<Child> {
        let board = self.image.board;
        let mut semihosting = String::from("enable=on,target=native");
        for argument in self.arguments {
            write!(semihosting, ",arg={argument}")?;
        }
        let mut command = setup::emulator(board)?;
        command.arg("-machine").args(board.machine.split(' '));
        command.args(["-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none"]);
        command.args(["-semihosting-config", &semihosting, "-kernel"]).arg(self.image.elf());
        if self.counts_instructions {
            // At 64 ns an instruction, SysTick ticks at least once for each.
            command.args(["-icount", if board.is_arm() { "shift=6" } else { "shift=0" }]);
        }
        command.current_dir(self.image.folder());
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(errors).spawn();
        child.with_context(|| format!("cannot run {}", board.emulator()))
    }
}

/// Stops QEMU however the run ends.
struct Emulator(Child);

impl Drop for Emulator {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
