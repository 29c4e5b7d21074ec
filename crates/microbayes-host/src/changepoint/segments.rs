//! From the detector's readings back to the log's rows, and the mean of each segment.
//!
//! Skipped rows make the two numberings differ. Only the readings at which a hypothesis might still
//! put a change are remembered, so memory grows with the changes and not with the log.

use std::ops::Range;

use microbayes_math::Compensated;
use serde::{Deserialize, Serialize};

/// Places are sifted when there are this many.
const MAX_PLACES: usize = 4096;

/// A place between two readings.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Place {
    /// The detector's number for the next reading.
    reading: u64,
    /// That reading's data row.
    row: u64,
    /// The top and the bottom of the mean of all the readings before, as high and low parts.
    totals: [[f64; 2]; 2],
}

/// The changes so far. A change's row counts on through the logs of resumed runs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Segments {
    /// The row that starts each new segment.
    starts: Vec<u64>,
    /// The row at which each was confirmed.
    confirmed_at: Vec<u64>,
    /// The mean of the segment that each ended.
    ended_means: Vec<Option<f64>>,
    totals: [[f64; 2]; 2],
    totals_at_last_change: [[f64; 2]; 2],
    places: Vec<Place>,
}

impl Segments {
    /// Records a reading that the detector has taken.
    pub(super) fn add(&mut self, reading: u64, row: u64, totals: [f64; 2]) {
        self.places.push(Place { reading, row, totals: self.totals });
        for ([high, low], term) in self.totals.iter_mut().zip(totals) {
            let mut sum = Compensated { high: *high, low: *low };
            sum.merge(Compensated::new(term));
            (*high, *low) = (sum.high, sum.low);
        }
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.places.len() >= MAX_PLACES
    }

    /// Forgets the places of all but these readings.
    pub(super) fn keep_only(&mut self, readings: impl Iterator<Item = u64>) {
        let mut readings: Vec<u64> = readings.collect();
        readings.sort_unstable();
        self.places.retain(|place| readings.binary_search(&place.reading).is_ok());
    }

    fn place(&self, reading: u64) -> Option<Place> {
        let found = self.places.binary_search_by_key(&reading, |place| place.reading);
        found.ok().map(|index| self.places[index])
    }

    /// A reading's row. What a device read has no row but its own number.
    pub(super) fn row(&self, reading: u64) -> u64 {
        self.place(reading).map_or(reading, |place| place.row)
    }

    /// Records that a change at the reading `start` was confirmed at `row`.
    pub(super) fn confirm(&mut self, start: u64, row: u64) {
        let totals = self.place(start).map_or(self.totals_at_last_change, |place| place.totals);
        self.starts.push(self.row(start));
        self.confirmed_at.push(row);
        self.ended_means.push(self.mean_until(totals));
        self.totals_at_last_change = totals;
    }

    fn mean_until(&self, totals: [[f64; 2]; 2]) -> Option<f64> {
        let [top, bottom] = [0, 1].map(|index| {
            let ([high, low], before) = (totals[index], self.totals_at_last_change[index]);
            (high - before[0]) + (low - before[1])
        });
        Some(top / bottom).filter(|mean| mean.is_finite())
    }

    pub(super) fn changes(&self, suspected: Option<Suspected>, run_length: Option<u64>) -> Changes {
        Changes {
            changepoints: self.starts.clone(),
            confirmed_at: self.confirmed_at.clone(),
            means: [&self.ended_means[..], &[self.mean_until(self.totals)]].concat(),
            suspected,
            run_length,
        }
    }
}

/// The changes that a detector has found. A device's own snapshot has no record of past ones.
#[derive(Clone, Debug, Serialize)]
pub struct Changes {
    /// The data row, from 0, that starts each new segment.
    pub changepoints: Vec<u64>,
    /// The row at which a device would have raised each.
    pub confirmed_at: Vec<u64>,
    /// The mean reading of each segment: one more than there are changes.
    pub means: Vec<Option<f64>>,
    /// A change that is probable when the log ends, but not confirmed.
    pub suspected: Option<Suspected>,
    /// The most probable number of readings in the current segment.
    pub run_length: Option<u64>,
}

impl Changes {
    /// The rows and the mean of each segment, in a log of this many data rows.
    pub fn segments(&self, rows: u64) -> impl Iterator<Item = (Range<u64>, Option<f64>)> {
        let starts = [0].into_iter().chain(self.changepoints.iter().copied());
        let ends = self.changepoints.iter().copied().chain([rows]);
        starts.zip(ends).map(|(start, end)| start..end).zip(self.means.iter().copied())
    }
}

/// A change that is not confirmed yet.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Suspected {
    /// The row that would start the new segment.
    pub row: u64,
    /// The probability that there has been a change.
    pub probability: f64,
}
