//! NIST's Statistical Reference Datasets, under the reference prior.

use microbayes::Error;
use microbayes::conjugate::{Model, NormalModel, NormalPrior};
use microbayes_tests::{assert_relative, reference_text};

use crate::support::Scalar;

fn fitted(readings: &[f64]) -> Result<NormalModel<f64>, Error> {
    let mut model = Model::new(NormalPrior::reference())?;
    model.observe_all(readings).map(|()| model)
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn univariate_sets_match_their_certified_values() -> Result<(), Error> {
    for name in ["NumAcc1", "NumAcc2", "NumAcc3", "NumAcc4", "Michelso", "Mavro", "Lew"] {
        let text = reference_text(&format!("nist/univariate/{name}.dat"));
        let certified = |label: &str| {
            let after = text.lines().find_map(|line| line.split_once(label)).expect(label).1;
            after.split_whitespace().next().unwrap().parse::<f64>().unwrap()
        };
        let header = if name == "Michelso" { 30 } else { 60 };
        let readings: Vec<f64> = text
            .lines()
            .skip(header)
            .flat_map(str::split_whitespace)
            .map(|x| x.parse().unwrap())
            .collect();
        let mean = fitted(&readings)?.posterior()?.mean();
        assert_relative(mean.location(), certified("ybar:"), 1e-14);
        assert_relative(mean.scale() * (readings.len() as f64).sqrt(), certified(" s:"), 1e-8);
        assert_eq!(mean.dof(), readings.len() as f64 - 1.0);
    }
    Ok(())
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn mcmc_sets_match_their_certified_posteriors() -> Result<(), Error> {
    let certified = reference_text("nist/mcmc/certified_transcribed.csv");
    let row = |start: &str| -> Vec<f64> {
        let values = certified.lines().find_map(|line| line.strip_prefix(start)).expect(start);
        values.split(',').map(|value| value.parse().unwrap()).collect()
    };
    for name in ["mcmc01", "mcmc06"] {
        let text = reference_text(&format!("nist/mcmc/{name}_transcribed.csv"));
        let readings: Vec<f64> = text.lines().skip(1).map(|x| x.parse().unwrap()).collect();
        let known = fitted(&readings)?.posterior()?;

        // Parsing moves the readings, in mcmc06 by 1% of their sd of 0.1. Their differences are
        // exact, and the certified posterior shifts and stretches with them.
        let (origin, n) = (readings[0], readings.len() as f64);
        let shift = readings.iter().map(|x| x - origin).sum::<f64>() / n;
        let squares: f64 = readings.iter().map(|x| (x - origin - shift).powi(2)).sum();
        let stretch = (squares / (n - 1.0)).sqrt() / 0.1;
        assert_relative(stretch, 1.0, if name == "mcmc01" { 1e-7 } else { 1e-2 });

        let (mu, sigma) = (row(&format!("{name},mu,")), row(&format!("{name},sigma,")));
        let (mean, sd) = (summary(&known.mean())?, summary(&known.sd())?);
        assert_relative(mean[1], stretch * mu[1], 1e-13);
        for column in [0, 2, 3, 4] {
            assert_relative(
                mean[column],
                origin + shift + stretch * (mu[column] - mu[0]),
                2.0 * f64::EPSILON,
            );
        }
        for (actual, certified) in sd.into_iter().zip(sigma) {
            assert_relative(actual, stretch * certified, 1e-13);
        }
    }
    Ok(())
}

/// The mean, the sd and three quantiles, as NIST lists them.
fn summary(known: &dyn Scalar) -> Result<[f64; 5], Error> {
    let [mean, sd] = known.mean_and_sd().map(Option::unwrap);
    Ok([mean, sd, known.quantile(0.025)?, known.quantile(0.5)?, known.quantile(0.975)?])
}
