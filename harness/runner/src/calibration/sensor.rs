//! Noise as real sensors have it. `docs/calibration.md` describes each kind.

use std::f64::consts::TAU;

use microbayes::Pcg32;
use microbayes_math::variate::{self, happens};

use super::ROWS;

/// A kind of noise, which turns each row's true value into what is read.
pub(super) struct Noise {
    pub(super) name: &'static str,
    pub(super) apply: fn(&mut [f64], &mut Pcg32),
}

/// The noise of a measurement. Its sd is about 1, faults aside.
pub(super) const MEASURED: &[Noise] = &[
    Noise { name: "white", apply: add_white },
    Noise { name: "filtered", apply: |y, rng| add(y, 1.0, &two_poles(0.8, rng)) },
    Noise {
        name: "drifting",
        apply: |y, rng| {
            add_white(y, rng);
            add(y, 0.5, &wandering(50.0, rng));
        },
    },
    Noise {
        name: "flicker",
        apply: |y, rng| {
            for time in [1.0, 4.0, 16.0, 64.0] {
                add(y, 0.5, &wandering(time, rng));
            }
        },
    },
    Noise {
        name: "hum",
        apply: |y, rng| {
            let (period, phase) = (between(5.0, 50.0, rng), between(0.0, TAU, rng));
            add(y, 1.0, &rows(|row| (TAU * row as f64 / period + phase).sin()));
            add(y, 0.7, &white(rng));
        },
    },
    Noise { name: "held", apply: |y, rng| add(y, 1.0, &held(white(rng), rng)) },
    Noise {
        name: "coarse",
        apply: |y, rng| {
            add(y, 0.5, &white(rng));
            for y in y {
                *y = 3.0 * (*y / 3.0).round();
            }
        },
    },
    Noise {
        name: "heavy tails",
        apply: |y, rng| add(y, 3.0_f64.sqrt().recip(), &rows(|_| variate::student(rng, 3.0))),
    },
    Noise {
        name: "growing",
        apply: |y, rng| add(y, 2.0 / ROWS as f64, &rows(|row| (100 + row) as f64 * normal(rng))),
    },
    Noise {
        name: "bursts",
        apply: |y, rng| {
            let is_loud = spells(0.1, 20.0, rng);
            add(y, 0.5, &rows(|row| normal(rng) * if is_loud[row] { 5.0 } else { 1.0 }));
        },
    },
    Noise {
        name: "glitchy",
        apply: |y, rng| {
            add_white(y, rng);
            add(y, 1.0, &rows(|_| f64::from(happens(rng, 0.01)) * between(20.0, 500.0, rng)));
        },
    },
    Noise {
        name: "outages",
        apply: |y, rng| {
            add_white(y, rng);
            let rows = y.iter_mut().zip(spells(0.02, 8.0, rng));
            rows.filter(|(_, is_out)| *is_out).for_each(|(y, _)| *y = -200.0);
        },
    },
];

/// The ways in which the rate of events may vary. Each leaves its mean as it was.
pub(super) const COUNTED: &[Noise] = &[
    Noise { name: "steady", apply: |_, _| () },
    Noise { name: "clumps", apply: |y, rng| scale(y, &rows(|_| variate::gamma(rng, 2.0) / 2.0)) },
    Noise {
        name: "bursts",
        apply: |y, rng| {
            let is_busy = spells(0.1, 10.0, rng);
            scale(y, &rows(|row| if is_busy[row] { 5.5 } else { 0.5 }));
        },
    },
    Noise {
        name: "drifting",
        apply: |y, rng| {
            let swing = wandering(50.0, rng);
            scale(y, &rows(|row| (0.5 * swing[row] - 0.125).exp()));
        },
    },
    Noise {
        name: "held",
        apply: |y, rng| scale(y, &held(rows(|_| variate::gamma(rng, 2.0) / 2.0), rng)),
    },
];

pub(super) fn rows<V>(value: impl FnMut(usize) -> V) -> Vec<V> {
    (0..ROWS).map(value).collect()
}

pub(super) fn normal(rng: &mut Pcg32) -> f64 {
    variate::normal(rng)
}

pub(super) fn between(low: f64, high: f64, rng: &mut Pcg32) -> f64 {
    low + (high - low) * variate::uniform::<f64, _>(rng)
}

/// A stationary AR(1) series of sd 1, with this correlation time in rows.
pub(super) fn wandering(time: f64, rng: &mut Pcg32) -> Vec<f64> {
    let (kept, mut state) = ((-time.recip()).exp(), normal(rng));
    rows(|_| {
        state = kept * state + (1.0 - kept * kept).sqrt() * normal(rng);
        state
    })
}

fn white(rng: &mut Pcg32) -> Vec<f64> {
    rows(|_| normal(rng))
}

/// White noise through two equal low-pass stages, once they have settled, scaled to an sd of 1.
fn two_poles(pole: f64, rng: &mut Pcg32) -> Vec<f64> {
    let sd = ((1.0 + pole * pole) / (1.0 - pole * pole).powi(3)).sqrt();
    let (mut first, mut second) = (0.0, 0.0);
    let filtered = std::iter::repeat_with(|| {
        first = pole * first + normal(rng);
        second = pole * second + first;
        second / sd
    });
    filtered.skip(100).take(ROWS).collect()
}

/// Each value stays for a random spell, of 8 rows on average.
fn held(mut values: Vec<f64>, rng: &mut Pcg32) -> Vec<f64> {
    for row in 1..values.len() {
        if happens(rng, 7.0 / 8.0) {
            values[row] = values[row - 1];
        }
    }
    values
}

/// A Markov chain that is on for this share of the rows, in spells of this mean length.
fn spells(share: f64, length: f64, rng: &mut Pcg32) -> Vec<bool> {
    let mut is_on = happens(rng, share);
    rows(|_| {
        is_on ^= happens(rng, if is_on { 1.0 } else { share / (1.0 - share) } / length);
        is_on
    })
}

fn add(values: &mut [f64], factor: f64, noise: &[f64]) {
    values.iter_mut().zip(noise).for_each(|(value, noise)| *value += factor * noise);
}

fn add_white(values: &mut [f64], rng: &mut Pcg32) {
    add(values, 1.0, &white(rng));
}

fn scale(values: &mut [f64], factors: &[f64]) {
    values.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
}

#[cfg(test)]
mod tests {
    use super::{COUNTED, MEASURED, Pcg32, ROWS};

    /// Otherwise an interval would be blamed for missing a value that is not the truth.
    #[test]
    fn noise_that_is_no_fault_has_no_bias() {
        const LOGS: usize = 200;
        let is_unbiased = |name| !["coarse", "glitchy", "outages"].contains(&name);
        for noise in MEASURED.iter().chain(COUNTED).filter(|noise| is_unbiased(noise.name)) {
            let mut rng = Pcg32::new(1, 1);
            let errors = [(); LOGS].map(|()| {
                let mut values = [1.0; ROWS];
                (noise.apply)(&mut values, &mut rng);
                values.iter().sum::<f64>() / ROWS as f64 - 1.0
            });
            let sd_of_sum = errors.iter().map(|error| error * error).sum::<f64>().sqrt();
            assert!(errors.iter().sum::<f64>().abs() <= 4.0 * sd_of_sum, "{}", noise.name);
        }
    }
}
