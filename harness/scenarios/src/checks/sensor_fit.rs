//! An example: fit a thermistor's law and its noise, then read a temperature with its error bar.

use microbayes::math::{exp, ln};
use microbayes::mcmc::{Chain, Goal, Summary, Support, split_rhat};
use microbayes::{Pcg32, Real};

use crate::{Outcome, Report};

/// Simulated calibration points for R₂₅ = 10 kΩ and B = 3400 K, with 1% noise: °C, and kΩ.
const POINTS: [(f64, f64); 8] = [
    (-10.0, 45.91),
    (0.0, 28.12),
    (10.0, 18.44),
    (25.0, 9.93),
    (40.0, 5.84),
    (55.0, 3.49),
    (70.0, 2.26),
    (85.0, 1.47),
];
const ROOM: f64 = 298.15;

/// R = R₂₅ exp(B (1/T - 1/298.15)), with a relative noise that is learned under a 1/noise prior.
fn ln_density<T: Real>(&[r25, b, noise]: &[T; 3]) -> T {
    POINTS.iter().fold(-T::of(9.0) * ln(noise), |sum, &(celsius, kilohms)| {
        let law = r25 * exp(b * T::of(1.0 / (celsius + 273.15) - 1.0 / ROOM));
        sum - T::HALF * ((T::of(kilohms) - law) / (T::of(kilohms) * noise)).squared()
    })
}

/// Runs the example.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let mut summaries = [Summary::new(), Summary::new()];
    for (number, summary) in (1..).zip(&mut summaries) {
        let start = [4.0 * f64::from(number), 3000.0, 0.1].map(T::of);
        let mut chain = Chain::bounded(ln_density, start, [Support::Positive; 3])?;
        let mut rng = Pcg32::new(number.into(), number.into());
        let goal = Goal::ess(T::of(400.0), 20_000);
        let outcome = chain.run_with(ln_density, &mut rng, summary, goal, |draw| {
            report.draw(number, &["r25", "b", "noise"], draw);
            // The temperature that these parameters give to a reading of 4.7 kΩ.
            let [r25, b, _] = *draw;
            Ok([T::ONE / (T::of(1.0 / ROOM) + ln(T::of(4.7) / r25) / b) - T::of(273.15)])
        })?;
        let [celsius] = summary.estimates()?;
        report.floats("celsius", &[celsius.mean, celsius.sd]);
        report.note(format_args!(
            "chain {number}: 4.7 kOhm is {:.2} +- {:.2} C; {outcome:?} after {} draws",
            celsius.mean,
            celsius.sd,
            summary.count()
        ));
    }
    report.floats("rhat", split_rhat(&summaries)[0].as_slice());
    Ok(())
}
