//! Independent noise costs next to nothing, and filtered noise is covered.

use crate::sensor::Noise::{self, Drifting, Filtered, Held, MovingMean, White};
use crate::trial::{Fitted, JOBS, Job, Report, Tally, runs};

fn fits(seeds: u64, job: Job, noise: Noise, rows: usize, window: Option<u32>) -> Vec<Fitted> {
    runs(seeds, |rng| job.fit(&job.log(&noise.draw(rows, rng), rng), window))
}

#[test]
fn clean_readings_keep_the_exact_means_and_almost_the_exact_width() {
    let mut report = Report::default();
    for job in JOBS.into_iter().chain([Job::EightFeatures]) {
        for (rows, window) in [(50, None), (200, None), (2000, None), (2000, Some(200))] {
            let fits = fits(300, job, White, rows, window);
            let count = fits.len() as f64;
            let same = fits.iter().filter(|fit| fit.robust.error == fit.exact.error).count() as f64
                / count;
            let wider =
                fits.iter().map(|fit| fit.robust.width() / fit.exact.width()).sum::<f64>() / count;
            let holds = same >= 0.99 - 3.0 * (0.0099 / count).sqrt() && wider <= 1.05;
            report.line(
                holds,
                format!("{job:?} {rows} {window:?}: {same:.3} the same, {wider:.3} as wide"),
            );
        }
    }
    report.finish();
}

fn covers(noises: &[Noise], rows: usize, window: Option<u32>, [least, widest]: [f64; 2]) {
    let mut report = Report::default();
    for &noise in noises {
        for job in JOBS {
            let fits = fits(if rows > 2000 { 100 } else { 200 }, job, noise, rows, window);
            let [robust, exact] = [
                Tally::of(fits.iter().map(|fit| fit.robust)),
                Tally::of(fits.iter().map(|fit| fit.exact)),
            ];
            let holds = robust.covers(least) && robust.is_within(robust.over_oracle(), widest);
            report.line(
                holds,
                format!("{noise:?} {job:?} {rows} {window:?}: {robust}; exact {exact}"),
            );
        }
    }
    report.finish();
}

const FILTERS: [Noise; 6] =
    [Filtered(0.5), Filtered(0.9), Filtered(0.98), MovingMean(8), Held(10), Held(40)];

#[test]
fn filtered_noise_is_covered() {
    covers(&FILTERS, 2000, None, [0.9, 1.5]);
}

#[test]
fn filtered_noise_is_covered_with_a_window() {
    covers(&FILTERS, 2000, Some(500), [0.9, 2.1]);
}

#[test]
fn a_short_log_is_covered() {
    covers(&[Filtered(0.5), Filtered(0.9), MovingMean(8), Held(10)], 200, None, [0.89, 2.1]);
}

#[test]
fn a_slow_drift_under_white_noise_is_covered() {
    covers(&[Drifting(0.1, 500.0), Drifting(0.3, 200.0)], 20_000, None, [0.9, 1.5]);
}
