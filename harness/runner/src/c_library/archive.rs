//! The folder that a C project takes: the library, its headers and its CMake file.
//!
//! The archive that rustc makes also defines `memcpy`, the soft floats and some of `math.h`, and
//! would take those over from newlib and libgcc for the whole program. This one holds only our code.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};
use object::{Endian, Object, ObjectSection, ObjectSymbol};

use super::{crate_folder, header};

pub(super) const NAME: &str = "libmicrobayes.a";

pub(super) fn install(object: &[u8], out: &Path) -> Result<()> {
    let sizes = sizes_header(&parse(object)?)?;
    let include = out.join("include");
    fs::create_dir_all(&include).with_context(|| format!("cannot make {}", include.display()))?;
    fs::write(include.join("microbayes_sizes.h"), sizes)?;
    fs::copy(header::committed(), include.join("microbayes.h"))?;
    fs::copy(crate_folder().join("cmake/microbayes.cmake"), out.join("microbayes.cmake"))?;

    let members = [NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, "microbayes.o".into())];
    let mut archive = File::create(out.join(NAME))?;
    ar_archive_writer::write_archive_to_stream(
        &mut archive,
        &members,
        ArchiveKind::Gnu,
        false,
        false,
    )?;
    Ok(())
}

/// Fails if the library defines a name that another could, or has a path to a panic.
pub(super) fn require_own_symbols_and_no_panic(library: &Path) -> Result<()> {
    let bytes = fs::read(library)?;
    for member in object::read::archive::ArchiveFile::parse(&*bytes)?.members() {
        for symbol in parse(member?.data(&*bytes)?)?.symbols().filter(ObjectSymbol::is_global) {
            let name = symbol.name()?;
            ensure!(name != "abort", "a function of the library can panic");
            let is_ours = name.to_lowercase().starts_with("mbayes_");
            ensure!(is_ours || symbol.is_undefined(), "the library defines {name}");
        }
    }
    Ok(())
}

fn parse(object: &[u8]) -> Result<object::File<'_>> {
    object::File::parse(object).context("the C library is only for targets that use ELF")
}

/// The compiler alone knows how large the core's types are, so the library has each as a symbol.
fn sizes_header(object: &object::File) -> Result<String> {
    let mut sizes = BTreeMap::new();
    for symbol in object.symbols().filter(ObjectSymbol::is_global) {
        let name = symbol.name()?;
        if let Some(section) = symbol.section_index().filter(|_| name.starts_with("MBAYES_")) {
            let bytes = object.section_by_index(section)?.data_range(symbol.address(), 4)?;
            let bytes = bytes.with_context(|| format!("{name} has no value"))?.try_into()?;
            sizes.insert(name, object.endianness().read_u32(bytes));
        }
    }
    let mut header = String::from(
        "// The sizes in this build of libmicrobayes.a, written by `cargo xtask c-library`.\n\
         #ifndef MICROBAYES_SIZES_H\n#define MICROBAYES_SIZES_H\n\n",
    );
    for (name, size) in sizes {
        writeln!(header, "#define {name} {size}")?;
    }
    Ok(header + "\n#endif\n")
}
