//! Change points in a level and in a rate, through a reboot and past damaged snapshots.

use microbayes::changepoint::{Detector, Settings, level_prior};
use microbayes::conjugate::{Likelihood, PoissonPrior, Saved};
use microbayes::prelude::*;
use microbayes::{Pcg32, Real};
use microbayes_math::variate;

use crate::{Outcome, Report};

/// Runs the scenario.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let mut rng = Pcg32::new(1, 1);
    let forgetting = Forgetting::window(200);
    let settings = Settings { glitch_every: Some(100), forgetting, ..Settings::DEFAULT };
    watch(report, level_prior(T::of(101_325.0), T::ONE), settings, |step| {
        let offset = if step == 40 { 900 } else { step / 90 * 4 };
        T::from_u32(101_325 + offset) + variate::normal(&mut rng)
    })?;
    watch(report, PoissonPrior::new(T::ONE, T::of(0.2)), Settings::DEFAULT, |step| {
        3 + step / 90 * 9 + (T::of(5.0) * variate::uniform(&mut rng)).to_u64() as u32
    })
}

#[inline(never)]
fn watch<T: Real, R: Copy, F: Saved<Real = T> + Likelihood<R>>(
    report: &mut Report,
    prior: F,
    settings: Settings<T>,
    mut reading: impl FnMut(u32) -> R,
) -> Outcome {
    let mut detector = Detector::<F, 8>::with_settings(prior, settings)?;
    for step in 0..240 {
        report.next_step();
        let reading = reading(step);
        report.float("ln_predictive", detector.ln_predictive(reading)?);
        report.integer("change", detector.observe(reading)?.map_or(0, |change| change.start));
        report.integer("run length", detector.run_length()?);
        report.float("change probability", detector.change_probability(10));
        // The first change is suspected here, and not yet confirmed.
        if step == 92 {
            reboot(report, &mut detector)?;
        }
    }
    Ok(())
}

/// A board's bytes are compared with the host's, so each has restored what the other saved.
#[inline(never)]
fn reboot<F: Saved>(report: &mut Report, detector: &mut Detector<F, 8>) -> Outcome {
    let mut page = [0xff; 1024];
    let length = detector.save(&mut page)?.len();
    report.bytes("snapshot", &page[..length]);
    *detector = Detector::deferred(*detector.prior(), *detector.settings());
    page[length / 2] ^= 1;
    for damaged in [&page[..], &page[..length - 1], &page[length..]] {
        report.integer("refused", detector.restore(damaged).is_err());
    }
    page[length / 2] ^= 1;
    Ok(detector.restore(&page)?)
}
