//! Every operation of the Kalman filter: on a barometer from a flat start, and on a pendulum.

use microbayes::math::{cos, sin};
use microbayes::prelude::*;
use microbayes::state_space::{
    Coefficient, Correlated, Covariance, Cycle, Jacobian, Kalman, Parts, Sensor, Transition, Trend,
};
use microbayes::{Pcg32, Real};
use microbayes_math::variate;

use crate::{Outcome, Report};

/// Runs the scenario.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let mut rng = Pcg32::new(1, 1);
    barometer::<T>(report, &mut rng)?;
    pendulum::<T>(report, &mut rng)?;
    robust::<T>(report, &mut rng)
}

/// The robust form on a filtered sensor, with a glitch at power-on and a burst later.
#[inline(never)]
fn robust<T: Real>(report: &mut Report, rng: &mut Pcg32) -> Outcome {
    let (mut filter, mut noise) = (Robust::new(Kalman::level(T::of(0.01), T::HALF)?), T::ZERO);
    for step in 0..400 {
        report.next_step();
        noise = T::of(0.8) * noise + variate::normal(rng);
        let reading = if step == 0 || (200..210).contains(&step) { T::of(65_535.0) } else { noise };
        filter.advance(T::ONE)?;
        report.integer("accepted", filter.observe(reading).is_ok());
    }
    report.floats(
        "level",
        &[filter.state(0)?.mean(), filter.state(0)?.sd(), filter.predictive()?.sd()],
    );
    report.bytes("snapshot", filter.save(&mut [0; 400])?);
    Ok(())
}

/// Every ready-made part, with uneven steps, gaps and a reading that is refused.
#[inline(never)]
fn barometer<T: Real>(report: &mut Report, rng: &mut Pcg32) -> Outcome {
    let slow = T::of(0.01);
    let (trend, tide) = (Trend::new(slow, slow * slow), Cycle::new(T::of(12.0), slow));
    let parts =
        (trend, tide, Correlated::new(T::ONE, T::TWO), Coefficient::about(T::of(20.0), slow));
    let mut filter = Kalman::<T, 6, _>::new(parts, T::HALF)?;
    for step in 0..200 {
        report.next_step();
        filter.advance(variate::uniform(rng))?;
        let degrees = T::of(20.0) + variate::normal(rng);
        let noise = if step == 50 { T::MAX } else { variate::normal(rng) };
        let outcome = filter.observe_at(&[degrees], T::of(101_325.0) + degrees + noise);
        if let Ok(Some(innovation)) = outcome {
            report.floats("innovation", &[innovation.error, innovation.variance]);
        }
    }
    let level = filter.state(0)?.interval(T::of(0.95))?;
    report.floats("level", &[level.lower, level.upper]);
    report.float("ln_evidence", filter.ln_evidence()?);
    let mut buffer = [0; 512];
    let saved = filter.save(&mut buffer)?;
    report.bytes("snapshot", saved);
    let mut listed = Kalman::<T, 6, Parts<T, 6>>::open(saved)?;
    listed.advance_pushed(T::of(100.0), &[slow; 6])?;
    report.float("forecast sd", listed.predict(&[T::ZERO])?.sd());
    report.floats("mean", &listed.mean()?);
    Ok(())
}

/// Own matrices and the extended form, in turn.
#[inline(never)]
fn pendulum<T: Real>(report: &mut Report, rng: &mut Pcg32) -> Outcome {
    let (dt, sd) = (T::of(0.05), T::of(0.02));
    let mut filter = Kalman::starting_at([T::HALF, T::ZERO], [T::of(0.3); 2])?;
    let noise = Covariance::new(&[[1e-6, 1e-5], [1e-5, 2e-4]].map(|row| row.map(T::of)))?;
    let small_swing = Transition::new([[T::ONE, dt], [-dt, T::ONE]], noise);
    let sensors = [Sensor::of_state(0, sd)?, Sensor::new([T::HALF, T::ONE], T::of(1e-6))?];
    for step in 0..100 {
        report.next_step();
        let reading = T::of(0.6) * cos(T::from_u32(step) * dt) + sd * variate::normal(rng);
        if step % 2 == 0 {
            let swing = |&[angle, speed]: &[T; 2]| [angle + speed * dt, speed - sin(angle) * dt];
            filter.advance_extended(swing, Jacobian::Differences, &noise)?;
            let slope = |x: &[T; 2]| [cos(x[0]), T::ZERO];
            filter.observe_extended(|x| sin(x[0]), Jacobian::Given(&slope), sd, reading)?;
        } else {
            filter.advance_by(&small_swing.with_control(&[[T::ZERO], [dt]], &[sd]))?;
            filter.observe_all(&sensors, &[Some(reading), (step % 7 == 0).then_some(T::ZERO)])?;
        }
        report.floats("mean", &filter.mean()?);
    }
    report.floats("covariance", filter.covariance()?.as_flattened());
    Ok(())
}
