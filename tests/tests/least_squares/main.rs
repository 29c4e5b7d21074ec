//! Nonlinear least squares, against certified answers, the linear regression and its own coverage.

mod forms;
mod nist;
mod nist_curves;

use microbayes::map::{LeastSquares, Progress};
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression};
use microbayes::{Error, Pcg32, Real};
use microbayes_math::variate::normal;
use microbayes_tests::assert_relative;

/// Residuals are passed behind pointers, so that the search is compiled once for each size.
type Residuals<'a, T, const D: usize> = &'a dyn Fn([T; D]) -> Box<dyn Iterator<Item = T> + 'a>;

const TRUTH: [f32; 3] = [2.0, 0.7, 0.5];

fn decay([size, rate, floor]: [f32; 3], t: f32) -> f32 {
    size * (-rate * t).exp() + floor
}

/// Times and readings, with first-order autoregressive noise of sd 0.05.
fn simulate(count: u16, correlation: f32, rng: &mut Pcg32) -> Vec<(f32, f32)> {
    let mut noise: f32 = normal(rng);
    let reading = |index| {
        noise = correlation * noise + (1.0 - correlation.squared()).sqrt() * normal::<f32, _>(rng);
        let t = 8.0 * f32::from(index) / f32::from(count);
        (t, decay(TRUTH, t) + 0.05 * noise)
    };
    (0..count).map(reading).collect()
}

#[expect(clippy::needless_lifetimes, reason = "inside `Fn`, `'_` would be another lifetime")]
fn misfits<'a>(
    rows: &'a [(f32, f32)],
    curve: fn([f32; 3], f32) -> f32,
) -> impl Fn([f32; 3]) -> Box<dyn Iterator<Item = f32> + 'a> {
    move |parameters| Box::new(rows.iter().map(move |&(t, y)| y - curve(parameters, t)))
}

fn search(noise: Noise<f32>) -> LeastSquares<f32, 3> {
    LeastSquares::new([1.0, 1.0, 0.0], noise).unwrap()
}

#[test]
fn intervals_cover_the_truth_under_independent_and_correlated_noise() {
    const RUNS: u32 = 200;
    let coverage = |count, correlation, start: LeastSquares<f32, 3>| {
        let (mut rng, mut covered) = (Pcg32::new(1, 1), [0; 3]);
        for _ in 0..RUNS {
            let rows = simulate(count, correlation, &mut rng);
            let fit = start.clone().run(misfits(&rows, decay), 50).unwrap();
            for (index, covered) in covered.iter_mut().enumerate() {
                let interval = fit.derived(|x| x[index]).unwrap().interval(0.95).unwrap();
                *covered += u32::from(interval.contains(TRUTH[index]));
            }
        }
        println!("{count} readings at a correlation of {correlation}: {covered:?} of {RUNS}");
        covered
    };
    // 95% of 200 is 190, with an sd of 3.
    for (count, correlation) in [(10, 0.0), (300, 0.0), (1000, 0.8)] {
        let covered = coverage(count, correlation, search(Noise::Unknown));
        assert!(covered.iter().all(|covered| (180..200).contains(covered)));
    }
    let textbook = coverage(1000, 0.8, search(Noise::Unknown).assuming_independence());
    assert!(textbook.iter().all(|&covered| covered < 130));
}

