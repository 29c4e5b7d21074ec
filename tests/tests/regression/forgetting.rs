//! Forgetting against its definition, carried out on the precision matrix at every step.

use microbayes::regression::{Noise, Prior, Regression};
use microbayes::{Forgetting, Real};
use microbayes_tests::assert_relative;
use nalgebra::{Matrix3, Vector3};

use crate::Random;

const NOISE_SD: f64 = 0.1;

/// Λ ← λΛ + (1 - λ)Λ₀ with the mean left alone, then Bayes' rule, in units of the noise variance.
///
/// It works in features less an `offset`, where `f64` has digits to spare.
struct Definition {
    lambda: f64,
    /// Takes features to shifted ones.
    shift: Matrix3<f64>,
    prior: Matrix3<f64>,
    precision: Matrix3<f64>,
    mean: Vector3<f64>,
}

impl Definition {
    fn new(prior_sd: f64, window: u32, shift: Matrix3<f64>) -> Self {
        let prior = shift * shift.transpose() * (NOISE_SD / prior_sd).powi(2);
        let lambda = 1.0 - 1.0 / f64::from(window);
        Self { lambda, shift, prior, precision: prior, mean: Vector3::zeros() }
    }

    fn fade(&mut self) {
        self.precision = self.precision * self.lambda + self.prior * (1.0 - self.lambda);
    }

    fn observe(&mut self, x: [f64; 3], reading: f64) {
        let x = self.shift * Vector3::from(x);
        self.fade();
        self.precision += x * x.transpose();
        self.mean += self.precision.lu().solve(&x).unwrap() * (reading - x.dot(&self.mean));
    }

    fn sd(&self) -> Vector3<f64> {
        let solved = self.precision.lu().solve(&self.shift).unwrap();
        (self.shift.transpose() * solved).diagonal().map(|variance| NOISE_SD * variance.sqrt())
    }
}

fn model<T: Real>(prior_sd: f64, window: u32) -> Regression<T, 3> {
    let prior = Prior::isotropic(T::of(prior_sd), Noise::known(T::of(NOISE_SD)));
    Regression::with_forgetting(prior, Forgetting::window(window)).unwrap()
}

/// The factor between the estimator's sds and the definition's, at its worst.
fn sd_factor<T: Real>(model: &Regression<T, 3>, definition: &Definition) -> f64 {
    let sd = model.posterior().unwrap().sd().unwrap().map(Real::to_f64);
    sd.component_div(&definition.sd()).map(|ratio| ratio.max(1.0 / ratio)).max()
}

#[test]
fn a_moving_input_gives_the_defined_posterior() {
    // A faded prior is fed back late, which shows only as far as the prior matters:
    // the manual allows it a tenth, of the sds and of the way that the mean has come.
    for (prior_sd, tolerance) in [(1e6, 1e-9), (1.0, 0.1), (0.003, 0.1)] {
        for window in [2, 10, 100, 1000] {
            let mut definition = Definition::new(prior_sd, window, Matrix3::identity());
            let (mut model, mut random) = (model::<f64>(prior_sd, window), Random::new(3));
            for step in 0..4000 {
                let (x, reading) = random.reading();
                model.observe(&x, reading).unwrap();
                definition.observe(x, reading);
                let factor = sd_factor(&model, &definition);
                assert!(step < 5 || factor < 1.0 + tolerance, "{prior_sd} {window}: {factor}");
            }
            let gap = (model.map().unwrap() - definition.mean).norm();
            assert!(gap < tolerance * definition.mean.norm(), "{prior_sd} {window}: {gap}");
        }
    }
}

/// Moves, idles, and moves again, with the features in the given order.
fn idle<T: Real>(order: [usize; 3], offset: f64, prior_sd: f64, idle_steps: u32) {
    const WINDOW: u32 = 200;
    let mut shift = Matrix3::identity();
    shift[(order[1], order[0])] = -offset;
    let mut definition = Definition::new(prior_sd, WINDOW, shift);
    let (mut model, mut random) = (model::<T>(prior_sd, WINDOW), Random::new(4));
    let (idle_from, idle_until) = (5 * WINDOW, 5 * WINDOW + idle_steps);
    for step in 0..idle_until + 8 * WINDOW {
        let is_idle = (idle_from..idle_until).contains(&step);
        let (a, b) = if is_idle { (0.3, 0.7) } else { (10.0 * random.normal(), random.normal()) };
        let mut x = [0.0; 3];
        (x[order[0]], x[order[1]], x[order[2]]) = (1.0, offset + a, b);
        let x = x.map(T::of);
        let gain = if step < idle_until { 0.5 } else { -0.25 };
        let truth = 2.0 + gain * b;
        let reading = T::of(truth + NOISE_SD * random.normal());
        let forecast = model.predictive(&x).unwrap().location().to_f64();
        model.observe(&x, reading).unwrap();
        definition.observe(x.map(Real::to_f64), reading.to_f64());
        if step % 97 == 96 {
            let factor = sd_factor(&model, &definition);
            assert!(factor < 2.0, "{order:?} {offset} {prior_sd} at {step}: {factor}");
        }
        if step > idle_until + 4 * WINDOW {
            assert!((forecast - truth).abs() < NOISE_SD, "{order:?} {offset} {prior_sd}");
        }
    }
}

#[test]
fn an_idle_device_grows_as_unsure_as_its_prior_in_any_column_order() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for (offset, prior_sd) in [(0.0, 10.0), (2000.0, 1000.0), (101_325.0, 1000.0)] {
            idle::<f32>(order, offset, prior_sd, 10_000);
            idle::<f64>(order, offset, prior_sd, 10_000);
        }
    }
}

#[test]
fn a_million_idle_steps_do_no_harm() {
    idle::<f32>([1, 0, 2], 101_325.0, 1000.0, 1_000_000);
}

#[test]
fn a_gap_in_time_fades_as_readings_would_and_keeps_the_mean() {
    for steps in [1, 40, 5000, 200_000] {
        let mut definition = Definition::new(2.0, 100, Matrix3::identity());
        let (mut model, mut random) = (model::<f64>(2.0, 100), Random::new(5));
        for _ in 0..333 {
            let (x, reading) = random.reading();
            model.observe(&x, reading).unwrap();
            definition.observe(x, reading);
        }
        let before = model.map().unwrap();
        model.forget(steps).unwrap();
        (0..steps).for_each(|_| definition.fade());
        assert!(sd_factor(&model, &definition) < 1.0 + 1e-9, "{steps}");
        assert!((model.map().unwrap() - before).norm() < 1e-12);
    }
}

#[test]
fn the_noise_estimate_fades_too() {
    let prior = Prior::isotropic(1e3, Noise::learned(1.0, 3.0));
    let mut model = Regression::<f64, 3>::with_forgetting(prior, Forgetting::factor(0.99)).unwrap();
    let mut random = Random::new(6);
    for count in 1..=1000 {
        let (x, reading) = random.reading();
        model.observe(&x, reading).unwrap();
        let remembered = (1.0 - 0.99_f64.powi(count)) / 0.01;
        assert_relative(model.posterior().unwrap().dof(), 3.0 + remembered, 1e-12);
    }
    model.forget(u32::MAX).unwrap();
    let posterior = model.posterior().unwrap();
    assert_eq!((posterior.dof(), posterior.noise_sd()), (3.0, Ok(1.0)));
}
