//! The samplers, their summaries and MAP, against answers that are known another way.

mod adaptive;
#[allow(dead_code, unreachable_pub, reason = "shared with the benchmarks")]
#[path = "../../../harness/scenarios/src/shared/densities.rs"]
mod densities;
mod doubts;
mod invariance;
mod maximum;
mod posteriordb;
mod snapshots;
mod summaries;
mod trouble;

use microbayes::mcmc::{Chain, Kernel};
use microbayes::{Pcg32, Real};
use microbayes_diagnostics::Chains;

/// Densities are passed behind a pointer, so that the samplers are compiled once for each size.
type Density<'a, T, const D: usize> = &'a dyn Fn(&[T; D]) -> T;

/// Each parameter's next `count` draws after warm-up.
fn sample<T: Real, K: Kernel<T, [T; D], Pcg32>, const D: usize>(
    chain: &mut Chain<T, [T; D], K>,
    ln_density: Density<T, D>,
    count: usize,
    rng: &mut Pcg32,
) -> [Vec<f64>; D] {
    let mut columns = std::array::from_fn(|_| Vec::with_capacity(count));
    while columns[0].len() < count {
        chain.step(ln_density, rng);
        for (column, x) in columns.iter_mut().zip(chain.draw().unwrap().into_iter().flatten()) {
            column.push(x.to_f64());
        }
    }
    columns
}

/// How many Monte Carlo standard errors the mean of `values` is from `expected`: infinitely many
/// if they never move.
fn errors_from(values: impl IntoIterator<Item = f64>, expected: f64) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    let chain = Chains::single(&values).unwrap();
    ((chain.mean() - expected) / chain.mcse_mean().unwrap_or(0.0)).abs()
}

/// Fails unless the mean of `values` is within 4 Monte Carlo standard errors of `expected`.
#[track_caller]
fn assert_mean(values: impl IntoIterator<Item = f64>, expected: f64) {
    let errors = errors_from(values, expected);
    assert!(errors < 4.0, "the mean is {errors:.1} standard errors from {expected}");
}
