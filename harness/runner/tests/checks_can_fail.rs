//! Each of the harness's checks fails when it should.

use std::time::Duration;

use runner::cross_check::CrossCheck;
use runner::{Board, Sources, no_panic, root};

fn faults(names: &[&str]) -> Sources {
    let file = |name| root().join(format!("harness/runner/tests/faults/{name}.rs"));
    Sources(names.iter().map(file).collect())
}

#[test]
#[ignore = "needs QEMU; run by `cargo xtask test-all`"]
fn on_board_the_cross_check_fails_on_each_fault() {
    let expected = [
        (
            "flipped_bit",
            "at step 2 the host has half = 0.5 (0x3f000000) and the board has half = 0.50000006 (0x3f000001)",
        ),
        ("panics", "on purpose"),
        ("hangs", "the firmware hangs"),
        ("empty", "the run reports no values"),
        ("stops_early", "the host has one = 1.0 (0x3f800000) and the board has nothing"),
    ];
    let boards = [Board::CORTEX_M4F, Board::RISCV32IMAC];
    let mut check = CrossCheck::new(faults(&expected.map(|(name, _)| name))).unwrap();
    runner::setup::boards(&boards).unwrap();
    for board in boards {
        let image = check.build(board).unwrap();
        for (name, message) in expected {
            check.timeout = Duration::from_secs(if name == "hangs" { 1 } else { 60 });
            let failure = check.run(&image, name, "f32", drop).unwrap().failure.unwrap();
            assert!(failure.starts_with(&format!("{board}, {name}/f32: ")), "{failure}");
            assert!(failure.contains(message), "{failure}");
        }
    }
}

#[test]
#[ignore = "needs an embedded target; run by `cargo xtask test-all`"]
fn on_board_the_no_panic_link_fails_on_a_panic_and_on_a_heap() {
    let expected = [("indexes", "calls core::panicking"), ("allocates", "memory allocator")];
    for (name, message) in expected {
        let error = no_panic::check(&[Board::CORTEX_M4F], &faults(&[name])).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}
