//! MAP estimates and Laplace approximations.

use std::cell::Cell;
use std::f64::consts::TAU;

use microbayes::distribution::Moments;
use microbayes::map::maximize;
use microbayes::mcmc::Phase;
use microbayes::{Error, Pcg32, Real, Size, Supported};
use microbayes_tests::{assert_relative, reference_text};

use crate::densities::{Gaussian, banana};
use crate::{Density, assert_mean, sample};

/// Fits one of NIST's nonlinear regressions from both of its starts, under a flat prior. Returns
/// the largest errors: relative, and in posterior sds.
fn nist_errors<T: Real, const D: usize>(name: &str, model: fn(&[T; D], &[T]) -> T) -> (f64, f64)
where
    Size<D>: Supported,
{
    let text = reference_text(&format!("nist/nonlinear/{name}.dat"));
    let numbers =
        |line: &str| line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    let lines: Vec<Vec<f64>> = text.lines().map(numbers).collect();
    // Each parameter's row has two starts, the certified value and its sd.
    let (parameters, noise) = (&lines[40..40 + D], lines[42 + D][0]);
    let reading = if name == "Nelson" { f64::ln } else { f64::from };
    let split =
        |row: &Vec<f64>| (T::of(reading(row[0])), row[1..].iter().map(|&x| T::of(x)).collect());
    let readings: Vec<(T, Vec<T>)> = lines[60..].iter().map(split).collect();
    let ln_density: Density<T, D> = &|b| {
        let misfit = |(y, x): &(T, Vec<T>)| ((*y - model(b, x)) / T::of(noise)).squared();
        -T::HALF * readings.iter().fold(T::ZERO, |sum, row| sum + misfit(row))
    };

    let mut worst = (0.0_f64, 0.0_f64);
    for start in 0..2 {
        let start = std::array::from_fn(|i| T::of(parameters[i][start]));
        let laplace = maximize(ln_density, start, 20_000).unwrap().laplace().unwrap();
        for ((found, sd), row) in laplace.map().into_iter().zip(laplace.sd()).zip(parameters) {
            let error = (found.to_f64() - row[2]).abs();
            worst = (worst.0.max(error / row[2].abs()), worst.1.max(error / row[3]));
            // NIST's sds leave out the model's second derivatives, which is a few percent here.
            assert_relative(sd.to_f64(), row[3], 0.05);
        }
    }
    println!("{name} in f{}: {worst:?}", T::BITS);
    worst
}

fn misra<T: Real>(&[b1, b2]: &[T; 2], x: &[T]) -> T {
    b1 * (T::ONE - (-b2 * x[0]).exp())
}

