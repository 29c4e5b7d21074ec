//! Each distribution's density, tails, quantiles, moments and draws against one another.

use microbayes::distribution::{
    Bernoulli, Beta, BetaBinomial, Binomial, Categorical, Density, Dirichlet, DirichletMultinomial,
    Draw, Exponential, Gamma, InverseGamma, InverseWishart, Lomax, Moments, Multinomial,
    MultivariateNormal, MultivariateT, NegativeBinomial, Normal, Poisson, Quantiles, StudentT,
};
use microbayes::{Error, Real};
use microbayes_math::variate;
use microbayes_tests::{assert_relative, seeded};
use nalgebra::{Matrix3, Vector3};
use proptest::proptest;

use crate::support::{Scalar, assert_near, assert_uniform, ln_factorial, rng};

const DRAWS: usize = 20_000;

/// Integrates the density by Simpson's rule between quantiles that reach far into both tails.
#[track_caller]
pub(crate) fn check_continuous(distribution: &(impl Scalar + Draw<f64>)) {
    let levels: Vec<f64> =
        (-120..=120).map(|i| 1.0 / (1.0 + (-0.25 * f64::from(i)).exp())).collect();
    let ends: Vec<f64> =
        levels.iter().map(|&level| distribution.quantile(level).unwrap()).collect();
    let [mean, sd] = distribution.mean_and_sd();
    let (mut mass, mut first, mut second) = (levels[0], 0.0, 0.0);
    for (pair, &level) in ends.windows(2).zip(&levels[1..]) {
        let step = (pair[1] - pair[0]) / 32.0;
        for node in 0..=32 {
            let x = pair[0] + step * f64::from(node);
            let weight = if node % 32 == 0 { 1.0 } else { f64::from(2 + 2 * (node % 2)) };
            let part = weight * step / 3.0 * distribution.ln_density(x).exp();
            let deviation = x - mean.unwrap_or(0.0);
            (mass, first, second) =
                (mass + part, first + part * deviation, second + part * deviation * deviation);
        }
        assert_relative(mass, level, 1e-7);
        assert_relative(distribution.cdf(pair[1]), level, 1e-7);
        assert_relative(distribution.survival(pair[1]), 1.0 - level, 1e-7);
    }
    if let Some(sd) = sd {
        assert_near(first, 0.0, 1e-6 * sd);
        assert_relative(second.sqrt(), sd, 1e-5);
    } else {
        // No sd is right only if the second moment diverges: then x² times the tail does not fall.
        let [near, far] =
            [1e-6, 1e-12].map(|tail| tail * distribution.quantile(1.0 - tail).unwrap().powi(2));
        assert!(far > 0.99 * near, "the tail is light enough for an sd");
    }
    let interval = distribution.interval(0.9).unwrap();
    assert_relative(distribution.cdf(interval.lower), 0.05, 1e-10);
    assert_relative(distribution.survival(interval.upper), 0.05, 1e-10);
    assert_eq!(
        [distribution.cdf(f64::NEG_INFINITY), distribution.survival(f64::INFINITY)],
        [0.0; 2]
    );
    assert_eq!(
        [f64::NEG_INFINITY, f64::INFINITY].map(|x| distribution.ln_density(x).exp()),
        [0.0; 2]
    );
    for probability in [0.0, 1.0, f64::NAN] {
        assert!(
            distribution.quantile(probability).is_err()
                && distribution.interval(probability).is_err()
        );
    }
    let mut rng = rng(4);
    assert_uniform((0..DRAWS).map(|_| distribution.cdf(distribution.draw(&mut rng))).collect());
}

/// Sums the probabilities up to `last`, past which there must be next to none.
#[track_caller]
pub(crate) fn check_counts(
    distribution: &(impl Quantiles<f64, Value = u32> + Moments<f64> + Draw<f64>),
    last: u32,
) {
    let masses: Vec<f64> = (0..=last).map(|count| distribution.ln_density(count).exp()).collect();
    let lower: Vec<f64> = masses
        .iter()
        .scan(0.0, |sum, mass| {
            *sum += mass;
            Some(*sum)
        })
        .collect();
    assert_near(lower[last as usize], 1.0, 1e-11);
    for count in (0..last as usize).step_by(1 + last as usize / 150) {
        let (tails, upper) =
            (distribution.tails(count as u32), masses[count + 1..].iter().sum::<f64>());
        assert_near(tails.lower, lower[count], 1e-10 * lower[count] + 1e-200);
        assert_near(tails.upper, upper, 1e-10 * upper + 1e-40);
    }
    let moment = |f: &dyn Fn(f64) -> f64| {
        masses.iter().enumerate().map(|(k, mass)| mass * f(k as f64)).sum::<f64>()
    };
    let mean = moment(&|k| k);
    assert_relative(distribution.mean().into().unwrap(), mean, 1e-10);
    assert_relative(
        distribution.variance().into().unwrap(),
        moment(&|k| (k - mean).powi(2)),
        1e-10,
    );
    let quantile = |level: f64| lower.partition_point(|&sum| sum < level) as u32;
    for level in [1e-9, 0.03, 0.41, 0.77, 0.9999] {
        assert_eq!(distribution.quantile(level), Ok(quantile(level)));
    }
    let interval = distribution.interval(0.9).unwrap();
    assert_eq!([interval.lower, interval.upper], [0.05, 0.95].map(quantile));
    let mut rng = rng(5);
    assert_uniform(
        (0..DRAWS)
            .map(|_| {
                let count = distribution.draw(&mut rng) as usize;
                lower[count] - masses[count] * variate::uniform::<f64, _>(&mut rng)
            })
            .collect(),
    );
}

