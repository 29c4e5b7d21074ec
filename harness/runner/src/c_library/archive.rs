//! The folder that a C project takes: the library, its headers and its build files.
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
    write_headers(&sizes_header(object)?, &out.join("include"))?;
    write_build_files(out)?;
    write_library(object, out)
}

pub(super) fn write_headers(sizes: &str, out: &Path) -> Result<()> {
    make_folder(out)?;
    fs::write(out.join("microbayes_sizes.h"), sizes)?;
    fs::copy(header::committed(), out.join("microbayes.h"))?;
    Ok(())
}

/// The files that CMake and Make include.
pub(super) fn write_build_files(out: &Path) -> Result<()> {
    for name in ["microbayes.cmake", "microbayes.mk"] {
        fs::copy(crate_folder().join("bundle").join(name), out.join(name))?;
    }
    Ok(())
}

pub(super) fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))
}

pub(super) fn write_library(object: &[u8], out: &Path) -> Result<()> {
    make_folder(out)?;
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
pub(super) fn sizes_header(object: &[u8]) -> Result<String> {
    let (object, mut sizes) = (parse(object)?, BTreeMap::new());
    for symbol in object.symbols().filter(ObjectSymbol::is_global) {
        let name = symbol.name()?;
        if let Some(section) = symbol.section_index().filter(|_| name.starts_with("MBAYES_")) {
            let bytes = object.section_by_index(section)?.data_range(symbol.address(), 4)?;
            let bytes = bytes.with_context(|| format!("{name} has no value"))?.try_into()?;
            sizes.insert(name, object.endianness().read_u32(bytes));
        }
    }
    let mut header = String::from(
        "// The sizes in this build of libmicrobayes.a, to which this file belongs.\n\
         #ifndef MICROBAYES_SIZES_H\n#define MICROBAYES_SIZES_H\n\n",
    );
    for (name, size) in sizes {
        writeln!(header, "#define {name} {size}")?;
    }
    Ok(header + "\n#endif\n")
}
