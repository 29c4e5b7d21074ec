//! The recursion against formulas that take all the readings at once.

use microbayes::Pcg32;
use microbayes::prelude::*;
use microbayes::regression::{DynamicRegression, Noise, Prior, Regression};
use microbayes_tests::assert_relative;
use microbayes_tests::snapshot_suite::saved;
use nalgebra::{Matrix3, Vector3};
use serde::Deserialize;

use crate::Random;

type Model = Regression<f64, 3>;

#[derive(Deserialize)]
struct Reference {
    prior_mean: [f64; 3],
    prior_covariance: [[f64; 3]; 3],
    query: [f64; 3],
    rows: [[f64; 5]; 24],
    cases: [Case; 2],
}

#[derive(Deserialize)]
struct Case {
    noise_sd: f64,
    worth: Option<f64>,
    mean: [f64; 3],
    covariance: [f64; 9],
    ln_evidence: f64,
    location: f64,
    scale: f64,
}

impl Reference {
    fn load() -> Self {
        serde_json::from_str(include_str!("batch_reference.json")).unwrap()
    }

    fn prior(&self, case: &Case) -> Prior<f64, 3> {
        let sd = case.noise_sd;
        let noise = case.worth.map_or(Noise::known(sd), |worth| Noise::learned(sd, worth));
        Prior::full(&self.prior_mean.into(), &self.prior_covariance.into(), noise).unwrap()
    }

    #[track_caller]
    fn check(&self, case: &Case, model: &Model, ln_evidence: f64) {
        let (posterior, close) = (model.posterior().unwrap(), |a, b| assert_relative(a, b, 1e-12));
        posterior.mean().unwrap().iter().zip(case.mean).for_each(|(&a, b)| close(a, b));
        posterior.covariance().unwrap().iter().zip(case.covariance).for_each(|(&a, b)| close(a, b));
        for (index, sd) in posterior.sd().unwrap().iter().enumerate() {
            close(sd * sd, case.covariance[4 * index]);
            close(posterior.coefficient(index).unwrap().sd().unwrap(), *sd);
        }
        let predictive = model.predictive(&self.query).unwrap();
        close(predictive.location(), case.location);
        close(predictive.scale(), case.scale);
        assert_eq!(predictive.dof(), case.worth.map_or(f64::INFINITY, |worth| worth + 24.0));
        close(ln_evidence, case.ln_evidence);
    }
}

fn fit(prior: Prior<f64, 3>, rows: &[[f64; 5]]) -> Model {
    let mut model = Model::new(prior).unwrap();
    for &[one, a, b, reading, weight] in rows {
        model.observe_weighted(&[one, a, b], reading, weight).unwrap();
    }
    model
}

#[test]
fn posterior_evidence_and_predictive_are_the_batch_ones() {
    let reference = Reference::load();
    for case in &reference.cases {
        let model = fit(reference.prior(case), &reference.rows);
        reference.check(case, &model, model.ln_evidence().unwrap());
    }
}

#[test]
fn the_surprises_multiply_to_the_evidence() {
    let reference = Reference::load();
    for case in &reference.cases {
        let (mut model, mut sum) = (Model::new(reference.prior(case)).unwrap(), 0.0);
        for [one, a, b, reading, weight] in reference.rows {
            let unweighted = model.clone().observe(&[one, a, b], reading).unwrap().unwrap();
            let ln_density = unweighted.distribution().unwrap().ln_density(unweighted.error);
            assert_relative(model.ln_predictive(&[one, a, b], reading).unwrap(), ln_density, 1e-9);
            let surprise = model.observe_weighted(&[one, a, b], reading, weight).unwrap().unwrap();
            sum += surprise.distribution().unwrap().ln_density(surprise.error);
        }
        assert_relative(sum, case.ln_evidence, 1e-12);
    }
}

#[test]
fn merged_parts_are_the_whole() {
    let reference = Reference::load();
    for (case, cut) in reference.cases.iter().flat_map(|case| [0, 1, 12, 24].map(|n| (case, n))) {
        let (early, late) = reference.rows.split_at(cut);
        let mut model = fit(reference.prior(case), early);
        model.merge(&fit(reference.prior(case), late)).unwrap();
        assert_eq!(model.count(), 24);
        reference.check(case, &model, model.ln_evidence().unwrap());
    }
}

#[test]
fn parts_too_short_to_be_identified_merge_under_a_flat_prior() {
    let (rows, prior) = (Reference::load().rows, Prior::flat(Noise::Unknown));
    let mut merged = Model::new(prior).unwrap();
    rows.chunks(2).for_each(|pair| merged.merge(&fit(prior, pair)).unwrap());
    let whole = fit(prior, &rows);
    let (merged, whole) = (merged.posterior().unwrap(), whole.posterior().unwrap());
    assert_eq!((merged.dof(), whole.dof()), (21.0, 21.0));
    assert!((merged.mean().unwrap() - whole.mean().unwrap()).norm() < 1e-12);
    assert_relative(merged.noise_sd().unwrap(), whole.noise_sd().unwrap(), 1e-12);
}

#[test]
fn a_posterior_serves_as_the_next_prior() {
    let reference = Reference::load();
    for case in &reference.cases {
        let (early, late) = reference.rows.split_at(9);
        let early = fit(reference.prior(case), early);
        let late = fit(early.next_prior().unwrap(), late);
        reference.check(case, &late, early.ln_evidence().unwrap() + late.ln_evidence().unwrap());
    }
}

