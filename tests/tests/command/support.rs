use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use microbayes::Pcg32;
use microbayes_math::variate::{normal, uniform};
use serde_json::Value;
use tempfile::TempDir;

/// A folder of its own in which to run the command.
pub(crate) struct Desk(TempDir);

impl Desk {
    /// A desk with `log.csv` on it.
    pub(crate) fn with(rows: &[[f64; 3]]) -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.write_log("log.csv", rows);
        desk
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes the columns `a`, `b` and `y`.
    pub(crate) fn write_log(&self, name: &str, rows: &[[f64; 3]]) {
        let lines: Vec<String> =
            rows.iter().map(|[a, b, y]| format!("{a:?},{b:?},{y:?}\n")).collect();
        self.write(name, format!("a,b,y\n{}", lines.concat()));
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The command with these arguments, which are split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_microbayes-under-test"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    /// What a run that must succeed prints on standard output and on standard error.
    #[track_caller]
    pub(crate) fn texts(&self, arguments: &str) -> (String, String) {
        texts(self.command(arguments).output().unwrap(), 0)
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.texts(&format!("{arguments} --json")).0).unwrap()
    }

    /// Checks that a run prints no result, and ends with status 2 and this in its message.
    #[track_caller]
    pub(crate) fn refuses(&self, arguments: &str, expected: &str) {
        let (result, message) = texts(self.command(arguments).output().unwrap(), 2);
        assert!(result.is_empty() && message.contains(expected), "{result}{message}");
    }
}

#[track_caller]
pub(crate) fn texts(output: Output, status: i32) -> (String, String) {
    let [result, message] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    assert_eq!(output.status.code(), Some(status), "{message}");
    (result, message)
}

/// Rows of a, b and y = 5 + 2a - 3b, with noise of sd 0.1.
pub(crate) fn plane(rows: usize) -> Vec<[f64; 3]> {
    let mut rng = Pcg32::new(8, 1);
    let row = |_| {
        let (a, b, noise): (f64, f64, f64) =
            (uniform(&mut rng), normal(&mut rng), normal(&mut rng));
        [a, b, 5.0 + 2.0 * a - 3.0 * b + 0.1 * noise]
    };
    (0..rows).map(row).collect()
}

/// A report without one of its fields, which it must have.
#[track_caller]
pub(crate) fn without(mut report: Value, field: &str) -> Value {
    report.as_object_mut().unwrap().shift_remove(field).expect(field);
    report
}

#[track_caller]
pub(crate) fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

/// One field of every coefficient.
pub(crate) fn each(report: &Value, field: &str) -> Vec<f64> {
    report["coefficients"].as_array().unwrap().iter().map(|entry| number(&entry[field])).collect()
}

#[track_caller]
pub(crate) fn assert_all_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (&actual, &expected) in actual.iter().zip(expected) {
        microbayes_tests::assert_relative(actual, expected, tolerance);
    }
}

/// The cells of a CSV file below its header. An empty one is NaN.
pub(crate) fn cells(text: &str) -> Vec<Vec<f64>> {
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap_or(f64::NAN)).collect();
    text.lines().skip(1).map(row).collect()
}
