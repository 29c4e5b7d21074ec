//! Showing at link time that no probed operation can panic or allocate.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, anyhow};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind};
use rayon::prelude::*;

use crate::firmware::{self, Image};
use crate::{Board, Sources, setup};

/// The boards that are linked by default: with and without an FPU and a divide instruction.
pub const BOARDS: [Board; 2] = [Board::CORTEX_M4F, Board::CORTEX_M0];

/// Links the probes for each board, at opt-level 3 and "s", with no allocator and no panic handler.
pub fn check(boards: &[Board], probes: &Sources) -> Result<()> {
    setup::boards(boards)?;
    boards.par_iter().try_for_each(|&board| {
        ["3", "s"].into_iter().try_for_each(|level| link(board, probes, level))
    })
}

fn link(board: Board, probes: &Sources, level: &str) -> Result<()> {
    let linked = Image::build(board, "no-panic", probes, |command| {
        command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", level);
    });
    let Err(error) = linked else { return Ok(()) };
    let error = format!("{error:#}");
    if !error.contains("undefined symbol: an_operation_can_panic") {
        return Err(anyhow!("the probes do not build for {board} at opt-level {level}: {error}"));
    }
    let bytes = fs::read(firmware::object_file(board, "no-panic"))?;
    let object = object::File::parse(&*bytes)?;
    let clues: BTreeSet<_> =
        object.sections().flat_map(|section| clues(&object, &section)).collect();
    let clues = Vec::from_iter(clues).join("\n  ");
    Err(anyhow!("on {board} at opt-level {level}, an operation can panic:\n  {clues}"))
}

/// What a section shows of a panic: a call into `core`'s machinery, or the source line to blame.
fn clues(object: &object::File, section: &object::Section) -> Vec<String> {
    let readable = |name: &str| format!("{:#}", rustc_demangle::demangle(name));
    let is_panic = |name: &str| {
        name.starts_with("core::") && ["panic", "_fail"].iter().any(|part| name.contains(part))
    };
    let clue = |(_, relocation): (u64, object::Relocation)| {
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        let target = object.symbol_by_index(index).ok()?;
        if section.kind() == SectionKind::Text {
            let name = section.name().ok()?;
            let caller = readable(name.get(name.find("._")? + 1..)?);
            let callee = readable(target.name().ok()?);
            let is_ours = caller.contains("::") && !is_panic(&caller);
            return (is_ours && is_panic(&callee)).then(|| format!("{caller} calls {callee}"));
        }
        // A `core::panic::Location` is four words: the file's offset and length, line and column.
        let words = <[[u8; 4]; 4]>::try_from(section.data().ok()?.as_chunks().0).ok()?;
        let [offset, length, line, _] = words.map(|word| u32::from_le_bytes(word) as usize);
        let strings = object.section_by_index(target.section_index()?).ok()?.data().ok()?;
        let file = strings.get(target.address() as usize + offset..)?.get(..length)?;
        let is_ours = file.ends_with(b".rs") && !file.windows(6).any(|part| part == b"defmt-");
        is_ours.then(|| format!("at {}:{line}", String::from_utf8_lossy(file)))
    };
    section.relocations().filter_map(clue).collect()
}
