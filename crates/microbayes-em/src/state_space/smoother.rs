//! Each row's states given the whole log, by two filters (Mayne 1966; Fraser and Potter 1969).
//!
//! A second filter runs backward, and boils all later readings down to at most one *pseudo-reading* for
//! each state. The forward filter's belief at a row then learns from those as from any reading. So no
//! covariance is subtracted or inverted, and a flat start, a singular F and a drift of zero need no care.

use microbayes::state_space::Belief;
use microbayes::{Size, Supported};
use microbayes_math::packed::{self, triangle_len};
use microbayes_math::ud::{Quick, rotate};

use super::dynamics::{Entries, Steps};
use super::log::observe;
use super::{Dynamics, Log, Noise};
use crate::Result;

/// The forward filter's belief is kept once in this many rows, and found again for those between.
const STRETCH: usize = 256;

/// The states at each row, given the whole log.
#[derive(Clone, Debug, PartialEq)]
pub struct Smoothed {
    size: usize,
    means: Vec<f64>,
    sds: Vec<f64>,
}

impl Smoothed {
    /// The states' means at a row of the log, from 0.
    pub fn mean(&self, row: usize) -> &[f64] {
        &self.means[row * self.size..][..self.size]
    }

    /// The states' standard deviations there.
    pub fn sd(&self, row: usize) -> &[f64] {
        &self.sds[row * self.size..][..self.size]
    }
}

/// The pseudo-readings. Number j is its value, what it sees of the states before j, and its precision.
/// It sees all of state j, and nothing of those after it.
struct Later {
    size: usize,
    /// A packed triangle whose row j + 1 is pseudo-reading j. Row 0 is not used.
    readings: Vec<f64>,
    /// A reading on its way in: its value, and what it sees.
    incoming: Vec<f64>,
    spare: Vec<f64>,
    earlier: Vec<f64>,
}

/// Each pseudo-reading's precision, and its other entries.
fn each_mut(readings: &mut [f64], size: usize) -> impl Iterator<Item = (&mut f64, &mut [f64])> {
    packed::rows_mut(readings, size + 1).skip(1).filter_map(<[f64]>::split_last_mut)
}

impl Later {
    fn new(size: usize) -> Self {
        let (readings, incoming) = (vec![0.0; triangle_len(size + 1)], vec![0.0; size + 1]);
        Self { size, earlier: readings.clone(), readings, incoming, spare: Vec::new() }
    }

    /// Folds the incoming reading in.
    fn take(&mut self, mut precision: f64) {
        for j in (1..=self.size).rev() {
            let (lead, before) = self.incoming[..=j].split_last_mut().expect("j entries and one");
            let pivot = packed::row_mut(&mut self.readings, j).split_last_mut().expect("a row");
            rotate::<f64, Quick>(pivot, (&mut precision, before), *lead);
        }
    }

    fn add(&mut self, row: &[f64], variance: f64, value: f64) {
        self.incoming[0] = value;
        self.incoming[1..].copy_from_slice(row);
        self.take(variance.recip());
    }

    /// Makes them readings of the states before this step.
    fn before_step(&mut self, step: &Entries) {
        let seen = |entries: &[f64], direction: &[(usize, f64)]| -> f64 {
            let share =
                |i: usize| entries.get(i + 1).copied().unwrap_or(f64::from(i + 1 == entries.len()));
            direction.iter().map(|&(i, along)| along * share(i)).sum()
        };
        // A disturbance is one more unknown, whose prior takes up all that the readings say of it.
        for (disturbance, direction) in step.disturbances() {
            let mut prior = disturbance.variance.recip();
            self.incoming.fill(0.0);
            for (precision, entries) in each_mut(&mut self.readings, self.size).skip(direction[0].0)
            {
                let (lead, (kept, own)) =
                    (seen(entries, direction), self.incoming.split_at_mut(entries.len()));
                own[0] = rotate::<f64, Quick>((&mut prior, kept), (precision, entries), lead);
            }
        }
        if !step.push.is_empty() {
            for (_, entries) in each_mut(&mut self.readings, self.size) {
                entries[0] -= seen(entries, &step.push);
            }
        }
        if !step.change.is_empty() {
            let mut earlier = std::mem::take(&mut self.earlier);
            std::mem::swap(&mut earlier, &mut self.readings);
            self.readings.fill(0.0);
            for (precision, entries) in each_mut(&mut earlier, self.size) {
                self.incoming.fill(0.0);
                self.incoming[..entries.len()].copy_from_slice(entries);
                self.incoming[entries.len()] = 1.0;
                step.pull_back(&mut self.incoming[1..], &mut self.spare);
                self.take(*precision);
            }
            self.earlier = earlier;
        }
    }

