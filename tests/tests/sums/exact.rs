//! The answers against the textbook's, and what exactness promises.

use microbayes::conjugate::{Model, PoissonPrior};
use microbayes::prelude::*;
use microbayes::sums::{Buffered, Count, Level, Number, Sums};
use microbayes::{Error, Pcg32};
use microbayes_tests::snapshot_suite::saved;
use nalgebra::{DMatrix, DVector};

use crate::{anywhere, noise};

fn rows(count: usize) -> Vec<([i16; 2], i16)> {
    let rng = &mut Pcg32::new(1, 1);
    let row = |_| {
        let [a, b] = [anywhere(rng, 65_535.0) - 32_768.0, anywhere(rng, 300.0)];
        ([a as i16, b as i16], (70.0 + 0.4 * a - 2.0 * b + noise(rng, 9.0)) as i16)
    };
    (0..count).map(row).collect()
}

fn summed<'a>(rows: impl IntoIterator<Item = &'a ([i16; 2], i16)>) -> Sums<i16, 3> {
    let mut sums = Sums::new();
    rows.into_iter().for_each(|(x, y)| sums.observe(x, *y).unwrap());
    sums
}

/// A square root has 30 bits.
#[track_caller]
fn assert_close(found: Number, expected: f64) {
    let found = found.to_float::<f64>();
    assert!((found / expected - 1.0).abs() < 4e-9, "{found} against {expected}");
}

#[test]
fn a_fit_is_that_of_the_normal_equations() {
    let rows = rows(40);
    let x = DMatrix::from_fn(40, 3, |i, j| if j == 0 { 1.0 } else { rows[i].0[j - 1].into() });
    let y = DVector::from_fn(40, |i, _| f64::from(rows[i].1));
    let inverse = (x.transpose() * &x).try_inverse().unwrap();
    let best = &inverse * x.transpose() * &y;
    let scatter = (y - x * &best).norm_squared();

    let fit = summed(&rows).solve().unwrap();
    assert_close(fit.noise_sd().unwrap(), (scatter / 37.0).sqrt());
    for j in 0..3 {
        assert_close(fit.coefficients()[j], best[j]);
        assert_close(fit.sd().unwrap()[j], (inverse[(j, j)] * scatter / 35.0).sqrt());
    }
    let (at, reading) =
        (DVector::from_vec(vec![1.0, -900.0, 2000.0]), fit.predictive(&[-900, 2000]));
    assert_close(reading.unwrap().mean, best.dot(&at));
    assert_close(reading.unwrap().sd, ((1.0 + at.dot(&(inverse * &at))) * scatter / 35.0).sqrt());
}

#[test]
fn steps_give_answers_in_the_units_of_the_floats() {
    let (rows, steps) = (rows(40), [1.0 / 1024.0, 4.0, 0.125]);
    let mut floats = Sums::with_steps(steps).unwrap();
    for &([a, b], y) in &rows {
        let [a, b, y] = [(a, 0), (b, 1), (y, 2)].map(|(z, j)| (f32::from(z) + 0.4) * steps[j]);
        floats.observe(&[a, b], y).unwrap();
    }
    let (fit, whole) = (floats.solve().unwrap(), summed(&rows).solve().unwrap());
    for (j, unit) in [0.125, 128.0, 1.0 / 32.0].into_iter().enumerate() {
        assert_close(fit.coefficients()[j], unit * whole.coefficients()[j].to_float::<f64>());
        assert_close(fit.sd().unwrap()[j], unit * whole.sd().unwrap()[j].to_float::<f64>());
    }
    let expected = whole.predictive(&[1024, 5]).unwrap().sd.to_float::<f64>();
    assert_close(fit.predictive(&[1.0, 20.0]).unwrap().sd, expected / 8.0);
}

#[test]
fn order_merging_and_buffering_change_no_bit() {
    let mut rows = rows(50);
    rows.extend([([i16::MIN; 2], i16::MIN); 20]);
    let (whole, mut merged) = (summed(&rows), summed(rows[..13].iter().rev()));
    merged.merge(&summed(&rows[13..])).unwrap();
    let mut buffered = Buffered::<3>::new();
    for (index, (x, y)) in rows.iter().enumerate() {
        buffered.observe(x, *y).unwrap();
        if [0, 7, 20, 21].contains(&index) {
            assert_eq!(*buffered.flush(), summed(&rows[..=index]));
        }
    }
    assert_eq!([saved(&merged), saved(buffered.flush())], [saved(&whole), saved(&whole)]);
}

#[test]
fn a_level_is_the_mean_and_knows_its_noise_as_readings_come() {
    let mut level = Level::<i32>::new();
    assert_eq!(level.solve().err(), Some(Error::NotIdentified { column: 0 }));
    let unknown = Some(Error::NotKnownYet { what: "the noise level" });
    for (count, reading) in (1..).zip([8_000_001, 8_000_002, 8_000_004, 8_000_007]) {
        level.observe(&[], reading).unwrap();
        let fit = level.solve().unwrap();
        assert_eq!(fit.noise_sd().err(), unknown.filter(|_| count < 2));
        assert_eq!(fit.sd().err(), unknown.filter(|_| count < 4));
    }
    let fit = level.solve().unwrap();
    assert_eq!(fit.coefficients()[0].to_fixed(20), Ok(16_000_007 << 19));
    assert_close(fit.noise_sd().unwrap(), 7.0_f64.sqrt());
}

#[test]
fn a_feature_that_is_a_mix_of_others_is_not_identified_however_they_cancel() {
    for seed in 0..200 {
        let (rng, mut sums) = (&mut Pcg32::new(seed, 1), Sums::<i32, 4>::new());
        for _ in 0..50 {
            let first = anywhere(rng, f64::from(1 << (3 + seed % 20))) as i32;
            let second = first + anywhere(rng, 4.0) as i32;
            sums.observe(&[first, second, 7 + 3 * (second - first)], first).unwrap();
        }
        assert_eq!(sums.solve().err(), Some(Error::NotIdentified { column: 3 }), "seed {seed}");
    }
}

#[test]
fn a_feature_that_moves_by_one_count_in_eight_million_is_solved() {
    let mut sums = Sums::<i32, 2>::new();
    for wiggle in (0..1000).map(|step| step % 2) {
        sums.observe(&[8_000_000 + wiggle], 3 * wiggle).unwrap();
    }
    let found = sums.solve().unwrap().coefficients().map(|it| it.to_fixed(20).unwrap());
    assert_eq!(found, [-24_000_000 << 20, 3 << 20]);
}

#[test]
fn a_count_gives_the_posterior_of_the_poisson_model() {
    let [mut model, mut drained] = [Model::new(PoissonPrior::<f64>::jeffreys()).unwrap(); 2];
    let mut count = Count::new();
    assert!(count.solve().is_err());
    for events in [3_u32, 0, 7, 1] {
        count.observe(events).unwrap();
        model.observe(events).unwrap();
    }
    let (rate, expected) = (count.solve().unwrap(), model.posterior().unwrap());
    assert_close(rate.mean, expected.mean());
    assert_close(rate.sd, expected.sd());
    assert_close(count.predict(&()).unwrap().sd, model.predictive().unwrap().sd());
    drained.observe(count.take().events::<f64>()).unwrap();
    assert_close(rate.sd, drained.posterior().unwrap().sd());
    assert_eq!(count, Count::new());
}
