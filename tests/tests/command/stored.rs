//! Snapshots that earlier versions stored still open, whole. `stored/make.sh` made them.

use std::fs;
use std::path::Path;

use microbayes_tests::assert_relative;
use serde_json::Value;

use crate::support::Desk;

/// Every number that was shown then is shown now, to what `f32` holds. Fields may be added.
#[track_caller]
fn assert_shows(now: &Value, then: &Value) {
    match then {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, then)| assert_shows(&now[key], then));
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(i, then)| assert_shows(&now[i], then));
        }
        Value::Number(then) => assert_relative(now.as_f64().unwrap(), then.as_f64().unwrap(), 1e-5),
        _ => (),
    }
}

#[test]
fn snapshots_of_format_1_open() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/command/stored/format-1");
    let (desk, mut opened) = (Desk::with(&[]), 0);
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension().is_some_and(|extension| extension == "snapshot") {
            desk.write("stored", fs::read(&file).unwrap());
            let then = serde_json::from_slice(&fs::read(file.with_extension("json")).unwrap());
            assert_shows(&desk.json("inspect stored"), &then.unwrap());
            opened += 1;
        }
    }
    assert_eq!(opened, 9);
}
