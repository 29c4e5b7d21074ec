//! The flash that one function needs, found by linking it alone.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use crate::firmware::Image;
use crate::{process, sysroot};

/// The bytes of code and constants that the function at `address` reaches, soft floats included.
pub(super) fn reached_from(image: &Image, address: u64) -> Result<u64> {
    let (program, object) = (fs::read(image.elf())?, fs::read(image.object())?);
    let (program, object) = (object::File::parse(&*program)?, object::File::parse(&*object)?);
    // The lowest bit of an address only marks Thumb code.
    let function = program
        .symbols()
        .find(|symbol| symbol.kind() == SymbolKind::Text && symbol.address() | 1 == address | 1)
        .context("the measured function has no symbol")?;
    let section = object.symbol_by_name(function.name()?).and_then(|symbol| symbol.section_index());
    let section = object.section_by_index(section.context("the function has no section")?)?;

    let (script, alone) = (image.folder().join("alone.x"), image.folder().join("alone.elf"));
    let keep = format!("KEEP(*(\"{}\"))", section.name()?);
    let sections = format!(
        "SECTIONS {{ .text : {{ {keep} *(.text .text.* .rodata .rodata.* .srodata .srodata.*) }} \
         /DISCARD/ : {{ *(.ARM.exidx*) *(.eh_frame) }} }}"
    );
    fs::write(&script, sections)?;
    let libraries = sysroot::libraries(image.board.target)?;
    process::read(
        Command::new(sysroot::linker()?)
            .args(["-flavor", "gnu", "--gc-sections", "--entry=0", "--noinhibit-exec"])
            .args(["--unresolved-symbols=ignore-all", "-T"])
            .args([script, image.object(), sysroot::library(&libraries, "libcompiler_builtins")?])
            .arg("-o")
            .arg(&alone),
    )?;
    let alone = fs::read(alone)?;
    let alone = object::File::parse(&*alone)?;
    let text = alone.section_by_name(".text").filter(|text| text.kind() == SectionKind::Text);
    Ok(text.context("the function links to nothing")?.size())
}
