//! Chains and their results go on after a restore as if they had never stopped.

use microbayes::mcmc::{
    Block, Bounded, BurnIn, Chain, Checkpoint, Exact, Metropolis, Phase, Proposal, RandomScan,
    Slice, Summary, Support, Trace,
};
use microbayes::rand_core::Rng;
use microbayes::snapshot::{self, FromSnapshot, Snapshot};
use microbayes::{Pcg32, Real};
use microbayes_tests::snapshot_suite::{check, check_owned, refusal, saved};

use crate::densities::banana;

/// NaN in part, so that the last invalid point is saved too.
fn cut_banana<T: Real>(x: &[T; 2]) -> T {
    if x[0] > T::of(1.1) { T::of(f64::NAN) } else { banana(x) }
}

fn seeded<C>(chain: microbayes::Result<C>) -> Checkpoint<C> {
    Checkpoint { chain: chain.unwrap(), rng: Pcg32::new(1, 2) }
}

#[test]
fn an_adaptive_chain() {
    check_owned(
        || seeded(Chain::adaptive(cut_banana, [1.0_f32; 2])),
        |Checkpoint { chain, rng }, _| {
            chain.step(cut_banana, rng);
            chain.state()[1].into()
        },
        (212, 0x5a57_8b4d),
    );
}

#[test]
fn a_restore_at_every_step_of_warm_up_and_beyond_changes_no_draw() {
    let mut unbroken = seeded(Chain::adaptive(cut_banana, [1.0_f32; 2]));
    let mut restored = unbroken.clone();
    while unbroken.chain.health().accepted < 500 {
        restored = Checkpoint::from_snapshot(&saved(&restored)).unwrap();
        for Checkpoint { chain, rng } in [&mut unbroken, &mut restored] {
            chain.step(cut_banana, rng);
        }
        assert_eq!(restored, unbroken);
    }
    assert_eq!(restored.chain.kernel().phase(), Phase::Sampling);
}

#[test]
fn a_chain_of_every_other_kernel() {
    type State = ([f32; 2], f32, u8, bool);
    let ln_density = |&(pair, x, count, _): &State| banana(&pair) - x * x - f32::from(count);
    let new = |width| {
        let bounded = Bounded::adaptive(&[1.0; 2], [Support::Positive, Support::Free]).unwrap();
        let any_count = |_: &u8, rng: &mut Pcg32| Proposal::symmetric(rng.next_u32() as u8 % 4);
        let scan = RandomScan::new((
            Block::new(|state: &mut State| &mut state.0, bounded),
            Block::new(|state: &mut State| &mut state.1, Slice::doubling(width).unwrap()),
            Block::new(|state: &mut State| &mut state.2, Metropolis(any_count)),
            Exact(|state: &mut State, rng: &mut Pcg32| {
                state.3 = rng.next_u32() >> 31 == 0;
                Ok(())
            }),
        ));
        seeded(Chain::new(
            ln_density,
            ([1.0; 2], 0.0, 0, false),
            BurnIn { steps: 30, kernel: scan },
        ))
    };
    check(
        || new(1.0),
        |Checkpoint { chain, rng }, _| {
            chain.step(ln_density, rng);
            chain.ln_density().into()
        },
        (241, 0xbf64_fc04),
    );
    assert_eq!(refusal(&mut new(2.0), &saved(&new(1.0))), snapshot::Error::SettingsDiffer);
}

#[test]
fn a_chain_without_its_generator_is_another_layout() {
    let mut sampler = seeded(Chain::adaptive(banana, [1.0_f32; 2]));
    let bytes = saved(&sampler.chain);
    assert_eq!(sampler.chain.restore(&bytes), Ok(()));
    assert!(matches!(refusal(&mut sampler, &bytes), snapshot::Error::WrongModel { .. }));
}

fn draw(step: u32) -> [f32; 2] {
    [(step * step % 17) as f32, (step % 5) as f32]
}

#[test]
fn a_summary() {
    let step = |summary: &mut Summary<f32, 2>, step| {
        summary.observe(&draw(step)).unwrap();
        summary.estimates().map_or(0.0, |[x, _]| x.rhat.unwrap_or(x.sd).into())
    };
    check_owned(Summary::new, step, (352, 0xf71f_97a2));
}

#[test]
fn a_trace() {
    let step = |trace: &mut Trace<f32, 2, 6>, step| {
        trace.observe(&draw(step)).unwrap();
        trace.quantile(0.5).map_or(0.0, |[x, _]| x.into())
    };
    check_owned(Trace::new, step, (60, 0xef47_facc));
}
