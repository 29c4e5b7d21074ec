//! Debian packages that are unpacked under `target/toolchain`, and not installed.
//!
//! This needs no root and changes nothing on the system. Installing is not always harmless: where
//! `qemu-utils` is a backport, apt removes it to make way for the release's older emulators.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::{firmware, process, root};

/// Unpacks `package`, which holds `program`, with those of its dependencies that the system lacks.
pub(crate) fn provide(program: &str, package: &str) -> Result<()> {
    let _lock = firmware::lock(program)?;
    let folder = folder(program);
    if folder.exists() {
        return Ok(());
    }
    eprintln!("Unpacking {package} from apt in {}", folder.display());
    let parent = folder.parent().context("the folder is in target/toolchain")?;
    fs::create_dir_all(parent)?;
    let scratch = tempfile::tempdir_in(parent)?;
    let files = scratch.path().join("files");
    for archive in download(package, scratch.path())? {
        process::read(Command::new("dpkg-deb").arg("--extract").arg(archive).arg(&files))?;
    }
    // One rename, so that an interrupted run leaves no half of a package.
    Ok(fs::rename(files, folder)?)
}

/// Runs the unpacked `program`, with the shared libraries that were unpacked beside it.
pub(crate) fn command(program: &str) -> Result<Command> {
    let folder = folder(program);
    // Debian keeps libraries in a folder for each architecture, such as `lib/x86_64-linux-gnu`.
    let libraries = ["usr/lib", "lib"].into_iter().flat_map(|lib| fs::read_dir(folder.join(lib)));
    let libraries = libraries.flatten().flatten().map(|entry| entry.path());
    let mut command = Command::new(folder.join("usr/bin").join(program));
    command.env("LD_LIBRARY_PATH", env::join_paths(libraries)?);
    Ok(command)
}

fn folder(program: &str) -> PathBuf {
    root().join("target/toolchain").join(program)
}

/// Downloads into `scratch` every archive that installing `package` would need.
fn download(package: &str, scratch: &Path) -> Result<Vec<PathBuf>> {
    // The system's package lists may be stale or absent, and only root can renew them.
    fs::create_dir_all(scratch.join("lists/partial"))?;
    let apt = |task: &str| {
        let mut command = Command::new("apt-get");
        command.arg(format!("--option=Dir::State::Lists={}", scratch.join("lists").display()));
        command.arg(format!("--option=Dir::Cache={}", scratch.display()));
        command.current_dir(scratch).args(task.split(' '));
        command
    };
    // One source that cannot be reached fails the update, though the package may be in another.
    if let Err(error) = process::read(&mut apt("update")) {
        eprintln!("{error}Trying the lists that there are");
    }
    let plan = process::read(apt("install --simulate --no-install-recommends").arg(package))?;
    process::read(apt("download").args(to_install(&plan)))?;
    let mut files: Vec<_> = fs::read_dir(scratch)?.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "deb"));
    Ok(files)
}

/// The packages that the output of `apt-get install --simulate` would unpack.
fn to_install(plan: &str) -> impl Iterator<Item = &str> {
    plan.lines().filter_map(|line| line.strip_prefix("Inst ")?.split(' ').next())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_plan_gives_new_and_upgraded_packages_and_not_removed_ones() {
        let plan = "The following packages will be REMOVED:\n  qemu-utils\n\
                    Remv qemu-utils [1:10.0.2]\n\
                    Inst libfdt1 [1.6.0-1] (1.6.1-4 Debian:12/stable [amd64])\n\
                    Inst qemu-system-arm (1:7.2 Debian:12/stable [amd64])\n\
                    Conf qemu-system-arm (1:7.2 Debian:12/stable [amd64])\n";
        assert!(super::to_install(plan).eq(["libfdt1", "qemu-system-arm"]));
    }
}
