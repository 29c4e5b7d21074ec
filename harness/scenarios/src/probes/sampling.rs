//! Every public operation of the samplers, their results and MAP.

use microbayes::map::{Laplace, Maximum, maximize};
use microbayes::mcmc::{
    Adaptive, AdaptiveChain, Block, Bounded, BoundedChain, BurnIn, Chain, Checkpoint, Coordinates,
    Exact, Goal, Kernel, Metropolis, Proposal, RandomScan, Slice, Stored, Summary, Trace,
    split_rhat,
};
use microbayes::snapshot::{FromSnapshot, Snapshot};
use microbayes::{Pcg32, Real, Result, Size, Supported};

use super::{any, keep};

/// Links each operation, on inputs that could be anything.
pub fn probe<T: Real>() {
    if T::BITS == 32 { all::<f32>() } else { all::<f64>() }
}

fn all<T: Real + Stored>() {
    sized::<T, 1>();
    sized::<T, 9>();
    keep((Slice::<T>::stepping_out(any()), Slice::<T>::doubling(any())));
    keep(any::<Slice<T>>().with_limits(any(), any()).max_calls());
    chain::<T, [T; 2], BurnIn<Coordinates<Slice<T>, 2>>>(any());
    chain::<T, [T; 2], Bounded<T, Adaptive<T, 2>, 2>>(any());

    let exact = Exact(|_: &mut (T, u8), _: &mut Pcg32| any::<Result<()>>());
    let propose = Metropolis(|_: &u8, _: &mut Pcg32| any::<Proposal<T, u8>>());
    let blocks = (exact, Block::new(|state: &mut (T, u8)| &mut state.1, propose));
    chain::<T, (T, u8), _>((blocks, RandomScan::new(blocks)));
}

fn density<T, S>(state: &S) -> T {
    keep(state);
    any()
}

fn chain<T: Real, S: Clone + Stored, K: Kernel<T, S, Pcg32> + Stored>(kernel: K) {
    keep(Chain::<T, S, K>::new(density, any(), kernel));
    let sampler: &mut Checkpoint<Chain<T, S, K>> = any();
    keep((sampler.save(any()), sampler.restore(any())));
    let Checkpoint { chain, rng } = sampler;
    keep((chain.step(density, rng), chain.new_data(density)));
    keep((chain.draw(), chain.health().acceptance_rate::<T>()));
}

fn sized<T: Real + Stored, const D: usize>()
where
    Size<D>: Supported,
{
    keep((
        AdaptiveChain::<T, D>::adaptive(density, any()),
        BoundedChain::<T, D>::bounded(density, any(), any()),
    ));
    keep((
        Bounded::<T, (), D>::new(any(), any(), ()),
        Checkpoint::<AdaptiveChain<T, D>>::from_snapshot(any()),
    ));
    let chain: &mut AdaptiveChain<T, D> = any();
    keep(chain.run(density, any::<&mut Pcg32>(), any(), any()));
    chain.kernel_mut().retune();
    keep((chain.kernel().covariance(), chain.kernel().jump_share(), chain.other_mode()));
    keep(any::<&BoundedChain<T, D>>().other_mode());
    keep(any::<Adaptive<T, D>>().with_warm_up_limit(any()));

    let summary: &mut Summary<T, D> = any();
    keep((summary.observe(any()), summary.estimates(), summary.covariance()));
    keep((split_rhat::<T, D>(any()), any::<Goal<T, D>>().is_met(summary)));
    keep((summary.save(any()), Summary::<T, D>::from_snapshot(any())));
    let trace: &mut Trace<T, D, 64> = any();
    keep((trace.observe(any()), trace.quantile(any()), trace.interval(any())));
    keep((trace.save(any()), trace.restore(any())));

    keep((maximize::<T, D>(density, any(), any()), any::<&Maximum<T, D>>().laplace()));
    let laplace: &Laplace<T, D> = any();
    keep((laplace.sd(), laplace.covariance(), laplace.ln_evidence(), laplace.combination(any())));
    keep((laplace.draw(any::<&mut Pcg32>()), laplace.chain(density)));
}
