//! The core library for each target: rustup's, or else one built from source in `target/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

use crate::{process, root};

/// Makes sure that firmware can be built for `target`.
pub(crate) fn provide(target: &str) -> Result<()> {
    let is_there = || Ok::<_, anyhow::Error>(library(&libraries(target)?, "libcore").is_ok());
    if !is_there()? {
        try_rustup(&["target", "add", target]);
    }
    if is_there()? { Ok(()) } else { build(target) }
}

/// The sysroot to name for `target`, unless the toolchain has that target.
pub(crate) fn substitute(target: &str) -> Result<Option<PathBuf>> {
    let installed = library(&under(&toolchain()?, target), "libcore").is_ok();
    Ok(if installed { None } else { Some(cache()?.join("sysroot")) })
}

/// The folder of the libraries that firmware for `target` links.
pub(crate) fn libraries(target: &str) -> Result<PathBuf> {
    Ok(under(&substitute(target)?.map_or_else(toolchain, Ok)?, target))
}

/// The `.rlib` in `folder` whose name starts with `name`.
pub(crate) fn library(folder: &Path, name: &str) -> Result<PathBuf> {
    let is_wanted = |file: &PathBuf| {
        file.extension().is_some_and(|extension| extension == "rlib")
            && file.file_name().is_some_and(|file| file.to_string_lossy().starts_with(name))
    };
    let mut files = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    files.find(is_wanted).with_context(|| format!("no {name} in {}", folder.display()))
}

/// The compiler's version, such as `1.95.0`.
pub(crate) fn version() -> Result<String> {
    Ok(rustc("--version")?.split(' ').nth(1).context("rustc gives no version")?.into())
}

/// The linker that comes with the toolchain.
pub(crate) fn linker() -> Result<PathBuf> {
    Ok(Path::new(&rustc("--print=target-libdir")?).with_file_name("bin").join("rust-lld"))
}

/// Lets rustup try for a while. Where it cannot download it may hang, so it gets one chance.
pub(crate) fn try_rustup(words: &[&str]) {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    if HAS_FAILED.load(Ordering::Relaxed) {
        return;
    }
    eprintln!("Installing with rustup: {}", words.join(" "));
    let mut command = Command::new("rustup");
    let child = command.args(words).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let has_worked = child.is_ok_and(|mut child| {
        let status = child.wait_timeout(Duration::from_secs(90));
        _ = child.kill();
        _ = child.wait();
        matches!(status, Ok(Some(status)) if status.success())
    });
    if !has_worked {
        eprintln!("rustup could not install it");
        HAS_FAILED.store(true, Ordering::Relaxed);
    }
}

fn build(target: &str) -> Result<()> {
    let source = source()?;
    eprintln!("Building the core library for {target} in {}", cache()?.display());
    let scratch = tempfile::tempdir_in(cache()?)?;
    let manifest =
        "[package]\nname = 'empty'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]";
    fs::write(scratch.path().join("Cargo.toml"), manifest)?;
    fs::write(scratch.path().join("lib.rs"), "#![no_std]")?;
    process::read(
        process::cargo("build --release -Zbuild-std=core,alloc --target-dir target --target")
            .args([target, "-Zbuild-std-features=compiler-builtins-mem"])
            .current_dir(scratch.path())
            .env("RUSTC_BOOTSTRAP", "1")
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", source)
            .env("CARGO_ENCODED_RUSTFLAGS", "-Cembed-bitcode=yes\x1f-Zforce-unstable-if-unmarked"),
    )?;
    let folder = libraries(target)?;
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.parent().context("a sysroot has folders")?)?;
    // One rename, so that an interrupted build leaves no half of a target.
    Ok(fs::rename(scratch.path().join("target").join(target).join("release/deps"), folder)?)
}

/// The standard library's source, for exactly this compiler.
fn source() -> Result<PathBuf> {
    let fetched = cache()?.join("rust-src");
    let prefixes = [toolchain()?, fetched.clone()];
    let folders = prefixes.map(|prefix| prefix.join("lib/rustlib/src/rust/library"));
    let find = || folders.iter().find(|folder| folder.join("Cargo.lock").is_file()).cloned();
    let advice = "rustup cannot add the embedded targets, and there is no source to build them \
                  from. Install your toolchain's rust-src package, or micromamba to fetch it";
    fs::create_dir_all(cache()?)?;
    if find().is_none() {
        let conda = ["micromamba", "mamba", "conda"].into_iter().find_map(|n| which::which(n).ok());
        let package = format!("rust-src={}", version()?);
        eprintln!("Installing from conda-forge: {package}, in {}", fetched.display());
        process::read(
            Command::new(conda.context(advice)?)
                .args(["create", "--yes", "--no-deps", "--channel", "conda-forge", "--prefix"])
                .arg(&fetched)
                .arg(package),
        )?;
    }
    find().context(advice)
}

fn cache() -> Result<PathBuf> {
    Ok(root().join("target/toolchain").join(version()?))
}

fn toolchain() -> Result<PathBuf> {
    rustc("--print=sysroot").map(PathBuf::from)
}

fn under(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target).join("lib")
}

fn rustc(argument: &str) -> Result<String> {
    Ok(process::read(Command::new("rustc").arg(argument))?.trim().into())
}
