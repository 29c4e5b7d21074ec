//! The quick ways to a log density, against the plain ones.

use std::array;
use std::f64::consts::PI;

use microbayes::conjugate::{Model, MultivariatePrior};
use microbayes::prelude::*;
use microbayes::{Error, Size, Supported};
use microbayes_math::special::{
    LN_SQRT_TAU, ln_1p_quotient, ln_gamma_half_step, quick_ln, share_from_ln, stirling_error,
    student_cdf, student_ln_density, student_quantile,
};
use microbayes_math::variate;
use microbayes_tests::assert_relative;

use crate::support::{assert_near, rng};

#[test]
fn logarithms_are_within_a_few_epsilon_of_the_platform() {
    let mut rng = rng(1);
    for width in [1e-6, 0.01, 0.3, 3.0, 100.0] {
        for _ in 0..20_000 {
            let x = (width * variate::normal::<f64, _>(&mut rng)).exp();
            assert_relative(quick_ln(x), x.ln(), 3.0 * f64::EPSILON);
            assert_relative(ln_1p_quotient(x, 32.0), (x / 32.0).ln_1p(), 3.0 * f64::EPSILON);
        }
    }
}

#[test]
fn shares_are_within_two_epsilon_of_the_platform() {
    let mut rng = rng(3);
    for reach in [1e-6, 0.02, 3.0, 79.0, 699.0] {
        for _ in 0..20_000 {
            let x = -reach * variate::uniform::<f64, _>(&mut rng);
            assert_relative(share_from_ln(x), x.exp(), 2.0 * f64::EPSILON);
            let x = (x % 79.0) as f32;
            let exact = f64::from(x).exp();
            assert_relative(share_from_ln(x).into(), exact, 2.0 * f64::from(f32::EPSILON));
        }
    }
    let ends = [0.0, -81.0, f32::NEG_INFINITY, f32::NAN];
    assert_eq!(ends.map(share_from_ln), [1.0, 0.0, 0.0, 0.0]);
}

/// Γ(a + 1) = aΓ(a) ties each fitted function to itself, and Γ(1) and Γ(½) tie it to the truth.
#[test]
fn the_fitted_gamma_functions_obey_the_recurrence() {
    let tolerance = 2.0 * f64::EPSILON;
    assert_near(stirling_error(1.0), 1.0 - LN_SQRT_TAU, tolerance);
    assert_near(ln_gamma_half_step(1.0), (0.5 * PI.sqrt()).ln(), tolerance);
    for a in (0..1000).map(|step| 0.3 * 1.01_f64.powi(step)) {
        let stirling_step = (a + 0.5) * (1.0 / a).ln_1p() - 1.0;
        assert_near(stirling_error(a) - stirling_error(a + 1.0), stirling_step, tolerance);
        let two_halves = ln_gamma_half_step(a) + ln_gamma_half_step(a + 0.5);
        assert_near(two_halves, -0.5 * (0.5 / a).ln_1p(), tolerance);

        let (single, tolerance) = (a as f32, 2.0 * f64::from(f32::EPSILON));
        assert_near(stirling_error(single).into(), stirling_error(single.into()), tolerance);
        assert_near(
            ln_gamma_half_step(single).into(),
            ln_gamma_half_step(single.into()),
            tolerance,
        );
    }
}

/// Each series for the t quantile, up to where it hands over, against the tail itself.
#[test]
fn the_series_for_t_quantiles_give_back_their_tails() {
    for dof in (0..400).map(|step| 1.02_f32.powi(step)) {
        for tail in [0.45_f32, 0.3, 0.1, 0.025, 1e-3, 1e-6, 1e-15, 1e-30] {
            let (wide_tail, wide_dof) = (f64::from(tail), f64::from(dof));
            let t = student_quantile(wide_tail, wide_dof);
            // The budget of the table of errors, in a tail that magnifies t's error by this much.
            let sensitivity =
                (-t * student_ln_density(t, 1.0, wide_dof).exp() / wide_tail).max(1.0);
            let budget = 32.0 - 2.0 * wide_tail.ln();
            assert_relative(
                student_cdf(t, wide_dof),
                wide_tail,
                budget * sensitivity * f64::EPSILON,
            );
            let single = f64::from(student_quantile(tail, dof));
            assert_near(single, t, budget * t.abs().max(1.0) * f64::from(f32::EPSILON));
        }
    }
}

