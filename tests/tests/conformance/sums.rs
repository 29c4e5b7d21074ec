//! The integer sums and the count. They give no density, so a wrapper scores their predictions.

use microbayes::Result;
use microbayes::estimator::{Estimator, Learns, Merges, Persistent, Scores};
use microbayes::snapshot::{self, Layout, Reader, Writer};
use microbayes::sums::{Config, Counter, Estimate};
use microbayes_tests::conformance::Suite;

use crate::level;

#[derive(Clone, PartialEq)]
struct Scored<E>(E);

impl<E: Estimator> Estimator for Scored<E> {
    type Scalar = f64;
    type State = E::State;
    type Input = E::Input;
    type Predictive = E::Predictive;
    const BLANK: E::State = E::BLANK;

    fn check(&self) -> Result<()> {
        self.0.check()
    }

    fn predictive(&self, state: &E::State, input: &E::Input) -> Result<E::Predictive> {
        self.0.predictive(state, input)
    }
}

impl<R, E: Learns<R>> Learns<R> for Scored<E> {
    type Outcome = E::Outcome;

    fn update(&self, state: &mut E::State, input: &E::Input, reading: R) -> Result<E::Outcome> {
        self.0.update(state, input, reading)
    }
}

/// Any number that depends on the whole prediction will do.
impl<R, E: Estimator<Predictive = Estimate>> Scores<R> for Scored<E> {
    fn ln_predictive(&self, state: &E::State, input: &E::Input, _: R) -> Result<f64> {
        let score = |Estimate { mean, sd }| mean.to_float::<f64>() + sd.to_float::<f64>();
        Ok(self.0.predictive(state, input).map_or(0.0, score))
    }
}

impl<E: Merges> Merges for Scored<E> {
    fn merge(&self, state: &mut E::State, other: &Self, theirs: &E::State) -> Result<()> {
        self.0.merge(state, &other.0, theirs)
    }
}

impl<E: Persistent> Persistent for Scored<E> {
    const SETTINGS_BYTES: usize = E::SETTINGS_BYTES;
    const STATE_BYTES: usize = E::STATE_BYTES;

    fn layout(&self) -> Layout {
        self.0.layout()
    }

    fn write_settings(&self, out: &mut impl Writer) {
        self.0.write_settings(out);
    }

    fn write(&self, state: &E::State, out: &mut impl Writer) {
        self.0.write(state, out);
    }

    fn read(
        &self,
        state: &mut E::State,
        count: u64,
        input: &mut impl Reader,
    ) -> snapshot::Result<()> {
        self.0.read(state, count, input)
    }
}

#[test]
fn sums_of_floats_conform() {
    let config = |step| Scored(Config::with_steps([1.0 / 1024.0, step]));
    let bad = [f32::NAN, f32::INFINITY, 1e7];
    let bad = [bad.map(|bad| (vec![1.0], bad)), bad.map(|bad| (vec![bad], 1.0))].concat();
    Suite { config: config(0.125), row: &|row| (vec![level(row + 5)], level::<f32>(row)) }
        .counts()
        .refuses(&bad, config(0.1))
        .merges(config(0.25))
        .saves((36, 0x0162_5171));
}

#[test]
fn sums_of_whole_numbers_conform() {
    let whole = |row| (1000.0 * level::<f32>(row) - 700.0) as i16;
    let row = &|row| (vec![whole(row + 5), whole(row + 9)], whole(row));
    Suite { config: Scored(Config::<i16, 3>::WHOLE), row }.counts().saves((52, 0xf1c7_fec1));
    let row = &|row| (vec![], 1000 * i32::from(whole(row)));
    Suite { config: Scored(Config::<i32, 1>::WHOLE), row }.counts().saves((31, 0x8f2f_565d));
}

#[test]
fn a_count_conforms() {
    Suite { config: Scored(Counter), row: &|row| ((), row % 7) }.counts().saves((21, 0x6489_85e6));
}
