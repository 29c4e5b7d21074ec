//! The fit of `regress`, against batch algebra and published values.

use std::f64::consts::TAU;

use microbayes::Forgetting;
use microbayes::basis::{self, Phase};
use microbayes::regression::{Noise, Prior, Regression};
use microbayes_tests::{assert_relative, reference_text};
use nalgebra::{DMatrix, DVector};

use crate::support::{Desk, assert_all_close, each, number, plane, texts};

const FIT: &str = "regress log.csv --y y --x a,b";

fn design(
    rows: &[[f64; 3]],
    features: impl Fn(f64, f64) -> Vec<f64>,
) -> (DMatrix<f64>, DVector<f64>) {
    let entries: Vec<f64> = rows.iter().flat_map(|&[a, b, _]| features(a, b)).collect();
    let x = DMatrix::from_row_slice(rows.len(), entries.len() / rows.len(), &entries);
    (x, DVector::from_iterator(rows.len(), rows.iter().map(|row| row[2])))
}

fn least_squares(x: &DMatrix<f64>, y: &DVector<f64>) -> DVector<f64> {
    x.clone().svd(true, true).solve(y, 0.0).unwrap()
}

#[test]
fn with_no_prior_the_answer_is_least_squares() {
    let rows = plane(23);
    let report = Desk::with(&rows).json(FIT);
    let (x, y) = design(&rows, |a, b| vec![1.0, a, b]);
    let mean = least_squares(&x, &y);
    let noise = ((&y - &x * &mean).norm_squared() / 20.0).sqrt();
    let errors = (x.transpose() * &x).try_inverse().unwrap().diagonal().map(f64::sqrt) * noise;
    assert_all_close(&each(&report, "mean"), mean.as_slice(), 1e-11);
    assert_all_close(&each(&report, "sd"), (&errors * (20.0_f64 / 18.0).sqrt()).as_slice(), 1e-11);
    // The 97.5% point of Student's t with 20 degrees of freedom.
    assert_all_close(&each(&report, "upper95"), (mean + errors * 2.085_963_447).as_slice(), 1e-9);
    assert_relative(number(&report["noise_sd"]), noise, 1e-11);
    assert!(report["ln_evidence"].is_null() && report["prior_rust"].is_null());
    assert_eq!(
        (&report["rows"], &report["coefficients"][0]["name"]),
        (&23.into(), &"intercept".into())
    );
}

#[test]
fn a_given_prior_and_noise_give_ridge_and_its_evidence() {
    let rows = plane(30);
    let report = Desk::with(&rows).json(&format!("{FIT} --prior-sd 2 --noise-sd 0.5"));
    let (x, y) = design(&rows, |a, b| vec![1.0, a, b]);
    let marginal =
        (&x * x.transpose() * 4.0 + DMatrix::identity(30, 30) * 0.25).cholesky().unwrap();
    let mean = x.transpose() * marginal.solve(&y) * 4.0;
    let ln_evidence =
        -0.5 * (30.0 * TAU.ln() + marginal.ln_determinant() + y.dot(&marginal.solve(&y)));
    assert_all_close(&each(&report, "mean"), mean.as_slice(), 1e-10);
    assert_relative(number(&report["ln_evidence"]), ln_evidence, 1e-10);
}

#[test]
fn the_features_are_powers_and_then_harmonics() {
    let rows = plane(80);
    let flags = "--degree 2 --period 0.3 --harmonics 2 --no-intercept";
    let report = Desk::with(&rows).json(&format!("{FIT} {flags}"));
    let (x, y) = design(&rows, |a, b| {
        let angle = TAU * a / 0.3;
        vec![a, a * a, b, b * b, angle.sin(), angle.cos(), (2.0 * angle).sin(), (2.0 * angle).cos()]
    });
    assert_all_close(&each(&report, "mean"), least_squares(&x, &y).as_slice(), 1e-9);
    assert_eq!(report["coefficients"][3]["name"], "b^2");
    assert_eq!(report["coefficients"][7]["name"], "cos2(a)");
}

