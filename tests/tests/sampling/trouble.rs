//! Densities that are broken, improper or too large for the float.

use std::cell::Cell;

use microbayes::mcmc::{
    Adaptive, Bounded, BurnIn, Chain, Exact, Goal, Metropolis, Phase, Proposal, RandomScan, Slice,
    Summary, Support,
};
use microbayes::{Error, Pcg32};

use crate::densities::banana;
use crate::{Density, assert_mean, sample};

fn refusal(ln_density: Density<f32, 2>, start: [f32; 2]) -> Error {
    let run = |mut chain: Chain<_, _, _>| {
        chain.run(ln_density, &mut Pcg32::new(1, 1), &mut Summary::new(), Goal::ess(400.0, 100_000))
    };
    Chain::adaptive(ln_density, start).and_then(run).unwrap_err()
}

#[test]
fn a_bad_start_is_refused() {
    let zero = Error::OutOfRange { what: "the density at the start", must_be: "above zero" };
    assert_eq!(refusal(&|_| f32::NEG_INFINITY, [0.0; 2]), zero);
    for value in [f32::NAN, f32::INFINITY] {
        assert_eq!(
            refusal(&|_| value, [0.0; 2]),
            Error::NotFinite { what: "the log density at the start" }
        );
        assert_eq!(refusal(&|_| 0.0, [0.0, value]), Error::NotFinite { what: "the start" });
    }
    assert_eq!(refusal(&|_| 0.0, [0.0, 1e30]), Error::Overflow);
    for support in [Support::Positive, Support::Between(1.0, -1.0), Support::Above(f32::NAN)] {
        assert!(Chain::bounded(|_| 0.0, [0.0], [support]).is_err());
    }
    assert_eq!(
        Bounded::new(&[0.0], [Support::Between(f32::MIN, f32::MAX)], ()),
        Err(Error::Overflow)
    );
    assert!(
        [0.0, -1.0, f32::NAN, f32::INFINITY].iter().all(|&width| Slice::doubling(width).is_err())
    );
}

#[test]
fn an_invalid_density_is_rejected_counted_and_read_back() {
    for invalid in [f32::NAN, f32::INFINITY] {
        let (count, last) = (Cell::new(0), Cell::new(None));
        let ln_density: Density<f32, 1> = &|&[x]| {
            if x < 2.0 {
                return -0.5 * x * x;
            }
            count.set(count.get() + 1);
            last.set(Some([x]));
            invalid
        };
        // Both kinds of kernel, one of them in other coordinates.
        let slices = Slice::doubling(1.0).unwrap().along_coordinates();
        let kernel = (Bounded::adaptive(&[0.0], [Support::Above(-9.0)]).unwrap(), slices);
        let mut chain = Chain::new(ln_density, [0.0], kernel).unwrap();
        let [x] = sample(&mut chain, ln_density, 20_000, &mut Pcg32::new(1, 1));
        assert!(count.get() > 0 && x.iter().all(|&x| x < 2.0));
        assert_eq!(
            (chain.health().invalid, chain.health().last_invalid),
            (count.get(), last.get())
        );
        // The mean of a normal cut off at 2 is -φ(2) / Φ(2).
        assert_mean(x, -0.055_248);
    }
}

#[test]
fn a_slice_step_ends_within_its_budget_and_says_so() {
    let densities: [(&dyn Fn(f32) -> f32, u32); 4] = [
        (&|_| 0.0, 200),
        (&|x| if x == 1.0 { 0.0 } else { f32::NEG_INFINITY }, 200),
        // Improper on one side, which a step looks at far enough about half the time.
        (&|x| x, 70),
        (&|x| -0.5 * x * x, 0),
    ];
    for slice in [Slice::stepping_out(1.0).unwrap(), Slice::doubling(1.0).unwrap()] {
        for (density, least_exhausted) in densities {
            let mut chain = Chain::new(|&x| density(x), 1.0, slice).unwrap();
            let mut rng = Pcg32::new(1, 1);
            for _ in 0..200 {
                let mut calls = 0;
                let counted = |&x: &f32| {
                    calls += 1;
                    density(x)
                };
                chain.step(counted, &mut rng);
                assert!(calls <= slice.max_calls() && chain.state().is_finite());
            }
            let exhausted = chain.health().exhausted;
            assert!(
                exhausted >= least_exhausted && (exhausted > 0) == (least_exhausted > 0),
                "{exhausted}"
            );
        }
    }
}

