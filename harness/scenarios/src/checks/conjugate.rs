//! Every conjugate model: learning, weights, merging, forgetting, draws and snapshots.

use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, Censored, Comparison, Events, ExponentialPrior, Likelihood,
    Model, MultivariateMeanPrior, MultivariatePrior, NormalMeanPrior, NormalPrior,
    NormalVariancePrior, PoissonPrior, Saved, Trials,
};
use microbayes::prelude::*;
use microbayes::{Pcg32, Real};

use crate::{Outcome, Report};

/// Runs the scenario.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let (pressure, one, worth) = (T::of(101_325.0), T::ONE, T::of(3.0));
    let covariance =
        [[2.0, 0.5, 0.0], [0.5, 1.0, -0.3], [0.0, -0.3, 4.0]].map(|row| row.map(T::of));
    let centre = [pressure, one, -one];

    let both = exercise(report, NormalPrior::about(pressure, one, worth))?;
    let mean = exercise(report, NormalMeanPrior::new(pressure, worth, one))?;
    let comparison = Comparison::new([both.ln_evidence()?, mean.ln_evidence()?])?;
    report.floats("ln_probabilities", &comparison.ln_probabilities());
    let averaged = comparison.average([both.predictive()?, mean.predictive()?.into()]);
    report.float("averaged", averaged.ln_density(pressure));

    exercise(report, NormalVariancePrior::about(pressure, one, worth))?;
    exercise(report, MultivariatePrior::about(centre, covariance, worth))?;
    exercise(report, MultivariateMeanPrior::about(centre, covariance, worth))?;
    let batch = Trials { successes: 70, trials: 1000 };
    let faults = exercise(report, BernoulliPrior::about(T::of(0.2), T::of(20.0)))?;
    also(report, faults, batch)?;
    let wakes = exercise(report, CategoricalPrior::new([one, worth, worth]))?;
    also(report, wakes, [9, 0, 500].as_slice())?;
    let events = Events { count: 12_345, exposure: T::of(250.5) };
    let clicks = exercise(report, PoissonPrior::about(T::of(55.0), one))?;
    also(report, clicks, events)?;
    let seals = exercise(report, ExponentialPrior::lifetime(pressure, worth))?;
    also(report, seals, Censored(pressure))
}

/// Feeds a model readings from its own predictive, and returns it.
#[inline(never)]
fn exercise<T: Real, R: Copy, F>(report: &mut Report, prior: F) -> microbayes::Result<Model<F>>
where
    F: Saved<
            Real = T,
            Predictive: Draw<T, Value = R>,
            PlugIn: Density<T, Value = R>,
            Posterior: Draw<T>,
        > + Likelihood<R>,
{
    let mut rng = Pcg32::new(1, 1);
    let (mut model, mut weighted) = (Model::new(prior)?, Model::new(prior)?);
    let mut fading = Model::with_forgetting(prior, Forgetting::window(8))?;
    for step in 0..40 {
        report.next_step();
        let reading = model.predictive()?.draw(&mut rng);
        for model in [&mut model, &mut fading] {
            report.float("ln_predictive", model.ln_predictive(reading)?);
            model.observe(reading)?;
        }
        weighted.observe_weighted(reading, T::from_u32(step).squared() * T::of(1e3))?;
        report.float("plug-in", weighted.plug_in().map_or(T::ZERO, |it| it.ln_density(reading)));
    }
    fading.forget(30)?;
    weighted.merge(&model)?;
    report.float("ln_evidence", weighted.ln_evidence()?);
    for model in [&model, &weighted, &fading, &Model::new(model.next_prior()?)?] {
        let posterior = model.posterior()?;
        report.float("draw", posterior.ln_density(posterior.draw(&mut rng)));
        report.bytes("snapshot", model.save(&mut [0; 500]).unwrap_or_default());
    }
    Ok(model)
}

/// A model's other kind of reading.
#[inline(never)]
fn also<R: Copy, F: Likelihood<R>>(
    report: &mut Report,
    mut model: Model<F>,
    reading: R,
) -> Outcome {
    report.float("ln_predictive", model.ln_predictive(reading)?);
    model.observe(reading)?;
    report.float("ln_evidence", model.ln_evidence()?);
    Ok(())
}
