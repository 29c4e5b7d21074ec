//! What the regression costs, with a diagonal prior and learned noise.
//!
//! Every row is measured from a fresh start on each of the [`INPUTS`], and gives the largest figures.

use microbayes::prelude::*;
use microbayes::regression::{Config, Noise, Prior, Regression, State};
use microbayes::{Pcg32, Real, Size, Supported};

use crate::shared::readings::{INPUTS, Row, rows};
use crate::{Meter, Operation, Outcome};

/// Short, so that a run sees an idle feature's trial to its end. Longer windows cost no more.
const WINDOW: Forgetting<f32> = Forgetting::window(100);

/// Measures each operation.
pub fn measure(meter: &mut Meter) -> Outcome {
    updates::<f32, 2>(meter, &["regression/2", "tracking/2"])?;
    updates::<f32, 3>(meter, &["regression/3"])?;
    updates::<f32, 4>(meter, &["regression/4", "tracking/4"])?;
    updates::<f32, 7>(meter, &["regression/7"])?;
    updates::<f32, 8>(meter, &["regression/8", "tracking/8"])?;
    updates::<f32, 13>(meter, &["regression/13"])?;
    updates::<f32, 16>(meter, &["regression/16", "tracking/16"])?;
    updates::<f32, 24>(meter, &["regression/24"])?;
    updates::<f64, 3>(meter, &["regression/3"])?;
    updates::<f64, 8>(meter, &["regression/8"])?;
    other_updates(meter)?;
    queries(meter)
}

fn prior<T: Real, const D: usize>() -> Prior<T, D>
where
    Size<D>: Supported,
{
    Prior::isotropic(T::of(10.0), Noise::learned(T::of(0.1), T::ONE))
}

fn operation<T: Real, const D: usize>(name: &'static str, warm_up: u32, runs: u32) -> Operation
where
    Size<D>: Supported,
{
    let state_bytes = size_of::<State<T, D>>() + size_of::<u64>(); // With the count.
    Operation { name, state_bytes, warm_up, runs }
}

/// Measures `call` as it teaches a new estimator, on each input.
#[inline(never)]
fn learning<T: Real, const D: usize, O>(
    meter: &mut Meter,
    name: &'static str,
    config: &Config<T, D>,
    call: fn(&mut Regression<T, D>, &Row<T, D>) -> O,
) -> Outcome
where
    Size<D>: Supported,
{
    // Started in place: the smallest board has no room for a second copy of the largest model.
    let model = &mut Regression::unchecked(*config);
    meter.of::<T>().hardest(|meter| {
        for input in INPUTS {
            model.reset()?;
            meter.measure(operation::<T, D>(name, 200, 420), model, rows(input), call);
        }
        Ok(())
    })
}

/// A device's loop, which learns and gets the prediction error. A second name is with forgetting.
#[inline(never)]
fn updates<T: Real, const D: usize>(meter: &mut Meter, names: &[&'static str]) -> Outcome
where
    Size<D>: Supported,
{
    for (name, forgetting) in names.iter().zip([Forgetting::None, Forgetting::window(100)]) {
        learning::<T, D, _>(
            meter,
            name,
            &Config { prior: prior(), forgetting },
            |model, (x, y)| Some(model.observe(x, *y).ok()??.error),
        )?;
    }
    Ok(())
}

#[inline(never)]
fn other_updates(meter: &mut Meter) -> Outcome {
    let config = &Config::<f32, 8> { prior: prior(), forgetting: Forgetting::None };
    learning(meter, "regression/8/surprise", config, |model, (x, y)| model.observe(x, *y))?;
    learning(meter, "regression/8/weighted", config, |model, (x, y)| {
        model.observe_weighted(x, *y, 2.0).is_ok()
    })?;
    let observe: fn(&mut Regression<f32, 8>, &Row<f32, 8>) -> bool =
        |model, (x, y)| model.observe(x, *y).is_ok();
    let short = Config { forgetting: Forgetting::window(10), ..*config };
    learning(meter, "tracking/8/window-10", &short, observe)?;
    let prior = config.prior.with_feature_noise([0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]);
    learning(meter, "tracking/8/feature-noise", &Config { prior, forgetting: WINDOW }, observe)?;
    meter.hardest(|meter| {
        for input in INPUTS {
            let first = operation::<f32, 8>("tracking/8/first-deferred", 0, 1);
            let model = &mut Regression::deferred(config.prior, WINDOW);
            meter.measure(first, model, rows(input), observe);
        }
        Ok(())
    })
}

/// An estimator, and what the calls that are made of it need beside it.
struct Bench<const D: usize>
where
    Size<D>: Supported,
{
    model: Regression<f32, D>,
    other: Regression<f32, D>,
    rng: Pcg32,
    page: [u8; Regression::<f32, 8>::MAX_BYTES],
}

/// Measures `call` after 3 readings and after 100, on each input. The mean is of the second.
#[inline(never)]
fn asking<const D: usize, O>(
    meter: &mut Meter,
    name: &'static str,
    call: fn(&mut Bench<D>, &Row<f32, D>) -> O,
) -> Outcome
where
    Size<D>: Supported,
{
    let forgetting = if name.starts_with("tracking") { WINDOW } else { Forgetting::None };
    meter.hardest(|meter| {
        for (input, (age, runs)) in INPUTS.into_iter().flat_map(|i| [(i, (3, 0)), (i, (100, 4))]) {
            let (mut model, mut row) =
                (Regression::with_forgetting(prior(), forgetting)?, rows(input));
            (0..age).map(&mut row).try_for_each(|(x, y)| model.update(&x, y).map(drop))?;
            let (rng, page) = (Pcg32::new(1, 1), [0; _]);
            let mut bench = Bench { model, other: model, rng, page };
            model.save(&mut bench.page)?;
            meter.measure(operation::<f32, D>(name, 1, runs), &mut bench, row, call);
        }
        Ok(())
    })
}

#[inline(never)]
fn queries(meter: &mut Meter) -> Outcome {
    asking::<2, _>(meter, "regression/2/coefficients", |it, _| it.model.map())?;
    asking::<4, _>(meter, "regression/4/coefficients", |it, _| it.model.map())?;
    asking::<8, _>(meter, "regression/8/coefficients", |it, _| it.model.map())?;
    asking::<8, _>(meter, "regression/8/predictive", |it, (x, _)| it.model.predictive(x))?;
    asking::<8, _>(meter, "regression/8/interval", |it, (x, _)| {
        it.model.predictive(x)?.interval(0.95)
    })?;
    asking::<8, _>(meter, "regression/8/sd", |it, _| it.model.posterior()?.sd())?;
    asking::<8, _>(meter, "regression/8/covariance", |it, _| it.model.posterior()?.covariance())?;
    asking::<8, _>(meter, "regression/8/evidence", |it, _| it.model.ln_evidence())?;
    asking::<8, _>(meter, "regression/8/draw", |it, _| it.model.posterior()?.draw(&mut it.rng))?;
    asking::<8, _>(meter, "regression/8/merge", |it, _| it.model.merge(&it.other))?;
    asking::<8, _>(meter, "regression/8/save", |it, _| it.model.save(&mut it.page).is_ok())?;
    asking::<8, _>(meter, "regression/8/restore", |it, _| it.model.restore(&it.page).is_ok())?;
    asking::<8, _>(meter, "tracking/8/forget", |it, _| it.model.forget(10))
}
