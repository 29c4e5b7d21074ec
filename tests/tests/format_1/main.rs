//! Snapshots that the first release stored still restore, with all that they had learned.
//!
//! Each line of `stored.txt` is a case, its float, the steps taken, the snapshot, its serde form, and
//! the outputs of the steps that followed. Commit 4132cfd wrote it, with this folder copied into
//! its tests: `cargo test --test format_1 -- --ignored write`.

mod cases;

use std::fmt::Write;

use microbayes::snapshot::{self, Resume, Snapshot};
use serde::de::DeserializeSeed;

use crate::cases::{Visitor, visit_all};

/// The steps after each snapshot whose outputs are kept.
const NEXT_STEPS: u32 = 8;

fn after<E>(steps: u32, mut estimator: E, step: impl Fn(&mut E, u32) -> f64) -> E {
    (0..steps).for_each(|index| _ = step(&mut estimator, index));
    estimator
}

fn outputs<E>(from: u32, mut estimator: E, step: impl Fn(&mut E, u32) -> f64) -> Vec<f64> {
    (from..from + NEXT_STEPS).map(|index| step(&mut estimator, index)).collect()
}

struct Restorer(std::str::Lines<'static>);

impl Visitor for Restorer {
    fn visit<E: Snapshot>(
        &mut self,
        name: &str,
        steps: &[u32],
        new: impl Fn() -> E,
        step: impl Fn(&mut E, u32) -> f64,
    ) {
        for &steps in steps {
            let line: Vec<_> = self.0.next().unwrap().split(' ').collect();
            let [case, float, taken, hex, json, then] = line[..] else { panic!("{line:?}") };
            assert_eq!((case, taken.parse()), (name, Ok(steps)));
            let digits = (0..hex.len()).step_by(2).map(|at| &hex[at..at + 2]);
            let bytes: Vec<_> = digits.map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect();
            assert!(bytes[4] == 1 && bytes.len() <= E::MAX_BYTES);

            let mut restored = after(5, new(), &step);
            restored.restore(&bytes).unwrap();
            let mut saved_again = new();
            saved_again.restore(restored.save(&mut vec![0; E::MAX_BYTES]).unwrap()).unwrap();
            let mut json = serde_json::Deserializer::from_str(json);
            let by_serde = Resume(new()).deserialize(&mut json).unwrap();

            let then: Vec<f64> = serde_json::from_str(then).unwrap();
            // Under forgetting a sure prior now fades, from the next reading on.
            let compared = if name.ends_with("/forgetting") { 1 } else { then.len() };
            for estimator in [restored, saved_again, by_serde] {
                let now = outputs(steps, estimator, &step);
                assert_eq!(now[..compared], then[..compared], "{name} in {float} after {steps}");
            }
        }
    }
}

#[test]
fn every_stored_snapshot_restores_and_carries_on_as_the_release_did() {
    let mut restorer = Restorer(include_str!("stored.txt").lines());
    visit_all::<f32>(&mut restorer);
    visit_all::<f64>(&mut restorer);
    assert_eq!(restorer.0.next(), None);
}

struct Storer(String);

impl Visitor for Storer {
    fn visit<E: Snapshot>(
        &mut self,
        name: &str,
        steps: &[u32],
        new: impl Fn() -> E,
        step: impl Fn(&mut E, u32) -> f64,
    ) {
        for &steps in steps {
            let estimator = after(steps, new(), &step);
            write!(self.0, "{name} f{} {steps} ", estimator.layout().float_bits).unwrap();
            for byte in estimator.save(&mut vec![0; E::MAX_BYTES]).unwrap() {
                write!(self.0, "{byte:02x}").unwrap();
            }
            let mut json = Vec::new();
            snapshot::serialize(&estimator, &mut serde_json::Serializer::new(&mut json)).unwrap();
            let next = serde_json::json!(outputs(steps, estimator, &step));
            writeln!(self.0, " {} {next}", String::from_utf8(json).unwrap()).unwrap();
        }
    }
}

#[test]
#[ignore = "only the first release writes format 1"]
fn write() {
    assert_eq!(snapshot::FORMAT_VERSION, 1);
    let mut storer = Storer(String::new());
    visit_all::<f32>(&mut storer);
    visit_all::<f64>(&mut storer);
    std::fs::write("tests/format_1/stored.txt", storer.0).unwrap();
}