#[test]
fn continuous_distributions_are_consistent() -> Result<(), Error> {
    check_continuous(&Normal::new(3.0, 0.2)?);
    for dof in [0.7, 2.0, 6.0, 45.0, 3000.0, f64::INFINITY] {
        check_continuous(&StudentT::new(-1.0, 2.5, dof)?);
    }
    for shape in [0.4, 1.0, 7.0, 80.0, 1e6] {
        check_continuous(&Gamma::new(shape, 0.3)?);
    }
    for shape in [0.8, 5.0, 1e6] {
        check_continuous(&InverseGamma::new(shape, 3.0)?);
        check_continuous(&InverseGamma::new(shape, 3.0)?.sqrt());
        check_continuous(&Lomax::new(Gamma::new(shape, 3.0)?));
    }
    for (a, b) in [(0.5, 4.0), (30.0, 5.0), (90.0, 60.0), (2.0, 1e7)] {
        check_continuous(&Beta::new(a, b)?);
    }
    check_continuous(&Exponential::new(4.0)?);
    Ok(())
}

#[test]
fn count_distributions_are_consistent() -> Result<(), Error> {
    for (mean, last) in [(0.02, 30), (7.0, 100), (900.0, 1600)] {
        check_counts(&Poisson::new(mean)?, last);
    }
    for (shape, rate, last) in [(0.3, 0.5, 400), (40.0, 9.0, 150), (1e9, 1e7, 400)] {
        check_counts(&NegativeBinomial::new(Gamma::new(shape, rate)?, 1.5)?, last);
    }
    for trials in [1, 12, 400, 401, 3000] {
        for probability in [0.001, 0.31, 0.98] {
            check_counts(&Binomial::new(Bernoulli::new(probability)?, trials), trials + 1);
        }
        for (a, b) in [(0.5, 0.6), (0.01, 500.0), (0.7, 80.0), (40.0, 3.0), (2e5, 7e5)] {
            check_counts(&BetaBinomial::new(Beta::new(a, b)?, trials), trials + 1);
        }
    }
    Ok(())
}

#[test]
fn summed_tails_hold_in_f32() -> Result<(), Error> {
    let shapes = [1e-30_f32, 0.003, 0.3, 1.0, 1.7, 41.3, 2e5, 1e12];
    for (a, b) in shapes.into_iter().flat_map(|a| shapes.map(|b| (a, b))) {
        let single = BetaBinomial::new(Beta::new(a, b)?, 400);
        let double = BetaBinomial::new(Beta::<f64>::new(a.into(), b.into())?, 400);
        for count in (0..400).step_by(19) {
            let (found, exact) = (single.tails(count), double.tails(count));
            // Each of 400 steps rounds six times, by at most ε/2: about 15 ε in all, rms.
            let close = |found: f32, exact: f64| {
                assert_near(found.into(), exact, 90.0 * f64::from(f32::EPSILON) * exact + 1e-36);
            };
            close(found.lower, exact.lower);
            close(found.upper, exact.upper);
        }
    }
    Ok(())
}

#[test]
fn a_quantile_of_counts_is_the_first_that_reaches_it() -> Result<(), Error> {
    for (shape, mean) in [(0.01_f32, 0.2), (0.2, 900.0), (3.0, 0.001), (50.0, 7.0), (1e6, 3e5)] {
        let counts = NegativeBinomial::new(Gamma::new(shape, shape / mean)?, 1.0)?;
        for level in [1e-20, 1e-6, 0.025, 0.3, 0.5, 0.8, 0.999, 0.999_999] {
            let reaches = |count| {
                if level <= 0.5 {
                    counts.cdf(count) >= level
                } else {
                    counts.survival(count) <= 1.0 - level
                }
            };
            let found = counts.quantile(level)?;
            assert!(reaches(found) && (found == 0 || !reaches(found - 1)), "{counts:?} at {level}");
        }
    }
    Ok(())
}

