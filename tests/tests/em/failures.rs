//! Logs on which mixtures are known to go wrong.

use microbayes_em::mixture::{Covariance, Data, GaussianMixture, MixtureFit, VariationalMixture};
use microbayes_em::{ColumnFault, Em, Error, Objective};
use microbayes_tests::{assert_relative, seeded};
use proptest::prelude::*;

use crate::support::{
    Rows, SHAPES, changed, clusters, data, default_fit, labels, ln_likelihood, simulated,
};

fn chosen(rows: &Rows) -> MixtureFit {
    VariationalMixture::new(&data(rows), 10).unwrap().choose(&Em::default()).unwrap()
}

#[test]
fn a_columns_unit_and_offset_change_nothing() {
    let rows = simulated("overlapping");
    let fitters: [fn(&Rows) -> MixtureFit; 4] = [
        |rows| default_fit(rows, 3, Covariance::Full),
        |rows| default_fit(rows, 3, Covariance::Diagonal),
        |rows| default_fit(rows, 3, Covariance::Tied),
        chosen,
    ];
    for fit in fitters {
        let plain = fit(&rows);
        let threshold = plain.threshold(&data(&rows), 0.01).unwrap().ln_density;
        for (column, scale, shift) in
            [(0, 1e-12, 0.0), (1, 1e12, 0.0), (2, 1.0, 1e7), (0, 1e12, -3e6)]
        {
            let moved = changed(&rows, column, |x| scale * (x + shift));
            let other = fit(&moved);
            assert_eq!(labels(&other, &moved), labels(&plain, &rows));
            let jacobian = rows.len() as f64 * scale.ln();
            assert_relative(other.bound + jacobian, plain.bound, 1e-8);
            let moved_threshold = other.threshold(&data(&moved), 0.01).unwrap().ln_density;
            assert_relative(moved_threshold + scale.ln(), threshold, 1e-4);
        }
    }
}

#[test]
fn a_shared_unit_and_any_offset_change_no_spherical_fit() {
    let rows = simulated("rare_state");
    let moved = changed(&changed(&rows, 0, |x| 1e-12 * (x + 1e7)), 1, |x| 1e-12 * x);
    let [plain, other] =
        [&rows, &moved].map(|rows| labels(&default_fit(rows, 3, Covariance::Spherical), rows));
    assert_eq!(plain, other);
}

#[test]
fn a_narrow_state_far_from_another_keeps_its_width() {
    let rows = clusters(1, &[&[0.0], &[1e6]], 200);
    let far = || rows.iter().skip(1).step_by(2).map(|row| row[0] - 1e6);
    let mean = far().sum::<f64>() / 200.0;
    let variance = far().map(|x| (x - mean).powi(2)).sum::<f64>() / 200.0;
    assert_relative(
        default_fit(&rows, 2, Covariance::Full).components[1].covariance[0],
        variance,
        1e-9,
    );
}

#[test]
fn repeated_points_become_a_flagged_state_on_the_floor() {
    let mut rows = clusters(2, &[&[0.0, 0.0]], 200);
    rows.extend(vec![vec![6.0, 6.0]; 50]);
    let data = data(&rows);
    for shape in [Covariance::Full, Covariance::Diagonal, Covariance::Spherical] {
        let model = GaussianMixture::new(&data, 2, shape).unwrap();
        let fit = model.fit(&Em::default()).unwrap();
        assert_eq!([fit.support[0].on_floor, fit.support[1].on_floor], [false, true]);
        assert_relative(fit.components[1].weight, 0.2, 1e-9);
        assert_relative(fit.ln_likelihood, ln_likelihood(&fit.components, &rows), 1e-9);
        assert_eq!(model.without_floor().fit(&Em::default()), Err(Error::Collapsed));
    }
}

#[test]
fn a_component_that_starts_on_one_row_is_reseeded_and_finds_a_state() {
    let rows = clusters(3, &[&[0.0, 0.0], &[8.0, 0.0]], 100);
    let good = default_fit(&rows, 2, Covariance::Full);
    let mut start = vec![default_fit(&rows, 1, Covariance::Full).components.remove(0); 2];
    start[1].mean.copy_from_slice(&rows[0]);
    start[1].covariance *= 1e-9;
    let data = data(&rows);
    let model = GaussianMixture::new(&data, 2, Covariance::Full).unwrap();
    let fit = model.fit_from(&Em::default(), &start).unwrap();
    assert!(fit.trace[1].reseeded);
    assert_relative(fit.ln_likelihood, good.ln_likelihood, 1e-8);
}

#[test]
fn a_glitch_keeps_a_spare_component_and_is_otherwise_reported() {
    let mut rows = clusters(6, &[&[0.0, 0.0], &[8.0, 8.0]], 400);
    let clean = default_fit(&rows, 2, Covariance::Full);
    assert_eq!(clean.threshold(&data(&rows), 1e-3).unwrap().strays, 0);
    rows.push(vec![100.0, 8.0]);
    let spare = default_fit(&rows, 3, Covariance::Full);
    assert!(spare.support[2].degenerate);
    assert_relative(spare.components[1].covariance[0], clean.components[1].covariance[0], 1e-9);
    let stretched = default_fit(&rows, 2, Covariance::Full);
    assert_eq!(stretched.threshold(&data(&rows), 1e-3).unwrap().strays, 1);
}

