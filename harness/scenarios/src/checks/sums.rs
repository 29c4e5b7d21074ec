//! Every operation of the integer sums, for each kind of value. Chips multiply in different ways.

use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression};
use microbayes::sums::{Buffered, Count, Number, Sample, Sums};
use microbayes::{Pcg32, Real, rand_core::Rng};

use crate::shared::counts::counts;
use crate::{Outcome, Report};

/// Runs the scenario.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    // The first two fill their whole range, with either sign.
    of_kind::<T, i16>(report, Sums::new(), |counts, low| (counts << 4) + (low >> 28) as i16)?;
    let wide = |counts, low: u32| (i32::from(counts << 4) << 8) + (low >> 20).cast_signed();
    of_kind::<T, i32>(report, Sums::new(), wide)?;
    let float = |counts, low| f32::from(counts) * 0.01 + f32::from(low as u8) * 1e-4;
    of_kind::<T, f32>(report, Sums::with_steps([1.0 / 4096.0, 0.25, 1.0 / 64.0])?, float)?;

    let (mut buffered, mut count) = (Buffered::<3>::new(), Count::new());
    for (x, y) in (0..53).map(counts::<2>()) {
        buffered.observe(&x.map(|x| x << 4), y)?;
        count.observe(y.unsigned_abs().into())?;
    }
    report.bytes("buffered", buffered.flush().save(&mut [0; 128])?);
    let rate = count.solve()?;
    numbers(report, "rate", &[rate.mean, rate.sd])
}

#[inline(never)]
fn of_kind<T: Real, V: Sample>(
    report: &mut Report,
    mut sums: Sums<V, 3>,
    value: impl Fn(i16, u32) -> V,
) -> Outcome {
    let prior = Prior::isotropic(T::of(1e6), Noise::learned(T::ONE, T::ONE));
    let mut model = Regression::<T, 3>::with_forgetting(prior, Forgetting::window(400))?;
    let (mut whole, mut rng, mut next) = (sums, Pcg32::new(2, 1), counts::<2>());
    for _ in 0..6 {
        report.next_step();
        for (x, y) in (0..25).map(&mut next) {
            sums.observe(&x.map(|x| value(x, rng.next_u32())), value(y, rng.next_u32()))?;
        }
        whole.merge(&sums)?;
        sums.drain_into(&mut model)?;
        report.floats("drained", model.map()?.as_slice());
        let fit = whole.solve()?;
        let reading = fit.predictive(&[value(5, 0); 2])?;
        numbers(report, "coefficients", &fit.coefficients())?;
        numbers(report, "sd", &fit.sd()?)?;
        numbers(report, "reading", &[reading.mean, reading.sd, fit.noise_sd()?])?;
        report.float("as a float", reading.mean.to_float::<T>());
    }
    let mut buffer = [0; 128];
    sums.restore(whole.save(&mut buffer)?)?;
    report.bytes("snapshot", sums.save(&mut buffer)?);
    Ok(())
}

fn numbers(report: &mut Report, label: &str, numbers: &[Number]) -> Outcome {
    for number in numbers {
        report.integer(label, number.to_fixed(32)?.cast_unsigned());
    }
    Ok(())
}
