//! Running the Embassy example under QEMU, with its power cut at every byte of a save.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use crate::firmware::{self, Image};
use crate::qemu::Run;
use crate::{Board, Record, process, root, setup};

const BOARD: Board = Board::CORTEX_M4F;
/// The example's flash is this file: an address and a value for each byte that was changed.
const JOURNAL: &str = "flash.journal";
const ENTRY_BYTES: usize = 3;
const FLASH_BYTES: u16 = 3 * 1600;

/// Cargo with these words, in the example.
pub fn cargo(words: &str) -> Result<std::process::Command> {
    let mut command = firmware::cargo_for(BOARD, words)?;
    command.current_dir(root().join("examples/embassy"));
    Ok(command)
}

/// Builds the example.
pub fn build() -> Result<Image> {
    setup::boards(&[BOARD])?;
    process::read(&mut cargo("build --release --locked")?)?;
    let folder = firmware::target_folder(BOARD).join(BOARD.target);
    Image::copy(BOARD, &folder.join("release/embassy-example"))
}

/// What one run of the example logged, and the flash that it left.
#[derive(Debug)]
pub struct Boot {
    /// Its log, a line each.
    pub log: Vec<String>,
    journal: Vec<u8>,
}

impl Boot {
    /// Powers the board on with this flash, and lets it run to its end.
    pub fn of(program: &Image, journal: &[u8]) -> Result<Self> {
        let image = Image::copy(BOARD, &program.elf())?;
        fs::write(image.folder().join(JOURNAL), journal)?;
        let mut log = Vec::new();
        Run::new(&image, &[]).records(|record| {
            log.extend(if let Record::Note(line) = record { Some(line) } else { None });
            Ok(())
        })?;
        Ok(Self { log, journal: fs::read(image.folder().join(JOURNAL))? })
    }

    /// The reading's number and the state's hash, from each line that starts with `verb`.
    fn states(&self, verb: &str) -> Vec<&str> {
        self.log.iter().filter_map(|line| line.strip_prefix(verb)).collect()
    }
}

/// Flash that other firmware has filled must not keep the example from saving.
fn require_recovery_from_foreign_flash(program: &Image, whole: &Boot) -> Result<()> {
    let zeros: Vec<_> = (0..FLASH_BYTES).flat_map(|at| [at as u8, (at >> 8) as u8, 0]).collect();
    let boot = Boot::of(program, &zeros)?;
    ensure!(boot.states("saved") == whole.states("saved"), "on foreign flash: {:#?}", boot.log);
    Ok(())
}

/// Cuts the power at each byte of the last save, which also erases a page. Each restart must find
/// the old state or the new one, and end as the run that was never cut. Gives the number of cuts.
pub fn check() -> Result<usize> {
    let program = build()?;
    let whole = Boot::of(&program, &[])?;
    for expected in [
        "reading 120 is refused",
        "the sensor changed at reading 350",
        "counts are",
        "time constant is",
    ] {
        let is_there = whole.log.iter().any(|line| line.contains(expected));
        ensure!(is_there, "the log lacks `{expected}`: {:#?}", whole.log);
    }
    let [.., older, old, new] = whole.states("saved")[..] else {
        bail!("too few saves: {:#?}", whole.log);
    };
    require_recovery_from_foreign_flash(&program, &whole)?;
    let restart = |entries: usize| Boot::of(&program, &whole.journal[..entries * ENTRY_BYTES]);

    // Back from the end, to the cut that just loses the save before the last.
    let (entries, mut cuts, mut erases) = (whole.journal.len() / ENTRY_BYTES, 0, false);
    for batch in (0..=entries).rev().collect::<Vec<_>>().chunks(32) {
        let boots: Vec<_> = batch.par_iter().map(|&cut| restart(cut)).collect::<Result<_>>()?;
        for (cut, boot) in batch.iter().zip(boots) {
            let start = *boot.states("starting").first().context("the example did not start")?;
            if start == older {
                ensure!(erases, "the last save erases no page, so that is not tested");
                return Ok(cuts);
            }
            let allowed: &[_] = if cuts == 0 { &[new] } else { &[old, new] };
            ensure!(allowed.contains(&start), "cut at byte {cut}, it restarts {start}");
            ensure!(
                boot.states("ending") == whole.states("ending"),
                "cut at byte {cut}: {:#?}",
                boot.log
            );
            let saves_again = start == new || boot.states("saved") == [new];
            ensure!(saves_again, "cut at byte {cut}, it cannot save again: {:#?}", boot.log);
            erases |= whole.journal.get(cut * ENTRY_BYTES + 2) == Some(&0xff);
            cuts += 1;
        }
    }
    bail!("no cut gave the state {older}")
}
