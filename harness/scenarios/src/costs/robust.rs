//! What the robust form costs, from a fresh start on each of the regression's inputs. The worst call
//! is among the first, where an error code in the second row is being taken back.

use microbayes::conjugate::{Conjugate, Model, NormalPrior, PoissonPrior};
use microbayes::prelude::*;
use microbayes::regression::{Config, Gate, Noise, Prior, Regression, RobustRegression};
use microbayes::robust::{GuardedState, Screened};
use microbayes::{Size, Supported};

use crate::shared::readings::{INPUTS, Input, Row, rows};
use crate::{Meter, Operation, Outcome};

/// Measures each operation.
pub fn measure(meter: &mut Meter) -> Outcome {
    updates::<2>(meter, "robust/2")?;
    updates::<4>(meter, "robust/4")?;
    updates::<8>(meter, "robust/8")?;
    gated(meter)?;
    queries(meter);
    levels(meter)
}

fn config<const D: usize>() -> Config<f32, D>
where
    Size<D>: Supported,
{
    let prior = Prior::isotropic(10.0, Noise::learned(0.1, 1.0));
    Config { prior, forgetting: Forgetting::window(100) }
}

fn operation<E: Screened>(name: &'static str, warm_up: u32, runs: u32) -> Operation {
    Operation { name, state_bytes: size_of::<GuardedState<E>>() + size_of::<u64>(), warm_up, runs }
}

/// The rows of an input, with an error code in two of them.
fn glitchy<const D: usize>(input: Input) -> impl FnMut(u32) -> Row<f32, D> {
    let mut row = rows(input);
    move |step| match (row(step), step) {
        ((features, _), 1 | 150) => (features, 65_535.0),
        (row, _) => row,
    }
}

#[inline(never)]
fn updates<const D: usize>(meter: &mut Meter, name: &'static str) -> Outcome
where
    Size<D>: Supported,
{
    meter.hardest(|meter| {
        let mut model = RobustRegression::deferred(config::<D>());
        for input in INPUTS {
            model.restart()?;
            let operation = operation::<Config<f32, D>>(name, 200, 420);
            meter.measure(operation, &mut model, glitchy(input), |model, (x, y)| {
                model.observe(x, *y).is_ok()
            });
        }
        Ok(())
    })
}

#[inline(never)]
fn gated(meter: &mut Meter) -> Outcome {
    meter.hardest(|meter| {
        for input in INPUTS {
            let mut both = (Regression::<f32, 8>::start(config())?, Gate::new(5.0));
            let state_bytes = size_of_val(&both) - size_of::<Config<f32, 8>>();
            let operation =
                Operation { name: "tracking/8/gated", state_bytes, warm_up: 200, runs: 420 };
            meter.measure(operation, &mut both, glitchy(input), |(model, gate), (x, y)| {
                model.observe_gated(x, *y, gate).is_ok()
            });
        }
        Ok(())
    })
}

#[inline(never)]
fn queries(meter: &mut Meter) {
    let (mut model, mut row) = (RobustRegression::deferred(config::<2>()), glitchy(INPUTS[1]));
    (0..100).map(&mut row).for_each(|(x, y)| _ = model.observe(&x, y));
    let asking = |name| operation::<Config<f32, 2>>(name, 1, 4);
    meter.measure(asking("robust/2/interval"), &mut model, &mut row, |model, (x, _)| {
        model.predictive(x)?.interval(0.95)
    });
    meter.measure(asking("robust/2/derived"), &mut model, row, |model, _| {
        model.posterior()?.derived(|&[offset, gain]| offset / gain)
    });
}

#[inline(never)]
fn levels(meter: &mut Meter) -> Outcome {
    let mut level = Robust::new(Model::new(NormalPrior::<f32>::reference())?);
    let first = operation::<Conjugate<NormalPrior<f32>>>("robust/normal", 200, 100);
    meter.measure(first, &mut level, glitchy::<2>(INPUTS[0]), |level, &(_, y)| {
        level.observe(y).is_ok()
    });
    let mut rate = Robust::new(Model::new(PoissonPrior::<f32>::jeffreys())?);
    let first = operation::<Conjugate<PoissonPrior<f32>>>("robust/poisson", 200, 100);
    let mut row = glitchy::<2>(INPUTS[0]);
    meter.measure(
        first,
        &mut rate,
        |step| (3.0 * row(step).1) as u32,
        |rate, &count| rate.observe(count).is_ok(),
    );
    Ok(())
}
