//! What the conjugate models cost, in `f32`, under proper priors.

use microbayes::Pcg32;
use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, ExponentialPrior, Likelihood, Model, MultivariateMeanPrior,
    MultivariatePrior, NormalMeanPrior, NormalPrior, NormalVariancePrior, PoissonPrior,
};
use microbayes::prelude::*;

use crate::{Meter, Operation, Outcome};

/// Measures each operation.
pub fn measure(meter: &mut Meter) -> Outcome {
    let identity = core::array::from_fn(|i| core::array::from_fn(|j| f32::from(i == j)));
    let normal = NormalPrior::about(20.0, 0.5, 2.0);
    let mut level = learn(meter, normal, &["update/normal", "predictive/normal"])?;
    learn(meter, NormalMeanPrior::new(20.0, 1.0, 0.5), &["update/normal-mean"])?;
    learn(meter, NormalVariancePrior::about(0.0, 0.5, 2.0), &["update/normal-variance"])?;
    learn(
        meter,
        MultivariatePrior::about([0.0; 4], identity, 5.0),
        &["update/multivariate4", "predictive/multivariate4"],
    )?;
    learn(
        meter,
        MultivariateMeanPrior::about([0.0; 4], identity, 5.0),
        &["update/multivariate-mean4"],
    )?;
    let mut faults = learn(meter, BernoulliPrior::about(0.1, 20.0), &["update/bernoulli"])?;
    learn(meter, CategoricalPrior::new([2.0; 8]), &["update/categorical8"])?;
    let mut clicks =
        learn(meter, PoissonPrior::about(4.0, 5.0), &["update/poisson", "predictive/poisson"])?;
    learn(meter, ExponentialPrior::lifetime(100.0, 3.0), &["update/exponential"])?;

    let state_bytes = size_of_val(level.state());
    let mut fading = Model::with_forgetting(normal, Forgetting::window(1000))?;
    let tracking =
        Operation { name: "update/normal/forgetting", state_bytes, warm_up: 8, runs: 64 };
    meter.measure(
        tracking,
        &mut fading,
        |step| 20.0 + (step % 3) as f32,
        |model, &x| model.observe(x),
    );

    let read = |name, state_bytes| Operation { name, state_bytes, warm_up: 0, runs: 4 };
    meter.measure(
        read("interval/normal", state_bytes),
        &mut level,
        |_| 0.95,
        |model, &p| model.predictive()?.interval(p),
    );
    let mut young = Model::new(normal)?;
    young.observe_all(&[19.0, 20.5, 21.0])?;
    meter.measure(
        read("interval/normal/3-readings", state_bytes),
        &mut young,
        |_| 0.95,
        |model, &p| model.predictive()?.interval(p),
    );
    meter.measure(
        read("interval/bernoulli", size_of_val(faults.state())),
        &mut faults,
        |_| 0.95,
        |model, &p| model.posterior()?.interval(p),
    );
    meter.measure(
        read("interval/poisson", size_of_val(clicks.state())),
        &mut clicks,
        |_| 0.95,
        |model, &p| model.posterior()?.interval(p),
    );
    Ok(())
}

/// Measures an update, and under a second name the log predictive density.
#[inline(never)]
fn learn<R: Copy, F>(
    meter: &mut Meter,
    prior: F,
    names: &[&'static str],
) -> microbayes::Result<Model<F>>
where
    F: Likelihood<R, Real = f32, PlugIn: Draw<f32, Value = R>>,
{
    let mut model = Model::new(prior)?;
    let (source, mut rng) = (model.plug_in()?, Pcg32::new(1, 1));
    let mut reading = |_| source.draw(&mut rng);
    let operation =
        |name| Operation { name, state_bytes: size_of::<F::State>(), warm_up: 8, runs: 192 };
    meter.measure(operation(names[0]), &mut model, &mut reading, |model, &x| model.observe(x));
    if let Some(name) = names.get(1) {
        meter
            .measure(operation(name), &mut model, &mut reading, |model, &x| model.ln_predictive(x));
    }
    Ok(model)
}