#[test]
fn a_trial_has_exact_quantiles() -> Result<(), Error> {
    let trial = Bernoulli::new(0.2)?;
    assert_eq!([0.79, 0.81].map(|level| trial.quantile(level)), [Ok(false), Ok(true)]);
    assert_eq!([0.5, 0.9].map(|level| trial.interval(level).unwrap().upper), [false, true]);
    assert_relative(trial.sd(), 0.4, 1e-15);
    Ok(())
}

#[test]
fn small_log_factorials_are_exact() {
    for count in 0..microbayes_math::special::SMALL_COUNT {
        assert_relative(
            microbayes_math::special::small_ln_factorial(count).unwrap(),
            ln_factorial(count),
            1e-15,
        );
    }
}

#[test]
fn counts_by_category_have_the_marginals_that_they_state() -> Result<(), Error> {
    let known = Multinomial::new(Categorical::new([5.0, 2.0, 3.0])?, 30);
    let unknown = DirichletMultinomial::new(Dirichlet::<f64, 3>::new(&[2.5, 0.7, 4.0])?, 30);
    let marginals: [&dyn Quantiles<f64, Value = u32>; 2] =
        [&known.marginal(1)?, &unknown.marginal(1)?];
    let joints: [&dyn Density<f64, Value = [u32; 3]>; 2] = [&known, &unknown];
    let mut rng = rng(6);
    let draws: Vec<_> =
        (0..DRAWS).map(|_| [known.draw(&mut rng), unknown.draw(&mut rng)]).collect();
    for (which, (marginal, joint)) in marginals.into_iter().zip(joints).enumerate() {
        for own in 0..=30 {
            let sum: f64 =
                (0..=30 - own).map(|k| joint.ln_density([k, own, 30 - own - k]).exp()).sum();
            assert_relative(sum, marginal.ln_density(own).exp(), 1e-12);
        }
        assert_eq!(joint.ln_density([1, 1, 1]), f64::NEG_INFINITY);
        assert_uniform(
            draws
                .iter()
                .map(|pair| {
                    assert_eq!(pair[which].iter().sum::<u32>(), 30);
                    let own = pair[which][1];
                    marginal.cdf(own)
                        - marginal.ln_density(own).exp() * variate::uniform::<f64, _>(&mut rng)
                })
                .collect(),
        );
    }
    assert_relative(known.mean()[1], 6.0, 1e-15);
    assert_relative(unknown.mean()[1], unknown.marginal(1)?.mean(), 1e-15);
    Ok(())
}

const SCALE: [[f64; 3]; 3] = [[4.0, 1.0, -0.8], [1.0, 2.0, 0.3], [-0.8, 0.3, 0.5]];

#[test]
fn vectors_of_odd_size_agree_with_nalgebra() -> Result<(), Error> {
    let (centre, point, scale) = ([1.0, -2.0, 0.5], [2.0, 0.0, -1.0], Matrix3::from(SCALE));
    let (normal, t) =
        (MultivariateNormal::new(centre, &SCALE)?, MultivariateT::new(centre, &SCALE, 5.0)?);
    let deviation = Vector3::from(point) - Vector3::from(centre);
    let distance = deviation.dot(&(scale.try_inverse().unwrap() * deviation));
    let ln_volume = |width: f64| 0.5 * (scale * width * std::f64::consts::PI).determinant().ln();
    assert_relative(normal.ln_density(point), -0.5 * distance - ln_volume(2.0), 1e-13);
    assert_relative(
        t.ln_density(point),
        Real::ln_gamma(4.0_f64)
            - Real::ln_gamma(2.5_f64)
            - ln_volume(5.0)
            - 4.0 * (distance / 5.0).ln_1p(),
        1e-13,
    );
    assert!((t.covariance().unwrap() - scale * 5.0 / 3.0).amax() < 1e-13);
    assert!((normal.covariance() - scale).amax() < 1e-13);

    // A squared distance is χ² for the normal, and its share of ν + itself is beta for the t.
    let (chi, share, mut rng) = (Gamma::new(1.5, 0.5)?, Beta::new(1.5, 2.5)?, rng(7));
    assert_uniform(
        (0..DRAWS).map(|_| chi.cdf(normal.squared_distance(normal.draw(&mut rng)))).collect(),
    );
    assert_uniform(
        (0..DRAWS)
            .map(|_| share.cdf(1.0 / (1.0 + 5.0 / t.squared_distance(t.draw(&mut rng)))))
            .collect(),
    );
    Ok(())
}

