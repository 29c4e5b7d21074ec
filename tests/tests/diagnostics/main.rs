//! Chain diagnostics, draws files and `microbayes diagnose`.

mod calibration;
#[cfg(feature = "command")]
mod command;
mod failures;
mod files;
mod posterior;
mod stan;
mod statistics;

use microbayes::Pcg32;
use microbayes_diagnostics::{ParameterSummary, Summary};
use microbayes_math::variate::normal;

/// Stationary AR(1) chains with mean 0 and sd 1.
fn autoregressive(seed: u64, chains: usize, draws: usize, coefficient: f64) -> Vec<Vec<f64>> {
    let mut rng = Pcg32::new(seed, 1);
    let noise_sd = (1.0 - coefficient * coefficient).sqrt();
    let chain = |_| {
        let mut x: f64 = normal(&mut rng);
        let step = |_| {
            x = coefficient * x + noise_sd * normal::<f64, _>(&mut rng);
            x
        };
        (0..draws).map(step).collect()
    };
    (0..chains).map(chain).collect()
}

fn mapped(chains: &[Vec<f64>], change: impl Fn(f64) -> f64) -> Vec<Vec<f64>> {
    chains.iter().map(|chain| chain.iter().map(|&draw| change(draw)).collect()).collect()
}

fn summarise(chains: &[Vec<f64>]) -> ParameterSummary {
    Summary::new([("x", chains)]).parameters.remove(0)
}

/// The fields of a summary that R's posterior has too, under its names.
fn fields(summary: &ParameterSummary) -> [(&'static str, Option<f64>); 10] {
    [
        ("mean", summary.mean),
        ("sd", summary.sd),
        ("q5", summary.q5),
        ("q50", summary.q50),
        ("q95", summary.q95),
        ("mcse_mean", summary.mcse_mean),
        ("mcse_sd", summary.mcse_sd),
        ("ess_bulk", summary.ess_bulk),
        ("ess_tail", summary.ess_tail),
        ("rhat", summary.rhat),
    ]
}
