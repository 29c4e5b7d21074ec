//! Hidden Markov models: against a sum over all paths, against hmmlearn, and on logs.

use microbayes::Pcg32;
use microbayes::estimator::Online;
use microbayes::markov::{Filter, MarkovMixture, Transitions};
use microbayes::mixture::Mixture;
use microbayes::prelude::*;
use microbayes_em::Em;
use microbayes_em::markov::{self, Chain, HiddenMarkov, MarkovFit, Sequence};
use microbayes_em::mixture::{Component, Covariance};
use microbayes_math::variate::{categorical, uniform};
use microbayes_tests::assert_relative;
use microbayes_tests::snapshot_suite::saved;
use nalgebra::{DMatrix, DVector};
use serde_json::Value;

use crate::support::{Rows, assert_all_close, changed, ln_normal, normal, numbers, steps, table};

fn sequence(rows: &Rows) -> Sequence {
    Sequence::new(&rows.concat(), rows[0].len()).unwrap()
}

fn fit(rows: &Rows, states: usize) -> MarkovFit {
    let sequence = sequence(rows);
    HiddenMarkov::new(&sequence, states, Covariance::Full).unwrap().fit(&Em::default()).unwrap()
}

fn choose(rows: &Rows) -> MarkovFit {
    HiddenMarkov::choose(&sequence(rows), Covariance::Full, &Em::default()).unwrap()
}

/// Readings of states with these means and sds, which last for 30 rows on average; and the states.
fn simulate(seed: u64, states: &[(f64, f64)], rows: usize) -> (Rows, Vec<u8>) {
    let (mut rng, mut state) = (Pcg32::new(seed, 0), 0);
    let mut row = || {
        if uniform::<f64, _>(&mut rng) < 1.0 / 30.0 {
            state = categorical(&mut rng, (0..states.len()).map(|next| f64::from(next != state)));
        }
        (vec![states[state].0 + states[state].1 * normal(&mut rng)], state as u8)
    };
    (0..rows).map(|_| row()).unzip()
}

/// Every path through these rows of likelihoods, with its joint density.
fn all_paths(chain: &Chain, likelihoods: &[Vec<f64>]) -> Vec<(Vec<u8>, f64)> {
    let mut paths = vec![(Vec::<u8>::new(), 1.0)];
    for row in likelihoods {
        let longer = |(path, density): &(Vec<u8>, f64), state: usize| {
            let arriving = |&last: &u8| chain.transitions[(last.into(), state)];
            let prior = path.last().map_or(chain.initial[state], arriving);
            ([path, &[state as u8][..]].concat(), density * prior * row[state])
        };
        paths =
            paths.iter().flat_map(|path| (0..row.len()).map(move |s| longer(path, s))).collect();
    }
    paths
}

fn marginal(paths: &[(Vec<u8>, f64)], row: usize, states: u8) -> Vec<f64> {
    let total: f64 = paths.iter().map(|path| path.1).sum();
    let through = |state| paths.iter().filter(move |path| path.0[row] == state).map(|path| path.1);
    (0..states).map(|state| through(state).sum::<f64>() / total).collect()
}

