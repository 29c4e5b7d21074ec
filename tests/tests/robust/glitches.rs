//! Glitches are left out, wherever they are. Shifts and pulses are not.

use microbayes::conjugate::{Model, MultivariatePrior, NormalPrior};
use microbayes::prelude::*;
use microbayes::regression::{self, Config, Gate, Prior, Regression};
use microbayes::robust::{Guarded, ValidRange};
use microbayes::{Error, Pcg32};

use crate::sensor::{Noise, normal, uniform};
use crate::trial::{JOBS, Job, Report, Row, Tally, runs};

const ROWS: usize = 1000;

/// Which rows go wrong.
#[derive(Clone, Copy, Debug)]
enum Rows {
    /// One of the first this many.
    OneOf(usize),
    /// 50 in a row, from a row between these.
    BurstFrom(usize, usize),
    Share(f64),
}

impl Rows {
    fn draw(self, rng: &mut Pcg32) -> Vec<usize> {
        let mut below = |limit: usize| (uniform(rng) * limit as f64) as usize;
        match self {
            Self::OneOf(limit) => vec![below(limit)],
            Self::BurstFrom(least, most) => (least + below(most - least)..).take(50).collect(),
            Self::Share(share) => (0..ROWS).filter(|_| uniform(rng) < share).collect(),
        }
    }
}

fn survives(jobs: &[Job], places: &[Rows], spoil: impl Fn(Job, &mut Row) + Sync) {
    let mut report = Report::default();
    for &job in jobs {
        for (&rows, window) in places.iter().flat_map(|rows| [(rows, None), (rows, Some(500))]) {
            let pairs = runs(150, |rng| {
                let mut log = job.log(&Noise::White.draw(ROWS, rng), rng);
                let clean = job.fit(&log, window).exact;
                rows.draw(rng).into_iter().for_each(|row| spoil(job, &mut log[row]));
                [job.fit(&log, window).robust, clean]
            });
            let [robust, clean] =
                [0, 1].map(|which| Tally::of(pairs.iter().map(|pair| pair[which])));
            let ratio = robust.rms_error / clean.rms_error;
            let holds = robust.covers(0.9) && ratio <= 1.15;
            report.line(
                holds,
                format!("{job:?} {rows:?} {window:?}: {robust}, {ratio:.3} of the clean error"),
            );
        }
    }
    report.finish();
}

const PLACES: [Rows; 6] = [
    Rows::OneOf(1),
    Rows::OneOf(30),
    Rows::OneOf(ROWS),
    Rows::BurstFrom(0, 30),
    Rows::BurstFrom(0, ROWS - 49),
    Rows::Share(0.05),
];

#[test]
fn an_error_code_in_the_reading_does_no_harm() {
    survives(&[JOBS[0], JOBS[1], JOBS[2], Job::EightFeatures], &PLACES, |_, row| row.1 = 65_535.0);
}

#[test]
fn an_error_code_in_a_feature_does_no_harm() {
    survives(&JOBS[1..], &PLACES, |_, row| row.0[1] = 65_535.0);
}

#[test]
fn an_error_code_in_a_feature_that_has_no_effect_does_no_harm() {
    survives(&[Job::EightFeatures], &PLACES, |_, row| row.0[5] = 65_535.0);
}

/// The rows that pass the usual gate, at 5 sds of the model's own predictive.
fn plainly_gated(job: Job, log: &[Row]) -> Vec<Row> {
    let (mut line, mut level) = (flat::<2>(), flat::<1>());
    let passes = |&(x, y): &Row| {
        let next = if job == Job::Level {
            level.predictive(&[1.0])
        } else {
            line.predictive(&[1.0, x[1]])
        };
        let is_far = next
            .is_ok_and(|next| next.sd().is_some_and(|sd| (y - next.location()).abs() > 5.0 * sd));
        !is_far && level.observe(&[1.0], y).and(line.observe(&[1.0, x[1]], y)).is_ok()
    };
    log.iter().copied().filter(passes).collect()
}

