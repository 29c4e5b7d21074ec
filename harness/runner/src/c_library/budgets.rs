//! What the C library may cost in flash, and in instructions beside Rust.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use object::{Object, ObjectSection};

use super::programs::Programs;
use crate::firmware::Image;
use crate::{Board, Sources, costs, root};

/// What one 4-feature regression adds to a program on the Cortex-M4F, and 5% more.
const MOST_FLASH: u64 = 14_650;

/// What two coefficients by integer sums may add, with a solve, sds, save and restore.
const MOST_FLASH_OF_SUMS: u64 = 12 * 1024;

pub(super) fn hold_flash(board: Board, programs: &Programs) -> Result<()> {
    let flash = |program| {
        let bytes = fs::read(programs.path(program))?;
        let elf = object::File::parse(&*bytes)?;
        let sections = [".text", ".data"].into_iter().filter_map(|name| elf.section_by_name(name));
        anyhow::Ok(sections.map(|section| section.size()).sum::<u64>())
    };
    let growth = flash("with_regression")? - flash("without_regression")?;
    eprintln!("{board}: a 4-feature regression adds {growth} bytes of flash");
    ensure!(board != Board::CORTEX_M4F || growth <= MOST_FLASH, "that is over {MOST_FLASH}");
    let growth = flash("with_sums")? - flash("without_regression")?;
    eprintln!("{board}: integer sums add {growth} bytes of flash");
    ensure!(growth <= MOST_FLASH_OF_SUMS, "that is over {MOST_FLASH_OF_SUMS}");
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
