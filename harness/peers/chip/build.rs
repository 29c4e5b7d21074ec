//! The linker scripts. `firmware` supplies the memory map.

fn main() {
    // cortex-m-rt's script includes the memory map; riscv-rt's expects it to come first.
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "riscv32") {
        println!("cargo::rustc-link-arg=-Tmemory.x");
    }
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rustc-link-arg=-Tdefmt.x");
}
