//! How far each filter in `f32` is from ours in `f64`, on a level with a rate. The tests hold that one to
//! the batch posterior in high precision.

use anyhow::Result;
use microbayes::state_space::{Covariance, Kalman, Sensor, Transition};
use microbayes::{Pcg32, Real};
use microbayes_math::variate::normal;
use peers_frame::{Run, Unit, workload};

use crate::peers::{self, Contest, Input, Problem, enter_peers};

/// The time between readings.
const STEP: f32 = 0.01;

struct Case {
    name: &'static str,
    offset: f64,
    start_sd: f32,
    noise_sd: f32,
    /// How far the level and the rate wander in a step.
    drifts: [f32; 2],
    steps: usize,
}

const MILD: Case = Case {
    name: "",
    offset: 0.0,
    start_sd: 10.0,
    noise_sd: 1.0,
    drifts: [1e-3, 1e-4],
    steps: 20_000,
};
const CASES: [Case; 4] = [
    Case { name: "offset", offset: 101_325.0, start_sd: 1e5, ..MILD },
    Case { name: "vague", offset: 20.0, start_sd: 1e8, ..MILD },
    Case { name: "sure", offset: 1.0, start_sd: 1e3, noise_sd: 1e-3, drifts: [1e-6, 1e-7], ..MILD },
    Case {
        name: "long",
        offset: 1000.0,
        start_sd: 1e3,
        drifts: [1e-5, 0.0],
        steps: 10_000_000,
        ..MILD
    },
];

/// Our filter, and its step.
fn ours<T: Real>(
    problem: &Problem<2, 1>,
) -> Result<(Kalman<T, 2>, Transition<T, 2>, Sensor<T, 2>)> {
    let of = |value: f32| T::of(value.into());
    let noise = Covariance::diagonal(problem.drift_variances.map(of))?;
    Ok((
        Kalman::starting_at([T::ZERO; 2], [of(problem.start_variance).sqrt(); 2])?,
        Transition::new(problem.transition.map(|row| row.map(of)), noise),
        Sensor::of_state(0, of(problem.noise_variance).sqrt())?,
    ))
}

struct Errors<'a> {
    run: &'a Run<'a>,
    readings: Vec<f32>,
    /// At some steps: its number, and the means and sds in `f64`.
    truth: Vec<(usize, [f64; 2], [f64; 2])>,
}

impl Contest<2, 1> for Errors<'_> {
    fn enter<S>(
        &mut self,
        name: &'static str,
        mut filter: S,
        step: fn(&mut S, &Input<2, 1>),
        mean: fn(&S) -> [f32; 2],
    ) {
        let (mut worst, mut truth) = (0.0_f64, self.truth.iter().peekable());
        for (index, &reading) in self.readings.iter().enumerate() {
            step(&mut filter, &([[1.0, 0.0]], [reading]));
            if let Some((_, exact, sd)) = truth.next_if(|(at, ..)| *at == index) {
                for (i, found) in mean(&filter).into_iter().enumerate() {
                    let error = (f64::from(found) - exact[i]).abs() / sd[i];
                    worst = worst.max(if error.is_finite() { error } else { f32::MAX.into() });
                }
            }
        }
        if name == "microbayes" { self.run.ours(worst) } else { self.run.peer(name, worst) }
    }
}

fn compare(run: &Run, case: &Case) -> Result<()> {
    let problem = Problem {
        transition: [[1.0, STEP], [0.0, 1.0]],
        observation: [[1.0, 0.0]],
        drift_variances: case.drifts.map(|drift| drift * drift),
        noise_variance: case.noise_sd * case.noise_sd,
        start_variance: case.start_sd * case.start_sd,
    };
    let (mut rng, [mut level, mut rate]) = (Pcg32::new(1, 1), [case.offset, 0.0]);
    let (mut errors, (mut exact, step, sensor)) =
        (Errors { run, readings: Vec::new(), truth: Vec::new() }, ours::<f64>(&problem)?);
    for index in 0..case.steps {
        let [a, b, noise] = [case.drifts[0], case.drifts[1], case.noise_sd]
            .map(|sd| f64::from(sd) * normal::<f64, _>(&mut rng));
        (level, rate) = (level + f64::from(STEP) * rate + a, rate + b);
        errors.readings.push((level + noise) as f32);
        exact.advance_by(&step)?;
        exact.observe_from(&sensor, errors.readings[index].into())?;
        if index < 1000 || index % 997 == 0 {
            errors.truth.push((index, exact.mean()?, exact.sd()?));
        }
    }
    errors.enter(
        "microbayes",
        ours::<f32>(&problem)?,
        |(filter, step, sensor), (_, [y])| {
            _ = filter.advance_by(step).and_then(|()| filter.observe_from(sensor, *y))
        },
        |(filter, ..)| filter.mean().unwrap_or([f32::NAN; 2]),
    );
    enter_peers!(&mut errors, &problem, 2 x 1, false);
    peers::adskalman::<2, 1, false, true>(&mut errors, &problem);
    Ok(())
}

/// The worst error of either state's mean, in posterior sds.
pub fn workloads() -> Result<()> {
    CASES.iter().try_for_each(|case| {
        workload(&format!("state-space/error/{}", case.name), Unit::Error("posterior sd"), |run| {
            compare(run, case)
        })
    })
}
