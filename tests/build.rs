//! Turns `MICROBAYES_REFERENCE_DATA` into a `cfg`, so that tests which need it show as ignored.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(reference_data)");
    println!("cargo::rerun-if-env-changed=MICROBAYES_REFERENCE_DATA");
    if std::env::var_os("MICROBAYES_REFERENCE_DATA").is_some() {
        println!("cargo::rustc-cfg=reference_data");
    }
}
