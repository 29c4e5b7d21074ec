//! Each model stated from its definition, with no conjugate formula, for the shared suite.

use std::f64::consts::TAU;

use microbayes::Pcg32;
use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, Censored, Events, ExponentialPrior, Family,
    MultivariateMeanPrior, MultivariatePrior, NormalMeanPrior, NormalPrior, NormalVariancePrior,
    PoissonPrior, Trials,
};
use microbayes::distribution::{MeanAndCovariance, MeanAndVariance};
use microbayes_math::variate;

use crate::support::{Scalar, ln_factorial};

/// A model's parameters, as the free numbers that its density is over.
pub(crate) type Point = Vec<f64>;

/// A prior, and the parameters that it is over.
pub(crate) struct Space<F: Family> {
    pub(crate) prior: F,
    /// The prior's log density, less any constant: the suite normalises it by integration.
    pub(crate) ln_prior: fn(&[f64]) -> f64,
    pub(crate) grid: Grid,
    pub(crate) parameters: fn(&[f64]) -> F::Parameters,
    pub(crate) point: fn(F::Parameters) -> Point,
    /// The distribution of each of the first few numbers of a point.
    pub(crate) marginals: fn(F::Posterior) -> Vec<Box<dyn Scalar>>,
}

/// A trapezoid rule over coordinates in which the densities are smooth and die away.
pub(crate) struct Grid {
    pub(crate) dimensions: u32,
    /// The number of nodes along each, and the distance between them.
    pub(crate) nodes: (usize, f64),
    /// The point at some coordinates, and the Jacobian there.
    pub(crate) map: fn(&[f64]) -> (Point, f64),
    /// The error of the rule itself.
    pub(crate) tolerance: f64,
}

/// A prior, and one kind of reading.
pub(crate) struct Case<F: Family, R> {
    pub(crate) space: Space<F>,
    pub(crate) readings: Vec<R>,
    /// Readings to predict.
    pub(crate) next: Vec<R>,
    pub(crate) ln_likelihood: fn(&[f64], R) -> f64,
    pub(crate) simulate: fn(&[f64], &mut Pcg32) -> R,
}

fn line(map: fn(&[f64]) -> (Point, f64)) -> Grid {
    Grid { dimensions: 1, nodes: (1601, 0.05), map, tolerance: 1e-9 }
}

fn plane(map: fn(&[f64]) -> (Point, f64)) -> Grid {
    Grid { dimensions: 2, nodes: (181, 0.15), map, tolerance: 1e-8 }
}

fn scalar<F: Family<Parameters = f64, Posterior: Scalar + 'static>>(
    prior: F,
    ln_prior: fn(&[f64]) -> f64,
    grid: Grid,
) -> Space<F> {
    Space {
        prior,
        ln_prior,
        grid,
        parameters: |p| p[0],
        point: |p| vec![p],
        marginals: |known| vec![Box::new(known)],
    }
}

fn positive() -> Grid {
    line(|u| (vec![u[0].exp()], u[0].exp()))
}

fn ln_normal(x: f64, mean: f64, variance: f64) -> f64 {
    -0.5 * ((x - mean).powi(2) / variance + (TAU * variance).ln())
}

/// The covariance is given as its two variances and the covariance between them.
fn ln_normal2([x, y]: [f64; 2], mean: &[f64], [xx, yy, xy]: [f64; 3]) -> f64 {
    ln_normal(x, mean[0], xx) + ln_normal(y, mean[1] + xy / xx * (x - mean[0]), yy - xy * xy / xx)
}

fn normal(rng: &mut Pcg32, mean: f64, variance: f64) -> f64 {
    mean + variance.sqrt() * variate::normal::<f64, _>(rng)
}

fn normal2(rng: &mut Pcg32, mean: &[f64], [xx, yy, xy]: [f64; 3]) -> [f64; 2] {
    let x = normal(rng, mean[0], xx);
    [x, normal(rng, mean[1] + xy / xx * (x - mean[0]), yy - xy * xy / xx)]
}

fn uniform(rng: &mut Pcg32) -> f64 {
    variate::uniform(rng)
}

fn levels<F: Family>(
    space: Space<F>,
    ln_likelihood: fn(&[f64], f64) -> f64,
    simulate: fn(&[f64], &mut Pcg32) -> f64,
) -> Case<F, f64> {
    Case {
        space,
        readings: vec![2.9, 0.4, 3.6, 1.7, 2.2],
        next: vec![2.0, -1.5, 6.0],
        ln_likelihood,
        simulate,
    }
}

