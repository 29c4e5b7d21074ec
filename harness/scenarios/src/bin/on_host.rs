//! Runs one scenario on the host, and prints the lines that a board's defmt frames decode to.

use std::cell::RefCell;
use std::io::{BufWriter, Write, stdout};

use scenarios::{Outcome, Record, Report, checks};

fn main() -> Outcome {
    let [_, name, float] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("usage: on-host SCENARIO f32|f64");
    };
    let out = RefCell::new(BufWriter::new(stdout().lock()));
    let print = |record: Record| {
        let mut out = out.borrow_mut();
        let written = match record {
            Record::Value { step, kind, bits, label } => {
                writeln!(out, "value {step} {} {bits} {label}", kind.word())
            }
            Record::Note(text) => writeln!(out, "note {text}"),
        };
        written.expect("the runner reads all output");
    };
    checks::run(name, float, &mut Report::new(&print))?;
    Ok(out.borrow_mut().flush()?)
}
