//! Sensors with a coarse step, and sensors that stick.

use microbayes::conjugate::{Model, NormalPrior};
use microbayes::prelude::*;
use microbayes::regression::{self, Prior, Regression};
use microbayes::{Error, Pcg32};

use crate::sensor::{Noise, normal, uniform};
use crate::trial::{JOBS, Job, Miss, Report, Tally, runs};

#[test]
fn a_level_between_two_steps_is_covered() {
    let mut report = Report::default();
    for (sd, window) in [(0.2, None), (0.2, Some(200)), (0.3, None), (0.5, None), (1.0, None)] {
        let results = runs(200, |rng| {
            let offset = uniform(rng) - 0.5;
            // The readings are rounded to steps that are `offset` from the truth.
            let round = |noise: f64| (2000.0 + offset + (sd * noise - offset).round()) as f32;
            let log: Vec<_> = Noise::White
                .draw(2000, rng)
                .into_iter()
                .map(|noise| ([1.0; 8], round(noise)))
                .collect();
            let fit = Job::Level.fit(&log, window);
            (fit.robust, fit.refused.len())
        });
        let tally = Tally::of(results.iter().map(|result| result.0));
        let refused = results.iter().map(|result| result.1).max().unwrap();
        report.line(
            tally.covers(0.9) && refused < 20,
            format!("{sd} steps of noise, {window:?}: {tally}; {refused} refused"),
        );
    }
    report.finish();
}

#[test]
fn a_gain_that_spans_few_steps_is_covered() {
    let mut report = Report::default();
    for (steps, sd) in [(1.0, 0.1), (3.0, 0.05), (3.0, 0.2), (10.0, 0.1), (30.0, 0.1)] {
        let results = runs(200, |rng| {
            let mut line = Robust::new(
                Regression::<f32, 2>::new(Prior::flat(regression::Noise::Unknown)).unwrap(),
            );
            let (offset, gain) = (20.0 + uniform(rng), steps * (0.75 + 0.5 * uniform(rng)));
            for row in 0..2000 {
                // Up and down between 0 and 1, so that each rounding error comes again.
                let x = (f64::from(row % 400) / 200.0 - 1.0).abs();
                let reading = (offset + gain * x + sd * normal(rng)).round();
                _ = line.observe(&[1.0, x as f32], reading as f32);
            }
            Miss::of(line.posterior().unwrap().coefficient(1), gain)
        });
        let tally = Tally::of(results);
        report.line(tally.covers(0.9), format!("{steps} steps, with {sd} of noise: {tally}"));
    }
    report.finish();
}

#[test]
fn a_sensor_that_has_never_moved_gives_no_error_bar() {
    let mut line =
        Robust::new(Regression::<f32, 2>::new(Prior::flat(regression::Noise::Unknown)).unwrap());
    let mut level = Robust::new(Model::new(NormalPrior::<f32>::reference()).unwrap());
    for row in 0..100_u8 {
        line.observe(&[1.0, f32::from(row % 7)], 20.0).and(level.observe(20.0)).unwrap();
    }
    assert!(matches!(line.posterior().unwrap().coefficient(0), Err(Error::NotKnownYet { .. })));
    assert!(matches!(level.posterior(), Err(Error::NotKnownYet { .. })));
}

#[test]
fn a_sensor_that_holds_its_first_value_keeps_its_second_but_not_an_error_code() {
    let refused = |first: f32, second: f32, held: usize, lasts: usize| {
        let value = |row| if (held..held + lasts).contains(&row) { second } else { first };
        let guess = NormalPrior::new(first, 1e-4, 1e-3 * (second - first).abs(), 0.1);
        [NormalPrior::reference(), guess].map(|prior| {
            let mut level = Robust::new(Model::new(prior).unwrap());
            (0..300).for_each(|row| _ = level.observe(value(row)));
            level.refused()
        })
    };
    for (held, lasts) in [(7, 1), (10, 10), (40, 1), (40, 50), (100, 100)] {
        for (first, second) in [(20.0, 21.0), (3.3e-6, 3.2e-6), (0.0, 1.0), (0.013, -0.021)] {
            assert_eq!(refused(first, second, held, lasts), [0; 2], "{first} {held} {lasts}");
        }
    }
    for (first, code) in [(20.0, 65_535.0), (20.0, 0.0), (3.3e-6, 6.5e-2), (0.0, -999.0)] {
        assert_eq!(refused(first, code, 40, 5)[0], 5, "{first} {code}");
    }
}

#[test]
fn a_stuck_spell_shrinks_neither_the_noise_nor_the_error_bar() {
    for (window, after) in [(None, 0), (None, 500), (Some(100), 0), (Some(100), 500)] {
        let results = runs(200, |rng| {
            let mut noise = Noise::White.draw(5500 + after, rng);
            let stuck = noise[500];
            noise[500..5500].fill(stuck);
            let fit = Job::Level.fit(&Job::Level.log(&noise, rng), window);
            (fit.robust, fit.refused.len())
        });
        let tally = Tally::of(results.iter().map(|result| result.0));
        println!("{window:?}, {after} rows after the spell: {tally}");
        // Clean readings lose a row in under 1% of runs, and the spell must add nothing to that.
        let losses = results.iter().filter(|result| result.1 > 0).count();
        assert!(tally.covers(0.9) && losses <= results.len() / 100, "{losses}");
    }
}

#[test]
fn a_machine_that_was_off_is_not_refused_when_it_starts() {
    let rng = &mut Pcg32::new(1, 2);
    let prior = Prior::isotropic(10.0, regression::Noise::learned(0.1, 1.0));
    let mut model =
        Robust::new(Regression::<f32, 2>::with_forgetting(prior, Forgetting::window(500)).unwrap());
    for row in 0..6500 {
        let on = f64::from(!(500..5500).contains(&row));
        let drive = on * normal(rng);
        let speed = 2.0 * drive + on * 0.1 * normal(rng);
        assert_eq!(model.observe(&[1.0, drive as f32], speed as f32), Ok(()), "row {row}");
    }
    assert!(Miss::of(model.posterior().unwrap().coefficient(1), 2.0).covers());
}

#[test]
fn rounded_readings_and_set_points_keep_their_exact_answer() {
    for job in JOBS {
        let same = runs(200, |rng| {
            let mut log = job.log(&Noise::White.draw(500, rng), rng);
            let step = job.noise_sd() as f32;
            for row in &mut log {
                row.1 = (row.1 / step).round() * step;
            }
            job.fit(&log, None).refused.is_empty()
        });
        let share = same.iter().filter(|&&same| same).count() as f64 / same.len() as f64;
        assert!(share >= 0.99 - 3.0 * (0.0099 / same.len() as f64).sqrt(), "{job:?}: {share}");
    }
    // A quiet meter at five set points: its steps are the signal's, and no sign of its resolution.
    let mut line =
        Robust::new(Regression::<f32, 2>::new(Prior::flat(regression::Noise::Unknown)).unwrap());
    for (point, error) in [(0.0, 0.0), (1.0, 1.0), (2.0, -1.0), (3.0, 0.0), (4.0, 1.0)] {
        (0..100).for_each(|_| _ = line.observe(&[1.0, point], 200.0 * point + error));
    }
    let gain = line.posterior().unwrap().coefficient(1).unwrap();
    assert!((gain.location() - 200.0).abs() < 0.5 && gain.scale() < 2.0, "{gain:?}");
}
