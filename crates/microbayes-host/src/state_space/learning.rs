//! Learning the noise and the drifts from the first rows of a log, before the filter runs over it all.
//!
//! One glitch would pass for a great deal of noise. So the robust filter picks the rows for EM, EM sets
//! that filter's noise, and the two take turns until the rows stay the same.

use anyhow::{Result, anyhow, bail, ensure};
use microbayes::state_space::{self, AnyPart, Parts};
use microbayes::{Error, Size, Supported};
use microbayes_em::state_space::{Log, Noise};
use microbayes_em::{ColumnFault, Em};
use microbayes_math::packed::MAX_SIZE;

use super::Drifts;
use super::design::{self, Design};
use super::filter::{Filter, Model};
use crate::form::either;
use crate::input::Table;
use crate::text::counted;
use crate::{Literal, Message, Setup};

/// The noise and the drifts are learned from this many rows at most, which are held in memory.
const MOST_ROWS: usize = 100_000;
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
struct Record {
    elapsed: f64,
    features: Vec<f64>,
    reading: f64,
}

/// The most likely model.
struct Solution {
    model: Model<f64>,
    /// Whether the search for it settled.
    is_settled: bool,
    /// Whether the log showed less noise than [`LEAST_NOISE`].
    is_noiseless: bool,
}

/// What is to be learned, and from what.
struct Problem {
    /// It has the drifts and the noise that were given.
    given: Model<f64>,
    are_drifts_given: bool,
    is_noise_given: bool,
    records: Vec<Record>,
}

