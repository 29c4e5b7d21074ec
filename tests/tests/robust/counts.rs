//! Counts that clump, and faults that come in bursts.

use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, Events, ExponentialPrior, Model, NormalVariancePrior,
    PoissonPrior, Trials,
};
use microbayes::distribution::Poisson;
use microbayes::prelude::*;
use microbayes::{Pcg32, Result};
use microbayes_math::variate;

use crate::sensor::{Noise, uniform};
use crate::trial::{Miss, Report, Tally, runs};

fn miss(posterior: Result<impl Quantiles<f32, Value = f32> + Moments<f32>>, truth: f64) -> Miss {
    let posterior = posterior.unwrap();
    Miss::new(posterior.mean().into().unwrap(), posterior.interval(0.95).unwrap(), truth)
}

/// Feeds the same readings to both forms, and gives what each missed by.
macro_rules! both {
    ($prior:expr, $readings:expr, $truth:expr $(, $marginal:expr)?) => {{
        let mut exact = Model::new($prior).unwrap();
        let mut robust = Robust::new(exact);
        for reading in $readings {
            _ = exact.observe(reading).and(robust.observe(reading));
        }
        [robust.posterior(), exact.posterior()].map(|it| miss(it$(.and_then($marginal))?, $truth))
    }};
}

/// `is_clean` asks for the exact answer, and otherwise for coverage.
fn judge(
    report: &mut Report,
    name: &str,
    is_clean: bool,
    run: impl Fn(&mut Pcg32) -> [Miss; 2] + Sync,
) {
    let pairs = runs(300, run);
    let [robust, exact] = [0, 1].map(|which| Tally::of(pairs.iter().map(|pair| pair[which])));
    let holds = robust.covers(0.9) && (!is_clean || robust.width <= 1.05 * exact.width);
    report.line(holds, format!("{name}: {robust}; exact {exact}"));
}

/// A count with this mean, whose rate is gamma with this shape.
fn clumped(mean: f64, shape: f64, rng: &mut Pcg32) -> u32 {
    let rate = if shape.is_finite() { mean / shape * variate::gamma(rng, shape) } else { mean };
    Poisson::new(rate + 1e-300).unwrap().draw(rng)
}

/// Faults with this probability, in bursts of this mean length.
fn bursts(rows: usize, probability: f64, length: f64, rng: &mut Pcg32) -> Vec<bool> {
    let mut is_faulty = uniform(rng) < probability;
    let step = |_| {
        if uniform(rng) * length * (1.0 - probability) < 1.0 {
            is_faulty = uniform(rng) < probability;
        }
        is_faulty
    };
    (0..rows).map(step).collect()
}

#[test]
fn rates_are_covered() {
    let (mut report, prior) = (Report::default(), PoissonPrior::<f32>::jeffreys());
    let plain = f64::INFINITY;
    for (mean, shape, rows) in [
        (100.0, plain, 200),
        (0.05, plain, 2000),
        (100.0, 1.0, 200),
        (3.0, 2.0, 500),
        (0.5, 0.05, 2000),
    ] {
        judge(&mut report, &format!("a mean of {mean}, shape {shape}"), shape == plain, |rng| {
            both!(prior, (0..rows).map(|_| clumped(mean, shape, rng)), mean)
        });
    }
    judge(&mut report, "a rate that wanders, over uneven exposures", false, |rng| {
        let wander = Noise::Filtered(0.9).draw(2000, rng);
        let count = |noise: f64| {
            let exposure = 10.0 + 50.0 * uniform(rng);
            Events {
                count: clumped(exposure * (0.5 + 0.1 * noise), plain, rng),
                exposure: exposure as f32,
            }
        };
        both!(prior, wander.into_iter().map(count), 0.5)
    });
    judge(&mut report, "an error code", false, |rng| {
        let glitch = (uniform(rng).powi(4) * 300.0) as usize;
        both!(
            prior,
            (0..300).map(|row| if row == glitch { 65_535 } else { clumped(20.0, plain, rng) }),
            20.0
        )
    });
    report.finish();
}