#[test]
fn what_cannot_be_fitted_is_named() {
    let rows = simulated("overlapping");
    let refusal = |rows: &Rows, components| {
        let data = Data::new(&rows.concat(), rows[0].len())?;
        GaussianMixture::new(&data, components, Covariance::Full)?.fit(&Em::default())
    };
    let fault = |column, fault| Err(Error::Column { column, fault });
    assert_eq!(refusal(&changed(&rows, 1, |_| 0.1), 2), fault(1, ColumnFault::Constant));
    assert_eq!(
        refusal(&changed(&rows, 2, |_| f64::NAN), 2),
        fault(2, ColumnFault::NotFinite { row: 0 })
    );
    assert_eq!(
        refusal(&changed(&rows, 0, |x| x * 1e200), 2),
        fault(0, ColumnFault::Unrepresentable)
    );
    let mixed = rows.iter().map(|row| vec![row[0], row[1], 0.3 * row[0] - row[1]]).collect();
    assert_eq!(refusal(&mixed, 2), fault(2, ColumnFault::Dependent));
    assert_eq!(refusal(&rows[..3].to_vec(), 5), Err(Error::TooFewRows { found: 3, needed: 20 }));
    let two_levels = (0..50).map(|index| vec![f64::from(index % 2)]).collect();
    assert_eq!(refusal(&two_levels, 3), Err(Error::TooFewRows { found: 2, needed: 3 }));
    assert!(matches!(refusal(&rows, 0), Err(Error::OutOfRange { .. })));
    assert!(Data::weighted(&[1.0, 2.0, 3.0], 1, &[1.0, -1.0, 1.0]).is_err());
}

#[test]
fn the_reported_bound_is_that_of_the_returned_fit() {
    let rows = simulated("grid");
    let data = data(&rows);
    let model = GaussianMixture::new(&data, 5, Covariance::Full).unwrap();
    for max_iterations in [0, 3, 2000] {
        let fit = model.fit(&Em { max_iterations, ..Em::default() }).unwrap();
        assert_relative(fit.bound, ln_likelihood(&fit.components, &rows), 1e-12);
        assert_eq!(fit.trace.last().unwrap().bound, fit.bound);
    }
}

#[test]
fn seventy_tiny_columns_and_a_far_point_have_finite_responsibilities() {
    let rows = clusters(4, &[&[0.0; 70], &[3.0; 70]], 150);
    let tiny: Rows = rows.iter().map(|row| row.iter().map(|x| 1e-12 * x).collect()).collect();
    for (shape, _) in SHAPES {
        let fit = default_fit(&tiny, 2, shape);
        assert!(
            labels(&fit, &tiny).iter().zip([0, 1].iter().cycle()).all(|(a, b)| a == b),
            "{shape:?}"
        );
        let mut workspace = [0.0; 72];
        let score = fit.scorer::<f64>(0.0).unwrap().score(&[1e-9; 70], &mut workspace).unwrap();
        assert!(score.ln_density.is_finite() && score.anomalous);
        assert_eq!(score.responsibilities.iter().sum::<f64>(), 1.0);
    }
}

#[test]
fn whole_numbers_fit_as_the_same_values_off_the_integers_do() {
    let counts = changed(&clusters(5, &[&[100.0], &[106.0]], 300), 0, f64::round);
    let volts = changed(&counts, 0, |count| count * 0.001_3);
    let [whole, scaled] = [&counts, &volts].map(|rows| default_fit(rows, 2, Covariance::Full));
    assert_relative(
        whole.components[0].covariance[0] * 0.001_3_f64.powi(2),
        scaled.components[0].covariance[0],
        1e-9,
    );
    // Rounding adds 1/12 to the variance, and 300 rows estimate it to 0.09.
    assert!((whole.components[0].covariance[0] - 13.0 / 12.0).abs() < 4.0 * 0.09);
}

proptest! {
    #![proptest_config(seeded(60))]

    /// The driver refuses a fall beyond what the model calls rounding. On coarse values, which
    /// keep the floor at work, that must be next to nothing.
    #[test]
    fn the_objective_never_falls_on_the_floor(
        levels in prop::collection::vec([0..4_u8, 0..3, 0..12], 25..80),
        components in 2..6_usize,
    ) {
        let data = data(&levels.iter().map(|row| row.map(f64::from).to_vec()).collect());
        let em = Em { restarts: 2, max_iterations: 60, ..Em::default() };
        let mut fits = vec![VariationalMixture::new(&data, components)?.fit(&em)?];
        for (shape, _) in SHAPES {
            let model = GaussianMixture::new(&data, components, shape)?;
            fits.extend([model.fit(&em)?, model.fit(&Em { objective: Objective::Map, ..em })?]);
        }
        for pair in fits.iter().flat_map(|fit| fit.trace.windows(2)) {
            prop_assert!(pair[1].reseeded || pair[1].bound > pair[0].bound - 1e-9);
        }
    }

    #[test]
    fn glitches_and_stuck_columns_end_in_a_finite_fit(
        seed in 0..1000_u64,
        glitch in 0.0..7.0_f64,
        stuck in 0..40_usize,
        components in 1..5_usize,
    ) {
        let mut rows = clusters(seed, &[&[0.0, 0.0, 0.0], &[5.0, 0.0, 3.0]], 40);
        rows[..stuck].iter_mut().for_each(|row| (row[0], row[2]) = (1.0, 2.0 * row[1]));
        rows.push(vec![10_f64.powf(glitch); 3]);
        let data = data(&rows);
        let em = Em { restarts: 2, max_iterations: 100, ..Em::default() };
        let gaussian = GaussianMixture::new(&data, components, Covariance::Full)?.fit(&em)?;
        for fit in [gaussian, VariationalMixture::new(&data, components)?.fit(&em)?] {
            prop_assert!(fit.ln_likelihood.is_finite() && fit.scorer::<f64>(0.0).is_ok());
        }
    }
}
