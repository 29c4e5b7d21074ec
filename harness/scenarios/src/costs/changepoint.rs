//! What the change point detector and its snapshots cost, in `f32`, on a level with unknown noise.

use microbayes::Pcg32;
use microbayes::changepoint::{Detector, level_prior};
use microbayes::conjugate::NormalPrior;
use microbayes::prelude::*;
use microbayes_math::variate;

use crate::{Meter, Operation, Outcome};

type Level<const K: usize> = Detector<NormalPrior<f32>, K>;

/// Measures each operation.
pub fn measure(meter: &mut Meter) -> Outcome {
    observe::<8>(meter, "changepoint/8")?;
    let mut detector = observe::<16>(meter, "changepoint")?;
    let operation =
        |name| Operation { name, state_bytes: size_of::<Level<16>>(), warm_up: 0, runs: 4 };
    let mut page = [0; Level::<16>::MAX_BYTES];
    let save = operation("changepoint/save");
    meter.measure(save, &mut page, |_| &detector, |page, detector| detector.save(page).is_ok());
    let restore = operation("changepoint/restore");
    meter.measure(restore, &mut detector, |_| &page, |detector, page| detector.restore(*page));
    Ok(())
}

#[inline(never)]
fn observe<const K: usize>(meter: &mut Meter, name: &'static str) -> microbayes::Result<Level<K>> {
    let mut detector = Level::<K>::new(level_prior(0.0, 1.0))?;
    let mut rng = Pcg32::new(1, 1);
    let reading = |step: u32| 3.0 * (step / 250 % 2) as f32 + variate::normal::<f32, _>(&mut rng);
    let operation = Operation { name, state_bytes: size_of::<Level<K>>(), warm_up: 50, runs: 250 };
    meter.measure(operation, &mut detector, reading, |detector, x| detector.observe(*x));
    Ok(detector)
}
