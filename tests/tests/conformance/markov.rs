//! The Markov filter: in readings and in time, and over a mixture.

use microbayes::Real;
use microbayes::markov::{Filter, MarkovMixture, Transitions};
use microbayes::mixture::{Component, Mixture};
use microbayes_tests::assert_relative;
use microbayes_tests::conformance::Suite;

use crate::level;

fn filters<T: Real>(pinned: [(usize, u32); 3]) {
    let row = &|row| ((), [level::<T>(row), level(row + 1), -level::<T>(row)]);
    let (nan, never) = (T::of(f64::NAN), -T::INFINITY);
    let bad = [[nan, T::ONE, T::ONE], [T::ONE, T::INFINITY, T::ONE], [never; 3]].map(|x| ((), x));
    let steps = |stay: f64| {
        let matrix = [[stay, 0.1, 0.0], [0.2, 0.5, 0.3], [0.05, 0.0, 0.95]];
        Transitions::per_reading(matrix.map(|row| row.map(T::of)))
    };
    let times = |first: f64| Transitions::dwell_times([first, 3.0, 40.0].map(T::of));
    for ((config, impossible), pinned) in
        [(steps(0.9), steps(0.8)), (times(10.0), times(0.0))].into_iter().zip(pinned)
    {
        Suite { config, row }
            .counts()
            .refuses(&bad, impossible)
            .has_evidence()
            .advances(T::of(3.0), T::of(6.0))
            .saves(pinned);
    }

    let state = |mean| Component::new(T::of(1.0 / 3.0), [T::of(mean)], &[[T::HALF]]).unwrap();
    let mixture = Mixture::new([0.0, 1.0, 2.0].map(state), T::of(-5.0));
    let readings: Vec<[T; 1]> = (0..500).map(|row| [level(row)]).collect();
    let model = |transitions| MarkovMixture { mixture, transitions };
    Suite { config: model(steps(0.9)), row: &|row| ((), &readings[row as usize]) }
        .counts()
        .refuses(&[((), &[nan]), ((), &[T::MAX])], model(steps(0.8)))
        .has_evidence()
        .advances(T::ONE, T::TWO)
        .saves(pinned[2]);
}

#[test]
fn in_f32() {
    filters::<f32>([(89, 0x4e66_a6cd), (89, 0xa238_6dda), (129, 0x96d5_7618)]);
}

#[test]
fn in_f64() {
    filters::<f64>([(157, 0x589d_2a76), (157, 0xd35c_bfa6), (237, 0xf172_c604)]);
}

/// Two states have a closed form: the chance of a change is its limit times 1 - exp(-t Σ rates).
#[test]
fn dwell_times_give_the_closed_form_over_any_time() {
    let (times, rates) = ([500.0, 0.2], 1.0 / 500.0 + 1.0 / 0.2);
    for elapsed in [1e-9, 0.01, 0.05, 1.0, 1e4, 1e30] {
        let expected = times.map(|time| -f64::exp_m1(-elapsed * rates) / (time * rates));
        let double = Transitions::dwell_times(times).over(elapsed).unwrap();
        let single =
            Transitions::dwell_times(times.map(|t| t as f32)).over(elapsed as f32).unwrap();
        for (state, expected) in expected.into_iter().enumerate() {
            assert_relative(double[state][1 - state], expected, 1e-13);
            assert_relative(single[state][1 - state].into(), expected, 1e-5);
        }
    }
}

#[test]
fn a_state_that_nothing_leads_back_to_survives_any_run_against_it() {
    let mut filter = Filter::new(Transitions::dwell_times([1e4_f32, f32::INFINITY])).unwrap();
    for (ln_likelihoods, state) in [([-500.0, 0.0], 1), ([0.0, -20.0], 0)] {
        (0..10).for_each(|_| _ = filter.observe(ln_likelihoods).unwrap());
        assert_eq!(filter.likeliest(), Ok(state));
    }
}

#[test]
fn a_mixtures_likelihoods_leave_out_its_weights() {
    let state =
        |weight, variance| Component::new(weight, [0.0; 2], &[[variance, 0.0], [0.0, variance]]);
    for variance in [1e-38_f32, 1.0, 1e38] {
        let mixture = Mixture::new([0.9, 0.1].map(|weight| state(weight, variance).unwrap()), 0.0);
        for ln_likelihood in mixture.ln_likelihoods(&[0.0; 2]).unwrap() {
            let expected = -f64::ln(std::f64::consts::TAU * f64::from(variance));
            assert_relative(ln_likelihood.into(), expected, 1e-6);
        }
    }
}
