//! The E step: the disturbance smoother (Durbin and Koopman 2012, sections 4.5 and 7.3).
//!
//! Going backward it keeps the `score` r, which is the gradient of the later readings' log likelihood
//! by the states, and its variance, the `information` N. A disturbance of variance q along g then has
//! the posterior mean q g·r, and the posterior variance q - q² g·Ng.

use microbayes::{Size, Supported};
use microbayes_math::packed::dot;

use super::dynamics::{Entries, Steps};
use super::{Dynamics, Log, Noise};
use crate::Result;

/// What a log says of each drift, and then of each sensor's noise.
#[derive(Clone, Debug, PartialEq)]
pub struct Sums {
    /// The log density of the readings.
    pub ln_likelihood: f64,
    pub(super) sources: Vec<Source>,
}

/// Sums over the disturbances of one drift or sensor, each in units of its prior variance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Source {
    /// Their squared posterior means.
    pub(super) found: f64,
    /// What that would be on average were the variance right: how many of them the log pins down.
    pub(super) expected: f64,
    pub(super) count: f64,
}

impl Source {
    fn add(&mut self, variance: f64, score: f64, information: f64) {
        self.found += variance * score * score;
        self.expected += variance * information;
        self.count += 1.0;
    }

    /// The derivative of the log likelihood by the logarithm of the variance.
    pub(super) fn slope(&self) -> f64 {
        0.5 * (self.found - self.expected)
    }
}

struct Backward {
    size: usize,
    score: Vec<f64>,
    /// By rows. It is symmetric.
    information: Vec<f64>,
    spare: Vec<f64>,
    sources: Vec<Source>,
}

impl Backward {
    /// Goes back over a reading, and returns the score and the information of its own noise.
    #[inline]
    fn before_reading(
        &mut self,
        row: &[f64],
        gain: &[f64],
        error: f64,
        precision: f64,
    ) -> [f64; 2] {
        let Self { size, score, information, spare, .. } = self;
        spare.clear();
        spare.extend(information.chunks_exact(*size).map(|entries| dot(entries, gain)));
        let own_score = error * precision - dot(gain, score);
        let own_information = precision + dot(gain, spare);
        // N ← (I - h kᵀ) N (I - k hᵀ) + h hᵀ/S is N - h wᵀ - w hᵀ, with w in `spare`.
        for ((score, w), &h) in score.iter_mut().zip(&mut *spare).zip(row) {
            *score += h * own_score;
            *w -= 0.5 * own_information * h;
        }
        for ((entries, &hi), &wi) in information.chunks_exact_mut(*size).zip(row).zip(&*spare) {
            for ((entry, &hj), &wj) in entries.iter_mut().zip(row).zip(&*spare) {
                *entry -= hi * wj + wi * hj;
            }
        }
        [own_score, own_information]
    }

    fn before_step(&mut self, entries: &Entries) {
        let Self { size, score, information, spare, sources } = self;
        for (disturbance, direction) in entries.disturbances() {
            let along =
                |entries: &[f64]| direction.iter().map(|&(i, g)| g * entries[i]).sum::<f64>();
            let rows = direction.iter().map(|&(i, g)| g * along(&information[i * *size..]));
            sources[disturbance.drift].add(disturbance.variance, along(score), rows.sum());
        }
        if !entries.change.is_empty() {
            // N ← Fᵀ N F.
            entries.pull_back(score, spare);
            information.chunks_exact_mut(*size).for_each(|row| entries.pull_back(row, spare));
            spare.clone_from(information);
            for &(i, j, entry) in &entries.change {
                let (to, from) = (&mut information[j * *size..][..*size], &spare[i * *size..]);
                to.iter_mut().zip(from).for_each(|(to, from)| *to += entry * from);
            }
        }
    }
}

impl<const N: usize, D: Dynamics<N>> Log<N, D>
where
    Size<N>: Supported,
{
    pub(super) fn sums(&self, noise: &Noise) -> Result<Sums> {
        let (size, dynamics) = (self.size, self.under(noise)?);
        // For each reading: its error, the precision of its prediction, and its gain.
        let mut corrections = Vec::with_capacity(self.count() * (size + 2));
        let ln_likelihood = self.filter(noise, |correction| {
            let precision = correction.innovation().map_or(0.0, |known| known.variance.recip());
            corrections.extend([correction.error, precision]);
            corrections.extend_from_slice(&correction.gain[..size]);
        })?;

        let mut backward = Backward {
            size,
            score: vec![0.0; size],
            information: vec![0.0; size * size],
            spare: Vec::new(),
            sources: vec![Source::default(); noise.drifts.len() + noise.sensors.len()],
        };
        let mut steps = Steps::new();
        for (row, step) in self.steps.iter().enumerate().rev() {
            for number in self.readings_of(row).rev() {
                let (reading, kept) = (self.reading(number), &corrections[number * (size + 2)..]);
                let [score, information] =
                    backward.before_reading(reading.row, &kept[2..][..size], kept[0], kept[1]);
                let variance = noise.sensors[reading.sensor].powi(2);
                backward.sources[noise.drifts.len() + reading.sensor].add(
                    variance,
                    score,
                    information,
                );
            }
            backward.before_step(steps.entries(&dynamics, Some(step))?);
        }
        backward.before_step(steps.entries(&dynamics, None)?);
        Ok(Sums { ln_likelihood, sources: backward.sources })
    }
}
