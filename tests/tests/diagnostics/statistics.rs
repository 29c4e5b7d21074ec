//! The statistics against theory, and against plain but slow definitions.

use microbayes_diagnostics::{Chains, Summary, Undefined, autocorrelation, geweke};
use microbayes_math::special::normal_quantile;
use microbayes_tests::{assert_relative, seeded};
use proptest::prelude::*;

use crate::{autoregressive, fields, mapped, summarise};

#[test]
fn autocorrelation_time_is_that_of_theory() {
    let (coefficient, draws) = (0.8, 400_000.0);
    let time =
        Chains::new(&autoregressive(1, 4, 100_000, coefficient)).unwrap().autocorrelation_time();
    // A sum over M lags has a relative variance of about 4 M / N, and M is near 30 here.
    assert_relative(
        time.unwrap(),
        (1.0 + coefficient) / (1.0 - coefficient),
        4.0 * f64::sqrt(120.0 / draws),
    );
}

#[test]
fn autocorrelation_is_the_plain_sum_at_every_lag() {
    for (draws, stride) in [(37, 1), (1025, 1), (40_003, 397)] {
        let chain = &autoregressive(2, 1, draws, 0.99)[0];
        let mean = chain.iter().sum::<f64>() / draws as f64;
        let products = |lag| {
            chain.iter().zip(&chain[lag..]).map(|(a, b)| (a - mean) * (b - mean)).sum::<f64>()
        };
        let lags = autocorrelation(chain, usize::MAX).unwrap();
        assert_eq!(lags.len(), draws);
        for lag in (0..draws).rev().step_by(stride) {
            assert!(
                (lags[lag] - products(lag) / products(0)).abs() < 1e-12,
                "lag {lag} of {draws}"
            );
        }
    }
}

/// Fails unless `z` has the spread of a standard normal, within 4 standard errors.
#[track_caller]
fn assert_unit_spread(z: &[f64]) {
    let mean_square = z.iter().map(|z| z * z).sum::<f64>() / z.len() as f64;
    assert_relative(mean_square, 1.0, 4.0 * (2.0 / z.len() as f64).sqrt());
}

#[test]
fn standard_errors_match_the_errors_made() {
    let mut errors = [const { Vec::new() }; 3];
    for seed in 0..400 {
        let draws = autoregressive(seed, 2, 2000, 0.6);
        let chains = Chains::new(&draws).unwrap();
        errors[0].push(chains.mean() / chains.mcse_mean().unwrap());
        errors[1].push((chains.sd().unwrap() - 1.0) / chains.mcse_sd().unwrap());
        let quartile_error = chains.quantile(0.25).unwrap() - normal_quantile(0.25);
        errors[2].push(quartile_error / chains.mcse_quantile(0.25).unwrap());
    }
    for z in errors {
        assert_unit_spread(&z);
    }
}

#[test]
fn geweke_is_standard_normal_when_settled_and_large_when_not() {
    let mut chains = autoregressive(3, 400, 5000, 0.5);
    assert_unit_spread(&chains.iter().map(|chain| geweke(chain).unwrap()).collect::<Vec<_>>());
    for draw in &mut chains[0][..500] {
        *draw += 1.0;
    }
    // The shift is 1 / sqrt(3 / 500 + 3 / 2500) = 11.8 standard errors.
    assert!(geweke(&chains[0]).unwrap() > 6.0);
    assert_eq!(geweke(&[1.0; 100]), Err(Undefined::Constant));
}

#[test]
fn the_hdi_of_an_exponential_starts_at_zero() {
    let grid: Vec<f64> = (0..10_001).map(|step| -(1.0 - f64::from(step) / 10_001.0).ln()).collect();
    let chains = Chains::single(&grid).unwrap();
    let (low, high) = chains.hdi(0.9).unwrap();
    assert_eq!(low, 0.0);
    assert_relative(high, 10_f64.ln(), 1e-3);
    assert_eq!(chains.hdi(1.5), Err(Undefined::NotAProbability));
    assert_eq!(chains.quantile(f64::NAN), Err(Undefined::NotAProbability));
}

