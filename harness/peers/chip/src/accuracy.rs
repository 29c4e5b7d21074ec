//! How far a regression in `f32` is from the right answer. Each gets the prior that suits it best.

use core::array;

use microbayes::{Pcg32, Real};
use microbayes_math::variate;
use nalgebra::{Matrix3, Vector3};

use crate::{Learner, Update, WINDOW};

pub(crate) const SIZE: usize = 3;

/// In units of the noise variance. A tight one is easy on the arithmetic, but pulls the answer.
const PRIOR_VARIANCES: [f64; 6] = [1.0, 1e1, 1e2, 1e4, 1e6, 1e8];
const NOISE: f64 = 0.05;
const OFFSET: f32 = 1000.0;

pub(crate) const fn is_for<T: Real, const D: usize>() -> bool {
    T::BITS == 32 && D == SIZE
}

/// Draws the features, and gives the true value there.
pub type Sensor = fn(&mut Pcg32) -> (Vector3<f64>, f64);

/// A quadratic in raw 12-bit counts.
pub(crate) fn adc_counts(rng: &mut Pcg32) -> (Vector3<f64>, f64) {
    let raw = f64::from((4096.0 * variate::uniform::<f32, _>(rng)) as u16);
    (Vector3::new(1.0, raw, raw * raw), -40.0 + 0.03 * raw + 2e-6 * raw * raw)
}

/// Features that swing by 1 about a large offset.
pub(crate) fn offset(rng: &mut Pcg32) -> (Vector3<f64>, f64) {
    let [a, b] = [(); 2].map(|()| f64::from(OFFSET + 2.0 * variate::uniform::<f32, _>(rng) - 1.0));
    (Vector3::new(1.0, a, b), 2.0 + a)
}

/// After 10,000 readings, the largest error of any fitted value against least squares in `f64`, in
/// that value's posterior sds, in the worst of 8 runs.
pub(crate) fn of_fit<S, T: Real, const D: usize, O>(
    learner: &Learner<S, T, D, O>,
    sensor: Sensor,
) -> f64 {
    let run = |seed| {
        let mut rng = Pcg32::new(seed, 1);
        let mut states = PRIOR_VARIANCES.map(|variance| (learner.new)(T::of(variance), false));
        let (mut precision, mut moments) = (Matrix3::zeros(), Vector3::zeros());
        for _ in 0..10_000 {
            let (x, truth) = sensor(&mut rng);
            let y = T::of(truth + noise(&mut rng));
            precision += x * x.transpose();
            moments += x * y.to_f64();
            for state in &mut states {
                (learner.regression)(state, &(array::from_fn(|i| T::of(x[i])), y));
            }
        }
        let exact = precision.cholesky().expect("three independent features").solve(&moments);
        states.map(|state| {
            let found = (learner.coefficients)(&state);
            let error = Vector3::from_fn(|i, _| found[i].to_f64()) - exact;
            or_infinite(error.dot(&(precision * error)).sqrt() / NOISE)
        })
    };
    let worst = (1..=8).map(run).reduce(|a, b| array::from_fn(|i| a[i].max(b[i])));
    worst.into_iter().flatten().fold(f64::INFINITY, f64::min)
}

/// The input moves for one window, stands still for 200, and moves again: the RMS error of the
/// next 100 predictions, in sds of the noise, in the worst of 4 runs.
pub(crate) fn after_idling<S, T: Real, const D: usize, O>(
    learner: &Learner<S, T, D, O>,
    update: Update<S, T, D, O>,
) -> f64 {
    let run = |variance, seed| {
        let (mut state, mut rng) = ((learner.new)(T::of(variance), true), Pcg32::new(seed, 1));
        let mut x = [T::ONE; D];
        let mut step = |state: &mut S, moves: bool| {
            if moves {
                x[1..].fill_with(|| T::TWO * variate::uniform::<T, _>(&mut rng) - T::ONE);
            }
            let truth = T::TWO + x[1] - T::HALF * x[2];
            let error = if moves { learner.predict(state, &x) - truth.to_f64() } else { 0.0 };
            update(state, &(x, truth + T::of(noise(&mut rng))));
            error / NOISE
        };
        for index in 0..201 * WINDOW {
            step(&mut state, index < WINDOW);
        }
        or_infinite(rms((0..100).map(|_| step(&mut state, true))))
    };
    let worst = |variance| (1..=4).map(|seed| run(variance, seed)).fold(0.0, f64::max);
    // The coefficients here are small, so the wider priors would help none.
    PRIOR_VARIANCES[..3].iter().copied().map(worst).fold(f64::INFINITY, f64::min)
}

pub(crate) fn rms(errors: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = errors.len() as f64;
    (errors.map(Real::squared).sum::<f64>() / count).sqrt()
}

fn noise(rng: &mut Pcg32) -> f64 {
    (NOISE as f32 * variate::normal::<f32, _>(rng)).into()
}

/// `max` would pass over a NaN.
fn or_infinite(error: f64) -> f64 {
    if error.is_nan() { f64::INFINITY } else { error }
}
