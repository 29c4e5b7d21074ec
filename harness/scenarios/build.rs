//! Lists the files of the folders in src/, so that adding one needs no other edit.
//!
//! `MICROBAYES_FILES`, a list of paths like `PATH`, stands in for all of them but `shared`.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=MICROBAYES_FILES");
    for (folder, entry) in [
        ("checks", "(\"NAME\", [NAME::run::<f32>, NAME::run::<f64>])"),
        ("costs", "(\"NAME\", NAME::measure)"),
        ("shared", ""),
        ("probes", "[NAME::probe::<f32>, NAME::probe::<f64>]"),
    ] {
        println!("cargo::rerun-if-changed=src/{folder}");
        let (mut modules, mut entries) = (String::new(), String::new());
        for file in files(folder)? {
            let name = file.file_stem().ok_or("a file has no name")?.to_string_lossy();
            writeln!(modules, "#[path = {:?}] pub mod {name};", file.to_string_lossy())?;
            writeln!(entries, "{},", entry.replace("NAME", &name))?;
        }
        if !entry.is_empty() {
            writeln!(modules, "/// Every file's entry.\npub const ALL: &[Entry] = &[{entries}];")?;
        }
        fs::write(Path::new(&env::var("OUT_DIR")?).join(folder).with_extension("rs"), modules)?;
    }
    Ok(())
}

fn files(folder: &str) -> Result<Vec<PathBuf>, Box<dyn Error>> {
    if let Some(chosen) = env::var_os("MICROBAYES_FILES").filter(|_| folder != "shared") {
        return Ok(env::split_paths(&chosen).filter(|file| file.file_name().is_some()).collect());
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("src").join(folder))?
    {
        files.push(entry?.path());
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension == "rs"));
    files.sort();
    Ok(files)
}