    fn teach<const N: usize>(&mut self, belief: &mut Belief<f64, N>) -> Result<()>
    where
        Size<N>: Supported,
    {
        let mut row = [0.0; N];
        for (j, (precision, entries)) in each_mut(&mut self.readings, self.size).enumerate() {
            row[..j].copy_from_slice(&entries[1..]);
            row[j] = 1.0;
            if precision.is_normal() {
                observe(belief, &row[..self.size], precision.recip(), entries[0])?;
            }
        }
        Ok(belief.require_known(self.size, 0..self.size)?)
    }
}

impl<const N: usize, D: Dynamics<N>> Log<N, D>
where
    Size<N>: Supported,
{
    /// Shows `each` the posterior of every row's states given the whole log, from the last row back.
    ///
    /// # Errors
    /// If the noise is impossible, a value overflows, or the log leaves a state flat.
    pub fn smooth_each(
        &self,
        noise: &Noise,
        mut each: impl FnMut(usize, &Belief<f64, N>),
    ) -> Result<()> {
        let dynamics = self.under(noise)?;
        let mut stretches = vec![dynamics.start()?];
        for end in (STRETCH..self.len()).step_by(STRETCH) {
            let mut belief = stretches[stretches.len() - 1];
            for row in end - STRETCH..end {
                self.filter_row((&dynamics, noise), &mut belief, row, |_| ())?;
            }
            stretches.push(belief);
        }
        let (mut later, mut steps, mut filtered) =
            (Later::new(self.size), Steps::new(), Vec::new());
        for (stretch, mut belief) in stretches.into_iter().enumerate().rev() {
            let rows = stretch * STRETCH..self.len().min((stretch + 1) * STRETCH);
            filtered.clear();
            for row in rows.clone() {
                self.filter_row((&dynamics, noise), &mut belief, row, |_| ())?;
                filtered.push(belief);
            }
            for (row, belief) in rows.zip(&mut filtered).rev() {
                later.teach(belief)?;
                each(row, belief);
                for reading in self.readings_of(row).map(|number| self.reading(number)) {
                    later.add(reading.row, noise.sensors[reading.sensor].powi(2), reading.value);
                }
                later.before_step(steps.entries(&dynamics, Some(&self.steps[row]))?);
            }
        }
        Ok(())
    }

    /// The mean and the sd of each state at each row, given the whole log.
    ///
    /// # Errors
    /// As [`smooth_each`](Self::smooth_each).
    #[doc(alias("RTS", "Kalman smoother"))]
    pub fn smooth(&self, noise: &Noise) -> Result<Smoothed> {
        let size = self.size;
        let [mut means, mut sds] = [(); 2].map(|()| vec![0.0; self.len() * size]);
        self.smooth_each(noise, |row, belief| {
            means[row * size..][..size].copy_from_slice(&belief.mean()[..size]);
            for (i, sd) in sds[row * size..][..size].iter_mut().enumerate() {
                *sd = belief.factors().covariance(size, i, i).sqrt();
            }
        })?;
        Ok(Smoothed { size, means, sds })
    }
}