#[test]
fn filter_smoother_path_and_evidence_equal_a_sum_over_all_paths() {
    for (seed, missing) in [&[][..], &[0], &[3, 4], &[8]].into_iter().enumerate() {
        let mut rng = Pcg32::new(seed as u64, 1);
        let mut shares = || {
            let weights = [(); 3].map(|()| uniform::<f64, _>(&mut rng));
            weights.map(|weight| weight / weights.iter().sum::<f64>())
        };
        let (initial, matrix) = (shares(), [(); 3].map(|()| shares()));
        let transitions = DMatrix::from_row_slice(3, 3, matrix.as_flattened());
        let chain = Chain { initial: initial.to_vec().into(), transitions };
        let states = [(-1.0, 0.5), (0.2, 2.0), (1.5, 1.0)].map(|(mean, variance)| Component {
            weight: 0.1 * variance,
            mean: DVector::repeat(1, mean),
            covariance: DMatrix::repeat(1, 1, variance),
        });
        let reading = |row| if missing.contains(&row) { f64::NAN } else { 2.0 * normal(&mut rng) };
        let readings: Vec<f64> = (0..9).map(reading).collect();
        let ln_each = |x| states.each_ref().map(|s| ln_normal(&[x], &s.mean, &s.covariance));
        let each = |&x: &f64| if x.is_nan() { [1.0; 3] } else { ln_each(x).map(f64::exp) }.to_vec();
        let likelihoods: Vec<_> = readings.iter().map(each).collect();

        let mut filter = Filter::new(Transitions::per_reading(matrix).starting(initial)).unwrap();
        for (row, &x) in readings.iter().enumerate() {
            if x.is_nan() {
                filter.advance(1.0).unwrap();
                continue;
            }
            filter.observe(ln_each(x)).unwrap();
            let paths = all_paths(&chain, &likelihoods[..=row]);
            assert_all_close(&filter.probabilities().unwrap(), &marginal(&paths, row, 3), 1e-12);
        }

        let paths = all_paths(&chain, &likelihoods);
        let ln_evidence = paths.iter().map(|path| path.1).sum::<f64>().ln();
        let sequence = Sequence::new(&readings, 1).unwrap();
        let model = HiddenMarkov::new(&sequence, 3, Covariance::Full).unwrap().without_floor();
        let fit = model.fit_from(&Em { max_reseedings: 0, ..steps(0) }, &states, &chain).unwrap();
        assert_all_close(
            &[filter.ln_evidence().unwrap(), fit.states.bound],
            &[ln_evidence; 2],
            1e-12,
        );
        for (row, smoothed) in fit.smooth(&sequence).unwrap().row_iter().enumerate() {
            assert_all_close(smoothed.transpose().as_slice(), &marginal(&paths, row, 3), 1e-11);
        }
        let best = paths.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        assert_eq!(fit.path(&sequence).unwrap(), best.0);
    }
}

#[test]
fn each_iteration_has_hmmlearns_likelihood() {
    let reference: Value = serde_json::from_str(include_str!("markov_reference.json")).unwrap();
    let sequence = sequence(&table(&reference["rows"]));
    let covariance = DMatrix::from_diagonal(&vec![2.0, 90.0].into());
    let state = |mean: Vec<f64>| Component {
        weight: 1.0,
        mean: mean.into(),
        covariance: covariance.clone(),
    };
    let states: Vec<_> = table(&reference["means"]).into_iter().map(state).collect();
    let transitions = DMatrix::identity(3, 3) * 0.7 + DMatrix::repeat(3, 3, 0.1);
    let chain = Chain { initial: DVector::repeat(3, 1.0 / 3.0), transitions };
    for (shape, name) in [(Covariance::Full, "full"), (Covariance::Diagonal, "diag")] {
        let (theirs, model) = (&reference["fits"][name], HiddenMarkov::new(&sequence, 3, shape));
        let expected = numbers(&theirs["ln_likelihoods"]);
        let fit = model.unwrap().fit_from(&steps(expected.len() - 1), &states, &chain).unwrap();
        assert_eq!(fit.states.trace.len(), expected.len());
        for (step, expected) in fit.states.trace.iter().zip(expected) {
            assert!((step.bound - expected).abs() < 1e-9, "{name}: {step:?} against {expected}");
        }
        let transitions = table(&theirs["transitions"]).concat();
        assert_all_close(fit.chain.transitions.transpose().as_slice(), &transitions, 1e-9);
        let path: Vec<f64> = fit.path(&sequence).unwrap().into_iter().map(f64::from).collect();
        assert_eq!(path, numbers(&theirs["path"]));
    }
}

