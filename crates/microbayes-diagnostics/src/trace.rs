//! Statistics of a single chain, taken in the order in which it was drawn.

use crate::memory_budget::MemoryBudget;
use crate::moments::Moments;
use crate::series::{SHORTEST_PIECE, Series};
use crate::undefined::{Undefined, require_draws};

/// The moments of a chain that has `needed` draws, all finite and not all equal.
fn varying(chain: &[f64], needed: usize) -> Result<Moments, Undefined> {
    require_draws(chain.len(), needed)?;
    let moments = Moments::of(&[chain])?;
    if moments.mean_square > 0.0 { Ok(moments) } else { Err(Undefined::Constant) }
}

/// The autocorrelation at lags 0 to `max_lag`, or as far as the chain is long.
///
/// # Errors
///
/// If there are fewer than 2 draws, one is not finite, or all are equal.
pub fn autocorrelation(chain: &[f64], max_lag: usize) -> Result<Vec<f64>, Undefined> {
    let moments = varying(chain, 2)?;
    let series = Series::mapped(&[chain], |draw| moments.deviation(draw));
    let mut autocovariance = series.autocovariance(MemoryBudget::Ample);
    let variance = autocovariance.next_lag();
    let later = (0..max_lag.min(chain.len() - 1)).map(|_| autocovariance.next_lag() / variance);
    Ok(std::iter::once(1.0).chain(later).collect())
}

/// Geweke's z: the mean of the first tenth of a chain less that of its last half, in standard
/// errors that allow for autocorrelation. It is standard normal once the chain has settled.
///
/// # Errors
///
/// If there are fewer than 60 draws, one is not finite, or neither part moves.
pub fn geweke(chain: &[f64]) -> Result<f64, Undefined> {
    let moments = varying(chain, 10 * SHORTEST_PIECE)?;
    let mean_and_its_variance = |part: &[f64]| {
        let series = Series::mapped(&[part], |draw| moments.deviation(draw));
        // A part that never moves has no ESS, and a mean without error.
        (
            series.mean(),
            series.ess(MemoryBudget::Ample).map_or(0.0, |ess| series.within() / ess.size),
        )
    };
    let (early, early_variance) = mean_and_its_variance(&chain[..chain.len() / 10]);
    let (late, late_variance) = mean_and_its_variance(&chain[chain.len().div_ceil(2)..]);
    let error = (early_variance + late_variance).sqrt();
    if error > 0.0 { Ok((early - late) / error) } else { Err(Undefined::Constant) }
}

/// The estimated Bayesian fraction of missing information, from the energies of a Hamiltonian
/// chain: the squared steps in energy over its squared deviations. Below 0.3 the sampler moves
/// between energy levels too slowly to reach the tails.
///
/// # Errors
///
/// If there are fewer than 2 energies, one is not finite, or all are equal.
pub fn e_bfmi(energies: &[f64]) -> Result<f64, Undefined> {
    let moments = varying(energies, 2)?;
    let step = |&[from, to]: &[f64; 2]| moments.deviation(to) - moments.deviation(from);
    let squared_steps: f64 = energies.array_windows().map(|pair| step(pair).powi(2)).sum();
    Ok(squared_steps / (moments.mean_square * energies.len() as f64))
}
