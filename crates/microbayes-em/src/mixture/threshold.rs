//! The log density below which a reading is called an anomaly.

use microbayes_math::{packed, variate};
use nalgebra::DVector;
use rayon::prelude::*;

use super::density::lower_triangle;
use super::{Component, Covariance, Data, MixtureFit, Scorer};
use crate::error::require;
use crate::{Error, Pcg32, Result};

/// The lowest false-alarm rate that can be asked for.
pub const LOWEST_RATE: f64 = 1e-12;

/// A log's own tail is believed when this many of its rows should be in it.
const ROWS_IN_A_TAIL: f64 = 10.0;

/// A row this far below the threshold is a stray.
const STRAY_NATS: f64 = 30.0;

/// The number of radii at which each component is probed.
const SHELLS: usize = 4096;

/// A threshold for a wanted false-alarm rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    /// A reading with a lower log density is an anomaly.
    pub ln_density: f64,
    /// The share of the fitted rows that are below it.
    pub share_of_rows: f64,
    /// How many of them are so far below it that they look like glitches. The fit will have
    /// stretched a component towards them.
    pub strays: usize,
}

/// A log density, and the probability of the readings that it stands for.
type Mass = (f64, f64);

impl MixtureFit {
    /// The threshold that the share `rate` of healthy new readings will fall below.
    ///
    /// It is that quantile under the mixture, allowing for the error in a fit from so many rows.
    /// Where `data`, which it was fitted to, has enough rows to show a heavier tail than the
    /// mixture's, it is the rows' own quantile.
    ///
    /// # Errors
    /// Unless the rate is from [`LOWEST_RATE`] to ½.
    pub fn threshold(&self, data: &Data, rate: f64) -> Result<Threshold> {
        let rates = format!("from {LOWEST_RATE:e} to 0.5");
        require((LOWEST_RATE..=0.5).contains(&rate), "the false-alarm rate", rates)?;
        let standardise = |&Component { weight, ref mean, ref covariance }| {
            let (mean, covariance) = data.standardise(mean, covariance)?;
            Ok(Component { weight, mean, covariance })
        };
        let components: Vec<_> = self.components.iter().map(standardise).collect::<Result<_>>()?;
        let standard = Self { components, ..self.clone() };
        let scorer = standard.scorer::<f64>(f64::MIN)?;

        let probes = (0..self.components.len())
            .into_par_iter()
            .map(|index| standard.probe(index, data, rate, &scorer));
        let mut threshold = quantile(&mut probes.collect::<Result<Vec<_>>>()?.concat(), rate);

        let mut rows = (0..data.rows())
            .into_par_iter()
            .map_init(Scratch::default, |scratch, index| {
                let (weight, values) = data.row(index);
                Ok((scratch.ln_density(&scorer, values)?, weight / data.total_weight()))
            })
            .collect::<Result<Vec<Mass>>>()?;
        if rate * data.total_weight() >= ROWS_IN_A_TAIL * data.row_weight() {
            threshold = threshold.min(quantile(&mut rows, rate));
        }
        let below = rows.iter().filter(|row| row.0 < threshold).fold(0.0, |sum, row| sum + row.1);
        let strays = rows.iter().filter(|row| row.0 < threshold - STRAY_NATS).count();
        Ok(Threshold { ln_density: threshold - data.ln_volume(), share_of_rows: below, strays })
    }

