//! Learning the noise and the drifts: against published fits, known truths and the likelihood itself.

use microbayes::Pcg32;
use microbayes::state_space::{
    Coefficient, Correlated, Covariance, Cycle, Level, Model, Transition, Trend,
};
use microbayes_em::state_space::{Dynamics, Log, Noise};
use microbayes_em::{ColumnFault, Em, Error};
use microbayes_math::variate;
use microbayes_tests::{assert_relative, reference_text};

fn one_start() -> Em<'static> {
    Em { tolerance: 1e-11, max_iterations: 200, restarts: 1, ..Em::default() }
}

fn of_a_level(readings: impl IntoIterator<Item = f64>) -> Log<1> {
    let mut log = Log::new(&Model::<f64, 1, _>::new(Level::new(1.0), 1.0)).unwrap();
    readings.into_iter().for_each(|reading| log.push(1.0, &[], Some(reading)).unwrap());
    log
}

/// No change of one sd by a share of it raises the likelihood, which needs no gradient to tell.
fn assert_is_a_peak<const N: usize>(log: &Log<N, impl Dynamics<N>>, noise: &Noise)
where
    microbayes::Size<N>: microbayes::Supported,
{
    let peak = log.ln_likelihood(noise).unwrap();
    for (index, factor) in
        (0..noise.drifts.len() + noise.sensors.len()).flat_map(|i| [(i, 0.99), (i, 1.01)])
    {
        let mut near = noise.clone();
        *near.drifts.iter_mut().chain(&mut near.sensors).nth(index).unwrap() *= factor;
        assert!(log.ln_likelihood(&near).unwrap() <= peak + 1e-7, "sd {index} times {factor}");
    }
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn the_niles_variances_are_durbin_and_koopmans() {
    let text = reference_text("sensors/classic/nile.csv");
    let mut log = of_a_level(
        text.lines().skip(1).map(|line| line.split(',').nth(1).unwrap().parse().unwrap()),
    );
    for is_accelerated in [true, false] {
        log.is_accelerated = is_accelerated;
        let fit = log.fit(&Em { max_iterations: 2000, ..one_start() }).unwrap();
        println!("{} iterations: {:?}", fit.trace.len(), fit.parameters);
        assert_relative(fit.parameters.sensors[0].powi(2), 15_099.0, 0.001);
        assert_relative(fit.parameters.drifts[0].powi(2), 1469.1, 0.001);
    }
}

/// A trend, a cycle, correlated noise and a drifting gain, with uneven steps and gaps.
fn every_part(unit: f64, offset: f64, time_unit: f64) -> Log<6> {
    let (cycle, correlated) =
        (Cycle::new(20.0 * time_unit, 1.0), Correlated::new(1.0, 4.0 * time_unit));
    let parts = (Trend::new(1.0, 1.0), cycle, correlated, Coefficient::new(1.0));
    let mut log = Log::new(&Model::<f64, 6, _>::new(parts, 1.0)).unwrap();
    let (mut rng, mut time, [mut level, mut rate, mut memory, mut gain]) =
        (Pcg32::new(3, 1), 0.0, [0.0; 4]);
    for row in 0..600 {
        let [a, b, c, d, x] = [(); 5].map(|()| variate::normal::<f64, _>(&mut rng));
        let dt = 0.5 + variate::uniform::<f64, _>(&mut rng);
        let kept = (-dt / 4.0).exp();
        (time, level, rate) = (time + dt, level + rate * dt, rate + 0.01 * dt.sqrt() * a);
        (memory, gain) =
            (kept * memory + 0.5 * (1.0 - kept * kept).sqrt() * b, gain + 0.05 * dt.sqrt() * c);
        let y =
            level + 2.0 * (time * std::f64::consts::TAU / 20.0).sin() + memory + gain * x + 0.2 * d;
        log.push(dt * time_unit, &[x / unit], (row % 17 > 1).then_some(unit * (y + offset)))
            .unwrap();
    }
    log
}

#[test]
fn every_part_climbs_to_the_peak_in_any_unit() {
    let log = every_part(1.0, 0.0, 1.0);
    let fit = log.fit(&one_start()).unwrap();
    println!("{} iterations: {:?}", fit.trace.len(), fit.parameters);
    assert!(fit.converged && fit.trace.len() < 60);
    assert!(fit.trace.is_sorted_by(|a, b| a.bound <= b.bound));
    assert_is_a_peak(&log, &fit.parameters);
    let truth = Noise::new(vec![0.0, 0.01, 0.0, 0.5, 0.05], vec![0.2]);
    // Twice the gain over the truth is χ² with 6 degrees, which is under 22.5 in 999 logs of 1,000.
    assert!((0.0..11.25).contains(&(fit.bound - log.ln_likelihood(&truth).unwrap())));

    for (unit, offset, time_unit) in [(1e-6, 0.0, 3600.0), (1e6, 1e6, 1e-3)] {
        let other = every_part(unit, offset, time_unit).fit(&one_start()).unwrap().parameters;
        assert_relative(other.sensors[0] / unit, fit.parameters.sensors[0], 1e-3);
        let gain_drift = other.drifts[4] * time_unit.sqrt() / unit / unit;
        assert_relative(gain_drift, fit.parameters.drifts[4], 1e-3);
    }
}

#[test]
fn plain_em_never_falls_and_is_far_slower() {
    let mut log = every_part(1.0, 0.0, 1.0);
    let em = Em { max_iterations: 40, ..one_start() };
    let accelerated = log.fit(&em).unwrap();
    log.is_accelerated = false;
    let plain = log.fit(&em).unwrap();
    assert!(plain.trace.is_sorted_by(|a, b| a.bound < b.bound));
    assert!(!plain.converged && plain.bound < accelerated.bound - 1.0);
}

#[test]
fn a_level_that_stands_still_gets_no_drift_in_most_logs() {
    let has_none = |seed: &u64| {
        let mut rng = Pcg32::new(*seed, 1);
        let log = of_a_level((0..300).map(|_| variate::normal(&mut rng)));
        let fit = log.fit(&one_start()).unwrap();
        assert!(fit.converged);
        assert_is_a_peak(&log, &fit.parameters);
        fit.parameters.drifts == [0.0]
    };
    // The peak is at zero in 65% of such logs (Shephard and Harvey 1990), so in 65 ± 5 of these.
    assert!((50..=80).contains(&(0..100).filter(has_none).count()));
}

#[test]
fn own_matrices_with_a_control_and_two_sensors() {
    let mut log = Log::own([0.0; 2], [f64::INFINITY, 1.0], &[1.0, 1.0]).unwrap();
    let (mut rng, [mut angle, mut bias]) = (Pcg32::new(4, 1), [5.0, 0.3]);
    for row in 0..3000 {
        let [gyro, a, b, c, d] = [(); 5].map(|()| variate::normal::<f64, _>(&mut rng));
        let dt: f64 = if row % 3 == 0 { 0.2 } else { 0.1 };
        (angle, bias) =
            (angle + (gyro - bias) * dt + 0.1 * dt.sqrt() * a, bias + 0.05 * dt.sqrt() * b);
        let step =
            Transition::new([[1.0, -dt], [0.0, 1.0]], Covariance::diagonal([dt; 2]).unwrap());
        log.advance_by(&step.pushed([gyro * dt, 0.0])).unwrap();
        log.observe_from(0, &[1.0, 0.0], angle + 0.3 * c).unwrap();
        if row % 10 == 0 {
            log.observe_from(1, &[0.5, 1.0], 0.5 * angle + bias + 0.02 * d).unwrap();
        }
    }
    let fit = log.fit(&one_start()).unwrap();
    assert_is_a_peak(&log, &fit.parameters);
    let truth = Noise::new(vec![0.1, 0.05], vec![0.3, 0.02]);
    // Twice the gain is χ² with 4 degrees, which is under 18.5 in 999 logs of 1,000.
    assert!((0.0..9.25).contains(&(fit.bound - log.ln_likelihood(&truth).unwrap())));

    log.held_sensors = vec![1];
    let held = log.fit(&one_start()).unwrap().parameters;
    assert_eq!(held.sensors[1], 1.0);
}

#[test]
fn a_smoothed_push_with_no_noise_is_the_filters_last_word_run_backward() {
    let mut log = Log::own([0.0; 2], [f64::INFINITY; 2], &[0.1]).unwrap();
    let fall = Transition::new([[1.0, 1.0], [0.0, 1.0]], Covariance::ZERO).pushed([-4.9, -9.8]);
    for time in 1..=600 {
        log.advance_by(&fall).unwrap();
        log.observe_from(0, &[1.0, 0.0], 100.0 - 4.9 * f64::from(time * time)).unwrap();
    }
    let smoothed = log.smooth(&log.given()).unwrap();
    for row in [0, 255, 256, 599] {
        let time = row as f64 + 1.0;
        assert_relative(smoothed.mean(row)[1], -9.8 * time, 1e-9);
        // A straight line's slope has the variance 12 σ²/(n³ - n).
        assert_relative(
            smoothed.sd(row)[1],
            0.1 * (12.0 / (600.0_f64.powi(3) - 600.0)).sqrt(),
            1e-9,
        );
    }
}

#[test]
fn logs_that_say_too_little_are_refused_and_exact_ones_end() {
    let error = |log: Log<1>| log.fit(&one_start()).unwrap_err();
    assert_eq!(error(of_a_level([1.0, 2.0])), Error::TooFewRows { found: 2, needed: 3 });
    assert_eq!(
        error(of_a_level([7.0; 50])),
        Error::Column { column: 0, fault: ColumnFault::Constant }
    );

    let mut twins = Log::new(&Model::<f64, 2, _>::new([Level::new(1.0); 2], 1.0)).unwrap();
    let mut line = Log::new(&Model::<f64, 2, _>::new(Trend::new(1.0, 1.0), 1.0)).unwrap();
    for (row, log) in (0..100).flat_map(|row| [(row, 0), (row, 1)]) {
        [&mut twins, &mut line][log].push(1.0, &[], Some(f64::from(row))).unwrap();
    }
    assert!(line.push(-1.0, &[], None).is_err() && line.push(1.0, &[], Some(f64::NAN)).is_err());
    assert_eq!(line.len(), 100);
    assert_eq!(
        twins.fit(&one_start()).unwrap_err(),
        microbayes::Error::Unobserved { state: 0 }.into()
    );
    let exact = line.fit(&one_start()).unwrap();
    assert!(exact.bound.is_finite() && exact.parameters.sensors[0] < 1e-9);
}
