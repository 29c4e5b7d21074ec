//! From the detector's readings back to the log's rows, and the mean of each segment.
//!
//! Skipped rows make the two numberings differ. Only the readings at which a hypothesis might still
//! put a change are remembered, so memory grows with the changes and not with the log.

use std::ops::Range;

use microbayes_math::Compensated;
use serde::{Deserialize, Serialize};

/// Places are sifted when there are this many.
const MAX_PLACES: usize = 4096;

/// A reading is judged by the median of this many about it, so up to 4 glitches in a row stand out,
/// while a step does not (Hampel 1974).
const WINDOW: usize = 9;

/// A reading this many noise sds from that median is a glitch, and is no part of a segment's mean.
const GLITCH_SDS: f64 = 10.0;

/// A reading that waits for those after it, to be judged.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Waiting {
    reading: u64,
    row: u64,
    totals: [f64; 2],
    /// The reading at which the change that it confirmed starts.
    confirms: Option<u64>,
}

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
    #[serde(default)]
    waiting: Vec<Waiting>,
    /// The latest readings, up to [`WINDOW`].
    #[serde(default)]
    window: Vec<f64>,
    /// The sd of the noise, if glitches are to be left out.
    #[serde(default)]
    noise_sd: Option<f64>,
}

impl Segments {
    /// Records a reading that the detector has taken, and the start of any change that it `confirms`.
    pub(super) fn add(
        &mut self,
        reading: u64,
        row: u64,
        totals: [f64; 2],
        confirms: Option<u64>,
        noise_sd: Option<f64>,
    ) {
        self.waiting.push(Waiting { reading, row, totals, confirms });
        self.window.drain(..self.window.len().saturating_sub(WINDOW - 1));
        self.window.push(totals[0]);
        self.noise_sd = noise_sd;
        if self.window.len() == WINDOW {
            self.settle(WINDOW / 2);
        }
    }

    /// The segments as they would be if the log ended here.
    pub(super) fn settled(&self) -> Self {
        let mut settled = self.clone();
        settled.settle(0);
        settled
    }

    /// Judges and counts the waiting readings, but for the `latest`.
    fn settle(&mut self, latest: usize) {
        while self.waiting.len() > latest {
            let Waiting { reading, row, totals, confirms } = self.waiting.remove(0);
            self.places.push(Place { reading, row, totals: self.totals });
            if !self.is_glitch(totals[0]) {
                self.count(totals);
            }
            if let Some(start) = confirms {
                self.confirm(start, row);
            }
        }
    }

    /// Whether most of the window is far from a value, on one side.
    fn is_glitch(&self, value: f64) -> bool {
        let Some(reach) = self.noise_sd.map(|sd| GLITCH_SDS * sd) else { return false };
        let beyond = |side: f64| self.window.iter().filter(|&x| side * (x - value) > reach).count();
        2 * beyond(1.0).max(beyond(-1.0)) > self.window.len()
    }

    fn count(&mut self, totals: [f64; 2]) {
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
        let waiting = self.waiting.iter().filter_map(|waiting| waiting.confirms);
        let mut readings: Vec<u64> = readings.chain(waiting).collect();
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
    fn confirm(&mut self, start: u64, row: u64) {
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
