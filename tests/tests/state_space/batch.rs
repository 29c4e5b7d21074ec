//! The recursions against batch posteriors in high precision, and against the regression.

use microbayes::Pcg32;
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression};
use microbayes::state_space::{
    AnyPart, Coefficient, Correlated, Cycle, Kalman, Level, Model, Parts, Trend,
};
use microbayes_em::state_space::Log;
use microbayes_math::variate;
use microbayes_tests::assert_relative;
use serde::Deserialize;

const TOLERANCE: f64 = 1e-9;

#[derive(Deserialize)]
struct Case {
    name: String,
    parts: Vec<(String, f64, f64)>,
    noise_sd: f64,
    start_sd: Option<f64>,
    rows: Vec<Row>,
    filtered: Vec<Given>,
    smoothed: Given,
}

#[derive(Deserialize)]
struct Row {
    elapsed: f64,
    features: Vec<f64>,
    reading: Option<f64>,
}

#[derive(Deserialize)]
struct Given {
    states: Vec<States>,
    ln_evidence: f64,
}

#[derive(Deserialize)]
struct States {
    row: usize,
    mean: Vec<f64>,
    sd: Vec<f64>,
}

impl States {
    /// Each mean is within the tolerance in sds, and each sd within it of itself.
    fn assert_are(&self, mean: &[f64], sd: &[f64], case: &str) {
        for (i, (expected, expected_sd)) in self.mean.iter().zip(&self.sd).enumerate() {
            let errors = [mean[i] - expected, sd[i] - expected_sd].map(|e| e.abs() / expected_sd);
            let is_close = errors.iter().all(|&error| error < TOLERANCE);
            assert!(is_close, "{case}, row {}, state {i}: {errors:?}", self.row);
        }
    }
}

fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("reference.json")).unwrap()
}

impl Case {
    fn model(&self) -> Model<f64, 8, Parts<f64, 8>> {
        let parts = self.parts.iter().map(|&(ref kind, a, b)| match kind.as_str() {
            "level" => AnyPart::Level(Level::new(b)),
            "trend" => AnyPart::Trend(Trend::new(a, b)),
            "cycle" => AnyPart::Cycle(Cycle::new(a, b)),
            "correlated" => AnyPart::Correlated(Correlated::new(a, b)),
            _ => AnyPart::Coefficient(Coefficient::about(a, b)),
        });
        let model = Model::new(Parts::of(&parts.collect::<Vec<_>>()[..]).unwrap(), self.noise_sd);
        self.start_sd.map_or(model, |sd| model.starting_at([0.0; 8], [sd; 8]))
    }
}

#[test]
fn the_filter_and_its_evidence_are_the_batch_posterior() {
    for case in cases() {
        let mut filter = Kalman::<f64, 8, _>::start(case.model()).unwrap();
        let mut expected = case.filtered.iter().peekable();
        for (index, row) in case.rows.iter().enumerate() {
            filter.advance(row.elapsed).unwrap();
            row.reading.map(|reading| filter.observe_at(&row.features, reading).unwrap());
            if let Some(given) = expected.next_if(|given| given.states[0].row == index) {
                let (mean, sd) = (filter.mean().unwrap(), filter.sd().unwrap());
                given.states[0].assert_are(&mean, &sd, &case.name);
                assert_relative(filter.ln_evidence().unwrap(), given.ln_evidence, TOLERANCE);
            }
        }
        assert!(expected.next().is_none());
    }
}

#[test]
fn the_smoother_is_the_batch_posterior() {
    for case in cases() {
        let mut log = Log::new(&case.model()).unwrap();
        for row in &case.rows {
            log.push(row.elapsed, &row.features, row.reading).unwrap();
        }
        let ln_likelihood = log.ln_likelihood(&log.given()).unwrap();
        assert_relative(ln_likelihood, case.smoothed.ln_evidence, TOLERANCE);
        let smoothed = log.smooth(&log.given()).unwrap();
        for expected in &case.smoothed.states {
            expected.assert_are(smoothed.mean(expected.row), smoothed.sd(expected.row), &case.name);
        }
    }
}

#[test]
fn with_no_drift_it_is_the_regression() {
    for sd in [[3.0, 0.5, 10.0], [f64::INFINITY; 3]] {
        let (mut rng, mean) = (Pcg32::new(1, 1), [1.0, 0.0, -2.0]);
        let mut regression = Regression::new(Prior::diagonal(mean, sd, Noise::known(0.2))).unwrap();
        let model = Model::new([Coefficient::new(0.0); 3], 0.2).starting_at(mean, sd);
        let mut filter = Kalman::<f64, 3, _>::start(model).unwrap();
        for _ in 0..200 {
            let [a, b, noise] = [(); 3].map(|()| variate::normal::<f64, _>(&mut rng));
            let (x, y) = ([1.0, 50.0 + a, a + b], 2.0 * b + 0.2 * noise);
            regression.observe(&x, y).unwrap();
            filter.advance(1.0).unwrap();
            filter.observe_at(&x, y).unwrap();
        }
        let posterior = regression.posterior().unwrap();
        let (mean, sd) = (regression.map().unwrap(), posterior.sd().unwrap());
        let expected = States { row: 200, mean: mean.as_slice().into(), sd: sd.as_slice().into() };
        expected.assert_are(&filter.mean().unwrap(), &filter.sd().unwrap(), "regression");
        let x = [1.0, 52.0, 0.0];
        let (ours, theirs) = (filter.predict(&x).unwrap(), regression.predictive(&x).unwrap());
        assert_relative(ours.quantile(0.9).unwrap(), theirs.quantile(0.9).unwrap(), TOLERANCE);
        if let Ok(ln_evidence) = regression.ln_evidence() {
            assert_relative(filter.ln_evidence().unwrap(), ln_evidence, TOLERANCE);
        }
    }
}

#[test]
fn typed_parts_load_as_a_list_and_go_on_with_the_same_bits() {
    let parts = (Trend::new(0.1, 0.01), [Cycle::new(9.0, 0.1); 1], Correlated::new(0.5, 2.0));
    let mut typed = Kalman::<f32, 5, _>::new(parts, 0.3).unwrap();
    for row in 0..40_u8 {
        let bytes = microbayes_tests::snapshot_suite::saved(&typed);
        let mut listed = Kalman::<f32, 32, Parts<f32, 32>>::open(&bytes).unwrap();
        let (elapsed, reading) = (f32::from(1 + row % 3), f32::from(row % 7));
        assert_eq!(typed.advance(elapsed), listed.advance(elapsed));
        assert_eq!(typed.observe(reading), listed.observe(reading));
        assert_eq!(typed.state(1), listed.state(1));
    }
}