#[test]
fn glitches_of_ten_sds_do_less_harm_than_behind_a_plain_gate() {
    let mut report = Report::default();
    for job in JOBS {
        let triples = runs(200, |rng| {
            let mut log = job.log(&Noise::White.draw(ROWS, rng), rng);
            let clean = job.fit(&log, None).exact;
            Rows::Share(0.05)
                .draw(rng)
                .into_iter()
                .for_each(|row| log[row].1 += 10.0 * job.noise_sd() as f32);
            [job.fit(&log, None).robust, job.fit(&plainly_gated(job, &log), None).exact, clean]
        });
        let [robust, plain, clean] =
            [0, 1, 2].map(|which| Tally::of(triples.iter().map(|all| all[which])));
        let [ours, theirs] = [&robust, &plain].map(|tally| tally.rms_error / clean.rms_error);
        let line =
            format!("{job:?}: {robust}, {ours:.2} of the clean error; plain {plain}, {theirs:.2}");
        report.line(robust.covers(0.9) && ours <= theirs, line);
    }
    report.finish();
}

#[test]
fn a_burst_at_power_on_is_left_out_wherever_it_starts() {
    let mut report = Report::default();
    for job in [Job::Level, Job::SlowFeature, Job::WhiteFeature, Job::EightFeatures] {
        for start in 0..30 {
            let misses = runs(20, |rng| {
                let mut log = job.log(&Noise::White.draw(300, rng), rng);
                log[start..start + 50].iter_mut().for_each(|row| row.1 = 65_535.0);
                let refused = job.fit(&log, None).refused;
                (start..start + 50).any(|row| !refused.contains(&row))
            });
            let misses = misses.into_iter().filter(|&missed| missed).count();
            if misses > 0 {
                report.line(false, format!("{job:?} from row {start}: learned in {misses} runs"));
            }
        }
    }
    report.finish();
}

#[test]
fn a_burst_in_a_feature_at_power_on_is_left_out_wherever_it_starts() {
    let mut report = Report::default();
    for (job, column) in
        [(JOBS[1], 1), (JOBS[2], 1), (Job::EightFeatures, 1), (Job::EightFeatures, 5)]
    {
        for (length, window) in [(5, None), (20, None), (50, None), (50, Some(500))] {
            let results = runs(100, |rng| {
                let start = (20.0 * uniform(rng)) as usize;
                let mut log = job.log(&Noise::White.draw(300, rng), rng);
                log[start..start + length].iter_mut().for_each(|row| row.0[column] = 65_535.0);
                let refused = job.fit(&log, window).refused;
                ((start..start + length).all(|row| refused.contains(&row)), refused.len())
            });
            let share = results.iter().filter(|it| it.0).count() as f64 / results.len() as f64;
            let most = results.iter().map(|it| it.1).max().unwrap();
            let line =
                format!("{job:?} {column}, {length} rows, {window:?}: {share}; {most} refused");
            report.line(share >= 0.95, line);
        }
    }
    report.finish();
}

#[test]
fn a_real_set_point_at_power_on_is_kept() {
    // The current is far from all that follows. The voltage shows it, or the rest outlasts any burst.
    for (rest, ohms) in [(10, 0.02), (50, 0.02), (50, 1.0), (140, 0.0)] {
        let refused = runs(50, |rng| {
            let mut cell = Robust::new(flat::<2>());
            for row in 0..400 {
                let amps = if row < rest { 5.0 } else { 0.1 };
                let read = if row < rest { amps } else { amps + 1e-3 * normal(rng) };
                let volts = 4.2 - ohms * amps + 1e-4 * normal(rng);
                _ = cell.observe(&[1.0, read as f32], volts as f32);
            }
            cell.taken_back().filter(|&row| row < rest).count()
        });
        assert!(refused.iter().all(|&rows| rows < 2), "{rest} {ohms}: {refused:?}");
    }
}

