//! Evidence maximisation against `BayesianRidge`, and against the evidence as one big Gaussian.

use microbayes::regression::{DynamicRegression, Noise};
use microbayes::{Forgetting, Pcg32};
use microbayes_em::evidence::{Factor, Intercept, Tuned, Variances, best_degree, tune};
use microbayes_em::{ColumnFault, Error};
use microbayes_tests::{assert_relative, seeded};
use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;

use crate::support::{
    REFERENCE, Rows, assert_all_close, changed, ln_normal, normal, numbers, table,
};

/// Rows of an intercept, five features and the reading.
fn ridge_rows() -> Rows {
    table(&REFERENCE["ridge"]["rows"]).into_iter().map(|row| [vec![1.0], row].concat()).collect()
}

fn factor(rows: &Rows, intercept: Intercept) -> Factor {
    let mut factor = Factor::new(rows[0].len() - 1, intercept).unwrap();
    for row in rows {
        let (reading, features) = row.split_last().unwrap();
        factor.observe(features, *reading).unwrap();
    }
    factor
}

fn tuned(rows: &Rows, variances: Variances) -> Result<Tuned, Error> {
    tune(&factor(rows, Intercept::First), variances)
}

fn taught(mut estimator: DynamicRegression<f64>, rows: &Rows) -> DynamicRegression<f64> {
    let size = estimator.view().config().features();
    for row in rows {
        estimator.observe(&row[..size], *row.last().unwrap()).unwrap();
    }
    estimator
}

#[test]
fn the_optimum_is_bayesian_ridges_from_our_pass_and_from_the_cores_factor() {
    let (rows, expected) = (ridge_rows(), &REFERENCE["ridge"]);
    let flat = DynamicRegression::diagonal(
        &[0.0; 6],
        &[f64::INFINITY; 6],
        Noise::Unknown,
        Forgetting::None,
    );
    let from_core = Factor::of(&taught(flat.unwrap(), &rows), Intercept::First).unwrap();
    for factor in [factor(&rows, Intercept::First), from_core] {
        let tuned = tune(&factor, Variances::Shared).unwrap();
        assert_relative(tuned.ln_evidence, expected["ln_evidence"].as_f64().unwrap(), 1e-12);
        assert_relative(tuned.noise_sd, expected["noise_sd"].as_f64().unwrap(), 1e-7);
        assert_all_close(&tuned.prior_sd[1..], &numbers(&expected["prior_sd"]), 1e-7);
        assert_all_close(&tuned.coefficients, &numbers(&expected["coefficients"]), 1e-7);
    }
}

#[test]
fn one_variance_a_feature_ends_on_a_peak_and_switches_a_useless_feature_off() {
    // Without their true means, the columns need no intercept. Features 2 and 4 have no effect.
    let means = [0.0, 100.0, -3.0, 2000.0, 0.0, 7.0];
    let centred = |row: &Vec<f64>| row[1..].iter().zip(means).map(|(x, mean)| x - mean).collect();
    let rows: Rows = ridge_rows().iter().map(centred).collect();
    let features = DMatrix::from_fn(rows.len(), 5, |i, j| rows[i][j]);
    let readings: Vec<f64> = rows.iter().map(|row| row[5]).collect();
    let ln_evidence = |sds: &[f64]| {
        let scaled = &features * DMatrix::from_diagonal(&DVector::from_column_slice(&sds[..5]));
        let noise = DMatrix::from_diagonal_element(rows.len(), rows.len(), sds[5] * sds[5]);
        ln_normal(&readings, &DVector::zeros(rows.len()), &(&scaled * scaled.transpose() + noise))
    };

    let tuned = tune(&factor(&rows, Intercept::None), Variances::EachFeature).unwrap();
    assert!(tuned.converged && tuned.relevance.contains(&0.0) && tuned.relevance[0] > 0.9);
    let is_on = tuned.relevance.iter().map(|&relevance| f64::from(relevance > 0.0));
    let peak: Vec<f64> =
        tuned.prior_sd.iter().zip(is_on).map(|(sd, on)| sd * on).chain([tuned.noise_sd]).collect();
    assert_relative(tuned.ln_evidence, ln_evidence(&peak), 1e-10);
    for (index, step) in (0..6).flat_map(|index| [(index, 1.0), (index, -1.0)]) {
        let mut nearby = peak.clone();
        nearby[index] += step
            * if peak[index] > 0.0 { 0.01 * peak[index] } else { 100.0 * tuned.prior_sd[index] };
        assert!(ln_evidence(&nearby) < ln_evidence(&peak), "{index}");
    }
}

/// Rows of the powers of `unit * (x + shift)` up to the fifth, and a polynomial in x with noise.
fn polynomial(coefficients: &[f64], unit: f64, shift: f64) -> Rows {
    let mut rng = Pcg32::new(8, 0);
    let row = |_| {
        let x = normal(&mut rng);
        let reading = coefficients.iter().rev().fold(0.0, |sum, term| sum * x + term)
            + 0.1 * normal(&mut rng);
        (0..=5).map(|power| (unit * (x + shift)).powi(power)).chain([reading]).collect()
    };
    (0..1500).map(row).collect()
}

fn with_best_degree(rows: &Rows) -> Tuned {
    best_degree(&factor(rows, Intercept::First), &[0, 1, 2, 3, 4, 5], Variances::Shared).unwrap()
}

