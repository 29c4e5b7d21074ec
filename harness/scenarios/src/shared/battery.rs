//! A cell with two RC pairs, and a simulated pulse test of it.

use microbayes::math::exp;
use microbayes::{Pcg32, Real};
use microbayes_math::variate::normal;

/// The open-circuit voltage, its fall for each ampere-second, three resistances and two time constants.
pub const TRUTH: [f64; 7] = [4.186, 0.49e-3, 2.2e-3, 9.5e-3, 5.2e-3, 0.16, 5.9];
/// A rough guess at them.
pub const START: [f64; 7] = [4.2, 1e-3, 5e-3, 5e-3, 5e-3, 0.5, 10.0];
/// The readings, a tenth of a second apart. The pulse draws 5 A for the first 10 s of the last 39.
const READINGS: usize = 400;

/// The voltage at each reading.
fn voltages<T: Real>([ocv, fall, r0, r1, r2, tau1, tau2]: [T; 7]) -> impl Iterator<Item = T> {
    let [fast, slow] = [tau1, tau2].map(|tau| T::ONE - exp(-T::of(0.1) / tau));
    (0..READINGS).scan([T::ZERO; 3], move |[charge, u1, u2], index| {
        let amps = T::of(if (10..110).contains(&index) { 5.0 } else { 0.0 });
        *charge += amps * T::of(0.1);
        *u1 += (r1 * amps - *u1) * fast;
        *u2 += (r2 * amps - *u2) * slow;
        Some(ocv - (fall * *charge + r0 * amps + *u1 + *u2))
    })
}

/// The same readings on every call, with noise of 0.25 mV.
pub fn simulate<T: Real>() -> [T; READINGS] {
    let (mut readings, mut rng) = ([T::ZERO; READINGS], Pcg32::new(1, 1));
    for (reading, volts) in readings.iter_mut().zip(voltages(TRUTH.map(T::of))) {
        *reading = volts + T::of(0.25e-3) * normal(&mut rng);
    }
    readings
}

/// Each reading less its prediction.
pub fn residuals<T: Real>(readings: &[T], parameters: [T; 7]) -> impl Iterator<Item = T> {
    readings.iter().zip(voltages(parameters)).map(|(&reading, volts)| reading - volts)
}
