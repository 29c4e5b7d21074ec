//! The rows of a run, kept in memory to be smoothed at its end.

use anyhow::{Result, ensure};
use microbayes::Real;
use microbayes::distribution::Moments;
use microbayes::state_space::Part;
use microbayes_em::state_space::Log;
use microbayes_math::packed::MAX_SIZE;

use super::design::{self, Design};
use super::filter::{self, Filter};

/// The most rows times states. It takes about 100 bytes for each of those with one state, and 40 with many.
const MOST_VALUES: usize = 10_000_000;

/// Each row's states, given the whole log.
#[derive(Clone, Debug, PartialEq)]
pub struct Smoothed {
    /// The states.
    pub names: Vec<String>,
    /// Each row's place among the data rows, from 0.
    pub rows: Vec<u64>,
    /// Row after row: each state's mean, and then its sd.
    pub values: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Kept {
    rows: Vec<u64>,
    /// Row after row: the time elapsed, the reading, and the features. A reading that was not accepted is NaN.
    values: Vec<f64>,
}

impl Kept {
    /// Adds a row of a model of this many `states`.
    pub(super) fn push<T: Real>(
        &mut self,
        states: usize,
        index: u64,
        elapsed: T,
        features: &[T],
        reading: Option<T>,
    ) -> Result<()> {
        let most = MOST_VALUES / states;
        ensure!(
            index < most as u64,
            "--smooth holds the log in memory, and takes at most {most} rows of this model. Smooth it in parts"
        );
        self.rows.push(index);
        self.values.extend([elapsed.to_f64(), reading.map_or(f64::NAN, T::to_f64)]);
        self.values.extend(features.iter().map(|feature| feature.to_f64()));
        Ok(())
    }

    /// Smooths in `f64`, under the filter's model. The error bars are widened as the filter's last were.
    pub(super) fn smooth<T: Real>(&self, filter: &Filter<T>, design: &Design) -> Result<Smoothed> {
        let model = filter::converted::<T, f64>(filter.config())?;
        let (mut log, mut rows) = (Log::new(&model)?, Vec::new());
        let (abandoned, mut accepted) = (filter.abandoned(), 0..);
        let (larger, correlated) = filter.widening();
        for (&index, values) in self.rows.iter().zip(self.values.chunks(2 + model.parts.features()))
        {
            // Where time is counted in rows, those that were skipped have a time too, and so an estimate.
            let gap = rows.last().map_or(0, |last| last + 1)..index;
            for skipped in gap.filter(|_| design.time.is_none()) {
                log.push(1.0, &[], None)?;
                rows.push(skipped);
            }
            let is_learned = |reading: &f64| {
                !reading.is_nan() && accepted.next().is_some_and(|number| number >= abandoned)
            };
            let elapsed = if design.time.is_none() { 1.0 } else { values[0] };
            log.push(elapsed, &values[2..], Some(values[1]).filter(is_learned))?;
            rows.push(index);
        }

        let parts = model.parts.as_slice();
        let (names, combinations) =
            (design::names(Some(design), parts), design::combinations(Some(design), parts));
        let mut values = vec![f64::NAN; 2 * names.len() * rows.len()];
        log.smooth_each(&log.given(), |row, belief| {
            let places = values[2 * names.len() * row..].chunks_mut(2);
            for (place, weights) in places.zip::<&[[f64; MAX_SIZE]]>(&combinations) {
                if let Ok(state) = belief.normal(model.in_use(weights), 0.0) {
                    place.copy_from_slice(&[
                        state.mean(),
                        (larger * correlated).sqrt() * state.sd(),
                    ]);
                }
            }
        })?;
        Ok(Smoothed { names, rows, values })
    }
}