fn vectors<F: Family>(
    space: Space<F>,
    ln_likelihood: fn(&[f64], [f64; 2]) -> f64,
    simulate: fn(&[f64], &mut Pcg32) -> [f64; 2],
) -> Case<F, [f64; 2]> {
    let readings = vec![[2.1, -1.2], [0.2, -2.9], [3.0, -0.8], [1.1, -2.5]];
    Case { space, readings, next: vec![[1.5, -2.0], [-1.0, 0.0]], ln_likelihood, simulate }
}

pub(crate) fn normal_mean() -> Case<NormalMeanPrior<f64>, f64> {
    let grid = line(|u| (vec![u[0]], 1.0));
    levels(
        scalar(NormalMeanPrior::new(1.0, 2.0, 1.5), |p| ln_normal(p[0], 1.0, 4.0), grid),
        |p, x| ln_normal(x, p[0], 2.25),
        |p, rng| normal(rng, p[0], 2.25),
    )
}

/// The density of a variance whose guess `sd` is worth this many `readings`.
fn ln_variance(variance: f64, sd: f64, readings: f64) -> f64 {
    readings * ln_normal(sd, 0.0, variance) - variance.ln()
}

pub(crate) fn normal_variance() -> Case<NormalVariancePrior<f64>, f64> {
    levels(
        scalar(
            NormalVariancePrior::about(1.0, 1.5, 3.0),
            |p| ln_variance(p[0], 1.5, 3.0),
            positive(),
        ),
        |p, x| ln_normal(x, 1.0, p[0]),
        |p, rng| normal(rng, 1.0, p[0]),
    )
}

pub(crate) fn normal_both() -> Case<NormalPrior<f64>, f64> {
    let space = Space::<NormalPrior<f64>> {
        prior: NormalPrior::new(1.0, 2.0, 1.5, 5.0),
        ln_prior: |p| ln_normal(p[0], 1.0, p[1] / 2.0) + ln_variance(p[1], 1.5, 5.0),
        grid: plane(|u| {
            let sd = u[1].exp().sqrt();
            (vec![1.0 + sd * u[0], sd * sd], sd.powi(3))
        }),
        parameters: |p| MeanAndVariance { mean: p[0], variance: p[1] },
        point: |p| vec![p.mean, p.variance],
        marginals: |known| vec![Box::new(known.mean()), Box::new(known.variance())],
    };
    levels(space, |p, x| ln_normal(x, p[0], p[1]), |p, rng| normal(rng, p[0], p[1]))
}

pub(crate) fn multivariate_mean() -> Case<MultivariateMeanPrior<f64, 2>, [f64; 2]> {
    const NOISE: [f64; 3] = [2.0, 1.0, 0.9];
    let space = Space::<MultivariateMeanPrior<f64, 2>> {
        prior: MultivariateMeanPrior::new(
            [1.0, -1.0],
            [[1.5, -0.7], [-0.7, 3.0]],
            [[2.0, 0.9], [0.9, 1.0]],
        ),
        ln_prior: |p| ln_normal2([p[0], p[1]], &[1.0, -1.0], [1.5, 3.0, -0.7]),
        grid: plane(|u| (u.to_vec(), 1.0)),
        parameters: |p| [p[0], p[1]],
        point: Vec::from,
        marginals: |known| (0..2).map(|i| Box::new(known.marginal(i).unwrap()) as _).collect(),
    };
    vectors(space, |p, x| ln_normal2(x, p, NOISE), |p, rng| normal2(rng, p, NOISE))
}

