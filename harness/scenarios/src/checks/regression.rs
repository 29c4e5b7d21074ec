//! Every operation of the regression, on raw ADC counts and on a barometer.

use microbayes::nalgebra::SMatrix;
use microbayes::prelude::*;
use microbayes::regression::{Gate, Noise, Prior, Regression};
use microbayes::{Pcg32, Real, basis};
use microbayes_math::variate;

use crate::{Outcome, Report};

/// Runs the scenario.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let mut rng = Pcg32::new(1, 1);
    merging::<T>(report, &mut rng)?;
    tracking::<T>(report, &mut rng)
}

/// Two devices fit a quadratic to 12-bit counts, with weights, and are merged.
#[inline(never)]
fn merging<T: Real>(report: &mut Report, rng: &mut Pcg32) -> Outcome {
    let covariance = [[1e4, -1.0, 0.0], [-1.0, 1.0, 0.0], [0.0, 0.0, 1e-4]];
    let covariance = SMatrix::from(covariance.map(|column| column.map(T::of)));
    let prior = Prior::full(&[T::ZERO; 3].into(), &covariance, Noise::learned(T::HALF, T::ONE))?;
    let mut devices = [Regression::new(prior)?, Regression::new(prior)?];
    for step in 0..400 {
        report.next_step();
        let raw = (variate::uniform::<T, _>(rng) * T::of(4095.0)).round();
        let reading = (T::of(2e-6) * raw + T::of(0.03)) * raw + T::of(0.05) * variate::normal(rng);
        let (x, weight) = (basis::features(basis::polynomial(raw))?, T::from_u32(1 + step % 3));
        if let Some(surprise) = devices[step as usize % 2].observe_weighted(&x, reading, weight)? {
            report.floats("surprise", &[surprise.error, surprise.scale, surprise.dof]);
        }
    }
    let [mut model, other] = devices;
    model.merge(&other)?;
    report.float("ln_evidence", model.ln_evidence()?);
    report.float("plug-in sd", model.plug_in(&[T::ONE; 3])?.sd());
    summarise(report, &model, rng)?;
    summarise(report, &Regression::new(model.next_prior()?)?, rng)
}

/// A pressure as a feature, through a glitch, a gap in time and an idle spell.
#[inline(never)]
fn tracking<T: Real>(report: &mut Report, rng: &mut Pcg32) -> Outcome {
    let prior = Prior::isotropic(T::of(100.0), Noise::known(T::of(0.1)));
    let mut model = Regression::with_forgetting(prior, Forgetting::window(40))?;
    let mut gate = Gate::new(T::of(5.0));
    for step in 0..1200 {
        report.next_step();
        let swing = if (300..1100).contains(&step) { T::HALF } else { variate::normal(rng) };
        let bump = basis::radial(swing, &[T::ONE], T::TWO)?.fold(T::ZERO, |_, bump| bump);
        let noise = if step == 150 { T::of(65_535.0) } else { T::of(0.1) * variate::normal(rng) };
        let x = [T::ONE, T::of(101_325.0) + swing, bump];
        report.integer("accepted", model.observe_gated(&x, bump + noise, &mut gate).is_ok());
        report.float("fit", model.predictive(&x)?.location());
        if step == 200 {
            model.forget(25)?;
        }
    }
    summarise(report, &model, rng)
}

#[inline(never)]
fn summarise<T: Real>(report: &mut Report, model: &Regression<T, 3>, rng: &mut Pcg32) -> Outcome {
    let posterior = model.posterior()?;
    report.floats("mean", model.map()?.as_slice());
    report.floats("sd", posterior.sd()?.as_slice());
    report.floats("covariance", posterior.covariance()?.as_slice());
    report.floats("draw", posterior.draw(rng)?.coefficients.as_slice());
    let mut buffer = [0; Regression::<f64, 3>::MAX_BYTES];
    let saved = model.save(&mut buffer)?;
    report.bytes("snapshot", saved);
    report.integer("restored", Regression::<T, 3>::from_snapshot(saved)? == *model);
    Ok(())
}
