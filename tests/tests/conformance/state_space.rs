//! The Kalman filter, with every ready-made part.

use microbayes::Real;
use microbayes::robust::Guarded;
use microbayes::state_space::{Coefficient, Correlated, Cycle, Model, Trend};
use microbayes_tests::conformance::Suite;

use crate::level;

fn filter<T: Real>(pinned: (usize, u32)) {
    let (one, slow) = (T::ONE, T::of(0.125));
    let model = |drift| {
        let (trend, cycle) = (Trend::new(drift, slow), Cycle::new(T::of(7.0), slow));
        let parts = (trend, cycle, Correlated::new(one, T::TWO), Coefficient::about(one, slow));
        Model::new(parts, T::HALF).starting_at([T::ZERO; 6], [T::TWO; 6])
    };
    let bad = [T::of(f64::NAN), T::INFINITY, T::MAX];
    let bad = [bad.map(|bad| (vec![one], bad)), bad.map(|bad| (vec![bad], one))].concat();
    Suite { config: model(slow), row: &|row| (vec![level::<T>(row + 5)], level(row)) }
        .counts()
        .refuses(&bad, model(-one))
        .saves(pinned)
        .has_evidence()
        .advances(T::of(1.25), T::of(2.5))
        .takes_precisions();
    Suite {
        config: Guarded::new(model(slow)),
        row: &|row| (vec![level::<T>(row + 5)], level(row)),
    }
    .counts()
    .refuses(&bad, Guarded::new(model(-one)))
    .advances(T::of(1.25), T::of(2.5));
}

#[test]
fn a_filter_conforms() {
    filter::<f32>((251, 0x5955_c420));
    filter::<f64>((475, 0x5470_9529));
}
