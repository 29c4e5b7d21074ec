//! The quick ways to a log density, against the plain ones.

use std::array;

use microbayes::conjugate::{Model, MultivariatePrior};
use microbayes::prelude::*;
use microbayes::{Error, Size, Supported};
use microbayes_math::special::{ln_1p_quotient, quick_ln};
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