#[test]
fn rank_histograms_share_out_ties() {
    let draws = [[1.0, 2.0, 3.0, 5.0], [5.0, 6.0, 7.0, 8.0]];
    assert_eq!(Chains::new(&draws).unwrap().rank_histogram(2), [[3.5, 0.5], [0.5, 3.5]]);
}

#[test]
fn the_draws_advised_reach_the_precision_wanted() {
    let long = autoregressive(5, 4, 100_000, 0.9);
    let first = |draws: usize| long.iter().map(|chain| chain[..draws].to_vec()).collect::<Vec<_>>();
    let (quick, slow) = (autoregressive(6, 4, 5000, 0.0), first(5000));
    let summary = Summary::new([("quick", &quick[..]), ("slow", &slow[..])]);
    let (more, name) = summary.more_draws_for(0.01).unwrap();
    assert_eq!(name, "slow");
    let after = summarise(&first(5000 + more as usize));
    // The advice rests on an ESS with a relative sd of sqrt(4 * 40 / 20000) = 9%; its root has half.
    assert_relative(after.mcse_mean.unwrap() / after.sd.unwrap(), 0.01, 4.0 * 0.045);
    assert_eq!(summary.more_draws_for(0.5).unwrap().0, 0);
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let parameters: Vec<_> =
        (0..9).map(|seed| autoregressive(seed, 3, 2501, 0.111 * seed as f64)).collect();
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Summary::new(parameters.iter().map(|chains| ("x", &chains[..]))))
    };
    assert_eq!(on(1), on(5));
}

/// Split R-hat of normal scores, by counting and with no shortcut.
fn plain_rhat(chains: &[Vec<f64>]) -> f64 {
    let n = chains[0].len() / 2;
    let halves =
        chains.iter().flat_map(|chain| [chain[..n].to_vec(), chain[chain.len() - n..].to_vec()]);
    let halves: Vec<_> = halves.collect();
    let all = halves.concat();
    let scores = mapped(&halves, |x| {
        let [below, up_to] =
            [f64::lt, f64::le].map(|is| all.iter().filter(|y| is(y, &x)).count() as f64);
        normal_quantile((f64::midpoint(below + 1.0, up_to) - 0.375) / (all.len() as f64 + 0.25))
    });
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let variance = |values: &[f64]| {
        let squares = values.iter().flat_map(|a| values.iter().map(move |b| (a - b).powi(2)));
        squares.sum::<f64>() / (2 * values.len() * (values.len() - 1)) as f64
    };
    let within = mean(&scores.iter().map(|half| variance(half)).collect::<Vec<_>>());
    let between = variance(&scores.iter().map(|half| mean(half)).collect::<Vec<_>>());
    (between / within + (n - 1) as f64 / n as f64).sqrt()
}

/// Chains with ties, both zeros, neighbouring floats and every magnitude.
fn awkward_chains(lengths: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Vec<f64>>> {
    let draw = prop_oneof![
        (-2..3).prop_map(f64::from),
        Just(-0.0),
        (0..9).prop_map(|steps| 1.0 + f64::from(steps) * f64::EPSILON),
        -1.0..1.0,
        (-1.0..1.0, -320..308).prop_map(|(x, power): (f64, i32)| x * 10_f64.powi(power)),
    ];
    lengths.prop_flat_map(move |length| {
        prop::collection::vec(prop::collection::vec(draw.clone(), length), 1..5)
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn order_statistics_and_rhat_follow_their_definitions(draws in awkward_chains(8..40)) {
        let chains = Chains::new(&draws).unwrap();
        let mut sorted = draws.concat();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        prop_assert_eq!(chains.hdi(1.0), Ok((sorted[0], sorted[last])));
        let median = sorted[last / 2].midpoint(sorted[last.div_ceil(2)]);
        prop_assert!((chains.quantile(0.5).unwrap() - median).abs() <= f64::MIN_POSITIVE);
        let expected = plain_rhat(&draws).max(plain_rhat(&mapped(&draws, |x| (x - median).abs())));
        prop_assert!((chains.rhat().unwrap() / expected - 1.0).abs() < 1e-10);
    }

    #[test]
    fn no_statistic_is_ever_nan(draws in awkward_chains(0..30)) {
        for (name, value) in fields(&summarise(&draws)) {
            prop_assert!(!value.is_some_and(f64::is_nan), "{}", name);
        }
    }
}