#[test]
fn a_glitch_at_power_on_is_named_and_nothing_else() {
    let rng = &mut Pcg32::new(3, 4);
    for job in [Job::Level, Job::WhiteFeature, Job::EightFeatures] {
        // With a window, the prior is proper and has a guess at the noise.
        for (row, window) in (0..40).flat_map(|row| [(row, None), (row, Some(500))]) {
            let mut log = job.log(&Noise::White.draw(100, rng), rng);
            log[row].1 = 65_535.0;
            assert_eq!(job.fit(&log, window).refused, [row], "{job:?} {window:?}");
        }
    }
}

#[test]
fn a_known_noise_does_not_make_the_first_glitch_cost_sound_rows() {
    for (glitch, value) in (0..6).flat_map(|row| [(row, 655.35), (row, 65_535.0), (row, 60.0)]) {
        let rng = &mut Pcg32::new(glitch as u64, 5);
        let mut log = Job::WhiteFeature.log(&Noise::White.draw(100, rng), rng);
        log[glitch].1 = value;
        let prior = Prior::diagonal([0.0; 2], [100.0, 1.0], regression::Noise::known(0.2));
        let mut model = Robust::new(Regression::<f32, 2>::new(prior).unwrap());
        for (x, y) in log {
            _ = model.observe(&[1.0, x[1]], y);
        }
        let gain = model.posterior().unwrap().coefficient(1).unwrap();
        assert_eq!(model.refused(), 1, "{value} in row {glitch}");
        assert!((gain.location() - 0.05).abs() < 4.0 * gain.scale(), "{value} in row {glitch}");
    }
}

#[test]
fn a_row_is_scored_by_the_forecast_that_it_had() {
    let rng = &mut Pcg32::new(13, 14);
    for (noise, window) in [(Noise::White, None), (Noise::Filtered(0.9), Some(100))] {
        let mut log = Job::WhiteFeature.log(&noise.draw(300, rng), rng);
        log[200].1 = 655.35;
        let weak = Prior::diagonal([0.0; 2], [100.0, 1.0], regression::Noise::learned(0.2, 1.0));
        let forgets =
            |window| Regression::with_forgetting(weak, Forgetting::window(window)).unwrap();
        let mut plain = Robust::new(window.map_or(flat(), forgets));
        let mut scored = plain;
        for (x, y) in log.into_iter().map(|(x, y)| ([1.0, x[1]], y)) {
            let (forecast, (surprise, outcome)) =
                (plain.predictive(&x), scored.observe_scored(&x, y));
            assert_eq!((plain.observe(&x, y), forecast.is_ok()), (outcome, surprise.is_some()));
            if let Some((forecast, it)) = forecast.ok().zip(surprise) {
                assert!((it.error - (y - forecast.location())).abs() < 0.01 * it.scale);
                assert!(
                    (it.scale / forecast.scale() - 1.0).abs() < 1e-4 && it.dof == forecast.dof()
                );
            }
        }
        assert!(plain == scored && scored.refused() == 1);
    }
}

#[test]
fn a_batch_too_short_to_start_the_check_can_ask_for_it() {
    let mut level = Robust::new(Model::new(NormalPrior::<f32>::reference()).unwrap());
    for reading in [65_535.0, 20.1, 19.9, 20.2, 19.8, 20.0] {
        level.observe(reading).unwrap();
    }
    level.settle().unwrap();
    assert!((level.map().unwrap().mean - 20.0).abs() < 1e-5 && level.taken_back().eq([0]));
}

#[test]
fn a_lasting_shift_is_learned_at_most_150_rows_late() {
    for sds in [8.0, 30.0, 1e3, 1e7] {
        for job in JOBS {
            let lates = runs(20, |rng| {
                let mut log = job.log(&Noise::White.draw(ROWS, rng), rng);
                log[500..].iter_mut().for_each(|row| row.1 += (sds * job.noise_sd()) as f32);
                job.fit(&log, Some(100)).refused.len()
            });
            let latest = lates.into_iter().max().unwrap();
            println!("{job:?}, a shift of {sds} sd: {latest} rows refused");
            assert!(latest <= 150);
        }
    }
}

fn flat<const D: usize>() -> Regression<f32, D>
where
    microbayes::Size<D>: microbayes::Supported,
{
    Regression::new(Prior::flat(regression::Noise::Unknown)).unwrap()
}

