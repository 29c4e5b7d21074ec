//! The detector against the exact algorithm, written here from the textbook formulas.

use microbayes::changepoint::{Detector, level_prior};
use microbayes::conjugate::NormalPrior;
use microbayes::prelude::*;
use microbayes_tests::assert_relative;

use crate::{noisy, well_log};

const HAZARD: f64 = 1.0 / 250.0;

/// The log marginal likelihood of one segment, all at once (Murphy 2012, section 4.6.3).
fn ln_marginal(prior: &NormalPrior<f64>, [n, sum, squares]: [f64; 3]) -> f64 {
    let (kappa, nu, before) =
        (prior.mean_readings, prior.sd_readings, prior.sd_readings * prior.sd * prior.sd);
    let after = before + squares - sum * sum / (kappa + n);
    let ln_gamma = |x: f64| microbayes::Real::ln_gamma(x / 2.0);
    let logs = (kappa / (kappa + n)).ln() + nu * before.ln() - (nu + n) * after.ln();
    ln_gamma(nu + n) - ln_gamma(nu) + (logs - n * std::f64::consts::PI.ln()) / 2.0
}

/// For each length of the series: its log evidence, and the probability of each start of its last
/// segment. This sums over every segmentation, by Fearnhead's (2006) recursion.
fn exact(prior: &NormalPrior<f64>, readings: &[f64]) -> Vec<(f64, Vec<f64>)> {
    let mut steps: Vec<(f64, Vec<f64>)> = Vec::new();
    for end in 1..=readings.len() {
        let (mut sums, mut ln_joint) = ([0.0; 3], vec![0.0; end]);
        for start in (0..end).rev() {
            let deviation = readings[start] - prior.mean;
            sums = [sums[0] + 1.0, sums[1] + deviation, sums[2] + deviation * deviation];
            let before = if start == 0 { 0.0 } else { steps[start - 1].0 + HAZARD.ln() };
            ln_joint[start] =
                before + (sums[0] - 1.0) * (-HAZARD).ln_1p() + ln_marginal(prior, sums);
        }
        let top = ln_joint.iter().copied().fold(f64::MIN, f64::max);
        let ln_evidence = top + ln_joint.iter().map(|ln| (ln - top).exp()).sum::<f64>().ln();
        steps.push((ln_evidence, ln_joint.iter().map(|ln| (ln - ln_evidence).exp()).collect()));
    }
    steps
}

fn exact_run_length(probabilities: &[f64]) -> u64 {
    let best =
        (0..probabilities.len()).max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b]));
    (probabilities.len() - best.unwrap()) as u64
}

#[test]
fn with_room_for_every_hypothesis_it_is_the_exact_algorithm() {
    let readings = noisy(1, 63, |index| if (25..45).contains(&index) { 13.0 } else { 10.0 });
    let prior = level_prior(9.0, 1.2);
    let mut detector = Detector::<_, 64>::new(prior).unwrap();
    let mut ln_evidence = 0.0;
    for (&reading, (expected, probabilities)) in readings.iter().zip(exact(&prior, &readings)) {
        let ln_density = detector.ln_predictive(reading).unwrap();
        assert_relative(detector.predictive().unwrap().ln_density(reading), ln_density, 1e-12);
        ln_evidence += ln_density;
        assert_relative(ln_evidence, expected, 1e-12);

        detector.observe(reading).unwrap();
        assert_eq!(detector.hypotheses().len(), probabilities.len());
        for (hypothesis, &probability) in detector.hypotheses().iter().zip(&probabilities) {
            assert_relative(hypothesis.probability(), probability, 1e-10);
        }
        assert_eq!(detector.run_length(), Ok(exact_run_length(&probabilities)));
        let recent: f64 = probabilities.iter().skip(1).rev().take(10).sum();
        assert_relative(detector.change_probability(10), recent, 1e-10);
    }
}

#[test]
fn the_predictive_of_a_full_detector_is_what_it_weighs_the_next_reading_by() {
    let prior = level_prior(0.0, 1.0);
    let mut detector = Detector::<_, 4>::new(prior).unwrap();
    let ln_fresh = |x| Detector::<_, 4>::new(prior).unwrap().ln_predictive(x).unwrap();
    for (index, reading) in noisy(2, 100, |index| (index / 40) as f64).into_iter().enumerate() {
        let ln_density = detector.predictive().unwrap().ln_density(reading);
        detector.observe(reading).unwrap();
        if index > 0 {
            // Bayes' rule, for the hypothesis that this reading starts a segment.
            let expected = HAZARD * (ln_fresh(reading) - ln_density).exp();
            assert_relative(detector.change_probability(1), expected, 1e-12);
        }
    }
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn on_the_well_log_16_hypotheses_keep_the_exact_run_length() {
    let readings = well_log();
    let mut steps: Vec<f64> = readings.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    steps.sort_by(f64::total_cmp);
    let (level, noise_sd) = (readings[0], steps[steps.len() / 2] / 0.9539);
    let prior = level_prior(level, noise_sd);
    let mut double = Detector::<_, 16>::new(prior).unwrap();
    let mut single = Detector::<_, 16>::new(level_prior(level as f32, noise_sd as f32)).unwrap();
    let mut agreed = [0, 0];
    for (&reading, (_, probabilities)) in readings.iter().zip(exact(&prior, &readings)) {
        double.observe(reading).unwrap();
        single.observe(reading as f32).unwrap();
        for (agreed, found) in agreed.iter_mut().zip([double.run_length(), single.run_length()]) {
            *agreed += usize::from(found.unwrap().abs_diff(exact_run_length(&probabilities)) <= 5);
        }
    }
    println!("within 5 of the exact run length on {agreed:?} of {} steps", readings.len());
    assert!(agreed.iter().all(|agreed| agreed + 1 >= readings.len()), "{agreed:?}");
}
