//! Learns from a log of any length, which it reads a row at a time from the runner's file.
//!
//! The model's size and prior are compiled in, as in a user's firmware. The file holds 64-bit
//! words: the estimator's first state, the gate, the number of rows, and each row.
#![no_std]
#![no_main]

use microbayes::Real;
use microbayes::regression::{Config, Gate, Regression, State};
use microbayes::snapshot::{self, Reader, Snapshot, Writer};
use scenarios::{Meter, Operation, Report};
use semihosting::fs::File;
use semihosting::io::Read;

include!(concat!(env!("OUT_DIR"), "/model.rs"));

#[firmware::entry]
fn main() -> ! {
    let mut input = Words(File::open(c"rows").expect("the runner's file"));
    let mut learner = (Regression::borrowing(&CONFIG), None);
    learner.0.read_state(&mut input).expect("a possible state");
    let [is_gated, sds, patience, streak, rows] = input.read();
    learner.1 = (is_gated == 1).then(|| Gate {
        patience: patience as u16,
        streak: streak as u16,
        ..Gate::new(<Float as Real>::from_bits(sds))
    });

    let operation = Operation {
        name: "replay",
        state_bytes: size_of::<State<Float, FEATURES>>(),
        warm_up: 0,
        runs: rows as u32,
    };
    let row = |_| {
        let (features, [reading]) = (input.read::<FEATURES>(), input.read());
        (features.map(<Float as Real>::from_bits), <Float as Real>::from_bits(reading))
    };
    Meter::new(firmware::INSTRUMENTS, &firmware::send_cost, Report::new(&firmware::send))
        .measure_draws(
            operation,
            &mut learner,
            row,
            |(model, gate), (x, reading)| match gate {
                Some(gate) => model.observe_gated(x, *reading, gate),
                None => model.observe(x, *reading),
            },
            |_, outcome, report| {
                report.next_step();
                report.integer("accepted", outcome.is_ok());
                if let Ok(Some(surprise)) = outcome {
                    report.float("error", surprise.error);
                    report.float("scale", surprise.scale);
                }
            },
        );
    learner.0.write_state(&mut FinalState(Report::new(&firmware::send)));
    firmware::exit()
}

struct Words(File);

impl Words {
    fn read<const N: usize>(&mut self) -> [u64; N] {
        let mut bytes = [[0; 8]; N];
        self.0.read_exact(bytes.as_flattened_mut()).expect("the file is whole");
        bytes.map(u64::from_le_bytes)
    }
}

impl Reader for Words {
    fn integer(&mut self) -> snapshot::Result<u64> {
        Ok(self.read::<1>()[0])
    }

    fn signed(&mut self) -> snapshot::Result<i64> {
        self.integer().map(u64::cast_signed)
    }

    fn float<T: Real>(&mut self) -> snapshot::Result<T> {
        self.integer().map(T::from_bits)
    }

    fn is_storing(&self) -> bool {
        true
    }
}

struct FinalState<'a>(Report<'a>);

impl Writer for FinalState<'_> {
    fn integer(&mut self, value: u64) {
        self.0.integer("state", value);
    }

    fn signed(&mut self, value: i64) {
        self.integer(value.cast_unsigned());
    }

    fn float<T: Real>(&mut self, value: T) {
        self.integer(value.to_bits());
    }
}
