//! One chain of each Rust sampler, from a cold start at all ones, with warm-up dropped.

use std::collections::HashMap;
use std::fmt;

use microbayes::Pcg32;
use microbayes::mcmc::Chain;
use mini_mcmc::core::MarkovChain as _;
use mini_mcmc::distributions::IsotropicGaussian;
use mini_mcmc::metropolis_hastings::MetropolisHastings;
use nuts_rs::{Chain as _, CpuLogpFunc, CpuMath, CpuMathError, HasDims, LogpError, Settings};

use crate::targets::Target;

pub type Draws<const D: usize> = Vec<[f64; D]>;

pub fn microbayes<const D: usize>(target: &impl Target<D>, draws: usize, seed: u64) -> Draws<D>
where
    microbayes::Size<D>: microbayes::Supported,
{
    let ln_density = |x: &[f64; D]| target.value(x);
    let mut chain = Chain::adaptive(ln_density, [1.0; D]).expect("a usable start");
    let (mut rng, mut kept) = (Pcg32::new(seed, seed), Vec::with_capacity(draws));
    while kept.len() < draws {
        chain.step(ln_density, &mut rng);
        kept.extend(chain.draw().expect("a sound chain"));
    }
    kept
}

/// A target, as the peers' traits want it.
#[derive(Clone)]
struct Adapter<P, const D: usize>(P);

fn array<const D: usize>(position: &[f64]) -> &[f64; D] {
    position.try_into().expect("one value for each parameter")
}

impl<P: Target<D>, const D: usize> mini_mcmc::distributions::Target<f64, f64> for Adapter<P, D> {
    fn unnorm_logp(&self, position: &[f64]) -> f64 {
        self.0.value(array(position))
    }
}

pub fn mini_mcmc<const D: usize>(
    target: &impl Target<D>,
    scale: f64,
    draws: usize,
    seed: u64,
) -> Draws<D> {
    const BURN_IN: usize = 2000;
    let (target, proposal) = (Adapter(target.clone()), IsotropicGaussian::new(scale));
    let mut sampler = MetropolisHastings::new(target, proposal, vec![vec![1.0; D]]).seed(seed);
    let chain = &mut sampler.chains[0];
    let mut kept: Draws<D> = (0..BURN_IN + draws).map(|_| *array(chain.step())).collect();
    kept.drain(..BURN_IN);
    kept
}

#[derive(Debug)]
enum Never {}

impl fmt::Display for Never {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

impl std::error::Error for Never {}

impl LogpError for Never {
    fn is_recoverable(&self) -> bool {
        false
    }
}

impl<P, const D: usize> HasDims for Adapter<P, D> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".to_owned(), D as u64)])
    }
}

impl<P: Target<D>, const D: usize> CpuLogpFunc for Adapter<P, D> {
    type LogpError = Never;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        D
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Never> {
        let (value, slope) = self.0.with_gradient(array(position));
        gradient.copy_from_slice(&slope);
        Ok(value)
    }

    fn expand_vector<R: nuts_rs::rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}

pub fn nuts<const D: usize>(
    target: &impl Target<D>,
    settings: &impl Settings,
    draws: usize,
    seed: u64,
) -> Draws<D> {
    let math = CpuMath::new(Adapter(target.clone()));
    let mut chain =
        settings.new_chain(0, math, &mut Pcg32::new(seed, seed)).expect("valid settings");
    // It refuses a start where a slope is zero, as one of the banana's is at all ones.
    chain.set_position(&[1.001; D]).expect("a usable start");
    let steps = std::iter::repeat_with(|| chain.draw().expect("a draw"));
    steps
        .filter(|(_, progress)| !progress.tuning)
        .map(|(draw, _)| *array(&draw))
        .take(draws)
        .collect()
}
