//! The commands, run as a user would.

mod changepoints;
mod estimate;
#[allow(dead_code, reason = "the tests of `regress` use the rest")]
#[path = "../../command/support.rs"]
mod support;

use std::fmt::Display;

use serde_json::Value;

use self::support::Desk;

/// A log of one column, `x`.
fn log_of(readings: impl IntoIterator<Item = impl Display>) -> String {
    let lines = readings.into_iter().enumerate().map(|(row, x)| format!("{row},{x}"));
    format!("t,x\n{}\n", lines.collect::<Vec<_>>().join("\n"))
}

/// A desk with the readings in `log.csv`, and split at `half` in `a.csv` and `b.csv`.
fn desk_with(readings: &[impl Display], half: usize) -> Desk {
    let desk = Desk::with(&[]);
    let (first, second) = readings.split_at(half);
    for (name, readings) in [("log.csv", readings), ("a.csv", first), ("b.csv", second)] {
        desk.write(name, log_of(readings));
    }
    desk
}

/// One field of every parameter. What does not exist is NaN.
fn each(report: &Value, field: &str) -> Vec<f64> {
    let parameters = report["parameters"].as_array().unwrap();
    parameters.iter().map(|entry| entry[field].as_f64().unwrap_or(f64::NAN)).collect()
}
