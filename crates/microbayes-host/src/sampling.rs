//! Several chains from scattered starts, side by side, with a diagnosis of their draws.
//!
//! ```
//! use microbayes::mcmc::Support;
//! use microbayes_host::sampling::{Parameter, Plan, run_chains};
//!
//! // 3 failures in 10 tests, under a flat prior.
//! let ln_density = |&[p]: &[f64; 1]| 3.0 * p.ln() + 7.0 * (1.0 - p).ln();
//! let p = Parameter { name: "p", support: Support::Between(0.0, 1.0), starts: 0.01..0.99 };
//! let (_draws, findings) = run_chains(ln_density, &[p], Plan::default())?;
//! assert!(findings.warnings.is_empty(), "{}", findings.verdict());
//! assert!((findings.summary.parameters[0].mean.unwrap() - 1.0 / 3.0).abs() < 0.01);
//!
//! // Only its square is seen, so it has two modes.
//! let ln_density = |&[gain]: &[f64; 1]| -(gain * gain - 25.0).powi(2);
//! let gain = Parameter { name: "gain", support: Support::Free, starts: -9.0..9.0 };
//! assert!(!run_chains(ln_density, &[gain], Plan::default())?.1.warnings.is_empty());
//! # Ok::<(), anyhow::Error>(())
//! ```

use std::ops::Range;
use std::{panic, thread};

use anyhow::{Context, Result, ensure};
use microbayes::mcmc::{Chain, Doubt, Summary, Support};
use microbayes::{Pcg32, Real, Size, Supported};
use microbayes_io::draws::{self, Draws, Transitions};
use microbayes_math::variate::uniform;

use crate::diagnosis::Findings;

/// A chain tries this many starts for one where the density is above zero.
const MOST_STARTS: usize = 100;
/// Each chain has a thread.
const MOST_CHAINS: usize = 256;
/// The findings say what it takes to know each mean to this share of its sd.
const WANTED_MCSE: f64 = 0.05;

/// One parameter of a posterior.
#[derive(Clone, Debug)]
pub struct Parameter<'a, T> {
    /// What the findings call it.
    pub name: &'a str,
    /// The values that it can take.
    pub support: Support<T>,
    /// Where the chains start, uniformly. Make it much wider than the posterior.
    pub starts: Range<T>,
}

/// How much to sample. The default is 4 chains of 10,000 draws.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// From 1 to 256.
    pub chains: usize,
    /// The draws of each, after its warm-up.
    pub draws: usize,
    /// The same seed gives the same draws, on any number of cores.
    pub seed: u64,
}

impl Default for Plan {
    fn default() -> Self {
        Self { chains: 4, draws: 10_000, seed: 1 }
    }
}

impl Plan {
    fn check(self) -> Result<()> {
        ensure!((1..=MOST_CHAINS).contains(&self.chains), "give from 1 to {MOST_CHAINS} chains");
        ensure!(self.draws > 0, "give at least one draw");
        Ok(())
    }
}

/// Runs chains of the default sampler on all cores. Their own doubts are among the warnings.
///
/// # Errors
/// If the plan is out of range, a chain finds no start, or its warm-up fails.
pub fn run_chains<T: Real, const D: usize>(
    ln_density: impl Fn(&[T; D]) -> T + Sync,
    parameters: &[Parameter<'_, T>; D],
    plan: Plan,
) -> Result<(Draws, Findings)>
where
    Size<D>: Supported,
{
    plan.check()?;
    let ln_density = &ln_density;
    let runs: Vec<_> = thread::scope(|scope| {
        let spawn = |index| scope.spawn(move || run_chain(ln_density, parameters, plan, index));
        let threads: Vec<_> = (0..plan.chains as u64).map(spawn).collect();
        threads
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|e| panic::resume_unwind(e)))
            .collect()
    });
    let draws = gather(parameters, runs.into_iter())?;
    let findings = Findings::of(&draws, WANTED_MCSE);
    Ok((draws, findings))
}

/// The draws of [`run_chains`], from one chain after another on this thread.
///
/// # Errors
/// As that.
pub fn run_chains_in_turn<T: Real, const D: usize>(
    ln_density: impl Fn(&[T; D]) -> T,
    parameters: &[Parameter<'_, T>; D],
    plan: Plan,
) -> Result<Draws>
where
    Size<D>: Supported,
{
    plan.check()?;
    let run = |index| run_chain(&ln_density, parameters, plan, index);
    gather(parameters, (0..plan.chains as u64).map(run))
}

fn gather<T, const D: usize>(
    parameters: &[Parameter<'_, T>; D],
    runs: impl Iterator<Item = Result<([Vec<f64>; D], Option<Doubt>)>>,
) -> Result<Draws> {
    let mut draws = Draws::default();
    let empty = |p: &Parameter<T>| draws::Parameter { name: p.name.to_owned(), chains: Vec::new() };
    draws.parameters = parameters.iter().map(empty).collect();
    for (run, number) in runs.zip(1..) {
        let (columns, doubt) = run.with_context(|| format!("chain {number}"))?;
        for (parameter, column) in draws.parameters.iter_mut().zip(columns) {
            parameter.chains.push(column);
        }
        draws.transitions.push(Transitions::default());
        draws.warnings.extend(doubt.map(|doubt| format!("In chain {number}, {doubt}")));
    }
    Ok(draws)
}

fn run_chain<T: Real, const D: usize>(
    ln_density: &impl Fn(&[T; D]) -> T,
    parameters: &[Parameter<'_, T>; D],
    plan: Plan,
    index: u64,
) -> Result<([Vec<f64>; D], Option<Doubt>)>
where
    Size<D>: Supported,
{
    // Streams of one seed are correlated, so the seeds differ too.
    let mut rng = Pcg32::new(plan.seed ^ index.reverse_bits(), index);
    let supports = parameters.each_ref().map(|parameter| parameter.support);
    let mut scatter = |Parameter { starts, .. }: &Parameter<T>| {
        starts.start + (starts.end - starts.start) * uniform(&mut rng)
    };
    let mut chain = (0..MOST_STARTS)
        .find_map(|_| {
            Chain::bounded(ln_density, parameters.each_ref().map(&mut scatter), supports).ok()
        })
        .context("no start is inside the supports, with a density above zero: narrow `starts`")?;

    let (mut columns, mut summary) = (std::array::from_fn(|_| Vec::new()), Summary::new());
    while summary.count() < plan.draws as u64 {
        chain.step(ln_density, &mut rng);
        if let Some(draw) = chain.draw()? {
            summary.observe(draw)?;
            columns.iter_mut().zip(draw).for_each(|(column, x)| Vec::push(column, x.to_f64()));
        }
    }
    Ok((columns, chain.other_mode().map(|_| Doubt::AnotherMode).or_else(|| summary.doubt())))
}
