//! The checks of a whole inference pass honest answers, and name the fault in others.

use microbayes::Pcg32;
use microbayes_diagnostics::{Calibration, SimulationRanks, Undefined, Verdict};
use microbayes_math::special::{normal_cdf, normal_quantile};
use microbayes_math::variate::{normal, uniform};
use microbayes_tests::assert_relative;

/// Answers that are off by a bias and a factor on the sd, with what should be said of them.
const ANSWERS: [(f64, f64, Verdict); 5] = [
    (0.0, 1.0, Verdict::Calibrated),
    (0.0, 0.7, Verdict::TooNarrow),
    (0.0, 1.4, Verdict::TooWide),
    (0.4, 1.0, Verdict::TooHigh),
    (-0.4, 1.0, Verdict::TooLow),
];

/// A standard normal prior and one reading with unit noise: the posterior is N(y / 2, 1 / 2).
fn ranks(rng: &mut Pcg32, simulations: usize, bias: f64, factor: f64) -> SimulationRanks {
    let mut ranks = SimulationRanks::new(24);
    for _ in 0..simulations {
        let truth: f64 = normal(rng);
        let reading = truth + normal::<f64, _>(rng);
        let draws = [(); 24]
            .map(|()| reading / 2.0 + (bias + factor * normal::<f64, _>(rng)) * 0.5_f64.sqrt());
        ranks.observe(truth, &draws, rng).unwrap();
    }
    ranks
}

#[test]
fn simulation_names_the_fault_of_a_posterior() {
    let mut rng = Pcg32::new(1, 1);
    for (bias, factor, verdict) in ANSWERS {
        assert_eq!(ranks(&mut rng, 500, bias, factor).uniformity().unwrap().verdict, verdict);
    }
}

#[test]
fn a_right_posterior_is_rejected_no_more_often_than_the_p_value_says() {
    let (mut rng, runs) = (Pcg32::new(2, 1), 1000.0);
    let p_values = (0..1000).map(|_| ranks(&mut rng, 60, 0.0, 1.0).uniformity().unwrap().p_value);
    let rejected = p_values.filter(|&p| p < 0.1).count() as f64 / runs;
    // Bonferroni's bound lies between a third of the level and the level.
    let error = 3.0 * f64::sqrt(0.1 * 0.9 / runs);
    assert!((0.1 / 3.0 - error..0.1 + error).contains(&rejected), "{rejected}");
}

#[test]
fn ranks_with_the_right_mean_and_spread_can_still_fail() {
    let (mut ranks, mut rng) = (SimulationRanks::new(4), Pcg32::new(3, 1));
    // The fourth difference is orthogonal to every polynomial of lower degree.
    for (truth, count) in [(0.5, 110), (1.5, 60), (2.5, 160), (3.5, 60), (4.5, 110)] {
        for _ in 0..count {
            ranks.observe(truth, &[1.0, 2.0, 3.0, 4.0], &mut rng).unwrap();
        }
    }
    let outcome = ranks.uniformity().unwrap();
    assert_eq!(outcome.verdict, Verdict::WrongShape);
    // Chi-squared is 70, and with 4 degrees of freedom its tail is exp(-x / 2) (1 + x / 2).
    assert_relative(outcome.p_value, 3.0 * (-35_f64).exp() * 36.0, 1e-9);
}

#[test]
fn ties_are_broken_evenly_and_long_chains_are_thinned() {
    let (mut ranks, mut rng) = (SimulationRanks::new(9), Pcg32::new(4, 1));
    let ramp: Vec<f64> = (0..90).map(f64::from).collect();
    assert_eq!(ranks.clone().observe(45.0, &ramp, &mut rng), Ok(4));
    assert!(ranks.observe(f64::NAN, &ramp, &mut rng).is_err());
    assert!(ranks.observe(1.0, &ramp[..8], &mut rng).is_err());
    assert_eq!(ranks.uniformity(), Err(Undefined::TooFewDraws { found: 0, needed: 20 }));
    for _ in 0..500 {
        ranks.observe(1.0, &[1.0; 9], &mut rng).unwrap();
    }
    assert_eq!(ranks.uniformity().unwrap().verdict, Verdict::Calibrated);
}

fn predictions(rng: &mut Pcg32, readings: usize, bias: f64, factor: f64) -> Calibration {
    let mut calibration = Calibration::new();
    for _ in 0..readings {
        calibration.observe(normal_cdf((normal::<f64, _>(rng) - bias) / factor)).unwrap();
    }
    calibration
}

#[test]
fn predictions_get_their_coverage_and_their_verdict() {
    let mut rng = Pcg32::new(5, 1);
    for (bias, factor, verdict) in ANSWERS {
        let calibration = predictions(&mut rng, 20_000, bias, factor);
        assert_eq!(calibration.verdict(), Some(verdict));
        for level in [0.5, 0.95] {
            let reach = factor * normal_quantile(0.5 + level / 2.0);
            let due = normal_cdf(bias + reach) - normal_cdf(bias - reach);
            let error = f64::sqrt(due * (1.0 - due) / 20_000.0);
            assert!((calibration.coverage(level).unwrap() - due).abs() < 4.0 * error);
        }
    }
}

#[test]
fn honest_predictions_are_seldom_faulted_on_a_short_log() {
    let mut rng = Pcg32::new(6, 1);
    for readings in [20, 50, 100, 400] {
        let verdicts = (0..1000).map(|_| predictions(&mut rng, readings, 0.0, 1.0).verdict());
        let faulted = verdicts.filter(|&verdict| verdict != Some(Verdict::Calibrated)).count();
        // Three tests at 0.27% each make 8 in 1,000, with an sd of 3.
        assert!(faulted <= 20, "{faulted} at {readings} readings");
    }
    assert_eq!(predictions(&mut rng, 19, 0.0, 0.1).verdict(), None);
}

#[test]
fn honest_predictions_of_a_coin_are_uniform() {
    let (mut rng, mut calibration) = (Pcg32::new(7, 1), Calibration::new());
    for _ in 0..10_000 {
        let (below, at_most) =
            if uniform::<f64, _>(&mut rng) < 0.7 { (0.0, 0.7) } else { (0.7, 1.0) };
        calibration.observe_discrete(below, at_most).unwrap();
    }
    for share in calibration.histogram(10) {
        assert_relative(share, 0.1, 4.0 * f64::sqrt(0.7 / 0.3 / 10_000.0));
    }
}

#[test]
fn a_calibration_refuses_nonsense_and_survives_saving_and_merging() {
    let mut calibration = predictions(&mut Pcg32::new(8, 1), 100, 0.0, 1.0);
    let saved = Calibration::from_counts(calibration.counts()).unwrap();
    for bad in [f64::NAN, -0.1, 1.1] {
        assert!(
            calibration.observe(bad).is_err() && calibration.observe_discrete(0.5, bad).is_err()
        );
    }
    assert_eq!(calibration, saved);
    calibration.merge(&saved);
    assert_eq!((calibration.readings(), calibration.coverage(0.9)), (200, saved.coverage(0.9)));
    assert_eq!(Calibration::from_counts(&[-1.0; 200]), None);
}
