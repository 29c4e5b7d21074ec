//! Building and checking the C library.

/// Builds the library and its header for `target` in the folder `out`.
pub fn build(target: &str, out: &std::path::Path) -> anyhow::Result<()> {
    anyhow::bail!("there is no C library yet to build for {target} in {}", out.display())
}
