//! Learns from a log of any length, which it reads a row at a time from the runner's file.
//!
//! The model's size and prior are compiled in, as in a user's firmware. The file holds 64-bit
//! words: the estimator's first state, the number of rows, and each row.
#![no_std]
#![no_main]

use microbayes::Real;
use microbayes::changepoint::Change;
use microbayes::mixture::Score;
use microbayes::regression::{Gate, Surprise};
use microbayes::snapshot::{self, Layout, Reader, Snapshot, Writer};
use scenarios::{Meter, Operation, Report};
use semihosting::fs::File;
use semihosting::io::Read;

/// What the host wrote for the user's model.
#[allow(unused, clippy::all, clippy::pedantic, reason = "it is generated")]
mod model {
    use microbayes::snapshot::Snapshot;
    use microbayes::{Forgetting, Real, Result};

    use super::{Gated, Returned};

    include!(concat!(env!("OUT_DIR"), "/model.rs"));
}

#[firmware::entry]
fn main() -> ! {
    let mut input = Words(File::open(c"rows").expect("the runner's file"));
    let mut estimator = model::new();
    model::saved(&mut estimator).read_state(&mut input).expect("a possible state");
    let [rows] = input.read();
    let state_bytes = size_of::<model::Estimator>();
    Meter::new(firmware::INSTRUMENTS, &firmware::send_cost, Report::new(&firmware::send))
        .measure_draws(
            Operation { name: "replay", state_bytes, warm_up: 0, runs: rows as u32 },
            &mut estimator,
            |_| model::input(input.read()),
            model::observe,
            |_, outcome, report| {
                report.next_step();
                report.integer("accepted", outcome.is_ok());
                for word in outcome.iter().filter_map(Returned::words).flatten() {
                    report.integer("returned", word);
                }
            },
        );
    model::saved(&mut estimator).write_state(&mut FinalState(Report::new(&firmware::send)));
    firmware::exit()
}

/// What an update returns, as the words of the host's `Step::returned`.
trait Returned {
    fn words(&self) -> Option<[u64; 2]>;
}

impl Returned for () {
    fn words(&self) -> Option<[u64; 2]> {
        None
    }
}

impl<T: Real> Returned for Option<Surprise<T>> {
    fn words(&self) -> Option<[u64; 2]> {
        self.map(|surprise| [surprise.error.to_bits(), surprise.scale.to_bits()])
    }
}

impl<T: Real> Returned for Option<microbayes::state_space::Innovation<T>> {
    fn words(&self) -> Option<[u64; 2]> {
        self.map(|innovation| [innovation.error.to_bits(), innovation.variance.to_bits()])
    }
}

impl<T: Real> Returned for Option<Change<T>> {
    fn words(&self) -> Option<[u64; 2]> {
        self.map(|change| [change.start, change.probability.to_bits()])
    }
}

impl<T: Real, R> Returned for Score<T, R> {
    fn words(&self) -> Option<[u64; 2]> {
        Some([self.component.into(), self.ln_density.to_bits()])
    }
}

/// An estimator behind a gate, whose state follows its own.
#[allow(dead_code, reason = "only some models have a gate")]
struct Gated<S, T>(S, Gate<T>);

impl<S: Snapshot, T: Real> Snapshot for Gated<S, T> {
    const MAX_BYTES: usize = S::MAX_BYTES + Gate::<T>::MAX_BYTES;

    fn layout(&self) -> Layout {
        self.0.layout()
    }

    fn write_settings(&self, out: &mut impl Writer) {
        self.0.write_settings(out);
        self.1.write_settings(out);
    }

    fn write_state(&self, out: &mut impl Writer) {
        self.0.write_state(out);
        self.1.write_state(out);
    }

    fn read_state(&mut self, input: &mut impl Reader) -> snapshot::Result<()> {
        self.0.read_state(input).and_then(|()| self.1.read_state(input))
    }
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

    fn float<T: Real>(&mut self, value: T) {
        self.integer(value.to_bits());
    }
}
