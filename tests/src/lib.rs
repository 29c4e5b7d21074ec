//! What the acceptance tests share.
//!
//! A test on public reference data carries
//! `#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]`.

pub mod conformance;
pub mod snapshot_suite;

#[cfg(doctest)]
mod manual {
    include!(concat!(env!("OUT_DIR"), "/manual.rs"));
}

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};

/// The path of a public reference file. A missing file fails the test.
pub fn reference_file(name: &str) -> PathBuf {
    let folder = std::env::var_os("MICROBAYES_REFERENCE_DATA").expect("MICROBAYES_REFERENCE_DATA");
    // Cargo runs tests in their package; a relative folder is meant from the workspace root.
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder).join(name);
    assert!(path.is_file(), "{} is missing", path.display());
    path
}

/// The text of a public reference file.
pub fn reference_text(name: &str) -> String {
    std::fs::read_to_string(reference_file(name)).expect("reference files are text")
}

/// Settings for a property test that tries the same `cases` on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Fails unless `actual` is within `tolerance` of `expected`, relative to `expected`.
#[track_caller]
pub fn assert_relative(actual: f64, expected: f64, tolerance: f64) {
    let error = (actual - expected).abs();
    assert!(
        error <= tolerance * expected.abs(),
        "{actual:e} is {:.1e} from {expected:e}, relative; {tolerance:.1e} is allowed",
        error / expected.abs()
    );
}