#[test]
fn an_inverse_wishart_is_the_inverse_of_a_sum_of_squares() -> Result<(), Error> {
    const DOF: u32 = 20;
    let wishart = InverseWishart::new(&SCALE, DOF.into())?;
    let root = Matrix3::from(SCALE).try_inverse().unwrap().cholesky().unwrap().l();
    let mut rng = rng(8);
    let defined: Vec<Matrix3<f64>> = (0..DRAWS / 2)
        .map(|_| {
            let vectors = (0..DOF)
                .map(|_| root * Vector3::from_fn(|_, _| variate::normal::<f64, _>(&mut rng)));
            vectors.map(|v| v * v.transpose()).sum::<Matrix3<f64>>().try_inverse().unwrap()
        })
        .collect();
    let drawn: Vec<Matrix3<f64>> = (0..DRAWS / 2).map(|_| wishart.draw(&mut rng).into()).collect();
    let (mean, sd) = (wishart.mean().unwrap(), wishart.sd().unwrap());
    for sample in [defined, drawn] {
        for entry in 0..9 {
            let scores = sample.iter().map(|draw| (draw[entry] - mean[entry]) / sd[entry]);
            for errors in
                [scores.clone().collect::<Vec<_>>(), scores.map(|z| z * z - 1.0).collect()]
            {
                assert_near(
                    errors.iter().sum(),
                    0.0,
                    4.5 * errors.iter().map(|e| e * e).sum::<f64>().sqrt(),
                );
            }
        }
    }
    Ok(())
}

#[test]
fn moments_that_do_not_exist_are_none() -> Result<(), Error> {
    assert_eq!(StudentT::new(0.0, 1.0, 1.0)?.mean_and_sd(), [None; 2]);
    assert_eq!(StudentT::new(3.0, 1.0, 2.0)?.mean_and_sd(), [Some(3.0), None]);
    assert_eq!(InverseGamma::new(2.0, 1.0)?.mean_and_sd(), [Some(1.0), None]);
    assert_eq!(InverseGamma::new(0.5, 1.0)?.sqrt().mean_and_sd(), [None; 2]);
    assert_eq!(Lomax::new(Gamma::new(1.0, 1.0)?).mean_and_sd(), [None; 2]);
    assert_eq!(InverseWishart::new(&SCALE, 4.0)?.mean(), None);
    assert_eq!(MultivariateT::new([0.0; 3], &SCALE, 2.0)?.covariance(), None);
    Ok(())
}

#[test]
fn single_precision_variates_fit() -> Result<(), Error> {
    fn check(draw: impl Fn(&mut microbayes::Pcg32) -> f32, exact: &dyn Scalar) {
        let mut rng = rng(9);
        assert_uniform((0..DRAWS).map(|_| exact.cdf(draw(&mut rng).into())).collect());
    }
    check(variate::uniform, &Beta::new(1.0, 1.0)?);
    check(variate::normal, &Normal::new(0.0, 1.0)?);
    check(variate::exponential, &Exponential::new(1.0)?);
    check(|rng| variate::student(rng, 3.0), &StudentT::new(0.0, 1.0, 3.0)?);
    check(|rng| variate::beta(rng, 0.4, 2.0), &Beta::new(0.4, 2.0)?);
    for shape in [0.2, 1.0, 1e8] {
        check(|rng| variate::gamma(rng, shape), &Gamma::new(shape.into(), 1.0)?);
    }
    Ok(())
}

/// The interval must hold what it says, by the tails of the `f64` distribution.
#[track_caller]
fn check_rounded(single: &dyn Quantiles<f32, Value = f32>, double: &dyn Scalar, probability: f32) {
    let interval = single.interval(probability).unwrap();
    let tail = 0.5 * (1.0 - f64::from(probability));
    let outside = [double.cdf(interval.lower.into()), double.survival(interval.upper.into())];
    assert!(outside.iter().all(|&side| side <= tail * 1.001), "{interval:?} leaves {outside:?}");
    let inside = |x: f32, toward: f32| {
        f64::from(x) + f64::from(toward) * (1e-2 * f64::from(x).abs() + 1e-37)
    };
    let narrower =
        [double.cdf(inside(interval.lower, 1.0)), double.survival(inside(interval.upper, -1.0))];
    let is_huge = [interval.lower.abs() > 1e30, interval.upper > 1e30];
    assert!((0..2).all(|i| is_huge[i] || narrower[i] >= tail * 0.999), "{interval:?} is too wide");
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn intervals_hold_at_any_shape(
        powers in (-2.0..18.0_f32, -2.0..18.0_f32, -6.0..-0.1_f32),
    ) {
        let [a, b, outside] = <[f32; 3]>::from(powers).map(|power| 10_f32.powf(power));
        let (wide_a, wide_b, level) = (a.into(), b.into(), 1.0 - outside);
        check_rounded(&Beta::new(a, b)?, &Beta::new(wide_a, wide_b)?, level);
        check_rounded(&Gamma::new(a, b)?, &Gamma::new(wide_a, wide_b)?, level);
        check_rounded(&StudentT::new(0.0, b, a)?, &StudentT::new(0.0, wide_b, wide_a)?, level);
    }
}