#[test]
fn a_straight_line_with_a_prior_has_the_posterior_of_the_regression() {
    let rows = [(1.0, 3.1), (2.0, 4.8), (3.0, 7.3), (4.0, 8.9), (5.0, 11.2)];
    let (mean, sd) = ([0.0, 1.5], [f64::INFINITY, 0.1]);
    for noise in [Noise::known(0.2), Noise::learned(0.2, 3.0)] {
        let mut regression = Regression::<f64, 2>::new(Prior::diagonal(mean, sd, noise)).unwrap();
        for (x, y) in rows {
            regression.observe(&[1.0, x], y).unwrap();
        }
        let with_slopes = |[a, b]: [f64; 2]| rows.map(|(x, y)| (y - a - b * x, [-1.0, -x]));
        let mut search = LeastSquares::new([0.0; 2], noise).unwrap().with_prior(mean, sd).unwrap();
        let (fit, exact) = (search.run(with_slopes, 20).unwrap(), regression.posterior().unwrap());
        for weights in [[1.0, 0.0], [0.0, 1.0], [1.0, 3.0]] {
            let ours = fit.combination(&weights).unwrap();
            let exact = Joint::combination(&exact, &weights).unwrap();
            assert_relative(ours.location(), exact.location(), 1e-9);
            assert_relative(ours.scale(), exact.scale(), 1e-9);
            assert_eq!(ours.dof(), exact.dof());
        }
    }
}

#[test]
fn readings_with_no_noise_converge() {
    let rows: Vec<_> = (0..20_u8).map(f32::from).map(|t| (t, decay(TRUTH, t))).collect();
    let fit = search(Noise::Unknown).run(misfits(&rows, decay), 50).unwrap();
    assert!(fit.map().iter().zip(TRUTH).all(|(found, truth)| (found - truth).abs() < 1e-5));
}

#[test]
fn parameters_that_the_readings_cannot_tell_apart_are_reported_unless_a_prior_does() {
    let curves: [fn([f32; 3], f32) -> f32; 3] = [
        |[a, rate, b], t| a * (1.0 + b) * (-rate * t).exp() + 0.5,
        |[size, a, b], t| size * (-(a + b) * t).exp() + 0.5,
        |[size, rate, _], t| size * (-rate * t).exp() + 0.5,
    ];
    let mut rng = Pcg32::new(1, 1);
    for curve in curves.repeat(10) {
        let rows = simulate(100, 0.0, &mut rng);
        let fit = search(Noise::Unknown).run(misfits(&rows, curve), 200);
        assert!(matches!(fit, Err(Error::NotIdentified { .. })), "{fit:?}");
        let sd = [f32::INFINITY, f32::INFINITY, 0.1];
        let search = search(Noise::known(0.05)).with_prior([0.0; 3], sd).unwrap();
        let fit = search.assuming_independence().run(misfits(&rows, curve), 200).unwrap();
        assert_relative(fit.sd()[2].into(), 0.1, 0.01);
    }
}

#[test]
fn a_search_that_has_not_converged_gives_no_fit() {
    let rows = simulate(50, 0.0, &mut Pcg32::new(1, 1));
    let mut short = search(Noise::Unknown);
    assert!(short.run(misfits(&rows, decay), 1).is_err());
    assert_eq!(short.progress(), Progress::Searching);
    let whole = search(Noise::Unknown).run(misfits(&rows, decay), 50).unwrap();
    assert_eq!(short.run(misfits(&rows, decay), 50), Ok(whole));

    let wrong_sign = |[level]: [f32; 1]| rows.iter().map(move |&(_, y)| (y - level, [1.0]));
    let mut search = LeastSquares::new([5.0], Noise::Unknown).unwrap();
    assert!(search.run(wrong_sign, 50).is_err());
    assert_eq!(search.progress(), Progress::Stalled);
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    assert!(LeastSquares::new([f32::NAN], Noise::Unknown).is_err());
    assert!(LeastSquares::new([1.0], Noise::known(0.0_f32)).is_err());
    assert!(search(Noise::Unknown).with_prior([0.0; 3], [1.0; 3]).is_err());
    assert!(search(Noise::known(1.0)).with_prior([0.0; 3], [-1.0; 3]).is_err());
    let good = simulate(9, 0.0, &mut Pcg32::new(1, 1));
    let with = |y| [&good[..], &[(1.0, y)]].concat();
    for rows in [vec![], good[..3].to_vec(), with(f32::NAN), with(1e30)] {
        let mut refusing = search(Noise::Unknown);
        assert!(refusing.step(misfits(&rows, decay)).is_err());
        assert_eq!(refusing, search(Noise::Unknown));
    }
}
