//! What the regression costs, in `f32`, with a diagonal prior and learned noise.

use microbayes::nalgebra::SVector;
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression, State};
use microbayes::{Size, Supported};

use crate::shared::readings::readings;
use crate::{Meter, Operation, Outcome};

/// Measures each operation.
pub fn measure(meter: &mut Meter) -> Outcome {
    updates::<2>(meter, "regression/2", "tracking/2")?;
    updates::<3>(meter, "regression/3", "tracking/3")?;
    updates::<4>(meter, "regression/4", "tracking/4")?;
    updates::<8>(meter, "regression/8", "tracking/8")?;
    updates::<13>(meter, "regression/13", "tracking/13")?;
    updates::<16>(meter, "regression/16", "tracking/16")?;
    others(meter)
}

/// An estimator, and where firmware would read its coefficients.
type Learner<const D: usize> = (Regression<f32, D>, [f32; D]);

/// One update that leaves the coefficients ready to use.
fn update<const D: usize>((model, ready): &mut Learner<D>, (x, y): &([f32; D], f32)) -> bool
where
    Size<D>: Supported,
{
    model.observe(x, *y).is_ok() && model.map().is_ok_and(|map| store(&map, ready))
}

#[inline]
fn store<const D: usize>(map: &SVector<f32, D>, ready: &mut [f32; D]) -> bool {
    [*ready] = map.data.0;
    true
}

fn learner<const D: usize>(forgetting: Forgetting<f32>) -> microbayes::Result<Learner<D>>
where
    Size<D>: Supported,
{
    let prior = Prior::diagonal([0.0; D], [10.0; D], Noise::learned(0.1, 1.0));
    Ok((Regression::with_forgetting(prior, forgetting)?, [0.0; D]))
}

fn operation<const D: usize>(name: &'static str, warm_up: u32, runs: u32) -> Operation
where
    Size<D>: Supported,
{
    Operation { name, state_bytes: size_of::<State<f32, D>>(), warm_up, runs }
}

#[inline(never)]
fn updates<const D: usize>(meter: &mut Meter, plain: &'static str, fading: &'static str) -> Outcome
where
    Size<D>: Supported,
{
    for (name, forgetting) in [(plain, Forgetting::None), (fading, Forgetting::window(1000))] {
        // The runs hold at least their share of reviews, so that the mean is that of the steady state.
        let operation = operation::<D>(name, 1500, 2048);
        meter.measure(operation, &mut learner::<D>(forgetting)?, readings(0.0), update);
    }
    Ok(())
}

#[inline(never)]
fn others(meter: &mut Meter) -> Outcome {
    let mut careful = learner::<8>(Forgetting::None)?;
    let steady = operation::<8>("regression/8/careful", 512, 256);
    meter.measure(steady, &mut careful, readings(1000.0), update);

    let idle = operation::<8>("tracking/8/idle", 512, 256);
    meter.measure(idle, &mut learner::<8>(Forgetting::window(1000))?, |_| ([1.0; 8], 2.0), update);

    let (mut model, _) = learner::<8>(Forgetting::None)?;
    let mut reading = readings::<8>(0.0);
    let observe = operation::<8>("regression/8/surprise", 1500, 2048);
    meter.measure(observe, &mut model, &mut reading, |model, (x, y)| model.observe(x, *y));
    let read = |name| operation::<8>(name, 0, 16);
    meter.measure(read("regression/8/predictive"), &mut model, &mut reading, |model, (x, _)| {
        model.predictive(x)
    });
    meter.measure(read("regression/8/interval"), &mut model, &mut reading, |model, (x, _)| {
        model.predictive(x)?.interval(0.95)
    });
    meter.measure(read("regression/8/sd"), &mut model, |_| (), |model, ()| model.posterior()?.sd());
    let other = model.clone();
    meter.measure(
        read("regression/8/merge"),
        &mut model,
        |_| &other,
        |model, other| model.merge(other),
    );
    Ok(())
}
