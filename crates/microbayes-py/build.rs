//! On macOS the linker must be told that Python's symbols come from the process that loads the module.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    pyo3_build_config::add_extension_module_link_args();
}
