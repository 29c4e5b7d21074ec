//! Priors from the user's guess, and where those leave gaps, from the scales of a log's first rows.

use anyhow::{Result, ensure};
use microbayes::Real;
use microbayes::changepoint::level_prior;
use microbayes::conjugate::NormalPrior;

use super::Readings;
use crate::Message;
use crate::input::{Row, Table};

/// The rows that a weak prior is taken from, counted from the first that differs from the rest.
const FIRST_ROWS: usize = 1000;

/// The most rows that are held while waiting for a reading that differs.
const MAX_ROWS_AHEAD: usize = 100_000;

/// The median of |x - y| for two standard normal readings: √2 Φ⁻¹(¾).
const MEDIAN_STEP: f64 = 0.953_872_552_408_939_8;

/// What the user says of a prior.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Guess<T> {
    pub(crate) about: Option<T>,
    pub(crate) worth: Option<T>,
    pub(crate) noise_sd: Option<T>,
}

/// Reads the rows that a weak prior takes its scales from.
pub(super) fn first_rows<'t>(
    table: &'t mut Table,
    messages: &mut Vec<Message>,
) -> Result<Vec<&'t Row>> {
    let (mut first, mut rows, mut varied) = (None, 0, 0);
    table.first_rows(messages, |row| {
        rows += 1;
        varied += usize::from(varied > 0 || *first.get_or_insert(row.cells[0]) != row.cells[0]);
        varied == FIRST_ROWS || rows == MAX_ROWS_AHEAD
    })
}

/// The [`totals`](Readings::totals) of those rows, and a place for doubts about them.
pub(crate) struct FirstRows<'a> {
    pub(super) totals: Vec<[f64; 2]>,
    messages: &'a mut Vec<Message>,
}

impl<T: Real> Guess<T> {
    /// The prior of this guess. With the `first` rows it is proper, and they fill its gaps.
    pub(crate) fn prior<F: Readings<Real = T>>(
        &self,
        first: Option<&[&Row]>,
        messages: &mut Vec<Message>,
    ) -> Result<F> {
        let first = first.map(|rows| {
            let totals = rows.iter().filter_map(|row| F::reading(row, 0).ok()).map(F::totals);
            let sound = totals.filter(|totals| totals.iter().all(|total| total.is_finite()));
            FirstRows { totals: sound.collect(), messages }
        });
        F::prior(self, first)
    }

    /// Whether the user has asked for a prior.
    pub(crate) fn is_given(&self) -> bool {
        self.about.is_some() || self.worth.is_some()
    }

    /// A proper prior for a level. It is as wide as the first readings range, and never narrower
    /// than the library's own. Medians keep glitches and changes out of the noise.
    pub(super) fn level(&self, first: FirstRows) -> Result<NormalPrior<T>> {
        let FirstRows { totals, messages } = first;
        let values: Vec<f64> = totals.iter().map(|&[value, _]| value).collect();
        let centre = self.about.map_or_else(|| quantile(values.clone(), 0.5), T::to_f64);
        let noise =
            self.noise_sd.map_or_else(|| noise_sd(&values, messages), |sd| Ok(sd.to_f64()))?;
        let range = quantile(values.iter().map(|value| (value - centre).abs()).collect(), 0.99);
        let prior = level_prior(T::of(centre), T::of(noise));
        let wide = T::of((noise / range).powi(2)).greater(T::EPSILON.squared());
        let usual = if self.about.is_some() { T::ONE } else { prior.mean_readings.lesser(wide) };
        Ok(NormalPrior { mean_readings: self.worth.unwrap_or(usual), ..prior })
    }

    /// The events and the exposure that a proper prior for a rate is worth.
    pub(super) fn rate(&self, first: impl Iterator<Item = [f64; 2]>) -> [T; 2] {
        // Half an event keeps the rate above zero when none has been seen.
        let [events, exposure] = first.fold([0.5, 0.0], |sums, [e, t]| [sums[0] + e, sums[1] + t]);
        let worth = self.worth.unwrap_or(T::ONE);
        [worth, worth / self.about.unwrap_or(T::of(events / exposure))]
    }
}

/// The noise, from the steps between successive readings.
fn noise_sd(values: &[f64], messages: &mut Vec<Message>) -> Result<f64> {
    let steps = values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let steps: Vec<f64> = steps.skip_while(|&step| step == 0.0).collect();
    if steps.is_empty() {
        ensure!(
            values.len() < MAX_ROWS_AHEAD,
            "the first {MAX_ROWS_AHEAD} readings are all the same, so they show no noise level. \
             Give --noise-sd"
        );
        let doubt = "every reading is the same, so the prior's noise level is made up";
        messages.push(Message::Warning(doubt.to_owned()));
        return Ok(values
            .first()
            .map(|value| value.abs())
            .filter(|&size| size > 0.0)
            .unwrap_or(1.0));
    }
    // A coarse sensor repeats itself so often that the median step is zero.
    let root_mean_square =
        || steps.iter().copied().fold(0.0, f64::hypot) / (steps.len() as f64).sqrt();
    Ok(match quantile(steps.clone(), 0.5) {
        0.0 => root_mean_square() / std::f64::consts::SQRT_2,
        median => median / MEDIAN_STEP,
    })
}

/// The value with this share of the others below it, or 0 if there are none.
fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((share * last as f64) as usize, f64::total_cmp).1
}
