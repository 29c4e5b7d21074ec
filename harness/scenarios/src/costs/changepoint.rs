//! What the change point detector and its snapshots cost, on a signal and on a level with unknown noise.

use microbayes::changepoint::{Detector, Signal, level_prior};
use microbayes::conjugate::NormalPrior;
use microbayes::prelude::*;
use microbayes::{Pcg32, Real, Result};
use microbayes_math::variate;

use crate::{Meter, Operation, Outcome};

type Level<T, const K: usize> = Detector<NormalPrior<T>, K>;

/// Measures each operation.
pub fn measure(meter: &mut Meter) -> Outcome {
    signal::<16>(meter, "changepoint/signal");
    signal::<8>(meter, "changepoint/signal/8");
    observe::<f32, 8>(meter, "changepoint/8")?;
    observe::<f64, 8>(meter, "changepoint/8")?;
    let mut detector = observe::<f32, 16>(meter, "changepoint")?;
    let operation =
        |name| Operation { name, state_bytes: size_of::<Level<f32, 16>>(), warm_up: 0, runs: 4 };
    let interval = Operation { runs: 1, ..operation("changepoint/interval") };
    meter.measure(
        interval,
        &mut detector,
        |_| 0.95,
        |detector, &p| detector.predictive()?.interval(p),
    );
    let mut page = [0; Level::<f32, 16>::MAX_BYTES];
    let save = operation("changepoint/save");
    meter.measure(save, &mut page, |_| &detector, |page, detector| detector.save(page).is_ok());
    let restore = operation("changepoint/restore");
    meter.measure(restore, &mut detector, |_| &page, |detector, page| detector.restore(*page));
    Ok(())
}

/// A level that steps by 3 sds of its noise.
fn readings<T: Real>() -> impl FnMut(u32) -> T {
    let mut rng = Pcg32::new(1, 1);
    move |step| T::from_u32(3 * (step / 250 % 2)) + variate::normal(&mut rng)
}

#[inline(never)]
fn signal<const K: usize>(meter: &mut Meter, name: &'static str) {
    let mut detector = Detector::<Signal<f32>, K>::default();
    let operation = Operation { name, state_bytes: size_of_val(&detector), warm_up: 50, runs: 250 };
    meter.measure(operation, &mut detector, readings::<f32>(), |detector, x| detector.observe(*x));
}

#[inline(never)]
fn observe<T: Real, const K: usize>(meter: &mut Meter, name: &'static str) -> Result<Level<T, K>> {
    let mut detector = Detector::new(level_prior(T::ZERO, T::ONE))?;
    let reading = readings::<T>();
    let operation = Operation { name, state_bytes: size_of_val(&detector), warm_up: 50, runs: 250 };
    meter.of::<T>().measure(operation, &mut detector, reading, |detector, x| detector.observe(*x));
    Ok(detector)
}