#[test]
fn a_log_density_that_rounding_swamps_is_reported() {
    let swamped: Density<f32, 2> = &|x| banana(x) - 1e7;
    assert!(matches!(
        refusal(swamped, [1.0; 2]),
        Error::OutOfRange { what: "the log density", .. }
    ));

    let mut slices =
        Chain::new(swamped, [1.0; 2], Slice::doubling(1.0).unwrap().along_coordinates()).unwrap();
    slices.step(swamped, &mut Pcg32::new(1, 1));
    assert!(slices.draw().is_err());

    let in_f64: Density<f64, 2> = &|x| banana(x) - 1e7;
    let [x, _] = sample(
        &mut Chain::adaptive(in_f64, [1.0; 2]).unwrap(),
        in_f64,
        20_000,
        &mut Pcg32::new(1, 1),
    );
    assert_mean(x, 0.0);
}

#[test]
fn a_parameter_finer_than_the_float_is_reported() {
    let fine: Density<f32, 2> = &|&[x, y]| -0.5 * (x * x + ((y - 1e5) / 1e-3).powi(2));
    let spike: Density<f32, 2> = &|x| if *x == [1.0, 1e5] { 0.0 } else { f32::NEG_INFINITY };
    for ln_density in [fine, spike] {
        let error = refusal(ln_density, [1.0, 1e5]);
        assert!(
            matches!(error, Error::OutOfRange { what: "each parameter's spread", .. }),
            "{error}"
        );
    }
}

#[test]
fn an_improper_posterior_gives_no_draws() {
    let densities: [Density<f32, 2>; 4] =
        [&|_| 0.0, &|&[x, _]| -x * x, &|&[x, y]| -(x - y).powi(2), &|&[x, y]| x - y * y];
    for ln_density in densities {
        let (mut chain, mut rng) =
            (Chain::adaptive(ln_density, [1.0; 2]).unwrap(), Pcg32::new(1, 1));
        for _ in 0..Adaptive::<f32, 2>::WARM_UP_LIMIT + 1000 {
            chain.step(ln_density, &mut rng);
            assert!(
                !matches!(chain.draw(), Ok(Some(_))) && chain.state().iter().all(|x| x.is_finite())
            );
        }
        assert!(chain.draw().is_err());
    }
}

#[test]
fn warm_up_keeps_to_its_limit() {
    let kernel = Adaptive::new(&[1.0_f32; 2]).unwrap().with_warm_up_limit(1500);
    let (mut chain, mut rng) = (Chain::new(banana, [1.0; 2], kernel).unwrap(), Pcg32::new(1, 1));
    let mut steps = 0;
    while chain.kernel().phase() == Phase::WarmUp {
        chain.step(banana, &mut rng);
        steps += 1;
    }
    assert!((1500..=1500 + Adaptive::<f32, 2>::CHECK_LIMIT).contains(&steps), "{steps}");
    assert_eq!(chain.health().acceptance_rate::<f32>(), None);

    let moves = (0..1000).filter(|_| {
        let before = *chain.state();
        chain.step(banana, &mut rng);
        chain.draw().unwrap() != Some(&before)
    });
    assert_eq!(Some(moves.count() as f32 / 1000.0), chain.health().acceptance_rate());
}

#[test]
fn failed_moves_are_counted_and_change_nothing() {
    let refusing = Exact(|x: &mut f32, _: &mut Pcg32| {
        *x = 2.0;
        Err(Error::Overflow)
    });
    let undefined =
        Metropolis(|_: &f32, _: &mut Pcg32| Proposal { state: 2.0, ln_hastings: f32::NAN });
    let mut chain = Chain::new(|_| 0.0, 1.0, (refusing, undefined)).unwrap();
    chain.step(|_| 0.0, &mut Pcg32::new(1, 1));
    assert_eq!((*chain.state(), chain.health().failed), (1.0, 2));
}

#[test]
fn a_random_scan_is_in_warm_up_while_any_block_is() {
    let count = |block: usize| {
        Exact(move |turns: &mut [u32; 2], _: &mut Pcg32| {
            turns[block] += 1;
            Ok(())
        })
    };
    let scan = RandomScan::new((count(0), BurnIn { steps: 10, kernel: count(1) }));
    let (mut chain, mut rng) = (Chain::new(|_| 0.0_f32, [0; 2], scan).unwrap(), Pcg32::new(1, 1));
    for _ in 0..100 {
        chain.step(|_| 0.0, &mut rng);
        assert_eq!(chain.draw().unwrap().is_some(), chain.state()[1] > 10);
    }
}
