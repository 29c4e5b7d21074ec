//! Noise as real sensors have it, with an sd of about 1.

use microbayes::Pcg32;
use microbayes_math::variate;

pub(crate) fn normal(rng: &mut Pcg32) -> f64 {
    variate::normal(rng)
}

pub(crate) fn uniform(rng: &mut Pcg32) -> f64 {
    variate::uniform(rng)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Noise {
    White,
    /// AR(1) with this coefficient, which is also exponential smoothing by 1 less it.
    Filtered(f64),
    /// The mean of this many readings.
    MovingMean(usize),
    /// A new value after this many readings.
    Held(usize),
    /// White, and a drift of this sd with this correlation time.
    Drifting(f64, f64),
}

impl Noise {
    pub(crate) fn draw(self, rows: usize, rng: &mut Pcg32) -> Vec<f64> {
        let white: Vec<f64> = (0..rows + 100).map(|_| normal(rng)).collect();
        match self {
            Self::White => white[..rows].to_vec(),
            Self::Filtered(kept) => {
                let mut state = white[rows];
                let step = |fresh: &f64| {
                    state = kept * state + (1.0 - kept * kept).sqrt() * fresh;
                    state
                };
                white[..rows].iter().map(step).collect()
            }
            Self::MovingMean(count) => {
                let means = white.windows(count).take(rows);
                means.map(|some| some.iter().sum::<f64>() / (count as f64).sqrt()).collect()
            }
            Self::Held(count) => (0..rows).map(|row| white[row / count]).collect(),
            Self::Drifting(sd, time) => {
                let drift = Self::Filtered(1.0 - 1.0 / time).draw(rows, rng);
                white.iter().zip(drift).map(|(white, drift)| white + sd * drift).collect()
            }
        }
    }
}
