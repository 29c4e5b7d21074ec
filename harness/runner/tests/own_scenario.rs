//! The tasks on a user's own file.

use std::fs;

use runner::cross_check::{CrossCheck, require_same, write_draws};
use runner::{BadInput, Board, Sources, root};

#[test]
#[ignore = "needs QEMU; run by `cargo xtask test-all`"]
fn on_board_the_example_of_the_manual_cross_checks() {
    let page = fs::read_to_string(root().join("docs/cross-check.md")).unwrap();
    let (example, _) = page.split_once("```rust,ignore").unwrap().1.split_once("```").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("my_sensor.rs");
    fs::write(&file, example).unwrap();

    let check = CrossCheck::new(Sources::chosen("checks", &[file]).unwrap()).unwrap();
    require_same(&check.on(&[Board::CORTEX_M0]).unwrap()).unwrap();
    // Least squares by hand: the centred counts are -190, -12 and 202.
    let slope = check.on_host("my_sensor", "f64").unwrap()[1].number.to_f64();
    assert!((slope - 3890.4 / 77_048.0).abs() < 1e-14, "{slope}");
}

#[test]
fn draws_never_overwrite_their_scenario() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mine.rs");
    fs::write(&file, "// Mine.").unwrap();
    fs::create_dir(folder.path().join("below")).unwrap();

    let scenario = folder.path().join("below/../mine.rs");
    let error = write_draws(Board::CORTEX_M4F, &scenario, "f32", &file).unwrap_err();
    assert!(error.is::<BadInput>(), "{error}");
    assert_eq!(fs::read_to_string(file).unwrap(), "// Mine.");
}
