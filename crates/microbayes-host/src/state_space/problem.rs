//! The most likely noise and drifts for some rows.
//!
//! One glitch would pass for a great deal of noise. So the robust filter picks the rows for EM, EM sets
//! that filter's noise, and the two take turns until the rows stay the same.

use microbayes::state_space::{self, Part, Parts};
use microbayes::{Size, Supported};
use microbayes_em::Em;
use microbayes_em::state_space::{Log, Noise};
use microbayes_math::packed::MAX_SIZE;

use super::filter::{Filter, Model};
use crate::form::either;

/// A fit's usual peaks are states that move freely, and states that barely move.
const STARTS: usize = 2;
/// EM stops at a gain of this many nats, which moves no drift by more than a small part of its sd.
const SMALL_GAIN: f64 = 1e-5;
/// The robust filter's noise is at least this share of the sd of its surest forecast. A log cannot tell so
/// little from none, and the gate, which measures in units of the noise, needs some to work with.
const LEAST_NOISE: f64 = 1.0 / 32.0;
/// The most fits, should the refused rows keep changing.
const MOST_TURNS: usize = 4;

/// A row as the filter gets it.
#[derive(Clone)]
pub(super) struct Record {
    pub(super) elapsed: f64,
    pub(super) features: Vec<f64>,
    pub(super) reading: f64,
}

/// Of an even number of values, the upper of the two in the middle.
pub(super) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// The most likely model.
pub(super) struct Solution {
    pub(super) model: Model<f64>,
    /// Whether each row was learned, and not taken for a glitch.
    pub(super) kept: Vec<bool>,
    /// The log likelihood of the rows that were kept.
    pub(super) ln_likelihood: f64,
    /// Whether the search for it settled.
    pub(super) is_settled: bool,
    /// Whether the log showed less noise than [`LEAST_NOISE`].
    pub(super) is_noiseless: bool,
}

/// What is to be learned, and from what.
pub(super) struct Problem<'a> {
    /// It has the drifts and the noise that were given.
    pub(super) given: Model<f64>,
    pub(super) are_drifts_given: bool,
    pub(super) is_noise_given: bool,
    /// Whether every row is learned, glitch or not.
    pub(super) is_exact: bool,
    pub(super) records: &'a [Record],
    pub(super) progress: &'a (dyn Fn() + Sync),
}

impl Problem<'_> {
    pub(super) fn solve(&self) -> microbayes_em::Result<Solution> {
        // A smaller room is quicker.
        match self.given.parts.states() {
            ..=2 => self.solve_in::<2>(),
            3..=8 => self.solve_in::<8>(),
            _ => self.solve_in::<MAX_SIZE>(),
        }
    }

    /// The log in which only the rows that are `kept` have their readings.
    fn log<const N: usize>(&self, kept: &[bool]) -> microbayes_em::Result<Log<N>>
    where
        Size<N>: Supported,
    {
        let mut log =
            Log::new(&state_space::Model::<f64, N, _>::new(self.given.parts, self.given.noise_sd))?;
        for (record, &is_kept) in self.records.iter().zip(kept) {
            log.push(record.elapsed, &record.features, is_kept.then_some(record.reading))?;
        }
        log.held_drifts.extend((0..N).filter(|_| self.are_drifts_given));
        log.held_sensors.extend(self.is_noise_given.then_some(0));
        Ok(log)
    }

    /// Which rows the robust filter learns under this model.
    fn screen(&self, model: &Model<f64>) -> microbayes::Result<Vec<bool>> {
        let mut filter = Filter::new(model, false, None)?;
        let offer = |record: &Record| {
            either!(&mut filter, filter => {
                filter.advance(record.elapsed).and_then(|()| filter.update(&record.features, record.reading)).is_ok()
            })
        };
        let mut kept: Vec<bool> = self.records.iter().map(offer).collect();
        kept.iter_mut()
            .filter(|is_kept| **is_kept)
            .take(filter.abandoned())
            .for_each(|is_kept| *is_kept = false);
        Ok(kept)
    }

    /// The model of `log` under this noise, which for the robust filter is kept from vanishing.
    fn model<const N: usize>(&self, log: &Log<N>, noise: &Noise) -> microbayes::Result<Model<f64>>
    where
        Size<N>: Supported,
    {
        let (found, mut surest) = (log.model(noise), f64::INFINITY);
        let mut model = Model::new(Parts::of(&found.parts)?, found.noise_sd);
        if self.is_exact || self.is_noise_given {
            return Ok(model);
        }
        let mut filter = state_space::Kalman::<f64, N, _>::start(found)?;
        for record in self.records {
            let outcome = filter
                .advance(record.elapsed)
                .and_then(|()| filter.observe_at(&record.features, record.reading));
            surest =
                outcome.ok().flatten().map_or(surest, |innovation| surest.min(innovation.sd()));
        }
        if surest.is_finite() {
            model.noise_sd = model.noise_sd.max(LEAST_NOISE * surest);
        }
        Ok(model)
    }

    fn solve_in<const N: usize>(&self) -> microbayes_em::Result<Solution>
    where
        Size<N>: Supported,
    {
        let Self { is_exact, progress, .. } = *self;
        let mut kept = vec![true; self.records.len()];
        let mut log = self.log::<N>(&kept)?;
        let tolerance = SMALL_GAIN / kept.len() as f64;
        let em = Em {
            restarts: STARTS,
            tolerance,
            max_iterations: 500,
            progress: Some(&|_| progress()),
            ..Em::default()
        };
        if !is_exact {
            let screened = self.screen(&self.model(&log, &log.guess()?)?)?;
            // If all that moves looks like a glitch, as in a clean square wave, it is the signal.
            let rest = self.log::<N>(&screened)?;
            if rest.guess().is_ok() {
                (log, kept) = (rest, screened);
            }
        }
        let mut fit = log.fit(&em)?;
        for _ in (1..MOST_TURNS).filter(|_| !is_exact) {
            let screened = self.screen(&self.model(&log, &fit.parameters)?)?;
            if screened == kept {
                break;
            }
            let rest = self.log::<N>(&screened)?;
            let Ok(again) = rest.fit(&em) else { break };
            (log, kept, fit) = (rest, screened, again);
        }
        let model = self.model(&log, &fit.parameters)?;
        let is_noiseless = model.noise_sd > fit.parameters.sensors[0];
        Ok(Solution {
            model,
            kept,
            ln_likelihood: fit.bound,
            is_settled: fit.converged,
            is_noiseless,
        })
    }
}
