//! What a Kalman filter's step costs: one advance, and a reading from each sensor.

use microbayes::prelude::*;
use microbayes::state_space::{Belief, Cycle, Kalman, Part, Trend};
use microbayes::{Size, Supported};

use crate::shared::kalman::{Dense, Drifting, Kinematic, NOISE_SD, System, readings};
use crate::{Meter, Operation, Outcome, shared};

/// Measures each operation.
pub fn measure(meter: &mut Meter) -> Outcome {
    dense::<2, 1>(meter, "kalman/2x1")?;
    dense::<6, 3>(meter, "kalman/6x3")?;
    dense::<9, 3>(meter, "kalman/9x3")?;
    kinematic::<6, 3, 2>(meter, "kalman/6x3/kinematic")?;
    kinematic::<9, 3, 3>(meter, "kalman/9x3/kinematic")?;
    drifting::<2>(meter, "drift/2")?;
    drifting::<6>(meter, "drift/6")?;
    drifting::<13>(meter, "drift/13")?;
    of_parts::<1, _>(meter, "kalman/level", Kalman::level(0.01, NOISE_SD)?);
    let trend = Trend::new(0.01, 1e-4);
    of_parts::<2, _>(meter, "kalman/trend", Kalman::new(trend, NOISE_SD)?);
    let parts = (trend, [24.0, 12.0].map(|period| Cycle::new(period, 1e-3)));
    let mut filter = of_parts::<6, _>(meter, "kalman/seasons", Kalman::new(parts, NOISE_SD)?);
    meter.measure(operation::<6>("kalman/seasons/interval"), &mut filter, drop, |filter, ()| {
        filter.state(0)?.interval(0.95)
    });

    let (robust, mut next) =
        (&mut Robust::new(Kalman::<f32, 2, _>::new(trend, NOISE_SD)?), readings());
    let operation =
        Operation { state_bytes: size_of_val(robust), ..operation::<2>("kalman/trend/robust") };
    meter.measure(
        operation,
        robust,
        |step| (0.5, next(step)),
        |filter, &(elapsed, [reading])| {
            filter.advance(elapsed).is_ok() && filter.observe(reading).is_ok()
        },
    );
    Ok(())
}

fn operation<const N: usize>(name: &'static str) -> Operation
where
    Size<N>: Supported,
{
    Operation { name, state_bytes: size_of::<Belief<f32, N>>(), warm_up: 16, runs: 32 }
}

#[inline(never)]
fn dense<const N: usize, const M: usize>(meter: &mut Meter, name: &'static str) -> Outcome
where
    Size<N>: Supported,
{
    let filter = &mut Dense::<N, M>::new(&System::dense())?;
    meter.measure(operation::<N>(name), filter, readings(), Dense::step);
    Ok(())
}

#[inline(never)]
fn kinematic<const N: usize, const M: usize, const K: usize>(
    meter: &mut Meter,
    name: &'static str,
) -> Outcome
where
    Size<N>: Supported,
{
    let filter = &mut Kinematic::<N, M, K>::new()?;
    meter.measure(operation::<N>(name), filter, readings(), Kinematic::step);
    Ok(())
}

#[inline(never)]
fn drifting<const D: usize>(meter: &mut Meter, name: &'static str) -> Outcome
where
    Size<D>: Supported,
{
    let rows = shared::readings::readings::<D>(0.0);
    meter.measure(operation::<D>(name), &mut Drifting::new()?, rows, |filter, (x, y)| {
        filter.step(x, *y)
    });
    Ok(())
}

/// From a flat start, which is the worst case, and with the evidence.
#[inline(never)]
fn of_parts<const N: usize, P: Part<f32>>(
    meter: &mut Meter,
    name: &'static str,
    mut filter: Kalman<f32, N, P>,
) -> Kalman<f32, N, P>
where
    Size<N>: Supported,
{
    let mut next = readings();
    let input = |step| (0.5, next(step));
    meter.measure(operation::<N>(name), &mut filter, input, |filter, &(elapsed, [reading])| {
        filter.advance(elapsed).is_ok() && filter.observe(reading).is_ok()
    });
    filter
}
