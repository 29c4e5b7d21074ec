//! Snapshots that the first release wrote, in every phase of its estimator.

use microbayes::Real;
use microbayes::prelude::*;
use microbayes::regression::{Config, DynamicRegression, Regression};
use microbayes_tests::assert_relative;
use microbayes_tests::snapshot_suite::saved;
use serde::Deserialize;

/// A snapshot, and what the release answered from it.
#[derive(Deserialize)]
struct Case {
    name: String,
    bits: u32,
    count: u64,
    mean: Option<[f64; 3]>,
    sd: Option<[f64; 3]>,
    noise_sd: Option<f64>,
    dof: Option<f64>,
    ln_evidence: Option<f64>,
    at: [f64; 3],
    forecast: Option<[f64; 2]>,
    snapshot: String,
}

fn check<T: Real>(case: &Case) {
    let byte = |at| u8::from_str_radix(&case.snapshot[at..at + 2], 16).unwrap();
    let bytes: Vec<u8> = (0..case.snapshot.len()).step_by(2).map(byte).collect();
    assert!(bytes[4] == 1 && bytes.len() <= Regression::<T, 3>::MAX_BYTES);
    let mut model = Regression::<T, 3>::from_snapshot(&bytes).unwrap();
    let config: Config<T, 3> = *model.config();
    let mut in_place = Regression::borrowing(&config);
    in_place.observe(&[T::ONE; 3], T::TWO).unwrap();
    in_place.restore(&bytes).unwrap();
    assert_eq!(saved(&in_place), saved(&model));
    assert_eq!(saved(&DynamicRegression::<T>::open(&bytes).unwrap()), saved(&model));
    assert_eq!(Regression::from_snapshot(&saved(&model)).as_ref(), Ok(&model));

    assert_eq!(model.count(), case.count);
    assert_eq!(model.map().is_ok(), case.mean.is_some());
    assert_eq!(model.ln_evidence().is_ok(), case.ln_evidence.is_some());
    // The release read its answers in plain floats, from features as large as 5,000.
    let (rounding, x) = (1e4 * T::EPSILON.to_f64(), case.at.map(T::of));
    let close = |found: T, expected: Option<f64>| {
        expected.inspect(|&expected| assert_relative(found.to_f64(), expected, rounding));
    };
    if let (Some(mean), Some(sd), Some([location, scale])) = (case.mean, case.sd, case.forecast) {
        let (posterior, forecast) = (model.posterior().unwrap(), model.predictive(&x).unwrap());
        for index in 0..3 {
            let gap = posterior.mean().unwrap()[index].to_f64() - mean[index];
            assert!(gap.abs() < 10.0 * rounding * sd[index], "{gap}");
            close(posterior.sd().unwrap()[index], Some(sd[index]));
        }
        close(posterior.noise_sd().unwrap(), case.noise_sd);
        close(posterior.dof(), case.dof);
        close(model.ln_evidence().unwrap_or(T::ZERO), case.ln_evidence);
        assert!((forecast.location().to_f64() - location).abs() < 10.0 * rounding * scale);
        assert_relative(forecast.scale().to_f64(), scale, 0.01);
    }

    // It goes on learning the line that it was being taught.
    let truth = T::of(2.0 * case.at[0] + 0.5 * case.at[1] - case.at[2]);
    (0..1000).for_each(|_| _ = model.observe(&x, truth).unwrap());
    let error = model.observe(&x, truth).unwrap().unwrap().error;
    assert!(error.abs() < T::of(0.01), "{error}");
}

#[test]
fn every_phase_restores_with_all_that_it_learned() {
    for line in include_str!("saved.jsonl").lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        println!("{} in f{}", case.name, case.bits);
        if case.bits == 32 { check::<f32>(&case) } else { check::<f64>(&case) }
    }
}
