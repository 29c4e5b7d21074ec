//! The default sampler's answers and efficiency, always with its defaults.

use microbayes::mcmc::{AdaptiveChain, Chain, Phase};
use microbayes::{Pcg32, Real};
use microbayes_diagnostics::{Chains, SimulationRanks};
use microbayes_math::variate::normal;

use crate::densities::{Gaussian, banana};
use crate::{Density, assert_mean, sample};

/// The smallest bulk ESS and the smallest tail ESS.
fn least_ess(columns: &[Vec<f64>]) -> (f64, f64) {
    columns.iter().map(|column| Chains::single(column).unwrap()).fold(
        (f64::INFINITY, f64::INFINITY),
        |(bulk, tail), chain| {
            (bulk.min(chain.ess_bulk().unwrap()), tail.min(chain.ess_tail().unwrap()))
        },
    )
}

/// Checks each coordinate's variance, and its variance given the one before.
fn check_gaussian<T: Real, const D: usize>(
    target: Gaussian<T, D>,
    start: f64,
    least_efficiency: f64,
) where
    microbayes::Size<D>: microbayes::Supported,
{
    const DRAWS: usize = 20_000;
    let ln_density: Density<T, D> = &|x| target.ln_density(x);
    let mut chain = Chain::adaptive(ln_density, [T::of(start); D]).unwrap();
    let mut z = sample(&mut chain, ln_density, DRAWS, &mut Pcg32::new(1, 1));
    for (column, inverse_sd) in z.iter_mut().zip(target.inverse_sds) {
        for x in &mut *column {
            *x *= inverse_sd.to_f64();
        }
        assert_mean(column.iter().copied(), 0.0);
        assert_mean(column.iter().map(|z| z * z), 1.0);
    }
    for [before, after] in z.array_windows() {
        let surprises = before.iter().zip(after).map(|(a, b)| b - target.correlation.to_f64() * a);
        assert_mean(surprises.map(|surprise| surprise.powi(2) * target.precision.to_f64()), 1.0);
    }
    let (bulk, tail) = least_ess(&z);
    assert!(bulk > least_efficiency * DRAWS as f64 && tail > bulk / 2.0, "{bulk} and {tail}");
}

#[test]
fn gaussians_mix_as_well_in_the_tails_as_in_the_bulk() {
    check_gaussian(Gaussian::<f32, 2>::standard(), 1.0, 0.6);
    check_gaussian(Gaussian::<f32, 8>::standard(), 1.0, 0.3);
    check_gaussian(Gaussian::<f64, 8>::standard(), 1.0, 0.3);
}

#[test]
fn extreme_scales_and_correlations_are_learned_in_f32() {
    check_gaussian(Gaussian::<f32, 8>::new(0.0, 1e-6, 1e6), 1.0, 0.3);
    check_gaussian(Gaussian::<f32, 8>::new(0.99999, 1.0, 1.0), 0.0, 0.3);
    check_gaussian(Gaussian::<f32, 8>::new(0.99999, 1e-6, 1e6), 1.0, 0.3);
    check_gaussian(Gaussian::<f32, 2>::new(-0.99999, 1e6, 1e-6), 1.0, 0.6);
}

/// The first strides are 10²⁴ sds long, and a window can shorten them only by 10⁹.
#[test]
fn warm_up_recovers_from_windows_with_no_accepted_move() {
    let target = Gaussian::<f32, 2>::new(0.9, 1e-24, 1e-24);
    let ln_density: Density<f32, 2> = &|x| target.ln_density(x);
    let (mut chain, mut rng) = (Chain::adaptive(ln_density, [0.0; 2]).unwrap(), Pcg32::new(1, 1));
    assert!((0..200).all(|_| chain.step(ln_density, &mut rng).accepted == 0));
    check_gaussian(target, 0.0, 0.6);
}

#[test]
fn a_cold_start_gives_an_ess_of_400_within_13000_calls() {
    let target = Gaussian::<f32, 8>::standard();
    for seed in 0..20 {
        let calls = std::cell::Cell::new(0);
        let ln_density: Density<f32, 8> = &|x| {
            calls.set(calls.get() + 1);
            target.ln_density(x)
        };
        let mut chain = Chain::adaptive(ln_density, [1.0; 8]).unwrap();
        let (mut rng, mut steps) = (Pcg32::new(seed, seed), 1);
        while chain.kernel().phase() == Phase::WarmUp {
            chain.step(ln_density, &mut rng);
            steps += 1;
            assert_eq!(calls.get(), steps, "a step is one call, in warm-up too");
        }
        let (bulk, _) = least_ess(&sample(&mut chain, ln_density, 13_000 - steps, &mut rng));
        assert!(bulk >= 400.0 && calls.get() == 13_000, "seed {seed}: {bulk} after {steps}");
    }
}

#[test]
fn a_chain_of_eight_parameters_is_under_a_kilobyte() {
    assert!(size_of::<AdaptiveChain<f32, 8>>() < 1024);
}

