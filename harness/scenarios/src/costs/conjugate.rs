//! What the conjugate models cost, under proper priors.

use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, ExponentialPrior, Family, Likelihood, Model,
    MultivariateMeanPrior, MultivariatePrior, NormalMeanPrior, NormalModel, NormalPrior,
    NormalVariancePrior, PoissonPrior,
};
use microbayes::prelude::*;
use microbayes::{Pcg32, Real, Result};

use crate::{Failure, Meter, Operation, Outcome};

/// Measures each operation.
pub fn measure(meter: &mut Meter) -> Outcome {
    level::<f32>(meter)?;
    level::<f64>(meter)?;
    scalars(meter)?;
    vectors(meter)?;
    probabilities(meter)?;
    rates(meter)
}

fn normal<T: Real>() -> NormalPrior<T> {
    NormalPrior::about(T::of(20.0), T::HALF, T::TWO)
}

#[inline(never)]
fn level<T: Real>(meter: &mut Meter) -> Outcome {
    let meter = &mut meter.of::<T>();
    let fresh = Model::new(normal::<T>())?;
    let level = learn(meter, fresh, &["update/normal", "predictive/normal"])?;
    ask(
        meter,
        query("interval/normal", &level),
        [fresh, level],
        |_| T::of(0.95),
        |model, &p| model.predictive()?.interval(p),
    )?;
    Ok(())
}

#[inline(never)]
fn scalars(meter: &mut Meter) -> Outcome {
    let fading = Model::with_forgetting(normal::<f32>(), Forgetting::window(1000))?;
    learn(meter, fading, &["update/normal/forgetting"])?;
    learn(meter, Model::new(NormalMeanPrior::new(20.0_f32, 1.0, 0.5))?, &["update/normal-mean"])?;
    let noise = Model::new(NormalVariancePrior::about(0.0_f32, 0.5, 2.0))?;
    learn(meter, noise, &["update/normal-variance"])?;

    let mut level = Model::new(normal::<f32>())?;
    level.observe_all(&[19.0, 20.5, 21.0])?;
    let (other, mut page) = (level, [0; NormalModel::<f32>::MAX_BYTES]);
    let model = &mut level;
    meter.measure(query("evidence/normal", model), model, |_| (), |model, ()| model.ln_evidence());
    meter.measure(query("merge/normal", model), model, |_| other, Model::merge);
    meter.measure(
        query("save/normal", model),
        &mut page,
        |_| other,
        |page, model| model.save(page).is_ok(),
    );
    meter.measure(
        query("restore/normal", model),
        model,
        |_| page,
        |model, page| model.restore(page),
    );
    Ok(())
}

#[inline(never)]
fn vectors(meter: &mut Meter) -> Outcome {
    fn identity<const D: usize>() -> [[f32; D]; D] {
        core::array::from_fn(|i| core::array::from_fn(|j| f32::from(i == j)))
    }
    let four = Model::new(MultivariatePrior::about([0.0; 4], identity(), 5.0))?;
    learn(meter, four, &["update/multivariate4", "predictive/multivariate4"])?;
    let known_noise = Model::new(MultivariateMeanPrior::about([0.0; 4], identity(), 5.0))?;
    learn(meter, known_noise, &["update/multivariate-mean4"])?;

    let seven = MultivariatePrior::about([0.0; 7], identity(), 5.0);
    learn(meter, Model::new(seven)?, &["update/multivariate7", "predictive/multivariate7"])?;
    let fading = Model::with_forgetting(seven, Forgetting::window(1000))?;
    learn(meter, fading, &["update/multivariate7/forgetting"])?;
    Ok(())
}

#[inline(never)]
fn probabilities(meter: &mut Meter) -> Outcome {
    learn(meter, Model::new(CategoricalPrior::new([2.0_f32; 8]))?, &["update/categorical8"])?;
    let faults = Model::new(BernoulliPrior::about(0.1_f32, 20.0))?;
    let faults = [faults, learn(meter, faults, &["update/bernoulli"])?];
    ask(meter, query("interval/bernoulli", &faults[1]), faults, level_of, |model, &p| {
        model.posterior()?.interval(p)
    })?;
    ask(
        meter,
        query("interval/bernoulli/100-trials", &faults[1]),
        faults,
        level_of,
        |model, &p| model.predictive_batch(100)?.interval(p),
    )?;
    let draw = Operation { runs: 64, ..query("draw/bernoulli", &faults[1]) };
    meter.measure(
        draw,
        &mut Pcg32::new(1, 1),
        |run| faults[run as usize % 2],
        |rng, model| model.posterior().map(|known| known.draw(rng)),
    );
    Ok(())
}

#[inline(never)]
fn rates(meter: &mut Meter) -> Outcome {
    learn(meter, Model::new(ExponentialPrior::lifetime(100.0_f32, 3.0))?, &["update/exponential"])?;
    let busy = Model::new(PoissonPrior::about(500.0_f32, 5.0))?;
    learn(meter, busy, &["update/poisson-large", "predictive/poisson-large"])?;
    let clicks = Model::new(PoissonPrior::about(4.0_f32, 5.0))?;
    let clicks = [clicks, learn(meter, clicks, &["update/poisson", "predictive/poisson"])?];
    ask(meter, query("interval/poisson", &clicks[1]), clicks, level_of, |model, &p| {
        model.posterior()?.interval(p)
    })?;
    ask(meter, query("interval/poisson/next-count", &clicks[1]), clicks, level_of, |model, &p| {
        model.predictive_over(60.0)?.interval(p)
    })?;
    Ok(())
}

/// An interval's cost depends on the probability that it holds.
fn level_of(run: u32) -> f32 {
    [0.95, 0.9, 0.99, 0.999][run as usize % 4]
}

fn query<F: Family>(name: &'static str, model: &Model<F>) -> Operation {
    Operation { name, state_bytes: size_of_val(model.state()), warm_up: 0, runs: 4 }
}

/// Measures a question to a model that is fresh, and to one that has learned. The mean is the second's.
fn ask<F: Family, I, O>(
    meter: &mut Meter,
    operation: Operation,
    [mut fresh, mut taught]: [Model<F>; 2],
    mut input: impl FnMut(u32) -> I,
    call: fn(&mut Model<F>, &I) -> O,
) -> Outcome {
    meter.hardest(|meter| {
        meter.measure(Operation { warm_up: 8, runs: 0, ..operation }, &mut fresh, &mut input, call);
        meter.measure(operation, &mut taught, &mut input, call);
        Ok(())
    })
}

/// Measures an update, and under a second name the log predictive density.
#[inline(never)]
fn learn<T: Real, R: Copy, F>(
    meter: &mut Meter,
    mut model: Model<F>,
    names: &[&'static str],
) -> Result<Model<F>, Failure>
where
    F: Likelihood<R, Real = T, PlugIn: Draw<T, Value = R>>,
{
    let fresh = model;
    let (source, mut rng) = (model.plug_in()?, Pcg32::new(1, 1));
    let mut reading = |_| source.draw(&mut rng);
    let operation =
        |name| Operation { name, state_bytes: size_of::<F::State>(), warm_up: 8, runs: 192 };
    meter.measure(operation(names[0]), &mut model, &mut reading, |model, &x| model.observe(x));
    if let Some(name) = names.get(1) {
        ask(meter, operation(name), [fresh, model], reading, |model, &x| model.ln_predictive(x))?;
    }
    Ok(model)
}