#[test]
fn the_true_degree_is_chosen_and_the_core_reaches_the_tuned_coefficients() {
    for truth in
        [&[1.0, 2.0][..], &[1.0, 0.0, -0.5], &[0.0, 1.0, 0.0, 0.05], &[1.0, 1.0, 1.0, 1.0, 0.1]]
    {
        let rows = polynomial(truth, 1.0, 3.0);
        let tuned = with_best_degree(&rows);
        assert_eq!(tuned.degree, truth.len() - 1);
        // The sd of 1,500 readings is known to 1.8%.
        assert_relative(tuned.noise_sd, 0.1, 4.0 * 0.018);
        let estimator = taught(tuned.estimator(Forgetting::None).unwrap(), &rows);
        let mut means = vec![0.0; truth.len()];
        estimator.view().posterior().unwrap().mean(&mut means).unwrap();
        assert_all_close(&means, &tuned.coefficients, 1e-8);
    }
}

#[test]
fn units_and_offsets_change_neither_the_degree_nor_the_evidence() {
    let truth = [1.0, 0.3, -0.5];
    let plain = with_best_degree(&polynomial(&truth, 1.0, 0.0));
    for (unit, shift) in [(1e-12, 0.0), (1e12, 0.0), (1.0, 1e3), (1.0, 1e6)] {
        let other = with_best_degree(&polynomial(&truth, unit, shift));
        assert_eq!(other.degree, 2);
        // At 10⁶ the squares themselves are rounded by 1e-4, a thousandth of the noise.
        assert_relative(
            other.ln_evidence,
            plain.ln_evidence,
            if shift < 1e6 { 1e-9 } else { 1e-4 },
        );
    }

    let rows = ridge_rows();
    let moved = changed(&changed(&rows, 1, |x| 1e-12 * (x + 1e6)), 6, |y| 1e12 * (y + 1e6));
    for variances in [Variances::Shared, Variances::EachFeature] {
        let [plain, other] = [&rows, &moved].map(|rows| tuned(rows, variances).unwrap());
        assert_relative(other.noise_sd, 1e12 * plain.noise_sd, 1e-6);
        assert_relative(other.coefficients[1], 1e24 * plain.coefficients[1], 1e-6);
    }
}

#[test]
fn twin_columns_exact_readings_and_pure_noise_have_answers() {
    let rows = ridge_rows();
    let twins = rows.iter().map(|row| vec![1.0, row[1], row[1], row[6]]).collect();
    let shared = tuned(&twins, Variances::Shared).unwrap();
    assert_relative(shared.coefficients[1], shared.coefficients[2], 1e-9);

    let exact =
        rows.iter().map(|row| vec![1.0, row[1], row[2], 3.0 + 2.0 * row[1] - row[2]]).collect();
    let alternating = (0..40).map(|i| vec![1.0, f64::from(i / 2), f64::from(i % 2)]).collect();
    for variances in [Variances::Shared, Variances::EachFeature] {
        assert_all_close(&tuned(&exact, variances).unwrap().coefficients, &[3.0, 2.0, -1.0], 1e-9);
        let nothing = tuned(&alternating, variances).unwrap();
        assert_eq!(nothing.coefficients[1], 0.0);
        assert_relative(nothing.noise_sd, 0.5, 1e-9);
        assert!(nothing.estimator::<f32>(Forgetting::window(100)).is_ok());
    }
}

#[test]
fn what_cannot_be_tuned_is_named_and_a_bad_row_changes_nothing() {
    let rows = ridge_rows();
    for column in [2, 6] {
        let refusal = tuned(&changed(&rows, column, |_| 0.3), Variances::Shared);
        assert_eq!(refusal, Err(Error::Column { column, fault: ColumnFault::Constant }));
    }
    assert_eq!(
        tuned(&rows[..7].to_vec(), Variances::Shared),
        Err(Error::TooFewRows { found: 7, needed: 8 })
    );

    let mut factor = factor(&rows, Intercept::First);
    assert!(factor.observe(&rows[0][..6], f64::NAN).is_err());
    assert!(factor.observe(&rows[0][..5], 1.0).is_err() && factor.observe(&[2.0; 6], 1.0).is_err());
    assert_eq!(tune(&factor, Variances::Shared), tuned(&rows, Variances::Shared));
}

proptest! {
    #![proptest_config(seeded(60))]

    /// A shared variance is one choice of each feature's own, so it cannot have more evidence.
    #[test]
    fn any_noise_and_any_overlap_of_columns_has_an_optimum(
        seed in 0..1000_u64,
        count in 8..300_usize,
        ln_noise in -30.0..3.0_f64,
        ln_difference in -20.0..0.0_f64,
    ) {
        let mut rng = Pcg32::new(seed, 1);
        let row = |_| {
            let [a, b, c, noise] = [(); 4].map(|()| normal(&mut rng));
            vec![1.0, a, a + ln_difference.exp() * b, c, a + b + ln_noise.exp() * noise]
        };
        let rows: Rows = (0..count).map(row).collect();
        let shared = tuned(&rows, Variances::Shared)?;
        let each = tuned(&rows, Variances::EachFeature)?;
        // The coefficients reach 1 / difference, and their rounding counts against the noise.
        let rounding = 1e-6 + 1e-14 * count as f64 / (ln_noise + ln_difference).exp();
        prop_assert!(each.ln_evidence > shared.ln_evidence - rounding);
        prop_assert!(shared.converged && each.converged);
    }
}
