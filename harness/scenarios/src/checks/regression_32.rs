//! The largest regression, which must fit the board with 16 KB of RAM in both floats.

use core::any::Any;

use microbayes::regression::{Config, Noise, Prior, Regression};
use microbayes::{Forgetting, Pcg32, Real};
use microbayes_math::variate;

use crate::{Outcome, Report};

// In flash, which leaves the RAM to the state.
static SINGLE: Config<f32, 32> = config();
static DOUBLE: Config<f64, 32> = config();

const fn config<T: Real>() -> Config<T, 32> {
    let prior = Prior::isotropic(T::TWO, Noise::learned(T::HALF, T::ONE));
    Config { prior, forgetting: Forgetting::window(500) }
}

/// Runs the scenario.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let configs: [&dyn Any; 2] = [&SINGLE, &DOUBLE];
    let config = configs.into_iter().find_map(|config| config.downcast_ref::<Config<T, 32>>());
    let mut model = Regression::borrowing(config.expect("a configuration for each float"));
    // Asked before it has started, it would need a second state on the stack.
    model.reset()?;
    let mut rng = Pcg32::new(32, 1);
    for _ in 0..200 {
        report.next_step();
        let x: [T; 32] = core::array::from_fn(|_| variate::uniform::<T, _>(&mut rng) - T::HALF);
        let reading = x[0] - x[31] + T::of(0.1) * variate::normal(&mut rng);
        report.float("scale", model.predictive(&x)?.scale());
        model.observe(&x, reading)?;
    }
    report.floats("mean", model.map()?.as_slice());
    report.floats("sd", model.posterior()?.sd()?.as_slice());
    Ok(())
}
