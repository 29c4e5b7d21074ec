//! The robust form on a sensor that is filtered, coarse, glitchy and stuck, from its first reading.

use microbayes::conjugate::{Model, NormalPrior, PoissonPrior};
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression, RobustRegression};
use microbayes::{Pcg32, Real};
use microbayes_math::variate;

use crate::{Outcome, Report};

/// Runs the scenario.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    calibration::<T>(report)?;
    levels::<T>(report)
}

/// The error of each reading, in sds, and whether it is an error code instead.
fn sensor<T: Real>() -> impl FnMut(u32, &mut Pcg32) -> Option<T> {
    let mut noise = T::ZERO;
    move |step, rng| {
        if !(400..450).contains(&step) {
            noise = T::of(0.9) * noise + T::of(0.44) * variate::normal(rng);
        }
        let shift = if step < 500 { T::ZERO } else { T::of(30.0) };
        (step != 1 && !(200..230).contains(&step)).then_some(noise + shift)
    }
}

#[inline(never)]
fn calibration<T: Real>(report: &mut Report) -> Outcome {
    let prior =
        Prior::diagonal([T::ZERO; 2], [T::of(100.0), T::ONE], Noise::learned(T::HALF, T::ONE));
    let mut model = RobustRegression::<T, 2>::deferred(
        *Regression::deferred(prior, Forgetting::window(200)).config(),
    );
    let (rng, mut error) = (&mut Pcg32::new(1, 1), sensor::<T>());
    let mut buffer = [0; RobustRegression::<f64, 2>::MAX_BYTES];
    for step in 0..600 {
        report.next_step();
        let counts = (T::of(1200.0) + T::of(600.0) * variate::uniform(rng)).round();
        let degrees = error(step, rng).map(|error| T::of(0.05) * counts + T::of(0.2) * error);
        let features = [T::ONE, if step == 300 { T::of(65_535.0) } else { counts }];
        report.integer(
            "accepted",
            model.observe(&features, degrees.unwrap_or(T::of(655.35))).is_ok(),
        );
        let (gain, next) =
            (model.posterior()?.coefficient(1)?, model.predictive(&[T::ONE, counts])?);
        report.floats("gain and next", &[gain.location(), gain.scale(), gain.dof(), next.scale()]);
        // In the middle of the check of the first rows, and long after it.
        if step == 20 || step == 599 {
            let saved = model.save(&mut buffer)?;
            report.bytes("snapshot", saved);
            model.restore(saved)?;
        }
    }
    report.float("derived", model.posterior()?.derived(|&[offset, gain]| offset / gain)?.scale());
    report.integer("refused", model.refused());
    Ok(())
}

#[inline(never)]
fn levels<T: Real>(report: &mut Report) -> Outcome {
    let mut level = Robust::new(Model::new(NormalPrior::<T>::reference())?);
    let mut rate = Robust::new(Model::new(PoissonPrior::<T>::jeffreys())?);
    let (rng, mut error) = (&mut Pcg32::new(2, 1), sensor::<T>());
    for step in 0..500 {
        report.next_step();
        let error = error(step, rng);
        let reading =
            error.map_or(T::of(65_535.0), |error| (T::of(20.1) + T::of(0.4) * error).round());
        let count = error.map_or(65_535, |error| (T::of(9.0) * error.squared()).to_u64() as u32);
        report.integer(
            "accepted",
            u8::from(level.observe(reading).is_ok()) + 2 * u8::from(rate.observe(count).is_ok()),
        );
    }
    level.merge(&level.clone())?;
    let (mean, events) = (level.posterior()?.mean(), rate.posterior()?);
    report.floats("level", &[mean.location(), mean.scale(), level.effective_readings()]);
    report.floats("rate", &[events.mean(), events.sd(), rate.predictive()?.sd()]);
    Ok(())
}