#[test]
fn the_edges_of_pulses_are_kept() {
    let rng = &mut Pcg32::new(5, 6);
    let mut cell = Robust::new(flat::<2>());
    for row in 0..5000 {
        // The current's own noise has no effect on the voltage, and the pulses are a row or 20 long.
        let amps = if row % 1000 == 500 || row % 1000 > 979 { 5.0 } else { 0.0 };
        let volts = 4.2 - 0.02 * amps + 1e-4 * normal(rng);
        cell.observe(&[1.0, (amps + 1e-3 * normal(rng)) as f32], volts as f32).unwrap();
    }
    assert!((cell.map().unwrap()[1] + 0.02).abs() < 1e-5);
}

#[test]
fn a_valid_range_keeps_out_what_lasts() {
    let exact =
        Config { prior: Prior::flat(regression::Noise::Unknown), forgetting: Forgetting::None };
    let ranges = [ValidRange(1.0, 1.0), ValidRange(0.0, 4095.0)];
    let config = Guarded::new(exact).with_valid_readings(-40.0, 125.0).with_valid_features(ranges);
    let mut model = Robust::start(&config).unwrap();
    let rng = &mut Pcg32::new(7, 8);
    for (features, reading) in Job::WhiteFeature.log(&Noise::White.draw(ROWS, rng), rng) {
        assert_eq!(model.observe(&[1.0, features[1]], 655.35_f32), Err(Error::Outlier));
        assert_eq!(model.observe(&[1.0, -1.0], reading), Err(Error::Outlier));
        model.observe(&[1.0, features[1]], reading).unwrap();
    }
    assert_eq!((model.count(), model.refused()), (1000, 2000));
    assert!(Robust::<_>::start(config.with_valid_readings(1.0, 0.0)).is_err());
}

#[test]
fn one_wild_vector_does_not_cost_the_covariance() {
    let rng = &mut Pcg32::new(9, 10);
    for glitch in [0, 1, 5, 300] {
        let mut model = Robust::new(Model::new(MultivariatePrior::<f32, 2>::reference()).unwrap());
        for row in 0..500 {
            let usual = [normal(rng) as f32, 10.0 + normal(rng) as f32];
            _ = model.observe(if row == glitch { [65_535.0; 2] } else { usual });
        }
        let sd = model.predictive().unwrap().marginal(1).unwrap().scale();
        assert!(model.refused() == 1 && (sd - 1.0).abs() < 4.0 / 1000_f32.sqrt(), "{sd}");
    }
}

#[test]
fn the_gate_alone_refuses_the_same_rows() {
    let rng = &mut Pcg32::new(11, 12);
    let mut log = Job::WhiteFeature.log(&Noise::White.draw(ROWS, rng), rng);
    log[300..350].iter_mut().for_each(|row| row.1 = 655.35);
    log[700].0[1] = 65_535.0;
    let (mut model, mut gate) = (flat::<2>(), Gate::new(6.0));
    let rows = log.iter().enumerate();
    let refused =
        rows.filter(|(_, (x, y))| model.observe_gated(&[1.0, x[1]], *y, &mut gate).is_err());
    let expected: Vec<usize> = (300..350).chain([700]).collect();
    assert_eq!(refused.map(|(row, _)| row).collect::<Vec<_>>(), expected);
    assert_eq!((gate.refused, Job::WhiteFeature.fit(&log, None).refused), (51, expected));
}

#[test]
fn an_error_code_in_a_feature_that_has_only_rested_is_named() {
    for (row, window) in
        [0, 3, 9, 30, 99].into_iter().flat_map(|row| [(row, None), (row, Some(500))])
    {
        let rng = &mut Pcg32::new(row as u64, 4);
        let mut log = Job::WhiteFeature.log(&Noise::White.draw(200, rng), rng);
        for resting in &mut log[..100] {
            (resting.0[1], resting.1) = (1800.0, 50.0 + 0.2 * normal(rng) as f32);
        }
        log[row].0[1] = 65_535.0;
        assert_eq!(Job::WhiteFeature.fit(&log, window).refused, [row], "{window:?}");
    }
}
