//! The core's mixture.

use microbayes::mixture::{Component, Mixture};
use microbayes::snapshot::{self, FromSnapshot};
use microbayes::{Error, Real};
use microbayes_em::ColumnFault;
use microbayes_em::mixture::{Covariance, MixtureFit, components_of};
use microbayes_tests::snapshot_suite::{check_owned, refusal, saved, with_field};

use crate::support::{assert_all_close, changed, default_fit, joint_densities, simulated};

fn fitted() -> MixtureFit {
    default_fit(&simulated("overlapping"), 3, Covariance::Full)
}

fn pump<T: Real>() -> Mixture<T, 2, 2> {
    let component = |weight, mean: [f64; 2], covariance: [[f64; 2]; 2]| {
        Component::new(T::of(weight), mean.map(T::of), &covariance.map(|row| row.map(T::of)))
            .unwrap()
    };
    let idle = component(0.7, [0.4, 0.02], [[1e-3, 0.0], [0.0, 1e-5]]);
    let running = component(0.3, [3.1, 0.35], [[4e-2, 6e-3], [6e-3, 2e-3]]);
    Mixture::new([idle, running], T::of(-5.0))
}

#[test]
fn a_threshold_of_nan_is_refused() {
    let view = |threshold| microbayes::mixture::MixtureView::new(1, 1, [0.0, 0.0, 1.0], threshold);
    assert!(view(f32::NAN).is_err() && view(f32::NEG_INFINITY).is_ok());
}

#[test]
fn scores_are_those_of_bayes_rule() {
    let fit = fitted();
    let components = std::array::from_fn(|index| {
        let part = &fit.components[index];
        let covariance = std::array::from_fn(|i| std::array::from_fn(|j| part.covariance[(i, j)]));
        Component::new(part.weight, std::array::from_fn(|i| part.mean[i]), &covariance).unwrap()
    });
    let mixture = Mixture::<f64, 3, 3>::new(components, -9.0);
    for row in simulated("overlapping") {
        let joint = joint_densities(&fit.components, &row);
        let density: f64 = joint.iter().sum();
        let score = mixture.score(&row.try_into().unwrap()).unwrap();
        assert!((score.ln_density - density.ln()).abs() < 1e-12);
        for (share, joint) in score.responsibilities.iter().zip(&joint) {
            assert!((share - joint / density).abs() <= 1e-11 * share + 1e-300);
        }
        assert!(joint.iter().all(|&other| other <= joint[usize::from(score.component)]));
        assert_eq!(score.anomalous, density.ln() < -9.0);
    }
}

#[test]
fn a_fit_reaches_a_fixed_size_with_the_same_bits_and_comes_back() {
    let fit = fitted();
    let view = fit.scorer::<f32>(-9.0).unwrap();
    let fixed = Mixture::<f32, 3, 3>::from_snapshot(&saved(&view)).unwrap();
    assert_eq!(saved(&fixed), saved(&view));
    for row in simulated("overlapping") {
        let reading = [row[0] as f32, row[1] as f32, row[2] as f32];
        let mut workspace = [0.0; 6];
        let (ours, theirs) =
            (fixed.score(&reading).unwrap(), view.score(&reading, &mut workspace).unwrap());
        assert_eq!(
            (ours.ln_density, &ours.responsibilities[..]),
            (theirs.ln_density, &*theirs.responsibilities)
        );
    }
    assert!(
        view.score(&[0.0; 2], &mut [0.0; 6]).is_err()
            && view.score(&[0.0; 3], &mut [0.0; 5]).is_err()
    );

    for (back, original) in components_of(&view).iter().zip(&fit.components) {
        assert_all_close(&[back.weight], &[original.weight], 1e-5);
        assert_all_close(back.covariance.as_slice(), original.covariance.as_slice(), 1e-4);
    }
}

#[test]
fn f32_is_right_at_a_barometers_offset_and_refuses_a_timestamps() {
    let rows = changed(&simulated("rare_state"), 0, |x| f64::from((x + 101_325.0) as f32));
    let fit = default_fit(&rows, 3, Covariance::Full);
    let scorer = fit.scorer::<f32>(0.0).unwrap();
    for row in &rows {
        let score =
            scorer.score(&[row[0] as f32, row[1] as f32], &mut [0.0; 5]).unwrap().ln_density;
        // The mean is rounded by up to 0.004, which is under 0.01 sd, at up to 4 sds.
        let exact = joint_densities(&fit.components, row).iter().sum::<f64>().ln();
        assert!((f64::from(score) - exact).abs() < 0.04);
    }

    let refusal = |change: fn(f64) -> f64| {
        default_fit(&changed(&rows, 1, change), 3, Covariance::Full).scorer::<f32>(0.0).unwrap_err()
    };
    let fault = |fault| microbayes_em::Error::Column { column: 1, fault };
    assert_eq!(refusal(|x| x + 1.7e9), fault(ColumnFault::BelowResolution));
    assert_eq!(refusal(|x| x * 1e-45), fault(ColumnFault::Unrepresentable));
}

#[test]
fn a_far_reading_is_scored_and_an_impossible_one_is_refused() {
    let pump = pump::<f32>();
    let far = pump.score(&[300.0, -50.0]).unwrap();
    assert_eq!((far.responsibilities, far.anomalous), ([0.0, 1.0], true));
    let not_finite = Err(Error::NotFinite { what: "the reading" });
    assert_eq!(pump.score(&[f32::NAN, 0.0]), not_finite);
    assert_eq!(pump.score(&[0.0, f32::NEG_INFINITY]), not_finite);
    assert_eq!(pump.score(&[1e30, 0.0]), Err(Error::Overflow));
}

#[test]
fn a_component_must_be_a_gaussian() {
    let unit = [[1.0, 0.0], [0.0, 1.0]];
    assert!(Component::new(1.0, [0.0, 0.0], &unit).is_ok());
    assert!(Component::new(0.0, [0.0, 0.0], &unit).is_err());
    assert!(Component::new(1.0, [f64::NAN, 0.0], &unit).is_err());
    assert!(Component::new(1.0, [0.0, 0.0], &[[1.0, 2.0], [2.0, 1.0]]).is_err());
}

#[test]
fn snapshots_pass_the_suite() {
    let step = |mixture: &mut Mixture<f32, 2, 2>, index: u32| {
        *mixture = Mixture::new(*mixture.components(), mixture.threshold() - 1.0);
        mixture.score(&[index as f32 * 0.1, 0.1]).map_or(0.0, |score| score.ln_density.into())
    };
    check_owned(pump::<f32>, step, (71, 0xa2f2_58bd));
    // The fields are the threshold, a peak, two means, and then the whitening's first diagonal.
    let flat = with_field(&pump::<f32>(), 4, 0.0);
    let what = "a component's whitening";
    assert_eq!(refusal(&mut pump::<f32>(), &flat), snapshot::Error::Impossible { what });
}
