//! The variational mixture against exact evidences and scikit-learn's fixed point.

use std::f64::consts::PI;

use microbayes::Real;
use microbayes_em::Em;
use microbayes_em::mixture::{Data, MixtureFit, Prior, VariationalMixture};
use microbayes_tests::assert_relative;
use nalgebra::DVector;

use crate::support::{
    REFERENCE, Rows, assert_all_close, changed, clusters, data, numbers, prior, simulated,
};

fn fit_under(prior: &Prior, rows: &Rows, components: usize) -> MixtureFit {
    let data = data(rows);
    let model = VariationalMixture::new(&data, components).unwrap().with_prior(prior).unwrap();
    model.fit(&Em { tolerance: 1e-15, ..Em::default() }).unwrap()
}

/// The conjugate evidence, as the product of each row's Student t predictive.
fn exact_evidence<'a>(mut belief: Prior, rows: impl Iterator<Item = &'a Vec<f64>>) -> f64 {
    let mut ln_evidence = 0.0;
    for row in rows {
        let (size, kappa) = (row.len() as f64, belief.mean_rows);
        let deviation = DVector::from_column_slice(row) - &belief.mean;
        let dof = belief.degrees_of_freedom - size + 1.0;
        let scale = (&belief.scatter * ((kappa + 1.0) / (kappa * dof))).cholesky().unwrap();
        ln_evidence += Real::ln_gamma(dof.midpoint(size))
            - Real::ln_gamma(dof / 2.0)
            - 0.5 * (size * (dof * PI).ln() + scale.ln_determinant())
            - dof.midpoint(size) * (deviation.dot(&scale.solve(&deviation)) / dof).ln_1p();
        belief.scatter += &deviation * deviation.transpose() * (kappa / (kappa + 1.0));
        belief.mean += deviation / (kappa + 1.0);
        belief.mean_rows += 1.0;
        belief.degrees_of_freedom += 1.0;
    }
    ln_evidence
}

#[test]
fn with_one_component_the_bound_is_the_conjugate_evidence() {
    let rows = simulated("rare_state");
    assert_relative(
        fit_under(&prior(), &rows, 1).bound,
        exact_evidence(prior(), rows.iter()),
        1e-12,
    );
}

#[test]
fn with_clusters_far_apart_the_bound_is_the_evidence_of_their_labelling() {
    let mut rows = clusters(2, &[&[0.0, 0.0], &[60.0, 40.0]], 30);
    rows.extend(clusters(3, &[&[0.0, 0.0]], 15));
    let prior = Prior { mean_rows: 1e-4, ..prior() };
    let side =
        |is_far| exact_evidence(prior.clone(), rows.iter().filter(|row| (row[0] > 30.0) == is_far));
    let mut counts = [prior.concentration; 2];
    let polya_urn = rows.iter().map(|row| {
        let label = usize::from(row[0] > 30.0);
        let probability = counts[label] / (counts[0] + counts[1]);
        counts[label] += 1.0;
        probability.ln()
    });
    let exact = side(false) + side(true) + polya_urn.sum::<f64>();
    assert_relative(fit_under(&prior, &rows, 2).bound, exact, 1e-12);
}

#[test]
fn the_posterior_is_scikit_learns() {
    let (components, expected) =
        (fit_under(&prior(), &simulated("rare_state"), 3).components, &REFERENCE["variational"]);
    let weights: Vec<f64> = components.iter().map(|part| part.weight).collect();
    let means: Vec<f64> = components.iter().flat_map(|part| part.mean.iter().copied()).collect();
    let covariances: Vec<f64> =
        components.iter().flat_map(|part| part.covariance.iter().copied()).collect();
    // A bound that is level to rounding fixes the parameters to about the root of that.
    assert_all_close(&weights, &numbers(&expected["weights"]), 1e-6);
    assert_all_close(&means, &numbers(&expected["means"]), 1e-6);
    assert_all_close(&covariances, &numbers(&expected["covariances"]), 1e-6);
}

#[test]
fn both_pruning_and_the_search_find_the_true_number_of_states() {
    let whole_numbers = |rows| changed(&rows, 0, f64::round);
    let cases = [
        (clusters(4, &[&[5.0, 5.0]], 400), 1),
        (clusters(5, &[&[0.0], &[4.0]], 500), 2),
        (clusters(6, &[&[0.0, 0.0], &[1e4, 0.0], &[1e4, 8.0]], 60), 3),
        (whole_numbers(clusters(7, &[&[2000.0], &[2009.0]], 1500)), 2),
        (whole_numbers(changed(&clusters(8, &[&[0.0]], 3000), 0, |z| 0.6 * z)), 1),
        (simulated("rare_state"), 3),
        (simulated("one_telling_column"), 4),
        (simulated("grid"), 9),
    ];
    for (rows, truth) in cases {
        let data = data(&rows);
        let model = VariationalMixture::new(&data, 12).unwrap();
        let pruned = model.fit(&Em { restarts: 2, ..Em::default() }).unwrap();
        let chosen = model.choose(&Em::default()).unwrap();
        assert_eq!((pruned.components.len(), chosen.components.len()), (truth, truth));
        assert!(pruned.trace.iter().any(|step| step.reseeded));
        assert_eq!(pruned.trace.last().unwrap().bound, pruned.bound);
        assert!((pruned.bound - chosen.bound).abs() < 1e-3 && chosen.converged);
    }
}

fn chosen(data: &Data) -> microbayes_em::Result<Vec<f64>> {
    let fit = VariationalMixture::new(data, 64)?.choose(&Em::default())?;
    Ok(fit.components.iter().map(|component| component.mean[0]).collect())
}

#[test]
fn set_points_are_states_in_any_unit() {
    for levels in
        [&[0.0, 0.0, 0.0, 1500.0, 1500.0][..], &[0.0, 750.0, 1500.0], &[0.0, 800.0, 1500.0]]
    {
        for unit in [1.0, 3.7e-6] {
            let values: Vec<f64> = levels.iter().cycle().take(58).map(|x| x * unit).collect();
            let mut means = chosen(&Data::new(&values, 1).unwrap()).unwrap();
            means.sort_by(f64::total_cmp);
            let mut expected = levels.to_vec();
            expected.dedup();
            assert_eq!(means.len(), expected.len(), "{levels:?}");
            assert!(means.iter().zip(expected).all(|(mean, x)| (mean / unit - x).abs() < 1.0));
        }
    }
}

#[test]
fn a_histogram_of_shares_is_too_few_rows_to_choose_from() {
    let sizes: Vec<f64> = (3..31).map(f64::from).collect();
    let bell = |size: f64, mean: f64, sd: f64| (-0.5 * ((size - mean) / sd).powi(2)).exp() / sd;
    let histogram = |rows: f64| {
        let count =
            |&size: &f64| rows * 0.4 * (0.6 * bell(size, 10.0, 2.0) + 0.4 * bell(size, 20.0, 3.0));
        Data::weighted(&sizes, 1, &sizes.iter().map(count).collect::<Vec<_>>()).unwrap()
    };
    assert!(matches!(chosen(&histogram(1.0)), Err(microbayes_em::Error::TooLittleWeight { .. })));
    for rows in [11.0, 20.0] {
        assert!(chosen(&histogram(rows)).unwrap().len() <= 2, "{rows} rows");
    }
    assert_eq!(chosen(&histogram(100.0)).unwrap().len(), 2);
}