impl Problem {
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
    fn model<const N: usize>(
        &self,
        log: &Log<N>,
        noise: &Noise,
        is_exact: bool,
    ) -> microbayes::Result<Model<f64>>
    where
        Size<N>: Supported,
    {
        let (found, mut surest) = (log.model(noise), f64::INFINITY);
        let mut model = Model::new(Parts::of(&found.parts)?, found.noise_sd);
        if is_exact || self.is_noise_given {
            return Ok(model);
        }
        let mut filter = state_space::Kalman::<f64, N, _>::start(found)?;
        for record in &self.records {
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

    /// A smaller room `N` is quicker.
    fn solve<const N: usize>(
        &self,
        is_exact: bool,
        progress: &(dyn Fn() + Sync),
    ) -> microbayes_em::Result<Solution>
    where
        Size<N>: Supported,
    {
        let with = |log: &Log<N>, noise: &Noise| self.model(log, noise, is_exact);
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
            let screened = self.screen(&with(&log, &log.guess()?)?)?;
            // If all that moves looks like a glitch, as in a clean square wave, it is the signal.
            let rest = self.log::<N>(&screened)?;
            if rest.guess().is_ok() {
                (log, kept) = (rest, screened);
            }
        }
        let mut fit = log.fit(&em)?;
        for _ in (1..MOST_TURNS).filter(|_| !is_exact) {
            let screened = self.screen(&with(&log, &fit.parameters)?)?;
            if screened == kept {
                break;
            }
            let rest = self.log::<N>(&screened)?;
            let Ok(again) = rest.fit(&em) else { break };
            (log, kept, fit) = (rest, screened, again);
        }
        let model = with(&log, &fit.parameters)?;
        let is_noiseless = model.noise_sd > fit.parameters.sensors[0];
        Ok(Solution { model, is_settled: fit.converged, is_noiseless })
    }
}

/// The first rows, which `table` will still give. Those that the filter cannot take are left to the run.
fn first_records(
    setup: &mut Setup,
    table: &mut Table,
    design: &Design,
) -> Result<(Vec<Record>, bool)> {
    let (mut count, source) = (0, table.rows.source().to_owned());
    let rows = table.first_rows(setup.messages, |_| {
        count += 1;
        count > MOST_ROWS
    })?;
    let (mut records, mut before, mut room) = (Vec::new(), None, [0.0; MAX_SIZE]);
    for row in rows.iter().take(MOST_ROWS) {
        let (time, reading) = (design.time_of(row, 0), row.number::<f64>(0));
        let elapsed = time - before.unwrap_or(time);
        ensure!(
            elapsed >= 0.0 || setup.options.skip_broken,
            "{source}, line {}: the time runs backward, by {}. To leave such rows out, give --skip-broken",
            row.line,
            -elapsed
        );
        let is_moderate = |values: &[f64]| values.iter().all(|value| value.powi(4).is_finite());
        if let Ok(features) = design.features(row, &mut room)
            && elapsed >= 0.0
            && is_moderate(features)
            && is_moderate(&[elapsed, reading])
        {
            records.push(Record { elapsed, features: features.into(), reading });
            before = Some(time);
        }
    }
    ensure!(!records.is_empty(), "{source}: {}", Error::Overflow);
    Ok((records, rows.len() > MOST_ROWS))
}

/// Each feature's median.
fn centres(records: &[Record]) -> Vec<f64> {
    let median = |feature: usize| {
        let mut values: Vec<f64> = records.iter().map(|record| record.features[feature]).collect();
        *values.select_nth_unstable_by(records.len() / 2, f64::total_cmp).1
    };
    (0..records[0].features.len()).map(median).collect()
}

/// The model with the drifts and the noise that are given, and the most likely of those that are not.
pub(super) fn learn(
    setup: &mut Setup,
    table: &mut Table,
    design: &Design,
    drifts: &Drifts,
    noise_sd: Option<Literal>,
) -> Result<Model<f64>> {
    let (records, is_cut) = first_records(setup, table, design)?;
    let mut parts = design.parts(&centres(&records));
    if let Drifts::Given(drifts) = drifts {
        let names = design::drift_names(Some(design), &parts);
        ensure!(
            drifts.len() == names.len(),
            "--drift takes auto, or an sd for each of {}",
            names.join(", ")
        );
        let places = parts.iter_mut().flat_map(AnyPart::drifts_mut);
        places.zip(drifts).for_each(|(place, drift)| *place = drift.double);
    }
    let given = Model::new(Parts::of(&parts[..])?, noise_sd.map_or(1.0, |sd| sd.double));
    let (are_drifts_given, is_noise_given) = (*drifts != Drifts::Learned, noise_sd.is_some());
    if are_drifts_given && is_noise_given {
        return Ok(given);
    }

    let (problem, source) =
        (Problem { given, are_drifts_given, is_noise_given, records }, table.rows.source());
    let names = design::names(Some(design), &parts);
    let (is_exact, progress) = (setup.options.exact, setup.input.progress());
    let solved = match names.len() {
        ..=2 => problem.solve::<2>(is_exact, progress),
        3..=8 => problem.solve::<8>(is_exact, progress),
        _ => problem.solve::<MAX_SIZE>(is_exact, progress),
    };
    let Solution { model, is_settled, is_noiseless } = match solved {
        Ok(solved) => solved,
        Err(microbayes_em::Error::Core(Error::Unobserved { .. })) => {
            let mut filter = Filter::new(&given, true, None)?;
            for record in &problem.records {
                either!(&mut filter, filter => filter.advance(record.elapsed).map(|()| _ = filter.update(&record.features, record.reading)))?;
            }
            bail!(
                "{source}: {}",
                super::learner::why_unknown(&filter, Some(design)).unwrap_or_default()
            )
        }
        Err(microbayes_em::Error::Column { fault: ColumnFault::Constant, .. }) => bail!(
            "{source}: {:?} has the same value in every row, which shows no noise and no drift. Give \
             --noise-sd and --drift",
            design.name
        ),
        Err(microbayes_em::Error::TooFewRows { found, needed }) => bail!(
            "{source}: learning the noise and the drifts takes at least {needed} rows, and it has {found}. \
             Give more, or --noise-sd and --drift"
        ),
        Err(cause) => return Err(anyhow!("{source}: {cause}")),
    };
    if is_cut {
        let rows = counted(MOST_ROWS as u64, "row");
        setup.messages.push(Message::Note(format!(
            "the noise and the drifts are learned from the first {rows}"
        )));
    }
    if is_noiseless && !parts.iter().any(|part| matches!(part, AnyPart::Correlated(_))) {
        let cure = match design.regression() {
            None => "give the --time-constant of its filter or its hold",
            Some(_) => "give that as --noise-sd",
        };
        let doubt = "the log shows next to no noise, so every change counts as real, and the error \
                     bars are very narrow. If the sensor is filtered or holds its value, they leave \
                     out its error: ";
        setup.messages.push(Message::Warning(format!("{doubt}{cure}")));
    }
    if !is_settled {
        let doubt = "the search for the noise and the drifts had not settled when it was stopped";
        setup.messages.push(Message::Warning(doubt.to_owned()));
    }
    Ok(model)
}
