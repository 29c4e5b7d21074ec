//! What a nonlinear fit costs, with its curve.

use microbayes::Real;
use microbayes::map::LeastSquares;
use microbayes::regression::Noise;

use crate::shared::battery::{START, residuals, simulate};
use crate::{Meter, Operation, Outcome};

/// Measures an iteration on 60 readings, with slopes by differences. More would outlast the timer of a
/// board with no FPU.
pub fn measure(meter: &mut Meter) -> Outcome {
    let readings = simulate::<f32>();
    let mut search = LeastSquares::new(START.map(f32::of), Noise::Unknown)?;
    let name = "least-squares/battery7/step";
    meter.measure(
        Operation { name, state_bytes: size_of_val(&search), warm_up: 0, runs: 2 },
        &mut search,
        |_| readings.get(..60).unwrap_or_default(),
        |search, &readings| search.step(|parameters| residuals(readings, parameters)),
    );
    Ok(())
}