#[test]
fn the_tuning_is_frozen_after_warm_up() {
    let (mut chain, mut rng) = (Chain::adaptive(banana, [1.0_f32; 2]).unwrap(), Pcg32::new(1, 1));
    sample(&mut chain, &banana, 1, &mut rng);
    let tuned = chain.kernel().clone();
    // After 256 steps the moves' turns are back where they were.
    sample(&mut chain, &banana, 20 * 256, &mut rng);
    assert_eq!(chain.kernel(), &tuned);
}

#[test]
fn the_banana_has_the_right_spread() {
    let mut chain = Chain::adaptive(banana, [1.0_f32; 2]).unwrap();
    let [x, y] = sample(&mut chain, &banana, 2_000_000, &mut Pcg32::new(1, 1));
    assert_mean(x.iter().map(|x| x * x), 1.0);
    assert_mean(y.iter().map(|y| (y - 1.0).powi(2)), 2.25);
    // P(|x| > 3), far out along the arms.
    assert_mean(x.iter().map(|x| f64::from(x.abs() > 3.0)), 0.002_699_8);
    let mcse = Chains::single(&y).unwrap().mcse_sd().unwrap();
    assert!(mcse < 0.025, "with an MCSE of {mcse}, an sd of 1.4 would pass");
}

#[test]
fn a_student_t_with_3_degrees_of_freedom_has_the_right_tails() {
    let ln_density: Density<f32, 1> = &|&[x]| -2.0 * (x * x / 3.0).ln_1p();
    let mut chain = Chain::adaptive(ln_density, [1.0]).unwrap();
    let [x] = sample(&mut chain, ln_density, 1_000_000, &mut Pcg32::new(1, 1));
    for limit in [1.0, 3.0, 10.0, 25.0] {
        let angle = (limit / 3.0_f64.sqrt()).atan();
        let beyond = 1.0 - (angle + angle.sin() * angle.cos()) * std::f64::consts::FRAC_2_PI;
        assert_mean(x.iter().map(|x| f64::from(x.abs() > limit)), beyond);
    }
}

/// Warm-up, freezing and sampling together, on a nonlinear model with new data each time.
#[test]
fn whole_runs_are_calibrated() {
    let model = |&[size, rate]: &[f32; 2], t: f32| size * (-t * rate.exp()).exp();
    let mut rng = Pcg32::new(3, 3);
    let mut ranks = [SimulationRanks::new(31), SimulationRanks::new(31)];
    for _ in 0..200 {
        let truth = [2.0 + 0.5 * normal::<f32, _>(&mut rng), 0.5 * normal::<f32, _>(&mut rng)];
        let readings =
            [0.3, 1.0, 2.0].map(|t| (t, model(&truth, t) + 0.2 * normal::<f32, _>(&mut rng)));
        let ln_density: Density<f32, 2> = &|x| {
            let misfit: f32 =
                readings.iter().map(|&(t, y)| ((y - model(x, t)) / 0.2).powi(2)).sum();
            -0.5 * misfit - 2.0 * ((x[0] - 2.0).powi(2) + x[1].powi(2))
        };
        let mut chain = Chain::adaptive(ln_density, [1.0; 2]).unwrap();
        let draws = sample(&mut chain, ln_density, 620, &mut rng);
        for ((ranks, truth), draws) in ranks.iter_mut().zip(truth).zip(draws) {
            ranks.observe(truth.into(), &draws, &mut rng).unwrap();
        }
    }
    assert!(ranks.iter().all(|ranks| ranks.uniformity().unwrap().p_value > 0.001));
}

#[test]
fn new_data_keeps_the_tuning_and_retuning_follows_a_long_move() {
    let target = Gaussian::<f32, 2>::standard();
    let about = |centre: f32| move |&[x, y]: &[f32; 2]| target.ln_density(&[x - centre, y]);
    let (mut chain, mut rng) = (Chain::adaptive(about(0.0), [1.0; 2]).unwrap(), Pcg32::new(1, 1));
    sample(&mut chain, &about(0.0), 100, &mut rng);
    let tuned = chain.kernel().clone();

    chain.new_data(about(0.02)).unwrap();
    assert_eq!((chain.ln_density(), chain.draw()), (about(0.02)(chain.state()), Ok(None)));
    let [x, _] = sample(&mut chain, &about(0.02), 40 * 256, &mut rng);
    assert_mean(x, 0.02);
    assert_eq!(chain.kernel(), &tuned);

    chain.new_data(about(5.0)).unwrap();
    chain.kernel_mut().retune();
    let columns = sample(&mut chain, &about(5.0), 10_000, &mut rng);
    assert!(least_ess(&columns).0 > 6000.0);
    assert_mean(columns[0].iter().copied(), 5.0);

    let before = chain.clone();
    assert!(chain.new_data(|_| f32::NAN).is_err());
    assert_eq!(chain, before);
}