#[test]
fn the_map_is_ridge_regression() {
    let (prior_sd, noise_sd) = (0.3, 2.0);
    let mut model = Model::new(Prior::isotropic(prior_sd, Noise::known(noise_sd))).unwrap();
    let mut gram = Matrix3::identity() * (noise_sd / prior_sd).powi(2);
    let (mut moment, mut random) = (Vector3::zeros(), Random::new(1));
    for _ in 0..3000 {
        let (x, reading) = random.reading();
        model.observe(&x, reading).unwrap();
        gram += Vector3::from(x) * Vector3::from(x).transpose();
        moment += Vector3::from(x) * reading;
        let ridge = gram.cholesky().unwrap().solve(&moment);
        assert!((model.map().unwrap() - ridge).norm() < 1e-12 * ridge.norm());
    }
    let plug_in = model.plug_in(&[1.0, 2.0, 3.0]).unwrap();
    assert_relative(plug_in.mean(), model.map().unwrap().dot(&Vector3::new(1.0, 2.0, 3.0)), 1e-14);
    assert_eq!(plug_in.sd(), noise_sd);
}

#[test]
fn the_plug_in_noise_is_the_joint_mode() {
    let reference = Reference::load();
    let model = fit(reference.prior(&reference.cases[1]), &reference.rows);
    let posterior = model.posterior().unwrap();
    // At the mean, the density is inverse gamma in the variance times a Gaussian's height.
    let (dof, scale) = (posterior.dof(), posterior.noise_sd().unwrap().powi(2));
    let ln_density = |v: f64| -(dof / 2.0 + 1.0) * v.ln() - dof * scale / 2.0 / v - 1.5 * v.ln();
    let mode = model.plug_in(&reference.query).unwrap().variance();
    assert!(ln_density(mode) > ln_density(mode * 1.001).max(ln_density(mode / 1.001)));
}

#[test]
fn draws_have_the_posterior_moments() {
    const DRAWS: f64 = 40_000.0;
    let reference = Reference::load();
    for case in &reference.cases {
        let model = fit(reference.prior(case), &reference.rows);
        let whiten = Matrix3::from_column_slice(&case.covariance).cholesky().unwrap().l();
        let (mut sum, mut squares) = (Vector3::zeros(), Matrix3::zeros());
        let mut rng = Pcg32::new(7, 7);
        for _ in 0..DRAWS as usize {
            let draw = model.posterior().unwrap().draw(&mut rng).unwrap().coefficients;
            let white = whiten.solve_lower_triangular(&(draw - Vector3::from(case.mean))).unwrap();
            sum += white;
            squares += white * white.transpose();
        }
        // 4 standard errors. The square of a t with 27 degrees of freedom has variance 2 + 6/23.
        assert!((sum / DRAWS).amax() < 4.0 / DRAWS.sqrt());
        assert!((squares / DRAWS - Matrix3::identity()).amax() < 4.0 * (2.27 / DRAWS).sqrt());
    }
}

#[test]
fn every_owner_gives_the_same_bits() {
    static CONFIG: microbayes::regression::Config<f64, 3> = microbayes::regression::Config {
        prior: Prior::diagonal([1.0, 0.0, -1.0], [3.0, 2.0, 1.0], Noise::learned(0.5, 2.0)),
        forgetting: Forgetting::window(200),
    };
    let mut owned = Model::with_forgetting(CONFIG.prior, CONFIG.forgetting).unwrap();
    let mut borrowed = Regression::borrowing(&CONFIG);
    let mut dynamic = DynamicRegression::new(CONFIG.view()).unwrap();
    let mut random = Random::new(2);
    for _ in 0..2000 {
        let (x, reading) = random.reading();
        let predictive = owned.predictive(&x).unwrap();
        assert_eq!(borrowed.predictive(&x).unwrap(), predictive);
        assert_eq!(dynamic.view().predictive(&x).unwrap(), predictive);
        assert_eq!(borrowed.map(), owned.map());
        let (before, surprise) = (dynamic, owned.observe(&x, reading).unwrap().unwrap());
        assert_eq!(borrowed.observe(&x, reading), Ok(Some(surprise)));
        assert_eq!(dynamic.observe(&x, reading), Ok(Some(surprise)));
        assert_relative(surprise.scale, predictive.scale(), 1e-12);
        let mut residuals = x;
        let look =
            before.ask(|config, state| Ok(config.innovation(state, &mut residuals, reading)));
        let (error, leverage) = look.unwrap();
        let pivots = before.view().pivots().zip(residuals);
        assert_eq!(error, surprise.error);
        assert_relative(
            leverage,
            pivots.map(|(pivot, u)| u * u / pivot.value / 0.995).sum(),
            1e-12,
        );
        assert!((surprise.error - (reading - predictive.location())).abs() < 1e-12);
    }
    assert_eq!(saved(&owned), saved(&dynamic));
}

#[test]
fn a_widened_posterior_is_that_of_smaller_pivots() {
    let reference = Reference::load();
    let model = fit(reference.prior(&reference.cases[0]), &reference.rows);
    let (factors, noise) = ([4.0, 1.0, 9.0], reference.cases[0].noise_sd);
    let (mut precision, mut covariance) = (Matrix3::zeros(), Matrix3::zeros());
    let scale = model.posterior().unwrap().ask(|posterior| {
        for (index, factor) in factors.into_iter().enumerate() {
            let mut row = Vector3::zeros();
            let (_, pivot) = posterior.factor_row(index, row.as_mut_slice())?;
            precision += row * row.transpose() * pivot / factor / (noise * noise);
        }
        let widened = posterior.widened(&factors)?;
        widened.covariance(covariance.as_mut_slice())?;
        Ok(widened.predictive(&reference.query)?.scale())
    });
    assert!((covariance * precision - Matrix3::identity()).amax() < 1e-10);
    let x = Vector3::from(reference.query);
    assert_relative(scale.unwrap().powi(2), noise * noise + x.dot(&(covariance * x)), 1e-12);
}
