//! Every kernel leaves its target unchanged, and the same test catches kernels that do not.
//!
//! Geweke's joint test (2004) alternates between drawing data given the parameters and one step of
//! the kernel given the data. If the kernel is right, the parameters keep their prior.

use microbayes::distribution::{Draw, Normal};
use microbayes::mcmc::{
    Adaptive, Block, Bounded, Chain, Exact, Kernel, Metropolis, Proposal, RandomScan, Slice,
    Support,
};
use microbayes::{Pcg32, Result};
use microbayes_math::special::normal_cdf;
use microbayes_math::variate::{gamma, normal, uniform};

use crate::{assert_mean, errors_from};

/// level ~ N(0, 1), precision ~ Exp(1), gain ~ U(1, 3), and y ~ N(level + gain, 1 / precision).
type State = [f64; 3];

const START: State = [0.0, 1.0, 2.0];
const SUPPORTS: [Support<f64>; 3] = [Support::Free, Support::Positive, Support::Between(1.0, 3.0)];

thread_local! {
    /// y, which exact conditionals read too.
    static READING: std::cell::Cell<f64> = const { std::cell::Cell::new(2.0) };
}

fn ln_posterior(&[level, precision, gain]: &State) -> f64 {
    if precision <= 0.0 || !(1.0..3.0).contains(&gain) {
        return f64::NEG_INFINITY;
    }
    let misfit = precision * (READING.get() - level - gain).powi(2);
    0.5 * (precision.ln() - misfit - level * level) - precision
}

/// The largest error, in standard errors, among moments whose values the prior fixes.
fn geweke(ln_density: fn(&State) -> f64, kernel: impl Kernel<f64, State, Pcg32>) -> f64 {
    let mut chain = Chain::new(ln_density, START, kernel).unwrap();
    let (mut rng, mut rows) = (Pcg32::new(5, 5), Vec::new());
    while rows.len() < 100_000 {
        let [level, precision, gain] = *chain.state();
        READING.set(level + gain + normal::<f64, _>(&mut rng) / precision.sqrt());
        chain.new_data(ln_density).unwrap();
        chain.step(ln_density, &mut rng);
        // A wrong kernel can drive a parameter against its bound, which the chain then reports.
        let Ok(draw) = chain.draw() else { return f64::INFINITY };
        if let Some(&[level, precision, gain]) = draw {
            let residual = (READING.get() - level - gain) * precision.sqrt();
            // Each of these is uniform from 0 to 1.
            rows.push([
                normal_cdf(level),
                (-precision).exp(),
                (gain - 1.0) / 2.0,
                normal_cdf(residual),
            ]);
        }
    }
    let moments = (0..4).flat_map(|column| {
        let centred = || rows.iter().map(move |row| row[column] - 0.5);
        [errors_from(centred(), 0.0), errors_from(centred().map(|u| u * u), 1.0 / 12.0)]
    });
    moments.fold(0.0, f64::max)
}

#[track_caller]
fn assert_invariant(kernel: impl Kernel<f64, State, Pcg32>) {
    let errors = geweke(ln_posterior, kernel);
    assert!(errors < 4.0, "a moment is {errors:.1} standard errors off");
}

/// Multiplies the precision by a log-normal factor, which is not symmetric.
fn scaling_walk(hastings_weight: f64) -> impl Kernel<f64, State, Pcg32> {
    Metropolis(move |&[level, precision, gain]: &State, rng: &mut Pcg32| {
        let z: State = std::array::from_fn(|_| normal(rng));
        let state = [level + z[0], precision * z[1].exp(), gain + 0.5 * z[2]];
        Proposal { state, ln_hastings: hastings_weight * z[1] }
    })
}

fn draw_level([level, precision, gain]: &mut State, rng: &mut Pcg32) -> Result<()> {
    let variance = 1.0 / (1.0 + *precision);
    *level =
        Normal::new(variance * *precision * (READING.get() - *gain), variance.sqrt())?.draw(rng);
    Ok(())
}

fn gibbs_blocks()
-> (impl Kernel<f64, State, Pcg32>, impl Kernel<f64, State, Pcg32>, impl Kernel<f64, State, Pcg32>)
{
    let draw_precision = |[level, precision, gain]: &mut State, rng: &mut Pcg32| {
        *precision = gamma(rng, 1.5) / (1.0 + 0.5 * (READING.get() - *level - *gain).powi(2));
        Ok(())
    };
    let gain = Block::new(|state: &mut State| &mut state[2], Slice::stepping_out(0.5).unwrap());
    (Exact(draw_level), Exact(draw_precision), gain)
}

