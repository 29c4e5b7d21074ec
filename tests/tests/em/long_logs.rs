//! Logs so long that restarts begin on a coreset of their rows.

use microbayes_em::Em;
use microbayes_em::mixture::{Component, Covariance, GaussianMixture, VariationalMixture};
use nalgebra::{DMatrix, DVector};

use crate::support::{Rows, clusters, data};

const MEANS: [&[f64]; 4] = [&[0.0, 0.0], &[3.0, 1.0], &[5.0, -3.0], &[40.0, 30.0]];

/// Three states that overlap, and one that has a row in 5,000.
fn rows() -> Rows {
    [clusters(1, &MEANS[..3], 20_000), clusters(2, &MEANS[3..], 12)].concat()
}

#[test]
fn the_fit_is_the_one_that_starts_from_the_truth_on_any_number_of_threads() {
    let data = data(&rows());
    let model = GaussianMixture::new(&data, 4, Covariance::Full).unwrap();
    let truth = MEANS.map(|mean| Component {
        weight: 0.25,
        mean: DVector::from_column_slice(mean),
        covariance: DMatrix::identity(2, 2),
    });
    let best = model.fit_from(&Em::default(), &truth).unwrap().ln_likelihood;
    let [alone, together] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| model.fit(&Em::default()).unwrap())
    });
    assert_eq!(alone, together);
    // Both stop once an iteration gains under 6e-5 nats; the rare state is worth thousands.
    assert!((alone.ln_likelihood - best).abs() < 0.01, "{} for {best}", alone.ln_likelihood);
}

#[test]
fn a_rare_state_is_counted() {
    let data = data(&rows());
    let fit = VariationalMixture::new(&data, 8).unwrap().choose(&Em::default()).unwrap();
    assert_eq!(fit.components.len(), 4);
    assert!((fit.support[3].rows - 12.0).abs() < 1e-6);
}
