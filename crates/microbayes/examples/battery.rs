//! A battery's resistance from one pulse of current, by a Kalman filter with matrices of its own.
//!
//! Run it with `cargo run --example battery`, which simulates a cell. Or add the path of a log whose
//! rows are seconds, amperes drawn and volts, under a header.

use std::error::Error;

use microbayes::Pcg32;
use microbayes::distribution::Normal;
use microbayes::math::exp;
use microbayes::prelude::*;
use microbayes::state_space::{Covariance, Kalman, Sensor, Transition};

/// The time constants of the cell's two RC pairs, in seconds.
const TIME_CONSTANTS: [f32; 2] = [0.156, 5.9];
const NOISE_VOLTS: f32 = 0.25e-3;

/// The states: the open-circuit voltage, its fall with each ampere-second, and three resistances.
const STATES: [(&str, f32, &str); 5] = [
    ("open circuit", 1.0, "V"),
    ("fall with charge", 1e3, "mV/As"),
    ("series resistance", 1e3, "mΩ"),
    ("fast RC pair", 1e3, "mΩ"),
    ("slow RC pair", 1e3, "mΩ"),
];

/// The current through each RC pair's resistor, which lags the cell's.
#[derive(Default)]
struct Lags([f32; 2]);

impl Lags {
    /// What the voltmeter sees of each state: V = open circuit - Σ resistance × its current.
    fn row(&mut self, amperes: f32, seconds: f32) -> [f32; 5] {
        for (lagging, time_constant) in self.0.iter_mut().zip(TIME_CONSTANTS) {
            *lagging = amperes + (*lagging - amperes) * exp(-seconds / time_constant);
        }
        [1.0, 0.0, -amperes, -self.0[0], -self.0[1]]
    }
}

/// Ten seconds at 5 A, between two rests.
fn simulated() -> microbayes::Result<Vec<[f32; 3]>> {
    let (noise, mut rng) = (Normal::new(0.0, NOISE_VOLTS)?, Pcg32::new(1, 1));
    let (mut cell, mut lags) = ([4.186, 0.49e-3, 2.2e-3, 9.5e-3, 5.2e-3], Lags::default());
    let rows = (0..400_u16).map(|tick| {
        let amperes = if (50..150).contains(&tick) { 5.0 } else { 0.0 };
        cell[0] -= cell[1] * amperes * 0.1;
        let volts: f32 = lags.row(amperes, 0.1).iter().zip(cell).map(|(seen, x)| seen * x).sum();
        [f32::from(tick) * 0.1, amperes, volts + noise.draw(&mut rng)]
    });
    Ok(rows.collect())
}

fn read(path: &str) -> Result<Vec<[f32; 3]>, Box<dyn Error>> {
    let row = |line: &str| {
        let cells: Vec<f32> = line.split(',').map(str::parse).collect::<Result<_, _>>()?;
        Ok(cells.try_into().map_err(|_| "a row must have three numbers")?)
    };
    std::fs::read_to_string(path)?.lines().skip(1).map(row).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let log = std::env::args().nth(1).map_or_else(|| Ok(simulated()?), |path| read(&path))?;
    // The start is flat, so no resistance is known until the current flows.
    let mut filter = Kalman::starting_at([0.0; 5], [f32::INFINITY; 5])?;
    let (mut lags, mut before) = (Lags::default(), None);
    for [time, amperes, volts] in log {
        let seconds = time - before.replace(time).unwrap_or(time);
        let mut change = [[0.0; 5]; 5];
        change[0][1] = -amperes * seconds;
        filter.advance_by(&Transition::changing(change, Covariance::ZERO))?;
        filter.observe_from(&Sensor::new(lags.row(amperes, seconds), NOISE_VOLTS)?, volts)?;
    }
    for (index, (name, scale, unit)) in STATES.into_iter().enumerate() {
        let state = filter.state(index)?;
        println!("{name:>17}: {:.4} ± {:.4} {unit}", scale * state.mean(), scale * state.sd());
    }
    let whole = filter.combination(&[0.0, 0.0, 1e3, 1e3, 1e3])?.interval(0.95)?;
    println!("The whole resistance is from {:.2} to {:.2} mΩ (95%).", whole.lower, whole.upper);
    Ok(())
}