#[test]
fn the_number_of_states_is_chosen_in_any_unit_and_past_missing_rows() {
    let level = |count: u32| (0..count).map(|state| (2.5 * f64::from(state), 1.0)).collect();
    let kinds: [Vec<_>; 4] = [level(2), level(3), level(6), vec![(0.0, 1.0), (0.5, 4.0)]];
    for (seed, states) in (1..).zip(kinds) {
        let (mut rows, truth) = simulate(seed, &states, 3000);
        rows.iter_mut().step_by(7).for_each(|row| row[0] = f64::NAN);
        let rows = changed(&rows, 0, |x| 1e-6 * x + 1.0);
        let fit = choose(&rows);
        assert_eq!(fit.states.components.len(), states.len());
        // About 100 changes of state, so their rate has a relative sd of 0.1.
        let shares = fit.states.components.iter().map(|state| state.weight);
        let lasting = fit.chain.transitions.diagonal();
        assert_relative(shares.zip(&lasting).map(|(w, p)| w * (1.0 - p)).sum(), 1.0 / 30.0, 0.4);
        let path = fit.path(&sequence(&rows)).unwrap();
        let wrong = path.iter().zip(&truth).filter(|(ours, truth)| ours != truth).count();
        assert!(wrong < 200, "{wrong} rows are wrong: two for each change of state");
    }
    let mut rng = Pcg32::new(9, 9);
    let noise: Rows = (0..2000).map(|_| vec![normal(&mut rng)]).collect();
    assert_eq!(choose(&noise).states.components.len(), 1);
}

#[test]
fn firmware_gets_the_hosts_bits_and_can_leave_the_state_that_the_log_ended_in() {
    type Device = Online<MarkovMixture<f32, Mixture<f32, 1, 2>, 2>>;
    let mut rng = Pcg32::new(4, 4);
    let rows: Rows = (0..200).map(|t| vec![f64::from(t / 100 * 50) + normal(&mut rng)]).collect();
    let mut host = fit(&rows, 2).filter::<f32>(-10.0).unwrap();
    let mut device = Device::from_snapshot(&saved(&host)).unwrap();
    for (x, state, anomalous) in
        [(50.3, 1, false), (0.4, 0, false), (20.0, 0, true), (49.0, 1, false)]
    {
        let (ours, theirs) = (host.observe(&[x]).unwrap(), device.observe(&[x]).unwrap());
        assert_eq!((theirs.component, theirs.anomalous), (state, anomalous));
        assert_eq!(ours.ln_density, theirs.ln_density);
        assert_eq!(ours.responsibilities[..2], theirs.responsibilities);
    }
    assert!(markov::Filter::<f32>::open(&saved(&device)).unwrap() == host);
}

#[test]
fn a_glitch_a_stuck_state_and_set_points_are_fitted() {
    let (mut rows, truth) = simulate(5, &[(0.0, 0.0), (1500.0, 20.0)], 1000);
    assert_eq!(fit(&rows, 2).path(&sequence(&rows)).unwrap(), truth);
    let exact = changed(&rows, 0, |x| f64::from(x > 0.0) * 1500.0);
    assert_eq!(choose(&exact).path(&sequence(&exact)).unwrap(), truth);
    rows[999][0] = 65_535.0;
    assert_eq!(fit(&rows, 3).path(&sequence(&rows)).unwrap()[..999], truth[..999]);
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn the_imu_is_still_at_both_ends_and_not_while_it_turns() {
    let text = microbayes_tests::reference_text("sensors/imu/sensor_data.csv");
    let cells = |line: &str| line.split(',').take(4).map(|cell| cell.parse().unwrap()).collect();
    let log: Rows = text.lines().skip(1).map(cells).collect();
    let gyro: Rows = log.iter().map(|row| row[1..].to_vec()).collect();
    let fit = fit(&gyro, 2);
    let spread = |state: usize| fit.states.components[state].covariance.trace();
    let still = u8::from(spread(1) < spread(0));
    let mut filter = fit.filter::<f32>(-1e3).unwrap();
    for (row, state) in log.iter().zip(fit.path(&sequence(&gyro)).unwrap()) {
        let reading: Vec<f32> = row[1..].iter().map(|&rate| rate as f32).collect();
        let states = [state, filter.observe(&reading).unwrap().component];
        if row[0] < 9.0 || row[0] > 120.0 {
            assert_eq!(states, [still; 2], "at {} s", row[0]);
        } else if reading.iter().any(|rate| rate.abs() > 5.0) {
            assert!(!states.contains(&still), "at {} s", row[0]);
        }
    }
}
