//! A scenario whose snapshots `test_board.py` must match, byte for byte, by making the same calls.

use microbayes::Real;
use microbayes::changepoint::{Detector, Signal};
use microbayes::conjugate::{Events, Model, MultivariatePrior, NormalPrior, PoissonPrior};
use microbayes::markov::{Filter, Transitions};
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression};
use microbayes::state_space::{Covariance, Cycle, Kalman, Sensor, Transition, Trend};

use crate::{Outcome, Report};

const ROWS: u32 = 120;

/// Numbers from -1 to 1 that any float holds exactly.
fn wave<T: Real>(row: u32, channel: u32) -> T {
    T::from_u32((row + 3) * (row + 7 * channel) * 37 % 257) / T::of(128.0) - T::ONE
}

/// A level with a step at row 70, and a glitch at row 40.
fn level<T: Real>(row: u32) -> T {
    wave::<T>(row, 0) + T::from_u32(if row == 40 { 500 } else { 20 + 8 * (row / 70) })
}

fn save(report: &mut Report, name: &str, estimator: &impl Snapshot) -> Outcome {
    estimator.save(&mut [0; 8192])?.iter().for_each(|&byte| report.integer(name, byte));
    Ok(())
}

/// A chain of states that each drive the one before. The second starts flat.
fn kalman<T: Real, const N: usize>(report: &mut Report, name: &str) -> Outcome
where
    microbayes::Size<N>: microbayes::Supported,
{
    let band = |diagonal: f64, above: f64, below: f64| -> [[T; N]; N] {
        let entry = |i: usize, j: usize| match (i == j, i + 1 == j, i == j + 1) {
            (true, ..) => diagonal,
            (_, true, _) => above,
            (.., true) => below,
            _ => 0.0,
        };
        core::array::from_fn(|i| core::array::from_fn(|j| T::of(entry(i, j))))
    };
    let step = Transition::new(band(0.9, 0.1, 0.0), Covariance::new(&band(0.03, 0.01, 0.01))?);
    let sensors = [Sensor::of_state(0, T::of(0.3))?, Sensor::new([T::of(0.7); N], T::of(1.1))?];
    let sd = core::array::from_fn(|i| if i == 1 { T::INFINITY } else { T::of(2.0) });
    let mut filter = Kalman::starting_at([T::of(0.1); N], sd)?;
    for row in 0..ROWS {
        filter.advance_by(&step.pushed([wave(row, 3); N]))?;
        filter.observe_all(&sensors, &[Some(wave(row, 1)), (row % 5 > 0).then(|| wave(row, 2))])?;
    }
    save(report, name, &filter)
}

pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let of = T::of;
    let prior = Prior::diagonal([of(0.0); 2], [of(30.0); 2], Noise::learned(of(0.6), of(3.0)));
    let mut line = Robust::new(Regression::with_forgetting(prior, Forgetting::factor(of(0.99)))?);
    let mut normal = Robust::new(Model::new(NormalPrior::about(of(20.1), of(0.6), of(2.0)))?);
    let mut rate = Model::new(PoissonPrior::reference())?;
    let mut vector = Model::new(MultivariatePrior::<T, 2>::reference())?;
    let mut detector = Detector::<_, 16>::new(Signal::<T>::new())?;
    let parts = (Trend::new(of(0.1), of(0.01)), Cycle::new(of(24.0), of(0.02)));
    let mut tracker = Robust::new(Kalman::<T, 4, _>::new(parts, of(0.6))?);
    let mut markov = Filter::new(Transitions::dwell_times([of(5.0), of(2.0), of(9.0)]))?;
    for row in 0..ROWS {
        // A refusal is part of what is compared.
        _ = line.observe(&[T::ONE, wave(row, 1)], level(row));
        _ = normal.observe(level::<T>(row));
        rate.observe(Events { count: row % 4, exposure: of(0.3) })?;
        vector.observe([wave::<T>(row, 1), wave(row, 2)])?;
        detector.observe(level::<T>(row))?;
        tracker.advance(of(0.7))?;
        _ = tracker.observe(level(row));
        markov.observe_after(of(0.3), [1, 2, 3].map(|channel| wave(row, channel)))?;
    }
    save(report, "regression", &line)?;
    save(report, "normal", &normal)?;
    save(report, "poisson", &rate)?;
    save(report, "multivariate", &vector)?;
    save(report, "detector", &detector)?;
    save(report, "tracker", &tracker)?;
    save(report, "markov", &markov)?;
    kalman::<T, 3>(report, "kalman3")?;
    kalman::<T, 6>(report, "kalman6")?;
    kalman::<T, 10>(report, "kalman10")
}
