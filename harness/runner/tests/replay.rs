//! A user's log runs on the smallest board with the host's bits.

use std::fmt::Write;

use clap::Parser;
use microbayes_cli::regress;
use runner::{Board, replay};

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    regress: regress::Args,
}

/// The largest model in the larger float, on far more rows than the board has room for.
#[test]
#[ignore = "needs QEMU; run by `cargo xtask test-all`"]
fn on_board_32_features_replay_in_16_kb() {
    let inputs = (1..32).map(|input| format!("x{input}")).collect::<Vec<_>>().join(",");
    let mut log = format!("{inputs},y\n");
    for row in 0..300 {
        let x = (1..32).map(|input| f64::from(row * row * input).sin());
        x.clone().for_each(|x| write!(log, "{x},").unwrap());
        let noise = if row == 200 { 1000.0 } else { f64::from(row * row * 37).sin() };
        writeln!(log, "{}", x.sum::<f64>() + noise).unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, log).unwrap();
    let words = ["replay", file.path().to_str().unwrap(), "--x", &inputs];
    let flags =
        Flags::parse_from(words.into_iter().chain("--y y --forget 0.99 --gate 6".split(' ')));

    let replay = replay::run(Board::CORTEX_M0, &flags.regress).unwrap();
    assert_eq!(replay.failure, None);
    let replay = serde_json::to_value(replay).unwrap();
    let count = |field: &str| replay[field].as_u64().unwrap();
    assert_eq!(count("mismatches"), 0);
    // The glitch went through the board's gate too, and every row was compared.
    assert!(count("refused") >= 1 && count("values") > 3 * 300, "{replay}");
}