#[test]
fn f32_gives_the_bits_of_firmware() {
    let rows = plane(300);
    let flags = "--x a --degree 2 --period 0.7 --prior-sd 10.1 --noise-sd 3.3 --forget 0.97";
    let report = Desk::with(&rows).json(&format!("regress log.csv --y y {flags} --precision f32"));
    let prior = Prior::isotropic(10.1, Noise::known(3.3));
    let mut model = Regression::<f32, 5>::with_forgetting(prior, Forgetting::factor(0.97)).unwrap();
    for [a, _, y] in rows {
        let [a, y] = [a, y].map(|value| value.to_string().parse::<f32>().unwrap());
        let features = basis::polynomial(a).take(3).chain(Phase::at(a, 0.7).unwrap().harmonics());
        model.observe(&basis::features(features).unwrap(), y).unwrap();
    }
    assert_eq!(each(&report, "mean"), model.map().unwrap().map(f64::from).as_slice());
    assert!((1e-9..1e-3).contains(&number(&report["from_f64"]["coefficient_sds"])));
}

#[test]
fn f32_says_when_it_cannot_hold_a_timestamp() {
    let stamped = |step: f64| -> Vec<[f64; 3]> {
        let stamp = |([_, b, _], i): ([f64; 3], u32)| {
            [1.7e9 + step * f64::from(i), 0.0, f64::from(i) + 0.001 * b]
        };
        plane(500).into_iter().zip(0..).map(stamp).collect()
    };
    let fit = "regress log.csv --y y --x a --precision f32";
    Desk::with(&stamped(1.0)).refuses(fit, "f32 cannot hold");
    assert!(Desk::with(&stamped(1000.0)).texts(fit).1.contains("f32 cannot hold"));
}

#[test]
fn what_cannot_be_fitted_is_refused_by_name() {
    let twins: Vec<_> = plane(30).iter().map(|&[a, _, y]| [a, 2.0 * a, y]).collect();
    Desk::with(&twins).refuses(FIT, "\"b\" is not identified");
    Desk::with(&plane(2)).refuses(FIT, "3 coefficients are not identified by 2 rows");
    Desk::with(&[]).refuses(&format!("{FIT} --forget 0.9"), "no rows of data");
    let desk = Desk::with(&plane(50));
    desk.refuses(&format!("{FIT} --degree 16"), "33 features, and the limit is 32");
    desk.refuses(&format!("{FIT},y"), "y is in both --y and --x");
    desk.refuses(&format!("{FIT} --forget 1.5"), "at most 1");
    desk.refuses(&format!("{FIT} --noise-sd nan"), "above zero");
}

#[test]
fn a_value_too_large_for_the_float_stops_the_fit_or_is_counted() {
    let mut rows = plane(40);
    let clean = Desk::with(&rows).json(&format!("{FIT} --precision f32"));
    rows.insert(20, [0.5, 1e30, 1.0]);
    let desk = Desk::with(&rows);
    desk.refuses(&format!("{FIT} --precision f32"), "line 22: a value is too large");
    let report = desk.json(&format!("{FIT} --precision f32 --skip-broken"));
    assert_eq!((&report["coefficients"], &report["skipped"]), (&clean["coefficients"], &1.into()));
}

#[test]
fn tuning_finds_the_degree_from_a_file_or_a_pipe() {
    let cubic: Vec<_> =
        plane(300).iter().map(|&[a, b, _]| [a, 0.0, a - 4.0 * a.powi(3) + 0.01 * b]).collect();
    let desk = Desk::with(&cubic);
    let flags = "--y y --x a --degree 7 --tune --json";
    let report = desk.json("regress log.csv --y y --x a --degree 7 --tune --save tuned.snap");
    assert_eq!(report["degree"], 3);
    // The noise's estimate has a relative error of 1/√600, and the cubic's is its posterior sd.
    assert_relative(number(&report["noise_sd"]), 0.01, 4.0 / 600.0_f64.sqrt());
    assert!((each(&report, "mean")[3] + 4.0).abs() < 4.0 * each(&report, "sd")[3]);
    assert_eq!(desk.json("inspect tuned.snap"), report);

    let log = std::fs::File::open(desk.path("log.csv")).unwrap();
    let piped = desk.command(&format!("regress - {flags}")).stdin(log).output().unwrap();
    assert_eq!(texts(piped, 0).0, desk.texts(&format!("regress log.csv {flags}")).0);
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn published_files_are_read_as_they_are() {
    let desk = Desk::with(&[]);
    desk.write("norris.dat", reference_text("nist/linear/Norris.dat"));
    let certified = [-0.262_323_073_774_029, 1.002_116_818_020_45];
    assert_all_close(
        &each(&desk.json("regress norris.dat --y 1 --x 2"), "mean"),
        &certified,
        1e-10,
    );

    let table = "sensors/thermistor/Murata_NCP18XH103F03RB_10k_3380k_0603.csv";
    desk.write("murata.csv", reference_text(table));
    assert_eq!(desk.json("regress murata.csv --y temperature --x resistance")["rows"], 34);
}
