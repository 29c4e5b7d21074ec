//! Every draw of the default sampler, warm-up too, across a reboot; the other kernels; and MAP.

use microbayes::map::maximize;
use microbayes::mcmc::{
    Adaptive, AdaptiveChain, Block, Chain, Checkpoint, Metropolis, Proposal, RandomScan, Slice,
    Stored, Summary,
};
use microbayes::snapshot::{FromSnapshot, Snapshot};
use microbayes::{Pcg32, Real};
use microbayes_math::variate;

use crate::shared::densities::{Decay, Gaussian, banana};
use crate::{Outcome, Report};

/// Runs the scenario.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    // A snapshot needs the float to be `Stored`, which `Real` alone does not promise.
    if T::BITS == 32 { adaptive::<f32>(report) } else { adaptive::<f64>(report) }?;
    within_gibbs::<T>(report)?;
    laplace::<T>(report)
}

#[inline(never)]
fn adaptive<T: Real + Stored>(report: &mut Report) -> Outcome {
    let target = Gaussian::<T, 3>::new(0.999, 1e-3, 1e3);
    let ln_density = |x: &[T; 3]| target.ln_density(x);
    let chain = Chain::adaptive(ln_density, [T::ONE; 3])?;
    let (mut sampler, mut summary) = (Checkpoint { chain, rng: Pcg32::new(1, 1) }, Summary::new());
    for step in 0..Adaptive::<T, 3>::WARM_UP_LIMIT {
        if summary.count() == 500 {
            break;
        }
        report.next_step();
        sampler.chain.step(ln_density, &mut sampler.rng);
        report.floats("state", sampler.chain.state());
        sampler.chain.draw()?.map(|draw| summary.observe(draw)).transpose()?;
        if step == 1000 {
            let mut flash = [0; Checkpoint::<AdaptiveChain<f64, 3>>::MAX_BYTES];
            let bytes = sampler.save(&mut flash)?;
            report.bytes("snapshot", bytes);
            sampler = Checkpoint::from_snapshot(bytes)?;
        }
    }
    for estimate in summary.estimates()? {
        report.floats("mean and sd", &[estimate.mean, estimate.sd]);
        for figure in [estimate.mcse, estimate.ess, estimate.rhat] {
            report.floats("precision", figure.as_slice());
        }
    }
    report.floats("covariance", summary.covariance()?.as_slice());
    Ok(())
}

#[inline(never)]
fn within_gibbs<T: Real>(report: &mut Report) -> Outcome {
    let pull_inward = |&x: &T, rng: &mut Pcg32| {
        let state = T::HALF * x + variate::normal(rng);
        let ln_hastings = (state - T::HALF * x).squared() - (x - T::HALF * state).squared();
        Proposal { state, ln_hastings: T::HALF * ln_hastings }
    };
    let scan = RandomScan::new((
        Block::new(|[x, _]: &mut [T; 2]| x, Metropolis(pull_inward)),
        Block::new(|[_, y]: &mut [T; 2]| y, Slice::stepping_out(T::ONE)?),
    ));
    let (mut chain, mut rng) = (Chain::new(banana, [T::ONE; 2], scan)?, Pcg32::new(2, 2));
    for _ in 0..500 {
        report.next_step();
        chain.step(banana, &mut rng);
        report.floats("banana", chain.state());
    }
    Ok(())
}

#[inline(never)]
fn laplace<T: Real>(report: &mut Report) -> Outcome {
    let decay = Decay::<T>::simulate();
    let maximum = maximize(|x| decay.ln_density(x, T::exp), [T::ONE; 3], 2000)?;
    let laplace = maximum.laplace()?;
    report.next_step();
    report.integer("calls", maximum.calls);
    report.floats("map", &laplace.map());
    report.floats("sd", &laplace.sd());
    report.float("evidence", laplace.ln_evidence());
    Ok(())
}
