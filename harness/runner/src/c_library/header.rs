//! The header, which cbindgen writes from the library's source once its macros are expanded.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{crate_folder, host_cargo, target_folder};
use crate::process;

/// Renews the committed header.
pub fn write_header() -> Result<()> {
    Ok(fs::write(committed(), generate()?)?)
}

pub(super) fn committed() -> PathBuf {
    crate_folder().join("include/microbayes.h")
}

pub(super) fn require_fresh() -> Result<()> {
    let is_fresh = fs::read_to_string(committed())?.lines().eq(generate()?.lines());
    ensure!(is_fresh, "{} is stale. Run: cargo xtask c-header", committed().display());
    Ok(())
}

fn generate() -> Result<String> {
    let source = tempfile::NamedTempFile::new()?;
    fs::write(&source, process::read(host_cargo()?.args(["--", "-Zunpretty=expanded"]))?)?;
    process::read(
        process::cargo("run --quiet --locked --")
            .args([&crate_folder().join("cbindgen.toml"), source.path()])
            .env("CARGO_TARGET_DIR", target_folder())
            .current_dir(crate_folder().join("header")),
    )
}