/// The quantile's own iteration against the tail, which goes through the general beta integral.
#[test]
fn t_quantiles_hold_near_the_centre_and_far_below_one_degree_of_freedom() {
    for dof in (-80..20).map(|step| 1.1_f32.powi(step)) {
        for tail in [0.499_999_9_f32, 0.4999, 0.499, 0.49, 0.47, 0.4, 0.33, 0.25, 0.15, 0.05] {
            let (wide_tail, wide_dof) = (f64::from(tail), f64::from(dof));
            let double = student_quantile(wide_tail, wide_dof);
            let single = student_quantile(tail, dof).into();
            let floats =
                [(double, f64::EPSILON, f64::MAX), (single, f32::EPSILON.into(), f32::MAX.into())];
            for (t, epsilon, largest) in floats {
                if t.is_finite() {
                    assert_relative(student_cdf(t, wide_dof), wide_tail, 32.0 * epsilon);
                } else {
                    assert!(t < 0.0 && student_cdf(-1e-3 * largest, wide_dof) > wide_tail);
                }
            }
        }
    }
    for dof in [f32::MIN_POSITIVE, 1e-30, 1e-10] {
        assert!([0.499_999_97, 0.3].iter().all(|&tail| student_quantile(tail, dof) < 0.0));
    }
}

fn diagonal<const D: usize>(sds: [f64; D]) -> [[f64; D]; D] {
    array::from_fn(|i| array::from_fn(|j| if i == j { sds[i] * sds[i] } else { 0.0 }))
}

fn agrees_with_the_factor<const D: usize>(units: [f64; D]) -> Result<(), Error>
where
    Size<D>: Supported,
{
    let mut rng = rng(2);
    let mut model = Model::new(MultivariatePrior::about(units, diagonal(units), 0.5))?;
    for step in 0..40 {
        let shared: f64 = variate::normal(&mut rng);
        let reading = units.map(|unit| unit * (shared + variate::normal::<f64, _>(&mut rng)));
        for value in [reading, reading.map(|entry| entry * 10_f64.powi(step))] {
            let expected = model.predictive()?.ln_density(value);
            assert_near(model.ln_predictive(value)?, expected, 1e-12 * (1.0 + expected.abs()));
        }
        model.observe(reading)?;
    }
    for bad in [f64::NAN, f64::INFINITY, 1e200] {
        assert!(model.ln_predictive([bad; D]).is_err());
    }
    Ok(())
}

#[test]
fn elimination_without_division_holds_in_any_units() -> Result<(), Error> {
    let units = [1e-60, 1e-12, 2e-8, 1.0, 5e6, 1e12, 1e60];
    for (a, b) in units.into_iter().flat_map(|a| units.map(|b| (a, b))) {
        agrees_with_the_factor([a, b, b])?;
        agrees_with_the_factor([a, a, b, b])?;
    }
    Ok(())
}

#[test]
fn elimination_refuses_what_the_factor_refuses() -> Result<(), Error> {
    let mut model = Model::new(MultivariatePrior::about([0.0; 3], diagonal([1e-9; 3]), 1.0))?;
    model.observe_all(&[[1.0, 2.0, 2.0], [4.0, -1.0, -1.0], [0.0, 5.0, 5.0]])?;
    assert_eq!(model.ln_predictive([1.0; 3]), Err(Error::NotIdentified { column: 2 }));
    Ok(())
}
