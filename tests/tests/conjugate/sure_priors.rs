//! Under forgetting, a prior that is worth a whole fleet fades as readings do.

use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, Events, ExponentialPrior, Likelihood, Model,
    MultivariateMeanPrior, MultivariatePrior, NormalMeanPrior, NormalPrior, NormalVariancePrior,
    PoissonPrior, Trials,
};
use microbayes::prelude::*;

const FLEET: f32 = 1e6;

/// The prior guesses 1 in some unit, and the readings say 2. `estimate` gives that unit.
#[track_caller]
fn learns_the_shift<F: Likelihood<R, Real = f32>, R: Copy>(
    prior: F,
    reading: impl Fn(u32) -> R,
    estimate: impl Fn(&Model<F>) -> f32,
) {
    for window in [50, 1000] {
        let mut model = Model::with_forgetting(prior, Forgetting::window(window)).unwrap();
        for row in 0..5 * window {
            model.observe(reading(row)).unwrap();
            // A window of prior against a tenth of a window of readings.
            assert!(row != window / 10 || estimate(&model) < 1.25, "the prior is thrown away");
        }
        assert!((estimate(&model) - 2.0).abs() < 0.1, "{} in {window}", estimate(&model));
    }
}

#[test]
fn a_fleets_prior_learns_nine_tenths_of_a_shift_in_five_windows() {
    let wobble = |row: u32| [-1.0_f32, 1.0][row as usize % 2];
    let two = |row| 2.0 + wobble(row);
    learns_the_shift(NormalPrior::about(1.0, 1.0, FLEET), two, |m| m.map().unwrap().mean);
    learns_the_shift(NormalMeanPrior::new(1.0, 1e-3, 1.0), two, |m| m.map().unwrap());
    let (spread, sd) =
        (|row| 2.0 * wobble(row), |m: &Model<NormalVariancePrior<f32>>| m.next_prior().unwrap().sd);
    learns_the_shift(NormalVariancePrior::about(0.0, 1.0, FLEET), spread, sd);
    let lifetime = |m: &Model<ExponentialPrior<f32>>| 1.0 / m.posterior().unwrap().mean();
    learns_the_shift(ExponentialPrior::lifetime(1.0, FLEET), two, lifetime);

    let (unit, pair) = ([[1.0, 0.0], [0.0, 1.0]], |row| [two(row), wobble(row / 2)]);
    let vector = MultivariatePrior::about([1.0, 0.0], unit, FLEET);
    learns_the_shift(vector, pair, |m| m.map().unwrap().mean[0]);
    let known_noise = MultivariateMeanPrior::about([1.0, 0.0], unit, FLEET);
    learns_the_shift(known_noise, pair, |m| m.map().unwrap()[0]);

    let prior = CategoricalPrior::about([0.25, 0.75], FLEET);
    let share =
        |m: &Model<CategoricalPrior<f32, 2>>| 4.0 * m.predictive().unwrap().probabilities()[0];
    learns_the_shift(prior, |row| row as usize % 2, share);
}

#[test]
fn the_window_is_measured_in_the_readings_own_unit() {
    for exposure in [1e-3, 1.0, 3600.0] {
        let prior = PoissonPrior::about(10.0 / exposure, FLEET * exposure);
        let rate = |m: &Model<PoissonPrior<f32>>| m.posterior().unwrap().mean() * exposure / 10.0;
        learns_the_shift(prior, |_| Events { count: 20, exposure }, rate);
    }
    let share = |m: &Model<BernoulliPrior<f32>>| 100.0 * m.posterior().unwrap().mean();
    let batch = |_| Trials { successes: 20, trials: 1000 };
    learns_the_shift(BernoulliPrior::about(0.01, FLEET), batch, share);
}

#[test]
fn a_quiet_spell_never_makes_an_event_impossible() {
    let prior = BernoulliPrior::about(0.002_f32, FLEET);
    let mut faults = Model::with_forgetting(prior, Forgetting::window(500)).unwrap();
    (0..50_000).for_each(|_| faults.observe(false).unwrap());
    // No fault in 500 trials is likely enough at the fleet's rate: 37%.
    assert!(faults.posterior().unwrap().interval(0.95).unwrap().contains(0.002));
    faults.forget(u32::MAX).unwrap();
    assert!(faults.posterior().unwrap().interval(0.95).unwrap().contains(0.1));
}
