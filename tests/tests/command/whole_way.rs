//! From a log to a chip: fit with the command, export, compile into firmware, and score under QEMU.

use std::fmt::Write;

use microbayes::Pcg32;
use microbayes::distribution::{Draw, Normal};
use runner::cross_check::{CrossCheck, require_same};
use runner::{Board, Sources};
use serde_json::Value;

use crate::support::{Desk, number};

/// Two usual readings, one between the states, and one that shakes with no current.
const READINGS: [[f64; 2]; 4] = [[0.41, 0.021], [3.0, 0.33], [1.7, 0.2], [0.4, 0.33]];

const FIRMWARE: &str = r#"
use microbayes::prelude::*;

mod pump { include!("pump.rs"); }
mod line { include!("line.rs"); }
mod level { include!("level.rs"); }

pub fn run<T: microbayes::Real>(report: &mut crate::Report) -> crate::Outcome {
    for reading in READINGS {
        report.next_step();
        let score = pump::MIXTURE.score(&reading)?;
        report.float("ln density", score.ln_density);
        report.integer("component", score.component);
        report.integer("anomalous", score.anomalous);
    }
    report.floats("slope", &line::COEFFICIENTS[1..]);
    report.float("slope", line::Estimator::from_snapshot(&line::SNAPSHOT)?.map()?[1]);
    report.float("slope", line::Estimator::with_forgetting(line::PRIOR, line::FORGETTING)?.map()?[1]);
    report.float("slope", line::RobustEstimator::from_snapshot(&line::SNAPSHOT)?.map()?[1]);
    report.float("level", level::PARAMETERS[0].1.unwrap_or_default());
    report.float("level", level::PRIOR.mean);
    Ok(())
}
"#;

/// A pump that idles for 70 rows in every 100. A column's name tries to end a string or a comment.
fn pump_log() -> String {
    let mut rng = Pcg32::new(6, 6);
    let mut noise = |sd: f64| Normal::new(0.0, sd).unwrap().draw(&mut rng);
    let mut log = "current,\"shake\"\"*/\\\"\n".to_owned();
    for row in 0..3000 {
        let current = if row % 100 < 70 { 0.4 + noise(0.03) } else { 3.1 + noise(0.2) };
        let shake = 0.12 * current - 0.028 + noise(0.01 * current);
        writeln!(log, "{current:.4},{shake:.5}").unwrap();
    }
    log
}

/// The mixture's density, from the weights, means and covariances that the command printed.
fn ln_density(fit: &Value, reading: [f64; 2]) -> f64 {
    let density = |k: usize| {
        let [x, y] = [0, 1].map(|i| reading[i] - number(&fit["means"][k][i]));
        let [xx, xy, yy] =
            [(0, 0), (0, 1), (1, 1)].map(|(i, j)| number(&fit["covariances"][k][i][j]));
        let determinant = xx * yy - xy * xy;
        let distance = (yy * x * x - 2.0 * xy * x * y + xx * y * y) / determinant;
        number(&fit["weights"][k]) * (-0.5 * distance).exp()
            / (std::f64::consts::TAU * determinant.sqrt())
    };
    (density(0) + density(1)).ln()
}

#[test]
#[ignore = "needs QEMU; run by `cargo xtask test-all`"]
fn on_board_an_exported_fit_scores_as_on_the_host() {
    let desk = Desk::with(&[]);
    let export = |name: &str| {
        let (rust, _) = desk.texts(&format!("export {name}.snap --to rust --precision f32"));
        desk.write(&format!("{name}.rs"), rust);
    };
    desk.write("pump.csv", pump_log());
    let fit = desk.json("mixture pump.csv --columns 1,2 --components auto --save pump.snap");
    assert_eq!(fit["weights"].as_array().unwrap().len(), 2);
    let line =
        desk.json("regress pump.csv --y 2 --x 1 --forget 0.999 --precision f32 --save line.snap");
    let level = desk.json("estimate pump.csv --column 1 --precision f32 --save level.snap");
    ["pump", "line", "level"].into_iter().for_each(export);
    desk.write("whole_way.rs", FIRMWARE.replace("READINGS", &format!("{READINGS:?}")));

    let check = CrossCheck::new(Sources(vec![desk.path("whole_way.rs")])).unwrap();
    require_same(&check.on(&[Board::CORTEX_M4F, Board::CORTEX_M0]).unwrap()).unwrap();

    // The boards' bits are these, so it remains to hold them against the fit.
    let scored = |label: &str| -> Vec<f64> {
        let values = check.on_host("whole_way", "f32").unwrap().iter();
        values.filter(|value| value.label == label).map(|value| value.number.to_f64()).collect()
    };
    assert_eq!(scored("component"), [0.0, 1.0, 1.0, 1.0]);
    assert_eq!(scored("anomalous"), [0.0, 0.0, 1.0, 1.0]);
    for (on_chip, reading) in scored("ln density").into_iter().zip(READINGS) {
        let exact = ln_density(&fit, reading);
        assert!((on_chip - exact).abs() < 1e-5 * (1.0 + exact.abs()), "{on_chip} is not {exact}");
    }
    let slope = line["coefficients"][1]["mean"].as_f64().unwrap() as f32;
    assert_eq!(scored("slope"), [f64::from(slope); 4]);
    let mean = level["parameters"][0]["mean"].as_f64().unwrap() as f32;
    assert_eq!(scored("level"), [f64::from(mean); 2]);
}
