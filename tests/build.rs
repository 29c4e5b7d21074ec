//! Turns `MICROBAYES_REFERENCE_DATA` into a `cfg`, so that tests which need it show as ignored, and
//! the manual's pages into doc tests.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rustc-check-cfg=cfg(reference_data)");
    println!("cargo::rerun-if-env-changed=MICROBAYES_REFERENCE_DATA");
    if env::var_os("MICROBAYES_REFERENCE_DATA").is_some() {
        println!("cargo::rustc-cfg=reference_data");
    }

    println!("cargo::rerun-if-changed=../docs");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let mut pages = vec![root.join("README.md")];
    for folder in ["docs", "docs/jobs"] {
        for entry in fs::read_dir(root.join(folder))? {
            pages.push(entry?.path());
        }
    }
    let mut modules = String::new();
    for page in pages.iter().filter(|page| page.extension().is_some_and(|end| end == "md")) {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
        writeln!(modules, "#[doc = include_str!({:?})] mod {name} {{}}", page.to_string_lossy())?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("manual.rs"), modules)?)
}
