//! What an update costs in the demo.

use microbayes::regression::State;

use crate::shared::co2;
use crate::{Meter, Operation, Outcome};

/// Measures the update over the whole log.
pub fn measure(meter: &mut Meter) -> Outcome {
    let readings = || co2::weeks::<f32>().filter_map(|week| Some((week.features, week.ppm?)));
    let operation = Operation {
        name: "tracking/co2",
        state_bytes: size_of::<State<f32, { co2::FEATURES }>>(),
        warm_up: 0,
        runs: readings().count() as u32,
    };
    let mut readings = readings();
    let next = |_| readings.next().expect("as many readings as runs");
    meter.measure(operation, &mut co2::model()?, next, |model, (x, ppm)| {
        model.observe(x, *ppm).map(|surprise| surprise.map(|surprise| surprise.error))
    });
    Ok(())
}
