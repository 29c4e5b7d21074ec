//! Change points in a signal, a level and a rate, through a reboot and past damaged snapshots.

use microbayes::changepoint::{Detector, Segment, Settings, Signal, Weighs, level_prior};
use microbayes::conjugate::PoissonPrior;
use microbayes::estimator::{Persistent, Scores};
use microbayes::prelude::*;
use microbayes::{Pcg32, Real};
use microbayes_math::variate;

use crate::{Outcome, Report};

/// Runs the scenario.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let mut rng = Pcg32::new(1, 1);
    let forgetting = Forgetting::window(200);
    let settings = Settings { glitch_every: Some(100), forgetting, ..Settings::DEFAULT };
    watch(report, &mut Detector::new(Signal::new())?, |step| {
        let offset = if step == 40 { 900 } else { step / 90 * 8 + step / 10 };
        T::from_u32(101_325 + offset) + variate::normal(&mut rng)
    })?;
    let prior = level_prior(T::of(101_325.0), T::ONE);
    watch(report, &mut Detector::with_settings(prior, settings)?, |step| {
        let offset = if step == 40 { 900 } else { step / 90 * 4 };
        T::from_u32(101_325 + offset) + variate::normal(&mut rng)
    })?;
    watch(report, &mut Detector::new(PoissonPrior::new(T::ONE, T::of(0.2)))?.robust(), |step| {
        3 + step / 90 * 9 + (T::of(5.0) * variate::uniform(&mut rng)).to_u64() as u32
    })
}

#[inline(never)]
fn watch<
    T: Real,
    R: Copy,
    S: Segment<Scalar = T, Input = ()> + Weighs<R> + Scores<R> + Persistent,
>(
    report: &mut Report,
    detector: &mut Detector<S, 6>,
    mut reading: impl FnMut(u32) -> R,
) -> Outcome {
    for step in 0..240 {
        report.next_step();
        let reading = reading(step);
        report.float("ln_predictive", detector.ln_predictive(reading).unwrap_or(T::ZERO));
        report.integer("change", detector.observe(reading)?.map_or(0, |change| change.start));
        report.integer("run length", detector.run_length()?);
        report.float("change probability", detector.change_probability(10));
        // The first change is suspected here, and not yet confirmed.
        if step == 92 {
            reboot(report, detector)?;
        }
    }
    Ok(())
}

/// A board's bytes are compared with the host's, so each has restored what the other saved.
#[inline(never)]
fn reboot<S: Segment + Persistent>(report: &mut Report, detector: &mut Detector<S, 6>) -> Outcome {
    let mut page = [0xff; 1792];
    let length = detector.save(&mut page)?.len();
    report.bytes("snapshot", &page[..length]);
    detector.reset();
    page[length / 2] ^= 1;
    for damaged in [&page[..], &page[..length - 1], &page[length..]] {
        report.integer("refused", detector.restore(damaged).is_err());
    }
    page[length / 2] ^= 1;
    Ok(detector.restore(&page)?)
}
