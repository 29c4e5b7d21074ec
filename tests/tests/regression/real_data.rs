//! Honest intervals on the shipped CO2 log, one step ahead.

use microbayes::basis::{self, Phase};
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression};

#[test]
fn co2_forecasts_are_close_and_their_intervals_hold() {
    let prior = Prior::isotropic(1000.0, Noise::learned(0.5, 1.0));
    let mut model = Regression::<f32, 6>::with_forgetting(prior, Forgetting::factor(0.98)).unwrap();
    let (mut scored, mut inside, mut squared_errors) = (0.0, 0.0, 0.0);
    let log = include_str!("../../../harness/scenarios/data/co2.csv");
    for row in csv::Reader::from_reader(log.as_bytes()).deserialize() {
        let (_date, week, ppm): (String, u16, Option<f32>) = row.unwrap();
        let Some(ppm) = ppm else { continue };
        let harmonics = Phase::at_tick(28 * u64::from(week), 1461).unwrap().harmonics();
        let x =
            basis::features([1.0, f32::from(week) / 52.0].into_iter().chain(harmonics)).unwrap();
        if model.count() >= 50 {
            let forecast = model.predictive(&x).unwrap();
            scored += 1.0;
            inside += f32::from(forecast.interval(0.95).unwrap().contains(ppm));
            squared_errors += (ppm - forecast.location()).powi(2);
        }
        model.observe(&x, ppm).unwrap();
    }
    let (rmse, coverage) = ((squared_errors / scored).sqrt(), inside / scored);
    assert_eq!(scored, 2175.0);
    assert!(rmse <= 0.45 && (0.935..=0.965).contains(&coverage), "{rmse} {coverage}");
}
