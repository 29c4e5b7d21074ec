//! Models whose length or float a tool chooses at run time, against those fixed at compile time.

use microbayes::conjugate::{
    Cast, Family, Model, MultivariateMeanPrior, MultivariatePrior, NormalPrior, Padded,
    PoissonPrior,
};
use microbayes::prelude::*;
use microbayes_tests::assert_relative;
use microbayes_tests::snapshot_suite::saved;

const COVARIANCE: [[f64; 3]; 3] = [[2.0, 0.5, 0.0], [0.5, 1.0, 0.1], [0.0, 0.1, 3.0]];

fn readings(from: u32) -> Vec<[f64; 3]> {
    (from..from + 9).map(|i| [i * i % 7, i * i % 11, i % 4].map(f64::from)).collect()
}

/// Merges two devices both as they are and padded, and compares all that a tool shows of them.
macro_rules! padding_changes_nothing {
    ($family:ident, $prior:expr) => {{
        let [mut exact, other] = [0, 20].map(|from| {
            let mut model = Model::new($prior).unwrap();
            model.observe_all(&readings(from)).map(|()| model).unwrap()
        });
        let open = |model| Model::<Padded<$family<f64, 8>>>::open(&saved(model)).unwrap();
        let mut padded = open(&exact);
        padded.merge(&open(&other)).unwrap();
        exact.merge(&other).unwrap();
        assert_eq!(saved(&padded), saved(&exact));
        let next = Model::new(padded.next_prior().unwrap()).unwrap();
        assert_eq!(saved(&next), saved(&Model::new(exact.next_prior().unwrap()).unwrap()));
        match (padded.ln_evidence(), exact.ln_evidence()) {
            (Ok(padded), Ok(exact)) => assert_relative(padded, exact, 1e-13),
            (padded, exact) => assert_eq!(padded, exact),
        }
        let [ours, theirs] =
            [padded.predictive().unwrap().marginal(2), exact.predictive().unwrap().marginal(2)];
        assert_relative(ours.unwrap().cdf(0.3), theirs.unwrap().cdf(0.3), 1e-13);
        assert!(Model::<Padded<$family<f64, 2>>>::open(&saved(&exact)).is_err());
    }};
}

#[test]
fn a_padded_vector_is_the_model_of_its_own_length() {
    padding_changes_nothing!(
        MultivariatePrior,
        MultivariatePrior::about([1.0; 3], COVARIANCE, 2.0)
    );
    padding_changes_nothing!(MultivariatePrior, MultivariatePrior::<f64, 3>::reference());
    let known_noise = MultivariateMeanPrior::about([1.0; 3], COVARIANCE, 2.0);
    padding_changes_nothing!(MultivariateMeanPrior, known_noise);
}

#[test]
fn a_cast_keeps_the_digits_that_a_single_f32_would_lose() {
    let mut wide = Model::new(NormalPrior::<f64>::reference()).unwrap();
    wide.observe_all(&[101_325.001, 101_325.002, 101_325.006]).unwrap();
    let prior: NormalPrior<f32> = wide.prior().cast();
    let narrow = <NormalPrior<f64> as Cast<f32>>::cast_state(wide.state());
    let back = <NormalPrior<f32> as Cast<f64>>::cast_state(&narrow);
    assert_relative(Cast::<f64>::cast(&prior).map(&back).unwrap().mean, 101_325.003, 1e-13);
    assert_eq!(
        Cast::<f32>::cast(&PoissonPrior::about(0.1_f64, 2.0)),
        PoissonPrior::about(0.1, 2.0)
    );
}
