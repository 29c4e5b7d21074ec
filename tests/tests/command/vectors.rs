//! Snapshots of models of vectors, at sizes that the command has no type for.

use std::array::from_fn;

use microbayes::conjugate::{Likelihood, Model, MultivariateMeanPrior, MultivariatePrior, Saved};
use microbayes::distribution::{Moments, Quantiles};
use microbayes::robust::Robust;
use microbayes::snapshot::Snapshot;
use microbayes::{Pcg32, Real};
use microbayes_math::variate::normal;
use serde_json::Value;

use crate::support::{Desk, assert_all_close, number};

fn bytes<S: Snapshot>(model: &S) -> Vec<u8> {
    model.save(&mut vec![0; S::MAX_BYTES]).unwrap().to_vec()
}

fn covariance<T: Real, const D: usize>(scale: f64) -> [[T; D]; D] {
    from_fn(|i| from_fn(|j| T::of(scale * 0.5_f64.powf(i.abs_diff(j) as f64))))
}

/// Has the command merge two devices, and gives its report beside the library's own merge.
fn merged<T: Real, const D: usize, F>(prior: F, tolerance: f64) -> (Value, Model<F>)
where
    F: Saved<Real = T> + Likelihood<[T; D]>,
{
    let mut rng = Pcg32::new(1, 1);
    let [mut first, second] = [25, 40].map(|readings| {
        let mut model = Model::new(prior).unwrap();
        for _ in 0..readings {
            model.observe(from_fn(|i| T::of(i as f64) + normal::<T, _>(&mut rng))).unwrap();
        }
        model
    });
    let desk = Desk::with(&[]);
    desk.write("a.snap", bytes(&first));
    desk.write("b.snap", bytes(&second));
    let report = desk.json("merge a.snap b.snap --save both.snap");
    first.merge(&second).unwrap();
    assert!(desk.read("both.snap").starts_with(&bytes(&first)));
    assert_eq!(desk.json("inspect both.snap"), report);
    match first.ln_evidence() {
        Ok(own) => assert_all_close(&[number(&report["ln_evidence"])], &[own.to_f64()], tolerance),
        Err(_) => assert!(report["ln_evidence"].is_null()),
    }
    let (rust, _) = desk.texts("export both.snap --to rust");
    assert!(rust.contains(&format!("Prior<f{}, {D}> = Multivariate", T::BITS)), "{rust}");
    (report, first)
}

fn summary(report: &Value, name: &str) -> [f64; 3] {
    let all = report["parameters"].as_array().unwrap();
    let found = all.iter().find(|parameter| parameter["name"] == name).unwrap();
    ["mean", "sd", "upper95"].map(|field| number(&found[field]))
}

fn summary_of<T: Real>(marginal: &(impl Quantiles<T, Value = T> + Moments<T>)) -> [f64; 3] {
    let upper = marginal.interval(T::of(0.95)).unwrap().upper;
    [marginal.mean().into().unwrap(), marginal.sd().into().unwrap(), upper].map(T::to_f64)
}

macro_rules! check {
    ($float:ty, $size:literal, $tolerance:expr) => {
        let (mean, last) = ([1.0; $size], $size - 1);
        let proper = MultivariatePrior::new(mean, 0.5, covariance::<$float, $size>(2.0), 3.0);
        let flat_covariance = MultivariatePrior { covariance_readings: 0.0, ..proper };
        for prior in [proper, flat_covariance, MultivariatePrior::reference()] {
            let (report, model) = merged(prior, $tolerance);
            let posterior = model.posterior().unwrap();
            assert_eq!(report["parameters"].as_array().unwrap().len(), $size * ($size + 3) / 2);
            for (name, expected) in [
                ("mean", summary_of(&posterior.mean().marginal(last).unwrap())),
                ("variance", summary_of(&posterior.covariance().marginal(last).unwrap())),
            ] {
                assert_all_close(
                    &summary(&report, &format!("{name}[{last}]")),
                    &expected,
                    $tolerance,
                );
            }
        }
        let noise = covariance::<$float, $size>(1.5);
        let proper = MultivariateMeanPrior::new(mean, covariance(9.0), noise);
        for prior in [&proper, &MultivariateMeanPrior::reference(noise)].into_iter().copied() {
            let (report, model) = merged(prior, $tolerance);
            let expected = summary_of(&model.posterior().unwrap().marginal(last).unwrap());
            assert_all_close(&summary(&report, &format!("mean[{last}]")), &expected, $tolerance);
        }
    };
}

#[test]
fn long_vectors_are_shown_and_merged_as_the_library_does() {
    // Some hundreds of roundings, in either float.
    check!(f64, 7, 1e-12);
    check!(f32, 32, 1e-4);
}

#[test]
fn a_robust_vector_is_shown_as_the_library_does() {
    let mut rng = Pcg32::new(2, 2);
    let mut model = Robust::new(Model::new(MultivariatePrior::<f64, 3>::reference()).unwrap());
    let (desk, mut held) = (Desk::with(&[]), [0.0; 3]);
    for row in 0..500 {
        held = if row % 5 == 0 || row < 30 { from_fn(|_| normal(&mut rng)) } else { held };
        _ = model.observe(if row == 3 { [65_535.0; 3] } else { held });
        // The first is saved before the glitch is taken back.
        if row == 13 || row == 499 {
            desk.write("a.snap", bytes(&model));
            let (report, mut settled) = (desk.json("inspect a.snap"), model);
            settled.settle().unwrap();
            let expected = summary_of(&settled.posterior().unwrap().mean().marginal(2).unwrap());
            assert_all_close(&summary(&report, "mean[2]"), &expected, 1e-12);
            assert_eq!(report["refused"], 1);
        }
    }
}