fn chwirut<T: Real>(&[b1, b2, b3]: &[T; 3], x: &[T]) -> T {
    (-b1 * x[0]).exp() / (b2 + b3 * x[0])
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn nist_nonlinear_regressions() {
    assert!(nist_errors("Misra1a", misra::<f64>).0 < 1e-6);
    assert!(nist_errors("Chwirut2", chwirut::<f64>).0 < 1e-6);
    assert!(nist_errors("Misra1a", misra::<f32>).1 < 0.05);
    assert!(nist_errors("Chwirut2", chwirut::<f32>).1 < 0.05);
    // These two peaks lie in narrow valleys that bend.
    assert!(
        nist_errors::<f64, 3>("Bennett5", |&[a, b, c], x| a * (b + x[0]).powf(-1.0 / c)).0 < 1e-6
    );
    assert!(
        nist_errors::<f32, 3>("Nelson", |&[a, b, c], x| a - b * x[0] * (-c * x[1]).exp()).1 < 0.05
    );
}

/// Along y = x² the sd is 1, and across it the `width`. At the peak those are the axes.
#[test]
fn a_peak_in_a_narrow_valley_that_bends() {
    fn check<T: Real>(width: f64) {
        let ln_density: Density<T, 2> =
            &|&[x, y]| -T::HALF * (x * x + ((y - x * x) / T::of(width)).squared());
        let start = [T::of(0.1), T::of(0.02)];
        let sds = maximize(ln_density, start, 20_000).unwrap().laplace().unwrap().sd();
        assert_relative(sds[0].to_f64(), 1.0, 0.05);
        assert_relative(sds[1].to_f64(), width, 0.05);
    }
    check::<f32>(0.05);
    check::<f64>(1e-3);
}

/// For a normal density the approximation is exact.
fn check_gaussian<T: Real, const D: usize>(target: Gaussian<T, D>, tolerance: f64)
where
    Size<D>: Supported,
{
    let sds = target.inverse_sds.map(|inverse| 1.0 / inverse.to_f64());
    let ln_density: Density<T, D> = &|x| target.ln_density(x);
    let laplace = maximize(ln_density, [T::ONE; D], 2000 * D as u32).unwrap().laplace().unwrap();
    for ((peak, found), sd) in laplace.map().into_iter().zip(laplace.sd()).zip(sds) {
        assert!(peak.to_f64().abs() < tolerance * sd);
        assert_relative(found.to_f64(), sd, tolerance);
    }
    let (correlation, precision) = (target.correlation.to_f64(), target.precision.to_f64());
    assert_relative(
        laplace.covariance()[(0, 1)].to_f64(),
        correlation * sds[0] * sds[1],
        2.0 * tolerance,
    );
    let ln_volume = sds.iter().map(|sd| (sd * TAU.sqrt()).ln()).sum::<f64>()
        - 0.5 * (D - 1) as f64 * precision.ln();
    assert!((laplace.ln_evidence().to_f64() - ln_volume).abs() < tolerance * D as f64);

    let mut weights = [T::ZERO; D];
    weights[..2].copy_from_slice(&[target.inverse_sds[0], -target.inverse_sds[1]]);
    let gap = laplace.combination(&weights).unwrap().sd().to_f64();
    assert_relative(gap, (2.0 - 2.0 * correlation).sqrt(), tolerance);
}

#[test]
fn normal_densities_in_any_units() {
    check_gaussian(Gaussian::<f64, 8>::standard(), 1e-6);
    check_gaussian(Gaussian::<f64, 8>::new(0.99999, 1e-6, 1e6), 1e-6);
    check_gaussian(Gaussian::<f32, 8>::standard(), 0.01);
    check_gaussian(Gaussian::<f32, 8>::new(0.99999, 1e-6, 1e6), 0.01);
    check_gaussian(Gaussian::<f64, 32>::standard(), 1e-6);
}

/// ∫ xⁿ e⁻ˣ is n!, and its Laplace approximation is Stirling's formula.
#[test]
fn a_skewed_density_with_an_edge() {
    let ln_density: Density<f64, 1> = &|&[x]| 10.0 * x.ln() - x;
    let laplace = maximize(ln_density, [0.01], 500).unwrap().laplace().unwrap();
    assert_relative(laplace.map()[0], 10.0, 1e-8);
    assert_relative(
        laplace.ln_evidence(),
        10.0 * (10.0_f64.ln() - 1.0) + 0.5 * (TAU * 10.0).ln(),
        1e-6,
    );
}

#[test]
fn a_barometer_in_f32() {
    let ln_density: Density<f32, 2> =
        &|&[p, drift]| -0.5 * ((p - 101_325.0).powi(2) + (drift / 1e-4).powi(2));
    let laplace = maximize(ln_density, [0.0, 1.0], 2000).unwrap().laplace().unwrap();
    assert!((laplace.map()[0] - 101_325.0).abs() < 0.05 && (laplace.sd()[0] - 1.0).abs() < 0.02);
}

#[test]
fn peaks_that_are_not_smooth_have_a_map_but_no_approximation() {
    let densities: [Density<f64, 2>; 5] = [
        &|&[x, y]| -(x - 2.0).abs().powi(3) - (y - 3.0).powi(2),
        &|&[x, y]| -(x - 2.0).powi(4) - (y - 3.0).powi(2),
        &|&[x, y]| -(x - 2.0).abs() - (y - 3.0).powi(2),
        &|&[x, y]| if x > 2.0 { f64::NEG_INFINITY } else { x - (y - 3.0).powi(2) },
        &|&[x, y]| -(x + y - 5.0).powi(2),
    ];
    for ln_density in densities {
        let maximum = maximize(ln_density, [1.0, 1.0], 10_000).unwrap();
        assert!(ln_density(&[2.0, 3.0]) - ln_density(&maximum.map().unwrap()) < 1e-6);
        assert!(maximum.laplace().is_err());
    }
}

#[test]
fn a_density_with_no_peak_does_not_converge() {
    let densities: [Density<f64, 2>; 3] = [&|_| 0.0, &|&[x, _]| -x * x, &|&[x, y]| x - y * y];
    for ln_density in densities {
        let maximum = maximize(ln_density, [1.0, 1.0], 20_000).unwrap();
        assert!(maximum.map().is_err() && maximum.point.iter().all(|x| x.is_finite()));
    }
}

#[test]
fn the_budget_is_kept_and_its_end_is_reported() {
    let calls = Cell::new(0);
    let ln_density: Density<f64, 2> = &|x| {
        calls.set(calls.get() + 1);
        banana(x)
    };
    let needed = maximize(ln_density, [3.0, -5.0], 5000).unwrap().calls;
    for budget in 1..=needed {
        calls.set(0);
        let maximum = maximize(ln_density, [3.0, -5.0], budget).unwrap();
        assert_eq!(
            (calls.get(), maximum.calls, maximum.converged),
            (budget, budget, budget == needed)
        );
        assert_eq!(maximum.ln_density, banana(&maximum.point));
    }
}

#[test]
fn bad_input_is_refused() {
    let find =
        |ln_density: Density<f32, 2>, start, budget| maximize(ln_density, start, budget).err();
    assert!(matches!(find(&banana, [f32::NAN, 0.0], 99), Some(Error::NotFinite { .. })));
    assert!(matches!(find(&|_| f32::NAN, [0.0; 2], 99), Some(Error::NotFinite { .. })));
    assert!(matches!(
        find(&banana, [0.0; 2], 0),
        Some(Error::OutOfRange { what: "the budget", .. })
    ));
    let swamped = find(&|x| banana(x) - 1e7, [5.0; 2], 9999);
    assert!(
        matches!(swamped, Some(Error::OutOfRange { what: "the log density", .. })),
        "{swamped:?}"
    );
}

#[test]
fn the_approximation_shortens_warm_up() {
    let target = Gaussian::<f32, 8>::new(0.99999, 1e-6, 1e6);
    let ln_density: Density<f32, 8> = &|x| target.ln_density(x);
    let laplace = maximize(ln_density, [1.0; 8], 20_000).unwrap().laplace().unwrap();
    let (mut chain, mut rng) = (laplace.chain(ln_density).unwrap(), Pcg32::new(1, 1));
    // From a cold start this takes over 8,000 steps.
    assert!((0..4500).any(|_| chain.step(ln_density, &mut rng).phase == Phase::Sampling));
    let [x, ..] = sample(&mut chain, ln_density, 5000, &mut rng);
    assert_mean(x.iter().map(|x| x * x * 1e12), 1.0);
    assert_mean((0..5000).map(|_| f64::from(ln_density(&laplace.draw(&mut rng)))), -4.0);
}
