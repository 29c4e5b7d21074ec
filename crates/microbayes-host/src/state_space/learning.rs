//! Learning the noise and the drifts from the first rows of a log, before the filter runs over it all.

use anyhow::{Result, anyhow, ensure};
use microbayes::Error;
use microbayes::state_space::{AnyPart, Parts};
use microbayes_em::ColumnFault;
use microbayes_math::packed::MAX_SIZE;

use super::design::{self, Design, Terms};
use super::filter::{Filter, Model};
use super::problem::{Problem, Record, Solution, median};
use super::{Drifts, lingering};
use crate::form::either;
use crate::input::Table;
use crate::text::{counted, significant};
use crate::{Literal, Message, Setup};

/// The noise and the drifts are learned from this many rows at most, which are held in memory.
const MOST_ROWS: usize = 100_000;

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
    let centre = |feature: usize| median(records.iter().map(|record| record.features[feature]));
    (0..records[0].features.len()).filter_map(centre).collect()
}

/// The model with the drifts and the noise that are given, and the most likely of those that are not.
/// If the noise proves to be correlated, the `design` gains its time constant.
pub(super) fn learn(
    setup: &mut Setup,
    table: &mut Table,
    design: &mut Design,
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

    let (is_exact, progress) = (setup.options.exact, setup.input.progress());
    let problem =
        Problem { given, are_drifts_given, is_noise_given, is_exact, records: &records, progress };
    let source = table.rows.source();
    let mut solution =
        problem.solve().map_err(|cause| explained(&cause, &problem, design, source))?;
    if let Terms::Level { time_constant: place @ None, .. } = &mut design.terms
        && !(is_exact || are_drifts_given || is_noise_given)
        && let Some((time_constant, better)) = lingering::find(&problem, &solution.kept)
    {
        (*place, solution) = (Some(time_constant.into()), better);
        setup.messages.push(Message::Note(format!(
            "swings that die away with a time constant of about {} are taken for the sensor's noise. \
             If they are real, give --time-constant 0",
            significant(time_constant, 2)
        )));
    }
    let Solution { model, is_settled, is_noiseless, .. } = solution;
    if is_cut {
        let rows = counted(MOST_ROWS as u64, "row");
        setup.messages.push(Message::Note(format!(
            "the noise and the drifts are learned from the first {rows}"
        )));
    }
    if is_noiseless && design.time_constant().is_none() {
        let cure = match design.regression() {
            None => "give the --time-constant of its hold, or log more slowly than it filters",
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

/// Why the noise and the drifts could not be learned, and what to do.
fn explained(
    cause: &microbayes_em::Error,
    problem: &Problem,
    design: &Design,
    source: &str,
) -> anyhow::Error {
    let reason = match cause {
        microbayes_em::Error::Core(Error::Unobserved { .. }) => why_unobserved(problem, design),
        microbayes_em::Error::Column { fault: ColumnFault::Constant, .. } => Some(format!(
            "{:?} has the same value in every row, which shows no noise and no drift. Give \
             --noise-sd and --drift",
            design.name
        )),
        microbayes_em::Error::TooFewRows { found, needed } => Some(format!(
            "learning the noise and the drifts takes at least {needed} rows, and it has {found}. \
             Give more, or --noise-sd and --drift"
        )),
        _ => None,
    };
    anyhow!("{source}: {}", reason.unwrap_or_else(|| cause.to_string()))
}

/// Which state the rows leave flat.
fn why_unobserved(problem: &Problem, design: &Design) -> Option<String> {
    let mut filter = Filter::new(&problem.given, true, None).ok()?;
    for record in problem.records {
        either!(&mut filter, filter => {
            filter.advance(record.elapsed).map(|()| _ = filter.update(&record.features, record.reading))
        })
        .ok()?;
    }
    super::learner::why_unknown(&filter, Some(design))
}