pub(crate) fn multivariate() -> Case<MultivariatePrior<f64, 2>, [f64; 2]> {
    let space = Space::<MultivariatePrior<f64, 2>> {
        prior: MultivariatePrior::new([1.0, -2.0], 9.0, [[2.0, 0.6], [0.6, 1.0]], 24.0),
        // An inverse Wishart with 25 degrees of freedom and the scale 24 × the guess.
        ln_prior: |p| {
            let determinant = p[2] * p[3] - p[4] * p[4];
            let trace = 24.0 * (2.0 * p[3] + p[2] - 2.0 * 0.6 * p[4]) / determinant;
            let of_mean =
                ln_normal2([p[0], p[1]], &[1.0, -2.0], [p[2], p[3], p[4]].map(|c| c / 9.0));
            of_mean - 14.0 * determinant.ln() - 0.5 * trace
        },
        // The coordinates are those of a Cholesky factor, each in about its own sd.
        grid: Grid {
            dimensions: 5,
            nodes: (14, 1.0),
            map: |u| {
                let (first, second) = (1.6 * (0.14 * u[2]).exp(), (0.14 * u[3]).exp());
                let across = first * (0.3 + 0.13 * second * u[4]);
                let mean =
                    [1.0 + 0.28 * first * u[0], -2.0 + 0.28 * (across * u[0] + second * u[1])];
                let covariance = [first * first, across * across + second * second, first * across];
                let stretch = 4.0 * 0.13 * (0.28_f64 * 0.14).powi(2);
                ([&mean[..], &covariance].concat(), stretch * first.powi(5) * second.powi(4))
            },
            tolerance: 1e-3,
        },
        parameters: |p| MeanAndCovariance {
            mean: [p[0], p[1]],
            covariance: [[p[2], p[4]], [p[4], p[3]]],
        },
        point: |MeanAndCovariance { mean, covariance: c }| {
            vec![mean[0], mean[1], c[0][0], c[1][1], c[0][1]]
        },
        marginals: |known| {
            let means =
                (0..2).map(|i| Box::new(known.mean().marginal(i).unwrap()) as Box<dyn Scalar>);
            means
                .chain((0..2).map(|i| Box::new(known.covariance().marginal(i).unwrap()) as _))
                .collect()
        },
    };
    vectors(
        space,
        |p, x| ln_normal2(x, p, [p[2], p[3], p[4]]),
        |p, rng| normal2(rng, p, [p[2], p[3], p[4]]),
    )
}

fn probability() -> Space<BernoulliPrior<f64>> {
    let grid = line(|u| {
        let p = 1.0 / (1.0 + (-0.8 * u[0]).exp());
        (vec![p], 0.8 * p * (1.0 - p))
    });
    scalar(BernoulliPrior::about(0.3, 5.0), |p| 0.5 * p[0].ln() + 2.5 * (1.0 - p[0]).ln(), grid)
}

pub(crate) fn bernoulli() -> Case<BernoulliPrior<f64>, bool> {
    Case {
        space: probability(),
        readings: vec![true, false, false, true, true],
        next: vec![true, false],
        ln_likelihood: |p, success| if success { p[0] } else { 1.0 - p[0] }.ln(),
        simulate: |p, rng| uniform(rng) < p[0],
    }
}

fn ln_counts(probabilities: &[f64], counts: &[u32]) -> f64 {
    let terms =
        counts.iter().zip(probabilities).map(|(&k, p)| f64::from(k) * p.ln() - ln_factorial(k));
    ln_factorial(counts.iter().sum()) + terms.sum::<f64>()
}

pub(crate) fn binomial() -> Case<BernoulliPrior<f64>, Trials> {
    let batch = |(successes, trials)| Trials { successes, trials };
    Case {
        space: probability(),
        readings: [(3, 10), (0, 4), (7, 7), (0, 0), (12, 40)].map(batch).into(),
        next: [(0, 5), (30, 90)].map(batch).into(),
        ln_likelihood: |p, x| {
            ln_counts(&[p[0], 1.0 - p[0]], &[x.successes, x.trials - x.successes])
        },
        simulate: |p, rng| Trials {
            successes: (0..9).map(|_| u32::from(uniform(rng) < p[0])).sum(),
            trials: 9,
        },
    }
}

fn simplex(p: &[f64]) -> [f64; 3] {
    [p[0], p[1], 1.0 - p[0] - p[1]]
}

fn probabilities() -> Space<CategoricalPrior<f64, 3>> {
    Space {
        prior: CategoricalPrior::about([0.5, 0.2, 0.3], 10.0),
        ln_prior: |p| simplex(p).iter().zip([4.0, 1.0, 2.0]).map(|(p, power)| power * p.ln()).sum(),
        grid: plane(|u| {
            let sum = 1.0 + u[0].exp() + u[1].exp();
            (vec![u[0].exp() / sum, u[1].exp() / sum], (u[0] + u[1]).exp() / sum.powi(3))
        }),
        parameters: simplex,
        point: |p| p[..2].into(),
        marginals: |known| (0..2).map(|i| Box::new(known.marginal(i).unwrap()) as _).collect(),
    }
}