    /// New readings from one component: one in a random direction on each of many shells, with the
    /// shell's probability. That reaches a rate of 1e-12 as surely as one of 0.1.
    fn probe(&self, index: usize, data: &Data, rate: f64, scorer: &Scorer) -> Result<Vec<Mass>> {
        let Component { weight, mean, covariance } = &self.components[index];
        let mut factor = lower_triangle(covariance);
        packed::cholesky(&mut factor, mean.len()).map_err(|_| Error::Collapsed)?;
        let (mut rng, mut scratch) = (Pcg32::new(0, index as u64), Scratch::default());
        let shells = self.distance_law(index, data).shells(rate);
        let probe = |(radius, probability): (f64, f64)| {
            let direction =
                DVector::from_fn(mean.len(), |_, _| variate::normal::<f64, _>(&mut rng));
            let mut offset = direction.normalize() * radius;
            packed::multiply(&factor, offset.as_mut_slice());
            let reading = offset.iter().zip(mean).map(|(offset, mean)| mean + offset);
            Ok((scratch.ln_density(scorer, reading)?, weight * probability))
        };
        shells.into_iter().map(probe).collect()
    }

    /// Hotelling's law for a new reading's distance from a fitted Gaussian. For diagonal
    /// covariances that of spherical ones stands in.
    fn distance_law(&self, index: usize, data: &Data) -> DistanceLaw {
        let size = data.columns() as f64;
        let rows = (self.support[index].rows / data.row_weight()).max(1.0);
        let all_rows = data.total_weight() / data.row_weight();
        let (degrees_of_freedom, divisor) = match self.covariance {
            Covariance::Full => (rows - size, rows),
            Covariance::Tied => (all_rows - self.components.len() as f64 - size + 1.0, all_rows),
            Covariance::Diagonal | Covariance::Spherical => (size * (rows - 1.0), size * rows),
        };
        // A degenerate component would otherwise have tails that reach across the whole log.
        let degrees_of_freedom = degrees_of_freedom.max(4.0);
        DistanceLaw { size, degrees_of_freedom, spread: divisor * (1.0 + rows.recip()) }
    }
}

#[derive(Default)]
struct Scratch {
    reading: Vec<f64>,
    workspace: Vec<f64>,
}

impl Scratch {
    fn ln_density(&mut self, scorer: &Scorer, values: impl Iterator<Item = f64>) -> Result<f64> {
        self.reading.clear();
        self.reading.extend(values);
        self.workspace.resize(scorer.workspace_len(), 0.0);
        Ok(scorer.score(&self.reading, &mut self.workspace)?.ln_density)
    }
}

/// p(r) ∝ r^(D - 1) (1 + r² / spread)^(-(ν + D) / 2), the radius of a multivariate t.
struct DistanceLaw {
    size: f64,
    degrees_of_freedom: f64,
    spread: f64,
}

impl DistanceLaw {
    /// The log density of asinh r, which spaces shells evenly near the mean and widely far out.
    fn ln_density(&self, position: f64) -> f64 {
        let radius = position.sinh();
        let decay = (self.degrees_of_freedom + self.size) * (radius * radius / self.spread).ln_1p();
        (self.size - 1.0) * radius.ln() + position.cosh().ln() - 0.5 * decay
    }

    /// Radii with their probabilities, out to where far less than `rate` is left.
    fn shells(&self, rate: f64) -> Vec<(f64, f64)> {
        let typical = (self.size * self.spread / self.degrees_of_freedom).sqrt().asinh();
        let ln_typical = self.ln_density(typical);
        let mut end = typical;
        while self.ln_density(end) - ln_typical > (1e-4 * rate).ln() {
            end += 0.05;
        }
        let positions = (0..SHELLS).map(|shell| end * (shell as f64 + 0.5) / SHELLS as f64);
        let mass = |position| (self.ln_density(position) - ln_typical).exp();
        let total: f64 = positions.clone().map(mass).sum();
        positions.map(|position| (position.sinh(), mass(position) / total)).collect()
    }
}

/// The highest of the log densities that has no more than `rate` of the mass below it.
fn quantile(masses: &mut [Mass], rate: f64) -> f64 {
    masses.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut below = 0.0;
    let first_over = masses.iter().find(|(_, mass)| {
        below += mass;
        below > rate
    });
    first_over.map_or(f64::MAX, |&(ln_density, _)| ln_density)
}
