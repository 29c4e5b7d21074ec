//! The scalar distributions' quantiles, tails and densities, from tiny shapes to huge counts.

use microbayes::Real;
use microbayes::distribution::{
    Bernoulli, Beta, BetaBinomial, Binomial, Gamma, InverseGamma, Lomax, NegativeBinomial, Normal,
    Poisson, StudentT,
};
use microbayes::prelude::*;

use crate::{Outcome, Report};

/// Runs the scenario.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    continuous(report, &Normal::new(T::ONE, T::TWO)?)?;
    for shape in [0.01, 1.5, 12.0, 80.0, 1e7].map(T::of) {
        let (gamma, beta) = (Gamma::new(shape, T::TWO)?, Beta::new(shape, T::of(70.0))?);
        continuous(report, &gamma)?;
        continuous(report, &beta)?;
        continuous(report, &StudentT::new(T::ONE, T::TWO, shape)?)?;
        continuous(report, &InverseGamma::new(shape, T::TWO)?.sqrt())?;
        continuous(report, &Lomax::new(gamma))?;
        counts(report, &Poisson::new(shape)?)?;
        counts(report, &NegativeBinomial::new(gamma, T::ONE)?)?;
        counts(report, &Binomial::new(Bernoulli::new(beta.mean())?, 500))?;
        for trials in [9, 500] {
            report.float("beta-binomial", BetaBinomial::new(beta, trials).cdf(trials / 3));
        }
    }
    Ok(())
}

fn continuous<T: Real>(report: &mut Report, distribution: &dyn Quantiles<T, Value = T>) -> Outcome {
    for probability in [1e-12, 0.025, 0.4, 0.999].map(T::of) {
        report.next_step();
        let value = distribution.quantile(probability)?;
        report
            .floats("quantile", &[value, distribution.cdf(value), distribution.ln_density(value)]);
    }
    let interval = distribution.interval(T::of(0.95))?;
    report.floats("interval", &[interval.lower, interval.upper]);
    Ok(())
}

fn counts<T: Real>(report: &mut Report, distribution: &dyn Quantiles<T, Value = u32>) -> Outcome {
    let interval = distribution.interval(T::of(0.95))?;
    for count in [interval.lower, interval.upper] {
        report.next_step();
        report.integer("count", count);
        report.floats(
            "at the count",
            &[distribution.survival(count), distribution.ln_density(count)],
        );
    }
    Ok(())
}