#[test]
fn independent_clumps_are_seldom_taken_for_correlated() {
    let ratios = runs(2000, |rng| {
        let counts: Vec<u32> = (0..200).map(|_| clumped(100.0, 1.0, rng)).collect();
        let mut rate = Robust::new(Model::new(PoissonPrior::<f32>::jeffreys()).unwrap());
        counts.iter().try_for_each(|&count| rate.observe(count)).unwrap();
        let mean = f64::from(counts.iter().sum::<u32>()) / 200.0;
        let squares: f64 = counts.iter().map(|&count| (f64::from(count) - mean).powi(2)).sum();
        f64::from(rate.posterior().unwrap().sd()) / (squares / 199.0 / 200.0).sqrt()
    });
    // The two tests for correlation are each meant to pass 0.5% of such logs at most.
    let (wide, runs) = (ratios.iter().filter(|&&ratio| ratio > 1.3).count(), ratios.len());
    println!("{wide} of {runs} are over 1.3 times the standard error");
    assert!(wide * 100 <= runs && ratios.iter().all(|&ratio| ratio > 0.95));
}

#[test]
fn faults_are_covered() {
    let (mut report, prior) = (Report::default(), BernoulliPrior::<f32>::jeffreys());
    for (probability, length) in [(0.05, 1.0), (0.05, 10.0), (0.3, 20.0)] {
        judge(&mut report, &format!("{probability} in bursts of {length}"), length == 1.0, |rng| {
            both!(prior, bursts(5000, probability, length, rng), probability)
        });
    }
    judge(&mut report, "bursts within batches", false, |rng| {
        let faults = bursts(5000, 0.1, 10.0, rng);
        let batch = |some: &[bool]| Trials {
            successes: some.iter().filter(|&&it| it).count() as u32,
            trials: 50,
        };
        both!(prior, faults.chunks(50).map(batch), 0.1)
    });
    judge(&mut report, "a category in bursts", false, |rng| {
        let categories = bursts(3000, 0.2, 10.0, rng)
            .into_iter()
            .enumerate()
            .map(|(row, it)| if it { 2 } else { row % 2 });
        both!(CategoricalPrior::<f32, 3>::uniform(), categories, 0.2, |it| it.marginal(2))
    });
    report.finish();
}

#[test]
fn lifetimes_and_variances_are_covered() {
    let mut report = Report::default();
    for shape in [1.0, 0.3] {
        judge(&mut report, &format!("lifetimes of shape {shape}"), shape == 1.0, |rng| {
            let lifetimes = (0..500).map(|_| (variate::gamma(rng, shape) / shape) as f32);
            both!(ExponentialPrior::<f32>::reference(), lifetimes, 1.0)
        });
    }
    for noise in [Noise::White, Noise::Filtered(0.9)] {
        judge(&mut report, &format!("the variance of {noise:?}"), noise == Noise::White, |rng| {
            let readings = noise.draw(2000, rng).into_iter().map(|reading| reading as f32);
            both!(NormalVariancePrior::<f32>::reference(0.0), readings, 1.0)
        });
    }
    report.finish();
}

#[test]
fn the_next_clumped_count_is_predicted_with_its_real_spread() {
    let (rng, mut model) =
        (&mut Pcg32::new(1, 2), Robust::new(Model::new(PoissonPrior::<f32>::reference()).unwrap()));
    (0..20_000).for_each(|_| model.observe(clumped(100.0, 4.0, rng)).unwrap());
    // The variance is 100 + 100²/4. The sd of 20,000 such counts is off by about 0.7%.
    let sd = model.predictive().unwrap().sd();
    assert!((sd / 2600_f32.sqrt() - 1.0).abs() < 0.03, "{sd}");
}

#[test]
fn rare_events_are_all_counted_and_an_error_code_among_them_is_not() {
    for mean in [0.05, 0.002] {
        let refused = runs(40, |rng| {
            let mut rate = Robust::new(Model::new(PoissonPrior::<f32>::jeffreys()).unwrap());
            for row in 0..3000 {
                _ = rate.observe(if row == 50 {
                    65_535
                } else {
                    clumped(mean, f64::INFINITY, rng)
                });
            }
            rate.refused()
        });
        assert!(refused.iter().all(|&rows| rows == 1), "{mean}: {refused:?}");
    }
}