#[test]
fn metropolis_hastings() {
    assert_invariant(scaling_walk(1.0));
}

#[test]
fn the_test_fails_without_the_hastings_term() {
    assert!(geweke(ln_posterior, scaling_walk(0.0)) > 10.0);
    assert!(geweke(ln_posterior, scaling_walk(0.9)) > 5.0, "nor with a tenth of it dropped");
}

#[test]
fn adaptive_metropolis() {
    assert_invariant(Adaptive::new(&START).unwrap());
}

#[test]
fn bounded_parameters() {
    assert_invariant(Bounded::adaptive(&START, SUPPORTS).unwrap());
    let one_sided = [Support::Below(50.0), Support::Above(0.0), Support::Above(1.0)];
    let slices = Slice::stepping_out(1.0).unwrap().along_coordinates();
    assert_invariant(Bounded::new(&START, one_sided, slices).unwrap());
}

/// Taking a Jacobian out of the density cancels the one that the kernel puts in.
#[test]
fn the_test_fails_without_either_jacobian() {
    let without: [fn(&State) -> f64; 2] = [
        |state| ln_posterior(state) - state[1].ln(),
        |state| ln_posterior(state) - ((state[2] - 1.0) * (3.0 - state[2])).ln(),
    ];
    for ln_density in without {
        assert!(geweke(ln_density, Bounded::adaptive(&START, SUPPORTS).unwrap()) > 10.0);
    }
}

#[test]
fn slice_sampling() {
    for slice in [Slice::stepping_out(0.7).unwrap(), Slice::doubling(0.2).unwrap()] {
        assert_invariant(slice.along_coordinates());
        assert_invariant(slice.with_limits(2, 2).along_coordinates());
    }
}

#[test]
fn gibbs_with_a_systematic_scan() {
    assert_invariant(gibbs_blocks());
}

#[test]
fn gibbs_with_a_random_scan() {
    assert_invariant(RandomScan::new(gibbs_blocks()));
}

#[test]
fn metropolis_within_gibbs() {
    let rest = Bounded::adaptive(&[START[1], START[2]], [SUPPORTS[1], SUPPORTS[2]]).unwrap();
    let rest = Block::new(|state: &mut State| state.last_chunk_mut().unwrap(), rest);
    assert_invariant((Exact(draw_level), rest));
}

#[test]
fn kernels_that_share_parameters() {
    let shifted = Adaptive::new(&[3.0, 3.0, 3.0]).unwrap();
    assert_invariant((Adaptive::new(&START).unwrap(), scaling_walk(1.0), shifted));
}

#[test]
fn a_discrete_state_with_a_lopsided_proposal() {
    const RATE: f64 = 3.5;
    let poisson = |&count: &i32| (1..=count).map(|k| (RATE / f64::from(k)).ln()).sum::<f64>();
    let ln_density = |count: &i32| if *count < 0 { f64::NEG_INFINITY } else { poisson(count) };
    let mostly_up = |&count: &i32, rng: &mut Pcg32| {
        let up = uniform::<f64, _>(rng) < 0.75;
        let ln_hastings = if up { -1.0 } else { 1.0 } * 3.0_f64.ln();
        Proposal { state: count + if up { 1 } else { -1 }, ln_hastings }
    };
    let mut chain = Chain::new(ln_density, 3, Metropolis(mostly_up)).unwrap();
    let mut rng = Pcg32::new(6, 6);
    let mut next = || {
        chain.step(ln_density, &mut rng);
        *chain.state()
    };
    let counts: Vec<i32> = (0..100_000).map(|_| next()).collect();
    for value in 0..8 {
        let hits = counts.iter().map(|&count| f64::from(count == value));
        assert_mean(hits, (poisson(&value) - RATE).exp());
    }
}

/// Only a slice in several pieces needs doubling's test of whether the way back is open.
#[test]
fn slices_weigh_unequal_modes_rightly() {
    let bump = |x: f64, centre: f64, sd: f64| (-0.5 * ((x - centre) / sd).powi(2)).exp() / sd;
    let ln_density = |&x: &f64| (0.3 * bump(x, -3.0, 0.1) + 0.7 * bump(x, 2.0, 1.0)).ln();
    for slice in [Slice::stepping_out(4.0).unwrap(), Slice::doubling(0.5).unwrap()] {
        let mut chain = Chain::new(ln_density, 2.0, slice).unwrap();
        let mut rng = Pcg32::new(7, 7);
        let in_narrow_mode = (0..300_000).map(|_| {
            chain.step(ln_density, &mut rng);
            f64::from(*chain.state() < -2.5)
        });
        assert_mean(in_narrow_mode, 0.3);
    }
}
