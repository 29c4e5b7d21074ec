//! What the C library may cost in flash, and in instructions beside Rust.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use object::{Object, ObjectSection};

use super::programs::Programs;
use crate::firmware::Image;
use crate::{Board, Sources, costs, root};

/// The programs of `harness/c/tests/flash.c`, and the bytes that each may add to an empty one: on
/// the Cortex-M0 with its soft floats, and on the Cortex-M4F.
const MOST_FLASH: [(&str, [u64; 2]); 3] = [
    ("flash_EXACT", [35 * KB, 28 * KB]),
    ("flash_ROBUST", [43 * KB, 36 * KB]),
    ("flash_SUMS", [8 * KB, 8 * KB]),
];
const KB: u64 = 1024;

pub(super) fn hold_flash(board: Board, programs: &Programs) -> Result<()> {
    let flash = |program| {
        let bytes = fs::read(programs.build(program)?)?;
        let elf = object::File::parse(&*bytes)?;
        let sections = [".text", ".data"].into_iter().filter_map(|name| elf.section_by_name(name));
        anyhow::Ok(sections.map(|section| section.size()).sum::<u64>())
    };
    let (empty, mut too_large) = (flash("flash_NOTHING")?, Vec::new());
    for (program, [on_m0, on_m4f]) in MOST_FLASH {
        let most = if board == Board::CORTEX_M0 { on_m0 } else { on_m4f };
        let growth = flash(program)? - empty;
        eprintln!("{board}: {program} adds {growth} bytes, and may add {most}");
        too_large.extend((growth > most).then_some(program));
    }
    ensure!(too_large.is_empty(), "too much flash: {}", too_large.join(", "));
    Ok(())
}

/// A call may cost 10% or 15 instructions more than from Rust.
pub(super) fn hold_overhead(board: Board, library: &Path) -> Result<()> {
    let sources = Sources(vec![root().join("harness/c/overhead.rs")]);
    let image = Image::build(board, "costs", &sources, |command| {
        command.arg(format!("-Clink-arg={}", library.display()));
    })?;
    let costs = costs::measure_image(&image, &sources)?;
    let (mut lines, mut too_dear) = (Vec::new(), Vec::new());
    for [rust, c] in costs.as_chunks().0 {
        let (name, rust, c) = (&c.operation, rust.instructions, c.instructions);
        lines.push(format!("{board}: {name:36}{c:>7} instructions, and {rust:>7} from Rust"));
        if c > rust + (rust / 10).max(15) {
            too_dear.push(name.as_str());
        }
    }
    eprintln!("{}", lines.join("\n"));
    ensure!(too_dear.is_empty(), "over 10% and 15 instructions more: {}", too_dear.join(", "));
    Ok(())
}
