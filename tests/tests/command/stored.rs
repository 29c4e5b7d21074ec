//! Snapshots that earlier versions stored still open, whole. `stored/make.sh` made them.

use std::fs;
use std::path::Path;

use microbayes_tests::assert_relative;
use serde_json::Value;

use crate::support::{Desk, number};

/// All that was shown then is shown now, with numbers to what `f32` holds. Fields may be added, and
/// advice reworded.
#[track_caller]
fn assert_shows(now: &Value, then: &Value) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in then {
                let now = now.get(key).unwrap_or_else(|| panic!("{key} is gone"));
                if key == "advice" {
                    assert_eq!(now.is_string(), then.is_string(), "{now}");
                } else {
                    assert_shows(now, then);
                }
            }
        }
        (Value::Array(now), Value::Array(then)) => {
            assert_eq!(now.len(), then.len());
            now.iter().zip(then).for_each(|(now, then)| assert_shows(now, then));
        }
        (_, Value::Number(_)) => assert_relative(number(now), number(then), 1e-5),
        _ => assert_eq!(now, then),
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
