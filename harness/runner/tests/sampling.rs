//! The samplers on the boards: their speed, and the examples' answers.

use microbayes::Real;
use microbayes_diagnostics::Chains;
use runner::cross_check::write_draws;
use runner::{Board, Sources, costs};

#[test]
#[ignore = "needs QEMU; run by `cargo xtask test-all`"]
fn on_board_the_default_sampler_is_fast_and_small() {
    let sources = Sources::chosen("costs", &["sampling"]).unwrap();
    for (board, least) in [(Board::CORTEX_M4F, [4000.0, 700.0]), (Board::CORTEX_M0, [230.0, 20.0])]
    {
        let costs = costs::measure(&[board], &sources).unwrap();
        for (name, least) in ["metropolis/gaussian2", "metropolis/gaussian8"].into_iter().zip(least)
        {
            let cost = costs.iter().find(|cost| cost.operation == name).unwrap();
            assert!(cost.ess_per_million_instructions >= Some(least), "{cost:?}");
            assert!(cost.state_bytes < 1024, "{cost:?}");
        }
    }
}

/// The columns of the file of draws that an example makes on a board, by name.
fn draws_of(example: &str) -> impl Fn(&str) -> Vec<f64> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("draws.csv");
    write_draws(Board::CORTEX_M4F, example.as_ref(), "f32", &file).unwrap();
    let mut table = csv::Reader::from_path(file).unwrap();
    let rows: Vec<std::collections::HashMap<String, f64>> =
        table.deserialize().map(Result::unwrap).collect();
    move |name| rows.iter().map(|row| row[name]).collect()
}

#[track_caller]
fn assert_mean(values: &[f64], expected: f64) {
    let chain = Chains::single(values).unwrap();
    let (mean, mcse) = (chain.mean(), chain.mcse_mean().unwrap());
    assert!((mean - expected).abs() < 4.0 * mcse, "{mean} ± {mcse} is not {expected}");
}

/// The mean of the values, each with the logarithm of its weight.
fn weighted_mean(terms: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (sum, total) = terms.fold((0.0, 0.0), |(sum, total), (value, ln_weight)| {
        (sum + value * ln_weight.exp(), total + ln_weight.exp())
    });
    sum / total
}

#[test]
#[ignore = "needs QEMU; run by `cargo xtask test-all`"]
fn on_board_the_examples_give_the_right_answers() {
    // The constants that the thermistor's readings were simulated from.
    let column = draws_of("sensor_fit");
    for (name, truth) in [("r25", 10.0), ("b", 3400.0), ("noise", 0.01)] {
        let (lower, upper) = Chains::single(&column(name)).unwrap().hdi(0.95).unwrap();
        assert!((lower..upper).contains(&truth) && upper - lower < 2.0 * truth, "{name}");
    }

    // By quadrature.
    let grid = (-5000..5000).map(|step| f64::from(step) / 1000.0);
    let heights = grid.map(|x| (x, -(x - 0.5).powi(2) / 8.0 - (x * x - 4.0).powi(2) / 2.0));
    assert_mean(&draws_of("two_modes")("field"), weighted_mean(heights));

    // By summing over the days, with both Gamma(1, ½) rates integrated out.
    let faults = [1, 0, 2, 1, 1, 0, 3, 1, 0, 2, 1, 2, 5, 3, 6, 4, 7, 3, 5, 4].map(f64::from);
    let ln_evidence = |days: &[f64]| {
        let shape = 1.0 + days.iter().sum::<f64>();
        Real::ln_gamma(shape) - shape * (0.5 + days.len() as f64).ln()
    };
    let days =
        (1..20).map(|day| (day as f64, ln_evidence(&faults[..day]) + ln_evidence(&faults[day..])));
    assert_mean(&draws_of("gibbs")("day"), weighted_mean(days));
}
