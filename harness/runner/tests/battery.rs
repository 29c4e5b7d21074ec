//! A battery's measured pulse, fitted in `f32` on a board.

use std::{env, fs};

use runner::cross_check::{CrossCheck, require_same};
use runner::{Board, Sources, setup};

/// The scenario, but for its `ROWS` of seconds, amperes and volts.
const SCENARIO: &str = "
use microbayes::Real;
use microbayes::map::LeastSquares;
use microbayes::regression::Noise;

pub fn run<T: Real>(report: &mut crate::Report) -> crate::Outcome {
    let residuals = |[ocv, fall, r0, r1, r2, tau1, tau2]: [T; 7]| {
        ROWS.iter().scan([T::ZERO; 4], move |[last, charge, u1, u2], row| {
            let [time, amps, volts] = row.map(|value| T::of(value.into()));
            let elapsed = time - core::mem::replace(last, time);
            *charge += amps * elapsed;
            *u1 += (r1 * amps - *u1) * (T::ONE - (-elapsed / tau1).exp());
            *u2 += (r2 * amps - *u2) * (T::ONE - (-elapsed / tau2).exp());
            Some(volts - (ocv - fall * *charge - r0 * amps - *u1 - *u2))
        })
    };
    let start = crate::shared::battery::START.map(T::of);
    let fit = LeastSquares::new(start, Noise::Unknown)?.assuming_independence().run(residuals, 100)?;
    report.floats(\"map\", &fit.map());
    report.floats(\"sd\", &fit.sd());
    Ok(())
}";

/// The PyBOP team's pulse test of a Samsung INR21700, against scipy's `least_squares` in `f64`.
#[test]
#[ignore = "needs QEMU and MICROBAYES_REFERENCE_DATA; run by `cargo xtask test-all`"]
fn on_board_a_measured_battery_pulse_is_fitted() {
    const EXPECTED: [f64; 7] =
        [4.186_424, 0.487_87e-3, 2.222e-3, 9.540e-3, 5.181e-3, 0.1563, 5.935];
    let Some(data) = env::var_os("MICROBAYES_REFERENCE_DATA") else {
        return eprintln!("skipped: MICROBAYES_REFERENCE_DATA is not set");
    };
    let log = runner::root().join(data).join("sensors/battery/sample_hppc_pulse.csv");
    let mut table = csv::Reader::from_path(log).unwrap();
    let rows: Vec<[f32; 3]> = table.deserialize().map(Result::unwrap).collect();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pulse.rs");
    fs::write(&file, format!("static ROWS: &[[f32; 3]] = &{rows:?};{SCENARIO}")).unwrap();

    setup::boards(&[Board::CORTEX_M4F]).unwrap();
    let check = CrossCheck::new(Sources::chosen("checks", &[file]).unwrap()).unwrap();
    let (image, mut values) = (check.build(Board::CORTEX_M4F).unwrap(), Vec::new());
    let comparison = check.run(&image, "pulse", "f32", |record| {
        values.extend(record.into_value().map(|value| value.number.to_f64()));
    });
    require_same(&[comparison.unwrap()]).unwrap();
    let (map, sds) = values.split_at(EXPECTED.len());
    println!("{map:?} +- {sds:?}");
    for (index, expected) in EXPECTED.into_iter().enumerate() {
        assert!((map[index] - expected).abs() < 0.25 * sds[index], "{map:?} +- {sds:?}");
    }
}