fn choose(p: &[f64], rng: &mut Pcg32) -> usize {
    let u = uniform(rng);
    usize::from(u > p[0]) + usize::from(u > p[0] + p[1])
}

pub(crate) fn categorical() -> Case<CategoricalPrior<f64, 3>, usize> {
    Case {
        space: probabilities(),
        readings: vec![2, 0, 2, 1, 2],
        next: vec![0, 1, 2],
        ln_likelihood: |p, category| simplex(p)[category].ln(),
        simulate: choose,
    }
}

pub(crate) fn multinomial() -> Case<CategoricalPrior<f64, 3>, &'static [u32]> {
    Case {
        space: probabilities(),
        readings: vec![&[3, 0, 2], &[0, 0, 0], &[1, 4, 1], &[0, 0, 5]],
        next: vec![&[2, 2, 2], &[9, 0, 1]],
        ln_likelihood: |p, counts| ln_counts(&simplex(p), counts),
        simulate: |p, rng| {
            let pairs: [[&[u32]; 3]; 3] = [
                [&[2, 0, 0], &[1, 1, 0], &[1, 0, 1]],
                [&[1, 1, 0], &[0, 2, 0], &[0, 1, 1]],
                [&[1, 0, 1], &[0, 1, 1], &[0, 0, 2]],
            ];
            pairs[choose(p, rng)][choose(p, rng)]
        },
    }
}

/// Worth 3 events in an exposure of 2.
fn ln_rate(p: &[f64]) -> f64 {
    2.0 * p[0].ln() - 2.0 * p[0]
}

fn ln_poisson(count: u32, mean: f64) -> f64 {
    f64::from(count) * mean.ln() - mean - ln_factorial(count)
}

fn arrivals(rng: &mut Pcg32, mean: f64) -> u32 {
    let mut time = 0.0;
    (0..u32::MAX)
        .find(|_| {
            time -= uniform(rng).ln();
            time > mean
        })
        .unwrap()
}

pub(crate) fn poisson() -> Case<PoissonPrior<f64>, u32> {
    Case {
        space: scalar(PoissonPrior::about(1.5, 2.0), ln_rate, positive()),
        readings: vec![2, 0, 70, 5, 1],
        next: vec![0, 3, 15, 16, 30],
        ln_likelihood: |p, count| ln_poisson(count, p[0]),
        simulate: |p, rng| arrivals(rng, p[0]),
    }
}

pub(crate) fn poisson_exposure() -> Case<PoissonPrior<f64>, Events<f64>> {
    let events = |(count, exposure)| Events { count, exposure };
    Case {
        space: scalar(PoissonPrior::new(3.0, 2.0), ln_rate, positive()),
        readings: [(0, 0.2), (9, 3.5), (1, 1.0), (40, 19.0)].map(events).into(),
        next: [(0, 0.01), (25, 10.0)].map(events).into(),
        ln_likelihood: |p, x| ln_poisson(x.count, p[0] * x.exposure),
        simulate: |p, rng| Events { count: arrivals(rng, 2.5 * p[0]), exposure: 2.5 },
    }
}

pub(crate) fn exponential() -> Case<ExponentialPrior<f64>, f64> {
    Case {
        space: scalar(ExponentialPrior::lifetime(2.0 / 3.0, 3.0), ln_rate, positive()),
        readings: vec![0.3, 2.5, 0.0, 1.1],
        next: vec![0.0, 0.7, 9.0],
        ln_likelihood: |p, time| p[0].ln() - p[0] * time,
        simulate: |p, rng| -uniform(rng).ln() / p[0],
    }
}

/// Censored readings alone cannot be simulated, so the suite's test of coverage leaves this out.
pub(crate) fn censored() -> Case<ExponentialPrior<f64>, Censored<f64>> {
    Case {
        space: scalar(ExponentialPrior::about(1.5, 2.0), ln_rate, positive()),
        readings: [0.3, 2.5, 0.0, 1.1].map(Censored).into(),
        next: vec![Censored(0.7)],
        ln_likelihood: |p, Censored(age)| -p[0] * age,
        simulate: |_, _| Censored(0.0),
    }
}
