//! Chooses the linker scripts, and hands `replay` its model.

use std::path::Path;
use std::{env, fs};

/// What `replay` is built with when it is only being linted.
const EXAMPLE_MODEL: &str = "use microbayes::conjugate::{Model, NormalPrior};
    pub type Estimator = Model<NormalPrior<f32>>;
    pub fn new() -> Estimator { Model::deferred(NormalPrior::reference(), Forgetting::None) }
    pub fn saved(model: &mut Estimator) -> &mut impl Snapshot { model }
    pub fn input([word]: [u64; 1]) -> f32 { Real::from_bits(word) }
    pub fn observe(model: &mut Estimator, reading: &f32) -> Result<()> { model.observe(*reading) }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=memory");
    println!("cargo::rerun-if-env-changed=MICROBAYES_MEMORY");
    println!("cargo::rerun-if-env-changed=MICROBAYES_MODEL");
    let memory = env::var("MICROBAYES_MEMORY").map_err(|_| "build this with `cargo xtask`")?;
    println!("cargo::rustc-link-search={}/memory/{memory}", env::var("CARGO_MANIFEST_DIR")?);
    // cortex-m-rt's script includes the memory map; riscv-rt's expects it to come first.
    if env::var("CARGO_CFG_TARGET_ARCH")? == "riscv32" {
        println!("cargo::rustc-link-arg=-Tmemory.x");
    }
    println!("cargo::rustc-link-arg=-Tlink.x");
    if env::var_os("CARGO_FEATURE_NO_PANIC").is_none() {
        println!("cargo::rustc-link-arg=-Tdefmt.x");
    }

    let model = env::var("MICROBAYES_MODEL").unwrap_or_else(|_| EXAMPLE_MODEL.into());
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("model.rs"), model)?)
}
