//! The Mauna Loa log, and a model of it: a level, a trend and two yearly harmonics.

use microbayes::basis::{self, Phase};
use microbayes::regression::{Noise, Prior, Regression};
use microbayes::{Forgetting, Real, Result};

/// The level, the trend, and a sine and a cosine for each harmonic.
pub const FEATURES: usize = 6;

/// One row of the log.
pub struct Week<T> {
    /// As year-month-day.
    pub date: &'static str,
    /// The model's features.
    pub features: [T; FEATURES],
    /// Carbon dioxide in parts per million, if it was measured.
    pub ppm: Option<T>,
}

/// An estimator that knows no more than that the air holds a few hundred ppm.
pub fn model<T: Real>() -> Result<Regression<T, FEATURES>> {
    let prior = Prior::isotropic(T::of(1000.0), Noise::learned(T::HALF, T::ONE));
    Regression::with_forgetting(prior, Forgetting::factor(T::of(0.98)))
}

/// The log's rows, in order.
pub fn weeks<T: Real>() -> impl Iterator<Item = Week<T>> {
    include_str!("../../data/co2.csv").lines().skip(1).zip(0_u32..).map(|(line, week)| {
        let mut cells = line.split(',');
        // A year of 365¼ days is 1,461 quarter days, and a week is 28.
        let phase = Phase::at_tick(28 * u64::from(week), 1461).expect("the period is not zero");
        let years = T::from_u32(28 * week) / T::of(1461.0);
        let features = basis::features(basis::polynomial(years).take(2).chain(phase.harmonics()));
        Week {
            date: cells.next().expect("a date"),
            features: features.expect("harmonics do not end"),
            ppm: cells.nth(1).and_then(|ppm| ppm.parse().ok()).map(T::of),
        }
    })
}
