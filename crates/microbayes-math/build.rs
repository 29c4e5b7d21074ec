//! Sets `has_fpu` on chips that do `f32` arithmetic in hardware. On RISC-V, stable Rust's own `cfg`
//! does not tell. Nor does it for an Arm FPU under the soft-float ABI: that build passes
//! `--cfg=has_fpu` itself.

fn main() {
    let target = std::env::var("TARGET").unwrap_or_default();
    let riscv = target.strip_prefix("riscv").and_then(|rest| rest.split('-').next());
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_fpu)");
    if target.ends_with("eabihf") || riscv.is_some_and(|extensions| extensions.contains(['f', 'g']))
    {
        println!("cargo::rustc-cfg=has_fpu");
    }
}
